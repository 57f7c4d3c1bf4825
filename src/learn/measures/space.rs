//! The paths, attributes and windows that a task's tables and modes allow.

use std::collections::VecDeque;

use foldhash::HashSet;
use itertools::Itertools;
use smallvec::SmallVec;

use crate::measure::{
    Attribute, ColumnStore, Hop, MeasureReader, Path, Reading, Threshold, Window,
};
use crate::tables::{ColumnKind, DateScale, Relation, RowTime, Schema, TimeUnit};

/// The greatest level of a path, and the most paths.
const MOST_LEVELS: u8 = 4;
const MOST_PATHS: usize = 200;
/// A path comes down from a parent only to this many children of it, unless all examples share them.
const MOST_SIBLINGS: f64 = 30.0;
/// The joins that an attribute may lead up.
const MOST_UPS: usize = 3;
/// The lengths of windows that people use, in days.
const DAYS: [f64; 16] = [
    0.01, 0.05, 0.25, 1.0, 3.0, 7.0, 14.0, 30.0, 60.0, 90.0, 180.0, 365.0, 730.0, 1095.0, 1825.0,
    3650.0,
];

/// Something that a path's rows have, and how far-fetched it is.
#[derive(Clone)]
pub struct SpaceAttribute {
    pub attribute: Attribute,
    pub level: u8,
    pub kind: AttributeKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AttributeKind {
    Category,
    /// Which parent a row has.
    Key,
    Amount,
    /// A date or an age, which has an order but no sum.
    Time,
}

/// A path with what can be measured on it.
pub struct SpacePath {
    pub path: Path,
    /// How far-fetched it is. The example's own row has 0, and its entity's children 1.
    pub level: u8,
    pub attributes: Vec<SpaceAttribute>,
}

/// Every path that is allowed, the nearest first.
pub fn paths(store: &ColumnStore, allowed: &HashSet<Relation>) -> Vec<SpacePath> {
    let space = SpaceBuilder { store, allowed };
    let (mut found, mut waiting) =
        (vec![(Path::default(), 0)], VecDeque::from([(Path::default(), 0)]));
    while let Some((route, level)) = waiting.pop_front().filter(|_| found.len() < MOST_PATHS) {
        for (hop, step) in space.hops(&route) {
            let longer = Path(route.0.iter().copied().chain([hop]).collect());
            if level + step <= MOST_LEVELS {
                found.extend(hop.is_down.then(|| (longer.clone(), level + step)));
                waiting.push_back((longer, level + step));
            }
        }
    }
    let described = |(path, level)| SpacePath { attributes: space.attributes(&path), path, level };
    found.into_iter().sorted_by_key(|it| it.1).map(described).collect()
}

struct SpaceBuilder<'a> {
    store: &'a ColumnStore,
    allowed: &'a HashSet<Relation>,
}

