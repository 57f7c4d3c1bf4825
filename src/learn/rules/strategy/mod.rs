//! Runs one job of a cover loop: saturates its seed, and searches as the settings say.
//!
//! Besides the standard search there are samples of seeds or examples, searches that repeat under
//! looser limits, random searches, and abduction.

mod abduce;
pub mod climb;
mod iterate;
pub mod random;

use std::sync::atomic::AtomicBool;

use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::evaluator::{ClauseEvaluator, FoundClause};
use super::loops::SearchJob;
use super::operators::{self, KnownCovers, RefinementTester, ScoredExamples};
use super::search::search;
use super::trim::{self, TrimmedBottom};
use super::worker::{JobResult, SearchWorker};
use crate::cover::{BitSet, Clause, ProofError, ProofResult};
use crate::learn::{ClauseLabel, Event, LiteralInterner, RandomStream, RuleProblem, Seed, Watcher};
use crate::task::settings::{ConstructBottom, Evalfn, ProofStrategy, Refine, Search};
use crate::task::{Settings, refusal};

/// Whether a job is one saturation and one standard search.
pub fn is_standard(problem: &RuleProblem<'_>) -> bool {
    let settings = problem.settings;
    matches!(settings.rules.search, Search::BreadthFirst | Search::DepthFirst | Search::Heuristic)
        && (settings.rules.samplesize, settings.rules.resample, settings.rules.abduce)
            == (0, 1, false)
        && trim::is_untrimmed(problem)
        && suits_standard_search(problem, settings)
}

fn suits_standard_search(problem: &RuleProblem<'_>, settings: &Settings) -> bool {
    settings.refinement() == Refine::Bottom
        && settings.rules.proof_strategy == ProofStrategy::Restricted
        && settings.rules.evalfn != Evalfn::PosOnly
        && problem.bias.traits.lazy.is_empty()
        && !(settings.rules.good
            || settings.rules.subsample
            || settings.rules.lazy_negs
            || settings.rules.splitvars
            || settings.rules.progol
            || settings.rules.check_redundant
            || settings.rules.lazy_on_contradiction && problem.hooks.has_constraints())
}

/// A job that is being run.
struct RunningJob<'a, 'p, 'w> {
    worker: &'a mut SearchWorker<'p>,
    job: &'a SearchJob,
    cancelled: &'a AtomicBool,
    watcher: Option<&'a mut Watcher<'w>>,
    random: ChaCha8Rng,
    scope: ScoredExamples,
}

/// An atom to be generalised, and its bottom clause if one is built.
#[derive(Clone, Copy)]
struct SeedAndBottom<'a> {
    seed: Seed<'a>,
    trimmed: Option<&'a TrimmedBottom>,
}

/// Whether a label has a higher score than another, or the same and fewer literals.
fn is_better(label: ClauseLabel, other: ClauseLabel) -> bool {
    label.score > other.score || label.score == other.score && label.length < other.length
}

impl JobResult {
    /// Adds the work of another search, and takes its clause if that is better.
    fn merge(&mut self, other: JobResult) {
        self.nodes += other.nodes;
        self.noted.extend(other.noted);
        let wins = |new: &FoundClause| {
            self.found.as_ref().is_none_or(|old| is_better(new.label, old.label))
        };
        if let Some(found) = other.found.filter(wins) {
            self.found = Some(found);
        }
    }
}

