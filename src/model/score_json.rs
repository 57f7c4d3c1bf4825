//! Scores as JSON.

use serde_json::{Value as Json, json};

use super::{BinaryConfusion, PredictionScore, Predictions, RegressionErrors};
use crate::syntax::{self, Ops, WriteOptions};
use crate::term::Value;

/// A class as plain text, without Prolog's quotes.
pub fn class_name(class: Value) -> String {
    syntax::write(class.term(), &Ops::default(), &WriteOptions::plain())
}

impl BinaryConfusion {
    /// The counts and the rates.
    pub fn to_json(self) -> Json {
        let mut scores = json!(self);
        scores["accuracy"] = json!(self.accuracy());
        scores["commission"] = json!(self.commission());
        scores["omission"] = json!(self.omission());
        scores
    }
}

impl PredictionScore {
    /// The matrix and the rates, or the errors. A figure that is undefined is `null`.
    pub fn to_json(&self) -> Json {
        let mut figures = match self {
            PredictionScore::Classes(matrix) => {
                let positive = self.confusion().map(BinaryConfusion::to_json);
                let mut figures =
                    positive.unwrap_or_else(|| json!({"accuracy": matrix.accuracy()}));
                figures["classes"] = matrix.classes.iter().map(|&it| class_name(it)).collect();
                figures["matrix"] = json!(matrix.counts);
                if let Some(ranking) = matrix.ranking {
                    figures["auc"] = json!(ranking.auc);
                    figures["average_precision"] = json!(ranking.average_precision);
                }
                figures
            }
            PredictionScore::Numbers(targets) if targets.len() == 1 => {
                json!(RegressionErrors::of(&targets[0]))
            }
            PredictionScore::Numbers(targets) => {
                json!({"targets": targets.iter().map(|it| RegressionErrors::of(it)).collect::<Vec<_>>()})
            }
        };
        figures["examples"] = json!(self.examples());
        figures
    }
}

impl Predictions {
    /// Their score as JSON, with the AUC if they are of classes.
    pub fn figures(&self) -> Json {
        let mut figures = self.score().to_json();
        if !self.outputs.classes.is_empty() {
            figures["auc"] = json!(self.auc());
        }
        figures
    }
}
