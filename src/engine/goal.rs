//! The shape of clauses and goals.

use foldhash::HashSet;
use smallvec::{SmallVec, smallvec};

use super::Stop;
use crate::term::{Atom, Functor, Term, Value, View};

/// A body with fewer goals and control constructs is within every limit that follows.
pub(super) const SMALL_BODY: usize = 1 << 10;
const MOST_GOALS: usize = 1_000_000;
/// Compiling takes time in proportion to the goals times the nesting of control constructs.
const MOST_NESTING: usize = 2_000;
/// Each call lists the variables that outlive it.
const MOST_GOALS_TIMES_VARIABLES: usize = 100_000_000;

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

/// Checks that a term can be converted to a body (ISO 7.6.2), and is not too large to compile.
pub(super) fn check_body(body: Term<'_>) -> Result<(), Stop> {
    for (count, node) in body_nodes(body).enumerate() {
        if !matches!(node.view(), View::Var(_) | View::Atom(_) | View::Compound(_)) {
            return Err(Stop::type_error("callable", body));
        }
        if count == SMALL_BODY {
            check_size(body)?;
        }
    }
    Ok(())
}

#[cold]
fn check_size(body: Term<'_>) -> Result<(), Stop> {
    if body.is_cyclic() {
        return Err(Stop::representation_error("acyclic_term"));
    }
    let (mut waiting, mut goals) = (vec![(body, 0)], 0);
    while let Some((node, nesting)) = waiting.pop() {
        if nesting > MOST_NESTING {
            return Err(Stop::past_limit(&format!(
                "control constructs may nest {MOST_NESTING} deep"
            )));
        }
        let functor = node.functor();
        if functor.is_some_and(is_control) {
            // A chain of one operator is flat, and a conjunction whichever way it leans.
            let is_chained = |at, arg: Term<'_>| {
                arg.functor() == functor && at == 1 || node.matching::<2>(Atom::COMMA).is_some()
            };
            let args = node.args().enumerate();
            waiting
                .extend(args.map(|(at, arg)| (arg, nesting + usize::from(!is_chained(at, arg)))));
        } else if goals < MOST_GOALS {
            goals += 1;
        } else {
            return Err(Stop::past_limit(&format!("a clause may have {MOST_GOALS} goals")));
        }
    }
    let mut seen = HashSet::default();
    let shared: HashSet<_> =
        body.subterms().filter_map(Term::as_var).filter(|&var| !seen.insert(var)).collect();
    if goals.saturating_mul(shared.len()) > MOST_GOALS_TIMES_VARIABLES {
        let limit = format!(
            "a clause's goals times its variables may come to {MOST_GOALS_TIMES_VARIABLES}"
        );
        return Err(Stop::past_limit(&limit));
    }
    Ok(())
}
