//! Stochastic gradient boosting (Friedman 2002), with a Newton step in each leaf.
//!
//! To find how many trees to keep, other boosters run in step with the main one, each without some
//! of the training examples. So there is a model to give at any time.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::assembly::Assembly;
use super::gain::{Criterion, Pulls};
use super::grow::{Shape, Twig, add_scores, choices, grow};
use super::stock::Stock;
use super::{Lesson, Outcome};
use crate::cover::bits;
use crate::model::{Family, Labels, Link};
use crate::task::settings::Share;

const LEAVES: usize = 12;
const SHARE: Share = Share::Fraction(0.3);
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
/// From this many examples, a tenth is held out for good: learning from it too would gain little.
const PLENTY: usize = 10_000;
/// The trees over which the budget for refinements is released, so that later ones have a share.
const SPENDING_TREES: usize = 40;
/// The trees and the learning rate of a short run that only looks for good tests.
const SCOUTING: (usize, f64) = (20, 0.3);

/// One run of boosting.
pub struct Booster<'b> {
    lesson: &'b Lesson<'b>,
    pub stock: Stock<'b>,
    examples: Vec<u32>,
    held_out: Vec<u32>,
    base: Vec<f64>,
    scores: Vec<f64>,
    pub trees: Vec<Vec<Twig>>,
    rate: f64,
    random: ChaCha8Rng,
}

impl<'b> Booster<'b> {
    fn new(lesson: &'b Lesson<'b>, stock: &Stock<'b>, held_out: Vec<u32>, stream: u64) -> Self {
        let kept = lesson.examples.iter().filter(|it| held_out.binary_search(it).is_err());
        let examples: Vec<u32> = kept.copied().collect();
        let (base, rate) = (lesson.loss.base(&examples), lesson.settings.learning_rate);
        let (scores, stock) = (base.repeat(lesson.loss.examples()), stock.clone());
        let mut random = ChaCha8Rng::seed_from_u64(lesson.seed);
        random.set_stream(stream);
        Booster { lesson, stock, examples, held_out, base, scores, trees: Vec::new(), rate, random }
    }

    /// A short run, which leaves its stock with the tests that matter, and says how it ended.
    pub fn scout(lesson: &'b Lesson<'b>, stock: &Stock<'b>) -> (Booster<'b>, Outcome<()>) {
        let mut booster =
            Booster { rate: SCOUTING.1, ..Booster::new(lesson, stock, Vec::new(), 0) };
        let ended = (0..SCOUTING.0).try_for_each(|_| booster.add_tree(LEAVES, SCOUTING.0));
        (booster, ended)
    }

    fn add_tree(&mut self, leaves: usize, spending_trees: usize) -> Outcome<()> {
        let Lesson { loss, settings, .. } = self.lesson;
        let released = (4 + self.trees.len()) as f64 / spending_trees as f64;
        self.stock.allow(settings.refinement_effort * released.min(1.0));
        let (width, random) = (loss.width(), &mut self.random);
        let drawn = self.examples.iter().filter(|_| random.random_bool(settings.bag_fraction));
        let sample = bits::of(drawn, loss.examples());
        let (pulls, slopes) = Pulls::of_errors(sample, loss, &self.scores);
        let longest = if loss.link() == Link::Softmax { LONGEST_STEP } else { f64::INFINITY };
        let step = |examples: &[u32], at: usize| {
            let slopes = examples.iter().map(|&example| slopes[example as usize * width + at]);
            let sums =
                slopes.fold([0.0, RIDGE], |sums, it| [sums[0] - it.gradient, sums[1] + it.hessian]);
            self.rate * (sums[0] / sums[1]).clamp(-longest, longest)
        };
        let shape = Shape {
            leaves,
            depth: settings.tilde_maxdepth,
            criterion: Criterion { fewest: settings.minimal_cases, ridge: RIDGE, is_upward: false },
            share: settings.query_sample_probability.unwrap_or(SHARE),
        };
        let values = |examples: &[u32]| (0..width).map(|at| step(examples, at)).collect();
        let tree = grow(&mut self.stock, (&pulls, shape), random, values)?;
        add_scores(&tree, &bits::range(0..loss.examples()), &mut self.scores);
        self.stock.credit(choices(self.trees.push_mut(tree)))
    }
}

/// The examples that each booster does without. The first booster's trees make the model.
fn held_out(lesson: &Lesson<'_>) -> Vec<Vec<u32>> {
    let (mut examples, count) = (lesson.examples.to_vec(), lesson.examples.len());
    examples.shuffle(&mut ChaCha8Rng::seed_from_u64(!lesson.seed));
    if let Labels::Classes { of, .. } = lesson.loss.labels {
        examples.sort_by_key(|&example| of[example as usize]);
    }
    let fold = |first: usize, folds: usize| {
        let mut fold: Vec<u32> = examples.iter().copied().skip(first).step_by(folds).collect();
        fold.sort_unstable();
        fold
    };
    match lesson.settings.trees {
        Some(_) => vec![Vec::new()],
        None if count >= PLENTY => vec![fold(0, 2 * FOLDS)],
        None => {
            let folds = (ENOUGH_HELD_OUT * FOLDS).div_ceil(count).min(FOLDS);
            [Vec::new()].into_iter().chain((0..folds).map(|first| fold(first, FOLDS))).collect()
        }
    }
}

/// Boosts until the held-out loss stops falling, or for as many trees as are set.
pub fn learn<'b>(lesson: &'b Lesson<'b>, stock: &Stock<'b>) -> (Assembly<'b>, Outcome<()>) {
    let (Lesson { loss, settings, .. }, most) =
        (lesson, lesson.settings.trees.unwrap_or(MOST_TREES));
    let booster = |(held_out, stream)| Booster::new(lesson, stock, held_out, stream);
    let mut boosters: Vec<Booster<'_>> =
        held_out(lesson).into_iter().zip(0..).map(booster).collect();
    let held_out_loss = |boosters: &[Booster<'_>]| -> f64 {
        boosters.iter().map(|it| loss.total(&it.held_out, &it.scores)).sum()
    };
    let mut assembly = Assembly::new(lesson, Family::Boost, &boosters[0].base);
    let least_gain = LEAST_GAIN * held_out_loss(&boosters);
    let (mut best, mut grown, mut ended) = ((f64::INFINITY, 0), 0, Ok(()));
    while grown < most.min(best.1 + PATIENCE * STRIDE) && ended.is_ok() {
        let (trees, leaves) = (STRIDE.min(most - grown), settings.tree_leaves.unwrap_or(LEAVES));
        let advance =
            |it: &mut Booster<'_>| (0..trees).try_for_each(|_| it.add_tree(leaves, SPENDING_TREES));
        ended = boosters.par_iter_mut().map(advance).collect::<Vec<_>>().into_iter().collect();
        let is_gaining = best.1 == grown;
        grown += trees;
        let now = held_out_loss(&boosters);
        let is_best = if ended.is_ok() { now < best.0 - least_gain } else { is_gaining };
        if is_best || settings.trees.is_some() {
            best = (now, grown);
            assembly.scores.clone_from(&boosters[0].scores);
        }
        (lesson.progress)(grown, most);
    }
    boosters[0].trees.iter().take(best.1).for_each(|tree| assembly.add_tree(tree));
    assembly.scored = boosters.iter().map(|it| it.stock.scored).sum();
    (assembly, ended)
}
