//! Numbers, dates and lengths of time as people write them.

use itertools::Itertools;

use crate::measure::Comparison;
use crate::tables::{DateScale, TimeUnit};

/// From this many days on, a length of time is also given in years.
const MANY_DAYS: f64 = 1000.0;

/// What a number stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Plain,
    /// A count.
    Whole,
    /// A part of one.
    Share,
    Date(DateScale),
    /// A length of time.
    Span(TimeUnit),
    /// The time from a moment to the as-of.
    Age(TimeUnit),
}

/// A number to so many significant digits, but never to less than its whole part.
fn significant(number: f64, digits: usize) -> f64 {
    let whole = number.abs().log10().floor().clamp(0.0, 16.0) as usize;
    format!("{number:.*e}", whole.max(digits - 1)).parse().unwrap_or(number)
}

/// Such a number as text, with commas between its thousands.
pub fn rounded(number: f64, digits: usize) -> String {
    grouped(significant(number, digits))
}

/// Four digits have no comma, since they may be a year.
fn grouped(number: f64) -> String {
    if number != 0.0 && !(1e-6..1e15).contains(&number.abs()) {
        return format!("{number:e}");
    }
    let text = number.abs().to_string();
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let groups = whole.as_bytes().rchunks(if whole.len() > 4 { 3 } else { 4 }).rev();
    let sign = if number < 0.0 { "-" } else { "" };
    format!("{sign}{}{fraction}", groups.map(String::from_utf8_lossy).join(","))
}

/// All of a number's digits but those that arithmetic in binary has added.
fn exact(number: f64) -> String {
    rounded(number, 15)
}

pub fn plural(unit: TimeUnit) -> &'static str {
    match unit {
        TimeUnit::Days => "days",
        TimeUnit::Years => "years",
        TimeUnit::Steps => "time steps",
    }
}

fn length(value: f64, unit: TimeUnit) -> String {
    let (value, name) = match unit {
        TimeUnit::Days if value != 0.0 && value.abs() < 1.0 / 24.0 => (value * 1440.0, "minutes"),
        TimeUnit::Days if value != 0.0 && value.abs() < 1.0 => (value * 24.0, "hours"),
        _ => (value, plural(unit)),
    };
    format!("{} {}", exact(value), if value == 1.0 { name.trim_end_matches('s') } else { name })
}

/// A length of time as it follows `each` or `the last`.
pub fn period(value: f64, unit: TimeUnit) -> String {
    let text = length(value, unit);
    text.strip_prefix("1 ").unwrap_or(&text).into()
}

/// A comparison of a count, as whether it is at least some whole number or is below that.
pub fn whole(comparison: Comparison, threshold: f64) -> (bool, f64) {
    match comparison {
        Comparison::AtLeast => (true, threshold.ceil()),
        Comparison::Above => (true, threshold.floor() + 1.0),
        Comparison::Below => (false, threshold.ceil()),
        Comparison::AtMost => (false, threshold.floor() + 1.0),
    }
}

/// Such a comparison, as it comes before what is counted.
pub fn how_many(is_least: bool, limit: f64) -> String {
    match is_least {
        true => format!("{} or more", exact(limit)),
        false if limit == 1.0 => "no".into(),
        false => format!("fewer than {}", exact(limit)),
    }
}

impl Unit {
    /// A value, with an age as a length of time.
    pub fn amount(self, value: f64) -> String {
        match self {
            Unit::Plain | Unit::Whole => exact(value),
            Unit::Share => format!("{}%", exact(100.0 * value)),
            Unit::Date(scale) => scale.text(value),
            Unit::Span(unit) | Unit::Age(unit) => length(value, unit),
        }
    }

    /// A value to so many significant digits. A date has all that it needs.
    pub fn rounded(self, value: f64, digits: usize) -> f64 {
        if matches!(self, Unit::Date(_)) { value } else { significant(value, digits) }
    }

    /// A value as it follows `is`.
    pub fn point(self, value: f64) -> String {
        let ago = if matches!(self, Unit::Age(_)) { " ago" } else { "" };
        let years = match self {
            Unit::Span(TimeUnit::Days) | Unit::Age(TimeUnit::Days) if value >= MANY_DAYS => {
                format!(" ({:.1} years)", value / 365.25)
            }
            _ => String::new(),
        };
        format!("{}{years}{ago}", self.amount(value))
    }

    /// A comparison with a threshold, as it follows `is`.
    pub fn compared(self, comparison: Comparison, threshold: f64) -> String {
        let words = match self {
            Unit::Whole => {
                return match whole(comparison, threshold) {
                    (true, limit) => how_many(true, limit),
                    (false, limit) => format!("below {}", exact(limit)),
                };
            }
            // A threshold between two dates is written as the later one.
            Unit::Date(scale) if scale.parse(&scale.text(threshold)) != Some(threshold) => {
                ["before", "before", "on or after", "on or after"]
            }
            Unit::Date(_) => ["before", "on or before", "on or after", "after"],
            Unit::Span(_) | Unit::Age(_) => ["less than", "at most", "at least", "more than"],
            Unit::Plain | Unit::Share => ["below", "at most", "at least", "above"],
        };
        format!("{} {}", words[comparison as usize], self.point(threshold))
    }

    pub fn may_be_negative(self) -> bool {
        !matches!(self, Unit::Whole | Unit::Share | Unit::Age(_))
    }

    /// A power of ten to count by, for values that reach about so far from the usual one.
    pub fn step(self, reach: Option<f64>) -> f64 {
        let power = reach.filter(|it| it.is_normal()).map(|it| (it / 2.0).log10().floor() as i32);
        let step = 10f64.powi(power.unwrap_or(0));
        match self {
            Unit::Share if reach.is_some_and(|it| it < 0.05) => 0.01,
            Unit::Share => 0.1,
            Unit::Plain => step,
            _ => step.max(1.0),
        }
    }

    /// A step as it follows `each`.
    pub fn steps(self, step: f64) -> String {
        match self {
            Unit::Span(unit) | Unit::Age(unit) => period(step, unit),
            Unit::Date(DateScale::Days) => period(step, TimeUnit::Days),
            Unit::Date(DateScale::Years) => period(step, TimeUnit::Years),
            Unit::Share => self.amount(step),
            _ if step == 1.0 => "unit".into(),
            _ => exact(step),
        }
    }

    /// The unit of one such value less another.
    pub fn difference(self) -> Unit {
        match self {
            Unit::Age(unit) => Unit::Span(unit),
            Unit::Date(DateScale::Days) => Unit::Span(TimeUnit::Days),
            Unit::Date(DateScale::Years) => Unit::Span(TimeUnit::Years),
            Unit::Date(DateScale::Released) | Unit::Whole => Unit::Plain,
            same => same,
        }
    }
}
