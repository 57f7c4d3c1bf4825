//! Sums of regression trees as learners hold them, and their conversion to an [`Ensemble`].
//!
//! Forests, boosted trees and linear models all take this form. They differ in `T`, the type of a test.

use super::loss::Loss;
use crate::cover::node::Goals;
use crate::model::{
    Ensemble, NodeQuery, NodeStatistics, TestImportance, Tree, TreeNode, TreeSplit,
};

/// The root comes first, and every node comes before its branches.
pub type RegressionTree<T> = Vec<RegressionNode<T>>;

#[derive(Clone)]
pub enum RegressionNode<T> {
    /// The number of training examples that reach it, and what it adds to each of their scores.
    Leaf { examples: f64, values: Vec<f64> },
    /// The branches are the nodes for yes and for no.
    Split { test: T, gain: f64, branches: [usize; 2] },
}

/// An example's scores are the base plus the values of its leaf in each tree.
#[derive(Clone)]
pub struct AdditiveModel<T> {
    pub base: Vec<f64>,
    pub trees: Vec<RegressionTree<T>>,
}

/// A weighted rule, as a tree of one test that `passed` of `all` the training examples pass.
pub fn stump<T>(test: T, gain: f64, weights: Vec<f64>, passed: f64, all: f64) -> RegressionTree<T> {
    let no = RegressionNode::Leaf { examples: all - passed, values: vec![0.0; weights.len()] };
    let yes = RegressionNode::Leaf { examples: passed, values: weights };
    vec![RegressionNode::Split { test, gain, branches: [1, 2] }, yes, no]
}

/// Adds a tree's values to the scores, given the leaf of each example.
pub fn add_scores<T>(tree: &[RegressionNode<T>], leaves: &[u32], scores: &mut [f64]) {
    for (scores, &leaf) in scores.chunks_mut(scores.len() / leaves.len()).zip(leaves) {
        if let RegressionNode::Leaf { values, .. } = &tree[leaf as usize] {
            scores.iter_mut().zip(values).for_each(|(score, value)| *score += value);
        }
    }
}

/// Turns regression trees into the members of an ensemble, and adds up what each test gains.
pub struct EnsembleBuilder<'a> {
    loss: &'a Loss<'a>,
    pub ensemble: Ensemble,
    gains: Vec<(NodeQuery, f64)>,
}

impl<'a> EnsembleBuilder<'a> {
    /// Starts from an ensemble without members, and gives it these base scores.
    pub fn new(loss: &'a Loss<'a>, empty: Ensemble, base: &[f64]) -> EnsembleBuilder<'a> {
        let ensemble = Ensemble { base: loss.widen(base), ..empty };
        EnsembleBuilder { loss, ensemble, gains: Vec::new() }
    }

    /// `goals` writes a test in Prolog, and numbers its new variables from the counter that it is given.
    pub fn add<T>(&mut self, tree: &[RegressionNode<T>], goals: impl Fn(&T, &mut u32) -> Goals) {
        let target = self.ensemble.target.clone();
        let first = target.head.args.len() as u32;
        // The first variable that is free at each node.
        let mut free = vec![first; tree.len()];
        let node = |(at, node): (usize, &RegressionNode<T>)| match *node {
            RegressionNode::Leaf { examples: weight, ref values } => {
                let values = self.loss.widen(values);
                TreeNode {
                    summary: NodeStatistics { weight, values, ..NodeStatistics::default() },
                    split: None,
                }
            }
            RegressionNode::Split { ref test, gain, branches: branches @ [yes, no] } => {
                self.gains.push((goals(test, &mut { first }).into_vec(), gain));
                (free[yes], free[no]) = (free[at], free[at]);
                let test = goals(test, &mut free[yes]);
                TreeNode {
                    summary: NodeStatistics::default(),
                    split: Some(TreeSplit { test, branches }),
                }
            }
        };
        let nodes: Vec<TreeNode> = tree.iter().enumerate().map(node).collect();
        self.ensemble.members.push(Tree::new(target, Vec::new(), &nodes));
    }

    /// The ensemble, and its tests in order of gain.
    pub fn finish(self) -> (Ensemble, Vec<TestImportance>) {
        (self.ensemble, TestImportance::by_gain(self.gains))
    }
}
