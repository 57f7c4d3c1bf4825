//! Ground facts as columns.

use std::sync::{Arc, OnceLock};

use super::Index;
use crate::term::Value;

/// The ground facts of one predicate, in the order that they were read.
#[derive(Clone)]
pub struct Table {
    columns: Box<[Vec<Value>]>,
    len: usize,
    indexes: OnceLock<Box<CachedIndex>>,
}

/// A link in a list that only grows, so that threads read it without locks.
#[derive(Clone)]
struct CachedIndex {
    columns: Box<[usize]>,
    index: OnceLock<Arc<Index>>,
    next: OnceLock<Box<CachedIndex>>,
}

impl Table {
    pub(in crate::engine) fn new(arity: usize) -> Table {
        Table { columns: vec![Vec::new(); arity].into(), len: 0, indexes: OnceLock::new() }
    }

    /// The table of these rows, each of which has `arity` values.
    pub fn of(arity: usize, rows: impl IntoIterator<Item = impl AsRef<[Value]>>) -> Table {
        let mut table = Table::new(arity);
        rows.into_iter().for_each(|row| table.push(row.as_ref()));
        table
    }

    pub(in crate::engine) fn push(&mut self, row: &[Value]) {
        self.indexes.take();
        self.columns.iter_mut().zip(row).for_each(|(column, &value)| column.push(value));
        self.len += 1;
    }

    /// The number of rows.
    #[inline]
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The number of columns.
    #[inline]
    pub fn arity(&self) -> usize {
        self.columns.len()
    }

    /// One argument of every fact. Columns count from 0.
    #[inline]
    pub fn column(&self, column: usize) -> &[Value] {
        &self.columns[column]
    }

    /// The index on these columns, which is built once and shared by all threads.
    pub fn index(&self, columns: &[usize]) -> Arc<Index> {
        Arc::clone(self.index_on(columns))
    }

    #[inline]
    pub(in crate::engine) fn index_on(&self, columns: &[usize]) -> &Arc<Index> {
        let mut link = &self.indexes;
        loop {
            let cached = link.get_or_init(|| {
                let (index, next) = Default::default();
                Box::new(CachedIndex { columns: columns.into(), index, next })
            });
            if cached.columns.iter().eq(columns) {
                return cached.index.get_or_init(|| Arc::new(Index::new(self, columns)));
            }
            link = &cached.next;
        }
    }
}
