//! The engine: its program, its queries and its learners.

use std::path::PathBuf;
use std::time::Duration;

use hornbeam::{
    Datum, Diagnostic, Error, FeatureOptions, ImportOptions, LearnOptions, Limits, Sign, Signature,
};
use parking_lot::{Mutex, MutexGuard};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{Result, guarded, warn_of};
use crate::job::Job;
use crate::model::{Model, Report, report};
use crate::predicates::LastException;
use crate::tables::Tables;
use crate::terms::{each_from_python, from_python, to_python};

#[pyclass(frozen, module = "hornbeam._native")]
pub struct Engine {
    engine: Mutex<hornbeam::Engine>,
    last: LastException,
}

#[pyclass(module = "hornbeam._native")]
pub struct Cursor(Option<hornbeam::Cursor>);

impl Engine {
    pub fn of(engine: hornbeam::Engine, last: LastException) -> Engine {
        Engine { engine: engine.into(), last }
    }

    /// Waiting for the engine could never end, if it is waiting for the function that asks.
    fn lock(&self) -> PyResult<MutexGuard<'_, hornbeam::Engine>> {
        let busy = "the engine is busy; give each thread, and each registered function, a copy()";
        self.engine.try_lock().ok_or_else(|| PyRuntimeError::new_err(busy))
    }

    /// Does what takes no time and runs no goal.
    fn edit<T>(
        &self,
        work: impl FnOnce(&mut hornbeam::Engine) -> std::result::Result<T, Error>,
    ) -> Result<T> {
        guarded(|| Ok(work(&mut *self.lock()?)?))
    }

    fn run<T: Send>(
        &self,
        py: Python<'_>,
        threads: usize,
        work: impl FnOnce(&mut hornbeam::Engine) -> std::result::Result<T, Error> + Send,
    ) -> Result<T> {
        let engine = &mut *self.lock()?;
        self.last
            .restore(Job { interrupt: engine.interrupt(), threads }.run(py, || Ok(work(engine)?)))
    }

    fn load(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut hornbeam::Engine) -> std::result::Result<Vec<Diagnostic>, Error> + Send,
    ) -> Result<()> {
        Ok(warn_of(py, &self.run(py, 1, work)?)?)
    }
}

#[pymethods]
impl Engine {
    #[new]
    fn new() -> Engine {
        Engine::of(hornbeam::Engine::new(), LastException::default())
    }

    fn copy(&self) -> Result<Engine> {
        self.edit(|it| Ok(Engine::of(it.clone(), self.last.clone())))
    }

    fn consult(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        self.load(py, |it| it.consult(path))
    }

    fn consult_text(&self, py: Python<'_>, text: &str) -> Result<()> {
        self.load(py, |it| it.consult_text(text))
    }

    fn load_task(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        self.load(py, |it| it.load_task(path))
    }

    fn add_fact(&self, name: &str, args: &Bound<'_, PyAny>) -> Result<()> {
        let args = each_from_python(args)?;
        self.edit(|it| it.add_fact(name, args))
    }

    fn add_example(&self, is_positive: bool, name: &str, args: &Bound<'_, PyAny>) -> Result<()> {
        let (sign, args) =
            (if is_positive { Sign::Positive } else { Sign::Negative }, each_from_python(args)?);
        self.edit(|it| it.add_example(sign, name, args))
    }

    fn set(&self, name: &str, value: &Bound<'_, PyAny>) -> Result<()> {
        let value = from_python(value)?;
        self.edit(|it| it.set(name, value))
    }

    fn set_seed(&self, seed: u64) -> PyResult<()> {
        self.lock().map(|mut it| it.set_seed(seed))
    }

    fn set_limits(&self, inferences: Option<u64>, depth: Option<u32>) -> PyResult<()> {
        self.lock().map(|mut it| it.set_limits(Limits { inferences, depth }))
    }

