//! What a user can tell the importer.

use super::{DateOrder, Decimal};
use crate::options::{Choice, OptionSet, Parse, choices, options};
use crate::syntax::Encoding;

options! {
    /// How the text of tables is read.
    pub struct ReadOptions {
        /// The character between the cells of CSV files, or tab [default: found in each file]
        delimiter: Option<Delimiter> = "delimiter"("CHAR");
        /// The decimal mark, in columns whose values leave it open
        decimal: Option<Decimal> = "decimal"("MARK");
        /// The order of the parts of dates, in columns whose values leave it open
        date_order: Option<DateOrder> = "date-order"("ORDER");
        /// Take cells with this text to be empty; may be repeated
        missing: Vec<String> = "missing"("TEXT");
        ..
        /// The encoding of CSV files. The fronts have their own option for it.
        encoding: Option<Encoding>;
    }
}

/// The ASCII character between the cells of a CSV file.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Delimiter(pub u8);

impl Parse for Delimiter {
    fn parse(text: &str) -> Result<Delimiter, String> {
        match text.as_bytes() {
            b"tab" | b"\\t" => Ok(Delimiter(b'\t')),
            &[byte] if !b"\"\r\n".contains(&byte) => Ok(Delimiter(byte)),
            _ => Err("expected one ASCII character, or tab".into()),
        }
    }
}

choices! {
    /// What a column can be said to hold.
    ColumnType {
        /// Values that are tested for equality
        Category = "category",
        /// Amounts, which get thresholds
        Number = "number",
        /// Dates, which get thresholds
        Date = "date",
        /// Names of things, which are only joined on
        Identifier = "identifier",
        /// Free text, which is left out
        Text = "text",
    }
}

options! {
    /// What to predict, and corrections to what the importer would choose.
    pub struct ImportOptions {
        /// The column to predict
        target: String = "target"("TABLE.COLUMN");
        /// The class that rules are to describe, with commas between several values [default: of two, yes, true or 1, else the rarer]
        positive: Option<String> = "positive"("CLASS");
        /// A table's key, with commas between several columns; TABLE alone numbers the rows
        keys: Vec<String> = "key"("TABLE.COLUMN");
        /// Join a column to the key that it refers to, with commas between several columns
        joins: Vec<String> = "join"("TABLE.COLUMN=TABLE.KEY");
        /// Make no join from this column
        no_joins: Vec<String> = "no-join"("TABLE.COLUMN");
        /// A column's type: category, number, date, identifier or text
        types: Vec<(String, ColumnType)> = "type"("TABLE.COLUMN=TYPE");
        /// Leave out a column, or a whole table
        ignored: Vec<String> = "ignore"("TABLE[.COLUMN]");
        /// The column that holds each example's moment, or none; it sees only earlier rows [default: inferred]
        as_of: Option<String> = "as-of"("TABLE.COLUMN");
        /// When a table's rows became known, or TABLE=none if they always were [default: inferred]
        times: Vec<String> = "time"("TABLE.COLUMN");
        /// Let tests read the known targets of other rows
        known_labels: bool = "known-labels";
        /// How long after its as-of a label is known, such as 30d
        horizon: Option<String> = "horizon"("DURATION");
        /// Write over a task that has been edited
        force: bool = "force";
        ..
        /// How the files are read.
        reading: ReadOptions;
    }
}

impl ImportOptions {
    /// Gives an option a value as `hornbeam import` takes it, or says what was expected.
    ///
    /// The name has no dashes before it, as in `as-of`. An option with no value ignores the text.
    pub fn set(&mut self, name: &str, text: &str) -> Result<(), String> {
        match self.reading.declared().iter().any(|it| it.name == name) {
            true => self.reading.store(name, text),
            false => self.store(name, text),
        }
    }
}

impl Parse for (String, ColumnType) {
    fn parse(text: &str) -> Result<(String, ColumnType), String> {
        let (column, name) = text.rsplit_once('=').unwrap_or((text, ""));
        let kind = ColumnType::named(&name.trim().to_lowercase());
        Ok((column.into(), kind.map_err(|names| format!("expected TABLE.COLUMN= and {names}"))?))
    }
}
