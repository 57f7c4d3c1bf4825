//! Which candidates to keep, and how well that way of choosing does.

use itertools::Itertools;

use super::InnerCv;
use super::candidate::AutoCandidate;
use super::trial::{CandidateTrial, StageResult};
use crate::model::Labels;

/// The most models in a blend.
const MOST_PARTS: usize = 4;
/// A difference is clear if it is this many standard errors.
const CLEAR: f64 = 2.0;
/// In an imported task, a model joins the blend if it is within this many of the best.
const WIDE: f64 = 3.0;
/// So little accuracy is not worth more rules, however sure the difference is.
const NEGLIGIBLE: f64 = 0.002;
/// A class is rare if fewer than one example in this many has it.
const RARE: usize = 5;

/// A trial, one of its stages, and its share in the model.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct BlendPart {
    pub trial: usize,
    pub stage: usize,
    pub share: f64,
}

/// What a model is made of, and its error on each entry.
#[derive(Clone)]
pub struct Selection {
    pub parts: Vec<BlendPart>,
    pub errors: Vec<f64>,
    /// The scores of each entry in turn, if the parts are additive.
    pub scores: Vec<f64>,
    /// A rare class that is never to be predicted, because doing so was no gain.
    pub never_predicted: Option<usize>,
}

fn total(values: &[f64], entries: &[usize]) -> f64 {
    entries.iter().map(|&entry| values[entry]).sum()
}

