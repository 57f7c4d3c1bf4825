//! What the importer chose: enough to read other tables in the same way, or to query them in SQL.
//!
//! A task holds it as facts of `hornbeam_schema/1`, and so does a model that is learnt from it.

use clap::ValueEnum;
use itertools::Itertools;

use super::categories::Categories;
use super::{DateOrder, Decimal, Error, Outcome, atom_text};
use crate::atom;
use crate::builtins::brief;
use crate::engine::Program;
use crate::term::{Atom, Functor, Term};

/// How the numbers or the dates of a column are written.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Format<T> {
    /// The decimal mark or the order of a date's parts, if anything has shown it.
    pub choice: Option<T>,
    /// Whether numbers are bare, or dates are as in ISO 8601.
    pub is_plain: bool,
}

/// What a column holds.
#[derive(Clone, PartialEq, Debug)]
pub enum Kind {
    /// Values that are tested for equality.
    Category(Categories),
    /// Amounts.
    Number(Format<Decimal>),
    /// Dates, perhaps with times.
    Date(Format<DateOrder>),
    /// Names of things.
    Identifier,
    /// Free text.
    Text,
    /// The target under another name.
    Copy,
    /// Nothing, or nothing that the user wants.
    Ignored,
}

/// A column.
#[derive(Clone, PartialEq, Debug)]
pub struct Field {
    /// Its name in its table.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// The predicate from a row to its value, if rules may test that.
    pub predicate: Option<Atom>,
}

/// A table.
#[derive(Clone, PartialEq, Debug)]
pub struct Entity {
    /// Its name in its database, or that of its file.
    pub name: String,
    /// The columns that name a row. With none, rows are numbered from 1.
    pub key: Vec<usize>,
    /// Its columns.
    pub fields: Vec<Field>,
}

/// Some columns of a table.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Columns {
    /// The table's place in the schema.
    pub table: usize,
    /// The places of the columns in it.
    pub columns: Vec<usize>,
}

/// Columns that refer to at most one row each.
#[derive(Clone, PartialEq, Debug)]
pub struct Join {
    /// The columns that refer.
    pub child: Columns,
    /// Those that they refer to.
    pub parent: Columns,
    /// The predicate from a child's row to its parent's.
    pub predicate: Atom,
    /// The predicate from a parent's row to its number of children.
    pub count: Atom,
}

/// The column that is predicted.
#[derive(Clone, PartialEq, Debug)]
pub struct Target {
    /// Its table's place in the schema.
    pub table: usize,
    /// Its place in that table.
    pub column: usize,
    /// The name of the examples.
    pub predicate: Atom,
    /// Of two classes, that of the positive examples and that of the negative ones.
    pub signs: Option<[String; 2]>,
}

/// The tables of a task.
#[derive(Clone, PartialEq, Debug)]
pub struct Schema {
    /// The target's table, and those that joins lead to.
    pub tables: Vec<Entity>,
    /// The joins.
    pub joins: Vec<Join>,
    /// What is predicted.
    pub target: Target,
    /// The texts that stand for an empty cell.
    pub missing: Vec<String>,
}

/// What a predicate of the background says of a row.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Relation {
    /// Its value in a column, given as a table and a place in that.
    Value(usize, usize),
    /// Its parent under a join.
    Parent(usize),
    /// Its number of children under a join.
    Count(usize),
}

fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", names.into_iter().map(atom_text).join(", "))
}

impl<T: ValueEnum> Format<T> {
    /// The choice as its option spells it.
    pub fn word(&self) -> Option<String> {
        Some(self.choice.as_ref()?.to_possible_value()?.get_name().into())
    }

    fn text(&self) -> String {
        let form = if self.is_plain { "plain" } else { "formatted" };
        format!("{}, {form}", self.word().unwrap_or("any".into()))
    }

    fn read(choice: Term<'_>, form: Term<'_>) -> Option<Format<T>> {
        let choice = match name(choice)? {
            "any" => None,
            word => Some(T::from_str(word, false).ok()?),
        };
        Some(Format { choice, is_plain: name(form)? == "plain" })
    }
}

