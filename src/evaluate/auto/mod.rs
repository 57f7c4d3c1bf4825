//! `auto`: the learner and its settings, chosen by cross-validation within the training examples.
//!
//! Each `candidate` gets a `trial` on the same inner folds, within a budget of counted work. The `choice` is one
//! of them or a blend of the additive ones, and `refit` learns it from all the examples.

mod candidate;
mod choice;
mod note;
mod refit;
mod trial;

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::scorecard::ScorecardLearner;
use super::{EvaluationSet, TrainTestSplit, inner};
use crate::engine::Interrupt;
use crate::learn::flat::{BinnedTable, TableTraining};
use crate::learn::loss::Loss;
use crate::learn::measures::{Budget, FeaturePool, FeatureSource};
use crate::learn::objective::Objective;
use crate::learn::scorecard::{self, ScorecardLimits};
use crate::learn::{Algorithm, Deadline, Event, Folds, LAST_FIT, Learnt, Watcher, native_to};
use crate::measure::Precision;
use crate::model::{Ensemble, EnsembleKind, Error, Labels, Model, ProofContext};
use crate::tables::Schema;
use crate::task::language::Language;
use crate::task::{ExampleSubset, Task};
use candidate::{AutoCandidate, candidates};

use trial::CandidateTrial;

/// The inner folds, and twice as many for up to this many examples.
const FOLDS: (usize, usize) = (5, 300);
/// With more examples than this, two of the folds say enough.
const MANY: usize = 5000;
/// In an imported task each fold repeats the search for features, so folds stop at this many held-out examples.
const HELD_OUT: usize = 800;
/// The values that the trials on the table may read in all, which takes about half a minute.
const WORK: usize = 20_000_000_000;
/// In an imported task they may read this many times fewer, since it has a search to pay for too.
const IMPORTED_SAVING: usize = 3;
/// A scorecard here has this many times the terms of one that is to be read.
const LONGER: usize = 2;
/// Under a time limit, the share of it that finding features may take, and that trials may.
const SHARES: [f64; 2] = [0.3, 0.75];
/// The share of a time limit that is planned for. Predicting and printing take the rest.
const PLANNED: f64 = 0.85;
/// The time that the model gets to be learnt in, even when none is left.
const GRACE: Duration = Duration::from_secs(1);
/// A time that is never used up, and that shares can still be taken of.
const FOREVER: Duration = Duration::from_secs(1 << 30);

/// The cross-validation within one set of training examples, which all candidates share.
struct InnerCv<'s> {
    task: &'s Task,
    cases: &'s EvaluationSet,
    subset: &'s ExampleSubset,
    /// Those of the subset that have labels. The table and the loss number them by their places here.
    examples: Vec<u32>,
    splits: Vec<TrainTestSplit>,
    /// The fold and the place of each example that is held out, a fold after another.
    entries: Vec<(usize, u32)>,
    features: FeaturePool<'s>,
    /// Those features, unless there was no time to bin them.
    table: Option<BinnedTable>,
    /// What the models on the table are fitted to: in each fold, and then in all the examples.
    trainings: Vec<TableTraining>,
    /// The scorecard of all the examples, if the task has tables.
    scorecard: Option<Ensemble>,
    objective: &'s Objective<'s>,
    /// The objective's.
    loss: &'s Loss<'s>,
    /// The same as models on the table are fitted by it, with more weight on recent examples.
    weighted: Loss<'s>,
    /// An ensemble with no members, which turns scores into predictions.
    empty: Ensemble,
    pool: rayon::ThreadPool,
}

/// The learner.
pub struct Auto;

impl Algorithm for Auto {
    fn name(&self) -> &'static str {
        "auto"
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
        // It was made to be the most accurate model of tables that a person can read.
        if task.settings.auto.readable && is_imported(task) {
            let models = ScorecardLearner.learn_each(task, sets, proving, watcher)?;
            return Ok(models
                .into_iter()
                .map(|it| note::only_choice(it, ScorecardLearner.name()))
                .collect());
        }
        inner::learn_each(
            self,
            task,
            sets,
            proving,
            watcher,
            &mut |cases, subset, to_come, proving, watcher| {
                let share = |left: Duration| left.mul_f64(PLANNED / to_come as f64);
                let usual =
                    Duration::try_from_secs_f64(task.settings.auto.auto_time).unwrap_or(FOREVER);
                let budget =
                    task.background.interrupt().time_left().map_or(usual, share).min(FOREVER);
                model(task, cases, subset, budget, proving, watcher)
            },
        )
    }
}

