//! The user's refinement operator, `refine/2`.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::agenda::{Agenda, Origin};
use super::subsume::Bound;
use super::trial::Trial;
use crate::atom;
use crate::cover::{Fault, Literal, Template};
use crate::learn::hooks::{continue_if, misuse};
use crate::learn::lazy::places_of;
use crate::learn::{Draft, Id, Pool, Problem, Step, with};
use crate::task::{Role, refusal};
use crate::term::{Atom, Functor, Stored, Term};

/// An operator that gives more refinements of one clause than this is taken not to end.
const MOST_REFINEMENTS: usize = 1_000_000;

pub fn search(agenda: Agenda<'_, '_, '_, '_, '_>, bound: &Bound<'_>) -> Result<(), Box<Fault>> {
    // Each node's clause as the operator wrote it, which is how it expects it back.
    let mut written: Vec<Stored> = Vec::new();
    let mut impure = HashMap::default();
    agenda.run(|agenda, node| {
        let starts =
            || ["false", "aleph_false"].map(|name| Stored::build(|_| Atom::new(name).into()));
        let mut refinements = Vec::new();
        for clause in node.map_or_else(|| starts().to_vec(), |node| vec![written[node].clone()]) {
            if refinements.is_empty() {
                refinements = refinements_of(agenda.trial, &clause)?;
            }
        }
        if let Some(node) = node {
            agenda.resume(node)?;
        }
        for clause in refinements {
            let (problem, pool) = (agenda.trial.judge.problem, agenda.trial.pool);
            let program = agenda.trial.judge.coverer.prover().machine.program();
            let is_impure = |template: Template, goal: Term<'_>| {
                *impure.entry(template).or_insert_with(|| {
                    template.predicate.name == Atom::CUT || program.reach(goal).effects
                })
            };
            let draft = draft_of(problem, pool, clause.term(), is_impure).ok_or_else(|| {
                let machine = &agenda.trial.judge.coverer.prover().machine;
                misuse(machine, Functor::new(atom!("refine"), 2), "a clause", clause.clone())
            })?;
            if agenda.trial.is_done()
                || pool.length(&draft) > agenda.trial.judge.settings.clauselength
                || !bound.admits(agenda.trial, &draft)?
            {
                continue;
            }
            for version in evaluated(agenda.trial, &draft)? {
                if agenda.offer(&version, Origin::default())? {
                    let is_same = version == draft;
                    written.push(if is_same {
                        clause.clone()
                    } else {
                        pool.clause(&version).to_stored()
                    });
                }
            }
        }
        Ok(())
    })
}

fn refinements_of(
    trial: &mut Trial<'_, '_, '_, '_>,
    clause: &Stored,
) -> Result<Vec<Stored>, Box<Fault>> {
    let mut refinements = Vec::new();
    trial.judge.coverer.prover().scope(|prover| {
        let heap = prover.machine.heap_mut();
        let args = [heap.put(clause), heap.var()];
        let goal = heap.compound(atom!("refine"), &args);
        prover.ask_each(goal, 1, |machine| {
            refinements.push(Stored::new(machine.term(args[1])));
            continue_if(refinements.len() <= MOST_REFINEMENTS)
        })
    })?;
    if refinements.len() > MOST_REFINEMENTS {
        let stop =
            refusal(format!("refine/2 gives over {MOST_REFINEMENTS} refinements of one clause"));
        return Err(Box::new(Fault { goal: clause.clone(), stop }));
    }
    Ok(refinements)
}

/// A `true` among other goals stays, and counts in the length.
fn draft_of(
    problem: &Problem<'_>,
    pool: &Pool,
    clause: Term<'_>,
    mut is_impure: impl FnMut(Template, Term<'_>) -> bool,
) -> Option<Draft> {
    let goals = match clause.matching(Atom::NECK) {
        _ if clause.is_cyclic() => return None,
        Some([head, body]) if body.as_atom() == Some(Atom::TRUE) => vec![head],
        Some([head, body]) => [vec![head], flattened(body)].concat(),
        None => vec![clause],
    };
    let mut vars = IndexSet::new();
    let step = |(at, goal): (usize, Term<'_>)| {
        let before = vars.len();
        let literal = Literal::of(goal, |var| vars.insert_full(var.cell()).0 as u32)?;
        let awaits = at > 0
            && problem.bias.traits.lazy.contains(&literal.template.predicate)
            && places_of(problem, goal).map_or(vars.len() > before, |(mode, places)| {
                mode.marked(Role::Constant).any(|(place, _)| !places[place].is_ground())
            });
        let is_impure = at > 0 && is_impure(literal.template, goal);
        Some(pool.add(Step { awaits, is_impure, ..Step::bare(literal) }))
    };
    goals.into_iter().enumerate().map(step).collect()
}

/// The goals of a conjunction, however it is bracketed.
fn flattened(body: Term<'_>) -> Vec<Term<'_>> {
    let (mut goals, mut waiting) = (Vec::new(), vec![body]);
    while let Some(goal) = waiting.pop() {
        match goal.matching(Atom::COMMA) {
            Some([first, second]) => waiting.extend([second, first]),
            None => goals.push(goal),
        }
    }
    goals
}

/// The clauses that come of evaluating a clause's lazy literals, from left to right.
fn evaluated(trial: &mut Trial<'_, '_, '_, '_>, draft: &[Id]) -> Result<Vec<Draft>, Box<Fault>> {
    let mut prefixes = vec![Draft::from_slice(&draft[..1])];
    for &next in &draft[1..] {
        for prefix in std::mem::take(&mut prefixes) {
            prefixes.extend(trial.versions(&prefix, next)?.into_iter().map(|id| with(&prefix, id)));
        }
    }
    Ok(prefixes)
}
