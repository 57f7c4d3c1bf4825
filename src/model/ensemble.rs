//! Models that add up the leaves of many trees: forests, boosted trees and weighted rules.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::router::EnsembleRouter;
use super::{DecidedGoals, ModelOutputs, NodeQuery, Tree};
use crate::cover::node::{Goals, NodeJoiner, number};
use crate::cover::{BitSet, ProofResult};
use crate::measure::{self, ColumnStore, ParsedGoals};
use crate::tables::Schema;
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
    /// Numbers of the example that are added too, each times its weights.
    pub terms: Vec<LinearTerm>,
    /// What turns scores into predictions.
    pub link: LinkFunction,
    /// Of two classes, one and the probability from which it is predicted. Else the likeliest is.
    pub cutoff: Option<(usize, f64)>,
}

/// A number of the example, and what each unit of it adds to the scores. If it is missing, nothing is added.
#[derive(Clone, PartialEq, Debug)]
pub struct LinearTerm {
    /// The goals whose first answer gives the number. Their variables are numbered as in a test.
    pub goals: Goals,
    /// The variable that holds it.
    pub value: u32,
    /// As many as the base has scores.
    pub weights: Vec<f64>,
}

impl LinearTerm {
    /// Its number on each of a reader's examples, which are this many, by plain proof.
    pub fn prove(&self, reader: &mut NodeJoiner, total: usize) -> ProofResult<DecidedGoals> {
        let (goals, all) = (self.goals.iter().map(Arc::as_ref), Vec::from_iter(0..total as u32));
        let mut values = vec![f64::NAN; total];
        for (example, value) in reader.answers(goals, Some(self.value), &all, true)? {
            values[example as usize] = value.and_then(number).unwrap_or(f64::NAN);
        }
        Ok(DecidedGoals { holds: BitSet::from_flags(values.iter().map(|it| !it.is_nan())), values })
    }

    /// What it says as a table's measure, if it is one.
    pub fn parsed(&self, schema: &Schema) -> Option<ParsedGoals> {
        measure::parse(schema, self.goals.iter().map(Arc::as_ref), Some(self.value))
    }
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
        self.terms.iter_mut().flat_map(|it| &mut it.weights).for_each(|weight| *weight *= factor);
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
        self.terms.extend(other.terms);
    }

    /// The scores of each of a reader's examples in turn, which are this many.
    pub fn scores(
        &self,
        reader: &mut NodeJoiner,
        store: Option<&ColumnStore>,
        total: usize,
        threads: usize,
    ) -> ProofResult<Vec<f64>> {
        let members = self.members.iter().map(|tree| (tree, tree.queries())).collect_vec();
        let (mut scores, mut router) =
            (self.base.repeat(total), EnsembleRouter::new(reader, total));
        let queries = members.iter().flat_map(|member| &member.1);
        let terms = router.decide_on_index(store, queries, &self.terms);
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
        for (term, decided) in self.terms.iter().zip(terms) {
            let DecidedGoals { holds, values } =
                decided.map_or_else(|| term.prove(reader, total), Ok)?;
            for example in holds.members() {
                let scores = scores[example * self.base.len()..].iter_mut().zip(&term.weights);
                scores.for_each(|(score, weight)| *score += weight * values[example]);
            }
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
