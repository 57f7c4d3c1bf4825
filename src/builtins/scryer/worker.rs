//! Scryer's machine, on a thread of its own so that it can be waited for, and may panic.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use scryer_prolog::{LeafAnswer, MachineBuilder, Term};

use crate::atom;
use crate::engine::{Machine, Stop};

/// Scryer recurses over terms.
const STACK_BYTES: usize = 512 << 20;
/// How often a caller that waits looks at its own limits.
const PATIENCE: Duration = Duration::from_millis(20);

pub struct Worker {
    queries: Sender<String>,
    replies: Receiver<Result<String, String>>,
}

fn failure(reason: &str) -> Stop {
    Stop::error(|heap| {
        let reason = heap.string(reason);
        heap.compound(atom!("scryer_error"), &[reason])
    })
}

/// The text that a query binds to `Reply`, if it has such a variable.
fn reply(machine: &mut scryer_prolog::Machine, query: String) -> Result<String, String> {
    // Every answer is drawn, since Scryer does not clean up after a query that is left open.
    match machine.run_query(query).collect::<Vec<_>>().into_iter().next() {
        Some(Ok(LeafAnswer::LeafAnswer { mut bindings, .. })) => match bindings.remove("Reply") {
            Some(Term::String(text)) => Ok(text),
            _ => Ok(String::new()),
        },
        Some(Ok(LeafAnswer::True)) => Ok(String::new()),
        other => Err(format!("{other:?}")),
    }
}

impl Worker {
    pub fn start() -> Result<Worker, Stop> {
        let ((queries, inbox), (outbox, replies)) = (mpsc::channel(), mpsc::channel());
        let work = move || {
            let mut machine = MachineBuilder::default().build();
            inbox.into_iter().try_for_each(|query| outbox.send(reply(&mut machine, query)))
        };
        let thread = std::thread::Builder::new().name("scryer".into()).stack_size(STACK_BYTES);
        thread.spawn(work).map_err(|error| failure(&error.to_string()))?;
        Ok(Worker { queries, replies })
    }

    /// Proves a goal once, and gives the text in its variable `Reply`.
    ///
    /// After an error the worker may still be busy, and must be dropped.
    pub fn ask(&self, m: &mut Machine, goal: &str) -> Result<String, Stop> {
        _ = self.queries.send(format!("once(({goal})).\n"));
        loop {
            match self.replies.recv_timeout(PATIENCE) {
                Ok(reply) => return reply.map_err(|reason| failure(&reason)),
                Err(RecvTimeoutError::Timeout) => m.check_limits()?,
                Err(RecvTimeoutError::Disconnected) => return Err(failure("Scryer crashed")),
            }
        }
    }
}
