//! Whether a database would take a query. SQLite is asked, under the default limits of any version
//! from 3.35 on.

use itertools::Itertools;
use rusqlite::limits::Limit;
use rusqlite::{Connection, Error::SqlInputError};

use super::Dialect;
use super::goals::unwritable;
use super::sources::UsedColumns;
use crate::model::Error;
use crate::tables::{Schema, sql_name};

/// The most text that a query may expand to. SQLite needs some 25 bytes of memory for each of it.
const MOST_BYTES: usize = 100_000_000;
/// The limits that were lower in 3.35 than in the SQLite that is built in. The parser's was 100,
/// with a grammar that differs a little.
const OLD_LIMITS: [(Limit, i32); 2] =
    [(Limit::SQLITE_LIMIT_FUNCTION_ARG, 127), (Limit::SQLITE_LIMIT_PARSER_DEPTH, 97)];

/// The bytes of a name that PostgreSQL keeps.
pub const MOST_NAME: usize = 63;

/// Checks the number of classes, and the names of the columns of their probabilities.
pub fn check_result(dialect: Dialect, names: &[String], classes: usize) -> Result<(), Error> {
    if dialect != Dialect::Postgresql {
        return Ok(());
    }
    if classes + 2 > dialect.most_columns() {
        return Err(unwritable(format!(
            "its {classes} classes, which are too many for PostgreSQL"
        )));
    }
    match names.iter().duplicates_by(|name| &name[..name.floor_char_boundary(MOST_NAME)]).next() {
        Some(name) => Err(unwritable(format!(
            "the column {name}, whose first {MOST_NAME} bytes are all that PostgreSQL keeps and \
             are another's too; shorten the names of the classes"
        ))),
        None => Ok(()),
    }
}

pub fn check(query: &str, schema: &Schema, sources: &UsedColumns<'_>) -> Result<(), Error> {
    if sources.dialect != Dialect::Sqlite {
        return Ok(());
    }
    let outcome = match sources.expanded_length(query) {
        ..=MOST_BYTES => compile(query, schema, sources).map_err(|error| match error {
            SqlInputError { msg, .. } => msg,
            error => error.to_string(),
        }),
        _ => Err("it would need gigabytes of memory".into()),
    };
    outcome.map_err(|why| {
        Error::Task(format!(
            "the model's query is too large for SQLite ({why}); \
             learn one with fewer trees, columns or nested tests, or use hornbeam predict"
        ))
    })
}

/// Compiles a query on empty tables.
fn compile(query: &str, schema: &Schema, sources: &UsedColumns<'_>) -> rusqlite::Result<()> {
    let database = Connection::open_in_memory()?;
    let mut columns = sources.columns().into_group_map_by(|&(table, ..)| table);
    for (table, entity) in schema.tables.iter().enumerate() {
        let used = columns.remove(&table).unwrap_or_default();
        let names = used.iter().map(|&(_, at, _)| sql_name(&entity.fields[at].name)).dedup();
        let names = names.pad_using(1, |_| "unread".into()).join(", ");
        database.execute(&format!("CREATE TABLE {}({names})", sql_name(&entity.name)), [])?;
    }
    for (limit, most) in OLD_LIMITS {
        database.set_limit(limit, most)?;
    }
    database.prepare(query).map(drop)
}
