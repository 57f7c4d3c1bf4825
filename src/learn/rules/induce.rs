//! Learning a whole theory: a cover loop, and what is worked out once it has ended.

use std::time::Instant;

use super::fold_cache::FoldCache;
use super::posonly;
use super::replay::{PastSearch, SearchReplayer};
use super::speculate;
use super::theory_builder::{InitialTheory, TheoryBuilder};
use super::ties::ties;
use super::why_not::why_not;
use super::worker::SearchWorker;
use crate::cover::Clause;
use crate::learn::deadline::was_interrupted;
use crate::learn::{
    Algorithm, Folds, Learnt, PosOnlySample, RuleProblem, SearchFindings, TiedClauses, Watcher,
    classes, each, prune_rules,
};
use crate::model::{Error, ProofContext, Theory};
use crate::task::settings::CoverLoop;
use crate::task::settings::Search;
use crate::task::{ExampleSubset, Task};

/// Aleph's learner: a cover loop, whose searches are bounded by the bottom clauses of seeds.
pub struct InverseEntailment;

impl Algorithm for InverseEntailment {
    fn name(&self) -> &'static str {
        "rules"
    }

    fn learn(
        &self,
        task: &Task,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Learnt, Error> {
        classes::rules_for(task, proving, |task, proving| {
            resume(task, &InitialTheory::default(), proving, watcher)
        })
    }

    fn learn_each(
        &self,
        task: &Task,
        sets: Folds<'_>,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Vec<Learnt>, Error> {
        // Work on all the examples would cost a small sample more than sharing saves.
        let (subsets, all) = (sets.subsets, ExampleSubset::all(task).len());
        let pays = subsets.len() > 1 && subsets.iter().all(|subset| 3 * subset.len() >= all);
        if !pays || !FoldCache::suits(task, proving)? {
            return each::learn_narrowed(self, task, subsets, proving, watcher);
        }
        let mut shared = FoldCache::for_subsets(task);
        each::in_turn(task, subsets, watcher, |subset, watcher| {
            cover(task, subset, &InitialTheory::default(), &mut shared, proving, watcher)
        })
    }

    fn covers_positives(&self) -> bool {
        true
    }

    fn saturates(&self) -> bool {
        true
    }
}

/// Aleph's learner, adding to rules that are already there.
pub struct Resumed(pub InitialTheory);

impl Algorithm for Resumed {
    fn name(&self) -> &'static str {
        "rules"
    }

    fn learn(
        &self,
        task: &Task,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Learnt, Error> {
        resume(task, &self.0, proving, watcher)
    }

    fn covers_positives(&self) -> bool {
        true
    }

    fn saturates(&self) -> bool {
        true
    }
}

fn resume(
    task: &Task,
    start: &InitialTheory,
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    if task.settings.rules.search == Search::Constraints {
        let reason = "search is ic, which finds constraints and no theory; run induce_constraints";
        return Err(Error::Task(reason.into()));
    }
    let mut for_features;
    let mut task = task;
    if task.settings.rules.cover_loop == CoverLoop::InduceFeatures {
        for_features = task.fork();
        (for_features.settings.rules.good, for_features.settings.rules.updateback) = (true, false);
        task = &for_features;
    }
    let stand_in = posonly::stand_in(task, proving)?;
    let (given, shared) = (stand_in.as_ref().unwrap_or(task), &mut FoldCache::default());
    let mut learnt = cover(given, &ExampleSubset::all(given), start, shared, proving, watcher)?;
    let Some(stand_in) = stand_in else { return Ok(learnt) };
    let covers =
        learnt.rules().into_iter().flat_map(|it| &it.covers).map(|&(_, random)| random).collect();
    learnt.search.random = Some(PosOnlySample { examples: stand_in.examples.negatives, covers });
    if learnt.is_scored() {
        learnt.assess_theory(task, &task.examples, proving)?;
    }
    Ok(learnt)
}

