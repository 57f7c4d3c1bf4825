//! Columns with each value replaced by its rank, so that a pass over one hashes nothing.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use super::comparison::ValueKinds;
use crate::cover::guard;
use crate::cover::tuples::{encode, sort_dictionary};
use crate::engine::Table;
use crate::term::Value;

/// A table, with the columns that have been ranked so far.
pub struct RankedTable {
    pub table: Arc<Table>,
    ranked: Box<[OnceLock<RankedColumn>]>,
}

pub struct RankedColumn {
    /// The distinct values, in [`order`].
    pub values: Box<[Value]>,
    /// How many of them are numbers.
    pub numbers: u32,
    pub kinds: ValueKinds,
    /// The position in `values` of each row's value.
    pub ranks: Box<[u32]>,
}

impl RankedTable {
    pub fn new(table: Arc<Table>) -> Arc<RankedTable> {
        let ranked = (0..table.arity()).map(|_| OnceLock::new()).collect();
        Arc::new(RankedTable { table, ranked })
    }

    pub fn ranked(&self, column: usize) -> &RankedColumn {
        self.ranked[column].get_or_init(|| RankedColumn::new(self.table.column(column)))
    }
}

impl RankedColumn {
    fn new(column: &[Value]) -> RankedColumn {
        let (mut values, mut ranks) = encode(column);
        sort_dictionary(&mut values, &mut ranks, order);
        let numbers = values.partition_point(|&value| number(value).is_some()) as u32;
        RankedColumn { kinds: ValueKinds::of(&values), values: values.into(), numbers, ranks }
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
