//! The rows of a path, sorted by the row that they hang from and then by time.
//!
//! Examples that lead up to the same row, the *anchor*, share its rows. What one of them sees in a
//! window is then a range. A *tuple* is a row of the path with the rows on the way to it.

use std::ops::Range;

use itertools::Itertools;

use super::store::{ColumnStore, NO_ROW, time_of};
use super::{Attribute, Hop, Path, Reading, Window};
use crate::tables::{Relation, RowTime, Schema};

/// The tuples that an example has in a window, unless it has no such window.
pub type RowRange = Option<Range<u32>>;

/// A path's tuples for some examples.
pub struct PathIndex {
    /// The path.
    pub path: Path,
    /// The as-of of each example. Only what has no time is before the least number.
    pub now: Vec<f64>,
    /// The hops that lead to the anchors.
    ascent: usize,
    /// For the anchor and each hop after it, its row in each tuple.
    rows: Vec<Vec<u32>>,
    /// Whether each example is its own anchor.
    is_private: bool,
    /// Each tuple's time on the path's clock, or else when it became known.
    pub(super) times: Vec<f64>,
    /// When each became known, if any did after its time.
    pub late: Option<Vec<f64>>,
    /// The tuples of each example's anchor that are from before its as-of.
    ranges: Vec<Range<u32>>,
    /// Where each anchor's tuples start, and where the last end.
    pub starts: Vec<u32>,
}

/// An attribute's value in each tuple.
pub struct TupleColumn {
    /// A number, a category's code, or NaN. For an age, it is the time that the age is counted from.
    pub values: Vec<f64>,
    /// When each became known, if any did after its tuple's time.
    pub late: Option<Vec<f64>>,
    /// Whether it is an age.
    pub is_age: bool,
}

/// Whether a hop's rows are known as [`ColumnStore::known`] says, given that the row before is.
///
/// The undated children of an example's own row are known to it alone, whichever way it reaches them.
fn is_indexable(hop: Hop, schema: &Schema) -> bool {
    let RowTime::Parents(joins) = &schema.tables[hop.end(schema)].time else { return true };
    joins.iter().all(|&join| {
        let parent = schema.joins[join].parent.table;
        hop == Hop { join, is_down: true }
            || parent != schema.target.table && !schema.follows_target(parent)
    })
}

impl PathIndex {
    /// The index for the examples in some rows, unless it would have more than `most` tuples.
    pub fn new(
        store: &ColumnStore,
        path: &Path,
        examples: &[u32],
        most: usize,
    ) -> Option<PathIndex> {
        let (schema, target) = (&store.schema, store.schema.target.table);
        if !path.0.iter().all(|&hop| is_indexable(hop, schema)) {
            return None;
        }
        let as_ofs = store.known(target)?;
        let now =
            |&row: &u32| Some(time_of(as_ofs, row)).filter(|it| it.is_finite()).unwrap_or(f64::MIN);
        // With no as-of to hide the example from itself, it needs tuples of its own.
        let meets_itself =
            schema.as_of().is_none() && path.0.iter().any(|hop| hop.end(schema) == target);
        let ascent = if meets_itself { 0 } else { path.ascent() };
        let mut index = PathIndex {
            path: path.clone(),
            now: examples.iter().map(now).collect(),
            ascent,
            rows: Vec::new(),
            is_private: ascent == 0,
            times: Vec::new(),
            late: None,
            ranges: Vec::new(),
            starts: vec![0],
        };
        let anchors = index.anchors(store, examples)?;
        let known = index.expand(store, &anchors, most)?;
        index.sort(store, known)?;
        index.find_ranges(&anchors);
        Some(index)
    }

    /// The number of tuples.
    pub fn tuples(&self) -> usize {
        self.times.len()
    }

    /// The rows that a tuple has at the end of the path.
    pub fn last_rows(&self) -> &[u32] {
        &self.rows[self.rows.len() - 1]
    }

