//! Cover loops: which seed comes next, and what a search's result does to the rest.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use rand::seq::index;

use super::evaluator::FoundClause;
use crate::cover::{BitSet, Bits, Clause};
use crate::learn::{ClauseLabel, RandomStream, RuleProblem, TargetPass};
use crate::task::settings::{CoverLoop, Evalfn};

/// Everything that one search's result depends on, other than the theory so far.
#[derive(Clone, PartialEq)]
pub struct SearchJob {
    pub seed: usize,
    /// More seeds, whose best clauses compete with the first's.
    pub other_seeds: Vec<usize>,
    /// The positives that count in scores.
    pub in_play: BitSet,
    /// Under `posonly`, the random examples that no rule covers yet.
    pub randoms: Option<BitSet>,
    pub to_beat: Option<ClauseLabel>,
    pub aim: SearchGoal,
}

/// What a search is for.
#[derive(Clone, Copy, PartialEq)]
pub enum SearchGoal {
    /// The best clause.
    Best,
    /// The first clause with at least this score, or else the best.
    Score(f64),
    /// Every clause that beats the given label. They are only noted.
    AllWinners,
}

impl SearchJob {
    pub fn new(seed: usize, in_play: BitSet) -> SearchJob {
        SearchJob {
            seed,
            other_seeds: Vec::new(),
            in_play,
            randoms: None,
            to_beat: None,
            aim: SearchGoal::Best,
        }
    }
}

/// What a search's result adds to the theory.
#[derive(PartialEq, Eq)]
pub enum TheoryUpdate {
    /// Nothing.
    Pass,
    /// A rule number, but no rule: the settings reject the clause.
    Reject,
    /// The clause found.
    AcceptClause,
    /// The seed, as a fact.
    AcceptSeed,
}

/// A cover loop between two searches. It is cheap to clone, so that later jobs can be planned.
#[derive(Clone)]
pub struct CoverLoopState<'p> {
    problem: &'p RuleProblem<'p>,
    kind: CoverLoop,
    /// The positives that are still to be seeds.
    remaining: BitSet,
    /// The stages that have not ended, and the seeds that wait for a later one.
    stages: &'p [TargetPass],
    deferred: BitSet,
    randoms: Option<BitSet>,
    /// For each positive, the next one that is identical to it.
    duplicates: Arc<[Option<usize>]>,
    /// For each positive, the label of the best clause that covers it, in `induce_max`.
    labels: BestLabels,
}

/// A label for each positive, in pages that clones share until they change them.
#[derive(Clone)]
struct BestLabels(Vec<Arc<[Option<ClauseLabel>; BestLabels::PAGE]>>);

