//! Boosted trees on binned features: each grows a level at a time, from histograms of the gradients.

use std::convert::Infallible;

use itertools::Itertools;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::bins::{BinThreshold, BinnedColumn, MISSING};
use super::{BinnedTable, FeatureSubset, FeatureTest, StagedFit, TableModel, TableTraining};
use crate::engine::Interrupt;
use crate::learn::additive::{RegressionNode, RegressionTree};
use crate::learn::boosting::{Booster, RoutedTree, TreeGrower};
use crate::learn::features::Inequality;
use crate::learn::loss::{GradientPair, Loss};

/// The share of the training examples that each tree sees.
const BAG: f64 = 0.7;
/// The trees in one stage.
pub const STAGE: usize = 20;
/// The fewest and the most columns that a level of a tree draws.
const DRAWS: [usize; 2] = [16, 300];
/// Within those bounds, it draws one for this many that there are.
const COLUMNS_A_DRAW: usize = 8;
/// The slot of an example that is not trained on, or whose node is a leaf.
const IDLE: u32 = 0;

/// The settings of boosting on a table.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct BoostSettings {
    /// The most tests on the way to a leaf.
    pub depth: usize,
    /// The share of a Newton step that a leaf takes.
    pub rate: f64,
    /// What is added to the hessian of every leaf.
    pub ridge: f64,
    /// Whether it goes on from the offsets of its training set.
    pub has_offsets: bool,
}

/// Columns, and how likely each is to be drawn.
struct ColumnSampler {
    columns: Vec<u32>,
    chances: WeightedIndex<f64>,
}

/// The columns that a level of a tree draws from this many.
pub fn draws(columns: usize) -> usize {
    (columns / COLUMNS_A_DRAW).clamp(DRAWS[0], DRAWS[1])
}

impl ColumnSampler {
    fn draw(&self, random: &mut ChaCha8Rng) -> Vec<u32> {
        let drawn =
            (0..draws(self.columns.len())).map(|_| self.columns[self.chances.sample(random)]);
        drawn.sorted_unstable().dedup().collect()
    }
}

/// A leaf that may yet be split.
struct OpenNode {
    node: usize,
    /// The number of its examples, then their gradient and their hessian for each score.
    sums: Vec<f64>,
    /// The best test so far, with the sums of its yes branch.
    best: Option<(FeatureTest, Vec<f64>)>,
    gain: f64,
}

impl OpenNode {
    fn new(node: usize, sums: Vec<f64>) -> OpenNode {
        OpenNode { node, sums, best: None, gain: 0.0 }
    }
}

struct HistogramGrower<'a> {
    columns: &'a [BinnedColumn],
    /// The trees draw from each in turn.
    samplers: Vec<ColumnSampler>,
    settings: BoostSettings,
    /// The scores that an example has.
    width: usize,
}

/// A booster on some of a table's features.
pub fn booster<'a>(
    table: &'a BinnedTable,
    subset: FeatureSubset,
    settings: BoostSettings,
    loss: &'a Loss<'a>,
    training: &TableTraining,
    seed: u64,
) -> impl StagedFit + use<'a> {
    let sampler = |columns: Vec<u32>| {
        let chances = columns.iter().map(|&column| table.chance(column, subset));
        Some(ColumnSampler { chances: WeightedIndex::new(chances).ok()?, columns })
    };
    let samplers =
        table.groups(subset, &training.telling).into_iter().filter_map(sampler).collect();
    let grower =
        HistogramGrower { columns: &table.columns, samplers, settings, width: loss.width() };
    let mut booster =
        Booster::new(grower, loss, training.examples.clone(), BAG, ChaCha8Rng::seed_from_u64(seed));
    if settings.has_offsets {
        booster.model.base.fill(0.0);
        booster.scores.clone_from(&training.offsets);
    }
    booster
}

impl StagedFit for Booster<'_, HistogramGrower<'_>> {
    fn advance(&mut self, interrupt: &Interrupt) {
        for _ in 0..STAGE {
            let Ok(()) = self.add_tree();
            if interrupt.is_raised() {
                break;
            }
        }
    }

    fn scores(&self) -> &[f64] {
        &self.scores
    }

    fn size(&self) -> usize {
        self.model.trees.len()
    }

    fn model(&self) -> TableModel {
        self.model.clone()
    }
}

impl TreeGrower for HistogramGrower<'_> {
    type Test = FeatureTest;
    type Error = Infallible;

    /// Each level tries some columns, each at one threshold drawn for each node (Geurts, Ernst and
    /// Wehenkel 2006), which smooths what many trees add up to.
    fn grow(
        &mut self,
        round: usize,
        bag: &[u32],
        slopes: &[GradientPair],
        random: &mut ChaCha8Rng,
    ) -> Result<RoutedTree<FeatureTest>, Infallible> {
        let sampler = &self.samplers[round % self.samplers.len()];
        let (total, size) = (slopes.len() / self.width, 1 + 2 * self.width);
        let (mut leaves, mut slots) = (vec![0; total], vec![IDLE; total]);
        let mut sums = vec![0.0; size];
        bag.iter().for_each(|&example| self.add(&mut sums, slopes, example as usize));
        let (mut nodes, mut histogram) = (vec![self.leaf(&sums)], Vec::new());
        let mut open = vec![OpenNode::new(0, sums)];
        for _ in 0..self.settings.depth {
            let mut slot_of = vec![IDLE; nodes.len()];
            open.iter().zip(1..).for_each(|(open, slot)| slot_of[open.node] = slot);
            bag.iter().for_each(|&it| slots[it as usize] = slot_of[leaves[it as usize] as usize]);
            for feature in sampler.draw(random) {
                let column = &self.columns[feature as usize];
                let stride = column.count() * size;
                histogram.clear();
                histogram.resize((open.len() + 1) * stride, 0.0);
                self.count(column, slopes, &slots, &mut histogram);
                for (open, bins) in open.iter_mut().zip(histogram.chunks_mut(stride).skip(1)) {
                    self.try_column(open, feature, bins, random);
                }
            }
            open = self.split(open, &mut nodes, &mut leaves);
            if open.is_empty() {
                break;
            }
        }
        Ok((nodes, leaves))
    }
}

