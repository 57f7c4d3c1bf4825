//! Running builtins, and what they may ask of the machine.

use smallvec::SmallVec;

use super::Machine;
use super::memory::Memory;
use super::pc::Pc;
use super::run::NextPc;
use super::unwind::{ChoiceGuard, GuardedResource};
use crate::engine::code::Instr;
use crate::engine::{Builtin, Native, Stop};
use crate::term::{Atom, Cell, Heap, Stored, tag};

static RETRY: [Instr; 1] = [Instr::Retry];

/// Builds a builtin's next answer, and says whether another follows.
pub(super) type AnswerGenerator =
    Box<dyn FnMut(&mut Heap) -> Option<(Result<Cell, Stop>, bool)> + Send>;

impl Memory {
    /// Makes a choice point that calls `resume` on `state`.
    #[inline(always)]
    pub(super) fn push_builtin(&mut self, alternative: Pc, resume: Builtin, state: &[Cell]) {
        self.reserve_registers(2 + state.len());
        self.set_x(0, Cell::word(resume as usize));
        self.set_x(1, Cell::word(state.len()));
        (2..).zip(state).for_each(|(reg, &cell)| self.set_x(reg, cell));
        self.push_choice(alternative, 2 + state.len());
    }
}

impl Machine {
    /// Calls `body` on a copy of some registers, which it may overwrite.
    #[inline(always)]
    fn with_registers(
        &mut self,
        first: usize,
        count: usize,
        body: impl FnOnce(&mut Machine, &[Cell]) -> Result<bool, Stop>,
    ) -> NextPc {
        let registers = &self.memory.registers[first..];
        let (few, many);
        let args = match registers.first_chunk::<8>() {
            Some(&chunk) if count <= 8 => {
                few = chunk;
                &few[..count]
            }
            _ => {
                many = registers[..count].to_vec();
                &many
            }
        };
        let succeeded = body(self, args)?;
        self.watch_heap();
        Ok(succeeded.then_some(self.memory.continuation))
    }

    #[inline(never)]
    pub(super) fn native(&mut self, native: &Native) -> NextPc {
        let step = self.with_registers(0, native.functor.arity as usize, &*native.body);
        step.map_err(|stop| stop.raised_by(native.functor))
    }

    #[inline(never)]
    pub(super) fn inline(&mut self, native: &Native, mut pc: Pc) -> NextPc {
        let mut args = [Cell::NIL; 4];
        let args = &mut args[..native.functor.arity as usize];
        for arg in &mut *args {
            if let Instr::ArgValue(reg) = *pc.instr() {
                *arg = self.memory.x(reg);
            }
            pc = pc.plus(1);
        }
        let succeeded = (native.body)(self, args).map_err(|stop| stop.raised_by(native.functor))?;
        self.watch_heap();
        Ok(succeeded.then_some(pc))
    }

    #[inline(never)]
    pub(super) fn resume_builtin(&mut self) -> NextPc {
        // SAFETY: `push_builtin` saved a `Builtin` here, and code addresses fit a payload.
        let resume = unsafe { std::mem::transmute::<usize, Builtin>(self.memory.x(0).payload()) };
        let step = self.with_registers(2, self.memory.x(1).payload(), resume)?;
        // Not sooner: a stop must find the choice point of any guard in its place.
        self.tick().map(|()| step)
    }

    /// Makes backtracking into the running builtin call `resume` on `state`.
    ///
    /// A builtin calls this before it binds anything.
    #[inline(always)]
    pub fn retry(&mut self, resume: Builtin, state: &[Cell]) {
        self.memory.push_builtin(Pc::of(&RETRY), resume, state);
    }

    /// Ends a builtin: unifies `target` with each candidate in turn, on backtracking.
    pub fn unify_each(&mut self, target: Cell, candidates: &[Cell]) -> Result<bool, Stop> {
        let matching: SmallVec<[Cell; 8]> =
            candidates.iter().copied().filter(|&other| self.may_unify(target, other)).collect();
        let list = self.heap_mut().list(&matching);
        next_member(self, &[target, list])
    }

    /// Ends a builtin: unifies its arguments with each row in turn, on backtracking.
    pub fn unify_rows<const N: usize>(
        &mut self,
        args: &[Cell],
        rows: &[[Cell; N]],
    ) -> Result<bool, Stop> {
        let rows: Vec<Cell> =
            rows.iter().map(|row| self.heap_mut().compound(Atom::MINUS, row)).collect();
        let target = self.heap_mut().compound(Atom::MINUS, args);
        self.unify_each(target, &rows)
    }

