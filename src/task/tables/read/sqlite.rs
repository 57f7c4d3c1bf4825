//! The tables of a SQLite database, with the keys that it declares.

use std::fmt::Write;
use std::path::Path;

use itertools::Itertools;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Result};

use crate::task::tables::table::{Column, Reference, Source, Table};
use crate::task::tables::{Error, Outcome, Reading, sql_name};

pub fn tables(path: &Path, reading: &Reading) -> Outcome<Vec<Table>> {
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

fn table(database: &Connection, path: &Path, name: String, reading: &Reading) -> Result<Table> {
    let mut select = database.prepare(&format!("SELECT * FROM {} NOT INDEXED", sql_name(&name)))?;
    let mut columns: Vec<Column> = select.column_names().map(Column::named).collect();
    let (mut rows, mut count, mut buffer) = (select.query([])?, 0, String::new());
    while let Some(row) = rows.next()? {
        count += 1;
        for (at, column) in columns.iter_mut().enumerate() {
            column.push(text(row.get_ref(at)?, &mut buffer), &reading.missing);
        }
    }
    let mut keyed =
        database.prepare("SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk")?;
    let keyed: Vec<String> = keyed.query_map([&name], |row| row.get(0))?.try_collect()?;
    let place = |name: &String| columns.iter().position(|column| column.name == *name);
    Ok(Table {
        primary: keyed.iter().filter_map(place).collect(),
        references: references(database, &name)?,
        lines: (1..=count).collect(),
        path: path.into(),
        source: Source::Database,
        name,
        columns,
    })
}

/// A value as a CSV file would have it. Bytes that are no text are written in hexadecimal.
fn text<'a>(value: ValueRef<'a>, buffer: &'a mut String) -> &'a str {
    buffer.clear();
    _ = match value {
        ValueRef::Null => Ok(()),
        ValueRef::Integer(whole) => buffer.write_str(itoa::Buffer::new().format(whole)),
        ValueRef::Real(real) => write!(buffer, "{real:?}"),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => match str::from_utf8(bytes) {
            Ok(text) => return text,
            Err(_) => bytes.iter().try_for_each(|byte| write!(buffer, "{byte:02X}")),
        },
    };
    buffer
}

fn references(database: &Connection, table: &str) -> Result<Vec<Reference>> {
    let mut listing = database.prepare(
        r#"SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq"#,
    )?;
    let parts = listing.query_map([table], |row| row.try_into())?;
    let parts: Vec<(i64, String, String, Option<String>)> = parts.try_collect()?;
    let reference = |parts: &[(i64, String, String, Option<String>)]| Reference {
        table: parts[0].1.clone(),
        columns: parts.iter().map(|part| part.2.clone()).collect(),
        targets: parts.iter().filter_map(|part| part.3.clone()).collect(),
    };
    Ok(parts.chunk_by(|a, b| a.0 == b.0).map(reference).collect())
}
