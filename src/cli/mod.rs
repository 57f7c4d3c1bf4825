//! The command line and the toplevel.

mod answer;
mod arguments;
mod check;
mod compare;
mod completions;
mod cv;
mod editor;
mod export;
mod features;
mod flags;
mod generate;
mod host_flags;
mod import;
mod learn;
mod memory;
mod model_options;
mod models;
mod new;
mod options;
mod output;
mod phase_map;
mod run;
mod terminal;
mod toplevel;
mod watchdog;

use crate::builtins::{describe, flush_output, report};
use crate::engine::{Machine, Stop};
use crate::syntax::Diagnostic;
use arguments::{Command, CommandLine};

/// A goal failed, or a check found errors.
const FAILURE: i32 = 1;
const BAD_INPUT: i32 = 2;
/// What a shell reports for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Runs a command line, whose first word is the program's name, and ends the process.
pub fn main(words: Vec<std::ffi::OsString>) -> ! {
    let arguments = CommandLine::read(words);
    let m = &mut crate::commands::machine();
    handle_ctrl_c(m);
    terminal::attach(m);
    memory::fit_to_cap(m);
    let status = match &arguments.command {
        Some(Command::Learn(learn)) => learn.run(m),
        Some(Command::Import(import)) => status_of(import.run(m), m),
        Some(Command::Check(check)) => check.run(m),
        Some(Command::Cv(cv)) => cv.run(m),
        Some(Command::Compare(compare)) => compare.run(m),
        Some(Command::Test(test)) => test.run(m),
        Some(Command::Predict(predict)) => predict.run(m),
        Some(Command::Explain(explain)) => explain.run(m),
        Some(Command::Verify(verify)) => verify.run(m),
        Some(Command::Export(export)) => export.run(m),
        Some(Command::Features(features)) => features.run(m),
        Some(Command::Generate(generate)) => status_of(generate.run(m), m),
        Some(Command::PhaseMap(map)) => status_of(map.run(m), m),
        Some(Command::New(new)) => status_of(new.run(m), m),
        Some(Command::Completions(script)) => status_of(script.run(m), m),
        None => run::run(m, &arguments),
    };
    // Exiting here skips destructors: freeing a large program is wasted time.
    std::process::exit(flushed(m, status))
}

/// Reports a subcommand's error, and gives the exit status.
fn status_of(result: anyhow::Result<()>, m: &mut Machine) -> i32 {
    match result {
        Ok(()) => 0,
        Err(error) if matches!(error.downcast_ref(), Some(crate::model::Error::Interrupted)) => {
            INTERRUPTED
        }
        Err(error) => {
            report(m, Diagnostic::error(None, format!("{error:#}")));
            BAD_INPUT
        }
    }
}

/// Makes Ctrl-C raise the machine's interrupt, or exit if the last one has not been dealt with.
fn handle_ctrl_c(machine: &Machine) {
    let interrupt = machine.interrupt().clone();
    // Without a handler, Ctrl-C just ends the process.
    _ = ctrlc::set_handler(move || {
        if interrupt.is_raised() {
            std::process::exit(INTERRUPTED);
        }
        interrupt.raise();
    });
}

/// The exit status once all output is written.
fn flushed(machine: &mut Machine, status: i32) -> i32 {
    let Err(stop @ Stop::Thrown(_)) = flush_output(machine) else { return status };
    report(machine, Diagnostic::error(None, describe(machine, &stop)));
    BAD_INPUT
}
