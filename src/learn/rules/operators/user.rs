//! The user's refinement operator, `refine/2`.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::branch_and_bound::{BranchAndBound, ClauseOrigin};
use super::subsume::SeedBound;
use super::tester::RefinementTester;
use crate::atom;
use crate::cover::{Literal, ProofError, ProofResult, Template};
use crate::learn::hooks::{continue_if, misuse};
use crate::learn::lazy::places_of;
use crate::learn::{LiteralId, LiteralInterner, PooledClause, PooledLiteral, RuleProblem, with};
use crate::task::{PlaceRole, refusal};
use crate::term::{Atom, Functor, Stored, Term};

/// An operator that gives more refinements of one clause than this is taken not to end.
const MOST_REFINEMENTS: usize = 1_000_000;

pub fn run(search: BranchAndBound<'_, '_>, bound: &SeedBound<'_>) -> ProofResult<()> {
    // Each node's clause as the operator wrote it, which is how it expects it back.
    let mut written: Vec<Stored> = Vec::new();
    let mut impure = HashMap::default();
    search.run(|search, node| {
        let starts =
            || ["false", "aleph_false"].map(|name| Stored::build(|_| Atom::new(name).into()));
        let mut refinements = Vec::new();
        for term in node.map_or_else(|| starts().to_vec(), |node| vec![written[node].clone()]) {
            if refinements.is_empty() {
                refinements = refinements_of(search.tester, &term)?;
            }
        }
        if let Some(node) = node {
            search.resume(node)?;
        }
        for term in refinements {
            let (problem, pool) = (search.tester.evaluator.problem, search.tester.pool);
            let program = search.tester.evaluator.coverer.prover().machine.program();
            let is_impure = |template: Template, goal: Term<'_>| {
                *impure.entry(template).or_insert_with(|| {
                    template.predicate.name == Atom::CUT || program.reach(goal).effects
                })
            };
            let clause = pooled(problem, pool, term.term(), is_impure).ok_or_else(|| {
                let machine = &search.tester.evaluator.coverer.prover().machine;
                misuse(machine, Functor::new(atom!("refine"), 2), "a clause", term.clone())
            })?;
            if search.tester.is_done()
                || pool.length(&clause) > search.tester.evaluator.settings.rules.clauselength
                || !bound.admits(search.tester, &clause)?
            {
                continue;
            }
            for version in evaluated(search.tester, &clause)? {
                if search.offer(&version, ClauseOrigin::default())? {
                    let is_same = version == clause;
                    written.push(if is_same {
                        term.clone()
                    } else {
                        pool.clause(&version).to_stored()
                    });
                }
            }
        }
        Ok(())
    })
}

fn refinements_of(tester: &mut RefinementTester<'_>, term: &Stored) -> ProofResult<Vec<Stored>> {
    let mut refinements = Vec::new();
    tester.evaluator.coverer.prover().scope(|prover| {
        let heap = prover.machine.heap_mut();
        let args = [heap.put(term), heap.var()];
        let goal = heap.compound(atom!("refine"), &args);
        prover.ask_each(goal, 1, |machine| {
            refinements.push(Stored::new(machine.term(args[1])));
            continue_if(refinements.len() <= MOST_REFINEMENTS)
        })
    })?;
    if refinements.len() > MOST_REFINEMENTS {
        let stop =
            refusal(format!("refine/2 gives over {MOST_REFINEMENTS} refinements of one clause"));
        return Err(Box::new(ProofError { goal: term.clone(), stop }));
    }
    Ok(refinements)
}

/// A `true` among other goals stays, and counts in the length.
fn pooled(
    problem: &RuleProblem<'_>,
    pool: &LiteralInterner,
    term: Term<'_>,
    mut is_impure: impl FnMut(Template, Term<'_>) -> bool,
) -> Option<PooledClause> {
    let goals = match term.matching(Atom::NECK) {
        _ if term.is_cyclic() => return None,
        Some([head, body]) if body.as_atom() == Some(Atom::TRUE) => vec![head],
        Some([head, body]) => [vec![head], flattened(body)].concat(),
        None => vec![term],
    };
    let mut vars = IndexSet::new();
    let pooled = |(at, goal): (usize, Term<'_>)| {
        let before = vars.len();
        let literal = Literal::of(goal, |var| vars.insert_full(var.cell()).0 as u32)?;
        let awaits = at > 0
            && problem.bias.traits.lazy.contains(&literal.template.predicate)
            && places_of(problem, goal).map_or(vars.len() > before, |(mode, places)| {
                mode.marked(PlaceRole::Constant).any(|(place, _)| !places[place].is_ground())
            });
        let is_impure = at > 0 && is_impure(literal.template, goal);
        Some(pool.add(PooledLiteral { awaits, is_impure, ..PooledLiteral::bare(literal) }))
    };
    goals.into_iter().enumerate().map(pooled).collect()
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
fn evaluated(
    tester: &mut RefinementTester<'_>,
    clause: &[LiteralId],
) -> ProofResult<Vec<PooledClause>> {
    let mut prefixes = vec![PooledClause::from_slice(&clause[..1])];
    for &next in &clause[1..] {
        for prefix in std::mem::take(&mut prefixes) {
            prefixes
                .extend(tester.versions(&prefix, next)?.into_iter().map(|id| with(&prefix, id)));
        }
    }
    Ok(prefixes)
}
