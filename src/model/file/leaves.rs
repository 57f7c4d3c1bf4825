//! Reads clauses as the leaves of a tree, and puts the tree together again.
//!
//! Clauses of which the first that holds decides always make a tree, however they were edited:
//! those that begin with one test, down to the one that has no other, are its yes branch.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::header::{numbers, shown};
use crate::atom;
use crate::cover::node::{Goals, LOCAL};
use crate::cover::{Arg, Literal, Template};
use crate::engine::clause_parts;
use crate::model::dataset::number;
use crate::model::{LinearTerm, NodeStatistics, Tree, TreeNode, TreeSplit};
use crate::task::language::{HeadNotation, Target};
use crate::term::{Atom, Functor, Term, Value, Var};

/// What a clause says.
pub struct LeafClause {
    /// The tests that lead to it. Variables are numbered as they appear, so equal paths are equal.
    pub tests: Vec<Goals>,
    /// What it predicts, with no examples.
    pub summary: NodeStatistics,
}

/// How the clauses of one model are read.
pub struct LeafReader<'a> {
    pub target: &'a Arc<Target>,
    pub classes: &'a [Value],
    /// Whether all the goals of a clause are one test.
    pub is_flat: bool,
}

impl LeafReader<'_> {
    /// The predicate of the heads that say a prediction.
    pub fn predicate(&self) -> Functor {
        match self.target.notation {
            HeadNotation::Models => Functor::new(atom!("class"), 1),
            _ => self.target.head.template.predicate,
        }
    }

    /// A leaf of a lone tree.
    pub fn leaf(&self, clause: Term<'_>) -> Result<LeafClause, String> {
        let (target, (head, body)) = (self.target, clause_parts(clause));
        let (mut before, after) = around_cut(body);
        let mut after = after.unwrap_or_else(|| std::mem::take(&mut before)).into_iter();
        let unfit = || format!("{} does not have the form of the model's target", shown(head));
        let (inputs, mut labels) = match target.notation {
            HeadNotation::Models => {
                (Vec::new(), head.args().next().and_then(Term::as_list).ok_or_else(unfit)?)
            }
            _ => {
                let places = target.head.template.match_places(head).ok_or_else(unfit)?;
                let inputs = target.inputs().map(|at| places[at]).collect();
                (inputs, target.predicted.iter().map(|&at| places[at]).collect())
            }
        };
        let in_tests = before.iter().chain(&inputs).flat_map(|it| it.variables()).collect_vec();
        for label in &mut labels {
            if target.notation == HeadNotation::Key {
                let list = label.as_list().and_then(|list| list.into_iter().exactly_one().ok());
                *label = list.ok_or_else(unfit)?;
            } else if let Some(var) = label.as_var().filter(|var| !in_tests.contains(var)) {
                let equation = after.next().and_then(|goal| goal.matching(Atom::EQUALS));
                let equation = equation.filter(|[left, _]| left.as_var() == Some(var));
                *label = equation.ok_or(ENDING)?[1];
            }
        }
        let is_denied =
            |goal: &Term<'_>| [atom!("fail"), atom!("false")].map(Some).contains(&goal.as_atom());
        let summary = match &after.collect_vec()[..] {
            [] if target.predicted.is_empty() => self.of_class(0),
            [goal] if target.predicted.is_empty() && is_denied(goal) => self.of_class(1),
            [] if labels.len() == target.predicted.len() => self.summary(&labels)?,
            _ => return Err(ENDING.into()),
        };
        Ok(LeafClause { tests: self.tests(&inputs, &before)?, summary })
    }

    /// A leaf of an ensemble whose scores are this many, and the number of its tree.
    pub fn member(&self, clause: Term<'_>, width: usize) -> Result<(i64, LeafClause), String> {
        let (head, body) = clause_parts(clause);
        let is_keyed = self.target.notation != HeadNotation::Models;
        let arity = if is_keyed { self.target.inputs().count() } else { 0 };
        let read = head.matching(atom!("hornbeam_tree")).and_then(|[number, inputs, values]| {
            let inputs = inputs.as_list().filter(|it| it.len() == arity)?;
            Some((number.as_int()?, inputs, numbers(values).filter(|it| it.len() == width)?))
        });
        let (number, inputs, values) = read.ok_or_else(|| {
            format!("expected a tree's number, a list of {arity} input(s) and a list of {width} number(s)")
        })?;
        let (before, after) = around_cut(body);
        if !after.as_ref().unwrap_or(&before).is_empty() {
            return Err("the clause must end with a cut".into());
        }
        let summary = NodeStatistics { values, ..NodeStatistics::default() };
        Ok((number, LeafClause { tests: self.tests(&inputs, &before)?, summary }))
    }

    /// The linear term of an ensemble whose scores are this many, if a clause works its scores out.
    pub fn term(&self, clause: Term<'_>, width: usize) -> Option<Result<LinearTerm, String>> {
        let (head, body) = clause_parts(clause);
        let [_, inputs, scores] = head.matching(atom!("hornbeam_tree"))?;
        let scores =
            scores.as_list().filter(|it| it.iter().any(|score| score.as_var().is_some()))?;
        let (before, after) = around_cut(body);
        let (mut products, mut factors) = (after.into_iter().flatten(), Vec::new());
        let weight = |score: &Term<'_>| {
            if score.as_var().is_none() {
                return number(*score).filter(|&it| it == 0.0);
            }
            let [result, product] = products.next()?.matching(atom!("is"))?;
            let [weight, factor] = product.matching(atom!("*"))?;
            factors.push(factor.as_var()?);
            number(weight).filter(|_| result.as_var() == score.as_var())
        };
        let weights: Option<Vec<f64>> = scores.iter().map(weight).collect();
        let term = || {
            let weights = weights.filter(|it| it.len() == width && products.next().is_none())?;
            let (tests, vars) = self.numbered_tests(&inputs.as_list()?, &before).ok()?;
            let value = *vars.known.get(factors.iter().all_equal_value().ok()?)?;
            Some(LinearTerm { goals: joined(&tests)?, value, weights })
        };
        Some(term().ok_or_else(|| {
            format!(
                "expected {width} score(s), each 0 or given after the cut by Score is Weight*Value"
            )
        }))
    }

    /// A leaf that predicts a class, by its place.
    pub fn of_class(&self, class: usize) -> NodeStatistics {
        NodeStatistics { class, values: vec![0.0; self.classes.len()], ..NodeStatistics::default() }
    }

    fn summary(&self, labels: &[Term<'_>]) -> Result<NodeStatistics, String> {
        if self.classes.is_empty() {
            let read =
                |&it: &Term<'_>| number(it).ok_or_else(|| format!("{} is no number", shown(it)));
            let (values, squares) =
                (labels.iter().map(read).try_collect()?, vec![0.0; labels.len()]);
            return Ok(NodeStatistics { values, squares, ..NodeStatistics::default() });
        }
        let class = self.classes.iter().position(|&it| Some(it) == Value::of(labels[0]));
        let unknown = || format!("{} is not one of the classes in the header", shown(labels[0]));
        class.map(|class| self.of_class(class)).ok_or_else(unknown)
    }

    fn tests(&self, inputs: &[Term<'_>], goals: &[Term<'_>]) -> Result<Vec<Goals>, String> {
        let (tests, _) = self.numbered_tests(inputs, goals)?;
        Ok(if self.is_flat { joined(&tests).into_iter().collect() } else { tests })
    }

    fn numbered_tests(
        &self,
        inputs: &[Term<'_>],
        goals: &[Term<'_>],
    ) -> Result<(Vec<Goals>, VariableNumbering), String> {
        let mut vars = VariableNumbering {
            known: HashMap::default(),
            next: self.target.head.args.len() as u32,
        };
        let mut matches = Goals::new();
        for (place, &input) in self.target.inputs().zip(inputs) {
            let given = match input.as_var() {
                Some(var) => Arg::Var(*vars.known.entry(var).or_insert(place as u32)),
                None => {
                    Arg::Const(Value::of(input).ok_or("an input must be a variable, or have none")?)
                }
            };
            let template = Template::flat(Functor::new(Atom::EQUALS, 2));
            let args = [Arg::Var(place as u32), given];
            matches.extend(
                (args[0] != given).then(|| Literal { template, args: args[..].into() }.into()),
            );
        }
        let mut tests = Vec::from_iter((!matches.is_empty()).then_some(matches));
        for test in goals {
            tests.push(test.conjuncts().into_iter().map(|goal| vars.literal(goal)).try_collect()?);
        }
        Ok((tests, vars))
    }

    /// The tree of some leaves, of which the last, and no other, has no tests.
    pub fn tree(&self, leaves: &[LeafClause]) -> Tree {
        let (target, classes) = (self.target.clone(), self.classes.to_vec());
        let mut tree = Tree { target, classes, nodes: Vec::new() };
        grow(&mut tree.nodes, leaves, 0);
        tree.sum_up();
        tree
    }
}

const ENDING: &str =
    "expected the tests, then a cut, and after it only the prediction, as in the other clauses";

/// The goals before the first cut, and those after it if there is one.
fn around_cut(body: Term<'_>) -> (Vec<Term<'_>>, Option<Vec<Term<'_>>>) {
    let mut goals = body.conjuncts();
    goals.retain(|goal| goal.as_atom() != Some(Atom::TRUE));
    let cut = goals.iter().position(|goal| goal.as_atom() == Some(Atom::CUT));
    let after = cut.map(|at| goals.drain(at..).skip(1).collect());
    (goals, after)
}

fn joined(tests: &[Goals]) -> Option<Goals> {
    (!tests.is_empty()).then(|| tests.iter().flatten().cloned().collect())
}

/// Adds the subtree of leaves that share `depth` tests, the last of which has no others.
fn grow(nodes: &mut Vec<TreeNode>, mut leaves: &[LeafClause], depth: usize) {
    let leaf = |leaf: &LeafClause| TreeNode { summary: leaf.summary.clone(), split: None };
    let branch = |nodes: &mut Vec<TreeNode>, test: Goals, yes: &dyn Fn(&mut Vec<TreeNode>)| {
        let at = nodes.len();
        nodes.push(TreeNode { summary: NodeStatistics::default(), split: None });
        yes(nodes);
        nodes[at].split = Some(TreeSplit { test, branches: [at + 1, nodes.len()] });
    };
    while let Some(test) = leaves[0].tests.get(depth) {
        let run = leaves.iter().take_while(|it| it.tests.get(depth) == Some(test));
        if let Some(last) = run.clone().position(|it| it.tests.len() == depth + 1) {
            branch(nodes, test.clone(), &|nodes| grow(nodes, &leaves[..=last], depth + 1));
            leaves = &leaves[last + 1..];
            continue;
        }
        // The test decides nothing by itself.
        for it in run {
            let test = joined(&it.tests[depth..]).unwrap_or_default();
            branch(nodes, test, &|nodes| nodes.push(leaf(it)));
            leaves = &leaves[1..];
        }
    }
    nodes.push(leaf(&leaves[0]));
}

/// The numbers of the variables that are bound so far.
struct VariableNumbering {
    known: HashMap<Var, u32>,
    next: u32,
}

impl VariableNumbering {
    fn literal(&mut self, goal: Term<'_>) -> Result<Arc<Literal>, String> {
        if goal.subterms().any(|it| it.as_atom() == Some(Atom::CUT) && is_control(goal)) {
            return Err("a test cannot hold a cut".into());
        }
        // These leave the variables of their other arguments unbound.
        let binding = match goal.name_and_arity() {
            ("\\+" | "not", 1) | ("forall", 2) => usize::MAX,
            ("findall" | "aggregate_all", 3) => 2,
            ("aggregate", 4) => 3,
            _ => 0,
        };
        let bound: HashSet<Var> = goal.args().skip(binding).flat_map(Term::variables).collect();
        let mut locals = HashMap::default();
        let literal = Literal::of(goal, |term| {
            let (var, local) = (term.as_var().expect("a variable"), LOCAL + locals.len() as u32);
            match self.known.get(&var) {
                Some(&known) => known,
                None if !bound.contains(&var) => *locals.entry(var).or_insert(local),
                None => {
                    self.known.insert(var, self.next);
                    self.next += 1;
                    self.next - 1
                }
            }
        });
        literal.map(Arc::new).ok_or_else(|| format!("{} is no goal", shown(goal)))
    }
}

/// Whether a cut at or inside a goal could cut its clause.
fn is_control(goal: Term<'_>) -> bool {
    goal.functor()
        .is_some_and(|it| [Atom::CUT, Atom::COMMA, Atom::SEMICOLON, Atom::ARROW].contains(&it.name))
}
