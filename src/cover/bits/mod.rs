//! Sets of small numbers, such as examples or rows, with a bit for each.

mod kernels;
mod mask;

use std::borrow::Borrow;
use std::ops::{Deref, DerefMut, Range};

use bytemuck::TransparentWrapper;

pub(super) use mask::RankMask;

/// The members that one word holds.
pub const WORD: usize = u64::BITS as usize;

/// A bit set with room for a fixed number of members. It is to [`Bits`] as `Vec` is to a slice.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct BitSet(Vec<u64>);

/// A borrowed bit set, which may be one row of a larger buffer.
#[derive(PartialEq, Eq, Hash, Debug, TransparentWrapper)]
#[repr(transparent)]
pub struct Bits([u64]);

impl BitSet {
    /// The empty set, with room for `len` members.
    #[inline]
    pub fn empty(len: usize) -> BitSet {
        BitSet(vec![0; len.div_ceil(WORD)])
    }

    /// The set of some members, with room for `len`.
    pub fn of<'m>(members: impl IntoIterator<Item = &'m u32>, len: usize) -> BitSet {
        let mut set = BitSet::empty(len);
        members.into_iter().for_each(|&member| set.insert(member as usize));
        set
    }

    /// The set of `range`, with room for `range.end` members.
    pub fn range(range: Range<usize>) -> BitSet {
        let BitSet(mut words) = BitSet::empty(range.end);
        if !range.is_empty() {
            let (first, last) = (range.start / WORD, (range.end - 1) / WORD);
            words[first..].fill(u64::MAX);
            words[first] &= !low_bits((range.start % WORD) as u32);
            words[last] &= low_bits((range.end - last * WORD) as u32);
        }
        BitSet(words)
    }

    /// The set of the positions at which `flags` is true.
    #[inline]
    pub fn from_flags(mut flags: impl ExactSizeIterator<Item = bool>) -> BitSet {
        let mut set = BitSet::empty(flags.len());
        for word in &mut set.0 {
            for (at, flag) in (0..WORD).zip(&mut flags) {
                *word |= u64::from(flag) << at;
            }
        }
        set
    }

    /// The positions in `links` that have this bit set.
    pub(super) fn plane(links: &[u32], bit: u32) -> BitSet {
        BitSet(kernels::plane(links, bit))
    }

    /// The set with these words.
    #[inline]
    pub fn from_words(words: impl IntoIterator<Item = u64>) -> BitSet {
        BitSet(Vec::from_iter(words))
    }

    /// Gives it room for `len` members, which drops any words beyond those.
    pub fn resize(&mut self, len: usize) {
        self.0.resize(len.div_ceil(WORD), 0);
    }
}

impl Deref for BitSet {
    type Target = Bits;

    #[inline]
    fn deref(&self) -> &Bits {
        Bits::of_words(&self.0)
    }
}

impl DerefMut for BitSet {
    #[inline]
    fn deref_mut(&mut self) -> &mut Bits {
        Bits::of_words_mut(&mut self.0)
    }
}

impl Borrow<Bits> for BitSet {
    fn borrow(&self) -> &Bits {
        self
    }
}

impl ToOwned for Bits {
    type Owned = BitSet;

    #[inline]
    fn to_owned(&self) -> BitSet {
        BitSet(self.0.to_vec())
    }
}

impl Bits {
    /// Some words as a set.
    #[inline]
    pub fn of_words(words: &[u64]) -> &Bits {
        Bits::wrap_ref(words)
    }

    /// Some words as a set that can be changed.
    #[inline]
    pub fn of_words_mut(words: &mut [u64]) -> &mut Bits {
        Bits::wrap_mut(words)
    }

    /// Its words. The lowest bit of the first is member 0.
    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.0
    }

    /// Its words, to change.
    #[inline]
    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.0
    }

    /// The set of its words from this one on.
    #[inline]
    pub fn tail(&self, first_word: usize) -> &Bits {
        Bits::of_words(&self.0[first_word..])
    }

    /// Removes every member.
    #[inline]
    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    /// The members that it has room for.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.0.len() * WORD
    }

    /// Whether `member` is in the set.
    #[inline]
    pub fn contains(&self, member: usize) -> bool {
        self.0[member / WORD] >> (member % WORD) & 1 == 1
    }

    /// Adds a member.
    #[inline]
    pub fn insert(&mut self, member: usize) {
        self.0[member / WORD] |= 1 << (member % WORD);
    }

    /// Removes a member.
    #[inline]
    pub fn remove(&mut self, member: usize) {
        self.0[member / WORD] &= !(1 << (member % WORD));
    }

    /// Whether the set has no member.
    #[inline]
    pub fn is_clear(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }

    /// The number of members.
    #[inline]
    pub fn count(&self) -> usize {
        kernels::count(&self.0)
    }

    /// The number of members that it shares with two others, or any number above `most` if it is above.
    #[inline]
    pub fn count_common(&self, b: &Bits, c: &Bits, most: usize) -> usize {
        kernels::count_common(&self.0, &b.0, &c.0, most)
    }

    /// Keeps the members that are also in `other`.
    #[inline]
    pub fn intersect(&mut self, other: &Bits) {
        kernels::intersect(&mut self.0, &other.0);
    }

    /// Adds the members of `other`.
    #[inline]
    pub fn unite(&mut self, other: &Bits) {
        kernels::unite(&mut self.0, &other.0);
    }

    /// Removes the members of `other`.
    #[inline]
    pub fn subtract(&mut self, other: &Bits) {
        kernels::subtract(&mut self.0, &other.0);
    }

    /// The members, in order.
    #[inline]
    pub fn members(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(at, &word)| ones(word).map(move |bit| at * WORD + bit))
    }

    /// The members, in order, as examples are numbered.
    pub fn list(&self) -> Vec<u32> {
        self.members().map(|member| member as u32).collect()
    }

    /// The member that has `rank` members before it.
    pub fn nth(&self, mut rank: usize) -> Option<usize> {
        for (at, &word) in self.0.iter().enumerate() {
            match rank.checked_sub(word.count_ones() as usize) {
                Some(rest) => rank = rest,
                None => return ones(word).nth(rank).map(|bit| at * WORD + bit),
            }
        }
        None
    }

    /// Where each run of members starts, and where it stops.
    pub(super) fn edges(&self) -> impl Iterator<Item = usize> {
        let mut carry = 0;
        self.0.iter().chain(&[0]).enumerate().flat_map(move |(at, &word)| {
            let before = word << 1 | std::mem::replace(&mut carry, word >> (WORD - 1));
            ones(word ^ before).map(move |bit| at * WORD + bit)
        })
    }

    /// The positions in `links` that hold one of its members. It must not be without words.
    pub(super) fn gather(&self, links: &[u32]) -> BitSet {
        BitSet(kernels::gather(&self.0, links))
    }
}

/// The positions of a word's set bits, in order.
#[inline]
pub fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

#[inline]
fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}
