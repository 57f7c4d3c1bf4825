//! Random forests (Breiman 2001): each tree has a bootstrap sample, and each node draws its tests.
//!
//! A short run of boosting first decides which refinements are open. After that a tree depends on
//! nothing but its number, so any thread may grow it.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::boost::scout;
use super::candidates::{Choice, Stock};
use super::gain::{Criterion, Pulls};
use super::grow::{Shape, grow, route};
use super::{Lesson, Outcome};
use crate::cover::bits;
use crate::learn::Learnt;
use crate::learn::additive::{RegressionTree, add_scores};
use crate::model::{Family, Labels, Summary};
use crate::task::settings::Share;

/// There are more trees the fewer examples there are, within these bounds.
const TREES: (usize, usize) = (100, 300);
const TREES_TIMES_EXAMPLES: usize = 300_000;
const LEAVES: usize = 512;
const SHARE: Share = Share::SquareRoot;
/// The trees that each thread grows before they are gathered, and their covers freed.
const BATCH: usize = 4;

pub fn learn<'f>(lesson: &'f Lesson<'f>, stock: &Stock<'f>) -> (Learnt, Outcome<()>) {
    let (booster, mut ended) = scout(lesson, stock);
    let (mut stock, total) = (booster.grower.stock, lesson.loss.examples());
    stock.allow(0.0);
    let usual = (TREES_TIMES_EXAMPLES / lesson.examples.len()).clamp(TREES.0, TREES.1);
    let (count, prior) = (lesson.settings.trees.unwrap_or(usual), prior(lesson));
    let mut builder = lesson.builder(Family::Forest, &vec![0.0; prior.len()]);
    let (mut scores, mut scored) =
        (vec![0.0; prior.len() * total], std::mem::take(&mut stock.scored));
    let (mut grown, batch) = (0, BATCH * rayon::current_num_threads());
    while grown < count && ended.is_ok() {
        let numbers = (grown..count.min(grown + batch)).into_par_iter();
        let tree = |number| {
            let mut stock = stock.clone();
            Ok((tree(lesson, &mut stock, &prior, number)?, stock.scored))
        };
        for tree in numbers.map(tree).collect::<Vec<Outcome<_>>>() {
            match tree {
                Ok((tree, more)) => {
                    builder.add(&tree, |it, next| {
                        it.test.conjunction.standing_alone(lesson.target, next)
                    });
                    add_scores(&tree, &route(&tree, total), &mut scores);
                    (scored, grown) = (scored + more, grown + 1);
                }
                Err(fault) => ended = ended.and(Err(fault)),
            }
        }
        (lesson.progress)(grown, count);
    }
    if grown == 0 {
        (scores, builder.ensemble.base) = (prior.repeat(total), prior);
    } else {
        let nodes = builder.ensemble.members.iter_mut().flat_map(|member| &mut member.nodes);
        let values = nodes.flat_map(|node| &mut node.summary.values);
        values.chain(&mut scores).for_each(|value| *value /= grown as f64);
    }
    (lesson.learnt(builder, &scores, scored), ended)
}

fn tree(
    lesson: &Lesson<'_>,
    stock: &mut Stock<'_>,
    prior: &[f64],
    number: usize,
) -> Outcome<RegressionTree<Choice>> {
    let Lesson { loss, settings, examples, .. } = lesson;
    let mut random = ChaCha8Rng::seed_from_u64(lesson.seed);
    random.set_stream(u64::MAX - number as u64);
    let mut weights = vec![0.0; loss.examples()];
    for &example in examples.choose_iter(&mut random).into_iter().flatten().take(examples.len()) {
        weights[example as usize] += loss.weight(example as usize);
    }
    let sample = bits::collect(weights.iter().map(|&weight| weight > 0.0));
    let criterion = Criterion { fewest: settings.minimal_cases, ridge: 0.0, is_upward: false };
    let pulls = Pulls::new(sample, loss.width(), criterion, |example, pulls| {
        for (at, pull) in pulls.iter_mut().enumerate() {
            let target = match loss.labels {
                Labels::Classes { of, .. } => f64::from(of[example] == at),
                Labels::Numbers { width, values } => values[example * width + at] - prior[at],
            };
            *pull = weights[example] * target;
        }
        weights[example]
    });
    let shape = Shape {
        leaves: settings.tree_leaves.unwrap_or(LEAVES),
        depth: settings.tilde_maxdepth,

        share: settings.query_sample_probability.unwrap_or(SHARE),
    };
    let values = |examples: &[u32]| means(Summary::of(examples, loss.labels, |it| weights[it]));
    grow(stock, &pulls, shape, &mut random, values)
}

/// What is predicted without any tree.
fn prior(Lesson { loss, examples, .. }: &Lesson<'_>) -> Vec<f64> {
    means(Summary::of(examples, loss.labels, |example| loss.weight(example)))
}

/// The share of each class, or the mean of each number.
fn means(Summary { weight, values, squares, .. }: Summary) -> Vec<f64> {
    if squares.is_empty() { values.into_iter().map(|it| it / weight).collect() } else { values }
}
