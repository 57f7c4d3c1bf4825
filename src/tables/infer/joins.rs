//! The joins: those that are given or declared, then those that names and values suggest.

use std::cmp::Reverse;

use itertools::Itertools;

use super::keys::{self, WIDEST};
use super::overrides::{ColumnId, SchemaOverrides};
use crate::tables::schema::ColumnSet;
use crate::tables::table::{Column, ForeignKey, Table};
use crate::tables::{ColumnType, names, numbers, routes};

/// How many of a column's texts show what they are like.
const SAMPLE: usize = 500;

/// Why a join is made, the best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum JoinReason {
    Given,
    Declared,
    /// The column is named after the table.
    Named,
    /// It is named like the key, or like a short form of the table.
    Alike,
    /// Its values are among the key's, which is unlikely by chance.
    Values,
    /// They are, but they are small numbers. This is only to reach a table that nothing else does.
    LastResort,
}

impl JoinReason {
    pub fn words(self) -> &'static str {
        match self {
            JoinReason::Given => "given",
            JoinReason::Declared => "declared",
            JoinReason::Named | JoinReason::Alike => "by name and values",
            JoinReason::Values | JoinReason::LastResort => "by values",
        }
    }
}

/// How a column's texts lie among those of a key.
struct ValueOverlap {
    /// The share of its texts that are in the key.
    inside: f64,
    /// The share of the key's texts that it has.
    covered: f64,
    /// The places in the key of the first and the last that it has, as shares of the rows.
    span: [f64; 2],
}

fn overlap(ColumnProfile { column, sample, .. }: &ColumnProfile<'_>, key: &Column) -> ValueOverlap {
    let found: Vec<usize> =
        sample.iter().filter_map(|&text| key.texts.get_index_of(text)).collect();
    let (inside, rows) = (found.len() as f64 / sample.len().max(1) as f64, key.texts.len() as f64);
    let (first, last) = found.into_iter().minmax().into_option().unwrap_or_default();
    let span = [first as f64 / rows, (last + 1) as f64 / rows];
    ValueOverlap { inside, covered: inside * column.texts.len() as f64 / rows, span }
}

/// What is worked out once about a column.
struct ColumnProfile<'a> {
    place: ColumnId,
    column: &'a Column,
    sample: Vec<&'a str>,
    compact: String,
    /// The name without `id`, if it has that, and without the digit of `team1_id`.
    stem: Option<String>,
    is_whole: bool,
    is_worded: bool,
    /// Whether it is, or looks like, its table's key.
    is_primary: bool,
    is_own_id: bool,
    /// Whether it is such a key, and only counts the rows.
    is_counter: bool,
    /// Whether its name says that it may hold identifiers.
    is_named_id: bool,
    is_relative: bool,
    is_role: bool,
    /// Whether it is called just `id` or `nr`.
    is_bare: bool,
    /// Whether its table has only some of its rows.
    is_partial: bool,
}

impl ColumnProfile<'_> {
    fn side(&self) -> ColumnSet {
        ColumnSet { table: self.place.0, columns: vec![self.place.1] }
    }
}

/// What the names say for a join from `from` to `key`, whose table's rows have these names.
fn by_name(
    from: &ColumnProfile<'_>,
    key: &ColumnProfile<'_>,
    rows: &[String],
) -> Option<JoinReason> {
    let (name, is_own) = (&from.compact, from.place.0 == key.place.0);
    let is_after = |row: &String| {
        name.strip_suffix(&key.compact).is_some_and(|start| start.ends_with(row))
            || (key.is_primary || key.is_worded) && name == row
            || key.is_primary && from.stem.as_ref().is_some_and(|stem| stem.ends_with(row))
    };
    let is_short_for = |row: &String| {
        let (stem, mut letters) = (from.stem.as_deref().unwrap_or(""), row.chars());
        stem.len() > 1
            && stem.starts_with(&row[..row.ceil_char_boundary(1)])
            && stem.chars().all(|c| letters.contains(&c))
    };
    let is_keylike =
        key.is_primary || key.is_named_id || key.is_worded && key.column.texts.len() >= 20;
    if rows.iter().any(is_after) {
        return Some(JoinReason::Named);
    }
    let is_alike = key.is_primary && from.is_role && rows.iter().any(|row| names::is_staff(row))
        || is_keylike
            && !key.is_bare
            && (*name == key.compact || key.is_named_id && name.ends_with(&key.compact))
        || key.is_primary && !is_own && !from.is_counter && rows.iter().any(is_short_for)
        || key.is_primary && is_own && from.is_relative && from.is_named_id;
    is_alike.then_some(JoinReason::Alike)
}

