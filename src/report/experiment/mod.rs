//! An experiment's results as text. A comparison has the layout of Riguzzi's Tables 5 and 6.

mod curve;
mod json;

use std::fmt;

use itertools::Itertools;

use super::columns::table;
use crate::evaluate::{CvResults, LearnerSummary, Metrics, PairedTest, SplitGroup, SplitResult};
use crate::model::{PredictionScore, class_name};

/// A cross-validation with more folds than this lists them only as JSON.
const MOST_LISTED: usize = 30;
/// The p-value below which a difference is called significant.
const SIGNIFICANCE: f64 = 0.05;

fn percent(share: Option<f64>, decimals: usize) -> String {
    share.map_or("-".into(), |share| format!("{:.decimals$}%", 100.0 * share))
}

/// A number with at least three significant digits, and no exponent unless it is tiny.
fn number(value: Option<f64>) -> String {
    match value {
        None => "-".into(),
        Some(0.0) => "0".into(),
        Some(value) if value.abs() < 1e-4 => format!("{value:.2e}"),
        Some(value) => {
            let decimals = (2.0 - value.abs().log10().floor()).max(0.0) as usize;
            format!("{value:.decimals$}")
        }
    }
}

fn fixed(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".into(), |value| format!("{value:.decimals$}"))
}

fn strings<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(String::from).into()
}

impl fmt::Display for CvResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_shard() {
            return writeln!(f, "{}", self.to_json());
        }
        let (stage, summaries) = (self.last_stage(), self.summaries(self.last_stage()));
        if self.plan.stages.len() > 1 {
            writeln!(f, "{}", self.curve_report())?;
        }
        if !self.plan.is_comparison {
            let (summary, description) = (&summaries[0], &stage.description);
            let parts = [self.folds(summary, stage), self.totals(summary), classes(summary)];
            let body = parts.iter().filter(|part| !part.is_empty()).join("\n");
            return write!(f, "{} on {description}\n\n{body}", summary.name);
        }
        let (times, errors) = (self.times(&summaries), self.errors(&summaries));
        write!(f, "{}\n\n{times}\n{errors}", stage.description)?;
        let best = summaries.iter().min_by(|a, b| b.merit().total_cmp(&a.merit()));
        let best = best.expect("there is a contestant");
        let others = summaries.iter().filter(|other| other.name != best.name);
        let tests =
            others.map(|other| self.verdict([best, other], best.against(other, stage))).join("");
        match stage.overlap {
            _ if tests.is_empty() => Ok(()),
            Some(_) => {
                write!(f, "\nPaired t-test, corrected for overlapping training sets:\n{tests}")
            }
            None => write!(f, "\nPaired t-test:\n{tests}"),
        }
    }
}

