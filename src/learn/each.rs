//! A model from each of several subsets of one task's examples.
//!
//! Each is the model that its subset would give alone. Learners that can do so share between the
//! subsets the work that reads no label.

use std::time::{Duration, Instant};

use super::rules::{self, Event, Watcher};
use super::{Learner, Learnt, Method, ensemble, learn, tree};
use crate::model::{Error, Proving};
use crate::task::{Subset, Task};

/// The model of each subset, with the time that it took.
///
/// After an interrupt some are unfinished or left out.
pub fn learn_each(
    task: &Task,
    method: Method,
    subsets: &[Subset],
    proving: &mut Proving,
    watcher: &mut Watcher<'_>,
) -> Result<Vec<(Learnt, Duration)>, Error> {
    // Work on all the examples would cost a small sample more than sharing saves.
    let all = Subset::all(task);
    let pays = subsets.len() > 1 && subsets.iter().all(|subset| 3 * subset.len() >= all.len());
    match method.learner {
        _ if subsets == [all] => {
            in_turn(task, subsets, watcher, |_, watcher| learn(task, method, proving, watcher))
        }
        Learner::Tree => {
            let data = tree::dataset(task)?;
            let others = |subset: &Subset| {
                data.all().into_iter().filter(|&example| !subset.contains(example)).collect()
            };
            let held_out: Vec<Vec<u32>> = subsets.iter().map(others).collect();
            let trees = tree::induce_each(task, &data, &held_out, proving, watcher)?.into_iter();
            Ok(trees.map(|it| (it.time, it)).map(|(time, it)| (Learnt::Tree(it), time)).collect())
        }
        learner if pays && let Some(kind) = learner.kind() => {
            let (started, data) = (Instant::now(), tree::dataset(task)?);
            let labelled =
                |it: &Subset| it.iter().filter(|&at| at < data.keys.len() as u32).collect();
            let sets: Vec<Vec<u32>> = subsets.iter().map(labelled).collect();
            let jobs = sets.iter().map(|it| ensemble::Job {
                kind,
                settings: &task.settings,
                examples: it,
            });
            let models =
                ensemble::induce_each(task, &data, &Vec::from_iter(jobs), proving, watcher)?;
            models.iter().for_each(|_| watcher(Event::Finished));
            // They ran side by side.
            let time = started.elapsed() / models.len() as u32;
            Ok(models.into_iter().map(|learnt| (learnt, time)).collect())
        }
        Learner::Rules if pays && rules::Shared::suits(task, method.cover_loop, proving)? => {
            let mut shared = rules::Shared::for_subsets(task);
            in_turn(task, subsets, watcher, |subset, watcher| {
                shared.induce(task, method.cover_loop, subset, proving, watcher).map(Learnt::Rules)
            })
        }
        _ => in_turn(task, subsets, watcher, |subset, watcher| {
            learn(&task.narrowed(subset), method, proving, watcher)
        }),
    }
}

fn in_turn(
    task: &Task,
    subsets: &[Subset],
    watcher: &mut Watcher<'_>,
    mut learn: impl FnMut(&Subset, &mut Watcher<'_>) -> Result<Learnt, Error>,
) -> Result<Vec<(Learnt, Duration)>, Error> {
    let mut models = Vec::new();
    for subset in subsets {
        let started = Instant::now();
        match learn(subset, watcher) {
            Err(Error::Interrupted) if !models.is_empty() => {
                task.background.interrupt().clear();
                break;
            }
            learnt => models.push((learnt?, started.elapsed())),
        }
        if models.last().is_some_and(|(learnt, _)| learnt.is_interrupted()) {
            break;
        }
        watcher(Event::Finished);
    }
    Ok(models)
}
