//! The members of a type, which the predicate of its name lists.

use std::ops::ControlFlow;

use indexmap::IndexSet;

use crate::cover::{ProofError, ProofResult, Prover};
use crate::task::refusal;
use crate::term::{Functor, Stored, Value};

/// More members of a type, or refinements of a clause, than this are refused.
pub const MOST_LITERALS: usize = 1_000_000;

/// The answers of the predicate that is named as a type, if there is one.
pub fn members_of(prover: &mut Prover, kind: Value) -> ProofResult<Option<Vec<Value>>> {
    let predicate = kind.term().as_atom().map(|name| Functor::new(name, 1));
    let Some(predicate) =
        predicate.filter(|&known| prover.machine.program().is_user_defined(known))
    else {
        return Ok(None);
    };
    let mut members = IndexSet::new();
    prover.scope(|prover| {
        let member = prover.machine.heap_mut().var();
        let goal = prover.machine.heap_mut().compound(predicate.name, &[member]);
        prover.ask_each(goal, 1, |machine| {
            members.extend(Value::of(machine.term(member)));
            if members.len() > MOST_LITERALS {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })
    })?;
    if members.len() > MOST_LITERALS {
        return Err(too_many(predicate));
    }
    Ok(Some(members.into_iter().collect()))
}

/// The refusal of a type that has no such predicate. `need` says why it must.
pub fn undefined_type(kind: Value, need: &str) -> Box<ProofError> {
    let goal = Stored::build(|heap| match kind.term().as_atom() {
        Some(name) => heap.skeleton(Functor::new(name, 1)),
        None => heap.value(kind),
    });
    let reason =
        format!("a type needs a predicate of its name that gives its members, because {need}");
    Box::new(ProofError { goal, stop: refusal(reason) })
}

/// The refusal of a type or a mode that gives over [`MOST_LITERALS`].
pub fn too_many(predicate: Functor) -> Box<ProofError> {
    let goal = Stored::build(|heap| heap.skeleton(predicate));
    let reason = format!("the modes and types allow over {MOST_LITERALS} literals at one step");
    Box::new(ProofError { goal, stop: refusal(reason) })
}
