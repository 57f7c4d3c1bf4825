//! The figures of an experiment. One that is undefined is absent.

use itertools::Itertools;
use serde::Serialize;
use statrs::statistics::Statistics;

use super::significance::{mean, spread};
use super::{CvResults, PairedTest, SplitGroup, SplitResult};
use crate::model::{BinaryConfusion, PredictionScore, Predictions, RegressionErrors};

/// How good some predictions are.
///
/// With more than two classes, a rate is the mean of each class against the rest. With several
/// numbers to predict, an error is the mean of theirs.
#[derive(Clone, Copy, PartialEq, Debug, Default, Serialize)]
pub struct Metrics {
    /// The share that are right.
    pub accuracy: Option<f64>,
    /// The share of the commonest class: the accuracy of always predicting that.
    pub majority: Option<f64>,
    /// The share of predicted positives that are positive.
    pub precision: Option<f64>,
    /// The share of positives that are predicted to be.
    pub recall: Option<f64>,
    /// The area under the ROC curve.
    pub auc: Option<f64>,
    /// Of two classes, the mean of the precision at each positive.
    pub average_precision: Option<f64>,
    /// The share of negatives that are predicted to be positive.
    pub commission: Option<f64>,
    /// The share of positives that are predicted to be negative.
    pub omission: Option<f64>,
    /// The root of the mean squared error.
    pub rmse: Option<f64>,
    /// The same, for always predicting the mean.
    pub baseline_rmse: Option<f64>,
    /// The share of the variance that is explained.
    pub r2: Option<f64>,
    /// The mean absolute error.
    pub mae: Option<f64>,
    /// The correlation of predictions with the truth.
    pub pearson: Option<f64>,
}

impl Metrics {
    /// Those of some predictions.
    pub fn of(predictions: &Predictions) -> Metrics {
        match predictions.score() {
            PredictionScore::Classes(matrix) => {
                let classes = matrix.positive().map_or(0..matrix.classes.len(), |it| it..it + 1);
                let tables = classes.map(|class| matrix.against_rest(class)).collect_vec();
                let rate = |of: fn(BinaryConfusion) -> Option<f64>| {
                    mean(&tables.iter().copied().filter_map(of).collect_vec())
                };
                Metrics {
                    accuracy: matrix.accuracy(),
                    majority: matrix.majority(),
                    precision: rate(BinaryConfusion::precision),
                    recall: rate(BinaryConfusion::recall),
                    auc: predictions.auc(),
                    average_precision: matrix.ranking.map(|it| it.average_precision),
                    commission: rate(BinaryConfusion::commission),
                    omission: rate(BinaryConfusion::omission),
                    ..Metrics::default()
                }
            }
            PredictionScore::Numbers(targets) => {
                let each = |of: fn(&[[f64; 2]]) -> Option<f64>| {
                    mean(&targets.iter().map(|pairs| of(pairs)).collect::<Option<Vec<_>>>()?)
                };
                Metrics {
                    rmse: each(|pairs| RegressionErrors::of(pairs).rmse),
                    baseline_rmse: each(|it| Some(it.iter().map(|it| it[0]).population_std_dev())),
                    r2: each(|pairs| RegressionErrors::of(pairs).r2),
                    mae: each(|pairs| RegressionErrors::of(pairs).mae),
                    pearson: each(|pairs| RegressionErrors::of(pairs).pearson),
                    ..Metrics::default()
                }
            }
        }
    }

    /// What learners are compared by: the accuracy, or else the RMSE.
    pub fn score(&self) -> Option<f64> {
        self.accuracy.or(self.rmse)
    }
}

/// How one learner did in one stage.
pub struct LearnerSummary<'r> {
    /// The learner.
    pub name: &'r str,
    /// Its finished runs, each with its own figures.
    pub runs: Vec<(&'r SplitResult, Metrics)>,
    /// The predictions of all those.
    pub pooled: Option<Predictions>,
    /// Their figures. The AUC, the average precision and the correlation compare only predictions of one run.
    pub figures: Metrics,
}

impl LearnerSummary<'_> {
    /// The standard deviation of the runs' scores.
    pub fn spread(&self) -> Option<f64> {
        spread(&self.runs.iter().filter_map(|(_, figures)| figures.score()).collect_vec())
    }

    /// The mean and the standard deviation of the seconds that learning took.
    pub fn seconds(&self) -> [Option<f64>; 2] {
        let seconds = self.runs.iter().map(|(run, _)| run.seconds).collect_vec();
        [mean(&seconds), spread(&seconds)]
    }

    /// The mean number of rules or leaves.
    pub fn size(&self) -> Option<f64> {
        mean(&self.runs.iter().map(|(run, _)| run.size as f64).collect_vec())
    }

    /// Tests this one's scores less another's, on the splits that both have finished.
    pub fn against(&self, other: &LearnerSummary<'_>, stage: &SplitGroup) -> PairedTest {
        let pairs = self.runs.iter().merge_join_by(&other.runs, |a, b| a.0.split.cmp(&b.0.split));
        let differences = pairs
            .filter_map(|pair| pair.both().and_then(|(a, b)| Some(a.1.score()? - b.1.score()?)));
        PairedTest::of(&differences.collect_vec(), stage.overlap)
    }

    /// A number that is higher the better it did.
    pub fn merit(&self) -> f64 {
        self.figures.accuracy.or(self.figures.rmse.map(|error| -error)).unwrap_or(f64::NEG_INFINITY)
    }
}

impl CvResults {
    /// How each learner did in a stage.
    pub fn summaries(&self, stage: &SplitGroup) -> Vec<LearnerSummary<'_>> {
        let summary = |(contestant, name)| {
            let is_its = |run: &&SplitResult| {
                run.contestant == contestant && stage.splits.contains(&run.split)
            };
            let runs = self.runs.iter().filter(is_its);
            let runs = runs.map(|run| (run, Metrics::of(&run.predictions))).collect_vec();
            let each = runs.iter().map(|(run, _)| run.predictions.clone());
            let pooled = each.tree_reduce(|all, more| all.pool(&more));
            let mut figures = pooled.as_ref().map(Metrics::of).unwrap_or_default();
            // Different models' predictions are not on one scale (Forman and Scholz 2010): the more
            // positives a fold tests, the fewer its model learnt from.
            figures.auc = mean(&runs.iter().filter_map(|(_, it)| it.auc).collect_vec());
            figures.average_precision =
                mean(&runs.iter().filter_map(|(_, it)| it.average_precision).collect_vec());
            if figures.pearson.is_some() {
                let scores = runs.iter().map(|(run, _)| run.predictions.score()).collect_vec();
                let each =
                    RegressionErrors::pooled(&scores).into_iter().map(|errors| errors.pearson);
                figures.pearson = each.collect::<Option<Vec<_>>>().and_then(|each| mean(&each));
            }
            LearnerSummary { name, runs, pooled, figures }
        };
        self.plan.names.iter().map(String::as_str).enumerate().map(summary).collect()
    }

    /// The stage with the most training examples, which is the only one unless sizes vary.
    pub fn last_stage(&self) -> &SplitGroup {
        self.plan.stages.last().expect("a plan has a stage")
    }
}
