//! The goals and the classes of a model over tables, in the tables' own words.

use std::sync::Arc;

use itertools::{Either, Itertools};

use super::{
    ClauseLayout, Ensemble, LinearTerm, Model, NodeQuery, Tree, class_name, query_text, signs,
};
use crate::cover::node::LOCAL;
use crate::cover::{Arg, Clause, Literal, connected};
use crate::engine::Program;
use crate::measure::words::{self, LineWords};
use crate::measure::{self, TableTest};
use crate::syntax::Ops;
use crate::tables::{ColumnSet, Schema};
use crate::task::language::Target;
use crate::term::Value;

/// Says what a model over tables does. Goals that are no table tests stay Prolog.
pub struct ModelWords {
    /// The tables.
    pub schema: Schema,
}

/// What must all hold, as one sentence.
pub fn sentence(phrases: &[String]) -> String {
    if phrases.is_empty() { "always".into() } else { phrases.join(", and ") }
}

impl ModelWords {
    /// Those of a program's tables, if it has any and the model is about their target.
    pub fn of(model: &Model, program: &Program) -> Option<ModelWords> {
        let schema = Schema::of(program).ok()??;
        let is_about = |target: &Arc<Target>| {
            let is_target = target.head.template.predicate.name == schema.target.predicate;
            is_target && target.inputs().eq([0]) && target.root.is_empty()
        };
        let is_signed = schema.target.signs.is_some();
        model.target().map_or(is_signed, is_about).then_some(ModelWords { schema })
    }

    /// The column that is predicted, with its table.
    pub fn target(&self) -> String {
        let target = &self.schema.target;
        self.schema.label(&ColumnSet { table: target.table, columns: vec![target.column] })
    }

    /// A model's class as the target's column has it.
    pub fn class(&self, class: Value) -> String {
        class_name(self.schema.class(class, signs()))
    }

    /// The tests that some goals about the example make, unless they say something else too.
    pub fn tests(&self, goals: &[Arc<Literal>]) -> Option<Vec<TableTest>> {
        Some(measure::parse(&self.schema, goals.iter().map(Arc::as_ref), None)?.tests)
    }

    /// A phrase for each thing that a conjunction asks of the example, which is variable 0.
    fn conjuncts(
        &self,
        goals: &[Arc<Literal>],
        prolog: impl Fn(&[Arc<Literal>]) -> String,
    ) -> Vec<String> {
        let shared = |at: usize| goals[at].vars().filter(|&var| var < LOCAL);
        let parts = connected(&Vec::from_iter(0..goals.len()), shared, &[0]);
        let (tests, others): (Vec<_>, Vec<_>) = parts.iter().partition_map(|part| {
            let part: NodeQuery = part.iter().sorted().map(|&at| goals[at].clone()).collect();
            self.tests(&part).map_or_else(|| Either::Right(prolog(&part)), Either::Left)
        });
        let ranges = words::by_measure(tests.into_iter().flatten());
        ranges.iter().map(|it| words::range(it, &self.schema)).chain(others).collect()
    }

    /// The phrases of a query of a tree.
    pub fn query(&self, target: &Target, query: &[Arc<Literal>]) -> Vec<String> {
        self.conjuncts(query, |part| query_text(target, part).1)
    }

    /// The body of a theory's rule with the example as variable 0, unless its head names one.
    pub fn body(&self, rule: &Clause) -> Option<NodeQuery> {
        let rule = rule.clone().renumbered();
        let head = &rule.literals[0];
        let is_open = head.template.predicate.name == self.schema.target.predicate
            && head.template.is_flat()
            && head.args[..] == [Arg::Var(0)];
        is_open.then(|| rule.body().iter().cloned().map(Arc::new).collect())
    }

    /// The phrases of a theory's rule.
    pub fn rule(&self, rule: &Clause) -> Vec<String> {
        let layout = ClauseLayout { ops: Ops::default(), width: usize::MAX };
        let Some(body) = self.body(rule) else { return vec![layout.line(rule)] };
        self.conjuncts(&body, |part| part.iter().map(|it| layout.goal(it)).join(", "))
    }

    /// For each leaf of a tree, the phrases of the tests whose yes branches lead to it.
    pub fn leaves(&self, tree: &Tree) -> Vec<Vec<String>> {
        let said = |(_, path): (usize, Vec<usize>)| {
            let splits = path.iter().flat_map(|&at| &tree.nodes[at].split);
            self.query(&tree.target, &splits.flat_map(|it| it.test.iter().cloned()).collect_vec())
        };
        tree.paths().into_iter().map(said).collect()
    }

    /// A linear term of an ensemble.
    pub fn line(&self, ensemble: &Ensemble, term: &LinearTerm) -> LineWords {
        let parsed = term.parsed(&self.schema).filter(|it| it.tests.is_empty());
        match parsed.and_then(|it| it.value) {
            Some((measure, ramp)) => words::line(&measure, &ramp, &self.schema),
            None => LineWords { says: ensemble.term_text(term), step: 1.0, offset: 0.0 },
        }
    }

    /// What each of a model's [clauses](super::clause_lines) says.
    pub fn clauses(&self, model: &Model) -> Vec<String> {
        let said = |phrases: Vec<String>| match phrases.is_empty() {
            true => "otherwise".into(),
            false => sentence(&phrases),
        };
        match model {
            Model::Rules(it) => {
                it.theory.rules.iter().map(|it| sentence(&self.rule(&it.clause))).collect()
            }
            Model::Tree(tree) | Model::List(tree) => {
                self.leaves(tree).into_iter().map(said).collect()
            }
            Model::Ensemble(ensemble) => {
                let leaves = ensemble.members.iter().flat_map(|member| {
                    self.leaves(member).into_iter().take(ensemble.written_leaves(member))
                });
                let terms = ensemble.terms.iter().map(|it| self.line(ensemble, it).says);
                leaves.map(said).chain(terms).collect()
            }
        }
    }
}
