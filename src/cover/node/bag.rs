//! Bindings of some variables, as rows that are grouped by example.
//!
//! A row holds no values, only its row in each table that it came from, so a wide table costs no
//! more to join than a narrow one.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use super::column::{Ranked, Store};
use crate::cover::relation::Doubt;
use crate::term::Value;

/// Some variables, and the row of one table that each row of a bag takes them from.
pub struct Strand {
    pub store: Arc<Store>,
    /// Each variable, with its column.
    pub columns: Arc<[(u32, usize)]>,
    pub rows: Vec<u32>,
}

/// The first strand is the head's, so its rows are the examples, in order.
pub struct Bag(pub Vec<Strand>);

/// One variable's value in each row of a bag.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    values: &'a [Value],
    rows: &'a [u32],
}

impl Cells<'_> {
    #[inline]
    pub fn at(self, row: usize) -> Value {
        self.values[self.rows[row] as usize]
    }
}

#[inline(always)]
fn compare(a: &[Cells<'_>], row: u32, b: &[Cells<'_>], other: u32) -> Ordering {
    for (a, b) in a.iter().zip(b) {
        let (a, b) = (a.at(row as usize), b.at(other as usize));
        if a != b {
            return a.bits().cmp(&b.bits());
        }
    }
    Ordering::Equal
}

fn sort_run(key: &[Cells<'_>], run: Range<usize>, sorted: &mut Vec<u32>) {
    sorted.clear();
    sorted.extend(run.start as u32..run.end as u32);
    sorted.sort_unstable_by(|&a, &b| compare(key, a, key, b));
}

impl Strand {
    fn pick(&self, rows: &[u32]) -> Strand {
        let rows = rows.iter().map(|&row| self.rows[row as usize]).collect();
        Strand { store: self.store.clone(), columns: self.columns.clone(), rows }
    }

    /// [`Strand::pick`], with just the variables that pass `keep`, if any do.
    fn narrow(&self, rows: &[u32], keep: impl Fn(u32) -> bool) -> Option<Strand> {
        let columns: Arc<[_]> =
            self.columns.iter().copied().filter(|&(var, _)| keep(var)).collect();
        (!columns.is_empty()).then(|| Strand { columns, ..self.pick(rows) })
    }
}

impl Bag {
    /// The example of each row.
    pub fn examples(&self) -> &[u32] {
        &self.0[0].rows
    }

    pub fn len(&self) -> usize {
        self.examples().len()
    }

    /// Each example that has rows, with those rows.
    pub fn runs(&self) -> impl Iterator<Item = (u32, Range<usize>)> {
        let mut end = 0;
        self.examples().chunk_by(u32::eq).map(move |run| {
            end += run.len();
            (run[0], end - run.len()..end)
        })
    }

    /// The examples that have a row which passes a test. Their later rows are not tested.
    #[inline]
    pub fn witnesses(
        &self,
        mut test: impl FnMut(usize) -> Result<bool, Doubt>,
    ) -> Result<Vec<u32>, Doubt> {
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
    pub fn vars(&self) -> impl Iterator<Item = u32> {
        self.0[1..].iter().flat_map(|strand| strand.columns.iter().map(|&(var, _)| var))
    }

    fn find(&self, var: u32) -> Option<(&Strand, usize)> {
        self.0.iter().find_map(|strand| {
            Some((strand, strand.columns.iter().find(|&&(known, _)| known == var)?.1))
        })
    }

    pub fn has(&self, var: u32) -> bool {
        self.find(var).is_some()
    }

    pub fn cells(&self, var: u32) -> Option<Cells<'_>> {
        let (strand, column) = self.find(var)?;
        Some(Cells { values: strand.store.table.column(column), rows: &strand.rows })
    }

    /// A variable's ranked column, and the row of it for each row of the bag.
    pub fn ranked(&self, var: u32) -> Option<(&Ranked, &[u32])> {
        self.find(var).map(|(strand, column)| (strand.store.ranked(column), &strand.rows[..]))
    }

    fn key(&self, vars: &[u32]) -> Vec<Cells<'_>> {
        vars.iter().filter_map(|&var| self.cells(var)).collect()
    }

    /// These rows, which must stay grouped by example.
    pub fn pick(&self, rows: &[u32]) -> Bag {
        Bag(self.0.iter().map(|strand| strand.pick(rows)).collect())
    }

    /// The rows of these examples, which are in order.
    pub fn select(&self, examples: &[u32]) -> Bag {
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

    /// Each example's distinct values of those of `vars` that the bag has.
    pub fn project(&self, vars: &[u32]) -> Bag {
        let (key, mut sorted, mut rows) = (self.key(vars), Vec::new(), Vec::new());
        for (_, run) in self.runs() {
            sort_run(&key, run, &mut sorted);
            sorted.dedup_by(|a, b| compare(&key, *a, &key, *b).is_eq());
            rows.extend_from_slice(&sorted);
        }
        let kept = self.0[1..].iter().filter_map(|s| s.narrow(&rows, |var| vars.contains(&var)));
        Bag([self.0[0].pick(&rows)].into_iter().chain(kept).collect())
    }

    /// Gives `each` every row of an example that `other` has too, and the rows there that agree.
    fn matches(&self, other: &Bag, mut each: impl FnMut(u32, &[u32])) {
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
    pub fn semijoin(&self, other: &Bag) -> Option<Bag> {
        let mut rows = Vec::new();
        self.matches(other, |row, theirs| rows.extend((!theirs.is_empty()).then_some(row)));
        (rows.len() < self.len()).then(|| self.pick(&rows))
    }

    /// The natural join, unless it has more than `most` rows.
    pub fn join(&self, other: &Bag, most: usize) -> Result<Bag, Doubt> {
        let (mut ours, mut theirs, mut total) = (Vec::new(), Vec::new(), 0);
        self.matches(other, |row, rows| {
            total += rows.len();
            if total <= most {
                theirs.extend_from_slice(rows);
                ours.resize(theirs.len(), row);
            }
        });
        if total > most {
            return Err(Doubt);
        }
        let mut joined = self.pick(&ours);
        joined.0.extend(other.0[1..].iter().filter_map(|s| s.narrow(&theirs, |v| !self.has(v))));
        Ok(joined)
    }
}
