//! Values that name things, and say nothing else about them.
//!
//! A test against an identifier holds of one example, so it fits any labels and predicts nothing.

use itertools::Itertools;

use crate::term::{Value, View};

/// Fewer values than this can all differ by chance.
const FEWEST: usize = 10;
/// The least share of the values that occur only once.
const UNIQUE_SHARE: f64 = 0.8;
/// Measurements that would be expected to repeat this often, and never do, are serial numbers.
const EXPECTED_REPEATS: f64 = 3.0;
/// More fractions than this among some classes are measurements.
const FEW_FRACTIONS: usize = 5;

/// Whether values are identifiers: names that seldom repeat, or serial numbers.
///
/// Give a table's column, or each example's values without its own repeats.
pub fn is_identifier(values: &[Value]) -> bool {
    let Some(numbers) = values.iter().map(|it| it.term().as_int()).collect::<Option<Vec<_>>>()
    else {
        return seldom_repeat(values);
    };
    let Some((&low, &high)) = numbers.iter().minmax().into_option() else { return false };
    let pairs = (numbers.len() as f64).powi(2) / 2.0;
    let is_dense = pairs / (high.abs_diff(low) as f64 + 1.0) >= EXPECTED_REPEATS;
    numbers.len() >= FEWEST && is_dense && numbers.iter().all_unique()
}

/// Whether most of the values occur only once, and none is a measurement with a fraction.
pub fn seldom_repeat(values: &[Value]) -> bool {
    let unique = || values.iter().counts().into_values().filter(|&count| count == 1).count();
    values.len() >= FEWEST
        && !values.iter().any(is_fraction)
        && unique() as f64 >= UNIQUE_SHARE * values.len() as f64
}

/// Whether distinct values are measurements, and no names of classes.
pub fn are_measurements<'v>(classes: impl IntoIterator<Item = &'v Value>) -> bool {
    classes.into_iter().filter(|class| is_fraction(class)).count() > FEW_FRACTIONS
}

fn is_fraction(value: &Value) -> bool {
    matches!(value.term().view(), View::Float(_))
}
