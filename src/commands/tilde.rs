//! The builtins that learn trees and lists of rules.

use super::ace_experiment::AceExperiment;
use super::induce::conclude;
use super::models::keep_model;
use super::observed;
use crate::builtins::write_output;
use crate::engine::{Builtins, Machine, Stop};
use crate::learn::rules::InverseEntailment;
use crate::model::LeafDisplay;
use crate::syntax::{self, Ops};
use crate::task::Task;
use crate::term::Cell;
use crate::{api, report};

pub fn register(table: &mut Builtins) {
    table
        .effect("tilde", 0, tilde)
        .help("tilde: Learns a tree, and prints it. So does induce(tilde).");
    table.effect("tilde", 1, tilde).help(
        "tilde(-Tree): Learns tree(Root, Node), where a node is inode(Test, Yes, No) or leaf(Prediction, Examples).",
    );
}

/// `induce/0` and its like on an ACE task: rules for each class.
pub(super) fn induce_list(m: &mut Machine, task: &Task, args: &[Cell]) -> Result<bool, Stop> {
    let learnt = observed(m, |observer| api::fit(task, &InverseEntailment, None, observer))?;
    keep_model(m, learnt.model.clone());
    write_output(m, &report::prolog(&learnt, task))?;
    conclude(m, &learnt)?;
    let clauses =
        learnt.model.trees()[0].clauses(LeafDisplay::Predictions).into_iter().map(|text| {
            let clause = syntax::parse(&text, &Ops::default()).expect("a program can be read");
            m.heap_mut().put(&clause)
        });
    let clauses: Vec<Cell> = clauses.collect();
    Ok(args.first().is_none_or(|&list| m.unify_with(list, |heap| heap.list(&clauses))))
}

/// Prints a tree or, given an argument, unifies that with it.
fn tilde(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let model = AceExperiment::new(m, None)?.learn(m, args.is_empty())?;
    Ok(args.first().is_none_or(|&tree| m.unify_stored(tree, &model.trees()[0].to_term())))
}
