//! Hornbeam: a Prolog engine with inductive logic programming built in.

pub mod builtins;
pub mod check;
pub mod cli;
pub mod commands;
pub mod cover;
mod embed;
pub mod engine;
pub mod evaluate;
pub mod learn;
pub mod model;
pub mod phase;
pub mod syntax;
pub mod task;
pub mod term;

pub use embed::{Answer, Answers, Datum, Engine, Error, Evaluation, Model, SavedModel};
pub use learn::Learner;
pub use task::Sign;
