//! Rule learning by inverse entailment (Muggleton 1995), with the results that Aleph gives.
//!
//! A cover loop (`loops`) picks a seed for a `worker`. `saturate` builds its bottom clause, and
//! `search` looks among that clause's literals for the best subset, which `judge` scores and the
//! `ledger` takes in. Coming seeds are searched on other threads (`speculate`), and a result is
//! kept only if its premises came true.
//!
//! Other settings put a `strategy` in the place of that one search. It may `trim` the bottom
//! clause, and the `operators` refine clauses otherwise, before the same judge.
//!
//! Afterwards a `retrial` can search again, for `ties` and for `why_not` a seed got no rule.

mod bottom;
mod constraints;
mod covers;
mod estimate;
mod event;
mod fitter;
mod gcws;
mod good;
pub(super) mod hooks;
mod induce;
mod judge;
mod ledger;
mod limits;
mod loops;
mod modes;
mod negatives;
mod open_list;
mod operators;
mod posonly;
pub(super) mod problem;
mod prune;
mod retrial;
mod saturate;
mod schedule;
mod score;
mod search;
mod shared;
mod speculate;
mod steps;
mod strategy;
pub(crate) mod survey;
mod term_table;
mod theories;
mod ties;
mod trim;
mod why_not;
mod worker;

pub use constraints::{Constraints, induce_constraints};
pub use event::{Event, Watcher};
pub use gcws::specialise;
pub use good::Good;
pub use hooks::{Hypothesis, Saturated};
pub use induce::{InverseEntailment, Resumed, SearchFindings};
pub use judge::Noted;
pub use ledger::Start;
pub use limits::Change;
pub use modes::{FoundModes, induce_modes};
pub use negatives::derive_negatives;
pub use posonly::{Random, random_examples};
pub use score::Label;
pub use steps::{Reduced, bottom_clause, reduce};
pub use theories::TheorySearch;
pub use ties::Tie;
pub use why_not::{Rejected, Unexplained};
pub(super) use {estimate::error_rate, fitter::Fitter, prune::needed, why_not::why_not_covered};
pub(crate) use {modes::values_of, problem::Problem, worker::Worker};

use crate::engine::Builtins;

/// Adds the Prolog that abduction and `posonly` run.
pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../../prolog/interpreters.pl"));
}
