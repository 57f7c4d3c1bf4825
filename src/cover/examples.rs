//! The examples as the first frame: a row each, and a column for each place of a clause's head.
//!
//! A *determinate* literal has at most one answer on each example, so its outputs are as good as
//! the head's variables. They become more columns, and what follows splits into smaller parts.

use std::sync::Arc;

use smallvec::SmallVec;

use super::facts::IndexedFacts;
use super::frame::{ExampleColumn, JoinFrame};
use super::keys::DistinctKeys;
use super::query::{ColumnIds, QueryCall};
use super::relation::pattern;
use super::{BitSet, Literal, Prover, Template};
use crate::engine::Table;
use crate::term::{Stored, Value};

/// The examples, seen through one head template.
pub(super) struct ExampleTable {
    pub frame: Arc<JoinFrame>,
    /// The same rows, to be found by their values.
    places: Arc<Table>,
    /// The ground examples that have the template's structure.
    matching: Arc<BitSet>,
    /// The examples that hold variables, which only plain proof can decide.
    pub open: Option<BitSet>,
}

impl ExampleTable {
    pub fn new(examples: &[Stored], template: Template) -> ExampleTable {
        let mut columns = vec![vec![Value::NIL; examples.len()]; template.places()];
        let (mut matching, mut open) =
            (BitSet::empty(examples.len()), BitSet::empty(examples.len()));
        for (row, example) in examples.iter().enumerate() {
            let fill = |(column, &place): (&mut Vec<Value>, _)| {
                Value::of(place).map(|value| column[row] = value)
            };
            if let Some(places) = &template.match_places(example.term())
                && columns.iter_mut().zip(places).try_for_each(fill).is_some()
            {
                matching.insert(row);
            } else if !example.term().is_ground() {
                open.insert(row);
            }
        }
        let row = |row| columns.iter().map(|column| column[row]).collect::<SmallVec<[_; 4]>>();
        let root = ExampleTable {
            places: Arc::new(Table::of(columns.len(), (0..examples.len()).map(row))),
            frame: Arc::new(JoinFrame::of_examples(examples.len())),
            matching: matching.into(),
            open: (!open.is_clear()).then_some(open),
        };
        root.add_columns(columns, root.matching.clone());
        root
    }

    /// The ground examples that a head with this template matches.
    pub fn matched_by(&self, head: &Literal) -> BitSet {
        let vars = head.distinct_vars();
        if vars.len() == head.args.len() {
            return BitSet::clone(&self.matching);
        }
        let pattern = pattern(head, &vars);
        let constants: Vec<Value> = head.args.iter().filter_map(|arg| arg.constant()).collect();
        let facts = IndexedFacts::new(self.places.clone(), &pattern);
        let mut matched = BitSet::of(&*facts.rows(&constants, usize::MAX), self.frame.len());
        matched.intersect(&self.matching);
        matched
    }

    /// Adds a column for each output of a step on the columns `free`, if the step is determinate.
    ///
    /// It is called once for each of the `keys` of those columns that a live row has.
    pub fn derive(
        &self,
        step: &QueryCall,
        free: &[u32],
        keys: &DistinctKeys,
        prover: &mut Prover,
    ) -> Option<ColumnIds> {
        let mut live = BitSet::clone(&self.matching);
        free.iter().for_each(|&at| live.intersect(&self.frame.example_column(at).live));
        let key_of = |row: usize| keys.links.as_ref().map_or(row, |links| links[row] as usize);
        let (mut called, mut answered) =
            (BitSet::empty(keys.rows.len), BitSet::empty(keys.rows.len));
        let (mut found, mut inputs) = (Vec::new(), Vec::new());
        for key in live.members().map(key_of) {
            if !called.contains(key) {
                called.insert(key);
                step.key(keys.rows.row(key), &mut inputs);
                let answers = step.relation.call(&inputs, prover).ok()?;
                match answers.count() {
                    0 => continue,
                    1 => found.push((key, answers)),
                    _ => return None,
                }
                answered.insert(key);
            }
        }
        live.intersect(&keys.rows_with(answered));
        let column = |output| {
            let mut by_key = vec![Value::NIL; keys.rows.len];
            found.iter().for_each(|(key, answers)| by_key[*key] = answers.output(0, output));
            match &keys.links {
                Some(links) => links.iter().map(|&key| by_key[key as usize]).collect(),
                None => by_key,
            }
        };
        let columns = (0..step.relation.width).map(column);
        (!found.is_empty()).then(|| self.add_columns(columns, live.into()))
    }

    /// Rows that are not live repeat one that is, so that tests on them raise no new error.
    fn add_columns(
        &self,
        columns: impl IntoIterator<Item = Vec<Value>>,
        live: Arc<BitSet>,
    ) -> ColumnIds {
        let mut dead = BitSet::range(0..self.frame.len());
        dead.subtract(&live);
        let add = |mut values: Vec<Value>| {
            let filler = live.members().next().map_or(Value::NIL, |row| values[row]);
            dead.members().for_each(|row| values[row] = filler);
            self.frame
                .add_example_column(ExampleColumn { values: values.into(), live: live.clone() })
        };
        columns.into_iter().map(add).collect()
    }
}
