//! Penalised linear models over sets of examples, by coordinate descent (Friedman, Hastie and
//! Tibshirani 2010).
//!
//! An example's scores are the intercept plus the weights of the columns that hold it. The solver
//! minimises the training examples' total [`Loss`] plus each weight's [`Penalty`]. It starts from its
//! last solution, so a path of falling penalties costs little more than the last of them.

use multiversion::multiversion;

use super::deadline::is_overdue;
use super::loss::{GradientPair, Loss};
use crate::cover::bits::{BitSet, Bits, WORD};
use crate::engine::Interrupt;
use crate::model::LinkFunction;

/// A step that gains less than this share of the loss without any column ends the descent.
const TOLERANCE: f64 = 1e-6;
const MOST_NEWTON_STEPS: usize = 100;
const MOST_SWEEPS: usize = 50;
/// The steps, of one sweep each, that a fit still takes after an interrupt, so that it has weights.
const LAST_STEPS: usize = 5;
const MOST_HALVINGS: usize = 20;
/// Only so many columns become active at once, or as many as are already. Among similar ones, the
/// first makes the rest needless.
const FEWEST_ENTRANTS: usize = 16;

/// A weight `w` of a column costs `cost * (l1 * |w| + l2 * w * w / 2)`.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Penalty {
    /// The lasso's part, which makes weights zero.
    pub l1: f64,
    /// The ridge's part.
    pub l2: f64,
}

/// A feature that is 1 on some examples and 0 on the rest.
#[derive(Clone, Copy)]
pub struct BinaryFeature<'c> {
    /// Those examples, with room for all of the loss's.
    pub cover: &'c Bits,
    /// What its penalty is multiplied by. It is above zero.
    pub cost: f64,
}

/// A linear model, with the state that refitting it starts from.
#[derive(Clone)]
pub struct ElasticNet<'s> {
    columns: &'s [BinaryFeature<'s>],
    loss: &'s Loss<'s>,
    examples: &'s [u32],
    intercept: Vec<f64>,
    /// For each of an example's scores, the weight of each column.
    weights: Vec<Vec<f64>>,
    scores: Vec<f64>,
    /// For each score, the columns whose weights may move.
    active: Vec<Vec<usize>>,
    /// The columns that may become active.
    eligible: BitSet,
    negligible: f64,
    /// Once it is raised, a fit is only rough, and no more columns are judged.
    pub interrupt: Interrupt,
}

/// The loss near the present model, as a function of one score of each example.
#[derive(Clone)]
struct QuadraticLoss {
    /// Minus the gradients. Like the hessians, they are zero outside the training examples.
    residuals: Vec<f64>,
    hessians: Vec<f64>,
}

