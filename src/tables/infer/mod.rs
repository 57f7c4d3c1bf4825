//! Finding the schema of some tables.

mod copies;
mod dates;
mod joins;
mod keys;
mod kinds;
mod labels;
mod leaks;
mod overrides;
mod signs;
mod times;

use foldhash::HashSet;
use itertools::Itertools;

pub use joins::JoinReason;
pub use times::{HiddenRows, hidden_rows};

use super::facts::Database;
use super::schema::{
    ColumnKind, ColumnSchema, ColumnSet, Join, Relation, Schema, TableSchema, TargetColumn,
};
use super::table::{Links, Table, cleaned};
use super::{DateScale, Error, ImportOptions, Result, linking, names, routes};
use crate::engine::Program;
use crate::term::{Atom, Functor};
use kinds::TypeInference;
use leaks::JoinedTables;
use overrides::SchemaOverrides;

/// A join that has been found.
struct InferredJoin {
    sides: [ColumnSet; 2],
    reason: JoinReason,
}

/// Tables under the schema that fits them, and the reason for each join.
///
/// `faults` are those of reading. They are reported with all that are found in what could be read.
pub fn database(
    tables: Vec<Table>,
    options: &ImportOptions,
    program: &Program,
    mut faults: Vec<Error>,
    notes: &mut Vec<String>,
) -> Result<(Database, Vec<JoinReason>)> {
    let mut overrides = match SchemaOverrides::new(&tables, options) {
        // An option may name a table that could not be read.
        Err(error) => return Err(Error::of_all(faults).err().unwrap_or(error)),
        Ok(overrides) => overrides,
    };
    times::type_stated_times(&tables, &options.reading, &mut overrides);
    let (start, all) = (overrides.target.0, 0..tables.len());
    leave_out_empty(&tables, &mut overrides, notes);
    let stated: Vec<_> = all
        .clone()
        .map(|at| or_fault(keys::stated(&tables, at, &overrides), &mut faults))
        .collect();
    let found = joins::find(&tables, &stated, &overrides).into_iter();
    let mut found: Vec<InferredJoin> =
        found.map(|(sides, reason)| InferredJoin { sides, reason }).collect();
    let reached = keep_reached(start, &mut found, tables.len());
    let sides: Vec<[ColumnSet; 2]> = found.iter().map(|it| it.sides.clone()).collect();
    let links: Vec<Links> = sides
        .iter()
        .map(|[child, parent]| {
            let mut links = or_fault(linking::links(&tables, child, parent, notes), &mut faults);
            links.resize(tables[child.table].rows(), None);
            links
        })
        .collect();
    let (mut keys, mut kinds) = (vec![Vec::new(); tables.len()], vec![Vec::new(); tables.len()]);
    for at in all.clone().filter(|&at| reached[at]) {
        keys[at] =
            stated[at].clone().unwrap_or_else(|| keys::inferred(&tables, at, &sides, &overrides));
        let (key, reading) = (&keys[at], &options.reading);
        let (tables, joins, overrides) = (&tables, &sides, &overrides);
        let is_split = options.positive.is_some();
        let inference = TypeInference { tables, at, key, joins, overrides, reading, is_split };
        kinds[at] = inference.kinds(&mut faults);
    }
    let predicted = &kinds[start][overrides.target.1];
    let is_constant = matches!(predicted, ColumnKind::Category(classes) if classes.0.len() < 2);
    // The rest needs labels. After any other fault it goes on, to find those in the times.
    if is_constant || !matches!(predicted, ColumnKind::Category(_) | ColumnKind::Number(_)) {
        Error::of_all(std::mem::take(&mut faults))?;
    }
    let split = options.positive.as_deref().map(|list| signs::split(predicted, list));
    let split = or_fault(split.transpose(), &mut faults);
    if !faults.is_empty() {
        // A key may then have gaps.
        keys.iter_mut().for_each(Vec::clear);
    }
    dates::choose_centuries(&tables, &mut kinds);
    faults.extend(dates::serial_days(&tables, &kinds, &overrides));
    leave_out_leaks(&tables, &mut kinds, &sides, &links, &overrides, notes);
    let (merged, positive) = split.unzip();
    // A column may give away the target's own values, or only the two classes that they make.
    if let Some(merged) = merged.filter(|it| *it != kinds[start][overrides.target.1]) {
        kinds[start][overrides.target.1] = merged;
        leave_out_leaks(&tables, &mut kinds, &sides, &links, &overrides, notes);
        *notes = notes.drain(..).unique().collect();
    }
    let is_barred = |side: &ColumnSet| gives_away(&kinds[side.table], &side.columns);
    found.retain(|it| !it.sides.iter().any(is_barred));
    let reached = keep_reached(start, &mut found, tables.len());
    let is_kept = |(join, _): &(&[ColumnSet; 2], Links)| found.iter().any(|it| it.sides == **join);
    let links = sides.iter().zip(links).filter(is_kept).map(|(_, links)| links).collect();
    for at in all.filter(|&at| !reached[at] && !overrides.ignored.contains(&(at, 0))) {
        let [name, target] = [at, start].map(|at| &tables[at].name);
        notes.push(format!(
            "{name} is left out, as no join leads to it from {target}; --join adds one"
        ));
    }
    let mut namer = PredicateNamer { program, taken: HashSet::default() };
    let mut schema = namer.schema(&tables, keys, kinds, &reached, &found, &overrides);
    let column = schema.target.column;
    schema.target.signs = signs::of(&tables[start], column, &schema.predicted().kind, positive);
    schema.missing = options.reading.missing.iter().map(|text| cleaned(text).into()).collect();
    if options.known_labels {
        let table = &mut schema.tables[schema.target.table];
        table.fields[column].predicate =
            Some(namer.name(&[&table.name, "known", &table.fields[column].name]));
    }
    let stated_times =
        reached.iter().positions(|&it| it).map(|at| overrides.times.get(&at).copied()).collect();
    let tables = tables
        .into_iter()
        .zip(reached)
        .filter_map(|(table, is_reached)| is_reached.then_some(table));
    let tables = tables.collect_vec();
    check_bytes(&schema, &tables, &mut faults, notes);
    let mut database = Database::new(schema, tables, links);
    times::set_times(&mut database, overrides.as_of, stated_times, &mut faults, notes);
    faults.extend(times::set_horizon(&mut database.schema, options).err());
    Error::of_all(faults)?;
    namer.make_room(&mut database.schema);
    Ok((database, found.iter().map(|it| it.reason).collect()))
}

