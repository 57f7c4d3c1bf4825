//! The shape of clauses and goals.

use smallvec::{SmallVec, smallvec};

use super::Stop;
use crate::term::{Atom, Functor, Revisits, Term, Value, View};

/// The term without its `Module:` prefixes. All modules share one set of predicates.
#[inline(always)]
pub fn strip_module(mut term: Term<'_>) -> Term<'_> {
    // Bounded, since the prefixes may form a cycle.
    for _ in 0..64 {
        match term.matching(Atom::COLON) {
            Some([module, inner]) if module.as_atom().is_some() => term = inner,
            _ => break,
        }
    }
    term
}

/// The head and the body of a clause. A fact's body is `true`.
#[inline(always)]
pub fn clause_parts(clause: Term<'_>) -> (Term<'_>, Term<'_>) {
    let clause = strip_module(clause);
    match clause.matching(Atom::NECK) {
        Some([head, body]) => (strip_module(head), body),
        None => (clause, Value::from(Atom::TRUE).term()),
    }
}

/// Whether the arguments of this functor are goals of the same clause body.
#[inline]
/// Whether a predicate is a control construct.
pub fn is_control(functor: Functor) -> bool {
    matches!(
        (functor.name, functor.arity),
        (Atom::COMMA | Atom::SEMICOLON | Atom::BAR | Atom::ARROW | Atom::SOFT_ARROW, 2)
            | (Atom::NEGATION, 1)
    )
}

/// The control constructs of a body and the goals inside them, outermost first.
pub(super) fn body_nodes(body: Term<'_>) -> impl Iterator<Item = Term<'_>> {
    let mut waiting: SmallVec<[Term<'_>; 8]> = smallvec![body];
    std::iter::from_fn(move || {
        let node = waiting.pop()?;
        if node.functor().is_some_and(is_control) {
            waiting.extend(node.args().rev());
        }
        Some(node)
    })
}

/// Checks that a term can be converted to a body (ISO 7.6.2).
pub(super) fn check_body(body: Term<'_>) -> Result<(), Stop> {
    let mut revisits = Revisits::new(1 << 12);
    let mut acyclic = false;
    for node in body_nodes(body) {
        if !matches!(node.view(), View::Var(_) | View::Atom(_) | View::Compound(_)) {
            return Err(Stop::type_error("callable", body));
        }
        if !acyclic && revisits.repeats(node.cell()) {
            if body.is_cyclic() {
                return Err(Stop::representation_error("acyclic_term"));
            }
            acyclic = true;
        }
    }
    Ok(())
}