impl SearchWorker<'_> {
    /// Saturates the seed and searches. The result of a cancelled job means nothing.
    pub fn run(
        &mut self,
        job: &SearchJob,
        cancelled: &AtomicBool,
        watcher: Option<&mut Watcher<'_>>,
    ) -> ProofResult<JobResult> {
        let (problem, settings) = (self.problem, self.problem.settings);
        let mut random = problem.random(RandomStream::Search { seed: job.seed });
        let scope = sample(problem, job, &mut random);
        let mut running = RunningJob { worker: self, job, cancelled, watcher, random, scope };
        let mut outcome = JobResult::default();
        let seeds = std::iter::once(&job.seed).chain(&job.other_seeds);
        for &seed in seeds.flat_map(|seed| std::iter::repeat_n(seed, settings.rules.resample)) {
            outcome.merge(running.generalise(problem.seed(seed), settings)?);
            if settings.rules.abduce {
                outcome.merge(running.abduce(problem.seed(seed))?);
            }
            running.worker.coverer.prover().check_interrupt()?;
        }
        if !job.other_seeds.is_empty() || settings.rules.resample > 1 || settings.rules.abduce {
            let best = outcome.best(problem, problem.seed(job.seed));
            running.tell(Event::Searched("sample", &best, outcome.nodes));
        }
        // The cover loop takes away all that the clause covers, whatever it was scored on.
        let is_partial = settings.rules.subsample || job.randoms.is_some();
        if let Some(found) = outcome.found.as_mut().filter(|_| is_partial) {
            let clause = found.clause.without_cuts().unwrap_or_else(|| found.clause.clone());
            let mut covered = self.coverer.cover(&clause, &examples_in_play(problem, job))?;
            covered.unite(&found.covered);
            found.covered = covered;
        }
        Ok(outcome)
    }
}

fn examples_in_play(problem: &RuleProblem<'_>, job: &SearchJob) -> BitSet {
    let mut examples = match (&job.randoms, problem.settings.rules.search) {
        (_, Search::AssociationRules) => BitSet::empty(problem.examples),
        (Some(randoms), _) => randoms.clone(),
        (None, _) => BitSet::range(problem.positives.len()..problem.examples),
    };
    examples.unite(&job.in_play);
    examples
}

/// The examples in play or, under `subsample`, a random few of them and the seeds.
fn sample(problem: &RuleProblem<'_>, job: &SearchJob, random: &mut ChaCha8Rng) -> ScoredExamples {
    let mut examples = examples_in_play(problem, job);
    if problem.settings.rules.subsample {
        let seeds = [&[job.seed], &job.other_seeds[..]].concat();
        let others: Vec<usize> = examples.members().filter(|at| !seeds.contains(at)).collect();
        let drawn =
            others.sample(random, problem.settings.rules.subsamplesize.saturating_sub(seeds.len()));
        examples.clear();
        drawn.chain(&seeds).for_each(|&at| examples.insert(at));
    }
    let mut positives = job.in_play.clone();
    positives.intersect(&examples);
    ScoredExamples { examples, positives, proofs: Default::default() }
}

