//! An ACE application at the toplevel: reading it, and running its `execute` lines.

use std::path::Path;

use super::induce::path;
use super::session::{self};
use crate::builtins::{self, brief, describe, report};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::Diagnostic;
use crate::task::{Declarations, refusal, sources};
use crate::task::{TaskFormat, ace};
use crate::term::{Atom, Cell};

pub fn register(table: &mut Builtins) {
    let read_ace = |m: &mut Machine, args: &[Cell]| {
        let named = path(m, args[0])?;
        read(m, &TaskFormat::Ace.stem(named)).map(|()| true)
    };
    table
        .effect("read_ace", 1, read_ace)
        .help("read_ace(+Stem): Reads the task in Stem.s, Stem.kb and Stem.bg.");
}

/// Reads an application in place of the session's task. It is an error if any of it is faulty.
pub fn read(m: &mut Machine, stem: &Path) -> Result<(), Stop> {
    session::read_task(m, &|m| ace::load(m, stem))
}

/// Runs the `execute` lines, and gives false if one says to quit. One that goes wrong is reported.
pub fn execute(m: &mut Machine) -> Result<bool, Stop> {
    let Some(application) = m.state::<Declarations>().application.clone() else { return Ok(true) };
    for (command, location) in &application.commands {
        let (command, text) = (command.term(), brief(m.program(), command.term()));
        let name = match command.name_and_arity() {
            ("q" | "quit", 0) => return Ok(false),
            ("t", 0) => "tilde",
            ("i", 1) => "induce",
            ("nf", 2 | 3) => "nfold",
            (name, _) => name,
        };
        let outcome = m.scope(|m| {
            let whole = m.heap_mut().copy(command);
            let args = m.term(whole).arg_cells();
            let goal = m.heap_mut().compound(Atom::new(name), &args);
            let is_known = |it| m.program().is_builtin(it) || m.program().is_user_defined(it);
            if name != "," && !m.term(goal).functor().is_some_and(is_known) {
                return Err(refusal("Hornbeam has no such command"));
            }
            builtins::confined(m, |m| m.succeeds(goal, sources::DIRECTIVE_LIMITS))
        });
        let fault = match outcome {
            Ok(true) => continue,
            Ok(false) => "it failed".into(),
            Err(stop @ (Stop::Interrupted | Stop::Halt(_))) => return Err(stop),
            Err(stop) => describe(m, &stop),
        };
        report(m, Diagnostic::error(Some(*location), format!("cannot execute {text}: {fault}")));
    }
    Ok(true)
}
