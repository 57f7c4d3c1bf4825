//! What every learner implements.

use std::fmt;

use smallvec::SmallVec;

use super::{Learnt, Watcher, each};
use crate::model::{Error, ProofContext};
use crate::task::{ExampleSubset, Task};

/// A way to learn a model from a task. `api/learners.rs` lists those that users can name.
pub trait Algorithm: Sync {
    /// What users call it.
    fn name(&self) -> &'static str;

    /// Learns from all the examples. Raising the background machine's interrupt gives the model so far.
    fn learn(
        &self,
        task: &Task,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Learnt, Error>;

    /// The model that each training set would give alone. A learner may share work between them.
    ///
    /// After an interrupt the last may be unfinished, and the rest missing.
    fn learn_each(
        &self,
        task: &Task,
        sets: Folds<'_>,
        proving: &mut ProofContext,
        watcher: &mut Watcher<'_>,
    ) -> Result<Vec<Learnt>, Error> {
        each::learn_narrowed(self, task, sets.subsets, proving, watcher)
    }

    /// Whether it adds rules until the positives are covered.
    fn covers_positives(&self) -> bool {
        false
    }

    /// Whether it searches the bottom clauses of seeds, under Aleph's settings.
    fn saturates(&self) -> bool {
        false
    }

    /// The task as it sees it, if it finds the labels in an argument of its own choosing.
    fn relabelled(&self, _: &Task) -> Result<Option<Task>, Error> {
        Ok(None)
    }
}

impl dyn Algorithm + '_ {
    /// Whether it is this learner.
    pub fn is(&self, other: &dyn Algorithm) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Display for dyn Algorithm + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The units that one example belongs to. A unit is held out whole.
pub type HoldOutUnits = SmallVec<[u32; 2]>;

/// Several subsets of one task's examples, such as the folds of a cross-validation.
#[derive(Clone, Copy)]
pub struct Folds<'a> {
    /// The examples of each.
    pub subsets: &'a [ExampleSubset],
    /// The units of each example. A learner's inner folds should hold out the same.
    pub units: Option<&'a [HoldOutUnits]>,
    /// The models that are still to be learnt within the time limit, these included.
    pub to_come: usize,
}

impl<'a> Folds<'a> {
    /// One set, after which no other comes.
    pub fn only(subset: &'a ExampleSubset) -> Folds<'a> {
        Folds { subsets: std::slice::from_ref(subset), units: None, to_come: 1 }
    }
}
