//! Runs a cover loop's searches again once it has ended, under other settings.

use std::sync::atomic::AtomicBool;

use super::loops::SearchJob;
use super::worker::{JobResult, SearchWorker};
use crate::cover::{CutoffCounts, ProofResult, Prover};
use crate::learn::{ClauseLabel, RuleProblem};
use crate::model::{ProofContext, Rule};
use crate::task::{Settings, Task};

/// A search that a cover loop has run.
pub struct PastSearch {
    pub job: SearchJob,
    /// The number of rules that the theory had then.
    pub rules: usize,
    /// The clauses that it tried.
    pub nodes: usize,
    /// The label of the clause that it found.
    pub label: Option<ClauseLabel>,
}

pub struct SearchReplayer<'a, 'p> {
    pub task: &'a Task,
    pub problem: &'p RuleProblem<'p>,
    pub rules: &'a [Rule],
    /// The most calls and answers in one saturation.
    pub most_steps: usize,
    /// The run's own worker, for the sake of its cache.
    worker: Option<SearchWorker<'p>>,
    /// A prover that knows no rule yet, if clauses can call the theory.
    without_theory: Option<Prover>,
}

impl<'a, 'p> SearchReplayer<'a, 'p> {
    pub fn new(
        task: &'a Task,
        rules: &'a [Rule],
        mut worker: SearchWorker<'p>,
        mut without_theory: Option<Prover>,
    ) -> Self {
        // Proofs that are cut short from now on had no part in the theory.
        for prover in without_theory.iter_mut().chain([worker.coverer.prover()]) {
            *prover.machine.state() = CutoffCounts::default();
        }
        let problem = worker.problem;
        let (most_steps, worker) = (problem.most_steps, Some(worker));
        SearchReplayer { task, problem, rules, most_steps, worker, without_theory }
    }

    /// Runs a job as it would have run after this many rules.
    pub fn search(
        &mut self,
        job: &SearchJob,
        rules: usize,
        settings: &Settings,
    ) -> ProofResult<JobResult> {
        let problem = RuleProblem { settings, most_steps: self.most_steps, ..self.problem.clone() };
        let going_on = AtomicBool::new(false);
        if let Some(prover) = &self.without_theory {
            let deeper = (settings.depth != self.problem.settings.depth).then(|| {
                let task = Task { settings: settings.clone(), ..self.task.fork() };
                ProofContext::new(&task).search(&task.background, Ok).ok()
            });
            let prover = deeper.flatten().unwrap_or_else(|| prover.fork());
            let mut worker = SearchWorker::new(&problem, self.task, prover)?;
            worker.assume(&self.rules[..rules])?;
            return worker.run(job, &going_on, None);
        }
        let SearchWorker { coverer, hooks, .. } =
            self.worker.take().expect("it is always put back");
        // Another `i` gives another bottom clause, so none is reused.
        let mut worker =
            SearchWorker { problem: &problem, coverer, hooks, bottoms: Default::default() };
        let outcome = worker.run(job, &going_on, None);
        let SearchWorker { coverer, hooks, bottoms, .. } = worker;
        self.worker = Some(SearchWorker { problem: self.problem, coverer, hooks, bottoms });
        outcome
    }

    /// Whether clauses can call the theory, and the run's own searches are being repeated.
    pub fn is_recursive(&self) -> bool {
        self.without_theory.is_some()
    }

    pub fn into_worker(self) -> SearchWorker<'p> {
        self.worker.expect("it is always put back")
    }
}
