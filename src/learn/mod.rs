//! The learners. They know nothing of files or terminals: they take a task and return values.
//!
//! Each implements [`Algorithm`], and gives a [`Learnt`]. The private modules are what they share.

pub mod additive;
pub mod beam;
pub mod ensemble;
pub mod features;
pub mod flat;
pub mod foil;
pub mod genetic;
pub mod linear;
pub mod loss;
pub mod matrix;
pub mod measures;
pub mod objective;
mod on_measures;
pub mod optimal;
pub mod rules;
pub mod scorecard;
pub mod tree;

mod algorithm;
mod answer_term;
mod boosting;
mod classes;
mod clause_score;
mod deadline;
mod derived_negatives;
mod each;
mod entropy;
mod error_estimate;
mod event;
mod findings;
mod good_clauses;
mod hooks;
mod lazy;
mod learnt;
mod limits;
mod literal_pool;
mod mode_induction;
mod problem;
mod prune_rules;
mod refine;
mod schedule;
mod top_down;

pub use algorithm::{Algorithm, Folds, HoldOutUnits};
pub(crate) use classes::as_modes;
pub use clause_score::{ClauseLabel, Hypothesis};
pub use deadline::{Deadline, LAST_FIT, score_in_time};
pub use derived_negatives::derive_negatives;
pub use event::{AcceptableClause, Event, Watcher};
pub use findings::{PosOnlySample, RejectedClause, SearchFindings, TiedClauses, UncoveredPositive};
pub use good_clauses::GoodClauses;
pub use hooks::SaturatedSeed;
pub use learnt::{Learnt, ReportNote, Stopped};
pub use limits::SettingChange;
pub use mode_induction::induce_modes;
pub use on_measures::OnMeasures;
pub(crate) use {mode_induction::values_of, problem::RuleProblem};

use crate::task::Task;
use answer_term::AnswerTerm;
use clause_score::{ClauseScore, ClauseScorer};
use literal_pool::{InOutVars, LiteralId, LiteralInterner, PooledClause, PooledLiteral, with};
use problem::{RandomStream, Seed};
use {
    error_estimate::error_rate, good_clauses::FeatureQuota, hooks::UserHooks, lazy::LazyEvaluator,
};
use {limits::SearchLimit, prune_rules::needed, schedule::TargetPass};

/// The learner that a task's files were written for.
pub fn native_to(task: &Task) -> &'static dyn Algorithm {
    match task.settings.tree_type {
        _ if task.is_labelled() => &tree::Tilde,
        _ if task.bias.popper.is_some() => &optimal::Optimal,
        Some(_) => &tree::aleph::AlephTree::UNADVISED,
        None => &rules::InverseEntailment,
    }
}
