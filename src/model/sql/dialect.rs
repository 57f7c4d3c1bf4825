//! The databases that a query can be for, and the words in which they differ.

use itertools::Itertools;

use super::floats;
use crate::options::choices;
use crate::term::{Value, View};

choices! {
    /// The database that an exported query is for. `"duckdb".parse()` gives one.
    #[non_exhaustive]
    Dialect {
        /// SQLite 3.35 or later, with columns of any type
        Sqlite = "sqlite",
        /// PostgreSQL, with typed columns
        Postgresql = "postgresql" | "postgres",
        /// DuckDB, with typed columns
        Duckdb = "duckdb",
    }
}

/// Keeps SQLite from working a subquery out again for each use of its columns. `MATERIALIZED` does
/// not in the first releases of 3.35, where the copies of a long sum then fill the memory.
pub const FENCE: &str = "LIMIT -1 OFFSET 0";
/// The arguments that a function of SQLite's may have.
const MOST_ARGUMENTS: usize = 100;

impl Dialect {
    /// The end of a query's opening comment.
    pub(super) fn title(self) -> &'static str {
        match self {
            Dialect::Sqlite => "SQLite 3.35 or later",
            Dialect::Postgresql => {
                "PostgreSQL. Run SET jit = off first, or compiling it may take minutes"
            }
            Dialect::Duckdb => "DuckDB",
        }
    }

    /// The columns that a step may have.
    pub(super) fn most_columns(self) -> usize {
        if self == Dialect::Postgresql { 1600 } else { 2000 }
    }

    /// A step of the query, which is worked out once.
    pub(super) fn step(self, name: &str, columns: &str, from: &str) -> String {
        let fence = if self == Dialect::Sqlite { format!(" {FENCE}") } else { String::new() };
        format!("{name} AS MATERIALIZED (\n  SELECT {columns}\n  FROM {from}{fence})")
    }

    /// An inner join. SQLite has no statistics on steps, so it is told to keep their order.
    pub(super) fn join(self) -> &'static str {
        if self == Dialect::Sqlite { "CROSS JOIN" } else { "JOIN" }
    }

    /// A text as SQL must have it. A control character is spelt out, so no shell or editor changes
    /// it. So is a double quote, so that no text can be taken for the name of a step, and a
    /// backslash, which a setting of PostgreSQL's makes an escape.
    pub(super) fn text(self, text: &str) -> String {
        let quoted = format!("'{}'", text.replace('\'', "''"));
        let is_spelt = |c: char| c.is_control() || c == '"' || c == '\\';
        let function = if self == Dialect::Sqlite { "char" } else { "chr" };
        let spelt = |c: char| match is_spelt(c) {
            true => format!("' || {function}({}) || '", c as u32),
            false => c.into(),
        };
        if text.contains(is_spelt) {
            format!("({})", quoted.chars().map(spelt).join(""))
        } else {
            quoted
        }
    }

    /// Some texts, with commas between them.
    pub(super) fn list(self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        texts.into_iter().map(|it| self.text(it.as_ref())).join(", ")
    }

    /// A finite float. PostgreSQL and DuckDB would take a bare `0.1` for an exact decimal.
    pub(super) fn float(self, value: f64) -> String {
        match (self, format!("{value:?}")) {
            (Dialect::Sqlite, _) => floats::float(value),
            (Dialect::Postgresql, digits) => digits + "::float8",
            (Dialect::Duckdb, digits) if digits.contains('e') => digits,
            (Dialect::Duckdb, digits) => digits + "e0",
        }
    }

    /// A constant, if it is a number. Outside SQLite, arithmetic on whole ones would soon overflow.
    pub(super) fn number(self, value: Value) -> Option<String> {
        match value.term().view() {
            View::Int(whole) if self == Dialect::Sqlite => Some(whole.to_string()),
            View::Int(whole) => Some(self.float(whole as f64)),
            View::Float(real) if real.is_finite() => Some(self.float(real)),
            _ => None,
        }
    }

    /// A division that keeps its fraction, and is NULL if it is by zero.
    pub(super) fn quotient(self, above: &str, below: &str) -> String {
        format!("({} * {above} / nullif({below}, 0))", self.float(1.0))
    }

    /// The `min` or the `max` of some numbers, none of which may be NULL.
    pub(super) fn extreme(self, function: &str, values: &[String]) -> String {
        match values {
            [only] => only.clone(),
            _ if self != Dialect::Sqlite => {
                let function = if function == "min" { "least" } else { "greatest" };
                format!("{function}({})", values.join(", "))
            }
            _ if values.len() <= MOST_ARGUMENTS => format!("{function}({})", values.join(", ")),
            _ => {
                let parts = values.chunks(MOST_ARGUMENTS).map(|it| self.extreme(function, it));
                self.extreme(function, &parts.collect_vec())
            }
        }
    }

    /// A text with its ASCII capitals made small, and no others.
    pub(super) fn lower(self, text: &str) -> String {
        let [from, to] = ['A'..='Z', 'a'..='z'].map(String::from_iter);
        match self {
            Dialect::Sqlite => format!("lower({text})"),
            _ => format!("translate({text}, '{from}', '{to}')"),
        }
    }

    /// Where a part first occurs in a text, counting from 1, or else 0.
    pub(super) fn position(self, text: &str, part: &str) -> String {
        format!("{}({text}, {part})", if self == Dialect::Sqlite { "instr" } else { "strpos" })
    }

    /// Whether a text has a match for a regular expression. SQLite has none.
    pub(super) fn matches(self, text: &str, pattern: &str) -> String {
        match self {
            Dialect::Postgresql => format!("({text} ~ {})", self.text(pattern)),
            _ => format!("regexp_matches({text}, {})", self.text(pattern)),
        }
    }

    /// Whether a text has no character of a class, such as `^0-9`.
    pub(super) fn lacks(self, text: &str, class: &str) -> String {
        match self {
            Dialect::Sqlite => format!("{text} NOT GLOB {}", self.text(&format!("*[{class}]*"))),
            _ => format!("NOT {}", self.matches(text, &format!("[{class}]"))),
        }
    }

    /// An expression that stops the query with a message, which must not be a constant, unless it is NULL.
    ///
    /// Only DuckDB has a function for it. In SQLite a bad JSON path is the one error that quotes a
    /// text, and that is allowed in a view too.
    pub(super) fn raise(self, message: &str, of_type: &str) -> String {
        let message = format!("'hornbeam: ' || {message}");
        match self {
            Dialect::Sqlite => format!("json_extract('{{}}', {message})"),
            Dialect::Postgresql => format!("CAST(CAST({message} AS integer) AS {of_type})"),
            Dialect::Duckdb => format!("CAST(error({message}) AS {of_type})"),
        }
    }
}
