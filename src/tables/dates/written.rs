//! Dates with separators, such as `2024-01-31T14:30+02:00`, `31 Jan 2024` or `01/31/24 2:30 PM`.

use chrono::{Month, NaiveDate, NaiveTime};
use smallvec::SmallVec;

use super::{DateFormat, DateOrder};
use crate::tables::numbers::is_digits;

/// What may stand between a date's parts.
pub const SEPARATORS: [char; 5] = ['-', '/', '.', ',', ' '];
/// The letters that may follow a time, before or after its offset.
pub const ZONE_WORDS: [&str; 10] =
    ["", "z", "utc", "gmt", "am", "pm", "amutc", "pmutc", "amgmt", "pmgmt"];

/// Whether a date is written as in ISO 8601, which SQL reads.
pub fn is_iso(text: &str) -> bool {
    let fits = |(byte, form): (u8, u8)| match form {
        b'0' => byte.is_ascii_digit(),
        b'T' => matches!(byte, b'T' | b' '),
        _ => byte == form,
    };
    matches!(text.len(), 10 | 16 | 19..)
        && text.bytes().zip(*b"0000-00-00T00:00:00").all(fits)
        && (text.len() <= 19 || !text[19..].contains(['m', 'M']))
}

/// A date and a time of day, as a clock in some zone shows them.
pub struct WrittenDate<'a> {
    pub date: NaiveDate,
    /// The hour, the minute and the second, which are not yet checked.
    pub clock: [u32; 3],
    /// What follows them: a fraction of a second, `am` or `pm`, and a zone.
    pub suffix: &'a str,
}

impl<'a> WrittenDate<'a> {
    pub fn parse(text: &'a str, format: &DateFormat) -> Option<WrittenDate<'a>> {
        WrittenDate::iso(text).or_else(|| WrittenDate::in_any_form(text, format))
    }

    /// A quick way with the commonest forms.
    fn iso(text: &'a str) -> Option<WrittenDate<'a>> {
        if !matches!(text.len(), 10 | 19) || !is_iso(text) {
            return None;
        }
        let two = |at: usize| match text.as_bytes().get(at..at + 2) {
            Some(&[tens, units]) => u32::from(10 * (tens - b'0') + (units - b'0')),
            _ => 0,
        };
        let date = NaiveDate::from_ymd_opt((100 * two(0) + two(2)) as i32, two(5), two(8))?;
        Some(WrittenDate { date, clock: [11, 14, 17].map(two), suffix: "" })
    }

    pub(super) fn in_any_form(text: &'a str, format: &DateFormat) -> Option<WrittenDate<'a>> {
        let (mut parts, mut rest) = ([""; 3], text);
        for part in &mut parts {
            let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
            let is_inside =
                |c: char| if is_number { c.is_ascii_digit() } else { c.is_ascii_alphabetic() };
            let after = rest.trim_start_matches(is_inside);
            (*part, rest) =
                (&rest[..rest.len() - after.len()], after.trim_start_matches(SEPARATORS));
        }
        let [year, month, day] = match (parts, format.written.choice.unwrap_or(DateOrder::Dmy)) {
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
        let year = match (year.parse().ok()?, year.len()) {
            (year, 4) => year,
            (year, 2) if !is_terse => format.year(year),
            _ => return None,
        };
        let month = if month.eq_ignore_ascii_case("sept") { "sep" } else { month };
        let named = || month.parse::<Month>().ok().map(|month| month.number_from_month());
        let date =
            NaiveDate::from_ymd_opt(year, month.parse().ok().or_else(named)?, day.parse().ok()?)?;
        if rest.is_empty() {
            return Some(WrittenDate { date, clock: [0; 3], suffix: "" });
        }
        let time = rest.strip_prefix('T').unwrap_or(rest);
        let suffix = time.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':');
        let parts = time[..time.len() - suffix.len()].split(':').map(|part| part.parse().ok());
        let clock = match parts.collect::<Option<SmallVec<[u32; 3]>>>()?[..] {
            [hour, minute] => [hour, minute, 0],
            [hour, minute, second] => [hour, minute, second],
            _ => return None,
        };
        Some(WrittenDate { date, clock, suffix })
    }

    /// The time of day, given the letters after it in lower case.
    pub fn time(&self, letters: &str) -> Option<NaiveTime> {
        let [hour, minute, second] = self.clock;
        let hour = match letters.get(..2) {
            Some("am") => hour % 12,
            Some("pm") => hour % 12 + 12,
            _ => hour,
        };
        NaiveTime::from_hms_opt(hour, minute, second)
    }

    /// The whole seconds from the start of 1970 in UTC. A time with no zone is taken to be in UTC.
    pub fn seconds(&self) -> Option<i64> {
        let zone = self.suffix.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let offset = zone.trim_matches(|c: char| c.is_ascii_alphabetic() || c == ' ');
        let letters = zone.chars().filter(char::is_ascii_alphabetic);
        let letters: String = letters.map(|c| c.to_ascii_lowercase()).collect();
        let time = self.time(&letters).filter(|_| ZONE_WORDS.contains(&&*letters))?;
        Some(self.date.and_time(time).and_utc().timestamp() - offset_seconds(offset)?)
    }
}

/// How far `+02:00`, `-0530` or `+2` is ahead of UTC.
fn offset_seconds(offset: &str) -> Option<i64> {
    let (sign, size) = match offset.split_at_checked(1) {
        Some(("+", size)) => (1, size),
        Some(("-", size)) => (-1, size),
        _ => return offset.is_empty().then_some(0),
    };
    let (hours, minutes) = match size.len() {
        ..=2 => (size, "00"),
        length => size.split_once(':').or(size.split_at_checked(length - 2))?,
    };
    let is_short = hours.len() <= 2 && minutes.len() == 2;
    let part =
        |text: &str, limit| text.parse().ok().filter(|it: &i64| is_digits(text) && *it < limit);
    Some(sign * (3600 * part(hours, 24)? + 60 * part(minutes, 60)?)).filter(|_| is_short)
}
