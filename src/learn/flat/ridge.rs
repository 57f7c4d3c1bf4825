//! An additive model: a step function of every feature, under a ridge penalty.
//!
//! A feature's function is the sum of a step at each of its thresholds and a slope. The slopes let
//! amounts add up, and the steps bend them. It is fitted by Newton's method, with each step found
//! by conjugate gradients, so a pass costs no more than the table has unusual values.

use std::ops::Range;

use itertools::izip;

use super::bins::{BinThreshold, BinnedColumn};
use super::{BinnedTable, FeatureSubset, FeatureTest, StagedFit, TableModel};
use crate::engine::Interrupt;
use crate::learn::additive::{RegressionNode, RegressionTree};
use crate::learn::features::Inequality;
use crate::learn::loss::Loss;
use crate::model::LinkFunction;

/// Each stage divides the penalty by this.
const FALL: f64 = 2.5;
/// A feature's steps together are expected to be no larger than this many of another's.
const MOST_STEPS: f64 = 8.0;
/// The penalty on the intercept, over that on the other coefficients.
const INTERCEPT: f64 = 0.01;
const MOST_NEWTON_STEPS: usize = 8;
const MOST_ITERATIONS: usize = 30;
const MOST_HALVINGS: usize = 10;
/// A Newton step that gains less than this share of the objective is the last.
const TOLERANCE: f64 = 1e-3;

/// One feature's part of the design. Each function is centred, and scaled by its expected size.
struct StepFunctionBasis<'a> {
    feature: u32,
    bins: &'a BinnedColumn,
    /// The places of its coefficients, one for each bin. The first, in the place of the bin of
    /// missing values, is the slope's. Each other is that of the step up to its bin.
    places: Range<usize>,
    /// The share of the examples in each bin.
    shares: Vec<f64>,
    /// The scale of the function of each coefficient.
    scales: Vec<f64>,
    /// The standardised value of each bin.
    levels: Vec<f64>,
}

impl<'a> StepFunctionBasis<'a> {
    fn new(table: &'a BinnedTable, feature: u32, first: usize) -> StepFunctionBasis<'a> {
        let bins = &table.columns[feature as usize];
        let shares = bins.shares();
        let mut scales = vec![table.chance(feature, FeatureSubset::Simple).sqrt()];
        let (mut below, crowding) = (0.0, (MOST_STEPS / (bins.count() - 2) as f64).min(1.0));
        for share in &shares[..shares.len() - 1] {
            below += share;
            let spread = (below * (1.0 - below)).max(0.0).sqrt();
            scales.push(if spread > 1e-6 { (crowding / spread).sqrt() } else { 0.0 });
        }
        StepFunctionBasis {
            feature,
            bins,
            places: first..first + bins.count(),
            shares,
            scales,
            levels: bins.levels(),
        }
    }

    /// The variance of its slope's function, and that of all its steps'.
    fn variances(&self) -> [f64; 2] {
        let below = self.shares.iter().scan(0.0, |sum, share| {
            *sum += share;
            Some(*sum)
        });
        let steps =
            self.scales[1..].iter().zip(below).map(|(it, below)| it * it * below * (1.0 - below));
        [self.scales[0].powi(2), steps.sum()]
    }

    /// Writes the function's value on each bin.
    fn evaluate(&self, coefficients: &[f64], values: &mut Vec<f64>) {
        let own = &coefficients[self.places.clone()];
        let (slope, mut height) = (own[0] * self.scales[0], 0.0);
        values.clear();
        values.push(0.0);
        for (coefficient, scale, level) in izip!(own, &self.scales, &self.levels).skip(1) {
            height += coefficient * scale;
            values.push(height + slope * level);
        }
        let mean = dot(values, &self.shares);
        values.iter_mut().for_each(|value| *value -= mean);
    }
}

/// The functions of all the features. The last coefficient is the intercept.
pub struct DesignMatrix<'a> {
    terms: Vec<StepFunctionBasis<'a>>,
    size: usize,
    /// What the first penalty is multiplied by.
    caution: f64,
}

