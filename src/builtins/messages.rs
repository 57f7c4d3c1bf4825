//! The words for exceptions, and for the terms in them.

use super::advice::{did_you_mean, instead_of_library};
use super::args;
use crate::atom;
use crate::engine::{Machine, Program, Stop};
use crate::syntax::{self, ErrorCause, WriteOptions};
use crate::term::{Atom, Functor, Heap, Stored, Term};

/// A sentence for why a proof stopped, with the place when it is known.
pub fn describe(m: &Machine, stop: &Stop) -> String {
    let thrown = match stop {
        Stop::Thrown(thrown) => thrown,
        Stop::Exhausted => return "it did not end within its budget of inferences".into(),
        Stop::Interrupted if m.debugger().is_aborted => return "aborted".into(),
        Stop::Interrupted => return "interrupted".into(),
        Stop::Halt(status) => return format!("halt({status}) was called"),
    };
    let (program, ball) = (m.program(), thrown.ball.term());
    let text = ball_text(program, ball)
        .unwrap_or_else(|| format!("uncaught exception {}", brief(program, ball)));
    let predicate = thrown.predicate.map(|functor| indicator(program, functor));
    let place = match (predicate, thrown.location) {
        (Some(predicate), Some(location)) => format!(" (in {predicate} at {location})"),
        (Some(predicate), None) => format!(" (in {predicate})"),
        (None, Some(location)) => format!(" (at {location})"),
        (None, None) => String::new(),
    };
    let hint = unknown_predicate(stop).and_then(|functor| did_you_mean(program, functor));
    text + &place + &hint.map_or(String::new(), |hint| format!("; {hint}"))
}

/// The predicate whose absence raised this exception.
pub(super) fn unknown_predicate(stop: &Stop) -> Option<Functor> {
    let [kind, culprit] = stop.formal()?.matching(atom!("existence_error"))?;
    args::indicator(culprit).ok().filter(|_| kind.as_atom() == Some(atom!("procedure")))
}

/// A predicate for a message, as `Name/Arity`.
pub fn indicator(program: &Program, functor: Functor) -> String {
    syntax::writeq(Stored::indicator(functor).term(), program.ops())
}

/// A term for a message: quoted, with short names for variables, and cut off if it is large.
pub fn brief(program: &Program, term: Term<'_>) -> String {
    let variable_names = syntax::name_variables(term);
    let options = WriteOptions { variable_names, ..WriteOptions::quoted().abridged() };
    syntax::write(term, program.ops(), &options)
}

/// The words for a ball that the system itself might have thrown.
pub(super) fn ball_text(program: &Program, ball: Term<'_>) -> Option<String> {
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
        if let Some(builtin) = args::indicator(culprit).ok().and_then(|it| known_as(program, it)) {
            text = format!("{builtin}: {text}");
        }
    }
    Some(text)
}

/// The name that users know a predicate by. A helper has none, unless it does a builtin's work.
fn known_as(program: &Program, functor: Functor) -> Option<Functor> {
    let Some(name) = functor.name.as_str().strip_prefix('$') else { return Some(functor) };
    Some(Functor { name: Atom::new(name), ..functor }).filter(|&it| program.is_builtin(it))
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
        ("type_error", 2, "evaluable") => not_evaluable(program, args[1]),
        ("type_error", 2, "[]") => "a list of several elements is not a number".into(),
        ("type_error", 2, _) => format!("type error: expected {}, found {}", word(0), culprit()),
        ("domain_error", 2, "answer_without_constraints") => {
            format!("an answer still has the constraints {}; label its variables", culprit())
        }
        ("domain_error", 2, _) => {
            format!("domain error: expected {}, found {}", word(0), culprit())
        }
        ("existence_error", 2, "procedure") => format!("unknown predicate {}", culprit()),
        ("existence_error", 2, "source_sink") => format!("cannot find the file {}", culprit()),
        ("existence_error", 2, "library") => {
            format!("there is no library({}); {}", culprit(), instead_of_library(args[1].as_atom()))
        }
        ("existence_error", 2, _) => format!("{} {} does not exist", word(0), culprit()),
        ("permission_error", 3, "modify") if word(1) == "static procedure" => {
            format!("cannot change {}, {}", culprit(), why_static(program, args[2]))
        }
        ("permission_error", 3, _) => permission_text(&word(0), &word(1), &culprit()),
        ("evaluation_error", 1, "zero_divisor") => "division by zero".into(),
        ("evaluation_error", 1, "undefined") => "the arithmetic result is undefined".into(),
        ("evaluation_error", 1, _) => format!("arithmetic error: {}", word(0)),
        ("representation_error", 1, "acyclic_term") => "the term is cyclic".into(),
        ("representation_error", 1, "character") => ErrorCause::NotUtf8.to_string(),
        ("representation_error", 1, "max_arity") => ErrorCause::TooManyArguments.to_string(),
        ("representation_error", 1, _) => format!("cannot represent this {}", word(0)),
        ("resource_error", 1, "stack_overflow") => {
            "out of stack: a recursion may never end, or need more than the flag stack_limit".into()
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

fn not_evaluable(program: &Program, culprit: Term<'_>) -> String {
    let (name, is_atom) = match culprit.matching(Atom::SLASH) {
        Some([name, arity]) => (name, arity.as_int() == Some(0)),
        None => (culprit, false),
    };
    let (text, shown) = (name.as_atom().map_or("", Atom::as_str), brief(program, name));
    if text == "rdiv" {
        "there are no rational numbers: use / for rdiv".into()
    } else if !is_atom {
        format!("{} is not an arithmetic function", brief(program, culprit))
    } else if syntax::parse_number(text, &mut Heap::default()).is_some() {
        format!("{shown} is not a number: its quotes make it an atom")
    } else if text.starts_with(|c: char| c.is_ascii_digit()) && text.contains('_') {
        format!("{shown} is not a number: digits joined by _ are read as an atom")
    } else {
        format!("{shown} is not a number")
    }
}

fn why_static(program: &Program, predicate: Term<'_>) -> String {
    match args::indicator(predicate) {
        Ok(Functor { name: Atom::COMMA, arity: 2 }) => {
            "which joins goals: is there a comma in place of `:-` or of a final dot?".into()
        }
        Ok(functor) if program.is_protected(functor) => {
            "which is part of standard Prolog: give yours another name".into()
        }
        _ => format!("which is not dynamic: add `:- dynamic {}.`", brief(program, predicate)),
    }
}

fn permission_text(action: &str, kind: &str, culprit: &str) -> String {
    match (action, kind) {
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
