//! How predictions of classes or of numbers compare with the truth.

use itertools::Itertools;
use serde::Serialize;

use super::{BinaryConfusion, Labels, NodeStatistics, signs};
use crate::measure::words::rounded;
use crate::term::Value;

/// The names by which a class is known to be the one of interest.
const POSITIVE: [&str; 4] = ["pos", "positive", "yes", "true"];

/// Predictions beside the truth.
#[derive(Clone, PartialEq, Debug)]
pub enum PredictionScore {
    /// Of classes.
    Classes(ConfusionMatrix),
    /// Of numbers: for each that is predicted, the true and the predicted value of each example.
    Numbers(Vec<Vec<[f64; 2]>>),
}

impl PredictionScore {
    /// Compares predictions with labels. Each is an example's number, its class if the labels are
    /// classes, and its numbers if they are numbers.
    pub(super) fn new<'a>(
        labels: &Labels,
        predictions: impl Iterator<Item = (usize, usize, &'a [f64])> + Clone,
    ) -> PredictionScore {
        match labels {
            Labels::Classes { names, of } => {
                let mut counts = vec![vec![0; names.len()]; names.len()];
                predictions.for_each(|(example, class, _)| counts[of[example]][class] += 1);
                PredictionScore::Classes(ConfusionMatrix {
                    classes: names.clone(),
                    counts,
                    ranking: None,
                })
            }
            Labels::Numbers { width, values } => {
                let pairs = |target: usize| {
                    predictions
                        .clone()
                        .map(move |(at, _, row)| [values[at * width + target], row[target]])
                };
                PredictionScore::Numbers(
                    (0..*width).map(|target| pairs(target).collect()).collect(),
                )
            }
        }
    }

    /// The number of examples.
    pub fn examples(&self) -> usize {
        match self {
            PredictionScore::Classes(matrix) => matrix.total(),
            PredictionScore::Numbers(targets) => targets[0].len(),
        }
    }

    /// The share of examples that are classified rightly, unless there are none or it is of numbers.
    pub fn accuracy(&self) -> Option<f64> {
        if let PredictionScore::Classes(matrix) = self { matrix.accuracy() } else { None }
    }

    /// Of two classes, the positive one against the other.
    pub fn confusion(&self) -> Option<BinaryConfusion> {
        let PredictionScore::Classes(matrix) = self else { return None };
        matrix.positive().map(|class| matrix.against_rest(class))
    }

    /// What the true labels are like.
    pub fn labels(&self) -> NodeStatistics {
        let weight = self.examples() as f64;
        let values = match self {
            PredictionScore::Classes(it) => {
                (0..it.classes.len()).map(|at| it.actual(at) as f64).collect()
            }
            PredictionScore::Numbers(targets) => targets
                .iter()
                .map(|pairs| pairs.iter().map(|it| it[0]).sum::<f64>() / weight)
                .collect(),
        };
        NodeStatistics { weight, values, ..NodeStatistics::default() }
    }

    /// The figures that suit the target, such as `R² 0.731, mean absolute error 2.45`.
    pub fn summary(&self) -> String {
        let figures = match self {
            PredictionScore::Classes(matrix) => {
                let accuracy = matrix.accuracy().zip(matrix.majority()).map(|(own, usual)| {
                    format!(
                        "accuracy {:.1}% ({:.1}% for the commonest class)",
                        100.0 * own,
                        100.0 * usual
                    )
                });
                let ranking = matrix.ranking.map(|it| {
                    format!("AUC {:.3}, average precision {:.3}", it.auc, it.average_precision)
                });
                vec![ranking, accuracy]
            }
            PredictionScore::Numbers(targets) => {
                let errors = targets.iter().map(|it| RegressionErrors::of(it));
                let said = |it: RegressionErrors| {
                    [
                        it.r2.map(|it| format!("R² {it:.3}")),
                        it.mae.map(|it| format!("mean absolute error {}", rounded(it, 3))),
                    ]
                };
                errors.flat_map(said).collect()
            }
        };
        figures.into_iter().flatten().join(", ")
    }

