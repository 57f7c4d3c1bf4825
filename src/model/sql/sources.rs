//! The columns that a query uses, and a step for each table that reads them as the importer does.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::cells::SqlCellReader;
use super::conditions::{EXAMPLE, equalities};
use super::groups::{self, PathGroup};
use super::limits::MOST_NAME;
use super::{Dialect, MOST_TERMS};
use crate::tables::{ColumnKind, ColumnSet, Join, Schema, TableSchema, sql_name};

/// The tables that a join may have, less the examples.
const MOST_GROUPS: usize = 63;
/// The references to tables that get all their columns. Later ones get only those that they use.
const MOST_WHOLE: usize = 300;

/// How a query uses a column.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum ColumnUse {
    Shown,
    Joined,
    Tested,
}

type ColumnUses = BTreeSet<(usize, ColumnUse)>;

/// Whether some SQL reads a measure. It cannot then be part of one, as they are columns of one step.
pub fn reads_measure(sql: &str) -> bool {
    sql.contains(&format!("{EXAMPLE}.measure"))
}

/// The tables and columns that a query has used so far.
pub struct UsedColumns<'a> {
    schema: &'a Schema,
    pub dialect: Dialect,
    used: BTreeMap<usize, ColumnUses>,
    /// The aggregates that are columns of the examples, each with its narrowed SQL.
    measures: IndexMap<String, String>,
    /// The groups that measures read.
    pub groups: Vec<PathGroup>,
    /// The steps of each finished batch of measures, and of their groups.
    batches: Vec<Vec<String>>,
    /// The steps that have only some columns of a table.
    subsets: IndexSet<(usize, ColumnUses)>,
    references: usize,
}

impl<'a> UsedColumns<'a> {
    pub fn new(schema: &'a Schema, dialect: Dialect) -> UsedColumns<'a> {
        let (used, measures, groups, batches, subsets) = Default::default();
        UsedColumns { schema, dialect, used, measures, groups, batches, subsets, references: 0 }
    }

    /// A name for a step of the query, which hides none of the user's tables.
    pub fn step(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.schema.tables.iter().any(|table| table.name.eq_ignore_ascii_case(&name)) {
            name.push('_');
        }
        sql_name(&name)
    }

    fn name(&self, table: usize) -> String {
        match self.step(&format!("{} rows", self.schema.tables[table].name)) {
            name if name.len() <= MOST_NAME => name,
            _ => self.step(&format!("rows {table}")),
        }
    }

    /// The name of a table's rows, each of which has its number in `n`.
    pub fn table(&mut self, table: usize) -> String {
        self.used.entry(table).or_default();
        self.name(table)
    }

    /// How many more measures the examples can have. Two columns are for a row's number and its leaf.
    fn room(&self) -> usize {
        let TableSchema { fields, key, .. } = &self.schema.tables[self.schema.target.table];
        let joined = self.schema.joins.iter().map(|join| 2 * join.child.columns.len());
        let width = 2 + fields.len() + 2 * key.len() + joined.sum::<usize>() + self.measures.len();
        self.dialect.most_columns().saturating_sub(width)
    }

    /// Whether the examples can have another column for an aggregate over each of some joins.
    pub fn has_room_for<'j>(&self, joins: impl IntoIterator<Item = &'j String>) -> bool {
        let joins = joins.into_iter().collect_vec();
        let new = joins.iter().filter(|it| self.open_group(it, joins.len()).is_none());
        joins.len() <= self.room() && self.groups.len() + new.count() <= MOST_GROUPS
    }

    /// Whether the measures have used most of their room, so that later ones need a new batch.
    pub fn is_crowded(&self) -> bool {
        let room = self.room().max(self.dialect.most_columns() / 10);
        self.measures.len() > 2 * room || 3 * self.groups.len() > 2 * MOST_GROUPS
    }

    fn open_group(&self, joins: &str, wanted: usize) -> Option<usize> {
        self.groups.iter().position(|it| it.joins == joins && it.has_room_for(wanted))
    }

