//! The examples that one search is about.

use std::sync::Arc;

use super::ClauseStats;
use crate::cover::{BitSet, Bits, Literal};

/// A head, and the examples in play that it covers.
pub struct ActiveExamples {
    /// The head.
    pub head: Literal,
    /// The examples, positives first.
    pub set: BitSet,
    /// How many are positive, and how many negative.
    pub totals: [usize; 2],
    /// The task's positives, in play or not. The negatives are numbered after them.
    pub(super) positives: usize,
    /// The examples as a list, unless one has variables, which only plain proof can decide.
    pub(super) listed: Option<Arc<[u32]>>,
}

impl ActiveExamples {
    pub(super) fn new(head: Literal, set: BitSet, positives: usize, is_ground: bool) -> Self {
        let listed = is_ground.then(|| set.list().into());
        let mut scope = Self { head, set, totals: [0; 2], positives, listed };
        scope.totals = scope.classes(&scope.set);
        scope
    }

    /// The scope of one positive.
    pub fn only(&self, example: usize) -> Self {
        let mut set = BitSet::empty(self.set.capacity());
        set.insert(example);
        Self::new(self.head.clone(), set, self.positives, true)
    }

    /// The positives among some examples.
    pub fn positives_in(&self, examples: &Bits) -> impl Iterator<Item = usize> {
        examples.members().take_while(|&example| example < self.positives)
    }

    /// The tally of a clause that covers some examples.
    pub fn tally(&self, cover: &Bits) -> ClauseStats {
        ClauseStats::of_cover(self.classes(cover), self.totals)
    }

    /// How many of some examples are positive, and how many negative.
    pub fn classes(&self, examples: &Bits) -> [usize; 2] {
        let positive = BitSet::range(0..self.positives);
        let positives = positive.count_common(&positive, examples, usize::MAX);
        [positives, examples.count() - positives]
    }
}
