//! The chosen model, learnt from all the training examples.

use std::time::Duration;

use rayon::prelude::*;

use super::candidate::Candidate;
use super::choice::Part;
use super::trial::Trial;
use super::{Study, learn_from, limited};
use crate::learn::flat::Recipe;
use crate::learn::{Combined, Learnt};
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
            let (mut task, _deadline) = candidate.task(self.task, limit);
            if !candidate.is_additive() {
                return learn_from(&task, learner, self.subset, proving);
            }
            // It must score the classes that the other parts do, though the subset may lack some.
            task.settings.classes.clone_from(&self.blank.classes);
            if let Learnt::Ensemble(it) = learn_from(&task, learner, self.subset, proving)? {
                members.push((part.share, (it.ensemble, it.ranking)));
            }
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
        // Scoring is quick, and a model without its score is of no use.
        let mut task = Task { examples, ..self.task.fork() };
        task.background.set_interrupt(Default::default());
        let training = Model::Ensemble(ensemble.clone()).predict(&task, proving)?.score();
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
        let ((task, _deadline), seed) = (limited(task, limit), task.seed());
        let interrupt = task.background.interrupt();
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
