//! The tuples of a path that pass some conditions, and their aggregates over ranges.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use super::index::{PathIndex, RowRange, TupleColumn, postpone};
use super::{Comparison, Precision};
use crate::cover::node::{AggregateFn, exact_sum};

/// A condition on the numbers of a column, as the values that pass it.
#[derive(Clone, Copy)]
pub enum ValueFilter {
    Any,
    Equal(f64),
    Compare(Comparison, f64),
}

impl ValueFilter {
    #[inline]
    fn passes(self, value: f64) -> bool {
        match self {
            ValueFilter::Any => !value.is_nan(),
            ValueFilter::Equal(wanted) => value == wanted,
            ValueFilter::Compare(comparison, threshold) => comparison.holds(value, threshold),
        }
    }
}

/// The tuples that pass as far as that is the same for all examples.
pub struct Selection<'a> {
    index: &'a PathIndex,
    /// The tuples that pass, in order.
    pub passing: Vec<u32>,
    /// For each tuple, and for the end, how many before it pass.
    ranks: Vec<u32>,
    /// What is summed up, for each that passes.
    values: Vec<f64>,
    is_age: bool,
    /// When each that passes became known, unless all did at their times.
    late: Vec<f64>,
    /// The conditions on ages.
    aged: Vec<(Arc<TupleColumn>, ValueFilter)>,
    /// The sums of the values from the start of each anchor's, without and with each.
    sums: OnceCell<Vec<[f64; 2]>>,
}

