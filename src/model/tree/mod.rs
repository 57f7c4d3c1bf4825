//! First-order logical decision trees (Blockeel and De Raedt 1998).
//!
//! A node's test is conjoined with the tests above it whose yes branch was taken, so it may use
//! their variables. A no branch adds nothing.

mod drawing;
mod layout;
mod queries;
mod summary;
mod terms;

use std::sync::Arc;

pub use layout::{LeafDisplay, number};
pub(super) use layout::{figure, name};
pub use queries::{NodeQuery, query_text};
pub use summary::NodeStatistics;
pub(super) use terms::{conclusion, head};

use super::{Labels, ModelOutputs, PredictionScore};
use crate::cover::ProofResult;
use crate::cover::node::{Goals, NodeBindings, NodeJoiner};
use crate::task::language::Target;
use crate::task::settings::Smoothing;
use crate::term::Value;

/// A tree.
#[derive(Clone, PartialEq, Debug)]
pub struct Tree {
    /// What it predicts.
    pub target: Arc<Target>,
    /// The classes, unless it predicts numbers.
    pub classes: Vec<Value>,
    /// Each node before its yes branch, and that before its no branch.
    pub nodes: Vec<TreeNode>,
}

/// A node or a leaf.
#[derive(Clone, PartialEq, Debug)]
pub struct TreeNode {
    /// The training examples that reach it.
    pub summary: NodeStatistics,
    /// Absent in a leaf.
    pub split: Option<TreeSplit>,
}

/// A test, and where its answers lead.
#[derive(Clone, PartialEq, Debug)]
pub struct TreeSplit {
    /// A conjunction.
    pub test: Goals,
    /// The nodes for yes and for no.
    pub branches: [usize; 2],
}

impl Tree {
    /// The tree of the nodes that the first leads to, which may be in any order.
    pub fn new(target: Arc<Target>, classes: Vec<Value>, nodes: &[TreeNode]) -> Tree {
        let (mut ordered, mut waiting) =
            (Vec::<TreeNode>::new(), vec![(0, None::<(usize, usize)>)]);
        while let Some((node, parent)) = waiting.pop() {
            let at = ordered.len();
            if let Some((parent, side)) = parent {
                ordered[parent].split.iter_mut().for_each(|split| split.branches[side] = at);
            }
            if let Some(TreeSplit { branches: [yes, no], .. }) = nodes[node].split {
                waiting.extend([(no, Some((at, 1))), (yes, Some((at, 0)))]);
            }
            ordered.push(nodes[node].clone());
        }
        Tree { target, classes, nodes: ordered }
    }

    /// The tests.
    pub fn splits(&self) -> impl Iterator<Item = &TreeSplit> {
        self.nodes.iter().filter_map(|node| node.split.as_ref())
    }

    /// The leaves, yes branches first.
    pub fn leaves(&self) -> impl Iterator<Item = &NodeStatistics> {
        self.nodes.iter().filter(|node| node.split.is_none()).map(|node| &node.summary)
    }

    /// Each of some examples, which are in order, with the leaf that it reaches.
    pub fn route(
        &self,
        examples: &[u32],
        reader: &mut NodeJoiner,
    ) -> ProofResult<Vec<(u32, usize)>> {
        let all = NodeBindings::new(reader, examples.to_vec());
        let rooted = all.extend(&self.target.root, reader)?;
        // No test holds of an example that the root does not.
        let mut waiting = vec![(self.nodes.len() - 1, all.without(&rooted)), (0, rooted)];
        let mut routed = Vec::with_capacity(examples.len());
        while let Some((at, bindings)) = waiting.pop() {
            match &self.nodes[at].split {
                Some(TreeSplit { test, branches: [yes, no] })
                    if !bindings.examples().is_empty() =>
                {
                    reader.prover().check_interrupt()?;
                    let passed = bindings.extend(test, reader)?;
                    waiting.extend([(*no, bindings.without(&passed)), (*yes, passed)]);
                }
                _ => routed.extend(bindings.examples().iter().map(|&example| (example, at))),
            }
        }
        routed.sort_unstable();
        Ok(routed)
    }

    /// What it says of a reader's examples, which are this many.
    pub(super) fn outputs(
        &self,
        reader: &mut NodeJoiner,
        total: usize,
        smoothing: &Smoothing,
    ) -> ProofResult<ModelOutputs> {
        Ok(self.outputs_at(&self.route(&Vec::from_iter(0..total as u32), reader)?, smoothing))
    }

    /// What it says of examples that have been routed to their leaves.
    pub fn outputs_at(&self, routed: &[(u32, usize)], smoothing: &Smoothing) -> ModelOutputs {
        let row = |TreeNode { summary, .. }: &TreeNode| match self.classes.is_empty() {
            true => summary.values.clone(),
            false => self.probabilities(summary, smoothing),
        };
        let rows: Vec<Vec<f64>> = self.nodes.iter().map(row).collect();
        let classed = routed.iter().filter(|_| !self.classes.is_empty());
        ModelOutputs {
            classes: self.classes.clone(),
            chosen: classed.map(|&(_, leaf)| self.nodes[leaf].summary.class).collect(),
            width: rows[rows.len() - 1].len(),
            values: routed.iter().flat_map(|&(_, leaf)| &rows[leaf]).copied().collect(),
        }
    }

    /// How the predictions for routed examples compare with their labels.
    pub fn score(&self, routed: &[(u32, usize)], labels: &Labels) -> PredictionScore {
        let leaves =
            routed.iter().map(|&(example, at)| (example as usize, &self.nodes[at].summary));
        PredictionScore::new(
            labels,
            leaves.map(|(example, leaf)| (example, leaf.class, &leaf.values[..])),
        )
    }
}
