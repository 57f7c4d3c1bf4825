//! One type for every kind of model, and its predictions.

use std::sync::Arc;

use super::{
    Dataset, Ensemble, Error, Labels, LinearTerm, ModelOutputs, Predictions, ProofContext, RuleSet,
    Tree, signs,
};
use crate::cover::Literal;
use crate::engine::Machine;
use crate::tables::Schema;
use crate::task::language::Target;
use crate::task::{Task, ace};
use crate::term::Value;

/// Anything that a learner gives.
#[derive(Clone, PartialEq, Debug)]
pub enum Model {
    /// A theory: an example is positive if any rule covers it.
    Rules(RuleSet),
    /// A tree.
    Tree(Tree),
    /// Rules of which the first that holds decides, as a tree whose yes branches are all leaves.
    List(Tree),
    /// A forest, boosted trees or weighted rules.
    Ensemble(Ensemble),
}

impl Model {
    /// What it predicts, unless it is a theory, whose clauses may have any heads.
    pub fn target(&self) -> Option<&Arc<Target>> {
        match self {
            Model::Rules(_) => None,
            Model::Tree(tree) | Model::List(tree) => Some(&tree.target),
            Model::Ensemble(ensemble) => Some(&ensemble.target),
        }
    }

    /// The classes, unless it predicts numbers.
    pub fn classes(&self) -> Vec<Value> {
        match self {
            Model::Rules(_) => signs().into(),
            Model::Tree(tree) | Model::List(tree) => tree.classes.clone(),
            Model::Ensemble(ensemble) => ensemble.classes.clone(),
        }
    }

    /// Its one tree or its members.
    pub fn trees(&self) -> &[Tree] {
        match self {
            Model::Rules(_) => &[],
            Model::Tree(tree) | Model::List(tree) => std::slice::from_ref(tree),
            Model::Ensemble(ensemble) => &ensemble.members,
        }
    }

    pub(super) fn trees_mut(&mut self) -> &mut [Tree] {
        match self {
            Model::Rules(_) => &mut [],
            Model::Tree(tree) | Model::List(tree) => std::slice::from_mut(tree),
            Model::Ensemble(ensemble) => &mut ensemble.members,
        }
    }

    /// Its linear terms.
    pub fn terms(&self) -> &[LinearTerm] {
        if let Model::Ensemble(ensemble) = self { &ensemble.terms } else { &[] }
    }

    /// The number of its rules or leaves. A weighted rule counts once.
    pub fn size(&self) -> usize {
        match self {
            Model::Rules(rules) => rules.theory.rules.len(),
            Model::Ensemble(it) if it.family == super::EnsembleKind::Weighted => {
                it.members.len() + it.terms.len()
            }
            _ => self.trees().iter().map(|tree| tree.leaves().count()).sum(),
        }
    }

    /// Every literal of its bodies or tests.
    pub fn literals(&self) -> impl Iterator<Item = &Literal> {
        let rules = if let Model::Rules(it) = self { &it.theory.rules[..] } else { &[] };
        let root = self.target().into_iter().flat_map(|target| &target.root);
        let tests = self.trees().iter().flat_map(Tree::splits).flat_map(|split| &split.test);
        let tests = tests.chain(self.terms().iter().flat_map(|term| &term.goals));
        rules.iter().flat_map(|rule| rule.clause.body()).chain(root.chain(tests).map(Arc::as_ref))
    }

    /// Whether the label that it predicts is an example's sign, and not an argument.
    pub fn predicts_sign(&self) -> bool {
        self.target().is_none_or(|target| target.predicted.is_empty())
    }

    /// Whether it calls `aggregate/4`.
    pub fn aggregates(&self) -> bool {
        self.literals().any(ace::aggregates)
    }

    /// A fork of the background, with what else the model calls.
    pub fn background(&self, task: &Task) -> Machine {
        let mut machine = task.background.fork();
        if self.aggregates() {
            ace::define_aggregate(machine.program_mut());
        }
        machine
    }

    /// What it says of the task's examples, positives and then negatives, beside their labels.
    pub fn predict(&self, task: &Task, proving: &mut ProofContext) -> Result<Predictions, Error> {
        let truth = match self.target() {
            Some(target) => Dataset::new(task, target, &self.classes())?.labels,
            None => Labels::of_signs(&task.examples),
        };
        Ok(Predictions::new(self.outputs(task, proving)?, truth))
    }

    /// What it says of the task's examples, whose labels it does not read: they may be variables.
    pub fn outputs(&self, task: &Task, proving: &mut ProofContext) -> Result<ModelOutputs, Error> {
        // Plain joins are quicker to prove with the bindings of each goal before.
        let is_indexed = matches!(self, Model::Ensemble(_))
            || self.aggregates()
            || Schema::of(task.background.program())?.is_some_and(|it| it.hides_rows());
        let store = is_indexed.then(|| self.column_store(task)).flatten();
        let target = match self {
            Model::Rules(rules) => {
                let task = Task { background: self.background(task), ..task.fork() };
                let indexed = store.and_then(|it| rules.outputs_on_index(&task, &it));
                return indexed.map_or_else(|| rules.outputs(&task, proving), Ok);
            }
            Model::Tree(tree) | Model::List(tree) => &tree.target,
            Model::Ensemble(ensemble) => &ensemble.target,
        };
        let keys = Dataset::keys(task, target)?;
        proving.run(&self.background(task), |prover| {
            let memory = task.settings.cache_bytes();
            let reader = &mut super::dataset::reader(&keys, target, prover, memory);
            let (threads, smoothing) = (task.settings.thread_count(), &task.settings.m_estimate);
            match (self, store.as_ref()) {
                (Model::Ensemble(it), store) => {
                    Ok(it.outputs(it.scores(reader, store, keys.len(), threads)?))
                }
                (_, Some(store)) => Ok(self.trees()[0]
                    .outputs_at(&self.trees()[0].route_on_index(reader, store)?, smoothing)),
                _ => self.trees()[0].outputs(reader, keys.len(), smoothing),
            }
        })
    }
}
