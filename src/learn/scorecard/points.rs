//! Terms whose points add up: forward selection, a round of exchanges, and backward elimination.

use itertools::Itertools;

use super::histogram::Residuals;
use super::regression::{FittedTerm, Gain, Regression};
use super::search::{Effort, ShapeSearch, merit};
use super::shape::{Shape, ValueReader};
use super::thresholds::{rounded_within, tuned};
use super::{STRICTNESS, Scorecard, Term};
use crate::engine::Interrupt;
use crate::learn::loss::Loss;
use crate::measure::Ramp;
use crate::model::Labels;

/// The terms beyond the limit that are added, so that those which later ones outdo can go.
const SPARE: usize = 3;
/// No score gets more than this many times its share of the terms.
const MOST_SHARES: usize = 3;
/// One search in this many is thorough, unless the others find nothing.
const THOROUGH: usize = 3;
/// This many rules have their thresholds tuned before a term is chosen, if they gain this share of
/// what the best term does, and this many nats.
const TUNED: usize = 3;
const NEAR: f64 = 0.8;
const SHARP: f64 = 20.0;
/// A term is sharp if it gains this many times its cost.
const SHARP_MULTIPLE: f64 = 3.0;
/// The rounds after which sharp terms are chosen again.
const EARLY_EXCHANGES: [usize; 2] = [1, 3];
/// The rounds in which the scores of many classes are fitted to each other.
const SWEEPS: usize = 4;

/// A regression for each score.
#[derive(Clone)]
pub struct Points<'a> {
    training: &'a [u32],
    outputs: Vec<Regression>,
    /// Among many classes, the exponential of each score of each example.
    odds: Vec<Vec<f64>>,
}

