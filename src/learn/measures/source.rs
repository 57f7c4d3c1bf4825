//! Where a task's features come from, and how each is written in Prolog.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::cover::node::{Aggregate, Goals, LOCAL};
use crate::cover::{Arg, Clause, Literal};
use crate::learn::features::{self, FeatureTable, Inequality};
use crate::learn::tree::renumbered;
use crate::measure::{ColumnStore, Comparison, GoalBuilder, Measure, Ramp, TableTest, Threshold};
use crate::model::{self, Error, LinearTerm, ProofContext};
use crate::tables::{Relation, Schema};
use crate::task::language::Target;
use crate::task::{Mode, PlaceRole, Task};
use crate::term::Functor;

/// A number that an example may have.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[expect(clippy::large_enum_variant, reason = "a pool of an imported task holds only measures")]
pub enum Feature {
    /// One that the index of an imported task's tables gives.
    Table(Measure),
    /// One that takes the background to prove.
    Proved(Aggregate),
}

impl Feature {
    /// Its measure, if the index gives it.
    pub fn measure(&self) -> Option<&Measure> {
        if let Feature::Table(measure) = self { Some(measure) } else { None }
    }
}

/// What the features of a task are drawn from.
pub struct FeatureSource {
    /// What is predicted.
    pub target: Arc<Target>,
    /// The tables, if the task is imported.
    pub store: Option<ColumnStore>,
    /// The relations that the modes allow.
    pub(super) allowed: HashSet<Relation>,
    /// The most joins in a path.
    pub(super) most_joins: usize,
    /// The aggregates that call the user's own rules, or all if there are no tables.
    pub proved: FeatureTable,
}

impl FeatureSource {
    /// That of some of a task's examples, which are in order. It reads no label.
    pub fn new(
        task: &Task,
        examples: &[u32],
        proving: &mut ProofContext,
    ) -> Result<FeatureSource, Error> {
        let target = task.language().map_err(Error::Task)?.target.clone();
        let store = task
            .bias
            .language
            .is_none()
            .then(|| model::column_store(task, &target, |_, _| true))
            .flatten();
        let (mut allowed, mut own) = (HashSet::default(), None);
        if let Some(store) = &store {
            let modes = task.body_modes(target.head.template.predicate);
            let called: HashSet<Functor> = modes.iter().map(|mode| mode.predicate()).collect();
            let is_indexed = |&(_, relation): &(Functor, Relation)| store.has(relation);
            let indexed = store.schema.relations().filter(is_indexed).collect_vec();
            allowed.extend(indexed.iter().filter(|it| called.contains(&it.0)).map(|it| it.1));
            let is_comparison = |it: &Functor| matches!(it.name.as_str(), "lteq" | "gteq");
            let known: HashSet<Functor> = indexed.into_iter().map(|it| it.0).collect();
            own = Some(
                called.into_iter().filter(|it| !known.contains(it) && !is_comparison(it)).collect(),
            );
        }
        let proved = proved(task, &target, own, examples, proving)?;
        Ok(FeatureSource {
            target,
            store,
            allowed,
            most_joins: task.settings.auto.feature_joins,
            proved,
        })
    }

    fn schema(&self) -> &Schema {
        &self.store.as_ref().expect("a measure comes from tables").schema
    }

    /// The test that a feature is on one side of a threshold. Its new variables start at `next`.
    ///
    /// `is_read` asks for the form that a person reads best, and not that which many tests can share.
    pub fn test(
        &self,
        feature: &Feature,
        side: Inequality,
        threshold: f64,
        is_read: bool,
        next: &mut u32,
    ) -> Goals {
        match feature {
            Feature::Proved(aggregate) => {
                features::test(aggregate, side, threshold, &self.target, next)
            }
            Feature::Table(measure) => {
                let (test, mut goals) =
                    (table_test(measure, side, threshold), GoalBuilder::new(self.schema(), next));
                goals.test(&if is_read { test.simplified() } else { test });
                goals.finish()
            }
        }
    }

