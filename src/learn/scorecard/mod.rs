//! Scorecards: a few rules and straight lines whose points add up, or a few plain rules.
//!
//! A `search` finds the `shape` that best explains some residuals, among a pool's features and
//! their refinements. `points` adds such shapes to a `regression` and then takes the weakest out
//! again, and `list` covers the examples with them. A shape stays if what it gains in likelihood
//! is more than it takes to name it among its rivals (Rissanen 1978), so noise gives none.

mod histogram;
mod list;
mod points;
mod regression;
mod search;
mod shape;
mod thresholds;

use std::sync::Arc;

use itertools::Itertools;

use super::additive::{EnsembleBuilder, stump};
use super::loss::Loss;
use super::measures::FeaturePool;
use crate::cover::node::Goals;
use crate::engine::Interrupt;
use crate::model::{Ensemble, Model, NodeStatistics, Tree, TreeNode, TreeSplit};
use list::RuleList;
use points::Points;
use search::ShapeSearch;
pub use shape::ValueReader;
use shape::{Cut, Shape};

/// The shares of its cost that a term must gain, from the model that is surest to the fullest.
pub const STRICTNESS: [f64; 3] = [1.0, 0.6, 0.35];
/// Plain rules are easier to read, so they may take this many more nats than points do.
const PLAIN_BONUS: f64 = 2.0;

/// A shape, and what each unit of it adds to one of the scores.
#[derive(Clone, PartialEq, Debug)]
struct Term {
    shape: Shape,
    output: usize,
    weight: f64,
}

/// A model over the features of a pool.
#[derive(Clone, PartialEq, Debug)]
pub struct Scorecard {
    /// The scores before any term, or of an example that no plain rule covers.
    base: Vec<f64>,
    terms: Vec<Term>,
    /// Plain rules, each with its scores. The first that holds decides.
    rules: Vec<(Vec<Cut>, Vec<f64>)>,
}

/// What a scorecard may be like.
#[derive(Clone, Copy)]
pub struct ScorecardLimits {
    /// The most terms or rules.
    pub size: usize,
    /// Whether it may be a list of plain rules.
    pub may_be_plain: bool,
    /// The work that refining features may take.
    pub work: usize,
}

/// The scorecards of some training examples.
pub struct ScorecardPath {
    /// One for each [strictness](STRICTNESS).
    pub cards: Vec<Scorecard>,
    /// The features that were open to them: the seeds, and the refinements that these examples led to.
    pub features: Vec<u32>,
}

/// Learns from some of a pool's examples. An interrupt gives the scorecards so far.
pub fn learn(
    pool: &mut FeaturePool<'_>,
    loss: &Loss<'_>,
    training: &[u32],
    limits: ScorecardLimits,
    interrupt: &Interrupt,
) -> ScorecardPath {
    let mut search = ShapeSearch::new(pool, limits.work, interrupt);
    let mut points = Points::new(loss, training);
    points.grow(&mut search, limits.size);
    let (mut cards, mut cost, mut is_logical) = (Vec::new(), 0.0, false);
    for strictness in STRICTNESS.into_iter().rev() {
        points.prune(limits.size, strictness, interrupt);
        cards.insert(0, points.scorecard());
        (cost, is_logical) = (points.cost(), points.is_mostly_rules());
    }
    if limits.may_be_plain && is_logical {
        let total = |card: &Scorecard, search: &mut ShapeSearch<'_, '_>| {
            loss.total(training, &card.scores(loss.examples(), &mut |it| search.values(it)))
        };
        let length = total(&cards[0], &mut search) + cost + PLAIN_BONUS;
        for class in RuleList::described(loss) {
            let Some(list) = RuleList::learn(&mut search, loss, training, class, limits.size)
            else {
                continue;
            };
            let card = list.scorecard(&mut |it| search.values(it));
            if total(&card, &mut search) + list.cost <= length {
                cards[0] = card;
                break;
            }
        }
    }
    ScorecardPath { cards, features: search.into_features() }
}

