//! Generalised closed-world specialisation (Bain and Muggleton 1991).
//!
//! A clause that covers negatives gets an exception, `not(ab0(...))`. The new predicate is learnt
//! from those negatives as its positives, and its own clauses are specialised in their turn.

use std::collections::VecDeque;
use std::sync::Arc;

use super::InverseEntailment;
use crate::atom;
use crate::cover::Clause;
use crate::engine::Definition;
use crate::learn::{Algorithm, Watcher};
use crate::model::{Error, ProofContext, Rule, Theory};
use crate::task::settings::Evalfn;
use crate::task::{Mode, Task};
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term};

/// The clause with its exceptions, and the clauses that define them. `theory` may be called.
pub fn specialise(
    task: &Task,
    theory: &Theory,
    clause: &Clause,
    watcher: &mut Watcher<'_>,
) -> Result<Vec<Clause>, Error> {
    let mut first = task.fork();
    theory
        .add_to(first.background.program_mut())
        .map_err(|stop| Error::Task(crate::builtins::describe(&task.background, &stop)))?;
    let (program, arity) =
        (first.background.program().clone(), clause.head().template.predicate.arity);
    let names = (0..).map(|number| Functor::new(Atom::new(&format!("ab{number}")), arity as usize));
    let mut names = names.filter(|&name| matches!(program.definition(name), Definition::Undefined));
    let (mut waiting, mut clauses) = (VecDeque::from([(first, clause.clone())]), Vec::new());
    while let Some((task, clause)) = waiting.pop_front() {
        let (covered, wrong) = covered(&task, &clause)?;
        // An example with both signs would be an exception to its exceptions for ever.
        let is_fact = clause.literals.iter().all(|literal| literal.vars().next().is_none());
        if wrong.is_empty() || is_fact {
            clauses.push(clause);
            continue;
        }
        let name = names.next().expect("there is no end of names");
        let exceptions =
            exceptions(&task, clause.head().template.predicate, name, [wrong, covered]);
        clauses.push(unless(&clause, name.name));
        let learnt =
            InverseEntailment.learn(&exceptions, &mut ProofContext::new(&exceptions), watcher)?;
        if learnt.interrupted {
            return Err(Error::Interrupted);
        }
        let rules = learnt.rules().into_iter().flat_map(|it| &it.theory.rules);
        waiting.extend(rules.map(|rule| (exceptions.fork(), rule.clause.clone())));
    }
    Ok(clauses)
}

/// The positives and the negatives that a clause covers.
fn covered(task: &Task, clause: &Clause) -> Result<(Vec<Stored>, Vec<Stored>), Error> {
    let alone = Theory { rules: vec![Rule { number: 1, clause: clause.clone() }] };
    let among = |examples: &[Stored]| {
        let cover = alone.last_rule_covers(task, examples, &mut ProofContext::new(task))?;
        Ok::<_, Error>(cover.members().map(|at| examples[at].clone()).collect())
    };
    Ok((among(&task.examples.positives)?, among(&task.examples.negatives)?))
}

fn renamed(heap: &mut Heap, atom: Term<'_>, name: Atom) -> Cell {
    let copy = heap.copy(atom);
    let args: Vec<Cell> = heap.term(copy).args().map(Term::cell).collect();
    heap.compound(name, &args)
}

/// The task of learning `name`, with the modes and determinations of `target`.
fn exceptions(task: &Task, target: Functor, name: Functor, examples: [Vec<Stored>; 2]) -> Task {
    let rename = |atom: &Stored| Stored::build(|heap| renamed(heap, atom.term(), name.name));
    let mut new = task.fork();
    [new.examples.positives, new.examples.negatives] =
        examples.map(|atoms| Arc::new(atoms.iter().map(rename).collect()));
    let (old, bias) = (&task.bias, Arc::make_mut(&mut new.bias));
    let modes =
        old.head_modes.iter().chain(&old.body_modes).filter(|mode| mode.predicate() == target);
    bias.head_modes = modes.map(|mode| Mode::new(mode.recall, rename(&mode.pattern))).collect();
    let mut allowed = old.determinations.get(&target).cloned().unwrap_or_default();
    allowed.shift_remove(&target);
    bias.determinations = [(name, allowed)].into();
    new.background.program_mut().declare(name);
    // Each clause then covers more positives than negatives, so the exceptions get fewer.
    let settings = &mut new.settings;
    (settings.rules.evalfn, settings.rules.noise, settings.rules.minacc) =
        (Evalfn::Coverage, usize::MAX, 0.0);
    (settings.rules.minpos, settings.rules.minposfrac, settings.rules.minscore) =
        (1, 0.0, f64::NEG_INFINITY);
    (settings.rules.best, settings.rules.abduce, settings.rules.subsample) = (None, false, false);
    if settings.rules.search == crate::task::settings::Search::Skipped {
        settings.rules.search = Default::default();
    }
    new
}

fn unless(clause: &Clause, name: Atom) -> Clause {
    let specialised = Stored::build(|heap| {
        let mut goals = Clause::put_goals(heap, &clause.literals);
        let args: Vec<Cell> = heap.term(goals[0]).args().map(Term::cell).collect();
        let exception = heap.compound(name, &args);
        goals.push(heap.compound(atom!("not"), &[exception]));
        Clause::join(heap, &goals)
    });
    Clause::of(specialised.term()).expect("its goals are callable")
}
