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

use super::judge::{Found, Judge};
use super::loops::Job;
use super::operators::{self, Hints, Scope, Trial};
use super::search::search;
use super::trim::{self, Trimmed};
use super::worker::{Outcome, Worker};
use crate::cover::{Clause, Fault, bits};
use crate::learn::{Event, Label, Pool, Problem, Purpose, Seed, Watcher};
use crate::task::settings::{ConstructBottom, Evalfn, ProofStrategy, Refine, Search};
use crate::task::{Settings, refusal};

/// Whether a job is one saturation and one standard search.
pub fn is_standard(problem: &Problem<'_>) -> bool {
    let settings = problem.settings;
    matches!(settings.search, Search::BreadthFirst | Search::DepthFirst | Search::Heuristic)
        && (settings.samplesize, settings.resample, settings.abduce) == (0, 1, false)
        && trim::is_idle(problem)
        && suits_standard_search(problem, settings)
}

fn suits_standard_search(problem: &Problem<'_>, settings: &Settings) -> bool {
    settings.refinement() == Refine::Bottom
        && settings.proof_strategy == ProofStrategy::Restricted
        && settings.evalfn != Evalfn::PosOnly
        && problem.bias.traits.lazy.is_empty()
        && !(settings.good
            || settings.subsample
            || settings.lazy_negs
            || settings.splitvars
            || settings.check_redundant
            || settings.lazy_on_contradiction && problem.hooks.has_constraints())
}

/// A job that is being run.
struct Inquiry<'a, 'p, 'w> {
    worker: &'a mut Worker<'p>,
    job: &'a Job,
    cancelled: &'a AtomicBool,
    watcher: Option<&'a mut Watcher<'w>>,
    random: ChaCha8Rng,
    scope: Scope,
}

/// An atom to be generalised, and its bottom clause if one is built.
#[derive(Clone, Copy)]
struct Subject<'a> {
    seed: Seed<'a>,
    trimmed: Option<&'a Trimmed>,
}

/// Whether a label has a higher score than another, or the same and fewer literals.
fn is_better(label: Label, other: Label) -> bool {
    label.score > other.score || label.score == other.score && label.length < other.length
}

impl Outcome {
    /// Adds the work of another search, and takes its clause if that is better.
    fn merge(&mut self, other: Outcome) {
        self.nodes += other.nodes;
        self.noted.extend(other.noted);
        let wins =
            |new: &Found| self.found.as_ref().is_none_or(|old| is_better(new.label, old.label));
        if let Some(found) = other.found.filter(wins) {
            self.found = Some(found);
        }
    }
}

impl Worker<'_> {
    /// Saturates the seed and searches. The result of a cancelled job means nothing.
    pub fn run(
        &mut self,
        job: &Job,
        cancelled: &AtomicBool,
        watcher: Option<&mut Watcher<'_>>,
    ) -> Result<Outcome, Box<Fault>> {
        let (problem, settings) = (self.problem, self.problem.settings);
        let mut random = problem.random(Purpose::Search { seed: job.seed });
        let scope = sample(problem, job, &mut random);
        let mut inquiry = Inquiry { worker: self, job, cancelled, watcher, random, scope };
        let mut outcome = Outcome::default();
        let seeds = std::iter::once(&job.seed).chain(&job.rivals);
        for &seed in seeds.flat_map(|seed| std::iter::repeat_n(seed, settings.resample)) {
            outcome.merge(inquiry.generalise(problem.seed(seed), settings)?);
            if settings.abduce {
                outcome.merge(inquiry.abduce(problem.seed(seed))?);
            }
            inquiry.worker.coverer.prover().check_interrupt()?;
        }
        if !job.rivals.is_empty() || settings.resample > 1 || settings.abduce {
            let best = outcome.best(problem, problem.seed(job.seed));
            inquiry.tell(Event::Searched("sample", &best, outcome.nodes));
        }
        // The cover loop takes away all that the clause covers, whatever it was scored on.
        let is_partial = settings.subsample || job.randoms.is_some();
        if let Some(found) = outcome.found.as_mut().filter(|_| is_partial) {
            let clause = found.clause.without_cuts().unwrap_or_else(|| found.clause.clone());
            let mut covered = self.coverer.cover(&clause, &examples_in_play(problem, job))?;
            bits::unite(&mut covered, &found.covered);
            found.covered = covered;
        }
        Ok(outcome)
    }
}

fn examples_in_play(problem: &Problem<'_>, job: &Job) -> Vec<u64> {
    let mut examples = match (&job.randoms, problem.settings.search) {
        (_, Search::AssociationRules) => bits::empty(problem.examples),
        (Some(randoms), _) => randoms.clone(),
        (None, _) => bits::range(problem.positives.len()..problem.examples),
    };
    bits::unite(&mut examples, &job.in_play);
    examples
}

/// The examples in play or, under `subsample`, a random few of them and the seeds.
fn sample(problem: &Problem<'_>, job: &Job, random: &mut ChaCha8Rng) -> Scope {
    let mut examples = examples_in_play(problem, job);
    if problem.settings.subsample {
        let seeds = [&[job.seed], &job.rivals[..]].concat();
        let others: Vec<usize> =
            bits::members(&examples).filter(|at| !seeds.contains(at)).collect();
        let drawn =
            others.sample(random, problem.settings.subsamplesize.saturating_sub(seeds.len()));
        examples.fill(0);
        drawn.chain(&seeds).for_each(|&at| bits::insert(&mut examples, at));
    }
    let mut positives = job.in_play.clone();
    bits::intersect(&mut positives, &examples);
    Scope { examples, positives, proofs: Default::default() }
}

