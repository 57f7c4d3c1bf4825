//! Tests made for tables: a path of joins, a window of time, conditions and an aggregate.
//!
//! A [`TableTest`] is a Prolog goal over a task's facts, in a form that has a sorted index. `goals`
//! writes that goal and `parse` reads it back, so a model holds only Prolog. A [`MeasureReader`] works
//! measures out from the facts as columns (`store`), a path's rows in order of time (`index`), and
//! running totals over those that pass some conditions (`selection`). Plain proof is the reference.

mod goals;
mod index;
mod parse;
mod reader;
mod selection;
mod store;
pub mod words;

use smallvec::SmallVec;

pub use goals::GoalBuilder;
pub use parse::{ParsedGoals, parse};
pub use reader::{MeasureReader, Precision};
pub use store::ColumnStore;

pub use crate::tables::Hop;

use crate::cover::node::{AggregateFn, number};
use crate::tables::{ColumnKind, RowTime, Schema, facts};
use crate::term::Value;

/// Joins from the example, of which the last leads down. With none, its one row is the example.
///
/// Any other row of the target's table on it, or above it, is never the example itself.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct Path(pub SmallVec<[Hop; 3]>);

/// What is read of a row. Columns and joins are given by their places in the schema.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Reading {
    /// Its value in a column.
    Value(usize),
    /// The time from its value in a column to the as-of.
    Age(usize),
    /// Its value in the first column less that in the second.
    Gap(usize, usize),
    /// Its number of children under a join, in a task that hides no rows.
    Children(usize),
    /// Which row it is.
    Key,
}

/// Something that each row of a path may have.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Attribute {
    /// The hops of the path that lead to where it starts.
    pub depth: usize,
    /// The joins that lead up from there.
    pub ups: SmallVec<[usize; 2]>,
    /// What is read of the row that they reach.
    pub reading: Reading,
}

/// How a number is compared with a threshold. One that is missing passes none.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Comparison {
    /// `<`
    Below,
    /// `=<`
    AtMost,
    /// `>=`
    AtLeast,
    /// `>`
    Above,
}

/// A number as a term, so that what holds it can be hashed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Threshold(pub Value);

/// What an attribute must be like.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Constraint {
    /// It has any value.
    Present,
    /// It has this one.
    Is(Value),
    /// Its value compares so.
    Compare(Comparison, Threshold),
}

/// A test on a row of a path.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Condition {
    /// What is tested.
    pub attribute: Attribute,
    /// How.
    pub constraint: Constraint,
}

/// Which of a path's rows count, by their age on its [clock](Path::clock).
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Debug)]
pub enum Window {
    /// All that the example can see.
    #[default]
    All,
    /// Those no older than this.
    Within(Threshold),
    /// The latest so many, with any as old as the oldest of those. With no rows, nothing has a value.
    Last(u32),
}

/// An aggregate of the rows of a path that are in a window and pass some conditions.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Summary {
    /// Where the rows are.
    pub path: Path,
    /// How recent they are.
    pub window: Window,
    /// What they are like.
    pub conditions: Vec<Condition>,
    /// How they are summed up.
    pub function: AggregateFn,
    /// What is summed up, unless they are counted. Rows without it are left out.
    pub over: Option<Attribute>,
}

/// A number that an example may have.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Measure {
    /// A summary.
    Of(Summary),
    /// One over another that is above 0, as in a share, or a short window against a long one.
    Ratio(Summary, Summary),
    /// One less another, as in a spread or a trend.
    Difference(Summary, Summary),
}

/// A comparison of a measure with a threshold.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct TableTest {
    /// What is compared.
    pub measure: Measure,
    /// How.
    pub comparison: Comparison,
    /// With what.
    pub threshold: Threshold,
}

/// The line that a linear term makes of a measure: it is kept within bounds, less a centre.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Ramp {
    /// What smaller values count as.
    pub low: Option<f64>,
    /// What larger values count as.
    pub high: Option<f64>,
    /// The value that gives 0.
    pub centre: f64,
}

impl Ramp {
    /// The ramp that leaves every value as it is.
    pub const UNCHANGED: Ramp = Ramp { low: None, high: None, centre: 0.0 };

