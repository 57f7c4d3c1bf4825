//! Indexes on the columns of a table.
//!
//! Identifiers are mostly integers or atoms that lie close together. Those are looked up by
//! position, which is quicker than hashing and reads memory in order.

use hashbrown::HashTable;

use super::Table;
use crate::term::Value;

/// The rows of a table, grouped by their values in some columns.
pub struct Index {
    groups: RowGroups,
    /// Row numbers, each group's together and ascending.
    rows: Box<[u32]>,
    crowding: usize,
}

enum RowGroups {
    /// The lowest value's bits, and where the rows of each value from there on start.
    Direct(u64, Box<[u32]>),
    /// With the keys of an index on several columns, one after another.
    Hashed(HashTable<RowGroup>, Vec<Value>),
}

/// How far a value is above `lowest`, which is very far if it is of another kind.
#[inline]
fn distance(lowest: u64, value: Value) -> usize {
    usize::try_from(value.bits().wrapping_sub(lowest).rotate_right(16)).unwrap_or(usize::MAX)
}

struct RowGroup {
    /// The key itself if it is one value, and otherwise where it starts in `keys`.
    key: u64,
    start: u32,
    len: u32,
}

#[inline]
fn hash(key: &[Value]) -> u64 {
    key.iter().fold(0x243f_6a88_85a3_08d3, |hash, value| {
        let product = u128::from(hash ^ value.bits()) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    })
}

impl RowGroup {
    #[inline]
    fn has(&self, key: &[Value], keys: &[Value]) -> bool {
        match key {
            [value] => self.key == value.bits(),
            _ => keys[self.key as usize..].iter().zip(key).all(|(a, b)| a == b),
        }
    }
}

impl Index {
    pub(super) fn new(table: &Table, columns: &[usize]) -> Index {
        let direct =
            if let [column] = columns { Index::direct(table.column(*column)) } else { None };
        direct.unwrap_or_else(|| Index::hashed(table, columns))
    }

    fn direct(values: &[Value]) -> Option<Index> {
        let lowest = values.iter().map(|value| value.bits() as i64).min()? as u64;
        let span = values.iter().map(|&value| distance(lowest, value)).max()?;
        if span > 8 * values.len() + 256 {
            return None;
        }
        let mut starts: Box<[u32]> = vec![0; span + 2].into();
        values.iter().for_each(|&value| starts[distance(lowest, value)] += 1);
        let crowding = crowding(starts.iter().copied(), values.len());
        let mut end = 0;
        for slot in &mut starts {
            end += *slot;
            *slot = end;
        }
        // Filling each group from its end leaves its start.
        let mut rows: Box<[u32]> = vec![0; values.len()].into();
        for (row, &value) in values.iter().enumerate().rev() {
            let start = &mut starts[distance(lowest, value)];
            *start -= 1;
            rows[*start as usize] = row as u32;
        }
        Some(Index { groups: RowGroups::Direct(lowest, starts), rows, crowding })
    }

    fn hashed(table: &Table, columns: &[usize]) -> Index {
        let width = columns.len();
        let (mut groups, mut keys) = (HashTable::<RowGroup>::new(), Vec::new());
        let mut hashes = Vec::new();
        // Until the groups are laid out, `start` holds a group's number.
        let mut group_of_row = Vec::with_capacity(table.len());
        let mut key = Vec::with_capacity(width);
        for row in 0..table.len() {
            key.clear();
            key.extend(columns.iter().map(|&column| table.column(column)[row]));
            let hash = hash(&key);
            let entry = groups.entry(hash, |g| g.has(&key, &keys), |g| hashes[g.start as usize]);
            let group = entry.or_insert_with(|| {
                let (start, at) = (hashes.len() as u32, keys.len() as u64);
                hashes.push(hash);
                if let [value] = key[..] {
                    return RowGroup { key: value.bits(), start, len: 0 };
                }
                keys.extend_from_slice(&key);
                RowGroup { key: at, start, len: 0 }
            });
            let group = group.into_mut();
            group.len += 1;
            group_of_row.push(group.start);
        }
        let rows = lay_out(&mut groups, &group_of_row);
        let crowding = crowding(groups.iter().map(|group| group.len), rows.len());
        Index { groups: RowGroups::Hashed(groups, keys), rows, crowding }
    }

    /// The rows, in file order, that have these values in the index's columns.
    #[inline]
    pub fn rows(&self, key: &[Value]) -> &[u32] {
        match &self.groups {
            RowGroups::Direct(lowest, starts) => match starts.get(distance(*lowest, key[0])..) {
                Some(&[start, end, ..]) => &self.rows[start as usize..end as usize],
                _ => &[],
            },
            RowGroups::Hashed(groups, keys) => match groups.find(hash(key), |it| it.has(key, keys))
            {
                Some(group) => &self.rows[group.start as usize..][..group.len as usize],
                None => &[],
            },
        }
    }

    /// The number of rows that have a row's key, on average.
    pub fn crowding(&self) -> usize {
        self.crowding
    }
}

fn crowding(groups: impl Iterator<Item = u32>, rows: usize) -> usize {
    groups.map(|len| (len as usize).pow(2)).sum::<usize>() / rows.max(1)
}

/// A counting sort. Groups keep the order of their first rows, so a sorted file is read in order.
fn lay_out(groups: &mut HashTable<RowGroup>, group_of_row: &[u32]) -> Box<[u32]> {
    let mut next = vec![0; groups.len()];
    groups.iter().for_each(|group| next[group.start as usize] = group.len);
    let mut total = 0;
    for slot in &mut next {
        total += std::mem::replace(slot, total);
    }
    groups.iter_mut().for_each(|group| group.start = next[group.start as usize]);
    let mut rows: Box<[u32]> = vec![0; group_of_row.len()].into();
    for (row, &group) in (0..).zip(group_of_row) {
        rows[next[group as usize] as usize] = row;
        next[group as usize] += 1;
    }
    rows
}