    fn register(
        &self,
        name: &str,
        inputs: usize,
        outputs: usize,
        is_pure: bool,
        function: Py<PyAny>,
    ) -> Result<()> {
        let signature = Signature { inputs, outputs, is_pure };
        self.edit(|it| it.register_dynamic(name, signature, self.last.predicate(function)))
    }

    fn open(
        &self,
        py: Python<'_>,
        goal: &str,
        values: Vec<(String, Bound<'_, PyAny>)>,
    ) -> Result<Cursor> {
        let values = values.iter().map(|(name, value)| Ok((&**name, from_python(value)?)));
        let values: Vec<(&str, Datum)> = values.collect::<PyResult<_>>()?;
        self.run(py, 1, |it| Ok(Cursor(Some(it.open(goal, &values)?))))
    }

    fn advance<'py>(
        &self,
        py: Python<'py>,
        cursor: &mut Cursor,
    ) -> Result<Option<Bound<'py, PyDict>>> {
        let next = |it: &mut hornbeam::Engine| {
            cursor.0.as_mut().and_then(|cursor| it.advance(cursor)).transpose()
        };
        let Some(answer) = self.run(py, 1, next)? else { return Ok(None) };
        let values = PyDict::new(py);
        for (name, value) in answer.iter().filter(|it| !it.0.starts_with('_')) {
            values.set_item(name, to_python(py, value)?)?;
        }
        Ok(Some(values))
    }

    /// The garbage collector may call this while the engine is busy. Its next query then closes the cursor.
    fn close(&self, py: Python<'_>, cursor: &mut Cursor) -> Result<()> {
        let Some(mut cursor) = cursor.0.take().filter(|_| !self.engine.is_locked()) else {
            return Ok(());
        };
        self.run(py, 1, |it| {
            it.close(&mut cursor);
            Ok(())
        })
    }

    fn load_tables(
        &self,
        py: Python<'_>,
        tables: &Tables,
        options: Vec<(String, String)>,
        threads: usize,
    ) -> Result<Report> {
        let mut chosen = ImportOptions::default();
        for (name, text) in options {
            let fault = |why| {
                PyValueError::new_err(format!(
                    "{} cannot be {text:?}: {why}",
                    name.replace('-', "_")
                ))
            };
            chosen.set(&name, &text).map_err(fault)?;
        }
        report(py, self.run(py, threads, |it| it.load_tables(&tables.0, &chosen))?)
    }

    fn check(&self, py: Python<'_>) -> Result<Vec<String>> {
        Ok(self.run(py, 1, |it| it.check())?.iter().map(|it| it.diagnostic().to_string()).collect())
    }

    fn features(
        &self,
        py: Python<'_>,
        rules: usize,
        threads: usize,
    ) -> Result<(Vec<String>, Option<String>)> {
        let options = FeatureOptions { rules: Some(rules), ..Default::default() };
        let features = self.run(py, threads, |it| it.features(&options))?;
        warn_of(py, &features.warnings)?;
        Ok((features.names().map(String::from).collect(), features.to_standalone()))
    }

    fn learn(
        &self,
        py: Python<'_>,
        learner: Option<&str>,
        time_limit: Option<f64>,
        threads: usize,
        show: Py<PyAny>,
    ) -> Result<Model> {
        let time_limit = time_limit.map(Duration::try_from_secs_f64).transpose();
        let time_limit =
            time_limit.map_err(|why| PyValueError::new_err(format!("time_limit: {why}")))?;
        let options = LearnOptions { learner: learner.map(str::parse).transpose()?, time_limit };
        let (engine, latest) = (&mut *self.lock()?, Mutex::new((0, 0)));
        let learnt = Job { interrupt: engine.interrupt(), threads }.watch(
            py,
            || Ok(engine.learn_with(&options, &mut |it| *latest.lock() = (it.done, it.total))?),
            |py| {
                let latest = *latest.lock();
                show.call1(py, latest).map(drop)
            },
        );
        Model::of(py, self.last.restore(learnt)?, self.last.clone())
    }
}
