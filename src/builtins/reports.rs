//! Where errors and warnings go: to standard error, or to a caller that collects them.

use super::io::{formatted, write_error};
use super::loading_location;
use super::messages::{ball_text, brief};
use crate::atom;
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::Diagnostic;
use crate::term::{Atom, Cell};

pub(super) fn register(table: &mut Builtins) {
    table
        .effect("print_message", 2, print_message)
        .help("print_message(+Kind, +Message): Words an error term or format(Format, Args) on standard error.");
}

#[derive(Clone, Default)]
struct DiagnosticLog {
    /// Where diagnostics go instead of standard error.
    collected: Option<Vec<Diagnostic>>,
    printed_errors: usize,
    /// The errors inside the innermost [`counting_errors`].
    counted_errors: usize,
}

/// Prints a diagnostic on standard error, unless inside [`collect_diagnostics`].
pub fn report(m: &mut Machine, diagnostic: Diagnostic) {
    let reports = m.state::<DiagnosticLog>();
    reports.counted_errors += usize::from(diagnostic.is_error());
    match &mut reports.collected {
        Some(collected) => collected.push(diagnostic),
        None => {
            reports.printed_errors += usize::from(diagnostic.is_error());
            // If standard error is closed, there is nowhere to say so.
            _ = write_error(m, &format!("{diagnostic}\n"));
        }
    }
}

/// The number of errors that [`report`] has printed.
pub fn printed_errors(m: &mut Machine) -> usize {
    m.state::<DiagnosticLog>().printed_errors
}

/// Runs `work`, and counts the errors that it reports outside any inner such call.
pub(super) fn counting_errors<R>(
    m: &mut Machine,
    work: impl FnOnce(&mut Machine) -> R,
) -> (R, usize) {
    let outer = std::mem::take(&mut m.state::<DiagnosticLog>().counted_errors);
    let result = work(m);
    (result, std::mem::replace(&mut m.state::<DiagnosticLog>().counted_errors, outer))
}

/// Runs `work`, and gives what it reported instead of printing it.
pub fn collect_diagnostics<R>(
    m: &mut Machine,
    work: impl FnOnce(&mut Machine) -> R,
) -> (R, Vec<Diagnostic>) {
    let outer = m.state::<DiagnosticLog>().collected.replace(Vec::new());
    let result = work(m);
    let collected = std::mem::replace(&mut m.state::<DiagnosticLog>().collected, outer);
    (result, collected.unwrap_or_default())
}

fn print_message(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let text = match m.term(args[1]).matching(atom!("format")) {
        Some([format, args]) => formatted(m, format.cell(), args.cell(), 0)?,
        None => ball_text(m.program(), m.term(args[1]))
            .unwrap_or_else(|| brief(m.program(), m.term(args[1]))),
    };
    let location = loading_location(m);
    let line = match m.term(args[0]).as_atom().map_or("", Atom::as_str) {
        "silent" => return Ok(true),
        "error" => Diagnostic::error(location, text).to_string(),
        "warning" => Diagnostic::warning(location, text).to_string(),
        _ => format!("% {text}"),
    };
    write_error(m, &(line + "\n")).map(|()| true)
}

/// Reports each text as a warning that has no place.
pub fn warn(m: &mut Machine, texts: impl IntoIterator<Item = String>) {
    texts.into_iter().for_each(|text| report(m, Diagnostic::warning(None, text)));
}
