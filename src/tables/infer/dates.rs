//! Which digits are dates, and which century a year of two digits is in.

use std::time::{SystemTime, UNIX_EPOCH};

use chrono::{DateTime, Datelike};
use itertools::Itertools;
use rayon::prelude::*;

use super::overrides::SchemaOverrides;
use crate::tables::schema::{ColumnKind, ValueFormat};
use crate::tables::table::{Column, Table};
use crate::tables::{DateDigits, DateFormat, DateOrder, Decimal, Error, names, numbers};

/// The years of digits that are taken for dates. Programs also write 9999 for "never".
const USUAL_YEARS: std::ops::Range<i32> = 1800..2200;
/// The years of a count of time, in a column that only its name says is one. A duration has others.
const COUNTED_YEARS: std::ops::Range<i32> = 1990..2050;
/// A column's years run on into the future while they are at most this far apart...
const WIDEST_STEP: i32 = 10;
/// ...unless they run on for longer than this, as those of the last century would.
const MOST_AHEAD: i32 = 40;
/// A spreadsheet's number for 1970-01-01.
const SERIAL_EPOCH: f64 = 25_569.0;
/// Numbers with no telling name are taken for days if they are within so many years of other dates.
const NEAR_YEARS: i32 = 3;

/// What says that a column holds dates, besides its values.
#[derive(Clone, Copy, PartialEq)]
pub enum DateHint {
    None,
    Name,
    Option,
}

fn year(seconds: i64) -> i32 {
    DateTime::from_timestamp(seconds, 0).map_or(0, |it| it.year())
}

/// Whether all texts are a year and a month, as 201203 is, or are a day and an hour.
fn are_periods(texts: &[&str]) -> bool {
    let long = DateFormat { digits: Some(DateDigits::Long), ..DateFormat::default() };
    texts.iter().all(|text| {
        let filled = format!("{text}{}", if text.len() == 6 { "01" } else { "00" });
        matches!(text.len(), 6 | 10)
            && long.seconds(&filled).is_some_and(|it| USUAL_YEARS.contains(&year(it)))
    })
}

/// The formats that a column's dates may have if they have no separators, and are equally likely.
pub fn of_digits(column: &Column, hint: DateHint, stated: Option<DateOrder>) -> Vec<DateFormat> {
    let sample = column.sample();
    if sample.is_empty() || hint != DateHint::Option && are_periods(&sample) {
        return Vec::new();
    }
    let format = |digits, choice| {
        let written = ValueFormat { choice, is_plain: false };
        DateFormat { digits: Some(digits), written, ..DateFormat::default() }
    };
    let moments = |format: &DateFormat| {
        let moments = sample.iter().filter_map(|text| format.bare_seconds(text));
        moments.filter(|&it| USUAL_YEARS.contains(&year(it)) || year(it) == 9999).collect_vec()
    };
    let longest = sample.iter().map(|text| text.len()).max().unwrap_or(0);
    let calendar = if longest > 6 { DateDigits::Long } else { DateDigits::Short };
    let (orders, least) = match (hint, longest) {
        (DateHint::None, 8..) => (1, sample.len().max(2)),
        (DateHint::None, _) | (DateHint::Name, ..6) | (_, ..5) => (0, 0),
        // The few cells that are no dates get an error, which says what to do with them.
        _ => (3, sample.len() - (sample.len() / 20).max(usize::from(sample.len() > 3))),
    };
    // Read in the wrong order, days become years, and so spread over three decades.
    let rank = |order: DateOrder| {
        let moments = moments(&format(calendar, Some(order)));
        let (first, last) = moments.iter().map(|&it| year(it)).minmax().into_option()?;
        let rank = (
            sample.len() - moments.len(),
            Some(order) != stated,
            last - first,
            order != DateOrder::Ymd,
        );
        (moments.len() >= least).then_some((order, rank))
    };
    let orders = [DateOrder::Ymd, DateOrder::Dmy, DateOrder::Mdy].into_iter().take(orders);
    let best = orders.filter_map(rank).min_set_by_key(|it| it.1);
    if !best.is_empty() || hint == DateHint::None {
        return best.into_iter().map(|it| format(calendar, Some(it.0))).collect();
    }
    let fits = |format: &DateFormat| {
        let years = moments(format).into_iter().map(year).collect_vec();
        let is_early = hint == DateHint::Option || names::is_birth(&column.name);
        let likely = years.iter().filter(|it| is_early || COUNTED_YEARS.contains(it)).count();
        // In too fine a unit, every moment is near 1970.
        10 * likely >= 9 * sample.len() && years.iter().any(|it| !(1967..1973).contains(it))
    };
    use DateDigits::{Microseconds, Milliseconds, Nanoseconds, Seconds};
    let counts = [Seconds, Milliseconds, Microseconds, Nanoseconds].map(|unit| format(unit, None));
    counts.into_iter().find(fits).into_iter().collect()
}

/// The moments in a column, or only those whose years have two digits.
fn moments(column: &Column, format: &DateFormat, only_short: bool) -> Vec<i64> {
    let texts = (0..column.texts.len()).into_par_iter().map(|code| &*column.texts[code]);
    let texts = texts.filter(|text| !only_short || format.lacks_century(text));
    texts.filter_map(|text| format.seconds(text)).collect()
}

