//! Cuts a tree back, from its leaves up.

use crate::model::{Labels, NodeStatistics, Tree};
use crate::task::Settings;
use crate::task::settings::Pruning;

/// `validation` has the leaf that each example of the validation set reaches.
pub fn prune(
    mut tree: Tree,
    settings: &Settings,
    labels: &Labels,
    validation: &[(u32, usize)],
) -> Tree {
    match settings.tree.pruning {
        Pruning::Validation => {
            let errors = validation_errors(&tree, labels, validation);
            cut(&mut tree, errors, |as_leaf, below| as_leaf <= below);
        }
        Pruning::C45 | Pruning::ErrorBased if !tree.classes.is_empty() => {
            if settings.tree.pruning == Pruning::C45 {
                collapse(&mut tree);
            }
            let errors = tree
                .nodes
                .iter()
                .map(|it| it.summary.estimated_errors(settings.tree.confidence_level));
            let errors = errors.collect();
            cut(&mut tree, errors, |as_leaf, below| as_leaf < below);
        }
        _ => {}
    }
    Tree::new(tree.target, tree.classes, &tree.nodes)
}

/// Makes a leaf of each subtree whose leaves all predict one class.
fn collapse(tree: &mut Tree) {
    for at in (0..tree.nodes.len()).rev() {
        let Some(split) = &tree.nodes[at].split else { continue };
        let [yes, no] = split.branches.map(|branch| &tree.nodes[branch]);
        if yes.split.is_none() && no.split.is_none() && yes.summary.class == no.summary.class {
            tree.nodes[at].split = None;
        }
    }
}

/// Makes a leaf of each node whose errors as one are better than those of the leaves left below it.
fn cut(tree: &mut Tree, mut errors: Vec<f64>, is_better: impl Fn(f64, f64) -> bool) {
    for (at, node) in tree.nodes.iter_mut().enumerate().rev() {
        let Some(split) = &node.split else { continue };
        let below = errors[split.branches[0]] + errors[split.branches[1]];
        if is_better(errors[at], below) {
            node.split = None;
        } else {
            errors[at] = below;
        }
    }
}

/// The errors that each node would make as a leaf, on the examples that reach it.
fn validation_errors(tree: &Tree, labels: &Labels, routed: &[(u32, usize)]) -> Vec<f64> {
    let error = |node: &NodeStatistics, example: usize| match labels {
        Labels::Classes { of, .. } => f64::from(of[example] != node.class),
        Labels::Numbers { width, values } => {
            let pairs = values[example * width..].iter().zip(&node.values);
            pairs.map(|(actual, predicted)| (actual - predicted).powi(2)).sum()
        }
    };
    let mut errors = vec![0.0; tree.nodes.len()];
    for &(example, leaf) in routed {
        let towards = |&at: &usize| {
            let [yes, no] = tree.nodes[at].split.as_ref()?.branches;
            Some(if leaf < no { yes } else { no })
        };
        for at in std::iter::successors(Some(0), towards) {
            errors[at] += error(&tree.nodes[at].summary, example as usize);
        }
    }
    errors
}
