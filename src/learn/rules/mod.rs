//! Rule learning by inverse entailment (Muggleton 1995), with the results that Aleph gives.
//!
//! A cover loop (`loops`) picks a seed for a `worker`. `saturate` builds its bottom clause, and
//! `search` looks among that clause's literals for the best subset, which the `evaluator` scores and
//! the `theory_builder` adds. Later seeds are searched on other threads (`speculate`), and such a
//! result is kept only if one thread would have run the same search.
//!
//! Other settings put a `strategy` in the place of that one search. It may `trim` the bottom
//! clause, and the `operators` refine clauses otherwise, for the same evaluator.
//!
//! Afterwards a `replay` can repeat a search, for `ties` and for `why_not` a seed got no rule.

mod bottom;
mod constraints;
mod covers;
mod evaluator;
mod fold_cache;
mod gcws;
mod induce;
mod loops;
mod open_list;
mod operators;
mod posonly;
mod replay;
mod saturate;
mod search;
mod speculate;
mod steps;
mod strategy;
pub(crate) mod survey;
mod term_table;
mod theories;
mod theory_builder;
mod ties;
mod trim;
mod why_not;
mod worker;

pub use constraints::induce_constraints;
pub use gcws::specialise;
pub use induce::{InverseEntailment, Resumed};
pub use posonly::random_examples;
pub use steps::{ReducedClause, bottom_clause, reduce};
pub use theories::TheorySearch;
pub use theory_builder::InitialTheory;
pub(super) use why_not::why_not_covered;
pub(crate) use worker::SearchWorker;

use crate::engine::Builtins;

/// Adds the Prolog that abduction and `posonly` run.
pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../../prolog/interpreters.pl"));
}
