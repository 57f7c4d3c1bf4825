//! What each column holds.

use itertools::Itertools;
use rayon::prelude::*;

use super::dates::{self, DateHint};
use super::keys;
use super::labels::{self, MOST_CATEGORIES, MOST_WORDS, is_varied};
use super::overrides::SchemaOverrides;
use crate::tables::categories::Categories;
use crate::tables::formats::{self, SurveyedColumn};
use crate::tables::schema::{ColumnKind, ColumnSet};
use crate::tables::table::{Column, Table};
use crate::tables::{
    ColumnType, DateFormat, Decimal, Error, ReadOptions, Result, ValueType, names, numbers,
};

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
    /// Whether some of the target's values are named as the positive class.
    pub is_split: bool,
}

enum TypeGuess {
    Is(ColumnKind),
    Amounts(SurveyedColumn),
    /// Dates that can be read in two ways, of which this is one.
    Unclear(DateFormat, Error),
}

fn has_digits(column: &Column) -> bool {
    column.distinct().all(|text| text.contains(|c: char| c.is_ascii_digit()))
}

/// Whether all of a column's cells are empty, or all say `NULL` or the like.
fn is_blank(column: &Column) -> bool {
    column.texts.is_empty() || column.counts == [column.rows() as u32] && column.sample().is_empty()
}

fn is_prose(column: &Column) -> bool {
    let sample = column.distinct().take(MOST_CATEGORIES);
    let words: usize = sample.clone().map(|text| text.split_whitespace().count()).sum();
    let is_remark = names::is_remark(&column.name);
    // The answers to a survey are long, but there are few of them and each recurs.
    let is_choice = !is_remark && sample.len() <= 10 && column.filled() >= 10 * sample.len();
    // A picture in hexadecimal is one long word.
    sample.clone().map(str::len).sum::<usize>() > 100 * sample.len()
        || !is_choice && words >= sample.len() * if is_remark { 2 } else { 5 }
}

/// The type that a column came with, where that settles what it holds.
fn believed(column: &Column, is_linked: bool, is_target: bool) -> Option<ColumnType> {
    let may_be_integers = || {
        let is_name = is_linked || names::identified(&column.name).is_some();
        keys::is_whole(column) && (is_name || column.filled() < column.rows())
    };
    match column.value_type? {
        _ if column.texts.is_empty() => None,
        ValueType::Date => Some(ColumnType::Date),
        ValueType::Number if is_target || !may_be_integers() => Some(ColumnType::Number),
        ValueType::Category if is_linked || column.texts.len() > MOST_WORDS => {
            Some(ColumnType::Identifier)
        }
        ValueType::Category => Some(ColumnType::Category),
        _ => None,
    }
}

/// Whether a column could have been stored as numbers, and was stored as text.
fn is_digits_as_text(column: &Column) -> bool {
    column.value_type == Some(ValueType::Text)
        && column.distinct().all(|text| numbers::is_plain(text, Decimal::Point) && text != "-")
}

