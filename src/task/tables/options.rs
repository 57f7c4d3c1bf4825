//! What a user can tell the importer. The command line and `import/4` both read these.

use super::{DateOrder, Decimal};
use crate::syntax::Encoding;

/// How the text of tables is read.
#[derive(clap::Args, Clone, Default, Debug)]
pub struct Reading {
    /// The encoding of CSV files. The fronts have their own option for it.
    #[arg(skip)]
    pub encoding: Option<Encoding>,

    /// The character between the cells of CSV files, or tab [default: found in each file]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    pub delimiter: Option<u8>,

    /// The decimal mark, in columns whose values leave it open
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Decimal>,

    /// The order of the parts of dates, in columns whose values leave it open
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,

    /// Take cells with this text to be empty; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub missing: Vec<String>,
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("expected one ASCII character, or tab"),
    }
}

/// What a column can be said to hold.
#[derive(Clone, Copy, PartialEq, Eq, Debug, clap::ValueEnum)]
pub enum Type {
    /// Values that are tested for equality
    Category,
    /// Amounts, which get thresholds
    Number,
    /// Dates, which get thresholds
    Date,
    /// Names of things, which are only joined on
    Identifier,
    /// Free text, which is left out
    Text,
}

/// What to predict, and corrections to what the importer would choose.
#[derive(clap::Args, Clone, Default, Debug)]
pub struct Options {
    /// The column to predict
    #[arg(long, value_name = "TABLE.COLUMN")]
    pub target: String,

    /// Of two classes, the one that rules are to describe [default: yes, true or 1, else the rarer]
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    pub positive: Option<String>,

    /// A table's key, with commas between several columns; TABLE alone numbers the rows
    #[arg(long = "key", value_name = "TABLE.COLUMN")]
    pub keys: Vec<String>,

    /// Join a column to the key that it refers to, with commas between several columns
    #[arg(long = "join", value_name = "TABLE.COLUMN=TABLE.KEY")]
    pub joins: Vec<String>,

    /// Make no join from this column
    #[arg(long = "no-join", value_name = "TABLE.COLUMN")]
    pub no_joins: Vec<String>,

    /// A column's type: category, number, date, identifier or text
    #[arg(long = "type", value_name = "TABLE.COLUMN=TYPE", value_parser = typed)]
    pub types: Vec<(String, Type)>,

    /// Leave out a column, or a whole table
    #[arg(long = "ignore", value_name = "TABLE[.COLUMN]")]
    pub ignored: Vec<String>,

    /// Write over a task that has been edited
    #[arg(long)]
    pub force: bool,

    /// How the files are read.
    #[command(flatten)]
    pub reading: Reading,
}

fn typed(text: &str) -> Result<(String, Type), &'static str> {
    let typed = text.rsplit_once('=').and_then(|(column, name)| {
        Some((column.into(), clap::ValueEnum::from_str(name.trim(), true).ok()?))
    });
    typed.ok_or("expected TABLE.COLUMN= and one of category, number, date, identifier and text")
}
