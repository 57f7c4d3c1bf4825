//! Finding the as-of, and when each table's rows became known.

use itertools::Itertools;

use super::dates::{self, DateHint};
use super::overrides::{ColumnId, SchemaOverrides};
use crate::cover::node::number;
use crate::tables::facts::{self, Database};
use crate::tables::formats::SurveyedColumn;
use crate::tables::routes::{self, JoinStep};
use crate::tables::schema::{ColumnKind, ColumnSet, Relation, Schema, TableSchema};
use crate::tables::table::Table;
use crate::tables::time::{RowTime, TimeUnit};
use crate::tables::{ColumnType, DateScale, Error, ImportOptions, ReadOptions, Result, names};

/// A date is the as-of if one in this many of the dated rows that join it come before it.
const EARLIER_ONE_IN: usize = 10;
/// A column or a join gives rows their time only if at most one in this many lacks it, unless
/// nothing else could.
const GAPS_ONE_IN: usize = 10;

/// The rows of a table that examples reach, and those of them that none of those examples can see.
#[derive(Clone, Copy, PartialEq, Debug, Default)]
pub struct HiddenRows {
    /// The rows that are reached.
    pub reached: usize,
    /// Those that are hidden.
    pub hidden: usize,
}

/// Makes the columns that the options name as times hold dates or numbers, whatever else they are.
pub fn type_stated_times(tables: &[Table], reading: &ReadOptions, overrides: &mut SchemaOverrides) {
    let as_of = overrides.as_of.flatten();
    let namesake = |(table, it): (usize, &Table)| {
        let (own, at) = as_of?;
        Some((table, it.find(&tables[own].columns[at].name)?))
    };
    let namesakes = tables.iter().enumerate().filter_map(namesake);
    for (table, at) in overrides.stated_times().chain(namesakes).collect_vec() {
        let column = &tables[table].columns[at];
        // Being a time says as much of bare digits as a name such as `date` does.
        let digits = dates::of_digits(column, DateHint::Name, reading.date_order);
        let format = digits.first().copied().unwrap_or_default();
        let kind = if SurveyedColumn::dates(column, format, reading.date_order).fits(column) {
            ColumnType::Date
        } else if SurveyedColumn::numbers(column, None).fits(column) {
            ColumnType::Number
        } else {
            continue;
        };
        overrides.types.entry((table, at)).or_insert(kind);
    }
}

/// Tables under a schema that has no times yet.
struct TimeInference<'a> {
    database: &'a Database,
    /// The column that the options give as the as-of, or that they give none.
    as_of: Option<Option<ColumnId>>,
    /// Likewise for the time of each table.
    stated: Vec<Option<Option<usize>>>,
}

