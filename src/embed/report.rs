//! The results of jobs, as data that belongs to no engine.

use std::fmt;

use serde_json::Value as Json;

use crate::model::PredictionTable;
use crate::syntax::Diagnostic;

/// What a job found. It prints as the job's command does.
#[derive(Clone, Debug)]
pub struct Report {
    /// What was noticed on the way, such as folds that share entities.
    pub warnings: Vec<Diagnostic>,
    text: String,
    json: Json,
}

impl Report {
    pub(super) fn new(text: impl ToString, json: Json, warnings: Vec<Diagnostic>) -> Report {
        Report { warnings, text: text.to_string(), json }
    }

    /// The same as one object, with the keys of the command's `--json`.
    pub fn to_json(&self) -> Json {
        self.json.clone()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// What a model says of some examples, with a row for each.
#[derive(Clone, Debug)]
pub struct Predictions {
    /// What was noticed on the way, such as a category that the training tables did not have.
    pub warnings: Vec<Diagnostic>,
    pub(crate) table: PredictionTable,
}

impl Predictions {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.table.examples.len()
    }

    /// What names a row's example: the columns of its key, or its arguments besides the label.
    pub fn key(&self, row: usize) -> Vec<String> {
        self.table.arguments(row).map(|field| field.text().into()).collect()
    }

    /// The classes, in the order of their probabilities. A model of numbers has none.
    pub fn classes(&self) -> Vec<String> {
        self.table.classes()
    }

    /// The class that is predicted for a row, unless the model predicts numbers.
    pub fn class(&self, row: usize) -> Option<String> {
        self.table.class(row).map(|field| field.text().into())
    }

    /// A row's probability of each class, or the numbers that are predicted for it.
    pub fn values(&self, row: usize) -> &[f64] {
        self.table.outputs.row(row)
    }

    /// The table that `hornbeam predict` prints.
    pub fn to_csv(&self) -> String {
        self.table.to_csv()
    }

    /// The same as one object.
    pub fn to_json(&self) -> Json {
        self.table.to_json()
    }
}