impl<'a> Points<'a> {
    /// A model with no terms.
    pub fn new(loss: &Loss<'_>, training: &'a [u32]) -> Points<'a> {
        let examples = || training.iter().map(|&it| it as usize);
        let output = |(at, base): (usize, f64)| {
            let (is_logistic, targets) = match loss.labels {
                Labels::Classes { of, .. } => {
                    (true, examples().map(|it| f64::from(of[it] == at)).collect())
                }
                Labels::Numbers { width, values } => {
                    (false, examples().map(|it| values[it * width + at]).collect())
                }
            };
            Regression::new(
                is_logistic,
                targets,
                examples().map(|it| loss.weight(it)).collect(),
                base,
            )
        };
        let outputs = loss.base(training).into_iter().enumerate().map(output).collect_vec();
        let are_rivals = outputs.len() > 1 && outputs[0].is_logistic;
        let odds = outputs
            .iter()
            .filter(|_| are_rivals)
            .map(|it| vec![it.intercept.exp(); training.len()])
            .collect();
        Points { training, outputs, odds }
    }

    /// Fits one score, given the others, and then lets `change` alter it.
    fn with_fitted<T>(&mut self, output: usize, change: impl FnOnce(&mut Regression) -> T) -> T {
        let regression = &mut self.outputs[output];
        if !self.odds.is_empty() {
            regression.offsets.fill(1e-300);
            for (_, odds) in self.odds.iter().enumerate().filter(|it| it.0 != output) {
                regression.offsets.iter_mut().zip(odds).for_each(|(sum, odds)| *sum += odds);
            }
            regression.offsets.iter_mut().for_each(|it| *it = -it.ln());
        }
        regression.refit();
        let result = change(regression);
        if let Some(odds) = self.odds.get_mut(output) {
            odds.iter_mut()
                .zip(&regression.scores)
                .for_each(|(odds, score)| *odds = score.min(600.0).exp());
        }
        result
    }

    fn settle(&mut self) {
        let sweeps = if self.odds.is_empty() { 1 } else { SWEEPS };
        (0..sweeps * self.outputs.len())
            .for_each(|at| self.with_fitted(at % self.outputs.len(), |_| ()));
    }

    fn size(&self) -> usize {
        self.outputs.iter().map(|it| it.terms.len()).sum()
    }

    /// What it takes to name its terms.
    pub fn cost(&self) -> f64 {
        self.outputs.iter().flat_map(|it| &it.terms).map(|it| it.cost).sum()
    }

    /// What its terms gain together, less their cost.
    pub fn surplus(&self) -> f64 {
        self.outputs.iter().map(Regression::gain_of_all).sum::<f64>() - self.cost()
    }

    /// Whether rules, and not lines, do most of its work.
    pub fn is_mostly_rules(&self) -> bool {
        let strengths = self.outputs.iter().flat_map(|it| it.terms.iter().zip(it.strengths()));
        let signed = |(term, strength): (&FittedTerm, f64)| {
            if let Shape::Rule(_) = term.shape { strength } else { -strength }
        };
        strengths.map(signed).sum::<f64>() > 0.0
    }

    /// Whether every term gains several times its cost, as where the examples follow exact rules.
    pub fn is_sharp(&self) -> bool {
        self.outputs.iter().all(|it| doubtful(it).is_empty())
    }

    /// The model with only such terms.
    pub fn only_sharp(&self) -> Points<'a> {
        let mut sharp = self.clone();
        for output in &mut sharp.outputs {
            doubtful(output).into_iter().rev().for_each(|at| _ = output.remove(at));
        }
        sharp.settle();
        sharp
    }

    /// Adds terms until there are a few more than `most`, and then tries another in the place of each.
    pub fn grow(&mut self, search: &mut ShapeSearch<'_, '_>, most: usize) {
        let (training, mut open) = (self.training, Vec::from_iter(0..self.outputs.len()));
        // A class that is easily told apart would take the room of all the others, at a cubic cost.
        let rounds = (MOST_SHARES * (most + SPARE)).div_ceil(self.outputs.len());
        for round in 0..rounds {
            if open.is_empty() || self.size() >= most + SPARE || search.interrupt.is_raised() {
                break;
            }
            open.retain(|&output| {
                self.with_fitted(output, |it| {
                    let mut add = |effort| add_best(it, training, search, (output, effort), None);
                    round % THOROUGH > 0 && add(Effort::Likely) || add(Effort::Thorough)
                })
            });
            // The first terms were chosen amid much variance. Left rough, they call for others to mend them.
            let is_of_number = matches!(&self.outputs[..], [only] if !only.is_logistic);
            if EARLY_EXCHANGES.contains(&round) && is_of_number && self.is_sharp() {
                self.exchange(search);
            }
        }
        self.exchange(search);
    }

    /// Tries another term in the place of each.
    fn exchange(&mut self, search: &mut ShapeSearch<'_, '_>) {
        let training = self.training;
        for output in 0..self.outputs.len() {
            for _ in 0..self.outputs[output].terms.len() {
                if search.interrupt.is_raised() {
                    return;
                }
                let old = self.outputs[output].remove(0);
                self.with_fitted(output, |it| {
                    add_best(it, training, search, (output, Effort::Known), Some(old))
                });
            }
        }
    }

    /// Takes out the weakest terms, until `most` are left and each gains this share of its cost.
    pub fn prune(&mut self, most: usize, strictness: f64, interrupt: &Interrupt) {
        self.settle();
        loop {
            let is_full = self.size() > most;
            let margin = |strength: f64, cost: f64| {
                if is_full { merit(strength, cost) } else { strength - cost * strictness }
            };
            let terms = self.outputs.iter().enumerate().flat_map(|(output, it)| {
                it.strengths()
                    .zip(&it.terms)
                    .enumerate()
                    .map(move |(at, (strength, term))| (margin(strength, term.cost), output, at))
            });
            let weakest = terms
                .sorted_by(|a, b| a.0.total_cmp(&b.0))
                .take(if interrupt.is_raised() { 1 } else { 3 });
            let without = |(_, output, at): (f64, usize, usize)| {
                let mut without = self.outputs[output].clone();
                let term = without.remove(at);
                without.refit();
                let Gain { likelihood, evidence, .. } = without.gain(&term);
                (margin(if is_full { likelihood } else { evidence }, term.cost), output, without)
            };
            // Wald's test is near enough that a term which passes it by far need not be tried.
            let doubted =
                weakest.filter(|it| is_full || it.0 < 10.0 || !self.outputs[it.1].is_logistic);
            match doubted.map(without).min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((margin, output, without)) if is_full || margin < 0.0 => {
                    self.outputs[output] = without;
                    self.with_fitted(output, |_| ());
                }
                _ => return self.settle(),
            }
        }
    }

    /// The model so far.
    pub fn scorecard(&self) -> Scorecard {
        let terms = self.outputs.iter().enumerate().flat_map(|(output, it)| {
            it.terms.iter().map(move |it| Term {
                shape: it.shape.clone(),
                output,
                weight: it.weight,
            })
        });
        Scorecard {
            base: self.outputs.iter().map(|it| it.intercept).collect(),
            terms: terms.collect(),
            rules: Vec::new(),
        }
    }

    /// A scorecard fitted to some examples, with numbers that a person can use.
    pub fn refitted(
        card: &Scorecard,
        loss: &Loss<'_>,
        examples: &[u32],
        read: ValueReader<'_>,
    ) -> Scorecard {
        let mut points = Points::new(loss, examples);
        for (output, &base) in points.outputs.iter_mut().zip(&card.base) {
            output.scores.fill(base);
            output.intercept = base;
        }
        for Term { shape, output, weight } in &card.terms {
            let shape = with_round_ramp(shape.clone(), examples, read);
            let values = shape.values(examples, read);
            points.outputs[*output]
                .push(FittedTerm { weight: *weight, ..FittedTerm::new(shape, 0.0, values) });
        }
        points.settle();
        for output in 0..points.outputs.len() {
            points.with_fitted(output, |regression| {
                for _ in 0..regression.terms.len() {
                    let term = regression.remove(0);
                    let term = with_tuned_cuts(term, regression, examples, read);
                    regression.push(term);
                }
            });
        }
        points.settle();
        let mut card = points.scorecard();
        // The ridge lets a strong term gain by being taken twice.
        for term in std::mem::take(&mut card.terms) {
            let is_same = |it: &&mut Term| it.output == term.output && it.shape == term.shape;
            match card.terms.iter_mut().find(is_same) {
                Some(earlier) => earlier.weight += term.weight,
                None => card.terms.push(term),
            }
        }
        card.terms
            .iter_mut()
            .for_each(|it| it.weight = rounded_within(it.weight, it.weight.abs() / 1000.0));
        card
    }
}

