//! Scryer's machine, on a thread of its own so that it can be waited for, and may panic.

use std::fmt::Write;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use scryer_prolog::{LeafAnswer, MachineBuilder, Term};

use crate::atom;
use crate::engine::{Machine, Stop};

/// Scryer recurses over terms.
const STACK_BYTES: usize = 512 << 20;
/// How often a caller that waits looks at its own limits.
const PATIENCE: Duration = Duration::from_millis(20);

const THREAD: &str = "scryer";

pub struct ScryerThread {
    queries: Sender<String>,
    replies: Receiver<Result<String, String>>,
}

fn failure(reason: &str) -> Stop {
    Stop::error(|heap| {
        let reason = heap.string(reason);
        heap.compound(atom!("scryer_error"), &[reason])
    })
}

/// The same terms in ASCII. The two readers differ on which other characters need quotes or escapes.
fn in_ascii(text: &str) -> String {
    let (mut out, mut rest) = (String::with_capacity(text.len()), text);
    let is_in_word = |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || c == '_';
    while let Some(first) = rest.chars().next() {
        let end = match first {
            '\'' | '"' => quoted_length(rest),
            _ if is_in_word(first) => rest.find(|c| !is_in_word(c)),
            _ => Some(1),
        };
        let token;
        (token, rest) = rest.split_at(end.unwrap_or(rest.len()));
        let quote = if is_in_word(first) && !token.is_ascii() { "'" } else { "" };
        out += quote;
        for c in token.chars() {
            _ = if c.is_ascii() { out.write_char(c) } else { write!(out, "\\x{:X}\\", c as u32) };
        }
        out += quote;
    }
    out
}

/// The length of the quoted token that a text starts with. Both writers give codes as `\x1F\`.
fn quoted_length(text: &str) -> Option<usize> {
    let mut chars = text.char_indices();
    let (_, quote) = chars.next()?;
    loop {
        match chars.next()? {
            (at, c) if c == quote => return Some(at + 1),
            (_, '\\') if chars.next()?.1 == 'x' => _ = chars.find(|it| it.1 == '\\'),
            _ => {}
        }
    }
}

/// Keeps Scryer's panics off standard error, since they become errors.
fn silence_panics() {
    let others = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if std::thread::current().name() != Some(THREAD) {
            others(info);
        }
    }));
}

/// The text that a query binds to `Reply`, if it has such a variable.
fn reply(machine: &mut scryer_prolog::Machine, query: String) -> Result<String, String> {
    // Every answer is drawn, since Scryer does not clean up after a query that is left open.
    let run = AssertUnwindSafe(|| machine.run_query(in_ascii(&query)).collect::<Vec<_>>());
    let answers = panic::catch_unwind(run).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        format!("Scryer crashed: {}", text.or(panic.downcast_ref().copied()).unwrap_or_default())
    })?;
    match answers.into_iter().next() {
        Some(Ok(LeafAnswer::LeafAnswer { mut bindings, .. })) => match bindings.remove("Reply") {
            Some(Term::String(text)) => Ok(in_ascii(&text)),
            _ => Ok(String::new()),
        },
        Some(Ok(LeafAnswer::True)) => Ok(String::new()),
        other => Err(format!("{other:?}")),
    }
}

impl ScryerThread {
    pub fn start() -> Result<ScryerThread, Stop> {
        static SILENCED: Once = Once::new();
        SILENCED.call_once(silence_panics);
        let ((queries, inbox), (outbox, replies)) = (mpsc::channel(), mpsc::channel());
        let work = move || {
            let mut machine = MachineBuilder::default().build();
            inbox.into_iter().try_for_each(|query| outbox.send(reply(&mut machine, query)))
        };
        let thread = std::thread::Builder::new().name(THREAD.into()).stack_size(STACK_BYTES);
        thread.spawn(work).map_err(|error| failure(&error.to_string()))?;
        Ok(ScryerThread { queries, replies })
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
