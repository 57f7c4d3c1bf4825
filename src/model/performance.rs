//! Scores as text, laid out as Tilde does.

use std::fmt::Write;

use super::tree::{figure, name};
use super::{ConfusionMatrix, PredictionScore, RegressionErrors};

/// The figures for one set of examples, indented under its name.
pub fn performance(set: &str, score: Option<&PredictionScore>) -> String {
    pooled_performance(set, score.map_or(&[], std::slice::from_ref))
}

/// The same, over the predictions of several models.
pub fn pooled_performance(set: &str, scores: &[PredictionScore]) -> String {
    let pooled = scores.iter().cloned().reduce(PredictionScore::pool);
    let Some(score) = pooled.as_ref().filter(|score| score.examples() > 0) else {
        return format!("{set}:\n    No examples available.\n");
    };
    let body = match score {
        PredictionScore::Classes(matrix) => format!("\n{}\n{}", table(matrix), rates(matrix)),
        PredictionScore::Numbers(_) => {
            let errors = RegressionErrors::pooled(scores);
            let row = |name: &str, of: fn(&RegressionErrors) -> Option<f64>| {
                let figures: Vec<String> = errors.iter().map(of).map(figure).collect();
                format!("{name}: {}\n", figures.join(", "))
            };
            row("Relative error", |it| it.relative_error)
                + &row("Pearson correlation", |it| it.pearson)
                + &row("Mean absolute error", |it| it.mae)
                + &row("Root mean squared error", |it| it.rmse)
        }
    };
    let lines = body
        .lines()
        .map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") });
    format!("{set}:\n    Number of examples: {}\n{}", score.examples(), lines.collect::<String>())
}

fn table(matrix: &ConfusionMatrix) -> String {
    let names: Vec<String> = matrix.classes.iter().map(|&class| name(class)).collect();
    let width = names.iter().map(|name| name.chars().count() + 1).max().unwrap_or(0).clamp(10, 200);
    let row = |label: &str, cells: Vec<String>| {
        let cells: String = cells.iter().map(|cell| format!("{cell:width$}")).collect();
        format!("{label:width$}| {cells}")
    };
    let counts = |counts: &[usize]| counts.iter().map(usize::to_string).collect();
    let rule = "-".repeat((names.len() + 2) * (width + 1) + 2);
    let mut text = format!("{}\n{rule}\n", row("REAL\\PRED", names.clone()));
    for (class, name) in names.iter().enumerate() {
        let cells = row(name, counts(&matrix.counts[class]));
        _ = writeln!(text, "{cells}| {}", matrix.actual(class));
    }
    let predicted: Vec<usize> = (0..names.len()).map(|class| matrix.predicted(class)).collect();
    format!("{text}{rule}\n{}| {}\n", row("", counts(&predicted)), matrix.total())
}

fn rates(matrix: &ConfusionMatrix) -> String {
    let error = matrix.accuracy().map(|it| (it * (1.0 - it) / matrix.total() as f64).sqrt());
    let [accuracy, error, majority, cramer] =
        [matrix.accuracy(), error, matrix.majority(), matrix.cramer()].map(figure);
    let mut text = format!("Accuracy: {accuracy} (stderr: {error}, default: {majority})\n");
    _ = writeln!(text, "Cramer's coefficient: {cramer}");
    for class in (0..matrix.classes.len()).filter(|&it| matrix.positive().is_none_or(|at| at == it))
    {
        let (name, counts) = (name(matrix.classes[class]), matrix.against_rest(class));
        let [recall, commission, omission] =
            [counts.recall(), counts.commission(), counts.omission()].map(figure);
        _ = writeln!(text, "Class: {name}: TP = {recall}, FP = {commission}");
        if matrix.positive().is_some() {
            _ = writeln!(text, "Commission rate: {commission}\nOmission rate: {omission}");
        }
    }
    text
}