impl HistogramGrower<'_> {
    #[inline]
    fn add(&self, sums: &mut [f64], slopes: &[GradientPair], example: usize) {
        sums[0] += 1.0;
        let pairs = sums[1..].as_chunks_mut().0.iter_mut();
        for ([gradient, hessian], slope) in pairs.zip(&slopes[example * self.width..]) {
            (*gradient, *hessian) = (*gradient + slope.gradient, *hessian + slope.hessian);
        }
    }

    /// Adds up the examples outside the usual bin, by slot and bin.
    fn count(
        &self,
        column: &BinnedColumn,
        slopes: &[GradientPair],
        slots: &[u32],
        histogram: &mut [f64],
    ) {
        let cells = column.others.iter().zip(&column.bins).map(|(&example, &bin)| {
            let example = example as usize;
            (example, slots[example] as usize * column.count() + usize::from(bin))
        });
        if self.width == 1 {
            let histogram = histogram.as_chunks_mut().0;
            for (example, cell) in cells {
                let ([count, gradient, hessian], slope) = (histogram[cell], slopes[example]);
                histogram[cell] = [count + 1.0, gradient + slope.gradient, hessian + slope.hessian];
            }
        } else {
            let size = 1 + 2 * self.width;
            cells
                .for_each(|(it, cell)| self.add(&mut histogram[cell * size..][..size], slopes, it));
        }
    }

    fn try_column(
        &self,
        open: &mut OpenNode,
        feature: u32,
        bins: &mut [f64],
        random: &mut ChaCha8Rng,
    ) {
        let column = &self.columns[feature as usize];
        let (size, usual) = (open.sums.len(), usize::from(column.usual));
        if bins.iter().step_by(size).all(|&count| count == 0.0) {
            return;
        }
        for (at, whole) in open.sums.iter().enumerate() {
            bins[usual * size + at] = whole - bins[at..].iter().step_by(size).sum::<f64>();
        }
        let mut filled = (1..column.count()).filter(|bin| bins[bin * size] > 0.0);
        let (Some(lowest), Some(highest)) = (filled.next(), filled.next_back()) else { return };
        let bin = random.random_range(lowest + 1..=highest);
        let has_missing = bins[usize::from(MISSING)] > 0.0;
        let sides = [(Inequality::AtLeast, bin..column.count()), (Inequality::Below, 1..bin)];
        for (side, passed) in sides.into_iter().take(1 + usize::from(has_missing)) {
            let sum = |at: usize| passed.clone().map(|bin| bins[bin * size + at]).sum::<f64>();
            let gain = |score: usize| {
                let [gradient, hessian] = [1, 2].map(|at| sum(2 * score + at));
                let [all_gradient, all_hessian] = [1, 2].map(|at| open.sums[2 * score + at]);
                let merit = |it: f64, hessian: f64| it * it / (hessian + self.settings.ridge);
                merit(gradient, hessian) + merit(all_gradient - gradient, all_hessian - hessian)
                    - merit(all_gradient, all_hessian)
            };
            let gain: f64 = (0..self.width).map(gain).sum();
            if gain > open.gain {
                let test = FeatureTest { feature, cut: BinThreshold { side, bin: bin as u8 } };
                (open.best, open.gain) = (Some((test, (0..size).map(sum).collect())), gain);
            }
        }
    }

    fn leaf(&self, sums: &[f64]) -> RegressionNode<FeatureTest> {
        let step = |&[gradient, hessian]: &[f64; 2]| {
            -self.settings.rate * gradient / (hessian + self.settings.ridge)
        };
        let values = sums[1..].as_chunks().0.iter().map(step).collect();
        RegressionNode::Leaf { examples: sums[0], values }
    }

    /// Gives each node its best test, moves every example on, and gives the nodes that are left open.
    fn split(
        &self,
        open: Vec<OpenNode>,
        nodes: &mut RegressionTree<FeatureTest>,
        leaves: &mut [u32],
    ) -> Vec<OpenNode> {
        let (before, mut next) = (leaves.to_vec(), Vec::new());
        let mut usual: Vec<u32> = (0..nodes.len() as u32).collect();
        for OpenNode { node, sums, best, gain } in open {
            let Some((test, yes)) = best else {
                next.push(OpenNode::new(node, sums));
                continue;
            };
            let no = sums.iter().zip(&yes).map(|(whole, part)| whole - part).collect();
            let branches = [nodes.len(), nodes.len() + 1];
            for sums in [yes, no] {
                nodes.push(self.leaf(&sums));
                next.push(OpenNode::new(nodes.len() - 1, sums));
            }
            let column = &self.columns[test.feature as usize];
            let branch = |bin| branches[usize::from(!test.cut.passes(bin))] as u32;
            for (&example, &bin) in column.others.iter().zip(&column.bins) {
                if before[example as usize] as usize == node {
                    leaves[example as usize] = branch(bin);
                }
            }
            usual[node] = branch(column.usual);
            nodes[node] = RegressionNode::Split { test, gain, branches };
        }
        leaves.iter_mut().for_each(|leaf| *leaf = *usual.get(*leaf as usize).unwrap_or(leaf));
        next.retain(|open| open.sums[0] > 1.0);
        next
    }
}