impl<'s> ElasticNet<'s> {
    /// The model without any column, for these training examples.
    pub fn new(
        columns: &'s [BinaryFeature<'s>],
        loss: &'s Loss<'s>,
        examples: &'s [u32],
    ) -> ElasticNet<'s> {
        let (intercept, width) = (loss.base(examples), loss.width());
        let scores = intercept.repeat(loss.examples());
        let negligible = TOLERANCE * loss.total(examples, &scores);
        let (weights, active) = (vec![vec![0.0; columns.len()]; width], vec![Vec::new(); width]);
        let eligible = BitSet::range(0..columns.len());
        let interrupt = Interrupt::default();
        ElasticNet {
            columns,
            loss,
            examples,
            intercept,
            weights,
            scores,
            active,
            eligible,
            negligible,
            interrupt,
        }
    }

    /// From now on, lets only these columns have weights.
    pub fn restrict(&mut self, columns: &[usize]) {
        self.eligible.clear();
        columns.iter().for_each(|&column| self.eligible.insert(column));
        let width = self.loss.width();
        for (at, (active, weights)) in self.active.iter_mut().zip(&mut self.weights).enumerate() {
            for column in active.extract_if(.., |it| !self.eligible.contains(*it)) {
                let weight = std::mem::take(&mut weights[column]);
                let holders = self.columns[column].cover.members();
                holders.for_each(|example| self.scores[example * width + at] -= weight);
            }
        }
    }

    /// For each column, what the loss would fall by if it and the intercept alone took a Newton step.
    pub fn expected_gains(&self, l2: f64) -> Vec<f64> {
        let mut expected_gains = vec![0.0; self.columns.len()];
        for QuadraticLoss { residuals, hessians } in self.quadratics() {
            if self.interrupt.is_raised() {
                break;
            }
            let whole = hessians.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            for (gain, BinaryFeature { cover, cost }) in expected_gains.iter_mut().zip(self.columns)
            {
                let (gradient, mass) = (sum_over(cover, &residuals), sum_over(cover, &hessians));
                *gain += gradient * gradient / (mass * (1.0 - mass / whole) + cost * l2) / 2.0;
            }
        }
        expected_gains
    }

    /// The scores of an example that no column holds.
    pub fn intercept(&self) -> &[f64] {
        &self.intercept
    }

    /// What a column adds to each score.
    pub fn weights(&self, column: usize) -> Vec<f64> {
        self.weights.iter().map(|weights| weights[column]).collect()
    }

    /// The columns that have a weight other than zero, in order.
    pub fn support(&self) -> Vec<usize> {
        let is_used = |&at: &usize| self.weights.iter().any(|weights| weights[at] != 0.0);
        (0..self.columns.len()).filter(is_used).collect()
    }

    /// The scores of every example, whether it is trained on or not.
    pub fn scores(&self) -> &[f64] {
        &self.scores
    }

    /// The least `l1` under which no column that is now without a weight would get one.
    pub fn max_l1(&self) -> f64 {
        let each = self.quadratics().into_iter().take_while(|_| !self.interrupt.is_raised());
        let gradients = each.enumerate().flat_map(|(at, it)| self.gradients(at, &it));
        gradients.fold(0.0, |most, (gradient, _)| most.max(gradient))
    }

    /// Moves to the best model under a penalty.
    pub fn solve(&mut self, penalty: Penalty) {
        let (mut is_settled, mut last_steps) = (true, 0..LAST_STEPS);
        for step in 0..MOST_NEWTON_STEPS {
            if self.interrupt.is_raised() && last_steps.next().is_none()
                || is_overdue(&self.interrupt)
            {
                break;
            }
            let quadratics = self.quadratics();
            // Looking at every column costs far more than a step on the active ones.
            let looked_at = quadratics.iter().enumerate().filter(|_| is_settled);
            let entrants: usize = looked_at.map(|(at, it)| self.admit(at, it, penalty)).sum();
            let gain = self.step(quadratics, penalty);
            if step > 0 && is_settled && (entrants == 0 || gain <= self.negligible) {
                break;
            }
            is_settled = gain <= self.negligible;
        }
        for (active, weights) in self.active.iter_mut().zip(&self.weights) {
            active.retain(|&column| weights[column] != 0.0);
        }
    }

    /// One for each score.
    fn quadratics(&self) -> Vec<QuadraticLoss> {
        let (width, room) = (self.loss.width(), self.loss.examples().next_multiple_of(WORD));
        let flat = QuadraticLoss { residuals: vec![0.0; room], hessians: vec![0.0; room] };
        let (mut quadratics, mut slopes) =
            (vec![flat; width], vec![GradientPair::default(); width]);
        // The scores of many classes move at once. Twice the diagonal bounds their whole hessian.
        let bound = if width > 1 && self.loss.link() == LinkFunction::Softmax { 2.0 } else { 1.0 };
        for example in self.examples.iter().map(|&example| example as usize) {
            self.loss.slopes(example, &self.scores[example * width..][..width], &mut slopes);
            for (QuadraticLoss { residuals, hessians }, slope) in quadratics.iter_mut().zip(&slopes)
            {
                (residuals[example], hessians[example]) = (-slope.gradient, bound * slope.hessian);
            }
        }
        quadratics
    }

    /// For each column that is not active, the `l1` below which its weight would move, and its place.
    fn gradients(&self, at: usize, quadratic: &QuadraticLoss) -> Vec<(f64, usize)> {
        let mut idle = self.eligible.clone();
        self.active[at].iter().for_each(|&column| idle.remove(column));
        let gradient =
            |BinaryFeature { cover, cost }| sum_over(cover, &quadratic.residuals).abs() / cost;
        idle.members().map(|column| (gradient(self.columns[column]), column)).collect()
    }

    /// Makes active the columns whose gradients are steepest, and counts them.
    fn admit(&mut self, at: usize, quadratic: &QuadraticLoss, penalty: Penalty) -> usize {
        if is_overdue(&self.interrupt) {
            return 0;
        }
        let mut gradients = self.gradients(at, quadratic);
        gradients.retain(|&(gradient, _)| gradient > penalty.l1);
        if penalty.l1 > 0.0 {
            gradients.sort_by(|a, b| b.0.total_cmp(&a.0));
            gradients.truncate(self.active[at].len().max(FEWEST_ENTRANTS));
        }
        self.active[at].extend(gradients.iter().map(|&(_, column)| column));
        gradients.len()
    }

    /// The changes to the intercept and to the active weights that minimise a quadratic.
    ///
    /// Each column is taken as centred, or it and the intercept would take many sweeps to converge.
    fn descend(&self, at: usize, quadratic: QuadraticLoss, penalty: Penalty) -> (f64, Vec<f64>) {
        if is_overdue(&self.interrupt) {
            return (0.0, Vec::new());
        }
        let (QuadraticLoss { mut residuals, hessians }, active) = (quadratic, &self.active[at]);
        let whole = hessians.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let masses: Vec<f64> =
            active.iter().map(|&it| sum_over(self.columns[it].cover, &hessians)).collect();
        // The residuals leave out what the intercept's change does to them.
        let mut shift = residuals.iter().sum::<f64>() / whole;
        let mut changes = vec![0.0; active.len()];
        for _ in 0..MOST_SWEEPS {
            let mut gain = 0.0;
            for ((&column, &mass), change) in active.iter().zip(&masses).zip(&mut changes) {
                let BinaryFeature { cover, cost } = self.columns[column];
                let curvature = mass * (1.0 - mass / whole);
                if curvature <= TOLERANCE * TOLERANCE * whole {
                    continue;
                }
                let weight = self.weights[at][column] + *change;
                let gradient = sum_over(cover, &residuals) - shift * mass + curvature * weight;
                let shrunk = (gradient.abs() - cost * penalty.l1).max(0.0).copysign(gradient);
                let best = shrunk / (curvature + cost * penalty.l2);
                if best != weight {
                    add_over(cover, weight - best, &hessians, &mut residuals);
                    shift -= (best - weight) * mass / whole;
                    gain += curvature * (best - weight).powi(2) / 2.0;
                    *change = best - self.weights[at][column];
                }
            }
            if gain <= self.negligible / 10.0 || self.interrupt.is_raised() {
                break;
            }
        }
        (shift, changes)
    }

    /// Takes a Newton step, halved until it gains, and gives the gain.
    fn step(&mut self, quadratics: Vec<QuadraticLoss>, penalty: Penalty) -> f64 {
        let descents =
            quadratics.into_iter().enumerate().map(|(at, it)| self.descend(at, it, penalty));
        let (shifts, changes): (Vec<f64>, Vec<Vec<f64>>) = descents.unzip();
        let changes =
            changes.iter().zip(&self.active).enumerate().flat_map(|(at, (changes, active))| {
                active.iter().zip(changes).map(move |(&column, &change)| (at, column, change))
            });
        let changes: Vec<(usize, usize, f64)> = changes.filter(|it| it.2 != 0.0).collect();
        let mut moves = shifts.repeat(self.loss.examples());
        for &(at, column, change) in &changes {
            let holders = self.columns[column].cover.members();
            holders.for_each(|example| moves[example * shifts.len() + at] += change);
        }
        let objective = |scores: &[f64], share: f64| {
            let cost = |&(at, column, change): &(usize, usize, f64)| {
                let size = (self.weights[at][column] + share * change).abs();
                self.columns[column].cost * size * (penalty.l1 + penalty.l2 * size / 2.0)
            };
            self.loss.total(self.examples, scores) + changes.iter().map(cost).sum::<f64>()
        };
        let before = objective(&self.scores, 0.0);
        let attempt = |share: f64| {
            let moved = self.scores.iter().zip(&moves).map(|(score, by)| score + share * by);
            let scores: Vec<f64> = moved.collect();
            let gain = before - objective(&scores, share);
            (gain >= 0.0).then_some((share, scores, gain))
        };
        let shares = std::iter::successors(Some(1.0), |share| Some(share / 2.0));
        let is_due = |&share: &f64| share > 0.1 || !is_overdue(&self.interrupt);
        let Some((share, scores, gain)) =
            shares.take(MOST_HALVINGS).take_while(is_due).find_map(attempt)
        else {
            return 0.0;
        };
        self.scores = scores;
        self.intercept.iter_mut().zip(shifts).for_each(|(score, shift)| *score += share * shift);
        changes.into_iter().for_each(|(at, column, by)| self.weights[at][column] += share * by);
        gain
    }
}

