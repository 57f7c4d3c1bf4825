//! A schema as facts of `hornbeam_schema/1`, which a task holds, and a model learnt from it.

use itertools::Itertools;

use super::categories::Categories;
use super::dates::released;
use super::drift::{ColumnStats, StatsByPredicate};
use super::schema::{
    ColumnKind, ColumnSchema, ColumnSet, Join, Schema, TableSchema, TargetColumn, ValueFormat,
};
use super::time::RowTime;
use super::{DateDigits, DateFormat, DateScale, Error, Result, atom_text, facts, value_text};
use crate::atom;
use crate::builtins::brief;
use crate::cover::node::number;
use crate::engine::Program;
use crate::options::Choice;
use crate::term::{Atom, Functor, Term, Value};

fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", names.into_iter().map(atom_text).join(", "))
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

impl<T: Choice> ValueFormat<T> {
    fn text(&self) -> String {
        let form = if self.is_plain { "plain" } else { "formatted" };
        format!("{}, {form}", self.word().unwrap_or("any".into()))
    }

    fn read(choice: Term<'_>, form: Term<'_>) -> Option<ValueFormat<T>> {
        let choice = match name(choice)? {
            "any" => None,
            word => Some(T::named(word).ok()?),
        };
        Some(ValueFormat { choice, is_plain: name(form)? == "plain" })
    }
}

impl DateFormat {
    fn text(&self) -> String {
        let DateFormat { written, digits, first_year, scale } = self;
        let digits = digits.map_or("separated", |it| it.name());
        match *self == released::format(*written) {
            true => format!("date({})", written.text()),
            false => format!("date({}, {digits}, {first_year}, {})", written.text(), scale.name()),
        }
    }

    fn read(args: &[Term<'_>]) -> Option<DateFormat> {
        let &[order, form, digits, first_year, scale] = args else { return None };
        let digits = Some(name(digits)?).filter(|&it| it != "separated").map(DateDigits::named);
        Some(DateFormat {
            written: ValueFormat::read(order, form)?,
            digits: digits.transpose().ok()?,
            first_year: first_year.as_int().filter(|it| (0..=9900).contains(it))? as i32,
            scale: DateScale::named(name(scale)?).ok()?,
        })
    }
}

impl ColumnKind {
    fn text(&self) -> String {
        let category = |spellings: &Vec<String>| match &spellings[..] {
            [only] => atom_text(only),
            _ => list(spellings.iter().map(String::as_str)),
        };
        match self {
            ColumnKind::Category(all) => {
                format!("category([{}])", all.0.iter().map(category).join(", "))
            }
            ColumnKind::Number(format) => format!("number({})", format.text()),
            ColumnKind::Date(format) => format.text(),
            _ => self.word().into(),
        }
    }

    fn read(term: Term<'_>) -> Option<ColumnKind> {
        let category =
            |term| name(term).map(|it| vec![it.into()]).or(names(term).filter(|it| !it.is_empty()));
        Some(match parts(term)? {
            ("category", args) if let [all] = args[..] => ColumnKind::Category(Categories(
                all.as_list()?.into_iter().map(category).collect::<Option<_>>()?,
            )),
            ("number", args) if let [mark, form] = args[..] => {
                ColumnKind::Number(ValueFormat::read(mark, form)?)
            }
            ("date", args) if let [order, form] = args[..] => {
                ColumnKind::Date(released::format(ValueFormat::read(order, form)?))
            }
            ("date", args) => ColumnKind::Date(DateFormat::read(&args)?),
            (word, _) => [
                ColumnKind::Identifier,
                ColumnKind::Text,
                ColumnKind::Copy,
                ColumnKind::Leak,
                ColumnKind::Ignored,
            ]
            .into_iter()
            .find(|kind| kind.word() == word)?,
        })
    }
}

impl Schema {
    /// The predicate whose facts hold a schema.
    pub fn functor() -> Functor {
        Functor::new(atom!("hornbeam_schema"), 1)
    }

