//! Giving variables attributes, and copying and unifying terms that may have them.
//!
//! Binding an attributed variable is only noted. `wake` acts on the note.

use super::Machine;
use super::memory::{Memory, TrailEntry};
use super::pc::Pc;
use crate::atom;
use crate::engine::{Limits, Stop};
use crate::term::{Atom, Cell, Stored, tag};

impl Memory {
    /// Where a variable keeps its attributes, if it has a place for them. It may be bound.
    #[inline]
    pub fn attributes(&self, var: usize) -> Option<usize> {
        (self.heap.cells.get(var + 1)?.tag() == tag::ATTRIBUTES).then_some(var + 2)
    }

    /// Notes the binding that was trailed last, if its variable has attributes.
    #[cold]
    #[inline(never)]
    pub fn note_binding(&mut self, var: usize) {
        if self.attributes(var).is_some_and(|place| self.at(place) != Cell::NIL) {
            self.woken.push((self.trail.len() - 1, var));
        }
    }

    /// Makes the machine watch every binding from now on.
    pub fn allow_attributes(&mut self) {
        (self.attributed, self.boundary) = (usize::MAX, usize::MAX);
    }

    /// Gives an unbound variable this `att/3` chain, in place of any that it has.
    pub fn set_attributes(&mut self, var: Cell, chain: Cell) {
        self.allow_attributes();
        if let Some(place) = self.attributes(var.payload()) {
            return self.assign(place, chain);
        }
        let attributed = self.heap.attributed_var(chain);
        self.bind(var, attributed);
    }

    #[inline]
    pub fn has_attributes(&self, term: Cell) -> bool {
        self.attributed != 0 && self.heap.term(term).has_attributes()
    }

    #[inline]
    pub fn store(&self, term: Cell) -> Stored {
        match self.has_attributes(term) {
            true => Stored::attributed(self.heap.term(term)),
            false => Stored::new(self.heap.term(term)),
        }
    }
}

impl Machine {
    /// Whether any variable of a term has attributes.
    #[inline]
    pub fn has_attributes(&self, term: Cell) -> bool {
        self.memory.has_attributes(term)
    }

    /// Sets an attribute of an unbound variable, until backtracking.
    pub fn put_attribute(&mut self, var: Cell, name: Atom, value: Cell) {
        let var = self.term(var);
        assert!(var.as_var().is_some());
        let mut last = None;
        for (own, _, link) in var.attribute_chain().into_iter().flat_map(|it| it.attribute_links())
        {
            last = Some((own, link));
            if own == name {
                break;
            }
        }
        let var = var.cell();
        if let Some((_, link)) = last.filter(|last| last.0 == name) {
            return self.set_arg(link, 1, value, false);
        }
        let new = self.heap_mut().compound(atom!("att"), &[name.into(), value, Cell::NIL]);
        match last {
            Some((_, link)) => self.set_arg(link, 2, new, false),
            None => self.memory.set_attributes(var, new),
        }
    }

    /// Removes an attribute until backtracking, if the term is a variable that has it.
    pub fn delete_attribute(&mut self, var: Cell, name: Atom) {
        let var = self.term(var);
        let Some(chain) = var.attribute_chain() else { return };
        let mut place = var.cell().payload() + 2;
        let found = chain.attribute_links().find_map(|(own, _, link)| {
            let rest = link.payload() + 3;
            if own != name {
                place = rest;
            }
            (own == name).then_some(rest)
        });
        if let Some(rest) = found {
            self.memory.assign(place, self.memory.at(rest));
        }
    }

    /// Binds an unbound variable for a solver, whose own attribute is not woken.
    pub(crate) fn bind_solved(&mut self, var: Cell, solver: Atom, value: Cell) {
        let var = self.memory.deref(var);
        assert!(var.tag() == tag::REF);
        self.delete_attribute(var, solver);
        self.memory.bind(var, value);
    }

    /// Stores a term, with its attributes.
    #[inline]
    pub fn store(&self, term: Cell) -> Stored {
        self.memory.store(term)
    }

    /// What `look` makes of the bindings that would unify two terms, whatever their attributes.
    /// Each is a variable and its value.
    pub fn unifier<R>(
        &mut self,
        left: Cell,
        right: Cell,
        look: impl FnOnce(&mut dyn Iterator<Item = [Cell; 2]>) -> R,
    ) -> Option<R> {
        let noted = self.memory.woken.len();
        let seen = self.memory.trial(
            |memory| memory.unify(left, right),
            |memory, unified, bound| {
                let binding = |undo: &TrailEntry| [undo.old, memory.at(undo.place)];
                unified.then(|| look(&mut bound.iter().map(binding)))
            },
        );
        self.memory.woken.truncate(noted);
        seen
    }

    /// Whether two terms unify, whatever their attributes. Nothing is bound.
    #[inline]
    pub fn may_unify(&mut self, left: Cell, right: Cell) -> bool {
        self.memory.trial(|memory| memory.unify(left, right), |_, unified, _| unified)
    }

    /// Whether two terms unify, and the goals that this wakes succeed. Nothing is bound.
    #[inline]
    pub fn can_unify(&mut self, left: Cell, right: Cell) -> Result<bool, Stop> {
        if self.memory.attributed != 0 && self.would_wake(left, right) {
            return self.prove_unification(left, right, Machine::succeeds);
        }
        Ok(self.may_unify(left, right))
    }

    /// Unifies two terms and proves once the goals that this wakes, or else binds nothing.
    #[inline]
    pub fn try_unify(&mut self, left: Cell, right: Cell) -> Result<bool, Stop> {
        if self.memory.attributed != 0 && self.would_wake(left, right) {
            return self.prove_unification(left, right, Machine::once);
        }
        Ok(self.may_unify(left, right) && self.unify(left, right))
    }

    #[cold]
    fn would_wake(&mut self, left: Cell, right: Cell) -> bool {
        let noted = self.memory.woken.len();
        let wakes = self.may_unify(left, right) && self.memory.woken.len() > noted;
        self.memory.woken.truncate(noted);
        wakes
    }

    /// The caller may be an inline builtin, so the state of its clause is put back afterwards.
    #[cold]
    fn prove_unification(
        &mut self,
        left: Cell,
        right: Cell,
        prove: fn(&mut Machine, Cell, Limits) -> Result<bool, Stop>,
    ) -> Result<bool, Stop> {
        let goal = self.heap_mut().compound(Atom::EQUALS, &[left, right]);
        let Memory { shallow, shallow_heap, shallow_trail, .. } = self.memory;
        let (registers, site, top) = (self.memory.registers.clone(), self.site, self.heap().len());
        self.linker.suspended.push(site.address());
        let outcome = prove(self, goal, Limits::default());
        self.linker.suspended.pop();
        self.site = site;
        let memory = &mut self.memory;
        memory.registers[..registers.len()].copy_from_slice(&registers);
        if shallow != Pc::NONE {
            // The heap is longer only if `nb_setarg/3` has made a term that must stay.
            let heap = if memory.heap.len() > top { memory.heap.len() } else { shallow_heap };
            (memory.shallow, memory.shallow_heap) = (shallow, heap);
            memory.shallow_trail = shallow_trail;
        }
        outcome
    }
}
