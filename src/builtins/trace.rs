//! What the tracer in `prolog/trace.pl` needs from Rust.

use super::{args, flush_output, write_error};
use crate::atom;
use crate::engine::{Builtins, DebugMode, Machine, Stop};
use crate::syntax::{WriteOptions, write};
use crate::term::{Atom, Cell, Term};

/// How much of a long list or a deep term a port shows.
const SHOWN_DEPTH: usize = 10;

const MODES: [(DebugMode, &str); 3] =
    [(DebugMode::Off, "off"), (DebugMode::Debug, "debug"), (DebugMode::Trace, "trace")];

/// Waits for the user to press a key. Only a front with a terminal has one.
#[derive(Clone, Default)]
pub struct KeyReader(pub Option<fn() -> char>);

pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/trace.pl"));
    table.library(include_str!("../../prolog/debug.pl"));
    table
        .effect("abort", 0, |m, _| Err(abort(m)))
        .help("abort: Ends the query, and returns to the toplevel. catch/3 does not see it.");
    table.effect("$debug_mode", 2, debug_mode);
    table.effect("$spy_points", 2, spy_points);
    table.effect("$unleashed", 2, unleashed);
    table.effect("$trace_port", 4, port);
    table.pure("$height", 1, |m, args| Ok(m.unify(args[0], Cell::word(m.height()))));
    table.pure("$cut_to", 1, |m, args| m.cut_to(args::natural(m.term(args[0]))?).map(|()| true));
}

fn abort(m: &mut Machine) -> Stop {
    let mut debugger = m.debugger();
    debugger.is_aborted = true;
    // A learner that is stopped still proves goals, to score its theory so far.
    debugger.mode = DebugMode::Off;
    Stop::Interrupted
}

/// `'$debug_mode'(-Old, +New)`
fn debug_mode(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let old = m.debugger().mode;
    let mut names = MODES.into_iter().filter(|it| it.0 == old).map(|it| Atom::new(it.1));
    let unified = names.any(|name| m.unify(args[0], name.into()));
    let new = m.term(args[1]).as_atom().map(Atom::as_str);
    m.debugger().mode = MODES.into_iter().find(|it| Some(it.1) == new).map_or(old, |it| it.0);
    m.follow_debugger();
    Ok(unified)
}

/// `'$spy_points'(-Old, +New)`: lists of `Name` or `Name/Arity`.
fn spy_points(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let old = m.debugger().spied.clone();
    let old = m.heap_mut().list_of(old, |heap, (name, arity)| match arity {
        Some(arity) => heap.compound(Atom::SLASH, &[name.into(), Cell::word(arity as usize)]),
        None => name.into(),
    });
    let unified = m.unify(args[0], old);
    let point = |term: Term<'_>| match term.as_atom() {
        Some(name) => Ok((name, None)),
        None => args::indicator(term).map(|it| (it.name, Some(it.arity))),
    };
    let new = args::list(m.term(args[1]))?.into_iter().map(point).collect::<Result<_, _>>()?;
    m.debugger().spied = new;
    Ok(unified)
}

/// `'$unleashed'(-Old, +New)`: lists of ports.
fn unleashed(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let old = m.debugger().unleashed.clone();
    let unified = m.unify_with(args[0], |heap| heap.list_of(old, |_, port| port.into()));
    let new = args::list(m.term(args[1]))?.into_iter().map(args::atom).collect::<Result<_, _>>()?;
    m.debugger().unleashed = new;
    Ok(unified)
}

/// `'$trace_port'(+Port, +Depth, +Goal, -Action)`: shows a port. The action is `creep` or `skip`.
fn port(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mut skips = m.debugger().mode == DebugMode::Off;
    let is_own = |name: Atom| name.as_str().starts_with('$');
    if m.term(args[2]).functor().is_some_and(|it| !is_own(it.name) && m.debugger().shows(it)) {
        let (port, depth) = (args::atom(m.term(args[0]))?, args::integer(m.term(args[1]))?);
        let options =
            WriteOptions { spacing: true, max_depth: SHOWN_DEPTH, ..WriteOptions::quoted() };
        let goal = write(m.term(args[2]), m.program().ops(), &options);
        let (initial, rest) = port.as_str().split_at(1);
        flush_output(m)?;
        write_error(m, &format!("   {}{rest}: ({depth}) {goal}", initial.to_uppercase()))?;
        let read_key = m.state::<KeyReader>().0.filter(|_| !m.debugger().unleashed.contains(&port));
        let outcome = read_key.map_or(Ok(false), |read_key| ask(m, read_key));
        write_error(m, "\n")?;
        skips = outcome?;
    }
    Ok(m.unify(args[3], if skips { atom!("skip") } else { atom!("creep") }.into()))
}

/// Waits for a key, and says whether the inside of the goal is to be skipped.
fn ask(m: &mut Machine, read_key: fn() -> char) -> Result<bool, Stop> {
    write_error(m, " ? ")?;
    let (mode, word, skips) = match read_key() {
        's' => (DebugMode::Trace, "skip", true),
        'l' => (DebugMode::Debug, "leap", false),
        'n' => (DebugMode::Off, "no debug", true),
        'a' => return write_error(m, "abort").and(Err(abort(m))),
        'h' | '?' => {
            let help = "\n   Enter goes on, s skips this goal, l leaps to a spy point, \
                n stops debugging, a aborts";
            return write_error(m, help).and_then(|()| ask(m, read_key));
        }
        _ => (DebugMode::Trace, "creep", false),
    };
    m.debugger().mode = mode;
    write_error(m, word).map(|()| skips)
}
