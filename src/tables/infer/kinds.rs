//! What each column holds.

use itertools::Itertools;
use rayon::prelude::*;

use super::keys;
use super::overrides::SchemaOverrides;
use crate::tables::categories::Categories;
use crate::tables::formats::{self, SurveyedColumn};
use crate::tables::schema::{ColumnKind, ColumnSet};
use crate::tables::table::{Column, Table};
use crate::tables::{ColumnType, DateFormat, Error, ReadOptions, Result, names, numbers};

/// A column with more values than this is no category, unless the user says so.
const MOST_CATEGORIES: usize = 1000;
/// A target of whole numbers with more values than this is an amount.
const MOST_NUMBERED_CLASSES: usize = 10;
/// A table that only spells out a category has at most this many rows.
const LOOKUP_ROWS: usize = 50;

/// A table, with what has been found out about it.
pub struct TypeInference<'a> {
    pub tables: &'a [Table],
    pub at: usize,
    pub key: &'a [usize],
    pub joins: &'a [[ColumnSet; 2]],
    pub overrides: &'a SchemaOverrides,
    pub reading: &'a ReadOptions,
}

enum TypeGuess {
    Is(ColumnKind),
    Amounts(SurveyedColumn),
}

fn has_digits(column: &Column) -> bool {
    column.distinct().all(|text| text.contains(|c: char| c.is_ascii_digit()))
}

/// Whether a column has so many values that they name things, and do not sort them into kinds.
fn is_varied(column: &Column) -> bool {
    if column.texts.len() > MOST_CATEGORIES {
        return true;
    }
    let (distinct, filled) = (Categories::of(column, false).0.len(), column.filled());
    let least_repeats = match distinct {
        0..=2 => 0,
        3..=10 => 1,
        21.. if names::is_personal(&column.name) => 50,
        11..=50 => 2,
        _ => 10,
    };
    filled <= least_repeats * distinct
}

fn is_prose(column: &Column) -> bool {
    let sample = column.distinct().take(MOST_CATEGORIES);
    let words: usize = sample.clone().map(|text| text.split_whitespace().count()).sum();
    words >= sample.len() * if names::is_remark(&column.name) { 2 } else { 5 }
}

