//! What to do about a predicate or a library that does not exist.

use super::messages::indicator;
use crate::engine::Program;
use crate::term::{Atom, Functor};

const NO_SYSTEM: &str = "Hornbeam runs no commands, and deletes and renames no files";

/// Predicates of other systems that are left out on purpose.
const LEFT_OUT: &[(&str, &str)] = &[
    (":-/2", "a rule is not a goal: add it with assertz/1, or after [user]."),
    ("shell/1 shell/2 system/1 unix/1 process_create/3 delete_file/1 rename_file/2", NO_SYSTEM),
    ("csv_read_file/2 csv_read_file/3", "`hornbeam import` turns CSV files into a task"),
    ("quit/0 exit/0", "halt/0 leaves Hornbeam"),
    (
        "rmode/1 warmode/1 lookahead/2 auto_lookahead/2 typed_language/1 classes/1 predict/1 \
         to_be_discretized/2 to_be_discretized/3 minimal_cases/1 tilde_mode/1",
        "in an ACE task this is a fact of the .s file, with no `:-`",
    ),
];

/// The edit distance from `meant` to `typed`, if it is small enough for a typing error.
pub fn typing_errors(typed: &str, meant: &str) -> Option<usize> {
    let allowed = (typed.chars().count() / 3).min(2);
    // A quick lower bound: each character that only one of them has takes an edit.
    let characters = |text: &str| text.chars().fold(0u128, |set, c| set | 1 << (c as u32 % 128));
    let extra = |a, b| (characters(a) & !characters(b)).count_ones() as usize;
    let close = meant.len().abs_diff(typed.len()) <= 2
        && typed.len() < 200
        && extra(typed, meant).max(extra(meant, typed)) <= allowed;
    close.then(|| strsim::osa_distance(typed, meant)).filter(|&edits| edits <= allowed)
}

/// Why an undefined predicate is left out, or else "did you mean ...?" if a name is close to it.
pub fn did_you_mean(program: &Program, wanted: Functor) -> Option<String> {
    if let Some(library) = program.missing_import(wanted) {
        return Some(format!("add `:- use_module(library({library})).`"));
    }
    let name = wanted.to_string();
    let left_out = LEFT_OUT.iter().find(|entry| entry.0.split(' ').any(|known| known == name));
    let advice = left_out.map(|entry| entry.1.into()).or_else(|| closest(program, wanted));
    #[cfg(feature = "scryer")]
    if advice.is_none() && super::scryer::offers(wanted) {
        return Some("Scryer Prolog has one of that name, for goals inside scryer/1".into());
    }
    advice
}

fn closest(program: &Program, wanted: Functor) -> Option<String> {
    // One symbol more or less makes another operator, and is no typing error.
    let is_symbolic = !wanted.name.as_str().contains(char::is_alphanumeric);
    let distance = |known: Functor| {
        let edits = typing_errors(wanted.name.as_str(), known.name.as_str())
            .filter(|&edits| known != wanted && (edits == 0 || !is_symbolic))?;
        Some((edits * 2 + 3 * usize::from(known.arity != wanted.arity && edits > 0), known))
    };
    let close: indexmap::IndexSet<_> =
        program.predicates().chain(program.builtins()).filter_map(distance).collect();
    let least = close.iter().map(|pair| pair.0).min()?;
    let best = close.iter().filter(|pair| pair.0 == least).take(3);
    let names: Vec<String> = best.map(|pair| indicator(program, pair.1)).collect();
    Some(format!("did you mean {}?", names.join(" or ")))
}

/// What to use in place of a library.
pub(super) fn instead_of_library(name: Option<Atom>) -> &'static str {
    match name.map_or("", Atom::as_str) {
        "clpb" => "it needs a build with the Cargo feature `scryer`",
        "bounds" | "clp/bounds" => "library(clpfd) has the same constraints",
        _ => "remove the directive, and define any predicate that is then unknown",
    }
}
