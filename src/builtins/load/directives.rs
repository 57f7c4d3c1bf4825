//! Running the goals of a file, and reporting what goes wrong with them.

use super::LoadState;
use super::conditions::ConditionalStack;
use super::loader::Loader;
use crate::atom;
use crate::builtins::messages::{brief, unknown_predicate};
use crate::builtins::{describe, report};
use crate::engine::{Definition, Limits, Stop, strip_module};
use crate::syntax::{Diagnostic, Location};
use crate::term::{Functor, Term};

impl Loader<'_> {
    /// Handles `if`, `elif`, `else` and `endif`, and says whether the goal was one.
    pub(super) fn conditional(
        &mut self,
        goal: Term<'_>,
        location: Location,
        conditions: &mut ConditionalStack,
    ) -> Result<bool, Stop> {
        let Some(Functor { name, arity }) = goal.functor() else { return Ok(false) };
        let matters = match (name.as_str(), arity) {
            ("if", 1) => {
                conditions.open(location);
                conditions.next_branch()
            }
            ("elif", 1) | ("else", 0) => conditions.next_branch(),
            ("endif", 0) => conditions.close().map(|_| false),
            _ => return Ok(false),
        };
        match (matters, goal.args().next()) {
            (None, _) => {
                let message = format!("this `:- {name}` has no `:- if`");
                report(self.m, Diagnostic::error(Some(location), message));
            }
            (Some(true), Some(test)) if self.prove(test, Some(location))? != Some(true) => {}
            (Some(true), _) => conditions.take_branch(),
            (Some(false), _) => {}
        }
        Ok(true)
    }

    /// Notes that the goal at `location` is about to run, and gives its limits.
    pub(super) fn limits(&mut self, location: Option<Location>) -> Limits {
        let loading = self.m.state::<LoadState>();
        loading.frames.last_mut().into_iter().for_each(|frame| frame.location = location);
        Limits { inferences: loading.budget, depth: None }
    }

    pub(super) fn run(&mut self, goal: Term<'_>, location: Option<Location>) -> Result<(), Stop> {
        if !self.run_foreign(goal, location)? && self.prove(goal, location)? == Some(false) {
            let message = format!("the directive {} failed", brief(self.m.program(), goal));
            report(self.m, Diagnostic::warning(location, message));
        }
        Ok(())
    }

    /// Runs a directive that only another Prolog system defines, and says whether it was one.
    fn run_foreign(&mut self, goal: Term<'_>, location: Option<Location>) -> Result<bool, Stop> {
        let definition = goal.functor().map(|functor| self.m.program().definition(functor));
        if !matches!(definition, Some(Definition::Undefined)) {
            return Ok(false);
        }
        let limits = self.limits(location);
        let outcome = self.m.scope(|m| {
            let goal = m.heap_mut().copy(goal);
            let foreign = m.heap_mut().compound(atom!("$foreign_directive"), &[goal]);
            m.succeeds(foreign, limits)
        });
        outcome.or_else(|stop| {
            self.report_stop(stop, "in the directive", goal, location).map(|()| true)
        })
    }

    /// Whether a goal of the file succeeds, or `None` once a problem has been reported.
    fn prove(&mut self, goal: Term<'_>, location: Option<Location>) -> Result<Option<bool>, Stop> {
        let limits = self.limits(location);
        let outcome = self.m.scope(|m| {
            let goal = m.heap_mut().copy(goal);
            m.succeeds(goal, limits)
        });
        match outcome {
            Ok(succeeded) => return Ok(Some(succeeded)),
            Err(stop) if is_foreign(&stop, goal) => {
                let message = format!("the directive is ignored: {}", describe(self.m, &stop));
                report(self.m, Diagnostic::warning(location, message));
            }
            Err(stop) => self.report_stop(stop, "in the directive", goal, location)?,
        }
        Ok(None)
    }

    /// Reports a stop as an error about `term`, unless it must end the load.
    pub(super) fn report_stop(
        &mut self,
        stop: Stop,
        lead: &str,
        term: Term<'_>,
        location: Option<Location>,
    ) -> Result<(), Stop> {
        if matches!(stop, Stop::Interrupted) {
            let message = format!("{} was stopped before it ended", brief(self.m.program(), term));
            report(self.m, Diagnostic::warning(location, message));
        }
        if matches!(stop, Stop::Interrupted | Stop::Halt(_)) {
            return Err(stop);
        }
        let message =
            format!("{lead} {}: {}", brief(self.m.program(), term), describe(self.m, &stop));
        report(self.m, Diagnostic::error(location, message));
        Ok(())
    }
}

/// Whether a directive stopped only because it, or the flag that it sets, is another system's.
fn is_foreign(stop: &Stop, goal: Term<'_>) -> bool {
    let domain = stop.formal().and_then(|formal| formal.matching(atom!("domain_error")));
    let goal = strip_module(goal);
    match unknown_predicate(stop) {
        Some(missing) => goal.functor() == Some(missing),
        None => {
            domain.is_some_and(|[domain, _]| domain.as_atom() == Some(atom!("prolog_flag")))
                && [atom!("set_prolog_flag"), atom!("yap_flag")]
                    .into_iter()
                    .any(|name| goal.matching::<2>(name).is_some())
        }
    }
}
