//! The tests that differ only in their last constant, and their covers in little room.

use std::sync::Arc;

use super::CoveredTest;
use crate::cover::bits::{BitSet, WORD};
use crate::learn::tree::RefinementChain;
use crate::learn::tree::draft::TestDraft;
use crate::term::Value;

/// The most bounds in a group. An example that none covers has this as its place.
const MOST_BOUNDS: usize = u8::MAX as usize;

/// Some examples, in whichever form is smaller.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum CompactCover {
    Set(BitSet),
    Few(Vec<u32>),
}

impl CompactCover {
    /// Some of so many examples, which are in order.
    pub(super) fn new(examples: Vec<u32>, total: usize) -> CompactCover {
        let is_few = examples.len() * (u32::BITS as usize) < total;
        if is_few { Self::Few(examples) } else { Self::Set(BitSet::of(&examples, total)) }
    }

    fn bytes(&self) -> usize {
        match self {
            CompactCover::Set(set) => size_of_val(set.words()),
            CompactCover::Few(examples) => size_of_val(&examples[..]),
        }
    }
}

/// The covers of a group's tests, in the order of their constants.
pub enum GroupCovers {
    Apart(Vec<CompactCover>),
    /// For each example, the first test that covers it. Every later one does too.
    Nested(Vec<u8>),
}

/// Bounds and each example's first, from [`ConstantCovers::Nested`](crate::cover::node::Covers::Nested).
///
/// If too many bounds differ in their covers, those that are kept are about evenly spread.
pub(super) fn thinned(
    bounds: &[Value],
    firsts: &[(u32, u32)],
    total: usize,
) -> (Vec<Value>, Vec<u8>) {
    let mut counts = vec![0; bounds.len()];
    firsts.iter().for_each(|&(_, first)| counts[first as usize] += 1);
    let mut distinct = counts.iter().filter(|&&count| count > 0).count();
    let (mut kept, mut moved, mut left, mut gathered) = (Vec::new(), Vec::new(), firsts.len(), 0);
    for (&bound, count) in bounds.iter().zip(counts) {
        moved.push(kept.len() as u8);
        let room = MOST_BOUNDS - kept.len();
        (gathered, distinct) = (gathered + count, distinct - usize::from(count > 0));
        if count > 0 && (distinct < room || gathered * room >= left) {
            kept.push(bound);
            (left, gathered) = (left - gathered, 0);
        }
    }
    let mut places = vec![MOST_BOUNDS as u8; total];
    firsts.iter().for_each(|&(example, first)| places[example as usize] = moved[first as usize]);
    (kept, places)
}

/// One refinement of a conjunction, with each of its constants.
pub struct TestGroup {
    pub(super) after: Arc<RefinementChain>,
    pub(super) draft: TestDraft,
    /// One for each test, unless the draft has no open slot.
    pub(super) constants: Vec<Value>,
    pub tests: GroupCovers,
    /// The literals in each test.
    pub length: usize,
}

impl TestGroup {
    /// The number of tests.
    pub fn size(&self) -> usize {
        self.constants.len().max(1)
    }

    /// One of its tests, over so many examples.
    pub fn test(&self, at: usize, total: usize) -> CoveredTest {
        let draft = self.draft.closed(self.constants.get(at).map(|&constant| (constant, 0)));
        let cover = match &self.tests {
            GroupCovers::Apart(covers) => match &covers[at] {
                CompactCover::Set(set) => set.clone(),
                CompactCover::Few(examples) => BitSet::of(examples, total),
            },
            GroupCovers::Nested(places) => {
                let flag = |word: u64, &place: &u8| word << 1 | u64::from(place <= at as u8);
                BitSet::from_words(places.chunks(WORD).map(|places| places.iter().rfold(0, flag)))
            }
        };
        CoveredTest { conjunction: self.after.refined(&draft), cover }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<TestGroup>()
            + match &self.tests {
                GroupCovers::Apart(covers) => covers.iter().map(CompactCover::bytes).sum(),
                GroupCovers::Nested(places) => places.len(),
            }
    }
}
