//! The registers, heap, frames and trail.

use std::hint::cold_path;

use super::choices::ChoicePoint;
use super::growth::grow;
use super::pc::{Pc, answer, no_more};
use super::unchecked::{SLACK, push, read, shorten, write};
use crate::engine::code::{Reg, Slot};
use crate::term::{Cell, Heap, tag};

/// A cell to put back on backtracking.
#[derive(Clone, Copy)]
pub(super) struct TrailEntry {
    /// A heap address, or [`GLOBAL`] plus the number of a global variable.
    pub place: usize,
    pub old: Cell,
}

pub(super) const GLOBAL: usize = 1 << 63;

/// The cells of a frame before its slots: the caller's frame, and the continuation.
pub(super) const FRAME_HEADER: usize = 2;

pub(super) struct Memory {
    pub heap: Heap,
    pub registers: Vec<Cell>,
    /// Frames and saved registers. A frame is known by where it ends.
    pub stack: Vec<Cell>,
    pub choices: Vec<ChoicePoint>,
    pub trail: Vec<TrailEntry>,
    pub frame: usize,
    pub continuation: Pc,
    /// Older cells are trailed when they change.
    pub boundary: usize,
    /// All ones once a variable has had attributes, so that every binding is trailed and seen.
    pub attributed: usize,
    /// The alternative of a `Try` that has no choice point yet, with the heap and trail then.
    pub shallow: Pc,
    pub shallow_heap: usize,
    pub shallow_trail: usize,
    /// The trail entries of attributed variables that were bound and have not been looked at.
    pub woken: Vec<(usize, usize)>,
    /// In a clause that woken goals have interrupted, the number of choice points before them.
    pub resumed_height: Option<usize>,
    /// The backtrackable values of the global variables.
    pub globals: Vec<Cell>,
    /// The runs of arguments that unification has still to do.
    pub unifying: Vec<(usize, usize, usize)>,
    pub inferences: u64,
    /// The machine polls for limits and garbage collection once `inferences` has passed this.
    pub alarm: u64,
}

impl Memory {
    pub fn new() -> Memory {
        let (alternative, continuation) = (no_more(), answer());
        let bottom = ChoicePoint {
            alternative,
            continuation,
            frame: 0,
            heap: 0,
            trail: 0,
            top: 0,
            saved: 0,
        };
        Memory {
            heap: Heap::default(),
            registers: vec![Cell::NIL; 32],
            stack: Vec::new(),
            choices: vec![bottom],
            trail: Vec::new(),
            frame: 0,
            continuation,
            boundary: 0,
            attributed: 0,
            shallow: Pc::NONE,
            shallow_heap: 0,
            shallow_trail: 0,
            woken: Vec::new(),
            resumed_height: None,
            globals: Vec::new(),
            unifying: Vec::new(),
            inferences: 0,
            alarm: 0,
        }
    }

    #[inline(always)]
    pub fn x(&self, reg: Reg) -> Cell {
        read(&self.registers, reg as usize)
    }

    #[inline(always)]
    pub fn set_x(&mut self, reg: Reg, cell: Cell) {
        write(&mut self.registers, reg as usize, cell);
    }

    /// A register's term, dereferenced.
    #[inline(always)]
    pub fn value(&self, reg: Reg) -> Cell {
        self.deref(self.x(reg))
    }

    #[inline]
    pub fn reserve_registers(&mut self, count: usize) {
        if self.registers.len() < count + SLACK {
            self.registers.resize(count + SLACK, Cell::NIL);
        }
    }

    /// Where a frame keeps a slot.
    #[inline(always)]
    pub fn slot_place(frame: usize, slot: Slot) -> usize {
        frame - FRAME_HEADER - 1 - slot as usize
    }

    #[inline(always)]
    pub fn y(&self, slot: Slot) -> Cell {
        read(&self.stack, Memory::slot_place(self.frame, slot))
    }

    #[inline(always)]
    pub fn set_y(&mut self, slot: Slot, cell: Cell) {
        write(&mut self.stack, Memory::slot_place(self.frame, slot), cell);
    }

    #[inline]
    pub fn at(&self, address: usize) -> Cell {
        read(&self.heap.cells, address)
    }

    #[inline(always)]
    pub fn set_at(&mut self, address: usize, cell: Cell) {
        write(&mut self.heap.cells, address, cell);
    }

