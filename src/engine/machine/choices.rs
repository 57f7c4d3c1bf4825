//! Choice points, and the shallow alternative that may become one.

use super::memory::Memory;
use super::pc::Pc;
use super::unchecked::{copy, push, shorten};
use crate::term::Cell;

#[derive(Clone, Copy)]
pub(super) struct ChoicePoint {
    pub alternative: Pc,
    pub continuation: Pc,
    pub frame: usize,
    pub heap: usize,
    pub trail: usize,
    /// The end of what the choice point keeps on the stack. Its saved registers come last.
    pub top: usize,
    pub saved: usize,
}

impl Memory {
    /// Notes an alternative without making a choice point.
    #[inline(always)]
    pub fn attempt(&mut self, alternative: Pc) {
        self.shallow = alternative;
        (self.shallow_heap, self.shallow_trail) = (self.heap.len(), self.trail.len());
        self.boundary = self.shallow_heap | self.attributed;
    }

    /// Forgets any such alternative.
    #[inline(always)]
    pub fn commit(&mut self) {
        self.shallow = Pc::NONE;
        self.boundary = self.newest().heap | self.attributed;
    }

    /// Turns that alternative into a choice point that saves the first registers.
    #[inline(always)]
    pub fn neck(&mut self, saved: usize) {
        let top = self.extend_stack(saved);
        copy(&self.registers, 0, &mut self.stack, top - saved, saved);
        let choice = ChoicePoint {
            alternative: std::mem::replace(&mut self.shallow, Pc::NONE),
            continuation: self.continuation,
            frame: self.frame,
            heap: self.shallow_heap,
            trail: self.shallow_trail,
            top,
            saved,
        };
        push(&mut self.choices, choice);
    }

    /// Makes a choice point that saves the first registers.
    #[inline(always)]
    pub fn push_choice(&mut self, alternative: Pc, saved: usize) {
        self.attempt(alternative);
        self.neck(saved);
    }

    /// The registers that a choice point saved.
    #[inline]
    pub fn saved(&self, choice: &ChoicePoint) -> &[Cell] {
        &self.stack[choice.top - choice.saved..choice.top]
    }

    /// Goes back to the latest alternative, which is used up, and says where it is.
    #[inline(always)]
    pub fn backtrack(&mut self) -> Pc {
        let mut alternative = self.shallow;
        if alternative != Pc::NONE {
            self.undo(self.shallow_trail, self.shallow_heap);
        } else {
            let choice = self.newest();
            let height = self.choices.len() - 1;
            shorten(&mut self.choices, height);
            self.undo(choice.trail, choice.heap);
            copy(&self.stack, choice.top - choice.saved, &mut self.registers, 0, choice.saved);
            (self.frame, self.continuation) = (choice.frame, choice.continuation);
            alternative = choice.alternative;
        }
        self.commit();
        alternative
    }

    /// Removes all but this many choice points.
    #[inline(always)]
    pub fn cut(&mut self, height: usize) {
        let height = height.min(self.choices.len());
        shorten(&mut self.choices, height);
        self.commit();
    }
}
