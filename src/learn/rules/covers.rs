//! The covers of one search's clauses.
//!
//! A cover is kept as two sets, positives then negatives, so that either can be counted alone.
//! Most clauses are never refined, so one that is an intersection of known sets is not built
//! until it is needed.

use std::ops::Range;

use crate::cover::{
    BitSet, Bits, Coverer, DecidedPart, ExampleSlice, Intersection, PartId, PreparedLiteral,
    ProofResult, SplitBody, bits,
};
use crate::task::Sign;

/// Where a cover begins in the store.
#[derive(Clone, Copy, PartialEq)]
pub struct StoredCover(usize);

/// The examples in two built covers that also pass a part, if one is given.
#[derive(Clone, Copy)]
pub struct LazyCover {
    pub parents: [StoredCover; 2],
    pub part: Option<DecidedPart>,
}

impl From<StoredCover> for LazyCover {
    fn from(built: StoredCover) -> LazyCover {
        LazyCover { parents: [built; 2], part: None }
    }
}

/// A literal to be tested at the end of a body.
#[derive(Clone, Copy)]
pub struct LiteralTest<'a> {
    pub body: &'a SplitBody<'a>,
    pub next: &'a PreparedLiteral<'a>,
    pub extension: PartId,
}

pub struct CoverStore {
    /// The examples are numbered with the positives first.
    positives: usize,
    total: usize,
    words: Vec<u64>,
    /// The cover that is being tested.
    scratch: Vec<u64>,
}

impl CoverStore {
    pub fn new(positives: usize, total: usize) -> CoverStore {
        let mut covers = CoverStore { positives, total, words: Vec::new(), scratch: Vec::new() };
        covers.scratch = vec![0; covers.side(Sign::Negative).0.end];
        covers
    }

    /// The words of a cover that hold one sign, and the word of all examples that they begin at.
    #[inline]
    fn side(&self, sign: Sign) -> (Range<usize>, usize) {
        let (middle, first_negative) =
            (self.positives.div_ceil(bits::WORD), self.positives / bits::WORD);
        match sign {
            Sign::Positive => (0..middle, 0),
            Sign::Negative => {
                (middle..middle + self.total.div_ceil(bits::WORD) - first_negative, first_negative)
            }
        }
    }

    /// Stores the cover that has these examples, less the positives that are not in play.
    pub fn add(&mut self, examples: &Bits, in_play: &Bits) -> StoredCover {
        let (start, first_negative) = (self.words.len(), self.side(Sign::Negative).1);
        let negatives = BitSet::range(self.positives..self.total);
        let examples = examples.words();
        self.words.extend(examples.iter().zip(in_play.words()).map(|(a, b)| a & b));
        self.words.extend(
            examples.iter().zip(negatives.words()).skip(first_negative).map(|(a, b)| a & b),
        );
        StoredCover(start)
    }

    /// Counts one sign, or gives any number above `most` if it is above.
    #[inline]
    pub fn count(&self, cover: LazyCover, sign: Sign, most: usize, coverer: &Coverer) -> usize {
        let (side, first_word) = self.side(sign);
        let words = |built| self.part_of(built, side.clone());
        let (a, b) = (words(cover.parents[0]), words(cover.parents[1]));
        a.count_common(b, cover.part.map_or(b, |part| coverer.passing(part).tail(first_word)), most)
    }

    /// The negatives that two covers share.
    #[inline]
    pub fn negatives(&self, [a, b]: [StoredCover; 2]) -> Intersection<'_> {
        let (side, first_word) = self.side(Sign::Negative);
        Intersection { first_word, sets: [self.part_of(a, side.clone()), self.part_of(b, side)] }
    }

    /// Tests one sign of what two covers share, and counts as [`CoverStore::count`] does.
    pub fn test(
        &mut self,
        parents: [StoredCover; 2],
        test: LiteralTest<'_>,
        sign: Sign,
        most: usize,
        coverer: &mut Coverer,
    ) -> ProofResult<usize> {
        let (side, first_word) = self.side(sign);
        let set = &mut self.scratch[side.clone()];
        set.copy_from_slice(&self.words[parents[0].0..][side.clone()]);
        let set = Bits::of_words_mut(set);
        set.intersect(Bits::of_words(&self.words[parents[1].0..][side]));
        coverer.restrict(
            test.body,
            test.next,
            test.extension,
            ExampleSlice { first_word, set, most },
        )
    }

    /// Stores what the last test of each sign left.
    pub fn keep_tested(&mut self) -> StoredCover {
        self.words.extend_from_slice(&self.scratch);
        StoredCover(self.words.len() - self.scratch.len())
    }

    #[inline]
    pub fn build(&mut self, cover: LazyCover, coverer: &Coverer) -> StoredCover {
        let [a, b] = cover.parents;
        if a == b && cover.part.is_none() { a } else { self.intersect(cover, coverer) }
    }

    fn intersect(&mut self, cover: LazyCover, coverer: &Coverer) -> StoredCover {
        let [a, b] = cover.parents;
        let (start, len) = (self.words.len(), self.scratch.len());
        self.words.extend_from_within(a.0..a.0 + len);
        let sides = [self.side(Sign::Positive), self.side(Sign::Negative)];
        let (older, new) = self.words.split_at_mut(start);
        Bits::of_words_mut(new).intersect(Bits::of_words(&older[b.0..]));
        if let Some(part) = cover.part {
            sides.into_iter().for_each(|(side, first)| {
                Bits::of_words_mut(&mut new[side]).intersect(coverer.passing(part).tail(first))
            });
        }
        StoredCover(start)
    }

    /// A cover as one set of all the examples.
    pub fn examples(&self, built: StoredCover) -> BitSet {
        let (mut examples, (side, first)) = (BitSet::empty(self.total), self.side(Sign::Negative));
        examples.unite(self.positives(built));
        Bits::of_words_mut(&mut examples.words_mut()[first..]).unite(self.part_of(built, side));
        examples
    }

    /// Frees the covers that were stored after this one.
    pub fn forget_after(&mut self, built: StoredCover) {
        self.words.truncate(built.0 + self.scratch.len());
    }

    pub fn positives(&self, built: StoredCover) -> &Bits {
        self.part_of(built, self.side(Sign::Positive).0)
    }

    #[inline]
    fn part_of(&self, built: StoredCover, side: Range<usize>) -> &Bits {
        Bits::of_words(&self.words[built.0..][side])
    }
}
