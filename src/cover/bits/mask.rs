//! A set that is prepared for packing the bits under it together, and for spreading them out again.
//!
//! x86 has `pext` and `pdep` for that, but AMD's processors before Zen 3 take up to 300 cycles over
//! each. Six masked shifts do the same on any processor, several words at a time, once it is known
//! which bits each shift moves (Warren, *Hacker's Delight*, section 7-4).

use super::kernels::kernel;
use super::{BitSet, Bits, WORD};

const SHIFTS: usize = WORD.ilog2() as usize;
const LAST_BIT: u64 = 1 << (WORD - 1);

/// A set, with the shifts that pack each of its words.
pub struct RankMask {
    set: BitSet,
    len: usize,
    /// For each shift in turn, the bits that it moves. A word's last bit is packed whether it is set or not.
    moves: Box<[u64]>,
}

impl RankMask {
    pub fn new(set: BitSet) -> RankMask {
        let words = set.words().len();
        let mut moves: Box<[u64]> = vec![0; SHIFTS * words].into();
        for (at, word) in set.words().iter().enumerate() {
            for (shift, moved) in moves_of(word | LAST_BIT).into_iter().enumerate() {
                moves[shift * words + at] = moved;
            }
        }
        RankMask { len: set.count(), moves, set }
    }

    /// What each shift moves in so many of the first words.
    #[inline]
    fn moves(&self, words: usize) -> [&[u64]; SHIFTS] {
        std::array::from_fn(|shift| &self.moves[shift * self.set.words().len()..][..words])
    }

    pub fn set(&self) -> &Bits {
        &self.set
    }

    /// The number of members.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.set.words()) * (1 + SHIFTS)
    }

    /// Which runs hold a member of `rows`, where each run stops at a member of this set.
    pub fn any_in_runs(&self, rows: &Bits) -> BitSet {
        let mut found = BitSet(any_in_runs(self, rows.words()));
        found.resize(self.len);
        // Rows after the last run would set one more bit.
        if self.len < found.capacity() {
            found.remove(self.len);
        }
        found
    }

    /// The members whose rank in this set is in `ranks`.
    pub fn select(&self, ranks: &Bits) -> BitSet {
        BitSet(select(self, ranks.words()))
    }
}

/// A bit moves down by the number of gaps below it, which the shifts take a binary digit at a time.
fn moves_of(mut mask: u64) -> [u64; SHIFTS] {
    let mut gaps = !mask << 1;
    std::array::from_fn(|shift| {
        let is_odd = (0..SHIFTS).fold(gaps, |parity, step| parity ^ parity << (1 << step));
        let moved = mask & is_odd;
        (mask, gaps) = (mask ^ moved | moved >> (1 << shift), gaps & !is_odd);
        moved
    })
}

// Each kernel shifts in a loop of its own, which the compiler can vectorise.
kernel! {
    fn any_in_runs(mask: &RankMask, rows: &[u64]) -> Vec<u64> {
        let (ends, len) = (mask.set.words(), mask.set.words().len().min(rows.len()));
        let (moves, mut words) = (mask.moves(len), vec![0; len + 1]);
        for (at, ((packed, rows), ends)) in words[..len].iter_mut().zip(rows).zip(ends).enumerate() {
            // A run that goes on into the next word is cut there, and both parts set the same bit.
            let inside = !(ends | LAST_BIT);
            // Adding ones to a run carries into its last bit exactly when an earlier one is set.
            let mut word = (((rows & inside) + inside) | rows) & !inside;
            for (shift, moves) in moves.iter().enumerate() {
                word = word & !moves[at] | (word & moves[at]) >> (1 << shift);
            }
            *packed = word;
        }
        // The result is written over words that have been read.
        let (mut runs, mut pending) = (0, 0);
        for (at, ends) in ends[..len].iter().enumerate() {
            let (packed, offset, count) = (words[at], runs % WORD, ends.count_ones() as usize);
            pending |= packed << offset;
            words[(runs / WORD).min(at)] = pending;
            let spilt = packed >> 1 >> (WORD - 1 - offset);
            pending = std::hint::select_unpredictable(offset + count < WORD, pending, spilt);
            runs += count;
        }
        words[runs / WORD] = pending;
        words[..=runs / WORD].to_vec()
    }

    fn select(mask: &RankMask, ranks: &[u64]) -> Vec<u64> {
        let word = |at: usize| u128::from(ranks.get(at).copied().unwrap_or(0));
        let (places, mut rank) = (mask.set.words(), 0);
        let mut selected = vec![0; places.len()];
        for (next, places) in selected.iter_mut().zip(places) {
            *next = ((word(rank / WORD + 1) << WORD | word(rank / WORD)) >> (rank % WORD)) as u64;
            rank += places.count_ones() as usize;
        }
        let moves = mask.moves(places.len());
        for (at, (next, places)) in selected.iter_mut().zip(places).enumerate() {
            let mut word = *next;
            for (shift, moves) in moves.iter().enumerate().rev() {
                word = word & !moves[at] | word << (1 << shift) & moves[at];
            }
            *next = word & places;
        }
        selected
    }
}
