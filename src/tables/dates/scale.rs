//! The numbers that stand for dates.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Timelike};

use super::{DateFormat, is_iso, released};
use crate::options::choices;

const DAY: f64 = 86400.0;
/// On the scale of years, a day is this share of one.
const MOST_DAYS: f64 = 366.0;

choices! {
    /// The numbers that stand for dates.
    DateScale {
        /// Days since the start of 1970 in UTC, to the second
        Days = "days",
        /// The year, with the days before the date as a fraction of 366
        Years = "years",
        /// 20240131.143 for 14:30 on 2024-01-31, in tasks and models of version 0.1
        Released = "released",
    }
}

impl DateScale {
    /// The name of the rule by which users write a date on their task's scale.
    pub const RULE: &str = "day_number";

    /// The number for a moment, which is in seconds from the start of 1970 in UTC.
    pub fn of_seconds(self, seconds: i64) -> Option<f64> {
        let moment = || DateTime::from_timestamp(seconds, 0).map(|it| it.naive_utc());
        match self {
            DateScale::Days => Some(seconds as f64 / DAY),
            DateScale::Years => moment().map(|it| years(it.date())),
            DateScale::Released => moment().map(released::number),
        }
    }

    /// The number for a date as ISO 8601 writes it, with or without a time.
    pub fn parse(self, text: &str) -> Option<f64> {
        let format = DateFormat { scale: self, ..DateFormat::default() };
        format.value(text).filter(|_| text.get(..10).is_some_and(is_iso))
    }

    /// A threshold as the first date at or after it: `2024-01-31`, with a time only if it needs one.
    /// A number that is beyond the calendar stays a number.
    pub fn text(self, value: f64) -> String {
        let moment = match self {
            _ if !value.is_finite() => None,
            DateScale::Days => {
                let nearest = (value * DAY).round();
                let seconds = nearest + f64::from(nearest / DAY < value);
                DateTime::from_timestamp(seconds as i64, 0).map(|it| it.naive_utc())
            }
            DateScale::Years => NaiveDate::from_yo_opt(value.floor() as i32, 1)
                .and_then(|first| first.iter_days().find(|&day| years(day) >= value))
                .map(NaiveDateTime::from),
            DateScale::Released => released::first_at_or_after(value),
        };
        match moment.filter(|it| (0..=9999).contains(&it.year())) {
            None => value.to_string(),
            Some(it) if it.num_seconds_from_midnight() == 0 => it.date().to_string(),
            Some(it) if it.second() == 0 => {
                format!("{} {:02}:{:02}", it.date(), it.hour(), it.minute())
            }
            Some(it) => it.to_string(),
        }
    }
}

fn years(date: NaiveDate) -> f64 {
    f64::from(date.year()) + f64::from(date.ordinal0()) / MOST_DAYS
}
