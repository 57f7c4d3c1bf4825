//! What a program costs, given the examples that it covers.

use crate::cover::bits::ones;
use crate::cover::{BitSet, Bits};

/// The cost of a program: its size, and a charge for each error.
pub type Cost = usize;

/// Without noise, a positive that is left out costs more than any program's size.
pub const UNCOVERED: Cost = 1 << 20;

/// How covers are laid out, and what errors cost. Negatives start at a word of their own.
#[derive(Clone, Copy)]
pub struct Objective {
    pub positives: usize,
    pub negatives: usize,
    /// Whether a negative may be covered, at a cost of 1.
    pub is_noisy: bool,
}

impl Objective {
    /// The cost of a positive that is not covered.
    pub fn miss(&self) -> Cost {
        if self.is_noisy { 1 } else { UNCOVERED }
    }

    /// The number of the first negative.
    pub fn first_negative(&self) -> usize {
        self.positives.next_multiple_of(64)
    }

    pub fn none(&self) -> BitSet {
        BitSet::empty(self.first_negative() + self.negatives)
    }

    /// The positives and the negatives of a cover.
    #[inline]
    pub fn split<'a>(&self, cover: &'a Bits) -> (&'a [u64], &'a [u64]) {
        cover.words().split_at(self.positives.div_ceil(64))
    }

    /// The numbers of positives and negatives that a cover is wrong about.
    pub fn errors(&self, cover: &Bits) -> (usize, usize) {
        let (positives, negatives) = self.split(cover);
        (self.positives - count(positives), count(negatives))
    }

    pub fn cost(&self, size: usize, cover: &Bits) -> Cost {
        let (missed, wrong) = self.errors(cover);
        size + missed * self.miss() + wrong
    }

    /// The most negatives that a rule can cover, and have nothing to gain from another literal.
    pub fn tolerated(&self) -> usize {
        self.is_noisy.into()
    }
}

#[inline]
pub fn count(words: &[u64]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}

#[inline]
pub fn is_subset(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a & !b == 0)
}

#[inline]
pub fn members(words: impl IntoIterator<Item = u64>) -> impl Iterator<Item = usize> {
    words.into_iter().enumerate().flat_map(|(at, word)| ones(word).map(move |bit| at * 64 + bit))
}

/// The members of one set that another lacks.
#[inline]
pub fn outside<'a>(a: &'a [u64], b: &'a [u64]) -> impl Iterator<Item = u64> + 'a {
    a.iter().zip(b).map(|(a, b)| a & !b)
}

#[inline]
pub fn count_outside(a: &[u64], b: &[u64]) -> usize {
    outside(a, b).map(|word| word.count_ones() as usize).sum()
}
