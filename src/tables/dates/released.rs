//! The scale of version 0.1, on which 2024-01-31 is 20240131, and at 14:30 it is 20240131.143.
//!
//! Its tasks and models have such numbers as facts and thresholds, and so may their users' rules. They
//! keep the scale for new tables and in SQL. It drops offsets, and its years of two digits are POSIX's.

use chrono::{Datelike, NaiveDate, NaiveDateTime, TimeDelta, Timelike};

use super::written::WrittenDate;
use super::{DateFormat, DateOrder, DateScale};
use crate::tables::schema::ValueFormat;

/// What a schema means by `date(Order, Form)`.
pub fn format(written: ValueFormat<DateOrder>) -> DateFormat {
    DateFormat { written, scale: DateScale::Released, ..DateFormat::default() }
}

pub(super) fn number(moment: NaiveDateTime) -> f64 {
    let day = f64::from(moment.year()) * 1e4 + f64::from(moment.month() * 100 + moment.day());
    let clock = moment.hour() * 10_000 + moment.minute() * 100 + moment.second();
    (day * 1e6 + f64::from(clock)) / 1e6
}

pub(super) fn value(written: &WrittenDate<'_>) -> Option<f64> {
    let is_dropped = |c: char| c.is_ascii_digit() || " .:+-".contains(c);
    let letters = written.suffix.trim_start_matches(is_dropped).to_ascii_lowercase();
    let is_known = ["", "am", "pm", "z", "utc", "gmt"].contains(&&*letters);
    Some(number(written.date.and_time(written.time(&letters).filter(|_| is_known)?)))
}

/// The first moment whose number is at least a threshold, which may be no date, as 20230570 is not.
pub(super) fn first_at_or_after(threshold: f64) -> Option<NaiveDateTime> {
    let start = NaiveDateTime::from(NaiveDate::from_yo_opt((threshold / 1e4).floor() as i32, 1)?);
    let after = |seconds| start.checked_add_signed(TimeDelta::seconds(seconds));
    let (mut low, mut high) = (0, 366 * 86400);
    while low < high {
        let middle = (low + high) / 2;
        if number(after(middle)?) < threshold { low = middle + 1 } else { high = middle }
    }
    after(low)
}

/// SQL for the number of a text that is as in ISO 8601.
pub fn sql_of_iso(t: &str) -> String {
    format!("CAST(strftime('%Y%m%d%H%M%S', substr({t}, 1, 19)) AS INTEGER) / 1e6")
}

/// SQL for the number of a date's parts, from the year down to the second.
pub fn sql_of_parts([y, m, d, h, i, s]: [String; 6]) -> String {
    format!(
        "({y} * 1e10\n        + {m} * 1e8\n        + {d} * 1e6 + {h} * 1e4 + {i} * 1e2 + {s}) / 1e6"
    )
}

/// SQL for whether a time, which is `h` in lower case, ends as it may.
pub const SQL_ENDS_WELL: &str =
    "ltrim(h, '0123456789 .:+-') IN ('', 'am', 'pm', 'z', 'utc', 'gmt')";