impl TimeInference<'_> {
    fn schema(&self) -> &Schema {
        &self.database.schema
    }

    fn label(&self, table: usize, at: usize) -> String {
        self.schema().label(&ColumnSet { table, columns: vec![at] })
    }

    fn is_date(&self, table: usize, at: usize) -> bool {
        matches!(self.schema().tables[table].fields[at].kind, ColumnKind::Date(_))
    }

    fn is_year(&self, table: usize, at: usize) -> bool {
        let (field, column) =
            (&self.schema().tables[table].fields[at], &self.database.tables[table].columns[at]);
        let values = || facts::values(column, &field.kind).into_iter().flatten().filter_map(number);
        let is_named =
            |word: &String| ["year", "yr", "season", "jahr"].iter().any(|it| word.starts_with(it));
        matches!(field.kind, ColumnKind::Number(_))
            && names::words(&field.name).iter().any(is_named)
            && values().all(|it| it.fract() == 0.0 && (1000.0..3000.0).contains(&it))
    }

    /// The columns of a table that hold dates or years, as the as-of does. A birth is no event.
    fn moments(&self, table: usize, are_years: bool) -> Vec<usize> {
        let fields = self.schema().tables[table].fields.iter().enumerate();
        let tested = fields.filter(|(_, it)| it.predicate.is_some() && !names::is_birth(&it.name));
        let holds =
            |&at: &usize| if are_years { self.is_year(table, at) } else { self.is_date(table, at) };
        tested.map(|it| it.0).filter(holds).collect()
    }

    fn gaps(&self, table: usize, at: usize) -> usize {
        let table = &self.database.tables[table];
        table.rows() - table.columns[at].filled()
    }

    /// The as-of that is given, or else the dates that many joined rows come before.
    fn as_ofs(&self) -> Vec<usize> {
        let start = self.schema().target.table;
        if let Some(stated) = self.as_of {
            return stated.map(|it| it.1).into_iter().collect();
        }
        let steps = nearest_steps(self.schema());
        let qualifies = |&(at, are_years): &(usize, bool)| {
            let latest = latest_as_ofs(self.database, at, &steps);
            let (mut earlier, mut all) = (0, 0);
            let counted = steps.iter().filter(|it| it.is_down || !has_descended(it, &steps));
            for step in counted.unique_by(|it| it.to) {
                let name = &self.schema().tables[start].fields[at].name;
                let (moments, namesake) =
                    (self.moments(step.to, are_years), self.database.tables[step.to].find(name));
                let own = namesake.filter(|it| moments.contains(it));
                for &column in moments.iter().filter(|&&it| own.map_or(!are_years, |own| it == own))
                {
                    let times = times(self.database, step.to, column);
                    let pairs =
                        times.iter().zip(&latest[step.to]).filter(|it| !(it.0 + it.1).is_nan());
                    pairs.for_each(|(time, as_of)| {
                        (earlier, all) = (earlier + usize::from(time < as_of), all + 1);
                    });
                }
            }
            2 * self.gaps(start, at) <= self.database.tables[start].rows()
                && earlier > 0
                && EARLIER_ONE_IN * earlier >= all
        };
        let found = |are_years: bool| {
            let moments = self.moments(start, are_years).into_iter().map(|at| (at, are_years));
            moments.filter(qualifies).map(|it| it.0).collect_vec()
        };
        let dates = found(false);
        if dates.is_empty() { found(true) } else { dates }
    }

    /// What is wrong with the candidates for the as-of, and with the rows' times whichever is chosen.
    fn faults(&self, as_ofs: &[usize]) -> Vec<String> {
        let start = self.schema().target.table;
        let TableSchema { name, fields, .. } = &self.schema().tables[start];
        let option = |&at: &usize| format!("--as-of {}", names::for_shell(&self.label(start, at)));
        match *as_ofs {
            [] if self.stated.iter().all(|it| it.flatten().is_none()) => Vec::new(),
            [] => vec!["--time has nothing to be compared with; give --as-of".into()],
            [only] => match &fields[only].kind {
                ColumnKind::Date(_) | ColumnKind::Number(_) => self.row_times(only).1,
                kind => vec![format!(
                    "the as-of {} has the type {}; it needs dates or numbers",
                    self.label(start, only),
                    kind.word()
                )],
            },
            _ => {
                let ambiguity = format!(
                    "several dates could be the moment at which each row of {name} is predicted; give {}, or --as-of none",
                    as_ofs.iter().map(option).join(" or ")
                );
                let each = as_ofs.iter().map(|&it| self.row_times(it).1).collect_vec();
                let common = each[0].iter().filter(|it| each.iter().all(|all| all.contains(it)));
                [ambiguity].into_iter().chain(common.cloned()).collect()
            }
        }
    }

    /// What the times of a task with this as-of count.
    fn unit(&self, as_of: usize) -> TimeUnit {
        let start = self.schema().target.table;
        match (self.is_date(start, as_of), self.is_year(start, as_of)) {
            (true, _) => TimeUnit::Days,
            (_, true) => TimeUnit::Years,
            _ => TimeUnit::Steps,
        }
    }

    /// The time of each table, and the reasons why any are unclear.
    fn row_times(&self, as_of: usize) -> (Vec<RowTime>, Vec<String>) {
        let (schema, start) = (self.schema(), self.schema().target.table);
        let steps = routes::steps(start, schema.joins.iter().map(|it| [&it.child, &it.parent]));
        let is_child = |table: usize| steps.iter().any(|it| it.is_down && it.to == table);
        let choices = (0..schema.tables.len()).map(|it| self.choices(it, as_of)).collect_vec();
        let (mut times, mut faults) = (Vec::new(), Vec::new());
        let parents = |child: usize| {
            schema.joins.iter().filter(move |it| it.child.table == child).map(|it| it.parent.table)
        };
        // Lines have their invoice's time, so they do not need their product's.
        let lacks_time = |&table: &usize| {
            let is_dated = |it: usize| it != start && is_child(it) && !choices[it].is_empty();
            is_child(table)
                && choices[table].is_empty()
                && self.stated[table].is_none()
                && !parents(table).any(is_dated)
        };
        let lenders = (0..choices.len()).filter(lacks_time).flat_map(parents).collect_vec();
        for (table, own) in choices.iter().enumerate() {
            let is_needed =
                is_child(table) || lenders.contains(&table) || self.stated[table].is_some();
            let has_gaps =
                |at| GAPS_ONE_IN * self.gaps(table, at) > self.database.tables[table].rows();
            times.push(match own[..] {
                _ if table == start => RowTime::Column(as_of),
                [only] if is_needed || !has_gaps(only) => match self.misfit(table, only, as_of) {
                    None => RowTime::Column(only),
                    fault => {
                        faults.extend(fault.filter(|_| is_needed));
                        RowTime::Always
                    }
                },
                _ => {
                    faults.extend((own.len() > 1 && is_needed).then(|| self.ambiguity(table, own)));
                    RowTime::Always
                }
            });
        }
        let mut is_settled = times.iter().map(|it| *it != RowTime::Always).collect_vec();
        (0..times.len()).for_each(|table| self.inherit(table, &mut times, &mut is_settled));
        (times, faults)
    }

    /// The columns that could say when a table's rows became known.
    fn choices(&self, table: usize, as_of: usize) -> Vec<usize> {
        let (schema, start) = (self.schema(), self.schema().target.table);
        if let Some(stated) = self.stated[table] {
            return stated.into_iter().collect();
        }
        let namesake = self.database.tables[table].find(&schema.tables[start].fields[as_of].name);
        if let Some(at) = namesake.filter(|&at| self.misfit(table, at, as_of).is_none()) {
            return vec![at];
        }
        let years = (self.unit(as_of) == TimeUnit::Years).then(|| self.moments(table, true));
        years.filter(|it| !it.is_empty()).unwrap_or_else(|| self.moments(table, false))
    }

    /// Why a column cannot be compared with the as-of, if it cannot.
    fn misfit(&self, table: usize, at: usize, as_of: usize) -> Option<String> {
        let field = &self.schema().tables[table].fields[at];
        let fits = match (&field.kind, self.unit(as_of)) {
            (ColumnKind::Date(_), unit) => unit != TimeUnit::Steps,
            (ColumnKind::Number(_), unit) => unit != TimeUnit::Days,
            _ => false,
        };
        let none = names::for_shell(&format!("{}=none", self.schema().tables[table].name));
        (!fits).then(|| {
            format!(
                "{} has the type {}, so it cannot be compared with the as-of {}; give another --time or --type, or --time {none}",
                self.label(table, at),
                field.kind.word(),
                self.label(self.schema().target.table, as_of),
            )
        })
    }

    fn ambiguity(&self, table: usize, columns: &[usize]) -> String {
        let name = &self.schema().tables[table].name;
        let option = |&at: &usize| format!("--time {}", names::for_shell(&self.label(table, at)));
        format!(
            "several dates could say when the rows of {name} became known; give {}, or --time {}",
            columns.iter().map(option).join(" or "),
            names::for_shell(&format!("{name}=none"))
        )
    }

    /// Gives a table with no time that of its parents, once they have theirs.
    fn inherit(&self, table: usize, times: &mut [RowTime], is_settled: &mut [bool]) {
        if std::mem::replace(&mut is_settled[table], true) || self.stated[table].is_some() {
            return;
        }
        let joins = &self.schema().joins;
        let mut dated = joins.iter().positions(|it| it.child.table == table).collect_vec();
        dated.iter().for_each(|&join| self.inherit(joins[join].parent.table, times, is_settled));
        dated.retain(|&join| times[joins[join].parent.table] != RowTime::Always);
        // A join that is optional would hide all the rows that do without it.
        let gaps = |&join: &usize| self.gaps(table, joins[join].child.columns[0]);
        let fewest = dated.iter().map(gaps).min().unwrap_or(0);
        dated.retain(|it| {
            gaps(it) == fewest || GAPS_ONE_IN * gaps(it) <= self.database.tables[table].rows()
        });
        if !dated.is_empty() {
            times[table] = RowTime::Parents(dated);
        }
    }
}

