//! Tables that are read once, and then give each batch of the target's rows just the rows that it reaches.
//!
//! A batch is then predicted as any small database is, in a time that does not grow with the tables.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::linking::unpadded;
use super::new_tables::{self, TableReader};
use super::row_index::{RowIndex, fingerprint};
use super::schema::{ColumnKind, ColumnSet, Schema};
use super::table::{Table, TableOrigin};
use super::{Constants, Error, Hop, NewTables, ReadOptions, Result, Tables, names, read};
use crate::term::Functor;

/// Tables under a schema, with indexes for their joins.
pub struct LoadedTables {
    reader: TableReader,
    /// The target's table has the rows that are known besides a batch's, which may be none.
    tables: Vec<Table>,
    /// For each hop that is taken, the rows that it leads to.
    indexes: HashMap<Hop, RowIndex>,
    /// The ways to all the rows that are read, besides their ancestors. With none, any row may be.
    routes: Option<Vec<Vec<Hop>>>,
    /// The columns that show a batch's row to be one of the known ones, and their index.
    identity: (Vec<usize>, RowIndex),
}

/// The columns that a hop leads from, and those that it leads to.
fn sides(hop: Hop, schema: &Schema) -> [&ColumnSet; 2] {
    let join = &schema.joins[hop.join];
    if hop.is_down { [&join.parent, &join.child] } else { [&join.child, &join.parent] }
}

impl LoadedTables {
    /// Reads what the predicates that are `called` need, and gives what is worth saying about it.
    pub fn read(
        schema: &Schema,
        given: &Tables,
        reading: &ReadOptions,
        called: &dyn Fn(Functor) -> bool,
        routes: Option<Vec<Vec<Hop>>>,
    ) -> Result<(LoadedTables, Vec<String>)> {
        let (mut reader, target) =
            (TableReader::new(schema, reading, called, false), schema.target.table);
        let (mut given, mut notes) = reader.read(given)?;
        let name = &schema.tables[target].name;
        // A table that only has columns like the target's is some other table.
        given[target].take_if(|it| names::find(name, [&*it.name].into_iter()).is_none());
        let mut hops = routes.iter().flatten().flatten();
        if given[target].is_none() && hops.any(|hop| hop.end(schema) == target) {
            notes.push(format!(
                "other rows of {name} are read, but the tables have no {name}, so each row sees only those that are given with it"
            ));
        }
        let mut tables = Vec::new();
        for (at, table) in given.into_iter().enumerate() {
            let mut table = match table {
                None if at == target => {
                    new_tables::aligned(&schema.tables[at], &[], Table::default())?
                }
                table => reader.fit(at, table)?,
            };
            // A row with no key keeps its number in any batch.
            (table.source, table.lines) =
                (TableOrigin::Database, (1..=table.rows() as u32).collect());
            tables.push(table);
            let fields = reader.schema.tables[at].fields.iter_mut().zip(&reader.needs[at]);
            for (place, (field, is_needed)) in fields.enumerate() {
                // The schema is copied for each batch, and categories are most of it.
                if let (ColumnKind::Category(categories), false) = (&mut field.kind, is_needed)
                    && !schema.is_target(at, place)
                {
                    categories.0.clear();
                }
            }
        }
        let routes = routes.map(|it| [it, schema.summarised_routes(called)].concat());
        let routes = routes.map(|it| it.into_iter().unique().collect_vec());
        let ups = (0..schema.joins.len()).filter(|&join| routes.is_some() && reader.follows(join));
        let hops = ups.map(|join| Hop { join, is_down: false });
        let index = |hop: Hop| {
            let [_, to] = sides(hop, schema);
            (hop, RowIndex::new(&tables[to.table], &to.columns))
        };
        let indexes =
            hops.chain(routes.iter().flatten().flatten().copied()).unique().map(index).collect();
        let mut columns = schema.tables[target].key.clone();
        if columns.is_empty() {
            columns.extend(batch_needs(&reader).into_iter().positions(|it| it));
        }
        let identity = RowIndex::new(&tables[target], &columns);
        Ok((LoadedTables { reader, tables, indexes, routes, identity: (columns, identity) }, notes))
    }

