//! Values of some variables, example by example.

use std::ops::Range;

use indexmap::IndexMap;
use smallvec::SmallVec;

use super::vocabulary::{ClauseVars, Var};

/// Rows are told apart in an array, without hashing, if their codes have at most this many bits.
const DENSE_BITS: usize = 16;

/// Rows for each of a list of examples. A value is known by its number within its example.
#[derive(Clone, Default)]
pub struct CodeTable {
    pub vars: ClauseVars,
    pub columns: Vec<Vec<u32>>,
    /// Where the rows of each example end.
    pub ends: Vec<u32>,
}

/// The distinct rows of a table, each with the number of models that have it.
pub struct Marginal {
    pub table: CodeTable,
    pub weights: Vec<f32>,
}

/// The rows of each example, given where they end.
#[inline]
pub fn spans(ends: &[u32]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    ends.iter().map(move |&end| std::mem::replace(&mut start, end as usize)..end as usize)
}

/// Visits rows with their values packed into one number, `bits` to a column.
#[inline(always)]
pub fn each_code(
    columns: &[&[u32]],
    rows: Range<usize>,
    bits: u32,
    mut visit: impl FnMut(usize, usize),
) {
    match *columns {
        [a] => rows.clone().zip(&a[rows]).for_each(|(row, &a)| visit(row, a as usize)),
        [a, b] => {
            let pairs = a[rows.clone()].iter().zip(&b[rows.clone()]);
            rows.zip(pairs).for_each(|(row, (a, b))| visit(row, (a << bits | b) as usize));
        }
        _ => rows.for_each(|row| {
            visit(row, columns.iter().fold(0, |code, column| code << bits | column[row] as usize));
        }),
    }
}

/// The items at some positions.
fn gather<T: Copy>(items: &[T], positions: &[u32]) -> Vec<T> {
    positions.iter().map(|&at| items[at as usize]).collect()
}

impl CodeTable {
    /// No variables, and one row for each example.
    pub fn unit(examples: usize) -> Self {
        Self { ends: (1..=examples as u32).collect(), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.ends.last().map_or(0, |&end| end as usize)
    }

    pub fn column(&self, var: Var) -> &[u32] {
        let at = self.vars.iter().position(|&own| own == var);
        &self.columns[at.expect("the table has the variable")]
    }

    /// The table of these rows, which end for each example at `ends`.
    pub fn select(&self, rows: &[u32], ends: Vec<u32>) -> Self {
        let columns = self.columns.iter().map(|column| gather(column, rows)).collect();
        Self { vars: self.vars.clone(), columns, ends }
    }

    /// The table for only some of the examples.
    pub fn retain(&self, is_kept: &[bool]) -> Self {
        let (mut rows, mut ends) = (Vec::new(), Vec::new());
        for (span, _) in spans(&self.ends).zip(is_kept).filter(|(_, is_kept)| **is_kept) {
            rows.extend(span.start as u32..span.end as u32);
            ends.push(rows.len() as u32);
        }
        self.select(&rows, ends)
    }

    /// Each row of one table beside each of the other's, and the row of each that it came from.
    /// `None` if that is more than `most` values.
    pub fn product(&self, other: &Self, most: usize) -> Option<(Self, [Vec<u32>; 2])> {
        let pairs = || spans(&self.ends).zip(spans(&other.ends));
        let len: usize = pairs().map(|(a, b)| a.len() * b.len()).sum();
        if len.saturating_mul(self.vars.len() + other.vars.len()) > most {
            return None;
        }
        let ([mut left, mut right], mut ends) =
            ([(); 2].map(|()| Vec::with_capacity(len)), Vec::new());
        for (a, b) in pairs() {
            for row in a {
                left.resize(left.len() + b.len(), row as u32);
                right.extend(b.start as u32..b.end as u32);
            }
            ends.push(left.len() as u32);
        }
        let (mut table, more) = (self.select(&left, ends), other.select(&right, Vec::new()));
        table.vars.extend(more.vars);
        table.columns.extend(more.columns);
        Some((table, [left, right]))
    }

    /// Cuts the table down to some of its variables. `bits` holds any value of each example, and
    /// `scratch` is all zeros before and after.
    pub fn marginal(&self, vars: ClauseVars, bits: &[u32], scratch: &mut Vec<u32>) -> Marginal {
        let columns: SmallVec<[&[u32]; 4]> = vars.iter().map(|&var| self.column(var)).collect();
        if vars.len() == self.vars.len() {
            return Marginal { table: self.clone(), weights: vec![1.0; self.len()] };
        }
        scratch.resize(1 << DENSE_BITS, 0);
        let (mut firsts, mut codes) = (vec![0; self.len() + 1], vec![0; self.len() + 1]);
        let (mut weights, mut ends) =
            (Vec::with_capacity(self.len()), Vec::with_capacity(bits.len()));
        for (span, &bits) in spans(&self.ends).zip(bits) {
            let (start, mut end) = (weights.len(), weights.len());
            if bits as usize * vars.len() <= DENSE_BITS {
                // Every row is written, and only a first one is kept, so that nothing branches.
                each_code(&columns, span, bits, |row, code| {
                    (firsts[end], codes[end]) = (row as u32, code as u32);
                    end += usize::from(scratch[code] == 0);
                    scratch[code] += 1;
                });
                let take = |&code: &u32| std::mem::take(&mut scratch[code as usize]) as f32;
                weights.extend(codes[start..end].iter().map(take));
            } else {
                let mut seen =
                    IndexMap::<SmallVec<[u32; 4]>, f32, foldhash::fast::RandomState>::default();
                for row in span {
                    firsts[start + seen.len()] = row as u32;
                    *seen.entry(columns.iter().map(|column| column[row]).collect()).or_default() +=
                        1.0;
                }
                weights.extend(seen.into_values());
            }
            ends.push(weights.len() as u32);
        }
        let columns =
            columns.iter().map(|column| gather(column, &firsts[..weights.len()])).collect();
        Marginal { table: Self { vars, columns, ends }, weights }
    }
}

impl Marginal {
    /// Counts are held below this, so that their squares and sums stay finite.
    const MOST_MODELS: f32 = 1e15;

    /// The marginal of two independent parts. `None` if it has more than `most` values.
    pub fn product(&self, other: &Marginal, most: usize) -> Option<Marginal> {
        let (table, [left, right]) = self.table.product(&other.table, most)?;
        let weight = |(&a, &b): (&u32, &u32)| {
            (self.weights[a as usize] * other.weights[b as usize]).min(Marginal::MOST_MODELS)
        };
        Some(Marginal { table, weights: left.iter().zip(&right).map(weight).collect() })
    }

    /// Multiplies by the models of an independent part, of whose variables it has none.
    pub fn scale(&mut self, part: &CodeTable) {
        for (own, theirs) in spans(&self.table.ends).zip(spans(&part.ends)) {
            let scaled = |weight: f32| (weight * theirs.len() as f32).min(Marginal::MOST_MODELS);
            self.weights[own].iter_mut().for_each(|weight| *weight = scaled(*weight));
        }
    }
}
