//! Terms that own their cells.

use std::cell::RefCell;

use super::{Cell, Functor, Heap, Term, tag};

/// A term that outlives any heap.
///
/// Its cells are laid out in one canonical order, so two stored terms are equal, and hash alike,
/// exactly when they are variants of each other. Cyclic terms, and those with over a million
/// cells that share subterms, are the exception: they keep their sharing.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Stored {
    pub(super) cells: Box<[Cell]>,
    pub(super) root: Cell,
}

impl Stored {
    /// Copies a term.
    pub fn new(term: Term<'_>) -> Stored {
        if term.cell().is_immediate() {
            return Stored { cells: Box::default(), root: term.cell() };
        }
        thread_local!(static SCRATCH: RefCell<Heap> = RefCell::default());
        SCRATCH.with_borrow_mut(|heap| {
            heap.truncate(0);
            let root = heap.copy(term);
            // A small term gets one allocation of its exact size; a large one is not copied twice.
            let is_small = heap.len() < 1 << 12;
            let cells = if is_small {
                heap.cells[..].into()
            } else {
                std::mem::take(&mut heap.cells).into()
            };
            Stored { cells, root }
        })
    }

    /// Stores the term that `build` makes on a scratch heap.
    pub fn build(build: impl FnOnce(&mut Heap) -> Cell) -> Stored {
        let mut heap = Heap { cells: Vec::with_capacity(16) };
        let root = build(&mut heap);
        Stored::new(heap.term(root))
    }

    /// The predicate indicator `name/arity`.
    pub fn indicator(functor: Functor) -> Stored {
        Stored::build(|heap| heap.indicator(functor))
    }

    /// The number of cells that the term takes on a heap.
    #[inline]
    pub fn size(&self) -> usize {
        self.cells.len()
    }

    /// Whether the term is large enough to have kept its sharing, as any cyclic one does.
    #[inline]
    pub(crate) fn is_oversized(&self) -> bool {
        self.size() > super::walk::TREE_STEPS
    }

    /// Replaces one immediate argument of a flat structure by another, if that is what they are.
    pub(crate) fn replace_arg(&mut self, index: usize, value: Cell) -> bool {
        let is_flat = self.root.tag() == tag::STRUCT && self.size() == 1 + self.term().args().len();
        let fits = is_flat && value.is_immediate() && self.cells[1 + index].is_immediate();
        if fits {
            self.cells[1 + index] = value;
        }
        fits
    }

    /// Reads the term.
    #[inline]
    pub fn term(&self) -> Term<'_> {
        Term::new(&self.cells, self.root)
    }
}
