//! The hook of the tracer, which is written in Prolog.
//!
//! While a machine is debugged, every call polls, and the user's goals that are to be shown are
//! handed to `'$trace'/2`. The tracer hides its own calls by setting the global variable
//! `'$trace_depth'` to `off`, so that failure and exceptions put it back.

use indexmap::IndexSet;
use parking_lot::MutexGuard;

use super::Machine;
use super::link::fail;
use super::pc::Pc;
use crate::atom;
use crate::engine::code::{Callee, DepthMode};
use crate::engine::program::Namespace;
use crate::engine::{Stop, is_control};
use crate::term::{Atom, Functor};

/// Which goals the tracer shows.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum DebugMode {
    /// None.
    #[default]
    Off,
    /// Those of spied predicates.
    Debug,
    /// All.
    Trace,
}

/// What the user has asked of the tracer. A machine shares it with its forks.
#[derive(Default)]
pub struct Debugger {
    /// Which goals are shown.
    pub mode: DebugMode,
    /// Each spy point: a name, and an arity unless it is on all of that name.
    pub spied: IndexSet<(Atom, Option<u32>)>,
    /// The ports at which the tracer does not wait.
    pub unleashed: Vec<Atom>,
    /// Whether the query that is ending with [`Stop::Interrupted`] was aborted.
    pub is_aborted: bool,
}

impl Debugger {
    /// Whether the ports of a predicate are shown.
    pub fn shows(&self, Functor { name, arity }: Functor) -> bool {
        let is_spied = || [Some(arity), None].iter().any(|&it| self.spied.contains(&(name, it)));
        self.mode == DebugMode::Trace || self.mode == DebugMode::Debug && is_spied()
    }
}

impl Machine {
    /// The tracer's state.
    pub fn debugger(&self) -> MutexGuard<'_, Debugger> {
        self.debugger.lock()
    }

    /// Lets the tracer see this machine's goals, if it is on. A fork starts unseen.
    pub fn follow_debugger(&mut self) {
        let is_on = self.debugger().mode != DebugMode::Off;
        (self.tracing, self.memory.alarm) = (is_on, 0);
    }

    /// Whether the tracer sees this machine's goals.
    pub fn is_debugged(&self) -> bool {
        self.tracing
    }

    /// The tracer's entry, if it is to run the call whose arguments are in the registers.
    #[cold]
    pub(super) fn divert(&mut self, callee: Callee) -> Result<Option<Pc>, Stop> {
        let Callee { functor, scope: Namespace::User, mode } = callee else { return Ok(None) };
        self.tracing = self.debugger.lock().mode != DebugMode::Off;
        if [Atom::CALL, Atom::COLON].contains(&functor.name)
            || functor.name.as_str().starts_with('$')
            || mode == DepthMode::Bounded && is_control(functor)
            || !self.debugger().shows(functor)
            || self.global(atom!("$trace_depth")) == Some(atom!("off").into())
        {
            return Ok(None);
        }
        let levels = match mode {
            DepthMode::Plain => atom!("unbounded").into(),
            DepthMode::Bounded => self.memory.x(functor.arity),
        };
        let goal = self.goal_in_registers(functor);
        self.memory.reserve_registers(2);
        self.memory.set_x(0, goal);
        self.memory.set_x(1, levels);
        let (functor, mode) = (Functor::new(atom!("$trace"), 2), DepthMode::Plain);
        let link = self.linker.link(Callee { functor, scope: Namespace::Library, mode });
        self.enter(link).map(Some)
    }

    /// Removes the running query's choice points that have `height` or more others under them.
    pub(crate) fn cut_to(&mut self, height: usize) -> Result<(), Stop> {
        self.cut(height.max(self.base + 1), fail())
    }
}
