//! What the learners that cross-validate within their training examples share.

use std::time::Instant;

use itertools::Itertools;

use super::{EvaluationSet, TrainTestSplit};
use crate::learn::{Algorithm, Event, Folds, Learnt, Watcher};
use crate::model::{Error, ProofContext};
use crate::task::{ExampleSubset, Task};
use crate::term::{Atom, Functor};

/// The inner folds.
pub const FOLDS: usize = 5;

/// Learns from a subset of some cases. It is told how many models are still to come, this one included.
pub type LearnOne<'a> = &'a mut dyn FnMut(
    &EvaluationSet,
    &ExampleSubset,
    usize,
    &mut ProofContext,
    &mut Watcher<'_>,
) -> Result<Learnt, Error>;

/// Learns a model from each training set, until an interrupt, which is cleared.
pub fn learn_each(
    algorithm: &dyn Algorithm,
    task: &Task,
    sets: Folds<'_>,
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
    learn: LearnOne<'_>,
) -> Result<Vec<Learnt>, Error> {
    let (cases, mut models) = (EvaluationSet::of(task, algorithm)?, Vec::new());
    let cases = &match sets.units {
        // Whoever gives the units has looked for repeats.
        Some(units) => EvaluationSet { units: units.to_vec(), ..cases },
        None => with_repeats_together(algorithm, task, cases, proving),
    };
    for (done, subset) in sets.subsets.iter().enumerate() {
        let started = Instant::now();
        let learnt = learn(cases, subset, sets.to_come - done, proving, watcher)?;
        let interrupted = task.background.interrupt().take() || learnt.interrupted;
        models.push(Learnt { interrupted, time: started.elapsed(), ..learnt });
        if interrupted {
            break;
        }
        watcher(Event::Finished);
    }
    Ok(models)
}

/// If examples repeat others far more than chance would, warns and makes a unit of equal ones.
fn with_repeats_together(
    algorithm: &dyn Algorithm,
    task: &Task,
    cases: EvaluationSet,
    proving: &mut ProofContext,
) -> EvaluationSet {
    let splits = cases.folds(&ExampleSubset::all(task), FOLDS, task.seed());
    let Some(repeats) = splits.ok().and_then(|it| cases.describe_repeats(task, &it)) else {
        return cases;
    };
    proving.warn(Functor::new(Atom::new("$repeats"), 0), || {
        format!("in {algorithm}'s inner folds, {repeats}, so {algorithm} keeps equal examples in one fold")
    });
    cases.by_rows(task)
}

/// The places among some examples of those that each inner fold trains and tests on.
///
/// There are as many folds as it takes to hold out `wanted` examples. In a dated task they are the latest.
pub fn splits(
    cases: &EvaluationSet,
    examples: &[u32],
    wanted: usize,
    seed: u64,
) -> Result<Vec<[Vec<u32>; 2]>, Error> {
    let within = ExampleSubset::from_iter(examples.iter().copied());
    let places = |part: &ExampleSubset| {
        (0..).zip(examples).filter(|it| part.contains(*it.1)).map(|it| it.0).collect::<Vec<u32>>()
    };
    let all = cases.folds(&within, FOLDS.min(cases.most_folds(&within)), seed)?;
    Ok(latest(all, wanted).iter().map(|it| [&it.train, &it.test].map(places)).collect())
}

/// The last of some folds, and as many before it as it takes to hold out `wanted` examples.
pub fn latest(splits: Vec<TrainTestSplit>, wanted: usize) -> Vec<TrainTestSplit> {
    let mut held_out = 0;
    let lacks = |split: &TrainTestSplit| {
        held_out += split.test.len();
        held_out < wanted
    };
    splits.into_iter().rev().take_while_inclusive(lacks).collect()
}

/// The rows of some examples in a table of scores.
pub fn rows(scores: &[f64], examples: &[u32], width: usize) -> Vec<f64> {
    examples.iter().flat_map(|&it| &scores[it as usize * width..][..width]).copied().collect()
}
