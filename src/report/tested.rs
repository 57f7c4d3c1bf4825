//! The report on a saved model's predictions for labelled examples.

use serde_json::{Value as Json, json};

use super::words::{self, ModelListing};
use crate::model::{
    ClauseLayout, Error, Model, ModelWords, Predictions, Predictor, number, performance,
};
use crate::tables::SignLabels;

impl Predictor {
    /// A model over tables with its rules' covers and its scores, or else [`Predictor::prolog_performance`].
    pub fn performance(&mut self, predictions: &Predictions) -> Result<String, Error> {
        let Some(words) = ModelWords::of(&self.model, self.task.background.program()) else {
            return Ok(self.prolog_performance(predictions));
        };
        let covers = self.model.covers(&self.task, &mut self.proving)?;
        let scores = words::scores(self.set(), &predictions.score(), &words);
        Ok(format!("{}\n{scores}", ModelListing::new(&self.model, &covers, &words)))
    }

    /// Its scores, laid out as Aleph or Tilde does.
    pub fn prolog_performance(&self, predictions: &Predictions) -> String {
        let score = predictions.score();
        let auc = predictions.auc().map(number);
        let report = match (&self.model, score.confusion()) {
            (Model::Rules(_), Some(confusion)) => {
                let set = if self.is_training { "Training" } else { "Test" };
                let auc = auc.map(|auc| format!("AUC = {auc}\n"));
                ClauseLayout::performance(set, confusion) + &auc.unwrap_or_default()
            }
            _ => {
                let set = if self.is_training { "Training" } else { "Testing" };
                let auc = auc.map(|auc| format!("    AUC: {auc}\n"));
                performance(set, Some(&score)) + &auc.unwrap_or_default()
            }
        };
        SignLabels::above(report, self.task.background.program())
    }

    /// Its scores as JSON.
    pub fn performance_json(&self, predictions: &Predictions) -> Json {
        let (accuracy, figures) = (predictions.score().accuracy(), predictions.figures());
        let mut result = json!({"accuracy": accuracy, "set": self.set(), "test": figures});
        if let Some(words) = ModelWords::of(&self.model, self.task.background.program()) {
            super::json::name_classes(&mut result["test"], &words);
        }
        if let Some(legend) = SignLabels::of(self.task.background.program()) {
            result["positive"] = json!(legend.positive);
        }
        result
    }
}
