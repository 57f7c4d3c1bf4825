//! What a node knows of the training examples that reach it.

use itertools::Itertools;

use super::Tree;
use crate::model::Labels;
use crate::task::settings::Smoothing;

/// The normal deviate that C4.5 takes for each confidence level. It interpolates between them.
const DEVIATES: [(f64, f64); 9] = [
    (0.0, 100.0),
    (0.001, 3.09),
    (0.005, 2.58),
    (0.01, 2.33),
    (0.05, 1.65),
    (0.1, 1.28),
    (0.2, 0.84),
    (0.4, 0.25),
    (1.0, 0.0),
];

/// The statistics of some weighted examples, such as those that reach a node.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct NodeStatistics {
    /// Their weight, which is their number unless they were given weights.
    pub weight: f64,
    /// The weight of each class, or the mean of each number.
    pub values: Vec<f64>,
    /// The class that is predicted for them, if there are classes.
    pub class: usize,
    /// For each number, the sum of its squared deviations.
    pub squares: Vec<f64>,
}

impl NodeStatistics {
    /// The summary of some examples, with the commonest class, or the last of those that tie.
    pub fn of(examples: &[u32], labels: &Labels, weight: impl Fn(usize) -> f64) -> NodeStatistics {
        let each = examples.iter().map(|&at| (at as usize, weight(at as usize)));
        let weight: f64 = each.clone().fold(0.0, |sum, (_, weight)| sum + weight);
        match labels {
            Labels::Classes { names, of } => {
                let mut values = vec![0.0; names.len()];
                each.for_each(|(example, weight)| values[of[example]] += weight);
                let class = values.iter().position_max_by(|a, b| a.total_cmp(b));
                NodeStatistics { weight, class: class.unwrap_or(0), values, squares: Vec::new() }
            }
            Labels::Numbers { width, values: numbers } => {
                let moments = |target: usize| {
                    let each = each.clone().map(|(at, it)| (numbers[at * width + target], it));
                    // Taken from the first, so that equal numbers have exactly their own mean.
                    let first = each.clone().next().map_or(0.0, |(number, _)| number);
                    let sum: f64 = each.clone().map(|(number, it)| it * (number - first)).sum();
                    let mean = if weight > 0.0 { first + sum / weight } else { first };
                    (mean, each.map(|(number, it)| it * (number - mean).powi(2)).sum::<f64>())
                };
                let (values, squares) = (0..*width).map(moments).unzip();
                NodeStatistics { weight, values, class: 0, squares }
            }
        }
    }

    /// The weight that is not of the predicted class.
    pub fn errors(&self) -> f64 {
        self.weight - self.values[self.class]
    }

    /// C4.5's upper estimate of the errors that it would make as a leaf (Quinlan 1993).
    pub fn estimated_errors(&self, confidence: f64) -> f64 {
        let (n, errors) = (self.weight, self.errors());
        if errors <= 0.0 {
            return if n > 0.0 { n * (1.0 - confidence.powf(1.0 / n)) } else { 0.0 };
        }
        let above = DEVIATES.iter().position(|&(level, _)| confidence <= level).unwrap_or(8).max(1);
        let [(low, from), (high, to)] = [DEVIATES[above - 1], DEVIATES[above]];
        let (z, f) = (from + (to - from) * (confidence - low) / (high - low), n.min(errors + 0.5));
        n * (f + z * z / 2.0 + z * (f * (1.0 - f / n) + z * z / 4.0).sqrt()) / (n + z * z)
    }

    /// The summary of two sets of examples together.
    fn joined(&self, other: &NodeStatistics, has_classes: bool) -> NodeStatistics {
        let (weight, pairs) = (self.weight + other.weight, self.values.iter().zip(&other.values));
        if has_classes {
            let values: Vec<f64> = pairs.map(|(a, b)| a + b).collect();
            let class = values.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0);
            return NodeStatistics { weight, values, class, squares: Vec::new() };
        }
        let share = if weight > 0.0 { other.weight / weight } else { 0.5 };
        let between = pairs.clone().map(|(a, b)| (b - a).powi(2) * self.weight * share);
        let squares = self.squares.iter().zip(&other.squares).zip(between);
        let squares = squares.map(|((a, b), between)| a + b + between).collect();
        let values = pairs.map(|(a, b)| a + share * (b - a)).collect();
        NodeStatistics { weight, values, class: 0, squares }
    }
}

impl Tree {
    /// Makes the summary of each test that of the leaves below it.
    pub(in crate::model) fn sum_up(&mut self) {
        for at in (0..self.nodes.len()).rev() {
            if let Some([yes, no]) = self.nodes[at].split.as_ref().map(|split| split.branches) {
                let [yes, no] = [yes, no].map(|it| &self.nodes[it].summary);
                self.nodes[at].summary = yes.joined(no, !self.classes.is_empty());
            }
        }
    }

    /// C4.5's estimate of the errors in all the leaves, if there are classes.
    pub fn estimated_errors(&self, confidence: f64) -> Option<f64> {
        let errors = self.leaves().map(|leaf| leaf.estimated_errors(confidence));
        (!self.classes.is_empty()).then(|| errors.sum())
    }

    /// The probability of each class at a node.
    pub fn probabilities(&self, node: &NodeStatistics, smoothing: &Smoothing) -> Vec<f64> {
        let root = &self.nodes[0].summary;
        let extra = |class: usize| match smoothing {
            Smoothing::Off => 0.0,
            Smoothing::Laplace => 1.0,
            Smoothing::M(m, prior) if prior.is_empty() => m * root.values[class] / root.weight,
            Smoothing::M(m, prior) => {
                m * prior.iter().find(|it| it.0 == self.classes[class]).map_or(0.0, |it| it.1)
            }
        };
        let weights: Vec<f64> =
            (0..self.classes.len()).map(|it| node.values[it] + extra(it)).collect();
        let total: f64 = weights.iter().sum();
        let share = |class: usize| match total > 0.0 {
            true => weights[class] / total,
            false => f64::from(class == node.class),
        };
        (0..weights.len()).map(share).collect()
    }
}
