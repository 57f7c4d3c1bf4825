//! What each rule of a model contributes: how much worse the model does without it.

use super::{
    EnsembleKind, Error, Model, PredictionScore, Predictions, ProofContext, RegressionErrors, Tree,
};
use crate::task::Task;

/// A model with more rules than this is not read rule by rule.
const MOST_RULES: usize = 60;

impl Predictions {
    /// The AUC or, for numbers, the squared correlation. Neither minds a shift of all predictions,
    /// as the loss of a weighted rule brings.
    fn discrimination(&self) -> Option<f64> {
        let PredictionScore::Numbers(targets) = self.score() else { return self.auc() };
        let each = targets.iter().map(|it| RegressionErrors::of(it).pearson.unwrap_or(0.0).powi(2));
        Some(each.sum::<f64>() / targets.len() as f64)
    }
}

impl Model {
    /// For each rule, in the order of the clauses, the AUC or squared correlation on a task's
    /// examples that is lost without it. It is empty for trees, and if there is no such figure.
    pub fn contributions(&self, task: &Task, proving: &ProofContext) -> Result<Vec<f64>, Error> {
        let score = |model: &Model| match model.predict(task, &mut proving.fork()) {
            Ok(predictions) => Ok(predictions.discrimination()),
            // A recursive rule may not work without the others.
            Err(Error::Task(_)) => Ok(None),
            Err(error) => Err(error),
        };
        let count = if self.size() <= MOST_RULES { usize::MAX } else { 0 };
        let models: Vec<Model> = (0..count).map_while(|at| self.without(at)).collect();
        let Some(whole) = models.first().map(|_| score(self)).transpose()?.flatten() else {
            return Ok(Vec::new());
        };
        let losses = models.iter().map(|it| Ok(score(it)?.map(|less| whole - less)));
        Ok(losses.collect::<Result<Option<Vec<f64>>, Error>>()?.unwrap_or_default())
    }

    /// The model without one of its rules, if it has that many. A list's default is no rule.
    fn without(&self, rule: usize) -> Option<Model> {
        let mut model = self.clone();
        match &mut model {
            Model::Rules(it) if rule < it.covers.len() => {
                it.theory.rules.remove(rule);
                it.covers.remove(rule);
            }
            Model::List(list) => {
                let mut splits = (0..).zip(&list.nodes).filter(|it| it.1.split.is_some());
                let (at, node) = splits.nth(rule)?;
                list.nodes[at] = list.nodes[node.split.as_ref()?.branches[1]].clone();
                *list = Tree::new(list.target.clone(), list.classes.clone(), &list.nodes);
            }
            Model::Ensemble(it) if it.family == EnsembleKind::Weighted => {
                match rule.checked_sub(it.members.len()) {
                    None => drop(it.members.remove(rule)),
                    Some(term) if term < it.terms.len() => drop(it.terms.remove(term)),
                    Some(_) => return None,
                }
            }
            _ => return None,
        }
        Some(model)
    }
}