impl RunningJob<'_, '_, '_> {
    fn tell(&mut self, event: Event<'_>) {
        if let Some(watcher) = &mut self.watcher {
            watcher(event);
        }
    }

    /// Saturates an atom, and searches as the settings say.
    fn generalise(&mut self, seed: Seed<'_>, settings: &Settings) -> ProofResult<JobResult> {
        self.worker.coverer.make_room();
        self.tell(Event::Seed(seed.number, seed.atom));
        let RunningJob { worker, random, watcher, .. } = self;
        let saturates = settings.rules.construct_bottom == ConstructBottom::Saturation;
        let trimmed = if saturates || settings.rules.search == Search::Skipped {
            let tell = &mut |event: Event<'_>| _ = watcher.as_mut().map(|watcher| watcher(event));
            let Some(trimmed) = trim::bottom(worker, seed, random, tell)? else {
                let outcome = JobResult::default();
                self.tell_result("", seed, &outcome);
                return Ok(outcome);
            };
            self.tell(Event::Saturated(&trimmed.bottom.clause));
            Some(trimmed)
        } else {
            worker.hooks.show_seed(worker.coverer.prover(), seed.atom, None);
            None
        };
        self.reduce(SeedAndBottom { seed, trimmed: trimmed.as_ref() }, settings)
    }

    fn reduce(&mut self, subject: SeedAndBottom<'_>, given: &Settings) -> ProofResult<JobResult> {
        let breadth_first = || given.with(|it| it.search = Search::BreadthFirst);
        match given.rules.search {
            Search::IterativeBeam => self.iterative_beam(subject, breadth_first()),
            Search::IterativeLanguage => self.iterative_language(subject, breadth_first()),
            Search::IterativeDeepening => self.iterative_deepening(subject, breadth_first()),
            Search::AssociationRules => {
                let share = given.rules.pos_fraction * self.scope.positives.count() as f64;
                let minpos = given.rules.minpos.max(share.ceil() as usize);
                let settings = breadth_first()
                    .with(|it| (it.minpos, it.explore, it.good) = (minpos, true, true));
                self.search_once(subject, &settings, self.job.to_beat)
            }
            Search::Stochastic | Search::Local | Search::MarkovChain => {
                self.random_search(subject, given)
            }
            Search::Skipped => self.take_bottom(subject, breadth_first()),
            _ => self.search_once(subject, given, self.job.to_beat),
        }
    }

    /// One branch-and-bound search.
    fn search_once(
        &mut self,
        SeedAndBottom { seed, trimmed }: SeedAndBottom<'_>,
        settings: &Settings,
        to_beat: Option<ClauseLabel>,
    ) -> ProofResult<JobResult> {
        let (job, cancelled) = (self.job, self.cancelled);
        let is_plain = suits_standard_search(self.worker.problem, settings);
        let plain = trimmed.filter(|trimmed| is_plain && trimmed.distances.is_empty());
        let outcome = self.with_tester(settings, to_beat, |tester, _| match plain {
            _ if job.in_play.count() < settings.rules.minpos => Ok(()),
            Some(plain) => search(&plain.bottom, &mut tester.evaluator, &job.in_play, cancelled),
            None => operators::search(tester, seed, trimmed),
        })?;
        self.tell_result("", seed, &outcome);
        Ok(outcome)
    }

    /// Evaluates the bottom clause itself, however long it is.
    fn take_bottom(
        &mut self,
        subject: SeedAndBottom<'_>,
        settings: Settings,
    ) -> ProofResult<JobResult> {
        let bottom = &subject.trimmed.expect("it is built for this search").bottom;
        if bottom.clause.literals.len() > Clause::MOST_LITERALS {
            let stop = refusal(format!(
                "search is false, but the bottom clause has over {} literals (set nreduce_bottom)",
                Clause::MOST_LITERALS
            ));
            return Err(Box::new(ProofError { goal: subject.seed.atom.clone(), stop }));
        }
        let to_beat = self.job.to_beat.unwrap_or(ClauseLabel::WORST);
        let settings = settings.with(|it| (it.clauselength, it.explore) = (usize::MAX, true));
        let outcome = self.with_tester(&settings, Some(to_beat), |tester, _| {
            let clause =
                tester.pool.add_clause(tester.evaluator.problem, &bottom.clause, &bottom.roles);
            tester.evaluate(&clause, KnownCovers::default()).map(drop)
        })?;
        self.tell_result("", subject.seed, &outcome);
        Ok(outcome)
    }

    /// Runs `work` with a new evaluator, and gives what that found.
    fn with_tester(
        &mut self,
        settings: &Settings,
        to_beat: Option<ClauseLabel>,
        work: impl FnOnce(&mut RefinementTester<'_>, &mut ChaCha8Rng) -> ProofResult<()>,
    ) -> ProofResult<JobResult> {
        let (pool, watcher) =
            (LiteralInterner::new(settings.rules.progol), self.watcher.as_deref_mut());
        let evaluator = ClauseEvaluator::new(self.worker, settings, self.job.aim, to_beat, watcher);
        let mut tester = RefinementTester::new(evaluator, &pool, &self.scope, self.cancelled);
        work(&mut tester, &mut self.random)?;
        Ok(tester.evaluator.into())
    }

    fn tell_result(&mut self, strategy: &str, seed: Seed<'_>, outcome: &JobResult) {
        if self.watcher.is_some() {
            let best = outcome.best(self.worker.problem, seed);
            self.tell(Event::Searched(strategy, &best, outcome.nodes));
        }
    }
}
