//! `auto`: the learner and its settings, chosen by cross-validation within the training examples.
//!
//! Each `candidate` gets a `trial` on the same inner folds, while time lasts. The `choice` is one
//! of them or a blend of the additive ones, and `refit` learns it from all the examples.

mod candidate;
mod choice;
mod note;
mod refit;
mod trial;

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::{EvaluationSet, TrainTestSplit, inner};
use crate::learn::flat::BinnedTable;
use crate::learn::loss::Loss;
use crate::learn::objective::Objective;
use crate::learn::{
    Algorithm, Deadline, Event, Folds, LAST_FIT, Learnt, Watcher, features, native_to,
};
use crate::model::{Ensemble, EnsembleKind, Error, Labels, Model, ProofContext};
use crate::task::language::Language;
use crate::task::{ExampleSubset, Task};
use candidate::{AutoCandidate, candidates};

use trial::CandidateTrial;

/// The inner folds, and twice as many for up to this many examples.
const FOLDS: (usize, usize) = (5, 300);
/// With more examples than this, two of the folds say enough.
const MANY: usize = 5000;
/// The share of the time that finding features may take, and that trials may.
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
    table: Option<BinnedTable>,
    objective: &'s Objective<'s>,
    /// The objective's.
    loss: &'s Loss<'s>,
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
    let pool = rayon::ThreadPoolBuilder::new().num_threads(task.settings.thread_count()).build();
    let mut cv = InnerCv {
        empty: objective.empty_ensemble(EnsembleKind::Boost, &language.target),
        pool: pool.expect("threads start"),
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
    let (hurried, deadline) = limited(task, left(SHARES[0]));
    cv.table = cv.binned_table(&hurried, &language, proving)?;
    let lacks_features = deadline.has_passed();

    let (candidates, mut trials) = (candidates(task, &labels, cv.table.as_ref()), Vec::new());
    for (at, &candidate) in candidates.iter().enumerate() {
        let to_come = candidates.len() - at;
        let uncovered = task.examples.positives.len() * to_come / candidates.len();
        watcher(Event::Progress { left: uncovered, rules: 0 });
        // Most finish early, so each may take more than an even share.
        let limit = left(SHARES[1]).div_f64((to_come as f64).sqrt());
        if limit.is_zero() {
            break;
        }
        trials.push(cv.try_out(candidate, limit, proving)?);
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

/// Whether a model has no rule and no test.
fn is_empty(learnt: &Learnt) -> bool {
    match &learnt.model {
        Model::Rules(rules) => rules.theory.rules.is_empty(),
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
    let count = if subset.len() <= FOLDS.1 { 2 * FOLDS.0 } else { FOLDS.0 };
    let splits = cases.folds(subset, count.min(most), task.seed());
    let mut splits = splits.map_err(|error| error.to_string())?;
    splits.truncate(if subset.len() > MANY { 2 } else { count });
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

    /// The table of features, of which only the simplest are found if time is short.
    fn binned_table(
        &self,
        task: &Task,
        language: &Language,
        proving: &mut ProofContext,
    ) -> Result<Option<BinnedTable>, Error> {
        if let Some(reason) = features::obstacle(task, language, proving) {
            proving.warn(features::predicate(), || format!("auto has no features: {reason}"));
            return Ok(None);
        }
        let examples = &self.examples;
        let table = features::discover(task, language, examples, proving)?;
        let table = || self.pool.install(|| BinnedTable::new(table, &language.target, examples));
        Ok((!self.task.background.interrupt().is_raised()).then(table))
    }
}
