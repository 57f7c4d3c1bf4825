//! Garbage collection of the heap that the innermost query has built.
//!
//! Live cells are marked in a bit set and slid down, so their order, which choice points and the
//! standard order of variables rely on, is kept. A cell's new address is the count of marks
//! before it. Older cells are neither moved nor searched: the trail knows which point upwards.

use foldhash::HashSet;

use super::Machine;
use super::growth::grow;
use super::memory::{GLOBAL, Memory, TrailEntry};
use crate::engine::Stop;
use crate::term::{Cell, tag};

/// The least growth of the stacks, in bytes, between collections.
pub(super) const FIRST_COLLECTION: usize = 2 << 20;

struct MarkBits(Vec<u64>);

impl MarkBits {
    fn new(len: usize) -> MarkBits {
        MarkBits(vec![0; len / 64 + 1])
    }

    #[inline]
    fn contains(&self, at: usize) -> bool {
        self.0[at / 64] >> (at % 64) & 1 == 1
    }

    /// Says whether the bit was clear.
    #[inline]
    fn insert(&mut self, at: usize) -> bool {
        let new = !self.contains(at);
        self.0[at / 64] |= 1 << (at % 64);
        new
    }

    #[inline]
    fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (index, &word) in self.0.iter().enumerate() {
            let mut word = word;
            while word != 0 {
                visit(index * 64 + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }
}

struct HeapMarks {
    /// The first address that may move.
    floor: usize,
    live: MarkBits,
    /// The new address of the first live cell in each word of `live`.
    starts: Vec<usize>,
    waiting: Vec<Cell>,
}

impl HeapMarks {
    fn mark(&mut self, memory: &Memory, root: Cell) {
        let mut next = Some(root);
        while let Some(cell) = next.take().or_else(|| self.waiting.pop()) {
            let at = cell.payload();
            if cell.is_immediate() || at < self.floor {
                continue;
            }
            let count = match cell.tag() {
                tag::REF if memory.attributed != 0 && memory.attributes(at).is_some() => 3,
                tag::REF => 1,
                tag::LIST => 2,
                _ if self.live.contains(at - self.floor) => continue,
                tag::STRUCT => 1 + memory.at(at).header_functor().arity as usize,
                _ => {
                    let cells = at..=at + memory.at(at).blob_cells();
                    cells.for_each(|at| _ = self.live.insert(at - self.floor));
                    continue;
                }
            };
            // The first argument is followed first, so that a list needs no room in `waiting`.
            for at in (at..at + count).rev() {
                let inner = memory.at(at);
                if self.live.insert(at - self.floor)
                    && !inner.is_immediate()
                    && let Some(later) = next.replace(inner)
                {
                    self.waiting.push(later);
                }
            }
        }
    }

    fn count(&mut self) {
        let mut next = self.floor;
        let start = |word: &u64| {
            next += word.count_ones() as usize;
            next - word.count_ones() as usize
        };
        self.starts = self.live.0.iter().map(start).collect();
    }

    #[inline]
    fn address(&self, old: usize) -> usize {
        let Some(at) = old.checked_sub(self.floor) else { return old };
        self.starts[at / 64] + (self.live.0[at / 64] & !(!0 << (at % 64))).count_ones() as usize
    }

    #[inline]
    fn moved(&self, cell: Cell) -> Cell {
        if cell.is_immediate() { cell } else { Cell::new(cell.tag(), self.address(cell.payload())) }
    }
}

impl Machine {
    /// Collects at a call that fills this many registers, and checks the stack limit.
    pub(super) fn collect(&mut self, registers: usize) -> Result<(), Stop> {
        self.memory.collect(self.base, registers);
        let used = self.memory.bytes();
        if used > self.stack_limit {
            self.collect_at = FIRST_COLLECTION.min(self.stack_limit);
            return Err(Stop::resource_error("stack_overflow"));
        }
        // The work of a collection is in proportion to what survives it.
        let survivors = used - self.memory.choices[self.base].heap * size_of::<Cell>();
        self.schedule_collection(used, survivors);
        // Builtins only double the heap.
        grow(&mut self.memory.heap.cells, (self.collect_at - used) / size_of::<Cell>());
        Ok(())
    }

    fn schedule_collection(&mut self, used: usize, live: usize) {
        let latest = self.stack_limit.saturating_add(self.stack_limit / 8);
        self.collect_at = latest.min(used + FIRST_COLLECTION.max(2 * live));
    }

    /// Notes that a builtin has just built a result of this many cells. While that is most of
    /// what the stacks hold, a collection would free little.
    #[inline]
    pub(crate) fn note_result(&mut self, cells: usize) {
        let (used, live) = (self.memory.bytes(), cells * size_of::<Cell>());
        if used > self.collect_at && live > used / 4 * 3 {
            self.schedule_collection(used, live);
        }
    }
}

impl Memory {
    fn collect(&mut self, base: usize, registers: usize) {
        let floor = self.choices[base].heap;
        self.filter_trail(base, needed_entries());
        let slots = self.live_stack(base);
        let trail = self.choices[base].trail;
        let mut older: Vec<usize> =
            self.trail[trail..].iter().map(|undo| undo.place).filter(|&at| at < floor).collect();
        older.sort_unstable();
        older.dedup();

        let live = MarkBits::new(self.heap.len() - floor);
        let mut marks = HeapMarks { floor, live, starts: Vec::new(), waiting: Vec::new() };
        let overwritten = self.trail[trail..].iter().filter(|undo| !is_binding(undo));
        let roots = self.registers[..registers].iter().chain(&self.globals);
        let roots = roots.chain(overwritten.map(|undo| &undo.old));
        roots.for_each(|&root| marks.mark(self, root));
        older.iter().for_each(|&at| marks.mark(self, self.at(at)));
        slots.for_each(|at| marks.mark(self, self.stack[at]));
        marks.count();

        let is_live = |at: usize| at < floor || at >= GLOBAL || marks.live.contains(at - floor);
        self.filter_trail(base, |undo, _, _| is_live(undo.place));
        for undo in &mut self.trail[trail..] {
            undo.old = marks.moved(undo.old);
            if undo.place < GLOBAL {
                undo.place = marks.address(undo.place);
            }
        }
        let roots = self.registers[..registers].iter_mut().chain(&mut self.globals);
        roots.for_each(|root| *root = marks.moved(*root));
        older.iter().for_each(|&at| self.set_at(at, marks.moved(self.at(at))));
        slots.for_each(|at| self.stack[at] = marks.moved(self.stack[at]));
        self.choices[base..].iter_mut().for_each(|choice| choice.heap = marks.address(choice.heap));
        self.slide(&marks);
        self.commit();
    }

    /// The places on the stack that the query will still read.
    fn live_stack(&self, base: usize) -> MarkBits {
        let (mut live, mut seen) = (MarkBits::new(self.top()), MarkBits::new(self.top()));
        let choices = &self.choices[base + 1..];
        for choice in choices {
            (choice.top - choice.saved..choice.top).for_each(|at| _ = live.insert(at));
        }
        let starts = choices.iter().map(|choice| (choice.frame, choice.continuation));
        for (frame, continuation) in starts.chain([(self.frame, self.continuation)]) {
            for (frame, continuation) in self.frames(frame, continuation) {
                for &slot in continuation.live().iter() {
                    live.insert(Memory::slot_place(frame, slot));
                }
                if !seen.insert(frame) {
                    break;
                }
            }
        }
        live
    }

    /// Keeps the query's trail entries for which `keep` holds. It is also given the number and
    /// the heap mark of the choice point whose backtracking would undo the entry.
    fn filter_trail(
        &mut self,
        base: usize,
        mut keep: impl FnMut(&TrailEntry, usize, usize) -> bool,
    ) {
        let mut kept = self.choices[base].trail;
        for number in base..self.choices.len() {
            let end = self.choices.get(number + 1).map_or(self.trail.len(), |next| next.trail);
            let choice = &mut self.choices[number];
            for at in std::mem::replace(&mut choice.trail, kept)..end {
                if keep(&self.trail[at], number, choice.heap) {
                    self.trail[kept] = self.trail[at];
                    kept += 1;
                }
            }
        }
        self.trail.truncate(kept);
    }

    fn slide(&mut self, marks: &HeapMarks) {
        let (mut to, mut raw) = (marks.floor, 0);
        marks.live.for_each(|at| {
            let mut cell = self.at(marks.floor + at);
            if raw > 0 {
                raw -= 1;
            } else if cell.tag() == tag::BLOB {
                raw = cell.blob_cells();
            } else {
                cell = marks.moved(cell);
            }
            self.set_at(to, cell);
            to += 1;
        });
        self.heap.truncate(to);
    }
}

fn is_binding(undo: &TrailEntry) -> bool {
    undo.place < GLOBAL && undo.old == Cell::new(tag::REF, undo.place)
}

/// Backtracking need not restore a cell that it frees, nor any but a place's first old value.
fn needed_entries() -> impl FnMut(&TrailEntry, usize, usize) -> bool {
    let mut assigned = HashSet::default();
    move |undo, choice, heap| {
        (undo.place < heap || undo.place >= GLOBAL)
            && (is_binding(undo) || assigned.insert((choice, undo.place)))
    }
}
