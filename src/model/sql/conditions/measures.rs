//! Table tests, whose summaries are columns of the examples. Those of one path share a [`PathGroup`].

use itertools::Itertools;

use super::values::name;
use super::{EXAMPLE, FALSE, SqlTranslator, all};
use crate::cover::node::AggregateFn;
use crate::measure::{
    Attribute, Comparison, Condition, Constraint, Hop, Measure, ParsedGoals, Path, Ramp, Reading,
    Summary, TableTest, Threshold, Window,
};
use crate::model::sql::Dialect;
use crate::model::sql::groups::{self, PathGroup};
use crate::tables::Schema;

fn compared(dialect: Dialect, value: &str, comparison: Comparison, threshold: Threshold) -> String {
    format!(
        "{value} {} {}",
        comparison.symbol().replace("=<", "<="),
        dialect.float(threshold.get())
    )
}

fn ramped(dialect: Dialect, value: &str, Ramp { low, high, centre }: Ramp) -> String {
    let mut bounded = value.to_owned();
    for (function, bound) in [("min", high), ("max", low)] {
        if let Some(bound) = bound {
            bounded = dialect.extreme(function, &[bounded, dialect.float(bound)]);
        }
    }
    format!("CASE WHEN {value} IS NOT NULL THEN {bounded} - {} END", dialect.float(centre))
}

/// A test that some row passes a threshold, as one on the least or the greatest value, which all
/// its thresholds then share.
fn on_extreme(test: &TableTest, schema: &Schema) -> Option<TableTest> {
    let mut summary = test.as_existence().filter(|it| it.1)?.0.clone();
    let (over, comparison, threshold) = match (summary.conditions.last(), summary.window) {
        (Some(&Condition { constraint: Constraint::Compare(comparison, threshold), .. }), _) => {
            (summary.conditions.pop()?.attribute, comparison, threshold)
        }
        (_, Window::Within(length)) => {
            summary.window = Window::All;
            (summary.path.clock(schema)?, Comparison::AtMost, length)
        }
        _ => return None,
    };
    let is_floor = matches!(comparison, Comparison::AtLeast | Comparison::Above);
    let function = if is_floor { AggregateFn::Max } else { AggregateFn::Min };
    let measure = Measure::Of(Summary { function, over: Some(over), ..summary });
    Some(TableTest { measure, comparison, threshold })
}

/// The alias of the row that some hops of a path lead to.
fn row_at(depth: usize) -> String {
    if depth == 0 { EXAMPLE.into() } else { format!("r{depth}") }
}

