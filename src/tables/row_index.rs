//! Finding a table's rows by their texts in some columns.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::linking;
use super::table::Table;

/// Rows in the order of their [fingerprints](fingerprint).
pub struct RowIndex(Vec<(u64, u32)>);

/// A hash of a row's texts. It ignores case and leading zeros, so that a look-up finds all the rows
/// that a join might take, or complain of.
pub fn fingerprint(table: &Table, columns: &[usize], row: u32) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    for text in columns.iter().map(|&at| table.columns[at].text(row as usize)) {
        match text.map(|text| linking::unpadded(text).unwrap_or(text)) {
            Some(text) if text.contains(|c: char| c.is_ascii_uppercase()) => {
                Some(&*text.to_ascii_lowercase()).hash(&mut hasher)
            }
            text => text.hash(&mut hasher),
        }
    }
    hasher.finish()
}

impl RowIndex {
    pub fn new(table: &Table, columns: &[usize]) -> RowIndex {
        let rows = (0..table.rows() as u32).map(|row| (fingerprint(table, columns, row), row));
        RowIndex(rows.sorted_unstable().collect())
    }

    /// The rows that have a fingerprint, in order.
    pub fn rows(&self, fingerprint: u64) -> impl Iterator<Item = u32> {
        let start = self.0.partition_point(|it| it.0 < fingerprint);
        let end = self.0.partition_point(|it| it.0 <= fingerprint);
        self.0[start..end].iter().map(|it| it.1)
    }

    /// For each row of another table, a row of the indexed one with just the same texts, if there
    /// is one. No row is given twice.
    pub fn twins(
        &self,
        (indexed, columns): (&Table, &[usize]),
        (other, theirs): (&Table, &[usize]),
    ) -> Vec<Option<u32>> {
        // Where many rows are alike, each look-up goes on from the last.
        let mut waiting = HashMap::<u64, Vec<u32>>::default();
        let twin = |row: usize| {
            let fingerprint = fingerprint(other, theirs, row as u32);
            let waiting =
                waiting.entry(fingerprint).or_insert_with(|| self.rows(fingerprint).collect());
            let is_same = |&own: &u32| {
                let own = columns.iter().map(|&at| indexed.columns[at].text(own as usize));
                own.eq(theirs.iter().map(|&at| other.columns[at].text(row)))
            };
            let place = waiting.iter().rposition(is_same).filter(|_| !columns.is_empty())?;
            Some(waiting.swap_remove(place))
        };
        (0..other.rows()).map(twin).collect()
    }
}

/// Some rows, and after them the known ones that differ from them in the columns that both have.
pub fn united(rows: &Table, known: &Table) -> Table {
    let is_even = |table: &&Table| table.columns.iter().all(|it| it.rows() == table.rows());
    if let Some(uneven) = [rows, known].into_iter().find(|it| !is_even(it)) {
        // Its fault is reported when it is read.
        return uneven.clone();
    }
    let places = rows.columns.iter().map(|column| known.find(&column.name)).collect_vec();
    let (own, theirs): (Vec<usize>, Vec<usize>) =
        places.iter().enumerate().filter_map(|(at, &place)| Some((at, place?))).unzip();
    let twins = RowIndex::new(known, &theirs).twins((known, &theirs), (rows, &own));
    let twins: HashSet<u32> = twins.into_iter().flatten().collect();
    let others = (0..known.rows() as u32).filter(|row| !twins.contains(row)).collect_vec();
    let mut all = rows.clone();
    for (column, place) in all.columns.iter_mut().zip(places) {
        match place {
            Some(place) => column.extend(&known.columns[place], others.iter().copied()),
            None => others.iter().for_each(|_| column.push("", &[])),
        }
    }
    all.lines = (1..=(rows.rows() + others.len()) as u32).collect();
    all
}
