//! The grammar's actions: they build terms on the heap from a stack of items.

use std::cell::{RefCell, RefMut};

use smallvec::SmallVec;

use super::Ops;
use super::error::{ClauseError, ErrorCause};
use super::resolver::{self, RunItem};
use crate::term::{Atom, Cell, Functor, Heap};

/// Shared by the scanner and the grammar, which take turns.
pub struct TermBuilder<'a> {
    pub(super) ops: &'a Ops,
    heap: RefCell<&'a mut Heap>,
    /// The runs and arguments that are still open, innermost last.
    items: RefCell<&'a mut Vec<RunItem>>,
}

impl<'a> TermBuilder<'a> {
    pub(super) fn new(heap: &'a mut Heap, ops: &'a Ops, items: &'a mut Vec<RunItem>) -> Self {
        items.clear();
        TermBuilder { ops, heap: RefCell::new(heap), items: RefCell::new(items) }
    }

    #[inline]
    pub(super) fn heap(&self) -> RefMut<'_, Heap> {
        RefMut::map(self.heap.borrow_mut(), |heap| &mut **heap)
    }

    /// Stacks an item and gives its place.
    #[inline]
    pub(super) fn push(&self, item: RunItem) -> usize {
        let mut items = self.items.borrow_mut();
        items.push(item);
        items.len() - 1
    }

    /// Takes the run that starts at `run` off the stack, as one term.
    #[inline]
    pub(super) fn resolve(&self, run: usize) -> Result<Cell, ClauseError> {
        let mut items = self.items.borrow_mut();
        let term = match &items[run..] {
            [item] if !item.is_separator() => item.cell,
            run => resolver::resolve(run, self.ops, &mut self.heap())?,
        };
        items.truncate(run);
        Ok(term)
    }

    /// Replaces a run by its term, which waits in that place for the closing bracket.
    #[inline]
    pub(super) fn argument(&self, run: usize) -> Result<usize, ClauseError> {
        let term = self.resolve(run)?;
        Ok(self.push(RunItem::operand(term, 0)))
    }

    #[inline]
    pub(super) fn compound(&self, name: Cell, first: usize, at: u32) -> Result<Cell, ClauseError> {
        let mut items = self.items.borrow_mut();
        let args: SmallVec<[Cell; 32]> = items[first..].iter().map(|item| item.cell).collect();
        items.truncate(first);
        if args.len() > Functor::MAX_ARITY {
            return Err(ClauseError { problem: ErrorCause::TooManyArguments, at });
        }
        Ok(self.heap().compound(name.as_atom().expect("a functor token holds an atom"), &args))
    }

    pub(super) fn list(&self, first: usize, tail: Cell) -> Cell {
        let (mut heap, mut items) = (self.heap(), self.items.borrow_mut());
        items.drain(first..).rfold(tail, |tail, item| heap.compound(Atom::DOT, &[item.cell, tail]))
    }

    pub(super) fn curly(&self, term: Cell) -> Cell {
        self.heap().compound(Atom::CURLY, &[term])
    }
}
