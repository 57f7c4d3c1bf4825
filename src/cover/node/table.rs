//! Bindings of some variables, as rows that are grouped by example.
//!
//! A row holds no values, only its row in each source table, so a wide source costs no
//! more to join than a narrow one.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use super::NodeJoiner;
use super::column::{RankedColumn, RankedTable};
use super::comparison::ValueKinds;
use crate::cover::relation::Undecided;
use crate::term::Value;

/// Some variables, and the row of their source table that each row of bindings takes them from.
pub struct SourceRows {
    pub store: Arc<RankedTable>,
    /// Each variable, with its column.
    pub columns: Arc<[(u32, usize)]>,
    pub rows: Vec<u32>,
}

/// A row for each answer of a conjunction on each example.
///
/// The first source is the head's, so its rows are the examples, in order.
pub struct BindingTable(pub(super) Vec<SourceRows>);

/// One variable's value in each row of a table.
#[derive(Clone, Copy)]
pub struct VarValues<'a> {
    values: &'a [Value],
    rows: &'a [u32],
}

impl VarValues<'_> {
    #[inline]
    pub fn at(self, row: usize) -> Value {
        self.values[self.rows[row] as usize]
    }
}

/// The same, as ranks among the distinct values of the variable's column.
#[derive(Clone, Copy)]
pub struct RankedValues<'a> {
    /// Every value that a row may have: numbers by size, then the rest in the standard order.
    pub sorted: &'a [Value],
    /// How many of those are numbers.
    pub numbers: u32,
    pub(super) kinds: ValueKinds,
    ranks: &'a [u32],
    rows: &'a [u32],
    table: &'a BindingTable,
}

impl RankedValues<'_> {
    /// The place of a row's value in `sorted`.
    #[inline]
    pub fn rank(&self, row: usize) -> u32 {
        self.ranks[self.rows[row] as usize]
    }

    /// A row's value.
    #[inline]
    pub fn at(&self, row: usize) -> Value {
        self.sorted[self.rank(row) as usize]
    }

    /// Each row's example and rank.
    pub(super) fn by_row(self) -> impl Iterator<Item = (u32, u32)> {
        let ranks = self.rows.iter().map(move |&row| self.ranks[row as usize]);
        self.table.examples().iter().copied().zip(ranks)
    }

    /// Each example that has a number, with the rank that `pick` prefers among those it has.
    pub(super) fn extremes(
        self,
        pick: impl Fn(u32, u32) -> u32,
    ) -> impl Iterator<Item = (u32, u32)> {
        self.table.runs().filter_map(move |(example, run)| {
            let ranks = self.rows[run].iter().map(|&row| self.ranks[row as usize]);
            Some((example, ranks.filter(|&rank| rank < self.numbers).reduce(&pick)?))
        })
    }
}

#[inline(always)]
fn compare(a: &[VarValues<'_>], row: u32, b: &[VarValues<'_>], other: u32) -> Ordering {
    for (a, b) in a.iter().zip(b) {
        let (a, b) = (a.at(row as usize), b.at(other as usize));
        if a != b {
            return a.bits().cmp(&b.bits());
        }
    }
    Ordering::Equal
}

