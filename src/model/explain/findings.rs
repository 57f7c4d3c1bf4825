//! What the tables hold of one example: its values for some measures, and the rows behind them.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use crate::cover::Literal;
use crate::cover::node::AggregateFn;
use crate::measure::words;
use crate::measure::{
    Attribute, ColumnStore, Comparison, Condition, Constraint, Measure, MeasureReader, Path,
    Precision, Ramp, Reading, Summary, TableTest, Threshold, Window,
};
use crate::model::{ModelWords, OutputCell};
use crate::tables::{ColumnSet, Join, Relation, RowTime, Schema, StandIns};
use crate::term::Value;

/// The most rows that are cited for a finding.
const MOST_ROWS: usize = 5;

/// Something that is so of the example.
#[derive(Clone, PartialEq, Debug, Serialize)]
pub struct Finding {
    /// It in words.
    pub says: String,
    /// What the words leave out, such as the example's own value.
    pub detail: Option<String>,
    /// The value of its measure, unless that is missing.
    pub value: Option<f64>,
    /// The first of the rows behind that value. Dated rows come latest first.
    pub rows: Vec<CitedRow>,
    /// The number of further rows.
    pub more_rows: usize,
}

/// A row of a table.
#[derive(Clone, PartialEq, Debug, Serialize)]
pub struct CitedRow {
    /// The table.
    pub table: String,
    /// Its key, or its number from 1 if the task has no key for it.
    pub key: String,
    /// Its time and the cells that were read, each after the name of its column.
    pub cells: Vec<(String, String)>,
    /// What the key is.
    #[serde(skip)]
    pub key_name: String,
}

/// Reads the one example of a store.
pub struct FindingReader<'a> {
    words: &'a ModelWords,
    reader: MeasureReader<'a>,
    stand_ins: &'a StandIns,
}

/// A key as its table has it.
pub fn key_text(key: Value, stand_ins: &StandIns) -> String {
    let text = |part| match stand_ins.original(part) {
        Some(parts) => parts.join(","),
        None => OutputCell::of(part).text().into(),
    };
    key.term().as_list().unwrap_or_else(|| vec![key.term()]).into_iter().map(text).join(",")
}

/// What names a table's rows.
pub fn key_name(schema: &Schema, at: usize) -> String {
    let table = &schema.tables[at];
    if schema.is_keyed(at) { table.names(&table.key).join(",") } else { "row".into() }
}

impl<'a> FindingReader<'a> {
    pub fn new(words: &'a ModelWords, store: &'a ColumnStore, stand_ins: &'a StandIns) -> Self {
        FindingReader {
            words,
            reader: MeasureReader::new(store, &[0], MeasureReader::MOST_TUPLES),
            stand_ins,
        }
    }

    fn schema(&self) -> &Schema {
        &self.words.schema
    }

    /// The example's as-of, if it has one.
    pub fn as_of(&self) -> Option<String> {
        let (table, at) = (self.schema().target.table, self.schema().as_of()?);
        self.cell(table, at, self.reader.store.examples[0] as usize)
    }

    /// NaN if it is missing, and nothing if only plain proof can tell.
    fn value(&self, measure: &Measure) -> Option<f64> {
        self.reader.columns(&[measure], Precision::Exact).pop()??.pop()
    }

    /// Whether some goals hold, with a finding for each of their tests, or else for each that fails.
    pub fn goals(&self, goals: &[Arc<Literal>]) -> Option<(bool, Vec<Finding>)> {
        let ranges = words::by_measure(self.words.tests(goals)?);
        let values: Vec<f64> =
            ranges.iter().map(|it| self.value(&it[0].measure)).collect::<Option<_>>()?;
        let failing = |(tests, &value): (&'_ Vec<TableTest>, &f64)| {
            let failed = tests.iter().find(|it| !it.comparison.holds(value, it.threshold.get()))?;
            Some(self.outcome(failed, value))
        };
        let failed = ranges.iter().zip(&values).filter_map(failing).collect_vec();
        if !failed.is_empty() {
            return Some((false, failed));
        }
        let holding = |(tests, value): (&Vec<TableTest>, f64)| Finding {
            says: words::range(tests, self.schema()),
            ..self.outcome(&tests[0], value)
        };
        Some((true, ranges.iter().zip(values).map(holding).collect()))
    }

    fn outcome(&self, test: &TableTest, value: f64) -> Finding {
        // A measure is mostly missing for want of rows, and that is the plainer thing to say.
        let summaries = test.measure.summaries().into_iter().rev();
        let counts =
            summaries.filter(|it| value.is_nan() && !it.path.0.is_empty()).flat_map(|it| {
                let count =
                    |window, conditions| Summary::count(it.path.clone(), window, conditions);
                [count(Window::All, Vec::new()), count(it.window, it.conditions.clone())]
            });
        let mut absences = counts.map(|count| TableTest::exists(count, false));
        if let Some(none) = absences.find(|it| self.value(&it.measure) == Some(0.0)) {
            return self.outcome(&none, 0.0);
        }
        let (says, detail) = words::outcome(test, value, self.schema());
        let detail = detail.or_else(|| self.other_value(test).filter(|_| value == 0.0));
        self.finding(says, detail, &test.measure, value)
    }

    /// The finding for the linear terms of a measure. If that is missing, they add nothing and are never shown.
    pub fn line(&self, measure: &Measure, ramps: &[Ramp]) -> Option<Finding> {
        let value = self.value(measure)?;
        let (says, detail) = words::position(measure, value, ramps, self.schema());
        Some(self.finding(says, detail, measure, value))
    }

