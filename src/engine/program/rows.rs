//! Adding many facts at once.

use std::sync::Arc;

use super::{Definition, Program};
use crate::engine::store::Body;
use crate::term::{Cell, Functor, Value};

impl Program {
    /// Appends facts whose arguments are all immediate, if the predicate is a table that grows.
    pub(crate) fn extend_table(&mut self, functor: Functor, rows: &[Cell]) -> bool {
        if !matches!(self.definition(functor), Definition::Table(_)) || !self.takes_rows(functor) {
            return false;
        }
        let Body::Table(table) = &mut self.edit(functor).body else { return false };
        let table = Arc::make_mut(table);
        let mut values = vec![Value::NIL; functor.arity as usize];
        for row in rows.chunks(values.len()) {
            for (value, &cell) in values.iter_mut().zip(row) {
                *value = Value::of_immediate(cell);
            }
            table.push(&values);
        }
        true
    }
}
