//! Cover loops: which seed comes next, and what a search's result does to the rest.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use rand::seq::index;

use super::judge::Found;
use crate::cover::{Clause, bits};
use crate::learn::{Label, Problem, Purpose, Stage};
use crate::task::settings::{CoverLoop, Evalfn};

/// Everything that one search's result depends on, other than the theory so far.
#[derive(Clone, PartialEq)]
pub struct Job {
    pub seed: usize,
    /// More seeds, whose best clauses compete with the first's.
    pub rivals: Vec<usize>,
    /// The positives that count in scores.
    pub in_play: Vec<u64>,
    /// Under `posonly`, the random examples that no rule covers yet.
    pub randoms: Option<Vec<u64>>,
    pub to_beat: Option<Label>,
    pub aim: Aim,
}

/// What a search is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    /// The best clause.
    Best,
    /// The first clause with at least this score, or else the best.
    Score(f64),
    /// Every clause that beats the given label. They are only noted.
    AllWinners,
}

impl Job {
    pub fn new(seed: usize, in_play: Vec<u64>) -> Job {
        Job { seed, rivals: Vec::new(), in_play, randoms: None, to_beat: None, aim: Aim::Best }
    }
}

/// What a search's result adds to the theory.
#[derive(PartialEq, Eq)]
pub enum Verdict {
    /// Nothing.
    Pass,
    /// A rule number, but no rule: the settings reject the clause.
    Reject,
    /// The clause found.
    AcceptClause,
    /// The seed, as a fact.
    AcceptSeed,
}

/// A cover loop between two searches. Cheap to clone, so that its future can be guessed.
#[derive(Clone)]
pub struct Progress<'p> {
    problem: &'p Problem<'p>,
    kind: CoverLoop,
    /// The positives that are still to be seeds.
    remaining: Vec<u64>,
    /// The stages that have not ended, and the seeds that wait for a later one.
    stages: &'p [Stage],
    deferred: Vec<u64>,
    randoms: Option<Vec<u64>>,
    /// For each positive, the next one that is identical to it.
    twins: Arc<[Option<usize>]>,
    /// For each positive, the label of the best clause that covers it, in `induce_max`.
    labels: Labels,
}

/// A label for each positive, in pages that clones share until they change them.
#[derive(Clone)]
struct Labels(Vec<Arc<[Option<Label>; Labels::PAGE]>>);

