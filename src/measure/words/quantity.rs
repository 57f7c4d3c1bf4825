//! What a measure is called, and what its values stand for.

use super::rows::{PathWords, spaced};
use super::units::Unit;
use crate::cover::node::AggregateFn::{Count, Distinct, Max, Mean, Min, Sum};
use crate::measure::{Measure, Reading, Summary, Window};
use crate::tables::Schema;

pub struct Quantity {
    /// What a sentence compares with a value. For an age, that is the moment.
    pub subject: String,
    pub unit: Unit,
}

impl Quantity {
    pub fn of(measure: &Measure, schema: &Schema) -> Quantity {
        let (first, second, known) = match measure {
            Measure::Of(only) => return Quantity::of_summary(only, schema),
            Measure::Ratio(part, whole) => (part, whole, Quantity::share(part, whole, schema)),
            Measure::Difference(a, b) => (a, b, Quantity::change(a, b, schema)),
        };
        known.unwrap_or_else(|| {
            let [a, b] = [first, second].map(|it| super::measure(&Measure::Of(it.clone()), schema));
            let operator =
                if matches!(measure, Measure::Ratio(..)) { "divided by" } else { "less" };
            Quantity { subject: format!("{a}, {operator} {b},"), unit: Unit::Plain }
        })
    }

    fn of_summary(summary: &Summary, schema: &Schema) -> Quantity {
        let words = PathWords::new(&summary.path, schema);
        let Some(over) = &summary.over else {
            let subject = match summary.path.0.is_empty() {
                true => format!("whether {}", words.own_conditions(&summary.conditions, true)),
                false => format!("the number of {}", words.rows(summary)),
            };
            return Quantity { subject, unit: Unit::Whole };
        };
        let unit = words.unit(over);
        if summary.as_own().is_some() {
            let is_column = !matches!(over.reading, Reading::Gap(..) | Reading::Children(_));
            let article = if is_column { "" } else { "the" };
            return Quantity { subject: spaced([article, &words.attribute(over, true)]), unit };
        }
        let is_latest = summary.window == Window::Last(1) && summary.conditions.is_empty();
        let (adjective, unit) = match (summary.function, unit) {
            (Count | Distinct, _) => ("number of distinct", Unit::Whole),
            (Min, Unit::Age(_)) | (Max, Unit::Date(_)) => ("latest", unit),
            (Max, Unit::Age(_)) | (Min, Unit::Date(_)) => ("earliest", unit),
            (Min, _) => ("least", unit),
            (Max, _) => ("greatest", unit),
            (Mean, Unit::Plain) if is_latest && words.is_plain() && over.ups.is_empty() => {
                return Quantity {
                    subject: format!("the latest {}", words.attribute(over, true)),
                    unit,
                };
            }
            (Mean, Unit::Whole) => ("mean", Unit::Plain),
            (Mean, _) => ("mean", unit),
            (Sum, Unit::Age(_)) => ("total age of", unit.difference()),
            (Sum, Unit::Date(_)) => ("total", Unit::Plain),
            (Sum, _) => ("total", unit),
        };
        Quantity { subject: format!("the {adjective} {}", summed(summary, schema)), unit }
    }

    /// The part of some rows, or of their total, that passes more conditions or is recent.
    fn share(part: &Summary, whole: &Summary, schema: &Schema) -> Option<Quantity> {
        let words = PathWords::new(&part.path, schema);
        let more = part.conditions.strip_prefix(&whole.conditions[..])?;
        let is_alike =
            (&part.path, part.function, &part.over) == (&whole.path, whole.function, &whole.over);
        let is_recent =
            more.is_empty() && whole.window == Window::All && part.window != Window::All;
        let is_narrower = !more.is_empty() && part.window == whole.window;
        let (all, window) = (summed(whole, schema), words.window(part.window));
        let subject = match part.function {
            _ if !is_alike || part.path.0.is_empty() => return None,
            Count if is_narrower => {
                format!("the share of {all} that have {}", words.conditions(more))
            }
            Count if is_recent => format!("the share of {all} that are {window}"),
            Distinct if is_recent => format!("the share of distinct {all} that occur {window}"),
            Sum if is_recent => format!("the share of the total {all} that is {window}"),
            _ => return None,
        };
        Some(Quantity { subject, unit: Unit::Share })
    }

    /// A spread, or a trend.
    fn change(first: &Summary, second: &Summary, schema: &Schema) -> Option<Quantity> {
        let Quantity { subject, unit } = Quantity::of_summary(first, schema);
        let is_timed = matches!(unit, Unit::Age(_) | Unit::Date(_));
        let subject = if first.function == Max
            && *second == (Summary { function: Min, ..first.clone() })
        {
            let spread = if is_timed { "time from the earliest to the latest" } else { "range of" };
            format!("the {spread} {}", summed(first, schema))
        } else if !is_timed && *second == (Summary { window: Window::All, ..first.clone() }) {
            format!("the rise in {subject} over that of all time")
        } else {
            return None;
        };
        Some(Quantity { subject, unit: unit.difference() })
    }
}

/// What a summary sums up, and of which rows.
fn summed(summary: &Summary, schema: &Schema) -> String {
    let words = PathWords::new(&summary.path, schema);
    let Some(over) = &summary.over else { return words.rows(summary) };
    let is_column = matches!(over.reading, Reading::Value(_) | Reading::Age(_) | Reading::Key)
        && over.depth == summary.path.0.len()
        && over.ups.len() == usize::from(over.reading == Reading::Key);
    let is_timed = matches!(words.unit(over), Unit::Age(_) | Unit::Date(_));
    let is_bare = summary.conditions.is_empty() && !matches!(summary.window, Window::Last(_));
    match is_column && words.is_plain() && (is_bare || is_timed) {
        true => spaced([&words.attribute(over, true), &words.narrowing(summary)]),
        false => format!("{} of {}", words.attribute(over, false), words.rows(summary)),
    }
}
