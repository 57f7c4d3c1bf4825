//! Trees and their programs as text, laid out as Tilde does.

use std::fmt::Write;

use foldhash::HashSet;

use super::terms::{TreeTerms, conclusion};
use super::{NodeStatistics, Tree, TreeNode};
use crate::syntax::{self, Ops, WriteOptions, format_float, variable_name};
use crate::task::ace;
use crate::task::language::HeadNotation;
use crate::task::settings::Smoothing;
use crate::term::{Atom, Cell, Heap, Value};

/// What leaves show.
#[derive(Clone, Copy)]
pub enum LeafDisplay<'a> {
    /// Their predictions.
    Predictions,
    /// The probability of each class.
    Probabilities(&'a Smoothing),
}

/// A number to 15 digits, as Tilde prints it.
pub fn number(value: f64) -> String {
    format_float(format!("{value:.14e}").parse().unwrap_or(value))
}

pub(in crate::model) fn figure(value: Option<f64>) -> String {
    value.map_or("undefined".into(), number)
}

pub(in crate::model) fn name(class: Value) -> String {
    syntax::writeq(class.term(), &Ops::default())
}

/// Writes goals, and names their variables in the order that they appear.
pub(super) struct GoalWriter {
    ops: Ops,
    options: WriteOptions,
}

impl GoalWriter {
    /// Only standard operators are used, so that any Prolog can read the text.
    pub fn new() -> GoalWriter {
        let options = WriteOptions { priority: 999, numbervars: false, ..WriteOptions::quoted() };
        GoalWriter { ops: Ops::default(), options }
    }

    pub fn write(&mut self, heap: &Heap, goals: &[Cell]) -> String {
        let mut texts = Vec::new();
        for goal in goals.iter().map(|&goal| heap.term(goal)) {
            for var in goal.variables() {
                let names = &mut self.options.variable_names;
                let next = names.len();
                names.entry(var).or_insert_with(|| variable_name(next));
            }
            texts.push(syntax::write(goal, &self.ops, &self.options));
        }
        texts.join(",")
    }

    /// Like [`GoalWriter::write`], with `-` on each variable where it first appears.
    fn write_marked(&mut self, heap: &mut Heap, goals: &[Cell]) -> String {
        let mut marked = HashSet::default();
        let goals: Vec<Cell> = goals.iter().map(|&it| self.mark(heap, it, &mut marked)).collect();
        self.write(heap, &goals)
    }

    fn mark(&self, heap: &mut Heap, term: Cell, marked: &mut HashSet<Cell>) -> Cell {
        let view = heap.term(term);
        if let Some(var) = view.as_var() {
            let is_new =
                !self.options.variable_names.contains_key(&var) && marked.insert(var.cell());
            return if is_new { heap.compound(Atom::MINUS, &[term]) } else { term };
        }
        let Some(functor) = view.functor().filter(|_| !view.is_ground()) else { return term };
        let args = view.arg_cells();
        let args: Vec<Cell> = args.into_iter().map(|arg| self.mark(heap, arg, marked)).collect();
        heap.compound(functor.name, &args)
    }
}

impl Tree {
    /// The text of the root, and of each node's test.
    pub(in crate::model) fn labels(&self) -> (String, Vec<String>) {
        let (mut terms, mut namer) = (self.terms(), GoalWriter::new());
        let (top, TreeTerms { mut heap, tests, .. }) = (self.top(&mut terms), terms);
        let top = namer.write_marked(&mut heap, &top);
        (top, tests.iter().map(|test| namer.write_marked(&mut heap, test)).collect())
    }

    pub(super) fn leaf_text(&self, leaf: &NodeStatistics, leaves: LeafDisplay<'_>) -> String {
        let list = |items: Vec<String>| format!("[{}]", items.join(","));
        let weight = number(leaf.weight);
        let Some(&class) = self.classes.get(leaf.class) else {
            let error =
                |squares: &f64| (squares / (leaf.weight - 1.0).max(1.0) / leaf.weight).sqrt();
            let errors = leaf.squares.iter().map(error).map(number).collect();
            let means = leaf.values.iter().copied().map(number).collect();
            return format!("{} {weight} {}", list(means), list(errors));
        };
        let shown = match leaves {
            LeafDisplay::Predictions => leaf.values.clone(),
            LeafDisplay::Probabilities(smoothing) => self.probabilities(leaf, smoothing),
        };
        let pair = |(&class, value)| format!("{}:{}", name(class), number(value));
        format!(
            "[{}] {weight} [{}]",
            name(class),
            list(self.classes.iter().zip(shown).map(pair).collect())
        )
    }