/// Sums are kept apart in this many lanes, on every processor, so that all round alike.
const LANES: usize = 16;

/// A value if the lowest flag is set, and otherwise zero. An `if` would keep loops from vectorising.
#[inline(always)]
fn masked(value: f64, flags: u64) -> f64 {
    f64::from_bits(value.to_bits() & (flags & 1).wrapping_neg())
}

/// The sum of the values at a set's members. There is a value for every bit of its words.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq", "x86_64+avx2"))]
pub fn sum_over(set: &Bits, values: &[f64]) -> f64 {
    let mut sums = [0.0; LANES];
    for (&word, values) in set.words().iter().zip(values.as_chunks::<WORD>().0) {
        if word == 0 {
            continue;
        }
        for (part, values) in values.as_chunks::<LANES>().0.iter().enumerate() {
            let flags = word >> (part * LANES);
            for lane in 0..LANES {
                sums[lane] += masked(values[lane], flags >> lane);
            }
        }
    }
    sums.iter().sum()
}

/// Adds `factor` times each value to its total, at a set's members.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq", "x86_64+avx2"))]
fn add_over(set: &Bits, factor: f64, values: &[f64], totals: &mut [f64]) {
    let (values, totals) = (values.as_chunks::<WORD>().0, totals.as_chunks_mut::<WORD>().0);
    for ((&word, values), totals) in set.words().iter().zip(values).zip(totals) {
        if word == 0 {
            continue;
        }
        for at in 0..WORD {
            totals[at] += masked(factor * values[at], word >> at);
        }
    }
}
