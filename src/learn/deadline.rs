//! A time limit, which works as Ctrl-C does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use crate::engine::Interrupt;

/// How often an inner deadline looks at the interrupt around it.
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
        Deadline::watching(interrupt, None, limit)
    }

    /// A new interrupt for a part of some work. The limit raises it, and so does the outer one.
    pub fn within(outer: Option<&Interrupt>, limit: Duration) -> (Interrupt, Deadline) {
        let inner = Interrupt::default();
        (inner.clone(), Deadline::watching(inner, outer.cloned(), limit))
    }

    fn watching(interrupt: Interrupt, outer: Option<Interrupt>, limit: Duration) -> Deadline {
        let ((_cancel, cancelled), passed) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let (started, flag, raised) = (Instant::now(), passed.clone(), interrupt.clone());
        interrupt.set_due(started.checked_add(limit));
        std::thread::spawn(move || {
            let left = || limit.saturating_sub(started.elapsed());
            let wait = || if outer.is_some() { left().min(GLANCE) } else { left() };
            while cancelled.recv_timeout(wait()) == Err(RecvTimeoutError::Timeout) {
                if left().is_zero() || outer.as_ref().is_some_and(Interrupt::is_raised) {
                    flag.store(true, SeqCst);
                    return raised.raise();
                }
            }
        });
        Deadline { interrupt, passed, _cancel }
    }

    /// Whether it was this that raised the interrupt.
    pub fn has_passed(&self) -> bool {
        self.passed.load(SeqCst)
    }
}
