//! Dates: how a column writes them, and the numbers that stand for them in a task.

mod digits;
pub mod released;
mod scale;
mod written;

pub use digits::DateDigits;
pub use scale::DateScale;
pub use written::{SEPARATORS, ZONE_WORDS, is_iso};

use super::schema::ValueFormat;
use crate::options::{Choice, choices};
use written::WrittenDate;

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

/// How a column's dates are written, and what numbers they become.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct DateFormat {
    /// The order of the parts, and whether the dates are as in ISO 8601.
    pub written: ValueFormat<DateOrder>,
    /// What a date means if it has no separators. With none, such a text is no date.
    pub digits: Option<DateDigits>,
    /// The first of the hundred years that a year of two digits may be.
    pub first_year: i32,
    /// The numbers that the dates become.
    pub scale: DateScale,
}

impl Default for DateFormat {
    /// Years of two digits are as in POSIX.
    fn default() -> DateFormat {
        let written = ValueFormat { choice: None, is_plain: true };
        DateFormat { written, digits: None, first_year: 1969, scale: DateScale::Days }
    }
}

impl DateFormat {
    /// The same format, with the parts in this order.
    pub fn ordered(self, order: DateOrder) -> DateFormat {
        DateFormat { written: ValueFormat { choice: Some(order), ..self.written }, ..self }
    }

    /// The number for a cell, if it is a date.
    pub fn value(&self, text: &str) -> Option<f64> {
        match self.scale {
            DateScale::Released => released::value(&self.separated(text)?),
            scale => scale.of_seconds(self.seconds(text)?),
        }
    }

    /// The whole seconds from the start of 1970 in UTC to a date.
    pub fn seconds(&self, text: &str) -> Option<i64> {
        self.bare_seconds(text).or_else(|| self.separated(text)?.seconds())
    }

    /// The same, if the date has no separators.
    pub fn bare_seconds(&self, text: &str) -> Option<i64> {
        self.digits?.seconds(text, self)
    }

    /// Whether a cell is a date with two digits for its year.
    pub fn lacks_century(&self, text: &str) -> bool {
        let shifted = DateFormat { first_year: self.first_year + 400, ..*self };
        !is_iso(text) && self.seconds(text) != shifted.seconds(text)
    }

    /// What a report says of a form that is not ISO 8601's.
    pub fn details(&self) -> Option<String> {
        let order = self.written.choice.filter(|_| !self.written.is_plain);
        let form = match self.digits {
            Some(unit) if unit.per_second().is_some() => {
                Some(format!("{} since 1970", unit.name()))
            }
            Some(digits) => {
                let year = if digits == DateDigits::Short { "yy" } else { "yyyy" };
                order.map(|it| it.name().replace('y', year).replace('m', "mm").replace('d', "dd"))
            }
            None => order.map(|it| it.name().into()),
        };
        let century = (self.first_year != DateFormat::default().first_year)
            .then(|| format!("years from {} to {}", self.first_year, self.first_year + 99));
        form.into_iter().chain(century).reduce(|form, century| format!("{form}, {century}"))
    }

    /// The year that two digits stand for.
    fn year(&self, digits: i32) -> i32 {
        self.first_year + (digits - self.first_year).rem_euclid(100)
    }

    fn separated<'a>(&self, text: &'a str) -> Option<WrittenDate<'a>> {
        WrittenDate::parse(text, self)
    }
}

/// Whether a text is a date with separators, whichever comes first of its day and its month.
pub fn is_date(text: &str) -> bool {
    let reads = |order| DateFormat::default().ordered(order).value(text).is_some();
    reads(DateOrder::Dmy) || reads(DateOrder::Mdy)
}

#[cfg(test)]
mod tests;
