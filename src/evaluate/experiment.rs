//! Runs learners on the splits of a protocol.

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use itertools::Itertools;
use serde_json::json;

use super::alignment::{self, AlignedLearner};
use super::{
    ComparedLearner, CvResults, ExperimentPlan, Protocol, Resampling, SplitResult, TestedModel,
    TrainTestSplit, fold_files, shard, train_each,
};
use crate::check;
use crate::learn::Stopped;
use crate::learn::{Algorithm, Deadline, Event};
use crate::model::{Error, Labels, ProofContext};
use crate::syntax::Diagnostic;
use crate::task::Task;

/// What a job has to say while it runs.
pub enum JobNotice<'a> {
    /// A warning, or an error in a fold's file.
    Message(Diagnostic),
    /// How far it has come.
    Progress {
        /// In words.
        text: std::fmt::Arguments<'a>,
        /// The steps that are done.
        done: usize,
        /// The steps that there are.
        total: usize,
    },
}

/// Receives notices, on any of a learner's threads.
pub type Observer<'o> = dyn FnMut(JobNotice<'_>) + Send + 'o;

/// Tests one learner. Raising the background machine's interrupt gives the folds that are finished.
pub fn cross_validate(
    task: Task,
    algorithm: &'static dyn Algorithm,
    protocol: &Protocol,
    observer: &mut Observer<'_>,
) -> Result<CvResults, Error> {
    let mut results = compare(vec![ComparedLearner::new(task, algorithm, [])], protocol, observer)?;
    results.plan.is_comparison = false;
    Ok(results)
}

/// Tests several learners on the same splits. Their tasks' machines should share one interrupt.
pub fn compare(
    mut contestants: Vec<ComparedLearner>,
    protocol: &Protocol,
    observer: &mut Observer<'_>,
) -> Result<CvResults, Error> {
    let ends = protocol.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    if let Some(name) = contestants.iter().map(|it| &it.name).duplicates().next() {
        return Err(Error::Task(format!("{name} is to be compared with itself")));
    }
    contestants.iter().try_for_each(|it| check::refuse_hidden_reads(&it.task))?;
    if let Some(horizon) = &protocol.horizon {
        contestants
            .iter_mut()
            .try_for_each(|it| it.task.set_horizon(horizon))
            .map_err(Error::Task)?;
    }
    let given = match &protocol.resampling {
        _ if contestants.is_empty() => {
            return Err(Error::Task("there is nothing to compare".into()));
        }
        Resampling::Files(prefix) => read_folds(&mut contestants, prefix, observer)?,
        _ => Vec::new(),
    };
    let mut learners: Vec<AlignedLearner> =
        contestants.into_iter().map(AlignedLearner::new).try_collect()?;
    let (first, others) = learners.split_first_mut().expect("there is a contestant");
    let design = protocol.design(&first.contestant.task, &mut first.cases, &given)?;
    others.iter_mut().try_for_each(|learner| learner.follow(first))?;
    let positive = alignment::agree(&mut learners, protocol.positive.as_deref())?;
    let each = learners.iter().map(|learner| &learner.contestant);
    let faults = each.flat_map(|it| check::warnings(&it.task, it.algorithm));
    let warnings =
        faults.chain(design.warnings.iter().map(|it| Diagnostic::warning(None, it.clone())));
    warnings.unique_by(Diagnostic::to_string).for_each(|it| observer(JobNotice::Message(it)));
    let plan = ExperimentPlan {
        is_comparison: true,
        names: learners.iter().map(|learner| learner.contestant.name.clone()).collect(),
        is_numeric: matches!(learners[0].cases.labels, Labels::Numbers { .. }),
        positive,
        stages: design.stages,
        warnings: design.warnings,
    };
    let part =
        protocol.shard.map(|shard| shard::ShardFingerprint::new(shard, &learners, &design.splits));
    let (runs, cut_short) = Default::default();
    let mut results = CvResults { plan, part, runs, cut_short, stopped: Stopped::Finished };
    ExperimentRunner {
        learners: &learners,
        splits: &design.splits,
        results: &mut results,
        observer,
    }
    .run(ends)?;
    results.runs.sort_by_key(|run| (run.contestant, run.split));
    Ok(results)
}

/// Gives the folds' examples to the first learner, and to those whose files are of its kind.
fn read_folds(
    contestants: &mut [ComparedLearner],
    prefix: &Path,
    observer: &mut Observer<'_>,
) -> Result<Vec<u32>, Error> {
    let is_ace = |contestant: &ComparedLearner| contestant.task.bias.language.is_some();
    let (kind, mut told, mut first) = (is_ace(&contestants[0]), IndexSet::new(), None);
    for contestant in contestants.iter_mut().filter(|it| is_ace(it) == kind) {
        let folded = fold_files::read(&contestant.task, prefix, &mut |message| {
            if told.insert(message.to_string()) {
                observer(JobNotice::Message(message));
            }
        })?;
        contestant.task = folded.task;
        first.get_or_insert(folded.folds);
    }
    Ok(first.unwrap_or_default())
}