/// A result's value. An error is added to the others, and the work goes on with an empty value.
fn or_fault<T: Default>(result: Result<T>, faults: &mut Vec<Error>) -> T {
    result.map_err(|error| faults.push(error)).unwrap_or_default()
}

/// Ignores the tables that have no rows, since nothing shows what their columns hold.
fn leave_out_empty(tables: &[Table], overrides: &mut SchemaOverrides, notes: &mut Vec<String>) {
    for (at, table) in tables.iter().enumerate().filter(|it| it.1.rows() == 0) {
        let is_joined = overrides.joins.iter().flatten().any(|side| side.table == at);
        if at != overrides.target.0 && !is_joined && !overrides.ignored.contains(&(at, 0)) {
            notes.push(format!("{} is left out, as it has no rows", table.name));
            overrides.ignored.extend((0..table.columns.len()).map(|column| (at, column)));
        }
    }
}

/// Marks the columns that copy the target, or give it away in another way.
fn leave_out_leaks(
    tables: &[Table],
    kinds: &mut [Vec<ColumnKind>],
    joins: &[[ColumnSet; 2]],
    links: &[Links],
    overrides: &SchemaOverrides,
    notes: &mut Vec<String>,
) {
    let steps = &routes::steps(overrides.target.0, joins.iter().map(<[_; 2]>::each_ref));
    let mut copies = copies::find(tables, kinds, overrides.target, steps, links);
    copies.retain(|place| !overrides.types.contains_key(place));
    copies.iter().for_each(|&(table, at)| kinds[table][at] = ColumnKind::Copy);
    for (table, at) in (JoinedTables { tables, kinds, joins, links, steps }).leaks(overrides, notes)
    {
        kinds[table][at] = ColumnKind::Leak;
    }
}

/// Whether one of some columns gives the target away.
fn gives_away(kinds: &[ColumnKind], columns: &[usize]) -> bool {
    columns.iter().any(|&at| matches!(kinds[at], ColumnKind::Copy | ColumnKind::Leak))
}

/// Refuses bytes that are no text in the columns that are used, and names the others that have BLOBs.
fn check_bytes(
    schema: &Schema,
    tables: &[Table],
    faults: &mut Vec<Error>,
    notes: &mut Vec<String>,
) {
    for (place, (entity, table)) in schema.tables.iter().zip(tables).enumerate() {
        for (at, field) in entity.fields.iter().enumerate() {
            if field.kind.is_tested() || schema.is_linked(place, at) {
                faults.extend(table.check_text(at).err());
            } else if table.columns[at].blobs > 0 {
                notes.push(format!("{} is left out, as it holds BLOBs", table.label(&[at])));
            }
        }
    }
}

/// Which tables joins lead to. The other joins are dropped.
fn keep_reached(start: usize, found: &mut Vec<InferredJoin>, tables: usize) -> Vec<bool> {
    let steps = routes::steps(start, found.iter().map(|it| it.sides.each_ref()));
    let reached: Vec<bool> =
        (0..tables).map(|at| at == start || steps.iter().any(|it| it.to == at)).collect();
    found.retain(|it| reached[it.sides[0].table]);
    reached
}