    /// The anchor of each example, if it can see the way there.
    fn anchors(&self, store: &ColumnStore, examples: &[u32]) -> Option<Vec<u32>> {
        let mut rows = examples.to_vec();
        for hop in &self.path.0[..self.ascent] {
            let (parents, known) =
                (&store.join(hop.join)?.parents, store.known(hop.end(&store.schema))?);
            for (row, &now) in rows.iter_mut().zip(&self.now).filter(|it| *it.0 != NO_ROW) {
                *row = Some(parents[*row as usize])
                    .filter(|&it| time_of(known, it) < now)
                    .unwrap_or(NO_ROW);
            }
        }
        Some(rows)
    }

    /// Fills in the tuples that some example can see, and gives when each became known.
    fn expand(&mut self, store: &ColumnStore, anchors: &[u32], most: usize) -> Option<Vec<f64>> {
        let (schema, target) = (&store.schema, store.schema.target.table);
        let mut latest =
            vec![f64::NEG_INFINITY; store.keys(self.path.table_at(self.ascent, schema)).len()];
        for (&anchor, &now) in anchors.iter().zip(&self.now).filter(|it| *it.0 != NO_ROW) {
            latest[anchor as usize] = latest[anchor as usize].max(now);
        }
        self.rows =
            vec![latest.iter().positions(|it| it.is_finite()).map(|it| it as u32).collect()];
        let mut known = vec![f64::NEG_INFINITY; self.rows[0].len()];
        for hop in &self.path.0[self.ascent..] {
            let (join, times) = (store.join(hop.join)?, store.known(hop.end(schema))?);
            let may_be_itself = self.is_private && hop.end(schema) == target;
            let (mut sources, mut reached, mut when) = (Vec::new(), Vec::new(), Vec::new());
            for (tuple, &row) in self.last_rows().iter().enumerate() {
                let anchor = self.rows[0][tuple];
                let next = if hop.is_down {
                    join.children(row)
                } else {
                    &join.parents[row as usize..][..1]
                };
                for &row in
                    next.iter().filter(|&&it| it != NO_ROW && !(may_be_itself && it == anchor))
                {
                    let time = time_of(times, row).max(known[tuple]);
                    if time < latest[anchor as usize] {
                        sources.push(tuple as u32);
                        reached.push(row);
                        when.push(time);
                    }
                }
                if reached.len() > most {
                    return None;
                }
            }
            self.rows.iter_mut().for_each(|rows| *rows = gathered(rows, &sources));
            self.rows.push(reached);
            known = when;
        }
        Some(known)
    }

    fn sort(&mut self, store: &ColumnStore, known: Vec<f64>) -> Option<()> {
        self.times = known.clone();
        if let Some(clock) = self.path.clock(&store.schema) {
            self.times = self.column(store, &clock)?.values;
        }
        let mut order = Vec::from_iter(0..known.len() as u32);
        for group in self.rows[0].chunk_by(|a, b| a == b) {
            let start = self.starts[self.starts.len() - 1];
            let end = *self.starts.push_mut(start + group.len() as u32);
            let time = |&at: &u32| self.times[at as usize];
            order[start as usize..end as usize].sort_by(|a, b| time(a).total_cmp(&time(b)));
        }
        self.late = (known != self.times).then(|| gathered(&known, &order));
        self.times = gathered(&self.times, &order);
        self.rows[1..].iter_mut().for_each(|rows| *rows = gathered(rows, &order));
        Some(())
    }

    fn find_ranges(&mut self, anchors: &[u32]) {
        let firsts =
            self.starts[..self.starts.len() - 1].iter().map(|&at| self.rows[0][at as usize]);
        let firsts = firsts.collect_vec();
        let range = |(anchor, &now): (&u32, &f64)| {
            let Ok(group) = firsts.binary_search(anchor) else { return 0..0 };
            let (start, end) = (self.starts[group], self.starts[group + 1]);
            start
                ..start
                    + self.times[start as usize..end as usize].partition_point(|&it| it < now)
                        as u32
        };
        self.ranges = anchors.iter().zip(&self.now).map(range).collect();
    }