    /// What it makes of a value. One that is missing stays so.
    #[inline]
    pub fn at(&self, value: f64) -> f64 {
        let value = self.high.filter(|&high| value > high).unwrap_or(value);
        self.low.filter(|&low| value < low).unwrap_or(value) - self.centre
    }
}

impl Threshold {
    /// A finite number, whole if it can be.
    pub fn of(number: f64) -> Threshold {
        Threshold(facts::number(number))
    }

    /// The number.
    pub fn get(self) -> f64 {
        number(self.0).expect("it is a number")
    }
}

impl Comparison {
    /// Every one, with its name in Prolog.
    pub const ALL: [(Comparison, &str); 4] = {
        use Comparison::*;
        [(Below, "<"), (AtMost, "=<"), (AtLeast, ">="), (Above, ">")]
    };

    /// Its name in Prolog.
    pub fn symbol(self) -> &'static str {
        Comparison::ALL[self as usize].1
    }

    /// Whether a value passes. NaN does not.
    #[inline]
    pub fn holds(self, value: f64, threshold: f64) -> bool {
        match self {
            Comparison::Below => value < threshold,
            Comparison::AtMost => value <= threshold,
            Comparison::AtLeast => value >= threshold,
            Comparison::Above => value > threshold,
        }
    }
}

impl Path {
    /// The table that its first `depth` hops lead to.
    pub fn table_at(&self, depth: usize, schema: &Schema) -> usize {
        self.0[..depth].last().map_or(schema.target.table, |hop| hop.end(schema))
    }

    /// The table of its rows.
    pub fn table(&self, schema: &Schema) -> usize {
        self.table_at(self.0.len(), schema)
    }

    /// The hops that lead up before it first leads down.
    pub fn ascent(&self) -> usize {
        self.0.iter().take_while(|hop| !hop.is_down).count()
    }

    /// The age by which its rows fall into windows: that of the last to have a time.
    pub fn clock(&self, schema: &Schema) -> Option<Attribute> {
        (self.ascent() + 1..=self.0.len()).rev().find_map(|depth| {
            let (mut table, mut ups, came) =
                (self.table_at(depth, schema), SmallVec::new(), self.0[depth - 1]);
            loop {
                match &schema.tables[table].time {
                    RowTime::Always => return None,
                    &RowTime::Column(at) => {
                        return Some(Attribute { depth, ups, reading: Reading::Age(at) });
                    }
                    RowTime::Parents(joins) => {
                        let is_back =
                            |join: usize| ups.is_empty() && came == Hop { join, is_down: true };
                        let join = joins.iter().copied().find(|&join| !is_back(join))?;
                        ups.push(join);
                        table = schema.joins[join].parent.table;
                    }
                }
            }
        })
    }
}

impl Attribute {
    /// The table of the row that it reads, on a path.
    pub fn table(&self, path: &Path, schema: &Schema) -> usize {
        let above = self.ups.last().map(|&join| schema.joins[join].parent.table);
        above.unwrap_or_else(|| path.table_at(self.depth, schema))
    }

    /// Whether its values are amounts, and neither names nor times.
    pub fn is_amount(&self, path: &Path, schema: &Schema) -> bool {
        let (Reading::Value(at), table) = (self.reading, self.table(path, schema)) else {
            return false;
        };
        matches!(schema.tables[table].fields[at].kind, ColumnKind::Number(_))
            && !schema.is_time(table, at)
    }

    /// Whether its values are names, which have no order.
    pub fn is_category(&self, path: &Path, schema: &Schema) -> bool {
        match self.reading {
            Reading::Value(at) => {
                matches!(
                    schema.tables[self.table(path, schema)].fields[at].kind,
                    ColumnKind::Category(_)
                )
            }
            reading => reading == Reading::Key,
        }
    }
}

impl Summary {
    /// The number of a path's rows in a window that pass some conditions.
    pub fn count(path: Path, window: Window, conditions: Vec<Condition>) -> Summary {
        Summary { path, window, conditions, function: AggregateFn::Count, over: None }
    }

