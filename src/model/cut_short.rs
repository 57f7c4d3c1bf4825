//! How often and where proofs were cut short, for reports.

use std::fmt;

use serde::Serialize;

use crate::builtins::brief;
use crate::cover::{CutoffCause, CutoffCounts};
use crate::engine::Program;
use crate::syntax::{Diagnostic, Location};
use crate::task::ace::models;
use crate::term::Stored;

/// The proofs of one predicate that were cut short for one cause. It prints as a line of a report.
#[derive(Clone, Debug, Serialize)]
pub struct CutShortProofs {
    /// The predicate, as `name/arity`.
    pub predicate: String,
    /// Where it is defined.
    pub location: Option<Location>,
    /// What ended the proofs.
    pub cause: CutoffCause,
    /// How many there were. Threads may each try the same goal.
    pub times: u64,
    /// One of the goals.
    pub goal: String,
}

impl CutShortProofs {
    pub(super) fn list(tally: &CutoffCounts, program: &Program) -> Vec<CutShortProofs> {
        let describe = |(goal, cause, times): (Stored, _, _)| {
            let goal = Stored::build(|heap| {
                let goal = heap.put(&goal);
                models::unkeyed(heap, goal)
            });
            // The goal may be a negation or another wrapper around the user's predicate.
            let mut called = goal.term().subterms().filter_map(|term| term.functor());
            let predicate =
                called.find(|&it| program.is_user_defined(it)).or(goal.term().functor())?;
            let (location, goal) = (program.location(predicate), brief(program, goal.term()));
            Some(CutShortProofs { predicate: predicate.to_string(), location, cause, times, goal })
        };
        let mut list: Vec<_> = tally.entries().into_iter().filter_map(describe).collect();
        list.sort_by(|a, b| {
            (&a.predicate, a.cause, &a.goal).cmp(&(&b.predicate, b.cause, &b.goal))
        });
        list
    }

    pub(super) fn warning(&self) -> Diagnostic {
        let CutShortProofs { predicate, times, goal, .. } = self;
        let proofs = format!("{times} proof(s) of {predicate}, such as {goal},");
        let message = match self.cause {
            CutoffCause::Budget => format!("{proofs} spent their budget, and were taken to fail"),
            CutoffCause::Depth => format!("{proofs} were cut short by the bound on depth"),
            CutoffCause::Interrupt => format!("the goal {goal} was stopped before it ended"),
        };
        Diagnostic::warning(self.location, message)
    }
}

impl fmt::Display for CutShortProofs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[proofs cut short] [{}] [{}", self.times, self.predicate)?;
        self.location.iter().try_for_each(|location| write!(f, " at {location}"))?;
        writeln!(f, "]")
    }
}
