//! New tables, read under the schema of the tables that a model was learnt from.

use foldhash::HashSet;
use itertools::Itertools;

use super::facts::{self, Database};
use super::formats::{self, SurveyedColumn};
use super::schema::{ColumnKind, ColumnSchema, Relation, Schema, TableSchema};
use super::stand_ins::{Constants, StandIns};
use super::table::{Column, Table};
use super::{Error, ReadOptions, Result, StatsByPredicate, Tables, linking, names, read};
use crate::term::Functor;

/// Tables that take the place of a task's.
pub struct NewTables {
    /// The tables, with blanks for the columns that were not needed.
    pub database: Database,
    /// What the facts that were read are like.
    pub summaries: StatsByPredicate,
    /// The real names of its stand-ins.
    pub stand_ins: StandIns,
    /// What was left out or looked wrong.
    pub notes: Vec<String>,
}

/// For each table of a schema, whether each column has to be read.
fn needs(schema: &Schema, relations: &[(Functor, Relation)], is_labelled: bool) -> Vec<Vec<bool>> {
    let mut needs = schema.tables.iter().map(|table| vec![false; table.fields.len()]).collect_vec();
    let mut need =
        |table: usize, columns: &[usize]| columns.iter().for_each(|&at| needs[table][at] = true);
    need(schema.target.table, &schema.tables[schema.target.table].key);
    if is_labelled {
        need(schema.target.table, &[schema.target.column]);
    }
    for &(_, relation) in relations {
        match relation {
            Relation::Value(table, at) | Relation::Age(table, at) => need(table, &[at]),
            Relation::Parent(at) | Relation::Count(at) => {
                let join = &schema.joins[at];
                [&join.child, &join.parent].iter().for_each(|side| need(side.table, &side.columns));
                if let Relation::Parent(_) = relation {
                    // A model may name a parent by its key.
                    need(join.parent.table, &schema.tables[join.parent.table].key);
                }
            }
        }
    }
    needs
}

/// For each table of the schema, the one with its name, or else the one with most of its columns.
fn matched(schema: &Schema, tables: Vec<Table>, notes: &mut Vec<String>) -> Vec<Option<Table>> {
    let by_name = |it: &TableSchema| names::find(&it.name, tables.iter().map(|table| &*table.name));
    let mut places: Vec<Option<usize>> = schema.tables.iter().map(by_name).collect();
    let likeness = |(entity, table): (usize, usize)| {
        let fields = &schema.tables[entity].fields;
        let shared = fields.iter().filter(|it| tables[table].find(&it.name).is_some()).count();
        (2 * shared >= fields.len().min(tables[table].columns.len() + 1))
            .then_some((shared, entity, table))
    };
    let pairs = (0..places.len()).cartesian_product(0..tables.len());
    for (_, entity, table) in pairs.filter_map(likeness).sorted_by_key(|it| std::cmp::Reverse(it.0))
    {
        if places[entity].is_none() && !places.contains(&Some(table)) {
            places[entity] = Some(table);
        }
    }
    let mut tables: Vec<Option<Table>> = tables.into_iter().map(Some).collect();
    let found = places.into_iter().map(|place| tables[place?].take()).collect();
    let unused =
        tables.iter().flatten().filter(|table| table.source != super::table::TableOrigin::Database);
    notes.extend(unused.map(|it| {
        format!("{} is none of the model's tables, so it is left out", it.path.display())
    }));
    found
}

