//! The builtins that learn trees, and the report that they share with `hornbeam learn`.

use std::fmt::Write;

use super::ace_outputs::{self as files, Predicted};
use super::models::keep_model;
use super::trial::Trial;
use super::{session, watched};
use crate::atom;
use crate::builtins::{report, write_output};
use crate::engine::{Builtins, Machine, Stop};
use crate::learn::rules::CoverLoop;
use crate::learn::tree::{self, Learnt};
use crate::learn::{self, Learner, Method, score_in_time};
use crate::model::{Leaves, Model, Score, number, performance};
use crate::syntax::{self, Diagnostic, Ops};
use crate::task::{Settings, Task};
use crate::term::Cell;

pub fn register(table: &mut Builtins) {
    table
        .effect("tilde", 0, tilde)
        .help("tilde: Learns a tree, and prints it. So does induce(tilde).");
    table.effect("tilde", 1, tilde).help(
        "tilde(-Tree): Learns tree(Root, Node), where a node is inode(Test, Yes, No) or leaf(Prediction, Examples).",
    );
}

/// Tilde's report on a tree: its size and scores, its outline and its program.
pub fn tree_report(learnt: &Learnt, test: Option<&Score>, settings: &Settings) -> String {
    let Learnt { tree, training, time, .. } = learnt;
    let literals: usize = tree.splits().map(|split| split.test.len()).sum();
    let mut text =
        format!("Average induction time: {}\n\nModel:\n", number(time.as_millis() as f64 / 1e3));
    _ = writeln!(text, "    Complexity: {}.0 nodes, {literals}.0 literals", tree.splits().count());
    if let Some(errors) = tree.estimated_errors(settings.confidence_level) {
        let relative = number(errors / tree.nodes[0].summary.weight);
        _ = writeln!(text, "    C4.5 error estimate: {}, relative: {relative}", number(errors));
    }
    let leaves = |option| match settings.output_options.contains(&option) {
        true => Leaves::Probabilities(&settings.m_estimate),
        false => Leaves::Predictions,
    };
    format!(
        "{text}{}\n\nCompact notation of tree:\n\n{}\nEquivalent prolog program:\n\n{}",
        scores(training, test),
        tree.outline(leaves(atom!("c45_probab"))),
        tree.program(leaves(atom!("prolog_probab"))),
    )
}

/// The report on rules that were learnt a class at a time.
pub fn list_report(learnt: &Learnt, test: Option<&Score>) -> String {
    let (scores, program) =
        (scores(&learnt.training, test), learnt.tree.program(Leaves::Predictions));
    format!("Rules, of which the first that holds decides:\n\n{program}\n{scores}")
}

pub(super) fn scores(training: &Score, test: Option<&Score>) -> String {
    let training = match training.examples() {
        0 => "Training:\n    Not worked out in time.\n".into(),
        _ => performance("Training", Some(training)),
    };
    training + &performance("Testing", test)
}

/// `induce/0` and its like on an ACE task: rules for each class.
pub(super) fn induce_list(
    m: &mut Machine,
    cover_loop: CoverLoop,
    args: &[Cell],
) -> Result<bool, Stop> {
    let (task, method) = (session::task(m)?, Method { cover_loop, ..Learner::Rules.into() });
    let learnt = session::proving(m, &task, |proving| {
        watched(&task, Learner::Rules, |watcher| learn::learn(&task, method, proving, watcher))
    })?;
    let learn::Learnt::List(learnt) = learnt else { unreachable!("an ACE task has classes") };
    keep_model(m, Model::List(learnt.tree.clone()));
    write_output(m, &list_report(&learnt, None))?;
    check_finished(m, learnt.interrupted)?;
    let clauses = learnt.tree.clauses(Leaves::Predictions).into_iter().map(|text| {
        let clause = syntax::parse(&text, &Ops::default()).expect("a program can be read");
        m.heap_mut().put(&clause)
    });
    let clauses: Vec<Cell> = clauses.collect();
    Ok(args.first().is_none_or(|&list| m.unify_with(list, |heap| heap.list(&clauses))))
}

fn tilde(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let trial = Trial::new(m, None)?;
    learn(m, &trial, args)
}

/// Prints a tree or, given an argument, unifies that with it.
pub(super) fn learn(m: &mut Machine, trial: &Trial, args: &[Cell]) -> Result<bool, Stop> {
    let (Trial { task, data, .. }, (kept, held_out)) = (trial, trial.random_split());
    let trees = session::proving(m, task, |proving| {
        let held_out = [held_out.iter().collect()];
        watched(task, Learner::Tree, |watcher| {
            tree::induce_each(task, data, &held_out, proving, watcher)
        })
    });
    let mut learnt = trees?.swap_remove(0);
    let model = Model::Tree(learnt.tree.clone());
    keep_model(m, model.clone());
    if args.is_empty() {
        let test = match session::test_examples(m)? {
            Some(examples) => {
                let tested = Task { examples, ..task.fork() };
                session::proving(m, task, |proving| {
                    score_in_time(&tested, &mut learnt.interrupted, |it| {
                        learnt.tree.assess(it, proving)
                    })
                })?
            }
            None => Some(learnt.tree.score(&learnt.held_out, &data.labels)),
        };
        let text = tree_report(&learnt, test.as_ref(), &task.settings);
        write_output(m, &text)?;
        files::write(m, "out", &text);
        let predicted = session::proving(m, task, |proving| {
            let predict = |it: &Task| Predicted::of(it, &model, [&kept, &held_out], proving);
            score_in_time(task, &mut learnt.interrupted, predict)
        })?;
        predicted.into_iter().for_each(|it| files::predictions(m, task, &[it]));
    }
    check_finished(m, learnt.interrupted)?;
    Ok(args.first().is_none_or(|&tree| m.unify_stored(tree, &learnt.tree.to_term())))
}

pub(super) fn check_finished(m: &mut Machine, is_interrupted: bool) -> Result<(), Stop> {
    if !is_interrupted {
        return Ok(());
    }
    report(m, Diagnostic::warning(None, "learning was interrupted, so the model is unfinished"));
    Err(Stop::Interrupted)
}
