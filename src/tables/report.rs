//! What an import chose, for people and as JSON.

use std::fmt;
use std::path::PathBuf;

use itertools::Itertools;
use serde_json::json;

use super::facts::{self, Database, TargetRow};
use super::infer::{HiddenRows, JoinReason, hidden_rows};
use super::schema::{ColumnKind, ColumnSchema, ColumnSet, Schema, TableSchema};
use super::table::{Column, Table};
use super::{names, numbers};

/// How many of a category's values are shown.
const SHOWN: usize = 6;

/// What an import chose and wrote. It prints as the command does.
#[derive(Debug)]
pub struct ImportReport {
    /// The tables, columns, keys and joins.
    pub schema: Schema,
    /// What was left out or looked wrong.
    pub notes: Vec<String>,
    /// The files that were written, if any: the bias, the positives, the negatives and the facts.
    pub files: Vec<PathBuf>,
    /// The number of rows in each table.
    pub rows: Vec<usize>,
    /// The number of rows with a target.
    pub examples: usize,
    /// Each class with its number of examples, unless the target is a number.
    pub classes: Vec<(String, usize)>,
    empty_cells: Vec<Vec<usize>>,
    reasons: Vec<JoinReason>,
    hidden: Vec<HiddenRows>,
}

/// A user's text with nothing in it that a terminal acts on.
fn shown(text: &str) -> String {
    if text.contains(char::is_control) { names::quoted(text) } else { text.into() }
}

/// The cells that have a value. Among numbers and dates, `NA` and its like are none.
fn filled(column: &Column, kind: &ColumnKind) -> usize {
    let is_amount = matches!(kind, ColumnKind::Number(_) | ColumnKind::Date(_));
    let counted = column.distinct().zip(&column.counts);
    counted.filter(|it| !is_amount || !numbers::is_unknown(it.0)).map(|it| *it.1 as usize).sum()
}

impl ImportReport {
    pub(super) fn new(
        database: &Database,
        rows: &[TargetRow],
        reasons: Vec<JoinReason>,
        notes: Vec<String>,
    ) -> ImportReport {
        let Database { schema, tables, .. } = database;
        let labels = rows.iter().filter_map(|row| row.label);
        let classes = match &schema.predicted().kind {
            ColumnKind::Category(classes) => {
                let counts = labels.clone().counts();
                classes.names().map(|name| (name.into(), counts[&facts::constant(name)])).collect()
            }
            _ => Vec::new(),
        };
        let empty_cells = |(table, entity): (&Table, &TableSchema)| {
            let fields = table.columns.iter().zip(&entity.fields);
            fields.map(|(column, field)| table.rows() - filled(column, &field.kind)).collect()
        };
        let empty_cells = tables.iter().zip(&schema.tables).map(empty_cells).collect();
        let rows = tables.iter().map(|table| table.rows()).collect();
        ImportReport {
            schema: schema.clone(),
            notes,
            files: Vec::new(),
            rows,
            examples: labels.count(),
            classes,
            empty_cells,
            reasons,
            hidden: hidden_rows(database),
        }
    }

    fn label(&self, columns: &ColumnSet) -> String {
        shown(&self.schema.label(columns))
    }

    /// The same as one JSON object.
    pub fn to_json(&self) -> serde_json::Value {
        let Schema { tables, joins, target, .. } = &self.schema;
        let table = |(at, table): (usize, &TableSchema)| {
            let column = |(field, empty): (&ColumnSchema, &usize)| {
                let predicate = field.predicate.map(|name| name.as_str());
                json!({"name": field.name, "type": field.kind.word(), "predicate": predicate, "empty": empty})
            };
            let columns = table.fields.iter().zip(&self.empty_cells[at]).map(column).collect_vec();
            json!({"name": table.name, "rows": self.rows[at], "key": table.names(&table.key).collect_vec(), "columns": columns, "time": self.schema.time_label(at), "hidden": self.hidden[at].hidden})
        };
        let joins = joins.iter().zip(&self.reasons).map(|(join, reason)| {
            json!({"from": self.label(&join.child), "to": self.label(&join.parent), "reason": reason.words(), "predicate": join.predicate.as_str()})
        });
        let classes: serde_json::Map<_, _> =
            self.classes.iter().map(|(name, count)| (name.clone(), json!(count))).collect();
        json!({
            "tables": tables.iter().enumerate().map(table).collect_vec(),
            "joins": joins.collect_vec(),
            "target": {
                "table": tables[target.table].name,
                "column": self.schema.predicted().name,
                "predicate": target.predicate.as_str(),
                "classes": (!classes.is_empty()).then_some(classes),
                "positive": target.signs.as_ref().map(|[positive, _]| positive),
                "as_of": self.schema.time_label(target.table),
                "horizon": target.horizon,
                "known_labels": self.schema.knows_labels(),
                "examples": self.examples,
                "unlabelled": self.rows[target.table] - self.examples,
            },
            "files": self.files.iter().map(|path| path.to_string_lossy()).collect_vec(),
            "notes": self.notes,
        })
    }

