//! A model and its scores as one HTML page, which loads nothing and runs nothing.

mod plots;
mod rules;
mod scores;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::engine::Program;
use crate::evaluate::CvResults;
use crate::model::{Error, Model, ModelWords, Predictions, Predictor, ProofContext, RuleCovers};
use crate::task::Task;
pub(super) use rules::{in_prolog, in_words};

/// How a model does on some examples.
struct PageScores<'a> {
    /// Whether they are `training` or `test` examples.
    set: &'a str,
    predictions: Predictions,
    covers: Option<RuleCovers>,
    contributions: Vec<f64>,
    /// How models that were learnt in the same way do on examples that they did not see.
    held_out: Option<&'a CvResults>,
}

impl Predictor {
    /// The page for the model, with its scores if there are any examples.
    pub fn html(&mut self, title: &str) -> Result<String, Error> {
        if self.is_training && self.examples().next().is_none() {
            return Ok(html_report(&self.model, title, self.task.background.program()));
        }
        self.check_examples()?;
        let set = self.set();
        scored_html(&self.model, title, (set, &self.task), None, &mut self.proving)
    }
}

/// The page for a model alone. If the program has a schema, it is in the words of those tables.
pub fn html_report(model: &Model, title: &str, program: &Program) -> String {
    page(model, title, program, None)
}

/// The page for a model on a task's `training` or `test` examples.
pub fn scored_html(
    model: &Model,
    title: &str,
    (set, task): (&str, &Task),
    held_out: Option<&CvResults>,
    proving: &mut ProofContext,
) -> Result<String, Error> {
    let (program, predictions) = (task.background.program(), model.predict(task, proving)?);
    let covers = ModelWords::of(model, program).map(|_| model.covers(task, proving)).transpose()?;
    let contributions = model.contributions(task, proving)?;
    let scores = PageScores { set, predictions, covers, contributions, held_out };
    Ok(page(model, title, program, Some(scores)))
}

fn page(
    model: &Model,
    title: &str,
    program: &Program,
    mut scores: Option<PageScores<'_>>,
) -> String {
    let words = ModelWords::of(model, program);
    let covers = scores.as_mut().and_then(|it| it.covers.take());
    let (introduction, prolog) = (rules::introduction(model, program), in_prolog(model));
    let figures = html! {
        @if let Some(scores) = &scores {
            (scores::section(scores, words.as_ref()))
            (scores::contributions(model, scores, words.as_ref()))
        }
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { (title) }
                @if let Some(words) = &words {
                    (in_words(model, &covers.unwrap_or_else(|| model.training_covers()), words))
                    (figures)
                    details { summary { "The model in Prolog" } (introduction) (prolog) }
                } @else {
                    (introduction) (prolog) (figures)
                }
            }
        }
    };
    page.into_string() + "\n"
}

/// Three decimals say little of a very small or a very large number.
fn figure(value: f64) -> String {
    let is_plain = value == 0.0 || (1e-3..1e9).contains(&value.abs());
    if is_plain { format!("{value:.3}") } else { format!("{value:.3e}") }
}

/// A table whose first column is a rule, and whose others are figures.
fn labelled_table(names: &[&str], rows: impl Iterator<Item = (Markup, Vec<String>)>) -> Markup {
    html! {
        table.rules {
            tr { th { (names[0]) } @for name in &names[1..] { th.number { (name) } } }
            @for (label, cells) in rows {
                tr {
                    td { (label) }
                    @for (cell, name) in cells.iter().zip(&names[1..]) { td.number data-name=(name) { (cell) } }
                }
            }
        }
    }
}
