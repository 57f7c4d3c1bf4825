//! Copying a term from one heap to another.

use smallvec::SmallVec;

use super::cell::tag;
use super::walk::TREE_STEPS;
use super::{Cell, CellMap, Heap, Term};

/// The copy made of each variable. Most terms have so few that a scan beats hashing.
#[derive(Default)]
struct CopyMap {
    few: SmallVec<[(Cell, Cell); 8]>,
    many: Option<CellMap<Cell>>,
}

impl CopyMap {
    #[inline]
    fn get_or(&mut self, original: Cell, copy: Cell) -> Cell {
        if let Some(&(_, known)) = self.few.iter().find(|pair| pair.0 == original) {
            return known;
        }
        if self.few.len() < self.few.inline_size() {
            self.few.push((original, copy));
            return copy;
        }
        *self.many.get_or_insert_default().entry(original).or_insert(copy)
    }
}

impl Heap {
    /// A copy of a term from another heap, with new variables.
    #[inline]
    pub fn copy(&mut self, term: Term<'_>) -> Cell {
        if term.cell().is_immediate() { term.cell() } else { self.copy_with(term, |_, _| None) }
    }

    /// Like [`Heap::copy`], but `replace` may give a cell of this heap for any subterm.
    ///
    /// It sees subterms from left to right, outermost first, and not those of a replaced one.
    pub fn copy_with<'a>(
        &mut self,
        term: Term<'a>,
        mut replace: impl FnMut(&mut Heap, Term<'a>) -> Option<Cell>,
    ) -> Cell {
        let mut root = Cell::NIL;
        let mut copies = CopyMap::default();
        // A copy that outgrows its source is of a cyclic or much shared term: keep the sharing.
        let share_from = self.len() + term.cells.len().max(TREE_STEPS);
        // Runs of arguments that still hold cells of the source. The innermost is `next..end`.
        let mut waiting: SmallVec<[(usize, usize); 16]> = SmallVec::new();
        let (mut next, mut end) = (0, 0);
        let (mut source, mut place) = (term, None);
        loop {
            let (cell, here) = (source.cell(), self.len());
            let copy = match cell.tag() {
                _ if let Some(replacement) = replace(self, source) => replacement,
                _ if cell.is_immediate() => cell,
                tag::REF => {
                    let copy = copies.get_or(cell, Cell::new(tag::REF, place.unwrap_or(here)));
                    if place.is_none() { self.var() } else { copy }
                }
                _ if let Some(compound) = source.as_compound() => {
                    let copy = Cell::new(cell.tag(), here);
                    let known = if here > share_from { copies.get_or(cell, copy) } else { copy };
                    if known == copy {
                        self.compound(compound.name(), compound.cells());
                        if next < end {
                            waiting.push((next, end));
                        }
                        (next, end) = (self.len() - compound.arity(), self.len());
                    }
                    known
                }
                _ => self.blob(cell.tag(), source.blob()),
            };
            *place.map_or(&mut root, |at| &mut self.cells[at]) = copy;
            if next == end {
                let Some(run) = waiting.pop() else { return root };
                (next, end) = run;
            }
            (source, place) = (Term::new(term.cells, self.cells[next]), Some(next));
            next += 1;
        }
    }
}