fn least<T>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> f64) -> Option<T> {
    items.map(|item| (key(&item), item)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
}

/// The sum of some values, and its standard error.
pub fn summed(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let (count, sum, squares) = values
        .fold((0.0, 0.0, 0.0), |(count, sum, squares), value: f64| {
            (count + 1.0, sum + value, squares + value * value)
        });
    (sum, f64::max(squares - sum * sum / count, 0.0).sqrt())
}

impl CandidateTrial {
    /// The stage with the least loss on some entries, or with the least error if it has no loss.
    pub fn best(&self, entries: &[usize]) -> Option<(usize, &StageResult)> {
        least(self.stages.iter().enumerate(), |(_, it)| {
            total(if it.losses.is_empty() { &it.errors } else { &it.losses }, entries)
        })
    }
}

impl InnerCv<'_> {
    /// How much more one set of errors comes to than another, and the standard error of that.
    ///
    /// Where folds are groups of like examples, they can differ by more than their examples would.
    fn excess(&self, errors: &[f64], over: &[f64], entries: &[usize]) -> (f64, f64) {
        let difference = |&entry: &usize| errors[entry] - over[entry];
        let (sum, spread) = summed(entries.iter().map(difference));
        let mean = sum / entries.len() as f64;
        let folds = entries.chunk_by(|&a, &b| self.entries[a].0 == self.entries[b].0);
        let (_, between) =
            summed(folds.map(|fold| fold.iter().map(|it| difference(it) - mean).sum()));
        (sum, spread.max(between))
    }

    /// The choice that some of the entries lead to.
    pub fn choose(&self, trials: &[CandidateTrial], entries: &[usize]) -> Option<Selection> {
        let stages = trials.iter().enumerate().flat_map(|(trial, it)| {
            (0..).map(move |stage| BlendPart { trial, stage, share: 1.0 }).zip(&it.stages)
        });
        let alone = |(part, stage): (BlendPart, &StageResult)| Selection {
            parts: vec![part],
            errors: stage.errors.clone(),
            scores: stage.scores.clone(),
            never_predicted: None,
        };
        let by_error = |(_, stage): &(BlendPart, &StageResult)| total(&stage.errors, entries);
        if self.task.settings.auto.readable {
            // The smallest that is within a standard error of the best (Breiman and others 1984).
            let (_, best) = least(stages.clone(), by_error)?;
            let are_classes = matches!(self.loss.labels, Labels::Classes { .. });
            let negligible = if are_classes { NEGLIGIBLE * entries.len() as f64 } else { 0.0 };
            let is_near = |(_, stage): &(BlendPart, &StageResult)| {
                let (excess, spread) = self.excess(&stage.errors, &best.errors, entries);
                excess <= spread.max(negligible)
            };
            return least(stages.filter(is_near), |(_, stage)| stage.size).map(alone);
        }
        // Errors are a noisier guide than losses, so a learner without a loss must win clearly, or be perfect.
        let others = stages.filter(|(part, _)| !trials[part.trial].candidate.is_additive());
        match (self.blend(trials, entries), least(others, by_error).map(alone)) {
            (Some(blend), Some(other)) => {
                let (excess, spread) = self.excess(&blend.errors, &other.errors, entries);
                let wins = excess > CLEAR * spread || total(&other.errors, entries) == 0.0;
                Some(if wins { other } else { blend })
            }
            (blend, other) => blend.or(other),
        }
    }

    /// The mean of the additive trials that are as good as the best, and of any that clearly help.
    ///
    /// Weights that were fitted would follow the noise of a few examples.
    fn blend(&self, trials: &[CandidateTrial], entries: &[usize]) -> Option<Selection> {
        let additive = trials.iter().enumerate().filter(|(_, trial)| trial.candidate.is_additive());
        let mut ranked =
            additive.filter_map(|(at, it)| Some((at, it.best(entries)?))).collect_vec();
        let loss = |stage: &StageResult| total(&stage.losses, entries);
        ranked.sort_by(|(_, a), (_, b)| loss(a.1).total_cmp(&loss(b.1)));
        let &(trial, (stage, best)) = ranked.first()?;
        let (mut taken, mut mean) = (vec![(trial, stage)], self.stage(best.scores.clone()));
        for &(trial, (stage, added)) in &ranked[1..] {
            let (pairs, count) = (mean.scores.iter().zip(&added.scores), taken.len() as f64 + 1.0);
            let with =
                self.stage(pairs.map(|(mean, added)| mean + (added - mean) / count).collect());
            let (behind, spread) = self.excess(&added.losses, &best.losses, entries);
            let (gain, doubt) = self.excess(&mean.losses, &with.losses, entries);
            // Trees that search the background vary far more from one sample to the next.
            let is_on_table = !matches!(trials[trial].candidate, AutoCandidate::Relational(..));
            // What the inner folds of a database say is mostly noise, so its blend is wider.
            let is_near = match self.scorecard.is_some() {
                true => behind <= WIDE * spread || gain > 0.0,
                false => is_on_table && behind <= spread,
            };
            if taken.len() < MOST_PARTS && (is_near || gain > CLEAR * doubt) {
                taken.push((trial, stage));
                mean = with;
            }
        }
        let share = 1.0 / taken.len() as f64;
        let parts =
            taken.into_iter().map(|(trial, stage)| BlendPart { trial, stage, share }).collect();
        // A model that seems level with the majority is more often below it than above.
        let majority = self.rare_class().filter(|(_, misses)| {
            let (excess, spread) = self.excess(misses, &mean.errors, entries);
            excess <= CLEAR * spread
        });
        Some(match majority {
            Some((class, errors)) => {
                Selection { parts, errors, scores: mean.scores, never_predicted: Some(class) }
            }
            None => {
                Selection { parts, errors: mean.errors, scores: mean.scores, never_predicted: None }
            }
        })
    }

    /// Of two classes one that is rare, and the errors of never predicting it, unless the user
    /// has said how to treat the classes.
    fn rare_class(&self) -> Option<(usize, Vec<f64>)> {
        let Labels::Classes { names, of } = self.loss.labels else { return None };
        let is_rare =
            |&class: &usize| RARE * of.iter().filter(|&&it| it == class).count() < of.len();
        let is_open = self.objective.cutoff.is_none() && self.loss.class_weights.is_none();
        let class = (0..2).find(is_rare).filter(|_| is_open && names.len() == 2)?;
        Some((class, self.entries.iter().map(|it| f64::from(of[it.1 as usize] == class)).collect()))
    }

    /// Each entry's error and scores under the choice that the other folds lead to.
    ///
    /// The winner's own score would flatter it, since it won by that score.
    pub fn estimate(&self, trials: &[CandidateTrial]) -> Option<(Vec<f64>, Vec<f64>)> {
        let (mut errors, mut scores, width) = (Vec::new(), Vec::new(), self.loss.width());
        for fold in 0..self.splits.len() {
            if self.task.background.interrupt().is_raised() {
                return None;
            }
            let (own, others): (Vec<usize>, Vec<usize>) =
                (0..self.entries.len()).partition(|&entry| self.entries[entry].0 == fold);
            let choice = self.choose(trials, if others.is_empty() { &own } else { &others })?;
            errors.extend(own.iter().map(|&entry| choice.errors[entry]));
            scores.extend(
                own.iter()
                    .filter_map(|at| choice.scores.get(at * width..(at + 1) * width))
                    .flatten(),
            );
        }
        Some((errors, scores))
    }
}
