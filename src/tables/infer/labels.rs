//! Which columns hold labels and not amounts, and which labels sort rows into kinds.

use itertools::Itertools;

use super::keys;
use crate::tables::categories::Categories;
use crate::tables::table::Column;
use crate::tables::{names, numbers};

/// A column with more values than this is a category only if they are words that recur.
pub const MOST_CATEGORIES: usize = 1000;
/// The most such words.
pub const MOST_WORDS: usize = 50_000;
/// The rows that show whether a column tells apart the children of one parent.
const SAMPLED_ROWS: usize = 2000;

/// Whether a column's digits would change on becoming numbers, as `007` or a card's number would.
pub fn has_padded_or_long(column: &Column) -> bool {
    let labels =
        column.distinct().enumerate().filter(|it| numbers::is_label(it.1) && !column.is_real(it.0));
    let mut long = 0;
    for (_, text) in labels {
        long += 1;
        // One huge amount among others is still an amount.
        if text.starts_with('0') || 2 * long > column.texts.len() {
            return true;
        }
    }
    false
}

/// Whether digits are the numbers of accounts, telephones or the like.
pub fn are_serial_numbers(column: &Column) -> bool {
    let (name, sample) = (&column.name, column.sample());
    let is_dialled = |c: char| c.is_ascii_digit() || " +-()".contains(c);
    let lengths =
        sample.iter().filter(|text| text.chars().all(is_dialled) && !text.starts_with('-'));
    let lengths =
        lengths.map(|text| text.bytes().filter(u8::is_ascii_digit).count()).sorted().collect_vec();
    if 10 * lengths.len() < 9 * sample.len()
        || sample.len() < 3
        || names::is_quantity(name)
        || names::is_time(name)
    {
        return false;
    }
    let (shortest, median) = (lengths[0], lengths[lengths.len() / 2]);
    // Long amounts that all have one length are a series, or are rounded, or count seconds.
    let is_arbitrary = || {
        let rises = sample.iter().tuple_windows().filter(|(a, b)| a < b).count();
        let is_rare = |count: usize| 3 * count < sample.len();
        sample.len() >= 20
            && !is_rare(rises.min(sample.len() - rises))
            && is_rare(sample.iter().filter(|text| text.ends_with('0')).count())
            && (shortest % 3 != 1 || sample.iter().any(|text| !text.starts_with('1')))
    };
    names::is_account(name) && median >= 6
        || names::is_numbered(name) && shortest >= 5
        || shortest >= 10 && lengths.last() == Some(&shortest) && is_arbitrary()
}

/// Whether whole numbers are like those on shirts: they recur, but not among the rows of one parent.
pub fn are_worn<'a>(column: &Column, mut parents: impl Iterator<Item = &'a Column>) -> bool {
    let tells_apart = |parent: &Column| {
        let rows = 0..column.rows().min(SAMPLED_ROWS);
        let pairs = rows.filter_map(|row| parent.code(row).zip(column.code(row))).collect_vec();
        let families = pairs.iter().into_group_map_by(|it| it.0);
        let count_up = |family: &&Vec<&(usize, usize)>| {
            let numbers = family.iter().filter_map(|it| column.texts[it.1].parse::<usize>().ok());
            numbers.max().is_some_and(|most| most <= family.len())
        };
        pairs.len() >= 10 * families.len()
            && 20 * pairs.iter().unique().count() >= 19 * pairs.len()
            && 2 * families.values().filter(count_up).count() < families.len()
    };
    names::keyed(&column.name).is_some_and(|stem| stem.is_empty())
        && keys::is_whole(column)
        && column.texts.len() <= MOST_CATEGORIES
        && parents.any(tells_apart)
}

/// Whether a column has so many values that they name things, and do not sort them into kinds.
pub fn is_varied(column: &Column) -> bool {
    let is_personal = names::is_personal(&column.name) || names::is_individual(&column.name);
    if column.texts.len() > MOST_CATEGORIES {
        return is_personal || !is_vocabulary(column);
    }
    let (distinct, filled) = (Categories::of(column, false).0.len(), column.filled());
    let least_repeats = match distinct {
        0..=2 => 0,
        3..=10 => 1,
        21.. if is_personal => 50,
        11..=50 => 2,
        _ => 10,
    };
    // Among many values, that `NULL` recurs says nothing of the others.
    let gaps = column
        .distinct()
        .zip(&column.counts)
        .filter(|it| distinct > 10 && numbers::is_unknown(it.0));
    filled - gaps.map(|it| *it.1 as usize - 1).sum::<usize>() <= least_repeats * distinct
}

/// Whether thousands of texts are words or tags, most of whose uses are of common ones.
fn is_vocabulary(column: &Column) -> bool {
    let least = if names::is_vocabulary(&column.name) { 2 } else { 5 };
    let common: usize = column.counts.iter().map(|&it| it as usize).filter(|&it| it >= least).sum();
    let is_word = |text: &&&str| {
        text.len() <= 32 && text.contains(char::is_alphabetic) && !text.contains('@')
    };
    let sample = column.sample();
    column.texts.len() <= MOST_WORDS
        && column.filled() >= least * column.texts.len()
        && 2 * common >= column.filled()
        && 2 * sample.iter().filter(is_word).count() > sample.len()
}

/// Whether identifiers that refer to no table stand for kinds, as those of statuses do.
pub fn are_kinds(column: &Column) -> bool {
    let (stem, distinct) = (names::without_id(&column.name), column.texts.len());
    // With two values, `has_id` or `comorbid` is a flag.
    if distinct <= 2 {
        return true;
    }
    let is_few = distinct <= 250 && column.filled() >= distinct * distinct.max(10);
    !names::is_individual(&stem) && (is_few || names::is_classifying(&stem) && !is_varied(column))
}

/// Whether a column that is a key, or is named like one, holds times or measurements all the same.
pub fn are_measured(column: &Column) -> bool {
    let is_year = |text: &&str| text.parse().is_ok_and(|year| (1500..2200).contains(&year));
    match names::identified(&column.name).as_deref() {
        Some(stem) => {
            (stem.ends_with("year") || stem.ends_with("season"))
                && column.sample().iter().all(is_year)
        }
        // A rank that names the rows is often the target's own.
        None => {
            names::is_quantity(&column.name) && !names::words(&column.name).contains(&"rank".into())
        }
    }
}
