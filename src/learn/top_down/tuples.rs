//! Tuples of one width, numbered as they are met. They lie end to end, so that more fit the cache.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::term::Value;

pub struct Tuples {
    width: usize,
    values: Vec<Value>,
    numbers: HashTable<u32>,
    hasher: RandomState,
}

#[inline]
fn hash(hasher: &RandomState, tuple: &[Value]) -> u64 {
    let mut hasher = hasher.build_hasher();
    tuple.iter().for_each(|value| hasher.write_u64(value.bits()));
    hasher.finish()
}

impl Tuples {
    pub fn new(width: usize) -> Tuples {
        let (values, numbers, hasher) = Default::default();
        Tuples { width, values, numbers, hasher }
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[Value] {
        &self.values[number as usize * self.width..][..self.width]
    }

    #[inline]
    pub fn find(&self, tuple: &[Value]) -> Option<u32> {
        let is_it = |&number: &u32| self.get(number).iter().zip(tuple).all(|(a, b)| a == b);
        self.numbers.find(hash(&self.hasher, tuple), is_it).copied()
    }

    /// Numbers a tuple that it lacks.
    pub fn add(&mut self, tuple: &[Value]) -> u32 {
        let Tuples { width, values, numbers, hasher } = self;
        let number = numbers.len() as u32;
        values.extend_from_slice(tuple);
        let rehash = |&it: &u32| hash(hasher, &values[it as usize * *width..][..*width]);
        numbers.insert_unique(hash(hasher, tuple), number, rehash);
        number
    }
}
