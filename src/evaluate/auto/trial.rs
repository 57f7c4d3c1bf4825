//! How a candidate does on the inner folds.

use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::InnerCv;
use super::candidate::AutoCandidate;
use crate::engine::Interrupt;
use crate::evaluate::{TestedModel, train_each};
use crate::learn::Learnt;
use crate::learn::flat::{BinnedTable, TableLearner, TableModel};
use crate::model::{Error, Labels, ModelOutputs, ProofContext};

/// The most stages of a series.
const MOST_STAGES: usize = 50;
/// A stage is better than another if it takes this share off the loss.
const LEAST_GAIN: f64 = 0.002;
/// A probability is kept this far from 0, so that its logarithm is finite.
const LEAST_PROBABILITY: f64 = 1e-9;

/// A model in each fold, judged on the held-out examples.
pub struct StageResult {
    /// The scores of each entry in turn, if the candidate is additive.
    pub scores: Vec<f64>,
    /// The loss on each entry, likewise.
    pub losses: Vec<f64>,
    /// What each entry's mistake weighs, or its squared error.
    pub errors: Vec<f64>,
    /// The mean number of rules or leaves.
    pub size: f64,
}

pub struct CandidateTrial {
    pub candidate: AutoCandidate,
    /// Those that were finished. A relational learner has one at most.
    pub stages: Vec<StageResult>,
    /// Why there is none.
    pub fault: Option<String>,
    pub time: Duration,
    /// Whether its time ran out.
    pub is_late: bool,
    /// The model of the first fold, for when there is no time to learn from all the examples.
    pub fold_model: Option<Learnt>,
    /// The same for a candidate on the table, at its best stage.
    pub table_model: Option<TableModel>,
}

