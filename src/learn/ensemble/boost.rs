//! Gradient boosting of trees whose tests come from the catalogue.
//!
//! To find how many trees to keep, other boosters run in step with the main one, each without some
//! of the training examples. So there is a model to give at any time.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::TrainingSet;
use super::candidates::{CandidateTests, ScoredTest};
use super::gain::{SplitCriterion, SplitTargets};
use super::grow::{TreeLimits, grow, route};
use crate::cover::{ProofError, ProofResult};
use crate::learn::Learnt;
use crate::learn::boosting::{Booster, RoutedTree, TreeGrower};
use crate::learn::loss::GradientPair;
use crate::model::{EnsembleKind, Labels, LinkFunction};
use crate::task::settings::TestSampleSize;
use crate::task::{ExampleSubset, TrainTestSplit};

const LEAVES: usize = 12;
const SHARE: TestSampleSize = TestSampleSize::Fraction(0.3);
const RIDGE: f64 = 3.0;
/// The most that a leaf's Newton step may add to log odds.
const LONGEST_STEP: f64 = 10.0;
const MOST_TREES: usize = 1000;
/// The trees between two looks at the held-out loss. It is also the fewest that are kept.
const STRIDE: usize = 10;
/// The looks without a gain after which boosting stops.
const PATIENCE: usize = 3;
/// A gain under this share of the loss without trees is none.
const LEAST_GAIN: f64 = 1e-3;
/// A fifth of the examples is held out, and more fifths in turn until there are this many.
const ENOUGH_HELD_OUT: usize = 1000;
const FOLDS: usize = 5;
/// In a dated task, the later half is held out in this many blocks, from the latest back.
const BLOCKS: usize = 3;
/// From this many examples, a tenth is held out for good: learning from it too would gain little.
const PLENTY: usize = 10_000;
/// The trees over which the budget for refinements is released, so that later ones have a share.
const SPENDING_TREES: usize = 40;
/// The trees and the learning rate of a short run that only looks for good tests.
const PILOT_RUN: (usize, f64) = (20, 0.3);

/// Grows trees on the bit sets of the catalogue.
pub struct CatalogueGrower<'g> {
    train: &'g TrainingSet<'g>,
    pub candidates: CandidateTests<'g>,
    leaves: usize,
    rate: f64,
    spending_trees: usize,
}

pub type CatalogueBooster<'g> = Booster<'g, CatalogueGrower<'g>>;

impl TreeGrower for CatalogueGrower<'_> {
    type Test = ScoredTest;
    type Error = Box<ProofError>;

    fn grow(
        &mut self,
        round: usize,
        sample: &[u32],
        slopes: &[GradientPair],
        random: &mut ChaCha8Rng,
    ) -> ProofResult<RoutedTree<ScoredTest>> {
        let (TrainingSet { loss, settings, .. }, width) = (self.train, self.train.loss.width());
        let released = (4 + round) as f64 / self.spending_trees as f64;
        self.candidates.allow(settings.ensemble.refinement_effort * released.min(1.0));
        let criterion =
            SplitCriterion { fewest: settings.tree.minimal_cases, ridge: RIDGE, is_upward: false };
        let targets = SplitTargets::of_slopes(sample, loss, slopes, criterion);
        let longest =
            if loss.link() == LinkFunction::Softmax { LONGEST_STEP } else { f64::INFINITY };
        let step = |examples: &[u32], at: usize| {
            let slopes = examples.iter().map(|&example| slopes[example as usize * width + at]);
            let sums =
                slopes.fold([0.0, RIDGE], |sums, it| [sums[0] - it.gradient, sums[1] + it.hessian]);
            self.rate * (sums[0] / sums[1]).clamp(-longest, longest)
        };
        let values = |examples: &[u32]| (0..width).map(|at| step(examples, at)).collect();
        let share = settings.tree.query_sample_probability.unwrap_or(SHARE);
        let limits = TreeLimits { leaves: self.leaves, depth: settings.tree.tilde_maxdepth, share };
        let tree = grow(&mut self.candidates, &targets, limits, random, values)?;
        self.candidates.credit(&tree)?;
        let leaves = route(&tree, loss.examples());
        Ok((tree, leaves))
    }
}

impl<'g> CatalogueGrower<'g> {
    /// A booster that learns from some examples, and has its own stream of random numbers.
    fn booster(self, kept: Vec<u32>, stream: u64) -> CatalogueBooster<'g> {
        let TrainingSet { loss, settings, seed, .. } = self.train;
        let mut random = ChaCha8Rng::seed_from_u64(*seed);
        random.set_stream(stream);
        Booster::new(self, loss, kept, settings.ensemble.bag_fraction, random)
    }
}

