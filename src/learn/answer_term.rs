//! A term in the answer to a goal, which is usually ground.

use crate::term::{Cell, Heap, Stored, Term, Value};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum AnswerTerm {
    Ground(Value),
    /// A term that is, or holds, a variable.
    Open(Stored),
}

impl AnswerTerm {
    pub fn of(term: Term<'_>) -> AnswerTerm {
        Value::of(term).map_or_else(|| AnswerTerm::Open(Stored::new(term)), AnswerTerm::Ground)
    }

    pub fn unbound() -> AnswerTerm {
        AnswerTerm::Open(Stored::build(Heap::var))
    }

    pub fn value(&self) -> Option<Value> {
        if let AnswerTerm::Ground(value) = self { Some(*value) } else { None }
    }

    pub fn put(&self, heap: &mut Heap) -> Cell {
        match self {
            AnswerTerm::Ground(value) => heap.value(*value),
            AnswerTerm::Open(term) => heap.put(term),
        }
    }

    pub fn is_unbound(&self) -> bool {
        matches!(self, AnswerTerm::Open(term) if term.term().as_var().is_some())
    }
}
