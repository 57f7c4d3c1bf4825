//! Sets as slices of words. The loops are compiled for several processors, and chosen at run time.

use std::ops::Range;

use multiversion::multiversion;
use multiversion::target::match_target;

/// The members that one word holds.
pub const WORD: usize = u64::BITS as usize;

// Kernels use plain loops: an iterator's `fold` is compiled apart, for the oldest processor.
macro_rules! kernel {
    ($($function:item)*) => {$(
        #[multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512vl+avx512vpopcntdq+bmi1+bmi2+popcnt",
            "x86_64+avx2+bmi1+bmi2+popcnt",
        ))]
        $function
    )*};
}

/// The empty set, with room for `len` members.
pub fn empty(len: usize) -> Vec<u64> {
    vec![0; len.div_ceil(WORD)]
}

/// The set of some members, with room for `len`.
pub fn of<'m>(members: impl IntoIterator<Item = &'m u32>, len: usize) -> Vec<u64> {
    let mut set = empty(len);
    members.into_iter().for_each(|&member| insert(&mut set, member as usize));
    set
}

/// The members, in order, as examples are numbered.
pub fn list(set: &[u64]) -> Vec<u32> {
    members(set).map(|member| member as u32).collect()
}

/// The set of `range`, with room for `range.end` members.
pub fn range(range: Range<usize>) -> Vec<u64> {
    let mut set = empty(range.end);
    if !range.is_empty() {
        let (first, last) = (range.start / WORD, (range.end - 1) / WORD);
        set[first..].fill(u64::MAX);
        set[first] &= !low_bits((range.start % WORD) as u32);
        set[last] &= low_bits((range.end - last * WORD) as u32);
    }
    set
}

/// The set of the positions at which `flags` is true.
#[inline]
pub fn collect(mut flags: impl ExactSizeIterator<Item = bool>) -> Vec<u64> {
    let mut set = empty(flags.len());
    for word in &mut set {
        for (at, flag) in (0..WORD).zip(&mut flags) {
            *word |= u64::from(flag) << at;
        }
    }
    set
}

/// Whether `member` is in the set.
#[inline]
pub fn contains(set: &[u64], member: usize) -> bool {
    set[member / WORD] >> (member % WORD) & 1 == 1
}

/// Adds a member.
#[inline]
pub fn insert(set: &mut [u64], member: usize) {
    set[member / WORD] |= 1 << (member % WORD);
}

/// Removes a member.
#[inline]
pub fn remove(set: &mut [u64], member: usize) {
    set[member / WORD] &= !(1 << (member % WORD));
}

/// Whether the set has no member.
pub fn is_empty(set: &[u64]) -> bool {
    set.iter().all(|&word| word == 0)
}

/// The members, in order.
pub fn members(set: &[u64]) -> impl Iterator<Item = usize> {
    set.iter().enumerate().flat_map(|(at, &word)| ones(word).map(move |bit| at * WORD + bit))
}

/// The member that has `rank` members before it.
pub fn nth(set: &[u64], mut rank: usize) -> Option<usize> {
    for (at, &word) in set.iter().enumerate() {
        match rank.checked_sub(word.count_ones() as usize) {
            Some(rest) => rank = rest,
            None => return ones(word).nth(rank).map(|bit| at * WORD + bit),
        }
    }
    None
}

