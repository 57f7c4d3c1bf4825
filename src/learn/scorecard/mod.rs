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
mod sample;
mod search;
mod shape;
mod thresholds;

use std::sync::Arc;

use itertools::Itertools;

use super::additive::{EnsembleBuilder, stump};
use super::loss::Loss;
use super::measures::{FeaturePool, FeatureSource, clause_of};
use super::objective::Objective;
use crate::cover::node::Goals;
use crate::engine::Interrupt;
use crate::measure::Ramp;
use crate::model::{
    Ensemble, Labels, Model, NodeStatistics, Rule, RuleSet, Theory, Tree, TreeNode, TreeSplit,
    signs,
};
use list::RuleList;
use points::Points;
pub use sample::{SearchSample, recent};
use search::ShapeSearch;
pub use shape::ValueReader;
use shape::{Cut, Shape};

/// The shares of its cost that a term must gain, from the model that is surest to the fullest.
pub const STRICTNESS: [f64; 3] = [1.0, 0.6, 0.35];
/// The terms of a model for two classes or a number, and for each of many classes.
const SIZE: usize = 10;
const SIZE_A_CLASS: usize = 4;
/// The values that may be read in refining features, for one model.
const REFINEMENT_WORK: usize = 300_000_000;
/// So few terms may stand for plain rules, even if they are lines.
const FEW_TERMS: usize = 4;
/// So may any number of them, if they leave less than this share of the loss.
const EXACT: f64 = 0.15;
/// The nats that doubtful terms must save together, in the surest model. Noise rarely gives so many.
const LEAST_SAVING: f64 = 3.0;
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

impl ScorecardLimits {
    /// Those of a model that a person is to read.
    pub fn usual(objective: &Objective<'_>) -> ScorecardLimits {
        let size = match objective.loss.labels.classes().len() {
            0..=2 => SIZE * objective.loss.width(),
            many => SIZE_A_CLASS * many,
        };
        // A list predicts the commonest class of each rule.
        let may_be_plain = objective.cutoff.is_none() && objective.loss.class_weights.is_none();
        ScorecardLimits { size, may_be_plain, work: REFINEMENT_WORK }
    }
}

/// The scorecards of some training examples.
pub struct ScorecardPath {
    /// One for each [strictness](STRICTNESS).
    pub cards: Vec<Scorecard>,
    /// Whether the surest has only terms that are far beyond doubt, or none.
    pub is_sharp: bool,
    /// The features that were among the best at some step, with those of the cards first.
    pub telling: Vec<u32>,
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
    let is_sharp = points.is_sharp();
    let sharp = points.only_sharp();
    if !is_sharp && points.surplus() - sharp.surplus() < LEAST_SAVING {
        (cards[0], cost, is_logical) = (sharp.scorecard(), sharp.cost(), sharp.is_mostly_rules());
    }
    let total = |card: &Scorecard, search: &mut ShapeSearch<'_, '_>| {
        loss.total(training, &card.scores(loss.examples(), &mut |it| search.values(it)))
    };
    let left = total(&cards[0], &mut search);
    let is_exact = left < EXACT * total(&Points::new(loss, training).scorecard(), &mut search);
    let has_few = (1..=FEW_TERMS).contains(&cards[0].terms.len());
    if limits.may_be_plain && (is_logical || is_exact || has_few) {
        let length = left + cost + PLAIN_BONUS;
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
    let used = cards.iter().flat_map(Scorecard::features).collect_vec();
    let telling = used.into_iter().chain(search.telling).unique().collect();
    ScorecardPath { is_sharp: is_sharp || cards[0].is_plain(), cards, telling }
}

impl Scorecard {
    /// Whether it is a list of plain rules.
    pub fn is_plain(&self) -> bool {
        !self.rules.is_empty()
    }

    /// The cuts of its rules.
    pub fn cuts(&self) -> impl Iterator<Item = &Cut> {
        let cuts = self.terms.iter().filter_map(|it| it.shape.cuts());
        cuts.chain(self.rules.iter().map(|it| &it.0)).flatten()
    }

