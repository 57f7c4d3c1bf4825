//! What the example can see of other rows, as the rules of `tables::visibility` have it.

use super::{EXAMPLE, SqlTranslator, TRUE, all, equalities};
use crate::model::sql::groups;
use crate::tables::{Join, RowTime};

impl SqlTranslator<'_> {
    fn as_of(&mut self, row: &str) -> Option<String> {
        Some(self.sources.value(row, self.schema.target.table, self.schema.as_of()?))
    }

    fn is_before(&mut self, time: &str) -> String {
        format!("{time} < {}", self.as_of(EXAMPLE).expect("only a dated task has times"))
    }

    /// The condition that the example can see a row. Its parent under the join `below` is known to be seen.
    pub(super) fn sees(&mut self, row: &str, table: usize, below: Option<usize>) -> String {
        self.sees_through(row, table, below, None)
    }

    /// The same, but the parents that give the row its time may be added to some `joins`.
    pub(super) fn sees_through(
        &mut self,
        row: &str,
        table: usize,
        below: Option<usize>,
        mut joins: Option<&mut String>,
    ) -> String {
        let schema = self.schema;
        match &schema.tables[table].time {
            RowTime::Always => TRUE.into(),
            &RowTime::Column(at) => {
                let time = self.sources.value(row, table, at);
                match self.is_before(&time) {
                    before if table != schema.target.table => before,
                    before => format!("({before} OR {row}.n = {EXAMPLE}.n)"),
                }
            }
            RowTime::Parents(parents) => {
                all(parents.iter().filter(|&&join| Some(join) != below).map(|&join| {
                    let (above, table) = (format!("{row}p{join}"), schema.joins[join].parent.table);
                    let rows = format!("{} AS {above}", self.sources.table(table));
                    let on = self.joins(join, row, &above);
                    if let Some(joins) = &mut joins {
                        joins.push_str(&groups::join("JOIN", &rows, &on));
                        return self.sees_through(&above, table, None, Some(joins));
                    }
                    let seen = all([on, self.sees(&above, table, None)]);
                    format!("EXISTS (SELECT 1 FROM {rows} WHERE {seen})")
                }))
            }
        }
    }

    /// The condition that one row is another's child under a join.
    pub(super) fn joins(&mut self, join: usize, below: &str, above: &str) -> String {
        let Join { child, parent, .. } = &self.schema.joins[join];
        let own = self.sources.joined(below, child, parent);
        equalities(&own, &self.sources.joined(above, parent, parent))
    }

    /// A cell of a row that the example can see. It is NULL if it is empty or hidden.
    pub(super) fn cell(&mut self, row: &str, table: usize, at: usize) -> String {
        let (schema, value) = (self.schema, self.sources.value(row, table, at));
        let shown = if schema.is_target(table, at) {
            let horizon = self.dialect.float(schema.target.horizon.unwrap_or(0.0));
            let known = self.as_of(row).map(|it| self.is_before(&format!("{it} + {horizon}")));
            all([format!("{row}.n <> {EXAMPLE}.n")].into_iter().chain(known))
        } else if schema.is_time(table, at) && schema.tables[table].time != RowTime::Column(at) {
            self.is_before(&value)
        } else {
            return value;
        };
        format!("CASE WHEN {shown} THEN {value} END")
    }

    /// The time from such a cell to the as-of.
    pub(super) fn age(&mut self, row: &str, table: usize, at: usize) -> String {
        let now = self.as_of(EXAMPLE).expect("only a dated task has ages");
        format!("({now} - {})", self.cell(row, table, at))
    }
}
