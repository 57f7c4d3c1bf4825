//! Noticing that the tables which a model reads are far from those that it learnt from.
//!
//! Only rows that the examples reach count, so a few examples may come with whole tables. A
//! difference must be both large and beyond chance, so a small batch raises no alarm.

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::facts::Database;
use super::routes::{self, Hop, JoinStep};
use super::schema::{ColumnKind, Relation, Schema};
use super::table::Table;
use crate::cover::node::number;
use crate::term::{Atom, Functor};

/// Fewer rows than this show nothing. New customers, say, have no orders yet.
const FEWEST_ROWS: usize = 20;
/// On this many rows, a median is steady.
const STEADY_ROWS: usize = 100;
/// A median is on another scale if it has changed by this factor, and has left the middle half.
const FAR: f64 = 3.0;
/// How unlikely a fall in a share must be.
const CHANCE: f64 = 1e-6;
/// The same two limits where a joined table has no rows at all, which is itself a sign.
const FEWEST_IF_EMPTY: usize = 3;
const CHANCE_IF_EMPTY: f64 = 0.01;

/// What a predicate says of the rows that the examples reach.
#[derive(Clone, PartialEq, Debug)]
pub struct ColumnStats {
    /// The number of those rows. The children of one row tend to be alike, so they count as one.
    pub rows: usize,
    /// The share of them that have a value, a parent or any children.
    pub share: f64,
    /// The quartiles of the sizes of the numbers or counts that are not zero.
    pub quartiles: Option<[f64; 3]>,
    /// Whether it joins a table that has no rows at all. A schema does not record this.
    pub joins_empty_table: bool,
}

/// The summary of each predicate.
pub type StatsByPredicate = IndexMap<Atom, ColumnStats>;

/// Whether a share of so many rows has fallen by more than half, and not by chance.
fn has_fallen(usual: f64, found: f64, rows: usize) -> bool {
    let count = (found * rows as f64).round() as u64;
    2.0 * found < usual && Binomial::new(usual, rows as u64).is_ok_and(|it| it.cdf(count) < CHANCE)
}

impl ColumnStats {
    /// The usual median and the one found, if they are far apart.
    fn rescaled(&self, found: &ColumnStats) -> Option<[f64; 2]> {
        let rows =
            [self, found].map(|it| (it.rows as f64 * it.share) as usize).into_iter().min()?;
        let is_above = |[_, median, high]: [f64; 3], [low, other, _]: [f64; 3]| {
            other >= FAR * median && high < if rows < STEADY_ROWS { low } else { other }
        };
        let (usual, found) = (self.quartiles?, found.quartiles?);
        (rows >= FEWEST_ROWS && (is_above(usual, found) || is_above(found, usual)))
            .then_some([usual[1], found[1]])
    }
}

impl Schema {
    /// The first step along each join whose predicate is called.
    fn steps(&self, called: &dyn Fn(Functor) -> bool) -> Vec<JoinStep> {
        let used =
            self.joins.iter().positions(|it| called(Functor::new(it.predicate, 2))).collect_vec();
        let sides = used.iter().map(|&at| [&self.joins[at].child, &self.joins[at].parent]);
        let steps = routes::steps(self.target.table, sides).into_iter().unique_by(|it| it.join);
        steps.map(|step| JoinStep { join: used[step.join], after: None, ..step }).collect()
    }

    /// The ways from the examples to the rows that [`Database::summaries`] reads.
    pub(super) fn summarised_routes(&self, called: &dyn Fn(Functor) -> bool) -> Vec<Vec<Hop>> {
        let mut shortest = IndexMap::from([(self.target.table, Vec::new())]);
        let route = |JoinStep { join, is_down, from, to, .. }| {
            let route = [&shortest.get(&from)?[..], &[Hop { join, is_down }]].concat();
            shortest.entry(to).or_insert_with(|| route.clone());
            Some(route)
        };
        self.steps(called).into_iter().filter_map(route).collect()
    }

    /// What is far from this schema's summaries, among the predicates that are `called`.
    pub fn drift(&self, found: &StatsByPredicate, called: &dyn Fn(Functor) -> bool) -> Vec<String> {
        let steps = self.steps(called);
        let is_taken =
            |join, is_down| steps.iter().any(|it| (it.join, it.is_down) == (join, is_down));
        let is_read = |&(predicate, relation): &(Functor, Relation)| match relation {
            Relation::Value(..) => called(predicate),
            Relation::Age(..) => false,
            Relation::Parent(join) => is_taken(join, false),
            Relation::Count(join) => called(predicate) || is_taken(join, true),
        };
        let note = |(Functor { name, .. }, relation)| {
            let change = self.change(relation, self.summaries.get(&name)?, found.get(&name)?)?;
            Some(format!("{change} in the training tables, so predictions may be wrong"))
        };
        self.relations().filter(is_read).filter_map(note).collect()
    }

