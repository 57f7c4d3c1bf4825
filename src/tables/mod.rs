//! Tables from CSV files, SQLite or memory: their types, keys and joins, and their rows as facts.
//!
//! [`infer()`] reads tables and finds their [`Schema`]. [`NewTables`] reads others under that schema,
//! for a model to predict.

mod agreement;
mod categories;
pub(crate) mod dates;
mod drift;
pub(crate) mod facts;
mod formats;
mod infer;
mod input;
pub(crate) mod leak;
mod legend;
mod linking;
mod loaded;
pub(crate) mod names;
mod new_tables;
pub(crate) mod numbers;
mod options;
mod read;
mod record;
mod report;
pub(crate) mod routes;
mod row_index;
mod schema;
mod stand_ins;
mod table;
mod time;
mod visibility;

use std::sync::LazyLock;

use itertools::Itertools;

pub use categories::{Categories, folded};
pub use dates::{DateDigits, DateFormat, DateOrder, DateScale};
pub use drift::StatsByPredicate;
pub use facts::{Database, TargetRow, constant};
pub use input::{TableValue, Tables, ValueType};
pub use legend::SignLabels;
pub use loaded::LoadedTables;
pub use new_tables::NewTables;
pub use numbers::Decimal;
pub use options::{ColumnType, Delimiter, ImportOptions, ReadOptions};
pub use read::{holds_tables, is_source};
pub use report::ImportReport;
pub use routes::Hop;
pub use schema::{ColumnKind, ColumnSet, Join, Relation, Schema, TableSchema, ValueFormat};
pub use stand_ins::{Constants, StandIns};
pub(crate) use table::{BLANKS, cleaned};
pub use time::{RowTime, TimeUnit};
pub use visibility::{confine_to_examples, row_key};

use crate::engine::Program;
use crate::syntax::{self, Ops, atom_text};
use crate::term::Value;

/// How MySQL and PostgreSQL write an empty cell. It is recorded with the `--missing` texts.
const DUMPED_NULL: &str = "\\N";

/// Why tables could not be read: the place, the cause and what to do about it.
#[derive(Clone, PartialEq, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

impl Error {
    /// The values, or else all the errors as one, a line each, so that one run finds every fault.
    fn gather<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let (values, errors): (Vec<T>, Vec<Error>) = results.into_iter().partition_result();
        Error::of_all(errors).map(|()| values)
    }

    /// Some faults as one error, if there are any.
    fn of_all(faults: Vec<Error>) -> Result<()> {
        let lines = faults.iter().flat_map(|it| it.0.lines()).unique().collect_vec();
        match lines[..] {
            [] => Ok(()),
            _ => Err(Error(lines.join("\n"))),
        }
    }
}

/// What a job on tables gives.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Reads tables and finds their schema. No predicate gets the name of one of the program's builtins.
pub fn infer(
    given: &Tables,
    options: &ImportOptions,
    program: &Program,
) -> Result<(Database, ImportReport)> {
    let mut options = options.clone();
    options.reading.missing.push(DUMPED_NULL.into());
    options.reading.missing = options.reading.missing.into_iter().unique().collect();
    let read::ReadTables { tables, mut notes, faults } = read::readable(given, &options.reading);
    let inferred = infer::database(tables, &options, program, faults, &mut notes);
    let (mut database, reasons) = inferred?;
    let rows = database.rows();
    let is_example = rows.iter().map(|row| row.label.is_some()).collect();
    database.schema.summaries = database.summaries(is_example, &|_| true);
    let report = ImportReport::new(&database, &rows, reasons, notes);
    Ok((database, report))
}

/// A table's or a column's name as SQL must have it.
pub(crate) fn sql_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(crate) fn value_text(value: Value) -> String {
    static OPS: LazyLock<Ops> = LazyLock::new(Ops::default);
    syntax::writeq(value.term(), &OPS)
}
