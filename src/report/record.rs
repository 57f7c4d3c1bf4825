//! The logs that the settings `record` and `good` append to.
//!
//! They go only where the task itself may write, or after an earlier run's log.

use std::fs::OpenOptions;
use std::io::{self, Write};

use super::printer::{label, settings};
use super::trace::Tracer;
use crate::builtins::{open_to_write, output_path, report};
use crate::engine::Machine;
use crate::learn::{Event, GoodClauses};
use crate::model::ClauseLayout;
use crate::syntax::Diagnostic;
use crate::task::Task;

/// How each kind of log starts.
const RECORD: &str = "\n[settings]\n";
const GOOD: &str = "'$aleph_good'(";

/// Appends each seed's result to the record file.
pub struct Recorder {
    tracer: Tracer,
    file: String,
}

impl Recorder {
    /// Starts a record with the settings. If that fails, [`closing`] says why.
    pub fn new(task: &Task) -> Option<Recorder> {
        let (file, mut tracer) = (record_file(task)?, Tracer::new(task));
        let settings = settings(task.settings.values(), &tracer.printer.layout.ops);
        append(&mut tracer.output, file, RECORD, &format!("{RECORD}{settings}")).ok()?;
        Some(Recorder { tracer, file: file.into() })
    }

    pub fn note(&mut self, event: &Event<'_>) {
        let tracer = &mut self.tracer;
        let text = match *event {
            Event::Settled { seed, noted, best, nodes } => {
                let noted: String = noted.iter().map(|noted| tracer.noted(noted)).collect();
                let (ending, best) =
                    (tracer.ending(nodes), tracer.printer.clause(&best.clause.literals));
                format!("[sat] [{}]\n{noted}{ending}{best}", seed + 1)
            }
            Event::Progress { left, .. } => tracer.progress(left),
            _ => return,
        };
        _ = append(&mut tracer.output, &self.file, RECORD, &text);
    }
}

fn record_file(task: &Task) -> Option<&str> {
    task.settings.recordfile.as_deref().filter(|_| task.settings.record)
}

/// Ends the record of a run.
pub fn closing(task: &Task, text: impl FnOnce() -> String) {
    match record_file(task) {
        Some(file) => append_or_warn(task, file, RECORD, &text()),
        None if task.settings.record => {
            warn(task, "record is true, but recordfile is not set".into())
        }
        None => {}
    }
}

/// Appends good clauses to their file, as `'$aleph_good'(Number, Label, Clause).`
pub fn good_clauses(task: &Task, good: &GoodClauses) {
    if let Some(file) = task.settings.rules.goodfile.as_ref().filter(|_| !good.clauses.is_empty()) {
        let layout = ClauseLayout::of(task);
        let lines = good.clauses.iter().zip(1..).map(|((clause, &counts), number)| {
            format!("{GOOD}{number},{},({})).\n", label(counts), layout.term(clause))
        });
        append_or_warn(task, file, GOOD, &lines.collect::<String>());
    }
}

fn append_or_warn(task: &Task, file: &str, mark: &str, text: &str) {
    if let Err(error) = append(&mut task.background.fork(), file, mark, text) {
        warn(task, format!("nothing was logged to {file}: {error}"));
    }
}

fn warn(task: &Task, message: String) {
    report(&mut task.background.fork(), Diagnostic::warning(None, message));
}

fn append(m: &mut Machine, file: &str, mark: &str, text: &str) -> io::Result<()> {
    let path = output_path(m, file, mark)?;
    open_to_write(&path, OpenOptions::new().create(true).append(true))?.write_all(text.as_bytes())
}
