//! `hornbeam [FILE...] [-g GOAL]...`

use std::io::{IsTerminal, stdin};
use std::path::Path;

use clap::CommandFactory;

use super::arguments::CommandLine;
use super::toplevel::{self, prove};
use super::{BAD_INPUT, FAILURE, INTERRUPTED};
use crate::builtins::{self, describe, printed_errors, report, typing_errors};
use crate::commands::{ace, read_progol};
use crate::engine::{Limits, Machine, Stop};
use crate::syntax::{Diagnostic, Reader};
use crate::task::format::is_stem_of;
use crate::task::{Declarations, TaskFormat, sources};
use crate::term::Atom;

/// Consults the files, then runs the goals or the toplevel. Gives the exit status.
pub fn run(m: &mut Machine, arguments: &CommandLine) -> i32 {
    let CommandLine { goals, file_options, host, .. } = arguments;
    let (files, argv) = host.files_and_argv(&arguments.files);
    if let Some(message) = files.first().and_then(|file| mistaken_command(file)) {
        report(m, Diagnostic::error(None, message));
        return BAD_INPUT;
    }
    file_options.apply(m);
    host.stack_limit.into_iter().for_each(|bytes| m.set_stack_limit(bytes));
    host.defined.iter().for_each(|it| define_flag(m, it));
    builtins::set_command_line(m, &argv, host.quiet);
    builtins::buffer_output(m);
    builtins::watch_input(m);
    let last_goal = host.toplevel.as_ref().filter(|goal| goal.trim_end_matches('.') != "prolog");
    let (is_typed, has_toplevel) =
        (stdin().is_terminal(), last_goal.is_none() && opens_toplevel(arguments));
    builtins::warn_of_singletons(m, has_toplevel && is_typed);
    let mut load_errors = None;
    let mut work = || {
        files.iter().try_for_each(|file| load(m, file))?;
        let goes_on = match builtins::main_goal(m) {
            _ if !goals.is_empty() => run_goals(m, goals)?,
            Some(main) => {
                let goal = m.heap_mut().put(&main);
                return prove(m, goal);
            }
            // Progol learns from the file that it is given, and exits.
            None if m.state::<Declarations>().is_progol && host.loaded.is_empty() => {
                return prove(m, Atom::new("induce").into());
            }
            None if !ace::execute(m)? => return Ok(true),
            None => true,
        };
        match last_goal {
            Some(goal) if goes_on => run_goals(m, std::slice::from_ref(goal)),
            None if goes_on && has_toplevel => {
                // A mistyped query is no reason for the session to end badly, but a script's is.
                load_errors = is_typed.then(|| printed_errors(m));
                toplevel::run(m).map(|()| true)
            }
            _ => Ok(goes_on),
        }
    };
    let outcome = work();
    match outcome {
        Err(Stop::Halt(status)) if status != 0 => status,
        Err(Stop::Interrupted) if !m.debugger().is_aborted => INTERRUPTED,
        Err(stop @ (Stop::Thrown(_) | Stop::Exhausted | Stop::Interrupted)) => {
            report(m, Diagnostic::error(None, describe(m, &stop)));
            BAD_INPUT
        }
        _ if load_errors.unwrap_or_else(|| printed_errors(m)) > 0 => BAD_INPUT,
        Ok(false) => FAILURE,
        _ => 0,
    }
}

/// Whether queries are read once the files are loaded and the goals are proved.
fn opens_toplevel(CommandLine { files, goals, host, .. }: &CommandLine) -> bool {
    // With nothing to load, `-g true` is how a script turns SWI-Prolog's banner off.
    let is_script = host.are_given() || files.is_empty() && goals == &["true"];
    let is_asked_for = host.toplevel.is_some() || !host.loaded.is_empty();
    host.batch.is_none()
        && (goals.is_empty() || is_asked_for || is_script && !stdin().is_terminal())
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

/// Sets a flag as `-D` asks. As in a directive, one that cannot be set is only a warning.
fn define_flag(m: &mut Machine, definition: &str) {
    let (name, value) = definition.split_once('=').unwrap_or((definition, "true"));
    let value = value.parse().map_or_else(|_| Atom::new(value).into(), |it| m.heap_mut().int(it));
    let goal =
        m.heap_mut().compound(Atom::new("set_prolog_flag"), &[Atom::new(name).into(), value]);
    if let Err(stop) = m.succeeds(goal, Limits::default()) {
        let message = format!("-D {definition} is skipped: {}", describe(m, &stop));
        report(m, Diagnostic::warning(None, message));
    }
}

/// Consults a Prolog file, or reads Progol's task or the ACE application of a settings file.
fn load(m: &mut Machine, file: &Path) -> Result<(), Stop> {
    match (TaskFormat::of_main_file(file), TaskFormat::of_file(file)) {
        (Some(TaskFormat::Ace), _) => ace::read(m, &file.with_extension("")),
        (_, Some(_)) => sources::guarded(m, file, |m| builtins::consult(m, file)),
        _ if let (TaskFormat::Progol, file) = TaskFormat::detect(file) => read_progol(m, &file),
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
