//! Clauses, theories and matrices as text, laid out as Aleph does because scripts parse it.

use std::fmt::Write;

use super::{BinaryConfusion, Rule, Theory};
use crate::cover::{Clause, Literal};
use crate::syntax::{self, Ops, WriteOptions, format_float, variable_name};
use crate::task::Task;

/// How to write clauses.
#[derive(Clone)]
pub struct ClauseLayout {
    /// The operators.
    pub ops: Ops,
    /// The body literals on each line.
    pub width: usize,
}

impl ClauseLayout {
    /// With a task's operators, and the literals on a line that it sets.
    pub fn of(task: &Task) -> ClauseLayout {
        ClauseLayout { ops: task.background.program().ops().clone(), width: task.settings.print }
    }

    /// Each literal's text, with variables named by first appearance.
    pub fn goals<'a>(&self, literals: impl IntoIterator<Item = &'a Literal>) -> Vec<String> {
        let clause = Clause { literals: literals.into_iter().cloned().collect() }.renumbered();
        clause.literals.iter().map(|literal| self.goal(literal)).collect()
    }

    /// A literal's text, with variables named by their numbers.
    pub fn goal(&self, literal: &Literal) -> String {
        let (mut heap, mut vars) = Default::default();
        let goal = literal.put(&mut heap, &mut vars);
        let name = |(number, var)| Some((heap.term(var).as_var()?, variable_name(number as usize)));
        let options = WriteOptions {
            priority: 999,
            numbervars: false,
            variable_names: vars.into_iter().filter_map(name).collect(),
            ..WriteOptions::quoted()
        };
        syntax::write(heap.term(goal), &self.ops, &options)
    }

    /// A clause on one line, with its full stop.
    pub fn line(&self, clause: &Clause) -> String {
        let goals = self.goals(&clause.literals);
        let neck = if goals.len() > 1 { " :- " } else { "" };
        full_stop(format!("{}{neck}{}", goals[0], goals[1..].join(", ")))
    }

    /// A clause as one term, with no spaces to spare.
    pub fn term(&self, clause: &Clause) -> String {
        let stored = clause.to_stored();
        let names = stored.term().variables().into_iter().enumerate();
        let variable_names = names.map(|(at, var)| (var, variable_name(at))).collect();
        let options = WriteOptions { numbervars: false, variable_names, ..WriteOptions::quoted() };
        syntax::write(stored.term(), &self.ops, &options)
    }

    /// A clause over several lines, the last of them ended. The head comes first.
    pub fn clause<'a>(&self, literals: impl IntoIterator<Item = &'a Literal>) -> String {
        let goals = self.goals(literals);
        let parts = goals.iter().enumerate().flat_map(|(at, goal)| [self.joint(at), goal]);
        full_stop(parts.collect()) + "\n"
    }

    /// What comes before the literal at this position of such a clause.
    #[inline]
    pub fn joint(&self, at: usize) -> &'static str {
        match at {
            0 => "",
            1 => " :-\n   ",
            _ if (at - 1).is_multiple_of(self.width) => ", \n   ",
            _ => ", ",
        }
    }

    /// The full stop for a text. One straight after a symbol would be read as part of it.
    #[inline]
    pub fn stop(text: &str) -> &'static str {
        if text.ends_with(syntax::chars::is_symbol) { " ." } else { "." }
    }

    /// The clauses alone.
    pub fn rules(&self, theory: &Theory) -> String {
        theory.rules.iter().map(|rule| self.clause(&rule.clause.literals)).collect()
    }

    /// The clauses, each under its number and its covers, if there are any for it.
    ///
    /// `name` is that of the second of each pair of covers, and `clause` writes a clause.
    pub fn theory(
        theory: &Theory,
        name: &str,
        covers: &[(usize, usize)],
        mut clause: impl FnMut(&Clause) -> String,
    ) -> String {
        let mut text = String::from("\n[theory]\n");
        for (at, Rule { number, clause: rule }) in theory.rules.iter().enumerate() {
            _ = write!(text, "\n[Rule {number}]");
            if let Some((positives, others)) = covers.get(at) {
                _ = write!(text, " [Pos cover = {positives} {name} cover = {others}]");
            }
            _ = write!(text, "\n{}", clause(rule));
        }
        text
    }

    /// The confusion matrix, accuracy and summary for the `Training` or `Test` set.
    pub fn performance(set: &str, confusion: BinaryConfusion) -> String {
        let Some(accuracy) = confusion.accuracy() else {
            return String::new();
        };
        let [tp, fp, fn_, tn] = confusion.counts();
        let width = (tp + fp + fn_ + tn).to_string().len() + 2;
        let cell = |text: &dyn ToString| {
            let text = text.to_string();
            let pad = " ".repeat((width - text.len()).div_ceil(2));
            format!("{pad}{text}{pad}")
        };
        let gap = " ".repeat(6);
        let row =
            |a: usize, b: usize| format!("{}{gap}{}{gap}{}", cell(&a), cell(&b), cell(&(a + b)));
        let accuracy =
            if accuracy.fract() == 0.0 { accuracy.to_string() } else { format_float(accuracy) };
        let lines = [
            format!("[{set} set performance]"),
            format!("{gap}{}Actual", " ".repeat(width)),
            format!("{gap}{}{gap}{}", cell(&'+'), cell(&'-')),
            format!("     +{}", row(tp, fp)),
            "Pred ".into(),
            format!("     -{}\n", row(fn_, tn)),
            format!("{gap}{}\n", row(tp + fn_, fp + tn)),
            format!("Accuracy = {accuracy}"),
            format!("[{set} set summary] [[{tp},{fp},{fn_},{tn}]]\n"),
        ];
        lines.join("\n")
    }
}

pub(super) fn full_stop(text: String) -> String {
    let stop = ClauseLayout::stop(&text);
    text + stop
}
