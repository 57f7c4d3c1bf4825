//! The hook of the tracer, which is written in Prolog.
//!
//! While tracing is on, every call polls, and the user's goals are handed to `'$trace'/1`. The
//! tracer hides its own calls by setting the global variable `'$trace_depth'` to `off`, so that
//! failure and exceptions put it back.

use super::Machine;
use super::link::fail;
use super::pc::Pc;
use crate::atom;
use crate::engine::Stop;
use crate::engine::code::{Callee, DepthMode};
use crate::engine::program::Namespace;
use crate::term::{Atom, Functor};

impl Machine {
    /// Turns the tracer on or off.
    pub fn set_tracing(&mut self, on: bool) {
        (self.tracing, self.memory.alarm) = (on, 0);
    }

    /// Whether the tracer is on.
    pub fn is_tracing(&self) -> bool {
        self.tracing
    }

    /// The tracer's entry, if it is to run the call whose arguments are in the registers.
    #[cold]
    pub(super) fn divert(&mut self, callee: Callee) -> Result<Option<Pc>, Stop> {
        let Callee { functor, scope: Namespace::User, mode: DepthMode::Plain } = callee else {
            return Ok(None);
        };
        if [Atom::CALL, Atom::COLON].contains(&functor.name)
            || functor.name.as_str().starts_with('$')
            || self.global(atom!("$trace_depth")) == Some(atom!("off").into())
        {
            return Ok(None);
        }
        let goal = self.goal_in_registers(functor);
        self.memory.set_x(0, goal);
        let functor = Functor::new(atom!("$trace"), 1);
        let link = self.linker.link(Callee { functor, scope: Namespace::Library, ..callee });
        self.enter(link).map(Some)
    }

    /// Removes the running query's choice points that have `height` or more others under them.
    pub(crate) fn cut_to(&mut self, height: usize) -> Result<(), Stop> {
        self.cut(height.max(self.base + 1), fail())
    }
}
