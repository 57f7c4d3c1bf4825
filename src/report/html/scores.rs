//! How a model scores, and what each rule contributes, as parts of its page.

use itertools::Itertools;
use maud::{Markup, html};

use super::plots::plots;
use super::rules::rule_labels;
use super::{PageScores, figure, labelled_table};
use crate::model::{
    ConfusionMatrix, Model, ModelWords, PredictionScore, Predictions, RegressionErrors, class_name,
};
use crate::term::Value;

/// A matrix of more classes than this is not shown.
const MOST_CLASSES: usize = 50;

/// The scores on held-out examples where there are any, and else on the training examples.
pub fn section(scores: &PageScores<'_>, words: Option<&ModelWords>) -> Markup {
    let runs = scores.held_out.iter().flat_map(|it| &it.runs).map(|it| it.predictions.clone());
    let Some((pooled, results)) = runs.reduce(|all, it| all.pool(&it)).zip(scores.held_out) else {
        return html! {
            h2 { "On " (scores.predictions.outputs.examples()) " " (scores.set) " examples" }
            @if scores.set == "training" {
                p {
                    "The model was learnt from these examples, so it may do worse on new ones. "
                    code { "hornbeam learn --html" } " estimates how well, and " code { "hornbeam export" } " takes test examples."
                }
            }
            (figures(&scores.predictions, words))
        };
    };
    html! {
        h2 { "On " (pooled.outputs.examples()) " held-out examples" }
        p {
            "These figures come from " (results.plan.stages.iter().map(|it| &it.description).join(", ")) ". "
            "Each example was predicted by a model that was learnt as this one was, but without it."
        }
        @for warning in &results.plan.warnings { p.note { "Warning: " (warning) } }
        (figures(&pooled, words))
    }
}

/// Each rule with what is lost without it, the weightiest first.
pub fn contributions(model: &Model, scores: &PageScores<'_>, words: Option<&ModelWords>) -> Markup {
    if scores.contributions.is_empty() {
        return Markup::default();
    }
    let rules = rule_labels(model, words);
    let most = scores.contributions.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let ranked = rules.iter().zip(&scores.contributions).sorted_by(|a, b| b.1.total_cmp(a.1));
    let rows = ranked.map(|(rule, loss)| {
        let width = format!("width: {:.0}%", 100.0 * loss.max(0.0) / most);
        (html! { (rule) div.bar style=(width) {} }, vec![format!("{loss:.3}")])
    });
    let measure = if model.classes().is_empty() { "squared correlation" } else { "AUC" };
    html! {
        h2 { "What each rule contributes" }
        p {
            "This is how far the " (measure) " on the " (scores.set) " examples falls if one rule is taken out. "
            "Rules that say much the same each lose little."
        }
        (labelled_table(&["Rule", "Loss"], rows))
    }
}

fn name(class: Value, words: Option<&ModelWords>) -> String {
    words.map_or_else(|| class_name(class), |it| it.class(class))
}

fn figures(predictions: &Predictions, words: Option<&ModelWords>) -> Markup {
    let score = predictions.score();
    let rates = score
        .confusion()
        .map(|it| [("Commission rate", it.commission()), ("Omission rate", it.omission())]);
    let rows: Vec<(&str, Vec<Option<f64>>)> = match &score {
        PredictionScore::Classes(matrix) => {
            let all = [
                ("Accuracy", matrix.accuracy()),
                ("Commonest class", matrix.majority()),
                ("AUC", predictions.auc()),
            ];
            all.into_iter()
                .chain(matrix.ranking.map(|it| ("Average precision", Some(it.average_precision))))
                .chain(rates.into_iter().flatten())
                .map(|(name, it)| (name, vec![it]))
                .collect()
        }
        PredictionScore::Numbers(targets) => {
            let row = |of: fn(RegressionErrors) -> Option<f64>| {
                targets.iter().map(|it| of(RegressionErrors::of(it))).collect()
            };
            vec![
                ("R²", row(|it| it.r2)),
                ("Root mean squared error", row(|it| it.rmse)),
                ("Mean absolute error", row(|it| it.mae)),
                ("Relative error", row(|it| it.relative_error)),
                ("Pearson correlation", row(|it| it.pearson)),
            ]
        }
    };
    let positive = match &score {
        PredictionScore::Classes(matrix) => {
            matrix.positive().map(|at| (at, format!("{:?}", name(matrix.classes[at], words))))
        }
        PredictionScore::Numbers(_) => None,
    };
    html! {
        (plots(predictions, positive.as_ref().map(|(at, name)| (*at, &name[..]))))
        table {
            @for (name, values) in rows {
                tr {
                    th { (name) }
                    @for value in values { td.number { (value.map_or("undefined".into(), figure)) } }
                }
            }
        }
        @if rates.is_some() {
            p.note {
                "The commission rate is the share of the negative examples that are predicted positive, "
                "and the omission rate the share of the positive ones that are missed."
                @if let Some([positive, _]) = words.and_then(|it| it.schema.target.signs.as_ref()) {
                    " The positive class is \"" (positive) "\"."
                }
            }
        }
        @if let PredictionScore::Classes(it) = &score { @if it.classes.len() <= MOST_CLASSES { (matrix(it, words)) } }
    }
}

fn matrix(matrix: &ConfusionMatrix, words: Option<&ModelWords>) -> Markup {
    let names = matrix.classes.iter().map(|&class| name(class, words)).collect_vec();
    html! {
        div.wide { table {
            tr { th { "True class" } @for name in &names { th.number { "Predicted " (name) } } }
            @for (actual, row) in matrix.counts.iter().enumerate() {
                tr {
                    th { (names[actual]) }
                    @for (predicted, count) in row.iter().enumerate() {
                        td.number.right[predicted == actual] { (count) }
                    }
                }
            }
        } }
    }
}
