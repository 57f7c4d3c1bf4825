//! What the tracer in `prolog/trace.pl` needs from Rust.

use super::{args, flush_output, write_error};
use crate::atom;
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::{WriteOptions, write};
use crate::term::{Atom, Cell};

/// How much of a long list or a deep term a port shows.
const SHOWN_DEPTH: usize = 10;

/// Waits for the user to press a key. Only a front with a terminal has one.
#[derive(Clone, Default)]
pub struct KeyReader(pub Option<fn() -> char>);

pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/trace.pl"));
    table.library(include_str!("../../prolog/debug.pl"));
    table.effect("$tracing", 2, tracing);
    table.effect("$trace_port", 4, port);
    table.pure("$height", 1, |m, args| Ok(m.unify(args[0], Cell::word(m.height()))));
    table.pure("$cut_to", 1, |m, args| m.cut_to(args::natural(m.term(args[0]))?).map(|()| true));
}

/// `'$tracing'(-Old, +New)`
fn tracing(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let old = if m.is_tracing() { Atom::TRUE } else { Atom::FALSE };
    let unified = m.unify(args[0], old.into());
    m.set_tracing(m.term(args[1]).as_atom() == Some(Atom::TRUE));
    Ok(unified)
}

/// `'$trace_port'(+Port, +Depth, +Goal, -Action)`: shows a port. The action is `creep` or `skip`.
fn port(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mut skips = true;
    if m.is_tracing() {
        let (port, depth) = (args::atom(m.term(args[0]))?, args::integer(m.term(args[1]))?);
        let options =
            WriteOptions { spacing: true, max_depth: SHOWN_DEPTH, ..WriteOptions::quoted() };
        let goal = write(m.term(args[2]), m.program().ops(), &options);
        flush_output(m)?;
        write_error(m, &format!("   {port}: ({depth}) {goal}"))?;
        let outcome = m.state::<KeyReader>().0.map_or(Ok(false), |read_key| ask(m, read_key));
        write_error(m, "\n")?;
        skips = outcome?;
    }
    Ok(m.unify(args[3], if skips { atom!("skip") } else { atom!("creep") }.into()))
}

/// Waits for a key, and says whether the inside of the goal is to be skipped.
fn ask(m: &mut Machine, read_key: fn() -> char) -> Result<bool, Stop> {
    write_error(m, " ? ")?;
    match read_key() {
        's' => write_error(m, "skip").map(|()| true),
        'l' | 'n' => {
            m.set_tracing(false);
            write_error(m, "no trace").map(|()| true)
        }
        'a' => {
            m.set_tracing(false);
            write_error(m, "abort").and(Err(Stop::Interrupted))
        }
        'h' | '?' => {
            write_error(m, "\n   Enter goes on, s skips this goal, n stops tracing, a aborts")
                .and_then(|()| ask(m, read_key))
        }
        _ => write_error(m, "creep").map(|()| false),
    }
}
