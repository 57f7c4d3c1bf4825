//! `induce_tree/0,1`, and its dialogue.

use std::fmt::Write;

use parking_lot::Mutex;

use super::induce::learn_theory;
use super::session;
use crate::atom;
use crate::builtins::write_output;
use crate::engine::{Builtins, Limits, Machine, Stop};
use crate::learn::tree::aleph::{AlephTree, SplitAdviser, SplitQuestion};
use crate::model::ClauseLayout;
use crate::syntax::format_float;
use crate::term::Cell;

pub fn register(table: &mut Builtins) {
    table
        .effect("induce_tree", 0, induce_tree)
        .help("induce_tree: Learns a tree that predicts an argument of the positives, as a rule for each leaf.");
    table
        .effect("induce_tree", 1, induce_tree)
        .help("induce_tree(-Clauses): Like induce_tree/0, and gives the rules.");
}

fn induce_tree(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let task = session::task(m)?;
    let user = Mutex::new(task.background.fork());
    // If the user cannot be asked, the node is a leaf.
    let adviser = |question: &SplitQuestion<'_>| ask(&mut user.lock(), question).ok().flatten();
    let adviser = task.settings.interactive.then_some(&adviser as SplitAdviser<'_>);
    learn_theory(m, &task, &AlephTree { adviser }, args)
}

fn ask(m: &mut Machine, question: &SplitQuestion<'_>) -> Result<Option<usize>, Stop> {
    let layout = ClauseLayout { ops: m.program().ops().clone(), width: 4 };
    let path = || [question.head].into_iter().chain(question.query.iter().map(AsRef::as_ref));
    let mut text = format!("\nExtending path: \n---------------\n{}", layout.clause(path()));
    text += "    Split Information\n    -----------------\n\n    No.    Split\n    ---    -----\n";
    for (offer, number) in question.offers.iter().zip(1..) {
        let goals = layout.goals(path().chain(offer.test.iter().map(AsRef::as_ref)));
        _ = writeln!(
            text,
            "    {number}    {}\n            Succeeded (Right Branch): {}\n            \
             Failed    (Left Branch) : {}\n            Cost Reduction          : {}\n",
            goals[1 + question.query.len()..].join(", "),
            offer.passed,
            question.examples - offer.passed,
            format_float(offer.gain),
        );
    }
    write_output(m, &text)?;
    m.scope(|m| {
        let heap = m.heap_mut();
        let args = [heap.int(question.offers.len() as i64), heap.var()];
        let goal = heap.compound(atom!("$ask_for_split"), &args);
        let is_chosen = m.once(goal, Limits::default())?;
        Ok(m.term(args[1]).as_int().filter(|_| is_chosen).map(|number| number as usize - 1))
    })
}
