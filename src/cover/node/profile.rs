//! Sums over examples, for each value of a column.

use std::ops::Range;

use super::column::order;
use super::comparison::ValueKinds;
use super::table::RankedValues;
use crate::term::Value;

const NONE: u32 = u32::MAX;

/// What each example adds to a row of sums, such as its weight to the sum for its class.
///
/// Every sum must be exact, so that it depends neither on order nor on subtraction.
pub struct ExampleStats {
    /// The number of sums.
    pub width: usize,
    /// How many of them one example adds to.
    pub each: usize,
    /// For each example in turn, that many sums with the amount for each.
    pub entries: Vec<(usize, f64)>,
}

/// What an example adds to a row of sums, for itself and any others that it stands for.
pub trait Summands {
    fn width(&self) -> usize;

    /// Gives the number of examples that were added.
    fn add(&self, example: u32, sums: &mut [f64]) -> u32;

    fn sums(&self, examples: &[u32]) -> Vec<f64> {
        let mut sums = vec![0.0; self.width()];
        examples.iter().for_each(|&example| _ = self.add(example, &mut sums));
        sums
    }
}

impl Summands for ExampleStats {
    fn width(&self) -> usize {
        self.width
    }

    #[inline]
    fn add(&self, example: u32, sums: &mut [f64]) -> u32 {
        if self.each == 1 {
            let (sum, amount) = self.entries[example as usize];
            sums[sum] += amount;
        } else {
            let entries = &self.entries[example as usize * self.each..][..self.each];
            entries.iter().for_each(|&(sum, amount)| sums[sum] += amount);
        }
        1
    }
}

impl ExampleStats {
    /// The sums over these examples.
    pub fn total(&self, examples: &[u32]) -> Vec<f64> {
        self.sums(examples)
    }
}

/// Which of an example's values it is counted under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CountedValue {
    Each,
    /// Its least number, which decides every upper bound.
    Least,
    Greatest,
}

/// A histogram: for each value of a column, the sums over the examples that have it.
#[derive(Clone, Default)]
pub struct ValueProfile {
    /// The values that some example is counted under, in order.
    pub values: Vec<Value>,
    /// At least the kinds of the column's values.
    pub kinds: ValueKinds,
    /// The examples under each value.
    counts: Vec<u32>,
    /// A row for each value, or one row if there is no column.
    pub sums: Vec<f64>,
}

/// Buffers for building a profile, which are used again for the next.
#[derive(Default)]
pub struct ProfileBuilder {
    /// For each rank, its place in `met`.
    places: Vec<u32>,
    met: Vec<ProfileBin>,
    sums: Vec<f64>,
}

struct ProfileBin {
    rank: u32,
    place: u32,
    last_example: u32,
    examples: u32,
}

impl ValueProfile {
    pub fn total(sums: Vec<f64>) -> Self {
        Self { sums, ..Self::default() }
    }

    /// The profile of a variable.
    pub fn of(
        column: RankedValues<'_>,
        reading: CountedValue,
        amounts: &impl Summands,
        scratch: &mut ProfileBuilder,
    ) -> Self {
        match reading {
            CountedValue::Each => scratch.count(column, column.by_row(), amounts),
            CountedValue::Least => scratch.count(column, column.extremes(u32::min), amounts),
            CountedValue::Greatest => scratch.count(column, column.extremes(u32::max), amounts),
        }
    }

    /// Each value with its sums.
    pub fn rows(&self, width: usize) -> impl DoubleEndedIterator<Item = (Value, &[f64])> {
        self.values.iter().copied().zip(self.sums.chunks_exact(width))
    }

