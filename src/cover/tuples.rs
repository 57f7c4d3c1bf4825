//! Tuples of values, and the numbering of the distinct ones.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::term::Value;

/// Tuples of one width. They lie end to end, so that more of them fit the processor's cache.
#[derive(Default)]
pub struct Tuples {
    pub(super) len: usize,
    pub(super) width: usize,
    pub(super) values: Vec<Value>,
}

impl Tuples {
    /// The tuple with this number.
    #[inline]
    pub fn row(&self, row: usize) -> &[Value] {
        &self.values[row * self.width..][..self.width]
    }

    pub(super) fn column(&self, column: usize) -> impl ExactSizeIterator<Item = Value> {
        self.values.chunks_exact(self.width).map(move |row| row[column])
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Value>() * self.values.capacity()
    }
}

/// Distinct tuples, numbered in the order that they were inserted.
#[derive(Default)]
pub struct TupleSet {
    /// The tuples.
    pub tuples: Tuples,
    numbers: HashTable<u32>,
    hasher: RandomState,
}

#[inline]
fn hash(hasher: &RandomState, tuple: &[Value]) -> u64 {
    let mut hasher = hasher.build_hasher();
    tuple.iter().for_each(|value| hasher.write_u64(value.bits()));
    hasher.finish()
}

impl TupleSet {
    /// An empty set for tuples of this width.
    pub fn new(width: usize) -> TupleSet {
        TupleSet { tuples: Tuples { width, ..Tuples::default() }, ..TupleSet::default() }
    }

    /// The number of a tuple, which is added if it is new, and whether it was.
    #[inline]
    pub fn insert(&mut self, tuple: &[Value]) -> (u32, bool) {
        let TupleSet { tuples, numbers, hasher } = self;
        let is_same = |&at: &u32| tuples.row(at as usize).iter().zip(tuple).all(|(a, b)| a == b);
        let (code, next) = (hash(hasher, tuple), tuples.len as u32);
        if let Some(&known) = numbers.find(code, is_same) {
            return (known, false);
        }
        numbers.insert_unique(code, next, |&at| hash(hasher, tuples.row(at as usize)));
        tuples.values.extend_from_slice(tuple);
        tuples.len += 1;
        (next, true)
    }
}

/// Dictionary encoding: a column's distinct values, and the position of each row's among them.
pub(super) fn encode(column: &[Value]) -> (Vec<Value>, Box<[u32]>) {
    let (mut seen, mut values) = (HashMap::default(), Vec::new());
    let mut code = |value: Value| {
        *seen.entry(value).or_insert_with(|| {
            values.push(value);
            values.len() as u32 - 1
        })
    };
    let mut last = None;
    let codes = column.iter().map(|&value| match last {
        Some((same, code)) if same == value => code,
        _ => last.insert((value, code(value))).1,
    });
    let codes = codes.collect();
    (values, codes)
}

/// Sorts the values of a dictionary, and changes the codes to match.
pub(super) fn sort_dictionary(
    values: &mut [Value],
    codes: &mut [u32],
    order: impl Fn(Value, Value) -> Ordering,
) {
    let mut sorted: Vec<(Value, usize)> = values.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|a, b| order(a.0, b.0));
    let mut ranks = vec![0; sorted.len()];
    for (rank, (value, code)) in sorted.into_iter().enumerate() {
        (values[rank], ranks[code]) = (value, rank as u32);
    }
    codes.iter_mut().for_each(|code| *code = ranks[*code as usize]);
}
