//! What stops the query: a cell that it would misread, and keys that `predict` would refuse.

use indexmap::IndexMap;
use itertools::Itertools;

use super::cells::SqlCellReader;
use super::cells::sqlite::SqlCellCheck;
use super::sources::UsedColumns;
use super::{Dialect, MOST_TERMS};
use crate::tables::{ColumnSet, Join, Schema, sql_name};

/// A query that raises an error at the first fault in the tables, and otherwise gives no limit.
///
/// Only SQLite's cells are checked here. The others are checked as they are read.
pub fn query(schema: &Schema, sources: &mut UsedColumns<'_>) -> String {
    let (dialect, table) = (sources.dialect, schema.target.table);
    let mut faults = if dialect == Dialect::Sqlite { cells(schema, sources) } else { Vec::new() };
    let key = ColumnSet { table, columns: schema.tables[table].key.clone() };
    let joins = schema.joins.iter().filter(|join| sources.is_followed(join)).collect_vec();
    let keyed = (!key.columns.is_empty()).then_some(&key);
    faults.extend(keyed.map(|key| empty_keys(schema, key, sources)));
    let unique = keyed.into_iter().chain(joins.iter().map(|join| &join.parent));
    for key in unique.unique_by(|key| (key.table, &key.columns)) {
        faults.push(repeated_keys(schema, key, sources));
    }
    faults.extend(joins.into_iter().flat_map(|join| unpadded_keys(schema, join, sources)));
    let raised = dialect.raise("min(message)", "integer");
    let when = |faults| {
        format!("\n    WHEN (SELECT {raised} FROM (\n      {faults}) AS faults) = 0 THEN 0")
    };
    let all = if dialect == Dialect::Sqlite { "-1" } else { "CAST(NULL AS bigint)" };
    match faults.iter().map(when).join("") {
        whens if whens.is_empty() => format!("SELECT {all}"),
        whens => format!("SELECT CASE{whens}\n    ELSE {all} END"),
    }
}

/// Columns that are read alike share one check.
fn cells(schema: &Schema, sources: &UsedColumns<'_>) -> Vec<String> {
    let mut shared = IndexMap::<SqlCellCheck, Vec<String>>::new();
    for (table, at, kind) in sources.columns() {
        let (entity, place) = (
            &schema.tables[table],
            Dialect::Sqlite.text(&schema.label(&ColumnSet { table, columns: vec![at] })),
        );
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
    let filled = sources.read("r", key.table).map(|it| format!("WHEN {it} IS NOT NULL THEN TRUE"));
    format!(
        "SELECT {} || ' is the key, but is empty in row ' || n AS message FROM {rows} AS r\n      \
         WHERE {} IS NULL AND CASE {} END",
        sources.dialect.text(&schema.label(key)),
        parts.join(" || "),
        filled.format(" ")
    )
}

fn repeated_keys(schema: &Schema, key: &ColumnSet, sources: &mut UsedColumns<'_>) -> String {
    let parts = sources.keys("r", key.table, &key.columns);
    format!(
        "SELECT {} || ' is a key, but repeats \"' || {} || '\"' AS message FROM {} AS r\n      \
         GROUP BY {} HAVING count(*) > 1",
        sources.dialect.text(&schema.label(key)),
        parts.join(" || ', ' || "),
        sources.table(key.table),
        parts.join(", ")
    )
}

/// Rows that miss their parents only by leading zeros. There is no join for PostgreSQL to plan badly.
fn unpadded_keys(schema: &Schema, join: &Join, sources: &mut UsedColumns<'_>) -> Vec<String> {
    let Join { child, parent, .. } = join;
    let [children, parents] = [child, parent].map(|side| sources.table(side.table));
    let [own, theirs] = [child, parent].map(|side| sources.joined("r", side, parent));
    let [from, to] = [child, parent].map(|side| sources.dialect.text(&schema.label(side)));
    let fault = |(own, theirs)| {
        format!(
            "SELECT {from} || ' has \"' || min(CASE is_parent WHEN 0 THEN k END) || '\", which has other leading zeros in ' || {to} AS message\n      \
             FROM (SELECT k, max(side) AS is_parent FROM (\n        \
             SELECT {own} AS k, 0 AS side FROM {children} AS r UNION ALL SELECT {theirs}, 1 FROM {parents} AS r\n      \
             ) AS sides GROUP BY k) AS known WHERE {} GROUP BY ltrim(k, '0') HAVING min(is_parent) < max(is_parent)",
            sources.dialect.lacks("k", "^0-9")
        )
    };
    own.iter().zip(&theirs).map(fault).collect()
}
