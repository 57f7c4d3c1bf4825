//! The denials that hold in the background, as in Claudien (De Raedt and Dehaspe 1997).
//!
//! Bodies for `false` are made from the modes, shortest first. One is a constraint if it has no
//! more proofs than `noise`.

mod count;

use std::time::Instant;

use itertools::Itertools;

use super::evaluator::exceeds_language;
use super::open_list::OpenList;
use super::operators::ModeOperator;
use crate::cover::{Clause, Literal, ProofResult, Template};
use crate::learn::deadline::was_interrupted;
use crate::learn::{
    AcceptableClause, ClauseLabel, ClauseScore, Event, Hypothesis, LiteralInterner, PooledClause,
    PooledLiteral, RuleProblem, Watcher, with,
};
use crate::model::{Error, ProofContext};
use crate::task::Task;
use crate::task::settings::Search;
use crate::term::{Functor, Stored};
use count::ProofCounter;

/// What a search for constraints gave.
#[derive(Default)]
pub struct InducedConstraints {
    /// The constraints. The negatives of a label are the proofs of its body.
    pub found: Vec<Hypothesis>,
    /// The bodies that were tried.
    pub nodes: usize,
    /// Whether the machine's interrupt ended the search early. It has been cleared.
    pub interrupted: bool,
}

/// Finds every constraint that the modes allow, within `clauselength` and `nodes`.
pub fn induce_constraints(
    task: &Task,
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
) -> Result<InducedConstraints, Error> {
    let [_, _, denials @ ..] = ProofContext::hooks();
    let Some(target) = denials.into_iter().find(|head| task.bias.determinations.contains_key(head))
    else {
        return Err(Error::Task("induce_constraints needs determinations for false/0".into()));
    };
    let problem = RuleProblem::new(task, proving)?;
    proving.search(&task.background, |prover| {
        let head = Stored::build(|_| target.name.into());
        let mut counter = ProofCounter::new(prover, head, task.settings.cache_bytes());
        let mut constraints = InducedConstraints::default();
        let ended = search(&problem, &mut counter, target, &mut constraints, watcher);
        if let Some(best) = constraints.found.first().filter(|_| problem.is_traced()) {
            watcher(Event::Searched("", best, constraints.nodes));
        }
        constraints.interrupted = was_interrupted(ended)?;
        if constraints.interrupted {
            task.background.interrupt().clear();
        }
        Ok(constraints)
    })
}

fn search(
    problem: &RuleProblem<'_>,
    counter: &mut ProofCounter,
    target: Functor,
    result: &mut InducedConstraints,
    watcher: &mut Watcher<'_>,
) -> ProofResult<()> {
    let (settings, pool, started) = (problem.settings, LiteralInterner::default(), Instant::now());
    let mut tell = |event: Event<'_>| _ = problem.is_traced().then(|| watcher(event));
    tell(Event::Searching(ClauseLabel::WORST));
    let mut modes = ModeOperator::new(problem, counter.coverer.prover(), &pool, target, None)?;
    let head = pool.add(PooledLiteral::bare(Literal {
        template: Template::flat(target),
        args: Default::default(),
    }));
    let (mut clauses, mut open) =
        (vec![PooledClause::from_slice(&[head])], OpenList::new(Search::BreadthFirst));
    let mut next_node = (settings.rules.clauselength > 1).then_some(0);
    while let Some(node) =
        next_node.filter(|_| started.elapsed().as_secs_f64() < settings.rules.searchtime)
    {
        for next in modes.additions(&pool, &clauses[node])? {
            if result.nodes >= settings.rules.nodes {
                return Ok(());
            }
            result.nodes += 1;
            let clause = with(&clauses[node], next);
            let (literals, length) = (pool.literals(&clause), pool.length(&clause));
            tell(Event::Candidate(&literals));
            if exceeds_language(&literals, settings.rules.language)
                || settings.rules.newvars < usize::MAX
                    && literals.iter().flat_map(|literal| literal.vars()).unique().count()
                        > settings.rules.newvars
                || problem.hooks.prunes
                    && problem.hooks.is_pruned(counter.coverer.prover(), &literals)?
            {
                continue;
            }
            let is_last =
                length >= settings.rules.clauselength || clause.len() >= Clause::MOST_LITERALS;
            let most = if is_last { settings.rules.noise } else { usize::MAX };
            let negatives = counter.proofs(&literals, most)?;
            let score = 0.0 - negatives as f64;
            if negatives <= most {
                tell(Event::Counted(0, negatives));
            }
            if negatives <= settings.rules.noise {
                let label = Some(ClauseLabel { positives: 0, negatives, length, score });
                let hypothesis = Hypothesis { clause: pool.clause(&clause), label };
                let noted = AcceptableClause {
                    hypothesis,
                    node: result.nodes,
                    is_best: result.found.is_empty(),
                };
                tell(Event::Acceptable(&noted));
                result.found.push(noted.hypothesis);
            }
            if !is_last {
                open.push(
                    clauses.len() as u32,
                    ClauseScore { value: score, is_integer: true },
                    length,
                );
                clauses.push(clause.clone());
            }
        }
        counter.coverer.prover().check_interrupt()?;
        open.truncate(settings.rules.openlist);
        next_node = open.pop().map(|node| node as usize);
    }
    Ok(())
}
