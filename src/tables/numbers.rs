//! Numbers as spreadsheets write them.

use crate::options::choices;

choices! {
    /// The mark before a number's fraction.
    Decimal {
        /// 1,234.5
        Point = "point",
        /// 1.234,5
        Comma = "comma",
    }
}

/// The signs of currencies, which are dropped.
pub const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];
/// What may stand between thousands, besides the mark that is not the decimal one.
pub const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];
pub const MINUSES: [char; 2] = ['-', '−'];
/// What programs write for an unknown amount, in any case, besides a spreadsheet's errors.
pub const UNKNOWN: [&str; 18] = [
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "nan",
    "nat",
    "inf",
    "-inf",
    "infinity",
    "-infinity",
    "null",
    "none",
    "\\n",
    "?",
    "-",
    "--",
    "–",
    ".",
];

/// A float holds no more digits than this.
const MOST_DIGITS: usize = 15;

impl Decimal {
    /// The mark before the fraction, and that between thousands.
    pub fn marks(self) -> [char; 2] {
        if self == Decimal::Point { ['.', ','] } else { [',', '.'] }
    }
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether digits would change on becoming a number, as `007` and a card's number would.
pub fn is_label(text: &str) -> bool {
    is_digits(text) && (text.len() > MOST_DIGITS || text.len() > 1 && text.starts_with('0'))
}

/// Whether a text is what programs write where a number or a date is unknown.
pub fn is_unknown(text: &str) -> bool {
    UNKNOWN.iter().any(|mark| mark.eq_ignore_ascii_case(text))
        || text.starts_with('#') && text.ends_with(['!', '?'])
}

/// Whether a number has nothing but a sign, digits, a decimal mark and an exponent.
pub fn is_plain(text: &str, decimal: Decimal) -> bool {
    let is_part = |c: char| matches!(c, '0'..='9' | '-' | '+' | 'e' | 'E');
    !text.ends_with('-') && text.chars().all(|c| is_part(c) || c == decimal.marks()[0])
}

/// The value of `-1234.5`, `(1,234.50)`, `€ 1 234,5` or `12%`.
pub fn parse(text: &str, decimal: Decimal) -> Option<f64> {
    let bare =
        |text| str::trim_matches(text, |c| CURRENCIES.contains(&c) || SPACERS[..3].contains(&c));
    let (text, divisor) = text.strip_suffix('%').map_or((text, 1.0), |rest| (rest, 100.0));
    let text = bare(text);
    let negated = (text.strip_prefix(MINUSES).or(text.strip_suffix(MINUSES)))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let size = unsigned(bare(negated.or(text.strip_prefix('+')).unwrap_or(text)), decimal)?;
    Some(if negated.is_some() { -size } else { size } / divisor).filter(|it| it.is_finite())
}

fn unsigned(text: &str, decimal: Decimal) -> Option<f64> {
    let [mark, thousands] = decimal.marks();
    text.strip_prefix(|c: char| c.is_ascii_digit() || c == mark)?;
    if is_plain(text, decimal) && (mark == '.' || !text.contains(mark)) {
        return text.parse().ok();
    }
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let groups: Vec<&str> = whole.split(|c| c == thousands || SPACERS.contains(&c)).collect();
    let is_grouped = groups.iter().all(|group| is_digits(group))
        && groups[0].len() <= 3
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    (groups.len() == 1 || is_grouped)
        .then(|| format!("{}.{fraction}", groups.concat()).parse().ok())?
}
