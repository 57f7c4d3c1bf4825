//! Ground terms as single words, for fact tables and joins.
//!
//! Compound terms, strings and wide integers go in a pool that, like the atom table, is shared
//! by the process and only grows.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use parking_lot::Mutex;

use super::cell::tag;
use super::{Atom, Cell, Stored, Term};

/// A ground term. Two values are equal exactly when their terms are identical.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Value(Cell);

#[derive(Default)]
struct GroundTermPool {
    terms: boxcar::Vec<Stored>,
    indexes: Mutex<HashTable<usize>>,
    hasher: RandomState,
}

static POOL: LazyLock<GroundTermPool> = LazyLock::new(GroundTermPool::default);

impl GroundTermPool {
    fn intern(&self, term: Stored) -> usize {
        let hash = self.hasher.hash_one(&term);
        *self
            .indexes
            .lock()
            .entry(hash, |&i| self.terms[i] == term, |&i| self.hasher.hash_one(&self.terms[i]))
            .or_insert_with(|| self.terms.push(term))
            .get()
    }
}

impl Value {
    /// The empty list.
    pub const NIL: Value = Value(Cell::NIL);

    /// The value of a term, unless it holds a variable.
    #[inline]
    pub fn of(term: Term<'_>) -> Option<Value> {
        if term.cell().is_immediate() {
            return Some(Value(term.cell()));
        }
        term.is_ground().then(|| Value(Cell::new(tag::POOLED, POOL.intern(Stored::new(term)))))
    }

    /// The value of a ground term, if a table can already hold it. The pool does not grow.
    pub fn find(term: Term<'_>) -> Option<Value> {
        if term.cell().is_immediate() {
            return Some(Value(term.cell()));
        }
        let term = Stored::new(term);
        let hash = POOL.hasher.hash_one(&term);
        let found = POOL.indexes.lock().find(hash, |&i| POOL.terms[i] == term).copied();
        found.map(|index| Value(Cell::new(tag::POOLED, index)))
    }

    /// The number of terms in the pool.
    #[cfg(feature = "internals")]
    pub fn pool_size() -> usize {
        POOL.terms.count()
    }

    /// The value of a cell that needs no heap.
    #[inline]
    pub(crate) fn of_immediate(cell: Cell) -> Value {
        debug_assert!(cell.is_immediate());
        Value(cell)
    }

    #[inline]
    pub(crate) fn bits(self) -> u64 {
        self.0.bits()
    }

    /// Reads the term.
    #[inline]
    pub fn term(self) -> Term<'static> {
        match self.immediate() {
            Some(cell) => Term::new(&[], cell),
            None => self.pooled().term(),
        }
    }

    /// The value's cell, if it needs no heap.
    #[inline]
    pub fn immediate(self) -> Option<Cell> {
        (self.0.tag() != tag::POOLED).then_some(self.0)
    }

    #[inline]
    pub(super) fn pooled(self) -> &'static Stored {
        &POOL.terms[self.0.payload()]
    }
}

impl From<Atom> for Value {
    #[inline]
    fn from(atom: Atom) -> Value {
        Value(Cell::atom(atom))
    }
}