struct ExperimentRunner<'a, 'o> {
    learners: &'a [AlignedLearner],
    splits: &'a [TrainTestSplit],
    results: &'a mut CvResults,
    observer: &'a mut Observer<'o>,
}

impl ExperimentRunner<'_, '_> {
    /// Gives each learner its turn. Under a time limit a turn lasts an equal share of what is
    /// left, and one that needed longer goes on in the time that the others did not use.
    fn run(&mut self, ends: Option<Instant>) -> Result<(), Error> {
        let count = self.learners.len();
        let mut turns: VecDeque<(usize, bool)> = (0..count).map(|at| (at, count > 1)).collect();
        let mut provings =
            self.learners.iter().map(|it| ProofContext::new(&it.contestant.task)).collect_vec();
        let mut ended = Ok(());
        while let Some((at, may_resume)) = turns.pop_front() {
            let sharing = 1 + turns.iter().filter(|turn| turn.1 == may_resume).count() as u32;
            let share = ends.map(|it| it.saturating_duration_since(Instant::now()) / sharing);
            match self.turn(at, share, &mut provings[at]) {
                Ok(Stopped::Finished) => {}
                Ok(Stopped::TimeLimit) if may_resume => turns.push_back((at, false)),
                Ok(limit @ (Stopped::TimeLimit | Stopped::WorkLimit | Stopped::MemoryLimit)) => {
                    self.results.stopped = limit
                }
                Ok(Stopped::Interrupted) => {
                    self.results.stopped = Stopped::Interrupted;
                    break;
                }
                Err(error) => {
                    ended = Err(match error {
                        Error::Task(reason) if count > 1 => {
                            Error::Task(format!("{}: {reason}", self.results.plan.names[at]))
                        }
                        error => error,
                    });
                    break;
                }
            }
        }
        self.results
            .cut_short
            .extend(provings.iter().flat_map(ProofContext::cut_short).map(|it| json!(it)));
        let warnings = provings.into_iter().flat_map(ProofContext::into_warnings);
        warnings
            .unique_by(Diagnostic::to_string)
            .for_each(|it| (self.observer)(JobNotice::Message(it)));
        ended
    }

    /// Learns and tests the models that one learner has yet to learn.
    fn turn(
        &mut self,
        contestant: usize,
        limit: Option<Duration>,
        proving: &mut ProofContext,
    ) -> Result<Stopped, Error> {
        let (learner, results) = (&self.learners[contestant], &mut *self.results);
        let ComparedLearner { name, task, algorithm } = &learner.contestant;
        let total = results.due().count();
        let finished = results.runs.iter().filter(|run| run.contestant == contestant).count();
        let due = results.due().filter(|due| due.0 == contestant).map(|due| due.1);
        let due = due.skip(finished).collect_vec();
        let splits = due.iter().map(|&at| learner.translate(&self.splits[at])).collect_vec();
        let (mut done, observer) = (results.runs.len(), &mut *self.observer);
        let mut progress = |done: usize| {
            observer(JobNotice::Progress {
                text: format_args!("{done}/{total} models, {name}"),
                done,
                total,
            })
        };
        progress(done);
        let interrupt = task.background.interrupt();
        let deadline = limit.map(|limit| Deadline::start(interrupt.clone(), limit));
        let mut watcher = |event: Event<'_>| {
            if let Event::Finished = event {
                // A learner that was about to finish may have cleared the interrupt unseen.
                if deadline.as_ref().is_some_and(Deadline::has_passed) {
                    interrupt.raise();
                }
                done += 1;
                progress(done);
            }
        };
        let mut places = due.iter().zip(&splits);
        let mut take = |TestedModel { learnt, predictions, .. }| {
            let (&split, TrainTestSplit { train, .. }) =
                places.next().expect("a model for each split");
            results.runs.push(SplitResult {
                contestant,
                split,
                train: train.iter().filter(|&example| learner.cases.is_scored(example)).count(),
                size: learnt.model.size(),
                seconds: learnt.time.as_secs_f64(),
                predictions: learner.scored(predictions),
            });
        };
        let ended =
            train_each(task, &learner.cases, *algorithm, &splits, proving, &mut watcher, &mut take);
        let has_passed = deadline.is_some_and(|deadline| deadline.has_passed());
        if has_passed {
            interrupt.clear();
        }
        match ended {
            Err(Error::Interrupted) if places.len() == 0 && has_passed => Ok(Stopped::Finished),
            Err(Error::Interrupted) if has_passed => Ok(Stopped::TimeLimit),
            Err(Error::Interrupted) => Ok(Stopped::Interrupted),
            ended => ended.map(|()| Stopped::Finished),
        }
    }
}
