//! Works measures out for some examples, and keeps the indexes that they share.

use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::index::{PathIndex, RowRange, TupleColumn};
use super::selection::{Selection, ValueFilter};
use super::{
    Attribute, ColumnStore, Condition, Constraint, Measure, Path, Reading, Summary, Window,
};
use crate::cover::node::number;
use crate::tables::{Relation, facts};
use crate::term::Value;

/// How sums and means are worked out.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Precision {
    /// From running totals, to about twelve digits.
    Quick,
    /// To the last bit as `aggregate/4` has them.
    Exact,
}

/// Values that are each worked out once, by whichever thread first asks.
struct OnceMap<K, V>(Mutex<HashMap<K, Arc<OnceValue<V>>>>);
type OnceValue<V> = OnceLock<Option<Arc<V>>>;

impl<K, V> Default for OnceMap<K, V> {
    fn default() -> Self {
        OnceMap(Mutex::default())
    }
}

impl<K: Hash + Eq, V> OnceMap<K, V> {
    fn get(&self, key: K, make: impl FnOnce() -> Option<V>) -> Option<Arc<V>> {
        let slot = self.0.lock().entry(key).or_default().clone();
        slot.get_or_init(|| make().map(Arc::new)).clone()
    }
}

/// A reader of some of a store's examples.
pub struct MeasureReader<'s> {
    /// The tables.
    pub store: &'s ColumnStore,
    rows: Vec<u32>,
    most_tuples: usize,
    indexes: OnceMap<Path, PathIndex>,
    attributes: OnceMap<(Path, Attribute), TupleColumn>,
    windows: OnceMap<(Path, Window), Vec<RowRange>>,
    work: AtomicUsize,
}

impl<'s> MeasureReader<'s> {
    /// Beyond this many tuples in a path, plain proof is left to its budget.
    pub const MOST_TUPLES: usize = 200_000_000;