    /// Takes away the profile of some of the examples.
    pub fn subtract(&mut self, part: &Self, width: usize) {
        let take = |sums: &mut [f64], part: &[f64]| {
            sums.iter_mut().zip(part).for_each(|(sum, part)| *sum -= part);
        };
        if part.values.is_empty() {
            return take(&mut self.sums, &part.sums);
        }
        let (mut at, mut first_empty) = (0, None);
        for ((value, sums), count) in part.rows(width).zip(&part.counts) {
            if self.values[at] != value {
                at += self.values[at..].partition_point(|&known| order(known, value).is_lt());
            }
            take(&mut self.sums[at * width..], sums);
            self.counts[at] -= count;
            first_empty = first_empty.or((self.counts[at] == 0).then_some(at));
            at += 1;
        }
        if let Some(first) = first_empty {
            self.drop_empty(first, width);
        }
    }

    /// Adds the profile of other examples.
    pub fn add(&mut self, part: &Self, width: usize) {
        let give = |sums: &mut [f64], part: &[f64]| {
            sums.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
        };
        if part.values.is_empty() {
            return give(&mut self.sums, &part.sums);
        }
        let (old, mut from) = (std::mem::take(self), 0);
        self.kinds = old.kinds;
        for ((value, sums), &count) in part.rows(width).zip(&part.counts) {
            let end = from + old.values[from..].partition_point(|&it| order(it, value).is_le());
            self.append(&old, from..end, width);
            if self.values.last() != Some(&value) {
                self.values.push(value);
                self.counts.push(0);
                self.sums.resize(self.values.len() * width, 0.0);
            }
            let at = self.values.len() - 1;
            give(&mut self.sums[at * width..], sums);
            (self.counts[at], from) = (self.counts[at] + count, end);
        }
        self.append(&old, from..old.values.len(), width);
    }

    fn append(&mut self, other: &Self, rows: Range<usize>, width: usize) {
        self.values.extend_from_slice(&other.values[rows.clone()]);
        self.counts.extend_from_slice(&other.counts[rows.clone()]);
        self.sums.extend_from_slice(&other.sums[rows.start * width..rows.end * width]);
    }

    fn drop_empty(&mut self, first: usize, width: usize) {
        let mut kept = first;
        for at in first..self.values.len() {
            (self.values[kept], self.counts[kept]) = (self.values[at], self.counts[at]);
            (0..width).for_each(|sum| self.sums[kept * width + sum] = self.sums[at * width + sum]);
            kept += usize::from(self.counts[kept] > 0);
        }
        self.values.truncate(kept);
        self.counts.truncate(kept);
        self.sums.truncate(kept * width);
    }
}

impl ProfileBuilder {
    /// Counts each example once under each of its ranks. The cells of an example are together.
    #[inline]
    fn count(
        &mut self,
        column: RankedValues<'_>,
        cells: impl Iterator<Item = (u32, u32)>,
        amounts: &impl Summands,
    ) -> ValueProfile {
        let (ProfileBuilder { places, met, sums }, width) = (self, amounts.width());
        if places.len() < column.sorted.len() {
            places.resize(column.sorted.len(), NONE);
        }
        cells.for_each(|(example, rank)| {
            let place = &mut places[rank as usize];
            if *place == NONE {
                *place = met.len() as u32;
                met.push(ProfileBin { rank, place: *place, last_example: NONE, examples: 0 });
                sums.resize(met.len() * width, 0.0);
            }
            let known = &mut met[*place as usize];
            if known.last_example != example {
                known.last_example = example;
                known.examples += amounts.add(example, &mut sums[*place as usize * width..]);
            }
        });
        met.sort_unstable_by_key(|met| met.rank);
        let mut profile = ValueProfile {
            values: met.iter().map(|met| column.sorted[met.rank as usize]).collect(),
            kinds: column.kinds,
            counts: met.iter().map(|met| met.examples).collect(),
            sums: Vec::with_capacity(sums.len()),
        };
        for ProfileBin { rank, place, .. } in met.drain(..) {
            profile.sums.extend_from_slice(&sums[place as usize * width..][..width]);
            places[rank as usize] = NONE;
        }
        sums.clear();
        profile
    }
}
