//! Models that add up the leaves of many trees: forests, boosted trees and weighted rules.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::router::EnsembleRouter;
use super::{ModelOutputs, NodeQuery, Tree};
use crate::cover::ProofResult;
use crate::cover::node::NodeJoiner;
use crate::task::language::Target;
use crate::term::Value;

/// The tests that are ranked.
const MOST_RANKED: usize = 100;
/// About 1e-12. Multiples of it add up exactly, as far as 8,192.
const SCORE_UNIT: f64 = 1.0 / (1u64 << 40) as f64;

/// A score for each class or number: the base, plus the values of the leaf reached in each member.
#[derive(Clone, PartialEq, Debug)]
pub struct Ensemble {
    /// How it was learnt, which decides how it is shown.
    pub family: EnsembleKind,
    /// What it predicts.
    pub target: Arc<Target>,
    /// The classes, unless it predicts numbers.
    pub classes: Vec<Value>,
    /// The scores before any member is added.
    pub base: Vec<f64>,
    /// Trees without classes, whose nodes each hold as many values as the base.
    pub members: Vec<Tree>,
    /// What turns scores into predictions.
    pub link: LinkFunction,
    /// Of two classes, one and the probability from which it is predicted. Else the likeliest is.
    pub cutoff: Option<(usize, f64)>,
}

/// A test, and how much it matters to an ensemble.
#[derive(Clone, PartialEq, Debug)]
pub struct TestImportance {
    /// The test, as [`Tree::queries`] gives it.
    pub test: NodeQuery,
    /// Its share of what all the tests gain.
    pub share: f64,
}

impl TestImportance {
    /// The tests that gain most, in that order. A test's gains are added up.
    pub fn by_gain(gains: impl IntoIterator<Item = (NodeQuery, f64)>) -> Vec<TestImportance> {
        let mut totals = IndexMap::<NodeQuery, f64>::new();
        gains.into_iter().for_each(|(test, gain)| *totals.entry(test).or_default() += gain);
        let whole = totals.values().sum::<f64>().max(f64::MIN_POSITIVE);
        totals.sort_by(|_, a, _, b| b.total_cmp(a));
        let ranked = |(test, gain): (NodeQuery, f64)| TestImportance { test, share: gain / whole };
        totals.into_iter().take(MOST_RANKED).map(ranked).collect()
    }
}

impl Ensemble {
    /// Multiplies every score by a factor.
    pub fn scale(&mut self, factor: f64) {
        self.values_mut().for_each(|value| *value *= factor);
    }

    /// The same, but under a softmax its scores either tie exactly or differ clearly.
    ///
    /// Else the last bit of `exp` could choose the class, and that differs between Prolog and SQL.
    pub fn rounded(mut self) -> Ensemble {
        if self.link == LinkFunction::Softmax {
            self.values_mut().for_each(|it| *it = (*it / SCORE_UNIT).round() * SCORE_UNIT + 0.0);
        }
        self
    }

    fn values_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        let nodes = self.members.iter_mut().flat_map(|member| &mut member.nodes);
        nodes.flat_map(|node| &mut node.summary.values).chain(&mut self.base)
    }

    /// Adds the scores of another, which has the same target, classes and link.
    pub fn add(&mut self, other: Ensemble) {
        self.base.iter_mut().zip(other.base).for_each(|(score, more)| *score += more);
        self.members.extend(other.members);
    }

    /// The scores of each of a reader's examples in turn, which are this many.
    pub fn scores(
        &self,
        reader: &mut NodeJoiner,
        total: usize,
        threads: usize,
    ) -> ProofResult<Vec<f64>> {
        let members = self.members.iter().map(|tree| (tree, tree.queries())).collect_vec();
        let (mut scores, mut router) =
            (self.base.repeat(total), EnsembleRouter::new(reader, total));
        router.decide_aggregates(&members, threads);
        for member in &members {
            router.route(member, |leaf, examples| {
                let values = &member.0.nodes[leaf].summary.values;
                for example in examples.members() {
                    let scores = &mut scores[example * self.base.len()..];
                    scores.iter_mut().zip(values).for_each(|(score, value)| *score += value);
                }
            })?;
        }
        Ok(scores)
    }

    /// The predictions that the scores of each example in turn make.
    pub fn outputs(&self, mut scores: Vec<f64>) -> ModelOutputs {
        let width = self.base.len();
        scores.chunks_mut(width).for_each(|row| self.link.apply(row));
        let classed = scores.chunks(width).filter(|_| !self.classes.is_empty());
        let chosen = classed.map(|row| self.choose(row)).collect();
        ModelOutputs { classes: self.classes.clone(), chosen, width, values: scores }
    }

    /// Of classes that tie, the later one wins.
    fn choose(&self, probabilities: &[f64]) -> usize {
        let likeliest = || probabilities.iter().position_max_by(|a, b| a.total_cmp(b));
        match self.cutoff {
            Some((class, least)) if probabilities[class] >= least => class,
            Some((class, _)) => 1 - class,
            None => likeliest().unwrap_or(0),
        }
    }
}

/// A kind of ensemble.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum EnsembleKind {
    /// Trees grown apart, and averaged.
    Forest,
    /// Trees grown in turn, each on the errors that are left.
    Boost,
    /// Members of one test each, which add nothing where it fails.
    Weighted,
}

/// How scores become predictions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LinkFunction {
    /// They are the numbers, or the probabilities.
    Identity,
    /// They are the logarithms of the probabilities, up to a constant.
    Softmax,
}

impl LinkFunction {
    /// Turns one example's scores into its probabilities or numbers.
    pub fn apply(self, scores: &mut [f64]) {
        if self == LinkFunction::Softmax {
            let most = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            scores.iter_mut().for_each(|score| *score = (*score - most).exp());
            let total: f64 = scores.iter().sum();
            scores.iter_mut().for_each(|score| *score /= total);
        }
    }
}
