//! Finding the schema of some tables.

mod copies;
mod joins;
mod keys;
mod kinds;
mod leaks;
mod overrides;
mod times;

use foldhash::HashSet;
use itertools::Itertools;

pub use joins::JoinReason;
pub use times::{HiddenRows, hidden_rows};

use super::facts::{self, Database};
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

/// The words for the class that rules describe, in lower case.
const POSITIVE: [&str; 9] = ["yes", "true", "1", "pos", "positive", "y", "t", "ja", "oui"];

/// A join that has been found.
struct InferredJoin {
    sides: [ColumnSet; 2],
    reason: JoinReason,
}

/// Tables under the schema that fits them, and the reason for each join.
pub fn database(
    tables: Vec<Table>,
    options: &ImportOptions,
    program: &Program,
    notes: &mut Vec<String>,
) -> Result<(Database, Vec<JoinReason>)> {
    let mut overrides = SchemaOverrides::new(&tables, options)?;
    times::type_stated_times(&tables, &mut overrides);
    let (start, all) = (overrides.target.0, 0..tables.len());
    let stated: Vec<_> =
        all.clone().map(|at| keys::stated(&tables, at, &overrides)).try_collect()?;
    let found = joins::find(&tables, &stated, &overrides).into_iter();
    let mut found: Vec<InferredJoin> =
        found.map(|(sides, reason)| InferredJoin { sides, reason }).collect();
    let reached = keep_reached(start, &mut found, tables.len());
    let sides: Vec<[ColumnSet; 2]> = found.iter().map(|it| it.sides.clone()).collect();
    let links: Vec<Links> = sides
        .iter()
        .map(|[child, parent]| linking::links(&tables, child, parent, notes))
        .try_collect()?;
    let (mut keys, mut kinds) = (vec![Vec::new(); tables.len()], vec![Vec::new(); tables.len()]);
    for at in all.clone().filter(|&at| reached[at]) {
        keys[at] =
            stated[at].clone().unwrap_or_else(|| keys::inferred(&tables, at, &sides, &overrides));
        let (key, reading) = (&keys[at], &options.reading);
        kinds[at] = TypeInference {
            tables: &tables,
            at,
            key,
            joins: &sides,
            overrides: &overrides,
            reading,
        }
        .kinds()?;
    }
    let steps = routes::steps(start, sides.iter().map(<[_; 2]>::each_ref));
    let mut copies = copies::find(&tables, &kinds, overrides.target, &steps, &links);
    copies.retain(|place| !overrides.types.contains_key(place));
    copies.iter().for_each(|&(table, at)| kinds[table][at] = ColumnKind::Copy);
    let joined = JoinedTables {
        tables: &tables,
        kinds: &kinds,
        joins: &sides,
        links: &links,
        steps: &steps,
    };
    for (table, at) in joined.leaks(&overrides, notes) {
        kinds[table][at] = ColumnKind::Leak;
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
    let (column, positive) = (schema.target.column, options.positive.as_deref());
    schema.target.signs = signs(&tables[start], column, &schema.predicted().kind, positive)?;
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
    check_bytes(&schema, &tables, notes)?;
    let mut database = Database::new(schema, tables, links);
    times::set_times(&mut database, overrides.as_of, stated_times, notes)?;
    times::set_horizon(&mut database.schema, options)?;
    namer.make_room(&mut database.schema);
    Ok((database, found.iter().map(|it| it.reason).collect()))
}

/// Whether one of some columns gives the target away.
fn gives_away(kinds: &[ColumnKind], columns: &[usize]) -> bool {
    columns.iter().any(|&at| matches!(kinds[at], ColumnKind::Copy | ColumnKind::Leak))
}

/// Refuses bytes that are no text in the columns that are used, and names the others that have BLOBs.
fn check_bytes(schema: &Schema, tables: &[Table], notes: &mut Vec<String>) -> Result<()> {
    for (place, (entity, table)) in schema.tables.iter().zip(tables).enumerate() {
        for (at, field) in entity.fields.iter().enumerate() {
            if field.kind.is_tested() || schema.is_linked(place, at) {
                table.check_text(at)?;
            } else if table.columns[at].blobs > 0 {
                notes.push(format!("{} is left out, as it holds BLOBs", table.label(&[at])));
            }
        }
    }
    Ok(())
}

/// Which tables joins lead to. The other joins are dropped.
fn keep_reached(start: usize, found: &mut Vec<InferredJoin>, tables: usize) -> Vec<bool> {
    let steps = routes::steps(start, found.iter().map(|it| it.sides.each_ref()));
    let reached: Vec<bool> =
        (0..tables).map(|at| at == start || steps.iter().any(|it| it.to == at)).collect();
    found.retain(|it| reached[it.sides[0].table]);
    reached
}

/// Of a target's two classes, the positive one and the other.
fn signs(
    table: &Table,
    at: usize,
    kind: &ColumnKind,
    wanted: Option<&str>,
) -> Result<Option<[String; 2]>> {
    let fault = |what| Error(format!("--positive {}: the target {what}", wanted.unwrap_or("")));
    let Some((classes, [first, second])) = (match kind {
        ColumnKind::Category(classes) => {
            classes.names().collect_array().map(|names| (classes, names))
        }
        _ => None,
    }) else {
        return wanted.map_or(Ok(None), |_| Err(fault("does not have two classes".into())));
    };
    let positive = match wanted.map(|text| classes.namer()(cleaned(text))) {
        Some(wanted) => {
            [first, second].into_iter().find(|&name| name == wanted).ok_or_else(|| {
                fault(format!(
                    "has the classes {} and {}",
                    names::quoted(first),
                    names::quoted(second)
                ))
            })?
        }
        None => {
            let labels = facts::cells(table, at, kind);
            let rank = |name: &str| {
                let class = Some(facts::constant(name));
                (
                    !POSITIVE.contains(&&*name.to_lowercase()),
                    labels.iter().filter(|&&it| it == class).count(),
                )
            };
            std::cmp::min_by_key(first, second, |name| rank(name))
        }
    };
    Ok(Some([positive, if positive == first { second } else { first }].map(String::from)))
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
