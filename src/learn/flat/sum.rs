//! Sums of trees on a table, and the ensembles that they stand for.

use std::sync::Arc;

use super::Flat;
use super::bins::Cut;
use crate::learn::features;
use crate::learn::loss::Loss;
use crate::model::{Ensemble, Family, Labels, Node, Split, Summary, Tree};
use crate::task::language::Target;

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
    /// The same model on the background itself, and each member's gain at each of its tests.
    pub fn to_ensemble(
        &self,
        flat: &Flat,
        family: Family,
        (target, loss): (&Arc<Target>, &Loss<'_>),
    ) -> (Ensemble, Vec<Vec<f64>>) {
        let (members, gains) = self.trees.iter().map(|it| member(it, flat, target, loss)).unzip();
        let classes = match loss.labels {
            Labels::Classes { names, .. } => names.clone(),
            Labels::Numbers { .. } => Vec::new(),
        };
        let (target, base, link) = (target.clone(), loss.widen(&self.base), loss.link());
        (Ensemble { family, target, classes, base, members, link, cutoff: None }, gains)
    }
}

fn member(twigs: &[Twig], flat: &Flat, target: &Arc<Target>, loss: &Loss<'_>) -> (Tree, Vec<f64>) {
    let head = target.head.args.len() as u32;
    let mut next =
        target.root.iter().flat_map(|it| it.vars()).fold(head, |it, var| it.max(var + 1));
    let node = |twig: &Twig| {
        let (weight, values) = (twig.weight, loss.widen(&twig.values));
        let split = twig.fork.map(|Fork { feature, cut, branches, .. }| {
            let threshold = flat.columns[feature as usize].threshold(cut);
            let test = features::test(
                &flat.features[feature as usize],
                (cut.side, threshold),
                head,
                &mut next,
            );
            Split { test, branches }
        });
        Node { summary: Summary { weight, values, ..Summary::default() }, split }
    };
    let nodes: Vec<Node> = twigs.iter().map(node).collect();
    // In the order of a tree's nodes: each before its yes branch, and that before its no branch.
    let (mut gains, mut waiting) = (Vec::new(), vec![0]);
    while let Some(at) = waiting.pop() {
        gains.push(twigs[at].fork.map_or(0.0, |fork| fork.gain));
        waiting.extend(twigs[at].fork.iter().flat_map(|fork| fork.branches).rev());
    }
    (Tree::new(target.clone(), Vec::new(), &nodes), gains)
}
