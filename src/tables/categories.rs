//! The values of a category, each with the ways in which it was typed.

use std::cell::LazyCell;
use std::cmp::Reverse;

use foldhash::HashMap;
use indexmap::IndexMap;
use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::ValueType;
use super::table::Column;

/// A spelling is a slip if another is this many times as common.
const RARITY: u32 = 10;

/// The categories of a column. Each is a list of spellings, of which the first is its name.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Categories(pub Vec<Vec<String>>);

/// A text as it looks: with its accents joined to their letters, and its spaces plain.
fn tidied(text: &str) -> String {
    if text.is_ascii() {
        return text.into();
    }
    text.nfc().collect::<String>().replace('\u{a0}', " ")
}

/// What is left of a text without its case, its width and a final full stop.
pub fn folded(text: &str) -> String {
    let plain = if text.is_ascii() { text.into() } else { text.nfkc().collect::<String>() };
    plain.to_lowercase().trim_end_matches('.').into()
}

impl Categories {
    /// The categories in a column. `Paris` and `paris` are one if either is rare, or `always`.
    pub fn of(column: &Column, always: bool) -> Categories {
        if column.value_type == Some(ValueType::Category) {
            return Categories(column.distinct().sorted().map(|it| vec![it.into()]).collect());
        }
        let commonest_first = (column.distinct().zip(&column.counts))
            .sorted_by_key(|&(text, &count)| (Reverse(count), !text.is_ascii(), text.len()));
        let mut found = IndexMap::<String, (u32, Vec<String>)>::new();
        let mut leaders = HashMap::<String, usize>::default();
        for (text, &count) in commonest_first {
            let (name, fold) = (tidied(text), folded(text));
            // The case of a single letter is seldom a slip.
            let is_word = fold.chars().nth(1).is_some();
            let leader = *leaders.entry(fold).or_insert(found.len());
            let is_slip = |leader: &(u32, _)| always || count <= (leader.0 / RARITY).max(1);
            let (_, spellings) = match found.get_index(leader) {
                Some((_, entry)) if is_word && is_slip(entry) => &mut found[leader],
                _ => found.entry(name.clone()).or_insert((count, vec![name])),
            };
            spellings.extend((spellings[0] != text).then(|| text.into()));
        }
        Categories(found.into_values().map(|(_, spellings)| spellings).sorted().collect())
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.0.iter().map(|spellings| &*spellings[0])
    }

    /// Whether case tells none of them apart, so that it means nothing in new tables either.
    pub fn ignore_case(&self) -> bool {
        self.names().map(folded).all_unique()
    }

    /// What gives the name of a text's category. A text that has not been seen is its own.
    pub fn namer(&self) -> impl Fn(&str) -> String {
        let spellings = self.0.iter().flat_map(|all| all.iter().map(move |it| (&**it, &*all[0])));
        let exact: HashMap<&str, &str> = spellings.collect();
        let loose = LazyCell::new(|| -> HashMap<String, &str> {
            let ignore_case = self.ignore_case();
            self.names().filter(|_| ignore_case).map(|name| (folded(name), name)).collect()
        });
        move |text| {
            let known = exact.get(text).or_else(|| loose.get(&folded(text)));
            known.map_or_else(|| tidied(text), |&name| name.into())
        }
    }
}
