//! All the aggregates over one path of joins, in one grouped query.
//!
//! SQLite indexes a table again for each subquery that reads it, and walks the path again too.

use indexmap::IndexSet;
use itertools::Itertools;

use super::conditions::{EXAMPLE, TRUE, all, filter};
use super::{Dialect, sums};
use crate::cover::node::AggregateFn;

/// The aggregates in a group. A query may have 2,000 calls of aggregate functions.
const MOST_AGGREGATES: usize = 400;
/// A group is also full when its rows have only this many columns left, for the scales of its sums.
const SPARE_COLUMNS: usize = 500;

/// One table of a `FROM` clause, after the first.
pub fn join(kind: &str, table: &str, on: &str) -> String {
    format!("\n    {kind} {table} ON {on}")
}

/// The rows that a path leads to from each example, and what is taken of them.
#[derive(Default)]
pub struct PathGroup {
    dialect: Dialect,
    /// The name under which the measures read its aggregates.
    pub alias: String,
    /// The joins from the example to the rows.
    pub joins: String,
    /// The `LEFT JOIN`s of the rows above those.
    pub parents: IndexSet<String>,
    /// The age of a row, and the greatest that any aggregate wants, if all have a limit.
    oldest: Option<(String, f64)>,
    /// The conditions that all its aggregates have.
    shared: Option<Vec<String>>,
    columns: IndexSet<String>,
    scales: IndexSet<String>,
    aggregates: IndexSet<String>,
}

impl PathGroup {
    pub fn new(dialect: Dialect, number: usize, joins: String) -> PathGroup {
        PathGroup { dialect, alias: format!("g{number}"), joins, ..PathGroup::default() }
    }

    pub fn has_room_for(&self, aggregates: usize) -> bool {
        self.aggregates.len() + aggregates <= MOST_AGGREGATES
            && self.columns.len() + SPARE_COLUMNS < self.dialect.most_columns()
    }

    /// Says which rows the next aggregate needs: those that pass some conditions, and whose age is
    /// within any limit. Rows that no aggregate needs are left out early.
    pub fn keep_rows(&mut self, conditions: &[String], oldest: Option<(String, f64)>) {
        let Some(shared) = &mut self.shared else {
            (self.shared, self.oldest) = (Some(conditions.to_vec()), oldest);
            return;
        };
        shared.retain(|it| conditions.contains(it));
        self.oldest = self.oldest.take().zip(oldest).map(|(old, new)| (old.0, old.1.max(new.1)));
    }

    /// The name under which aggregates read something of a row.
    pub fn column(&mut self, sql: String) -> String {
        format!("a{}", self.columns.insert_full(sql).0)
    }

    /// An aggregate of a column, over the rows that pass some conditions.
    pub fn aggregate(
        &mut self,
        function: AggregateFn,
        of: &str,
        conditions: Vec<String>,
    ) -> String {
        let rows = match all(conditions) {
            always if always == TRUE => String::new(),
            condition => format!(" FILTER (WHERE {condition})"),
        };
        let sql = match function {
            AggregateFn::Distinct => format!("count(DISTINCT {of}){rows}"),
            AggregateFn::Sum | AggregateFn::Mean => {
                let scale =
                    format!("s{}", self.scales.insert_full(sums::scale(self.dialect, of, &rows)).0);
                sums::total(self.dialect, of, &scale, &rows, function == AggregateFn::Mean)
            }
            _ => format!("{}({of}){rows}", function.name()),
        };
        let value = format!("{}.v{}", self.alias, self.aggregates.insert_full(sql).0);
        if function.of_nothing() == 0.0 { format!("coalesce({value}, 0)") } else { value }
    }

    /// Its steps, given the names of its rows, of the scales of its sums, and of its aggregates.
    pub fn steps(&self, examples: &str, [rows, scales, aggregates]: &[String; 3]) -> Vec<String> {
        let named = |prefix: &str, all: &IndexSet<String>| {
            all.iter().enumerate().map(|(at, sql)| format!(",\n    {sql} AS {prefix}{at}")).join("")
        };
        let recent = self.oldest.iter().map(|(age, most)| {
            let recent = format!("{age} <= {}", self.dialect.float(*most));
            // A plain comparison would let PostgreSQL reorder the outer joins.
            if self.dialect == Dialect::Postgresql {
                format!("coalesce({recent}, FALSE)")
            } else {
                recent
            }
        });
        let wanted = filter(&all(self.shared.iter().flatten().cloned().chain(recent)));
        let from = format!("{examples}{}{}{wanted}", self.joins, self.parents.iter().format(""));
        let mut steps = vec![self.dialect.step(
            rows,
            &format!("{EXAMPLE}.n AS n{}", named("a", &self.columns)),
            &from,
        )];
        let mut from = rows.clone();
        if !self.scales.is_empty() {
            let columns = format!("n{}", named("s", &self.scales));
            steps.push(self.dialect.step(scales, &columns, &format!("{rows} GROUP BY n")));
            from += &format!(" {} {scales} USING (n)", self.dialect.join());
        }
        let columns = format!("n{}", named("v", &self.aggregates));
        steps.push(self.dialect.step(aggregates, &columns, &format!("{from} GROUP BY n")));
        steps
    }
}
