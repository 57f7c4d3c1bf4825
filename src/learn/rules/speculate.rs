//! Searches for coming seeds on other threads.
//!
//! Most searches of a long run find nothing better than the seed, so the jobs after one that is
//! still running are planned as if it will too. A result is used only if its job is exactly the one
//! that a single thread would have run next. A wrong guess still leaves its parts in the cache,
//! much of which is the thread's own, so the same thread searches for that seed again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::ThreadId;

use foldhash::HashMap;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::loops::SearchJob;
use super::theory_builder::TheoryBuilder;
use super::worker::{JobResult, SearchWorker};
use crate::cover::ProofResult;

/// How many jobs each thread may run ahead of the oldest unfinished one.
const LOOKAHEAD: usize = 8;

struct PlannedSeedSearch {
    job: SearchJob,
    is_claimed: bool,
    cancelled: Arc<AtomicBool>,
    result: Option<ProofResult<JobResult>>,
}

struct JobQueue<'l, 'p, 'w> {
    builder: &'l mut TheoryBuilder<'p, 'w>,
    /// The jobs that are running or waiting for their turn, in the order planned.
    slots: Vec<PlannedSeedSearch>,
    /// The thread that has searched for each seed that is still to come.
    owners: HashMap<usize, ThreadId>,
    window: usize,
    end: Option<ProofResult<()>>,
}

/// Runs a cover loop to its end, with a thread for each worker.
pub fn run(
    builder: &mut TheoryBuilder<'_, '_>,
    workers: &mut [SearchWorker<'_>],
) -> ProofResult<()> {
    let queue = Mutex::new(JobQueue {
        builder,
        slots: Vec::new(),
        owners: HashMap::default(),
        window: LOOKAHEAD * workers.len(),
        end: None,
    });
    let changed = Condvar::new();
    std::thread::scope(|scope| {
        let (own, others) = workers.split_first_mut().expect("there is a worker");
        for worker in others {
            // If the system has no more threads to give, those that it gave do the work.
            _ = std::thread::Builder::new().spawn_scoped(scope, || work(worker, &queue, &changed));
        }
        work(own, &queue, &changed);
    });
    queue.into_inner().end.expect("workers stop only at the end")
}

fn work(worker: &mut SearchWorker<'_>, queue: &Mutex<JobQueue<'_, '_, '_>>, changed: &Condvar) {
    let mut queue = queue.lock();
    while queue.end.is_none() {
        let Some((job, cancelled)) = queue.claim() else {
            if queue.end.is_none() {
                changed.wait(&mut queue);
            }
            continue;
        };
        let result = MutexGuard::unlocked(&mut queue, || worker.run(&job, &cancelled, None));
        if let Some(slot) =
            queue.slots.iter_mut().find(|slot| Arc::ptr_eq(&slot.cancelled, &cancelled))
        {
            slot.result = Some(result);
            queue.commit();
        }
        changed.notify_all();
    }
    changed.notify_all();
}

impl JobQueue<'_, '_, '_> {
    /// Takes in the results whose turn has come.
    fn commit(&mut self) {
        while let Some(job) = self.builder.progress.next_job() {
            let Some(at) =
                self.slots.iter().position(|slot| slot.job == job && slot.result.is_some())
            else {
                return;
            };
            self.owners.remove(&job.seed);
            match self.slots.remove(at).result.expect("it has just been seen") {
                Ok(outcome) => _ = self.builder.record(&job, outcome),
                Err(fault) => return self.finish(Err(fault)),
            }
        }
        self.finish(Ok(()));
    }

    /// Plans ahead, cancels the jobs that are no longer in the plan, and takes the first free one.
    fn claim(&mut self) -> Option<(SearchJob, Arc<AtomicBool>)> {
        let (mut future, mut stale) =
            (self.builder.progress.clone(), std::mem::take(&mut self.slots));
        let (mut claimed, own) = (None, std::thread::current().id());
        while let Some(job) = future.next_job().filter(|_| self.slots.len() < self.window) {
            let mut slot = match stale.iter().position(|slot| slot.job == job) {
                Some(at) => stale.remove(at),
                None if claimed.is_some() => break,
                None => PlannedSeedSearch {
                    job,
                    is_claimed: false,
                    cancelled: Arc::default(),
                    result: None,
                },
            };
            if claimed.is_none()
                && !slot.is_claimed
                && *self.owners.entry(slot.job.seed).or_insert(own) == own
            {
                slot.is_claimed = true;
                claimed = Some((slot.job.clone(), slot.cancelled.clone()));
            }
            let outcome = slot.result.as_ref().and_then(|result| result.as_ref().ok());
            future.advance(slot.job.seed, outcome.and_then(|outcome| outcome.found.as_ref()));
            self.slots.push(slot);
            if claimed.is_some() && stale.is_empty() {
                break;
            }
        }
        stale.iter().for_each(|slot| slot.cancelled.store(true, Relaxed));
        if self.slots.is_empty() {
            self.finish(Ok(()));
        }
        claimed
    }

    fn finish(&mut self, end: ProofResult<()>) {
        self.slots.drain(..).for_each(|slot| slot.cancelled.store(true, Relaxed));
        self.end = Some(end);
    }
}
