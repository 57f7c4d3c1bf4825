//! Reified constraints, and the connectives between them. A truth is 0 or 1, so each connective is
//! a linear constraint on the truths of its parts.

use super::bound::Bound;
use super::domain::{Domain, Interval};
use super::expression;
use super::linear::{Linear, Relation, TRUE};
use super::propagator::{Kind, Status};
use super::store::{Event, Outcome, Store};
use crate::engine::Stop;
use crate::engine::arith::Comparison;
use crate::term::Cell;

/// It holds when the truths of its parts, times `factors`, plus `constant`, are in `relation` to 0.
pub struct Connective {
    pub name: &'static str,
    pub factors: &'static [i64],
    constant: i64,
    relation: Relation,
    pub help: &'static str,
}

const fn connective(
    name: &'static str,
    (factors, constant, relation): (&'static [i64], i64, Relation),
    help: &'static str,
) -> Connective {
    Connective { name, factors, constant, relation, help }
}

pub const CONNECTIVES: [Connective; 7] = [
    connective("#\\", (&[1], 0, Relation::Equal), "#\\ ?P: The constraint P does not hold."),
    connective("#/\\", (&[-1, -1], 2, Relation::AtMost), "?P #/\\ ?Q: Both constraints hold."),
    connective(
        "#\\/",
        (&[-1, -1], 1, Relation::AtMost),
        "?P #\\/ ?Q: One or both constraints hold.",
    ),
    connective("#\\", (&[1, -1], 0, Relation::Unequal), "?P #\\ ?Q: Exactly one constraint holds."),
    connective("#==>", (&[1, -1], 0, Relation::AtMost), "?P #==> ?Q: If P holds, Q does."),
    connective("#<==", (&[-1, 1], 0, Relation::AtMost), "?P #<== ?Q: If Q holds, P does."),
    connective(
        "#<==>",
        (&[1, -1], 0, Relation::Equal),
        "?P #<==> ?Q: Both hold or neither does. Either may be a variable, which is then 1 or 0.",
    ),
];

/// Makes a formula hold.
pub fn post(store: &mut Store<'_>, formula: Cell) -> Outcome {
    if store.m.term(formula).is_cyclic() {
        return Err(Stop::representation_error("acyclic_term").into());
    }
    let mut waiting = vec![(formula, TRUE)];
    while let Some((formula, truth)) = waiting.pop() {
        let term = store.m.term(formula);
        let is_meant =
            |it: &&Connective| term.name_and_arity() == (it.name, it.factors.len() as u32);
        match (term.name_and_arity().0, &term.arg_cells()[..]) {
            (_, parts) if let Some(connective) = CONNECTIVES.iter().find(is_meant) => {
                let truths = parts.iter().map(|&part| truth_of(store, part, &mut waiting));
                let truths = truths.collect::<Outcome<Vec<Cell>>>()?;
                let terms = connective.factors.iter().copied().zip(truths);
                Linear::of(terms, connective.constant).post(store, connective.relation, truth)?
            }
            (name, &[left, right]) if let Some(comparison) = Comparison::of_constraint(name) => {
                expression::compare(store, comparison, [left, right], truth)?
            }
            ("in", &[operand, domain]) => {
                let domain = Domain::read(store.m.term(domain))?.put(store.m.heap_mut());
                let args = [operand, domain, truth];
                store.post(Kind::Membership, args, Event::Domain, &[operand, truth])?
            }
            _ => return Err(Stop::domain_error("clpfd_reifiable_expression", term).into()),
        }
        // A part whose truth is known by then is posted as a plain constraint.
        store.propagate()?;
    }
    Ok(())
}

/// The operand for a part's truth. A part that is a constraint is left in `waiting`.
fn truth_of(store: &mut Store<'_>, part: Cell, waiting: &mut Vec<(Cell, Cell)>) -> Outcome<Cell> {
    let term = store.m.term(part);
    let term = match term.name_and_arity() {
        ("#" | "?", 1) => term.args().next().unwrap_or(term),
        _ => term,
    };
    let (part, value) = (term.cell(), Bound::integer(term));
    if term.as_var().is_some() || value.is_some_and(|it| Interval::BOOLEAN.contains(&it)) {
        return store.restrict_bounds(part, Interval::BOOLEAN).map(|()| part);
    }
    let truth = store.boolean()?;
    waiting.push((part, truth));
    Ok(truth)
}

/// The arguments are an operand, a domain, and the truth of the one being in the other.
pub fn propagate_membership(store: &mut Store<'_>, args: [Cell; 3]) -> Outcome<Status> {
    let ([operand, _, truth], domain) = (args, Domain::read(store.m.term(args[1]))?);
    match store.truth(truth)? {
        Some(true) => store.restrict(operand, &domain)?,
        Some(false) => store.restrict(operand, &domain.complement())?,
        None => {
            let own = store.domain(operand)?;
            let inside = own.intersection(&domain);
            if !inside.is_empty() && inside != own {
                return Ok(Status::Open);
            }
            store.fix_truth(truth, inside == own)?
        }
    }
    Ok(Status::Entailed)
}