fn sort_run(key: &[VarValues<'_>], run: Range<usize>, sorted: &mut Vec<u32>) {
    sorted.clear();
    sorted.extend(run.start as u32..run.end as u32);
    sorted.sort_unstable_by(|&a, &b| compare(key, a, key, b));
}

impl SourceRows {
    fn pick(&self, rows: &[u32]) -> SourceRows {
        let rows = rows.iter().map(|&row| self.rows[row as usize]).collect();
        SourceRows { store: self.store.clone(), columns: self.columns.clone(), rows }
    }

    /// [`SourceRows::pick`], with just the variables that pass `keep`, if any do.
    fn narrow(&self, rows: &[u32], keep: impl Fn(u32) -> bool) -> Option<SourceRows> {
        let columns: Arc<[_]> =
            self.columns.iter().copied().filter(|&(var, _)| keep(var)).collect();
        (!columns.is_empty()).then(|| SourceRows { columns, ..self.pick(rows) })
    }
}

impl BindingTable {
    /// A row for each of some examples, which are in order. `None` if only plain proof will do.
    pub fn new(reader: &NodeJoiner, examples: Vec<u32>) -> Option<BindingTable> {
        let (store, columns) = (reader.keys.clone()?, reader.head.vars().zip(0..).collect());
        Some(BindingTable(vec![SourceRows { store, columns, rows: examples }]))
    }

    /// The example of each row.
    pub fn examples(&self) -> &[u32] {
        &self.0[0].rows
    }

    pub(super) fn len(&self) -> usize {
        self.examples().len()
    }

    /// Each example that has rows, with those rows.
    pub(super) fn runs(&self) -> impl Iterator<Item = (u32, Range<usize>)> {
        let mut end = 0;
        self.examples().chunk_by(u32::eq).map(move |run| {
            end += run.len();
            (run[0], end - run.len()..end)
        })
    }

    /// The examples that have a row which passes a test. Their later rows are not tested.
    #[inline]
    pub(super) fn witnesses(
        &self,
        mut test: impl FnMut(usize) -> Result<bool, Undecided>,
    ) -> Result<Vec<u32>, Undecided> {
        let (mut found, mut count, mut last) = (vec![0; self.len()], 0, u32::MAX);
        for (row, &example) in self.examples().iter().enumerate() {
            if example != last {
                // Outcomes cannot be predicted, so nothing branches on them.
                let holds = test(row)?;
                (found[count], last) = (example, select_unpredictable(holds, example, last));
                count += usize::from(holds);
            }
        }
        found.truncate(count);
        Ok(found)
    }

    /// The variables that are not the head's.
    pub(super) fn vars(&self) -> impl Iterator<Item = u32> {
        self.0[1..].iter().flat_map(|source| source.columns.iter().map(|&(var, _)| var))
    }

    fn find(&self, var: u32) -> Option<(&SourceRows, usize)> {
        self.0.iter().find_map(|source| {
            Some((source, source.columns.iter().find(|&&(known, _)| known == var)?.1))
        })
    }

    pub(super) fn has(&self, var: u32) -> bool {
        self.find(var).is_some()
    }

    pub(super) fn cells(&self, var: u32) -> Option<VarValues<'_>> {
        let (source, column) = self.find(var)?;
        Some(VarValues { values: source.store.table.column(column), rows: &source.rows })
    }

    pub(super) fn ranked(&self, var: u32) -> Option<RankedValues<'_>> {
        let (SourceRows { store, rows, .. }, column) = self.find(var)?;
        let RankedColumn { values, numbers, kinds, ranks } = store.ranked(column);
        Some(RankedValues {
            sorted: values,
            numbers: *numbers,
            kinds: *kinds,
            ranks,
            rows,
            table: self,
        })
    }

    /// The values of a variable that the conjunction or the head has.
    pub fn values(&self, var: u32) -> RankedValues<'_> {
        self.ranked(var).expect("the variable is bound")
    }

    /// Each row's example, with the value of a variable if one is given.
    pub fn answers(&self, var: Option<u32>) -> Vec<(u32, Value)> {
        let cells = var.and_then(|var| self.cells(var));
        let answer = |(row, &example)| (example, cells.map_or(Value::NIL, |cells| cells.at(row)));
        self.examples().iter().enumerate().map(answer).collect()
    }

    /// The rows that pass a test.
    pub fn filter(&self, passes: impl Fn(usize) -> bool) -> BindingTable {
        self.pick(&Vec::from_iter((0..self.len() as u32).filter(|&row| passes(row as usize))))
    }

    fn key(&self, vars: &[u32]) -> Vec<VarValues<'_>> {
        vars.iter().filter_map(|&var| self.cells(var)).collect()
    }

    /// These rows, which must stay grouped by example.
    pub(super) fn pick(&self, rows: &[u32]) -> BindingTable {
        BindingTable(self.0.iter().map(|source| source.pick(rows)).collect())
    }

    /// The rows of these examples, which are in order.
    pub(super) fn select(&self, examples: &[u32]) -> BindingTable {
        let (all, mut rows, mut at) = (self.examples(), Vec::new(), 0);
        let is_sparse = examples.len() * 16 < all.len();
        for &example in examples {
            at += match is_sparse {
                true => all[at..].partition_point(|&other| other < example),
                false => all[at..].iter().take_while(|&&other| other < example).count(),
            };
            while all.get(at) == Some(&example) {
                rows.push(at as u32);
                at += 1;
            }
        }
        self.pick(&rows)
    }

    /// Each example's distinct values of those of `vars` that the table has.
    pub(super) fn project(&self, vars: &[u32]) -> BindingTable {
        let (key, mut sorted, mut rows) = (self.key(vars), Vec::new(), Vec::new());
        for (_, run) in self.runs() {
            sort_run(&key, run, &mut sorted);
            sorted.dedup_by(|a, b| compare(&key, *a, &key, *b).is_eq());
            rows.extend_from_slice(&sorted);
        }
        let kept = self.0[1..].iter().filter_map(|s| s.narrow(&rows, |var| vars.contains(&var)));
        BindingTable([self.0[0].pick(&rows)].into_iter().chain(kept).collect())
    }

    /// Gives `each` every row of an example that `other` has too, and the rows there that agree.
    fn matches(&self, other: &BindingTable, mut each: impl FnMut(u32, &[u32])) {
        let shared: Vec<u32> = self.vars().filter(|&var| other.has(var)).collect();
        let (ours, theirs) = (self.key(&shared), other.key(&shared));
        let (mut runs, mut sorted) = (other.runs().peekable(), Vec::new());
        for (example, run) in self.runs() {
            while runs.next_if(|(theirs, _)| *theirs < example).is_some() {}
            let Some((_, their_run)) = runs.next_if(|(theirs, _)| *theirs == example) else {
                continue;
            };
            sort_run(&theirs, their_run, &mut sorted);
            for row in run.start as u32..run.end as u32 {
                let order = |&their: &u32| compare(&theirs, their, &ours, row);
                let rest = &sorted[sorted.partition_point(|their| order(their).is_lt())..];
                each(row, &rest[..rest.partition_point(|their| order(their).is_eq())]);
            }
        }
    }

    /// The rows that agree with some row of `other`, unless all do.
    pub(super) fn semijoin(&self, other: &BindingTable) -> Option<BindingTable> {
        let mut rows = Vec::new();
        self.matches(other, |row, theirs| rows.extend((!theirs.is_empty()).then_some(row)));
        (rows.len() < self.len()).then(|| self.pick(&rows))
    }

    /// The natural join, unless it has more than `most` rows.
    pub(super) fn natural_join(
        &self,
        other: &BindingTable,
        most: usize,
    ) -> Result<BindingTable, Undecided> {
        let (mut ours, mut theirs, mut total) = (Vec::new(), Vec::new(), 0);
        self.matches(other, |row, rows| {
            total += rows.len();
            if total <= most {
                theirs.extend_from_slice(rows);
                ours.resize(theirs.len(), row);
            }
        });
        if total > most {
            return Err(Undecided);
        }
        let mut joined = self.pick(&ours);
        joined.0.extend(other.0[1..].iter().filter_map(|s| s.narrow(&theirs, |v| !self.has(v))));
        Ok(joined)
    }
}
