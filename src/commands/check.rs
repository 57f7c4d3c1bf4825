//! The builtins that check a task.

use super::session;
use crate::api::Learner;
use crate::atom;
use crate::builtins::write_output;
use crate::check::{self, Finding};
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell, Heap};

pub fn register(table: &mut Builtins) {
    table
        .effect("check", 0, |m, _| {
            let findings = findings(m)?;
            write_output(m, &crate::report::findings::text(&findings))?;
            Ok(!findings.iter().any(|finding| finding.is_error))
        })
        .help("check: Lists the faults in the task that has been read. Fails if any is an error.");
    table
        .effect("check", 1, |m, args| {
            let findings = findings(m)?;
            Ok(m.unify_with(args[0], |heap| heap.list_of(&findings, put)))
        })
        .help("check(-Findings): The task's faults, each finding(Severity, Kind, File:Line, Message, Fix).");
}

fn findings(m: &mut Machine) -> Result<Vec<Finding>, Stop> {
    let task = session::declared(m)?;
    // Modes can be checked before there are examples.
    let task = if task.bias.head_modes.is_empty() { session::task(m)? } else { task };
    Ok(check::check(&task, Learner::usual_for(&task).algorithm())?)
}

fn put(heap: &mut Heap, finding: &Finding) -> Cell {
    let place = finding.location.map_or(atom!("none").into(), |at| {
        let line = heap.int(at.line.into());
        heap.compound(Atom::COLON, &[at.file.into(), line])
    });
    let [severity, kind] =
        [finding.severity(), &finding.flaw.name()].map(|it| Atom::new(it).into());
    let [message, fix] =
        [&finding.message, finding.fix.as_deref().unwrap_or("")].map(|it| heap.string(it));
    heap.compound(atom!("finding"), &[severity, kind, place, message, fix])
}
