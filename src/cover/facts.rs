//! A table under one pattern of inputs.
//!
//! A wide table is called with many different sets of columns bound, and an index for each would
//! outgrow it. So rows are found by the few columns that narrow them most, and then filtered.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Arg;
use super::relation::IoPattern;
use crate::engine::{Index, Table};
use crate::term::Value;

/// Filtering this many rows costs about as much as hashing a longer key.
const FEW_ROWS: usize = 6;
/// If this many columns together do not narrow the rows to a few, all are indexed.
const MOST_KEYS: usize = 3;

pub(super) struct IndexedFacts {
    pub table: Arc<Table>,
    /// The table's column for each output.
    pub columns: Box<[usize]>,
    /// The same for each input.
    bound: Box<[usize]>,
    index: Arc<Index>,
    /// The inputs that make the index's key, unless all do.
    key: Option<SmallVec<[usize; MOST_KEYS]>>,
    /// Each other input, with the column that must hold it.
    filters: Box<[(usize, usize)]>,
    /// Pairs of columns that give the same output.
    aliases: Box<[(usize, usize)]>,
}

/// Rows of a table, in its order.
pub(super) enum MatchingRows<'a> {
    Indexed(&'a [u32]),
    Filtered(SmallVec<[u32; 6]>),
}

impl std::ops::Deref for MatchingRows<'_> {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        match self {
            MatchingRows::Indexed(rows) => rows,
            MatchingRows::Filtered(rows) => rows,
        }
    }
}

impl IndexedFacts {
    pub fn new(table: Arc<Table>, pattern: &IoPattern) -> IndexedFacts {
        let (mut bound, mut columns, mut aliases) = (Vec::new(), Vec::new(), Vec::new());
        for (column, place) in pattern.iter().enumerate() {
            match place.map(|output| columns.get(usize::from(output))) {
                None => bound.push(column),
                Some(None) => columns.push(column),
                Some(Some(&first)) => aliases.push((first, column)),
            }
        }
        let indexed = narrowest(&table, &bound);
        let inputs = bound.iter().copied().enumerate();
        let (key, filters): (Vec<_>, Vec<_>) = inputs.partition(|(_, at)| indexed.contains(at));
        IndexedFacts {
            index: table.index(&indexed),
            table,
            columns: columns.into(),
            bound: bound.into(),
            key: (!filters.is_empty()).then(|| key.iter().map(|&(input, _)| input).collect()),
            filters: filters.into(),
            aliases: aliases.into(),
        }
    }

    /// The first `most` rows that match the inputs.
    #[inline]
    pub fn rows(&self, inputs: &[Value], most: usize) -> MatchingRows<'_> {
        let rows = match &self.key {
            None => self.index.rows(inputs),
            Some(key) => {
                let mut values = [Value::NIL; MOST_KEYS];
                values.iter_mut().zip(key).for_each(|(value, &input)| *value = inputs[input]);
                self.index.rows(&values[..key.len()])
            }
        };
        if self.key.is_none() && self.aliases.is_empty() {
            return MatchingRows::Indexed(&rows[..rows.len().min(most)]);
        }
        let mut kept = SmallVec::new();
        for &row in rows {
            let at = |column: usize| self.table.column(column)[row as usize];
            if kept.len() == most {
                break;
            } else if self.filters.iter().all(|&(input, column)| at(column) == inputs[input])
                && self.aliases.iter().all(|&(a, b)| at(a) == at(b))
            {
                kept.push(row);
            }
        }
        MatchingRows::Filtered(kept)
    }

    /// The rows that match for some values of the variables among the inputs, unless more than
    /// `most` have the constants.
    pub fn scan(&self, inputs: &[Arg], most: usize) -> Option<Vec<u32>> {
        let places = || self.bound.iter().copied().zip(inputs);
        let (columns, constants): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
            places().filter_map(|(column, input)| Some((column, input.constant()?))).unzip();
        let index = self.table.index(&columns);
        let mut rows = Some(index.rows(&constants)).filter(|rows| rows.len() <= most)?.to_vec();
        let repeats = places().filter_map(|(column, input)| {
            Some((places().find(|place| place.1 == input)?.0, column)).filter(|it| it.0 != column)
        });
        for (a, b) in repeats.chain(self.aliases.iter().copied()) {
            let (a, b) = (self.table.column(a), self.table.column(b));
            rows.retain(|&row| a[row as usize] == b[row as usize]);
        }
        Some(rows)
    }

    /// The values that a variable among the inputs takes in each row.
    pub fn values_of(&self, var: u32, inputs: &[Arg]) -> Option<&[Value]> {
        let input = inputs.iter().position(|&input| input == Arg::Var(var))?;
        Some(self.table.column(self.bound[input]))
    }
}

/// The columns to index, among those that are bound, in the table's order.
fn narrowest(table: &Table, bound: &[usize]) -> Vec<usize> {
    let is_narrow = |columns: &[usize]| table.index(columns).crowding() <= FEW_ROWS;
    if let Some(&column) = bound.iter().find(|&&column| is_narrow(&[column])) {
        return vec![column];
    }
    let mut ranked = bound.to_vec();
    ranked.sort_by_key(|&column| table.index(&[column]).crowding());
    for count in 2..bound.len().min(MOST_KEYS + 1) {
        let mut columns = ranked[..count].to_vec();
        columns.sort();
        if is_narrow(&columns) {
            return columns;
        }
    }
    bound.to_vec()
}
