//! `scorecard`: the most accurate model that a person can read, and an estimate of how accurate.
//!
//! Inner folds say whether terms that are less than sure help, and give the estimate. They repeat the
//! whole search, so that no held-out label has had a part in the features that they use.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::IteratorRandom;
use rand_chacha::ChaCha8Rng;

use super::estimate::Estimate;
use super::{EvaluationSet, inner};
use crate::learn::loss::Loss;
use crate::learn::measures::{Budget, FeaturePool, FeatureSource};
use crate::learn::objective::Objective;
use crate::learn::scorecard::{self, STRICTNESS, ScorecardLimits, ScorecardPath};
use crate::learn::{Algorithm, Event, Folds, Learnt, Watcher};
use crate::measure::Precision;
use crate::model::{EnsembleKind, Error, Labels, Predictions, ProofContext};
use crate::task::{ExampleSubset, Task};

/// The terms of a model for two classes or a number, and for each of many classes.
const SIZE: usize = 10;
const SIZE_A_CLASS: usize = 4;
const BUDGET: Budget = Budget { seeds: 500, seed_work: 100_000_000, refinement_work: 300_000_000 };
/// The search sees at least and at most this many examples, and as many as have this many rows.
const SEARCHED: [usize; 2] = [3000, 20_000];
const SEARCHED_ROWS: usize = 2_000_000;
/// The examples that are held out in all, at most, unless one fold has more.
const HELD_OUT: usize = 1500;
/// What a fuller model must gain on them, in nats.
const CLEAR_GAIN: f64 = 1.0;

/// The learner.
pub struct ScorecardLearner;

impl Algorithm for ScorecardLearner {
    fn name(&self) -> &'static str {
        "scorecard"
    }

    fn learn(
        &self,
        task: &Task,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Learnt, Error> {
        let all = ExampleSubset::all(task);
        Ok(self.learn_each(task, Folds::only(&all), proving, watcher)?.swap_remove(0))
    }

    fn learn_each(
        &self,
        task: &Task,
        sets: Folds<'_>,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Vec<Learnt>, Error> {
        inner::learn_each(
            self,
            task,
            sets,
            proving,
            watcher,
            &mut |cases, subset, _, proving, watcher| model(task, cases, subset, proving, watcher),
        )
    }
}

/// What the settings allow a scorecard.
pub(super) fn limits(task: &Task, objective: &Objective<'_>) -> ScorecardLimits {
    let usual = match objective.loss.labels.classes().len() {
        0..=2 => SIZE * objective.loss.width(),
        many => SIZE_A_CLASS * many,
    };
    ScorecardLimits {
        size: task.settings.ensemble.max_rules.unwrap_or(usual),
        // A list predicts the commonest class of each rule.
        may_be_plain: objective.cutoff.is_none() && objective.loss.class_weights.is_none(),
        work: BUDGET.refinement_work,
    }
}

/// The examples that are searched: all, or a sample that keeps what it can of rare classes.
fn searched(
    examples: &[u32],
    labels: &Labels,
    source: &FeatureSource,
    seed: u64,
) -> (Vec<u32>, Option<Vec<f64>>) {
    let rows = source.store.as_ref().map_or(1, |it| it.rows().max(1));
    let most = (SEARCHED_ROWS as f64 * examples.len() as f64 / rows as f64) as usize;
    let (most, random) =
        (most.clamp(SEARCHED[0], SEARCHED[1]), &mut ChaCha8Rng::seed_from_u64(seed));
    if examples.len() <= most {
        return (examples.into(), None);
    }
    let Labels::Classes { names, of } = labels else {
        return (
            examples.iter().copied().sample(random, most).into_iter().sorted().collect(),
            None,
        );
    };
    let (mut sample, mut rates) = (Vec::new(), Vec::new());
    for class in 0..names.len() {
        let own = examples.iter().copied().filter(|&it| of[it as usize] == class).collect_vec();
        let count =
            (own.len() * most / examples.len()).max(most / (5 * names.len())).min(own.len());
        rates.push(count.max(1) as f64 / own.len().max(1) as f64);
        sample.extend(own.into_iter().sample(random, count));
    }
    (sample.into_iter().sorted().collect(), Some(rates))
}