    /// A batch of the target's rows with all the rows that they reach, and the size of the batch.
    ///
    /// Its rows come first in their table. Each replaces the known row with its key, but keeps that
    /// one's label for others to read.
    pub fn with_rows(
        &self,
        given: &Tables,
        called: &dyn Fn(Functor) -> bool,
        kept: Option<&Constants>,
    ) -> Result<(NewTables, usize)> {
        let TableReader { schema, reading, .. } = &self.reader;
        let (target, label) = (schema.target.table, schema.target.column);
        let (entity, known) = (&schema.tables[target], &self.tables[target]);
        let (given, notes) = read::tables(given, reading)?;
        let unfit = |_| Error(format!("expected one table, with rows of {}", entity.name));
        let rows = given.into_iter().exactly_one().map_err(unfit)?;
        let mut rows = new_tables::aligned(entity, &batch_needs(&self.reader), rows)?;
        let (size, (columns, index)) = (rows.rows(), &self.identity);
        let twins = index.twins((known, columns), (&rows, columns));
        let mut new = (0..size).filter(|&row| twins[row].is_none() && !entity.key.is_empty());
        new.try_for_each(|row| self.refuse_other_zeros(&rows, row))?;
        let labels = twins.iter().map(|twin| known.columns[label].text((*twin)? as usize));
        rows.columns[label] = known.columns[label].emptied();
        labels.for_each(|text| rows.columns[label].push(text.unwrap_or_default(), &[]));

        let mut reached = Batch::new(self, &rows, twins.into_iter().flatten().collect()).reached();
        let others = std::mem::take(&mut reached[target]);
        for (column, known) in rows.columns.iter_mut().zip(&known.columns) {
            column.extend(known, others.iter().copied());
        }
        if !others.is_empty() {
            rows.source = TableOrigin::Database;
            rows.lines =
                (1..=size as u32).chain(others.iter().map(|row| size as u32 + row + 1)).collect();
        }
        rows.is_partial = known.rows() == 0;
        let mut schema = schema.clone();
        new_tables::settle(&mut schema.tables[target], &rows, reading, true)?;
        let mut tables =
            self.tables.iter().zip(reached).map(|(it, rows)| it.selected(&rows)).collect_vec();
        let is_example = (0..rows.rows()).map(|row| row < size).collect();
        tables[target] = rows;
        let new = self.reader.join(schema, tables, notes, kept)?;
        Ok((NewTables { summaries: new.database.summaries(is_example, called), ..new }, size))
    }

    /// A key that differs from a known one only by its zeros would be taken for a new row's.
    fn refuse_other_zeros(&self, rows: &Table, row: usize) -> Result<()> {
        let (known, (columns, index)) =
            (&self.tables[self.reader.schema.target.table], &self.identity);
        for near in index.rows(fingerprint(rows, columns, row as u32)) {
            for &at in columns {
                if let (Some(own), Some(its)) =
                    (rows.columns[at].text(row), known.columns[at].text(near as usize))
                    && own != its
                    && unpadded(own).is_some_and(|it| unpadded(its) == Some(it))
                {
                    let key = known.label(&[at]);
                    return Err(Error(format!(
                        "{own:?} is not in {key}, which has {its:?}; write both with the same leading zeros"
                    )));
                }
            }
        }
        Ok(())
    }
}

/// Whether each column of a batch has to be read. Its labels never are.
fn batch_needs(reader: &TableReader) -> Vec<bool> {
    let mut needs = reader.needs[reader.schema.target.table].clone();
    needs[reader.schema.target.column] = false;
    needs
}

