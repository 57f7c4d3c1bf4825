//! Columns with each value replaced by its rank, so that a pass over one hashes nothing.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::comparison::Kinds;
use crate::cover::guard;
use crate::engine::Table;
use crate::term::Value;

/// A table, with the columns that have been ranked so far.
pub struct Store {
    pub table: Arc<Table>,
    ranked: Box<[OnceLock<Ranked>]>,
}

pub struct Ranked {
    /// The distinct values, in [`order`].
    pub values: Box<[Value]>,
    /// How many of them are numbers.
    pub numbers: u32,
    pub kinds: Kinds,
    /// The position in `values` of each row's value.
    pub ranks: Box<[u32]>,
}

impl Store {
    pub fn new(table: Arc<Table>) -> Arc<Store> {
        Arc::new(Store { ranked: (0..table.arity()).map(|_| OnceLock::new()).collect(), table })
    }

    pub fn ranked(&self, column: usize) -> &Ranked {
        self.ranked[column].get_or_init(|| Ranked::new(self.table.column(column)))
    }
}

impl Ranked {
    fn new(column: &[Value]) -> Ranked {
        let mut seen = IndexSet::<Value, RandomState>::default();
        let mut ranks: Box<[u32]> =
            column.iter().map(|&value| seen.insert_full(value).0 as u32).collect();
        let mut sorted: Vec<(Value, usize)> = seen.into_iter().zip(0..).collect();
        sorted.sort_unstable_by(|a, b| order(a.0, b.0));
        let mut rank_of = vec![0; sorted.len()];
        sorted.iter().zip(0..).for_each(|(&(_, first), rank)| rank_of[first] = rank);
        ranks.iter_mut().for_each(|rank| *rank = rank_of[*rank as usize]);
        let values: Box<[Value]> = sorted.into_iter().map(|(value, _)| value).collect();
        let numbers = values.partition_point(|&value| number(value).is_some()) as u32;
        Ranked { kinds: Kinds::of(&values), values, numbers, ranks }
    }
}

/// The value as a float, if that is exact and can be ordered.
#[inline]
pub fn number(value: Value) -> Option<f64> {
    guard::number(value).filter(|number| !number.is_nan())
}

/// Numbers by size, then the rest in the standard order.
pub fn order(a: Value, b: Value) -> Ordering {
    match (number(a), number(b)) {
        (Some(x), Some(y)) => x.total_cmp(&y),
        (x, y) => y.is_some().cmp(&x.is_some()),
    }
    .then_with(|| if a == b { Ordering::Equal } else { a.term().cmp(&b.term()) })
}