impl SqlTranslator<'_> {
    /// The conditions of some table tests, and any number that they give.
    ///
    /// There are none where subqueries do better, or where the groups are full.
    pub(super) fn grouped(&mut self, goals: &ParsedGoals) -> Option<(Vec<String>, Option<String>)> {
        let measures =
            goals.tests.iter().map(|it| &it.measure).chain(goals.value.iter().map(|it| &it.0));
        let summaries = measures.flat_map(Measure::summaries).collect_vec();
        // Where all examples see the same rows, one pass of SQLite's finds who has such a row.
        let is_one_pass = self.dialect == Dialect::Sqlite
            && !self.schema.hides_rows()
            && goals.value.is_none()
            && goals.tests.iter().all(|it| {
                it.as_existence().is_some()
                    || it.measure.summaries().iter().all(|it| it.path.0.is_empty())
            });
        let is_own = |it: &&Summary| {
            let mut read = it.conditions.iter().map(|it| &it.attribute).chain(&it.over);
            it.path.0.is_empty() && read.all(|it| it.ups.is_empty())
        };
        if is_one_pass || summaries.iter().all(is_own) {
            return None;
        }
        let joins = summaries.iter().map(|it| self.joins_of(&it.path)).collect_vec();
        if !self.sources.has_room_for(&joins) {
            return None;
        }
        let schema = self.schema;
        let tests = goals.tests.iter().map(|it| on_extreme(it, schema).unwrap_or(it.clone()));
        let conditions = tests.map(|it| {
            compared(self.dialect, &self.measure(&it.measure), it.comparison, it.threshold)
        });
        let conditions = conditions.collect();
        Some((
            conditions,
            goals.value.as_ref().map(|(it, ramp)| ramped(self.dialect, &self.measure(it), *ramp)),
        ))
    }

    fn measure(&mut self, measure: &Measure) -> String {
        let values = measure.summaries().into_iter().map(|it| self.summary(it)).collect_vec();
        match measure {
            Measure::Of(_) => values[0].clone(),
            Measure::Ratio(..) => {
                format!(
                    "CASE WHEN {} > 0 THEN {} END",
                    values[1],
                    self.dialect.quotient(&values[0], &values[1])
                )
            }
            Measure::Difference(..) => format!("({} - {})", values[0], values[1]),
        }
    }

    /// With no statistics on steps, PostgreSQL may reorder inner joins so that the examples are
    /// paired with a whole table. So there they are outer joins, and [`Self::reaches_end`] filters.
    fn joins_of(&mut self, path: &Path) -> String {
        let kind =
            if self.dialect == Dialect::Postgresql { "LEFT JOIN" } else { self.dialect.join() };
        let join = |(depth, &hop)| self.hop(kind, &row_at(depth), hop, &row_at(depth + 1));
        path.0.iter().enumerate().map(join).collect()
    }

    /// The condition that those joins have found a row. It hides that they could be inner ones.
    fn reaches_end(&self, path: &Path) -> Option<String> {
        (self.dialect == Dialect::Postgresql)
            .then(|| format!("coalesce({}.n, 0) > 0", row_at(path.0.len())))
    }

    fn summary(&mut self, summary: &Summary) -> String {
        let Summary { path, window, function, .. } = summary;
        let joins = self.joins_of(path);
        let at = self.sources.group(joins);
        let group = &mut std::mem::take(&mut self.sources.groups[at]);
        let clock = path.clock(self.schema).filter(|_| *window != Window::All);
        let age = clock.map(|clock| self.attribute(group, path, &clock));
        let (mut conditions, mut oldest, mut any) = (Vec::new(), None, None);
        match (age, *window) {
            (Some(age), Window::Within(length)) => {
                conditions.push(compared(
                    self.dialect,
                    &group.column(age.clone()),
                    Comparison::AtMost,
                    length,
                ));
                oldest = Some((age, length.get()));
            }
            (Some(age), Window::Last(count)) => {
                let rank =
                    format!("rank() OVER (PARTITION BY {EXAMPLE}.n ORDER BY {age} NULLS LAST)");
                conditions.push(format!("{} <= {}", group.column(rank), count.max(1)));
                let age = group.column(age);
                conditions.push(format!("{age} IS NOT NULL"));
                any = Some(group.aggregate(AggregateFn::Count, &age, Vec::new()));
            }
            _ => {}
        }
        group.keep_rows(self.reaches_end(path).as_slice(), oldest);
        conditions.extend(summary.conditions.iter().map(|it| self.condition(group, path, it)));
        let over = summary.over.as_ref().map(|it| self.attribute(group, path, it));
        let over = over.map_or("*".into(), |it| group.column(it));
        let mut value = group.aggregate(*function, &over, conditions);
        if let Some(any) = any {
            value = format!("CASE WHEN {any} > 0 THEN {value} END");
        }
        self.sources.groups[at] = std::mem::take(group);
        self.sources.measure(value)
    }

    /// A join to the rows that a hop leads to, which the example can see and which are not itself.
    fn hop(&mut self, kind: &str, from: &str, hop: Hop, to: &str) -> String {
        let (table, [below, above]) =
            (hop.end(self.schema), if hop.is_down { [to, from] } else { [from, to] });
        let other = (table == self.schema.target.table).then(|| format!("{to}.n <> {EXAMPLE}.n"));
        // PostgreSQL would scan a table for each row, were there a subquery in an outer join.
        let (mut rows, mut parents) =
            (format!("{} AS {to}", self.sources.table(table)), String::new());
        let joins = (self.dialect != Dialect::Sqlite).then_some(&mut parents);
        let seen = self.sees_through(to, table, hop.is_down.then_some(hop.join), joins);
        if !parents.is_empty() {
            rows = format!("({rows}{parents})");
        }
        let on = all([self.joins(hop.join, below, above), seen].into_iter().chain(other));
        groups::join(kind, &rows, &on)
    }

    /// The alias and the table of the row that an attribute reads, which may be all NULL.
    fn reached(
        &mut self,
        group: &mut PathGroup,
        path: &Path,
        attribute: &Attribute,
    ) -> (String, usize) {
        let (mut row, table) = (row_at(attribute.depth), attribute.table(path, self.schema));
        for &join in &attribute.ups {
            let above = format!("{row}u{join}");
            group.parents.insert(self.hop("LEFT JOIN", &row, Hop { join, is_down: false }, &above));
            row = above;
        }
        (row, table)
    }

    fn attribute(&mut self, group: &mut PathGroup, path: &Path, attribute: &Attribute) -> String {
        let (row, table) = self.reached(group, path, attribute);
        match attribute.reading {
            Reading::Value(at) => self.cell(&row, table, at),
            Reading::Age(at) => self.age(&row, table, at),
            Reading::Gap(first, second) => {
                format!("({} - {})", self.cell(&row, table, first), self.cell(&row, table, second))
            }
            Reading::Children(join) => {
                let counts = format!("{row}c{join}");
                group.parents.insert(self.sources.counts(&row, join, &counts));
                format!("CASE WHEN {row}.n IS NOT NULL THEN coalesce({counts}.children, 0) END")
            }
            Reading::Key => format!("{row}.n"),
        }
    }

    fn condition(&mut self, group: &mut PathGroup, path: &Path, condition: &Condition) -> String {
        let Condition { attribute, constraint } = condition;
        if let (&Constraint::Is(key), Reading::Key) = (constraint, attribute.reading) {
            let (row, table) = self.reached(group, path, attribute);
            return self.is_named(table, &row, key).map_or(FALSE.into(), |it| group.column(it));
        }
        let value = self.attribute(group, path, attribute);
        let value = group.column(value);
        match *constraint {
            Constraint::Present => format!("{value} IS NOT NULL"),
            Constraint::Compare(comparison, threshold) => {
                compared(self.dialect, &value, comparison, threshold)
            }
            Constraint::Is(constant) => {
                let written = match attribute.is_category(path, self.schema) {
                    true => name(self.dialect, constant),
                    false => crate::cover::node::number(constant).map(|it| self.dialect.float(it)),
                };
                written.map_or(FALSE.into(), |it| format!("{value} = {it}"))
            }
        }
    }
}
