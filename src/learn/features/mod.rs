//! Propositionalisation: relational data as a table of numbers.
//!
//! A feature is an aggregate along a `path` of the joins that the bias allows (`schema`), perhaps
//! with some attributes fixed (`family`). The `search` fills a `table` with the simplest first. No
//! label is read, and no identifier is a constant (`usage`).

mod family;
mod goals;
mod path;
mod schema;
mod search;
mod table;
mod usage;

pub use goals::{Inequality, call, calls, holds, test};
pub use search::discover;
pub use table::FeatureTable;

use crate::atom;
use crate::builtins::brief;
use crate::model::ProofContext;
use crate::task::language::Language;
use crate::task::{Task, ace};
use crate::term::{Functor, Stored};

/// The predicate that defines features, under which warnings about them are noted.
pub fn predicate() -> Functor {
    Functor::new(atom!("feature"), 3)
}

/// Why a task can have no features, if it cannot.
pub fn obstacle(task: &Task, language: &Language, proving: &ProofContext) -> Option<String> {
    let program = task.background.program();
    if proving.is_impure() {
        let is_impure = |&predicate: &Functor| {
            let reach = program.reach_of(predicate);
            reach.effects || reach.unknown_calls
        };
        let culprit = language.literals().map(|it| it.template.predicate).find(is_impure);
        let culprit = culprit.map(|it| ace::models::written(it).unwrap_or(it));
        let named = culprit.map(|it| format!(", but {it} may have some")).unwrap_or_default();
        return Some(format!("features need a background without side effects{named}"));
    }
    let examples = task.examples.positives.iter().chain(task.examples.negatives.iter());
    if let Some(open) = examples.map(Stored::term).find(|example| !example.is_ground()) {
        return Some(format!(
            "features need examples without variables, unlike {}",
            brief(program, open)
        ));
    }
    let is_ours = ace::has_our_aggregate(program);
    let place = program.location(Functor::new(atom!("aggregate"), 4)).filter(|_| !is_ours)?;
    Some(format!("features call ACE's aggregate/4, but {place} defines another; rename that"))
}
