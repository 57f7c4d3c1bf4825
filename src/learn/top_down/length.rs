//! Description lengths, in bits (Rissanen 1978).

use crate::learn::entropy::label_bits;

/// log2 (low × ... × high)
fn log_product(low: usize, high: usize) -> f64 {
    (low..=high).map(|factor| (factor as f64).log2()).sum()
}

/// A body whose literals took these bits to choose. Their order says nothing.
pub fn clause_bits(choices: f64, literals: usize) -> f64 {
    choices - log_product(1, literals)
}

/// Pointing out some of the examples one by one.
pub fn listing_bits(chosen: usize, examples: usize) -> f64 {
    let chosen = chosen.min(examples - chosen);
    (examples as f64).log2() + log_product(examples - chosen + 1, examples) - log_product(1, chosen)
}

/// What knowing a clause's cover saves in stating the labels. Both pairs are positives, negatives.
pub fn saved_bits(covered: [usize; 2], totals: [usize; 2]) -> f64 {
    let labels = |counts: [usize; 2]| label_bits(&counts.map(|count| count as f64));
    labels(totals) - labels(covered) - labels([totals[0] - covered[0], totals[1] - covered[1]])
}
