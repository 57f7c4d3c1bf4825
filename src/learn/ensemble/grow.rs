//! Grows one member of an ensemble, always at the leaf that gains most.

use itertools::Itertools;
use rand_chacha::ChaCha8Rng;

use super::candidates::{CandidateTests, ScoredTest, TestPath};
use super::gain::{SplitScorer, SplitTargets};
use crate::cover::{BitSet, Bits, Clause, ProofResult};
use crate::learn::additive::{RegressionNode, RegressionTree};
use crate::learn::tree::ROOM_FOR_A_TEST;
use crate::task::settings::TestSampleSize;

/// The limits on a tree.
#[derive(Clone, Copy)]
pub struct TreeLimits {
    pub leaves: usize,
    pub depth: usize,

    /// The tests that a node draws.
    pub share: TestSampleSize,
}

/// A leaf that may yet be split.
struct OpenLeaf {
    node: usize,
    depth: usize,
    /// The sampled examples that reach it.
    reach: BitSet,
    path: TestPath,
}

/// Grows a tree. `values` gives those of a leaf, from its sampled examples.
pub fn grow(
    candidates: &mut CandidateTests<'_>,
    targets: &SplitTargets,
    limits: TreeLimits,
    random: &mut ChaCha8Rng,
    values: impl Fn(&[u32]) -> Vec<f64>,
) -> ProofResult<RegressionTree<ScoredTest>> {
    candidates.catalogue.check_interrupt()?;
    let (reach, path) = (targets.sample.clone(), TestPath::default());
    let mut fresh = vec![(OpenLeaf { node: 0, depth: 0, reach, path }, None::<ScoredTest>)];
    let unfilled = RegressionNode::Leaf { examples: 0.0, values: Vec::new() };
    let (mut nodes, mut open) = (vec![unfilled.clone()], Vec::<(OpenLeaf, ScoredTest)>::new());
    let mut leaves = Vec::new();
    loop {
        let is_full = nodes.len().div_ceil(2) >= limits.leaves;
        for (mut leaf, held) in fresh.drain(..) {
            let is_open = !is_full && leaf.depth < limits.depth;
            let Some(scorer) = is_open.then(|| SplitScorer::new(targets, &leaf.reach)).flatten()
            else {
                leaves.push(leaf);
                continue;
            };
            if let Some(ScoredTest { test, is_convincing, .. }) = held {
                leaf.path = candidates.follow(&leaf.path, &test, is_convincing)?;
            }
            let best = candidates.best(&scorer, &leaf.path, 1, Some((limits.share, random)))?.pop();
            match best.filter(|choice| has_room(candidates, &leaf.path, choice)) {
                Some(choice) => open.push((leaf, choice)),
                None => leaves.push(leaf),
            }
        }
        let best = open.iter().position_max_by(|a, b| a.1.gain.total_cmp(&b.1.gain));
        let Some(best) = best.filter(|_| !is_full) else { break };
        let (OpenLeaf { node, depth, mut reach, path }, choice) = open.swap_remove(best);
        let (passed, yes, depth) = (take_passing(&mut reach, &choice), nodes.len(), depth + 1);
        let (test, gain) = (choice.clone(), choice.gain);
        nodes[node] = RegressionNode::Split { test, gain, branches: [yes, yes + 1] };
        nodes.resize(yes + 2, unfilled.clone());
        fresh
            .push((OpenLeaf { node: yes, depth, reach: passed, path: path.clone() }, Some(choice)));
        fresh.push((OpenLeaf { node: yes + 1, depth, reach, path }, None));
    }
    for OpenLeaf { node, reach, .. } in leaves.into_iter().chain(open.into_iter().map(|it| it.0)) {
        let examples = reach.list();
        nodes[node] =
            RegressionNode::Leaf { values: values(&examples), examples: examples.len() as f64 };
    }
    Ok(nodes)
}

/// Whether the clause of the yes branch would be short enough to prove.
fn has_room(candidates: &CandidateTests<'_>, path: &TestPath, choice: &ScoredTest) -> bool {
    let root = candidates.catalogue.language().target.root.len();
    let tests = path.tests.iter().chain([&choice.test]);
    let literals: usize = tests.map(|test| root + test.conjunction.goals().count()).sum();
    literals <= Clause::MOST_LITERALS - ROOM_FOR_A_TEST
}

/// The leaf that each of so many examples reaches.
pub fn route(tree: &[RegressionNode<ScoredTest>], examples: usize) -> Vec<u32> {
    let (mut leaves, mut waiting) = (vec![0; examples], vec![(0, BitSet::range(0..examples))]);
    while let Some((at, mut reach)) = waiting.pop() {
        if let RegressionNode::Split { test, branches: [yes, no], .. } = &tree[at] {
            let passed = take_passing(&mut reach, test);
            waiting.extend([(*yes, passed), (*no, reach)]);
        } else {
            reach.members().for_each(|example| leaves[example] = at as u32);
        }
    }
    leaves
}

/// Removes from a set the examples that pass a test, and gives them.
fn take_passing(examples: &mut Bits, choice: &ScoredTest) -> BitSet {
    let mut passed = examples.to_owned();
    passed.intersect(&choice.test.cover);
    examples.subtract(&passed);
    passed
}
