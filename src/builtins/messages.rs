//! Diagnostics, and the words for exceptions.

use super::io::{formatted, write_error};
use super::loading_location;
use crate::atom;
use crate::engine::{Builtins, Machine, Program, Stop};
use crate::syntax::{self, Diagnostic, WriteOptions};
use crate::term::{Atom, Cell, Functor, Stored, Term};

pub(super) fn register(table: &mut Builtins) {
    table
        .effect("print_message", 2, print_message)
        .help("print_message(+Kind, +Message): Words an error term or format(Format, Args) on standard error.");
}

#[derive(Clone, Default)]
struct Reports {
    /// Where diagnostics go instead of standard error.
    collected: Option<Vec<Diagnostic>>,
    printed_errors: usize,
    /// The errors inside the innermost [`counting_errors`].
    counted_errors: usize,
}

/// Prints a diagnostic on standard error, unless inside [`collect_diagnostics`].
pub fn report(m: &mut Machine, diagnostic: Diagnostic) {
    let reports = m.state::<Reports>();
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
    m.state::<Reports>().printed_errors
}

/// Runs `work`, and counts the errors that it reports outside any inner such call.
pub(super) fn counting_errors<R>(
    m: &mut Machine,
    work: impl FnOnce(&mut Machine) -> R,
) -> (R, usize) {
    let outer = std::mem::take(&mut m.state::<Reports>().counted_errors);
    let result = work(m);
    (result, std::mem::replace(&mut m.state::<Reports>().counted_errors, outer))
}

/// Runs `work`, and gives what it reported instead of printing it.
pub fn collect_diagnostics<R>(
    m: &mut Machine,
    work: impl FnOnce(&mut Machine) -> R,
) -> (R, Vec<Diagnostic>) {
    let outer = m.state::<Reports>().collected.replace(Vec::new());
    let result = work(m);
    (result, std::mem::replace(&mut m.state::<Reports>().collected, outer).unwrap_or_default())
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

/// A sentence for why a proof stopped, with the place when it is known.
pub fn describe(m: &Machine, stop: &Stop) -> String {
    let thrown = match stop {
        Stop::Thrown(thrown) => thrown,
        Stop::Exhausted => return "it did not end within its budget of inferences".into(),
        Stop::Interrupted => return "interrupted".into(),
        Stop::Halt(status) => return format!("halt({status}) was called"),
    };
    let (program, ball) = (m.program(), thrown.ball.term());
    let text = ball_text(program, ball)
        .unwrap_or_else(|| format!("uncaught exception {}", brief(program, ball)));
    let place = match (thrown.predicate.map(|functor| indicator(program, functor)), thrown.location)
    {
        (Some(predicate), Some(location)) => format!(" (in {predicate} at {location})"),
        (Some(predicate), None) => format!(" (in {predicate})"),
        (None, Some(location)) => format!(" (at {location})"),
        (None, None) => String::new(),
    };
    let hint = unknown_predicate(stop).and_then(|functor| did_you_mean(program, functor));
    text + &place + &hint.map_or(String::new(), |hint| format!("; {hint}"))
}

/// The formal part of an `error/2` exception.
pub(super) fn formal(stop: &Stop) -> Option<Term<'_>> {
    let Stop::Thrown(thrown) = stop else { return None };
    thrown.ball.term().matching(atom!("error")).map(|[formal, _]| formal)
}

/// The predicate whose absence raised this exception.
pub(super) fn unknown_predicate(stop: &Stop) -> Option<Functor> {
    let [kind, culprit] = formal(stop)?.matching(atom!("existence_error"))?;
    let [name, arity] =
        culprit.matching(Atom::SLASH).filter(|_| kind.as_atom() == Some(atom!("procedure")))?;
    Some(Functor::new(name.as_atom()?, arity.as_int()?.try_into().ok()?))
}

/// The number of slips that would turn `meant` into `typed`, if that is few for its length.
pub fn typing_errors(typed: &str, meant: &str) -> Option<usize> {
    let allowed = (typed.chars().count() / 3).min(2);
    let close = meant.len().abs_diff(typed.len()) <= 2 && typed.len() < 200;
    close.then(|| strsim::osa_distance(typed, meant)).filter(|&edits| edits <= allowed)
}

/// "did you mean ...?", if predicates with much the same name exist.
pub fn did_you_mean(program: &Program, wanted: Functor) -> Option<String> {
    if wanted == Functor::new(Atom::NECK, 2) {
        return Some("a rule is not a goal: add it with assertz/1, or after [user].".into());
    }
    let distance = |known: Functor| {
        let edits =
            typing_errors(wanted.name.as_str(), known.name.as_str()).filter(|_| known != wanted)?;
        Some((edits * 2 + 3 * usize::from(known.arity != wanted.arity && edits > 0), known))
    };
    let close: indexmap::IndexSet<_> =
        program.predicates().chain(program.builtins()).filter_map(distance).collect();
    let least = close.iter().map(|pair| pair.0).min()?;
    let best = close.iter().filter(|pair| pair.0 == least).take(3);
    let names: Vec<String> = best.map(|pair| indicator(program, pair.1)).collect();
    Some(format!("did you mean {}?", names.join(" or ")))
}

