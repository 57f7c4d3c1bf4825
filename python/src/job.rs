//! Running work on other threads, while the caller's lets Python go on and watches for Ctrl-C.

use std::cell::Cell;
use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use hornbeam::Interrupt;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::{Result, guarded};

/// How often the caller looks for signals, and shows progress.
const GLANCE: Duration = Duration::from_millis(50);
/// As much as a process's main thread has, and some to spare for calls of Python.
const STACK_BYTES: usize = 16 << 20;

/// The threads of a job. Rayon's shared pool would have none in a process that Python forks.
struct Pool {
    threads: Option<ThreadPool>,
    process: u32,
}

thread_local! {
    /// Starting a thread takes longer than most answers do, so a serial job leaves its pool for the next.
    static SPARE: Cell<Option<Pool>> = const { Cell::new(None) };
}

impl Pool {
    fn new(count: usize) -> PyResult<Pool> {
        let process = std::process::id();
        if let Some(spare) = SPARE.take().filter(|it| count == 1 && it.process == process) {
            return Ok(spare);
        }
        let threads = ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build();
        let threads = threads.map_err(|error| PyOSError::new_err(error.to_string()))?;
        Ok(Pool { threads: Some(threads), process })
    }

    fn threads(&self) -> &ThreadPool {
        self.threads.as_ref().expect("only dropping takes them")
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // After a fork the threads are gone, and their locks may be held for ever.
        if self.process != std::process::id() {
            std::mem::forget(self.threads.take());
        }
    }
}

/// How some work is run.
pub struct Job {
    /// What stops it.
    pub interrupt: Interrupt,
    pub threads: usize,
}

impl Job {
    /// Work that needs only one thread.
    pub fn serial(interrupt: Interrupt) -> Job {
        Job { interrupt, threads: 1 }
    }

    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        self.watch(py, work, |_| Ok(()))
    }

    /// The same, with `glance` called now and then. An exception in it, or in a signal's handler,
    /// stops the work and takes the place of its result.
    pub fn watch<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> Result<T> + Send,
        glance: impl Fn(Python<'_>) -> PyResult<()> + Sync,
    ) -> Result<T> {
        let pool = Pool::new(self.threads)?;
        py.detach(|| {
            let ((sender, receiver), mut raised) = (mpsc::channel(), None);
            let result = pool.threads().in_place_scope(|scope| {
                scope.spawn(move |_| _ = sender.send(guarded(work)));
                loop {
                    match receiver.recv_timeout(GLANCE) {
                        Err(RecvTimeoutError::Timeout) if raised.is_none() => {
                            raised =
                                Python::attach(|py| py.check_signals().and_then(|()| glance(py)))
                                    .err();
                        }
                        Err(RecvTimeoutError::Timeout) => {}
                        result => return result.expect("the work always sends a result"),
                    }
                    // A learner clears the interrupt to finish its model, which no one now wants.
                    raised.iter().for_each(|_| self.interrupt.raise());
                }
            });
            SPARE.set(Some(pool).filter(|_| self.threads == 1));
            // Python's exit does not flush what Prolog has written.
            _ = std::io::stdout().flush();
            raised.map_or(result, |error| {
                self.interrupt.clear();
                Err(error.into())
            })
        })
    }
}