    fn write_times(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Schema { tables, target, .. } = &self.schema;
        let Some(as_of) = self.schema.time_label(target.table) else { return Ok(()) };
        writeln!(f, "As-of {}: each example sees only what was known before then", shown(&as_of))?;
        let width = tables.iter().map(|it| it.name.chars().count()).max().unwrap_or(0).min(40);
        for (at, table) in tables.iter().enumerate().filter(|it| it.0 != target.table) {
            let time = self.schema.time_label(at);
            let time = time.map_or("always known".into(), |it| format!("time {}", shown(&it)));
            let HiddenRows { reached, hidden } = self.hidden[at];
            let hiding = (hidden > 0)
                .then(|| format!("; hides {hidden} of the {reached} rows that examples reach"));
            writeln!(f, "  {:width$}  {time}{}", shown(&table.name), hiding.unwrap_or_default())?;
        }
        Ok(())
    }

    fn details(&self, table: usize, at: usize) -> String {
        let Schema { tables, target, .. } = &self.schema;
        let mut details = Vec::new();
        details.extend(((table, at) == (target.table, target.column)).then(|| "the target".into()));
        match &tables[table].fields[at].kind {
            ColumnKind::Category(all) => {
                let more = Some(all.0.len().saturating_sub(SHOWN))
                    .filter(|&it| it > 0)
                    .map(|it| format!(" and {it} more"));
                details.push(
                    all.names().take(SHOWN).map(shown).join(", ") + &more.unwrap_or_default(),
                );
                let respelt = all.0.iter().flat_map(|it| {
                    it[1..].iter().map(move |other| [other, &it[0]].map(|it| names::quoted(it)))
                });
                details.extend(
                    respelt.take(SHOWN).map(|[other, name]| format!("{other} is read as {name}")),
                );
            }
            ColumnKind::Number(format) => details
                .extend(format.word().filter(|it| it == "comma").map(|_| "decimal comma".into())),
            ColumnKind::Date(format) => details.extend(format.details()),
            ColumnKind::Copy => {
                details.push("left out, as it repeats the target; --type keeps it".into())
            }
            ColumnKind::Leak => {
                details.push("left out, as it may give the target away; --type keeps it".into())
            }
            _ if self.schema.is_linked(table, at) => {}
            _ => details.push("left out".into()),
        }
        details.extend(
            Some(self.empty_cells[table][at]).filter(|&it| it > 0).map(|it| format!("{it} empty")),
        );
        details.join("; ")
    }
}

impl fmt::Display for ImportReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Schema { tables, joins, target, .. } = &self.schema;
        for (at, table) in tables.iter().enumerate() {
            let key = match table.names(&table.key).map(shown).join(",") {
                names if names.is_empty() => "no key, so they are numbered".into(),
                names => format!("key {names}"),
            };
            writeln!(f, "Table {}: {} rows, {key}", shown(&table.name), self.rows[at])?;
            let width =
                table.fields.iter().map(|it| it.name.chars().count()).max().unwrap_or(0).min(40);
            for (place, ColumnSchema { name, kind, .. }) in table.fields.iter().enumerate() {
                let line = format!(
                    "  {:width$}  {:10}  {}",
                    shown(name),
                    kind.word(),
                    self.details(at, place)
                );
                writeln!(f, "{}", line.trim_end())?;
            }
        }
        for (join, reason) in joins.iter().zip(&self.reasons) {
            writeln!(
                f,
                "Join {} = {} ({})",
                self.label(&join.child),
                self.label(&join.parent),
                reason.words()
            )?;
        }
        self.write_times(f)?;
        let class = |(name, count): &(String, usize)| {
            let is_positive = target.signs.as_ref().is_some_and(|[positive, _]| positive == name);
            let of = if name.starts_with(|c: char| c.is_ascii_digit()) { "of class " } else { "" };
            format!("{count} {of}{}{}", shown(name), if is_positive { " (positive)" } else { "" })
        };
        let classes = match self.classes.len() {
            0 => "each a number".into(),
            count if count > 2 * SHOWN => format!("in {count} classes"),
            _ => self.classes.iter().map(class).join(", "),
        };
        let column = self.label(&ColumnSet { table: target.table, columns: vec![target.column] });
        writeln!(f, "Target {column}: {} examples, {classes}", self.examples)?;
        match self.rows[target.table] - self.examples {
            0 => {}
            count => writeln!(f, "  {count} row(s) with no target are background only")?,
        }
        if self.schema.knows_labels() {
            let horizon = self.schema.time_unit().zip(target.horizon);
            let horizon = horizon
                .map(|(unit, it)| format!(" whose as-of is over {} earlier", unit.length_text(it)));
            writeln!(
                f,
                "  Tests may read the targets of other rows{}",
                horizon.unwrap_or_default()
            )?;
        }
        match self.files.iter().map(|path| path.display()).join(", ") {
            files if files.is_empty() => Ok(()),
            files => writeln!(f, "Wrote {files}"),
        }
    }
}
