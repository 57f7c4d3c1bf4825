//! Random forests (Breiman 2001): each tree has a bootstrap sample, and each node draws its tests.
//!
//! A short run of boosting first decides which refinements are open. After that a tree depends on
//! nothing but its number, so any thread may grow it.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::TrainingSet;
use super::boost::pilot_run;
use super::candidates::{CandidateTests, ScoredTest};
use super::gain::{SplitCriterion, SplitTargets};
use super::grow::{TreeLimits, grow, route};
use crate::cover::{BitSet, ProofResult};
use crate::learn::Learnt;
use crate::learn::additive::{RegressionTree, add_scores};
use crate::model::{EnsembleKind, Labels, NodeStatistics};
use crate::task::settings::TestSampleSize;

/// There are more trees the fewer examples there are, within these bounds.
const TREES: (usize, usize) = (100, 300);
const TREES_TIMES_EXAMPLES: usize = 300_000;
const LEAVES: usize = 512;
const SHARE: TestSampleSize = TestSampleSize::SquareRoot;
/// The trees that each thread grows before they are gathered, and their covers freed.
const BATCH: usize = 4;

pub fn learn(train: &TrainingSet<'_>) -> (Learnt, ProofResult<()>) {
    let (booster, mut ended) = pilot_run(train);
    let (mut candidates, total) = (booster.grower.candidates, train.loss.examples());
    candidates.allow(0.0);
    let usual = (TREES_TIMES_EXAMPLES / train.examples.len()).clamp(TREES.0, TREES.1);
    let (count, prior) = (train.settings.ensemble.trees.unwrap_or(usual), prior(train));
    let mut builder = train.builder(EnsembleKind::Forest, &vec![0.0; prior.len()]);
    let (mut scores, mut scored) =
        (vec![0.0; prior.len() * total], std::mem::take(&mut candidates.scored));
    let (mut grown, batch) = (0, BATCH * rayon::current_num_threads());
    while grown < count && ended.is_ok() {
        let numbers = (grown..count.min(grown + batch)).into_par_iter();
        let tree = |number| {
            let mut candidates = candidates.clone();
            Ok((tree(train, &mut candidates, &prior, number)?, candidates.scored))
        };
        for tree in numbers.map(tree).collect::<Vec<ProofResult<_>>>() {
            match tree {
                Ok((tree, more)) => {
                    train.add_tree(&mut builder, &tree);
                    add_scores(&tree, &route(&tree, total), &mut scores);
                    (scored, grown) = (scored + more, grown + 1);
                }
                Err(fault) => ended = ended.and(Err(fault)),
            }
        }
        (train.progress)(grown, count);
    }
    if grown == 0 {
        (scores, builder.ensemble.base) = (prior.repeat(total), prior);
    } else {
        let nodes = builder.ensemble.members.iter_mut().flat_map(|member| &mut member.nodes);
        let values = nodes.flat_map(|node| &mut node.summary.values);
        values.chain(&mut scores).for_each(|value| *value /= grown as f64);
    }
    (train.learnt(builder, &scores, scored), ended)
}

fn tree(
    train: &TrainingSet<'_>,
    candidates: &mut CandidateTests<'_>,
    prior: &[f64],
    number: usize,
) -> ProofResult<RegressionTree<ScoredTest>> {
    let TrainingSet { loss, settings, examples, .. } = train;
    let mut random = ChaCha8Rng::seed_from_u64(train.seed);
    random.set_stream(u64::MAX - number as u64);
    let mut weights = vec![0.0; loss.examples()];
    for &example in examples.choose_iter(&mut random).into_iter().flatten().take(examples.len()) {
        weights[example as usize] += loss.weight(example as usize);
    }
    let sample = BitSet::from_flags(weights.iter().map(|&weight| weight > 0.0));
    let criterion =
        SplitCriterion { fewest: settings.tree.minimal_cases, ridge: 0.0, is_upward: false };
    let targets = SplitTargets::new(sample, loss.width(), criterion, |example, targets| {
        for (at, weighted) in targets.iter_mut().enumerate() {
            let target = match loss.labels {
                Labels::Classes { of, .. } => f64::from(of[example] == at),
                Labels::Numbers { width, values } => values[example * width + at] - prior[at],
            };
            *weighted = weights[example] * target;
        }
        weights[example]
    });
    let limits = TreeLimits {
        leaves: settings.ensemble.tree_leaves.unwrap_or(LEAVES),
        depth: settings.tree.tilde_maxdepth,

        share: settings.tree.query_sample_probability.unwrap_or(SHARE),
    };
    let values =
        |examples: &[u32]| means(NodeStatistics::of(examples, loss.labels, |it| weights[it]));
    grow(candidates, &targets, limits, &mut random, values)
}

/// What is predicted without any tree.
fn prior(TrainingSet { loss, examples, .. }: &TrainingSet<'_>) -> Vec<f64> {
    means(NodeStatistics::of(examples, loss.labels, |example| loss.weight(example)))
}

/// The share of each class, or the mean of each number.
fn means(NodeStatistics { weight, values, squares, .. }: NodeStatistics) -> Vec<f64> {
    if squares.is_empty() { values.into_iter().map(|it| it / weight).collect() } else { values }
}
