//! Runs a query in a real database of each dialect.
//!
//! The tests for PostgreSQL and DuckDB are ignored, and `.ci/sql` runs them. `PGHOST` and the other
//! variables of `psql` name the server, and `HORNBEAM_DUCKDB` is the path of DuckDB's command.

use std::collections::HashMap;
use std::env;
use std::io::{Seek, Write};
use std::process::Command;

use hornbeam::Dialect;
use itertools::Itertools;
use rusqlite::Connection;
use rusqlite::types::Value;

use crate::folder::Folder;

/// Makes a test in each dialect of each of some functions.
macro_rules! in_each_dialect {
    ($($name:ident),+) => {
        mod sqlite {
            $(#[test] fn $name() { super::$name(hornbeam::Dialect::Sqlite) })+
        }
        $crate::tables::databases::in_typed_dialects!($($name),+);
    };
}

/// The same for PostgreSQL and DuckDB alone.
macro_rules! in_typed_dialects {
    ($($name:ident),+) => {
        mod postgresql {
            $(#[test] #[ignore = "needs a server"] fn $name() { super::$name(hornbeam::Dialect::Postgresql) })+
        }
        mod duckdb {
            $(#[test] #[ignore = "needs DuckDB"] fn $name() { super::$name(hornbeam::Dialect::Duckdb) })+
        }
    };
}

pub(super) use {in_each_dialect, in_typed_dialects};

/// The type of a text whose collation ignores case.
pub const CASELESS: &str = "text COLLATE nocase";

#[derive(Clone)]
pub struct TypedTable {
    pub name: String,
    /// The name and the type of each column.
    pub columns: Vec<(String, &'static str)>,
    /// An empty text is NULL, and a time with no offset is in UTC.
    pub rows: Vec<Vec<String>>,
}

/// The text of each row under each name.
pub type Rows = Vec<HashMap<String, String>>;

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn as_text(cell: &Value) -> String {
    match cell {
        Value::Integer(whole) => whole.to_string(),
        Value::Real(real) => format!("{real:?}"),
        Value::Text(text) => text.clone(),
        _ => String::new(),
    }
}

impl TypedTable {
    fn script(&self) -> String {
        let columns = self.columns.iter().map(|(name, kind)| format!("{} {kind}", quoted(name)));
        let cell = |text: &String| match &**text {
            "" => "NULL".into(),
            _ => format!("'{}'", text.replace('\'', "''")),
        };
        let rows = self.rows.iter().map(|row| format!("({})", row.iter().map(cell).format(",")));
        let (name, columns, rows) = (quoted(&self.name), columns.format(","), rows.format(","));
        format!("CREATE TEMP TABLE {name}({columns}); INSERT INTO {name} VALUES {rows};\n")
    }

    pub fn csv(&self) -> Vec<u8> {
        let mut file = csv::Writer::from_writer(Vec::new());
        file.write_record(self.columns.iter().map(|it| &it.0)).unwrap();
        self.rows.iter().for_each(|row| file.write_record(row).unwrap());
        file.into_inner().unwrap()
    }
}

pub fn in_sqlite(database: &Connection, sql: &str) -> Result<Rows, String> {
    let mut select = database.prepare(sql).map_err(|error| error.to_string())?;
    let names = select.column_names().map(String::from).collect_vec();
    let rows = select.query_map([], |row| {
        (0..).zip(&names).map(|(at, name)| Ok((name.clone(), as_text(&row.get(at)?)))).collect()
    });
    rows.and_then(Iterator::collect).map_err(|error| error.to_string())
}

/// A query's rows, or its error. The session's settings are those most likely to mislead it.
pub fn run(dialect: Dialect, tables: &[TypedTable], sql: &str) -> Result<Rows, String> {
    let tables = tables.iter().map(TypedTable::script).join("");
    let (mut command, before, after) = match dialect {
        Dialect::Postgresql => {
            env::var("PGHOST").expect("PGHOST names the server");
            let mut psql = Command::new("psql");
            psql.args(["--no-psqlrc", "--quiet", "--csv", "--set=ON_ERROR_STOP=1"]);
            let before = "BEGIN; SET client_encoding = 'UTF8'; SET jit = off;
                DO $$ BEGIN EXECUTE format('CREATE SCHEMA s%1$s; SET search_path = s%1$s', pg_backend_pid()); END $$;
                CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);";
            (psql, before, "SET DateStyle = German; SET standard_conforming_strings = off;")
        }
        Dialect::Duckdb => {
            let path = env::var("HORNBEAM_DUCKDB").expect("HORNBEAM_DUCKDB names the command");
            let mut duckdb = Command::new(path);
            duckdb.args(["-bail", "-csv"]);
            (duckdb, "", "SET default_collation = nocase; SET default_null_order = nulls_first;")
        }
        _ => {
            let database = Connection::open_in_memory().unwrap();
            database.execute_batch(&tables).unwrap();
            return in_sqlite(&database, sql);
        }
    };
    let mut script = tempfile::tempfile().unwrap();
    let zones = ["UTC", "America/St_Johns"].map(|it| format!("SET TimeZone = '{it}';"));
    write!(script, "{before}{}\n{tables}{after}{}\n{sql}", zones[0], zones[1]).unwrap();
    script.rewind().unwrap();
    let output = command.stdin(script).output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(from_csv(&output.stdout))
}

pub fn export(folder: &Folder, model: &str, dialect: Dialect) -> String {
    super::output(
        folder,
        &format!("export {model} --dialect {}", format!("{dialect:?}").to_lowercase()),
    )
}

pub fn from_csv(text: &[u8]) -> Rows {
    csv::Reader::from_reader(text).deserialize().try_collect().unwrap()
}
