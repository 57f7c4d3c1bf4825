//! Which way a column's numbers or dates are written. Where its values leave that open, the
//! options decide, then the table's other columns, then what a schema recorded. Nothing is guessed.

use super::schema::{Format, Kind};
use super::table::{Column, Source, Table};
use super::{DateOrder, Decimal, Outcome, Reading, dates, names, numbers};

/// A column with more texts than this that cannot be read, in over one cell in fifty, is of words.
const MOST_STRAYS: usize = 5;

/// One of two ways to write a kind of value.
pub trait Convention: Copy + PartialEq {
    const NOUN: &str;
    /// The option that settles it.
    const REMEDY: &str;

    fn rivals(reading: &Reading) -> [Self; 2];
    fn stated(reading: &Reading) -> Option<Self>;
    /// What such a file means by a text, if nothing else tells.
    fn usual(source: Source, text: &str) -> Option<Self>;
    fn parse(self, text: &str) -> Option<f64>;
    fn is_plain(self, text: &str) -> bool;
}

impl Convention for Decimal {
    const NOUN: &str = "number";
    const REMEDY: &str = "--decimal point or --decimal comma";

    fn rivals(_: &Reading) -> [Decimal; 2] {
        [Decimal::Point, Decimal::Comma]
    }

    fn stated(reading: &Reading) -> Option<Decimal> {
        reading.decimal
    }

    fn usual(source: Source, text: &str) -> Option<Decimal> {
        (source != Source::Delimited(b';') && text.contains('.')).then_some(Decimal::Point)
    }

    fn parse(self, text: &str) -> Option<f64> {
        numbers::parse(text, self)
    }

    fn is_plain(self, text: &str) -> bool {
        numbers::is_plain(text, self)
    }
}

impl Convention for DateOrder {
    const NOUN: &str = "date";
    const REMEDY: &str = "--date-order dmy or --date-order mdy";

    fn rivals(reading: &Reading) -> [DateOrder; 2] {
        let other = reading.date_order.filter(|&order| order == DateOrder::Ymd);
        [DateOrder::Dmy, other.unwrap_or(DateOrder::Mdy)]
    }

    fn stated(reading: &Reading) -> Option<DateOrder> {
        reading.date_order
    }

    fn usual(_: Source, _: &str) -> Option<DateOrder> {
        None
    }

    fn parse(self, text: &str) -> Option<f64> {
        dates::parse(text, self)
    }

    fn is_plain(self, text: &str) -> bool {
        dates::is_iso(text)
    }
}

/// What two rival conventions make of a column. Texts are given by their codes.
pub struct Survey<T> {
    rivals: [T; 2],
    /// The first text that neither reads.
    stray: Option<usize>,
    /// For each, the first text that it alone reads.
    own: [Option<usize>; 2],
    /// The first text to which they give different values.
    disputed: Option<usize>,
    /// The distinct texts that are read, and the cells that are not.
    values: usize,
    stray_cells: usize,
    is_whole: bool,
}

impl<T: Convention> Survey<T> {
    /// Surveys a column, and stops once it is plain that the column holds something else.
    pub fn of(column: &Column, reading: &Reading) -> Survey<T> {
        let (rivals, filled, mut strays) = (T::rivals(reading), column.filled(), 0);
        let (stray, own, disputed, values, stray_cells) = Default::default();
        let mut it = Survey { rivals, stray, own, disputed, values, stray_cells, is_whole: true };
        for (code, text) in column.distinct().enumerate() {
            let [first, second] = rivals.map(|rival| rival.parse(text));
            let Some(value) = first.or(second) else {
                if !numbers::is_unknown(text) {
                    it.stray.get_or_insert(code);
                    (strays, it.stray_cells) =
                        (strays + 1, it.stray_cells + column.counts[code] as usize);
                }
                if strays > MOST_STRAYS && it.stray_cells * 50 > filled {
                    return Survey { values: 0, ..it };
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
    pub fn fits(&self, column: &Column) -> bool {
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

    /// The format of the column. `advice` says what else to do about a text that is no value.
    fn format(
        &self,
        (table, at): (&Table, usize),
        hints: [Option<T>; 3],
        advice: &str,
    ) -> Outcome<Format<T>> {
        let (column, noun) = (&table.columns[at], T::NOUN);
        if let Some(code) = self.stray {
            let missing = names::for_shell(&column.texts[code]);
            let what = format!("is not a {noun}; correct it, or give --missing {missing}{advice}");
            return Err(table.fault(at, code, &what));
        }
        if let [Some(first), Some(second)] = self.own {
            let [earlier, later] = [first.min(second), first.max(second)];
            let (text, place) =
                (names::quoted(&column.texts[earlier]), table.place(column.first_row(earlier)));
            let what = format!("is not written like {text} ({place}); write each {noun} one way");
            return Err(table.fault(at, later, &what));
        }
        let [stated, nearby, recorded] = hints;
        let usual = self.disputed.and_then(|code| T::usual(table.source, &column.texts[code]));
        // A database's numbers have points whatever its texts have.
        let certain = self.shown().or(usual.filter(|_| table.source == Source::Database));
        let is_contested = usual.is_some_and(|usual| nearby.is_some_and(|it| it != usual));
        let likely = nearby.or(recorded).or(usual).filter(|_| !is_contested);
        let choice = certain.or(stated).or(likely);
        if let (None, Some(code)) = (choice, self.disputed) {
            let what = format!("is a {noun} that can be read in two ways; give {}", T::REMEDY);
            return Err(table.fault(at, code, &what));
        }
        let used = choice.unwrap_or(self.rivals[0]);
        let is_plain =
            column.distinct().all(|text| used.is_plain(text) || numbers::is_unknown(text));
        Ok(Format { choice, is_plain })
    }
}

/// A column that is to be read as numbers or as dates, with any choice that a schema recorded.
pub enum Surveyed {
    Number(Survey<Decimal>, Option<Decimal>),
    Date(Survey<DateOrder>, Option<DateOrder>),
}

/// The kinds of some columns of one table. `can_retype` says whether `--type` is on offer.
pub fn settle(
    table: &Table,
    columns: &[(usize, Surveyed)],
    reading: &Reading,
    can_retype: bool,
) -> Outcome<Vec<(usize, Kind)>> {
    use itertools::Itertools;
    let (marks, orders): (Vec<_>, Vec<_>) = columns.iter().partition_map(|(_, it)| match it {
        Surveyed::Number(survey, _) => itertools::Either::Left(survey.shown()),
        Surveyed::Date(survey, _) => itertools::Either::Right(survey.shown()),
    });
    let mark = marks.into_iter().flatten().all_equal_value().ok();
    let order = orders.into_iter().flatten().all_equal_value().ok();
    let kind = |&(at, ref surveyed): &(usize, Surveyed)| {
        let retyped = names::for_shell(&format!("{}=category", table.label(&[at])));
        let advice = if can_retype { format!(" or --type {retyped}") } else { String::new() };
        Ok((
            at,
            match *surveyed {
                Surveyed::Number(ref survey, recorded) => Kind::Number(survey.format(
                    (table, at),
                    [Decimal::stated(reading), mark, recorded],
                    &advice,
                )?),
                Surveyed::Date(ref survey, recorded) => Kind::Date(survey.format(
                    (table, at),
                    [DateOrder::stated(reading), order, recorded],
                    &advice,
                )?),
            },
        ))
    };
    columns.iter().map(kind).collect()
}
