//! The clauses that wait to be refined.

use std::collections::BinaryHeap;

use crate::learn::ClauseScore;
use crate::task::settings::Search;

/// Nodes by priority, each packed with its keys into one integer. Ties go to the oldest.
pub struct OpenList {
    order: Search,
    heap: BinaryHeap<u128>,
}

/// Integers that sort as the scores do, an integer score above an equal float.
pub fn rank(score: ClauseScore) -> u128 {
    let bits = (score.value + 0.0).to_bits();
    let ordered = if score.value < 0.0 { !bits } else { bits | 1 << 63 };
    u128::from(ordered) << 1 | u128::from(score.is_integer)
}

impl OpenList {
    pub fn new(order: Search) -> OpenList {
        OpenList { order, heap: BinaryHeap::new() }
    }

    #[inline]
    pub fn push(&mut self, node: u32, score: ClauseScore, length: usize) {
        let (longer, shorter) = (u128::from(length as u16), u128::from(!(length as u16)));
        let keys = match self.order {
            Search::BreadthFirst => shorter << 65 | rank(score),
            Search::DepthFirst => longer << 65 | rank(score),
            _ => rank(score) << 16 | shorter,
        };
        self.heap.push(keys << 32 | u128::from(!node));
    }

    pub fn peek(&self) -> Option<u32> {
        self.heap.peek().map(|&entry| !(entry as u32))
    }

    pub fn pop(&mut self) -> Option<u32> {
        self.heap.pop().map(|entry| !(entry as u32))
    }

    /// Keeps only the first nodes.
    pub fn truncate(&mut self, len: usize) {
        if self.heap.len() > len {
            self.heap = std::iter::from_fn(|| self.heap.pop()).take(len).collect();
        }
    }

    pub fn retain(&mut self, keep: impl Fn(u32) -> bool) {
        self.heap.retain(|&entry| keep(!(entry as u32)));
    }
}
