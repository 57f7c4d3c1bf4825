//! What is to be predicted of each example, and which examples must be held out together.

use std::borrow::Cow;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::{SmallVec, smallvec};

use crate::learn::{Algorithm, HoldOutUnits, tree};
use crate::model::{Error, Labels};
use crate::task::language::Target;
use crate::task::settings::Evalfn;
use crate::task::{Mode, PlaceRole, Task, Timeline};
use crate::term::{Cell, Heap, Stored, Term};

/// A task's examples, as they are dealt out and scored.
///
/// A *unit* is held out whole: an example with its repeats, an entity, or a given fold.
#[derive(Clone)]
pub struct EvaluationSet {
    /// The labels of the examples that are scored: all, or the positives if labels are arguments.
    pub labels: Labels,
    /// What is predicted, if the label is an argument and not the sign.
    pub(super) target: Option<Arc<Target>>,
    pub(super) heads: Vec<Mode>,
    /// Those of every example, scored or not.
    pub(super) units: Vec<HoldOutUnits>,
    /// That of a dated task.
    pub(super) timeline: Option<Arc<Timeline>>,
}

impl EvaluationSet {
    /// The cases of a task, where a unit is the examples that differ only in their labels.
    pub fn of(task: &Task, algorithm: &dyn Algorithm) -> Result<EvaluationSet, Error> {
        let (target, labels) = match labelled_by_argument(task, algorithm)? {
            Some((target, labels)) => (Some(target), labels),
            None => (None, Labels::of_signs(&task.examples)),
        };
        let heads = match &target {
            Some(target) => vec![target.mode()],
            None => task.bias.head_modes.iter().cloned().collect(),
        };
        let keys = numbered(task.examples.iter().map(|example| unlabelled(&heads, example)));
        let units = keys.map(|key| smallvec![key]).collect();
        Ok(EvaluationSet {
            labels,
            target,
            heads,
            units,
            timeline: Timeline::of(task).map(Arc::new),
        })
    }

    /// The number of examples that are scored. They come first.
    pub fn scored(&self) -> usize {
        self.labels.examples()
    }

    /// Whether an example has a label to be scored against.
    pub(super) fn is_scored(&self, example: u32) -> bool {
        (example as usize) < self.scored()
    }

    /// An example without the argument that is predicted, if one is.
    pub(super) fn identity<'e>(&self, example: &'e Stored) -> Cow<'e, Stored> {
        if self.target.is_some() {
            unlabelled(&self.heads, example)
        } else {
            Cow::Borrowed(example)
        }
    }
}

/// A number from 0 up for each key, the same for equal keys.
pub(super) fn numbered<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> impl Iterator<Item = u32> {
    let mut seen = IndexSet::<K, RandomState>::default();
    keys.map(move |key| seen.insert_full(key).0 as u32)
}

/// An example with something else in each place that is predicted.
pub(super) fn relabelled(
    example: &Stored,
    target: &Target,
    label: impl Fn(&mut Heap) -> Cell,
) -> Stored {
    let places = target.head.template.match_places(example.term()).unwrap_or_default();
    Stored::build(|heap| {
        let mut cells: Vec<Cell> = places.iter().map(|&place| heap.copy(place)).collect();
        target.predicted.iter().for_each(|&place| cells[place] = label(heap));
        target.head.template.fill(heap, &cells)
    })
}

/// The first head mode that an example matches, and the terms in its places.
pub(super) fn first_match<'m, 'e>(
    heads: &'m [Mode],
    example: &'e Stored,
) -> Option<(&'m Mode, SmallVec<[Term<'e>; 4]>)> {
    heads.iter().find_map(|mode| Some((mode, mode.template.match_places(example.term())?)))
}

/// An example with a blank for each constant: `colour(a, red)` would give away `colour(a, blue)`.
pub(super) fn unlabelled<'e>(heads: &[Mode], example: &'e Stored) -> Cow<'e, Stored> {
    let has_both =
        |(mode, _): &(&Mode, _)| mode.has(PlaceRole::Input) && mode.has(PlaceRole::Constant);
    let Some((mode, places)) = first_match(heads, example).filter(has_both) else {
        return Cow::Borrowed(example);
    };
    Cow::Owned(Stored::build(|heap| {
        let mut cells: Vec<Cell> = places.iter().map(|&place| heap.copy(place)).collect();
        mode.marked(PlaceRole::Constant).for_each(|(place, _)| cells[place] = Cell::NIL);
        mode.template.fill(heap, &cells)
    }))
}

/// The target and the labels, unless an example's label is its sign.
fn labelled_by_argument(
    task: &Task,
    algorithm: &dyn Algorithm,
) -> Result<Option<(Arc<Target>, Labels)>, Error> {
    let found = |task: &Task| {
        let target = task.language().map_err(Error::Task)?.target.clone();
        Ok(Some((target, tree::dataset(task)?.labels)))
    };
    let is_declared = task.bias.language.is_some() || task.settings.dependent.is_some();
    match algorithm.relabelled(task)? {
        Some(task) => found(&task),
        _ if is_declared => found(task),
        _ if !task.examples.negatives.is_empty()
            || task.settings.rules.evalfn == Evalfn::PosOnly =>
        {
            Ok(None)
        }
        // With positives alone, a theory that covers everything must not score 100%.
        _ => Ok(found(task).unwrap_or_default()),
    }
}
