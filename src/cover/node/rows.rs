//! All the answers of a conjunction, repeats included, as aggregates need them.

use super::Reader;
use super::bag::{Bag, Strand};
use crate::cover::{Doubt, Literal, Need};
use crate::term::Value;

/// A row for each answer on each example, in Prolog's order.
pub struct Rows(Bag);

/// What one variable is in each row.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    /// Every value that a row may have: numbers by size, then the rest in the standard order.
    pub sorted: &'a [Value],
    /// How many of those are numbers.
    pub numbers: u32,
    ranks: &'a [u32],
    rows: &'a [u32],
}

impl Values<'_> {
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
}

impl Rows {
    /// A row for each of some examples, which are in order. `None` if only plain proof will do.
    pub fn new(reader: &Reader, examples: Vec<u32>) -> Option<Rows> {
        let (store, columns) = (reader.keys.clone()?, reader.head.vars().zip(0..).collect());
        Some(Rows(Bag(vec![Strand { store, columns, rows: examples }])))
    }

    /// The rows once a literal is added, with all its answers or just whether it has one. `None`
    /// if there are more than `most`, and a doubt if a call goes wrong or leaves a variable unbound.
    pub fn join(
        &self,
        literal: &Literal,
        need: Need,
        most: usize,
        reader: &mut Reader,
    ) -> Result<Option<Rows>, Doubt> {
        Ok(reader.join_needing(&self.0, literal, need, most)?.map(Rows))
    }

    /// The example of each row.
    pub fn examples(&self) -> &[u32] {
        self.0.examples()
    }

    /// The values of a variable that the conjunction or the head has.
    pub fn values(&self, var: u32) -> Values<'_> {
        let (ranked, rows) = self.0.ranked(var).expect("the variable is bound");
        Values { sorted: &ranked.values, numbers: ranked.numbers, ranks: &ranked.ranks, rows }
    }

    /// The rows that pass a test.
    pub fn filter(&self, passes: impl Fn(usize) -> bool) -> Rows {
        let rows = (0..self.0.len() as u32).filter(|&row| passes(row as usize));
        Rows(self.0.pick(&rows.collect::<Vec<u32>>()))
    }

    /// Each row's example, with the value of a variable if one is given.
    pub fn answers(&self, var: Option<u32>) -> Vec<(u32, Value)> {
        let cells = var.and_then(|var| self.0.cells(var));
        let answer = |(row, &example)| (example, cells.map_or(Value::NIL, |cells| cells.at(row)));
        self.examples().iter().enumerate().map(answer).collect()
    }
}