impl TypeInference<'_> {
    /// The kind of each column. One that has a fault gets the kind that it would have without.
    pub fn kinds(&self, faults: &mut Vec<Error>) -> Vec<ColumnKind> {
        let table = &self.tables[self.at];
        let verdicts: Vec<TypeGuess> =
            (0..table.columns.len()).into_par_iter().map(|at| self.verdict(at)).collect();
        let (mut kinds, mut amounts) = (Vec::new(), Vec::new());
        for (at, verdict) in verdicts.into_iter().enumerate() {
            kinds.push(match verdict {
                TypeGuess::Is(kind) => kind,
                TypeGuess::Amounts(surveyed) => {
                    let kind = surveyed.likely_kind();
                    amounts.push((at, surveyed));
                    kind
                }
                TypeGuess::Unclear(format, fault) => {
                    faults.push(fault);
                    ColumnKind::Date(format)
                }
            });
        }
        match formats::settle(table, &amounts, self.reading, true) {
            Ok(settled) => settled.into_iter().for_each(|(at, kind)| kinds[at] = kind),
            Err(fault) => faults.push(fault),
        }
        self.name_lookup(&mut kinds);
        let (target, at) = self.overrides.target;
        if self.at == target {
            faults.extend(self.check_target(&kinds[at]).err());
        }
        let used = (0..kinds.len()).filter(|&at| kinds[at].is_tested());
        faults.extend(used.filter_map(|at| table.check_text(at).err()));
        kinds
    }

    /// Whether a table is a short list that many rows refer to, such as one of regions.
    fn is_lookup(&self, table: usize) -> bool {
        let rows = self.tables[table].rows();
        let mut children = self.joins.iter().filter(|[_, parent]| parent.table == table);
        table != self.overrides.target.0
            && rows <= LOOKUP_ROWS
            && children.any(|[child, _]| self.tables[child.table].rows() >= 5 * rows)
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
            let coded = columns[at]
                .distinct()
                .filter(|text| text.contains(|c: char| c.is_ascii_digit() || c == '@'));
            is_free
                && names::identified(&columns[at].name).is_none()
                && 3 * coded.count() <= columns[at].texts.len()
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
        let is_linked = self.key == [at]
            || self
                .joins
                .iter()
                .flatten()
                .any(|side| side.table == self.at && side.columns == [at]);
        let is_named_id = names::identified(&column.name).is_some();
        let (identifier, is_whole) =
            (TypeGuess::Is(ColumnKind::Identifier), keys::is_whole(column));
        let parents = self.joins.iter().filter(|it| it[0].table == self.at);
        let parents = parents.map(|it| &self.tables[self.at].columns[it[0].columns[0]]);
        let hint = if names::is_time(&column.name) { DateHint::Name } else { DateHint::None };
        // Serial numbers may start with the day on which they were given out.
        let is_serial = is_named_id || is_linked || names::may_identify(&column.name);
        let hint = Some(hint).filter(|&it| !is_target && (it == DateHint::Name || !is_serial));
        let believed = || believed(column, is_linked, is_target);
        match self.overrides.types.get(&place).copied().or_else(believed) {
            _ if self.overrides.ignored.contains(&place) => TypeGuess::Is(ColumnKind::Ignored),
            Some(ColumnType::Category) => category(),
            Some(ColumnType::Number) => TypeGuess::Amounts(numbers()),
            Some(ColumnType::Date) => {
                self.dates(at, Some(DateHint::Option)).unwrap_or_else(TypeGuess::Amounts)
            }
            Some(ColumnType::Identifier) => identifier,
            Some(ColumnType::Text) => TypeGuess::Is(ColumnKind::Text),
            None if is_blank(column) && !is_linked && !is_target => {
                TypeGuess::Is(ColumnKind::Ignored)
            }
            None if column.is_binary() && !is_linked => TypeGuess::Is(ColumnKind::Ignored),
            None if is_target && self.is_split && column.texts.len() <= MOST_CATEGORIES => {
                category()
            }
            None if (!is_named_id || is_target || hint.is_some())
                && let Ok(dates) = self.dates(at, hint) =>
            {
                dates
            }
            None if (is_named_id || is_linked) && !is_target => {
                match is_whole && labels::are_measured(column) {
                    true if !labels::has_padded_or_long(column) => TypeGuess::Amounts(numbers()),
                    _ if !is_linked && labels::are_kinds(column) => category(),
                    _ => identifier,
                }
            }
            None if !is_target
                && !names::is_code(&column.name)
                && labels::are_serial_numbers(column) =>
            {
                identifier
            }
            None if !is_target && labels::are_worn(column, parents) => category(),
            None if !self.is_labels(column, is_target)
                && !is_digits_as_text(column)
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

    /// A column as dates, or else the survey which shows that it has none. With no hint at all,
    /// bare digits are no dates.
    fn dates(&self, at: usize, hint: Option<DateHint>) -> Result<TypeGuess, SurveyedColumn> {
        let (table, stated) = (&self.tables[self.at], self.reading.date_order);
        let column = &table.columns[at];
        let formats = hint.map(|hint| dates::of_digits(column, hint, stated)).unwrap_or_default();
        if let [first, second, ..] = formats[..] {
            let code = column.distinct().position(|text| first.value(text) != second.value(text));
            let what =
                "is a date that can be read in two ways; give --date-order dmy or --date-order mdy";
            if let Some(code) = code {
                return Ok(TypeGuess::Unclear(first, table.fault(at, code, what)));
            }
        }
        let survey =
            SurveyedColumn::dates(column, formats.first().copied().unwrap_or_default(), stated);
        if survey.fits(column) { Ok(TypeGuess::Amounts(survey)) } else { Err(survey) }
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
                names::is_code(&column.name)
                    || names::is_tag(&column.name)
                    || 10 * column.texts.len() >= 9 * column.filled()
            }
            false => {
                (names::is_classifying(&column.name) || names::is_tag(&column.name))
                    && keys::is_whole(column)
            }
        };
        is_named || labels::has_padded_or_long(column)
    }

    fn check_target(&self, kind: &ColumnKind) -> Result<()> {
        let (table, at) = (&self.tables[self.at], self.overrides.target.1);
        table.check_text(at)?;
        let (label, column) = (table.label(&[at]), &table.columns[at]);
        let retyped = names::for_shell(&format!("{label}=category"));
        let is_given = self.overrides.types.contains_key(&self.overrides.target)
            || column.value_type == Some(ValueType::Category);
        let mut unknown = column.distinct().positions(|text| {
            numbers::is_unknown(text)
                && !["none", "inf", "-"].iter().any(|it| it.eq_ignore_ascii_case(text))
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
