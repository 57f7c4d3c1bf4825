//! Which candidates to keep, and how well that way of choosing does.

use itertools::Itertools;

use super::Study;
use super::trial::{Stage, Trial};
use crate::model::Labels;

/// The shares that a blend is dealt in.
const SHARES: usize = 4;
/// A class is rare if fewer than one example in this many has it.
const RARE: usize = 5;

/// A trial, one of its stages, and its share in the model.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Part {
    pub trial: usize,
    pub stage: usize,
    pub share: f64,
}

/// What a model is made of, and its error on each entry.
#[derive(Clone)]
pub struct Choice {
    pub parts: Vec<Part>,
    pub errors: Vec<f64>,
    /// A rare class that is never to be predicted, because doing so was no gain.
    pub shunned: Option<usize>,
}

fn total(values: &[f64], entries: &[usize]) -> f64 {
    entries.iter().map(|&entry| values[entry]).sum()
}

fn least<T>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> f64) -> Option<T> {
    items.map(|item| (key(&item), item)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1)
}

/// How much more one set of errors comes to than another, and the standard error of that.
fn excess(errors: &[f64], over: &[f64], entries: &[usize]) -> (f64, f64) {
    let differences = || entries.iter().map(|&entry| errors[entry] - over[entry]);
    let (sum, squares): (f64, f64) = (differences().sum(), differences().map(|it| it * it).sum());
    (sum, (squares - sum * sum / entries.len() as f64).max(0.0).sqrt())
}

impl Trial {
    /// The stage with the least loss on some entries, or with the least error if it has no loss.
    pub fn best(&self, entries: &[usize]) -> Option<(usize, &Stage)> {
        least(self.stages.iter().enumerate(), |(_, it)| {
            total(if it.losses.is_empty() { &it.errors } else { &it.losses }, entries)
        })
    }
}

impl Study<'_> {
    /// The choice that some of the entries lead to.
    pub fn choose(&self, trials: &[Trial], entries: &[usize]) -> Option<Choice> {
        let stages = trials.iter().enumerate().flat_map(|(trial, it)| {
            it.stages
                .iter()
                .enumerate()
                .map(move |(stage, its)| (Part { trial, stage, share: 1.0 }, its))
        });
        let alone = |(part, stage): (Part, &Stage)| Choice {
            parts: vec![part],
            errors: stage.errors.clone(),
            shunned: None,
        };
        let by_error = |(_, stage): &(Part, &Stage)| total(&stage.errors, entries);
        if self.task.settings.readable {
            // The smallest that is within a standard error of the best (Breiman and others 1984).
            let (_, best) = least(stages.clone(), by_error)?;
            let is_near = |(_, stage): &(Part, &Stage)| {
                let (excess, spread) = excess(&stage.errors, &best.errors, entries);
                excess <= spread
            };
            return least(stages.filter(is_near), |(_, stage)| stage.size).map(alone);
        }
        // Errors are a noisier guide than losses, so a learner without a loss must win clearly.
        let others = stages.filter(|(part, _)| !trials[part.trial].candidate.is_additive());
        match (self.blend(trials, entries), least(others, by_error).map(alone)) {
            (Some(blend), Some(other)) => {
                let (excess, spread) = excess(&blend.errors, &other.errors, entries);
                Some(if excess >= spread { other } else { blend })
            }
            (blend, other) => blend.or(other),
        }
    }

    /// Each share in turn goes to the trial that then leaves least loss (Caruana and others 2004).
    fn blend(&self, trials: &[Trial], entries: &[usize]) -> Option<Choice> {
        let additive = trials.iter().enumerate().filter(|(_, trial)| trial.candidate.is_additive());
        let best =
            additive.filter_map(|(at, trial)| Some((at, trial.best(entries)?))).collect_vec();
        let (mut taken, mut mean) = (Vec::new(), None::<Stage>);
        for count in 1..=SHARES {
            let with = |&(trial, (stage, added)): &(usize, (usize, &Stage))| {
                let pairs = mean.as_ref().unwrap_or(added).scores.iter().zip(&added.scores);
                let scores = pairs.map(|(mean, added)| mean + (added - mean) / count as f64);
                ((trial, stage), self.stage(scores.collect()))
            };
            let (next, stage) = least(best.iter().map(with), |it| total(&it.1.losses, entries))?;
            taken.push(next);
            mean = Some(stage);
        }
        let part =
            |(count, (trial, stage))| Part { trial, stage, share: count as f64 / SHARES as f64 };
        let parts = taken.into_iter().sorted().dedup_with_count().map(part).collect();
        let errors = mean?.errors;
        // On so few, a model that seems level with the majority is more often below it than above.
        let shunning = self.rare_class().filter(|(_, misses)| {
            let (excess, spread) = excess(misses, &errors, entries);
            excess <= spread
        });
        Some(match shunning {
            Some((class, errors)) => Choice { parts, errors, shunned: Some(class) },
            None => Choice { parts, errors, shunned: None },
        })
    }

    /// Of two classes one that is rare, and the errors of never predicting it, unless the user
    /// has said how to treat the classes.
    fn rare_class(&self) -> Option<(usize, Vec<f64>)> {
        let Labels::Classes { names, of } = self.loss.labels else { return None };
        let is_rare =
            |&class: &usize| RARE * of.iter().filter(|&&it| it == class).count() < of.len();
        let is_open = self.aims.cutoff.is_none() && self.aims.class_weights.is_none();
        let class = (0..2).find(is_rare).filter(|_| is_open && names.len() == 2)?;
        Some((class, self.entries.iter().map(|it| f64::from(of[it.1 as usize] == class)).collect()))
    }

    /// Each entry's error under the choice that the other folds lead to.
    ///
    /// The winner's own score would flatter it, since it won by that score.
    pub fn estimate(&self, trials: &[Trial]) -> Option<Vec<f64>> {
        let mut errors = Vec::new();
        for fold in 0..self.splits.len() {
            let (own, others): (Vec<usize>, Vec<usize>) =
                (0..self.entries.len()).partition(|&entry| self.entries[entry].0 == fold);
            let choice = self.choose(trials, &others)?;
            errors.extend(own.into_iter().map(|entry| choice.errors[entry]));
        }
        Some(errors)
    }
}
