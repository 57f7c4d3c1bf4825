//! The steps of learning one at a time, as `sat/1` and `reduce/0` take them.

use std::sync::atomic::AtomicBool;

use super::loops::SearchJob;
use super::worker::SearchWorker;
use super::{InitialTheory, posonly, trim};
use crate::cover::{BitSet, Clause};
use crate::learn::{ClauseLabel, GoodClauses, Hypothesis, RandomStream, RuleProblem, Watcher};
use crate::model::{Error, ProofContext};
use crate::task::Task;

/// What one search gave.
pub struct ReducedClause {
    /// The best clause.
    pub best: Hypothesis,
    /// The clauses that abduction adds with it.
    pub lemmas: Vec<Clause>,
    /// Every acceptable clause, if the settings ask for them.
    pub good: GoodClauses,
}

/// The bottom clause of a positive, counted from 0. It is the bare example if no mode matches.
pub fn bottom_clause(
    task: &Task,
    seed: usize,
    start: &InitialTheory,
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
) -> Result<Clause, Error> {
    let problem = RuleProblem::new(task, proving)?;
    proving.search(&task.background, |prover| {
        let mut worker = SearchWorker::new(&problem, task, prover)?;
        worker.assume(&start.theory.rules)?;
        let (mut random, seed) =
            (problem.random(RandomStream::Search { seed }), problem.seed(seed));
        let bottom = trim::bottom(&mut worker, seed, &mut random, watcher)?;
        Ok(bottom.map_or_else(|| Clause::fact(seed.atom.term()), |it| it.bottom.clause.clone()))
    })
}

/// The best clause for one positive, scored on the positives that are still to be dealt with.
///
/// It must beat the seed as a fact, unless `any_will_do`. The watcher is told of each new best
/// clause and of the search's end, even if the task asks for no trace.
pub fn reduce(
    task: &Task,
    seed: usize,
    any_will_do: bool,
    start: &InitialTheory,
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
) -> Result<ReducedClause, Error> {
    let stand_in = posonly::stand_in(task, proving)?;
    let task = stand_in.as_ref().unwrap_or(task);
    let problem = RuleProblem::new(task, proving)?;
    let mut job = SearchJob::new(seed, BitSet::range(0..problem.positives.len()));
    job.in_play.subtract(&start.covered);
    job.to_beat = any_will_do.then_some(ClauseLabel::WORST);
    proving.search(&task.background, |prover| {
        let mut worker = SearchWorker::new(&problem, task, prover)?;
        worker.assume(&start.theory.rules)?;
        let (outcome, mut good) =
            (worker.run(&job, &AtomicBool::new(false), Some(watcher))?, GoodClauses::default());
        let best = outcome.best(&problem, problem.seed(seed));
        good.extend(outcome.noted, problem.settings);
        let lemmas = outcome.found.map(|found| found.lemmas).unwrap_or_default();
        Ok(ReducedClause { best, lemmas, good })
    })
}
