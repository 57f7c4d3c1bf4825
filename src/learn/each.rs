//! A model from each of several subsets of one task's examples.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::Mutex;

use super::{Algorithm, Event, Learnt, Watcher};
use crate::cover::AnswerCache;
use crate::model::{Error, ProofContext};
use crate::task::{ExampleSubset, Task};

/// A thread that runs a whole learner needs as much stack as the main one has.
const STACK_BYTES: usize = 8 << 20;

/// Learns from a subset as if there were no other examples.
type LearnSubset<'a> = dyn Fn(&Task, &ExampleSubset, &mut ProofContext, &mut Watcher<'_>) -> Result<Learnt, Error>
    + Sync
    + 'a;

/// Runs a learner [`independently`] on the task narrowed to each subset.
pub fn learn_narrowed(
    algorithm: &(impl Algorithm + ?Sized),
    task: &Task,
    subsets: &[ExampleSubset],
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
) -> Result<Vec<Learnt>, Error> {
    independently(task, subsets, proving, watcher, &|task, subset, proving, watcher| {
        algorithm.learn(&task.narrowed(subset), proving, watcher)
    })
}

/// Learns several models at once, which share only the answers of background rules.
pub fn independently(
    task: &Task,
    subsets: &[ExampleSubset],
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
    learn: &LearnSubset<'_>,
) -> Result<Vec<Learnt>, Error> {
    let (mut task, threads) = (task.fork(), task.settings.thread_count());
    if proving.is_parallel() {
        *task.background.state() = AnswerCache::new(task.settings.cache_bytes() / 2);
    }
    let at_once = if proving.is_impure() { 1 } else { threads.min(subsets.len()) };
    if at_once <= 1 {
        return in_turn(&task, subsets, watcher, |subset, watcher| {
            learn(&task, subset, proving, watcher)
        });
    }
    task.settings.threads = Some(threads / at_once);
    task.settings.cache_memory /= at_once;
    in_parallel(&task, subsets, at_once, proving, watcher, learn)
}

/// Learns one model after another.
pub fn in_turn(
    task: &Task,
    subsets: &[ExampleSubset],
    watcher: &mut Watcher<'_>,
    mut learn: impl FnMut(&ExampleSubset, &mut Watcher<'_>) -> Result<Learnt, Error>,
) -> Result<Vec<Learnt>, Error> {
    let each = subsets.iter().map(|subset| {
        let (started, learnt) = (Instant::now(), learn(subset, watcher)?);
        if !learnt.interrupted {
            watcher(Event::Finished);
        }
        Ok(Learnt { time: started.elapsed(), ..learnt })
    });
    until_interrupted(task, each)
}

/// Learns on several threads, each of which takes the next subset when it is free.
fn in_parallel(
    task: &Task,
    subsets: &[ExampleSubset],
    at_once: usize,
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
    learn: &LearnSubset<'_>,
) -> Result<Vec<Learnt>, Error> {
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
                false => learn(&task, subset, &mut own, &mut |_| {}),
            };
            let (time, (proving, watcher, models)) = (started.elapsed(), &mut *shared.lock());
            proving.join(own);
            match &learnt {
                Ok(learnt) if !learnt.interrupted => watcher(Event::Finished),
                _ => next.store(subsets.len(), Relaxed),
            }
            models.push((at, learnt.map(|learnt| Learnt { time, ..learnt })));
        }
    };
    std::thread::scope(|scope| {
        for task in (1..at_once).map(|_| task.fork()) {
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
    each: impl Iterator<Item = Result<Learnt, Error>>,
) -> Result<Vec<Learnt>, Error> {
    let mut models = Vec::new();
    for model in each {
        let is_interrupted = match model {
            Err(Error::Interrupted) if !models.is_empty() => true,
            model => models.push_mut(model?).interrupted,
        };
        if is_interrupted {
            task.background.interrupt().clear();
            break;
        }
    }
    Ok(models)
}