/// A short run, which leaves its candidates with the tests that matter, and says how it ended.
pub fn pilot_run<'g>(train: &'g TrainingSet<'g>) -> (CatalogueBooster<'g>, ProofResult<()>) {
    let ((trees, rate), candidates) = (PILOT_RUN, train.candidates.clone());
    let grower = CatalogueGrower { train, candidates, leaves: LEAVES, rate, spending_trees: trees };
    let mut booster = grower.booster(train.examples.to_vec(), 0);
    let ended = (0..trees).try_for_each(|_| booster.add_tree());
    (booster, ended)
}

/// What each booster learns from and is tested on. The first booster's trees make the model.
fn splits(train: &TrainingSet<'_>) -> Vec<TrainTestSplit> {
    let (mut examples, count) = (train.examples.to_vec(), train.examples.len());
    let all = ExampleSubset::from_iter(examples.iter().copied());
    let whole = TrainTestSplit { train: all.clone(), test: ExampleSubset::default() };
    examples.shuffle(&mut ChaCha8Rng::seed_from_u64(!train.seed));
    if let Labels::Classes { of, .. } = train.loss.labels {
        examples.sort_by_key(|&example| of[example as usize]);
    }
    let fold = |first: usize, folds: usize| {
        let test: ExampleSubset = examples.iter().copied().skip(first).step_by(folds).collect();
        TrainTestSplit { train: all.filter(|it| !test.contains(it)), test }
    };
    let folds = (ENOUGH_HELD_OUT * FOLDS).div_ceil(count).min(FOLDS);
    let blocks = train.timeline.iter().flat_map(|it| it.splits(&all, BLOCKS)).collect::<Vec<_>>();
    match train.settings.ensemble.trees {
        Some(_) => vec![whole],
        None if !blocks.is_empty() => {
            [whole].into_iter().chain(blocks.into_iter().rev().take(folds)).collect()
        }
        None if count >= PLENTY => vec![fold(0, 2 * FOLDS)],
        None => [whole].into_iter().chain((0..folds).map(|first| fold(first, FOLDS))).collect(),
    }
}

/// Boosts until the held-out loss stops falling, or for as many trees as are set.
pub fn learn(train: &TrainingSet<'_>) -> (Learnt, ProofResult<()>) {
    let TrainingSet { loss, settings, .. } = train;
    let (most, splits) = (settings.ensemble.trees.unwrap_or(MOST_TREES), splits(train));
    let held_out: Vec<Vec<u32>> = splits.iter().map(|it| it.test.iter().collect()).collect();
    let (leaves, rate) =
        (settings.ensemble.tree_leaves.unwrap_or(LEAVES), settings.ensemble.learning_rate);
    let booster = |(split, stream): (&TrainTestSplit, u64)| {
        let (candidates, spending_trees) = (train.candidates.clone(), SPENDING_TREES);
        CatalogueGrower { train, candidates, leaves, rate, spending_trees }
            .booster(split.train.iter().collect(), stream)
    };
    let mut boosters: Vec<_> = splits.iter().zip(0..).map(booster).collect();
    let held_out_loss = |boosters: &[CatalogueBooster<'_>]| -> f64 {
        boosters.iter().zip(&held_out).map(|(it, examples)| loss.total(examples, &it.scores)).sum()
    };
    let mut scores = boosters[0].scores.clone();
    let least_gain = LEAST_GAIN * held_out_loss(&boosters);
    let (mut best, mut grown, mut ended) = ((f64::INFINITY, 0), 0, Ok(()));
    while grown < most.min(best.1 + PATIENCE * STRIDE) && ended.is_ok() {
        let trees = STRIDE.min(most - grown);
        let advance = |it: &mut CatalogueBooster<'_>| (0..trees).try_for_each(|_| it.add_tree());
        ended = boosters.par_iter_mut().map(advance).collect::<Vec<_>>().into_iter().collect();
        let is_gaining = best.1 == grown;
        grown += trees;
        let now = held_out_loss(&boosters);
        let is_best = if ended.is_ok() { now < best.0 - least_gain } else { is_gaining };
        if is_best || settings.ensemble.trees.is_some() {
            best = (now, grown);
            scores.clone_from(&boosters[0].scores);
        }
        (train.progress)(grown, most);
    }
    let mut builder = train.builder(EnsembleKind::Boost, &boosters[0].model.base);
    for tree in boosters[0].model.trees.iter().take(best.1) {
        train.add_tree(&mut builder, tree);
    }
    let scored = boosters.iter().map(|it| it.grower.candidates.scored).sum();
    (train.learnt(builder, &scores, scored), ended)
}
