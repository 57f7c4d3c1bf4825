//! Which way a column's numbers or dates are written. Where its values leave that open, the
//! options decide, then what a schema recorded, then the table's other columns. Nothing is guessed.

use crate::options::Choice;
use itertools::{Either, Itertools};

use super::schema::{ColumnKind, ValueFormat};
use super::table::{Column, Table, TableOrigin};
use super::{DateFormat, DateOrder, Decimal, Error, ReadOptions, Result, dates, names, numbers};

/// A column with more texts than this that cannot be read, in over one cell in fifty, is of words.
const MOST_STRAYS: usize = 5;

/// One of two ways to write a kind of value.
pub trait Convention: Copy + PartialEq + Choice {
    const NOUN: &str;
    /// The option that settles it.
    const OPTION: &str;

    /// What such a file means by a text, if nothing else tells.
    fn usual(source: TableOrigin, text: &str) -> Option<Self>;
    fn is_plain(self, text: &str) -> bool;

    /// The convention for one text of a column that follows this one.
    fn at(self, _column: &Column, _code: usize) -> Self {
        self
    }
}

impl Convention for Decimal {
    const NOUN: &str = "number";
    const OPTION: &str = "--decimal";

    fn usual(source: TableOrigin, text: &str) -> Option<Decimal> {
        (source != TableOrigin::Delimited(b';') && text.contains('.')).then_some(Decimal::Point)
    }

    fn is_plain(self, text: &str) -> bool {
        numbers::is_plain(text, self)
    }

    /// A database's numbers have points whatever its texts have.
    fn at(self, column: &Column, code: usize) -> Decimal {
        if column.is_real(code) { Decimal::Point } else { self }
    }
}

impl Convention for DateOrder {
    const NOUN: &str = "date";
    const OPTION: &str = "--date-order";

    fn usual(_: TableOrigin, _: &str) -> Option<DateOrder> {
        None
    }

    fn is_plain(self, text: &str) -> bool {
        dates::is_iso(text)
    }
}

/// What speaks for a convention, besides a column's own values.
struct ConventionHints<T> {
    stated: Option<T>,
    recorded: Option<T>,
    /// What the table's other columns show, unless it is only what was recorded for them.
    nearby: Option<T>,
}

/// The option that states a convention.
fn option<T: Convention>(choice: T) -> String {
    let word = ValueFormat { choice: Some(choice), is_plain: true }.word();
    format!("{} {}", T::OPTION, word.unwrap_or_default())
}

/// What two rival conventions make of a column. Texts are given by their codes.
pub struct ConventionSurvey<T> {
    rivals: [T; 2],
    /// The texts that neither reads.
    strays: Vec<usize>,
    /// For each, the first text that it alone reads.
    own: [Option<usize>; 2],
    /// The first text to which they give different values.
    disputed: Option<usize>,
    /// The distinct texts that are read, and the cells that are not.
    values: usize,
    stray_cells: usize,
    is_whole: bool,
}

impl<T: Convention> ConventionSurvey<T> {
    /// Surveys a column, and stops once it is plain that the column holds something else.
    fn of(column: &Column, rivals: [T; 2], parse: impl Fn(T, &str) -> Option<f64>) -> Self {
        let filled = column.filled();
        let (strays, own, disputed, values, stray_cells) = Default::default();
        let mut it =
            ConventionSurvey { rivals, strays, own, disputed, values, stray_cells, is_whole: true };
        for (code, text) in column.distinct().enumerate() {
            let read = |rival: T| parse(rival.at(column, code), text);
            let first = read(rivals[0]);
            let is_same = rivals[0] == rivals[1] || rivals.iter().all(|it| it.is_plain(text));
            let second = if is_same { first } else { read(rivals[1]) };
            let Some(value) = first.or(second) else {
                if !numbers::is_unknown(text) {
                    it.strays.push(code);
                    it.stray_cells += column.counts[code] as usize;
                }
                if it.strays.len() > MOST_STRAYS && it.stray_cells * 50 > filled {
                    return ConventionSurvey { values: 0, ..it };
                }
                continue;
            };
            (it.values, it.is_whole) = (it.values + 1, it.is_whole && value.fract() == 0.0);
            match (first, second) {
                (None, _) => _ = it.own[1].get_or_insert(code),
                (_, None) => _ = it.own[0].get_or_insert(code),
                _ if first != second => _ = it.disputed.get_or_insert(code),
                _ => {}
            }
        }
        it
    }

