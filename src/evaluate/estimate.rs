//! What to expect of a model on new examples, from the scores of inner folds.

use itertools::Itertools;
use serde_json::json;

use crate::learn::ReportNote;
use crate::learn::loss::Loss;
use crate::model::{Ensemble, Labels, Predictions};

/// The figure that suits the target.
pub struct Estimate {
    key: &'static str,
    figure: f64,
}

impl Estimate {
    /// From each fold's examples and their scores. `rates` has the share of each class that was sampled.
    pub fn of(
        folds: &[(&[u32], Vec<f64>)],
        loss: &Loss<'_>,
        empty: &Ensemble,
        rates: Option<&[f64]>,
    ) -> Option<Estimate> {
        let predicted = |(examples, scores): &(&[u32], Vec<f64>)| {
            let mut scores =
                scores.chunks(loss.width()).flat_map(|it| loss.widen(it)).collect_vec();
            scores
                .iter_mut()
                .zip(rates.into_iter().flatten().cycle())
                .for_each(|(score, rate)| *score -= rate.ln());
            (empty.outputs(scores), loss.labels.select(examples))
        };
        let each = folds.iter().map(predicted);
        let (key, parts): (_, Vec<[f64; 2]>) = match loss.labels {
            // Each fold's scores start from its own base rate, so they are ranked apart.
            Labels::Classes { names, .. } if names.len() == 2 => {
                let auc = |(outputs, truth): (_, Labels)| {
                    let count = truth.examples() as f64;
                    Some([count * Predictions::new(outputs, truth).auc()?, count])
                };
                ("auc", each.filter_map(auc).collect())
            }
            Labels::Classes { .. } => {
                let hits = each.flat_map(|(outputs, truth)| {
                    let Labels::Classes { of, .. } = truth else {
                        unreachable!("they are classes")
                    };
                    let weight = |class: usize| rates.map_or(1.0, |it| it[class].recip());
                    of.into_iter()
                        .zip(outputs.chosen)
                        .map(move |(a, b)| [weight(a) * f64::from(a == b), weight(a)])
                });
                ("accuracy", hits.collect())
            }
            Labels::Numbers { .. } => {
                let examples = folds.iter().flat_map(|it| it.0).copied().collect_vec();
                let (mean, width) = (loss.base(&examples), loss.width());
                let rows = folds
                    .iter()
                    .flat_map(|(examples, scores)| examples.iter().zip(scores.chunks(width)));
                let losses =
                    rows.map(|(&at, scores)| [scores, &mean].map(|it| loss.of(at as usize, it)));
                ("r2", losses.map(|[left, whole]| [whole - left, whole]).collect())
            }
        };
        let [sum, whole] = [0, 1].map(|at| parts.iter().map(|it| it[at]).sum::<f64>());
        (whole > 0.0).then(|| Estimate { key, figure: sum / whole })
    }

    /// It as a sentence of a report, and under the key `estimate`.
    pub fn note(&self) -> ReportNote {
        let figure = match self.key {
            "auc" => format!("an AUC of {:.2}", self.figure),
            "r2" => format!("an R² of {:.2}", self.figure),
            _ => format!("an accuracy of {:.0}%", 100.0 * self.figure),
        };
        let text = format!("Expect {figure} on new examples.\n");
        ReportNote { text, key: "estimate", json: json!({self.key: self.figure}) }
    }
}
