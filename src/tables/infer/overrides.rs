//! The options, with the tables and columns that they name looked up.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::tables::schema::ColumnSet;
use crate::tables::table::Table;
use crate::tables::{ColumnType, Error, ImportOptions, Result, names};

/// A table, and a column of it.
pub type ColumnId = (usize, usize);

pub struct SchemaOverrides {
    pub target: ColumnId,
    pub keys: HashMap<usize, Vec<usize>>,
    pub joins: Vec<[ColumnSet; 2]>,
    pub unjoined: HashSet<ColumnId>,
    pub types: HashMap<ColumnId, ColumnType>,
    pub ignored: HashSet<ColumnId>,
    /// The as-of, or that there is none.
    pub as_of: Option<Option<ColumnId>>,
    /// The column of each table's time, or that it has none.
    pub times: HashMap<usize, Option<usize>>,
}

fn find_table(tables: &[Table], name: &str) -> Option<usize> {
    names::find(name, tables.iter().map(|table| &*table.name))
}

/// The columns of a table that `a,b` names. A name may itself hold commas.
fn find_columns(table: &Table, names: &str) -> Option<Vec<usize>> {
    let exact = table.columns.iter().position(|column| column.name == names);
    let each = || names.split(',').map(|name| table.find(name)).collect();
    exact.map(|at| vec![at]).or_else(each)
}

/// What `TABLE.COLUMN,...` or `TABLE` names, or a `COLUMN` that only one table has.
fn lookup(tables: &[Table], option: &str, text: &str) -> Result<ColumnSet> {
    let splits = text.match_indices('.').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let mut splits = splits.filter_map(|(table, rest)| Some((find_table(tables, table)?, rest)));
    let within = |(table, names): (usize, &str)| {
        Some(ColumnSet { table, columns: find_columns(&tables[table], names)? })
    };
    let whole = || Some(ColumnSet { table: find_table(tables, text)?, columns: Vec::new() });
    let holders = || (0..tables.len()).filter_map(|table| within((table, text)));
    let bare = || holders().exactly_one().ok();
    splits.clone().find_map(within).or_else(whole).or_else(bare).ok_or_else(|| {
        Error(match splits.next() {
            Some((table, name)) => format!(
                "--{option} {text}: {} has no column {name}; its columns are {}",
                tables[table].name,
                tables[table].columns.iter().map(|column| &column.name).join(", ")
            ),
            None if holders().count() > 1 => format!(
                "--{option} {text}: {} have such a column; name one as TABLE.COLUMN",
                holders().map(|it| &tables[it.table].name).join(" and ")
            ),
            None => format!(
                "--{option} {text}: there is no such table or column; expected TABLE.COLUMN; the tables are {}",
                tables.iter().map(|table| &table.name).join(", ")
            ),
        })
    })
}

impl SchemaOverrides {
    pub fn new(tables: &[Table], options: &ImportOptions) -> Result<SchemaOverrides> {
        let one = |option: &str, text: &str| match lookup(tables, option, text)? {
            ColumnSet { table, columns } if columns.len() == 1 => Ok((table, columns[0])),
            _ => Err(Error(format!("--{option} {text}: expected one column, as TABLE.COLUMN"))),
        };
        let places = |option, texts: &[String]| -> Result<HashSet<ColumnId>> {
            let each = |text: &String| {
                let ColumnSet { table, mut columns } = lookup(tables, option, text)?;
                if columns.is_empty() {
                    columns.extend(0..tables[table].columns.len());
                }
                Ok(columns.into_iter().map(move |column| (table, column)))
            };
            Ok(Error::gather(texts.iter().map(each))?.into_iter().flatten().collect())
        };
        let key = |text: &String| lookup(tables, "key", text).map(|it| (it.table, it.columns));
        let typed = |(text, kind): &(String, ColumnType)| Ok((one("type", text)?, *kind));
        let as_of = |text: &String| (text.trim() != "none").then(|| one("as-of", text)).transpose();
        let time = |text: &String| match text.rsplit_once('=').filter(|it| it.1.trim() == "none") {
            Some((table, _)) => Ok((lookup(tables, "time", table.trim())?.table, None)),
            None => one("time", text).map(|(table, at)| (table, Some(at))),
        };
        let (target, unjoined) =
            (one("target", &options.target), places("no-join", &options.no_joins));
        let keys = Error::gather(options.keys.iter().map(key));
        let joins = Error::gather(options.joins.iter().map(|text| join(tables, text)));
        let (types, ignored) =
            (Error::gather(options.types.iter().map(typed)), places("ignore", &options.ignored));
        let as_of = options.as_of.as_ref().map(as_of).transpose();
        let times = Error::gather(options.times.iter().map(time));
        let faults = [
            target.as_ref().err(),
            keys.as_ref().err(),
            joins.as_ref().err(),
            unjoined.as_ref().err(),
            types.as_ref().err(),
            ignored.as_ref().err(),
            as_of.as_ref().err(),
            times.as_ref().err(),
        ];
        Error::of_all(faults.into_iter().flatten().cloned().collect())?;
        let overrides = SchemaOverrides {
            as_of: as_of?,
            times: times?.into_iter().collect(),
            target: target?,
            keys: keys?.into_iter().collect(),
            joins: joins?,
            unjoined: unjoined?,
            types: types?.into_iter().collect(),
            ignored: ignored?,
        };
        overrides.check(tables).map(|()| overrides)
    }

