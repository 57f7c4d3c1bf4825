//! Sums of trees on a table, and the ensembles that they stand for.

use super::Flat;
use super::bins::Cut;
use crate::learn::features;
use crate::learn::loss::Loss;
use crate::model::{Ensemble, Node, Ranked, Split, Summary, Tree};

/// A node of a tree.
#[derive(Clone)]
pub struct Twig {
    /// The training examples that reach it.
    pub weight: f64,
    /// What it adds to each score, if it is a leaf.
    pub values: Vec<f64>,
    pub fork: Option<Fork>,
}

#[derive(Clone, Copy)]
pub struct Fork {
    pub feature: u32,
    pub cut: Cut,
    /// How much it matters.
    pub gain: f64,
    /// The nodes for yes and for no.
    pub branches: [usize; 2],
}

/// Scores: a base, plus the leaf that is reached in each tree.
#[derive(Clone, Default)]
pub struct Sum {
    pub(super) base: Vec<f64>,
    /// The root of each comes first, and every node before its branches.
    pub(super) trees: Vec<Vec<Twig>>,
}

impl Sum {
    /// The same model on the background itself, in an empty ensemble, and the tests that matter.
    pub fn into_ensemble(
        self,
        flat: &Flat,
        blank: Ensemble,
        loss: &Loss<'_>,
    ) -> (Ensemble, Vec<Ranked>) {
        let head = blank.target.head.args.len() as u32;
        let test = |&Fork { feature, cut, .. }: &Fork, next: &mut u32| {
            let threshold = flat.columns[feature as usize].threshold(cut);
            features::test(&flat.features[feature as usize], (cut.side, threshold), head, next)
        };
        let member = |twigs: &Vec<Twig>| {
            let mut next = head;
            let node = |&Twig { weight, ref values, fork }: &Twig| Node {
                summary: Summary { weight, values: loss.widen(values), ..Summary::default() },
                split: fork.map(|it| Split { test: test(&it, &mut next), branches: it.branches }),
            };
            Tree::new(blank.target.clone(), Vec::new(), &Vec::from_iter(twigs.iter().map(node)))
        };
        let forks = self.trees.iter().flatten().filter_map(|twig| twig.fork);
        let ranking =
            Ranked::by_gain(forks.map(|it| (test(&it, &mut { head }).into_vec(), it.gain)));
        let members = self.trees.iter().map(member).collect();
        (Ensemble { base: loss.widen(&self.base), members, ..blank }, ranking)
    }
}