/// A predicate for a message, as `Name/Arity`.
pub fn indicator(program: &Program, functor: Functor) -> String {
    syntax::writeq(Stored::build(|heap| heap.indicator(functor)).term(), program.ops())
}

/// A term for a message: quoted, with short names for variables, and cut off if it is large.
pub fn brief(program: &Program, term: Term<'_>) -> String {
    let variable_names = syntax::name_variables(term);
    syntax::write(
        term,
        program.ops(),
        &WriteOptions { variable_names, ..WriteOptions::quoted().abridged() },
    )
}

/// The words for a ball that the system itself might have thrown.
fn ball_text(program: &Program, ball: Term<'_>) -> Option<String> {
    if ball.as_atom() == Some(atom!("time_limit_exceeded")) {
        return Some("the time limit was exceeded".into());
    }
    let [formal, context] = ball.matching(atom!("error"))?;
    let mut text = formal_text(program, formal);
    if let Some([file, line, column, _]) = context.matching(atom!("file")) {
        let [file, line, column] = [file, line, column].map(|part| plain(program, part));
        return Some(format!("{file}:{line}:{column}: {text}"));
    }
    if let Some([culprit, reason]) = context.matching(atom!("context")) {
        if reason.as_var().is_none() {
            text = format!("{text}: {}", plain(program, reason));
        }
        if let Some([name, arity]) = crate::engine::strip_module(culprit).matching(Atom::SLASH) {
            text = format!("{}/{}: {text}", plain(program, name), plain(program, arity));
        }
    }
    Some(text)
}

fn plain(program: &Program, term: Term<'_>) -> String {
    syntax::write(term, program.ops(), &WriteOptions::plain().abridged())
}

fn formal_text(program: &Program, formal: Term<'_>) -> String {
    let args: Vec<Term> = formal.args().collect();
    let word = |index: usize| plain(program, args[index]).replace('_', " ");
    let culprit = || brief(program, args[args.len() - 1]);
    let kind = args.first().and_then(|kind| kind.as_atom()).map_or("", Atom::as_str);
    match (formal.functor().map_or("", |functor| functor.name.as_str()), args.len(), kind) {
        ("instantiation_error", 0, _) => "an argument is unbound, but must have a value".into(),
        ("uninstantiation_error", 1, _) => {
            format!("expected an unbound variable, found {}", culprit())
        }
        ("type_error", 2, "evaluable") if word(1).starts_with(|c: char| c.is_ascii_digit()) => {
            format!("{} is not a number: digits joined by _ are read as an atom", culprit())
        }
        ("type_error", 2, "evaluable") => {
            format!("{} is not a number or an arithmetic function", culprit())
        }
        ("type_error", 2, _) => format!("type error: expected {}, found {}", word(0), culprit()),
        ("domain_error", 2, "answer_without_constraints") => {
            format!("an answer still has the constraints {}; label its variables", culprit())
        }
        ("domain_error", 2, _) => {
            format!("domain error: expected {}, found {}", word(0), culprit())
        }
        ("existence_error", 2, "procedure") => format!("unknown predicate {}", culprit()),
        ("existence_error", 2, "source_sink") => format!("cannot find the file {}", culprit()),
        ("existence_error", 2, _) => format!("{} {} does not exist", word(0), culprit()),
        ("permission_error", 3, _) => permission_text(&word(0), &word(1), &culprit()),
        ("evaluation_error", 1, "zero_divisor") => "division by zero".into(),
        ("evaluation_error", 1, "undefined") => "the arithmetic result is undefined".into(),
        ("evaluation_error", 1, _) => format!("arithmetic error: {}", word(0)),
        ("representation_error", 1, "acyclic_term") => "the term is cyclic".into(),
        ("representation_error", 1, _) => format!("cannot represent this {}", word(0)),
        ("resource_error", 1, "stack_overflow") => {
            "out of stack: the recursion may never end, or the flag stack_limit is too low".into()
        }
        ("resource_error", 1, "scryer_inferences") => {
            "the goal did not end within the inferences that the flag scryer_inferences allows"
                .into()
        }
        ("resource_error", 1, _) if let Some([limit]) = args[0].matching(atom!("limit")) => {
            format!("past a limit: {}", plain(program, limit))
        }
        ("resource_error", 1, _) => format!("out of resources: {}", word(0)),
        ("syntax_error", 1, _) => format!("syntax error: {}", word(0)),
        ("io_error", 3, _) => format!("cannot {}: {}", word(0), plain(program, args[2])),
        ("format" | "learning_error", 1, _) => plain(program, args[0]),
        _ => brief(program, formal),
    }
}

fn permission_text(action: &str, kind: &str, culprit: &str) -> String {
    match (action, kind) {
        (_, "static procedure") => {
            format!("cannot change {culprit}, which is built in or not dynamic")
        }
        (_, "imported procedure") => {
            format!("{culprit} belongs to a module; leave it out of the list in use_module/2")
        }
        (_, "private procedure") => {
            format!("cannot read the clauses of {culprit}, which is built in")
        }
        ("open", "source sink") => format!("cannot open {culprit}"),
        ("input", _) => format!("cannot read from {kind} {culprit}"),
        ("output", _) => format!("cannot write to {kind} {culprit}"),
        _ => format!("no permission to {action} {kind} {culprit}"),
    }
}