impl Kind {
    /// The kind, in a word.
    pub fn word(&self) -> &'static str {
        match self {
            Kind::Category(_) => "category",
            Kind::Number(_) => "number",
            Kind::Date(_) => "date",
            Kind::Identifier => "identifier",
            Kind::Text => "text",
            Kind::Copy => "copy",
            Kind::Ignored => "ignored",
        }
    }

    /// Whether rules may test its values.
    pub fn is_tested(&self) -> bool {
        matches!(self, Kind::Category(_) | Kind::Number(_) | Kind::Date(_))
    }

    fn text(&self) -> String {
        let category = |spellings: &Vec<String>| match &spellings[..] {
            [only] => atom_text(only),
            _ => list(spellings.iter().map(String::as_str)),
        };
        match self {
            Kind::Category(all) => format!("category([{}])", all.0.iter().map(category).join(", ")),
            Kind::Number(format) => format!("number({})", format.text()),
            Kind::Date(format) => format!("date({})", format.text()),
            _ => self.word().into(),
        }
    }

    fn read(term: Term<'_>) -> Option<Kind> {
        let category =
            |term| name(term).map(|it| vec![it.into()]).or(names(term).filter(|it| !it.is_empty()));
        Some(match parts(term)? {
            ("category", args) if let [all] = args[..] => Kind::Category(Categories(
                all.as_list()?.into_iter().map(category).collect::<Option<_>>()?,
            )),
            ("number", args) if let [mark, form] = args[..] => {
                Kind::Number(Format::read(mark, form)?)
            }
            ("date", args) if let [order, form] = args[..] => {
                Kind::Date(Format::read(order, form)?)
            }
            (word, _) => [Kind::Identifier, Kind::Text, Kind::Copy, Kind::Ignored]
                .into_iter()
                .find(|kind| kind.word() == word)?,
        })
    }
}