    /// The category that the example has, where a test asks it for another.
    fn other_value(&self, test: &TableTest) -> Option<String> {
        let (own, _) = test.as_existence().filter(|it| it.0.path.0.is_empty())?;
        let [Condition { attribute, constraint: Constraint::Is(_) }] = &own.conditions[..] else {
            return None;
        };
        let conditions =
            vec![Condition { attribute: attribute.clone(), constraint: Constraint::Present }];
        // A parent may be from after the as-of, and then its cells are not to be seen.
        if self.value(&Measure::Of(Summary { conditions, ..own.clone() }))? == 0.0 {
            return Some("it is missing".into());
        }
        let &code = self.reader.attribute(&Path::default(), attribute)?.values.first()?;
        let name = self
            .reader
            .name(&own.path, attribute, code as usize)
            .filter(|_| attribute.is_category(&own.path, self.schema()))?;
        Some(format!("it is {:?}", key_text(name, self.stand_ins)))
    }

    fn finding(
        &self,
        says: String,
        detail: Option<String>,
        measure: &Measure,
        value: f64,
    ) -> Finding {
        let summaries = measure.summaries();
        // The rows of a share are those of its part.
        let cited =
            &summaries[..if matches!(measure, Measure::Ratio(..)) { 1 } else { summaries.len() }];
        let rows = cited.iter().filter(|it| !it.path.0.is_empty() && it.path == cited[0].path);
        let keys = rows.flat_map(|it| self.rows(it).unwrap_or_default().into_iter().rev());
        let keys = keys.unique().collect_vec();
        let rows = keys.iter().take(MOST_ROWS).map(|&key| self.cited(cited[0], key)).collect_vec();
        let value = Some(value).filter(|it| !it.is_nan());
        Finding { says, detail, value, more_rows: keys.len() - rows.len(), rows }
    }

    /// The rows that a summary sums up. Of a least or a greatest value, those that have it.
    fn rows(&self, summary: &Summary) -> Option<Vec<Value>> {
        let comparison = match summary.function {
            AggregateFn::Min => Comparison::AtMost,
            AggregateFn::Max => Comparison::AtLeast,
            _ => return self.reader.rows_behind(summary, 0),
        };
        let extreme = self.value(&Measure::Of(summary.clone())).filter(|it| it.is_finite())?;
        let (mut narrowed, constraint) =
            (summary.clone(), Constraint::Compare(comparison, Threshold::of(extreme)));
        narrowed.conditions.push(Condition { attribute: summary.over.clone()?, constraint });
        self.reader.rows_behind(&narrowed, 0)
    }

    /// A row with the numbers that a summary has read of it, which the example can therefore see.
    fn cited(&self, summary: &Summary, key: Value) -> CitedRow {
        let (schema, at) = (self.schema(), summary.path.table(self.schema()));
        let columns = |it: &Attribute| match it.reading {
            Reading::Value(column) | Reading::Age(column) => vec![column],
            Reading::Gap(later, earlier) => vec![earlier, later],
            Reading::Children(_) | Reading::Key => vec![],
        };
        let open =
            summary.conditions.iter().filter(|it| !matches!(it.constraint, Constraint::Is(_)));
        let read = open.map(|it| &it.attribute).chain(&summary.over);
        let read = read
            .filter(|it| it.depth == summary.path.0.len())
            .flat_map(|it| columns(it).into_iter().map(|column| (&it.ups[..], column)));
        let (table, row) =
            (&schema.tables[at], self.reader.store.keys(at).iter().position(|&it| it == key));
        let time = if let RowTime::Column(column) = table.time { Some(column) } else { None };
        let cell = |(ups, column): (&[usize], usize)| {
            let (above, row) = ups.iter().try_fold((at, row?), |(_, row), &join| {
                let &parent = self.reader.store.join(join)?.parents.get(row)?;
                Some((schema.joins[join].parent.table, parent as usize))
            })?;
            let name = match ups {
                [] => table.fields[column].name.clone(),
                _ => schema.label(&ColumnSet { table: above, columns: vec![column] }),
            };
            Some((name, self.cell(above, column, row)?))
        };
        // The parents that were read say what a row of links is about, and when a row with no time was.
        let clock = summary.path.clock(schema);
        let attributes =
            summary.conditions.iter().map(|it| &it.attribute).chain(&summary.over).chain(&clock);
        let (end, last) = (summary.path.0.len(), summary.path.0.last().map(|it| it.join));
        let joins = attributes
            .filter_map(|it| if it.depth == end { it.ups.first().copied() } else { last });
        let joins = last.filter(|_| summary.path.ascent() + 1 < end).into_iter().chain(joins);
        let parent = |join: usize| {
            let Join { child, parent, .. } = &schema.joins[join];
            let &number = self.reader.store.join(join)?.parents.get(row?)?;
            let &key = self.reader.store.keys(parent.table).get(number as usize)?;
            let is_key =
                schema.is_keyed(parent.table) && parent.columns == schema.tables[parent.table].key;
            is_key.then(|| (table.names(&child.columns).join(","), key_text(key, self.stand_ins)))
        };
        let cells =
            time.map(|column| (&[][..], column)).into_iter().chain(read).unique().filter_map(cell);
        CitedRow {
            table: table.name.clone(),
            key: key_text(key, self.stand_ins),
            cells: joins.unique().filter_map(parent).chain(cells).collect(),
            key_name: key_name(schema, at),
        }
    }

    fn cell(&self, table: usize, at: usize, row: usize) -> Option<String> {
        let column = self.reader.store.column(Relation::Value(table, at))?;
        let &value = column.values.get(row).filter(|it| !it.is_nan())?;
        Some(match self.schema().tables[table].fields[at].kind.date_scale() {
            Some(scale) => scale.text(value),
            None if column.names.is_empty() => value.to_string(),
            None => key_text(*column.names.get_index(value as usize)?, self.stand_ins),
        })
    }
}
