//! What can go wrong, for a Rust caller.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Datum;
use crate::atom;
use crate::builtins::describe;
use crate::engine::{Machine, Stop};
use crate::syntax::Diagnostic;
use crate::term::Stored;
use crate::{model, tables};

/// Why a call of the library or of a registered predicate gave no result.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Prolog text could not be read or loaded. These are its errors and warnings.
    #[error("{}", .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))]
    Source(Vec<Diagnostic>),
    /// A goal raised an exception that nothing caught.
    #[error("{message}")]
    Exception {
        /// The term thrown.
        ball: Datum,
        /// The same in words, with the place when it is known.
        message: String,
    },
    /// A term is not of the kind that was asked for.
    #[error("expected {expected}, found {found}")]
    Type {
        /// The kind, as in Prolog's `type_error/2`.
        expected: &'static str,
        /// The term.
        found: Datum,
    },
    /// The budget of inferences was spent.
    #[error("the goal did not end within its budget of inferences")]
    Exhausted,
    /// The engine's [`Interrupt`](crate::Interrupt) was raised.
    #[error("interrupted")]
    Interrupted,
    /// A goal called `halt/1`. The process goes on.
    #[error("halt({0}) was called")]
    Halted(i32),
    /// The task cannot be learnt from, or does not fit the model.
    #[error("{0}")]
    Task(String),
    /// Tables could not be read or imported. The message names the place and the cause.
    #[error("{0}")]
    Tables(String),
    /// A text is not a model that Hornbeam can read.
    #[error("{0}")]
    ModelFile(Box<Diagnostic>),
    /// A model's file could not be read or written.
    #[error("{}: {error}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The cause.
        error: Arc<io::Error>,
    },
    /// A method was given something that it cannot use, such as the name of no variable.
    #[error("{0}")]
    Argument(String),
    /// A registered predicate's own failure. Prolog sees `error(system_error, context(_, Message))`.
    #[error("{0}")]
    Predicate(String),
}

/// Some diagnostics as warnings, unless one is an error.
pub(super) fn warnings(diagnostics: Vec<Diagnostic>) -> Result<Vec<Diagnostic>, Error> {
    match diagnostics.iter().any(Diagnostic::is_error) {
        true => Err(Error::Source(diagnostics)),
        false => Ok(diagnostics),
    }
}

impl Error {
    pub(super) fn io(path: &Path) -> impl Fn(io::Error) -> Error {
        move |error| Error::Io { path: path.into(), error: error.into() }
    }

    pub(super) fn of(machine: &Machine, stop: Stop) -> Error {
        let message = describe(machine, &stop);
        match stop {
            Stop::Thrown(thrown) => {
                Error::Exception { ball: Datum::of(thrown.ball.term()), message }
            }
            Stop::Exhausted => Error::Exhausted,
            Stop::Interrupted => Error::Interrupted,
            Stop::Halt(status) => Error::Halted(status),
        }
    }

    pub(super) fn of_tables(error: tables::Error) -> Error {
        Error::Tables(error.0)
    }

    pub(super) fn of_opening(error: model::PredictorOpenError) -> Error {
        match error {
            model::PredictorOpenError::Job(error) => Error::of_job(error),
            model::PredictorOpenError::Tables(error) => Error::of_tables(error),
        }
    }

    // A `From` would be public, and so would the type that it takes.
    pub(super) fn of_job(error: model::Error) -> Error {
        match error {
            model::Error::Task(reason) => Error::Task(reason),
            model::Error::Interrupted => Error::Interrupted,
            model::Error::Halt(status) => Error::Halted(status),
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        match error {
            Error::Exception { ball, .. } => Stop::throw(Stored::new(ball.term())),
            Error::Type { expected, found } => Stop::expected(expected, found.term()),
            Error::Exhausted => Stop::Exhausted,
            Error::Interrupted => Stop::Interrupted,
            Error::Halted(status) => Stop::Halt(status),
            _ => Stop::throw(Stored::build(|heap| {
                let context = [heap.var(), heap.string(&error.to_string())];
                let context = heap.compound(atom!("context"), &context);
                heap.compound(atom!("error"), &[atom!("system_error").into(), context])
            })),
        }
    }
}
