//! Gradient boosting (Friedman 2001) of randomised trees on a table.

use itertools::Itertools;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::grow::{Planter, Shape};
use super::sum::Sum;
use super::{Flat, Series, View};
use crate::engine::Interrupt;
use crate::learn::loss::{Loss, Slope};

/// The share of the training examples that each tree sees.
const BAG: f64 = 0.7;
/// The trees in one stage.
pub const STAGE: usize = 20;
/// The fewest and the most columns that a level of a tree draws.
const DRAWS: [usize; 2] = [16, 300];
/// Within those bounds, it draws one for this many that there are.
const COLUMNS_A_DRAW: usize = 8;

/// Columns, and how likely each is to be drawn.
struct Urn {
    columns: Vec<u32>,
    chances: WeightedIndex<f64>,
}

pub struct Booster<'a> {
    planter: Planter<'a>,
    /// The trees draw from each in turn.
    urns: Vec<Urn>,
    loss: &'a Loss<'a>,
    training: &'a [u32],
    sum: Sum,
    scores: Vec<f64>,
    random: ChaCha8Rng,
}

impl<'a> Booster<'a> {
    pub fn new(
        flat: &'a Flat,
        (view, shape): (View, Shape),
        (loss, training): (&'a Loss<'a>, &'a [u32]),
        seed: u64,
    ) -> Booster<'a> {
        let urn = |columns: Vec<u32>| {
            let chances = columns.iter().map(|&column| flat.chance(column, view));
            Some(Urn { chances: WeightedIndex::new(chances).ok()?, columns })
        };
        let base = loss.base(training);
        Booster {
            planter: Planter { columns: &flat.columns, shape, width: loss.width() },
            urns: flat.groups(view).into_iter().filter_map(urn).collect(),
            loss,
            training,
            scores: base.repeat(loss.examples()),
            sum: Sum { base, trees: Vec::new() },
            random: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    fn add_tree(&mut self, urn: usize) {
        let (width, Urn { columns, chances }) = (self.planter.width, &self.urns[urn]);
        let bag = self.training.iter().copied().filter(|_| self.random.random_bool(BAG));
        let (bag, mut slopes) = (bag.collect_vec(), vec![Slope::default(); self.scores.len()]);
        for example in bag.iter().map(|&example| example as usize) {
            let own = example * width..(example + 1) * width;
            self.loss.slopes(example, &self.scores[own.clone()], &mut slopes[own]);
        }
        let draws = (columns.len() / COLUMNS_A_DRAW).clamp(DRAWS[0], DRAWS[1]);
        let draw = |random: &mut ChaCha8Rng| {
            let drawn = (0..draws).map(|_| columns[chances.sample(random)]);
            drawn.sorted_unstable().dedup().collect()
        };
        let (tree, leaves) = self.planter.grow(&slopes, &bag, draw, &mut self.random);
        for (scores, leaf) in self.scores.chunks_mut(width).zip(leaves) {
            scores.iter_mut().zip(&tree[leaf as usize].values).for_each(|(it, more)| *it += more);
        }
        self.sum.trees.push(tree);
    }
}

impl Series for Booster<'_> {
    fn advance(&mut self, interrupt: &Interrupt) {
        for urn in (0..self.urns.len()).cycle().skip(self.sum.trees.len()).take(STAGE) {
            self.add_tree(urn);
            if interrupt.is_raised() {
                break;
            }
        }
    }

    fn scores(&self) -> &[f64] {
        &self.scores
    }

    fn size(&self) -> usize {
        self.sum.trees.len()
    }

    fn sum(&self) -> Sum {
        self.sum.clone()
    }
}