    /// The goals that give a feature, and its variable. New variables start at `next`.
    pub fn goals(&self, feature: &Feature, next: &mut u32) -> (Goals, u32) {
        match feature {
            Feature::Proved(aggregate) => {
                let call = features::call(aggregate, self.target.head.args.len() as u32);
                let goals = renumbered([&call].into_iter(), &self.target, next);
                let value = goals[0]
                    .args
                    .last()
                    .copied()
                    .and_then(Arg::var)
                    .expect("it ends in its result");
                (goals, value)
            }
            Feature::Table(measure) => {
                let mut goals = GoalBuilder::new(self.schema(), next);
                let value = goals.measure(measure);
                (goals.finish(), value)
            }
        }
    }

    /// The term that adds a feature, taken through a ramp, times some weights.
    pub fn term(&self, feature: &Feature, ramp: &Ramp, weights: Vec<f64>) -> LinearTerm {
        let mut next = self.target.head.args.len() as u32;
        let (mut goals, value) = self.goals(feature, &mut next);
        goals.push(GoalBuilder::ramp(ramp, value, next).into());
        LinearTerm { goals, value: next, weights }
    }
}

/// The test that a measure is on one side of a threshold.
pub fn table_test(measure: &Measure, side: Inequality, threshold: f64) -> TableTest {
    let comparison =
        if side == Inequality::AtLeast { Comparison::AtLeast } else { Comparison::Below };
    TableTest { measure: measure.clone(), comparison, threshold: Threshold::of(threshold) }
}

/// The aggregates that call some predicates, or with none named, all that the bias allows.
fn proved(
    task: &Task,
    target: &Target,
    own: Option<HashSet<Functor>>,
    examples: &[u32],
    proving: &mut ProofContext,
) -> Result<FeatureTable, Error> {
    if own.as_ref().is_some_and(HashSet::is_empty) {
        return Ok(FeatureTable::default());
    }
    let mut task = task.fork();
    if let Some(own) = &own {
        let is_own = |mode: &Mode| own.contains(&mode.predicate());
        let outputs = task
            .bias
            .body_modes
            .iter()
            .filter(|it| is_own(it))
            .flat_map(|it| it.kinds(PlaceRole::Output));
        let given: HashSet<_> = outputs.chain(target.kind(0)).collect();
        let takes_given =
            |mode: &Mode| mode.kinds(PlaceRole::Input).all(|kind| given.contains(&kind));
        // Rules about the example alone need none of the joins, which are slow to prove.
        if task.bias.body_modes.iter().filter(|it| is_own(it)).all(takes_given) {
            let is_comparison =
                |mode: &Mode| matches!(mode.predicate().name.as_str(), "lteq" | "gteq");
            Arc::make_mut(&mut task.bias)
                .body_modes
                .retain(|it| is_own(it) || is_comparison(it) && takes_given(it));
        }
    }
    let language = task.language().map_err(Error::Task)?;
    if let Some(reason) = features::obstacle(&task, &language, proving) {
        proving
            .warn(features::predicate(), || format!("the background gives no features: {reason}"));
        return Ok(FeatureTable::default());
    }
    let mut table = features::discover(&task, &language, examples, proving)?;
    table.retain(|feature| own.as_ref().is_none_or(|own| features::calls(feature, own)));
    Ok(table)
}

/// The clause with some goals as its body. Their variables are below `next`, or local.
pub fn clause_of(head: &Literal, body: &Goals, next: u32) -> Clause {
    let mut locals = HashMap::default();
    // A clause has no local variables, so each goal's get numbers of their own.
    let global = |(at, goal): (usize, &Arc<Literal>)| {
        goal.map_vars(|var| {
            let new = next + locals.len() as u32;
            Arg::Var(if var < LOCAL { var } else { *locals.entry((at, var)).or_insert(new) })
        })
    };
    let literals = [head.clone()].into_iter().chain(body.iter().enumerate().map(global));
    Clause { literals: literals.collect() }.renumbered()
}
