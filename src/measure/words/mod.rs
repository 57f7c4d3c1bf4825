//! Measures and tests in English, with the tables' own names.
//!
//! A table's name is never inflected, since it may be in any language. `rows` names paths and what
//! is read on them, `quantity` measures, and `units` their values.

mod quantity;
mod rows;
mod units;

use indexmap::IndexMap;
use itertools::Itertools;

pub use units::rounded;

use super::{Attribute, Comparison, Measure, Ramp, Reading, Summary, TableTest, Window};
use crate::cover::node::AggregateFn;
use crate::tables::{Relation, Schema};
use quantity::Quantity;
use rows::PathWords;
use units::Unit;

/// The significant digits of a value that is not a threshold.
const DIGITS: usize = 3;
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

/// Some tests, with those of one measure together, and without any that another implies.
pub fn by_measure(tests: impl IntoIterator<Item = TableTest>) -> Vec<Vec<TableTest>> {
    let mut groups = IndexMap::<Measure, Vec<TableTest>>::new();
    let implies = |a: &TableTest, b: &TableTest| {
        let is_lower = |it: &TableTest| it.comparison.holds(f64::INFINITY, 0.0);
        let is_within = b.comparison.holds(a.threshold.get(), b.threshold.get());
        a == b || is_lower(a) == is_lower(b) && is_within
    };
    for test in tests {
        let group = groups.entry(test.measure.clone()).or_default();
        if !group.iter().any(|old| implies(old, &test)) {
            group.retain(|old| !implies(&test, old));
            group.push(test);
        }
    }
    groups.into_values().collect()
}

/// What one or more tests of a measure say together, such as `loan.amount is above 5 and below 9`.
pub fn range(tests: &[TableTest], schema: &Schema) -> String {
    let unit = Quantity::of(&tests[0].measure, schema).unit;
    let further = |it: &TableTest| match counted(&it.measure) {
        Some(_) => {
            let (is_least, limit) = units::whole(it.comparison, it.threshold.get());
            format!(", but {}", units::how_many(is_least, limit))
        }
        None => format!(" and {}", unit.compared(it.comparison, it.threshold.get())),
    };
    test(&tests[0], schema) + &tests[1..].iter().map(further).join("")
}

/// What is so of an example that has a value for a test's measure, or NaN; and that value in words,
/// unless it goes without saying.
pub fn outcome(of: &TableTest, value: f64, schema: &Schema) -> (String, Option<String>) {
    use Comparison::*;
    let holds = |value: f64| of.comparison.holds(value, of.threshold.get());
    let comparison = match of.comparison {
        _ if value.is_nan() => {
            return (format!("{} is missing", Quantity::of(&of.measure, schema).subject), None);
        }
        same if holds(value) => same,
        Below => AtLeast,
        AtMost => Above,
        AtLeast => Below,
        Above => AtMost,
    };
    // Rounding must not take the value to the other side of the threshold.
    let unit = Quantity::of(&of.measure, schema).unit;
    let shown = (DIGITS..17)
        .map(|digits| unit.rounded(value, digits))
        .find(|&it| holds(it) == holds(value));
    let verb = if counted(&of.measure).is_some() { "there are" } else { "it is" };
    let verb = if value == 1.0 { verb.replace("are", "is") } else { verb.into() };
    let detail = of
        .as_existence()
        .is_none()
        .then(|| format!("{verb} {}", unit.point(shown.unwrap_or(value))));
    (test(&TableTest { comparison, ..of.clone() }, schema), detail)
}

/// That the measure of some linear terms has a value, and what that is set against.
///
/// A ramp's centre is the mean of what its bounds leave, so only without them is it the average.
pub fn position(
    measure: &Measure,
    value: f64,
    ramps: &[Ramp],
    schema: &Schema,
) -> (String, Option<String>) {
    let Quantity { subject, unit } = Quantity::of(measure, schema);
    let shown = |it| unit.point(unit.rounded(it, DIGITS));
    let detail = match (ramps.iter().find(|it| it.low.is_none() && it.high.is_none()), ramps) {
        (Some(line), _) => Some(format!("on average {}", shown(line.centre))),
        (_, [ramp]) => {
            let bound =
                ramp.low.filter(|&low| value < low).or(ramp.high.filter(|&high| value > high));
            let counted = bound.map(|it| format!("counted as {}; ", shown(it))).unwrap_or_default();
            Some(format!("{counted}{} would be neutral", shown(ramp.centre)))
        }
        _ => None,
    };
    (format!("{subject} is {}", shown(value)), detail)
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
    let step = unit.step(reach.reduce(f64::max).or((!is_date).then_some(2.0 * ramp.centre.abs())));
    let steps = unit.steps(step);
    let opens = |words: &str| subject.strip_prefix(words);
    let mut says = match unit {
        Unit::Age(_) => format!("for each {steps} since {subject}"),
        Unit::Span(_) if let Some(ends) = opens("the time ") => format!("for each {steps} {ends}"),
        Unit::Share if let Some(part) = opens("the share ") => format!("for each {steps} {part}"),
        Unit::Whole if let Some(rows) = opens("the number of ") => {
            let each = if step > 1.0 { &steps } else { "" };
            rows::spaced(["for each", each, "of the", rows.strip_prefix("the ").unwrap_or(rows)])
        }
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
    if may_be_missing(measure, schema) {
        // A value that is many steps from 0, as a year is, needs more digits to give the same points.
        let digits = ((ramp.centre / step).abs().log10().ceil() + 1.0).clamp(0.0, 15.0) as usize;
        let usual = unit.rounded(ramp.centre, digits.max(DIGITS + 1));
        says += &format!(" (if missing, take {})", unit.amount(usual));
    }
    LineWords { says, step: if is_from_high { -step } else { step }, offset: origin - ramp.centre }
}

/// A column of the example's own that has never been empty is taken not to be.
fn may_be_missing(measure: &Measure, schema: &Schema) -> bool {
    let is_full = |attribute: &Attribute| {
        let (Reading::Value(at), []) = (attribute.reading, &attribute.ups[..]) else {
            return false;
        };
        let predicate = schema.predicate(Relation::Value(schema.target.table, at));
        predicate.and_then(|it| schema.summaries.get(&it)).is_some_and(|it| it.share == 1.0)
    };
    let may_lack = |it: &&Summary| {
        let needs_rows = it.function.of_nothing().is_nan() || matches!(it.window, Window::Last(_));
        needs_rows && !it.as_own().is_some_and(is_full)
    };
    matches!(measure, Measure::Ratio(..)) || measure.summaries().iter().any(may_lack)
}