/// The places of the terms that are not sharp.
fn doubtful(regression: &Regression) -> Vec<usize> {
    let terms = regression.terms.iter().zip(regression.strengths());
    terms.positions(|(term, strength)| strength < SHARP_MULTIPLE * term.cost).collect()
}

/// Adds the best of a few shapes and of an `old` term, if any is worth it.
fn add_best(
    regression: &mut Regression,
    training: &[u32],
    search: &mut ShapeSearch<'_, '_>,
    output: (usize, Effort),
    old: Option<FittedTerm>,
) -> bool {
    let slopes = regression
        .gradients
        .iter()
        .zip(&regression.hessians)
        .map(|(&gradient, &hessian)| [gradient, hessian]);
    let rules = regression.terms.iter().filter_map(|it| it.shape.cuts().cloned()).collect_vec();
    let shapes = search.shortlist(&Residuals::new(training, slopes), output, &rules);
    let term = |shape: Shape| {
        let shape = shape.centred(training, &mut |it| search.values(it));
        let values = shape.values(training, &mut |it| search.values(it));
        FittedTerm::new(shape.clone(), search.cost(&shape), values)
    };
    let terms = old.into_iter().chain(shapes.into_iter().map(term));
    let merit = |(gain, term): &(Gain, FittedTerm)| -merit(gain.likelihood, term.cost);
    let ranked =
        terms.map(|it| (regression.gain(&it), it)).sorted_by(|a, b| merit(a).total_cmp(&merit(b)));
    let mut terms = ranked.collect_vec();
    // At the edge of a bin, a sharp rule would lose to a steep line that only imitates it.
    let least = terms.first().map_or(0.0, |it| NEAR * it.0.likelihood).max(SHARP);
    let is_tunable = |term: &FittedTerm| {
        term.shape.cuts().is_some_and(|cuts| cuts.iter().any(|&it| search.has_many_cuts(it)))
    };
    let rules = terms.iter_mut().filter(|it| is_tunable(&it.1) && it.0.likelihood > least);
    for (gain, term) in rules.take(TUNED).collect_vec() {
        let weighted = FittedTerm { weight: gain.weight, ..term.clone() };
        let tuned = with_tuned_cuts(weighted, regression, training, &mut |it| search.values(it));
        let tuned_gain = regression.gain(&tuned);
        if tuned_gain.likelihood > gain.likelihood {
            (*gain, *term) = (tuned_gain, tuned);
        }
    }
    terms.retain(|(gain, term)| gain.evidence >= STRICTNESS[STRICTNESS.len() - 1] * term.cost);
    terms.sort_by(|a, b| merit(a).total_cmp(&merit(b)));
    let Some(term) = simplest(terms, regression) else { return false };
    let is_rule = matches!(term.shape, Shape::Rule(_));
    regression.push(FittedTerm { weight: 0.0, ..term });
    regression.refit();
    if is_rule {
        // Left at the edge of a bin, a threshold would call for more rules to mend it.
        let term = regression.remove(regression.terms.len() - 1);
        let term = with_tuned_cuts(term, regression, training, &mut |it| search.values(it));
        regression.push(term);
        regression.refit();
    }
    true
}

