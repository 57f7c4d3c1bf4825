//! Errors, panics and warnings as those of `hornbeam._errors`.

use std::panic::{self, AssertUnwindSafe};

use hornbeam::{Diagnostic, Error};
use pyo3::exceptions::{PyKeyboardInterrupt, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::terms;

const MODULE: &str = "hornbeam._errors";

/// Why some work that does not hold the interpreter gave no result.
pub enum Failure {
    Library(Error),
    Python(PyErr),
    Panic(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Library(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Failure {
        Failure::Python(error)
    }
}

pub type Result<T> = std::result::Result<T, Failure>;

/// An exception of one of the package's classes.
pub fn exception(
    py: Python<'_>,
    class: &str,
    message: &str,
    term: Option<&hornbeam::Datum>,
) -> PyErr {
    let make = || {
        let error = py.import(MODULE)?.call_method1(class, (message,))?;
        if let Some(term) = term {
            error.setattr("term", terms::to_python(py, term)?)?;
        }
        Ok(PyErr::from_value(error))
    };
    make().unwrap_or_else(|error| error)
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> PyErr {
        Python::attach(|py| match failure {
            Failure::Python(error) => error,
            Failure::Panic(message) => exception(py, "InternalError", &message, None),
            Failure::Library(error) => translated(py, &error),
        })
    }
}

fn translated(py: Python<'_>, error: &Error) -> PyErr {
    let message = error.to_string();
    let class = match error {
        Error::Exception { ball, .. } => return exception(py, "PrologError", &message, Some(ball)),
        Error::Interrupted => return PyKeyboardInterrupt::new_err(()),
        Error::Argument(_) => return PyValueError::new_err(message),
        Error::Type { .. } => return PyTypeError::new_err(message),
        // Python chooses the subclass, such as `FileNotFoundError`, by the error's kind.
        Error::Io { error, .. } => {
            return std::io::Error::new(error.kind(), message).into();
        }
        Error::Source(_) | Error::ModelFile(_) => "SourceError",
        Error::Exhausted => "BudgetError",
        Error::Task(_) => "TaskError",
        Error::Tables(_) => "TablesError",
        _ => "HornbeamError",
    };
    exception(py, class, &message, None)
}

/// Runs some work. A panic becomes an exception that `except Exception` catches, unlike PyO3's own.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Failure::Panic(format!("{text}; this is a fault in Hornbeam")))
    })
}

pub fn warn(py: Python<'_>, message: &str) -> PyResult<()> {
    py.import(MODULE)?.call_method1("warn", (message,)).map(drop)
}

pub fn warn_of(py: Python<'_>, warnings: &[Diagnostic]) -> PyResult<()> {
    warnings.iter().try_for_each(|it| match &it.location {
        Some(place) => warn(py, &format!("{place}: {}", it.message)),
        None => warn(py, &it.message),
    })
}
