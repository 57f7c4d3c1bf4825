//! Global variables.
//!
//! Each has a lasting value, which is stored, and may have one on the heap that hides it until
//! backtracking. That is either from `b_setval/2` or the lasting one, copied there once.

use std::sync::Arc;

use indexmap::IndexMap;

use super::Machine;
use super::memory::{GLOBAL, Undo};
use crate::term::{Atom, Cell, Stored, tag};

/// In place of a value on the heap.
const UNSET: Cell = Cell::new(tag::ATTRIBUTES, 0);

pub(super) type Globals = IndexMap<Atom, Option<Arc<Stored>>, foldhash::fast::RandomState>;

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
        self.memory.trail.push(Undo { place: GLOBAL + number, old });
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
        let (number, _, lasting) = self.globals.get_full(&name)?;
        if self.memory.globals[number] != UNSET {
            return Some(self.memory.globals[number]);
        }
        let value = self.memory.heap.put(lasting.as_ref()?);
        if !value.is_immediate() {
            self.bind_global(name, value);
        }
        Some(value)
    }

    /// The names of the global variables, some of which may have no value.
    pub fn global_names(&self) -> impl Iterator<Item = Atom> {
        self.globals.keys().copied()
    }

    /// Stores again the lasting value of any global whose copy is this compound, which has changed.
    pub(super) fn refresh_globals(&mut self, compound: Cell) {
        for (lasting, &current) in self.globals.values_mut().zip(&self.memory.globals) {
            if current == compound && lasting.is_some() {
                *lasting = Some(Arc::new(Stored::new(self.memory.heap.term(compound))));
            }
        }
    }

    pub(super) fn inherit_globals(&mut self, parent: &Machine) {
        self.globals = parent.globals.clone();
        self.memory.globals = vec![UNSET; self.globals.len()];
        for (lasting, &current) in self.globals.values_mut().zip(&parent.memory.globals) {
            if current != UNSET {
                *lasting = Some(Arc::new(Stored::new(parent.term(current))));
            }
        }
    }
}