impl<'p> Progress<'p> {
    pub fn new(problem: &'p Problem<'p>) -> Progress<'p> {
        let kind = problem.settings.cover_loop;
        let (count, mut later) = (problem.positives.len(), HashMap::default());
        let mut twins: Vec<_> = problem
            .positives
            .iter()
            .enumerate()
            .rev()
            .map(|(at, atom)| later.insert(atom, at))
            .collect();
        twins.reverse();
        let labels = Labels::new(if kind == CoverLoop::InduceMax { count } else { 0 });
        let is_posonly = problem.settings.evalfn == Evalfn::PosOnly;
        let randoms = is_posonly.then(|| bits::range(count..problem.examples));
        let (remaining, twins) = (problem.training[1].clone(), twins.into());
        let (stages, deferred) = (&problem.stages[..], bits::empty(count));
        Progress { problem, kind, remaining, stages, deferred, randoms, twins, labels }
    }

    /// Takes positives to be dealt with already.
    pub fn skip(&mut self, positives: &[u64]) {
        bits::subtract(&mut self.remaining, positives);
        self.end_stages();
    }

    /// The positives that may be the next seed.
    fn seeds(&self) -> Cow<'_, [u64]> {
        let Some(stage) = self.stages.first() else { return Cow::Borrowed(&self.remaining) };
        let mut seeds = self.remaining.clone();
        bits::intersect(&mut seeds, &stage.seeds);
        bits::subtract(&mut seeds, &self.deferred);
        Cow::Owned(seeds)
    }

    fn end_stages(&mut self) {
        while let [stage, later @ ..] = self.stages
            // `induce_max` has each seed once.
            && (bits::is_empty(&self.seeds()) || stage.is_tentative && self.kind == CoverLoop::InduceMax)
        {
            self.stages = later;
            self.deferred.fill(0);
        }
    }

    /// The positives that count as facts in the next job.
    pub fn assumed(&self) -> impl Iterator<Item = Clause> {
        let assumed = self.stages.first().into_iter().flat_map(|it| bits::members(&it.assumed));
        assumed.filter(|&at| bits::contains(&self.remaining, at)).map(|at| self.fact(at))
    }

    pub fn left(&self) -> usize {
        bits::count(&self.remaining)
    }

    pub fn next_job(&self) -> Option<Job> {
        let seeds = self.seeds();
        let seed = bits::members(&seeds).next()?;
        let Problem { settings, bias, .. } = self.problem;
        let in_play = match self.kind {
            CoverLoop::Induce => self.remaining.clone(),
            CoverLoop::InduceCover | CoverLoop::InduceFeatures if !bias.traits.lazy.is_empty() => {
                self.remaining.clone()
            }
            _ => self.problem.training[1].clone(),
        };
        let to_beat = self.labels.get(seed);
        let mut job = Job { randoms: self.randoms.clone(), to_beat, ..Job::new(seed, in_play) };
        if settings.samplesize > 0 && self.kind != CoverLoop::InduceMax {
            let left = bits::count(&seeds);
            let mut random = self.problem.random(Purpose::Seeds { left });
            let ranks = index::sample(&mut random, left, settings.samplesize.min(left));
            job.rivals = ranks.iter().filter_map(|rank| bits::nth(&seeds, rank)).collect();
            job.seed = job.rivals.remove(0);
        }
        Some(job)
    }

    /// Takes in the result of the next job.
    pub fn advance(&mut self, seed: usize, found: Option<&Found>) -> Verdict {
        let verdict = self.settle(seed, found);
        self.end_stages();
        verdict
    }

    fn settle(&mut self, seed: usize, found: Option<&Found>) -> Verdict {
        // A recursive clause can miss its seed. One that covers nothing new would be found for ever.
        let is_news = |found: &&Found| {
            bits::count_common(&self.remaining, &self.remaining, &found.covered, 0) > 0
        };
        let found = found.filter(|found| self.kind == CoverLoop::InduceMax || is_news(found));
        let fact = self.problem.scorer.fact();
        let twins = std::iter::successors(Some(seed), |&at| self.twins[at]);
        if self.kind == CoverLoop::InduceMax {
            bits::remove(&mut self.remaining, seed);
            let improved = match found {
                Some(found) => {
                    let count = self.problem.positives.len();
                    let positives = bits::members(&found.covered).take_while(|&at| at < count);
                    self.labels.remember(positives, found.label)
                }
                None => self.labels.get(seed).is_none() && self.labels.remember(twins, fact),
            };
            if !improved {
                return Verdict::Pass;
            }
        } else if let Some(found) = found {
            bits::subtract(&mut self.remaining, &found.covered);
            self.randoms.iter_mut().for_each(|randoms| bits::subtract(randoms, &found.covered));
        } else if self.stages.first().is_some_and(|stage| stage.is_tentative) {
            twins.for_each(|twin| bits::insert(&mut self.deferred, twin));
            return Verdict::Pass;
        } else {
            twins.for_each(|twin| bits::remove(&mut self.remaining, twin));
        }
        let settings = self.problem.settings;
        match found {
            Some(_) => Verdict::AcceptClause,
            None if settings.minpos <= 1
                && self.problem.scorer.fact_score() >= settings.minscore =>
            {
                Verdict::AcceptSeed
            }
            None => Verdict::Reject,
        }
    }

    /// The seed as a clause.
    pub fn fact(&self, seed: usize) -> Clause {
        Clause::fact(self.problem.positives[seed].term())
    }
}

impl Labels {
    const PAGE: usize = 256;

    fn new(count: usize) -> Labels {
        Labels((0..count).step_by(Labels::PAGE).map(|_| Arc::new([None; Labels::PAGE])).collect())
    }

    fn get(&self, positive: usize) -> Option<Label> {
        self.0.get(positive / Labels::PAGE)?[positive % Labels::PAGE]
    }

    /// Gives `label` to those of the positives that have no better one, and says if there were any.
    fn remember(&mut self, positives: impl Iterator<Item = usize>, label: Label) -> bool {
        let mut improved = false;
        for positive in positives {
            if self.get(positive).is_none_or(|old| old.score < label.score) {
                let page = Arc::make_mut(&mut self.0[positive / Labels::PAGE]);
                (page[positive % Labels::PAGE], improved) = (Some(label), true);
            }
        }
        improved
    }
}
