//! Hornbeam: a Prolog engine with inductive logic programming built in.
//!
//! An [`Engine`] answers queries, and learns a [`Model`] from a task or from [`Tables`].

// Nothing private may be reachable through a public field, method or trait.
#![cfg_attr(not(feature = "internals"), warn(unnameable_types))]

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
mod measure;
mod model;
mod options;
mod phase;
mod report;
mod syntax;
mod tables;
mod task;
mod term;

pub use api::{FeatureOptions, Learner};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as command_line;
pub use embed::{
    Answer, Answers, Contestant, Cursor, Datum, Engine, Error, ExampleSet, FeatureExtractor,
    Features, LearnOptions, Model, Outputs, Predictions, Progress, Report, Scorer, Signature,
    TableTarget,
};
pub use engine::{Interrupt, Limits};
pub use evaluate::{Protocol, Resampling, Shard};
pub use model::sql::Dialect;
pub use syntax::{Diagnostic, Encoding, Location, Severity};
pub use tables::{
    ColumnType, DateOrder, Decimal, Delimiter, ImportOptions, ReadOptions, TableValue, Tables,
    ValueType,
};
pub use task::{Finding, Flaw, Sign};
use term::atom;
