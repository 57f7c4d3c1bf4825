//! Copies of the frames that a call would return through.

use super::memory::Memory;
use super::pc::Pc;
use crate::engine::code::Instr;
use crate::term::{Atom, Cell, Stored, tag};

/// What remains to be done after a call, up to and including one frame.
pub(super) struct Continuation {
    /// Where each frame goes on, and its number of slots, outermost first.
    frames: Vec<(Pc, u32)>,
    /// A list: the term that the call binds, and then the live slots of those frames.
    values: Stored,
}

/// The size of the frame of the clause that `pc` is in.
pub(super) fn frame_size(mut pc: Pc) -> u32 {
    loop {
        // A clause allocates before it calls, and every `Allocate` in it is alike.
        pc = pc.plus(-1);
        if let Instr::Allocate(slots) = pc.instr() {
            return *slots;
        }
    }
}

impl Memory {
    /// Copies the frames up to the one that goes on at `last`, if the query has one.
    pub(super) fn capture(&mut self, last: Pc, result: Cell) -> Option<Continuation> {
        let chain = || self.frames(self.frame, self.continuation);
        let count = chain().position(|(_, next)| next == last)? + 1;
        let mut chain: Vec<(usize, Pc)> = chain().take(count).collect();
        chain.reverse();
        let mut values = vec![result];
        for &(frame, next) in &chain {
            values.extend(
                next.live().iter().map(|&slot| self.stack[Memory::slot_place(frame, slot)]),
            );
        }
        let values = self.heap.list(&values);
        let frames = chain.into_iter().map(|(_, next)| (next, frame_size(next))).collect();
        Some(Continuation { frames, values: self.store(values) })
    }

    /// Makes a copy of a continuation the current one, and gives the term that its call binds.
    ///
    /// The choice points that its cuts meant are gone, so they cut back to `height`.
    pub(super) fn reinstate(&mut self, continuation: &Continuation, height: usize) -> Cell {
        let mut values = self.heap.put(&continuation.values);
        let mut next_value = |memory: &Memory| {
            let pair = memory.heap.term(values).matching(Atom::DOT);
            let [value, rest] = pair.expect("every live slot was captured").map(|term| term.cell());
            values = rest;
            if value.tag() == tag::MARK { Cell::new(tag::MARK, height) } else { value }
        };
        let result = next_value(self);
        for &(next, size) in &continuation.frames {
            self.allocate(size);
            for &slot in next.live().iter() {
                self.set_y(slot, next_value(self));
            }
            self.continuation = next;
        }
        result
    }
}