fn name(term: Term<'_>) -> Option<&'static str> {
    term.as_atom().map(Atom::as_str)
}

fn names(term: Term<'_>) -> Option<Vec<String>> {
    term.as_list()?.into_iter().map(|it| name(it).map(String::from)).collect()
}

fn parts(term: Term<'_>) -> Option<(&'static str, Vec<Term<'_>>)> {
    Some((term.functor()?.name.as_str(), term.args().collect()))
}

impl Entity {
    /// The names of some columns.
    pub fn names(&self, columns: &[usize]) -> impl Iterator<Item = &str> {
        columns.iter().map(|&at| &*self.fields[at].name)
    }
}

impl Schema {
    /// The predicate whose facts hold a schema.
    pub fn functor() -> Functor {
        Functor::new(atom!("hornbeam_schema"), 1)
    }

    /// The schema that a program's facts hold, if it has any.
    pub fn of(program: &Program) -> Outcome<Option<Schema>> {
        let (facts, mut draft) = (program.clauses(Schema::functor()), Draft::default());
        // A task and its model have the same facts.
        for fact in facts.iter().unique() {
            let entry = fact.term().matching(Schema::functor().name);
            entry.and_then(|[entry]| draft.add(entry)).ok_or_else(|| {
                let fact = brief(program, fact.term());
                Error(format!("{fact} does not fit the schema; import the tables again"))
            })?;
        }
        let Draft { tables, joins, target, missing } = draft;
        Ok(target.map(|target| Schema { tables, joins, target, missing }))
    }

    /// The target's column.
    pub fn predicted(&self) -> &Field {
        &self.tables[self.target.table].fields[self.target.column]
    }

    /// The predicates of the background, all of which have two arguments.
    pub fn relations(&self) -> impl Iterator<Item = (Functor, Relation)> {
        let values = self.tables.iter().enumerate().flat_map(|(table, entity)| {
            let fields = entity.fields.iter().enumerate();
            fields
                .filter_map(move |(at, field)| Some((field.predicate?, Relation::Value(table, at))))
        });
        let joins = self.joins.iter().enumerate().flat_map(|(at, join)| {
            [(join.predicate, Relation::Parent(at)), (join.count, Relation::Count(at))]
        });
        values.chain(joins).map(|(name, relation)| (Functor::new(name, 2), relation))
    }

    /// The facts that [`Schema::of`] reads.
    pub(super) fn text(&self) -> String {
        let side = |Columns { table, columns }: &Columns| {
            let table = &self.tables[*table];
            format!("{}, {}", atom_text(&table.name), list(table.names(columns)))
        };
        let mut entries = Vec::new();
        for (at, Entity { name, key, fields }) in self.tables.iter().enumerate() {
            entries.extend(fields.iter().map(|field| {
                let predicate = field.predicate.map(|it| format!(", {}", atom_text(it.as_str())));
                let ([table, column], kind) =
                    ([name, &field.name].map(|it| atom_text(it)), field.kind.text());
                format!("column({table}, {column}, {kind}{})", predicate.unwrap_or_default())
            }));
            entries.push(format!("key({})", side(&Columns { table: at, columns: key.clone() })));
        }
        entries.extend(self.joins.iter().map(|Join { child, parent, predicate, count }| {
            let [predicate, count] = [predicate, count].map(|it| atom_text(it.as_str()));
            format!("join({}, {}, {predicate}, {count})", side(child), side(parent))
        }));
        let Target { table, predicate, signs, .. } = &self.target;
        let names = [&self.tables[*table].name, &self.predicted().name, predicate.as_str()];
        let signs = list(signs.iter().flatten().map(String::as_str));
        entries.push(format!("target({}, {signs})", names.map(atom_text).join(", ")));
        entries.extend(self.missing.iter().map(|text| format!("missing({})", atom_text(text))));
        entries.iter().map(|entry| format!("{}({entry}).\n", Schema::functor().name)).collect()
    }
}

/// A schema that is being read.
#[derive(Default)]
struct Draft {
    tables: Vec<Entity>,
    joins: Vec<Join>,
    target: Option<Target>,
    missing: Vec<String>,
}

impl Draft {
    fn columns(&self, table: Term<'_>, columns: Vec<Term<'_>>) -> Option<Columns> {
        let table = self.tables.iter().position(|it| Some(&*it.name) == name(table))?;
        let place = |column| {
            self.tables[table].fields.iter().position(|it| Some(&*it.name) == name(column))
        };
        Some(Columns { table, columns: columns.into_iter().map(place).collect::<Option<_>>()? })
    }

    fn add(&mut self, entry: Term<'_>) -> Option<()> {
        let (word, args) = parts(entry)?;
        match (word, &args[..]) {
            ("column", &[table, column, kind, ref predicate @ ..]) => {
                if self.columns(table, Vec::new()).is_none() {
                    self.tables.push(Entity {
                        name: name(table)?.into(),
                        key: Vec::new(),
                        fields: Vec::new(),
                    });
                }
                let (at, kind) = (self.columns(table, Vec::new())?.table, Kind::read(kind)?);
                let predicate =
                    predicate.first().and_then(|it| it.as_atom()).filter(|_| kind.is_tested());
                self.tables[at].fields.push(Field { name: name(column)?.into(), kind, predicate });
            }
            ("key", &[table, key]) => {
                let Columns { table, columns } = self.columns(table, key.as_list()?)?;
                self.tables[table].key = columns;
            }
            ("join", &[child, columns, parent, key, predicate, count]) => {
                let child =
                    self.columns(child, columns.as_list()?).filter(|it| !it.columns.is_empty())?;
                let parent = self
                    .columns(parent, key.as_list()?)
                    .filter(|it| it.columns.len() == child.columns.len())?;
                self.joins.push(Join {
                    child,
                    parent,
                    predicate: predicate.as_atom()?,
                    count: count.as_atom()?,
                });
            }
            ("target", &[table, column, predicate, signs]) => {
                let Columns { table, columns } = self.columns(table, vec![column])?;
                let (predicate, signs) = (predicate.as_atom()?, names(signs)?.try_into().ok());
                self.target = Some(Target { table, column: columns[0], predicate, signs });
            }
            ("missing", &[text]) => self.missing.push(name(text)?.into()),
            _ => return None,
        }
        Some(())
    }
}
