//! Dates with no separators, such as `20240131`, `240131`, `20240131T143000Z` or `1706711400`.

use chrono::NaiveDate;

use super::written::WrittenDate;
use super::{DateFormat, DateOrder};
use crate::options::choices;
use crate::tables::numbers::is_digits;

choices! {
    /// What the digits of a date with no separators are.
    DateDigits {
        /// 20240131, perhaps with a time, as in 20240131143000 or 20240131T143000Z
        Long = "yyyymmdd",
        /// 240131
        Short = "yymmdd",
        /// Seconds since the start of 1970 in UTC
        Seconds = "seconds",
        /// Thousandths of those
        Milliseconds = "milliseconds",
        /// Millionths of those
        Microseconds = "microseconds",
        /// Thousand millionths of those
        Nanoseconds = "nanoseconds",
    }
}

impl DateDigits {
    /// A count of time is no date if it is this many seconds from 1970, which is about 317 years.
    /// So one in a finer unit than the column's is an error.
    pub const MOST_SECONDS: i64 = 10_000_000_000;

    /// If the digits count time, how many units make a second.
    pub fn per_second(self) -> Option<i64> {
        match self {
            DateDigits::Long | DateDigits::Short => None,
            DateDigits::Seconds => Some(1),
            DateDigits::Milliseconds => Some(1_000),
            DateDigits::Microseconds => Some(1_000_000),
            DateDigits::Nanoseconds => Some(1_000_000_000),
        }
    }

    /// The digits of a day of the calendar, and the fewest that are left once a program has taken
    /// them for a number.
    pub fn widths(self, order: DateOrder) -> [usize; 2] {
        match (self, order) {
            (DateDigits::Short, DateOrder::Ymd) => [6, 3],
            (DateDigits::Short, _) => [6, 5],
            (_, DateOrder::Ymd) => [8, 8],
            _ => [8, 7],
        }
    }

    /// Where the year, the month and the day start among those digits, and their lengths.
    pub fn places(self, order: DateOrder) -> [(usize, usize); 3] {
        let year = self.widths(order)[0] - 4;
        match order {
            DateOrder::Ymd => [(0, year), (year, 2), (year + 2, 2)],
            DateOrder::Dmy => [(4, year), (2, 2), (0, 2)],
            DateOrder::Mdy => [(4, year), (0, 2), (2, 2)],
        }
    }

    pub(super) fn seconds(self, text: &str, format: &DateFormat) -> Option<i64> {
        let Some(per_second) = self.per_second() else {
            return self.on_calendar(text, format)?.seconds();
        };
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        let is_count = is_digits(text.strip_prefix('-').unwrap_or(whole)) && is_digits(fraction);
        let seconds = whole.parse::<i64>().ok().filter(|_| is_count)?.div_euclid(per_second);
        (seconds.unsigned_abs() < DateDigits::MOST_SECONDS as u64).then_some(seconds)
    }

    fn on_calendar<'a>(self, text: &'a str, format: &DateFormat) -> Option<WrittenDate<'a>> {
        let order = format.written.choice.unwrap_or(DateOrder::Ymd);
        let [width, least] = self.widths(order);
        let (day, time) = text.split_at_checked(text.len().min(width))?;
        let day: u32 = day.parse().ok().filter(|_| is_digits(day) && day.len() >= least)?;
        let part =
            |(at, length)| day / 10u32.pow((width - at - length) as u32) % 10u32.pow(length as u32);
        let [year, month, day] = self.places(order).map(part);
        let year = if self == DateDigits::Short { format.year(year as i32) } else { year as i32 };
        let date = NaiveDate::from_ymd_opt(year, month, day)?;
        if time.is_empty() {
            return Some(WrittenDate { date, clock: [0; 3], suffix: "" });
        }
        let time = time.strip_prefix(['T', ' ']).unwrap_or(time);
        let suffix = time.trim_start_matches(|c: char| c.is_ascii_digit());
        let clock = &time[..time.len() - suffix.len()];
        let two = |at| clock.get(at..at + 2).and_then(|it: &str| it.parse().ok()).unwrap_or(0);
        (self == DateDigits::Long && matches!(clock.len(), 4 | 6)).then(|| WrittenDate {
            date,
            clock: [0, 2, 4].map(two),
            suffix,
        })
    }
}
