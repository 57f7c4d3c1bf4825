//! A term in the answer to a goal, which is usually ground.

use crate::term::{Cell, Heap, Stored, Term, Value};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Known {
    Ground(Value),
    /// A term that is, or holds, a variable.
    Open(Stored),
}

impl Known {
    pub fn of(term: Term<'_>) -> Known {
        Value::of(term).map_or_else(|| Known::Open(Stored::new(term)), Known::Ground)
    }

    pub fn unbound() -> Known {
        Known::Open(Stored::build(Heap::var))
    }

    pub fn value(&self) -> Option<Value> {
        if let Known::Ground(value) = self { Some(*value) } else { None }
    }

    pub fn put(&self, heap: &mut Heap) -> Cell {
        match self {
            Known::Ground(value) => heap.value(*value),
            Known::Open(term) => heap.put(term),
        }
    }

    pub fn is_unbound(&self) -> bool {
        matches!(self, Known::Open(term) if term.term().as_var().is_some())
    }
}