    /// The place of a group for an aggregate over the rows that some joins lead to.
    pub fn group(&mut self, joins: String) -> usize {
        self.open_group(&joins, 1).unwrap_or_else(|| {
            self.groups.push(PathGroup::new(self.dialect, self.groups.len(), joins));
            self.groups.len() - 1
        })
    }

    /// An aggregate that depends on the example alone, as a column that all its tests share.
    pub fn measure(&mut self, sql: String) -> String {
        let known = self.measures.get_index_of(&sql);
        if reads_measure(&sql) || known.is_none() && self.room() == 0 {
            return sql;
        }
        let at = known.unwrap_or_else(|| {
            let narrowed = self.narrowed(&sql);
            self.measures.insert_full(sql, narrowed).0
        });
        format!("{EXAMPLE}.measure{at}")
    }

    /// A test or a measure that reads tables through steps with just the columns that it needs.
    ///
    /// SQLite copies a step for each reference to it, so thousands to a wide one fill the memory.
    /// But each step reads its table again, so the first references share the whole one.
    pub fn narrowed(&mut self, sql: &str) -> String {
        let mut narrowed = sql.to_owned();
        if self.dialect != Dialect::Sqlite {
            return narrowed;
        }
        for (&table, used) in &self.used {
            let (whole, before) = (format!("{} AS ", self.name(table)), narrowed);
            let mut parts = before.split(&whole);
            narrowed = parts.next().unwrap_or_default().to_owned();
            for rest in parts {
                self.references += 1;
                if self.references <= MOST_WHOLE {
                    narrowed += &format!("{whole}{rest}");
                    continue;
                }
                let row = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
                let is_needed = |&(at, how): &(usize, ColumnUse)| {
                    sql.contains(&format!("{row}.{}", self.column_name(table, at, how)))
                };
                let needed: ColumnUses = used.iter().copied().filter(is_needed).collect();
                let at = self.subsets.insert_full((table, needed)).0;
                narrowed += &format!("{} AS {rest}", self.subset(at));
            }
        }
        narrowed
    }

    fn subset(&self, at: usize) -> String {
        self.step(&format!("columns {at}"))
    }

    fn batch(&self, at: usize) -> String {
        self.step(&format!("measures {at}"))
    }

    /// The name and the definition of each step that reads a table.
    fn readers(&self) -> Vec<(String, String)> {
        let whole = self.used.iter().map(|(&table, used)| (self.name(table), table, used));
        let subsets =
            self.subsets.iter().enumerate().map(|(at, it)| (self.subset(at), it.0, &it.1));
        let reader = |(name, table, used): (String, usize, &ColumnUses)| {
            let definition = self.definition(&name, table, used);
            (name, definition)
        };
        whole.chain(subsets).map(reader).collect()
    }

    /// The rows of the target's table under their alias, with the measures if some SQL reads any.
    pub fn examples(&mut self, sql: &str) -> String {
        let rows = self.table(self.schema.target.table);
        let name = if reads_measure(sql) { self.batch(self.batches.len()) } else { rows };
        format!("{name} AS {EXAMPLE}")
    }

    /// A `FROM` clause of one row, which names each of its steps and of some others that call a
    /// window function.
    pub fn windowed_steps(&self, others: &[String]) -> String {
        let windowed =
            self.batches.iter().flatten().chain(others).filter(|it| it.contains(" OVER ("));
        let names = windowed.filter_map(|it| Some(it.split_once(" AS ")?.0.to_owned()));
        let names = self.readers().into_iter().map(|it| it.0).chain(names);
        let selects = names.map(|name| format!("SELECT n FROM {name}")).collect_vec();
        let counted = |selects: &[String]| {
            format!("(SELECT count(*) FROM ({} LIMIT 0))", selects.join(" UNION ALL "))
        };
        selects.chunks(MOST_TERMS).map(counted).join(" CROSS JOIN ")
    }

    /// About how long a query is once SQLite has copied each step to wherever it is named.
    pub fn expanded_length(&self, query: &str) -> usize {
        let readers = self.readers();
        let copies = |sql: &str| -> usize {
            let lengths =
                readers.iter().map(|(name, step)| sql.matches(name.as_str()).count() * step.len());
            sql.len() + lengths.sum::<usize>()
        };
        let again = |(at, steps): (usize, &Vec<String>)| {
            copies(&steps.concat()) * query.matches(&self.batch(at)).count().saturating_sub(2)
        };
        copies(query) + self.batches.iter().enumerate().map(again).sum::<usize>()
    }