impl<'a> Selection<'a> {
    pub fn new(
        index: &'a PathIndex,
        mut filters: Vec<(Arc<TupleColumn>, ValueFilter)>,
        over: Option<Arc<TupleColumn>>,
    ) -> Selection<'a> {
        filters.extend(over.clone().map(|it| (it, ValueFilter::Any)));
        let (mut passes, mut aged) = (vec![true; index.tuples()], Vec::new());
        for (column, filter) in &filters {
            let is_aged = column.is_age && !matches!(filter, ValueFilter::Any);
            aged.extend(is_aged.then(|| (column.clone(), *filter)));
            let filter = if is_aged { ValueFilter::Any } else { *filter };
            passes
                .iter_mut()
                .zip(&column.values)
                .for_each(|(it, &value)| *it &= filter.passes(value));
        }
        let (mut passing, mut ranks) = (vec![0; passes.len() + 1], vec![0; passes.len() + 1]);
        let mut count = 0;
        for (at, passes) in passes.into_iter().enumerate() {
            passing[count] = at as u32;
            count += usize::from(passes);
            ranks[at + 1] = count as u32;
        }
        passing.truncate(count);
        let mut late = Vec::new();
        for times in index.late.iter().chain(filters.iter().flat_map(|it| &it.0.late)) {
            postpone(&mut late, passing.iter().map(|&at| times[at as usize]));
        }
        let values =
            over.iter().flat_map(|it| passing.iter().map(|&at| it.values[at as usize])).collect();
        let is_age = over.is_some_and(|it| it.is_age);
        Selection { index, passing, ranks, values, is_age, late, aged, sums: OnceCell::new() }
    }

    /// The places among those that pass of the tuples in a range.
    pub fn narrowed(&self, range: &Range<u32>) -> Range<usize> {
        self.ranks[range.start as usize] as usize..self.ranks[range.end as usize] as usize
    }

    /// The places in a range that pass for an example with this as-of.
    pub fn seen(&self, places: Range<usize>, now: f64) -> impl Iterator<Item = usize> + Clone {
        places.filter(move |&at| {
            let age = |column: &TupleColumn| now - column.values[self.passing[at] as usize];
            self.late.get(at).is_none_or(|&known| known < now)
                && self.aged.iter().all(|(column, filter)| filter.passes(age(column)))
        })
    }

    /// The aggregate for each example, or NaN; and the number of values that were read for that.
    pub fn column(
        &self,
        function: AggregateFn,
        ranges: &[RowRange],
        precision: Precision,
    ) -> (Vec<f64>, usize) {
        let each = |value: &mut dyn FnMut(Range<usize>, f64) -> f64| {
            let one =
                |(range, &now): (&RowRange, &f64)| match range.as_ref().map(|it| self.narrowed(it))
                {
                    None => f64::NAN,
                    Some(places) if places.is_empty() => function.of_nothing(),
                    Some(places) => value(places, now),
                };
            ranges.iter().zip(&self.index.now).map(one).collect_vec()
        };
        let scanned: usize = ranges.iter().flatten().map(|it| self.narrowed(it).len()).sum();
        let is_uniform = self.late.is_empty() && self.aged.is_empty();
        let is_shared = is_uniform && scanned > 2 * self.passing.len();
        let is_cumulative = || {
            ranges
                .iter()
                .flatten()
                .all(|it| it.is_empty() || self.index.starts.binary_search(&it.start).is_ok())
        };
        let column = match function {
            AggregateFn::Count if is_uniform => each(&mut |places, _| places.len() as f64),
            AggregateFn::Sum | AggregateFn::Mean if is_shared && precision == Precision::Quick => {
                let sums = self.sums();
                each(&mut |places, now| {
                    let (sum, count) =
                        (sums[places.end - 1][1] - sums[places.start][0], places.len() as f64);
                    let sum = if self.is_age { count * now - sum } else { sum };
                    if function == AggregateFn::Mean { sum / count } else { sum }
                })
            }
            AggregateFn::Min | AggregateFn::Max | AggregateFn::Distinct
                if is_shared && is_cumulative() =>
            {
                let running = self.running(function);
                let is_aged = self.is_age && function != AggregateFn::Distinct;
                each(&mut |places, now| {
                    if is_aged { now - running[places.end - 1] } else { running[places.end - 1] }
                })
            }
            _ => {
                let seen = &mut HashSet::default();
                let column = each(&mut |places, now| match is_uniform && !self.is_age {
                    true => scan(function, self.values[places].iter().copied(), precision, seen),
                    false => {
                        let value = |at: usize| {
                            self.values
                                .get(at)
                                .map_or(0.0, |&it| if self.is_age { now - it } else { it })
                        };
                        scan(function, self.seen(places, now).map(value), precision, seen)
                    }
                });
                return (column, scanned + ranges.len());
            }
        };
        (column, self.passing.len() + ranges.len())
    }

    /// The values of each anchor.
    fn groups(&self) -> impl Iterator<Item = &[f64]> {
        self.index
            .starts
            .array_windows()
            .map(|&[start, end]| &self.values[self.narrowed(&(start..end))])
    }

    /// Each anchor starts afresh, so that one huge value does not blur the sums of others.
    fn sums(&self) -> &[[f64; 2]] {
        self.sums.get_or_init(|| {
            let mut sums = Vec::with_capacity(self.values.len());
            for group in self.groups() {
                let mut sum = 0.0;
                sums.extend(group.iter().map(|value| {
                    let before = sum;
                    sum += value;
                    [before, sum]
                }));
            }
            sums
        })
    }

    /// The aggregate of each anchor's values up to each one. The least age is that of the latest time.
    fn running(&self, function: AggregateFn) -> Vec<f64> {
        let (mut running, mut seen) = (Vec::with_capacity(self.values.len()), HashSet::default());
        let is_least = (function == AggregateFn::Min) != self.is_age;
        for group in self.groups() {
            let mut so_far = f64::NAN;
            seen.clear();
            running.extend(group.iter().map(|&value| {
                so_far = match function {
                    AggregateFn::Distinct => {
                        seen.insert(value.to_bits());
                        seen.len() as f64
                    }
                    _ if is_least => so_far.min(value),
                    _ => so_far.max(value),
                };
                so_far
            }));
        }
        running
    }
}

fn scan(
    function: AggregateFn,
    values: impl Iterator<Item = f64> + Clone,
    precision: Precision,
    seen: &mut HashSet<u64>,
) -> f64 {
    match function {
        AggregateFn::Count => values.count() as f64,
        AggregateFn::Distinct => {
            seen.clear();
            seen.extend(values.map(f64::to_bits));
            seen.len() as f64
        }
        AggregateFn::Min => values.fold(f64::NAN, f64::min),
        AggregateFn::Max => values.fold(f64::NAN, f64::max),
        AggregateFn::Sum | AggregateFn::Mean => {
            let divisor =
                if function == AggregateFn::Mean { values.clone().count() as f64 } else { 1.0 };
            match precision {
                Precision::Quick => values.sum::<f64>() / divisor,
                Precision::Exact => exact_sum(values, divisor).unwrap_or(f64::NAN),
            }
        }
    }
}
