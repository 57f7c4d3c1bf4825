//! What to expect of a model on new examples, from the scores of inner folds.

use itertools::Itertools;
use serde_json::Value as Json;

use crate::learn::ReportNote;
use crate::learn::loss::Loss;
use crate::model::{Ensemble, Labels, PredictionScore, Predictions, RegressionErrors, number};

/// Few real tasks have an AUC, an accuracy or an R² as high as this.
const NEARLY_PERFECT: f64 = 0.995;

/// The figures that suit the target.
pub enum Estimate {
    /// Of two classes. Precision is unknown if a sample has changed their shares.
    Ranking {
        auc: f64,
        average_precision: Option<f64>,
    },
    Accuracy(f64),
    Errors {
        r2: f64,
        mae: f64,
    },
}

/// The mean of some numbers, each with its weight.
fn mean(weighted: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let (sum, whole) =
        weighted.fold((0.0, 0.0), |(sum, whole), (it, weight)| (sum + it * weight, whole + weight));
    (whole > 0.0).then(|| sum / whole)
}

impl Estimate {
    /// From each fold's examples and their scores. `rates` has the share of each class that was sampled.
    pub fn of(
        folds: &[(&[u32], Vec<f64>)],
        loss: &Loss<'_>,
        empty: &Ensemble,
        rates: Option<&[f64]>,
    ) -> Option<Estimate> {
        let scored = |(examples, scores): &(&[u32], Vec<f64>)| {
            let mut scores =
                scores.chunks(loss.width()).flat_map(|it| loss.widen(it)).collect_vec();
            let shifts = rates.into_iter().flatten().cycle();
            scores.iter_mut().zip(shifts).for_each(|(score, rate)| *score -= rate.ln());
            Predictions::new(empty.outputs(scores), loss.labels.select(examples)).score()
        };
        let scores = folds.iter().map(scored).collect_vec();
        let matrices = scores
            .iter()
            .filter_map(|it| if let PredictionScore::Classes(it) = it { Some(it) } else { None });
        Some(match loss.labels {
            // Each fold's scores start from its own base rate, so they are ranked apart.
            Labels::Classes { names, .. } if names.len() == 2 => {
                let rankings = matrices.filter_map(|it| Some((it.ranking?, it.total() as f64)));
                let is_fair = rates.is_none_or(|it| (it[0] / it[1] - 1.0).abs() < 0.05);
                Estimate::Ranking {
                    auc: mean(rankings.clone().map(|(it, count)| (it.auc, count)))?,
                    average_precision: mean(
                        rankings.map(|(it, count)| (it.average_precision, count)),
                    )
                    .filter(|_| is_fair),
                }
            }
            Labels::Classes { names, .. } => {
                let recalls = matrices.cartesian_product(0..names.len()).map(|(matrix, class)| {
                    let actual = matrix.actual(class) as f64;
                    (
                        matrix.counts[class][class] as f64 / actual.max(1.0),
                        actual / rates.map_or(1.0, |it| it[class]),
                    )
                });
                Estimate::Accuracy(mean(recalls)?)
            }
            Labels::Numbers { .. } => {
                let errors = RegressionErrors::pooled(&scores);
                let over_targets = |figure: fn(&RegressionErrors) -> Option<f64>| {
                    mean(errors.iter().filter_map(|it| Some((figure(it)?, 1.0))))
                };
                Estimate::Errors { r2: over_targets(|it| it.r2)?, mae: over_targets(|it| it.mae)? }
            }
        })
    }

    /// Each figure, with its key in JSON.
    pub fn figures(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let (first, second) = match *self {
            Estimate::Ranking { auc, average_precision } => {
                (("auc", auc), average_precision.map(|it| ("average_precision", it)))
            }
            Estimate::Accuracy(share) => (("accuracy", share), None),
            Estimate::Errors { r2, mae } => (("r2", r2), Some(("mae", mae))),
        };
        [first].into_iter().chain(second)
    }

    /// It as a line of a report.
    pub fn sentence(&self) -> String {
        let figures = match *self {
            Estimate::Ranking { auc, average_precision: None } => format!("an AUC of {auc:.2}"),
            Estimate::Ranking { auc, average_precision: Some(precision) } => {
                format!("an AUC of {auc:.2} and an average precision of {precision:.2}")
            }
            Estimate::Accuracy(share) => format!("an accuracy of {:.0}%", 100.0 * share),
            Estimate::Errors { r2, mae } => {
                format!(
                    "an R² of {r2:.2} and a mean error of {}",
                    number(format!("{mae:.2e}").parse().unwrap_or(mae))
                )
            }
        };
        let mut sentence = format!("Expect {figures} on new examples.\n");
        if self.figures().next().is_some_and(|(_, figure)| figure >= NEARLY_PERFECT) {
            sentence += "So good a fit may be a leak: make sure that all it reads is known before the target is.\n";
        }
        sentence
    }

    /// That line, and the figures under the key `estimate`.
    pub fn note(&self) -> ReportNote {
        ReportNote { text: self.sentence(), key: "estimate", json: Json::from_iter(self.figures()) }
    }
}
