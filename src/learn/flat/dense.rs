//! A feature's bin on every example, for searches that look at some of the examples at a time.

use itertools::Itertools;

use super::bins::{MISSING, MOST_BINS, between};

/// The values that cuts are taken from.
const SAMPLE: usize = 1024;
/// Numbers within this share of each other may differ only by the rounding of running totals.
const ROUNDING: f64 = 1e-9;

/// The bin of each of some examples. [`MISSING`] comes first, and those of numbers follow in order.
pub struct DenseColumn {
    /// The least value of each bin from the second that holds numbers.
    pub cuts: Vec<f64>,
    /// The bin of each example.
    pub bins: Vec<u8>,
    /// The mean value in each bin.
    pub means: Vec<f64>,
}

impl DenseColumn {
    /// The bins of some values, of which NaN is missing, unless they would all be in one.
    pub fn new(values: &[f64]) -> Option<DenseColumn> {
        // Most counts are 0, and the cuts should tell the others apart.
        let mut sample =
            values.iter().copied().filter(|&it| it != 0.0 && !it.is_nan()).collect_vec();
        if sample.iter().any(|it| it.abs() > 1e140) {
            return None;
        }
        if sample.len() > SAMPLE {
            sample = (0..SAMPLE).map(|at| sample[at * sample.len() / SAMPLE]).collect();
        }
        sample.extend(values.contains(&0.0).then_some(0.0));
        let cuts = cuts(sample);
        let mut padded = [f64::INFINITY; 64];
        padded[..cuts.len()].copy_from_slice(&cuts);
        let bin = |&value: &f64| {
            let below = [32, 16, 8, 4, 2, 1]
                .into_iter()
                .fold(0, |at, step| at + step * usize::from(padded[(at + step - 1) & 63] <= value));
            if value.is_nan() { MISSING } else { 1 + below as u8 }
        };
        let (bins, mut sums) = (values.iter().map(bin).collect_vec(), [[0.0; 2]; 64]);
        for (&bin, value) in bins.iter().zip(values) {
            let [sum, count] = &mut sums[usize::from(bin) & 63];
            (*sum, *count) = (*sum + value, *count + 1.0);
        }
        let mean =
            |&[sum, count]: &[f64; 2]| if sum.is_nan() || count == 0.0 { 0.0 } else { sum / count };
        let means = sums[..cuts.len() + 2].iter().map(mean).collect();
        (!cuts.is_empty()).then_some(DenseColumn { cuts, bins, means })
    }
}

/// Thresholds between equal shares of some values, and closer together in the tails.
fn cuts(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let usual = [1, 3]
        .iter()
        .filter_map(|it| values.get(values.len() * it / 4))
        .fold(0.0, |most, it| it.abs().max(most));
    // A date in days is large beside the differences that matter, and a sum that cancels is small.
    let usual = if values.first().is_some_and(|&it| it < 0.0) { usual } else { 0.0 };
    let is_rise =
        |low: f64, high: f64| high - low > ROUNDING * low.abs().min(high.abs()).max(usual);
    let mut rises =
        (1..values.len()).filter(|&at| is_rise(values[at - 1], values[at])).collect_vec();
    if rises.len() >= MOST_BINS {
        let stretched =
            |at: usize| (1.0 - 2.0 * at as f64 / values.len() as f64).acos() / std::f64::consts::PI;
        rises.dedup_by_key(|at| (stretched(*at) * (MOST_BINS - 1) as f64) as usize);
    }
    rises.into_iter().map(|at| between(values[at - 1], values[at])).collect()
}

#[test]
fn no_cut_is_within_rounding_error() {
    assert_eq!(cuts(vec![0.3, 0.1 + 0.2, 0.5]), [0.4]);
    assert_eq!(cuts(vec![1e-20, 3e-20, 2.0, 2.0]), [2e-20, 1.0]);
    // Sums of thirds.
    assert_eq!(cuts(vec![-1e-15, 0.0, 0.999999999999999, 1.0, 3.0]), [0.5, 2.0]);
}