    /// Whether the column is meant to hold such values. A scale such as 0, 1, 2, `3+` is not.
    fn fits(&self, column: &Column) -> bool {
        let is_scale =
            T::NOUN == Decimal::NOUN && self.is_whole && self.values <= 10 && self.stray_cells > 1;
        self.values > 0 && 3 * self.stray_cells <= column.filled() && !is_scale
    }

    /// The convention that the column's own values show.
    fn shown(&self) -> Option<T> {
        match self.own {
            [Some(_), None] => Some(self.rivals[0]),
            [None, Some(_)] => Some(self.rivals[1]),
            _ => None,
        }
    }

    /// The same, unless it is the recorded one.
    fn departure(&self, recorded: Option<T>) -> Option<T> {
        self.shown().filter(|&shown| Some(shown) != recorded)
    }

    /// The format of the column. `advice` says what else to do about a text that is no value.
    fn format(
        &self,
        table: &Table,
        at: usize,
        hints: ConventionHints<T>,
        advice: &str,
    ) -> Result<ValueFormat<T>> {
        table.check_text(at)?;
        let (column, noun) = (&table.columns[at], T::NOUN);
        let stray = |&code: &usize| {
            let missing = names::for_shell(&column.texts[code]);
            table.fault(
                at,
                code,
                &format!("is not a {noun}; correct it, or give --missing {missing}{advice}"),
            )
        };
        Error::of_all(self.strays.iter().take(MOST_STRAYS).map(stray).collect())?;
        if let [Some(first), Some(second)] = self.own {
            let [earlier, later] = [first.min(second), first.max(second)];
            let (text, place) =
                (names::quoted(&column.texts[earlier]), table.place(column.first_row(earlier)));
            let what = format!("is not written like {text} ({place}); write each {noun} one way");
            return Err(table.fault(at, later, &what));
        }
        let choice = self.choice(table, at, hints)?;
        let used = choice.unwrap_or(self.rivals[0]);
        let is_plain =
            |(code, text)| used.at(column, code).is_plain(text) || numbers::is_unknown(text);
        Ok(ValueFormat { choice, is_plain: column.distinct().enumerate().all(is_plain) })
    }

    /// Only an option changes what a text meant in the training tables, and never the other rows.
    fn choice(&self, table: &Table, at: usize, hints: ConventionHints<T>) -> Result<Option<T>> {
        let (column, ConventionHints { stated, recorded, nearby }) = (&table.columns[at], hints);
        let usual = self.disputed.and_then(|code| T::usual(table.source, &column.texts[code]));
        let expected = recorded.or(usual);
        let is_contested =
            expected.zip(nearby).is_some_and(|(expected, nearby)| expected != nearby);
        let likely = expected.or(nearby).filter(|_| !is_contested);
        let choice = self.shown().or(stated.or(likely).filter(|it| self.rivals.contains(it)));
        let Some(disputed) = self.disputed else { return Ok(choice) };
        let Some(choice) = choice else {
            let options = self.rivals.map(option).join(" or ");
            let what = format!("is a {} that can be read in two ways; give {options}", T::NOUN);
            return Err(table.fault(at, disputed, &what));
        };
        let is_expected = recorded.is_none() || [stated, recorded].contains(&Some(choice));
        let Some(own) = self.own[0].or(self.own[1]).filter(|_| !is_expected) else {
            return Ok(Some(choice));
        };
        let what = format!(
            "is not written as in the training tables, so {} ({}) can be read in two ways; correct it, or give {}",
            names::quoted(&column.texts[disputed]),
            table.place(column.first_row(disputed)),
            option(choice)
        );
        Err(table.fault(at, own, &what))
    }
}

