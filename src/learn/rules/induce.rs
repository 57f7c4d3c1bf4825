//! Learning a whole theory: the workers that run searches, and the ledger of their results.

use std::sync::atomic::AtomicBool;
use std::time::Instant;

use super::good::Good;
use super::hooks::Hooks;
use super::judge::{Found, Judge, Noted};
use super::loops::{CoverLoop, Job, Progress, Verdict};
use super::posonly::{self, Random};
use super::problem::{Problem, Seed};
use super::retrial::{Retrial, Turn};
use super::search::search;
use super::shared::Shared;
use super::ties::{Tie, ties};
use super::why_not::{MOST_TURNS, Unexplained, why_not};
use super::{Event, Hypothesis, Watcher, speculate, strategy};
use crate::cover::{Clause, Coverer, Fault, Prover, bits};
use crate::engine::{Program, Stop};
use crate::model::{Assessment, Error, Proving, Rule, Theory};
use crate::task::{Examples, Subset, Task};

/// A theory, and how it came about.
pub struct Learnt {
    /// The rules.
    pub theory: Theory,
    /// How they do on the training examples.
    pub training: Assessment,
    /// The clauses that the searches tried.
    pub nodes: usize,
    /// Whether the machine's interrupt ended learning early. It has been cleared.
    pub interrupted: bool,
    /// The background as its own side effects have left it.
    pub background: Program,
    /// What only some settings give.
    pub extras: Extras,
}

impl Learnt {
    /// Scores the theory on its training examples, even if the time limit passes meanwhile.
    pub(in crate::learn) fn assess(
        &mut self,
        task: &Task,
        examples: &Examples,
        proving: &mut Proving,
    ) -> Result<(), Error> {
        self.training = match self.theory.assess(task, examples, proving) {
            Err(Error::Interrupted) if !self.interrupted => {
                task.background.interrupt().clear();
                self.interrupted = true;
                self.theory.assess(task, examples, proving)?
            }
            training => training?,
        };
        Ok(())
    }
}

/// What a run gives besides its theory.
#[derive(Default)]
pub struct Extras {
    /// Every acceptable clause, if the setting `good` asks for them.
    pub good: Good,
    /// Under `posonly`, the random examples and how many each rule covers.
    pub random: Option<Random>,
    /// Some of the positives that got no rule, if the setting `why_not` asks why.
    pub unexplained: Vec<Unexplained>,
    /// The clauses that scored as well as the rules, if the setting `ties` asks for them.
    pub ties: Vec<Tie>,
}

/// Rules that a run builds on.
#[derive(Clone, Default)]
pub struct Start {
    /// The rules.
    pub theory: Theory,
    /// The positives that they have dealt with.
    pub covered: Vec<u64>,
}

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
}

impl<'p> Worker<'p> {
    pub fn new(
        problem: &'p Problem<'p>,
        task: &Task,
        prover: Prover,
    ) -> Result<Worker<'p>, Box<Fault>> {
        let mut coverer = Coverer::new(prover, task.examples.all(), task.settings.cache_bytes());
        coverer.prover().assume_examples(problem.positives)?;
        Ok(Worker::on(problem, coverer))
    }

    fn on(problem: &'p Problem<'p>, coverer: Coverer) -> Worker<'p> {
        Worker { problem, coverer, hooks: problem.hooks.clone() }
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
        let Worker { problem, coverer, hooks } = self;
        coverer.make_room();
        let (seed, mut outcome) = (problem.seed(job.seed), Outcome::default());
        watcher.iter_mut().for_each(|watcher| watcher(Event::Seed(job.seed, seed.atom)));
        hooks.show_seed(coverer.prover(), seed.atom, None);
        if let Some(bottom) = problem.bottoms.saturate(problem, coverer, seed)? {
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

    /// Runs a job on this thread alone, and tells the watcher of each step if the task asks.
    pub fn run_watched(
        &mut self,
        job: &Job,
        watcher: &mut Watcher<'_>,
    ) -> Result<Outcome, Box<Fault>> {
        self.run(job, &AtomicBool::new(false), self.problem.is_traced().then_some(watcher))
    }
}