/// Some rows of the target's table. They are numbered after the known rows of that table.
struct Batch<'a> {
    loaded: &'a LoadedTables,
    rows: &'a Table,
    /// The number of its first row.
    first: u32,
    /// The known rows that it replaces.
    replaced: HashSet<u32>,
    /// For each hop to the target's table, the batch's rows that it leads to.
    indexes: HashMap<Hop, RowIndex>,
}

impl<'a> Batch<'a> {
    fn new(loaded: &'a LoadedTables, rows: &'a Table, replaced: HashSet<u32>) -> Batch<'a> {
        let schema = &loaded.reader.schema;
        let hops = loaded.indexes.keys().filter(|hop| hop.end(schema) == schema.target.table);
        let indexes =
            hops.map(|&hop| (hop, RowIndex::new(rows, &sides(hop, schema)[1].columns))).collect();
        let first = loaded.tables[schema.target.table].rows() as u32;
        Batch { loaded, rows, first, replaced, indexes }
    }

    /// The rows that a hop leads to from some rows.
    fn follow(&self, hop: Hop, rows: &[u32]) -> Vec<u32> {
        let schema = &self.loaded.reader.schema;
        let [from, to] = sides(hop, schema);
        let fingerprint = |&row: &u32| match row.checked_sub(self.first) {
            Some(own) if from.table == schema.target.table => {
                fingerprint(self.rows, &from.columns, own)
            }
            _ => fingerprint(&self.loaded.tables[from.table], &from.columns, row),
        };
        let (known, own) = (&self.loaded.indexes[&hop], self.indexes.get(&hop));
        let is_kept = |row: &u32| to.table != schema.target.table || !self.replaced.contains(row);
        let found = |fingerprint| {
            let own = own.into_iter().flat_map(move |it| it.rows(fingerprint));
            known.rows(fingerprint).filter(is_kept).chain(own.map(|row| self.first + row))
        };
        rows.iter().map(fingerprint).dedup().sorted_unstable().dedup().flat_map(found).collect()
    }

    /// The rows of each loaded table that it reaches, in order.
    fn reached(&self) -> Vec<Vec<u32>> {
        let LoadedTables { reader, tables, routes, .. } = self.loaded;
        let mut reached = match routes {
            Some(routes) => self.with_ancestors(self.along(routes)),
            None => tables.iter().map(|table| (0..table.rows() as u32).collect()).collect(),
        };
        let target = &mut reached[reader.schema.target.table];
        target.retain(|row| *row < self.first && !self.replaced.contains(row));
        reached
    }

    /// The rows on some routes, each lot with its table.
    fn along(&self, routes: &[Vec<Hop>]) -> Vec<(usize, Vec<u32>)> {
        let schema = &self.loaded.reader.schema;
        let own = (self.first..self.first + self.rows.rows() as u32).collect_vec();
        let mut ends = HashMap::from_iter([(&[][..], (schema.target.table, own))]);
        for start in routes.iter().flat_map(|it| (1..=it.len()).map(|hops| &it[..hops])).unique() {
            let (&hop, before) = start.split_last().expect("it has a hop");
            ends.insert(start, (hop.end(schema), self.follow(hop, &ends[before].1)));
        }
        ends.into_values().collect()
    }

    /// For each table, some rows and their ancestors, in order.
    fn with_ancestors(&self, mut waiting: Vec<(usize, Vec<u32>)>) -> Vec<Vec<u32>> {
        let LoadedTables { reader, tables, indexes, .. } = self.loaded;
        let mut found = vec![HashSet::default(); tables.len()];
        while let Some((table, mut rows)) = waiting.pop() {
            rows.retain(|&row| found[table].insert(row));
            let leads_up =
                |hop: &&Hop| !hop.is_down && sides(**hop, &reader.schema)[0].table == table;
            for &hop in indexes.keys().filter(leads_up).filter(|_| !rows.is_empty()) {
                waiting.push((hop.end(&reader.schema), self.follow(hop, &rows)));
            }
        }
        found.into_iter().map(|rows| rows.into_iter().sorted_unstable().collect()).collect()
    }
}
