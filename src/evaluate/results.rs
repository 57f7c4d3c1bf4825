//! Everything that an experiment found, before any of it is summed up.

use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::serialized;
use super::shard::ShardFingerprint;
use crate::learn::Stopped;
use crate::model::{Error, Predictions};

/// What was to be done.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct ExperimentPlan {
    /// Whether it is reported as a comparison, and not as one learner's cross-validation.
    pub is_comparison: bool,
    /// The learners.
    pub names: Vec<String>,
    /// Whether numbers are predicted.
    pub is_numeric: bool,
    /// The class that precision, recall, commission and omission are about, if there is one.
    pub positive: Option<String>,
    /// One for each size of sample, from the smallest up, or one for all the folds.
    pub stages: Vec<SplitGroup>,
    /// What the training and test sets have in common, which may flatter the figures.
    pub warnings: Vec<String>,
}

/// Splits whose results are summed up together.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct SplitGroup {
    /// What they are, in words.
    pub description: String,
    /// The examples in each sample, unless they are folds.
    pub size: Option<usize>,
    /// Their numbers.
    pub splits: Range<usize>,
    /// How many make one repeat.
    pub round: usize,
    /// If their training sets overlap, the ratio of test examples to training examples.
    pub overlap: Option<f64>,
}

impl SplitGroup {
    /// The repeat that one of its runs belongs to, and the fold or sample in that, from 1.
    pub fn place(&self, run: &SplitResult) -> (usize, usize) {
        let at = run.split - self.splits.start;
        (at / self.round + 1, at % self.round + 1)
    }
}

/// One model, learnt and tested.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct SplitResult {
    /// Its learner, as a place among the plan's names.
    pub contestant: usize,
    /// On which split, counted from 0.
    pub split: usize,
    /// The examples that it was learnt from.
    pub train: usize,
    /// Its rules or leaves.
    pub size: usize,
    /// The time that learning took.
    pub seconds: f64,
    /// What it says of the test set.
    #[serde(with = "serialized")]
    pub predictions: Predictions,
}

/// The outcome of an experiment, or of one shard. It prints as the commands do.
#[derive(Clone, PartialEq, Debug, Serialize, Deserialize)]
pub struct CvResults {
    /// What was to be done.
    pub plan: ExperimentPlan,
    /// Which shard it is, if it is one.
    #[serde(rename = "shard")]
    pub(super) part: Option<ShardFingerprint>,
    /// Why it ended.
    pub stopped: Stopped,
    /// The proofs that were cut short, as `learn --json` lists them.
    pub cut_short: Vec<serde_json::Value>,
    /// The models that were finished, by learner and then by split.
    pub runs: Vec<SplitResult>,
}

impl CvResults {
    /// The learner and the split of each run that was to be made, in order.
    pub(super) fn due(&self) -> impl Iterator<Item = (usize, usize)> {
        let splits = self.plan.stages.last().map_or(0, |stage| stage.splits.end);
        let all = (0..self.plan.names.len()).cartesian_product(0..splits).enumerate();
        all.filter(|(at, _)| self.part.as_ref().is_none_or(|it| it.shard.has(*at))).map(|it| it.1)
    }

    /// A warning unless every model was learnt, and an error if it stopped before any was.
    pub fn shortfall(&self) -> Result<Option<String>, Error> {
        let Some(why) = self.stopped.cause() else { return Ok(None) };
        match (self.runs.len(), self.due().count()) {
            (0, total) => {
                Err(Error::Task(format!("{why} before any of the {total} models was finished")))
            }
            (done, total) => {
                Ok(Some(format!("{why}, so the figures are of {done} of the {total} models")))
            }
        }
    }
}