    /// Ends a builtin: unifies `target` with the term built from each item, on backtracking.
    ///
    /// Items are drawn one ahead of need. They must hold no cell of the heap, which may move.
    pub fn unify_lazily<T: Send + 'static>(
        &mut self,
        target: Cell,
        items: impl Iterator<Item = T> + Send + 'static,
        mut build: impl FnMut(&mut Heap, T) -> Cell + Send + 'static,
    ) -> Result<bool, Stop> {
        self.try_unify_lazily(target, items, move |heap, item| Ok(build(heap, item)))
    }

    /// The same, where an item may turn out to be an error.
    pub fn try_unify_lazily<T: Send + 'static>(
        &mut self,
        target: Cell,
        items: impl Iterator<Item = T> + Send + 'static,
        mut build: impl FnMut(&mut Heap, T) -> Result<Cell, Stop> + Send + 'static,
    ) -> Result<bool, Stop> {
        let mut items = items.peekable();
        let next =
            move |heap: &mut Heap| Some((build(heap, items.next()?), items.peek().is_some()));
        let height = self.memory.choices.len();
        self.guards
            .push(ChoiceGuard { height, resource: GuardedResource::Answers(Box::new(next)) });
        next_answer(self, &[target])
    }

    /// Unifies `target` with a copy of a stored term.
    pub fn unify_stored(&mut self, target: Cell, term: &Stored) -> bool {
        let copy = self.heap_mut().put(term);
        self.unify(target, copy)
    }

    /// Unifies `target` with what `build` makes.
    #[inline]
    pub fn unify_with(&mut self, target: Cell, build: impl FnOnce(&mut Heap) -> Cell) -> bool {
        let term = build(self.heap_mut());
        self.unify(target, term)
    }

    /// A copy of a term, with new variables that have copies of its attributes.
    #[inline]
    pub fn copy_term(&mut self, term: Cell) -> Cell {
        if self.has_attributes(term) {
            let stored = Stored::attributed(self.term(term));
            return self.heap_mut().put(&stored);
        }
        self.copy_plainly(term)
    }

    /// A copy of a term, with new variables that have no attributes.
    pub fn copy_plainly(&mut self, term: Cell) -> Cell {
        let term = self.memory.deref(term);
        if term.is_immediate() {
            return term;
        }
        let mut scratch = std::mem::take(&mut self.scratch);
        let root = scratch.copy(self.term(term));
        let copy = self.memory.heap.append(&scratch.cells, root);
        scratch.truncate(0);
        scratch.cells.shrink_to(1 << 12);
        self.scratch = scratch;
        copy
    }

    /// Replaces an argument of a compound, counted from 0, until backtracking or for good.
    pub fn set_arg(&mut self, compound: Cell, index: usize, value: Cell, permanent: bool) {
        let compound = self.term(compound);
        assert!(index < compound.args().len());
        let compound = compound.cell();
        let place = compound.payload() + usize::from(compound.tag() == tag::STRUCT) + index;
        if !permanent {
            return self.memory.assign(place, value);
        }
        let value = self.copy_term(value);
        self.memory.set_at(place, value);
        if !value.is_immediate() {
            // Backtracking must not free the copy while the compound lasts.
            let top = self.memory.heap.len();
            let newer = self.memory.choices.iter_mut().rev().take_while(|c| c.heap > place);
            newer.for_each(|choice| choice.heap = top);
            self.memory.commit();
        }
        self.refresh_globals(compound, index, value);
    }

    /// Raises a resource error unless the stacks have room for this many more cells.
    #[inline]
    pub fn make_room(&self, cells: usize) -> Result<(), Stop> {
        let fits = cells <= self.stack_limit / size_of::<Cell>();
        if fits { Ok(()) } else { Err(Stop::resource_error("stack_overflow")) }
    }

    /// The number of choice points.
    #[inline]
    pub(crate) fn height(&self) -> usize {
        self.memory.choices.len()
    }

    /// Sets the fewest levels that any call has had left, and gives the old count.
    pub(crate) fn replace_fewest_levels(&mut self, levels: i64) -> i64 {
        std::mem::replace(&mut self.fewest_levels, levels)
    }
}

fn next_member(machine: &mut Machine, state: &[Cell]) -> Result<bool, Stop> {
    let Some([item, rest]) = machine.term(state[1]).matching(Atom::DOT) else { return Ok(false) };
    let (item, rest) = (item.cell(), rest.cell());
    if rest != Cell::NIL {
        machine.retry(next_member, &[state[0], rest]);
    }
    Ok(machine.unify(state[0], item))
}

fn next_answer(machine: &mut Machine, state: &[Cell]) -> Result<bool, Stop> {
    let Some(ChoiceGuard { height, resource: GuardedResource::Answers(mut next) }) =
        machine.guards.pop()
    else {
        unreachable!("the newest guard belongs to the newest choice point");
    };
    machine.retry(next_answer, state);
    let answer = next(machine.heap_mut());
    if let Some((Ok(_), true)) = answer {
        machine.guards.push(ChoiceGuard { height, resource: GuardedResource::Answers(next) });
    } else {
        machine.memory.cut(height);
    }
    answer.map_or(Ok(false), |(term, _)| Ok(machine.unify(state[0], term?)))
}
