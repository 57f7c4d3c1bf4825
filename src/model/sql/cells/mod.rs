//! Cells as the importer reads them, and the cells that SQL cannot read so.
//!
//! A column of SQLite's may hold anything, so `sqlite` reads all that people write. The other
//! databases have types, and `typed` reads those.

mod categories;
pub mod sqlite;
mod typed;

use super::Dialect;
use crate::tables::{ColumnKind, DateFormat, cleaned};

/// How a column is read: as a kind that rules test, or else as a key.
#[derive(Clone, Copy)]
pub struct SqlCellReader<'a> {
    pub kind: &'a ColumnKind,
    /// The texts that stand for an empty cell.
    pub missing: &'a [String],
}

impl SqlCellReader<'_> {
    /// The two halves of reading a cell. The second finds the first under the name `cleaned`.
    ///
    /// `place` names the column in errors.
    pub fn read(self, dialect: Dialect, place: &str, cell: &str, cleaned: &str) -> [String; 2] {
        match dialect {
            Dialect::Sqlite => [self.cleaned(cell), self.value(cleaned)],
            _ => typed::TypedReader { dialect, place, missing: self.missing }
                .read(self.kind, cell, cleaned),
        }
    }
}

/// The texts that are cleaned to those that stand for an empty cell.
fn missing_spellings<'a>(
    missing: impl Iterator<Item = &'a String>,
) -> impl Iterator<Item = String> {
    missing.flat_map(|it| {
        [it.clone(), format!("{it}.0")].into_iter().filter(move |text| cleaned(text) == it)
    })
}

/// The year that some digits stand for, given as a number.
fn full_year(digits: &str, DateFormat { first_year, .. }: DateFormat) -> String {
    format!("({digits} + {}) % 100 + {first_year}", 100 - first_year % 100)
}
