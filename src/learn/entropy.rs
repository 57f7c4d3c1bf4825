//! The bits that it takes to state labels.

/// `x log2 x`, which is 0 for 0 and for what rounding has left below it.
#[inline]
pub fn x_log_x(x: f64) -> f64 {
    if x > 0.0 { x * x.log2() } else { 0.0 }
}

/// The entropy of some examples times their number, given the count of each class.
pub fn label_bits(counts: &[f64]) -> f64 {
    x_log_x(counts.iter().sum()) - counts.iter().copied().map(x_log_x).sum::<f64>()
}
