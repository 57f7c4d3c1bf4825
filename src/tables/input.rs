//! The tables that a user gives, in files or in memory.

use std::fmt::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use super::row_index;
use super::table::{Column, Table, cleaned};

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
    Memory(Arc<Table>),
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

/// What a column in memory is known to hold. A column of any type may be a key, or be joined on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum ValueType {
    /// Text. It may spell dates, or numbers in a form such as `$5`, but bare digits are labels.
    Text,
    /// Whole numbers. They are amounts, unless their column's name says otherwise, as `zip` does.
    Integer,
    /// Amounts. If all are whole and some are missing they count as integers, as pandas stores those so.
    Number,
    /// Values that are tested for equality, each as it is spelt.
    Category,
    /// Dates or moments, as ISO 8601 writes them.
    Date,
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
        self.add(table, filled(Column::named(name), values))
    }

    /// Like [`Tables::add_column`], for values whose type is known. It is not guessed again.
    pub fn add_typed_column(
        &mut self,
        table: &str,
        name: &str,
        value_type: ValueType,
        values: impl IntoIterator<Item: Into<TableValue>>,
    ) -> &mut Tables {
        let mut column = Column::named(name);
        column.value_type = Some(value_type);
        self.add(table, filled(column, values))
    }

    /// The number of rows of a table in memory.
    pub fn rows(&self, table: &str) -> Option<usize> {
        self.in_memory().find(|it| it.name == table).map(|it| it.rows())
    }

    /// These tables and some others in memory. A table that both have gets the columns and the rows
    /// of the other, and then those of its own rows that are not the same as one of them.
    ///
    /// A table that only the others have is taken to be partial: rows may refer to keys that it lacks.
    pub fn with_rows(&self, others: &Tables) -> Tables {
        let mut all = self.clone();
        for rows in others.in_memory() {
            match all.find(&rows.name) {
                Some(known) => *known = row_index::united(rows, known).into(),
                None => all.0.push(TableInput::Memory(
                    Table { is_partial: true, ..Table::clone(rows) }.into(),
                )),
            }
        }
        all
    }

    fn in_memory(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.0.iter().filter_map(|it| if let TableInput::Memory(it) = it { Some(it) } else { None })
    }

    fn find(&mut self, table: &str) -> Option<&mut Arc<Table>> {
        self.0.iter_mut().find_map(|input| match input {
            TableInput::Memory(known) if known.name == table => Some(known),
            _ => None,
        })
    }

    fn add(&mut self, table: &str, column: Column) -> &mut Tables {
        match self.find(table) {
            Some(known) => Arc::make_mut(known).columns.push(column),
            None => self.0.push(TableInput::Memory(Arc::new(Table {
                name: table.into(),
                path: "<memory>".into(),
                lines: (1..=column.rows() as u32).collect(),
                columns: vec![column],
                ..Table::default()
            }))),
        }
        self
    }
}

fn filled(mut column: Column, values: impl IntoIterator<Item: Into<TableValue>>) -> Column {
    let is_number = matches!(column.value_type, Some(ValueType::Integer | ValueType::Number));
    let mut buffer = String::new();
    for value in values.into_iter().map(Into::into) {
        buffer.clear();
        _ = write!(buffer, "{value}");
        column.push(&buffer, &[]);
        if is_number || matches!(value, TableValue::Float(_)) {
            column.mark_real();
        }
    }
    column
}

/// The text that names it in keys, categories and classes.
impl fmt::Display for TableValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TableValue::Missing => Ok(()),
            TableValue::Text(text) => f.write_str(cleaned(text)),
            TableValue::Integer(whole) => f.write_str(itoa::Buffer::new().format(*whole)),
            TableValue::Float(real) => f.write_str(cleaned(&format!("{real:?}"))),
        }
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