/// The first of the hundred years for a column's years of two digits.
///
/// Births end at the moment `latest`. Other dates may run on from it, as those of contracts do.
fn first_year(column: &Column, format: DateFormat, latest: i64) -> i32 {
    let ending = |last| DateFormat { first_year: last - 99, ..format };
    let found = moments(column, &ending(year(latest)), true);
    let years = found.iter().map(|&it| year(it)).sorted().dedup().collect_vec();
    let (Some(&oldest), Some(&newest)) = (years.first(), years.last()) else {
        return format.first_year;
    };
    if names::is_birth(&column.name) {
        return match found.iter().any(|&it| it > latest) {
            true => year(latest) - 100,
            // Where there are infants, new tables will have later births.
            false if newest + 1 >= year(latest) => (newest + oldest + 99) / 2 - 99,
            false => year(latest) - 99,
        };
    }
    let ahead = years.iter().map(|it| it + 100);
    let last =
        ahead.fold(year(latest), |last, next| if next - last <= WIDEST_STEP { next } else { last });
    let last = if last - year(latest) > MOST_AHEAD { year(latest) } else { last };
    let years = years.iter().map(|&it| if it + 100 <= last { it + 100 } else { it });
    let (oldest, newest) = years.minmax().into_option().unwrap_or_default();
    let is_usual = format.first_year <= oldest && newest < format.first_year + 100;
    if is_usual { format.first_year } else { (newest + oldest + 99) / 2 - 99 }
}

/// Chooses the century for each column that has years of two digits. No birth is after today, nor
/// after all the other dates.
pub fn choose_centuries(tables: &[Table], kinds: &mut [Vec<ColumnKind>]) {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |it| it.as_secs() as i64);
    let columns =
        tables.iter().zip(kinds).flat_map(|(table, kinds)| table.columns.iter().zip(kinds));
    let dated = columns.filter_map(|(column, kind)| match kind {
        ColumnKind::Date(format) => Some((column, format)),
        _ => None,
    });
    let (mut births, mut others): (Vec<_>, Vec<_>) =
        dated.partition(|it| names::is_birth(&it.0.name));
    let is_short = |(column, format): &(&Column, &mut DateFormat)| {
        !format.written.is_plain && column.sample().iter().any(|text| format.lacks_century(text))
    };
    let choose = |(column, format): &mut (&Column, &mut DateFormat), latest| {
        let chosen = DateFormat { first_year: first_year(column, **format, latest), ..**format };
        // 1900 had no 29 February.
        let is_lost = column
            .distinct()
            .any(|it| chosen.seconds(it).is_none() && format.seconds(it).is_some());
        format.first_year = if is_lost { 1901 } else { chosen.first_year };
    };
    others.iter_mut().filter(|it| is_short(it)).for_each(|it| choose(it, now));
    births.retain(is_short);
    if !births.is_empty() {
        let moments = others.iter().flat_map(|(column, format)| moments(column, format, false));
        let latest = moments.filter(|&it| it <= now).max().unwrap_or(now);
        births.iter_mut().for_each(|it| choose(it, latest));
    }
}

/// A fault for each column of numbers that may be a spreadsheet's days. Kept as numbers, they would
/// hide no later row from an example.
pub fn serial_days(
    tables: &[Table],
    kinds: &[Vec<ColumnKind>],
    overrides: &SchemaOverrides,
) -> Vec<Error> {
    let columns = kinds.iter().enumerate().flat_map(|(table, kinds)| {
        let columns = tables[table].columns.iter().zip(kinds).enumerate();
        columns.map(move |(at, (column, kind))| ((table, at), column, kind))
    });
    let dated = columns.clone().flat_map(|(_, column, kind)| match kind {
        ColumnKind::Date(format) if !names::is_birth(&column.name) => {
            column.sample().iter().filter_map(|text| format.seconds(text)).map(year).collect()
        }
        _ => Vec::new(),
    });
    let span = dated.filter(|it| COUNTED_YEARS.contains(it)).minmax().into_option();
    let near = span.map(|(first, last)| first - NEAR_YEARS..last + NEAR_YEARS + 1);
    let faults = columns.filter_map(|(place, column, kind)| {
        let ColumnKind::Number(format) = kind else { return None };
        let is_stated = place == overrides.target || overrides.types.contains_key(&place);
        let years = match names::is_time(&column.name) {
            _ if is_stated => None,
            true => Some(COUNTED_YEARS),
            false => near.clone().filter(|_| !names::is_quantity(&column.name)),
        }?;
        let (sample, decimal) = (column.sample(), format.choice.unwrap_or(Decimal::Point));
        let is_day = |text: &&str| {
            let seconds = numbers::parse(text, decimal).map(|it| (it - SERIAL_EPOCH) * 86_400.0);
            seconds.is_some_and(|it| years.contains(&year(it as i64)))
        };
        (!sample.is_empty() && sample.iter().all(is_day)).then(|| {
            let table = &tables[place.0];
            let retyped = names::for_shell(&format!("{}=number", table.label(&[place.1])));
            table.fault(place.1, 0, &format!(
                "may be a spreadsheet's number for a date; save the column as dates, or give --type {retyped} if it holds amounts"
            ))
        })
    });
    faults.collect()
}
