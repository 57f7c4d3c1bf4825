//! All the aggregates over one path of joins, in one grouped query.
//!
//! SQLite indexes a table again for each subquery that reads it, and walks the path again too.

use indexmap::IndexSet;
use itertools::Itertools;

use super::conditions::{EXAMPLE, TRUE, all};
use super::{float, step, sums};
use crate::cover::node::AggregateFn;
use crate::measure::Path;

/// The aggregates in a group. A query may have 2,000 calls of aggregate functions.
pub const MOST_AGGREGATES: usize = 400;

/// The rows that a path leads to from each example, and what is taken of them.
#[derive(Default)]
pub struct PathGroup {
    pub path: Path,
    /// The examples and the rows on the path, as a `FROM` clause.
    pub from: String,
    /// The `LEFT JOIN`s of the rows above those.
    pub parents: IndexSet<String>,
    /// The age of a row, and the greatest that any aggregate wants.
    pub oldest: Option<(String, f64)>,
    columns: IndexSet<String>,
    scales: IndexSet<String>,
    aggregates: IndexSet<String>,
}

impl PathGroup {
    pub fn new(path: Path, from: String) -> PathGroup {
        PathGroup { path, from, ..PathGroup::default() }
    }

    pub fn len(&self) -> usize {
        self.aggregates.len()
    }

    /// The name under which aggregates read something of a row.
    pub fn column(&mut self, sql: String) -> String {
        format!("a{}", self.columns.insert_full(sql).0)
    }

    /// The name of an aggregate of a column, over the rows that pass some conditions.
    pub fn aggregate(
        &mut self,
        function: AggregateFn,
        of: &str,
        conditions: Vec<String>,
    ) -> String {
        let filter = match all(conditions) {
            always if always == TRUE => String::new(),
            condition => format!(" FILTER (WHERE {condition})"),
        };
        let sql = match function {
            AggregateFn::Distinct => format!("count(DISTINCT {of}){filter}"),
            AggregateFn::Sum | AggregateFn::Mean => {
                let scale = format!("s{}", self.scales.insert_full(sums::scale(of, &filter)).0);
                sums::total(of, &scale, &filter, function == AggregateFn::Mean)
            }
            _ => format!("{}({of}){filter}", function.name()),
        };
        format!("v{}", self.aggregates.insert_full(sql).0)
    }

    /// Its steps, given the names of its rows, of the scales of its sums, and of its aggregates.
    pub fn steps(&self, [rows, scales, aggregates]: &[String; 3]) -> Vec<String> {
        let named = |prefix: &str, all: &IndexSet<String>| {
            all.iter().enumerate().map(|(at, sql)| format!(",\n    {sql} AS {prefix}{at}")).join("")
        };
        let recent = self.oldest.as_ref().filter(|it| it.1.is_finite());
        let recent = recent.map(|(age, most)| format!("\n  WHERE {age} <= {}", float(*most)));
        let from =
            format!("{}{}{}", self.from, self.parents.iter().format(""), recent.iter().format(""));
        let mut steps =
            vec![step(rows, &format!("{EXAMPLE}.n AS n{}", named("a", &self.columns)), &from)];
        let mut from = rows.clone();
        if !self.scales.is_empty() {
            let columns = format!("n{}", named("s", &self.scales));
            steps.push(step(scales, &columns, &format!("{rows} GROUP BY n")));
            from += &format!(" CROSS JOIN {scales} USING (n)");
        }
        let columns = format!("n{}", named("v", &self.aggregates));
        steps.push(step(aggregates, &columns, &format!("{from} GROUP BY n")));
        steps
    }
}