/// Where each run of members starts, and where it stops.
pub(super) fn edges(set: &[u64]) -> impl Iterator<Item = usize> {
    let mut carry = 0;
    set.iter().chain(&[0]).enumerate().flat_map(move |(at, &word)| {
        let before = word << 1 | std::mem::replace(&mut carry, word >> (WORD - 1));
        ones(word ^ before).map(move |bit| at * WORD + bit)
    })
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

kernel! {
    /// The number of members.
    pub fn count(set: &[u64]) -> usize {
        let mut total = 0;
        for word in set {
            total += word.count_ones() as usize;
        }
        total
    }

    /// The number of members that three sets share, or any number above `most` if it is above.
    pub fn count_common(a: &[u64], b: &[u64], c: &[u64], most: usize) -> usize {
        let (b, c) = (&b[..a.len()], &c[..a.len()]);
        let (mut total, mut start) = (0, 0);
        // Growing strides stop a hopeless count at once, and leave a long one vectorised.
        let mut stride = if most < a.len() * WORD { 8 } else { a.len() };
        while start < a.len() && total <= most {
            let end = a.len().min(start + stride);
            for at in start..end {
                total += (a[at] & b[at] & c[at]).count_ones() as usize;
            }
            (start, stride) = (end, stride * 4);
        }
        total
    }

    /// Keeps the members that are also in `other`.
    pub fn intersect(set: &mut [u64], other: &[u64]) {
        for (word, other) in set.iter_mut().zip(other) {
            *word &= other;
        }
    }

    /// Adds the members of `other`.
    pub fn unite(set: &mut [u64], other: &[u64]) {
        for (word, other) in set.iter_mut().zip(other) {
            *word |= other;
        }
    }

    /// Removes the members of `other`.
    pub fn subtract(set: &mut [u64], other: &[u64]) {
        for (word, other) in set.iter_mut().zip(other) {
            *word &= !other;
        }
    }

    /// The positions in `links` that hold a member of `set`, which must not be without words.
    pub(super) fn gather(set: &[u64], links: &[u32]) -> Vec<u64> {
        let last = set.len().checked_sub(1).expect("links point somewhere");
        // The clamp stands for a bounds check, which would stop vectorisation.
        pack(links, |link| set[(link as usize / WORD).min(last)] >> (link as usize % WORD) & 1)
    }

    /// The positions in `links` that have this bit set.
    pub(super) fn plane(links: &[u32], bit: u32) -> Vec<u64> {
        pack(links, |link| u64::from(link >> bit & 1))
    }

    /// Which runs hold a member of `set`, where each run stops at a member of `ends`.
    pub(super) fn any_in_runs(set: &[u64], ends: &[u64], runs: usize) -> Vec<u64> {
        let mut found = empty(runs + 2 * WORD);
        let (mut carry, mut at) = (false, 0);
        for (&word, &ends) in set.iter().zip(ends) {
            // Adding ones to a run carries into its last bit exactly when an earlier one is set.
            let sum;
            (sum, carry) = (word & !ends).carrying_add(!ends, carry);
            let packed = match_target! {
                "x86_64+bmi2" => std::arch::x86_64::_pext_u64(sum | word, ends),
                _ => extract(sum | word, ends),
            };
            found[at / WORD] |= packed << (at % WORD);
            found[at / WORD + 1] |= packed.unbounded_shr((WORD - at % WORD) as u32);
            at += ends.count_ones() as usize;
        }
        found.truncate(runs.div_ceil(WORD));
        found
    }

    /// The members of `places` whose rank among them is in `set`.
    pub(super) fn spread(set: &[u64], places: &[u64]) -> Vec<u64> {
        let word = |at: usize| set.get(at).copied().unwrap_or(0);
        let mut spread = places.to_vec();
        let mut at = 0;
        for places in &mut spread {
            let next = word(at / WORD) >> (at % WORD) | word(at / WORD + 1).unbounded_shl((WORD - at % WORD) as u32);
            at += places.count_ones() as usize;
            *places = match_target! {
                "x86_64+bmi2" => std::arch::x86_64::_pdep_u64(next, *places),
                _ => deposit(next, *places),
            };
        }
        spread
    }
}

/// The positions in `links` whose flag is 1.
#[inline(always)]
fn pack(links: &[u32], flag: impl Fn(u32) -> u64) -> Vec<u64> {
    let mut found = empty(links.len());
    let (whole, rest) = links.as_chunks::<WORD>();
    for (word, links) in found.iter_mut().zip(whole) {
        let mut flags = 0;
        for (at, &link) in links.iter().enumerate() {
            flags |= flag(link) << at;
        }
        *word = flags;
    }
    for (at, &link) in rest.iter().enumerate() {
        found[whole.len()] |= flag(link) << at;
    }
    found
}

/// The bits of `word` under `mask`, packed low.
fn extract(word: u64, mask: u64) -> u64 {
    ones(mask).enumerate().fold(0, |packed, (rank, bit)| packed | (word >> bit & 1) << rank)
}

/// The low bits of `word`, put under `mask`.
fn deposit(word: u64, mask: u64) -> u64 {
    ones(mask).enumerate().fold(0, |spread, (rank, bit)| spread | (word >> rank & 1) << bit)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn flags(rng: &mut ChaCha8Rng, len: usize) -> Vec<bool> {
        let density = [0.01, 0.2, 0.5, 1.0][rng.random_range(0..4)];
        (0..len).map(|_| rng.random_bool(density)).collect()
    }

    fn set(flags: &[bool]) -> Vec<u64> {
        collect(flags.iter().copied())
    }

    #[test]
    fn kernels_agree_with_loops_over_members() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..500 {
            let len = rng.random_range(1..1500);
            let (a, b) = (flags(&mut rng, len), flags(&mut rng, len));
            let ends: Vec<usize> = members(&set(&b)).collect();

            let starts = std::iter::once(0).chain(ends.iter().map(|end| end + 1));
            let any: Vec<bool> =
                starts.zip(&ends).map(|(start, &end)| a[start..=end].contains(&true)).collect();
            assert_eq!(any_in_runs(&set(&a), &set(&b), ends.len()), set(&any));

            let ranked: Vec<usize> =
                ends.iter().zip(&a).filter(|pair| *pair.1).map(|pair| *pair.0).collect();
            assert_eq!(members(&spread(&set(&a), &set(&b))).collect::<Vec<_>>(), ranked);

            let links: Vec<u32> = (0..200).map(|_| rng.random_range(0..len as u32)).collect();
            assert_eq!(
                gather(&set(&a), &links),
                collect(links.iter().map(|&link| a[link as usize]))
            );

            let (from, most) = (rng.random_range(0..len), rng.random_range(0..len));
            let common = (from..len).filter(|&at| a[at] && b[at]).count();
            assert_eq!(
                count_common(&set(&a), &set(&b), &range(from..len), most).min(most + 1),
                common.min(most + 1)
            );
        }
    }

    #[test]
    fn portable_packing_keeps_the_bits_under_the_mask() {
        assert_eq!(extract(0b1011_0010, 0b1111_0000), 0b1011);
        assert_eq!(deposit(0b101, 0b1001_0100), 0b1000_0100);
    }
}