/// The best of some ranked terms. Of a number, two simple terms that add up may explain more than
/// the best conjunction, which would then need many more to mend it.
fn simplest(terms: Vec<(Gain, FittedTerm)>, regression: &Regression) -> Option<FittedTerm> {
    let is_simple = |term: &FittedTerm| term.shape.cuts().is_none_or(|it| it.len() == 1);
    let mut terms = terms.into_iter().map(|it| it.1);
    let best = terms.next()?;
    if regression.is_logistic || is_simple(&best) {
        return Some(best);
    }
    let mut others = terms.filter(is_simple);
    let Some(first) = others.next() else { return Some(best) };
    let with = |regression: &Regression, term: &FittedTerm| {
        let mut larger = regression.clone();
        larger.push(FittedTerm { weight: 0.0, ..term.clone() });
        larger.refit();
        larger
    };
    let (joint, one) =
        (with(regression, &best).gain_of_all() - best.cost, with(regression, &first));
    let second = others.map(|it| (one.gain(&it).likelihood - it.cost, it));
    let adds_up = second.max_by(|a, b| a.0.total_cmp(&b.0)).is_some_and(|(_, second)| {
        with(&one, &second).gain_of_all() - first.cost - second.cost > joint
    });
    Some(if adds_up { first } else { best })
}

/// A rule with the best thresholds for its weight, in a regression that lacks it.
fn with_tuned_cuts(
    term: FittedTerm,
    regression: &Regression,
    examples: &[u32],
    read: ValueReader<'_>,
) -> FittedTerm {
    let Shape::Rule(cuts) = &term.shape else { return term };
    let mut changes = vec![0.0; examples.last().map_or(0, |&it| it as usize + 1)];
    for (at, &example) in examples.iter().enumerate() {
        changes[example as usize] = regression.loss(at, term.weight) - regression.loss(at, 0.0);
    }
    let shape = Shape::Rule(tuned(cuts, examples, &|it| changes[it as usize], read));
    FittedTerm { values: shape.values(examples, read), shape, ..term }
}

/// A line whose bounds and centre have no more digits than its spread calls for.
fn with_round_ramp(shape: Shape, examples: &[u32], read: ValueReader<'_>) -> Shape {
    let Shape::Line(feature, ramp) = shape else { return shape };
    let values = shape.values(examples, read);
    let spread = (values.iter().map(|it| it * it).sum::<f64>() / values.len() as f64).sqrt();
    let round = |number: f64| rounded_within(number, spread / 2.0);
    let bounded =
        Shape::Line(feature, Ramp { low: ramp.low.map(round), high: ramp.high.map(round), ..ramp });
    let Shape::Line(_, ramp) = bounded.centred(examples, read) else {
        unreachable!("it is a line")
    };
    Shape::Line(feature, Ramp { centre: rounded_within(ramp.centre, spread / 4.0), ..ramp })
}
