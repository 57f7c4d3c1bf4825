//! The answers of one tabled call.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::term::Cell;

/// Fewer answers than this are searched one by one.
const HASHED_FROM: usize = 8;

/// Terms without duplicates, in order of arrival. Each is the cells of its own small heap.
#[derive(Default)]
pub(in crate::engine) struct AnswerTable {
    cells: Vec<Cell>,
    /// Where each answer ends.
    ends: Vec<u32>,
    /// Part of each answer's hash, and its number.
    known: HashTable<(u32, u32)>,
}

fn hash(answer: &[Cell]) -> u32 {
    FixedState::default().hash_one(bytemuck::cast_slice::<Cell, u8>(answer)) as u32
}

/// The table takes its buckets from the low bits and its tags from the high ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl AnswerTable {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, number: usize) -> &[Cell] {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.cells[start as usize..self.ends[number] as usize]
    }

    /// Adds an answer, and says whether it is new.
    pub fn insert(&mut self, answer: &[Cell]) -> bool {
        if self.len() < HASHED_FROM {
            if (0..self.len()).any(|number| self.get(number) == answer) {
                return false;
            }
        } else {
            for number in self.known.len()..self.len() {
                self.remember(hash(self.get(number)), number);
            }
            let hash = hash(answer);
            let is_same =
                |known: &(u32, u32)| known.0 == hash && self.get(known.1 as usize) == answer;
            if self.known.find(widen(hash), is_same).is_some() {
                return false;
            }
            self.remember(hash, self.len());
        }
        self.push(answer);
        true
    }

    /// Adds an answer, whether or not it is new.
    #[inline]
    pub fn push(&mut self, answer: &[Cell]) {
        self.cells.extend_from_slice(answer);
        self.ends.push(self.cells.len() as u32);
    }

    fn remember(&mut self, hash: u32, number: usize) {
        self.known.insert_unique(widen(hash), (hash, number as u32), |known| widen(known.0));
    }

    /// Frees what only insertion needs.
    pub fn complete(&mut self) {
        self.known = HashTable::new();
    }
}