/// The last steps of the shortest routes to each table but the target's.
fn nearest_steps(schema: &Schema) -> Vec<JoinStep> {
    let start = schema.target.table;
    let steps = routes::steps(start, schema.joins.iter().map(|it| [&it.child, &it.parent]));
    let is_nearest =
        |step: &&JoinStep| steps.iter().all(|it| it.to != step.to || it.hops >= step.hops);
    steps.iter().filter(is_nearest).filter(|it| it.to != start).copied().collect()
}

fn has_descended(step: &JoinStep, steps: &[JoinStep]) -> bool {
    step.is_down || steps.iter().any(|it| it.to == step.from && has_descended(it, steps))
}

/// A column's number in each row, or NaN.
fn times(database: &Database, table: usize, at: usize) -> Vec<f64> {
    let values = database.values(Relation::Value(table, at));
    values.into_iter().map(|it| it.and_then(number).unwrap_or(f64::NAN)).collect()
}

/// For each row of each table, the latest as-of of the examples that reach it, or NaN.
fn latest_as_ofs(database: &Database, as_of: usize, steps: &[JoinStep]) -> Vec<Vec<f64>> {
    let mut latest = database.tables.iter().map(|it| vec![f64::NAN; it.rows()]).collect_vec();
    latest[database.schema.target.table] = times(database, database.schema.target.table, as_of);
    for step in steps {
        for (child, parent) in database.links[step.join].iter().enumerate() {
            let Some(parent) = parent.map(|row| row as usize) else { continue };
            let [from, to] = if step.is_down { [parent, child] } else { [child, parent] };
            latest[step.to][to] = latest[step.to][to].max(latest[step.from][from]);
        }
    }
    latest
}

