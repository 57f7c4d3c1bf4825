//! Dates, as numbers that keep their order and can be read: 20240131, or 20240131.1430 at 14:30.

use chrono::{Month, NaiveDate, NaiveTime};
use smallvec::SmallVec;

use super::numbers::is_digits;
use crate::options::choices;

choices! {
    /// The order of a date's parts, where no month's name or full year at the start shows it.
    DateOrder {
        /// 31/01/24
        Dmy = "dmy",
        /// 01/31/24
        Mdy = "mdy",
        /// 24/01/31
        Ymd = "ymd",
    }
}

/// What may stand between a date's parts.
pub const SEPARATORS: [char; 5] = ['-', '/', '.', ',', ' '];
/// A year of two digits is in the 1900s from this one on, as in POSIX.
pub const PIVOT: u32 = 69;

/// Whether a date is written as in ISO 8601, which SQL reads.
pub fn is_iso(text: &str) -> bool {
    let fits = |(byte, form): (u8, u8)| match form {
        b'0' => byte.is_ascii_digit(),
        b'T' => matches!(byte, b'T' | b' '),
        _ => byte == form,
    };
    matches!(text.len(), 10 | 16 | 19..)
        && !text.ends_with(['m', 'M'])
        && text.bytes().zip(*b"0000-00-00T00:00:00").all(fits)
}

/// The value of `2024-01-31`, `31 Jan 2024`, `January 31, 2024` or `31/01/24 2:30 PM`.
pub fn parse(text: &str, order: DateOrder) -> Option<f64> {
    let (mut parts, mut rest) = ([""; 3], text);
    for part in &mut parts {
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
        let is_inside =
            |c: char| if is_number { c.is_ascii_digit() } else { c.is_ascii_alphabetic() };
        let after = rest.trim_start_matches(is_inside);
        (*part, rest) = (&rest[..rest.len() - after.len()], after.trim_start_matches(SEPARATORS));
    }
    let [year, month, day] = match (parts, order) {
        ([year, _, _], _) if year.len() == 4 && is_digits(year) => parts,
        ([month, day, year], _) if !is_digits(month) => [year, month, day],
        ([day, month, year], _) if !is_digits(month) => [year, month, day],
        ([day, month, year], DateOrder::Dmy) | ([month, day, year], DateOrder::Mdy) => {
            [year, month, day]
        }
        _ => parts,
    };
    // 1.2.10 is a version.
    let is_terse = text.contains('.') && (day.len() < 2 || month.len() < 2);
    let year = match (year.parse::<u32>().ok()?, year.len()) {
        (year, 4) => year,
        (year, 2) if !is_terse => year + if year < PIVOT { 2000 } else { 1900 },
        _ => return None,
    };
    let month = if month.eq_ignore_ascii_case("sept") { "sep" } else { month };
    let named = || month.parse::<Month>().ok().map(|month| month.number_from_month());
    let (month, day) = (month.parse().ok().or_else(named)?, day.parse().ok()?);
    NaiveDate::from_ymd_opt(year as i32, month, day)?;
    let clock = if rest.is_empty() { 0 } else { clock(rest.strip_prefix('T').unwrap_or(rest))? };
    Some((f64::from(year * 10_000 + month * 100 + day) * 1e6 + f64::from(clock)) / 1e6)
}

/// A time of day as `HHMMSS`. Its zone, and any fraction of a second, are dropped.
fn clock(text: &str) -> Option<u32> {
    let after = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':');
    let parts = text[..text.len() - after.len()].split(':').map(|part| part.parse().ok());
    let (hour, minute, second) = match parts.collect::<Option<SmallVec<[u32; 3]>>>()?[..] {
        [hour, minute] => (hour, minute, 0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    let zone = after.trim_start_matches(|c: char| c.is_ascii_digit() || " .:+-".contains(c));
    let hour = match &*zone.to_ascii_lowercase() {
        "am" => hour % 12,
        "pm" => hour % 12 + 12,
        "" | "z" | "utc" | "gmt" => hour,
        _ => return None,
    };
    NaiveTime::from_hms_opt(hour, minute, second).map(|_| hour * 10_000 + minute * 100 + second)
}