    /// Refuses the options that contradict each other.
    fn check(&self, tables: &[Table]) -> Result<()> {
        let (mut faults, (start, target)) = (Vec::new(), self.target);
        let mut refuse = |table: usize, columns: &[usize], what: &str| {
            faults.push(Error(format!("{} {what}", tables[table].label(columns))));
        };
        if self.ignored.contains(&self.target) {
            refuse(start, &[target], "is the target, so it cannot be ignored");
        }
        if let Some((table, at)) = self.as_of.flatten().filter(|it| it.0 != start) {
            refuse(table, &[at], "cannot be the as-of, as it is not in the target's table");
        }
        if let Some(&Some(at)) = self.times.get(&start)
            && self.as_of.flatten() != Some((start, at))
        {
            let what = "is in the target's table, whose time is the as-of; give it with --as-of";
            refuse(start, &[at], what);
        }
        for (table, at) in self.stated_times().filter(|it| !self.may_link(it.0, &[it.1])) {
            refuse(table, &[at], "cannot be a time, as it is the target or is ignored");
        }
        let keys = self.keys.iter().sorted().map(|(&table, columns)| (table, columns));
        let used = keys.chain(self.joins.iter().flatten().map(|it| (it.table, &it.columns)));
        for (table, columns) in used.filter(|it| !self.may_link(it.0, it.1)) {
            refuse(
                table,
                columns,
                "cannot be a key or be joined, as it is the target or is ignored",
            );
        }
        Error::of_all(faults)
    }

    /// The columns that are given as the as-of or as times.
    pub fn stated_times(&self) -> impl Iterator<Item = ColumnId> {
        let times = self.times.iter().filter_map(|(&table, &at)| Some((table, at?)));
        self.as_of.flatten().into_iter().chain(times.sorted())
    }

    /// Whether some columns may be a key, or a side of a join.
    pub fn may_link(&self, table: usize, columns: &[usize]) -> bool {
        columns.iter().all(|&at| (table, at) != self.target && !self.ignored.contains(&(table, at)))
    }
}

/// The child and the parent of `A.X=B.Y`. The parent is the side whose values are not repeated.
fn join(tables: &[Table], text: &str) -> Result<[ColumnSet; 2]> {
    let fault = |what: &str| Error(format!("--join {text}: {what}"));
    let (left, right) =
        text.split_once('=').ok_or_else(|| fault("expected TABLE.COLUMN=TABLE.KEY"))?;
    let (left, right) =
        (lookup(tables, "join", left.trim())?, lookup(tables, "join", right.trim())?);
    if left.columns.is_empty() || left.columns.len() != right.columns.len() || left == right {
        return Err(fault("expected other columns on each side, and as many"));
    }
    let check = |side: &ColumnSet| tables[side.table].check_distinct(&side.columns);
    match check(&right) {
        Ok(()) => Ok([left, right]),
        Err(_) if check(&left).is_ok() => Ok([right, left]),
        Err(error) => Err(fault(&format!("one side must have no value twice, but {error}"))),
    }
}