impl<'p> CoverLoopState<'p> {
    pub fn new(problem: &'p RuleProblem<'p>) -> CoverLoopState<'p> {
        let kind = problem.settings.rules.cover_loop;
        let (count, mut later) = (problem.positives.len(), HashMap::default());
        let mut duplicates: Vec<_> = problem
            .positives
            .iter()
            .enumerate()
            .rev()
            .map(|(at, atom)| later.insert(atom, at))
            .collect();
        duplicates.reverse();
        let labels = BestLabels::new(if kind == CoverLoop::InduceMax { count } else { 0 });
        let is_posonly = problem.settings.rules.evalfn == Evalfn::PosOnly;
        let randoms = is_posonly.then(|| BitSet::range(count..problem.examples));
        let (remaining, duplicates) = (problem.training[1].clone(), duplicates.into());
        let (stages, deferred) = (&problem.stages[..], BitSet::empty(count));
        CoverLoopState { problem, kind, remaining, stages, deferred, randoms, duplicates, labels }
    }

    /// Marks some positives as dealt with.
    pub fn skip(&mut self, positives: &Bits) {
        self.remaining.subtract(positives);
        self.end_stages();
    }

    /// The positives that may be the next seed.
    fn seeds(&self) -> Cow<'_, Bits> {
        let Some(stage) = self.stages.first() else { return Cow::Borrowed(&self.remaining) };
        let mut seeds = self.remaining.clone();
        seeds.intersect(&stage.seeds);
        seeds.subtract(&self.deferred);
        Cow::Owned(seeds)
    }

    fn end_stages(&mut self) {
        while let [stage, later @ ..] = self.stages
            // `induce_max` has each seed once.
            && (self.seeds().is_clear() || stage.is_tentative && self.kind == CoverLoop::InduceMax)
        {
            self.stages = later;
            self.deferred.clear();
        }
    }

    /// The positives that count as facts in the next job.
    pub fn assumed(&self) -> impl Iterator<Item = Clause> {
        let assumed = self.stages.first().into_iter().flat_map(|it| it.assumed.members());
        assumed.filter(|&at| self.remaining.contains(at)).map(|at| self.fact(at))
    }

    pub fn left(&self) -> usize {
        self.remaining.count()
    }

    pub fn next_job(&self) -> Option<SearchJob> {
        let seeds = self.seeds();
        let seed = seeds.members().next()?;
        let RuleProblem { settings, bias, .. } = self.problem;
        let in_play = match self.kind {
            CoverLoop::Induce => self.remaining.clone(),
            CoverLoop::InduceCover | CoverLoop::InduceFeatures if !bias.traits.lazy.is_empty() => {
                self.remaining.clone()
            }
            _ => self.problem.training[1].clone(),
        };
        let to_beat = self.labels.get(seed);
        let mut job =
            SearchJob { randoms: self.randoms.clone(), to_beat, ..SearchJob::new(seed, in_play) };
        if settings.rules.samplesize > 0 && self.kind != CoverLoop::InduceMax {
            let left = seeds.count();
            let mut random = self.problem.random(RandomStream::Seeds { left });
            let ranks = index::sample(&mut random, left, settings.rules.samplesize.min(left));
            job.other_seeds = ranks.iter().filter_map(|rank| seeds.nth(rank)).collect();
            job.seed = job.other_seeds.remove(0);
        }
        Some(job)
    }

    /// Takes in the result of the next job.
    pub fn advance(&mut self, seed: usize, found: Option<&FoundClause>) -> TheoryUpdate {
        let verdict = self.update(seed, found);
        self.end_stages();
        verdict
    }

    fn update(&mut self, seed: usize, found: Option<&FoundClause>) -> TheoryUpdate {
        // A recursive clause can miss its seed. One that covers nothing new would be found for ever.
        let covers_new = |found: &&FoundClause| {
            self.remaining.count_common(&self.remaining, &found.covered, 0) > 0
        };
        let found = found.filter(|found| self.kind == CoverLoop::InduceMax || covers_new(found));
        let fact = self.problem.scorer.fact();
        let duplicates = std::iter::successors(Some(seed), |&at| self.duplicates[at]);
        if self.kind == CoverLoop::InduceMax {
            self.remaining.remove(seed);
            let improved = match found {
                Some(found) => {
                    let count = self.problem.positives.len();
                    let positives = found.covered.members().take_while(|&at| at < count);
                    self.labels.remember(positives, found.label)
                }
                None => self.labels.get(seed).is_none() && self.labels.remember(duplicates, fact),
            };
            if !improved {
                return TheoryUpdate::Pass;
            }
        } else if let Some(found) = found {
            self.remaining.subtract(&found.covered);
            self.randoms.iter_mut().for_each(|randoms| randoms.subtract(&found.covered));
        } else if self.stages.first().is_some_and(|stage| stage.is_tentative) {
            duplicates.for_each(|duplicate| self.deferred.insert(duplicate));
            return TheoryUpdate::Pass;
        } else {
            duplicates.for_each(|duplicate| self.remaining.remove(duplicate));
        }
        let settings = self.problem.settings;
        match found {
            Some(_) => TheoryUpdate::AcceptClause,
            None if settings.rules.minpos <= 1
                && self.problem.scorer.fact_score() >= settings.rules.minscore =>
            {
                TheoryUpdate::AcceptSeed
            }
            None => TheoryUpdate::Reject,
        }
    }

    /// The seed as a clause.
    pub fn fact(&self, seed: usize) -> Clause {
        Clause::fact(self.problem.positives[seed].term())
    }
}

impl BestLabels {
    const PAGE: usize = 256;

    fn new(count: usize) -> BestLabels {
        BestLabels(
            (0..count)
                .step_by(BestLabels::PAGE)
                .map(|_| Arc::new([None; BestLabels::PAGE]))
                .collect(),
        )
    }

    fn get(&self, positive: usize) -> Option<ClauseLabel> {
        self.0.get(positive / BestLabels::PAGE)?[positive % BestLabels::PAGE]
    }

    /// Gives `label` to those of the positives that have no better one, and says if there were any.
    fn remember(&mut self, positives: impl Iterator<Item = usize>, label: ClauseLabel) -> bool {
        let mut improved = false;
        for positive in positives {
            if self.get(positive).is_none_or(|old| old.score < label.score) {
                let page = Arc::make_mut(&mut self.0[positive / BestLabels::PAGE]);
                (page[positive % BestLabels::PAGE], improved) = (Some(label), true);
            }
        }
        improved
    }
}
