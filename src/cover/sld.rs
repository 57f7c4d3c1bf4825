//! Whether an example follows from the background, the theory and one more clause, whichever of
//! them the proof starts with.

use std::ops::ControlFlow;

use super::{
    CallAssumption, CallLevel, Clause, Literal, ProofError, ProofResult, Prover, Template,
};
use crate::atom;
use crate::engine::{Program, Stop};
use crate::term::{Functor, Stored};

impl Prover {
    /// Runs `work`, with what it must assume for its calls to see `clause`.
    ///
    /// Clauses that cannot come back to a target need no count of levels, so they are compiled
    /// into the program for the while.
    pub fn supposing<T>(
        &mut self,
        clause: &Clause,
        work: impl FnOnce(&mut Prover, CallAssumption<'_>) -> ProofResult<T>,
    ) -> ProofResult<T> {
        let literals: Vec<&Literal> = clause.literals.iter().collect();
        let (before, targets) = (self.machine.program().clone(), self.policy.open.clone());
        let clauses: Vec<Stored> = [vec![clause.to_stored()], self.theory()].concat();
        let is_recursive = |clause: &Stored| {
            let reach = before.reach(crate::engine::clause_parts(clause.term()).1);
            reach.unknown_calls || targets.iter().any(|target| reach.predicates.contains(target))
        };
        let result = match clauses.iter().any(is_recursive) {
            true => return work(self, CallAssumption::Clause(&literals)),
            false => compile(self.machine.program_mut(), &targets, &clauses)
                .map_err(|stop| Box::new(ProofError { goal: clause.to_stored(), stop }))
                .and_then(|()| work(self, CallAssumption::Clause(&literals[..1]))),
        };
        targets.into_iter().for_each(|target| self.machine.program_mut().adopt(&before, target));
        result
    }

    /// The clauses given to [`Prover::assume_clause`].
    pub fn theory(&self) -> Vec<Stored> {
        self.machine
            .program()
            .clauses(Functor::new(atom!("$learnt"), 2))
            .iter()
            .map(as_clause)
            .collect()
    }

    /// Whether an atom can be proved.
    pub fn follows(&mut self, atom: &Stored, assumed: CallAssumption<'_>) -> ProofResult<bool> {
        let template = Template::flat(atom.term().functor().expect("an example is callable"));
        self.scope(|prover| {
            let (goal, mut is_proved) = (prover.machine.heap_mut().put(atom), false);
            let call = prover.call(template, goal, CallLevel::Alone, assumed);
            prover.solve(call, |_| {
                is_proved = true;
                ControlFlow::Break(())
            })?;
            Ok(is_proved)
        })
    }
}

/// The clause in `'$learnt'(Head, Goals)`.
fn as_clause(learnt: &Stored) -> Stored {
    Stored::build(|heap| {
        let copy = heap.put(learnt);
        let [head, body] = heap.term(copy).matching(atom!("$learnt")).expect("it is such a fact");
        let goals = [head].into_iter().chain(body.as_list().unwrap_or_default());
        let goals: Vec<_> = goals.map(|goal| goal.cell()).collect();
        Clause::join(heap, &goals)
    })
}

/// Puts clauses in the place of each target's last one, which interprets what is assumed.
fn compile(program: &mut Program, targets: &[Functor], clauses: &[Stored]) -> Result<(), Stop> {
    for &target in targets {
        let (mut own, location) = (program.clauses(target), program.location(target));
        own.pop();
        program.abolish(target);
        program.declare(target);
        own.iter().try_for_each(|clause| program.add_clause(clause.term(), location))?;
    }
    clauses.iter().try_for_each(|clause| program.add_clause(clause.term(), None))
}
