//! Some of a task's examples, which are numbered from 0: the positives, then the negatives.

use std::sync::Arc;

use super::{Declarations, Examples, Task};
use crate::cover::BitSet;
use crate::term::Stored;

/// A set of examples' numbers.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct ExampleSubset(BitSet);

/// Examples to learn from, and others to test on.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct TrainTestSplit {
    /// Those to learn from.
    pub train: ExampleSubset,
    /// Those to test on.
    pub test: ExampleSubset,
}

impl TrainTestSplit {
    /// Where some examples may be on either side.
    pub fn within(examples: &ExampleSubset) -> TrainTestSplit {
        TrainTestSplit { train: examples.clone(), test: examples.clone() }
    }
}

impl ExampleSubset {
    /// Every example of a task.
    pub fn all(task: &Task) -> ExampleSubset {
        ExampleSubset(BitSet::range(
            0..task.examples.positives.len() + task.examples.negatives.len(),
        ))
    }

    /// The numbers, in order.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.members().map(|example| example as u32)
    }

    /// Whether it has an example.
    pub fn contains(&self, example: u32) -> bool {
        (example as usize) < self.0.capacity() && self.0.contains(example as usize)
    }

    /// How many it has.
    pub fn len(&self) -> usize {
        self.0.count()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_clear()
    }

    /// Those that pass a test.
    pub fn filter(&self, mut test: impl FnMut(u32) -> bool) -> ExampleSubset {
        self.iter().filter(|&example| test(example)).collect()
    }

    /// Those below `end` as a bit set, with room for exactly that many.
    pub fn bits(&self, end: usize) -> BitSet {
        BitSet::from_flags((0..end as u32).map(|example| self.contains(example)))
    }
}

impl FromIterator<u32> for ExampleSubset {
    fn from_iter<I: IntoIterator<Item = u32>>(examples: I) -> ExampleSubset {
        let mut set = BitSet::default();
        for example in examples.into_iter().map(|example| example as usize) {
            set.resize(set.capacity().max(example + 1));
            set.insert(example);
        }
        ExampleSubset(set)
    }
}

impl Examples {
    /// Those in a subset, in the same order.
    pub fn select(&self, subset: &ExampleSubset) -> Examples {
        let among = |examples: &[Stored], first: usize| {
            let places = subset.iter().filter_map(|at| (at as usize).checked_sub(first));
            Arc::new(places.map_while(|at| examples.get(at)).cloned().collect())
        };
        let mut selected = self.clone();
        selected.positives = among(&self.positives, 0);
        selected.negatives = among(&self.negatives, self.positives.len());
        selected
    }
}

impl Task {
    /// The task with only some of its examples, which are also all that `example/3` gives.
    pub fn narrowed(&self, subset: &ExampleSubset) -> Task {
        let mut task = Task { examples: self.examples.select(subset), ..self.fork() };
        task.background.state::<Declarations>().examples = task.examples.clone();
        task
    }
}
