//! The tables of a SQLite database, with the keys that it declares.

use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Result};

use crate::tables::table::{Column, ForeignKey, Table, TableOrigin};
use crate::tables::{Error, ReadOptions, sql_name};

pub fn tables(path: &Path, reading: &ReadOptions) -> Result<Vec<Table>, Error> {
    let read = || {
        // An absolute path is never taken for a URI.
        let absolute = std::path::absolute(path).unwrap_or(path.into());
        let database = Connection::open_with_flags(absolute, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        // One transaction sees one state of a database that is in use.
        database.execute_batch("BEGIN")?;
        let mut listing = database.prepare(
            "SELECT name FROM pragma_table_list \
             WHERE type = 'table' AND substr(name, 1, 7) <> 'sqlite_' ORDER BY name",
        )?;
        let names = listing.query_map([], |row| row.get::<_, String>(0))?;
        names.map(|name| table(&database, path, name?, reading)).collect::<Result<_>>()
    };
    read().map_err(|error| Error(format!("cannot read {}: {error}", path.display())))
}

fn table(database: &Connection, path: &Path, name: String, reading: &ReadOptions) -> Result<Table> {
    // A statement's own list of names panics on one that is not UTF-8.
    let mut listing = database.prepare("SELECT name FROM pragma_table_xinfo(?) ORDER BY cid")?;
    let names = listing.query_map([&name], |row| row.get::<_, String>(0))?;
    let mut columns: Vec<Column> = names.map_ok(|name| Column::named(&name)).try_collect()?;
    let mut select = database.prepare(&format!("SELECT * FROM {} NOT INDEXED", sql_name(&name)))?;
    let (mut rows, mut count, mut buffer) = (select.query([])?, 0, String::new());
    while let Some(row) = rows.next()? {
        count += 1;
        for (at, column) in columns.iter_mut().enumerate() {
            let value = row.get_ref(at)?;
            column.push(text(value, &mut buffer), &reading.missing);
            match value {
                ValueRef::Real(_) => column.mark_real(),
                ValueRef::Null | ValueRef::Integer(_) => {}
                ValueRef::Text(_) if buffer.is_empty() => {}
                ValueRef::Text(_) | ValueRef::Blob(_) => {
                    column.undecoded.get_or_insert(count as usize - 1);
                    column.blobs += usize::from(matches!(value, ValueRef::Blob(_)));
                }
            }
        }
    }
    let mut keyed =
        database.prepare("SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk")?;
    let keyed: Vec<String> = keyed.query_map([&name], |row| row.get(0))?.try_collect()?;
    let mut caseless = database.prepare(
        r#"SELECT part.name FROM pragma_index_list(?) AS list, pragma_index_xinfo(list.name) AS part
           WHERE list."unique" AND NOT list.partial AND part.key AND part.cid >= 0 AND upper(part.coll) = 'NOCASE'"#,
    )?;
    let caseless: Vec<String> = caseless.query_map([&name], |row| row.get(0))?.try_collect()?;
    columns.iter_mut().for_each(|column| column.ignores_case = caseless.contains(&column.name));
    let place = |name: &String| columns.iter().position(|column| column.name == *name);
    Ok(Table {
        primary: keyed.iter().filter_map(place).collect(),
        references: references(database, &name)?,
        lines: (1..=count).collect(),
        path: path.into(),
        source: TableOrigin::Database,
        is_partial: false,
        name,
        columns,
    })
}

/// A value as a CSV file would have it. `buffer` stays empty for text that is UTF-8. Other bytes are
/// written in hexadecimal, only to find out whether their column is needed.
fn text<'a>(value: ValueRef<'a>, buffer: &'a mut String) -> &'a str {
    buffer.clear();
    _ = match value {
        ValueRef::Null => Ok(()),
        ValueRef::Integer(whole) => buffer.write_str(itoa::Buffer::new().format(whole)),
        ValueRef::Real(real) => write!(buffer, "{real:?}"),
        ValueRef::Text(bytes) if let Ok(text) = str::from_utf8(bytes) => return text,
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
            bytes.iter().try_for_each(|byte| write!(buffer, "{byte:02X}"))
        }
    };
    buffer
}

fn references(database: &Connection, table: &str) -> Result<Vec<ForeignKey>> {
    let mut listing = database.prepare(
        r#"SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq"#,
    )?;
    let parts = listing.query_map([table], |row| row.try_into())?;
    let parts: Vec<(i64, String, String, Option<String>)> = parts.try_collect()?;
    let reference = |parts: &[(i64, String, String, Option<String>)]| ForeignKey {
        table: parts[0].1.clone(),
        columns: parts.iter().map(|part| part.2.clone()).collect(),
        targets: parts.iter().filter_map(|part| part.3.clone()).collect(),
    };
    Ok(parts.chunk_by(|a, b| a.0 == b.0).map(reference).collect())
}
