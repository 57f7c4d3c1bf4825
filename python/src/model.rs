//! Models, and models on loaded tables.

use std::path::PathBuf;

use hornbeam::{Error, Interrupt, Predictions};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::engine::Engine;
use crate::errors::{Result, warn_of};
use crate::job::Job;
use crate::predicates::LastException;
use crate::tables::Tables;
use crate::terms::{each_from_python, from_python};

/// A report's text, and its JSON.
pub type Report = (String, String);

/// The classes, each row's place among them as bytes of `int64`, and its values as bytes of `float64`.
type Outputs<'py> = (Vec<String>, Bound<'py, PyByteArray>, Bound<'py, PyByteArray>);

pub fn report(py: Python<'_>, report: hornbeam::Report) -> Result<Report> {
    warn_of(py, &report.warnings)?;
    Ok((report.to_string(), report.to_json().to_string()))
}

/// Numbers as NumPy reads them from a buffer.
pub fn float_bytes(py: Python<'_>, values: impl Iterator<Item = f64>) -> Bound<'_, PyByteArray> {
    PyByteArray::new(py, &values.flat_map(f64::to_ne_bytes).collect::<Vec<u8>>())
}

fn outputs(py: Python<'_>, predictions: Predictions) -> Result<Outputs<'_>> {
    warn_of(py, &predictions.warnings)?;
    let (classes, rows) = (predictions.classes(), 0..predictions.rows());
    let chosen = rows.clone().filter_map(|row| predictions.class(row));
    let chosen = chosen.filter_map(|class| classes.iter().position(|it| *it == class));
    let chosen: Vec<u8> = chosen.flat_map(|place| (place as i64).to_ne_bytes()).collect();
    let values = float_bytes(py, rows.flat_map(|row| predictions.values(row)).copied());
    Ok((classes, PyByteArray::new(py, &chosen), values))
}

#[pyclass(frozen, module = "hornbeam._native")]
pub struct Model {
    model: hornbeam::Model,
    last: LastException,
}

impl Model {
    pub fn of(py: Python<'_>, model: hornbeam::Model, last: LastException) -> Result<Model> {
        warn_of(py, &model.warnings)?;
        Ok(Model { model, last })
    }

    fn read(
        py: Python<'_>,
        read: impl FnOnce() -> std::result::Result<hornbeam::Model, Error> + Send,
    ) -> Result<Model> {
        Model::of(
            py,
            Job::serial(Interrupt::default()).run(py, || Ok(read()?))?,
            LastException::default(),
        )
    }

    fn run<T: Send>(
        &self,
        py: Python<'_>,
        threads: usize,
        work: impl FnOnce(&hornbeam::Model) -> std::result::Result<T, Error> + Send,
    ) -> Result<T> {
        let job = Job { interrupt: self.model.interrupt(), threads };
        self.last.restore(job.run(py, || Ok(work(&self.model)?)))
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> Result<Model> {
        Model::read(py, || hornbeam::Model::open(path))
    }

    #[staticmethod]
    fn parse(py: Python<'_>, text: &str) -> Result<Model> {
        Model::read(py, || text.parse())
    }

    fn text(&self, py: Python<'_>) -> Result<String> {
        self.run(py, 1, |it| Ok(it.to_string()))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> Result<()> {
        self.run(py, 1, |it| it.save(path))
    }

    fn summary(&self, py: Python<'_>, threads: usize) -> Result<Report> {
        report(py, self.run(py, threads, |it| it.summary())?)
    }

    fn target(&self, py: Python<'_>) -> Result<Option<(String, String, Vec<String>)>> {
        Ok(self.run(py, 1, |it| it.target())?.map(|it| (it.table, it.column, it.classes)))
    }

    fn to_sql(&self, py: Python<'_>, dialect: &str) -> Result<String> {
        Ok(report(py, self.run(py, 1, |it| it.to_sql_for(dialect.parse()?))?)?.0)
    }

    fn engine(&self, py: Python<'_>) -> Result<Engine> {
        Ok(Engine::of(self.run(py, 1, |it| it.engine())?, self.last.clone()))
    }

    fn predict_each<'py>(
        &self,
        py: Python<'py>,
        examples: &Bound<'_, PyAny>,
    ) -> Result<Outputs<'py>> {
        let examples = each_from_python(examples)?;
        outputs(py, self.run(py, 1, |it| it.predict_each(&examples))?)
    }

    fn explain(&self, py: Python<'_>, example: &Bound<'_, PyAny>) -> Result<Report> {
        let example = from_python(example)?;
        report(py, self.run(py, 1, |it| it.explain(&example, &[]))?)
    }

    fn test(&self, py: Python<'_>, files: Vec<PathBuf>) -> Result<Report> {
        let files: Vec<_> = files.iter().map(PathBuf::as_path).collect();
        report(py, self.run(py, 1, |it| it.test(hornbeam::ExampleSet::Files(&files)))?)
    }

    fn scorer(&self, py: Python<'_>, tables: &Tables, threads: usize) -> Result<Scorer> {
        let scorer = self.run(py, threads, |it| it.scorer(&tables.0))?;
        warn_of(py, &scorer.warnings)?;
        Ok(Scorer(scorer))
    }
}

#[pyclass(frozen, module = "hornbeam._native")]
pub struct Scorer(hornbeam::Scorer);

#[pymethods]
impl Scorer {
    fn predict<'py>(&self, py: Python<'py>, rows: &Tables, threads: usize) -> Result<Outputs<'py>> {
        let job = Job { interrupt: self.0.interrupt(), threads };
        outputs(py, job.run(py, || Ok(self.0.predict(&rows.0)?))?)
    }

    fn explain(&self, py: Python<'_>, rows: &Tables) -> Result<Vec<Report>> {
        let reports = Job::serial(self.0.interrupt()).run(py, || Ok(self.0.explain(&rows.0)?))?;
        reports.into_iter().map(|it| report(py, it)).collect()
    }
}
