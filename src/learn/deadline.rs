//! A time limit, which works as Ctrl-C does.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use crate::engine::Interrupt;

/// Raises an interrupt once, unless it is dropped first.
pub struct Deadline {
    passed: Arc<AtomicBool>,
    _cancel: Sender<()>,
}

impl Deadline {
    /// Starts the clock.
    pub fn start(interrupt: Interrupt, limit: Duration) -> Deadline {
        let ((_cancel, cancelled), passed) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let flag = passed.clone();
        std::thread::spawn(move || {
            if cancelled.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                flag.store(true, SeqCst);
                interrupt.raise();
            }
        });
        Deadline { passed, _cancel }
    }

    /// Whether it was this that raised the interrupt.
    pub fn has_passed(&self) -> bool {
        self.passed.load(SeqCst)
    }
}
