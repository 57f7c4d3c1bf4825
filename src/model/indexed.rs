//! Deciding a model's goals on the sorted index of an imported task, where they are table tests.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Dataset, Model};
use crate::cover::BitSet;
use crate::engine::{Interrupt, Program};
use crate::measure::{ColumnStore, Measure, MeasureReader, ParsedGoals, Precision};
use crate::tables::{Relation, Schema};
use crate::task::language::Target;
use crate::task::{Task, ace, import};
use crate::term::{Atom, Stored, Value};

/// The measures whose values are in memory together.
const BATCH: usize = 32;

/// The tables of an imported task with its examples, unless the user has changed what goals mean.
pub fn column_store(
    task: &Task,
    target: &Target,
    wanted: impl Fn(&Schema, Relation) -> bool,
) -> Option<ColumnStore> {
    let is_keyed = target.inputs().eq([0]) && target.root.is_empty();
    let keys = || Dataset::keys(task, target).ok().filter(|_| is_keyed);
    store_for(task, target.head.template.predicate.name, keys, wanted)
}

/// The same for some examples of a predicate, whose first arguments are their keys.
fn store_for(
    task: &Task,
    predicate: Atom,
    examples: impl FnOnce() -> Option<Arc<[Stored]>>,
    wanted: impl Fn(&Schema, Relation) -> bool,
) -> Option<ColumnStore> {
    let program = task.background.program();
    let schema = Schema::of(program).ok()??;
    if predicate != schema.target.predicate || !has_usual_goals(program) {
        return None;
    }
    let keys: Vec<Value> =
        examples()?.iter().map(|it| Value::of(it.term().args().next()?)).collect::<Option<_>>()?;
    Some(ColumnStore::new(program, schema.clone(), keys.into_iter(), |it| wanted(&schema, it)))
}

fn has_usual_goals(program: &Program) -> bool {
    let is_ours = ace::has_our_aggregate(program) && ace::has_our_sums(program);
    (is_ours || !program.is_user_defined(ace::aggregate())) && import::has_our_comparisons(program)
}

impl Model {
    /// The tables that it reads of an imported task.
    pub fn column_store(&self, task: &Task) -> Option<ColumnStore> {
        let called = self.called(task.background.program())?;
        let is_called = |schema: &Schema, relation| {
            let stored = schema.predicate(relation).and_then(|it| schema.stored(it, relation));
            stored.is_some_and(|it| called.contains(&it))
        };
        match self.target() {
            Some(target) => column_store(task, target, is_called),
            None => {
                let examples = task.examples.all();
                let predicate = examples.first()?.term().functor()?.name;
                store_for(task, predicate, || Some(examples), is_called)
            }
        }
    }
}

/// What some goals come to on each example.
pub struct DecidedGoals {
    /// The examples of which they hold.
    pub holds: BitSet,
    /// The number that they give where they hold, if they give one.
    pub values: Vec<f64>,
}

/// Decides conjunctions on all of a store's examples. Those that only plain proof can tell get nothing.
pub fn decide(
    store: &ColumnStore,
    all: &[Option<ParsedGoals>],
    interrupt: &Interrupt,
) -> Vec<Option<DecidedGoals>> {
    let examples = Vec::from_iter(0..store.examples.len() as u32);
    let reader = MeasureReader::new(store, &examples, MeasureReader::MOST_TUPLES);
    // Each use is a conjunction's number, and that of its test unless it is for its value.
    let mut uses = IndexMap::<&Measure, Vec<(usize, Option<usize>)>>::new();
    for (at, goals) in all.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?))) {
        let tests = goals.tests.iter().enumerate().map(|(place, it)| (&it.measure, Some(place)));
        for (measure, place) in tests.chain(goals.value.iter().map(|it| (&it.0, None))) {
            uses.entry(measure).or_default().push((at, place));
        }
    }
    let blank = |_| DecidedGoals { holds: BitSet::range(0..examples.len()), values: Vec::new() };
    let mut decided = all.iter().map(|it| it.as_ref().map(blank)).collect_vec();
    for measures in uses.keys().copied().collect_vec().chunks(BATCH) {
        let columns = match interrupt.is_raised() {
            true => vec![None; measures.len()],
            false => reader.columns(measures, Precision::Exact),
        };
        for (measure, column) in measures.iter().zip(columns) {
            for &(at, place) in &uses[measure] {
                decided[at] = decided[at].take().zip(column.as_ref()).zip(all[at].as_ref()).map(
                    |((mut it, column), goals)| {
                        let passed = match (place.map(|place| &goals.tests[place]), &goals.value) {
                            (Some(test), _) => {
                                let threshold = test.threshold.get();
                                BitSet::from_flags(
                                    column.iter().map(|&it| test.comparison.holds(it, threshold)),
                                )
                            }
                            (None, value) => {
                                it.values.extend(
                                    value
                                        .iter()
                                        .flat_map(|(_, ramp)| column.iter().map(|&it| ramp.at(it))),
                                );
                                BitSet::from_flags(column.iter().map(|it| !it.is_nan()))
                            }
                        };
                        it.holds.intersect(&passed);
                        it
                    },
                );
            }
        }
    }
    decided
}
