//! Measures and tests in English, with the tables' own names.
//!
//! A table's name is never inflected, since it may be in any language. `rows` names paths and what
//! is read on them, `quantity` measures, and `units` their values.

mod quantity;
mod rows;
mod units;

use itertools::Itertools;

pub use units::rounded;

use super::{Comparison, Measure, Ramp, Summary, TableTest, Window};
use crate::cover::node::AggregateFn;
use crate::tables::Schema;
use quantity::Quantity;
use rows::PathWords;
use units::{Unit, significant};

/// The words that a column's name can do without.
const FILLERS: [&str; 9] = ["the", "of", "with", "in", "that", "have", "are", "is", "rows"];

/// A measure as a noun phrase, such as `the least trans.balance`.
pub fn measure(measure: &Measure, schema: &Schema) -> String {
    let Quantity { subject, unit } = Quantity::of(measure, schema);
    match unit {
        Unit::Age(time) => format!("{} since {subject}", units::plural(time)),
        Unit::Span(time) => format!("{subject} in {}", units::plural(time)),
        _ => subject,
    }
}

/// A measure as the name of a column, such as `least_trans_balance`.
///
/// Names that differ only in their punctuation give the same one.
pub fn name(of: &Measure, schema: &Schema) -> String {
    let (phrase, mut words) = (measure(of, schema), Vec::new());
    for (at, part) in phrase.split('"').enumerate() {
        let is_quoted = at % 2 == 1;
        for word in part.split(' ').filter(|it| is_quoted || !FILLERS.contains(it)) {
            let is_number = word.replace(',', "").parse::<f64>().is_ok();
            let word =
                if is_number { word.replace(',', "").replace('-', "minus ") } else { word.into() };
            let pieces = word.split(|it: char| !it.is_alphanumeric());
            words.extend(pieces.filter(|it| !it.is_empty()).map(String::from));
        }
    }
    words.join("_")
}

/// What a test says of an example, such as `has no invoices in the last 90 days`.
pub fn test(test: &TableTest, schema: &Schema) -> String {
    let (comparison, threshold) = (test.comparison, test.threshold.get());
    if let Some(count) = counted(&test.measure) {
        let (words, (is_least, limit)) =
            (PathWords::new(&count.path, schema), units::whole(comparison, threshold));
        if !count.path.0.is_empty() {
            return words.how_many(count, is_least, limit);
        } else if limit == 1.0 {
            return words.own_conditions(&count.conditions, is_least);
        }
    }
    let Quantity { subject, unit } = Quantity::of(&test.measure, schema);
    format!("{subject} is {}", unit.compared(comparison, threshold))
}

/// What is so of an example that has a value for a test's measure, or NaN.
pub fn outcome(of: &TableTest, value: f64, schema: &Schema) -> String {
    use Comparison::*;
    let comparison = match of.comparison {
        _ if value.is_nan() => return self::value(&of.measure, value, None, schema),
        same if same.holds(value, of.threshold.get()) => same,
        Below => AtLeast,
        AtMost => Above,
        AtLeast => Below,
        Above => AtMost,
    };
    test(&TableTest { comparison, ..of.clone() }, schema)
}

/// That a measure has a value, or NaN. It keeps enough digits to be on the right side of a test.
pub fn value(measure: &Measure, value: f64, test: Option<&TableTest>, schema: &Schema) -> String {
    let Quantity { subject, unit } = Quantity::of(measure, schema);
    let holds = |value: f64| test.map(|it| it.comparison.holds(value, it.threshold.get()));
    let mut shown = (3..17).map(|digits| significant(value, digits));
    let amount = match unit {
        _ if value.is_nan() => "missing".into(),
        Unit::Date(_) => unit.amount(value),
        _ => unit.point(shown.find(|&it| holds(it) == holds(value)).unwrap_or(value)),
    };
    format!("{subject} is {amount}")
}

fn counted(measure: &Measure) -> Option<&Summary> {
    match measure {
        Measure::Of(count) if count.function == AggregateFn::Count => Some(count),
        _ => None,
    }
}

/// A linear term, as points for each step that a measure takes from an origin.
#[derive(Clone, PartialEq, Debug)]
pub struct LineWords {
    /// What follows the points, such as `for each 10 days since the latest invoices.placed`.
    pub says: String,
    /// The length of a step.
    pub step: f64,
    /// What the ramp gives at the origin, from which steps are counted.
    pub offset: f64,
}

/// A measure through a ramp, in a form that a person can work out.
pub fn line(measure: &Measure, ramp: &Ramp, schema: &Schema) -> LineWords {
    let Quantity { subject, unit } = Quantity::of(measure, schema);
    let is_date = matches!(unit, Unit::Date(_));
    let origin = ramp.low.unwrap_or(if is_date { ramp.centre } else { 0.0 });
    let origin = ramp.high.map_or(origin, |high| if origin < high { origin } else { high });
    let reach = [ramp.low, ramp.high].into_iter().flatten().map(|it| (it - ramp.centre).abs());
    let step = unit.step(reach.reduce(f64::max).or((!is_date).then_some(ramp.centre.abs())));
    let steps = unit.steps(step);
    let count = counted(measure).filter(|it| !it.path.0.is_empty());
    let mut says = match (count, unit) {
        (Some(count), _) => {
            let rows = PathWords::new(&count.path, schema).rows(count);
            if step == 1.0 {
                format!("for each of the {rows}")
            } else {
                format!("for each {steps} {rows}")
            }
        }
        (_, Unit::Age(_)) => format!("for each {steps} since {subject}"),
        _ => format!("for each {steps} of {subject}"),
    };
    let is_from_high = ramp.high == Some(origin);
    let bounds = [
        match ramp.low {
            Some(low) if low == 0.0 && !unit.may_be_negative() => None,
            Some(low) => Some(format!("from {}", unit.amount(low))),
            None if is_from_high => Some(format!("below {}", unit.amount(origin))),
            None => is_date.then(|| format!("counted from {}", unit.amount(origin))),
        },
        ramp.high.filter(|_| !is_from_high).map(|high| format!("up to {}", unit.amount(high))),
    ];
    if bounds.iter().any(Option::is_some) {
        says += &format!(", {}", bounds.iter().flatten().join(" "));
    }
    if may_be_missing(measure) {
        let usual = if is_date { ramp.centre } else { significant(ramp.centre, 4) };
        says += &format!(" (if missing, take {})", unit.amount(usual));
    }
    LineWords { says, step: if is_from_high { -step } else { step }, offset: origin - ramp.centre }
}

fn may_be_missing(measure: &Measure) -> bool {
    let may_lack =
        |it: &&Summary| it.function.of_nothing().is_nan() || matches!(it.window, Window::Last(_));
    matches!(measure, Measure::Ratio(..)) || measure.summaries().iter().any(may_lack)
}
