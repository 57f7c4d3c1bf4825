//! The distinct values of some columns of a frame, and the rows that have each.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use super::BitSet;
use super::guard::number;
use super::thresholds::rank;
use super::tuples::{TupleSet, Tuples, encode, sort_dictionary};
use crate::engine::{Index, Table};
use crate::term::Value;

/// With more runs of keys than this, looking up each row is quicker than comparing bit planes.
const MOST_RUNS: usize = 3;

pub(super) struct DistinctKeys {
    /// Numbers that repeat much are in order, so that those past a threshold are a run.
    pub rows: Tuples,
    /// The key of each of the frame's rows, unless every row has its own.
    pub links: Option<Box<[u32]>>,
    /// For each bit of a link, the rows that have it set. Made once runs have been asked for often.
    planes: OnceLock<Box<[BitSet]>>,
    runs_asked: AtomicU32,
    index: OnceLock<Arc<Index>>,
}

impl DistinctKeys {
    /// The keys of `len` rows with these columns.
    pub fn new(columns: &[Vec<Value>], len: usize) -> DistinctKeys {
        let (mut rows, links) = match columns {
            [column] => number_values(column),
            _ => number_rows(columns, len),
        };
        rows.values.shrink_to_fit();
        let links = (rows.len < len).then_some(links);
        DistinctKeys::of(rows, links)
    }

    fn of(rows: Tuples, links: Option<Box<[u32]>>) -> DistinctKeys {
        let (planes, runs_asked, index) = Default::default();
        DistinctKeys { rows, links, planes, runs_asked, index }
    }

    /// The same, but with a key for each row, so that a set of keys is a set of rows.
    pub fn repeated(&self) -> DistinctKeys {
        let (links, width) = (self.links.as_deref().unwrap_or_default(), self.rows.width);
        let mut values = Vec::with_capacity(links.len() * width);
        links.iter().for_each(|&link| values.extend(self.rows.row(link as usize)));
        DistinctKeys::of(Tuples { len: links.len(), width, values }, None)
    }

    /// The same keys of one column, in the order of their [`rank`].
    pub fn sorted(self: &Arc<Self>) -> Arc<DistinctKeys> {
        let Tuples { len, values, .. } = &self.rows;
        if values.is_sorted_by_key(|&value| rank(value)) {
            return self.clone();
        }
        let mut links = self.links.clone().unwrap_or_else(|| (0..*len as u32).collect());
        let mut rows = Tuples { len: *len, width: 1, values: values.clone() };
        sort_dictionary(&mut rows.values, &mut links, by_rank);
        Arc::new(DistinctKeys::of(rows, Some(links)))
    }

    /// The key that has these values.
    pub fn find(&self, values: &[Value]) -> Option<usize> {
        let index = self.index.get_or_init(|| {
            let Tuples { len, width, .. } = self.rows;
            let table = Table::of(width, (0..len).map(|key| self.rows.row(key)));
            table.index(&Vec::from_iter(0..width))
        });
        index.rows(values).first().map(|&key| key as usize)
    }

    /// The frame's rows whose key is in `keys`.
    pub fn rows_with(&self, keys: BitSet) -> BitSet {
        let Some(links) = &self.links else {
            return keys;
        };
        let edges: Vec<usize> = keys.edges().take(2 * MOST_RUNS + 1).collect();
        match edges[..] {
            [] => BitSet::empty(links.len()),
            [0, end] if end == self.rows.len => BitSet::range(0..links.len()),
            _ if edges.len() <= 2 * MOST_RUNS
                && let Some(planes) = self.planes(links) =>
            {
                let mut rows = BitSet::empty(links.len());
                for run in edges.chunks_exact(2) {
                    let mut within = at_least(planes, links.len(), run[0]);
                    if run[1] < self.rows.len {
                        within.subtract(&at_least(planes, links.len(), run[1]));
                    }
                    rows.unite(&within);
                }
                rows
            }
            _ => keys.gather(links),
        }
    }

    /// Roughly the nanoseconds that [`DistinctKeys::rows_with`] takes.
    pub fn rows_with_cost(&self) -> usize {
        let rows = self.links.as_ref().map_or(0, |links| links.len());
        rows / if self.planes.get().is_some() { 32 } else { 2 }
    }

    /// Making a plane costs about as much as gathering once.
    fn planes(&self, links: &[u32]) -> Option<&[BitSet]> {
        let count = self.rows.len.ilog2() + 1;
        let plane = |bit| BitSet::plane(links, bit);
        (self.planes.get().is_some() || self.runs_asked.fetch_add(1, Relaxed) >= count / 2)
            .then(|| &self.planes.get_or_init(|| (0..count).map(plane).collect())[..])
    }

    pub fn bytes(&self) -> usize {
        self.rows.bytes() + self.links.as_deref().map_or(0, size_of_val) * 3 / 2
    }
}

/// The rows whose link is at least `bound`: a comparison from the lowest bit to the highest.
fn at_least(planes: &[BitSet], len: usize, bound: usize) -> BitSet {
    let lowest = bound.trailing_zeros() as usize;
    let mut rows = planes.get(lowest).cloned().unwrap_or_else(|| BitSet::range(0..len));
    for (bit, plane) in planes.iter().enumerate().skip(lowest + 1) {
        match bound >> bit & 1 {
            1 => rows.intersect(plane),
            _ => rows.unite(plane),
        }
    }
    rows
}

fn by_rank(a: Value, b: Value) -> std::cmp::Ordering {
    rank(a).partial_cmp(&rank(b)).expect("every rank is a number")
}

fn number_values(column: &[Value]) -> (Tuples, Box<[u32]>) {
    let (mut values, mut links) = encode(column);
    if values.len() * 2 < column.len() && values.iter().any(|&value| number(value).is_some()) {
        sort_dictionary(&mut values, &mut links, by_rank);
    }
    (Tuples { len: values.len(), width: 1, values }, links)
}

fn number_rows(columns: &[Vec<Value>], len: usize) -> (Tuples, Box<[u32]>) {
    let (mut seen, mut key) = (TupleSet::new(columns.len()), vec![Value::NIL; columns.len()]);
    let link = |row: usize| {
        key.iter_mut().zip(columns).for_each(|(value, column)| *value = column[row]);
        seen.insert(&key).0
    };
    let links = (0..len).map(link).collect();
    (seen.tuples, links)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::term::Cell;

    #[test]
    fn runs_of_keys_give_the_rows_that_have_them() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for distinct in [1, 2, 7, 64, 65, 128, 200] {
            let value = |_| Cell::small_int(rng.random_range(0..distinct)).unwrap();
            let column: Vec<Value> = (0..3000).map(value).map(Value::of_immediate).collect();
            let keys = DistinctKeys::new(std::slice::from_ref(&column), column.len());
            for _ in 0..50 {
                let edges: Vec<i64> = (0..4).map(|_| rng.random_range(0..=distinct)).collect();
                let passes = |value: Value| {
                    let value = value.term().as_int().unwrap();
                    edges.iter().filter(|&&edge| edge <= value).count() % 2 == 1
                };
                let rows = keys.rows_with(BitSet::from_flags(keys.rows.column(0).map(passes)));
                assert_eq!(rows, BitSet::from_flags(column.iter().copied().map(passes)));
            }
            assert!(distinct == 1 || keys.planes.get().is_some());
        }
    }
}
