//! The loops over a set's words. Each is compiled for several processors, and chosen at run time.

use super::WORD;

// Kernels use plain loops: an iterator's `fold` is compiled apart, for the oldest processor.
macro_rules! kernel {
    ($($function:item)*) => {$(
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512vl+avx512vpopcntdq+bmi1+bmi2+popcnt",
            "x86_64+avx2+bmi1+bmi2+popcnt",
        ))]
        $function
    )*};
}

pub(super) use kernel;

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

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::super::{BitSet, RankMask};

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
            let mask = RankMask::new(set(&b));
            assert_eq!(mask.any_in_runs(&set(&a)), set(&any));

            let ranked: Vec<usize> =
                ends.iter().zip(&a).filter(|pair| *pair.1).map(|pair| *pair.0).collect();
            assert_eq!(mask.select(&set(&a)).members().collect::<Vec<_>>(), ranked);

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
}
