//! Turns the results of a cover loop's jobs, in order, into a theory.

use std::sync::atomic::AtomicBool;

use super::loops::{CoverLoopState, SearchJob, TheoryUpdate};
use super::replay::PastSearch;
use super::why_not::MOST_FAILED;
use super::worker::{JobResult, SearchWorker};
use crate::cover::{BitSet, ProofResult};
use crate::learn::{Event, GoodClauses, RuleProblem, Watcher};
use crate::model::{Rule, Theory};

/// Rules that a run builds on.
#[derive(Clone, Default)]
pub struct InitialTheory {
    /// The rules.
    pub theory: Theory,
    /// The positives that they have dealt with.
    pub covered: BitSet,
}

/// The theory so far.
pub struct TheoryBuilder<'p, 'w> {
    problem: &'p RuleProblem<'p>,
    pub progress: CoverLoopState<'p>,
    pub theory: Theory,
    numbered: usize,
    pub nodes: usize,
    pub good: GoodClauses,
    /// The first searches that found no clause, and under `ties` all that found one.
    pub failed: Vec<PastSearch>,
    pub succeeded: Vec<PastSearch>,
    watcher: &'p mut Watcher<'w>,
}

impl<'p, 'w> TheoryBuilder<'p, 'w> {
    pub fn new(
        problem: &'p RuleProblem<'p>,
        start: &InitialTheory,
        watcher: &'p mut Watcher<'w>,
    ) -> Self {
        let mut progress = CoverLoopState::new(problem);
        progress.skip(&start.covered);
        let numbered = start.theory.rules.last().map_or(0, |rule| rule.number);
        let (theory, (nodes, good, failed, succeeded)) = (start.theory.clone(), Default::default());
        TheoryBuilder {
            problem,
            progress,
            theory,
            numbered,
            nodes,
            good,
            failed,
            succeeded,
            watcher,
        }
    }

    /// Takes in the result of the next job, and gives the rules that it adds to the theory.
    pub fn record(&mut self, job: &SearchJob, outcome: JobResult) -> &[Rule] {
        let (problem, settings) = (self.problem, self.problem.settings);
        let verdict = self.progress.advance(job.seed, outcome.found.as_ref());
        self.nodes += outcome.nodes;
        if settings.record {
            let best = outcome.best(problem, problem.seed(job.seed));
            let (seed, noted, nodes) = (job.seed, &outcome.noted[..], outcome.nodes);
            (self.watcher)(Event::Settled { seed, noted, best: &best, nodes });
        }
        self.remember_search(job, &outcome, &verdict);
        self.good.extend(outcome.noted, settings);
        if self.good.features.len() >= problem.most_features {
            self.progress.skip(&BitSet::range(0..problem.positives.len()));
        }
        let clauses = match (verdict, outcome.found) {
            (TheoryUpdate::AcceptClause, Some(found)) => {
                [found.lemmas, vec![found.clause]].concat()
            }
            (TheoryUpdate::AcceptSeed, _) => vec![self.progress.fact(job.seed)],
            (verdict, _) => {
                self.numbered += usize::from(verdict == TheoryUpdate::Reject);
                Vec::new()
            }
        };
        let before = self.theory.rules.len();
        for clause in clauses {
            self.numbered += 1;
            self.theory.rules.push(Rule { number: self.numbered, clause });
        }
        (self.watcher)(Event::Progress {
            left: self.progress.left(),
            rules: self.theory.rules.len(),
        });
        &self.theory.rules[before..]
    }

    fn remember_search(&mut self, job: &SearchJob, outcome: &JobResult, verdict: &TheoryUpdate) {
        let (settings, found) = (self.problem.settings, outcome.found.as_ref());
        let searches = match verdict {
            TheoryUpdate::AcceptClause if settings.rules.ties => &mut self.succeeded,
            TheoryUpdate::AcceptSeed | TheoryUpdate::Reject if self.failed.len() < MOST_FAILED => {
                &mut self.failed
            }
            _ => return,
        };
        let rules = self.theory.rules.len() + found.map_or(0, |found| found.lemmas.len());
        let label = found.map(|found| found.label);
        searches.push(PastSearch { job: job.clone(), rules, nodes: outcome.nodes, label });
    }

    /// Runs the cover loop to its end on this thread alone, traced if the task asks.
    pub fn run_in_order(&mut self, worker: &mut SearchWorker<'_>) -> ProofResult<()> {
        worker.assume(&self.theory.rules)?;
        while let Some(job) = self.progress.next_job() {
            let watcher = self.problem.is_traced().then_some(&mut *self.watcher);
            let mut assuming = None;
            for fact in self.progress.assumed() {
                let fork =
                    || SearchWorker::on(worker.problem, worker.coverer.fork(), Default::default());
                assuming.get_or_insert_with(fork).coverer.prover().assume_clause(&fact)?;
            }
            let searcher = assuming.as_mut().unwrap_or(worker);
            let outcome = searcher.run(&job, &AtomicBool::new(false), watcher)?;
            worker.assume(self.record(&job, outcome))?;
        }
        Ok(())
    }
}