    /// The schema that a program's facts hold, if it has any.
    pub fn of(program: &Program) -> Result<Option<Schema>> {
        let (facts, mut builder) = (program.clauses(Schema::functor()), SchemaBuilder::default());
        // A task and its model have the same facts.
        for fact in facts.iter().unique() {
            let entry = fact.term().matching(Schema::functor().name);
            entry.and_then(|[entry]| builder.add(entry)).ok_or_else(|| {
                let fact = brief(program, fact.term());
                Error(format!("{fact} does not fit the schema; import the tables again"))
            })?;
        }
        let SchemaBuilder { tables, joins, target, missing, summaries } = builder;
        Ok(target.map(|target| Schema { tables, joins, target, missing, summaries }))
    }

    /// The facts that [`Schema::of`] reads.
    pub(crate) fn text(&self) -> String {
        let side = |ColumnSet { table, columns }: &ColumnSet| {
            let table = &self.tables[*table];
            format!("{}, {}", atom_text(&table.name), list(table.names(columns)))
        };
        let mut entries = Vec::new();
        for (at, TableSchema { name, key, fields, .. }) in self.tables.iter().enumerate() {
            entries.extend(fields.iter().map(|field| {
                let predicate = field.predicate.map(|it| format!(", {}", atom_text(it.as_str())));
                let ([table, column], kind) =
                    ([name, &field.name].map(|it| atom_text(it)), field.kind.text());
                format!("column({table}, {column}, {kind}{})", predicate.unwrap_or_default())
            }));
            let caseless = fields.iter().filter(|field| field.ignores_case);
            entries.extend(
                caseless.map(|it| format!("nocase({}, {})", atom_text(name), atom_text(&it.name))),
            );
            entries.push(format!("key({})", side(&ColumnSet { table: at, columns: key.clone() })));
        }
        entries.extend(self.joins.iter().map(|Join { child, parent, predicate, count }| {
            let [predicate, count] = [predicate, count].map(|it| atom_text(it.as_str()));
            format!("join({}, {}, {predicate}, {count})", side(child), side(parent))
        }));
        let TargetColumn { table, predicate, signs, .. } = &self.target;
        let names = [&self.tables[*table].name, &self.predicted().name, predicate.as_str()];
        let signs = list(signs.iter().flatten().map(String::as_str));
        entries.push(format!("target({}, {signs})", names.map(atom_text).join(", ")));
        entries.extend(self.time_entries());
        entries.extend(self.missing.iter().map(|text| format!("missing({})", atom_text(text))));
        entries.extend(self.summaries.iter().map(|(predicate, summary)| {
            let figure = |&it: &f64| value_text(facts::number(it));
            let (predicate, share) = (atom_text(predicate.as_str()), figure(&summary.share));
            let quartiles = summary.quartiles.iter().flatten().map(figure).join(", ");
            format!("summary({predicate}, {}, {share}, [{quartiles}])", summary.rows)
        }));
        entries.iter().map(|entry| format!("{}({entry}).\n", Schema::functor().name)).collect()
    }

    /// Parents come first, so a reader can tell that no table takes its time from itself.
    fn time_entries(&self) -> Vec<String> {
        fn depth(schema: &Schema, table: usize) -> usize {
            let RowTime::Parents(joins) = &schema.tables[table].time else { return 0 };
            joins
                .iter()
                .map(|&it| 1 + depth(schema, schema.joins[it].parent.table))
                .max()
                .unwrap_or(0)
        }
        let entry = |table: usize| {
            let TableSchema { name, fields, time, .. } = &self.tables[table];
            let time = match time {
                RowTime::Always => return None,
                &RowTime::Column(at) => format!("column({})", atom_text(&fields[at].name)),
                RowTime::Parents(joins) => {
                    let predicates = joins.iter().map(|&at| self.joins[at].predicate.as_str());
                    format!("parents({})", list(predicates))
                }
            };
            Some(format!("time({}, {time})", atom_text(name)))
        };
        let times = (0..self.tables.len()).sorted_by_key(|&it| depth(self, it)).filter_map(entry);
        let horizon =
            self.target.horizon.map(|it| format!("horizon({})", value_text(facts::number(it))));
        times
            .chain(self.target.counts_years.then(|| "time_unit(years)".into()))
            .chain(horizon)
            .collect()
    }
}

/// A schema that is being read.
#[derive(Default)]
struct SchemaBuilder {
    tables: Vec<TableSchema>,
    joins: Vec<Join>,
    target: Option<TargetColumn>,
    missing: Vec<String>,
    summaries: StatsByPredicate,
}

impl SchemaBuilder {
    fn columns(&self, table: Term<'_>, columns: Vec<Term<'_>>) -> Option<ColumnSet> {
        let table = self.tables.iter().position(|it| Some(&*it.name) == name(table))?;
        let place = |column| {
            self.tables[table].fields.iter().position(|it| Some(&*it.name) == name(column))
        };
        Some(ColumnSet { table, columns: columns.into_iter().map(place).collect::<Option<_>>()? })
    }

