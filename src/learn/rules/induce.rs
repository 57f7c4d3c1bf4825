//! Learning a whole theory: a cover loop, and what is worked out once it has ended.

use std::time::Instant;

use super::good::Good;
use super::ledger::{Ledger, Start};
use super::loops::CoverLoop;
use super::posonly::{self, Random};
use super::problem::Problem;
use super::retrial::{Retrial, Turn};
use super::shared::Shared;
use super::ties::{Tie, ties};
use super::why_not::{Unexplained, why_not};
use super::worker::Worker;
use super::{Watcher, prune, speculate};
use crate::cover::{Clause, bits};
use crate::engine::{Program, Stop};
use crate::learn::score_in_time;
use crate::model::{Assessment, Error, Proving, Theory};
use crate::task::settings::Search;
use crate::task::{Examples, Subset, Task};

/// A theory, and how it came about.
pub struct Learnt {
    /// The rules.
    pub theory: Theory,
    /// How they do on the training examples. After an interrupt it may be unknown.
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
    /// Scores the theory on its training examples. An interrupt leaves that only a little time.
    pub(in crate::learn) fn assess(
        &mut self,
        task: &Task,
        examples: &Examples,
        proving: &mut Proving,
    ) -> Result<(), Error> {
        let assess = |task: &Task| self.theory.assess(task, examples, proving);
        let training = score_in_time(task, &mut self.interrupted, assess)?;
        self.training = training.unwrap_or_else(|| Assessment::unknown(&self.theory));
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
    if task.settings.search == Search::Constraints {
        let reason = "search is ic, which finds constraints and no theory; run induce_constraints";
        return Err(Error::Task(reason.into()));
    }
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
    if learnt.training.is_known() {
        learnt.assess(task, &task.examples, proving)?;
    }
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
        let mut ledger = Ledger::new(&problem, (kind, start), &mut *watcher);
        let ended = if threads > 1 {
            speculate::run(&mut ledger, &mut workers)
        } else {
            ledger.run_in_order(&mut workers[0])
        };
        let interrupted = matches!(&ended, Err(fault) if matches!(fault.stop, Stop::Interrupted));
        if !interrupted {
            ended?;
        }
        let Ledger { theory: found, nodes, good, mut failed, succeeded, .. } = ledger;
        // The search's cache serves for the report too, unless the rules can call each other
        // or matches were sampled.
        let is_cached = !is_recursive && !interrupted && task.settings.match_samples.is_none();
        let (coverer, given) = (&mut workers[0].coverer, start.theory.rules.len());
        let prune = || prune::needed(&found.rules, given, coverer, &problem.training[1]).ok();
        let kept = (is_cached && task.settings.prune_rules).then(prune).flatten();
        let kept = kept.unwrap_or_else(|| (0..found.rules.len()).collect());
        let theory = Theory { rules: kept.iter().map(|&at| found.rules[at].clone()).collect() };
        let (program, positives) = (task.background.program(), problem.positives.len());
        let assess = || theory.assess_with(program, coverer, (subset, positives)).ok();
        let training = is_cached.then(assess).flatten();
        let background = coverer.prover().machine.program().clone();
        let mut extras = Extras { good, ..Extras::default() };
        if is_retried && !interrupted {
            // A seed that stayed out of the theory may have been covered by a later rule.
            let is_covered = |turn: &Turn| {
                let fact = Clause::fact(problem.positives[turn.job.seed].term());
                let is_kept = kept.binary_search(&turn.rules).is_ok();
                training.as_ref().is_some_and(|it| bits::contains(&it.covered, turn.job.seed))
                    && !(is_kept && found.rules[turn.rules].clause == fact)
            };
            failed.retain(|turn| !is_covered(turn));
            let mut retrial = Retrial::new(task, &found.rules, workers.swap_remove(0), pristine);
            // The theory is complete, so nothing that goes wrong now is to lose it.
            let placed = |tie: Tie| Some(Tie { rule: kept.binary_search(&tie.rule).ok()?, ..tie });
            let tied = ties(&mut retrial, &succeeded).unwrap_or_default();
            extras.ties = tied.into_iter().filter_map(placed).collect();
            extras.unexplained = why_not(&mut retrial, &failed, (nodes, started.elapsed()), true);
            workers.push(retrial.into_worker());
        }
        shared.coverers = workers.into_iter().map(|worker| worker.coverer).collect();
        let (is_assessed, training) = (training.is_some(), training.unwrap_or_default());
        Ok((Learnt { theory, training, nodes, interrupted, background, extras }, is_assessed))
    })?;
    learnt.interrupted |= task.background.interrupt().take();
    if !is_assessed {
        // This may change the rules under which goals run, which the caches depend on.
        *shared = Shared::default();
        learnt.assess(task, &task.examples.select(subset), proving)?;
    }
    Ok(learnt)
}
