//! Proving goals from Rust.
//!
//! A query sits on a choice point of its own. Nothing older than that moves or is freed while it
//! runs, so queries nest, and the cells of those who opened them stay valid.

use std::ops::ControlFlow;

use super::Machine;
use super::link::fail;
use super::pc::{Pc, answer, no_more};
use crate::engine::Stop;
use crate::engine::code::{DepthMode, Instr};
use crate::engine::program::Namespace;
use crate::term::Cell;

/// Each query that is open inside another takes some of the Rust stack.
const MOST_NESTED: u32 = 500;
/// Unoptimised builds use far more stack, so nested queries may take only half of a thread's.
const MOST_STACK_BYTES: usize = 1 << 20;

static START: [Instr; 2] = [
    Instr::CallGoal(DepthMode::Plain, Namespace::User, 0),
    Instr::CallGoal(DepthMode::Bounded, Namespace::User, 0),
];

/// Bounds on one query.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Limits {
    /// The calls that it may make before it stops with [`Stop::Exhausted`].
    pub inferences: Option<u64>,
    /// The deepest level of call that does not fail. The goal itself is at level 1.
    pub depth: Option<u32>,
}

/// A goal whose answers are drawn one at a time. Queries are closed newest first.
#[must_use = "a query must be closed"]
pub struct Query {
    /// The goal, until it has been started.
    goal: Option<Cell>,
    limits: Limits,
    /// The number of choice points under the query's own.
    height: usize,
    outer_base: usize,
    /// Whether the choice point under the query's own goes with it.
    scoped: bool,
}

impl Machine {
    /// Calls `answer` at each solution of `goal`, with the bindings in place, until it breaks.
    ///
    /// The bindings are undone on return. What `answer` itself proves is not counted against the
    /// limits.
    #[inline]
    pub fn solve(
        &mut self,
        goal: Cell,
        limits: Limits,
        mut answer: impl FnMut(&mut Machine) -> ControlFlow<()>,
    ) -> Result<(), Stop> {
        let mut query = self.open(goal, limits);
        let outcome = loop {
            match self.next_answer(&mut query) {
                Ok(true) if answer(self).is_continue() => {}
                outcome => break outcome,
            }
        };
        let closed = self.close(query);
        outcome.and(closed)
    }

    /// Whether `goal` has a solution. Nothing is bound.
    #[inline]
    pub fn succeeds(&mut self, goal: Cell, limits: Limits) -> Result<bool, Stop> {
        let mut query = self.open(goal, limits);
        let outcome = self.next_answer(&mut query);
        let closed = self.close(query);
        outcome.and_then(|proved| closed.map(|()| proved))
    }

    /// Proves `goal` once, and keeps the bindings of that solution.
    pub fn once(&mut self, goal: Cell, limits: Limits) -> Result<bool, Stop> {
        let mut query = self.open(goal, limits);
        let outcome = self.next_answer(&mut query);
        let closed = self.finish(query, matches!(outcome, Ok(true)));
        outcome.and_then(|proved| closed.map(|()| proved))
    }

    /// Whether the answer just given left a choice point.
    pub fn has_alternatives(&self) -> bool {
        self.height() > self.base + 1
    }

    /// Runs `work`, then undoes its bindings and frees the cells that it built.
    #[inline]
    pub fn scope<R>(&mut self, work: impl FnOnce(&mut Machine) -> R) -> R {
        let height = self.push_barrier();
        let result = work(self);
        self.undo_to_barrier(height);
        result
    }

    /// Makes a choice point with no alternative, and gives the number of those under it.
    fn push_barrier(&mut self) -> usize {
        let height = self.height();
        self.memory.push_choice(no_more(), 0);
        height
    }

    fn undo_to_barrier(&mut self, height: usize) {
        self.memory.cut(height + 1);
        self.memory.backtrack();
    }

    /// Opens a query.
    #[inline]
    pub fn open(&mut self, goal: Cell, limits: Limits) -> Query {
        let height = self.height();
        self.memory.push_choice(no_more(), 0);
        self.nesting += 1;
        let outer_base = std::mem::replace(&mut self.base, height);
        Query { goal: Some(goal), limits, height, outer_base, scoped: false }
    }

    /// Opens a query for a goal that `build` makes. Closing it frees the goal too.
    pub fn open_built(
        &mut self,
        limits: Limits,
        build: impl FnOnce(&mut Machine) -> Cell,
    ) -> Query {
        self.push_barrier();
        let goal = build(self);
        Query { scoped: true, ..self.open(goal, limits) }
    }

    /// Finds the next answer of the newest query, and says whether there was one.
    pub fn next_answer(&mut self, query: &mut Query) -> Result<bool, Stop> {
        assert!(self.base == query.height, "only the newest query can run");
        let outer_start = self.stack_start;
        let here = (&raw const outer_start).addr();
        let start = outer_start.unwrap_or(here);
        let pc = match query.goal.take() {
            Some(_) if self.nesting > MOST_NESTED || start.abs_diff(here) > MOST_STACK_BYTES => {
                return Err(Stop::resource_error("nested_queries"));
            }
            Some(goal) => self.start(goal, query.limits.depth),
            None if self.has_alternatives() => fail(),
            None => return Ok(false),
        };
        let (before, outer_end) = (self.memory.inferences, self.budget_end);
        if let Some(budget) = query.limits.inferences {
            self.budget_end = outer_end.min(before.saturating_add(budget));
            self.memory.alarm = self.memory.alarm.min(self.budget_end);
        }
        self.stack_start = Some(start);
        let outcome = self.run(pc);
        (self.budget_end, self.stack_start) = (outer_end, outer_start);
        if let Some(budget) = &mut query.limits.inferences {
            *budget = budget.saturating_sub(self.memory.inferences - before);
        }
        if outcome.is_err() {
            // The first stop is the one to report.
            _ = self.cut_query(query);
        }
        outcome
    }

    /// Removes a query's alternatives. The cleanup handlers that this runs share its budget.
    #[inline]
    fn cut_query(&mut self, query: &Query) -> Result<(), Stop> {
        let outer_end = self.budget_end;
        if let Some(budget) = query.limits.inferences {
            self.budget_end = outer_end.min(self.memory.inferences.saturating_add(budget));
        }
        let outcome = self.cut(query.height + 1, fail());
        self.budget_end = outer_end;
        outcome
    }

    #[inline]
    fn start(&mut self, goal: Cell, depth: Option<u32>) -> Pc {
        self.site = Pc::NONE;
        self.memory.continuation = answer();
        self.memory.set_x(0, goal);
        self.memory.set_x(1, Cell::word(depth.unwrap_or(0) as usize));
        Pc::of(&START).plus(depth.is_some().into())
    }

    /// Closes the newest query and undoes its bindings. An error is from a cleanup handler.
    #[inline]
    pub fn close(&mut self, query: Query) -> Result<(), Stop> {
        self.finish(query, false)
    }

    #[inline]
    fn finish(&mut self, query: Query, keep_bindings: bool) -> Result<(), Stop> {
        assert!(self.base == query.height, "only the newest query can be closed");
        let mut outcome = Ok(());
        // Running out of answers has already used the query's choice point up.
        if self.height() > query.height {
            outcome = self.cut_query(&query);
            if keep_bindings {
                let own = self.memory.newest();
                (self.memory.frame, self.memory.continuation) = (own.frame, own.continuation);
                self.memory.cut(query.height);
            } else {
                self.memory.backtrack();
            }
        }
        if query.scoped {
            self.memory.backtrack();
        }
        self.base = query.outer_base;
        self.nesting -= 1;
        outcome
    }
}