    fn row_time(&self, table: Term<'_>, time: Term<'_>) -> Option<RowTime> {
        let own = self.columns(table, Vec::new())?.table;
        let target = self.target.as_ref()?.table;
        let is_dated = |table: usize| self.tables[table].time != RowTime::Always;
        match parts(time)? {
            ("column", column) => {
                let at = self.columns(table, column)?.columns.into_iter().exactly_one().ok()?;
                self.tables[own].fields[at].predicate.map(|_| RowTime::Column(at))
            }
            ("parents", args)
                if let [all] = args[..]
                    && own != target =>
            {
                let join = |name: Term<'_>| {
                    self.joins.iter().position(|it| {
                        Some(it.predicate) == name.as_atom()
                            && it.child.table == own
                            && is_dated(it.parent.table)
                    })
                };
                let joins: Vec<usize> =
                    all.as_list()?.into_iter().map(join).collect::<Option<_>>()?;
                (!joins.is_empty()).then_some(RowTime::Parents(joins))
            }
            _ => None,
        }
    }

    fn add(&mut self, entry: Term<'_>) -> Option<()> {
        let (word, args) = parts(entry)?;
        match (word, &args[..]) {
            ("column", &[table, column, kind, ref predicate @ ..]) => {
                if self.columns(table, Vec::new()).is_none() {
                    self.tables.push(TableSchema {
                        name: name(table)?.into(),
                        key: Vec::new(),
                        fields: Vec::new(),
                        time: RowTime::Always,
                    });
                }
                let (at, kind) = (self.columns(table, Vec::new())?.table, ColumnKind::read(kind)?);
                let predicate =
                    predicate.first().and_then(|it| it.as_atom()).filter(|_| kind.is_tested());
                self.tables[at].fields.push(ColumnSchema {
                    name: name(column)?.into(),
                    kind,
                    predicate,
                    ignores_case: false,
                });
            }
            ("nocase", &[table, column]) => {
                let ColumnSet { table, columns } = self.columns(table, vec![column])?;
                self.tables[table].fields[columns[0]].ignores_case = true;
            }
            ("key", &[table, key]) => {
                let ColumnSet { table, columns } = self.columns(table, key.as_list()?)?;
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
                let ColumnSet { table, columns } = self.columns(table, vec![column])?;
                let (predicate, signs) = (predicate.as_atom()?, names(signs)?.try_into().ok());
                let (column, horizon, counts_years) = (columns[0], None, false);
                self.target =
                    Some(TargetColumn { table, column, predicate, signs, horizon, counts_years });
            }
            ("summary", &[predicate, rows, share, quartiles]) => {
                let figure = |term| number(Value::of(term)?);
                let quartiles: Vec<f64> =
                    quartiles.as_list()?.into_iter().map(figure).collect::<Option<_>>()?;
                let summary = ColumnStats {
                    joins_empty_table: false,
                    rows: figure(rows)? as usize,
                    share: figure(share).filter(|it| (0.0..=1.0).contains(it))?,
                    quartiles: quartiles.try_into().ok(),
                };
                self.summaries.insert(predicate.as_atom()?, summary);
            }
            ("time", &[table, time]) => {
                let at = self.columns(table, Vec::new())?.table;
                let is_new = self.tables[at].time == RowTime::Always;
                self.tables[at].time = self.row_time(table, time).filter(|_| is_new)?;
            }
            ("time_unit", &[unit]) => self.target.as_mut()?.counts_years = name(unit)? == "years",
            ("horizon", &[length]) => {
                self.target.as_mut()?.horizon = Some(number(Value::of(length)?)?)
            }
            ("missing", &[text]) => self.missing.push(name(text)?.into()),
            _ => return None,
        }
        Some(())
    }
}