fn model(
    task: &Task,
    cases: &EvaluationSet,
    subset: &ExampleSubset,
    budget: Duration,
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    let started = Instant::now();
    let left = |share: f64| match task.background.interrupt().is_raised() {
        true => Duration::ZERO,
        false => budget.mul_f64(share).saturating_sub(started.elapsed()),
    };
    let examples = subset.iter().filter(|&example| cases.is_scored(example)).collect_vec();
    let labels = cases.labels.select(&examples);
    let (language, splits) = match prepare(task, cases, subset, &labels) {
        Ok(prepared) => prepared,
        Err(reason) => return unchosen(task, subset, &reason, &mut [], left(1.0), proving),
    };
    let all = (0..examples.len() as u32).collect_vec();
    let objective = &Objective::new(task, &labels, &all)?;
    let (pool, (hurried, deadline)) = (task.settings.thread_pool(), limited(task, left(SHARES[0])));
    let (source, interrupt) =
        (FeatureSource::new(&hurried, &examples, proving)?, task.background.interrupt());
    let tables = if source.store.is_some() { deadline.interrupt() } else { interrupt };
    let mut cv = InnerCv {
        empty: objective.empty_ensemble(EnsembleKind::Boost, &language.target),
        features: pool.install(|| FeaturePool::seeded(&source, &examples, Budget::BROAD, tables)),
        weighted: scorecard::recent(&objective.loss, cases.timeline.as_deref(), &examples),
        trainings: Vec::new(),
        scorecard: None,
        pool,
        entries: Vec::new(),
        table: None,
        task,
        cases,
        subset,
        examples,
        splits,
        objective,
        loss: &objective.loss,
    };
    for (fold, split) in cv.splits.iter().enumerate() {
        cv.entries.extend(cv.places(&split.test).into_iter().map(|place| (fold, place)));
    }
    cv.make_table(deadline.interrupt());
    let lacks_features = deadline.has_passed();

    let (candidates, mut trials) =
        (candidates(task, &labels, cv.table.as_ref(), source.store.is_some()), Vec::new());
    let work = if source.store.is_some() { WORK / IMPORTED_SAVING } else { WORK };
    for (at, &candidate) in candidates.iter().enumerate() {
        let to_come = candidates.len() - at;
        let uncovered = task.examples.positives.len() * to_come / candidates.len();
        watcher(Event::Progress { left: uncovered, rules: 0 });
        // Most finish early, so each may take more than an even share.
        let limit = left(SHARES[1]).div_f64((to_come as f64).sqrt());
        if limit.is_zero() {
            break;
        }
        trials.push(cv.try_out(candidate, (limit, work / candidates.len()), proving)?);
    }
    let Some(choice) = cv.choose(&trials, &(0..cv.entries.len()).collect_vec()) else {
        let fault = trials.iter().find_map(|trial| trial.fault.as_deref());
        let reason = format!("no trial ended ({})", fault.unwrap_or("there was no time"));
        return unchosen(task, subset, &reason, &mut trials, left(1.0), proving);
    };
    cv.empty.cutoff = choice.never_predicted.map(|class| (class, 1.0)).or(cv.empty.cutoff);
    let note = cv.note(&trials, &choice);
    let (learnt, is_cut_short) =
        cv.refit(&choice.parts, &mut trials, left(1.0).max(GRACE), proving)?;
    // Dropping candidates is part of the plan, unless those that are left found nothing.
    let is_hurried =
        lacks_features || trials.len() < candidates.len() || trials.iter().any(|it| it.is_late);
    let shortfall = match is_cut_short {
        true => Some("Time ran out, so some or all of the model is from one inner fold."),
        false => (is_hurried && is_empty(&learnt))
            .then_some("Time ran out before any test was found to help."),
    };
    Ok(note::attached(learnt, note, shortfall))
}

fn is_imported(task: &Task) -> bool {
    Schema::of(task.background.program()).is_ok_and(|it| it.is_some())
}

/// Whether a model has no rule and no test.
fn is_empty(learnt: &Learnt) -> bool {
    match &learnt.model {
        Model::Rules(rules) => rules.theory.rules.is_empty(),
        Model::Ensemble(it) if !it.terms.is_empty() => false,
        model => model.trees().iter().all(|tree| tree.splits().next().is_none()),
    }
}

/// A task with an interrupt of its own, which a deadline raises.
///
/// The first task's interrupt raises it too. If that is raised already, a model is due at once.
fn limited(task: &Task, limit: Duration) -> (Task, Deadline) {
    let (outer, mut task) = (task.background.interrupt(), task.fork());
    let deadline = match outer.is_raised() {
        true => Deadline::start(Default::default(), limit.min(LAST_FIT)),
        false => Deadline::start(outer.inner(), limit),
    };
    task.background.set_interrupt(deadline.interrupt().clone());
    (task, deadline)
}

