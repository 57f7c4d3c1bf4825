//! Runs one job of a cover loop: saturates its seed, and searches.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::judge::{Found, Judge};
use super::loops::Job;
use super::search::search;
use super::shared::Bottoms;
use super::strategy;
use crate::cover::{Clause, Coverer, Fault, Prover, bits};
use crate::learn::{Event, Hooks, Hypothesis, Noted, Problem, Seed, Watcher};
use crate::model::Rule;
use crate::task::Task;

/// What one job gave.
#[derive(Default)]
pub struct Outcome {
    pub found: Option<Found>,
    pub nodes: usize,
    pub noted: Vec<Noted>,
}

impl Outcome {
    /// The clause found, or else the seed as a fact.
    pub fn best(&self, problem: &Problem<'_>, seed: Seed<'_>) -> Hypothesis {
        let (clause, label) = match &self.found {
            Some(found) => (found.clause.clone(), found.label),
            None => (Clause::fact(seed.atom.term()), problem.scorer.fact()),
        };
        Hypothesis { clause, label: Some(label) }
    }
}

impl From<Judge<'_, '_>> for Outcome {
    fn from(Judge { found, nodes, noted, .. }: Judge<'_, '_>) -> Outcome {
        Outcome { found, nodes, noted }
    }
}

/// One thread's means to run jobs.
pub struct Worker<'p> {
    pub problem: &'p Problem<'p>,
    pub coverer: Coverer,
    pub hooks: Hooks,
    pub(super) bottoms: Arc<Bottoms>,
}

impl<'p> Worker<'p> {
    pub fn new(
        problem: &'p Problem<'p>,
        task: &Task,
        prover: Prover,
    ) -> Result<Worker<'p>, Box<Fault>> {
        let mut coverer = Coverer::new(prover, task.examples.all(), task.settings.cache_bytes());
        coverer.prover().assume_examples(problem.positives)?;
        Ok(Worker::on(problem, coverer, Arc::default()))
    }

    pub(super) fn on(problem: &'p Problem<'p>, coverer: Coverer, bottoms: Arc<Bottoms>) -> Self {
        Worker { problem, coverer, hooks: problem.hooks.clone(), bottoms }
    }

    /// Lets later clauses call these rules, unless the task says not to.
    pub fn assume(&mut self, rules: &[Rule]) -> Result<(), Box<Fault>> {
        let mut rules = rules.iter().filter(|_| self.problem.settings.updateback);
        rules.try_for_each(|rule| self.coverer.prover().assume_clause(&rule.clause))
    }

    /// Saturates the seed and searches. The result of a cancelled job means nothing.
    pub fn run(
        &mut self,
        job: &Job,
        cancelled: &AtomicBool,
        mut watcher: Option<&mut Watcher<'_>>,
    ) -> Result<Outcome, Box<Fault>> {
        if !strategy::is_standard(self.problem) {
            return strategy::run(self, job, cancelled, watcher);
        }
        let Worker { problem, coverer, hooks, bottoms } = self;
        coverer.make_room();
        let (seed, mut outcome) = (problem.seed(job.seed), Outcome::default());
        watcher.iter_mut().for_each(|watcher| watcher(Event::Seed(job.seed, seed.atom)));
        hooks.show_seed(coverer.prover(), seed.atom, None);
        if let Some(bottom) = bottoms.saturate(problem, coverer, seed)? {
            hooks.show_seed(coverer.prover(), seed.atom, Some(&bottom.clause));
            watcher.iter_mut().for_each(|watcher| bottom.tell_repeats(watcher));
            watcher.iter_mut().for_each(|watcher| watcher(Event::Saturated(&bottom.clause)));
            let setup = (*problem, problem.settings);
            let mut judge = Judge::new(setup, (coverer, hooks), job, watcher.as_deref_mut());
            if bits::count(&job.in_play) >= problem.settings.minpos {
                search(&bottom, &mut judge, &job.in_play, problem.settings, cancelled)?;
            }
            outcome = judge.into();
        }
        if let Some(watcher) = watcher {
            watcher(Event::Searched("", &outcome.best(problem, seed), outcome.nodes));
        }
        Ok(outcome)
    }
}