/// The reason for a join from one column to another, and how much of the key it uses.
fn weigh(
    from: &ColumnProfile<'_>,
    key: &ColumnProfile<'_>,
    rows: &[String],
) -> Option<(JoinReason, f64)> {
    let named = by_name(from, key, rows);
    if named.is_none() && (!key.is_primary || from.is_whole != key.is_whole) {
        return None;
    }
    // Each reason but a name needs most of the texts to be in the key, so a few can rule it out.
    let mut missing = from.sample.iter().filter(|&&text| !key.column.texts.contains(text));
    // Of a partial table's words or codes, it is enough that most are in the column.
    let is_sample = key.is_partial && key.is_worded && key.is_primary;
    if named.is_none() && !is_sample && missing.nth(from.sample.len() / 10 + 1).is_some() {
        return None;
    }
    let ValueOverlap { inside, covered, span: [first, last] } = overlap(from, key.column);
    let inside = if is_sample { inside.max(covered.min(1.0)) } else { inside };
    let distinct = from.column.texts.len();
    let is_padded =
        |it: &ColumnProfile<'_>| it.column.distinct().take(SAMPLE).any(numbers::is_label);
    let is_spread = last >= 0.8 && (distinct >= 10 || covered >= 0.8);
    let is_large = || key.column.distinct().take(SAMPLE).all(|text| text.len() > 3);
    let is_relative = from.place.0 == key.place.0 && from.is_relative;
    let reason = match named {
        // Zeros that a spreadsheet dropped are reported once the join is made.
        Some(JoinReason::Named)
            if inside > 0.0
                || from.is_whole && key.is_whole && is_padded(from) != is_padded(key) =>
        {
            JoinReason::Named
        }
        Some(JoinReason::Alike)
            if inside.max(covered) >= if key.is_named_id { 0.5 } else { 0.9 } =>
        {
            JoinReason::Alike
        }
        _ if !key.is_primary || inside < 0.9 || distinct < 2 => return None,
        // Two tables that both count their rows have the same keys by chance.
        _ if from.is_own_id && from.is_primary || from.is_counter => {
            (key.is_worded || covered >= 0.9).then_some(JoinReason::LastResort)?
        }
        _ if key.is_worded && (key.is_named_id || key.column.texts.len() >= 10) => {
            JoinReason::Values
        }
        _ if is_relative
            && distinct >= 5
            && first <= 0.2
            && (last >= 0.2 || is_large())
            && inside == 1.0
            && !from.column.texts.contains("0") =>
        {
            JoinReason::Values
        }
        _ if !is_spread || names::is_measure(&from.column.name) => return None,
        _ if from.stem.is_some() && from.place.0 != key.place.0 => JoinReason::Values,
        _ if is_large() && first <= 0.2 && from.place.0 != key.place.0 => JoinReason::Values,
        _ if first <= 0.2 && from.place.0 != key.place.0 => JoinReason::LastResort,
        _ => return None,
    };
    Some((reason, inside + covered))
}

struct JoinFinder<'a> {
    tables: &'a [Table],
    overrides: &'a SchemaOverrides,
    found: Vec<([ColumnSet; 2], JoinReason)>,
}

/// Each join as its child and its parent. `stated` has the keys that are not in doubt.
pub fn find(
    tables: &[Table],
    stated: &[Option<Vec<usize>>],
    overrides: &SchemaOverrides,
) -> Vec<([ColumnSet; 2], JoinReason)> {
    let found = overrides.joins.iter().map(|join| (join.clone(), JoinReason::Given)).collect();
    let mut finder = JoinFinder { tables, overrides, found };
    for (at, table) in tables.iter().enumerate() {
        let declared = table.references.iter().filter_map(|it| declared(tables, at, it));
        declared.for_each(|join| finder.offer(join, JoinReason::Declared));
    }
    let (weak, strong): (Vec<_>, Vec<_>) =
        finder.single(stated).into_iter().partition(|it| it.1 == JoinReason::LastResort);
    for (join, reason) in strong {
        // A child may repeat its parent's date or name, which is then no second join.
        let key = &tables[join[1].table].columns[join[1].columns[0]].name;
        let is_plain = names::keyed(key).is_none()
            && stated[join[1].table].as_ref().is_some_and(|it| *it != join[1].columns);
        if !is_plain || !finder.are_joined(join[0].table, join[1].table) {
            finder.offer(join, reason);
        }
    }
    for (child, parent) in (0..tables.len()).cartesian_product(0..tables.len()) {
        if let Some(join) = finder.composite(child, parent, stated[parent].as_deref()) {
            finder.offer(join, JoinReason::Alike);
        }
    }
    let steps = routes::steps(overrides.target.0, finder.found.iter().map(|it| it.0.each_ref()));
    let is_reached =
        |table| table == overrides.target.0 || steps.iter().any(|step| step.to == table);
    let children: Vec<usize> = finder.found.iter().map(|([child, _], _)| child.table).collect();
    let needed = weak.into_iter().filter(|([child, parent], _)| match is_reached(child.table) {
        true => {
            // `ship_via` leads to `shippers`, however few they are.
            let (to, words) = (
                &tables[parent.table],
                names::words(&tables[child.table].columns[child.columns[0]].name),
            );
            let is_hinted =
                words.iter().any(|it| it.len() > 3 && names::compact(&to.name).starts_with(it));
            !is_reached(parent.table) && (to.rows() >= 10 || is_hinted)
        }
        false => !children.contains(&child.table),
    });
    needed.for_each(|(join, reason)| finder.offer(join, reason));
    finder.found.sort_by_key(|([child, _], _)| (child.table, child.columns.clone()));
    finder.found
}

