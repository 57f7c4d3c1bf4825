//! Global variables.
//!
//! Each has a stored value, which survives backtracking, and may have one on the heap that hides it
//! until backtracking. That one comes from `b_setval/2`, or is a copy of the stored value.

use std::sync::Arc;

use indexmap::IndexMap;

use super::Machine;
use super::memory::{GLOBAL, TrailEntry};
use super::pc::Pc;
use crate::term::{Atom, Cell, Stored, tag};

/// Marks a global that has no value on the heap.
const UNSET: Cell = Cell::new(tag::ATTRIBUTES, 0);

/// The heap copy of a value with this many cells is kept on backtracking, to save copying it again.
const LARGE: usize = 256;

pub(super) type GlobalVariables = IndexMap<Atom, Option<Arc<Stored>>, foldhash::fast::RandomState>;

impl Machine {
    fn global_number(&mut self, name: Atom) -> usize {
        self.globals.get_index_of(&name).unwrap_or_else(|| {
            self.memory.globals.push(UNSET);
            self.globals.insert_full(name, None).0
        })
    }

    /// Sets a global variable until backtracking.
    pub fn bind_global(&mut self, name: Atom, value: Cell) {
        let number = self.global_number(name);
        let old = std::mem::replace(&mut self.memory.globals[number], value);
        self.memory.trail.push(TrailEntry { place: GLOBAL + number, old });
    }

    /// Sets a global variable for good, or deletes it.
    pub fn store_global(&mut self, name: Atom, value: Option<Stored>) {
        let number = self.global_number(name);
        self.memory.globals[number] = UNSET;
        match (self.globals[number].as_mut().and_then(Arc::get_mut), value) {
            (Some(unshared), Some(value)) => *unshared = value,
            (_, value) => self.globals[number] = value.map(Arc::new),
        }
    }

    /// The value of a global variable.
    pub fn global(&mut self, name: Atom) -> Option<Cell> {
        let (number, _, stored) = self.globals.get_full(&name)?;
        if self.memory.globals[number] != UNSET {
            return Some(self.memory.globals[number]);
        }
        let stored = stored.as_ref()?;
        let (value, size) = (self.memory.heap.put(stored), stored.size());
        if !value.is_immediate() {
            self.bind_global(name, value);
        }
        if size >= LARGE {
            self.keep_for_query(size);
        }
        Some(value)
    }

    /// Makes the value that was just bound last as long as the query, as if it had been bound
    /// before any choice, unless that is more work than copying its `size` cells again.
    fn keep_for_query(&mut self, size: usize) {
        let memory = &mut self.memory;
        let choices = &mut memory.choices[self.base + 1..];
        let Some(first) = choices.first() else { return };
        let entries = &mut memory.trail[first.trail..];
        // A shallow alternative and woken variables hold trail positions, which must not move.
        let is_settled = memory.shallow == Pc::NONE && memory.woken.is_empty();
        if is_settled && choices.len() + entries.len() <= size {
            entries.rotate_right(1);
            for choice in choices {
                (choice.heap, choice.trail) = (memory.heap.len(), choice.trail + 1);
            }
            memory.commit();
        }
    }

    /// The names of the global variables, some of which may have no value.
    pub fn global_names(&self) -> impl Iterator<Item = Atom> {
        self.globals.keys().copied()
    }

    /// Updates the stored value of any global whose copy is this compound, which has a new argument.
    pub(super) fn refresh_globals(&mut self, compound: Cell, index: usize, value: Cell) {
        for (stored, &current) in self.globals.values_mut().zip(&self.memory.globals) {
            let Some(stored) = stored.as_mut().filter(|_| current == compound) else { continue };
            let compound = self.memory.heap.term(compound);
            let is_alike = stored.term().functor() == compound.functor();
            if !(is_alike && Arc::get_mut(stored).is_some_and(|it| it.replace_arg(index, value))) {
                *stored = Arc::new(self.memory.store(compound.cell()));
            }
        }
    }

    pub(super) fn inherit_globals(&mut self, parent: &Machine) {
        self.globals = parent.globals.clone();
        self.memory.globals = vec![UNSET; self.globals.len()];
        if parent.memory.attributed != 0 && !self.globals.is_empty() {
            self.memory.allow_attributes();
        }
        for (stored, &current) in self.globals.values_mut().zip(&parent.memory.globals) {
            if current != UNSET {
                *stored = Some(Arc::new(parent.store(current)));
            }
        }
    }
}
