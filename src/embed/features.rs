//! Examples as a table.

use super::{Engine, Error, error};
use crate::api::FeatureOptions;
use crate::builtins::collect_diagnostics;
use crate::learn::matrix::FeatureMatrix;
use crate::syntax::Diagnostic;
use crate::tables::Schema;
use crate::task::Task;

/// A table with a row for each example and a column for each feature.
pub struct Features {
    /// What was noticed on the way.
    pub warnings: Vec<Diagnostic>,
    sheet: FeatureMatrix,
    /// The tables that they are of, if the task was imported.
    schema: Option<Schema>,
}

impl Engine {
    /// The features of the examples, as `hornbeam features` gives them.
    ///
    /// ```
    /// let mut engine = hornbeam::Engine::new();
    /// engine.load_task("examples/trains/trains")?;
    /// let features = engine.features(&Default::default())?;
    /// let wagons = features.names().position(|name| name == "count_has_wagon").unwrap();
    /// assert!(features.rows().all(|row| row[wagons] >= 1.0));
    /// # Ok::<(), hornbeam::Error>(())
    /// ```
    pub fn features(&mut self, options: &FeatureOptions) -> Result<Features, Error> {
        let task = self.task()?;
        let (sheet, problems) =
            collect_diagnostics(&mut self.machine, |m| options.sheet(m, task.fork()));
        let warnings = error::warnings(problems)?;
        Features::new(sheet.map_err(Error::of_job)?, &task, warnings)
    }
}

impl Features {
    pub(super) fn new(
        sheet: FeatureMatrix,
        task: &Task,
        warnings: Vec<Diagnostic>,
    ) -> Result<Features, Error> {
        let schema = Schema::of(task.background.program()).map_err(Error::of_tables)?;
        Ok(Features { warnings, sheet, schema })
    }

    /// The name of each feature.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.sheet.definitions.named.keys().map(String::as_str)
    }

    /// Each example's features. A missing value is NaN.
    pub fn rows(&self) -> impl Iterator<Item = Vec<f64>> {
        self.sheet.rows()
    }

    /// The examples, their features and their labels.
    pub fn to_csv(&self) -> String {
        self.sheet.to_csv()
    }

    /// The same as one object, with each feature's definition.
    pub fn to_json(&self) -> serde_json::Value {
        self.sheet.to_json(true)
    }

    /// The definitions, as the file that [`FeatureOptions::using`] takes.
    pub fn to_prolog(&self) -> String {
        self.sheet.definitions.to_prolog()
    }

    /// If they are of tables, the definitions with the schema, for a [`FeatureExtractor`](super::FeatureExtractor).
    pub fn to_standalone(&self) -> Option<String> {
        Some(format!("{}\n{}", self.to_prolog(), self.schema.as_ref()?.text()))
    }
}
