//! A feature's values, cut into a few ranges.

use itertools::Itertools;

use super::DenseColumn;
use crate::cover::{BitSet, Bits};
use crate::learn::features::Inequality;

/// The most ranges for one feature.
pub const MOST_BINS: usize = 48;
/// The bin of a missing value. Those of numbers follow in order.
pub const MISSING: u8 = 0;

/// The bin of each of some examples, which are numbered from 0.
pub struct BinnedColumn {
    /// The least value of each bin from the second that holds numbers.
    cuts: Vec<f64>,
    /// The commonest bin.
    pub usual: u8,
    /// The examples that are in another, in order.
    pub others: Vec<u32>,
    /// Their bins.
    pub bins: Vec<u8>,
    /// The number of examples in each bin.
    sizes: Vec<u32>,
    /// The mean value in each.
    means: Vec<f64>,
}

/// A test on a feature's bin.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct BinThreshold {
    pub side: Inequality,
    /// The first bin above the threshold.
    pub bin: u8,
}

impl BinThreshold {
    #[inline]
    pub fn passes(self, bin: u8) -> bool {
        bin != MISSING && (bin >= self.bin) == (self.side == Inequality::AtLeast)
    }
}

impl BinnedColumn {
    /// The same bins, without the examples that are in the commonest.
    pub fn new(column: &DenseColumn) -> BinnedColumn {
        let mut sizes = vec![0; column.means.len()];
        column.bins.iter().for_each(|&bin| sizes[usize::from(bin)] += 1);
        let usual = sizes.iter().position_max().unwrap_or(0) as u8;
        let (others, bins) =
            (0..).zip(column.bins.iter().copied()).filter(|it| it.1 != usual).unzip();
        BinnedColumn {
            cuts: column.cuts.clone(),
            usual,
            others,
            bins,
            sizes,
            means: column.means.clone(),
        }
    }

    /// The number of bins, [`MISSING`] included.
    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    /// The share of the examples in each bin.
    pub fn shares(&self) -> Vec<f64> {
        let total = f64::from(self.sizes.iter().sum::<u32>());
        self.sizes.iter().map(|&size| f64::from(size) / total).collect()
    }

    /// Each bin's value, with a mean of 0 and a variance of 1 over the examples. A missing one is 0.
    pub fn levels(&self) -> Vec<f64> {
        let (shares, largest) =
            (self.shares(), self.means.iter().fold(0.0, |it, mean| mean.abs().max(it)));
        let numbers = || self.means.iter().map(|mean| mean / largest).zip(&shares).skip(1);
        let mean = numbers().map(|(value, share)| value * share).sum::<f64>() / (1.0 - shares[0]);
        let spread =
            numbers().map(|(value, share)| (value - mean).powi(2) * share).sum::<f64>().sqrt();
        let level =
            |(value, _): (f64, _)| if spread > 1e-12 { (value - mean) / spread } else { 0.0 };
        [0.0].into_iter().chain(numbers().map(level)).collect()
    }

    /// The threshold of a test. Where all numbers are in one bin, every one is below it.
    pub fn threshold(&self, cut: BinThreshold) -> f64 {
        self.cuts.get(usize::from(cut.bin) - 2).copied().unwrap_or(f64::MAX)
    }

    /// At most this many cuts, spread evenly over the bins.
    pub fn some_cuts(&self, most: usize) -> impl Iterator<Item = BinThreshold> {
        let (count, kept) = (self.cuts.len(), self.cuts.len().min(most));
        let bin = move |at: usize| 2 + ((2 * at + 1) * count / (2 * kept)) as u8;
        (0..kept).map(move |at| BinThreshold { side: Inequality::AtLeast, bin: bin(at) })
    }

    /// The examples that pass a test.
    pub fn cover(&self, cut: BinThreshold) -> BitSet {
        let total = self.sizes.iter().sum::<u32>() as usize;
        let mut cover =
            if cut.passes(self.usual) { BitSet::range(0..total) } else { BitSet::empty(total) };
        for (&example, &bin) in self.others.iter().zip(&self.bins) {
            let set = if cut.passes(bin) { Bits::insert } else { Bits::remove };
            set(&mut cover, example as usize);
        }
        cover
    }
}

/// The number with fewest digits near the middle of a gap. It is above `low` and not above `high`.
pub fn between(low: f64, high: f64) -> f64 {
    let middle = low / 2.0 + high / 2.0;
    if low.fract() == 0.0 && high == low + 1.0 {
        return high;
    }
    let first = middle.abs().log10().floor().max(-400.0) as i32;
    // Powers of ten up to the 22nd are exact, so these are the floats that the digits stand for.
    let rounded = |digits: usize| match digits as i32 - first {
        _ if middle == 0.0 => Some(0.0),
        places @ 0..=22 => {
            Some((middle * 10f64.powi(places)).round_ties_even() / 10f64.powi(places))
        }
        places @ -22..0 => {
            Some((middle / 10f64.powi(-places)).round_ties_even() * 10f64.powi(-places))
        }
        _ => format!("{middle:.digits$e}").parse::<f64>().ok(),
    };
    let is_central = |it: &f64| (it - middle).abs() <= (high - low) / 4.0 && *it > low;
    (0..16).filter_map(rounded).find(is_central).unwrap_or(high)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_cut_on_bins_is_its_threshold_on_values(
            values in prop::collection::vec(prop::option::of(-900i32..900), 1..300),
            scale in prop::sample::select(vec![1.0, 0.1, 1e-9, 1e12]),
            absent in prop::sample::select(vec![0.0, f64::NAN]),
        ) {
            let values = values.iter().map(|it| it.map(|it| f64::from(it) * scale)).collect_vec();
            let column = DenseColumn::new(&values.iter().map(|it| it.unwrap_or(absent)).collect_vec());
            let Some(bins) = column.as_ref().map(BinnedColumn::new) else { return Ok(()) };
            for BinThreshold { bin, .. } in bins.some_cuts(usize::MAX) {
                for side in [Inequality::AtLeast, Inequality::Below] {
                    let (cut, threshold) = (BinThreshold { side, bin }, bins.threshold(BinThreshold { side, bin }));
                    let passes = |value: &Option<f64>| match side {
                        Inequality::AtLeast => value.unwrap_or(absent) >= threshold,
                        Inequality::Below => value.unwrap_or(absent) < threshold,
                    };
                    let expected = values.iter().positions(passes).collect_vec();
                    prop_assert_eq!(bins.cover(cut).members().collect_vec(), expected);
                }
            }
        }
    }
}
