//! What stops the query: a cell that it would misread, and keys that `predict` would refuse.

use indexmap::IndexMap;
use itertools::Itertools;

use super::cells::{SqlCellCheck, SqlCellReader};
use super::sources::UsedColumns;
use super::{MOST_TERMS, text};
use crate::tables::{ColumnSet, Join, Schema, sql_name};

/// A query that raises an error at the first fault in the tables, and otherwise gives -1.
///
/// A bad JSON path is the one error that quotes a text, and that SQLite allows in a view too.
pub fn query(schema: &Schema, sources: &mut UsedColumns<'_>) -> String {
    let (mut faults, table) = (cells(schema, sources), schema.target.table);
    let key = ColumnSet { table, columns: schema.tables[table].key.clone() };
    let joins = schema.joins.iter().filter(|join| sources.is_followed(join)).collect_vec();
    let keyed = (!key.columns.is_empty()).then_some(&key);
    faults.extend(keyed.map(|key| empty_keys(schema, key, sources)));
    let unique = keyed.into_iter().chain(joins.iter().map(|join| &join.parent));
    for key in unique.unique_by(|key| (key.table, &key.columns)) {
        faults.push(repeated_keys(schema, key, sources));
    }
    faults.extend(joins.into_iter().flat_map(|join| unpadded_keys(schema, join, sources)));
    let when = |faults| {
        format!(
            "\n    WHEN (SELECT json_extract('{{}}', 'hornbeam: ' || message) FROM (\n      {faults})) THEN 0"
        )
    };
    match faults.iter().map(when).join("") {
        whens if whens.is_empty() => "SELECT -1".into(),
        whens => format!("SELECT CASE{whens}\n    ELSE -1 END"),
    }
}

/// `table.column`, or `table.first,second`.
fn label(schema: &Schema, table: usize, columns: &[usize]) -> String {
    let entity = &schema.tables[table];
    text(&format!("{}.{}", entity.name, entity.names(columns).format(",")))
}

/// Columns that are read alike share one check.
fn cells(schema: &Schema, sources: &UsedColumns<'_>) -> Vec<String> {
    let mut shared = IndexMap::<SqlCellCheck, Vec<String>>::new();
    for (table, at, kind) in sources.columns() {
        let (entity, place) = (&schema.tables[table], label(schema, table, &[at]));
        let [name, column] = [&entity.name, &entity.fields[at].name].map(|it| sql_name(it));
        // The plus and the collation undo what the table declares.
        shared.entry(SqlCellReader { kind, missing: &schema.missing }.check()).or_default().push(format!(
            "\n        SELECT {place} AS place, +t.{column} COLLATE BINARY AS x FROM {name} AS t"
        ));
    }
    let faults = shared.iter().flat_map(|(check, cells)| {
        cells.chunks(MOST_TERMS).map(|it| check.faults(&it.join(" UNION ALL"), &schema.missing))
    });
    faults.collect()
}

/// A row with nothing in it is a blank line of a file, and is left out.
fn empty_keys(schema: &Schema, key: &ColumnSet, sources: &mut UsedColumns<'_>) -> String {
    let (parts, rows) = (sources.keys("r", key.table, &key.columns), sources.table(key.table));
    let filled = sources.read("r", key.table).map(|it| format!("WHEN {it} IS NOT NULL THEN 1"));
    format!(
        "SELECT {} || ' is the key, but is empty in row ' || n AS message FROM {rows} AS r\n      \
         WHERE {} IS NULL AND CASE {} END",
        label(schema, key.table, &key.columns),
        parts.join(" || "),
        filled.format(" ")
    )
}

fn repeated_keys(schema: &Schema, key: &ColumnSet, sources: &mut UsedColumns<'_>) -> String {
    let parts = sources.keys("r", key.table, &key.columns);
    format!(
        "SELECT {} || ' is a key, but repeats \"' || {} || '\"' AS message FROM {} AS r\n      \
         GROUP BY {} HAVING count(*) > 1 AND message IS NOT NULL",
        label(schema, key.table, &key.columns),
        parts.join(" || ', ' || "),
        sources.table(key.table),
        parts.join(", ")
    )
}

/// Rows that miss their parents only by leading zeros.
fn unpadded_keys(schema: &Schema, join: &Join, sources: &mut UsedColumns<'_>) -> Vec<String> {
    let Join { child, parent, .. } = join;
    let [children, parents] = [child, parent].map(|side| sources.table(side.table));
    let [own, theirs] = [child, parent].map(|side| sources.keys("r", side.table, &side.columns));
    let [from, to] = [child, parent].map(|side| label(schema, side.table, &side.columns));
    let fault = |(own, theirs)| {
        format!(
            "SELECT {from} || ' has \"' || {own} || '\", which has other leading zeros in ' || {to} AS message\n      \
             FROM {children} AS r WHERE {own} NOT IN (SELECT {theirs} FROM {parents} AS r WHERE {theirs} IS NOT NULL)\n      \
             AND {own} NOT GLOB '*[^0-9]*' AND ltrim({own}, '0') IN (SELECT ltrim({theirs}, '0') FROM {parents} AS r)"
        )
    };
    own.iter().zip(&theirs).map(fault).collect()
}
