//! Models made of many tests: forests, boosted trees, and rule sets chosen from a pool.
//!
//! All of them draw on one catalogue of tests with their covers, which knows no labels. Each run
//! keeps its own `candidates` among those, and scores them by `gain`. `boost` and `forest` `grow`
//! trees. `mdl` and `weighted` fill a `pool` of rules, and choose among them by description length.

mod boost;
mod candidates;
mod forest;
mod gain;
mod grow;

mod list;
mod listed;
mod mdl;
mod pool;
mod training;
mod weighted;

use parking_lot::Mutex;

use super::objective::Objective;
use super::tree::catalogue::TestCatalogue;
use super::tree::{self, TildeGrower};
use super::{Algorithm, Event, Folds, Learnt, Watcher, each};

use crate::cover::ProofResult;
use crate::engine::Stop;
use crate::model::{Error, Labels, ProofContext};
use crate::task::{ExampleSubset, Settings, Task, Timeline};
use candidates::CandidateTests;
use training::TrainingSet;

/// One of the learners here.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum EnsembleLearner {
    /// A random forest.
    Forest,
    /// Gradient-boosted trees.
    Boost,
    /// A theory or a list of rules, chosen by description length.
    Mdl,
    /// Weighted rules.
    Weighted,
}

impl Algorithm for EnsembleLearner {
    fn name(&self) -> &'static str {
        ["forest", "boost", "mdl", "weighted"][*self as usize]
    }

    fn learn(
        &self,
        task: &Task,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Learnt, Error> {
        induce_from(task, *self, &ExampleSubset::all(task), proving, watcher)
    }

    fn learn_each(
        &self,
        task: &Task,
        sets: Folds<'_>,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Vec<Learnt>, Error> {
        let learn = |task: &Task,
                     subset: &ExampleSubset,
                     proving: &mut ProofContext,
                     watcher: &mut Watcher<'_>| {
            let narrowed = task.narrowed(subset);
            // Only the other examples show that the label is the sign.
            match narrowed.examples.negatives.is_empty() && !task.examples.negatives.is_empty() {
                true => induce_from(task, *self, subset, proving, watcher),
                false => self.learn(&narrowed, proving, watcher),
            }
        };
        each::independently(task, sets.subsets, proving, watcher, &learn)
    }
}

/// Learns a model from some of a task's examples.
///
/// It sees no other label. But tests are listed on all the examples, so the values of the others may
/// choose its thresholds.
fn induce_from(
    task: &Task,
    learner: EnsembleLearner,
    subset: &ExampleSubset,
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    let (data, examples) = (&tree::dataset(task)?, &Vec::from_iter(subset.iter()));
    check(learner, &task.settings, &data.labels)?;
    let (language, watcher) = (task.language().map_err(Error::Task)?, Mutex::new(watcher));
    let positives = task.examples.positives.len();
    let progress = |rules: usize, most: usize| {
        let left = positives - positives * rules / most.max(1);
        watcher.lock()(Event::Progress { left, rules });
    };
    let objective = &Objective::new(task, &data.labels, examples)?;
    let (settings, seed, interrupt) = (&task.settings, task.seed(), task.background.interrupt());
    let is_theory = task.bias.language.is_none() && language.target.predicted.is_empty();
    let timeline = Timeline::of(task);
    let run = |catalogue: &TestCatalogue<'_>| {
        // After an interrupt here, the learner stops as soon as it asks for a test.
        let mut candidates = CandidateTests::new(catalogue);
        is_interrupted(candidates.open_root())?;
        let train = &TrainingSet {
            objective,
            loss: &objective.loss,
            examples,
            timeline: timeline.as_ref(),
            candidates,
            settings,
            target: &language.target,
            is_theory,
            seed,
            progress: &progress,
            interrupt,
        };
        let (learnt, ended) = match learner {
            EnsembleLearner::Forest => forest::learn(train),
            EnsembleLearner::Boost => boost::learn(train),
            EnsembleLearner::Weighted => weighted::learn(train),
            EnsembleLearner::Mdl => return mdl::learn(train),
        };
        Ok(Learnt { interrupted: is_interrupted(ended)?, ..learnt })
    };
    let mut learnt = proving.run(&task.background, |prover| {
        TildeGrower::new(task, &language, data, prover)?.with_catalogue(examples, run)?
    })?;
    learnt.interrupted |= interrupt.take();
    if learnt.rules().is_some() {
        learnt.assess_theory(task, &task.examples.select(subset), proving)?;
    }
    Ok(learnt)
}

fn check(learner: EnsembleLearner, settings: &Settings, labels: &Labels) -> Result<(), Error> {
    let fault = match (learner, labels) {
        (EnsembleLearner::Mdl, Labels::Numbers { .. }) => {
            "mdl predicts classes; for numbers use the learner weighted"
        }
        (EnsembleLearner::Mdl, _) if settings.ensemble.cutoff.is_some() => {
            "cutoff is set, but mdl's rules hold or fail; class_weights favours a class"
        }
        _ => return Ok(()),
    };
    Err(Error::Task(fault.into()))
}

/// Whether a run was interrupted, unless it met another fault.
fn is_interrupted(ended: ProofResult<()>) -> ProofResult<bool> {
    match ended {
        Err(fault) if !matches!(fault.stop, Stop::Interrupted) => Err(fault),
        ended => Ok(ended.is_err()),
    }
}

/// A list without one of its items.
fn without<T: Clone>(items: &[T], at: usize) -> Vec<T> {
    [&items[..at], &items[at + 1..]].concat()
}
