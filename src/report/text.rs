//! The report on a model: Aleph's for a theory, and Tilde's for the others.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::json;

use super::printer::TheoryPrinter;
use crate::atom;
use crate::cover::HardestClauses;
use crate::learn::{Learnt, ReportNote};
use crate::model::{
    BinaryConfusion, ClauseLayout, LeafDisplay, Model, ModelWords, Predictions, RuleSet, Tree,
    number, performance,
};
use crate::syntax::format_float;
use crate::tables::SignLabels;
use crate::task::settings::{Evalfn, Search, TreeType};
use crate::task::{Settings, Task};

/// The model, its scores and its notes. A model over tables is in their words.
pub fn text(learnt: &Learnt, task: &Task) -> String {
    match ModelWords::of(&learnt.model, task.background.program()) {
        Some(words) => with_notes(super::words::learnt(learnt, task, &words), learnt),
        None => prolog(learnt, task),
    }
}

/// The same, with any model as clauses.
pub fn prolog(learnt: &Learnt, task: &Task) -> String {
    let report = match &learnt.model {
        Model::Rules(rules) => theory(rules, learnt, task),
        Model::Tree(it) => tree(it, learnt, &task.settings),
        Model::List(list) => {
            let program = list.program(LeafDisplay::Predictions);
            format!(
                "Rules, of which the first that holds decides:\n\n{program}\n{}",
                scores(learnt)
            )
        }
        Model::Ensemble(it) => format!("{}\n{}", it.listing(&learnt.ranking), scores(learnt)),
    };
    with_notes(SignLabels::above(report, task.background.program()), learnt)
}

fn with_notes(report: String, learnt: &Learnt) -> String {
    let notes = learnt.notes.iter().map(|note| &note.text);
    [&report].into_iter().chain(notes).join("\n") + &learnt.cut_short.iter().join("")
}

fn scores(learnt: &Learnt) -> String {
    let test = learnt.test.as_ref().map(Predictions::score);
    let training = match learnt.is_scored() {
        true => performance("Training", Some(&learnt.training)),
        false => "Training:\n    Not worked out in time.\n".into(),
    };
    training + &performance("Testing", test.as_ref())
}

fn theory(rules: &RuleSet, learnt: &Learnt, task: &Task) -> String {
    let (mut printer, search) = (TheoryPrinter::new(task), &learnt.search);
    let is_listing = task.settings.rules.search == Search::AssociationRules;
    let covers = if learnt.is_scored() { &rules.covers[..] } else { &[] };
    let training = learnt.training.confusion().expect("a theory has two classes");
    let test = learnt.test.as_ref().and_then(|it| it.score().confusion());
    format!(
        "{}{}{}{}[time taken] [{}]\n[total clauses constructed] [{}]\n",
        if is_listing { printer.good(&search.good) } else { String::new() },
        printer.theory(&rules.theory, covers, search.random.as_ref()),
        if learnt.is_scored() { "" } else { "\n[Training set summary] [not worked out in time]" },
        matrices(task, training, test),
        format_float(learnt.time.as_secs_f64()),
        learnt.nodes,
    )
}

/// The matrices that follow a theory, unless it predicts numbers.
pub fn matrices(task: &Task, training: BinaryConfusion, test: Option<BinaryConfusion>) -> String {
    if task.settings.rules.evalfn == Evalfn::Spread
        || task.settings.tree_type == Some(TreeType::Regression)
    {
        return "\n".into();
    }
    let test =
        test.map(|confusion| ClauseLayout::performance("Test", confusion)).unwrap_or_default();
    format!("\n{}{test}", ClauseLayout::performance("Training", training))
}

/// A tree's size and scores, its outline and its program.
fn tree(tree: &Tree, learnt: &Learnt, settings: &Settings) -> String {
    let literals: usize = tree.splits().map(|split| split.test.len()).sum();
    let seconds = number(learnt.time.as_millis() as f64 / 1e3);
    let mut text = format!("Average induction time: {seconds}\n\nModel:\n");
    _ = writeln!(text, "    Complexity: {}.0 nodes, {literals}.0 literals", tree.splits().count());
    if let Some(errors) = tree.estimated_errors(settings.tree.confidence_level) {
        let relative = number(errors / tree.nodes[0].summary.weight);
        _ = writeln!(text, "    C4.5 error estimate: {}, relative: {relative}", number(errors));
    }
    let leaves = |option| match settings.tree.output_options.contains(&option) {
        true => LeafDisplay::Probabilities(&settings.m_estimate),
        false => LeafDisplay::Predictions,
    };
    format!(
        "{text}{}\n\nCompact notation of tree:\n\n{}\nEquivalent prolog program:\n\n{}",
        scores(learnt),
        tree.outline(leaves(atom!("c45_probab"))),
        tree.program(leaves(atom!("prolog_probab"))),
    )
}

/// The clauses that were hardest to match, each with the work of its mean covering test.
pub fn hardest(hardest: &HardestClauses, task: &Task) -> ReportNote {
    let (layout, mut listed) = (ClauseLayout::of(task), Vec::new());
    let mut text = String::from("[hardest clauses to match] [work in one covering test]\n");
    for (work, clause) in hardest.clauses() {
        let line = layout.line(&clause);
        _ = writeln!(text, "{work:>10}  {line}");
        listed.push(json!({"work": work, "text": line}));
    }
    ReportNote { text, key: "hardest", json: listed.into() }
}
