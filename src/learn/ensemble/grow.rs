//! Grows one member of an ensemble, always at the leaf that gains most.

use itertools::Itertools;
use rand_chacha::ChaCha8Rng;

use super::Outcome;
use super::candidates::{Choice, Path, Stock};
use super::gain::{Pulls, Site};
use crate::cover::{Clause, bits};
use crate::learn::additive::{RegressionNode, RegressionTree};
use crate::learn::tree::ROOM_FOR_A_TEST;
use crate::task::settings::Share;

/// The limits on a tree.
#[derive(Clone, Copy)]
pub struct Shape {
    pub leaves: usize,
    pub depth: usize,

    /// The tests that a node draws.
    pub share: Share,
}

/// A leaf that may yet be split.
struct Bud {
    twig: usize,
    depth: usize,
    /// The sampled examples that reach it.
    reach: Vec<u64>,
    path: Path,
}

/// Grows a tree. `values` gives those of a leaf, from its sampled examples.
pub fn grow(
    stock: &mut Stock<'_>,
    pulls: &Pulls,
    shape: Shape,
    random: &mut ChaCha8Rng,
    values: impl Fn(&[u32]) -> Vec<f64>,
) -> Outcome<RegressionTree<Choice>> {
    stock.catalogue.check_interrupt()?;
    let (reach, path) = (pulls.sample.clone(), Path::default());
    let mut fresh = vec![(Bud { twig: 0, depth: 0, reach, path }, None::<Choice>)];
    let unfilled = RegressionNode::Leaf { examples: 0.0, values: Vec::new() };
    let (mut twigs, mut buds) = (vec![unfilled.clone()], Vec::<(Bud, Choice)>::new());
    let mut leaves = Vec::new();
    loop {
        let is_full = twigs.len().div_ceil(2) >= shape.leaves;
        for (mut bud, held) in fresh.drain(..) {
            let is_open = !is_full && bud.depth < shape.depth;
            let Some(site) = is_open.then(|| Site::new(pulls, &bud.reach)).flatten() else {
                leaves.push(bud);
                continue;
            };
            if let Some(Choice { test, is_convincing, .. }) = held {
                bud.path = stock.follow(&bud.path, &test, is_convincing)?;
            }
            let best = stock.best(&site, &bud.path, 1, Some((shape.share, random)))?.pop();
            match best.filter(|choice| has_room(stock, &bud.path, choice)) {
                Some(choice) => buds.push((bud, choice)),
                None => leaves.push(bud),
            }
        }
        let best = buds.iter().position_max_by(|a, b| a.1.gain.total_cmp(&b.1.gain));
        let Some(best) = best.filter(|_| !is_full) else { break };
        let (Bud { twig, depth, mut reach, path }, choice) = buds.swap_remove(best);
        let (passed, yes, depth) = (take_passing(&mut reach, &choice), twigs.len(), depth + 1);
        let (test, gain) = (choice.clone(), choice.gain);
        twigs[twig] = RegressionNode::Split { test, gain, branches: [yes, yes + 1] };
        twigs.resize(yes + 2, unfilled.clone());
        fresh.push((Bud { twig: yes, depth, reach: passed, path: path.clone() }, Some(choice)));
        fresh.push((Bud { twig: yes + 1, depth, reach, path }, None));
    }
    for Bud { twig, reach, .. } in leaves.into_iter().chain(buds.into_iter().map(|it| it.0)) {
        let examples = bits::list(&reach);
        twigs[twig] =
            RegressionNode::Leaf { values: values(&examples), examples: examples.len() as f64 };
    }
    Ok(twigs)
}

/// Whether the clause of the yes branch would be short enough to prove.
fn has_room(stock: &Stock<'_>, path: &Path, choice: &Choice) -> bool {
    let root = stock.catalogue.language().target.root.len();
    let tests = path.tests.iter().chain([&choice.test]);
    let literals: usize = tests.map(|test| root + test.conjunction.goals().count()).sum();
    literals <= Clause::MOST_LITERALS - ROOM_FOR_A_TEST
}

/// The leaf that each of so many examples reaches.
pub fn route(tree: &[RegressionNode<Choice>], examples: usize) -> Vec<u32> {
    let (mut leaves, mut waiting) = (vec![0; examples], vec![(0, bits::range(0..examples))]);
    while let Some((at, mut reach)) = waiting.pop() {
        if let RegressionNode::Split { test, branches: [yes, no], .. } = &tree[at] {
            let passed = take_passing(&mut reach, test);
            waiting.extend([(*yes, passed), (*no, reach)]);
        } else {
            bits::members(&reach).for_each(|example| leaves[example] = at as u32);
        }
    }
    leaves
}

/// Removes from a set the examples that pass a test, and gives them.
fn take_passing(examples: &mut [u64], choice: &Choice) -> Vec<u64> {
    let mut passed = examples.to_vec();
    bits::intersect(&mut passed, &choice.test.cover);
    bits::subtract(examples, &passed);
    passed
}
