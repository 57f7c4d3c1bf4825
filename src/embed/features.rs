//! Examples as a table.

use super::{Engine, Error, error};
use crate::api::FeatureOptions;
use crate::builtins::collect_diagnostics;
use crate::learn::matrix::FeatureMatrix;
use crate::syntax::Diagnostic;

/// A table with a row for each example and a column for each feature.
pub struct Features {
    /// What was noticed on the way.
    pub warnings: Vec<Diagnostic>,
    sheet: FeatureMatrix,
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
        let (sheet, problems) = collect_diagnostics(&mut self.machine, |m| options.sheet(m, task));
        Ok(Features { warnings: error::warnings(problems)?, sheet: sheet.map_err(Error::of_job)? })
    }
}

impl Features {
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
}