fn model(
    task: &Task,
    cases: &EvaluationSet,
    subset: &ExampleSubset,
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    let examples = subset.iter().filter(|&it| cases.is_scored(it)).collect_vec();
    let (labels, all) = (cases.labels.select(&examples), Vec::from_iter(0..examples.len() as u32));
    let (objective, interrupt) =
        (Objective::new(task, &labels, &all)?, task.background.interrupt());
    let source = FeatureSource::new(task, &examples, proving)?;
    let (empty, limits) = (
        objective.empty_ensemble(EnsembleKind::Weighted, &source.target),
        limits(task, &objective),
    );
    let (sample, rates) = searched(&examples, &cases.labels, &source, task.seed());
    let sampled = cases.labels.select(&sample);
    let loss = Loss { labels: &sampled, ..objective.loss.clone() };
    let splits = inner::splits(cases, &sample, HELD_OUT, task.seed()).unwrap_or_default();
    let threads = inner::threads(task);
    let mut pool = threads.install(|| FeaturePool::seeded(&source, &sample, BUDGET, interrupt));
    let mut learn = |training: &[u32], pool: &mut FeaturePool<'_>, done: usize| {
        let left = task.examples.positives.len() * (splits.len() + 1 - done) / (splits.len() + 1);
        watcher(Event::Progress { left, rules: 0 });
        threads.install(|| scorecard::learn(pool, &loss, training, limits, interrupt))
    };
    let ScorecardPath { mut cards, features } = learn(&all[..sample.len()], &mut pool, 0);
    let mut held_out = vec![Vec::new(); STRICTNESS.len()];
    for (done, [training, test]) in splits.iter().enumerate().take_while(|_| !interrupt.is_raised())
    {
        for (card, folds) in learn(training, &mut pool, done + 1).cards.iter().zip(&mut held_out) {
            let scores = card.scores(sample.len(), &mut |it| pool.values_of(it));
            folds.push((&test[..], inner::rows(&scores, test, loss.width())));
        }
    }
    let interrupted = interrupt.is_raised();
    let chosen = if interrupted { 0 } else { choose(&held_out, &loss) };
    let estimate =
        Estimate::of(&held_out[chosen], &loss, &empty, rates.as_deref()).filter(|_| !interrupted);

    let (whole, mut exact) =
        (FeaturePool::empty(&source, &examples), HashMap::<u32, Arc<[f64]>>::default());
    let read = &mut |number: u32| {
        let read = || {
            threads.install(|| {
                whole.read(&pool.features[number as usize].feature, Precision::Exact).into()
            })
        };
        exact.entry(number).or_insert_with(read).clone()
    };
    let card = cards.swap_remove(chosen).finished(&objective.loss, &all, read);
    let scores = card.scores(all.len(), read);
    let outputs =
        empty.outputs(scores.chunks(loss.width()).flat_map(|it| loss.widen(it)).collect());
    let model = card.model(&pool, empty, &objective.loss, read);
    let training = Predictions::new(outputs, labels.clone()).score();
    let notes = estimate.iter().map(Estimate::note).collect();
    Ok(Learnt { nodes: features.len(), interrupted, notes, ..Learnt::new(model, training) })
}

/// The surest model, unless a fuller one does clearly better on the held-out examples.
fn choose(held_out: &[Vec<(&[u32], Vec<f64>)>], loss: &Loss<'_>) -> usize {
    let total = |level: usize, share: f64| -> f64 {
        let folds = held_out[0].iter().zip(&held_out[level]);
        let each = folds.flat_map(|((examples, sure), (_, full))| {
            let rows = sure.chunks(loss.width()).zip(full.chunks(loss.width()));
            examples.iter().zip(rows).map(move |(&example, (sure, full))| {
                loss.of(
                    example as usize,
                    &sure.iter().zip(full).map(|(a, b)| a + share * (b - a)).collect_vec(),
                )
            })
        });
        let (total, count) = each.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
        if loss.labels.classes().is_empty() {
            count / 2.0 * f64::ln(total.max(1e-300))
        } else {
            total
        }
    };
    // Doubtful terms get too many points, which harms probabilities more than the order of examples.
    let share = if loss.labels.classes().len() == 2 { 0.6 } else { 1.0 };
    let length = |level: usize| total(level, share) + if level > 0 { CLEAR_GAIN } else { 0.0 };
    (0..held_out.len()).min_by(|&a, &b| length(a).total_cmp(&length(b))).unwrap_or(0)
}