impl SpaceBuilder<'_> {
    fn is_joinable(&self, join: usize) -> bool {
        let relations = [Relation::Parent(join), Relation::Count(join)];
        self.store.join(join).is_some() && relations.iter().any(|it| self.allowed.contains(it))
    }

    /// The hops that may follow a route, each with what it adds to the level.
    fn hops(&self, route: &Path) -> Vec<(Hop, u8)> {
        let (schema, last) = (&self.store.schema, route.0.last());
        let (table, has_descended) = (route.table(schema), route.ascent() < route.0.len());
        let step = |hop: Hop| {
            let turns_back =
                last.is_some_and(|it| it.join == hop.join && it.is_down != hop.is_down);
            let is_crowded =
                || self.store.join(hop.join).is_some_and(|it| it.siblings() > MOST_SIBLINGS);
            let has_peaked = last.is_some_and(|it| !it.is_down);
            // With no as-of, each example needs its own list of the others.
            let meets_examples = hop.end(schema) == schema.target.table && schema.as_of().is_none();
            match hop.is_down {
                false if turns_back => None,
                false => Some(u8::from(last.is_some() && !has_descended)),
                true if turns_back && route.0.len() > 1 => None,
                true if has_peaked && (has_descended || meets_examples) && is_crowded() => None,
                true => {
                    Some(1 + u8::from(has_peaked && has_descended && table != schema.target.table))
                }
            }
        };
        let joins = (0..schema.joins.len()).filter(|&join| self.is_joinable(join));
        let hops =
            joins.cartesian_product([true, false]).map(|(join, is_down)| Hop { join, is_down });
        let hops = hops.filter(|hop| Hop { is_down: !hop.is_down, ..*hop }.end(schema) == table);
        hops.filter(|_| route.0.len() < 2 * usize::from(MOST_LEVELS))
            .filter_map(|hop| Some((hop, step(hop)?)))
            .collect()
    }

    /// Those of the last row and its parents, and at a higher level those of the rows before it.
    fn attributes(&self, path: &Path) -> Vec<SpaceAttribute> {
        let (schema, end, mut found) = (&self.store.schema, path.0.len(), Vec::new());
        for depth in ((path.ascent() + 1).min(end)..=end).rev() {
            let mut waiting = VecDeque::from([SmallVec::<[usize; 2]>::new()]);
            while let Some(ups) = waiting.pop_front() {
                let at = Attribute { depth, ups, reading: Reading::Key };
                let table = at.table(path, schema);
                // The example's own parents describe it as its own columns do.
                let level = if end == 0 { at.ups.len().saturating_sub(1) } else { at.ups.len() }
                    + 2 * usize::from(depth < end);
                for (reading, kind, extra) in self.readings(table, at.ups.is_empty(), end == 0) {
                    let is_near = table == schema.target.table && kind != AttributeKind::Key;
                    let level =
                        (level - usize::from(is_near && level > 0 && depth == end)) as u8 + extra;
                    found.push(SpaceAttribute {
                        attribute: Attribute { reading, ..at.clone() },
                        level,
                        kind,
                    });
                }
                let is_on_path = |join| {
                    at.ups.is_empty()
                        && path.0[depth.saturating_sub(1)..]
                            .iter()
                            .take(2)
                            .any(|it| it.join == join)
                };
                let joins = schema.joins.iter().positions(|it| it.child.table == table);
                let joins = joins
                    .filter(|&it| self.is_joinable(it) && !is_on_path(it) && !at.ups.contains(&it));
                let longer = joins.map(|join| at.ups.iter().copied().chain([join]).collect());
                waiting.extend(longer.filter(|_| at.ups.len() + usize::from(end > 0) < MOST_UPS));
            }
        }
        found.sort_by_key(|it| it.level);
        found
    }

    /// What can be read of a table's rows, each with its kind and what it adds to the level.
    fn readings(
        &self,
        table: usize,
        is_on_path: bool,
        is_example: bool,
    ) -> Vec<(Reading, AttributeKind, u8)> {
        let (schema, mut found, mut dates) = (&self.store.schema, Vec::new(), Vec::new());
        for (at, field) in schema.tables[table].fields.iter().enumerate() {
            let [has_value, has_age] = [Relation::Value(table, at), Relation::Age(table, at)]
                .map(|it| self.allowed.contains(&it));
            let is_own = is_example && is_on_path;
            let is_as_of = is_own && schema.tables[table].time == RowTime::Column(at);
            found.extend(match field.kind {
                _ if is_own && schema.is_target(table, at) => None,
                _ if has_age && !is_as_of => Some((Reading::Age(at), AttributeKind::Time, 0)),
                _ if !has_value || schema.is_time(table, at) && !is_as_of => None,
                ColumnKind::Category(_) => Some((Reading::Value(at), AttributeKind::Category, 0)),
                ColumnKind::Number(_) if !is_as_of && !holds_years(schema, table, at) => {
                    Some((Reading::Value(at), AttributeKind::Amount, 0))
                }
                _ => Some((Reading::Value(at), AttributeKind::Time, 0)),
            });
            let has_days =
                matches!(field.kind.date_scale(), Some(DateScale::Days | DateScale::Years));
            dates.extend((has_days && (has_value || has_age) && !is_as_of).then_some(at));
        }
        let gaps = dates.into_iter().take(5).array_combinations();
        found.extend(
            gaps.map(|[earlier, later]| (Reading::Gap(later, earlier), AttributeKind::Amount, 0)),
        );
        let is_counted = |join: usize| {
            schema.joins[join].parent.table == table
                && self.allowed.contains(&Relation::Count(join))
        };
        let counts = (0..schema.joins.len())
            .filter(|&join| !is_example && !schema.hides_rows() && is_counted(join));
        found.extend(counts.map(|join| (Reading::Children(join), AttributeKind::Amount, 1)));
        found.extend((!is_on_path && table != schema.target.table).then_some((
            Reading::Key,
            AttributeKind::Key,
            0,
        )));
        found
    }
}

/// The lengths of window that tell a path's rows apart, the shortest first.
///
/// They run from where a tenth of the examples have a row to where most have all of theirs.
pub fn windows(reader: &MeasureReader<'_>, path: &Path) -> Vec<Window> {
    let schema = &reader.store.schema;
    let ages = || {
        let (index, times) = (reader.index(path)?, reader.attribute(path, &path.clock(schema)?)?);
        let ranges = reader.ranges(path, Window::All)?;
        let each = ranges.iter().zip(&index.now).filter_map(|(range, now)| {
            let range = range.as_ref().filter(|it| !it.is_empty())?;
            Some([range.end - 1, range.start].map(|at| now - times.values[at as usize]))
        });
        let ages = each.collect_vec();
        let quantile = |end: usize, tenths: usize| {
            ages.iter().map(|it| it[end]).sorted_by(f64::total_cmp).nth(ages.len() * tenths / 10)
        };
        Some((quantile(0, 1)?, quantile(1, 8)?))
    };
    let Some((shortest, longest)) = ages() else { return Vec::new() };
    let lengths = match schema.time_unit() {
        Some(TimeUnit::Days) => DAYS.to_vec(),
        _ => (-3..16)
            .flat_map(|power| {
                [1.0, 2.0, 3.0, 5.0].map(|it| format!("{it}e{power}").parse().expect("a number"))
            })
            .collect(),
    };
    let fitting = lengths.into_iter().filter(|length| (shortest..longest).contains(length));
    fitting.map(|length| Window::Within(Threshold::of(length))).collect()
}

/// Whether a column of numbers has years of the calendar, whose sum would only count its rows.
fn holds_years(schema: &Schema, table: usize, column: usize) -> bool {
    let predicate = schema.predicate(Relation::Value(table, column));
    let quartiles = predicate.and_then(|it| schema.summaries.get(&it)?.quartiles);
    schema.tables[table].fields[column].name.to_lowercase().contains("year")
        && quartiles.is_some_and(|[low, _, high]| 1000.0 < low && high < 2200.0)
}
