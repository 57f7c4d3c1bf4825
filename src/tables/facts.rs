//! Tables as facts: a predicate for each column that rules may test, and two for each join.
//!
//! An empty cell has no fact, so it matches no test.

use rayon::prelude::*;

use super::formats::Convention;
use super::schema::{ColumnKind, Relation, Schema, TableSchema};
use super::table::{Column, Links, Table, TableOrigin};
use super::{Decimal, numbers};
use crate::term::{Atom, Cell, Heap, Value};

/// A whole number below this fits a cell, and a float holds it exactly.
const LARGEST_WHOLE: f64 = 1e14;

/// The integer that is written just as a name is. `007` is none.
pub fn integer(text: &str) -> Option<Value> {
    let whole = text.parse::<i64>().ok().filter(|&it| itoa::Buffer::new().format(it) == text);
    whole.and_then(Cell::small_int).map(Value::of_immediate)
}

/// The term for a name: an integer, or else an atom.
pub fn constant(text: &str) -> Value {
    integer(text).unwrap_or_else(|| Atom::new(text).into())
}

pub fn number(value: f64) -> Value {
    let is_whole = value.fract() == 0.0 && value.abs() < LARGEST_WHOLE;
    let whole = Cell::small_int(value as i64).filter(|_| is_whole);
    Value::of_immediate(whole.unwrap_or(Cell::float(value)))
}

/// The term for each code, given what reads a code's text.
fn amounts(
    column: &Column,
    read: impl Fn(usize, &str) -> Option<f64> + Sync,
) -> Vec<Option<Value>> {
    let value = |code| read(code, &column.texts[code]).map(number);
    (0..column.texts.len()).into_par_iter().with_min_len(1 << 12).map(value).collect()
}

/// The term for each code of a column.
pub fn values(column: &Column, kind: &ColumnKind) -> Vec<Option<Value>> {
    match *kind {
        ColumnKind::Number(format) => amounts(column, |code, text| {
            numbers::parse(text, format.choice.unwrap_or(Decimal::Point).at(column, code))
        }),
        ColumnKind::Date(format) => amounts(column, |_, text| format.value(text)),
        ColumnKind::Category(ref categories) => {
            let name = categories.namer();
            column.distinct().map(|text| Some(constant(&name(text)))).collect()
        }
        _ => column.distinct().map(|text| Some(constant(text))).collect(),
    }
}

/// The term for each row of a column.
pub fn cells(table: &Table, at: usize, kind: &ColumnKind) -> Vec<Option<Value>> {
    let (column, values) = (&table.columns[at], values(&table.columns[at], kind));
    (0..table.rows()).map(|row| values[column.code(row)?]).collect()
}

/// Tables whose columns are in the places that a schema gives them.
pub struct Database {
    pub schema: Schema,
    pub tables: Vec<Table>,
    /// Those of each join.
    pub links: Vec<Links>,
    /// The term for each row of each table.
    keys: Vec<Vec<Value>>,
}

/// A row of the target's table.
#[derive(Clone, Copy, Debug)]
pub struct TargetRow {
    /// The term that names it.
    pub key: Value,
    /// Its value in the target's column, unless that is empty or absent.
    pub label: Option<Value>,
}

impl Schema {
    /// Whether a table's rows are named by their key in facts. Else they are numbered.
    ///
    /// A list is slow to read, so a composite key is kept only where a model may name a row, as it
    /// may a parent, or where predictions show it. A row's number would change with the rows' order.
    pub fn is_keyed(&self, table: usize) -> bool {
        let width = self.tables[table].key.len();
        let is_parent = self.joins.iter().any(|join| join.parent.table == table);
        width == 1 || width > 1 && (table == self.target.table || is_parent)
    }

    /// A model's class as the target's column has it, given the model's names for the signs.
    pub fn class(&self, class: Value, signs: [Value; 2]) -> Value {
        let mut named = signs.into_iter().zip(self.target.signs.iter().flatten());
        named.find(|it| it.0 == class).map_or(class, |it| constant(it.1))
    }
}

fn keys(table: &Table, TableSchema { key, .. }: &TableSchema, is_keyed: bool) -> Vec<Value> {
    let parts: Vec<_> = key
        .iter()
        .filter(|_| is_keyed)
        .map(|&at| cells(table, at, &ColumnKind::Identifier))
        .collect();
    let mut heap = Heap::default();
    let name = |row: usize| match &parts[..] {
        [] if table.source == TableOrigin::Database => Some(number(table.lines[row].into())),
        [] => Some(number(row as f64 + 1.0)),
        [only] => only[row],
        _ => {
            heap.truncate(0);
            let items: Option<Vec<Cell>> =
                parts.iter().map(|part| part[row]?.immediate()).collect();
            let list = heap.list(&items?);
            Value::of(heap.term(list))
        }
    };
    (0..table.rows()).map(name).collect::<Option<_>>().expect("a key is checked to be filled")
}

impl Database {
    pub fn new(schema: Schema, tables: Vec<Table>, links: Vec<Links>) -> Database {
        let keys = |(at, table)| keys(table, &schema.tables[at], schema.is_keyed(at));
        Database { keys: tables.par_iter().enumerate().map(keys).collect(), schema, tables, links }
    }

    /// What a relation says of each row of its table.
    pub fn values(&self, relation: Relation) -> Vec<Option<Value>> {
        match relation {
            Relation::Value(table, at) => {
                cells(&self.tables[table], at, &self.schema.tables[table].fields[at].kind)
            }
            Relation::Age(..) => unreachable!("an age depends on the example"),
            Relation::Parent(at) => {
                let keys = &self.keys[self.schema.joins[at].parent.table];
                self.links[at].iter().map(|link| link.map(|row| keys[row as usize])).collect()
            }
            Relation::Count(at) => {
                let mut counts = vec![0u32; self.keys[self.schema.subject(relation)].len()];
                self.links[at].iter().flatten().for_each(|&row| counts[row as usize] += 1);
                counts.into_iter().map(|count| Some(number(count.into()))).collect()
            }
        }
    }

    /// The arguments of a predicate's facts.
    pub fn facts(&self, relation: Relation) -> Vec<[Value; 2]> {
        let rows = self.keys[self.schema.subject(relation)].iter().zip(self.values(relation));
        rows.filter_map(|(&key, value)| Some([key, value?])).collect()
    }

    /// The rows of the target's table.
    pub fn rows(&self) -> Vec<TargetRow> {
        let (table, at) = (self.schema.target.table, self.schema.target.column);
        let labels = cells(&self.tables[table], at, &self.schema.predicted().kind);
        self.keys[table].iter().zip(labels).map(|(&key, label)| TargetRow { key, label }).collect()
    }
}
