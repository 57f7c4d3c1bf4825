//! Names with a hyphen, which Prolog reads as a subtraction: `stem-tint(f0, w)` is a fact of `(-)/2`.

use itertools::Itertools;

use super::{Findings, Flaw};
use crate::builtins::brief;
use crate::engine::clause_parts;
use crate::task::{Sign, Task};
use crate::term::{Atom, Functor, Term};

/// Reports each such name once, and gives the predicates that were meant.
pub fn check(task: &Task, findings: &mut Findings) -> Vec<Functor> {
    let (program, bias, minus) =
        (task.background.program(), &task.bias, Functor::new(Atom::MINUS, 2));
    let modes = bias.head_modes.union(&bias.body_modes);
    let modes = modes.map(|mode| (mode.pattern.term(), bias.location(mode)));
    let clauses = if program.is_user_defined(minus) { program.clauses(minus) } else { Vec::new() };
    let heads = clauses.iter().map(|it| (clause_parts(it.term()).0, program.location(minus)));
    let examples = [Sign::Positive, Sign::Negative].into_iter().flat_map(|sign| {
        let all = task.examples.signed(sign).iter().enumerate();
        all.map(move |(at, it)| (it.term(), task.examples.location(sign, at)))
    });
    let slips = modes.chain(heads).chain(examples);
    let slips = slips.filter_map(|(term, location)| Some((meant(term)?, term, location)));
    let mut all = Vec::new();
    for (meant, term, location) in slips.unique_by(|it| it.0) {
        let message = format!(
            "{} has a hyphen in its name, which Prolog reads as a minus",
            brief(program, term)
        );
        let fix = format!("write {} wherever it occurs", meant.name);
        findings.error(Flaw::HyphenatedName, location, message, fix);
        all.push(meant);
    }
    all
}

/// `stem_tint/2`, for `stem-tint(_, _)`.
fn meant(term: Term<'_>) -> Option<Functor> {
    let [mut rest, last] = term.matching(Atom::MINUS)?;
    let last = last.as_compound()?;
    let mut words = vec![last.name()];
    while let Some([before, word]) = rest.matching(Atom::MINUS) {
        words.push(word.as_atom()?);
        rest = before;
    }
    words.push(rest.as_atom()?);
    Some(Functor::new(Atom::new(&words.iter().rev().join("_")), last.arity()))
}
