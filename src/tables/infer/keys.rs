//! The columns that name each table's rows.

use itertools::Itertools;

use super::overrides::SchemaOverrides;
use crate::tables::schema::ColumnSet;
use crate::tables::table::{Column, Table};
use crate::tables::{Decimal, Error, Result, dates, names, numbers};

/// The most columns in a key that is not declared.
pub const WIDEST: usize = 3;
/// How many texts show what a column is like.
const GLANCE: usize = 200;

/// Whether a column holds only whole numbers.
pub fn is_whole(column: &Column) -> bool {
    let mut texts = column.distinct().take(GLANCE).filter(|text| !numbers::is_unknown(text));
    texts.all(|text| numbers::is_digits(text.strip_prefix('-').unwrap_or(text)))
}

pub fn is_dated(column: &Column) -> bool {
    column.distinct().next().is_some_and(dates::is_date)
}

/// Whether a column holds short texts that are no amounts.
pub fn is_worded(column: &Column) -> bool {
    let is_amount = |text| {
        !numbers::is_label(text)
            && [Decimal::Point, Decimal::Comma].iter().any(|&it| numbers::parse(text, it).is_some())
    };
    let glance = || column.distinct().take(GLANCE);
    glance().all(|text| text.len() <= 64)
        && 2 * glance().filter(|text| is_amount(text)).count() < glance().len()
}

/// Whether a word is the whole name of another table's rows, and not of this one's. Beside `teams`,
/// a `team_id` does not lead to `team_names`.
pub fn names_another(tables: &[Table], at: usize, word: &str) -> bool {
    let is_named =
        |table: &Table| names::singulars(&names::compact(&table.name)).iter().any(|it| it == word);
    !is_named(&tables[at]) && tables.iter().any(is_named)
}

/// Whether a column is called `id`, or after its own table.
pub fn is_own_id(tables: &[Table], place: usize, at: usize) -> bool {
    let (table, column) = (&tables[place], &tables[place].columns[at]);
    // Unlike an `id`, a `number` or a `code` that recurs is no key gone wrong.
    let stem = if column.is_unique() { names::keyed } else { names::identified }(&column.name);
    let own = |stem: &String| {
        // In `order_items`, `order_id` is another table's.
        let last = names::words(&table.name).pop().unwrap_or_default();
        let is_last = names::singulars(&last).contains(stem);
        let (whole, is_first) = (names::compact(&table.name), at == 0 && column.is_unique());
        // So are `driver_standing_id` in `standings`, and `qualify_id` in `qualifying`.
        let is_near = |row: &String| {
            stem.ends_with(row)
                || stem.len() > 3 && row.strip_prefix(stem).is_some_and(|it| it.len() <= 3)
        };
        is_last
            || names::singulars(&whole).iter().any(|row| row == stem || is_first && is_near(row))
    };
    stem.is_some_and(|stem| stem.is_empty() || own(&stem) && !names_another(tables, place, &stem))
}

/// Whether a column counts the rows.
fn is_counter(column: &Column) -> bool {
    let numbers = column.distinct().map(|text| text.parse::<i64>().ok());
    numbers.tuple_windows().all(|(a, b)| a.is_some() && a.and_then(|it| it.checked_add(1)) == b)
}

/// Whether a column's whole numbers leave few gaps, so that they would lie among any other such.
pub fn is_dense(column: &Column) -> bool {
    let numbers = column.sample().into_iter().map(|text| text.parse::<i64>().ok());
    let range = numbers.minmax().into_option().and_then(|(least, most)| most?.checked_sub(least?));
    range.is_some_and(|range| range as f64 <= 1.2 * column.texts.len() as f64)
}

/// The key that is given, declared or named as one. It is an error if that is no key.
pub fn stated(
    tables: &[Table],
    at: usize,
    overrides: &SchemaOverrides,
) -> Result<Option<Vec<usize>>> {
    let table = &tables[at];
    let is_nearly_unique = |column: &Column| {
        let repeats = table.rows() - column.texts.len();
        repeats <= (table.rows() / 10).max(1) && !column.texts.is_empty()
    };
    let named = (0..table.columns.len())
        .filter(|&it| is_own_id(tables, at, it) && overrides.may_link(at, &[it]))
        .filter(|&it| {
            is_nearly_unique(&table.columns[it]) && !overrides.types.contains_key(&(at, it))
        })
        .min_by_key(|&it| {
            let column = &table.columns[it];
            (!column.is_unique(), names::identified(&column.name).is_none())
        });
    let declared =
        Some(&table.primary).filter(|key| !key.is_empty() && overrides.may_link(at, key));
    let key = overrides.keys.get(&at).or(declared).cloned().or(named.map(|it| vec![it]));
    if let Some(key) = key.as_ref().filter(|key| !key.is_empty()) {
        table.check_key(key).map_err(|error| {
            let name = names::for_shell(&table.name);
            let last = if at == overrides.target.0 { "" } else { "; --ignore leaves out a table" };
            Error(format!("{error}, so it is no key; correct it, name another with --key, or give --key {name} to number the rows{last}"))
        })?;
    }
    Ok(key)
}

/// The column that looks most like a key, in a table that states none.
pub fn likely(tables: &[Table], at: usize, overrides: &SchemaOverrides) -> Option<usize> {
    let rank = |(place, column): (usize, &Column)| {
        let is_free =
            overrides.may_link(at, &[place]) && !overrides.types.contains_key(&(at, place));
        let is_short = || column.distinct().take(GLANCE).all(|text| !text.contains(' '));
        let rank = match &*column.name {
            _ if !is_free || !column.is_unique() || is_dated(column) => return None,
            _ if column.undecoded.is_some() => return None,
            name if names::identified(name).is_some() => 0,
            name if names::may_identify(name) && (is_whole(column) || is_worded(column)) => 1,
            _ if place == 0 && is_whole(column) && is_counter(column) => 2,
            _ if is_worded(column) => 3 + usize::from(!is_short()),
            _ => return None,
        };
        Some((rank, place))
    };
    tables[at].columns.iter().enumerate().filter_map(rank).min().map(|(_, place)| place)
}

/// The key of a table that states none, once the joins are known. It may be no columns.
pub fn inferred(
    tables: &[Table],
    at: usize,
    joins: &[[ColumnSet; 2]],
    overrides: &SchemaOverrides,
) -> Vec<usize> {
    let table = &tables[at];
    let sides = |side: usize| joins.iter().map(move |it| &it[side]).filter(|it| it.table == at);
    if let Some(referred) = sides(1).find(|side| table.check_key(&side.columns).is_ok()) {
        return referred.columns.clone();
    }
    let is_target = at == overrides.target.0;
    // In another table, a column of names or of other rows' keys may be unique only by chance.
    let is_sure = |&it: &usize| {
        names::may_identify(&table.columns[it].name) && !sides(0).any(|side| side.columns == [it])
    };
    if let Some(only) = likely(tables, at, overrides).filter(|it| is_target || is_sure(it)) {
        return vec![only];
    }
    let is_part = |&it: &usize| {
        let (column, name) = (&table.columns[it], &table.columns[it].name);
        let is_named = names::identified(name).is_some() || names::may_identify(name);
        overrides.may_link(at, &[it])
            && (is_named
                || sides(0).any(|side| side.columns.contains(&it))
                || is_target && is_dated(column))
    };
    let parts: Vec<usize> = (0..table.columns.len()).filter(is_part).take(WIDEST + 1).collect();
    let mut subsets = (2..=WIDEST).flat_map(|size| parts.iter().copied().combinations(size));
    subsets.find(|key| table.check_key(key).is_ok()).unwrap_or_default()
}
