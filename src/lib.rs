//! Hornbeam: a Prolog engine with inductive logic programming built in.

mod api;
mod builtins;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod commands;
mod cover;
mod embed;
mod engine;
mod evaluate;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod learn;
mod model;
mod options;
mod phase;
mod report;
mod syntax;
mod tables;
mod task;
mod term;

pub use api::Learner;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as command_line;
pub use embed::{Answer, Answers, Datum, Engine, Error, Evaluation, Model, SavedModel};
pub use task::Sign;
