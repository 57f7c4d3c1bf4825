//! Python functions as predicates.

use std::sync::Arc;

use hornbeam::{Datum, Error, Outputs};
use parking_lot::Mutex;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::errors::{Failure, Result};
use crate::terms;

/// The last exception that a function raised, with the words in which Prolog was told of it.
#[derive(Clone, Default)]
pub struct LastException(Arc<Mutex<Option<(String, PyErr)>>>);

impl LastException {
    fn keep(&self, py: Python<'_>, error: PyErr) -> Error {
        let message = error.value(py).repr().map_or("an exception".into(), |it| it.to_string());
        let _earlier = self.0.lock().replace((message.clone(), error));
        Error::Predicate(message)
    }

    /// A job's result, with the function's own exception if that is what ended it.
    pub fn restore<T>(&self, result: Result<T>) -> Result<T> {
        let Err(Failure::Library(error)) = &result else { return result };
        // Answers are drawn one ahead, so it may have been raised in an earlier job.
        let last = self.0.lock().take_if(|(words, _)| error.to_string().contains(&**words));
        last.map_or(result, |(_, raised)| Err(raised.into()))
    }

    /// A predicate that calls a function, which gives an iterator of the outputs of each answer.
    pub fn predicate(
        &self,
        function: Py<PyAny>,
    ) -> impl Fn(Vec<Datum>) -> std::result::Result<Outputs, Error> + use<> {
        let last = self.clone();
        move |inputs| {
            let call = |py: Python<'_>| {
                let inputs = inputs.iter().map(|it| terms::to_python(py, it));
                let inputs = PyTuple::new(py, inputs.collect::<PyResult<Vec<_>>>()?)?;
                Ok(function.bind(py).call1(inputs)?.try_iter()?.unbind())
            };
            let answers = Python::attach(|py| call(py).map_err(|error| last.keep(py, error)))?;
            let last = last.clone();
            let next = move |py: Python<'_>| {
                let outputs =
                    answers.bind(py).clone().next()?.and_then(|it| terms::each_from_python(&it));
                Some(outputs.map_err(|error| last.keep(py, error)))
            };
            Ok(Box::new(std::iter::from_fn(move || Python::attach(&next))))
        }
    }
}