/// Gives each predicate a name of its own, which no builtin has.
struct PredicateNamer<'a> {
    program: &'a Program,
    taken: HashSet<Atom>,
}

impl PredicateNamer<'_> {
    fn name(&mut self, parts: &[&str]) -> Atom {
        let mut words: Vec<String> = parts.iter().flat_map(|part| names::words(part)).collect();
        // With two words, a name is none of the learners' hooks, such as `prune` or `cost`.
        words.extend(["column", "value"].iter().skip(words.len()).map(|&it| it.into()));
        let stem = words.join("_");
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let is_free = |&name: &Atom| {
            let is_builtin = |arity| self.program.is_builtin(Functor::new(name, arity));
            name != Schema::functor().name
                && name.as_str() != DateScale::RULE
                && !is_builtin(1)
                && !is_builtin(2)
                && self.taken.insert(name)
        };
        let mut names = [stem.clone()].into_iter().chain(numbered).map(|name| Atom::new(&name));
        names.find(is_free).expect("numbers do not run out")
    }

    /// Renames the predicates whose names are needed for the ages and the facts of others.
    fn make_room(&mut self, schema: &mut Schema) {
        let ages = schema.relations().filter(|it| matches!(it.1, Relation::Age(..)));
        let facts = schema.stored_relations().filter(|_| schema.hides_rows());
        let needed: HashSet<Atom> = ages.chain(facts).map(|it| it.0.name).collect();
        let fields = schema.tables.iter_mut().flat_map(|table| &mut table.fields);
        let joins = schema.joins.iter_mut().flat_map(|it| [&mut it.predicate, &mut it.count]);
        let names = fields.flat_map(|it| &mut it.predicate).chain(joins);
        for name in names.chain([&mut schema.target.predicate]).filter(|it| needed.contains(it)) {
            *name = self.name(&[name.as_str()]);
        }
    }

    /// The schema of the tables that are `reached`, with no signs or missing texts yet.
    fn schema(
        &mut self,
        tables: &[Table],
        keys: Vec<Vec<usize>>,
        kinds: Vec<Vec<ColumnKind>>,
        reached: &[bool],
        found: &[InferredJoin],
        overrides: &SchemaOverrides,
    ) -> Schema {
        let renumbered = |table: usize| reached[..table].iter().filter(|&&it| it).count();
        let (table, column) = overrides.target;
        let target = TargetColumn {
            table: renumbered(table),
            column,
            predicate: self.name(&[&tables[table].name, &tables[table].columns[column].name]),
            signs: None,
            horizon: None,
            counts_years: false,
        };
        let mut entities = Vec::new();
        for (at, (mut key, kinds)) in
            keys.into_iter().zip(kinds).enumerate().filter(|it| reached[it.0])
        {
            let Table { name: table, columns, .. } = &tables[at];
            if gives_away(&kinds, &key) {
                key.clear();
            }
            let field = |(place, kind): (usize, ColumnKind)| {
                let (name, is_tested) =
                    (&columns[place].name, kind.is_tested() && (at, place) != overrides.target);
                ColumnSchema {
                    name: name.clone(),
                    kind,
                    ignores_case: columns[place].ignores_case,
                    predicate: is_tested.then(|| self.name(&[table, name])),
                }
            };
            entities.push(TableSchema {
                name: table.clone(),
                key,
                fields: kinds.into_iter().enumerate().map(field).collect(),
                time: Default::default(),
            });
        }
        let join = |InferredJoin { sides, .. }: &InferredJoin| {
            let [from, to] = sides.each_ref().map(|side| &tables[side.table]);
            let role = match sides[0].columns[..] {
                [only] => {
                    let words = names::words(&from.columns[only].name).into_iter();
                    Some(words.filter(|word| word != "id").join(" ")).filter(|it| !it.is_empty())
                }
                _ => None,
            };
            let role = role.unwrap_or(to.name.clone());
            let is_alike =
                |it: &&InferredJoin| (0..2).all(|at| it.sides[at].table == sides[at].table);
            let is_plain =
                found.iter().filter(is_alike).count() == 1 && sides[0].table != sides[1].table;
            let count =
                self.name(&[&to.name, &from.name, if is_plain { "" } else { &role }, "count"]);
            let [child, parent] =
                sides.clone().map(|side| ColumnSet { table: renumbered(side.table), ..side });
            Join { child, parent, predicate: self.name(&[&from.name, &role]), count }
        };
        let joins = found.iter().map(join).collect();
        Schema {
            joins,
            tables: entities,
            target,
            missing: Vec::new(),
            summaries: Default::default(),
        }
    }
}