impl Inquiry<'_, '_, '_> {
    fn tell(&mut self, event: Event<'_>) {
        if let Some(watcher) = &mut self.watcher {
            watcher(event);
        }
    }

    /// Saturates an atom, and searches as the settings say.
    fn generalise(&mut self, seed: Seed<'_>, settings: &Settings) -> Result<Outcome, Box<Fault>> {
        self.worker.coverer.make_room();
        self.tell(Event::Seed(seed.number, seed.atom));
        let Inquiry { worker, random, watcher, .. } = self;
        let saturates = settings.construct_bottom == ConstructBottom::Saturation;
        let trimmed = if saturates || settings.search == Search::Skipped {
            let tell = &mut |event: Event<'_>| _ = watcher.as_mut().map(|watcher| watcher(event));
            let Some(trimmed) = trim::bottom(worker, seed, random, tell)? else {
                let outcome = Outcome::default();
                self.conclude("", seed, &outcome);
                return Ok(outcome);
            };
            self.tell(Event::Saturated(&trimmed.bottom.clause));
            Some(trimmed)
        } else {
            worker.hooks.show_seed(worker.coverer.prover(), seed.atom, None);
            None
        };
        self.reduce(Subject { seed, trimmed: trimmed.as_ref() }, settings)
    }

    fn reduce(&mut self, subject: Subject<'_>, given: &Settings) -> Result<Outcome, Box<Fault>> {
        let breadth_first = || Settings { search: Search::BreadthFirst, ..given.clone() };
        match given.search {
            Search::IterativeBeam => self.widen(subject, breadth_first()),
            Search::IterativeLanguage => self.enrich(subject, breadth_first()),
            Search::IterativeDeepening => self.deepen(subject, breadth_first()),
            Search::AssociationRules => {
                let share = given.pos_fraction * bits::count(&self.scope.positives) as f64;
                let minpos = given.minpos.max(share.ceil() as usize);
                let settings = Settings { minpos, explore: true, good: true, ..breadth_first() };
                self.round(subject, &settings, self.job.to_beat)
            }
            Search::Stochastic | Search::Local | Search::MarkovChain => self.wander(subject, given),
            Search::Skipped => self.take_bottom(subject, breadth_first()),
            _ => self.round(subject, given, self.job.to_beat),
        }
    }

    /// One branch-and-bound search.
    fn round(
        &mut self,
        Subject { seed, trimmed }: Subject<'_>,
        settings: &Settings,
        to_beat: Option<Label>,
    ) -> Result<Outcome, Box<Fault>> {
        let (job, cancelled) = (self.job, self.cancelled);
        let is_plain = suits_standard_search(self.worker.problem, settings);
        let plain = trimmed.filter(|trimmed| is_plain && trimmed.distances.is_empty());
        let outcome = self.before_judge(settings, to_beat, |trial, _| match plain {
            _ if bits::count(&job.in_play) < settings.minpos => Ok(()),
            Some(plain) => search(&plain.bottom, trial.judge, &job.in_play, cancelled),
            None => operators::search(trial, seed, trimmed),
        })?;
        self.conclude("", seed, &outcome);
        Ok(outcome)
    }

    /// Judges the bottom clause itself, however long it is.
    fn take_bottom(
        &mut self,
        subject: Subject<'_>,
        settings: Settings,
    ) -> Result<Outcome, Box<Fault>> {
        let bottom = &subject.trimmed.expect("it is built for this search").bottom;
        if bottom.clause.literals.len() > Clause::MOST_LITERALS {
            let stop = refusal(format!(
                "search is false, but the bottom clause has over {} literals (set nreduce_bottom)",
                Clause::MOST_LITERALS
            ));
            return Err(Box::new(Fault { goal: subject.seed.atom.clone(), stop }));
        }
        let to_beat = self.job.to_beat.unwrap_or(Label::WORST);
        let settings = Settings { clauselength: usize::MAX, explore: true, ..settings };
        let outcome = self.before_judge(&settings, Some(to_beat), |trial, _| {
            let draft = trial.pool.add_clause(trial.judge.problem, &bottom.clause, &bottom.roles);
            trial.judge(&draft, Hints::default()).map(drop)
        })?;
        self.conclude("", subject.seed, &outcome);
        Ok(outcome)
    }

    /// Runs `work` before a new judge, and gives what that found.
    fn before_judge(
        &mut self,
        settings: &Settings,
        to_beat: Option<Label>,
        work: impl FnOnce(&mut Trial<'_, '_, '_, '_>, &mut ChaCha8Rng) -> Result<(), Box<Fault>>,
    ) -> Result<Outcome, Box<Fault>> {
        let (pool, watcher) = (Pool::default(), self.watcher.as_deref_mut());
        let mut judge = Judge::new(self.worker, settings, self.job.aim, to_beat, watcher);
        work(&mut Trial::new(&mut judge, &pool, &self.scope, self.cancelled), &mut self.random)?;
        Ok(judge.into())
    }

    fn conclude(&mut self, strategy: &str, seed: Seed<'_>, outcome: &Outcome) {
        if self.watcher.is_some() {
            let best = outcome.best(self.worker.problem, seed);
            self.tell(Event::Searched(strategy, &best, outcome.nodes));
        }
    }
}
