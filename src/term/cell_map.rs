//! A hash map for cells, which keeps neighbours together.
//!
//! Programs tend to meet integers, atoms and addresses in the order of their payloads. Hashing a
//! block of them at once spares a large map most of its cache misses.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher};

use foldhash::fast::FixedState;

use super::Cell;

pub(crate) type CellMap<V> = HashMap<Cell, V, BuildHasherDefault<BlockHasher>>;

/// The payloads that share a block. More would fill the groups that the map probes.
const BLOCK: u64 = 8;

#[derive(Default)]
pub(crate) struct BlockHasher(u64);

impl Hasher for BlockHasher {
    #[inline]
    fn write_u64(&mut self, cell: u64) {
        let payload = cell.rotate_right(u16::BITS);
        let within = payload % BLOCK;
        // The map takes a bucket from the low bits, and tells keys there apart by the top seven.
        self.0 =
            FixedState::default().hash_one(payload / BLOCK).wrapping_add(within | within << 57);
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("a cell is one word");
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