impl Scorecard {
    /// The number of its terms or rules.
    pub fn size(&self) -> usize {
        self.terms.len() + self.rules.len()
    }

    /// The scores of each of this many examples in turn.
    pub fn scores(&self, examples: usize, read: ValueReader<'_>) -> Vec<f64> {
        let (width, all) = (self.base.len(), Vec::from_iter(0..examples as u32));
        let mut scores = self.base.repeat(examples);
        for Term { shape, output, weight } in &self.terms {
            let values = shape.values(&all, read);
            scores[*output..]
                .iter_mut()
                .step_by(width)
                .zip(values)
                .for_each(|(score, value)| *score += weight * value);
        }
        for (cuts, own) in self.rules.iter().rev() {
            for example in shape::covered(cuts, &all, read) {
                scores[example as usize * width..][..width].copy_from_slice(own);
            }
        }
        scores
    }

    /// The same shapes, with round thresholds and with weights that are fitted to these examples.
    pub fn finished(&self, loss: &Loss<'_>, examples: &[u32], read: ValueReader<'_>) -> Scorecard {
        if self.rules.is_empty() {
            return Points::refitted(self, loss, examples, read);
        }
        let mut list =
            RuleList::of(self.rules.iter().map(|it| it.0.clone()).collect(), loss, examples);
        list.tune(read);
        list.scorecard(read)
    }

    /// It as Prolog goals. Points go in an ensemble that has no members yet.
    pub fn model(
        &self,
        pool: &FeaturePool<'_>,
        empty: Ensemble,
        loss: &Loss<'_>,
        read: ValueReader<'_>,
    ) -> Model {
        let all = Vec::from_iter(0..loss.examples() as u32);
        let feature = |number: u32| &pool.features[number as usize].feature;
        let goals = |cuts: &Vec<Cut>, next: &mut u32| -> Goals {
            cuts.iter()
                .flat_map(|it| {
                    pool.source.test(feature(it.feature), it.side, it.threshold, true, next)
                })
                .collect()
        };
        if !self.rules.is_empty() {
            let (mut left, mut nodes, next) =
                (all, Vec::new(), empty.target.head.args.len() as u32);
            let node = |examples: &[u32], split| TreeNode {
                summary: NodeStatistics::of(examples, loss.labels, |_| 1.0),
                split,
            };
            for (cuts, _) in &self.rules {
                let (covered, branches) =
                    (shape::covered(cuts, &left, read), [nodes.len() + 1, nodes.len() + 2]);
                nodes.extend([
                    node(&left, Some(TreeSplit { test: goals(cuts, &mut { next }), branches })),
                    node(&covered, None),
                ]);
                left.retain(|it| covered.binary_search(it).is_err());
            }
            nodes.push(node(&left, None));
            return Model::List(Tree::new(Arc::clone(&empty.target), empty.classes, &nodes));
        }
        let mut builder = EnsembleBuilder::new(loss, empty, &self.base);
        let spread = |term: &Term, read: ValueReader<'_>| {
            let values = term.shape.values(&all, read);
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            (
                term.weight.abs() * values.iter().map(|it| (it - mean).powi(2)).sum::<f64>().sqrt(),
                values.iter().sum::<f64>(),
            )
        };
        let terms = self.terms.iter().map(|it| (it, spread(it, read)));
        for (term, (gain, passed)) in
            terms.sorted_by(|a, b| a.0.output.cmp(&b.0.output).then(b.1.0.total_cmp(&a.1.0)))
        {
            let weights = (0..self.base.len())
                .map(|at| if at == term.output { term.weight } else { 0.0 })
                .collect_vec();
            match &term.shape {
                Shape::Rule(cuts) => builder
                    .add(&stump(cuts.clone(), gain, weights, passed, all.len() as f64), goals),
                Shape::Line(number, ramp) => builder.ensemble.terms.push(pool.source.term(
                    feature(*number),
                    ramp,
                    loss.widen(&weights),
                )),
            }
        }
        Model::Ensemble(builder.finish().0)
    }
}
