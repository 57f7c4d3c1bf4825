//! `scorecard`: the most accurate model that a person can read, and an estimate of how accurate.
//!
//! Inner folds say whether terms that are less than sure help, and give the estimate. They repeat the
//! whole search, so that no held-out label has had a part in the features that they use.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use statrs::statistics::Statistics;

use super::estimate::Estimate;
use super::{EvaluationSet, inner};
use crate::learn::loss::Loss;
use crate::learn::measures::{Budget, FeaturePool, FeatureSource};
use crate::learn::objective::Objective;
use crate::learn::scorecard::{self, STRICTNESS, ScorecardLimits, SearchSample};
use crate::learn::{Algorithm, Event, Folds, Learnt, Watcher};
use crate::measure::Precision;
use crate::model::{EnsembleKind, Error, Predictions, ProofContext};
use crate::task::{ExampleSubset, Task};

/// With this many examples, the search loses little by leaving out those that are held out.
const MANY: usize = 5000;
/// The examples that are held out in all, at most, unless one fold has more.
const HELD_OUT: usize = 1500;
/// What a fuller model must gain on them, in nats.
const CLEAR_GAIN: f64 = 1.0;
/// What it must gain over a model of exact rules, or of no rules, in standard errors.
const SURE_GAIN: f64 = 2.0;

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
    let (empty, usual) = (
        objective.empty_ensemble(EnsembleKind::Weighted, &source.target),
        ScorecardLimits::usual(&objective),
    );
    let mut limits =
        ScorecardLimits { size: task.settings.ensemble.max_rules.unwrap_or(usual.size), ..usual };
    let weighted = scorecard::recent(&objective.loss, cases.timeline.as_deref(), &examples);
    let sample = SearchSample::new(&labels, &source, task.seed());
    let (searched, loss) = (sample.select(&examples), sample.loss(&weighted));
    let is_many = searched.len() >= MANY;
    let splits = inner::splits(cases, &searched, if is_many { 1 } else { HELD_OUT }, task.seed())
        .unwrap_or_default();
    let threads = task.settings.thread_pool();
    let mut pool =
        threads.install(|| FeaturePool::seeded(&source, &searched, Budget::READABLE, interrupt));
    let whole = Some(&all[..searched.len()]).filter(|_| !is_many || splits.is_empty());
    let trainings = whole
        .map(|it| (it, &[][..]))
        .into_iter()
        .chain(splits.iter().map(|[train, test]| (&train[..], &test[..])))
        .collect_vec();
    let (mut cards, mut held_out) = (Vec::new(), vec![Vec::new(); STRICTNESS.len()]);
    let mut is_sharp = false;
    for (done, &(training, test)) in trainings.iter().enumerate() {
        let left = task.examples.positives.len() * (trainings.len() - done) / trainings.len();
        watcher(Event::Progress { left, rules: 0 });
        let found =
            threads.install(|| scorecard::learn(&mut pool, &loss, training, limits, interrupt));
        for (card, folds) in found.cards.iter().zip(&mut held_out).filter(|_| !test.is_empty()) {
            let read = &mut |it| pool.values_of(it);
            let scores = card.clone().bounded(&source, training, read).scores(searched.len(), read);
            folds.push((test, inner::rows(&scores, test, loss.width())));
        }
        if done == 0 {
            limits.may_be_plain = found.cards[0].is_plain();
            (cards, is_sharp) = (found.cards, found.is_sharp);
        }
        if interrupt.is_raised() {
            break;
        }
    }
    let interrupted = interrupt.is_raised();
    let chosen = if interrupted { 0 } else { choose(&held_out, &loss, is_sharp) };
    let estimate = Estimate::of(
        &held_out[chosen],
        &sample.loss(&objective.loss),
        &empty,
        sample.rates.as_deref(),
    )
    .filter(|_| !interrupted);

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
    let card =
        cards.swap_remove(chosen).bounded(&source, &all, read).finished(&weighted, &all, read);
    let scores = card.scores(all.len(), read);
    let outputs =
        empty.outputs(scores.chunks(loss.width()).flat_map(|it| loss.widen(it)).collect());
    let model = card.model(&pool, empty, &objective.loss, read);
    let training = Predictions::new(outputs, labels.clone()).score();
    let notes = estimate.iter().map(Estimate::note).collect();
    Ok(Learnt { nodes: pool.features.len(), interrupted, notes, ..Learnt::new(model, training) })
}

/// The surest model, unless a fuller one does clearly better on the held-out examples.
fn choose(held_out: &[Vec<(&[u32], Vec<f64>)>], loss: &Loss<'_>, is_sharp: bool) -> usize {
    // Doubtful terms get too many points, which harms probabilities more than the order of examples.
    let share = if loss.labels.classes().len() == 2 { 0.6 } else { 1.0 };
    let losses = |level: usize| -> Vec<f64> {
        let folds = held_out[0].iter().zip(&held_out[level]);
        let each = folds.flat_map(|((examples, sure), (_, full))| {
            let rows = sure.chunks(loss.width()).zip(full.chunks(loss.width()));
            examples.iter().zip(rows).map(move |(&example, (sure, full))| {
                let scores = sure.iter().zip(full).map(|(a, b)| a + share * (b - a));
                loss.of(example as usize, &scores.collect_vec())
            })
        });
        each.collect()
    };
    let nats = |losses: &[f64]| {
        let total: f64 = losses.iter().sum();
        match loss.labels.classes() {
            [] => losses.len() as f64 / 2.0 * total.max(1e-300).ln(),
            _ => total,
        }
    };
    let sure = losses(0);
    let gain = |level: usize| {
        let full = losses(level);
        let gains = || sure.iter().zip(&full).map(|(sure, full)| sure - full);
        let error = gains().std_dev() / (sure.len() as f64).sqrt();
        let gain = nats(&sure) - nats(&full);
        let is_clear = gain > CLEAR_GAIN && (!is_sharp || gains().mean() > SURE_GAIN * error);
        is_clear.then_some((level, gain))
    };
    (1..held_out.len()).filter_map(gain).min_by(|a, b| b.1.total_cmp(&a.1)).map_or(0, |it| it.0)
}