/// A table with the schema's columns in the schema's order. Those that are not needed are blank.
pub(super) fn aligned(entity: &TableSchema, needs: &[bool], mut table: Table) -> Result<Table> {
    let places = entity.fields.iter().map(|field| table.find(&field.name)).collect_vec();
    if let Some(at) = (0..needs.len()).find(|&at| needs[at] && places[at].is_none()) {
        return Err(Error(format!(
            "{}: {} has no column {}, which is needed; its columns are {}",
            table.path.display(),
            table.name,
            entity.fields[at].name,
            table.columns.iter().map(|column| &column.name).join(", ")
        )));
    }
    let mut needed =
        places.iter().zip(needs).filter_map(|(place, &is_needed)| place.filter(|_| is_needed));
    needed.try_for_each(|place| table.check_text(place))?;
    let (mut given, rows) = (std::mem::take(&mut table.columns), table.rows());
    table.columns.extend(places.into_iter().enumerate().map(|(at, place)| {
        let is_shown = |place: usize| entity.key.contains(&at) && given[place].undecoded.is_none();
        match place.filter(|&place| needs[at] || is_shown(place)) {
            Some(place) => std::mem::replace(&mut given[place], Column::blank(rows)),
            None => Column::blank(rows),
        }
    }));
    table
        .columns
        .iter_mut()
        .zip(&entity.fields)
        .for_each(|it| it.0.ignores_case = it.1.ignores_case);
    Ok(table)
}

/// Finds how this table writes the numbers and the dates that the schema says it has, and checks its key.
pub(super) fn settle(
    entity: &mut TableSchema,
    table: &Table,
    reading: &ReadOptions,
    is_target: bool,
) -> Result<()> {
    let surveyed =
        entity.fields.iter().zip(&table.columns).enumerate().filter_map(|(at, (field, column))| {
            match field.kind {
                ColumnKind::Number(format) => {
                    Some((at, SurveyedColumn::numbers(column, format.choice)))
                }
                ColumnKind::Date(format) => {
                    Some((at, SurveyedColumn::dates(column, format, reading.date_order)))
                }
                _ => None,
            }
        });
    let kinds = formats::settle(table, &surveyed.collect_vec(), reading, false)?;
    kinds.into_iter().for_each(|(at, kind)| entity.fields[at].kind = kind);
    match table.check_key(&entity.key) {
        _ if entity.key.is_empty() => {}
        Err(error) if is_target => return Err(Error(format!("{error}, but it is the key"))),
        // Only explanations show this key, and they can show the row's number.
        Err(_) => entity.key.clear(),
        Ok(()) => {}
    }
    Ok(())
}

/// With two classes, a third would silently count as the negative one.
fn check_labels(schema: &Schema, table: &Table) -> Result<()> {
    let (Some(signs), at) = (&schema.target.signs, schema.target.column) else { return Ok(()) };
    let known = signs.each_ref().map(|name| Some(facts::constant(name)));
    let labels = facts::values(&table.columns[at], &schema.predicted().kind);
    labels.iter().position(|label| !known.contains(label)).map_or(Ok(()), |code| {
        let [first, second] = signs.each_ref().map(|name| names::quoted(name));
        let missing = names::for_shell(&table.columns[at].texts[code]);
        Err(table.fault(
            at,
            code,
            &format!("is neither {first} nor {second}; correct it, or give --missing {missing}"),
        ))
    })
}

/// Says which categories are new, since a model would take them for none that it tests.
fn unseen_categories(field: &ColumnSchema, table: &Table, at: usize) -> Option<String> {
    let (ColumnKind::Category(categories), column) = (&field.kind, &table.columns[at]) else {
        return None;
    };
    let (name, known) = (categories.namer(), categories.names().collect::<HashSet<_>>());
    let new = column.distinct().positions(|text| !known.contains(&*name(text))).collect_vec();
    let (&first, rows) = (new.first()?, new.iter().map(|&code| column.counts[code]).sum::<u32>());
    Some(format!(
        "in {rows} row(s), {} has a value that the training tables did not, so it matches no test; the first is {} ({})",
        table.label(&[at]),
        names::quoted(&column.texts[first]),
        table.place(column.first_row(first))
    ))
}

/// What is to be read of new tables, and how.
pub(super) struct TableReader {
    /// The schema, with the formats and the keys of the tables that have been fitted to it.
    pub schema: Schema,
    pub reading: ReadOptions,
    /// The stored relations that are called.
    relations: Vec<(Functor, Relation)>,
    /// For each table, whether each column has to be read.
    pub needs: Vec<Vec<bool>>,
}

