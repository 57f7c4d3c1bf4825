//! Lays out a clause with a goal on each line, as `listing/1` shows it.

use foldhash::HashMap;

use self::PrintTask::*;
use super::{Ops, WriteOptions, chars, variable_name, write_into};
use crate::atom;
use crate::term::{Atom, Term, Var};

/// The text of a clause with its final dot and newline. Variables are `A`, `B`... or `_`.
pub fn portray_clause(clause: Term<'_>, ops: &Ops) -> String {
    let variable_names = name_variables(clause);
    let options = WriteOptions { spacing: true, variable_names, ..WriteOptions::quoted() };
    let mut layout = ClausePrinter { out: String::new(), ops, options, steps: Vec::new() };
    if clause.is_cyclic() {
        layout.term(clause, 1200)
    } else {
        layout.clause(clause)
    }
    while let Some(step) = layout.steps.pop() {
        layout.step(step);
    }
    let joins = layout.out.ends_with(chars::is_symbol);
    layout.out + if joins { " .\n" } else { ".\n" }
}

/// `A`, `B`... for the variables of a term, but `_` for those that appear once.
pub fn name_variables(clause: Term<'_>) -> HashMap<Var, String> {
    let mut repeated = indexmap::IndexMap::new();
    for var in clause.subterms().filter_map(Term::as_var) {
        repeated.entry(var).and_modify(|again| *again = true).or_insert(false);
    }
    let mut names = (0..).map(variable_name);
    let mut name = |again: bool| again.then(|| names.next()).flatten().unwrap_or("_".into());
    repeated.into_iter().map(|(var, again)| (var, name(again))).collect()
}

/// Something still to write. The numbers are the column at which its lines start.
#[derive(Clone, Copy)]
enum PrintTask<'a> {
    /// Goals joined by commas.
    Body(Term<'a>, usize),
    /// One of those goals.
    Goal(Term<'a>, usize),
    /// The inside of brackets, where `;` starts a line.
    Alternatives(Term<'a>, usize),
    /// One of those alternatives, where `->` starts a line.
    Alternative(Term<'a>, usize),
    Text(&'static str),
    Line(usize),
}

struct ClausePrinter<'l, 'a> {
    out: String,
    ops: &'l Ops,
    options: WriteOptions,
    /// The next step is last.
    steps: Vec<PrintTask<'a>>,
}

impl<'a> ClausePrinter<'_, 'a> {
    /// Deeper nesting is not indented further, so that the text stays linear in size.
    const WIDEST: usize = 120;

    fn clause(&mut self, clause: Term<'a>) {
        let neck = [Atom::NECK, atom!("-->")].into_iter();
        match neck.filter_map(|neck| Some((neck, clause.matching(neck)?))).next() {
            Some((Atom::NECK, [head, body])) if body.as_atom() == Some(Atom::TRUE) => {
                self.term(head, 1199);
            }
            Some((neck, [head, body])) => {
                self.term(head, 1199);
                self.then([Text(" "), Text(neck.as_str()), Line(4), Body(body, 4)]);
            }
            None if let Some([goal]) = clause.matching(Atom::NECK) => {
                self.then([Text(":- "), Body(goal, 3)]);
            }
            None => self.term(clause, 1200),
        }
    }

    fn then<const N: usize>(&mut self, steps: [PrintTask<'a>; N]) {
        self.steps.extend(steps.into_iter().rev());
    }

    fn term(&mut self, term: Term<'a>, priority: u16) {
        self.options.priority = priority;
        write_into(&mut self.out, term, self.ops, &self.options);
    }

    fn step(&mut self, step: PrintTask<'a>) {
        match step {
            Body(body, at) if let Some([first, rest]) = body.matching(Atom::COMMA) => {
                self.then([Goal(first, at), Text(","), Line(at), Body(rest, at)]);
            }
            Body(goal, at) | Goal(goal, at) => self.goal(goal, at),
            Alternatives(term, at) if let Some([first, rest]) = term.matching(Atom::SEMICOLON) => {
                self.then([Alternative(first, at), Line(at), Text(";   "), Alternatives(rest, at)]);
            }
            Alternatives(term, at) | Alternative(term, at) => match conditional(term) {
                Some((arrow, [test, then])) => {
                    self.then([Body(test, at + 4), Line(at), Text(arrow), Body(then, at + 4)]);
                }
                None => self.then([Body(term, at + 4)]),
            },
            Text(text) => self.out.push_str(text),
            Line(at) => {
                self.out.push('\n');
                self.out.extend(std::iter::repeat_n(' ', at.min(Self::WIDEST)));
            }
        }
    }

    fn goal(&mut self, goal: Term<'a>, at: usize) {
        if goal.matching::<2>(Atom::SEMICOLON).is_some() || conditional(goal).is_some() {
            self.then([Text("(   "), Alternatives(goal, at), Line(at), Text(")")]);
        } else if goal.matching::<2>(Atom::COMMA).is_some() {
            self.then([Text("( "), Body(goal, at + 2), Line(at), Text(")")]);
        } else if let Some([negated]) = goal.matching(Atom::NEGATION)
            && negated.as_atom().is_none_or(|name| !self.ops.contains(name))
        {
            self.then([Text("\\+ "), Goal(negated, at + 3)]);
        } else {
            self.term(goal, 899);
        }
    }
}

fn conditional(term: Term<'_>) -> Option<(&'static str, [Term<'_>; 2])> {
    let plain = term.matching(Atom::ARROW).map(|parts| ("->  ", parts));
    plain.or(term.matching(Atom::SOFT_ARROW).map(|parts| ("*-> ", parts)))
}
