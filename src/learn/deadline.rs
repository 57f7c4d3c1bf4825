//! A time limit, which works as Ctrl-C does, and the time that scoring a model has after either.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use crate::cover::ProofResult;
use crate::engine::{Interrupt, Stop};
use crate::model::Error;
use crate::task::Task;

/// How long after an interrupt the model so far may be scored. A run is to end within 2 s.
const GRACE: Duration = Duration::from_millis(1500);
/// The part of that in which a learner may put the last touches to its model.
pub const LAST_FIT: Duration = Duration::from_millis(400);
/// How often a deadline that is not set yet looks at the interrupt that would set it.
const GLANCE: Duration = Duration::from_millis(20);

/// Raises an interrupt once, unless it is dropped first.
pub struct Deadline {
    interrupt: Interrupt,
    passed: Arc<AtomicBool>,
    _cancel: Sender<()>,
}

impl Drop for Deadline {
    fn drop(&mut self) {
        self.interrupt.set_due(None);
    }
}

impl Deadline {
    /// Starts the clock.
    pub fn start(interrupt: Interrupt, limit: Duration) -> Deadline {
        let started = Instant::now();
        interrupt.set_due(started.checked_add(limit));
        Deadline::watching(interrupt, move || Some(limit.saturating_sub(started.elapsed())))
    }

    /// Starts the clock when an interrupt is raised. If it `was_raised`, and has been cleared, the
    /// clock started then. It raises an interrupt of its own, for work that scores a model.
    pub fn grace(outer: &Interrupt, was_raised: bool) -> Deadline {
        let outer = outer.clone();
        Deadline::watching(Interrupt::default(), move || {
            (was_raised || outer.is_raised()).then(|| GRACE.saturating_sub(outer.since_raised()))
        })
    }

    fn watching(
        interrupt: Interrupt,
        left: impl Fn() -> Option<Duration> + Send + 'static,
    ) -> Deadline {
        let ((_cancel, cancelled), passed) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let (flag, raised) = (passed.clone(), interrupt.clone());
        std::thread::spawn(move || {
            while cancelled.recv_timeout(left().unwrap_or(GLANCE)) == Err(RecvTimeoutError::Timeout)
            {
                if left() == Some(Duration::ZERO) {
                    flag.store(true, SeqCst);
                    return raised.raise();
                }
            }
        });
        Deadline { interrupt, passed, _cancel }
    }

    /// The interrupt that it raises.
    pub fn interrupt(&self) -> &Interrupt {
        &self.interrupt
    }

    /// Whether it was this that raised the interrupt.
    pub fn has_passed(&self) -> bool {
        self.passed.load(SeqCst)
    }
}

/// Scores a model on a task, unless that is not done soon after an interrupt.
///
/// `is_interrupted` says whether there has been one in this run. A new one is cleared, and sets it.
pub fn score_in_time<T>(
    task: &Task,
    is_interrupted: &mut bool,
    score: impl FnOnce(&Task) -> Result<T, Error>,
) -> Result<Option<T>, Error> {
    let (outer, mut task) = (task.background.interrupt(), task.fork());
    let grace = Deadline::grace(outer, *is_interrupted);
    task.background.set_interrupt(grace.interrupt.clone());
    let scored = score(&task);
    *is_interrupted |= outer.take();
    match scored {
        Err(Error::Interrupted) => Ok(None),
        scored => scored.map(Some),
    }
}

/// Whether an interrupt came so long ago that a learner must give its model as it is.
pub(super) fn is_overdue(interrupt: &Interrupt) -> bool {
    interrupt.is_raised() && interrupt.since_raised() > LAST_FIT
}

/// Whether an interrupt ended some work. Any other fault is passed on.
pub(super) fn was_interrupted(ended: ProofResult<()>) -> ProofResult<bool> {
    match ended {
        Err(fault) if matches!(fault.stop, Stop::Interrupted) => Ok(true),
        ended => ended.map(|()| false),
    }
}

/// The steps, each of about ten nanoseconds, that the setting `search_work` gives a search.
pub fn work_budget(task: &Task) -> u64 {
    /// That is up to about a minute.
    const USUAL_MILLIONS: usize = 3000;
    let usual = task.background.interrupt().time_left().is_none().then_some(USUAL_MILLIONS);
    (task.settings.search_work.or(usual).unwrap_or(usize::MAX) as u64).saturating_mul(1_000_000)
}
