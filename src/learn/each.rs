//! A model from each of several subsets of one task's examples.
//!
//! Each is the model that its subset would give alone. Trees and rules share their coverage caches
//! between the subsets, and the other learners share the answers of background rules.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::rules::{self, Event, Watcher};
use super::{Learner, Learnt, Method, ensemble, learn, tree};
use crate::cover::Lasting;
use crate::model::{Error, Proving};
use crate::task::{Subset, Task};

/// A thread that runs a whole learner needs as much stack as the main one has.
const STACK_BYTES: usize = 8 << 20;

/// Models, each with the time that it took.
type Timed = Vec<(Learnt, Duration)>;

/// The model of each subset. After an interrupt the last may be unfinished, and the rest missing.
pub fn learn_each(
    task: &Task,
    method: Method,
    subsets: &[Subset],
    proving: &mut Proving,
    watcher: &mut Watcher<'_>,
) -> Result<Timed, Error> {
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
        Learner::Rules if pays && rules::Shared::suits(task, method.cover_loop, proving)? => {
            let mut shared = rules::Shared::for_subsets(task);
            in_turn(task, subsets, watcher, |subset, watcher| {
                shared.induce(task, method.cover_loop, subset, proving, watcher).map(Learnt::Rules)
            })
        }
        _ => {
            let (mut task, threads) = (task.fork(), task.settings.thread_count());
            if proving.is_parallel() {
                *task.background.state() = Lasting::new(task.settings.cache_bytes() / 2);
            }
            let lanes = if proving.is_impure() { 1 } else { threads.min(subsets.len()) };
            if lanes <= 1 {
                return in_turn(&task, subsets, watcher, |subset, watcher| {
                    alone(&task, method, subset, proving, watcher)
                });
            }
            task.settings.threads = Some(threads / lanes);
            task.settings.cache_memory /= lanes;
            side_by_side((&task, method), subsets, lanes, proving, watcher)
        }
    }
}

/// Learns from a subset as if there were no other examples.
fn alone(
    task: &Task,
    method: Method,
    subset: &Subset,
    proving: &mut Proving,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    let narrowed = task.narrowed(subset);
    let has_lost_negatives =
        narrowed.examples.negatives.is_empty() && !task.examples.negatives.is_empty();
    match method.learner.kind() {
        // Only the other examples show that the label is the sign.
        Some(kind) if has_lost_negatives => {
            ensemble::induce_from(task, kind, subset, proving, watcher)
        }
        _ => learn(&narrowed, method, proving, watcher),
    }
}

fn in_turn(
    task: &Task,
    subsets: &[Subset],
    watcher: &mut Watcher<'_>,
    mut learn: impl FnMut(&Subset, &mut Watcher<'_>) -> Result<Learnt, Error>,
) -> Result<Timed, Error> {
    let each = subsets.iter().map(|subset| {
        let (started, learnt) = (Instant::now(), learn(subset, watcher)?);
        if !learnt.is_interrupted() {
            watcher(Event::Finished);
        }
        Ok((learnt, started.elapsed()))
    });
    until_interrupted(task, each)
}

/// Learns on several threads, each of which takes the next subset when it is free.
fn side_by_side(
    (task, method): (&Task, Method),
    subsets: &[Subset],
    lanes: usize,
    proving: &mut Proving,
    watcher: &mut Watcher<'_>,
) -> Result<Timed, Error> {
    let (outer, next) = (task.background.interrupt(), AtomicUsize::new(0));
    let shared = Mutex::new((proving, watcher, Vec::new()));
    let work = |mut task: Task| {
        while let at = next.fetch_add(1, Relaxed)
            && let Some(subset) = subsets.get(at)
        {
            // A learner clears the interrupt that it meets, which the others must meet too.
            task.background.set_interrupt(outer.inner());
            let (started, mut own) = (Instant::now(), shared.lock().0.fork());
            let learnt = match outer.is_raised() {
                true => Err(Error::Interrupted),
                false => alone(&task, method, subset, &mut own, &mut |_| {}),
            };
            let (time, (proving, watcher, models)) = (started.elapsed(), &mut *shared.lock());
            proving.join(own);
            match &learnt {
                Ok(learnt) if !learnt.is_interrupted() => watcher(Event::Finished),
                _ => next.store(subsets.len(), Relaxed),
            }
            models.push((at, learnt.map(|learnt| (learnt, time))));
        }
    };
    std::thread::scope(|scope| {
        for task in (1..lanes).map(|_| task.fork()) {
            // If the system has no more threads to give, those that it gave do the work.
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            _ = thread.spawn_scoped(scope, || work(task));
        }
        work(task.fork());
    });
    let (.., mut models) = shared.into_inner();
    models.sort_by_key(|&(at, _)| at);
    until_interrupted(task, models.into_iter().map(|(_, model)| model))
}

/// The models up to the first that an interrupt met, which it clears.
fn until_interrupted(
    task: &Task,
    each: impl Iterator<Item = Result<(Learnt, Duration), Error>>,
) -> Result<Timed, Error> {
    let mut models = Vec::new();
    for model in each {
        let is_interrupted = match model {
            Err(Error::Interrupted) if !models.is_empty() => true,
            model => models.push_mut(model?).0.is_interrupted(),
        };
        if is_interrupted {
            task.background.interrupt().clear();
            break;
        }
    }
    Ok(models)
}
