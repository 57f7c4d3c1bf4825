//! An ACE application at the toplevel: reading it, its `execute` lines and its output files.

use std::path::Path;

use super::induce::path;
use super::session::{self, Session, counting_errors};
use super::tilde::Trial;
use crate::atom;
use crate::builtins::{self, brief, describe, load_errors, report};
use crate::engine::{Builtins, Limits, Machine, Stop};
use crate::learn::tree::Learnt;
use crate::model::Leaves;
use crate::syntax::{self, Diagnostic, Ops};
use crate::task::ace::{self, models::Models};
use crate::task::language::Notation;
use crate::task::{Declarations, aleph, refusal};
use crate::term::{Atom, Cell, Stored, Term};

pub fn register(table: &mut Builtins) {
    let read_ace = |m: &mut Machine, args: &[Cell]| {
        let named = path(m, args[0])?;
        read(m, &ace::stem(&named).unwrap_or(named)).map(|()| true)
    };
    table
        .effect("read_ace", 1, read_ace)
        .help("read_ace(+Stem): Reads the task in Stem.s, Stem.kb and Stem.bg.");
}

/// Reads an application in place of the session's task. It is an error if any of it is faulty.
pub fn read(m: &mut Machine, stem: &Path) -> Result<(), Stop> {
    session::forget_theory(m);
    *m.state::<Session>() = Session::default();
    let (ended, errors) = counting_errors(m, |m| ace::load(m, stem));
    ended?;
    m.state::<Session>().example_errors = errors.saturating_sub(load_errors(m));
    match errors {
        0 => Ok(()),
        _ => Err(refusal(format!("the task has {errors} error(s), listed above"))),
    }
}

/// Runs the `execute` lines, and gives false if one says to quit. One that goes wrong is reported.
pub fn execute(m: &mut Machine) -> Result<bool, Stop> {
    let Some(application) = m.state::<Declarations>().application.clone() else { return Ok(true) };
    for (command, location) in &application.commands {
        let (command, text) = (command.term(), brief(m.program(), command.term()));
        let name = match command.functor().map_or(("", 0), |it| (it.name.as_str(), it.arity)) {
            ("q" | "quit", 0) => return Ok(false),
            ("t", 0) => "tilde",
            ("i", 1) => "induce",
            ("nf", 2 | 3) => "nfold",
            (name, _) => name,
        };
        let outcome = m.scope(|m| {
            let whole = m.heap_mut().copy(command);
            let args: Vec<Cell> = m.term(whole).args().map(Term::cell).collect();
            let goal = m.heap_mut().compound(Atom::new(name), &args);
            let is_known = |it| m.program().is_builtin(it) || m.program().is_user_defined(it);
            if name != "," && !m.term(goal).functor().is_some_and(is_known) {
                return Err(refusal("Hornbeam has no such command"));
            }
            let limits = Limits { inferences: Some(aleph::DIRECTIVE_BUDGET), depth: None };
            builtins::confined(m, |m| m.succeeds(goal, limits))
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

/// Writes `tilde/APP.EXTENSION` beside an application. Other tasks have no output files.
pub(super) fn write(m: &mut Machine, extension: &str, text: &str) {
    let Some(application) = m.state::<Declarations>().application.clone() else { return };
    let (folder, name) = (application.stem.with_file_name("tilde"), application.stem.file_name());
    let name = format!("tilde/{}.{extension}", name.unwrap_or_default().display());
    let path = application.stem.with_file_name(&name);
    // As in ACE, a run replaces the outputs of the last.
    let written = std::fs::create_dir_all(&folder)
        .and_then(|()| builtins::output_path(m, &name, ""))
        .and_then(|path| builtins::replace_file(&path, text));
    if let Err(error) = written {
        report(m, Diagnostic::error(None, format!("cannot write {}: {error}", path.display())));
    }
}

/// Writes `prediction(Example, Predicted).` for each example in the sets that the task names.
pub(super) fn predictions(m: &mut Machine, trial: &Trial, runs: &[Learnt]) {
    let (Trial { task, .. }, models) = (trial, m.state::<Models>().names.clone());
    let (wanted, smoothing) = (&task.settings.write_predictions, &task.settings.m_estimate);
    let leaves = match wanted.contains(&atom!("distribution")) {
        true => Leaves::Probabilities(smoothing),
        false => Leaves::Predictions,
    };
    let line = |learnt: &Learnt, &(example, leaf): &(u32, usize)| {
        let fact = Stored::build(|heap| {
            let mut example = heap.put(&task.examples.positives[example as usize]);
            if learnt.tree.target.notation == Notation::Models {
                let mut args: Vec<Cell> = heap.term(example).args().map(Term::cell).collect();
                let number = args[0].as_small_int().expect("models are numbered");
                args[0] = heap.put(&models[number as usize - 1].0);
                example = heap.compound(atom!("model"), &args);
            }
            let predicted = learnt.tree.predicted(heap, &learnt.tree.nodes[leaf].summary, leaves);
            let args = [example, heap.list(&predicted)];
            heap.compound(atom!("prediction"), &args)
        });
        syntax::writeq(fact.term(), &Ops::default()) + ".\n"
    };
    let is_application = m.state::<Declarations>().application.is_some();
    for set in ["training", "testing"].into_iter().filter(|&it| wanted.contains(&Atom::new(it))) {
        let lines = runs.iter().filter(|_| is_application).flat_map(|learnt| {
            let routed = if set == "training" { &learnt.trained } else { &learnt.held_out };
            routed.iter().map(|pair| line(learnt, pair))
        });
        write(m, &format!("predictions.{set}"), &lines.collect::<String>());
    }
}