    /// Adds the predictions on other examples of the same data set.
    pub fn pool(mut self, other: PredictionScore) -> PredictionScore {
        match (&mut self, other) {
            (PredictionScore::Classes(ours), PredictionScore::Classes(theirs)) => {
                let pairs = ours.counts.iter_mut().flatten().zip(theirs.counts.iter().flatten());
                pairs.for_each(|(count, more)| *count += more);
                ours.ranking = None;
            }
            (PredictionScore::Numbers(ours), PredictionScore::Numbers(theirs)) => {
                ours.iter_mut().zip(theirs).for_each(|(pairs, more)| pairs.extend(more));
            }
            _ => unreachable!("a data set has one kind of label"),
        }
        self
    }
}

impl From<BinaryConfusion> for PredictionScore {
    fn from(confusion: BinaryConfusion) -> PredictionScore {
        let [tp, fp, fn_, tn] = confusion.counts();
        PredictionScore::Classes(ConfusionMatrix {
            classes: signs().into(),
            counts: vec![vec![tp, fn_], vec![fp, tn]],
            ranking: None,
        })
    }
}

/// A confusion matrix for any number of classes.
#[derive(Clone, Debug)]
pub struct ConfusionMatrix {
    /// The classes.
    pub classes: Vec<Value>,
    /// For each true class, the examples predicted to be of each.
    pub counts: Vec<Vec<usize>>,
    /// Of two classes, how well the examples were ranked, if their probabilities were at hand.
    pub ranking: Option<RankingScore>,
}

/// Two matrices are the same if their counts are, whether or not either has a ranking.
impl PartialEq for ConfusionMatrix {
    fn eq(&self, other: &ConfusionMatrix) -> bool {
        (&self.classes, &self.counts) == (&other.classes, &other.counts)
    }
}

/// How far positives score above negatives.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct RankingScore {
    /// The chance that a positive scores above a negative, a tie counting as half.
    pub auc: f64,
    /// The mean, over the positives, of the share of positives among what scores as high.
    pub average_precision: f64,
}

impl RankingScore {
    /// That of some scores, each with whether it is a positive's, if both kinds are among them.
    pub fn of(mut scored: Vec<(f64, bool)>) -> Option<RankingScore> {
        scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let (mut wins, mut precisions, mut positives, mut negatives) = (0.0, 0.0, 0.0, 0.0);
        for tied in scored.chunk_by(|a, b| a.0 == b.0) {
            let hits = tied.iter().filter(|it| it.1).count() as f64;
            let misses = tied.len() as f64 - hits;
            wins += misses * (positives + hits / 2.0);
            (positives, negatives) = (positives + hits, negatives + misses);
            precisions += hits * positives / (positives + negatives);
        }
        (positives * negatives > 0.0).then(|| RankingScore {
            auc: wins / (positives * negatives),
            average_precision: precisions / positives,
        })
    }
}

impl ConfusionMatrix {
    /// The examples that truly are of a class.
    pub fn actual(&self, class: usize) -> usize {
        self.counts[class].iter().sum()
    }

    /// The examples that are predicted to be of a class.
    pub fn predicted(&self, class: usize) -> usize {
        self.counts.iter().map(|row| row[class]).sum()
    }

    /// All the examples.
    pub fn total(&self) -> usize {
        self.counts.iter().flatten().sum()
    }

    fn share(&self, count: usize) -> Option<f64> {
        (self.total() > 0).then(|| count as f64 / self.total() as f64)
    }

    /// The share of examples that are predicted rightly.
    pub fn accuracy(&self) -> Option<f64> {
        self.share((0..self.classes.len()).map(|class| self.counts[class][class]).sum())
    }

    /// The share of the commonest class.
    pub fn majority(&self) -> Option<f64> {
        self.share((0..self.classes.len()).map(|class| self.actual(class)).max()?)
    }

    /// Cramér's V: 0 if predictions are independent of the truth, and 1 if they determine it.
    pub fn cramer(&self) -> Option<f64> {
        let (total, classes) = (self.total() as f64, 0..self.classes.len());
        let predicted: Vec<usize> = classes.clone().map(|class| self.predicted(class)).collect();
        let row = |class: usize| {
            let actual = self.actual(class) as f64;
            let expected =
                predicted.iter().map(move |&predicted| actual * predicted as f64 / total);
            let cells = expected.zip(&self.counts[class]).filter(|&(expected, _)| expected > 0.0);
            cells.map(|(expected, &count)| (count as f64 - expected).powi(2) / expected)
        };
        let chi_squared: f64 = classes.clone().flat_map(row).sum();
        Some((chi_squared / (total * (classes.len() as f64 - 1.0))).sqrt())
            .filter(|v| v.is_finite())
    }