    /// Adds cells to the heap, which the caller must set at once, and gives the first's address.
    #[inline(always)]
    pub fn claim(&mut self, count: usize) -> usize {
        let start = self.heap.len();
        if self.heap.cells.capacity() - start < count {
            grow(&mut self.heap.cells, count);
        }
        // SAFETY: there is room, and the caller writes the cells before anything reads them.
        #[allow(clippy::uninit_vec)]
        unsafe {
            self.heap.cells.set_len(start + count)
        };
        start
    }

    /// Adds a list cell to the heap.
    #[inline(always)]
    pub fn pair(&mut self, head: Cell, tail: Cell) -> Cell {
        let at = self.claim(2);
        self.set_at(at, head);
        self.set_at(at + 1, tail);
        Cell::new(tag::LIST, at)
    }

    #[inline(always)]
    pub fn deref(&self, mut cell: Cell) -> Cell {
        // The first step stands apart because it is usually the last.
        if cell.tag() == tag::REF {
            let mut var = cell;
            cell = self.at(var.payload());
            if cell.tag() == tag::REF {
                while cell != var {
                    cold_path();
                    (var, cell) = (cell, self.at(cell.payload()));
                    if cell.tag() != tag::REF {
                        break;
                    }
                }
            }
        }
        cell
    }

    /// Binds an unbound variable.
    #[inline(always)]
    pub fn bind(&mut self, var: Cell, value: Cell) {
        let place = var.payload();
        self.set_at(place, value);
        if place < self.boundary {
            push(&mut self.trail, TrailEntry { place, old: var });
            if self.attributed != 0 {
                self.note_binding(place);
            }
        }
    }

    /// Overwrites a heap cell until backtracking.
    pub fn assign(&mut self, place: usize, value: Cell) {
        if place < self.boundary {
            self.trail.push(TrailEntry { place, old: self.at(place) });
        }
        self.set_at(place, value);
    }

    /// Puts the trail and the heap back as they were when they had these lengths.
    #[inline(always)]
    pub fn undo(&mut self, trail: usize, heap: usize) {
        for entry in (trail..self.trail.len()).rev() {
            let TrailEntry { place, old } = read(&self.trail, entry);
            if place < GLOBAL {
                self.set_at(place, old);
            } else {
                cold_path();
                self.globals[place - GLOBAL] = old;
            }
        }
        shorten(&mut self.trail, trail);
        shorten(&mut self.heap.cells, heap);
    }

    #[inline(always)]
    pub fn newest(&self) -> ChoicePoint {
        read(&self.choices, self.choices.len() - 1)
    }

    /// The end of the stack in use.
    #[inline(always)]
    pub fn top(&self) -> usize {
        self.frame.max(self.newest().top)
    }

    /// The end of `count` more cells of stack.
    #[inline(always)]
    pub fn extend_stack(&mut self, count: usize) -> usize {
        let end = self.top() + count;
        if end + SLACK > self.stack.len() {
            self.grow_stack(end);
        }
        end
    }

    #[cold]
    #[inline(never)]
    fn grow_stack(&mut self, end: usize) {
        let len = end + end.clamp(64, 1 << 14);
        let added = len - self.stack.len();
        grow(&mut self.stack, added);
        self.stack.resize(len, Cell::NIL);
    }

    #[inline(always)]
    pub fn allocate(&mut self, slots: u32) {
        let end = self.extend_stack(FRAME_HEADER + slots as usize);
        write(&mut self.stack, end - 1, Cell::from_bits(self.frame as u64));
        write(&mut self.stack, end - 2, Cell::from_bits(self.continuation.address() as u64));
        self.frame = end;
    }

    /// The frame and the continuation that a frame returns to.
    #[inline(always)]
    pub fn caller(&self, frame: usize) -> (usize, Pc) {
        let word = |at| read(&self.stack, at).bits() as usize;
        (word(frame - 1), Pc::at(word(frame - 2)))
    }

    #[inline(always)]
    pub fn deallocate(&mut self) {
        (self.frame, self.continuation) = self.caller(self.frame);
    }

    /// The frames of a query from this one outwards, each with where its clause goes on.
    pub fn frames(&self, frame: usize, continuation: Pc) -> impl Iterator<Item = (usize, Pc)> {
        let inside = |place: (usize, Pc)| (place.1 != answer()).then_some(place);
        std::iter::successors(inside((frame, continuation)), move |&(frame, _)| {
            inside(self.caller(frame))
        })
    }

    /// The bytes in use.
    #[inline]
    pub fn bytes(&self) -> usize {
        (self.heap.len() + self.top()) * size_of::<Cell>()
            + size_of_val(&self.choices[..])
            + size_of_val(&self.trail[..])
    }
}
