//! What additive models minimise: the logistic loss for classes, and the squared error for numbers.
//!
//! An example has one score for two classes, the log-odds of the first. Otherwise it has one for
//! each class or number. The scores of all examples lie in one slice, an example after another.

use crate::model::{Labels, LinkFunction};

/// Without a floor, a Newton step from a confident mistake would be endless.
const LEAST_CURVATURE: f64 = 1e-6;
/// The weight that each class is granted before any example is seen, so that no score is infinite.
const PRIOR: f64 = 0.5;

/// The derivatives of one example's weighted loss by one of its scores.
#[derive(Clone, Copy, PartialEq, Default, Debug)]
pub struct GradientPair {
    /// The first.
    pub gradient: f64,
    /// The second.
    pub hessian: f64,
}

/// The loss on some labels.
#[derive(Clone)]
pub struct Loss<'l> {
    /// The labels.
    pub labels: &'l Labels,
    /// What an example of each class weighs. Without, each weighs 1.
    pub class_weights: Option<Vec<f64>>,
    /// What each example's weight is multiplied by, if anything.
    pub example_weights: Option<Vec<f64>>,
}

/// The class weights under which each class among some examples weighs the same, and an example 1
/// on average. Numbers have none.
pub fn balanced(labels: &Labels, examples: &[u32]) -> Option<Vec<f64>> {
    let Labels::Classes { names, of } = labels else { return None };
    let mut counts = vec![0.0; names.len()];
    examples.iter().for_each(|&example| counts[of[example as usize]] += 1.0);
    let share = examples.len() as f64 / counts.iter().filter(|&&count| count > 0.0).count() as f64;
    Some(counts.into_iter().map(|count| if count > 0.0 { share / count } else { 1.0 }).collect())
}

impl Loss<'_> {
    /// The loss under which every example weighs 1.
    pub fn plain(labels: &Labels) -> Loss<'_> {
        Loss { labels, class_weights: None, example_weights: None }
    }

    /// The number of scores that an example has.
    pub fn width(&self) -> usize {
        match self.labels {
            Labels::Classes { names, .. } if names.len() == 2 => 1,
            Labels::Classes { names, .. } => names.len(),
            Labels::Numbers { width, .. } => *width,
        }
    }

    /// The number of examples.
    pub fn examples(&self) -> usize {
        self.labels.examples()
    }

    /// What an example weighs.
    #[inline]
    pub fn weight(&self, example: usize) -> f64 {
        let own = self.example_weights.as_ref().map_or(1.0, |it| it[example]);
        match (self.labels, &self.class_weights) {
            (Labels::Classes { of, .. }, Some(weights)) => own * weights[of[example]],
            _ => own,
        }
    }

    /// The scores that suit some examples best, if all must have the same.
    pub fn base(&self, examples: &[u32]) -> Vec<f64> {
        let examples = examples.iter().map(|&example| example as usize);
        match self.labels {
            Labels::Classes { names, of } => {
                let mut weights = vec![PRIOR; names.len()];
                examples.for_each(|example| weights[of[example]] += self.weight(example));
                let last = weights[names.len() - 1];
                weights[..self.width()].iter().map(|weight| (weight / last).ln()).collect()
            }
            Labels::Numbers { width, values } => {
                let weighted = |it: usize, at: usize| self.weight(it) * values[it * width + at];
                let all: f64 = examples.clone().map(|it| self.weight(it)).sum();
                let sum = |at| examples.clone().map(|it| weighted(it, at)).sum::<f64>();
                (0..*width).map(|at| sum(at) / all.max(f64::MIN_POSITIVE)).collect()
            }
        }
    }

    /// Writes a slope for each of one example's scores.
    #[inline]
    pub fn slopes(&self, example: usize, scores: &[f64], slopes: &mut [GradientPair]) {
        let weight = self.weight(example);
        let logistic = |probability: f64, is_actual: bool| GradientPair {
            gradient: weight * (probability - f64::from(is_actual)),
            hessian: weight * (probability * (1.0 - probability)).max(LEAST_CURVATURE),
        };
        match self.labels {
            Labels::Classes { names, of } if names.len() == 2 => {
                slopes[0] = logistic(1.0 / (1.0 + (-scores[0]).exp()), of[example] == 0);
            }
            Labels::Classes { of, .. } => {
                let total = log_sum_exp(scores);
                for (class, (slope, score)) in slopes.iter_mut().zip(scores).enumerate() {
                    *slope = logistic((score - total).exp(), of[example] == class);
                }
            }
            Labels::Numbers { width, values } => {
                let actual = &values[example * width..];
                for ((slope, score), actual) in slopes.iter_mut().zip(scores).zip(actual) {
                    *slope = GradientPair { gradient: weight * (score - actual), hessian: weight };
                }
            }
        }
    }

    /// The slopes of every score of every example, which are zero except for these examples.
    pub fn all_slopes(&self, examples: &[u32], scores: &[f64]) -> Vec<GradientPair> {
        let (width, mut slopes) = (self.width(), vec![GradientPair::default(); scores.len()]);
        for example in examples.iter().map(|&example| example as usize) {
            let own = example * width..(example + 1) * width;
            self.slopes(example, &scores[own.clone()], &mut slopes[own]);
        }
        slopes
    }

    /// One example's weighted loss: in nats, or half its squared error.
    #[inline]
    pub fn of(&self, example: usize, scores: &[f64]) -> f64 {
        let loss = match self.labels {
            Labels::Classes { names, of } if names.len() == 2 => {
                let against = if of[example] == 0 { -scores[0] } else { scores[0] };
                against.max(0.0) + (-against.abs()).exp().ln_1p()
            }
            Labels::Classes { of, .. } => log_sum_exp(scores) - scores[of[example]],
            Labels::Numbers { width, values } => {
                let pairs = scores.iter().zip(&values[example * width..]);
                pairs.map(|(score, actual)| (score - actual).powi(2) / 2.0).sum()
            }
        };
        self.weight(example) * loss
    }

    /// The sum of some examples' losses, given the scores of all.
    pub fn total(&self, examples: &[u32], scores: &[f64]) -> f64 {
        let width = self.width();
        let loss = |&it: &u32| self.of(it as usize, &scores[it as usize * width..][..width]);
        examples.iter().map(loss).sum()
    }

    /// What turns [widened](Loss::widen) scores into predictions.
    pub fn link(&self) -> LinkFunction {
        match self.labels {
            Labels::Classes { .. } => LinkFunction::Softmax,
            Labels::Numbers { .. } => LinkFunction::Identity,
        }
    }

    /// Scores as an ensemble holds them: one for each class or number. They may be so already.
    pub fn widen(&self, scores: &[f64]) -> Vec<f64> {
        let is_pair = matches!(self.labels, Labels::Classes { names, .. } if names.len() == 2);
        scores.iter().copied().chain((is_pair && scores.len() == 1).then_some(0.0)).collect()
    }
}

fn log_sum_exp(scores: &[f64]) -> f64 {
    let most = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    most + scores.iter().map(|score| (score - most).exp()).sum::<f64>().ln()
}