    /// One class against the rest.
    pub fn against_rest(&self, class: usize) -> BinaryConfusion {
        let true_positives = self.counts[class][class];
        let false_positives = self.predicted(class) - true_positives;
        let false_negatives = self.actual(class) - true_positives;
        let true_negatives = self.total() - self.actual(class) - false_positives;
        BinaryConfusion { true_positives, false_positives, false_negatives, true_negatives }
    }

    /// The place of its [`positive_class`].
    pub fn positive(&self) -> Option<usize> {
        positive_class(&self.classes)
    }
}

/// Of two classes, the one whose name says that it is positive, or else the first.
pub fn positive_class(classes: &[Value]) -> Option<usize> {
    let is_positive = |class: &Value| {
        let name = class.term().as_atom().map_or("", |name| name.as_str());
        POSITIVE.contains(&name)
    };
    match classes[..] {
        [no, yes] if [no, yes].map(|it| it.term().as_int()) == [Some(0), Some(1)] => Some(1),
        [_, _] => classes.iter().position(is_positive).or(Some(0)),
        _ => None,
    }
}

/// The errors in predictions of a number. A figure that is undefined is absent.
#[derive(Clone, Copy, PartialEq, Debug, Serialize)]
pub struct RegressionErrors {
    /// The squared error, over that of always predicting the mean.
    pub relative_error: Option<f64>,
    /// One less that: the share of the variance that is explained.
    pub r2: Option<f64>,
    /// The correlation of predictions with the truth.
    pub pearson: Option<f64>,
    /// The mean absolute error.
    pub mae: Option<f64>,
    /// The root of the mean squared error.
    pub rmse: Option<f64>,
}

impl RegressionErrors {
    /// The errors in pairs of a true and a predicted value.
    pub fn of(pairs: &[[f64; 2]]) -> RegressionErrors {
        RegressionErrors::of_models(&[pairs])
    }

    /// The errors in each number, over the predictions of several models.
    pub fn pooled(scores: &[PredictionScore]) -> Vec<RegressionErrors> {
        let models = scores.iter().filter_map(|score| match score {
            PredictionScore::Numbers(targets) => Some(targets),
            PredictionScore::Classes(_) => None,
        });
        let target = |at: usize| models.clone().map(|it| &it[at][..]).collect::<Vec<_>>();
        let width = models.clone().next().map_or(0, Vec::len);
        (0..width).map(|at| RegressionErrors::of_models(&target(at))).collect()
    }

    /// The correlation is taken about each model's own means, since in cross-validation a model's
    /// level falls as that of its test set rises.
    fn of_models(models: &[&[[f64; 2]]]) -> RegressionErrors {
        let mean = |pairs: &[[f64; 2]], of: fn(f64, f64) -> f64| {
            pairs.iter().map(|&[actual, predicted]| of(actual, predicted)).sum::<f64>()
                / pairs.len() as f64
        };
        let all = models.concat();
        let within = Vec::from_iter(models.iter().flat_map(|it| centred(it)));
        let squared = mean(&all, |a, p| (a - p).powi(2));
        let scale = mean(&within, |a, _| a * a).sqrt() * mean(&within, |_, p| p * p).sqrt();
        let defined = |figure: f64| figure.is_finite().then_some(figure);
        let relative_error = defined(squared / mean(&centred(&all), |a, _| a * a));
        RegressionErrors {
            relative_error,
            r2: relative_error.map(|it| 1.0 - it),
            pearson: defined(mean(&within, |a, p| a * p) / scale),
            mae: defined(mean(&all, |a, p| (a - p).abs())),
            rmse: defined(squared.sqrt()),
        }
    }
}

/// Pairs less their means.
fn centred(pairs: &[[f64; 2]]) -> Vec<[f64; 2]> {
    // Taken from the first pair, so that equal values have a spread of exactly 0.
    let first = pairs.first().copied().unwrap_or_default();
    let [actual, predicted] = [0, 1].map(|at| {
        first[at] + pairs.iter().map(|it| it[at] - first[at]).sum::<f64>() / pairs.len() as f64
    });
    pairs.iter().map(|[a, p]| [a - actual, p - predicted]).collect()
}