impl TableReader {
    pub fn new(
        schema: &Schema,
        reading: &ReadOptions,
        called: &dyn Fn(Functor) -> bool,
        is_labelled: bool,
    ) -> TableReader {
        let missing = [&schema.missing[..], &reading.missing].concat();
        let reading = ReadOptions { missing, ..reading.clone() };
        let relations = schema.stored_relations().filter(|it| called(it.0)).collect_vec();
        let needs = needs(schema, &relations, is_labelled);
        TableReader { schema: schema.clone(), reading, relations, needs }
    }

    /// The table that is given for each of the schema's, if any is.
    pub fn read(&self, given: &Tables) -> Result<(Vec<Option<Table>>, Vec<String>)> {
        let (given, mut notes) = read::tables(given, &self.reading)?;
        Ok((matched(&self.schema, given, &mut notes), notes))
    }

    /// A table in the schema's layout. Its formats and its key are checked, and noted in the schema.
    pub fn fit(&mut self, at: usize, table: Option<Table>) -> Result<Table> {
        let (is_target, entity) = (at == self.schema.target.table, &mut self.schema.tables[at]);
        if table.is_none() && (is_target || self.needs[at].contains(&true)) {
            let (name, columns) =
                (&entity.name, entity.fields.iter().map(|it| &it.name).join(", "));
            return Err(Error(format!(
                "the model needs the table {name} ({columns}); name its file too"
            )));
        }
        let table = aligned(entity, &self.needs[at], table.unwrap_or_default())?;
        settle(entity, &table, &self.reading, is_target).map(|()| table)
    }

    /// Whether a join's facts or counts are called.
    pub fn follows(&self, join: usize) -> bool {
        let mut relations = self.relations.iter().map(|it| it.1);
        relations.any(|it| it == Relation::Parent(join) || it == Relation::Count(join))
    }

    /// Follows the joins of tables that fit `schema`, which is this one's but for formats and keys.
    pub fn join(
        &self,
        mut schema: Schema,
        mut tables: Vec<Table>,
        mut notes: Vec<String>,
        kept: Option<&Constants>,
    ) -> Result<NewTables> {
        check_labels(&schema, &tables[schema.target.table])?;
        notes.extend(self.relations.iter().filter_map(|it| match it.1 {
            Relation::Value(table, at) if !schema.is_target(table, at) => {
                unseen_categories(&schema.tables[table].fields[at], &tables[table], at)
            }
            _ => None,
        }));
        let mut links = vec![Vec::new(); schema.joins.len()];
        for (at, join) in schema.joins.iter().enumerate().filter(|it| self.follows(it.0)) {
            links[at] = linking::links(&tables, &join.child, &join.parent, &mut notes)?;
        }
        let stand_ins =
            kept.map(|kept| StandIns::put_in(&mut schema, &mut tables, kept)).unwrap_or_default();
        let database = Database::new(schema, tables, links);
        Ok(NewTables { summaries: Default::default(), database, stand_ins, notes })
    }
}

impl NewTables {
    /// Reads what the predicates that are `called` need, and the target if `is_labelled`.
    ///
    /// Types, keys and joins are the schema's. Other tables and columns may be absent. If some
    /// constants are to be `kept`, the other names get stand-ins.
    pub fn read(
        schema: &Schema,
        given: &Tables,
        reading: &ReadOptions,
        called: impl Fn(Functor) -> bool,
        is_labelled: bool,
        kept: Option<&Constants>,
    ) -> Result<NewTables> {
        let mut reader = TableReader::new(schema, reading, &called, is_labelled);
        let (given, notes) = reader.read(given)?;
        let tables =
            given.into_iter().enumerate().map(|(at, it)| reader.fit(at, it)).try_collect()?;
        let new = reader.join(reader.schema.clone(), tables, notes, kept)?;
        let rows = new.database.rows();
        let is_example = rows.iter().map(|row| !is_labelled || row.label.is_some()).collect();
        Ok(NewTables { summaries: new.database.summaries(is_example, &called), ..new })
    }
}