fn cover(
    task: &Task,
    subset: &ExampleSubset,
    start: &InitialTheory,
    shared: &mut FoldCache,
    proving: &mut ProofContext,
    watcher: &mut Watcher<'_>,
) -> Result<Learnt, Error> {
    let mut problem = RuleProblem::among(task, subset, proving)?;
    if task.settings.rules.cover_loop == CoverLoop::InduceFeatures {
        problem.most_features = task.settings.auto.max_features;
    }
    let is_parallel = proving.is_parallel() && !problem.is_traced();
    let threads = if is_parallel { task.settings.thread_count() } else { 1 };
    let (is_recursive, started) = (proving.is_recursive(), Instant::now());
    let is_whole = problem.training[0].count() == problem.examples;
    let is_retried =
        is_whole && (task.settings.rules.ties || task.settings.rules.why_not.is_some());
    let (mut learnt, training) = proving.search(&task.background, |prover| {
        let without_theory = (is_recursive && is_retried).then(|| prover.fork());
        let mut coverers = std::mem::take(&mut shared.coverers);
        if coverers.is_empty() {
            coverers.push(SearchWorker::new(&problem, task, prover)?.coverer);
            (1..threads).for_each(|_| coverers.push(coverers[0].fork()));
        }
        let worker = |coverer| SearchWorker::on(&problem, coverer, shared.bottoms.clone());
        let mut workers: Vec<_> = coverers.into_iter().map(worker).collect();
        let mut builder = TheoryBuilder::new(&problem, start, &mut *watcher);
        let ended = if threads > 1 {
            speculate::run(&mut builder, &mut workers)
        } else {
            builder.run_in_order(&mut workers[0])
        };
        let interrupted = was_interrupted(ended)?;
        let TheoryBuilder { theory: found, nodes, good, mut failed, succeeded, .. } = builder;
        // The search's cache serves for the report too, unless the rules can call each other
        // or matches were sampled.
        let is_cached = !is_recursive && !interrupted && task.settings.match_samples.is_none();
        let (coverer, given) = (&mut workers[0].coverer, start.theory.rules.len());
        let prune = || prune_rules::needed(&found.rules, given, coverer, &problem.training[1]).ok();
        let kept = (is_cached && task.settings.rules.prune_rules).then(prune).flatten();
        let kept = kept.unwrap_or_else(|| (0..found.rules.len()).collect());
        let theory = Theory { rules: kept.iter().map(|&at| found.rules[at].clone()).collect() };
        let (program, positives) = (task.background.program(), problem.positives.len());
        let assess = || theory.assess_with(program, coverer, subset, positives).ok();
        let training = is_cached.then(assess).flatten();
        let background = Some(coverer.prover().machine.program().clone());
        let mut search = SearchFindings { good, background, ..Default::default() };
        if is_retried && !interrupted {
            // A seed that stayed out of the theory may have been covered by a later rule.
            let is_covered = |past: &PastSearch| {
                let fact = Clause::fact(problem.positives[past.job.seed].term());
                let is_kept = kept.binary_search(&past.rules).is_ok();
                training.as_ref().is_some_and(|it| it.covered.contains(past.job.seed))
                    && !(is_kept && found.rules[past.rules].clause == fact)
            };
            failed.retain(|past| !is_covered(past));
            let mut replayer =
                SearchReplayer::new(task, &found.rules, workers.swap_remove(0), without_theory);
            // The theory is complete, so nothing that goes wrong now is to lose it.
            let placed = |tie: TiedClauses| {
                Some(TiedClauses { rule: kept.binary_search(&tie.rule).ok()?, ..tie })
            };
            let tied = ties(&mut replayer, &succeeded).unwrap_or_default();
            search.ties = tied.into_iter().filter_map(placed).collect();
            search.unexplained = why_not(&mut replayer, &failed, nodes, started.elapsed(), true);
            workers.push(replayer.into_worker());
        }
        shared.coverers = workers.into_iter().map(|worker| worker.coverer).collect();
        Ok((Learnt { nodes, interrupted, search, ..Learnt::of_theory(theory) }, training))
    })?;
    learnt.interrupted |= task.background.interrupt().take();
    if let Some(training) = training {
        learnt.set_assessment(training);
    } else {
        // This may change the rules under which goals run, which the caches depend on.
        *shared = FoldCache::default();
        learnt.assess_theory(task, &task.examples.select(subset), proving)?;
    }
    Ok(learnt)
}