/// The bias as tests and the inner folds, or why learners cannot be compared.
fn prepare(
    task: &Task,
    cases: &EvaluationSet,
    subset: &ExampleSubset,
    labels: &Labels,
) -> Result<(Arc<Language>, Vec<TrainTestSplit>), String> {
    let (language, most) = (task.language()?, cases.most_folds(subset));
    if matches!(labels, Labels::Classes { of, .. } if of.iter().all_equal()) {
        return Err("all the examples are of one class".into());
    }
    let is_imported = is_imported(task);
    let count = if subset.len() <= FOLDS.1 && !is_imported { 2 * FOLDS.0 } else { FOLDS.0 };
    let splits = cases.folds(subset, count.min(most), task.seed());
    let splits = splits.map_err(|error| error.to_string())?;
    let wanted = match is_imported {
        true => HELD_OUT,
        false if subset.len() > MANY => subset.len() * 3 / 10,
        false => usize::MAX,
    };
    let splits = inner::latest(splits, wanted);
    Ok((language, splits))
}

/// The model of the learner that the task's files were written for. If there is no time for it,
/// that of a trial's first fold, or else the model so far.
fn unchosen(
    task: &Task,
    subset: &ExampleSubset,
    reason: &str,
    trials: &mut [CandidateTrial],
    limit: Duration,
    proving: &mut ProofContext,
) -> Result<Learnt, Error> {
    let native = AutoCandidate::Relational(native_to(task), None);
    let (limited, _deadline) = native.task(task, limit.max(GRACE));
    let own = learn_from(&limited, native_to(task), subset, proving)?;
    let is_cut_short = own.as_ref().is_none_or(|it| it.interrupted);
    let spare = trials.iter_mut().find_map(|it| Some((it.candidate, it.fold_model.take()?)));
    let (candidate, mut learnt, why) = match (spare.filter(|_| is_cut_short), own) {
        (Some((candidate, it)), _) => {
            (candidate, it, "Time ran out, so it is from one inner fold.")
        }
        (None, own) => {
            (native, own.ok_or(Error::Interrupted)?, "Time ran out, so it is unfinished.")
        }
    };
    // This deadline is part of the plan, and no interruption.
    learnt.interrupted = false;
    Ok(note::attached(learnt, note::unchosen(candidate, reason), is_cut_short.then_some(why)))
}

/// The model that a subset would give if there were no other examples, unless time ran out at once.
fn learn_from(
    task: &Task,
    learner: &dyn Algorithm,
    subset: &ExampleSubset,
    proving: &mut ProofContext,
) -> Result<Option<Learnt>, Error> {
    let learnt = match *subset == ExampleSubset::all(task) {
        true => learner.learn(task, proving, &mut |_| {}).map(Some),
        false => learner
            .learn_each(task, Folds::only(subset), proving, &mut |_| {})
            .map(|mut it| it.pop()),
    };
    if matches!(learnt, Err(Error::Interrupted)) { Ok(None) } else { learnt }
}

impl InnerCv<'_> {
    /// The places of those of some examples that have labels.
    fn places(&self, examples: &ExampleSubset) -> Vec<u32> {
        let place = |example| self.examples.binary_search(&example).ok();
        examples.iter().filter_map(place).map(|place| place as u32).collect()
    }

    /// Makes the table, and a training set for each fold and for all the examples.
    ///
    /// Where the task has tables, each set's scorecard finds the features that are telling in it.
    fn make_table(&mut self, deadline: &Interrupt) {
        let sets = self.splits.iter().map(|it| &it.train).chain([self.subset]);
        let training =
            |set| TableTraining { examples: self.places(set), ..TableTraining::default() };
        self.trainings = sets.map(training).collect();
        let InnerCv { features, trainings, weighted, pool, .. } = self;
        let usual = ScorecardLimits::usual(self.objective);
        let limits = ScorecardLimits { size: LONGER * usual.size, may_be_plain: false, ..usual };
        let (count, has_tables) = (features.examples(), features.source.store.is_some());
        for training in trainings.iter_mut().rev().filter(|_| has_tables) {
            let path = pool.install(|| {
                scorecard::learn(features, weighted, &training.examples, limits, deadline)
            });
            let card =
                path.cards[1]
                    .clone()
                    .bounded(features.source, &training.examples, &mut |it| features.values_of(it));
            training.offsets = card.scores(count, &mut |it| features.values_of(it));
            training.telling = path.telling;
            if self.scorecard.is_none() {
                let read = &mut |it: u32| {
                    features.read(&features.features[it as usize].feature, Precision::Quick).into()
                };
                self.scorecard = Some(card.ensemble(features, self.empty.clone(), self.loss, read));
            }
        }
        let telling = trainings.iter().flat_map(|it| it.telling.iter().copied());
        let table = || pool.install(|| BinnedTable::new(features, telling));
        self.table = (!self.task.background.interrupt().is_raised()).then(table);
    }
}