impl<'a> DesignMatrix<'a> {
    pub fn new(table: &'a BinnedTable, subset: FeatureSubset, telling: &[u32]) -> DesignMatrix<'a> {
        let (mut terms, mut size) = (Vec::new(), 0);
        for feature in table.groups(subset, telling).concat() {
            size = terms.push_mut(StepFunctionBasis::new(table, feature, size)).places.end;
        }
        // Slopes and steps are expected to matter alike, and the scores to vary by about 1.
        let totals = [0, 1].map(|part| terms.iter().map(|it| it.variances()[part]).sum::<f64>());
        for (at, scale) in terms.iter_mut().flat_map(|term| term.scales.iter_mut().enumerate()) {
            *scale /= (2.0 * totals[at.min(1)]).sqrt().max(f64::MIN_POSITIVE);
        }
        // Features that were picked for their fit seem better than they are.
        let caution = if telling.is_empty() { 1.0 } else { FALL.powi(3) };
        DesignMatrix { terms, size: size + 1, caution }
    }

    /// What some coefficients add to a score of each of this many examples.
    fn scores(&self, coefficients: &[f64], examples: usize) -> Vec<f64> {
        let (mut scores, mut values) = (vec![0.0; examples], Vec::new());
        let mut common = coefficients[self.size - 1] / INTERCEPT.sqrt();
        for term in &self.terms {
            term.evaluate(coefficients, &mut values);
            let usual = values[usize::from(term.bins.usual)];
            common += usual;
            for (&example, &bin) in term.bins.others.iter().zip(&term.bins.bins) {
                scores[example as usize] += values[usize::from(bin)] - usual;
            }
        }
        scores.iter_mut().for_each(|score| *score += common);
        scores
    }

    /// The transpose of that: each function's sum over the examples, weighted by these amounts.
    fn transposed(&self, amounts: &[f64]) -> Vec<f64> {
        let (mut transposed, whole) = (vec![0.0; self.size], amounts.iter().sum::<f64>());
        transposed[self.size - 1] = whole / INTERCEPT.sqrt();
        for term in &self.terms {
            let own = &mut transposed[term.places.clone()];
            for (&example, &bin) in term.bins.others.iter().zip(&term.bins.bins) {
                own[usize::from(bin)] += amounts[example as usize];
            }
            own[usize::from(term.bins.usual)] = whole - own.iter().sum::<f64>();
            own.iter_mut().zip(&term.shares).for_each(|(sum, share)| *sum -= whole * share);
            let (slope, mut above) = (dot(own, &term.levels), 0.0);
            for (sum, scale) in own.iter_mut().zip(&term.scales).skip(1).rev() {
                above += *sum;
                *sum = above * scale;
            }
            own[0] = slope * term.scales[0];
        }
        transposed
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(totals: &mut [f64], factor: f64, values: &[f64]) {
    totals.iter_mut().zip(values).for_each(|(total, value)| *total += factor * value);
}

/// The model under ever lighter penalties.
pub struct RidgePath<'a> {
    design: &'a DesignMatrix<'a>,
    loss: &'a Loss<'a>,
    training: &'a [u32],
    /// Those of each score.
    coefficients: Vec<Vec<f64>>,
    scores: Vec<f64>,
    penalty: f64,
}

impl<'a> RidgePath<'a> {
    pub fn new(
        design: &'a DesignMatrix<'a>,
        loss: &'a Loss<'a>,
        training: &'a [u32],
    ) -> RidgePath<'a> {
        let coefficients = vec![vec![0.0; design.size]; loss.width()];
        let scores = loss.base(training).repeat(loss.examples());
        // Scores of classes vary by more than their noise, and numbers need not.
        let penalty =
            if loss.link() == LinkFunction::Softmax { 1.0 } else { 16.0 } * design.caution;
        RidgePath { design, loss, training, coefficients, scores, penalty }
    }

    /// The change to one score's coefficients that minimises the objective's quadratic, roughly.
    fn direction(&self, at: usize, interrupt: &Interrupt) -> Vec<f64> {
        let (width, examples) = (self.loss.width(), self.loss.examples());
        let slopes = self.loss.all_slopes(self.training, &self.scores).into_iter().skip(at);
        let (descents, hessians): (Vec<f64>, Vec<f64>) =
            slopes.step_by(width).map(|it| (-it.gradient, it.hessian)).unzip();
        let mut residual = self.design.transposed(&descents);
        add(&mut residual, -self.penalty, &self.coefficients[at]);
        let (mut change, mut search) = (vec![0.0; residual.len()], residual.clone());
        let mut norm = dot(&residual, &residual);
        let enough = norm * TOLERANCE;
        for _ in 0..MOST_ITERATIONS {
            if norm <= enough || interrupt.is_raised() {
                break;
            }
            let mut moved = self.design.scores(&search, examples);
            moved.iter_mut().zip(&hessians).for_each(|(score, hessian)| *score *= hessian);
            let mut curved = self.design.transposed(&moved);
            add(&mut curved, self.penalty, &search);
            let length = norm / dot(&search, &curved);
            add(&mut change, length, &search);
            add(&mut residual, -length, &curved);
            let before = std::mem::replace(&mut norm, dot(&residual, &residual));
            search
                .iter_mut()
                .zip(&residual)
                .for_each(|(it, left)| *it = left + *it * norm / before);
        }
        change
    }

    /// Takes a Newton step on one score, halved until it gains. Gives the share that it gains.
    fn step(&mut self, at: usize, interrupt: &Interrupt) -> f64 {
        let objective = |scores: &[f64], coefficients: &[f64]| {
            self.loss.total(self.training, scores)
                + self.penalty * dot(coefficients, coefficients) / 2.0
        };
        let (change, before) =
            (self.direction(at, interrupt), objective(&self.scores, &self.coefficients[at]));
        let moves = self.design.scores(&change, self.loss.examples());
        for share in (0..MOST_HALVINGS).map(|halvings| 0.5f64.powi(halvings as i32)) {
            let (mut scores, mut coefficients) =
                (self.scores.clone(), self.coefficients[at].clone());
            let own = scores.iter_mut().skip(at).step_by(self.loss.width());
            own.zip(&moves).for_each(|(score, by)| *score += share * by);
            add(&mut coefficients, share, &change);
            let gain = before - objective(&scores, &coefficients);
            if gain > 0.0 {
                (self.scores, self.coefficients[at]) = (scores, coefficients);
                return gain / before;
            }
        }
        0.0
    }

    /// One feature's function, as a tree that halves its bins.
    fn tree(&self, term: &StepFunctionBasis<'_>, base: &mut [f64]) -> RegressionTree<FeatureTest> {
        let mut tables = vec![Vec::new(); self.coefficients.len()];
        tables.iter_mut().zip(&self.coefficients).for_each(|(it, own)| term.evaluate(own, it));
        let squares = tables.iter().flat_map(|it| it.iter().zip(&term.shares));
        let mut gain: f64 = squares.map(|(value, share)| share * value * value).sum();
        let leaf = |bin: usize| RegressionNode::Leaf {
            examples: (term.shares[bin] * self.loss.examples() as f64).round(),
            values: tables.iter().map(|it| it[bin] - it[usize::from(term.bins.usual)]).collect(),
        };
        base.iter_mut()
            .zip(&tables)
            .for_each(|(score, it)| *score += it[usize::from(term.bins.usual)]);
        let first = usize::from(term.shares[0] == 0.0);
        let (mut nodes, mut spans) = (Vec::new(), vec![(first, term.bins.count())]);
        while let Some(&(low, end)) = spans.get(nodes.len()) {
            if end - low == 1 {
                nodes.push(leaf(low));
                continue;
            }
            // A missing value fails every test, so it is parted from the lowest number last.
            let middle = low.midpoint(end).max(2);
            let (side, branches) = match (low, end) {
                (0, 2) => (Inequality::Below, [(1, 2), (0, 1)]),
                _ => (Inequality::AtLeast, [(middle, end), (low, middle)]),
            };
            let test = FeatureTest {
                feature: term.feature,
                cut: BinThreshold { side, bin: middle as u8 },
            };
            let (gain, next) = (std::mem::take(&mut gain), spans.len());
            nodes.push(RegressionNode::Split { test, gain, branches: [next, next + 1] });
            spans.extend(branches);
        }
        nodes
    }
}

impl StagedFit for RidgePath<'_> {
    fn advance(&mut self, interrupt: &Interrupt) {
        for _ in 0..MOST_NEWTON_STEPS {
            let scores = (0..self.loss.width()).take_while(|_| !interrupt.is_raised());
            if scores.map(|at| self.step(at, interrupt)).sum::<f64>() <= TOLERANCE {
                break;
            }
        }
        self.penalty /= FALL;
    }

    fn scores(&self) -> &[f64] {
        &self.scores
    }

    fn size(&self) -> usize {
        self.design.terms.len()
    }

    fn model(&self) -> TableModel {
        let intercepts = self.coefficients.iter().map(|it| it[it.len() - 1] / INTERCEPT.sqrt());
        let mut base = self.loss.base(self.training);
        base.iter_mut().zip(intercepts).for_each(|(score, intercept)| *score += intercept);
        let trees = self.design.terms.iter().map(|term| self.tree(term, &mut base)).collect();
        TableModel { base, trees }
    }
}
