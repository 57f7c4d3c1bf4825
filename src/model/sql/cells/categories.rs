//! Categories, as `Categories::namer` names them.

use itertools::Itertools;

use crate::model::sql::Dialect;
use crate::tables::{Categories, folded};

/// Common characters that no normal form of Unicode changes or joins to another.
///
/// They are ranges, as a class of characters has them: the main scripts, punctuation, currencies, symbols and emoji.
const STABLE: &str = "\
    \u{1}-\u{7f}¡-§©-©«-®°-±¶-·»-»¿-įı-ıĴ-ľŁ-ňŊ-žƀ-ǃǍ-ǰǴ-ʯʹ-˗Ά-ΆΈ-ώЀ-҂\u{488}-Ֆա-ֆ֏-֏\
    \u{5d0}-\u{5f4}،-؏\u{61b}-\u{64a}\u{660}-\u{66f}\u{671}-\u{674}\u{679}-\u{6d5}\
    ۰-\u{6ff}\u{900}-\u{93b}ऽ-\u{94c}\u{94e}-ॐ\u{955}-\u{957}ॠ-হঽ-ঽ\u{9bf}-\u{9cc}ৎ-ৎৠ-৽\
    \u{b82}-ஹก-า\u{e34}-\u{e37}฿-\u{e47}\u{e4c}-๛Ⴀ-ჺሀ-ፚ፠-፼Ḁ-ẙẜ-ẝẟ-ỿ\u{200c}-\u{200d}‐-‐\
    ‒-‖‘-‣‧-‧‰-′‵-‵‸-※‽-‽‿-⁆₠-₧₩-⃀℗-℗←-∫∮-∮∱-⌨⌫-⑊⓫-⟿⬀-⯿、-〩〰-〵〷-〷〻-ゖゝ-ゞ゠-ヾ㐀-鿿가-힣\
    \u{fe0f}-\u{fe0f}\u{1f1e6}-\u{1f1ff}\u{1f300}-\u{1faf6}";

/// The most categories among which every cell is searched for.
const MOST_SEARCHED: usize = 200;

/// The name of a text's category. It minds the known spellings, and the case of ASCII letters.
///
/// `whole` is the text `t` without the `.0` of a whole number.
pub fn name(dialect: Dialect, t: &str, whole: &str, categories: &Categories) -> String {
    let text = |text: &str| dialect.text(text);
    let respelt = categories.0.iter().flat_map(|spellings| {
        let when = |other: &String| format!(" WHEN {} THEN {}", text(other), text(&spellings[0]));
        spellings[1..].iter().map(when)
    });
    let worded = categories.names().filter(|it| it.contains(|c: char| c.is_ascii_alphabetic()));
    let is_free = |&bar: &char| !worded.clone().any(|name| name.contains(bar));
    let bar = ('|'..).find(is_free).expect("the names lack some character");
    let recased = match worded.clone().join(&bar.to_string()) {
        names if names.is_empty() || !categories.ignore_case() => whole.into(),
        names => {
            let lowered = text(&format!("{bar}{}{bar}", names.to_ascii_lowercase()));
            let at =
                dialect.position(&lowered, &format!("'{bar}' || {} || '{bar}'", dialect.lower(t)));
            format!("coalesce(substr({}, nullif({at}, 0), length({t})), {whole})", text(&names))
        }
    };
    // The search goes through all the names, so among many it is only for the unusual cells.
    let recased = match categories.0.len() {
        ..=MOST_SEARCHED => recased,
        _ => format!(
            "CASE WHEN {t} IN ({}) THEN {t} ELSE {recased} END",
            dialect.list(categories.names())
        ),
    };
    match respelt.format("").to_string() {
        respelt if respelt.is_empty() => recased,
        respelt => format!("CASE {whole}{respelt} ELSE {recased} END"),
    }
}

/// What is wrong with a text that is not clear.
pub const FAULT: &str = "may be another spelling of a category; write it as the training tables do";

/// Whether a text is one that [`name`] knows, or surely a new category.
pub fn is_clear(dialect: Dialect, t: &str, categories: &Categories) -> String {
    // Only SQLite takes an empty list, and no cell's text is empty.
    let list = |texts: Vec<String>| dialect.list(texts.into_iter().pad_using(1, |_| String::new()));
    let (mut is_new, lower) = (dialect.lacks(t, &format!("^{STABLE}")), dialect.lower(t));
    if categories.ignore_case() {
        let folds = categories.names().map(folded).collect_vec();
        // The databases agree on the case of no other letters than ASCII's.
        let letters = folds.iter().flat_map(|it| it.chars()).filter(|c| c.is_lowercase());
        let capitals = letters.flat_map(char::to_uppercase).filter(|c| !c.is_ascii());
        let capitals = String::from_iter(capitals.unique());
        is_new += &format!(" AND rtrim({lower}, '.') NOT IN ({})", list(folds));
        if !capitals.is_empty() {
            is_new += &format!(" AND {}", dialect.lacks(t, &capitals));
        }
        let lowered = list(categories.names().map(str::to_ascii_lowercase).collect());
        is_new += &format!("\n        OR {lower} IN ({lowered})");
    }
    format!("{t} IN ({})\n        OR {is_new}", list(categories.0.concat()))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use unicode_normalization::char::canonical_combining_class;
    use unicode_normalization::{IsNormalized, is_nfkc_quick};

    #[test]
    fn stable_characters_are_normal_and_have_one_capital() {
        for c in super::STABLE.chars().tuples().flat_map(|(first, _, last)| first..=last) {
            assert_eq!(is_nfkc_quick([c].into_iter()), IsNormalized::Yes, "{c}");
            assert_eq!(canonical_combining_class(c), 0, "{c}");
            let small = c.to_lowercase();
            assert!(small.clone().eq([c]) || small.flat_map(char::to_uppercase).eq([c]), "{c}");
        }
    }
}
