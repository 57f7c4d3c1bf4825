//! The logs that the settings `record` and `good` append to.
//!
//! They are written by Prolog's own `open/3`, so they go only where the task itself may write.

use super::printer::{Printer, label};
use super::show;
use super::trace::Tracer;
use crate::atom;
use crate::builtins::{describe, report};
use crate::engine::{Limits, Machine, Stop};
use crate::learn::rules::{Event, Good};
use crate::syntax::Diagnostic;
use crate::task::Task;

/// Appends each seed's result to the record file.
pub struct Recorder {
    tracer: Tracer,
    file: String,
}

impl Recorder {
    /// Starts a record with the settings. If that fails, [`closing`] says why.
    pub fn new(task: &Task) -> Option<Recorder> {
        let (file, mut tracer) = (record_file(task)?, Tracer::new(task));
        let settings = show::settings(&task.settings, &tracer.printer.layout.ops);
        append(&mut tracer.output, file, &format!("\n[settings]\n{settings}")).ok()?;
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
        _ = append(&mut tracer.output, &self.file, &text);
    }
}

fn record_file(task: &Task) -> Option<&str> {
    task.settings.recordfile.as_deref().filter(|_| task.settings.record)
}

/// Ends the record of a run.
pub fn closing(task: &Task, text: impl FnOnce() -> String) {
    match record_file(task) {
        Some(file) => append_or_warn(task, file, &text()),
        None if task.settings.record => {
            warn(task, "record is true, but recordfile is not set".into())
        }
        None => {}
    }
}

/// Appends good clauses to their file, as `'$aleph_good'(Number, Label, Clause).`
pub fn good_clauses(task: &Task, good: &Good) {
    if let Some(file) = task.settings.goodfile.as_ref().filter(|_| !good.clauses.is_empty()) {
        let layout = Printer::new(task).layout;
        let lines = good.clauses.iter().zip(1..).map(|((clause, &counts), number)| {
            format!("'$aleph_good'({number},{},({})).\n", label(counts), layout.term(clause))
        });
        append_or_warn(task, file, &lines.collect::<String>());
    }
}

fn append_or_warn(task: &Task, file: &str, text: &str) {
    if let Err(stop) = append(&mut task.background.fork(), file, text) {
        warn(task, format!("nothing was logged to {file}: {}", describe(&task.background, &stop)));
    }
}

fn warn(task: &Task, message: String) {
    report(&mut task.background.fork(), Diagnostic::warning(None, message));
}

fn append(m: &mut Machine, file: &str, text: &str) -> Result<(), Stop> {
    m.scope(|m| {
        let heap = m.heap_mut();
        let args = [heap.string(file), atom!("append").into(), heap.string(text)];
        let goal = heap.compound(atom!("$write_text"), &args);
        m.succeeds(goal, Limits::default()).map(drop)
    })
}
