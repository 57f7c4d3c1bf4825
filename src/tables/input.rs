//! The tables that a user gives, in files or in memory.

use std::path::PathBuf;

use super::table::{Column, Table};

/// Tables to learn from or to predict: CSV files, SQLite databases and columns in memory.
///
/// ```
/// let mut tables = hornbeam::Tables::new();
/// tables
///     .add_column("customers", "id", ["c1", "c2"])
///     .add_column("customers", "age", [Some(31), None])
///     .add_file("examples/shop/orders.csv");
/// ```
#[derive(Clone, Default)]
pub struct Tables(pub(super) Vec<TableInput>);

#[derive(Clone)]
pub(super) enum TableInput {
    File(PathBuf),
    Memory(Table),
}

/// A cell of a column in memory. It is read as the same value in a SQLite database would be.
#[derive(Clone, PartialEq, Debug)]
#[non_exhaustive]
pub enum TableValue {
    /// No value. `None` and NaN convert to this.
    Missing,
    /// Text, which may spell a number or a date.
    Text(String),
    /// A whole number.
    Integer(i64),
    /// A floating-point number.
    Float(f64),
}

impl Tables {
    /// No tables.
    pub fn new() -> Tables {
        Tables::default()
    }

    /// The tables in some files, which are read when they are used.
    pub fn from_files(paths: impl IntoIterator<Item: Into<PathBuf>>) -> Tables {
        Tables(paths.into_iter().map(|path| TableInput::File(path.into())).collect())
    }

    /// Adds a CSV file, as a table named after it, or the tables of a SQLite database.
    pub fn add_file(&mut self, path: impl Into<PathBuf>) -> &mut Tables {
        self.0.push(TableInput::File(path.into()));
        self
    }

    /// Adds a column to a table in memory. Its first column makes the table.
    pub fn add_column(
        &mut self,
        table: &str,
        name: &str,
        values: impl IntoIterator<Item: Into<TableValue>>,
    ) -> &mut Tables {
        let mut column = Column::named(name);
        for value in values {
            match value.into() {
                TableValue::Missing => column.push("", &[]),
                TableValue::Text(text) => column.push(&text, &[]),
                TableValue::Integer(whole) => column.push(itoa::Buffer::new().format(whole), &[]),
                TableValue::Float(real) => {
                    column.push(&format!("{real:?}"), &[]);
                    column.mark_real();
                }
            }
        }
        let known = self.0.iter_mut().find_map(|input| match input {
            TableInput::Memory(known) if known.name == table => Some(known),
            _ => None,
        });
        match known {
            Some(known) => known.columns.push(column),
            None => self.0.push(TableInput::Memory(Table {
                name: table.into(),
                path: "<memory>".into(),
                lines: (1..=column.rows() as u32).collect(),
                columns: vec![column],
                ..Table::default()
            })),
        }
        self
    }
}

macro_rules! conversions {
    ($($from:ty => |$value:ident| $converted:expr;)*) => {$(
        impl From<$from> for TableValue {
            fn from($value: $from) -> TableValue {
                $converted
            }
        }
    )*};
}

conversions! {
    &str => |text| TableValue::Text(text.into());
    String => |text| TableValue::Text(text);
    bool => |truth| TableValue::Text(truth.to_string());
    i32 => |whole| TableValue::Integer(whole.into());
    i64 => |whole| TableValue::Integer(whole);
    f64 => |real| if real.is_nan() { TableValue::Missing } else { TableValue::Float(real) };
}

impl<T: Into<TableValue>> From<Option<T>> for TableValue {
    fn from(value: Option<T>) -> TableValue {
        value.map_or(TableValue::Missing, Into::into)
    }
}
