//! Features of new rows.

use hornbeam::Interrupt;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::errors::{Result, warn_of};
use crate::job::Job;
use crate::model::float_bytes;
use crate::tables::Tables;

#[pyclass(frozen, module = "hornbeam._native")]
pub struct FeatureExtractor(hornbeam::FeatureExtractor);

#[pymethods]
impl FeatureExtractor {
    #[new]
    fn new(py: Python<'_>, definitions: &str, tables: &Tables, threads: usize) -> Result<Self> {
        let job = Job { interrupt: Interrupt::default(), threads };
        let extractor =
            job.run(py, || Ok(hornbeam::FeatureExtractor::new(definitions, &tables.0)?))?;
        warn_of(py, &extractor.warnings)?;
        Ok(FeatureExtractor(extractor))
    }

    fn extract<'py>(
        &self,
        py: Python<'py>,
        rows: &Tables,
        threads: usize,
    ) -> Result<Bound<'py, PyByteArray>> {
        let job = Job { interrupt: self.0.interrupt(), threads };
        let features = job.run(py, || Ok(self.0.extract(&rows.0)?))?;
        warn_of(py, &features.warnings)?;
        Ok(float_bytes(py, features.rows().flatten()))
    }
}
