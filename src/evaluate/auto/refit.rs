//! The chosen model, learnt from all the training examples.

use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;

use super::candidate::AutoCandidate;
use super::choice::BlendPart;
use super::trial::CandidateTrial;
use super::{InnerCv, learn_from, limited};
use crate::learn::flat::{TableLearner, TableModel};
use crate::learn::{Learnt, score_in_time};
use crate::model::{
    Ensemble, EnsembleKind, Error, Model, Predictions, ProofContext, TestImportance,
};
use crate::task::Task;

/// An ensemble, and the tests that matter in it.
type RankedEnsemble = (Ensemble, Vec<TestImportance>);

impl InnerCv<'_> {
    /// Learns the parts, each for at most this long, and adds them up. Also says whether there was
    /// too little time to learn all of them from all the examples.
    ///
    /// An inner fold's finished model is better than an unfinished one, so it takes the place of that.
    pub fn refit(
        &self,
        parts: &[BlendPart],
        trials: &mut [CandidateTrial],
        limit: Duration,
        proving: &mut ProofContext,
    ) -> Result<(Learnt, bool), Error> {
        let (mut members, mut is_cut_short) = (Vec::new(), false);
        for (part, sum) in parts.iter().zip(self.fit_on_table(parts, trials, limit)) {
            let trial = &mut trials[part.trial];
            if let Some(card) = self.scorecard.as_ref().filter(|_| trial.candidate.has_scorecard())
            {
                members.push((part.share, (card.clone(), Vec::new())));
            }
            let (AutoCandidate::OnTable(learner), Some(table)) = (trial.candidate, &self.table)
            else {
                continue;
            };
            is_cut_short |= sum.is_none();
            let Some(sum) = sum.or(trial.table_model.take()) else { continue };
            let family = if learner == TableLearner::Lasso {
                EnsembleKind::Weighted
            } else {
                EnsembleKind::Boost
            };
            let empty = Ensemble { family, ..self.empty.clone() };
            members.push((part.share, table.ensemble(&sum, &self.features, empty, self.loss)));
        }
        for part in parts {
            let candidate @ AutoCandidate::Relational(learner, _) = trials[part.trial].candidate
            else {
                continue;
            };
            let (mut task, _deadline) = candidate.task(self.task, limit);
            if candidate.is_additive() {
                // It must score the classes that the other parts do, though the subset may lack some.
                task.settings.classes.clone_from(&self.empty.classes);
            }
            let learnt = match self.task.background.interrupt().is_raised() {
                true => None,
                false => learn_from(&task, learner, self.subset, proving)?,
            };
            match learnt.filter(|it| !it.interrupted) {
                Some(Learnt { model: Model::Ensemble(ensemble), ranking, .. })
                    if candidate.is_additive() =>
                {
                    members.push((part.share, (ensemble, ranking)))
                }
                Some(learnt) => return Ok((learnt, is_cut_short)),
                None if members.is_empty() => {
                    let learnt = trials[part.trial].fold_model.take().expect("its trial ended");
                    return Ok((learnt, true));
                }
                None => {
                    members.iter_mut().for_each(|it| it.0 /= 1.0 - part.share);
                    is_cut_short = true;
                }
            }
        }
        Ok((self.add_up(members, proving)?, is_cut_short))
    }

    /// The weighted sum of some ensembles, scored on the training examples.
    fn add_up(
        &self,
        members: Vec<(f64, RankedEnsemble)>,
        proving: &mut ProofContext,
    ) -> Result<Learnt, Error> {
        let (mut ensemble, mut gains) = (self.empty.clone(), Vec::new());
        for (share, (mut member, ranking)) in members {
            member.scale(share);
            ensemble.family = member.family;
            ensemble.add(member);
            gains.extend(ranking.into_iter().map(|it| (it.test, it.share * share)));
        }
        let task = Task { examples: self.task.examples.select(self.subset), ..self.task.fork() };
        let (model, mut interrupted) = (Model::Ensemble(ensemble.clone()), false);
        let predictions = score_in_time(&task, &mut interrupted, |it| model.predict(it, proving))?;
        let none = || Predictions::new(ensemble.outputs(Vec::new()), self.loss.labels.select(&[]));
        let (training, ranking) =
            (predictions.unwrap_or_else(none).score(), TestImportance::by_gain(gains));
        let nodes = self.table.as_ref().map_or(0, |table| table.width());
        Ok(Learnt { ranking, nodes, interrupted, ..Learnt::new(model, training) })
    }

    /// For each part, its model on the table, if it is such a one and was finished.
    fn fit_on_table(
        &self,
        parts: &[BlendPart],
        trials: &[CandidateTrial],
        limit: Duration,
    ) -> Vec<Option<TableModel>> {
        let InnerCv { task, table, weighted: loss, pool, .. } = self;
        let (deadline, seed) = (limited(task, limit).1, task.seed());
        let (interrupt, all) = (task.background.interrupt(), &self.trainings[self.splits.len()..]);
        let fit = |&(candidate, stage): &(AutoCandidate, usize)| {
            let (AutoCandidate::OnTable(learner), Some(table), false) =
                (candidate, table, interrupt.is_raised())
            else {
                return None;
            };
            table.with_fits(learner, loss, all, seed, |only| {
                let is_finished = (0..=stage).all(|at| {
                    only[0].advance(interrupt);
                    !interrupt.is_raised() && (at == stage || !deadline.has_passed())
                });
                is_finished.then(|| only[0].model())
            })
        };
        let parts = parts.iter().map(|it| (trials[it.trial].candidate, it.stage)).collect_vec();
        pool.install(|| parts.par_iter().with_max_len(1).map(fit).collect())
    }
}