/// A column that is to be read as numbers or as dates, with any choice that a schema recorded.
pub enum SurveyedColumn {
    Number(ConventionSurvey<Decimal>, Option<Decimal>),
    Date(ConventionSurvey<DateOrder>, DateFormat),
}

impl SurveyedColumn {
    pub fn numbers(column: &Column, recorded: Option<Decimal>) -> SurveyedColumn {
        let parse = |mark, text: &str| numbers::parse(text, mark);
        let survey = ConventionSurvey::of(column, [Decimal::Point, Decimal::Comma], parse);
        SurveyedColumn::Number(survey, recorded)
    }

    /// `known` has what a schema recorded, or what the column's digits are.
    pub fn dates(column: &Column, known: DateFormat, stated: Option<DateOrder>) -> SurveyedColumn {
        use DateOrder::{Dmy, Mdy, Ymd};
        let parse = |order, text: &str| known.ordered(order).value(text);
        let needs_ymd = |text| {
            let [ymd, dmy, mdy] = [Ymd, Dmy, Mdy].map(|order| parse(order, text));
            ymd.is_some() && (ymd != dmy || ymd != mdy)
        };
        let rivals = match known.written.choice {
            Some(order) if known.digits.is_some() => [order; 2],
            recorded if stated.or(recorded) == Some(Ymd) && column.distinct().any(needs_ymd) => {
                [Dmy, Ymd]
            }
            _ => [Dmy, Mdy],
        };
        SurveyedColumn::Date(ConventionSurvey::of(column, rivals, parse), known)
    }

    /// Whether the column is meant to hold such values.
    pub fn fits(&self, column: &Column) -> bool {
        match self {
            SurveyedColumn::Number(survey, _) => survey.fits(column),
            SurveyedColumn::Date(survey, _) => survey.fits(column),
        }
    }

    /// Its kind by its own values alone, for when it cannot be [settled](settle).
    pub fn likely_kind(&self) -> ColumnKind {
        match self {
            SurveyedColumn::Number(survey, _) => {
                ColumnKind::Number(ValueFormat { choice: survey.shown(), is_plain: false })
            }
            SurveyedColumn::Date(survey, known) => {
                ColumnKind::Date(survey.shown().map_or(*known, |order| known.ordered(order)))
            }
        }
    }
}

/// The kinds of some columns of one table. `can_retype` says whether `--type` is on offer.
pub fn settle(
    table: &Table,
    columns: &[(usize, SurveyedColumn)],
    reading: &ReadOptions,
    can_retype: bool,
) -> Result<Vec<(usize, ColumnKind)>> {
    let (marks, orders): (Vec<_>, Vec<_>) = columns.iter().partition_map(|(_, it)| match it {
        SurveyedColumn::Number(survey, recorded) => Either::Left(survey.departure(*recorded)),
        SurveyedColumn::Date(survey, known) => {
            Either::Right(survey.departure(known.written.choice))
        }
    });
    let mark = marks.into_iter().flatten().all_equal_value().ok();
    let order = orders.into_iter().flatten().all_equal_value().ok();
    let kind = |&(at, ref surveyed): &(usize, SurveyedColumn)| {
        let retyped = names::for_shell(&format!("{}=category", table.label(&[at])));
        let advice = if can_retype { format!(" or --type {retyped}") } else { String::new() };
        let kind = match *surveyed {
            SurveyedColumn::Number(ref survey, recorded) => {
                let hints = ConventionHints { stated: reading.decimal, recorded, nearby: mark };
                ColumnKind::Number(survey.format(table, at, hints, &advice)?)
            }
            SurveyedColumn::Date(ref survey, known) => {
                let (stated, recorded) = (reading.date_order, known.written.choice);
                let hints = ConventionHints { stated, recorded, nearby: order };
                let written = survey.format(table, at, hints, &advice)?;
                // The order of bare digits was settled when they were found to be dates.
                let written = if known.digits.is_some() { known.written } else { written };
                ColumnKind::Date(DateFormat { written, ..known })
            }
        };
        Ok((at, kind))
    };
    Error::gather(columns.iter().map(kind))
}