impl InnerCv<'_> {
    /// Tries a candidate for at most this long, and on a table for at most this much work.
    pub fn try_out(
        &self,
        candidate: AutoCandidate,
        (limit, work): (Duration, usize),
        proving: &ProofContext,
    ) -> Result<CandidateTrial, Error> {
        let started = Instant::now();
        let (task, deadline) = candidate.task(self.task, limit);
        let (mut models, mut table_model) = (Vec::new(), None);
        let stages = match candidate {
            AutoCandidate::Scorecard => {
                let width = self.loss.width();
                let row = |&(fold, at): &(usize, u32)| {
                    &self.trainings[fold].offsets[at as usize * width..][..width]
                };
                Ok(vec![self.stage(self.entries.iter().flat_map(row).copied().collect())])
            }
            AutoCandidate::OnTable(learner) => {
                let table =
                    self.table.as_ref().expect("there is no such candidate without a table");
                Ok(self.fit_stages(table, learner, (deadline.interrupt(), work), &mut table_model))
            }
            AutoCandidate::Relational(learner, _) => {
                // What a trial's own deadline stops is no news to the user.
                let (proving, take) = (&mut proving.afresh(&task), &mut |it| models.push(it));
                train_each(&task, self.cases, learner, &self.splits, proving, &mut |_| {}, take)
                    .map(|()| vec![self.judge(candidate, &models)])
            }
        };
        let fold_model = models.into_iter().next().map(|it| it.learnt);
        let (stages, fault) = match stages {
            Ok(stages) => (stages, None),
            Err(Error::Interrupted) => (Vec::new(), Some("it ran out of time".into())),
            Err(Error::Task(reason)) => (Vec::new(), Some(reason)),
            Err(error) => return Err(error),
        };
        let (time, is_late) = (started.elapsed(), deadline.has_passed());
        Ok(CandidateTrial { candidate, stages, fault, time, is_late, fold_model, table_model })
    }

    /// Fits stages in every fold until they stop getting better. Only the user's interrupt ends one early.
    fn fit_stages(
        &self,
        table: &BinnedTable,
        learner: TableLearner,
        (deadline, work): (&Interrupt, usize),
        best_model: &mut Option<TableModel>,
    ) -> Vec<StageResult> {
        let interrupt = self.task.background.interrupt();
        let trainings = &self.trainings[..self.splits.len()];
        let each: usize = trainings.iter().map(|it| table.stage_work(learner, self.loss, it)).sum();
        let most_stages = (work / each.max(1)).clamp(1, MOST_STAGES);
        let (width, most_rules) = (self.loss.width(), self.objective.most_rules as f64);
        table.with_fits(learner, &self.weighted, trainings, self.task.seed(), |folds| {
            let (mut stages, mut best) = (Vec::new(), (0, f64::INFINITY));
            loop {
                self.pool.install(|| {
                    folds.par_iter_mut().with_max_len(1).for_each(|it| it.advance(interrupt))
                });
                if interrupt.is_raised() && !stages.is_empty() {
                    return stages;
                }
                let row = |&(fold, at): &(usize, u32)| {
                    &folds[fold].scores()[at as usize * width..][..width]
                };
                let size = folds.iter().map(|it| it.size()).sum::<usize>() as f64;
                let stage = self.stage(self.entries.iter().flat_map(row).copied().collect());
                let (size, loss) = (size / folds.len() as f64, stage.losses.iter().sum::<f64>());
                if learner == TableLearner::Lasso && size > most_rules && !stages.is_empty() {
                    return stages;
                }
                if loss < best.1 * (1.0 - LEAST_GAIN) {
                    (best, *best_model) = ((stages.len(), loss), Some(folds[0].model()));
                }
                stages.push(StageResult { size, ..stage });
                let patience =
                    if let TableLearner::Ridge(_) = learner { 2 } else { 3 + best.0 / 5 };
                if stages.len() > best.0 + patience
                    || stages.len() == most_stages
                    || deadline.is_raised()
                {
                    return stages;
                }
            }
        })
    }

    /// The losses and the errors of some scores for the held-out examples.
    pub fn stage(&self, scores: Vec<f64>) -> StageResult {
        let rows = || self.entries.iter().zip(scores.chunks(self.loss.width()));
        let losses = rows().map(|(&(_, at), row)| self.loss.of(at as usize, row)).collect();
        let outputs =
            self.empty.outputs(rows().flat_map(|(_, row)| self.loss.widen(row)).collect());
        StageResult { errors: self.errors(&outputs, 0), losses, scores, size: 0.0 }
    }

    /// The errors in the outputs for the entries from `first` on.
    fn errors(&self, outputs: &ModelOutputs, first: usize) -> Vec<f64> {
        let error = |entry: usize| {
            let at = self.entries[first + entry].1 as usize;
            match self.loss.labels {
                Labels::Classes { of, .. } => {
                    f64::from(outputs.chosen[entry] != of[at]) * self.loss.weight(at)
                }
                Labels::Numbers { .. } => 2.0 * self.loss.of(at, outputs.row(entry)),
            }
        };
        (0..outputs.examples()).map(error).collect()
    }

    fn judge(&self, candidate: AutoCandidate, models: &[TestedModel]) -> StageResult {
        let each = || models.iter().map(|trained| &trained.predictions.outputs);
        let size = models.iter().map(|it| it.learnt.model.size()).sum::<usize>() as f64;
        let size = size / models.len() as f64;
        if candidate.is_additive() {
            let log = |probability: &f64| probability.max(LEAST_PROBABILITY).ln();
            let scores = |outputs: &ModelOutputs| match outputs.classes.len() {
                0 => outputs.values.clone(),
                2 => outputs.values.chunks(2).map(|pair| log(&pair[0]) - log(&pair[1])).collect(),
                _ => outputs.values.iter().map(log).collect(),
            };
            return StageResult { size, ..self.stage(each().flat_map(scores).collect()) };
        }
        let mut errors = Vec::new();
        for TestedModel { predictions, unanswered, .. } in models {
            let first = errors.len();
            errors.extend(self.errors(&predictions.outputs, first));
            // The saved theory will not have the guess that stands in for a missing answer.
            for entry in unanswered.iter().map(|place| first + place) {
                errors[entry] = self.loss.weight(self.entries[entry].1 as usize);
            }
        }
        StageResult { scores: Vec::new(), losses: Vec::new(), errors, size }
    }
}