    /// Its conditions and one more. Of two like bounds on one attribute, only the tighter is kept.
    pub fn conditions_and(&self, added: Condition) -> Vec<Condition> {
        let implies =
            |tight: &Condition, loose: &Condition| match (tight.constraint, loose.constraint) {
                _ if tight.attribute != loose.attribute => false,
                (Constraint::Compare(one, bound), Constraint::Compare(other, limit)) => {
                    one == other && one.holds(bound.get(), limit.get())
                }
                (one, other) => one == other || other == Constraint::Present,
            };
        let mut conditions = self.conditions.clone();
        if !conditions.iter().any(|it| *it == added || implies(it, &added)) {
            conditions.retain(|it| !implies(&added, it));
            conditions.push(added);
        }
        conditions
    }

    /// A number that the example has itself, or through its parents.
    pub fn own(attribute: Attribute) -> Summary {
        let empty = Summary::count(Path::default(), Window::All, Vec::new());
        Summary { function: AggregateFn::Max, over: Some(attribute), ..empty }
    }

    /// The attribute, if it is [`Summary::own`].
    pub fn as_own(&self) -> Option<&Attribute> {
        let is_plain = self.path.0.is_empty() && self.conditions.is_empty();
        self.over.as_ref().filter(|_| is_plain && self.function == AggregateFn::Max)
    }

    /// The ways from the example to the rows that it reads, without their last hops up.
    fn routes(&self) -> impl Iterator<Item = Vec<Hop>> {
        let attributes = self.conditions.iter().map(|it| &it.attribute).chain(&self.over);
        let counted = attributes.filter_map(|Attribute { depth, ups, reading }| {
            let &Reading::Children(join) = reading else { return None };
            let ups = ups.iter().map(|&join| Hop { join, is_down: false });
            let start = self.path.0[..*depth].iter().copied().chain(ups);
            Some(start.chain([Hop { join, is_down: true }]).collect())
        });
        counted.chain([self.path.0.to_vec()])
    }
}

impl Measure {
    /// Ways from the example. It reads only the rows on them, and the ancestors of those.
    pub fn routes(&self) -> impl Iterator<Item = Vec<Hop>> {
        self.summaries().into_iter().flat_map(Summary::routes)
    }

    /// The one or two summaries in it.
    pub fn summaries(&self) -> SmallVec<[&Summary; 2]> {
        match self {
            Measure::Of(only) => [only].into_iter().collect(),
            Measure::Ratio(first, second) | Measure::Difference(first, second) => {
                [first, second].into()
            }
        }
    }
}

impl TableTest {
    /// The test that some row is counted, or that none is.
    pub fn exists(count: Summary, is_wanted: bool) -> TableTest {
        let comparison = if is_wanted { Comparison::AtLeast } else { Comparison::Below };
        TableTest { measure: Measure::Of(count), comparison, threshold: Threshold::of(1.0) }
    }

    /// The count, and whether a row is wanted, if it is [`TableTest::exists`].
    pub fn as_existence(&self) -> Option<(&Summary, bool)> {
        let Measure::Of(count @ Summary { function: AggregateFn::Count, .. }) = &self.measure
        else {
            return None;
        };
        let is_wanted = self.comparison == Comparison::AtLeast;
        let is_plain = is_wanted || self.comparison == Comparison::Below;
        let threshold = self.threshold.get();
        (is_plain && 0.0 < threshold && threshold <= 1.0).then_some((count, is_wanted))
    }

    /// The same test as one that some row exists, where one row can settle it.
    pub fn simplified(self) -> TableTest {
        use Comparison::*;
        let (Measure::Of(summary), comparison) = (&self.measure, self.comparison) else {
            return self;
        };
        let is_settled = matches!(
            (summary.function, comparison),
            (AggregateFn::Max, AtLeast | Above) | (AggregateFn::Min, AtMost | Below)
        );
        let Some(attribute) =
            summary.over.clone().filter(|_| is_settled && !summary.path.0.is_empty())
        else {
            return self;
        };
        let constraint = Constraint::Compare(comparison, self.threshold);
        let conditions = summary.conditions_and(Condition { attribute, constraint });
        TableTest::exists(Summary::count(summary.path.clone(), summary.window, conditions), true)
    }
}
