//! The chosen model, learnt from all the training examples.

use std::time::Duration;

use rayon::prelude::*;

use super::Study;
use super::candidate::Candidate;
use super::choice::Part;
use super::trial::Trial;
use crate::learn::ensemble::{Job, Kind, induce_each};
use crate::learn::flat::Recipe;
use crate::learn::{Combined, Deadline, Learnt, learn_each, tree};
use crate::model::{Ensemble, Error, Family, Model, Proving, Ranked};
use crate::task::Task;

/// An ensemble, and the tests that matter in it.
type Member = (Ensemble, Vec<Ranked>);

impl Study<'_> {
    /// Learns the parts, each for at most this long, and adds them up.
    pub fn refit(
        &self,
        (parts, trials): (&[Part], &[Trial]),
        limit: Duration,
        proving: &mut Proving,
    ) -> Result<Learnt, Error> {
        let mut members = self.fit_flat((parts, trials), limit);
        for part in parts {
            let candidate @ Candidate::Relational(learner, _) = trials[part.trial].candidate else {
                continue;
            };
            let (task, _deadline) = candidate.task(self.task, limit);
            if parts.len() == 1 && !candidate.is_additive() {
                let (method, subsets) = (learner.into(), std::slice::from_ref(self.subset));
                return Ok(learn_each(&task, method, subsets, proving, &mut |_| {})?
                    .swap_remove(0)
                    .0);
            }
            // With the labels of the whole task it has the classes that the other parts have.
            let job = Job { kind: Kind::Boost, settings: &task.settings, examples: &self.examples };
            let learnt = induce_each(&task, &tree::dataset(&task)?, &[job], proving, &mut |_| {})?;
            members.extend(learnt.into_iter().filter_map(|learnt| match learnt {
                Learnt::Ensemble(it) => Some((part.share, (it.ensemble, it.ranking))),
                _ => None,
            }));
        }
        let (mut ensemble, mut gains) = (self.blank.clone(), Vec::new());
        for (share, (mut member, ranking)) in members {
            member.scale(share);
            ensemble.family = member.family;
            ensemble.add(member);
            gains.extend(ranking.into_iter().map(|it| (it.test, it.share * share)));
        }
        let ranking = Ranked::by_gain(gains);
        let examples = self.task.examples.select(self.subset);
        let model = Model::Ensemble(ensemble);
        // Scoring is quick, and a model without its score is of no use.
        let mut task = Task { examples, ..self.task.fork() };
        task.background.set_interrupt(Default::default());
        let training = model.predict(&task, proving)?.score();
        let Model::Ensemble(ensemble) = model else { unreachable!("it was made so above") };
        let nodes = self.flat.as_ref().map_or(0, |flat| flat.width());
        Ok(Learnt::Ensemble(Combined { ensemble, training, ranking, nodes, interrupted: false }))
    }

    /// The parts that are models on the table, each after its share.
    fn fit_flat(
        &self,
        (parts, trials): (&[Part], &[Trial]),
        limit: Duration,
    ) -> Vec<(f64, Member)> {
        let Study { task, flat, loss, blank, pool, .. } = self;
        let outer = Some(task.background.interrupt()).filter(|outer| !outer.is_raised());
        let ((interrupt, _deadline), seed) = (Deadline::within(outer, limit), task.seed());
        let all = [self.places(self.subset)];
        let fit = |part: &Part| {
            let (Candidate::Flat(recipe), Some(flat)) = (trials[part.trial].candidate, flat) else {
                return None;
            };
            let sum = flat.with_series(recipe, (loss, &all), seed, |only| {
                let is_due = |&at: &usize| at == 0 || !interrupt.is_raised();
                (0..=part.stage).take_while(is_due).for_each(|_| only[0].advance());
                only[0].sum()
            });
            let family = if recipe == Recipe::Lasso { Family::Weighted } else { Family::Boost };
            Some((part.share, sum.into_ensemble(flat, Ensemble { family, ..blank.clone() }, loss)))
        };
        pool.install(|| parts.par_iter().with_max_len(1).filter_map(fit).collect())
    }
}
