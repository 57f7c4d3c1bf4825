//! The toplevel: reads queries from a terminal or a pipe, and shows their answers.

use std::io::{IsTerminal, stdin, stdout};

use console::Key;

use super::answer;
use super::editor::LineEditor;
use crate::atom;
use crate::builtins::{self, describe, flush_output, fresh_line, report, write_error};
use crate::engine::{DebugMode, Limits, Machine, Query, Stop};
use crate::syntax::{Diagnostic, Reader};
use crate::term::{Atom, Cell};

/// How much of a long list or a deep term an answer shows on a terminal.
const SHOWN_DEPTH: usize = 200;

/// Where the queries come from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum QuerySource {
    Terminal,
    Pipe,
}

/// Answers queries until the input ends.
pub fn run(m: &mut Machine) -> Result<(), Stop> {
    let is_terminal = stdin().is_terminal() && stdout().is_terminal();
    match is_terminal.then(LineEditor::new) {
        Some(Ok(editor)) => from_terminal(m, editor),
        _ => from_pipe(m),
    }
}

fn from_terminal(m: &mut Machine, mut editor: LineEditor) -> Result<(), Stop> {
    let version = env!("CARGO_PKG_VERSION");
    if !builtins::is_quiet(m.program()) {
        let banner = format!("Hornbeam {version}. Type help. for help, and halt. to leave.\n\n");
        write_error(m, &banner)?;
    }
    while let Some(text) = editor.read(m.program(), prompt(m)) {
        m.interrupt().clear();
        queries(m, Reader::new(text.as_bytes(), atom!("query")), QuerySource::Terminal)?;
    }
    Ok(())
}

fn prompt(m: &Machine) -> &'static str {
    match m.debugger().mode {
        DebugMode::Off => "?- ",
        DebugMode::Debug => "[debug] ?- ",
        DebugMode::Trace => "[trace] ?- ",
    }
}

fn from_pipe(m: &mut Machine) -> Result<(), Stop> {
    loop {
        // A script cannot know which answer is the last, so spare requests for more are dropped.
        while builtins::take_request(m, b';')? {}
        let (text, line) = builtins::read_query_text(m)?;
        if text.is_empty() {
            return Ok(());
        }
        let mut reader = Reader::new(&text, atom!("stdin"));
        reader.start_at(line, 1);
        queries(m, reader, QuerySource::Pipe)?;
    }
}

/// Runs each query of a text.
fn queries(m: &mut Machine, mut reader: Reader<'_>, input: QuerySource) -> Result<(), Stop> {
    loop {
        reader.set_double_quotes(builtins::double_quotes(m.program()));
        let ops = m.program().ops().clone();
        // The last query may have turned the tracer on in a learner's fork.
        m.follow_debugger();
        let outcome = m.scope(|m| {
            Some(match reader.read(m.heap_mut(), &ops)? {
                Ok(goal) => ask(m, goal, &reader, input),
                Err(error) => {
                    report(m, error.diagnostic());
                    Ok(())
                }
            })
        });
        let is_aborted = m.debugger().is_aborted;
        match outcome {
            None => {
                reader.warning().into_iter().for_each(|warning| report(m, warning));
                return flush_output(m);
            }
            Some(Ok(())) => {}
            Some(Err(stop @ Stop::Halt(_))) => return Err(stop),
            Some(Err(Stop::Interrupted)) if input == QuerySource::Pipe && !is_aborted => {
                return Err(Stop::Interrupted);
            }
            Some(Err(stop)) => {
                m.interrupt().clear();
                fresh_line(m)?;
                if matches!(stop, Stop::Interrupted) && !is_aborted {
                    // The terminal has echoed ^C.
                    write_error(m, "\n")?;
                }
                report(m, Diagnostic::error(None, describe(m, &stop)));
                m.debugger().is_aborted = false;
            }
        }
    }
}

fn ask(m: &mut Machine, goal: Cell, reader: &Reader<'_>, input: QuerySource) -> Result<(), Stop> {
    if let Some([directive]) = m.term(goal).matching(Atom::NECK) {
        return prove(m, directive.cell()).map(drop);
    }
    let variables: Vec<_> =
        reader.variables().map(|(name, variable)| (name, variable.cell)).collect();
    let goal = m.term(goal).matching(atom!("?-")).map_or(goal, |[goal]| goal.cell());
    let goal = builtins::resolve_modules(m, goal)?;
    let mut query = m.open(goal, Limits::default());
    let outcome = answers(m, &mut query, &variables, input);
    outcome.and(m.close(query))
}

fn answers(
    m: &mut Machine,
    query: &mut Query,
    variables: &[(&str, Cell)],
    input: QuerySource,
) -> Result<(), Stop> {
    let depth = if input == QuerySource::Terminal { SHOWN_DEPTH } else { usize::MAX };
    loop {
        let proved = m.next_answer(query)?;
        let text = if proved { answer::text(m, variables, depth) } else { "false".into() };
        fresh_line(m)?;
        builtins::write_user_output(m, &text)?;
        if !(proved && m.has_alternatives() && wants_more(m, input)?) {
            return builtins::write_user_output(m, ".\n\n");
        }
        builtins::write_user_output(m, " ;\n")?;
    }
}

fn wants_more(m: &mut Machine, input: QuerySource) -> Result<bool, Stop> {
    if input == QuerySource::Pipe {
        return builtins::take_request(m, b';');
    }
    flush_output(m)?;
    let key = console::Term::stdout().read_key_raw();
    Ok(matches!(key, Ok(Key::Char(';' | ' ' | 'n' | 'r') | Key::Tab)))
}

/// Proves a goal once, and reports a failure.
pub fn prove(m: &mut Machine, goal: Cell) -> Result<bool, Stop> {
    let resolved = builtins::resolve_modules(m, goal)?;
    let proved = m.succeeds(resolved, Limits::default())?;
    if !proved {
        let message = format!("the goal {} failed", builtins::brief(m.program(), m.term(goal)));
        builtins::warn(m, [message]);
    }
    Ok(proved)
}
