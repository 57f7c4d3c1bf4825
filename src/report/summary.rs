//! A model as text, and as HTML that goes inside another program's page.

use super::html::{in_prolog, in_words};
use super::words::{ModelListing, training_covers};
use crate::engine::Program;
use crate::learn::Learnt;
use crate::model::{Model, ModelWords};
use crate::task::Task;

/// The report on a model that has just been learnt, and its rules as HTML.
pub fn learnt_summary(learnt: &Learnt, task: &Task) -> (String, String) {
    let html = match ModelWords::of(&learnt.model, task.background.program()) {
        Some(words) => in_words(&learnt.model, &training_covers(learnt, task), &words),
        None => in_prolog(&learnt.model),
    };
    (super::text(learnt, task), html.into_string())
}

/// The rules of any model in words, if it is over tables, and as HTML.
pub fn summary(model: &Model, program: &Program) -> (Option<String>, String) {
    let Some(words) = ModelWords::of(model, program) else {
        return (None, in_prolog(model).into_string());
    };
    let covers = model.training_covers();
    let text = ModelListing::new(model, &covers, &words).to_string();
    (Some(text), in_words(model, &covers, &words).into_string())
}