/// The theory so far.
pub struct Ledger<'p, 'w> {
    problem: &'p Problem<'p>,
    pub progress: Progress<'p>,
    theory: Theory,
    numbered: usize,
    nodes: usize,
    good: Good,
    /// The first searches that found no clause, and under `ties` all that found one.
    failed: Vec<Turn>,
    succeeded: Vec<Turn>,
    watcher: &'p mut Watcher<'w>,
}

impl Ledger<'_, '_> {
    /// Takes in the result of the next job, and gives the rules that it adds to the theory.
    pub fn record(&mut self, job: &Job, outcome: Outcome) -> &[Rule] {
        let (problem, settings) = (self.problem, self.problem.settings);
        let verdict = self.progress.advance(job.seed, outcome.found.as_ref());
        self.nodes += outcome.nodes;
        if settings.record {
            let best = outcome.best(problem, problem.seed(job.seed));
            let (seed, noted, nodes) = (job.seed, &outcome.noted[..], outcome.nodes);
            (self.watcher)(Event::Settled { seed, noted, best: &best, nodes });
        }
        self.note_turn(job, &outcome, &verdict);
        self.good.extend(outcome.noted, settings);
        if self.good.features.len() >= problem.most_features {
            self.progress.skip(&bits::range(0..problem.positives.len()));
        }
        let clauses = match (verdict, outcome.found) {
            (Verdict::AcceptClause, Some(found)) => [found.lemmas, vec![found.clause]].concat(),
            (Verdict::AcceptSeed, _) => vec![self.progress.fact(job.seed)],
            (verdict, _) => {
                self.numbered += usize::from(verdict == Verdict::Reject);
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

    fn note_turn(&mut self, job: &Job, outcome: &Outcome, verdict: &Verdict) {
        let (settings, found) = (self.problem.settings, outcome.found.as_ref());
        let turns = match verdict {
            Verdict::AcceptClause if settings.ties => &mut self.succeeded,
            Verdict::AcceptSeed | Verdict::Reject if self.failed.len() < MOST_TURNS => {
                &mut self.failed
            }
            _ => return,
        };
        let rules = self.theory.rules.len() + found.map_or(0, |found| found.lemmas.len());
        let label = found.map(|found| found.label);
        turns.push(Turn { job: job.clone(), rules, nodes: outcome.nodes, label });
    }

    fn run_in_order(&mut self, worker: &mut Worker<'_>) -> Result<(), Box<Fault>> {
        worker.assume(&self.theory.rules)?;
        while let Some(job) = self.progress.next_job() {
            let outcome = worker.run_watched(&job, self.watcher)?;
            worker.assume(self.record(&job, outcome))?;
        }
        Ok(())
    }
}

/// Learns a theory. Raising the background machine's interrupt gives the theory so far.
pub fn induce(
    task: &Task,
    kind: CoverLoop,
    proving: &mut Proving,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    resume(task, kind, &Start::default(), proving, watcher)
}

/// Like [`induce`], but adds to rules that are already there.
pub fn resume(
    task: &Task,
    kind: CoverLoop,
    start: &Start,
    proving: &mut Proving,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    let mut seeking;
    let mut task = task;
    if kind == CoverLoop::InduceFeatures {
        seeking = task.fork();
        (seeking.settings.good, seeking.settings.updateback) = (true, false);
        task = &seeking;
    }
    let stand_in = posonly::stand_in(task, proving)?;
    let (given, shared) = (stand_in.as_ref().unwrap_or(task), &mut Shared::default());
    let mut learnt = cover((given, &Subset::all(given)), (kind, start), shared, proving, watcher)?;
    let Some(stand_in) = stand_in else { return Ok(learnt) };
    let covers = learnt.training.covers.iter().map(|&(_, random)| random).collect();
    learnt.extras.random = Some(Random { examples: stand_in.examples.negatives, covers });
    learnt.training = learnt.theory.assess(task, &task.examples, proving)?;
    Ok(learnt)
}

pub(super) fn cover(
    (task, subset): (&Task, &Subset),
    (kind, start): (CoverLoop, &Start),
    shared: &mut Shared,
    proving: &mut Proving,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    let mut problem = Problem::among(task, subset, proving)?;
    problem.bottoms = shared.bottoms.clone();
    if kind == CoverLoop::InduceFeatures {
        problem.most_features = task.settings.max_features;
    }
    let is_parallel = proving.is_parallel() && !problem.is_traced();
    let threads = if is_parallel { task.settings.thread_count() } else { 1 };
    let (is_recursive, started) = (proving.is_recursive(), Instant::now());
    let is_whole = bits::count(&problem.training[0]) == problem.examples;
    let is_retried = is_whole && (task.settings.ties || task.settings.why_not.is_some());
    let (mut learnt, is_assessed) = proving.search(&task.background, |prover| {
        let pristine = (is_recursive && is_retried).then(|| prover.fork());
        let mut coverers = std::mem::take(&mut shared.coverers);
        if coverers.is_empty() {
            coverers.push(Worker::new(&problem, task, prover)?.coverer);
            (1..threads).for_each(|_| coverers.push(coverers[0].fork()));
        }
        let mut workers: Vec<_> = coverers.into_iter().map(|it| Worker::on(&problem, it)).collect();
        let mut progress = Progress::new(&problem, kind);
        progress.skip(&start.covered);
        let mut ledger = Ledger {
            problem: &problem,
            progress,
            theory: start.theory.clone(),
            numbered: start.theory.rules.last().map_or(0, |rule| rule.number),
            nodes: 0,
            good: Good::default(),
            failed: Vec::new(),
            succeeded: Vec::new(),
            watcher: &mut *watcher,
        };
        let ended = if threads > 1 {
            speculate::run(&mut ledger, &mut workers)
        } else {
            ledger.run_in_order(&mut workers[0])
        };
        let interrupted = matches!(&ended, Err(fault) if matches!(fault.stop, Stop::Interrupted));
        if !interrupted {
            ended?;
        }
        let Ledger { theory, nodes, good, mut failed, succeeded, .. } = ledger;
        // The search's cache serves for the report too, unless the rules can call each other
        // or matches were sampled.
        let coverer = &mut workers[0].coverer;
        let (program, positives) = (task.background.program(), problem.positives.len());
        let assess = || theory.assess_with(program, coverer, (subset, positives)).ok();
        let training = (!is_recursive && !interrupted && task.settings.match_samples.is_none())
            .then(assess)
            .flatten();
        let (is_assessed, background) =
            (training.is_some(), coverer.prover().machine.program().clone());
        let mut extras = Extras { good, ..Extras::default() };
        if is_retried && !interrupted {
            // A seed that stayed out of the theory may have been covered by a later rule.
            let is_covered = |turn: &Turn| {
                let fact = Clause::fact(problem.positives[turn.job.seed].term());
                training.as_ref().is_some_and(|it| bits::contains(&it.covered, turn.job.seed))
                    && theory.rules.get(turn.rules).is_none_or(|rule| rule.clause != fact)
            };
            failed.retain(|turn| !is_covered(turn));
            let mut retrial = Retrial::new(task, &theory.rules, workers.swap_remove(0), pristine);
            // The theory is complete, so nothing that goes wrong now is to lose it.
            extras.ties = ties(&mut retrial, &succeeded).unwrap_or_default();
            extras.unexplained = why_not(&mut retrial, &failed, (nodes, started.elapsed()), true);
            workers.push(retrial.into_worker());
            task.background.interrupt().clear();
        }
        shared.coverers = workers.into_iter().map(|worker| worker.coverer).collect();
        Ok((
            Learnt {
                theory,
                training: training.unwrap_or_default(),
                nodes,
                interrupted,
                background,
                extras,
            },
            is_assessed,
        ))
    })?;
    if learnt.interrupted {
        task.background.interrupt().clear();
    }
    if !is_assessed {
        // This may change the rules under which goals run, which the caches depend on.
        *shared = Shared::default();
        learnt.assess(task, &task.examples.select(subset), proving)?;
    }
    Ok(learnt)
}
