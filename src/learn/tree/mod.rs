//! Top-down induction of first-order decision trees (Blockeel and De Raedt 1998), as in Tilde.
//!
//! At each node, the `operator` lists the tests that the bias allows and `search` keeps the one with the
//! best `score`. `grow` splits on it and goes on with both branches, and `prune` cuts back.

pub mod aleph;
pub(super) mod catalogue;
mod conjunction;
mod discretize;
mod draft;
mod grow;
mod identifiers;
mod instance;
mod lanes;
mod operator;
mod oracle;
mod prune;
mod score;
mod search;
mod shortlist;

use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub(super) use conjunction::{RefinementChain, renumbered};
use grow::{GrowingSet, GrownTree};
pub(super) use grow::{ROOM_FOR_A_TEST, TildeGrower};
pub(super) use instance::enclosed;
pub(super) use oracle::BiasProver;

use super::{Algorithm, Event, Folds, Learnt, Watcher};
use crate::cover::ProofResult;
use crate::engine::Stop;
use crate::model::{Dataset, Error, Model, ProofContext};
use crate::task::settings::Pruning;
use crate::task::{ExampleSubset, Task, Timeline};

/// The learner.
pub struct Tilde;

impl Algorithm for Tilde {
    fn name(&self) -> &'static str {
        "tree"
    }

    fn learn(
        &self,
        task: &Task,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Learnt, Error> {
        Ok(induce_each(task, &[ExampleSubset::all(task)], proving, watcher)?.swap_remove(0))
    }

    fn learn_each(
        &self,
        task: &Task,
        sets: Folds<'_>,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Vec<Learnt>, Error> {
        induce_each(task, sets.subsets, proving, watcher)
    }
}

/// The examples of a task, as a tree is learnt from them.
pub fn dataset(task: &Task) -> Result<Dataset, Error> {
    let target = task.language().map_err(Error::Task)?.target.clone();
    let declared = if target.predicted.is_empty() { &[][..] } else { &task.settings.classes };
    Dataset::new(task, &target, declared)
}

/// Learns a tree from each subset, and routes the other examples down it.
///
/// The trees share every cache. An interrupt leaves out those that have not been begun.
fn induce_each(
    task: &Task,
    subsets: &[ExampleSubset],
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
) -> Result<Vec<Learnt>, Error> {
    let (language, data) = (task.language().map_err(Error::Task)?, &dataset(task)?);
    let split = |subset: &ExampleSubset| {
        let (kept, held_out) = data.all().into_iter().partition(|&it| subset.contains(it));
        Ok((sample(task, kept)?, held_out))
    };
    let samples =
        subsets.iter().map(split).collect::<Result<Vec<(GrowingSet, Vec<u32>)>, Error>>()?;
    proving.run(&task.background, |prover| {
        let (mut grower, mut learnt) =
            (TildeGrower::new(task, &language, data, prover)?, Vec::new());
        let mut grow = |sample: &GrowingSet, held_out: &[u32]| -> ProofResult<Learnt> {
            let (started, positives) = (Instant::now(), task.examples.positives.len());
            let mut progress = |left: usize, rules: usize| {
                let left = left * positives / sample.examples.len();
                watcher(Event::Progress { left, rules });
            };
            let GrownTree { tree, nodes, mut interrupted } =
                grower.grow(None, sample, &mut progress)?;
            let trained = grower.route(&tree, &sample.examples, &mut interrupted)?;
            let (training, time) = (tree.score(&trained, &data.labels), started.elapsed());
            let held_out = grower.route(&tree, held_out, &mut interrupted)?;
            watcher(Event::Finished);
            let learnt = Learnt::new(Model::Tree(tree), training);
            Ok(Learnt { held_out, nodes, interrupted, time, ..learnt })
        };
        for (sample, held_out) in &samples {
            match grow(sample, held_out) {
                Err(fault) if matches!(fault.stop, Stop::Interrupted) && !learnt.is_empty() => {
                    task.background.interrupt().clear();
                    break;
                }
                grown => learnt.push(grown?),
            }
            if learnt.last().is_some_and(|last| last.interrupted) {
                break;
            }
        }
        Ok(learnt)
    })
}

/// Sets some of the training examples aside, if pruning needs that.
fn sample(task: &Task, kept: Vec<u32>) -> Result<GrowingSet, Error> {
    let (settings, mut random) = (&task.settings, ChaCha8Rng::seed_from_u64(task.seed()));
    let is_validated = settings.tree.pruning == Pruning::Validation;
    let share = if is_validated { settings.tree.random_validation_set } else { 0.0 };
    let timeline = if share > 0.0 { Timeline::of(task) } else { None };
    let (validation, examples): (Vec<u32>, Vec<u32>) =
        match timeline.and_then(|it| it.latest(&kept.iter().copied().collect(), share)) {
            Some(split) => (split.test.iter().collect(), split.train.iter().collect()),
            None => kept.into_iter().partition(|_| random.random_bool(share)),
        };
    if examples.is_empty() {
        return Err(Error::Task("no examples are left to learn from".into()));
    }
    if is_validated && validation.is_empty() {
        let fault = "pruning is vsb, but the validation set is empty: raise random_validation_set";
        return Err(Error::Task(fault.into()));
    }
    Ok(GrowingSet { examples, validation })
}
