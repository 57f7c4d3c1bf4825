//! Bindings as tables.
//!
//! The first frame has a row for each example. A frame is cut down to the distinct values of the
//! variables that still matter (its *keys*), and joining those with a literal gives the next.

use std::sync::Arc;

use super::bits::RankMask;
use super::facts::IndexedFacts;
use super::keys::DistinctKeys;
use super::query::QueryCall;
use super::relation::JoinedAnswers;
use super::tuples::Tuples;
use super::{BitSet, Bits, Prover};
use crate::engine::Table;
use crate::term::Value;

/// A row for each answer of a step on each key. Its columns are the key's, then the outputs.
pub(super) struct JoinFrame {
    outputs: FrameOutputs,
    /// Absent for the frame of examples.
    pub groups: Option<KeyGroups>,
}

enum FrameOutputs {
    /// Rows of a fact table, and its column for each output.
    Facts(Arc<Table>, Box<[usize]>, Vec<u32>),
    Values(Tuples),
    /// The number of examples, and their columns.
    Examples(usize, Box<boxcar::Vec<ExampleColumn>>),
}

/// A value for each example.
pub(super) struct ExampleColumn {
    pub values: Box<[Value]>,
    /// The examples whose value means something.
    pub live: Arc<BitSet>,
}

/// Which rows belong to which key: they lie in runs, in the order of the keys.
pub(super) struct KeyGroups {
    pub keys: Arc<DistinctKeys>,
    /// The last row of each run.
    ends: RankMask,
    /// The keys that have rows.
    inhabited: RankMask,
    /// The keys whose answers are not known.
    pub doubts: Option<BitSet>,
}

impl KeyGroups {
    fn new(keys: Arc<DistinctKeys>, counts: &[u32], doubts: BitSet) -> KeyGroups {
        let mut ends = BitSet::empty(counts.iter().map(|&count| count as usize).sum());
        let mut end = 0;
        for &count in counts.iter().filter(|&&count| count > 0) {
            end += count as usize;
            ends.insert(end - 1);
        }
        let inhabited = BitSet::from_flags(counts.iter().map(|&count| count > 0));
        let [ends, inhabited] = [ends, inhabited].map(RankMask::new);
        KeyGroups { keys, ends, inhabited, doubts: (!doubts.is_clear()).then_some(doubts) }
    }

    /// The keys that have a row in `rows`.
    pub fn keys_with(&self, rows: &Bits) -> BitSet {
        let found = self.ends.any_in_runs(rows);
        if self.ends.len() == self.keys.rows.len { found } else { self.inhabited.select(&found) }
    }

    /// Each key that has rows, with its rows.
    pub fn runs(&self) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
        let mut start = 0;
        let runs = self
            .ends
            .set()
            .members()
            .map(move |last| std::mem::replace(&mut start, last + 1)..last + 1);
        self.inhabited.set().members().zip(runs)
    }
}

impl JoinFrame {
    /// A frame with a row for each example, and no column yet.
    pub fn of_examples(len: usize) -> Self {
        Self { outputs: FrameOutputs::Examples(len, Box::default()), groups: None }
    }

    /// Adds a column to the frame of examples, and gives its number.
    pub fn add_example_column(&self, column: ExampleColumn) -> u32 {
        self.example_columns().push(column) as u32
    }

    #[inline]
    pub fn example_column(&self, column: u32) -> &ExampleColumn {
        &self.example_columns()[column as usize]
    }

    #[inline]
    fn example_columns(&self) -> &boxcar::Vec<ExampleColumn> {
        match &self.outputs {
            FrameOutputs::Examples(_, columns) => columns,
            _ => unreachable!("only the frame of examples is read by example"),
        }
    }

    /// Joins keys with a step, unless that gives more than `most` rows.
    pub fn join(
        keys: &Arc<DistinctKeys>,
        step: &QueryCall,
        most: usize,
        prover: &mut Prover,
    ) -> Option<Self> {
        let (relation, len) = (&step.relation, keys.rows.len);
        let (mut counts, mut doubts, mut inputs) =
            (Vec::with_capacity(len), BitSet::empty(len), Vec::new());
        let mut joined = JoinedAnswers::default();
        for key in 0..len {
            step.key(keys.rows.row(key), &mut inputs);
            let count = relation.join(&inputs, prover, &mut joined);
            counts.push(count.inspect_err(|_| doubts.insert(key)).unwrap_or(0) as u32);
            if joined.rows.len() + joined.values.len() > most {
                return None;
            }
        }
        let JoinedAnswers { mut rows, values } = joined;
        rows.shrink_to_fit();
        let outputs = match relation.facts() {
            Some(IndexedFacts { table, columns, .. }) => {
                FrameOutputs::Facts(table.clone(), columns.clone(), rows)
            }
            None => {
                let len = counts.iter().map(|&count| count as usize).sum();
                FrameOutputs::Values(Tuples { len, width: relation.width, values })
            }
        };
        Some(Self { outputs, groups: Some(KeyGroups::new(keys.clone(), &counts, doubts)) })
    }

    pub fn len(&self) -> usize {
        match &self.outputs {
            FrameOutputs::Facts(_, _, rows) => rows.len(),
            FrameOutputs::Values(rows) => rows.len,
            FrameOutputs::Examples(len, _) => *len,
        }
    }

    /// A column's value in each row.
    pub fn column(&self, column: usize) -> Vec<Value> {
        let key_width = self.groups.as_ref().map_or(0, |groups| groups.keys.rows.width);
        match (column.checked_sub(key_width), &self.outputs) {
            (Some(output), FrameOutputs::Examples(_, columns)) => columns[output].values.to_vec(),
            (Some(output), FrameOutputs::Values(rows)) => rows.column(output).collect(),
            (Some(output), FrameOutputs::Facts(table, columns, rows)) => {
                let values = table.column(columns[output]);
                rows.iter().map(|&row| values[row as usize]).collect()
            }
            (None, _) => {
                let mut values = Vec::with_capacity(self.len());
                if let Some(groups) = &self.groups {
                    groups.runs().for_each(|(key, run)| {
                        values.resize(run.end, groups.keys.rows.row(key)[column])
                    });
                }
                values
            }
        }
    }

    pub fn bytes(&self) -> usize {
        let groups = self.groups.as_ref().map_or(0, |it| it.ends.bytes() + it.inhabited.bytes());
        groups
            + match &self.outputs {
                FrameOutputs::Facts(_, _, rows) => size_of_val(&rows[..]),
                FrameOutputs::Values(rows) => rows.bytes(),
                FrameOutputs::Examples(len, columns) => len * columns.count() * size_of::<Value>(),
            }
    }
}
