//! Cells of SQLite, which may be anything that people write.
//!
//! SQLite copies a table's step wherever the query names it, so reading is short and trusts its
//! input. A [`SqlCellCheck`], which is made once, stops the query at any cell that would be misread.

mod dates;
mod numbers;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use super::{SqlCellReader, categories, missing_spellings};
use crate::model::sql::dialect::{Dialect::Sqlite, FENCE};
use crate::tables::numbers::UNKNOWN;
use crate::tables::{BLANKS, ColumnKind};

/// What the cells of a column must be like. Its SQL calls a cell `x`, and its cleaned text `t`.
#[derive(PartialEq, Eq, Hash)]
pub struct SqlCellCheck {
    /// A quick condition on `x` that lets most cells pass.
    usual: String,
    /// Further columns, each of which may use those before it.
    steps: Vec<String>,
    condition: String,
    /// What is wrong with any other cell.
    fault: String,
}

impl SqlCellReader<'_> {
    /// The first half of reading a cell: NULL if it is empty, and without what adorns it.
    pub fn cleaned(&self, cell: &str) -> String {
        match self.kind {
            &ColumnKind::Number(format) => {
                // A text with no digits is no number anyway.
                let marks =
                    self.missing.iter().filter(|it| it.contains(|c: char| c.is_ascii_digit()));
                unless_missing(cell, numbers::bare(cell, format), marks)
            }
            _ => self.text(cell),
        }
    }

    /// The second half, which names its argument many times.
    pub fn value(&self, cleaned: &str) -> String {
        match self.kind {
            &ColumnKind::Number(_) => numbers::value(cleaned),
            &ColumnKind::Date(format) => dates::value(cleaned, format),
            ColumnKind::Category(known) => {
                categories::name(Sqlite, cleaned, &whole(cleaned), known)
            }
            _ => whole(cleaned),
        }
    }

    pub fn check(&self) -> SqlCellCheck {
        match self.kind {
            &ColumnKind::Number(format) => numbers::check(format),
            &ColumnKind::Date(format) => dates::check(format),
            ColumnKind::Category(known) => SqlCellCheck {
                usual: format!("typeof(x) = 'text' AND x IN ({})", list(known.0.iter().flatten())),
                steps: Vec::new(),
                condition: format!(
                    "{HAS_ONE_TEXT} AND ({})",
                    categories::is_clear(Sqlite, "t", known)
                ),
                fault: categories::FAULT.into(),
            },
            _ => SqlCellCheck {
                usual: "typeof(x) = 'integer' OR typeof(x) = 'text' AND x NOT GLOB '*[^ -~]*'"
                    .into(),
                steps: Vec::new(),
                condition: HAS_ONE_TEXT.into(),
                fault: "is a float with no short text; store it as text".into(),
            },
        }
    }

    fn text(&self, cell: &str) -> String {
        let text = format!("nullif({}, '')", trimmed(cell));
        match self.missing {
            [only] if !only.contains(|c: char| c.is_ascii_digit()) => {
                format!("nullif({text}, {})", list([only]))
            }
            missing => unless_missing(cell, text, missing.iter()),
        }
    }
}

fn unless_missing<'a>(
    cell: &str,
    value: String,
    missing: impl Iterator<Item = &'a String>,
) -> String {
    match list(missing_spellings(missing)) {
        missing if missing.is_empty() => value,
        missing => format!("CASE WHEN {} NOT IN ({missing}) THEN {value} END", trimmed(cell)),
    }
}

/// SQLite writes a float as the importer does if it needs at most 15 digits and no exponent.
const HAS_ONE_TEXT: &str =
    "(typeof(x) <> 'real' OR t NOT GLOB '*[^-0-9.]*' AND length(t) <= 16 AND CAST(t AS REAL) = x)";

/// Whether `x` is anything but UTF-8. SQLite cannot write back a character that it has misread.
const IS_BINARY: &str =
    "typeof(x) = 'blob' OR instr(x, char(0)) OR CASE WHEN x GLOB '*[^ -~]*' THEN EXISTS (
        WITH RECURSIVE rest(r) AS (SELECT x UNION ALL SELECT substr(r, 2) FROM rest WHERE r <> '')
        SELECT 1 FROM rest WHERE r <> '' AND char(unicode(r)) <> substr(r, 1, 1)) END";

impl SqlCellCheck {
    /// A query for the messages about `cells`, which gives each cell as `x` with its `place`.
    pub fn faults(&self, cells: &str, missing: &[String]) -> String {
        let SqlCellCheck { usual, steps, condition, fault } = self;
        let cleaned = whole(&SqlCellReader { kind: &ColumnKind::Text, missing }.text("x"));
        let unusual = format!(
            "SELECT DISTINCT place, x FROM ({cells})\n      \
             WHERE x IS NOT NULL AND (NOT ({usual}) OR typeof(x) = 'text' AND instr(x, char(0))) {FENCE}"
        );
        let first = format!("{cleaned} AS t, {IS_BINARY} AS is_binary");
        let message = format!(
            "place || ' has ' || iif(is_binary, 'the bytes ' || hex(substr(x, 1, 40)) || ', which are a BLOB or not UTF-8',\n        \
             '\"' || substr(x, 1, 80) || '\", which {fault}') AS message"
        );
        let selected = chain(&unusual, &[&[first], &steps[..]].concat(), &message);
        format!(
            "{selected}\n      WHERE is_binary OR t IS NOT NULL AND NOT coalesce({condition}, 0)"
        )
    }
}

/// Selects `result` from the rows of `first`, to which each step has added columns.
///
/// The steps have odd names, so as to hide none of the tables that `first` reads.
fn chain(first: &str, steps: &[String], result: &str) -> String {
    let step = |(at, columns)| {
        format!(",\n      \"#{}\" AS (SELECT *, {columns} FROM \"#{at}\" {FENCE})", at + 1)
    };
    let (last, steps) = (steps.len(), steps.iter().enumerate().map(step).format(""));
    format!("WITH \"#0\" AS ({first}){steps}\n      SELECT {result} FROM \"#{last}\"")
}

fn characters(characters: impl IntoIterator<Item = char>) -> String {
    Sqlite.text(&String::from_iter(characters))
}

fn list(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    Sqlite.list(texts)
}

fn trimmed(cell: &str) -> String {
    format!("trim({cell}, char({}))", BLANKS.map(u32::from).iter().join(", "))
}

/// A text without the `.0` of a whole number.
fn whole(t: &str) -> String {
    format!(
        "iif({t} GLOB '*[0-9].0' AND ltrim({t}, '-0123456789') = '.0', substr({t}, 1, length({t}) - 2), {t})"
    )
}

/// Whether `t` says that a number or a date is unknown.
fn is_unknown() -> String {
    format!("lower(t) IN ({}) OR t GLOB '#*[!?]'", list(UNKNOWN))
}
