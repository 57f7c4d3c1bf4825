//! The report on a model over tables, in the tables' own words.

mod listing;

use std::fmt::Write;

use itertools::Itertools;

pub use listing::{ModelListing, RuleTable};

use super::columns::{left_aligned_last, table};
use crate::learn::{Learnt, score_in_time};
use crate::measure::words::rounded;
use crate::model::{
    EnsembleKind, Model, ModelWords, PredictionScore, Predictions, ProofContext, RuleCovers,
    sentence,
};
use crate::task::Task;

/// The tests that a ranking shows.
const MOST_RANKED: usize = 20;
/// A matrix of more classes than this is not shown.
const MOST_CLASSES: usize = 20;

/// A model that has just been learnt, and its scores.
pub fn learnt(learnt: &Learnt, task: &Task, words: &ModelWords) -> String {
    let model = &learnt.model;
    let mut text = ModelListing::new(model, &training_covers(learnt, task), words).to_string();
    if let Some(target) = model.target().filter(|_| !learnt.ranking.is_empty()) {
        text += "\nThe tests that matter most:\n\n";
        for ranked in learnt.ranking.iter().take(MOST_RANKED) {
            let says = sentence(&words.query(target, &ranked.test));
            _ = writeln!(text, "{:7.1}%  {says}", 100.0 * ranked.share);
        }
    }
    text += &match learnt.is_scored() {
        true => format!("\n{}", scores("training", &learnt.training, words)),
        false => "\nThere was no time to score it on the training examples.\n".into(),
    };
    let test = learnt.test.as_ref().map(Predictions::score);
    text + &test.map(|it| format!("\n{}", scores("test", &it, words))).unwrap_or_default()
}

/// Weighted rules do not keep the labels of the examples that they cover, so those are counted here.
pub fn training_covers(learnt: &Learnt, task: &Task) -> RuleCovers {
    let model = &learnt.model;
    let is_weighted = matches!(model, Model::Ensemble(it) if it.family == EnsembleKind::Weighted);
    let count =
        |task: &Task| model.covers(task, &mut ProofContext::calling(task, model.literals()));
    let counted =
        (is_weighted && !learnt.interrupted).then(|| score_in_time(task, &mut false, count));
    counted
        .and_then(|it| it.ok().flatten())
        .unwrap_or_else(|| RuleCovers { all: learnt.training.labels(), ..model.training_covers() })
}

/// The figures that suit the target, and the confusion matrix.
pub fn scores(set: &str, score: &PredictionScore, words: &ModelWords) -> String {
    let text = format!(
        "On {} {set} examples: {}.\n",
        rounded(score.examples() as f64, 1),
        score.summary()
    );
    let PredictionScore::Classes(matrix) = score else { return text };
    if matrix.classes.len() > MOST_CLASSES {
        return text;
    }
    let names = matrix.classes.iter().map(|&class| words.class(class)).collect_vec();
    let row = |(name, counts): (&String, &Vec<usize>)| {
        [format!("  truly {name}")].into_iter().chain(counts.iter().map(usize::to_string)).collect()
    };
    let heading = [vec!["  predicted:".into()], names.clone()].concat();
    format!(
        "{text}\n{}",
        table([heading].into_iter().chain(names.iter().zip(&matrix.counts).map(row)))
    )
}

impl std::fmt::Display for ModelListing {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.introduction.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        if let Some(outline) = &self.outline {
            return write!(f, "\n{outline}");
        }
        for RuleTable { title, heading, rows } in &self.tables {
            title.iter().try_for_each(|title| writeln!(f, "\n{title}"))?;
            let lines = rows.iter().flat_map(|(cells, phrases)| {
                phrases.iter().enumerate().map(|(at, phrase)| match at {
                    0 => [&cells[..], std::slice::from_ref(phrase)].concat(),
                    _ => {
                        [vec![String::new(); cells.len()], vec![format!("  and {phrase}")]].concat()
                    }
                })
            });
            if !rows.is_empty() {
                write!(f, "\n{}", left_aligned_last([heading.clone()].into_iter().chain(lines)))?;
            }
        }
        Ok(())
    }
}
