//! Cuts, exceptions and cleanup handlers, which all remove choice points.

use super::Machine;
use super::builtin::AnswerGenerator;
use super::link::fail;
use super::memory::Memory;
use super::pc::Pc;
use crate::engine::code::Instr;
use crate::engine::{Stop, Thrown};
use crate::term::{Atom, Cell, tag};

/// The alternative of `catch/3`. Its choice point saves the catcher and a variable that is bound
/// once the goal has exited.
static CATCH: [Instr; 1] = [Instr::Fail];

/// The callers searched for a user's clause to blame for an error.
const BLAMED_FRAMES: usize = 12;

/// A resource that is released when a choice point is removed.
pub(super) struct ChoiceGuard {
    /// The number of choice points under that one.
    pub height: usize,
    pub resource: GuardedResource,
}

pub(super) enum GuardedResource {
    /// The last register that the choice point saved is a goal to run.
    Cleanup,
    Answers(AnswerGenerator),
    /// A table that is being filled.
    Table(usize),
}

impl Memory {
    /// Removes the alternative of the choice point that has `height` others under it.
    pub(super) fn soft_cut(&mut self, height: usize) {
        if self.choices.len() == height + 1 {
            self.cut(height);
        } else if let Some(choice) = self.choices.get_mut(height) {
            choice.alternative = fail();
        }
    }
}

impl Machine {
    /// Removes all but `height` choice points, for the instruction at `pc`.
    #[inline(always)]
    pub(super) fn cut(&mut self, height: usize, pc: Pc) -> Result<(), Stop> {
        if self.guards.last().is_some_and(|guard| guard.height >= height) {
            return self.cut_guarded(height, pc);
        }
        self.memory.cut(height);
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn cut_guarded(&mut self, height: usize, pc: Pc) -> Result<(), Stop> {
        let mut outcome = Ok(());
        while let Some(guard) = self.guards.pop_if(|guard| guard.height >= height) {
            if let GuardedResource::Table(subgoal) = guard.resource {
                self.tables.abandon(subgoal);
            } else if let GuardedResource::Cleanup = guard.resource {
                let goal = self.memory.stack[self.memory.choices[guard.height].top - 1];
                self.memory.cut(guard.height);
                let registers = self.memory.registers.clone();
                self.linker.suspended.push(pc.address());
                outcome = outcome.and(self.clean_up(goal));
                self.linker.suspended.pop();
                self.memory.registers[..registers.len()].copy_from_slice(&registers);
            }
        }
        self.memory.cut(height);
        outcome
    }

    /// Runs a cleanup handler, for a while even if the budget is spent or the machine is interrupted.
    fn clean_up(&mut self, goal: Cell) -> Result<(), Stop> {
        const GRACE: u64 = 1 << 16;
        let budget_end = self.budget_end;
        self.memory.alarm = self.memory.inferences + GRACE;
        self.budget_end = budget_end.max(self.memory.alarm);
        let outcome = self.once(goal, Default::default());
        (self.budget_end, self.memory.alarm) = (budget_end, 0);
        outcome.map(drop)
    }

    /// Makes `goal` run when the choice point made here fails or is cut.
    pub(crate) fn push_cleanup(&mut self, goal: Cell) {
        self.guards.push(ChoiceGuard { height: self.height(), resource: GuardedResource::Cleanup });
        let on_failure = |machine: &mut Machine, state: &[Cell]| {
            machine.guards.pop();
            machine.clean_up(state[0]).map(|()| false)
        };
        self.retry(on_failure, &[goal]);
    }

    /// Removes the cleanup choice point with `height` others under it, if it is the newest.
    pub(crate) fn cut_if_newest(&mut self, height: usize) -> Result<(), Stop> {
        let is_guarded = self.guards.last().is_some_and(|guard| {
            guard.height == height && matches!(guard.resource, GuardedResource::Cleanup)
        });
        if is_guarded && self.height() == height + 1 { self.cut(height, fail()) } else { Ok(()) }
    }

    /// Starts `catch/3`. A ball that unifies with `catcher` makes the running builtin succeed
    /// again, with `state` bound.
    pub(crate) fn push_catch(&mut self, catcher: Cell, state: Cell) {
        self.memory.set_x(0, catcher);
        self.memory.set_x(1, state);
        self.memory.push_choice(Pc::of(&CATCH), 2);
    }

    /// Ends the `catch/3` that was started with `state`, until backtracking enters its goal.
    pub(crate) fn exit_catch(&mut self, state: Cell) {
        let newest = self.memory.newest();
        if newest.alternative == Pc::of(&CATCH)
            && self.memory.deref(self.memory.saved(&newest)[1]) == self.memory.deref(state)
        {
            self.memory.cut(self.height() - 1);
        } else {
            self.unify(state, Atom::TRUE.into());
        }
    }

    /// Unwinds to the handler for a stop at `pc`. With none, the query is left to its caller.
    #[cold]
    pub(super) fn raise(&mut self, stop: Stop, pc: Pc) -> Result<Pc, Stop> {
        self.memory.cancel_waking();
        let Stop::Thrown(mut thrown) = stop else {
            self.memory.commit();
            return Err(stop);
        };
        self.memory.commit();
        thrown.anonymous = false;
        let callers = self.memory.frames(self.memory.frame, self.memory.continuation);
        let mut origin = [Pc::NONE; 2 + BLAMED_FRAMES];
        (origin[0], origin[1]) = (pc, self.site);
        origin[2..].iter_mut().zip(callers).for_each(|(place, (_, next))| *place = next.plus(-1));
        let mut below = self.height();
        while let Some(height) = (self.base + 1..below).rfind(|&height| self.is_catching(height)) {
            below = height;
            // An exception from a cleanup handler gives way to the one already raised.
            if let Err(stop @ (Stop::Exhausted | Stop::Interrupted | Stop::Halt(_))) =
                self.cut(height + 1, fail())
            {
                return Err(stop);
            }
            self.memory.backtrack();
            let (catcher, state) = (self.memory.x(0), self.memory.x(1));
            let ball = self.heap_mut().put(&thrown.ball);
            match self.try_unify(catcher, ball) {
                Ok(true) => {
                    self.unify(state, Atom::TRUE.into());
                    return Ok(self.memory.continuation);
                }
                Ok(false) | Err(Stop::Thrown(_)) => {}
                Err(stop) => return Err(stop),
            }
        }
        self.blame(&mut thrown, &origin);
        Err(Stop::Thrown(thrown))
    }

    fn is_catching(&self, height: usize) -> bool {
        let choice = &self.memory.choices[height];
        choice.alternative == Pc::of(&CATCH)
            && self.memory.deref(self.memory.saved(choice)[1]).tag() == tag::REF
    }

    /// Notes the first of these instructions that is in a user's clause.
    fn blame(&self, thrown: &mut Thrown, origin: &[Pc]) {
        let in_clause = |pc: &Pc| {
            let address = pc.address();
            let code = self.linker.code_at(address).filter(|code| !code.clauses.is_empty())?;
            Some((Some(code.predicate?), code.location(address)))
        };
        if thrown.predicate.is_none()
            && let Some(place) = origin.iter().find_map(in_clause)
        {
            (thrown.predicate, thrown.location) = place;
        }
    }
}