    fn change(
        &self,
        relation: Relation,
        usual: &ColumnStats,
        found: &ColumnStats,
    ) -> Option<String> {
        let (rows, table) = (usual.rows.min(found.rows), &self.tables[self.subject(relation)].name);
        let mut has_changed = has_fallen(usual.share, found.share, rows);
        let (having, median) = match relation {
            Relation::Value(..) | Relation::Age(..) => {
                let column = self.meaning(relation);
                (format!("a value in {column}"), format!("the median size of {column}"))
            }
            Relation::Parent(at) => {
                (format!("a match in {}", self.label(&self.joins[at].parent)), String::new())
            }
            Relation::Count(at) => {
                has_changed |= found.share >= FAR * usual.share
                    && has_fallen(1.0 - usual.share, 1.0 - found.share, rows);
                let child = &self.tables[self.joins[at].child.table].name;
                let median = format!(
                    "the median number of rows in {child} for a row of {table} that has any"
                );
                (format!("rows in {child}"), median)
            }
        };
        let is_emptied = found.joins_empty_table
            && rows >= FEWEST_IF_EMPTY
            && (1.0 - usual.share).powf(rows as f64) < CHANCE_IF_EMPTY;
        if is_emptied || has_changed && rows >= FEWEST_ROWS {
            let [usual, found] = [usual, found].map(|it| 100.0 * it.share);
            return Some(format!(
                "{found:.0}% of the rows of {table} have {having}, against {usual:.0}%"
            ));
        }
        let [usual, found] = usual.rescaled(found)?;
        Some(format!("{median} is {found}, against {usual}"))
    }
}

/// The rows of a table that the examples reach.
struct ReachedRows {
    rows: Vec<bool>,
    /// How many of them count, as in [`ColumnStats::rows`].
    count: usize,
}

fn count(rows: &[bool]) -> usize {
    rows.iter().filter(|&&it| it).count()
}

impl Database {
    /// For each table, the rows that the examples reach by the shortest route.
    fn reached(&self, is_example: Vec<bool>, steps: &[JoinStep]) -> Vec<ReachedRows> {
        let none = |table: &Table| ReachedRows { rows: vec![false; table.rows()], count: 0 };
        let (mut reached, start) =
            (self.tables.iter().map(none).collect_vec(), self.schema.target.table);
        reached[start] = ReachedRows { count: count(&is_example), rows: is_example };
        for step in steps.iter().filter(|it| it.to != start).unique_by(|it| it.to) {
            let mut parents =
                vec![false; self.tables[self.schema.joins[step.join].parent.table].rows()];
            for (child, link) in self.links[step.join].iter().enumerate() {
                let Some(parent) = link.map(|row| row as usize) else { continue };
                let [from, to] = if step.is_down { [parent, child] } else { [child, parent] };
                if reached[step.from].rows[from] {
                    (reached[step.to].rows[to], parents[parent]) = (true, true);
                }
            }
            reached[step.to].count = count(&parents).min(reached[step.from].count);
        }
        reached
    }

    /// The summaries of what is `called`, given which rows of the target's table are examples.
    pub fn summaries(
        &self,
        is_example: Vec<bool>,
        called: &dyn Fn(Functor) -> bool,
    ) -> StatsByPredicate {
        let schema = &self.schema;
        let reached = self.reached(is_example, &schema.steps(called));
        let summary = |(predicate, relation): (Functor, Relation)| {
            let reach = &reached[schema.subject(relation)];
            let values = self.values(relation).into_iter().zip(&reach.rows);
            let values = values.filter(|it| *it.1).map(|it| it.0).collect_vec();
            let sizes =
                values.iter().filter_map(|&it| Some(number(it?)?.abs())).filter(|&it| it > 0.0);
            let (mut sizes, mut filled) = (sizes.collect_vec(), values.iter().flatten().count());
            match relation {
                Relation::Count(_) => filled = sizes.len(),
                Relation::Value(table, at)
                    if matches!(schema.tables[table].fields[at].kind, ColumnKind::Number(_)) => {}
                _ => sizes.clear(),
            }
            let places = (!sizes.is_empty()).then(|| [1, 2, 3].map(|it| it * sizes.len() / 4));
            let quartiles =
                places.map(|it| it.map(|at| *sizes.select_nth_unstable_by(at, f64::total_cmp).1));
            let share = (1e4 * filled as f64 / values.len().max(1) as f64).round() / 1e4;
            let joins_empty_table = match relation {
                Relation::Value(..) | Relation::Age(..) => false,
                Relation::Parent(at) => self.tables[schema.joins[at].parent.table].rows() == 0,
                Relation::Count(at) => self.tables[schema.joins[at].child.table].rows() == 0,
            };
            (predicate.name, ColumnStats { rows: reach.count, share, quartiles, joins_empty_table })
        };
        let is_wanted = |&(predicate, relation): &(Functor, Relation)| match relation {
            Relation::Age(..) => false,
            // The rows that are to be predicted have no labels yet.
            Relation::Value(table, at) if schema.is_target(table, at) => false,
            Relation::Count(at) if called(Functor::new(schema.joins[at].predicate, 2)) => true,
            _ => called(predicate),
        };
        let relations = schema.relations().filter(is_wanted).collect_vec();
        relations.into_par_iter().map(summary).collect::<Vec<_>>().into_iter().collect()
    }
}
