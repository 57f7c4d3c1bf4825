//! The loops over a set's words. Each is compiled for several processors, and chosen at run time.

use multiversion::multiversion;
use multiversion::target::match_target;

use super::{WORD, ones};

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

kernel! {
    pub fn count(set: &[u64]) -> usize {
        let mut total = 0;
        for word in set {
            total += word.count_ones() as usize;
        }
        total
    }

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

    pub fn intersect(set: &mut [u64], other: &[u64]) {
        for (word, other) in set.iter_mut().zip(other) {
            *word &= other;
        }
    }

    pub fn unite(set: &mut [u64], other: &[u64]) {
        for (word, other) in set.iter_mut().zip(other) {
            *word |= other;
        }
    }

    pub fn subtract(set: &mut [u64], other: &[u64]) {
        for (word, other) in set.iter_mut().zip(other) {
            *word &= !other;
        }
    }

    pub fn gather(set: &[u64], links: &[u32]) -> Vec<u64> {
        let last = set.len().checked_sub(1).expect("links point somewhere");
        // The clamp stands for a bounds check, which would stop vectorisation.
        pack(links, |link| set[(link as usize / WORD).min(last)] >> (link as usize % WORD) & 1)
    }

    pub fn plane(links: &[u32], bit: u32) -> Vec<u64> {
        pack(links, |link| u64::from(link >> bit & 1))
    }

    pub fn any_in_runs(set: &[u64], ends: &[u64], runs: usize) -> Vec<u64> {
        let mut found = vec![0; runs.div_ceil(WORD) + 2];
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

    pub fn spread(set: &[u64], places: &[u64]) -> Vec<u64> {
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
    let mut found = vec![0; links.len().div_ceil(WORD)];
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

    use super::super::BitSet;
    use super::*;

    fn flags(rng: &mut ChaCha8Rng, len: usize) -> Vec<bool> {
        let density = [0.01, 0.2, 0.5, 1.0][rng.random_range(0..4)];
        (0..len).map(|_| rng.random_bool(density)).collect()
    }

    fn set(flags: &[bool]) -> BitSet {
        BitSet::from_flags(flags.iter().copied())
    }

    #[test]
    fn kernels_agree_with_loops_over_members() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..500 {
            let len = rng.random_range(1..1500);
            let (a, b) = (flags(&mut rng, len), flags(&mut rng, len));
            let ends: Vec<usize> = set(&b).members().collect();

            let starts = std::iter::once(0).chain(ends.iter().map(|end| end + 1));
            let any: Vec<bool> =
                starts.zip(&ends).map(|(start, &end)| a[start..=end].contains(&true)).collect();
            assert_eq!(set(&a).any_in_runs(&set(&b), ends.len()), set(&any));

            let ranked: Vec<usize> =
                ends.iter().zip(&a).filter(|pair| *pair.1).map(|pair| *pair.0).collect();
            assert_eq!(set(&a).spread(&set(&b)).members().collect::<Vec<_>>(), ranked);

            let links: Vec<u32> = (0..200).map(|_| rng.random_range(0..len as u32)).collect();
            assert_eq!(
                set(&a).gather(&links),
                BitSet::from_flags(links.iter().map(|&link| a[link as usize]))
            );

            let (from, most) = (rng.random_range(0..len), rng.random_range(0..len));
            let common = (from..len).filter(|&at| a[at] && b[at]).count();
            assert_eq!(
                set(&a).count_common(&set(&b), &BitSet::range(from..len), most).min(most + 1),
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
