//! When rows became known, and so what each example may see.

use super::schema::{ColumnKind, ColumnSet, Relation, Schema};
use super::{Error, Result};
use crate::term::{Atom, Functor};

/// What the name of a relation's facts ends in, where rules stand between them and an example.
pub const EVER: &str = "_ever";
/// What the name of a date's age ends in.
pub const AGE: &str = "_age";

/// The days in each unit of a duration. A label must not count as known too early, so months and
/// years are as long as they can be.
const UNITS: [(&str, f64); 7] = [
    ("s", 1.0 / 86_400.0),
    ("min", 1.0 / 1440.0),
    ("h", 1.0 / 24.0),
    ("d", 1.0),
    ("w", 7.0),
    ("mo", 31.0),
    ("y", 366.0),
];

/// When a table's rows became known.
#[derive(Clone, PartialEq, Debug, Default)]
pub enum RowTime {
    /// They always were.
    #[default]
    Always,
    /// At the time in this column. In the target's table, that is the as-of.
    Column(usize),
    /// When their parents under all these joins were.
    Parents(Vec<usize>),
}

/// What the times of a dated task count.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TimeUnit {
    /// The as-of is a date.
    Days,
    /// It is a year.
    Years,
    /// It is some other number.
    Steps,
}

impl TimeUnit {
    /// A length of time with its unit, such as `30 days`.
    pub fn length_text(self, length: f64) -> String {
        let length = format!("{length:.5}");
        let length = length.trim_end_matches('0').trim_end_matches('.');
        let plural = if length == "1" { "" } else { "s" };
        match self {
            TimeUnit::Days => format!("{length} day{plural}"),
            TimeUnit::Years => format!("{length} year{plural}"),
            TimeUnit::Steps => length.into(),
        }
    }
}

impl Schema {
    /// The column of the target's table that holds each example's moment, if the task is dated.
    pub fn as_of(&self) -> Option<usize> {
        match self.tables[self.target.table].time {
            RowTime::Column(at) => Some(at),
            _ => None,
        }
    }

    /// What its times count, if the task is dated.
    pub fn time_unit(&self) -> Option<TimeUnit> {
        let field = &self.tables[self.target.table].fields[self.as_of()?];
        Some(match field.kind {
            ColumnKind::Date(_) => TimeUnit::Days,
            _ if self.target.counts_years => TimeUnit::Years,
            _ => TimeUnit::Steps,
        })
    }

    /// Whether tests may read the targets of other rows.
    pub fn knows_labels(&self) -> bool {
        self.predicted().predicate.is_some()
    }

    /// The predicate whose facts are the known labels, if tests may read them.
    pub fn label_facts(&self) -> Option<Functor> {
        let relation = Relation::Value(self.target.table, self.target.column);
        self.stored(self.predicted().predicate?, relation)
    }

    /// Whether what a row shows depends on the example that it is reached from.
    pub fn hides_rows(&self) -> bool {
        self.as_of().is_some() || self.knows_labels()
    }

    /// Whether a column holds times, which have an age and are empty from the as-of on.
    pub fn is_time(&self, table: usize, at: usize) -> bool {
        let is_date = matches!(self.tables[table].fields[at].kind, ColumnKind::Date(_));
        self.tables[table].time == RowTime::Column(at)
            || is_date && self.time_unit().is_some_and(|unit| unit != TimeUnit::Steps)
    }

    /// Whether a column is the target.
    pub fn is_target(&self, table: usize, at: usize) -> bool {
        (table, at) == (self.target.table, self.target.column)
    }

    /// Whether a table's rows become known with rows of the target's table.
    pub fn follows_target(&self, table: usize) -> bool {
        let RowTime::Parents(joins) = &self.tables[table].time else { return false };
        let mut parents = joins.iter().map(|&join| self.joins[join].parent.table);
        parents.any(|parent| parent == self.target.table || self.follows_target(parent))
    }

    /// The predicate that holds a relation's facts, unless rules derive it from others.
    pub fn stored(&self, predicate: Atom, relation: Relation) -> Option<Functor> {
        let name = match relation {
            _ if !self.hides_rows() => predicate,
            Relation::Value(..) | Relation::Parent(_) => Atom::new(&format!("{predicate}{EVER}")),
            Relation::Count(_) | Relation::Age(..) => return None,
        };
        Some(Functor::new(name, 2))
    }

    /// The predicates whose facts ignore the as-of, and so are only for the rules that hide rows.
    pub fn hidden_facts(&self) -> impl Iterator<Item = Functor> {
        self.hides_rows().then(|| self.stored_relations()).into_iter().flatten().map(|it| it.0)
    }

    /// The predicates that have facts.
    pub fn stored_relations(&self) -> impl Iterator<Item = (Functor, Relation)> {
        self.relations()
            .filter_map(|(it, relation)| Some((self.stored(it.name, relation)?, relation)))
    }

    /// The predicate of a relation, unless its column is left out.
    pub fn predicate(&self, relation: Relation) -> Option<Atom> {
        match relation {
            Relation::Value(table, at) => self.tables[table].fields[at].predicate,
            Relation::Parent(join) => Some(self.joins[join].predicate),
            Relation::Count(join) => Some(self.joins[join].count),
            Relation::Age(table, at) => {
                let date = self.predicate(Relation::Value(table, at))?;
                let is_as_of = table == self.target.table && self.as_of() == Some(at);
                // Only another example's as-of has an age, and only a join reaches one.
                let is_aged = self.is_time(table, at) && (!is_as_of || !self.joins.is_empty());
                is_aged.then(|| Atom::new(&format!("{date}{AGE}")))
            }
        }
    }

    /// A duration such as `30d` in the units of the task's times. `option` is named in the error.
    pub fn duration(&self, option: &str, text: &str) -> Result<f64> {
        let fault = |what: &str| Error(format!("--{option} {text}: {what}"));
        let unit = self.time_unit().ok_or_else(|| fault("the task has no as-of; give --as-of"))?;
        let amount = text.trim().trim_end_matches(char::is_alphabetic);
        let (word, amount) = (&text.trim()[amount.len()..], amount.trim().parse::<f64>().ok());
        let days = UNITS.iter().find(|it| it.0 == word).map(|it| it.1);
        let factor = match unit {
            _ if word.is_empty() => Some(1.0),
            TimeUnit::Days => days,
            TimeUnit::Years if word == "y" => Some(1.0),
            TimeUnit::Years => days.map(|days| days / 365.0),
            TimeUnit::Steps => return Err(fault("the as-of is a plain number, so give no unit")),
        };
        let length = amount.zip(factor).map(|(amount, factor)| amount * factor);
        length.filter(|it| it.is_finite() && *it >= 0.0).ok_or_else(|| {
            fault("expected a duration such as 30d; the units are s, min, h, d, w, mo and y")
        })
    }

    /// When a table's rows became known, in a few words, unless they always were.
    pub fn time_label(&self, table: usize) -> Option<String> {
        match &self.tables[table].time {
            RowTime::Always => None,
            &RowTime::Column(at) => Some(self.label(&ColumnSet { table, columns: vec![at] })),
            RowTime::Parents(joins) => {
                let name = |&join: &usize| &*self.tables[self.joins[join].parent.table].name;
                let parents: Vec<&str> = joins.iter().map(name).collect();
                Some(format!("that of its row in {}", parents.join(" and in ")))
            }
        }
    }
}