impl TypeInference<'_> {
    pub fn kinds(&self) -> Result<Vec<ColumnKind>> {
        let table = &self.tables[self.at];
        let verdicts: Vec<TypeGuess> =
            (0..table.columns.len()).into_par_iter().map(|at| self.verdict(at)).collect();
        let (mut kinds, mut amounts) = (Vec::new(), Vec::new());
        for (at, verdict) in verdicts.into_iter().enumerate() {
            kinds.push(match verdict {
                TypeGuess::Is(kind) => kind,
                TypeGuess::Amounts(surveyed) => {
                    amounts.push((at, surveyed));
                    ColumnKind::Ignored
                }
            });
        }
        for (at, kind) in formats::settle(table, &amounts, self.reading, true)? {
            kinds[at] = kind;
        }
        self.name_lookup(&mut kinds);
        if self.at == self.overrides.target.0 {
            self.check_target(&kinds[self.overrides.target.1])?;
        }
        Ok(kinds)
    }

    /// Whether a table is a short list that many rows refer to, such as one of regions.
    fn is_lookup(&self, table: usize) -> bool {
        let rows = self.tables[table].rows();
        let mut children = self.joins.iter().filter(|[_, parent]| parent.table == table);
        table != self.overrides.target.0
            && rows <= LOOKUP_ROWS
            && children.any(|[child, _]| self.tables[child.table].rows() >= 10 * rows)
    }

    /// The names of a lookup table's rows are a category, unless another tells them apart already.
    fn name_lookup(&self, kinds: &mut [ColumnKind]) {
        let columns = &self.tables[self.at].columns;
        let names_rows = |(kind, column): (&ColumnKind, &Column)| {
            matches!(kind, ColumnKind::Category(_)) && column.is_unique()
        };
        if !self.is_lookup(self.at) || kinds.iter().zip(columns).any(names_rows) {
            return;
        }
        let is_name = |&at: &usize| {
            let is_free = kinds[at] == ColumnKind::Identifier
                && !self.overrides.types.contains_key(&(self.at, at));
            let is_word = |text: &str| !text.contains(|c: char| c.is_ascii_digit() || c == '@');
            is_free
                && names::identified(&columns[at].name).is_none()
                && columns[at].distinct().all(is_word)
        };
        if let Some(at) = (0..kinds.len()).find(is_name) {
            kinds[at] = ColumnKind::Category(Categories::of(&columns[at], false));
        }
    }

    fn verdict(&self, at: usize) -> TypeGuess {
        let (place, column) = ((self.at, at), &self.tables[self.at].columns[at]);
        let is_target = place == self.overrides.target;
        let category = || TypeGuess::Is(ColumnKind::Category(Categories::of(column, is_target)));
        let numbers = || SurveyedColumn::numbers(column, None);
        let dates =
            || SurveyedColumn::dates(column, DateFormat::default(), self.reading.date_order);
        let is_linked = self.key == [at]
            || self
                .joins
                .iter()
                .flatten()
                .any(|side| side.table == self.at && side.columns == [at]);
        // With two values, `has_id` or `comorbid` is a flag.
        let is_named_id =
            names::identified(&column.name).is_some() && (is_linked || column.texts.len() > 2);
        match self.overrides.types.get(&place) {
            _ if self.overrides.ignored.contains(&place) => TypeGuess::Is(ColumnKind::Ignored),
            Some(ColumnType::Category) => category(),
            Some(ColumnType::Number) => TypeGuess::Amounts(numbers()),
            Some(ColumnType::Date) => TypeGuess::Amounts(dates()),
            Some(ColumnType::Identifier) => TypeGuess::Is(ColumnKind::Identifier),
            Some(ColumnType::Text) => TypeGuess::Is(ColumnKind::Text),
            None if column.texts.is_empty() && !is_linked => TypeGuess::Is(ColumnKind::Ignored),
            None if column.is_binary() && !is_linked => TypeGuess::Is(ColumnKind::Ignored),
            None if is_named_id && !is_target => TypeGuess::Is(ColumnKind::Identifier),
            None if let dates = dates()
                && dates.fits(column) =>
            {
                TypeGuess::Amounts(dates)
            }
            None if is_linked => TypeGuess::Is(ColumnKind::Identifier),
            None if !self.is_labels(column, is_target)
                && let numbers = numbers()
                && numbers.fits(column) =>
            {
                TypeGuess::Amounts(numbers)
            }
            None if is_target
                && column.texts.len() <= 2 * MOST_CATEGORIES
                && column.filled() > column.texts.len() =>
            {
                category()
            }
            None if is_prose(column) => TypeGuess::Is(ColumnKind::Text),
            None if is_varied(column) && !(is_target && column.texts.len() <= 10) => {
                TypeGuess::Is(ColumnKind::Identifier)
            }
            None if names::may_identify(&column.name)
                && has_digits(column)
                && column.texts.len() > LOOKUP_ROWS =>
            {
                TypeGuess::Is(ColumnKind::Identifier)
            }
            None => category(),
        }
    }

    /// Whether a column's digits, if that is what it has, are labels and no amounts.
    fn is_labels(&self, column: &Column, is_target: bool) -> bool {
        let known = column.distinct().filter(|text| !numbers::is_unknown(text));
        let is_named = match is_target {
            true => match known.clone().count() {
                0..=2 => true,
                few @ ..=MOST_NUMBERED_CLASSES => {
                    keys::is_whole(column) && 2 * few <= column.filled()
                }
                _ => false,
            },
            false if names::may_identify(&column.name) && keys::is_whole(column) => {
                names::is_code(&column.name) || 10 * column.texts.len() >= 9 * column.filled()
            }
            false => names::is_classifying(&column.name) && keys::is_whole(column),
        };
        is_named || known.clone().any(numbers::is_label)
    }

    fn check_target(&self, kind: &ColumnKind) -> Result<()> {
        let (table, at) = (&self.tables[self.at], self.overrides.target.1);
        table.check_text(at)?;
        let (label, column) = (table.label(&[at]), &table.columns[at]);
        let retyped = names::for_shell(&format!("{label}=category"));
        let is_given = self.overrides.types.contains_key(&self.overrides.target);
        let mut unknown = column.distinct().positions(|text| {
            numbers::is_unknown(text) && !text.eq_ignore_ascii_case("none") && text != "-"
        });
        let what = match kind {
            _ if column.texts.is_empty() => "is empty, so there is nothing to learn from".into(),
            ColumnKind::Number(_) => return Ok(()),
            ColumnKind::Category(_) if let Some(code) = unknown.next().filter(|_| !is_given) => {
                let missing = names::for_shell(&column.texts[code]);
                let what = format!(
                    "may mean unknown; give --missing {missing} if so, or --type {retyped} if it is a class"
                );
                return Err(table.fault(at, code, &what));
            }
            ColumnKind::Category(classes) if let Ok(only) = classes.names().exactly_one() => {
                format!(
                    "is always {}, so there is nothing to learn; fill in the other class",
                    names::quoted(only)
                )
            }
            ColumnKind::Category(_) => return Ok(()),
            _ => format!(
                "has {} values of type {}, and a target must hold classes or numbers; give --type {retyped} if they are classes",
                column.texts.len(),
                kind.word()
            ),
        };
        Err(Error(format!("the target {label} {what}")))
    }
}
