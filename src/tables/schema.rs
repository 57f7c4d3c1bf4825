//! What the importer chose: enough to read other tables in the same way, or to query them in SQL.

use itertools::Itertools;

use super::categories::Categories;
use super::drift::StatsByPredicate;
use super::time::RowTime;
use super::{DateFormat, DateScale, Decimal};
use crate::options::Choice;
use crate::term::{Atom, Functor};

/// How the numbers or the dates of a column are written.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct ValueFormat<T> {
    /// The decimal mark or the order of a date's parts, if anything has shown it.
    pub choice: Option<T>,
    /// Whether numbers are bare, or dates are as in ISO 8601.
    pub is_plain: bool,
}

/// What a column holds.
#[derive(Clone, PartialEq, Debug)]
pub enum ColumnKind {
    /// Values that are tested for equality.
    Category(Categories),
    /// Amounts.
    Number(ValueFormat<Decimal>),
    /// Dates, perhaps with times.
    Date(DateFormat),
    /// Names of things.
    Identifier,
    /// Free text.
    Text,
    /// The target under another name.
    Copy,
    /// Something else that gives the target away.
    Leak,
    /// Nothing, or nothing that the user wants.
    Ignored,
}

/// A column.
#[derive(Clone, PartialEq, Debug)]
pub struct ColumnSchema {
    /// Its name in its table.
    pub name: String,
    /// What it holds.
    pub kind: ColumnKind,
    /// The predicate from a row to its value, if rules may test that.
    pub predicate: Option<Atom>,
    /// Whether a join to it ignores the case of ASCII letters.
    pub ignores_case: bool,
}

/// A table.
#[derive(Clone, PartialEq, Debug)]
pub struct TableSchema {
    /// Its name in its database, or that of its file.
    pub name: String,
    /// The columns that name a row. With none, rows are numbered from 1.
    pub key: Vec<usize>,
    /// Its columns.
    pub fields: Vec<ColumnSchema>,
    /// When its rows became known.
    pub time: RowTime,
}

/// Some columns of a table.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ColumnSet {
    /// The table's place in the schema.
    pub table: usize,
    /// The places of the columns in it.
    pub columns: Vec<usize>,
}

/// Columns that refer to at most one row each.
#[derive(Clone, PartialEq, Debug)]
pub struct Join {
    /// The columns that refer.
    pub child: ColumnSet,
    /// Those that they refer to.
    pub parent: ColumnSet,
    /// The predicate from a child's row to its parent's.
    pub predicate: Atom,
    /// The predicate from a parent's row to its number of children.
    pub count: Atom,
}

/// The column that is predicted.
#[derive(Clone, PartialEq, Debug)]
pub struct TargetColumn {
    /// Its table's place in the schema.
    pub table: usize,
    /// Its place in that table.
    pub column: usize,
    /// The name of the examples.
    pub predicate: Atom,
    /// Of two classes, that of the positive examples and that of the negative ones.
    pub signs: Option<[String; 2]>,
    /// How long after its as-of a label is known.
    pub horizon: Option<f64>,
    /// Whether the as-of is a year.
    pub counts_years: bool,
}

/// The tables of a task.
#[derive(Clone, PartialEq, Debug)]
pub struct Schema {
    /// The target's table, and those that joins lead to.
    pub tables: Vec<TableSchema>,
    /// The joins.
    pub joins: Vec<Join>,
    /// What is predicted.
    pub target: TargetColumn,
    /// The texts that stand for an empty cell.
    pub missing: Vec<String>,
    /// What each predicate's facts were like. An older task has no such figures.
    pub summaries: StatsByPredicate,
}

/// What a predicate of the background says of a row.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Relation {
    /// Its value in a column, given as a table and a place in that.
    Value(usize, usize),
    /// Its parent under a join.
    Parent(usize),
    /// Its number of children under a join.
    Count(usize),
    /// The time from its value in a column to the as-of.
    Age(usize, usize),
}

impl<T: Choice> ValueFormat<T> {
    /// The choice as its option spells it.
    pub fn word(&self) -> Option<String> {
        Some(self.choice?.name().into())
    }
}

impl ColumnKind {
    /// The kind, in a word.
    pub fn word(&self) -> &'static str {
        match self {
            ColumnKind::Category(_) => "category",
            ColumnKind::Number(_) => "number",
            ColumnKind::Date(_) => "date",
            ColumnKind::Identifier => "identifier",
            ColumnKind::Text => "text",
            ColumnKind::Copy => "copy",
            ColumnKind::Leak => "leak",
            ColumnKind::Ignored => "ignored",
        }
    }

    /// The scale of its numbers, if it holds dates.
    pub fn date_scale(&self) -> Option<DateScale> {
        if let ColumnKind::Date(format) = self { Some(format.scale) } else { None }
    }

    /// Puts its numbers on a scale, if it holds dates.
    pub fn set_date_scale(&mut self, scale: DateScale) {
        if let ColumnKind::Date(format) = self {
            format.scale = scale;
        }
    }

    /// Whether rules may test its values.
    pub fn is_tested(&self) -> bool {
        matches!(self, ColumnKind::Category(_) | ColumnKind::Number(_) | ColumnKind::Date(_))
    }
}

impl TableSchema {
    /// The names of some columns.
    pub fn names(&self, columns: &[usize]) -> impl Iterator<Item = &str> {
        columns.iter().map(|&at| &*self.fields[at].name)
    }
}

impl Schema {
    /// The predicates whose values are dates. Each is also the type of its values.
    pub fn dates(&self) -> impl Iterator<Item = Atom> {
        let fields = self.tables.iter().flat_map(|table| &table.fields);
        fields.filter(|it| matches!(it.kind, ColumnKind::Date(_))).filter_map(|it| it.predicate)
    }

    /// The scale that all the dates are on, if there are any.
    pub fn date_scale(&self) -> Option<DateScale> {
        self.tables.iter().flat_map(|table| &table.fields).find_map(|it| it.kind.date_scale())
    }

    /// The target's column.
    pub fn predicted(&self) -> &ColumnSchema {
        &self.tables[self.target.table].fields[self.target.column]
    }

    /// `table.column`, or `table.first,second`, as options name them.
    pub fn label(&self, ColumnSet { table, columns }: &ColumnSet) -> String {
        let table = &self.tables[*table];
        format!("{}.{}", table.name, table.names(columns).join(","))
    }

    /// Whether a column is in its table's key or in a join.
    pub fn is_linked(&self, table: usize, at: usize) -> bool {
        let mut sides = self.joins.iter().flat_map(|it| [&it.child, &it.parent]);
        self.tables[table].key.contains(&at)
            || sides.any(|it| it.table == table && it.columns.contains(&at))
    }

    /// The table whose rows a relation is about.
    pub fn subject(&self, relation: Relation) -> usize {
        match relation {
            Relation::Value(table, _) | Relation::Age(table, _) => table,
            Relation::Parent(at) => self.joins[at].child.table,
            Relation::Count(at) => self.joins[at].parent.table,
        }
    }

    /// The predicates of the background, all of which have two arguments.
    pub fn relations(&self) -> impl Iterator<Item = (Functor, Relation)> {
        let values = self.tables.iter().enumerate().flat_map(|(table, entity)| {
            let places = 0..entity.fields.len();
            places.flat_map(move |at| [Relation::Value(table, at), Relation::Age(table, at)])
        });
        let joins =
            (0..self.joins.len()).flat_map(|at| [Relation::Parent(at), Relation::Count(at)]);
        values.chain(joins).filter_map(|it| Some((Functor::new(self.predicate(it)?, 2), it)))
    }
}