fn declared(tables: &[Table], at: usize, reference: &ForeignKey) -> Option<[ColumnSet; 2]> {
    let places = |table: usize, names: &[String]| -> Option<Vec<usize>> {
        names.iter().map(|name| tables[table].find(name)).collect()
    };
    let table = names::find(&reference.table, tables.iter().map(|table| &*table.name))?;
    let named = places(table, &reference.targets)?;
    let columns = if named.is_empty() { tables[table].primary.clone() } else { named };
    let child = ColumnSet { table: at, columns: places(at, &reference.columns)? };
    (child.columns.len() == columns.len()).then_some([child, ColumnSet { table, columns }])
}

impl JoinFinder<'_> {
    fn are_joined(&self, first: usize, second: usize) -> bool {
        let mut tables = self.found.iter().map(|([child, parent], _)| [child.table, parent.table]);
        tables.any(|it| it == [first, second] || it == [second, first])
    }

    /// Takes a join, unless it is barred, or the child has a better one, or it closes a circle.
    fn offer(&mut self, [child, parent]: [ColumnSet; 2], reason: JoinReason) {
        let parent_of =
            |side: &ColumnSet| self.found.iter().find(|it| it.0[0] == *side).map(|it| &it.0[1]);
        let above = std::iter::successors(Some(&parent), |side| parent_of(side));
        let is_barred =
            child.columns.iter().any(|&at| self.overrides.unjoined.contains(&(child.table, at)))
                || [&child, &parent]
                    .iter()
                    .any(|side| !self.overrides.may_link(side.table, &side.columns));
        if !is_barred
            && parent_of(&child).is_none()
            && !above.take(self.found.len() + 1).contains(&child)
        {
            self.found.push(([child, parent], reason));
        }
    }

    /// The joins on one column that there is a reason for, best first.
    fn single(&self, stated: &[Option<Vec<usize>>]) -> Vec<([ColumnSet; 2], JoinReason)> {
        let mut profiles = Vec::new();
        for (at, table) in self.tables.iter().enumerate() {
            let likely = || keys::likely(self.tables, at, self.overrides).into_iter().collect();
            let primary = stated[at].clone().unwrap_or_else(likely);
            profiles.extend(table.columns.iter().enumerate().map(|(place, column)| {
                ColumnProfile {
                    place: (at, place),
                    column,
                    sample: column.sample(),
                    compact: names::compact(&column.name),
                    stem: names::identified(&column.name)
                        .map(|it| it.trim_end_matches(char::is_numeric).into()),
                    is_whole: keys::is_whole(column),
                    is_worded: keys::is_worded(column),
                    is_primary: primary == [place],
                    is_counter: primary == [place] && keys::is_dense(column),
                    is_own_id: keys::is_own_id(self.tables, at, place),
                    is_named_id: names::identified(&column.name).is_some()
                        || names::may_identify(&column.name),
                    is_partial: table.is_partial,
                    is_role: names::is_role(&column.name),
                    is_relative: names::is_relative(&column.name),
                    is_bare: names::keyed(&column.name).is_some_and(|stem| stem.is_empty()),
                }
            }));
        }
        profiles.retain(|it| {
            let is_amount = matches!(
                self.overrides.types.get(&it.place),
                Some(ColumnType::Number | ColumnType::Text)
            );
            (it.is_whole || it.is_worded || it.stem.is_some())
                && !it.column.texts.is_empty()
                && !is_amount
        });
        let mut weighed = Vec::new();
        for key in profiles.iter().filter(|it| it.column.is_unique()) {
            let mut rows = names::singulars(&self.tables[key.place.0].name);
            rows.retain(|row| !keys::names_another(self.tables, key.place.0, row));
            for from in profiles.iter().filter(|from| from.place != key.place) {
                // `customers.customer_id` is what the others refer to.
                let is_origin = from.is_primary && from.is_own_id && !from.is_bare;
                if let Some((reason, weight)) = weigh(from, key, &rows).filter(|_| !is_origin)
                    && (reason == JoinReason::Named || self.may_join(from, key))
                {
                    let order = (
                        reason,
                        !key.is_own_id,
                        Reverse((weight * 1e6) as u64),
                        key.place.0 != self.overrides.target.0,
                    );
                    weighed.push((order, [from.side(), key.side()]));
                }
            }
        }
        weighed.sort_by_key(|it| it.0);
        weighed.into_iter().map(|(order, join)| (join, order.0)).collect()
    }

    /// Whether a column is not named after a third table, and does not just repeat its row's key.
    fn may_join(&self, from: &ColumnProfile<'_>, key: &ColumnProfile<'_>) -> bool {
        let rows = from.column.rows().min(SAMPLE);
        let repeats = (0..rows).filter(|&row| from.column.text(row) == key.column.text(row));
        let is_elsewhere =
            |stem: &String| !from.is_own_id && keys::names_another(self.tables, key.place.0, stem);
        !from.stem.as_ref().is_some_and(is_elsewhere)
            && (from.place.0 != key.place.0 || 2 * repeats.count() < rows)
    }

    /// A join on several columns that two tables both have, and that name the parent's rows.
    fn composite(
        &self,
        child: usize,
        parent: usize,
        key: Option<&[usize]>,
    ) -> Option<[ColumnSet; 2]> {
        if child == parent || self.are_joined(child, parent) {
            return None;
        }
        let (from, to) = (&self.tables[child], &self.tables[parent]);
        let stems = from.columns.iter().map(|it| names::identified(&it.name)).collect_vec();
        let counterpart = |&at: &usize| {
            let stem = || names::identified(&to.columns[at].name).filter(|it| !it.is_empty());
            from.find(&to.columns[at].name)
                .or_else(|| stems.iter().position(|it| it.is_some() && *it == stem()))
        };
        let is_shared = |at: &usize| {
            let column = &to.columns[*at];
            let is_part =
                || !column.is_unique() && (keys::is_whole(column) || keys::is_worded(column));
            counterpart(at).is_some() && is_part() && self.overrides.may_link(parent, &[*at])
        };
        let shared = (0..to.columns.len()).filter(is_shared).collect_vec();
        let refers = |&at: &usize| {
            self.found.iter().any(|it| it.0[0] == ColumnSet { table: parent, columns: vec![at] })
        };
        let references = shared.iter().copied().filter(refers).collect_vec();
        // A table with a key of its own, and a row for each pair of the same parents, is a sibling.
        if key.is_some_and(|key| key.len() == 1)
            && references.len() > 1
            && to.check_key(&references).is_ok()
        {
            return None;
        }
        // Two tables may well share some amounts, and a few of those tell any rows apart.
        let is_amount = |at: &usize| {
            let column = &to.columns[*at];
            let is_named = names::keyed(&column.name).is_some() || names::is_period(&column.name);
            keys::is_whole(column) && !is_named && !references.contains(at)
        };
        let (amounts, others): (Vec<_>, Vec<_>) = shared.into_iter().partition(is_amount);
        let finest = others
            .into_iter()
            .sorted_by_key(|at| (!references.contains(at), Reverse(to.columns[*at].texts.len())));
        let shared = finest.chain(amounts.first().copied()).take(WIDEST + 2).sorted().collect_vec();
        let subsets = (2..=WIDEST).flat_map(|size| shared.iter().copied().combinations(size));
        let stated = key.filter(|key| key.len() > 1).map(<[usize]>::to_vec);
        stated.into_iter().chain(subsets).find_map(|key| {
            let columns: Vec<usize> = key.iter().map(counterpart).collect::<Option<_>>()?;
            to.check_key(&key).ok()?;
            let linked = from.links(&columns, to, &key).ok()?.into_iter().flatten().count();
            let join =
                [ColumnSet { table: child, columns }, ColumnSet { table: parent, columns: key }];
            (linked > 0 && 10 * linked >= 8 * from.rows()).then_some(join)
        })
    }
}