    /// The tuples that each example has in a window. Those that are [late](PathIndex::late) are among them.
    pub fn ranges(&self, window: Window) -> Vec<RowRange> {
        let length = if let Window::Within(length) = window { length.get() } else { 0.0 };
        let range = |(range, &now): (&Range<u32>, &f64)| {
            let times = &self.times[range.start as usize..range.end as usize];
            let oldest = match window {
                Window::All => return Some(range.clone()),
                Window::Within(_) => length,
                Window::Last(count) => {
                    let is_seen =
                        |&at: &u32| self.late.as_ref().is_none_or(|it| it[at as usize] < now);
                    now - self.times
                        [range.clone().rev().filter(is_seen).take(count as usize).last()? as usize]
                }
            };
            Some(range.start + times.partition_point(|&time| now - time > oldest) as u32..range.end)
        };
        self.ranges.iter().zip(&self.now).map(range).collect()
    }

    /// The row that an attribute reads in each tuple, and when the way there became known.
    fn rows_of(&self, store: &ColumnStore, attribute: &Attribute) -> Option<(Vec<u32>, Vec<f64>)> {
        let schema = &store.schema;
        let (mut rows, mut known) =
            (self.rows.get(attribute.depth.checked_sub(self.ascent)?)?.clone(), Vec::new());
        for hop in attribute.ups.iter().map(|&join| Hop { join, is_down: false }) {
            let may_be_itself = hop.end(schema) == schema.target.table && schema.as_of().is_none();
            if !is_indexable(hop, schema) || may_be_itself && !self.is_private {
                return None;
            }
            let (parents, times) = (&store.join(hop.join)?.parents, store.known(hop.end(schema))?);
            for (row, &anchor) in rows.iter_mut().zip(&self.rows[0]).filter(|it| *it.0 != NO_ROW) {
                *row = Some(parents[*row as usize])
                    .filter(|&it| !may_be_itself || it != anchor)
                    .unwrap_or(NO_ROW);
            }
            if !times.is_empty() {
                postpone(&mut known, rows.iter().map(|&row| time_of(times, row)));
            }
        }
        Some((rows, known))
    }

    /// An attribute's values, unless they depend on the example in a way that an index cannot hold.
    pub fn column(&self, store: &ColumnStore, attribute: &Attribute) -> Option<TupleColumn> {
        let (schema, (rows, mut known)) = (&store.schema, self.rows_of(store, attribute)?);
        let table = attribute.table(&self.path, schema);
        let read = |relation| -> Option<Vec<f64>> {
            let values = &store.column(relation)?.values;
            Some(
                rows.iter()
                    .map(|&row| values.get(row as usize).copied().unwrap_or(f64::NAN))
                    .collect(),
            )
        };
        let mut cell = |at: usize| -> Option<Vec<f64>> {
            let values = read(Relation::Value(table, at))?;
            if schema.is_target(table, at) {
                if attribute.depth == 0 && attribute.ups.is_empty() {
                    return None;
                }
                if let Some(as_of) = schema.as_of() {
                    let horizon = schema.target.horizon.unwrap_or(0.0);
                    postpone(
                        &mut known,
                        read(Relation::Value(table, as_of))?.into_iter().map(|it| it + horizon),
                    );
                }
            } else if schema.is_time(table, at) && schema.tables[table].time != RowTime::Column(at)
            {
                postpone(&mut known, values.iter().copied());
            }
            Some(values)
        };
        let values = match attribute.reading {
            Reading::Value(at) | Reading::Age(at) => cell(at)?,
            Reading::Gap(first, second) => {
                cell(first)?.iter().zip(cell(second)?).map(|(a, b)| a - b).collect()
            }
            Reading::Children(join) => read(Relation::Count(join))?,
            Reading::Key => {
                rows.iter().map(|&row| if row == NO_ROW { f64::NAN } else { row.into() }).collect()
            }
        };
        let is_late = known.iter().zip(&self.times).any(|(known, time)| known > time);
        let is_age = matches!(attribute.reading, Reading::Age(_));
        Some(TupleColumn { values, late: is_late.then_some(known), is_age })
    }
}

fn gathered<T: Copy>(values: &[T], places: &[u32]) -> Vec<T> {
    places.iter().map(|&at| values[at as usize]).collect()
}

/// Makes each time at least as late as another. No times at all are earlier than any.
pub fn postpone(known: &mut Vec<f64>, times: impl ExactSizeIterator<Item = f64>) {
    known.resize(times.len(), f64::NEG_INFINITY);
    known.iter_mut().zip(times).for_each(|(known, time)| *known = known.max(time));
}