    /// A reader of the examples with these numbers. It gives up on a path with more than `most_tuples`.
    pub fn new(store: &'s ColumnStore, examples: &[u32], most_tuples: usize) -> MeasureReader<'s> {
        let rows = examples.iter().map(|&example| store.examples[example as usize]).collect();
        let (indexes, attributes, windows, work) = Default::default();
        MeasureReader { store, rows, most_tuples, indexes, attributes, windows, work }
    }

    /// The values that it has read so far, which do not depend on the threads.
    pub fn work(&self) -> usize {
        self.work.load(Ordering::Relaxed)
    }

    /// Counts work that was done on its values.
    pub fn charge(&self, work: usize) {
        self.work.fetch_add(work, Ordering::Relaxed);
    }

    /// A path's tuples, unless they are too many or cannot be indexed.
    pub fn index(&self, path: &Path) -> Option<Arc<PathIndex>> {
        self.indexes.get(path.clone(), || {
            let index = PathIndex::new(self.store, path, &self.rows, self.most_tuples);
            self.charge(index.as_ref().map_or(self.most_tuples, |it| 8 * it.tuples()));
            index
        })
    }

    /// An attribute's value in each of a path's tuples.
    pub fn attribute(&self, path: &Path, attribute: &Attribute) -> Option<Arc<TupleColumn>> {
        let index = self.index(path)?;
        self.attributes.get((path.clone(), attribute.clone()), || {
            self.charge(2 * index.tuples());
            index.column(self.store, attribute)
        })
    }

    /// The tuples that each example has in a window.
    pub fn ranges(&self, path: &Path, window: Window) -> Option<Arc<Vec<RowRange>>> {
        let index = self.index(path)?;
        self.windows.get((path.clone(), window), || Some(index.ranges(window)))
    }

    /// The number of codes that an attribute has, if its values are categories or keys.
    pub fn names(&self, path: &Path, attribute: &Attribute) -> usize {
        let table = attribute.table(path, &self.store.schema);
        match attribute.reading {
            Reading::Value(at) => {
                self.store.column(Relation::Value(table, at)).map_or(0, |it| it.names.len())
            }
            _ => self.store.keys(table).len(),
        }
    }

    /// The category or the key that a code of an attribute stands for.
    pub fn name(&self, path: &Path, attribute: &Attribute, code: usize) -> Option<Value> {
        let table = attribute.table(path, &self.store.schema);
        match attribute.reading {
            Reading::Value(at) => {
                self.store.column(Relation::Value(table, at))?.names.get_index(code).copied()
            }
            _ => self.store.keys(table).get(code).copied(),
        }
    }

    /// What a term is among an attribute's values, if it can be one.
    fn code(&self, path: &Path, attribute: &Attribute, term: Value) -> Option<f64> {
        let (schema, table) = (&self.store.schema, attribute.table(path, &self.store.schema));
        match attribute.reading {
            Reading::Key => self.store.row(table, term).map(f64::from),
            Reading::Value(at) if attribute.is_category(path, schema) => self
                .store
                .column(Relation::Value(table, at))?
                .names
                .get_index_of(&term)
                .map(|it| it as f64),
            // A whole number is stored as an integer, with which no float unifies.
            _ => number(term).filter(|&it| facts::number(it) == term),
        }
    }

    /// Gives `work` the tuples of a path that pass some conditions and have an attribute.
    fn select<T>(
        &self,
        path: &Path,
        conditions: &[Condition],
        over: Option<&Attribute>,
        work: impl FnOnce(&Selection<'_>) -> Option<T>,
    ) -> Option<T> {
        let filter = |Condition { attribute, constraint }: &Condition| {
            let filter = match *constraint {
                Constraint::Present => ValueFilter::Any,
                Constraint::Is(term) => {
                    ValueFilter::Equal(self.code(path, attribute, term).unwrap_or(f64::NAN))
                }
                Constraint::Compare(comparison, threshold) => {
                    ValueFilter::Compare(comparison, threshold.get())
                }
            };
            Some((self.attribute(path, attribute)?, filter))
        };
        let (index, filters) =
            (self.index(path)?, conditions.iter().map(filter).collect::<Option<_>>()?);
        let over = match over {
            Some(attribute) => Some(self.attribute(path, attribute)?),
            None => None,
        };
        self.charge(index.tuples());
        work(&Selection::new(&index, filters, over))
    }

    /// The value of each measure on each example, or NaN. One that only plain proof can tell has none.
    pub fn columns(&self, measures: &[&Measure], precision: Precision) -> Vec<Option<Vec<f64>>> {
        let summaries: IndexSet<&Summary> = measures.iter().flat_map(|it| it.summaries()).collect();
        let mut alike = IndexMap::<_, Vec<&Summary>>::new();
        summaries.iter().for_each(|&it| {
            alike.entry((&it.path, &it.conditions, &it.over)).or_default().push(it)
        });
        let read = |((path, conditions, over), group): (
            (_, &Vec<Condition>, &Option<Attribute>),
            Vec<&Summary>,
        )| {
            let columns = self.select(path, conditions, over.as_ref(), |selection| {
                let column = |&summary: &&Summary| {
                    let (column, work) = selection.column(
                        summary.function,
                        &self.ranges(path, summary.window)?,
                        precision,
                    );
                    self.charge(work);
                    Some((summaries.get_index_of(summary)?, column))
                };
                Some(group.iter().filter_map(column).collect_vec())
            });
            columns.unwrap_or_default()
        };
        let found: Vec<_> = Vec::from_iter(alike).into_par_iter().flat_map_iter(read).collect();
        let found: HashMap<usize, Vec<f64>> = found.into_iter().collect();
        let of = |summary: &Summary| found.get(&summaries.get_index_of(summary)?);
        let combined = |first: &Summary, second: &Summary, combine: fn(f64, f64) -> f64| {
            Some(of(first)?.iter().zip(of(second)?).map(|(&a, &b)| combine(a, b)).collect())
        };
        let column = |measure: &Measure| match measure {
            Measure::Of(only) => of(only).cloned(),
            Measure::Ratio(first, second) => {
                combined(first, second, |a, b| if b > 0.0 { a / b } else { f64::NAN })
            }
            Measure::Difference(first, second) => combined(first, second, |a, b| a - b),
        };
        measures.iter().copied().map(column).collect()
    }

    /// For each tuple of a summary's path, the sum of the weights of the examples whose summary counts it.
    /// It leaves out of account that a tuple may be late, and so serves only to rank conditions.
    pub fn tuple_weights(
        &self,
        summary: &Summary,
        weight: impl Fn(usize, usize) -> f64,
    ) -> Option<Vec<(u32, f64)>> {
        let ranges = self.ranges(&summary.path, summary.window)?;
        self.select(&summary.path, &summary.conditions, None, |selection| {
            let (mut changes, mut open) =
                (vec![0.0; selection.passing.len() + 1], vec![0i32; selection.passing.len() + 1]);
            for (example, range) in ranges.iter().enumerate() {
                let places = range.as_ref().map_or(0..0, |it| selection.narrowed(it));
                let weight = if places.is_empty() { 0.0 } else { weight(example, places.len()) };
                for (at, sign) in
                    [(places.start, 1), (places.end, -1)].into_iter().filter(|_| weight != 0.0)
                {
                    (changes[at], open[at]) =
                        (changes[at] + f64::from(sign) * weight, open[at] + sign);
                }
            }
            let (mut sum, mut count) = (0.0, 0);
            let running = selection.passing.iter().zip(changes).zip(open).filter_map(
                |((&tuple, change), opened)| {
                    (sum, count) = (sum + change, count + opened);
                    (count > 0).then_some((tuple, sum))
                },
            );
            Some(running.collect())
        })
    }

    /// The keys of the rows that a summary sums up for one example, the latest last.
    pub fn rows_behind(&self, summary: &Summary, example: usize) -> Option<Vec<Value>> {
        let (index, ranges) =
            (self.index(&summary.path)?, self.ranges(&summary.path, summary.window)?);
        let keys = self.store.keys(summary.path.table(&self.store.schema));
        self.select(&summary.path, &summary.conditions, summary.over.as_ref(), |selection| {
            let places = ranges[example].as_ref().map_or(0..0, |it| selection.narrowed(it));
            let tuples = selection.seen(places, index.now[example]);
            let mut rows: Vec<_> = (tuples.map(|at| selection.passing[at] as usize))
                .map(|tuple| (index.times[tuple], keys[index.last_rows()[tuple] as usize]))
                .collect();
            // The store's order depends on which columns it has read, so ties go by number.
            let number = |key: Value| key.term().as_int();
            rows.sort_by(|a, b| a.0.total_cmp(&b.0).then(number(a.1).cmp(&number(b.1))));
            Some(rows.into_iter().map(|it| it.1).collect())
        })
    }
}
