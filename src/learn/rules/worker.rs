//! The state with which one thread runs the jobs of a cover loop.

use std::sync::Arc;

use super::evaluator::{ClauseEvaluator, FoundClause};
use super::fold_cache::BottomCache;
use crate::cover::{Clause, Coverer, ProofResult, Prover};
use crate::learn::{AcceptableClause, Hypothesis, RuleProblem, Seed, UserHooks};
use crate::model::Rule;
use crate::task::Task;

/// What one job gave.
#[derive(Default)]
pub struct JobResult {
    pub found: Option<FoundClause>,
    pub nodes: usize,
    pub noted: Vec<AcceptableClause>,
}

impl JobResult {
    /// The clause found, or else the seed as a fact.
    pub fn best(&self, problem: &RuleProblem<'_>, seed: Seed<'_>) -> Hypothesis {
        let (clause, label) = match &self.found {
            Some(found) => (found.clause.clone(), found.label),
            None => (Clause::fact(seed.atom.term()), problem.scorer.fact()),
        };
        Hypothesis { clause, label: Some(label) }
    }
}

impl From<ClauseEvaluator<'_>> for JobResult {
    fn from(ClauseEvaluator { found, nodes, noted, .. }: ClauseEvaluator<'_>) -> JobResult {
        JobResult { found, nodes, noted }
    }
}

/// One thread's coverage cache and hooks. `strategy` runs its jobs.
pub struct SearchWorker<'p> {
    pub problem: &'p RuleProblem<'p>,
    pub coverer: Coverer,
    pub hooks: UserHooks,
    pub(super) bottoms: Arc<BottomCache>,
}

impl<'p> SearchWorker<'p> {
    pub fn new(
        problem: &'p RuleProblem<'p>,
        task: &Task,
        prover: Prover,
    ) -> ProofResult<SearchWorker<'p>> {
        let mut coverer = Coverer::new(prover, task.examples.all(), task.settings.cache_bytes());
        coverer.prover().assume_examples(problem.positives)?;
        Ok(SearchWorker::on(problem, coverer, Arc::default()))
    }

    pub(super) fn on(
        problem: &'p RuleProblem<'p>,
        coverer: Coverer,
        bottoms: Arc<BottomCache>,
    ) -> Self {
        SearchWorker { problem, coverer, hooks: problem.hooks.clone(), bottoms }
    }

    /// Lets later clauses call these rules, unless the task says not to.
    pub fn assume(&mut self, rules: &[Rule]) -> ProofResult<()> {
        let mut rules = rules.iter().filter(|_| self.problem.settings.rules.updateback);
        rules.try_for_each(|rule| self.coverer.prover().assume_clause(&rule.clause))
    }
}
