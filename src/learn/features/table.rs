//! The features that have been found, with their values.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;

use crate::cover::node::{Aggregate, AggregateValues};

/// Features, no two of which have the same values.
#[derive(Default)]
pub struct FeatureTable {
    /// The features, simplest first.
    pub features: Vec<Aggregate>,
    /// Their values.
    pub columns: Vec<AggregateValues>,
    /// How complex each is. It never falls.
    pub costs: Vec<u8>,
    seen: HashSet<u64>,
}

impl FeatureTable {
    /// Keeps only the features that are wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&Aggregate) -> bool) {
        let FeatureTable { features, columns, costs, .. } = std::mem::take(self);
        let all = itertools::multizip((features, columns, costs)).filter(|it| is_wanted(&it.0));
        (self.features, self.columns, self.costs) = itertools::multiunzip(all);
    }

    /// Adds a feature, unless it is the same on all of this many examples, or repeats another.
    pub fn add(&mut self, feature: Aggregate, column: AggregateValues, cost: u8, examples: usize) {
        let Some(&first) = column.values.first() else { return };
        let is_even = column.values.iter().all(|&value| value == first);
        let is_constant = is_even
            && (column.examples.len() == examples || first == feature.function.of_nothing());
        // A multiple of a column says no more than the column.
        let unit = column.values.iter().copied().find(|&value| value != 0.0).unwrap_or(1.0);
        let scaled = |value: f64| if is_even { 0 } else { (value / unit).to_bits() };
        let values: Vec<u64> = column.values.iter().copied().map(scaled).collect();
        if !is_constant
            && column.values.iter().all(|value| value.is_finite())
            && self.seen.insert(FixedState::default().hash_one((&column.examples, values)))
        {
            self.features.push(feature);
            self.columns.push(column);
            self.costs.push(cost);
        }
    }
}
