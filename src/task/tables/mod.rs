//! Tasks from tables: CSV files and SQLite databases.
//!
//! [`import`] reads the tables (`read`), finds their [`Schema`] (`infer`) and writes an Aleph task
//! (`write`). [`Fresh`] reads other tables under that schema, for a model to predict.

mod agreement;
mod categories;
pub(crate) mod dates;
mod drift;
mod facts;
mod formats;
mod fresh;
mod infer;
mod legend;
mod linking;
mod names;
pub(crate) mod numbers;
mod options;
mod read;
mod record;
mod report;
mod routes;
mod schema;
mod table;
mod write;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use categories::{Categories, folded};
pub use dates::DateOrder;
pub use drift::{Summaries, Summary};
pub use facts::{Row, constant};
pub use fresh::Fresh;
pub use legend::Legend;
pub use numbers::Decimal;
pub use options::{Delimiter, Options, Reading, Type};
pub use read::{holds_tables, is_source};
pub use report::Report;
pub use schema::{Columns, Entity, Field, Format, Join, Kind, Relation, Schema, Target};
pub(crate) use table::{BLANKS, cleaned};
pub use write::{is_untouched, outputs};

use crate::builtins::consult_text;
use crate::engine::{Machine, Program, Stop};
use crate::syntax::{self, Ops};
use crate::term::{Atom, Value};

/// Why tables could not be read: the place, the cause and what to do about it.
#[derive(Clone, PartialEq, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

type Outcome<T> = Result<T, Error>;

/// Turns the tables in some files into a task, in `STEM.b` and the files beside it.
///
/// No predicate gets the name of one of the program's builtins.
pub fn import(
    files: &[PathBuf],
    stem: &Path,
    options: &Options,
    program: &Program,
) -> Outcome<Report> {
    let outputs = write::Files::claim(stem, files)?;
    let (tables, mut notes) = read::tables(files, &options.reading)?;
    let (mut database, reasons) = infer::database(tables, options, program, &mut notes)?;
    let rows = database.rows();
    let is_example = rows.iter().map(|row| row.label.is_some()).collect();
    database.schema.summaries = database.summaries(is_example, &|_| true);
    outputs.write(&database, &rows, options.force)?;
    Ok(Report::new(database, &rows, reasons, outputs.0, notes))
}

/// Loads the rules that every imported task has.
pub fn background(m: &mut Machine) -> Result<(), Stop> {
    consult_text(m, Path::new("import"), write::bias::COMPARISONS.as_bytes())
}

/// A table's or a column's name as SQL must have it.
pub(crate) fn sql_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn value_text(value: Value) -> String {
    static OPS: LazyLock<Ops> = LazyLock::new(Ops::default);
    syntax::writeq(value.term(), &OPS)
}

/// A text as an atom that Prolog reads back.
fn atom_text(text: &str) -> String {
    value_text(Atom::new(text).into())
}