/// What the as-of hides of each table that has a time of its own.
pub fn hidden_rows(database: &Database) -> Vec<HiddenRows> {
    let (schema, mut all) = (&database.schema, vec![HiddenRows::default(); database.tables.len()]);
    let (Some(as_of), steps) = (schema.as_of(), nearest_steps(schema)) else { return all };
    let latest = latest_as_ofs(database, as_of, &steps);
    for table in steps.iter().map(|step| step.to).unique() {
        let RowTime::Column(at) = schema.tables[table].time else { continue };
        for (time, as_of) in times(database, table, at).into_iter().zip(&latest[table]) {
            all[table].reached += usize::from(!as_of.is_nan());
            all[table].hidden += usize::from(!as_of.is_nan() && (time.is_nan() || time >= *as_of));
        }
    }
    all
}

/// Records the horizon, which known labels need in a dated task.
pub fn set_horizon(schema: &mut Schema, options: &ImportOptions) -> Result<()> {
    let horizon = options.horizon.as_ref().map(|text| schema.duration("horizon", text));
    schema.target.horizon = horizon.transpose()?;
    if options.known_labels && schema.as_of().is_some() && schema.target.horizon.is_none() {
        return Err(Error(
            "--known-labels needs --horizon in a dated task: say how long after its as-of a label is known, such as 30d".into(),
        ));
    }
    Ok(())
}

/// Gives a database its as-of and its rows' times. `stated` has those of the options, by table.
///
/// Of several as-ofs, which are a fault, it takes the first, so that the horizon can be checked too.
pub fn set_times(
    database: &mut Database,
    as_of: Option<Option<ColumnId>>,
    stated: Vec<Option<Option<usize>>>,
    faults: &mut Vec<Error>,
    notes: &mut Vec<String>,
) {
    let (start, inference) =
        (database.schema.target.table, TimeInference { database, as_of, stated });
    let as_ofs = inference.as_ofs();
    faults.extend(inference.faults(&as_ofs).into_iter().map(Error));
    let Some(&as_of) = as_ofs.first() else { return };
    let (label, gaps) = (inference.label(start, as_of), inference.gaps(start, as_of));
    let (times, unit) = (inference.row_times(as_of).0, inference.unit(as_of));
    notes.extend(
        (gaps > 0).then(|| format!("{label} is empty in {gaps} row(s), which see no dated rows")),
    );
    database.schema.target.counts_years = unit == TimeUnit::Years;
    for (table, time) in database.schema.tables.iter_mut().zip(times) {
        table.time = time;
        if unit == TimeUnit::Years {
            table.fields.iter_mut().for_each(|field| field.kind.set_date_scale(DateScale::Years));
        }
    }
}
