//! Ends the process if a step ignores Ctrl-C or the time limit, as opening a named pipe does.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use super::{BAD_INPUT, INTERRUPTED};
use crate::engine::Machine;

/// How often it looks at the interrupt.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Watches a machine's interrupt until it is dropped.
pub struct Watchdog {
    _cancel: Sender<()>,
}

impl Watchdog {
    /// For work that has no result so far to lose, such as reading files.
    pub fn prompt(m: &Machine) -> Watchdog {
        Watchdog::start(m, Duration::from_millis(1700))
    }

    /// For work that may yet give a model.
    pub fn patient(m: &Machine) -> Watchdog {
        Watchdog::start(m, Duration::from_secs(15))
    }

    fn start(m: &Machine, patience: Duration) -> Watchdog {
        let (interrupt, (_cancel, cancelled)) = (m.interrupt().clone(), mpsc::channel());
        std::thread::spawn(move || {
            while cancelled.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if !interrupt.is_raised() || interrupt.since_raised() < patience {
                    continue;
                }
                if interrupt.time_left() != Some(Duration::ZERO) {
                    std::process::exit(INTERRUPTED);
                }
                let message = "error: the time limit passed in a step that cannot be stopped";
                _ = writeln!(io::stderr(), "{message}");
                std::process::exit(BAD_INPUT);
            }
        });
        Watchdog { _cancel }
    }
}
