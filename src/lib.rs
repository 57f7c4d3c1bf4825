//! Hornbeam: a Prolog engine with inductive logic programming built in.

pub mod api;
pub mod builtins;
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
pub mod commands;
pub mod cover;
mod embed;
pub mod engine;
pub mod evaluate;
pub mod learn;
pub mod model;
pub mod options;
pub mod phase;
pub mod report;
pub mod syntax;
pub mod task;
pub mod term;

pub use api::Learner;
pub use embed::{Answer, Answers, Datum, Engine, Error, Evaluation, Model, SavedModel};
pub use task::Sign;