    fn features(&self) -> impl Iterator<Item = u32> {
        let line = |term: &Term| if let Shape::Line(it, _) = term.shape { Some(it) } else { None };
        self.cuts().map(|it| it.feature).chain(self.terms.iter().filter_map(line))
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

    /// In a dated task, its lines stop at the greatest values of some examples. Later ones may be
    /// far greater, as a date always is, and nothing says that a line holds there.
    pub fn bounded(
        mut self,
        source: &FeatureSource,
        examples: &[u32],
        read: ValueReader<'_>,
    ) -> Scorecard {
        let is_dated = source.store.as_ref().is_some_and(|it| it.schema.as_of().is_some());
        for term in self.terms.iter_mut().filter(|_| is_dated) {
            if let Shape::Line(feature, Ramp { high: high @ None, .. }) = &mut term.shape {
                let values = read(*feature);
                let most = examples.iter().map(|&it| values[it as usize]).fold(f64::NAN, f64::max);
                // A share can be no greater.
                *high = Some(most).filter(|&it| it.is_finite() && it != 1.0);
            }
        }
        self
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

    /// It as Prolog goals, given an ensemble that has no members yet.
    pub fn model(
        &self,
        pool: &FeaturePool<'_>,
        empty: Ensemble,
        loss: &Loss<'_>,
        read: ValueReader<'_>,
    ) -> Model {
        if !self.is_plain() {
            return Model::Ensemble(self.ensemble(pool, empty, loss, read));
        }
        if let Some(rules) = self.theory(pool, &empty, loss, read) {
            return Model::Rules(rules);
        }
        let (mut left, mut nodes) = (Vec::from_iter(0..loss.examples() as u32), Vec::new());
        let node = |examples: &[u32], split| TreeNode {
            summary: NodeStatistics::of(examples, loss.labels, |_| 1.0),
            split,
        };
        for (cuts, _) in &self.rules {
            let (covered, branches) =
                (shape::covered(cuts, &left, read), [nodes.len() + 1, nodes.len() + 2]);
            let test = goals(pool, cuts, &mut (empty.target.head.args.len() as u32));
            nodes.extend([node(&left, Some(TreeSplit { test, branches })), node(&covered, None)]);
            left.retain(|it| covered.binary_search(it).is_err());
        }
        nodes.push(node(&left, None));
        Model::List(Tree::new(Arc::clone(&empty.target), empty.classes, &nodes))
    }

    /// Its plain rules as a theory, whose order is of no account, if all of them predict the positives.
    fn theory(
        &self,
        pool: &FeaturePool<'_>,
        empty: &Ensemble,
        loss: &Loss<'_>,
        read: ValueReader<'_>,
    ) -> Option<RuleSet> {
        let Labels::Classes { of, .. } = loss.labels else { return None };
        let counts = |examples: &[u32]| {
            let positives = examples.iter().filter(|&&it| of[it as usize] == 0).count();
            (positives, examples.len() - positives)
        };
        let (all, head) = (Vec::from_iter(0..of.len() as u32), &empty.target.head);
        let (mut left, mut rules, mut covers) = (all.clone(), Vec::new(), Vec::new());
        for ((cuts, _), number) in self.rules.iter().zip(1..) {
            let covered = shape::covered(cuts, &all, read);
            let (positives, negatives) = counts(&shape::covered(cuts, &left, read));
            if empty.classes != signs() || positives <= negatives {
                return None;
            }
            let mut next = head.args.len() as u32;
            let body = goals(pool, cuts, &mut next);
            rules.push(Rule { number, clause: clause_of(head, &body, next) });
            covers.push(counts(&covered));
            left.retain(|it| covered.binary_search(it).is_err());
        }
        let uncovered = counts(&left);
        (uncovered.0 < uncovered.1).then_some(RuleSet {
            theory: Theory { rules },
            covers,
            uncovered,
        })
    }

    /// Its points, the weightiest first, in an ensemble that has no members yet.
    pub fn ensemble(
        &self,
        pool: &FeaturePool<'_>,
        empty: Ensemble,
        loss: &Loss<'_>,
        read: ValueReader<'_>,
    ) -> Ensemble {
        let all = Vec::from_iter(0..loss.examples() as u32);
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
                Shape::Rule(cuts) => builder.add(
                    &stump(cuts.clone(), gain, weights, passed, all.len() as f64),
                    |cuts, next| goals(pool, cuts, next),
                ),
                Shape::Line(number, ramp) => builder.ensemble.terms.push(pool.source.term(
                    &pool.features[*number as usize].feature,
                    ramp,
                    loss.widen(&weights),
                )),
            }
        }
        builder.finish().0
    }
}

/// Some cuts as a conjunction, whose new variables start at `next`.
fn goals(pool: &FeaturePool<'_>, cuts: &[Cut], next: &mut u32) -> Goals {
    let test = |cut: &Cut| {
        pool.source.test(
            &pool.features[cut.feature as usize].feature,
            cut.side,
            cut.threshold,
            true,
            next,
        )
    };
    cuts.iter().flat_map(test).collect()
}