    fn kind(&self, table: usize, at: usize, how: ColumnUse) -> &'a ColumnKind {
        if how == ColumnUse::Tested {
            &self.schema.tables[table].fields[at].kind
        } else {
            &ColumnKind::Identifier
        }
    }

    fn uses(&self, table: usize) -> impl Iterator<Item = (usize, ColumnUse)> {
        self.used.get(&table).into_iter().flatten().copied().filter(|it| it.1 != ColumnUse::Shown)
    }

    /// The table and the place of each column that is read, and what it is read as.
    pub fn columns(&self) -> impl Iterator<Item = (usize, usize, &'a ColumnKind)> {
        self.used.keys().flat_map(move |&table| {
            self.uses(table).map(move |(at, how)| (table, at, self.kind(table, at, how)))
        })
    }

    /// All that is read of a row.
    pub fn read(&self, row: &str, table: usize) -> impl Iterator<Item = String> {
        self.uses(table).map(move |(at, how)| format!("{row}.{}", self.column_name(table, at, how)))
    }

    /// Whether the keys on both sides of a join are read.
    pub fn is_followed(&self, join: &Join) -> bool {
        [&join.child, &join.parent].into_iter().all(|ColumnSet { table, columns }| {
            columns.iter().all(|&at| self.uses(*table).contains(&(at, ColumnUse::Joined)))
        })
    }

    fn column_name(&self, table: usize, at: usize, how: ColumnUse) -> String {
        match (how, self.schema.tables[table].fields[at].predicate) {
            (ColumnUse::Tested, Some(name)) if name.as_str().len() <= MOST_NAME => {
                sql_name(name.as_str())
            }
            (ColumnUse::Tested, _) => format!("tested{at}"),
            (ColumnUse::Shown, _) => format!("cell{at}"),
            _ => format!("key{at}"),
        }
    }

    fn column(&mut self, row: &str, table: usize, at: usize, how: ColumnUse) -> String {
        self.used.entry(table).or_default().insert((at, how));
        format!("{row}.{}", self.column_name(table, at, how))
    }

    /// A row's value in a column that rules may test.
    pub fn value(&mut self, row: &str, table: usize, at: usize) -> String {
        self.column(row, table, at, ColumnUse::Tested)
    }

    /// A row's texts in the columns of a key.
    pub fn keys(&mut self, row: &str, table: usize, columns: &[usize]) -> Vec<String> {
        let key = ColumnSet { table, columns: columns.into() };
        self.joined(row, &key, &key)
    }

    /// A row's texts on one side of a join, which are compared as those of its parent's `key` are.
    pub fn joined(&mut self, row: &str, side: &ColumnSet, key: &ColumnSet) -> Vec<String> {
        let text = |(&at, &part)| {
            let text = self.column(row, side.table, at, ColumnUse::Joined);
            self.compared_as(&text, key.table, part)
        };
        side.columns.iter().zip(&key.columns).map(text).collect()
    }

    /// A text that is to be compared as the keys in a column are.
    pub fn compared_as(&self, text: &str, table: usize, at: usize) -> String {
        match self.dialect {
            _ if !self.schema.tables[table].fields[at].ignores_case => text.into(),
            Dialect::Sqlite => format!("{text} COLLATE NOCASE"),
            _ => self.dialect.lower(text),
        }
    }

    /// A row's number of children under a join.
    pub fn count(&mut self, row: &str, join: usize) -> String {
        let Join { child, parent, .. } = &self.schema.joins[join];
        let own = self.joined("c", child, parent);
        let theirs = self.joined(row, parent, parent);
        let (children, joined) = (self.table(child.table), equalities(&own, &theirs));
        format!("(SELECT count(*) FROM {children} AS c WHERE {joined})")
    }

    /// Each parent's number of children under a join, as `children`, and what joins that to a row.
    pub fn counts(&mut self, row: &str, join: usize, alias: &str) -> String {
        let Join { child, parent, .. } = &self.schema.joins[join];
        let own = self.joined("c", child, parent);
        let named = (0..).zip(&own).map(|(at, key)| format!("{key} AS k{at}")).join(", ");
        let (children, groups) = (self.table(child.table), own.join(", "));
        let counts = format!(
            "(SELECT {named}, count(*) AS children FROM {children} AS c GROUP BY {groups}) AS {alias}"
        );
        let own = (0..own.len()).map(|at| format!("{alias}.k{at}")).collect_vec();
        groups::join("LEFT JOIN", &counts, &equalities(&own, &self.joined(row, parent, parent)))
    }

    /// The result's columns that name an example, and a clause that drops blank rows.
    pub fn shown_key(&mut self, row: &str) -> (String, String) {
        let table = self.schema.target.table;
        let entity = &self.schema.tables[self.schema.target.table];
        let Some(first) = self.keys(row, table, &entity.key).into_iter().next() else {
            return (format!("{row}.n AS \"row\""), String::new());
        };
        let shown = |&at: &usize| {
            let name = sql_name(&entity.fields[at].name);
            format!("{} AS {name}", self.column(row, table, at, ColumnUse::Shown))
        };
        (entity.key.iter().map(shown).join(", "), format!("\nWHERE {first} IS NOT NULL"))
    }

    /// The step that defines each table's rows, and those of the measures.
    pub fn definitions(&self) -> Vec<String> {
        self.readers().into_iter().map(|it| it.1).chain(self.batches.concat()).collect()
    }

    /// Writes the steps of the measures so far, if there are any. Later tests start a new batch.
    pub fn finish_measures(&mut self) {
        let (measures, groups) = (take(&mut self.measures), take(&mut self.groups));
        if measures.is_empty() {
            return;
        }
        let examples = format!("{} AS {EXAMPLE}", self.name(self.schema.target.table));
        let (batch, mut from, mut steps) = (self.batches.len(), examples.clone(), Vec::new());
        for (at, group) in groups.iter().enumerate() {
            let names =
                ["path", "scales", "group"].map(|it| self.step(&format!("{it} {batch}.{at}")));
            steps.extend(group.steps(&examples, &names).iter().map(|it| self.narrowed(it)));
            let on = format!("{}.n = {EXAMPLE}.n", group.alias);
            from += &groups::join("LEFT JOIN", &format!("{} AS {}", names[2], group.alias), &on);
        }
        let column = |(at, sql)| format!(",\n    {sql} AS measure{at}");
        let columns = measures.values().enumerate().map(column).format("");
        steps.push(self.dialect.step(&self.batch(batch), &format!("{EXAMPLE}.*{columns}"), &from));
        self.batches.push(steps);
    }

    fn definition(&self, name: &str, table: usize, used: &ColumnUses) -> String {
        let (entity, mut cleaned, mut values) =
            (&self.schema.tables[table], String::new(), String::new());
        for &(at, how) in used {
            // With the table's name, a column that is not there is an error, and not a string.
            let cell = format!("t.{}", sql_name(&entity.fields[at].name));
            let reader =
                SqlCellReader { kind: self.kind(table, at, how), missing: &self.schema.missing };
            let name = self.column_name(table, at, how);
            let [first, second] = match (how, format!("t.{name}")) {
                (ColumnUse::Shown, inner) => [cell, inner],
                (_, inner) => {
                    let place = self.schema.label(&ColumnSet { table, columns: vec![at] });
                    reader.read(self.dialect, &place, &cell, &inner)
                }
            };
            cleaned += &format!(",\n      {first} AS {name}");
            values += &format!(",\n    {second} AS {name}");
        }
        let from = format!(
            "(\n    SELECT row_number() OVER () AS n{cleaned}\n    FROM {} AS t{}) AS t",
            sql_name(&entity.name),
            if self.dialect == Dialect::Sqlite { " NOT INDEXED" } else { "" }
        );
        self.dialect.step(name, &format!("n{values}"), &from)
    }
}
