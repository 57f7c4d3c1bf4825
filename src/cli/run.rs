//! `hornbeam [FILE...] [-g GOAL]...`

use std::io::{IsTerminal, stdin};
use std::path::Path;

use clap::CommandFactory;

use super::arguments::CommandLine;
use super::{BAD_INPUT, FAILURE, INTERRUPTED, toplevel};
use crate::builtins::{self, describe, printed_errors, report, typing_errors};
use crate::commands::ace;
use crate::engine::{Limits, Machine, Stop};
use crate::syntax::{Diagnostic, Reader};
use crate::task::format::is_stem_of;
use crate::task::{TaskFormat, sources};
use crate::term::{Atom, Cell};

/// Consults the files, then runs the goals or the toplevel. Gives the exit status.
pub fn run(m: &mut Machine, arguments: &CommandLine) -> i32 {
    let CommandLine { files, goals, file_options, .. } = arguments;
    if let Some(message) = files.first().and_then(|file| mistaken_command(file)) {
        report(m, Diagnostic::error(None, message));
        return BAD_INPUT;
    }
    file_options.apply(m);
    builtins::buffer_output(m);
    builtins::watch_input(m);
    builtins::warn_of_singletons(m, goals.is_empty() && stdin().is_terminal());
    let loaded = files.iter().try_for_each(|file| load(m, file));
    let mut load_errors = None;
    let outcome = loaded.and_then(|()| match builtins::main_goal(m) {
        _ if !goals.is_empty() => run_goals(m, goals),
        Some(main) => {
            let goal = m.heap_mut().put(&main);
            prove(m, goal)
        }
        None if !ace::execute(m)? => Ok(true),
        None => {
            // A mistyped query is no reason for the session to end badly.
            load_errors = Some(printed_errors(m));
            toplevel::run(m).map(|()| true)
        }
    });
    match outcome {
        Err(Stop::Halt(status)) if status != 0 => status,
        Err(Stop::Interrupted) => INTERRUPTED,
        Err(stop @ (Stop::Thrown(_) | Stop::Exhausted)) => {
            report(m, Diagnostic::error(None, describe(m, &stop)));
            BAD_INPUT
        }
        _ if load_errors.unwrap_or_else(|| printed_errors(m)) > 0 => BAD_INPUT,
        Ok(false) => FAILURE,
        _ => 0,
    }
}

/// What was meant by a first argument that names no Prolog file, if it is a subcommand or a task.
fn mistaken_command(file: &Path) -> Option<String> {
    if file.is_file() || is_stem_of(file, "pl") || is_stem_of(file, "yap") {
        return None;
    }
    let (typed, command) = (file.to_str()?, CommandLine::command());
    let mut names = command.get_subcommands().map(clap::Command::get_name);
    let advice = match names.find(|name| typing_errors(typed, name).is_some()) {
        _ if TaskFormat::of_stem(file).is_some() => {
            format!("did you mean `hornbeam learn {typed}`?")
        }
        Some(name) if name == typed => "a subcommand must come before every option".into(),
        name => format!("did you mean `hornbeam {}`?", name?),
    };
    Some(format!("there is no file {typed}; {advice}"))
}

/// Consults a Prolog file, or reads the ACE application that a settings file belongs to.
fn load(m: &mut Machine, file: &Path) -> Result<(), Stop> {
    match (TaskFormat::of_main_file(file), TaskFormat::of_file(file)) {
        (Some(TaskFormat::Ace), _) => ace::read(m, &file.with_extension("")),
        (_, Some(_)) => sources::guarded(m, file, |m| builtins::consult(m, file)),
        _ => builtins::consult(m, file),
    }
}

fn run_goals(m: &mut Machine, goals: &[String]) -> Result<bool, Stop> {
    for text in goals {
        let mut reader = Reader::new(text.as_bytes(), Atom::new("-g"));
        let ops = m.program().ops().clone();
        reader.set_double_quotes(builtins::double_quotes(m.program()));
        let proved = match reader.read_only(m.heap_mut(), &ops) {
            Ok(goal) => prove(m, goal)?,
            Err(error) => {
                report(m, error.diagnostic());
                false
            }
        };
        if !proved {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Proves a goal once, and reports a failure.
fn prove(m: &mut Machine, goal: Cell) -> Result<bool, Stop> {
    let resolved = builtins::resolve_modules(m, goal)?;
    let proved = m.succeeds(resolved, Limits::default())?;
    if !proved {
        let message = format!("the goal {} failed", builtins::brief(m.program(), m.term(goal)));
        builtins::warn(m, [message]);
    }
    Ok(proved)
}
