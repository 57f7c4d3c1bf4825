//! How predictions of two classes compare with the truth.

use serde::Serialize;

/// The four counts of a two-class confusion matrix.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, Serialize)]
pub struct BinaryConfusion {
    /// Positives that are covered.
    pub true_positives: usize,
    /// Negatives that are covered.
    pub false_positives: usize,
    /// Positives that are not.
    pub false_negatives: usize,
    /// Negatives that are not.
    pub true_negatives: usize,
}

impl BinaryConfusion {
    /// The counts in the order of the fields.
    pub fn counts(self) -> [usize; 4] {
        [self.true_positives, self.false_positives, self.false_negatives, self.true_negatives]
    }

    /// The share of examples that are predicted rightly, if there are any.
    pub fn accuracy(self) -> Option<f64> {
        share(
            self.true_positives + self.true_negatives,
            self.false_positives + self.false_negatives,
        )
    }

    /// The share of the covered examples that are positive.
    pub fn precision(self) -> Option<f64> {
        share(self.true_positives, self.false_positives)
    }

    /// The share of positives that are covered.
    pub fn recall(self) -> Option<f64> {
        share(self.true_positives, self.false_negatives)
    }

    /// The share of negatives that are covered.
    pub fn commission(self) -> Option<f64> {
        share(self.false_positives, self.true_negatives)
    }

    /// The share of positives that are not covered.
    pub fn omission(self) -> Option<f64> {
        share(self.false_negatives, self.true_positives)
    }
}

fn share(part: usize, rest: usize) -> Option<f64> {
    (part + rest > 0).then(|| part as f64 / (part + rest) as f64)
}