impl CvResults {
    /// The name of what learners are compared by.
    fn measure(&self) -> &'static str {
        if self.plan.is_numeric { "RMSE" } else { "Accuracy" }
    }

    /// An accuracy or an RMSE.
    fn score(&self, score: Option<f64>) -> String {
        if self.plan.is_numeric { number(score) } else { percent(score, 2) }
    }

    /// A score, with its standard deviation.
    fn score_and_spread(&self, summary: &LearnerSummary<'_>) -> String {
        format!("{} ({})", self.score(summary.figures.score()), self.score(summary.spread()))
    }

    fn folds(&self, summary: &LearnerSummary<'_>, stage: &SplitGroup) -> String {
        if !(1..=MOST_LISTED).contains(&summary.runs.len()) {
            return String::new();
        }
        let row = |(run, figures): &(&SplitResult, Metrics)| {
            let (repeat, fold) = stage.place(run);
            let is_repeated = stage.splits.len() > stage.round;
            vec![
                if is_repeated { format!("{repeat}.{fold}") } else { fold.to_string() },
                run.train.to_string(),
                run.predictions.outputs.examples().to_string(),
                self.score(figures.score()),
                run.size.to_string(),
                format!("{:.3}", run.seconds),
            ]
        };
        let heading = strings(["Fold", "Train", "Test", self.measure(), "Size", "Seconds"]);
        table([heading].into_iter().chain(summary.runs.iter().map(row)))
    }

    fn totals(&self, summary: &LearnerSummary<'_>) -> String {
        let it = summary.figures;
        let (score, spread) = (self.score(it.score()), self.score(summary.spread()));
        let mut lines = vec![(self.measure(), format!("{score} (standard deviation {spread})"))];
        if self.plan.is_numeric {
            lines.push(("Baseline", format!("{} (always the mean)", number(it.baseline_rmse))));
            lines.extend([("MAE", number(it.mae)), ("R²", fixed(it.r2, 3))]);
            lines.push(("Pearson", fixed(it.pearson, 3)));
        } else {
            lines.extend([("Majority", percent(it.majority, 2)), ("AUC", fixed(it.auc, 3))]);
            let precision = it.average_precision.map(|it| format!("{it:.3} (average precision)"));
            lines.extend(precision.map(|it| ("AP", it)));
            let about = self.plan.positive.as_ref().map(|class| format!("for the class {class}"));
            lines.push(("Rates", about.unwrap_or_else(|| "the mean of the classes'".into())));
            let rates = [it.precision, it.recall, it.commission, it.omission];
            let names = ["Precision", "Recall", "Commission", "Omission"];
            lines.extend(names.into_iter().zip(rates.map(|rate| percent(rate, 2))));
        }
        lines.iter().map(|(name, value)| format!("{name:12}{value}\n")).collect()
    }

    /// Each learner's time, score and size, as in Riguzzi's Table 5.
    fn times(&self, summaries: &[LearnerSummary<'_>]) -> String {
        let row = |summary: &LearnerSummary<'_>| {
            let [mean, spread] = summary.seconds().map(number);
            let (score, size) = (self.score_and_spread(summary), fixed(summary.size(), 1));
            vec![summary.name.into(), format!("{mean} ({spread})"), score, size]
        };
        let measure = format!("Av. {}", self.measure());
        let heading = strings(["Algorithm", "Av. Time (seconds)", &measure, "Av. Size"]);
        let first = summaries.iter().map(|summary| summary.figures).find(|it| it.score().is_some());
        let baseline = self.score(first.and_then(|it| it.majority.or(it.baseline_rmse)));
        let constant = if self.plan.is_numeric { "mean" } else { "majority class" };
        table([heading].into_iter().chain(summaries.iter().map(row)))
            + &format!("Standard deviations are in brackets. The {constant} scores {baseline}.\n")
    }

    /// Each learner's error rates, as in Riguzzi's Table 6.
    fn errors(&self, summaries: &[LearnerSummary<'_>]) -> String {
        let row = |&LearnerSummary { name, figures: it, .. }: &LearnerSummary<'_>| match self
            .plan
            .is_numeric
        {
            true => vec![name.into(), number(it.mae), fixed(it.pearson, 3)],
            false => {
                let rates = [it.commission, it.omission, it.precision].map(|rate| percent(rate, 1));
                [vec![name.into()], rates.into(), vec![fixed(it.auc, 3)]].concat()
            }
        };
        let heading = match self.plan.is_numeric {
            true => strings(["Algorithm", "MAE", "Pearson"]),
            false => strings(["Algorithm", "Commission", "Omission", "Precision", "AUC"]),
        };
        let note = match &self.plan.positive {
            Some(class) => format!("The positive class is {class}.\n"),
            None if self.plan.is_numeric => String::new(),
            None => "Each rate is the mean of the classes'.\n".into(),
        };
        table([heading].into_iter().chain(summaries.iter().map(row))) + &note
    }

    fn verdict(&self, [best, other]: [&LearnerSummary<'_>; 2], test: PairedTest) -> String {
        let difference = match self.plan.is_numeric {
            true => format!("{} in RMSE", number(test.difference)),
            false => format!("{} points", fixed(test.difference.map(|it| 100.0 * it), 2)),
        };
        let outcome = match (test.t, test.p) {
            (Some(t), Some(p)) => {
                let word = if p < SIGNIFICANCE { "significant" } else { "not significant" };
                format!("t = {t:.2}, df = {}, p = {}: {word}", test.degrees, number(Some(p)))
            }
            _ if test.degrees == 0 => "too few splits to test".into(),
            _ => "the same on every split, so t is undefined".into(),
        };
        format!("  {} less {}: {difference}; {outcome}\n", best.name, other.name)
    }
}

/// Each class's rates, if there are more than two.
fn classes(summary: &LearnerSummary<'_>) -> String {
    let score = summary.pooled.as_ref().map(|pooled| pooled.score());
    let Some(PredictionScore::Classes(matrix)) = score.filter(|score| score.confusion().is_none())
    else {
        return String::new();
    };
    let row = |(class, &name)| {
        let it = matrix.against_rest(class);
        let rates = [it.precision(), it.recall(), it.commission()].map(|rate| percent(rate, 2));
        [vec![class_name(name), matrix.actual(class).to_string()], rates.into()].concat()
    };
    let heading = strings(["Class", "Examples", "Precision", "Recall", "Commission"]);
    table([heading].into_iter().chain(matrix.classes.iter().enumerate().map(row)))
}
