//! Stochastic gradient boosting (Friedman 2002), whatever grows its trees.
//!
//! `ensemble` finds splits among the catalogue's bit sets, and `flat` in histograms of binned features.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::additive::{AdditiveModel, RegressionTree, add_scores};
use super::loss::{GradientPair, Loss};

/// A way to fit one regression tree to the gradients, with a shrunken Newton step in each leaf.
pub trait TreeGrower {
    type Test;
    type Error;

    /// Grows the tree of a round, counted from 0, on a sample of the examples.
    fn grow(
        &mut self,
        round: usize,
        sample: &[u32],
        slopes: &[GradientPair],
        random: &mut ChaCha8Rng,
    ) -> Result<RoutedTree<Self::Test>, Self::Error>;
}

/// A tree, and the leaf of every example, whether it is trained on or not.
pub type RoutedTree<T> = (RegressionTree<T>, Vec<u32>);

/// One run of boosting.
pub struct Booster<'a, G: TreeGrower> {
    pub grower: G,
    loss: &'a Loss<'a>,
    training: Vec<u32>,
    /// The share of the training examples that each tree sees.
    bag_fraction: f64,
    random: ChaCha8Rng,
    pub model: AdditiveModel<G::Test>,
    /// The model's scores for every example.
    pub scores: Vec<f64>,
}

impl<'a, G: TreeGrower> Booster<'a, G> {
    pub fn new(
        grower: G,
        loss: &'a Loss<'a>,
        training: Vec<u32>,
        bag_fraction: f64,
        random: ChaCha8Rng,
    ) -> Self {
        let model = AdditiveModel { base: loss.base(&training), trees: Vec::new() };
        let scores = model.base.repeat(loss.examples());
        Booster { grower, loss, training, bag_fraction, random, model, scores }
    }

    pub fn add_tree(&mut self) -> Result<(), G::Error> {
        let drawn = self.training.iter().filter(|_| self.random.random_bool(self.bag_fraction));
        let sample: Vec<u32> = drawn.copied().collect();
        let (round, slopes) = (self.model.trees.len(), self.loss.all_slopes(&sample, &self.scores));
        let (tree, leaves) = self.grower.grow(round, &sample, &slopes, &mut self.random)?;
        add_scores(&tree, &leaves, &mut self.scores);
        self.model.trees.push(tree);
        Ok(())
    }
}
