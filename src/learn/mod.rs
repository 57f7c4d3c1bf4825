//! The learners. They know nothing of files or terminals: they take a task and return values.
//!
//! Each implements [`Algorithm`], and gives a [`Learnt`].

pub mod additive;
pub mod beam;
pub mod ensemble;
pub mod features;
pub mod flat;
pub mod foil;
pub mod genetic;
pub mod linear;
pub mod loss;
pub mod objective;
pub mod rules;
pub mod tree;

mod algorithm;
mod boosting;
mod classes;
mod deadline;
mod each;
mod entropy;
mod learnt;
mod refine;
mod top_down;

pub use algorithm::{Algorithm, TrainingSets, Units};
pub(crate) use classes::as_modes;
pub use deadline::{Deadline, LAST_FIT, score_in_time};
pub use learnt::{Learnt, Note, Stopped};
pub use rules::{Event, Watcher};

use crate::task::Task;

/// The learner that a task's files were written for.
pub fn native_to(task: &Task) -> &'static dyn Algorithm {
    match task.settings.tree_type {
        _ if task.is_labelled() => &tree::Tilde,
        Some(_) => &tree::aleph::AlephTree::UNADVISED,
        None => &rules::InverseEntailment,
    }
}
