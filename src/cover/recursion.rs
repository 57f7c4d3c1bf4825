//! Calls that come back to the predicate being learnt, and predicates that never end.
//!
//! Both are handled by a clause added to the prover's copy of the program, so that they behave
//! alike however a call reaches them. `prolog/recursion.pl` holds the rest.

use super::{
    CallLevel, Clause, DEFAULT_DEPTH, Literal, ProofError, ProofPolicy, ProofResult, Prover,
};
use crate::atom;
use crate::engine::{Builtins, Program, Stop};
use crate::term::{Atom, Cell, Functor, Heap, Stored};

/// Adds the Prolog side of recursive proofs.
pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/recursion.pl"));
}

/// What a call to the target tries after the background's own clauses, before the theory.
#[derive(Clone, Copy)]
pub enum CallAssumption<'a> {
    /// The clause under test: its head, then its body.
    Clause(&'a [&'a Literal]),
    /// The examples given to [`Prover::assume_examples`], less the one with this number.
    ExamplesBut(usize),
    /// Nothing.
    Nothing,
    /// Nothing, and the goal is one of the user's hooks, which no depth bounds.
    Hook,
}

/// Wraps `goal` so that its calls to the target see what is assumed.
pub(super) fn assuming(
    heap: &mut Heap,
    policy: &ProofPolicy,
    assumed: CallAssumption<'_>,
    level: CallLevel,
    goal: Cell,
) -> Cell {
    let mut counted =
        Cell::atom(if policy.depth.is_some() { atom!("calls") } else { atom!("literals") });
    let assumed = match assumed {
        CallAssumption::Clause(literals) => {
            let clause = put_rule(heap, atom!("clause"), literals.iter().copied());
            let is_target = |it: &&Literal| it.template.predicate == literals[0].template.predicate;
            if !policy.impure && literals[1..].iter().any(is_target) {
                let zero = heap.int(0);
                let memory = heap.compound(atom!("memory"), &[zero, zero, Cell::NIL]);
                heap.compound(atom!("remembered"), &[clause, memory])
            } else {
                clause
            }
        }
        CallAssumption::ExamplesBut(seed) => {
            let seed = heap.int(seed as i64);
            heap.compound(atom!("examples_but"), &[seed])
        }
        CallAssumption::Nothing => Cell::NIL,
        CallAssumption::Hook => {
            counted = Cell::atom(atom!("literals"));
            Cell::NIL
        }
    };
    let left = heap.int(level.left_of(policy.depth.unwrap_or(DEFAULT_DEPTH)).into());
    heap.compound(atom!("$assuming"), &[assumed, counted, left, goal])
}

/// `name(Head, [Literal, ...])`
fn put_rule<'a>(
    heap: &mut Heap,
    name: Atom,
    literals: impl IntoIterator<Item = &'a Literal>,
) -> Cell {
    let goals = Clause::put_goals(heap, literals);
    let body = heap.list(&goals[1..]);
    heap.compound(name, &[goals[0], body])
}

/// A clause whose head is a general call to `predicate`.
fn clause_for(predicate: Functor, body: impl FnOnce(&mut Heap, Cell) -> Vec<Cell>) -> Stored {
    Stored::build(|heap| {
        let head = heap.skeleton(predicate);
        let goals = [vec![head], body(heap, head)].concat();
        Clause::join(heap, &goals)
    })
}

/// `Head :- \+ '$depth_left'(_), !, '$with_depth'(10, Head).`
fn depth_guard(predicate: Functor) -> Stored {
    clause_for(predicate, |heap, head| {
        let left = heap.var();
        let bounded = heap.compound(atom!("$depth_left"), &[left]);
        let depth = heap.int(DEFAULT_DEPTH.into());
        let again = heap.compound(atom!("$with_depth"), &[depth, head]);
        vec![heap.compound(Atom::NEGATION, &[bounded]), Cell::atom(Atom::CUT), again]
    })
}

/// `Head :- ('$depth_left'(Left) -> '$with_depth'(Many, '$target'(Head, Left)) ; '$target'(Head, _)).`
fn target_hook(predicate: Functor) -> Stored {
    clause_for(predicate, |heap, head| {
        let (left, many) = (heap.var(), heap.int(i32::MAX.into()));
        let bounded = heap.compound(atom!("$depth_left"), &[left]);
        let target = heap.compound(atom!("$target"), &[head, left]);
        let lifted = heap.compound(atom!("$with_depth"), &[many, target]);
        let choice = heap.compound(Atom::ARROW, &[bounded, lifted]);
        vec![heap.compound(Atom::SEMICOLON, &[choice, target])]
    })
}

/// Adds the clauses that the policy needs.
pub(super) fn install(program: &mut Program, policy: &ProofPolicy) -> Result<(), Stop> {
    policy.tabled.iter().for_each(|&predicate| program.declare_tabled(predicate));
    for &predicate in &policy.shallow {
        let (clauses, location) = (program.clauses(predicate), program.location(predicate));
        program.abolish(predicate);
        for clause in std::iter::once(depth_guard(predicate)).chain(clauses) {
            program.add_clause(clause.term(), location)?;
        }
    }
    for &predicate in &policy.open {
        program.add_clause(target_hook(predicate).term(), None)?;
        program.declare(Functor::new(atom!("$learnt"), 2));
        program.declare(Functor::new(atom!("$example"), 2));
    }
    Ok(())
}

impl Prover {
    /// Lets later recursive calls use an accepted clause.
    pub fn assume_clause(&mut self, clause: &Clause) -> ProofResult<()> {
        self.assume(|heap| put_rule(heap, atom!("$learnt"), &clause.literals))
    }

    /// Lets calls under [`CallAssumption::ExamplesBut`] use the positive examples.
    pub fn assume_examples(&mut self, examples: &[Stored]) -> ProofResult<()> {
        examples.iter().zip(0..).try_for_each(|(example, number)| {
            self.assume(|heap| {
                let args = [heap.put(example), heap.int(number)];
                heap.compound(atom!("$example"), &args)
            })
        })
    }

    fn assume(&mut self, fact: impl FnOnce(&mut Heap) -> Cell) -> ProofResult<()> {
        if self.policy.open.is_empty() {
            return Ok(());
        }
        let goal = Stored::build(fact);
        self.machine
            .program_mut()
            .add_clause(goal.term(), None)
            .map_err(|stop| Box::new(ProofError { goal, stop }))
    }
}
