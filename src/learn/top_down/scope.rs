//! The examples that one search is about.

use std::sync::Arc;

use super::ClauseStats;
use crate::cover::{Literal, bits};

/// A head, and the examples in play that it covers.
pub struct ActiveExamples {
    /// The head.
    pub head: Literal,
    /// The examples, positives first.
    pub set: Vec<u64>,
    /// How many are positive, and how many negative.
    pub totals: [usize; 2],
    /// The task's positives, in play or not. The negatives are numbered after them.
    pub(super) positives: usize,
    /// The examples as a list, unless one has variables, which only plain proof can decide.
    pub(super) listed: Option<Arc<[u32]>>,
}

impl ActiveExamples {
    pub(super) fn new(head: Literal, set: Vec<u64>, positives: usize, is_ground: bool) -> Self {
        let listed = is_ground.then(|| bits::list(&set).into());
        let mut scope = Self { head, set, totals: [0; 2], positives, listed };
        scope.totals = scope.classes(&scope.set);
        scope
    }

    /// The scope of one positive.
    pub fn only(&self, example: usize) -> Self {
        let mut set = vec![0; self.set.len()];
        bits::insert(&mut set, example);
        Self::new(self.head.clone(), set, self.positives, true)
    }

    /// The positives among some examples.
    pub fn positives_in(&self, examples: &[u64]) -> impl Iterator<Item = usize> {
        bits::members(examples).take_while(|&example| example < self.positives)
    }

    /// The tally of a clause that covers some examples.
    pub fn tally(&self, cover: &[u64]) -> ClauseStats {
        ClauseStats::of_cover(self.classes(cover), self.totals)
    }

    /// How many of some examples are positive, and how many negative.
    pub fn classes(&self, examples: &[u64]) -> [usize; 2] {
        let positive = bits::range(0..self.positives);
        let positives = bits::count_common(&positive, &positive, examples, usize::MAX);
        [positives, bits::count(examples) - positives]
    }
}