    /// The tree, a node to a line.
    pub fn outline(&self, leaves: LeafDisplay<'_>) -> String {
        let (top, tests) = self.labels();
        let line = |(node, test): (&TreeNode, String)| match node.split {
            Some(_) => format!("{test} ? "),
            None => self.leaf_text(&node.summary, leaves),
        };
        let lines: Vec<String> = self.nodes.iter().zip(tests).map(line).collect();
        (if top.is_empty() { top } else { top + "\n" }) + &self.branches(&lines)
    }

    /// A line for each node, joined by the tree's branches.
    pub fn branches(&self, lines: &[String]) -> String {
        let mut text = String::new();
        let (mut margin, mut waiting) = (String::new(), vec![(0, 0, ["", ""])]);
        while let Some((at, depth, [branch, below])) = waiting.pop() {
            margin.truncate(depth);
            _ = writeln!(text, "{margin}{branch}{}", lines[at]);
            margin += below;
            if let Some([yes, no]) = self.nodes[at].split.as_ref().map(|split| split.branches) {
                waiting.push((no, margin.len(), ["+--no:  ", "        "]));
                waiting.push((yes, margin.len(), ["+--yes: ", "|       "]));
            }
        }
        text
    }

    /// A clause for each leaf. The first that holds decides.
    pub fn clauses(&self, leaves: LeafDisplay<'_>) -> Vec<String> {
        let mut terms = self.terms();
        let clause = |(leaf, path): (usize, Vec<usize>)| {
            let TreeTerms { heap, places, .. } = &mut terms;
            let mut prediction = self.predicted(heap, &self.nodes[leaf].summary, leaves);
            let is_distribution =
                matches!(leaves, LeafDisplay::Probabilities(_)) && !self.classes.is_empty();
            if is_distribution && self.target.notation == HeadNotation::Bare {
                prediction = vec![heap.list(&prediction)];
            }
            let (head, last) = conclusion(&self.target, heap, places, &prediction);
            let tests = path.iter().flat_map(|&node| &terms.tests[node]);
            let body: Vec<Cell> =
                terms.root.iter().filter(|_| !path.is_empty()).chain(tests).copied().collect();
            let mut namer = GoalWriter::new();
            let [head, body, last] =
                [&[head][..], &body, &last].map(|it| namer.write(&terms.heap, it));
            let body = if body.is_empty() { body } else { body + ", !" };
            let parts: Vec<String> = [body, last].into_iter().filter(|it| !it.is_empty()).collect();
            let neck = if parts.is_empty() { "" } else { " :- " };
            crate::model::layout::full_stop(format!("{head}{neck}{}", parts.join(", ")))
        };
        self.paths().into_iter().map(clause).collect()
    }

    /// The clauses, each with its examples, and whatever they need that the background lacks.
    pub fn program(&self, leaves: LeafDisplay<'_>) -> String {
        // A sign has no place for probabilities.
        let leaves =
            if self.target.predicted.is_empty() { LeafDisplay::Predictions } else { leaves };
        let mut text = String::new();
        for (clause, leaf) in self.clauses(leaves).iter().zip(self.leaves()) {
            let note = match leaf.values.get(leaf.class).filter(|_| !self.classes.is_empty()) {
                Some(&right) => {
                    let share = figure((leaf.weight > 0.0).then(|| right / leaf.weight));
                    format!("{}/{}={share}", number(right), number(leaf.weight))
                }
                None => format!("{} examples", number(leaf.weight)),
            };
            _ = writeln!(text, "{clause}\n% {note}");
        }
        let mut tests = self.splits().flat_map(|split| &split.test).chain(&self.target.root);
        if tests.any(|literal| ace::aggregates(literal)) {
            text = format!("{text}\n{}", ace::AGGREGATE);
        }
        text
    }
}
