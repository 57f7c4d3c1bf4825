//! A query on the rows of a frame, decided for all of them at once.
//!
//! That needs keys, a joined frame and the results of the query's branches, which other parts
//! share but which may never be used again. So each is [`Deferred`]: it is built only once
//! backtracking has spent as much time without it as building it would take (the ski-rental rule).
//! Costs are rough nanoseconds. They decide only how a result is found, never what it is.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::BitSet;
use super::backtrack::Backtracker;
use super::cache::{CoverCache, MemoryMeter};
use super::frame::JoinFrame;
use super::guard::Guard;
use super::keys::DistinctKeys;
use super::query::{ColumnIds, Query, QueryCall};
use super::thresholds;
use crate::term::Value;

/// The cost of finding one row's key.
const KEY_COST: usize = 12;
/// The cost of sorting one key, and that of finding where a comparison's outcome changes.
const SORT_COST: usize = 40;
const THRESHOLD_COST: usize = 300;
/// The cost of one row in a new frame.
const ROW_COST: usize = 2;
/// The keys that are tried to estimate the size of a join.
const SAMPLE: usize = 16;
/// A join may have this many times the rows that it needs, if that saves gathering its results.
const MOST_REPEATS: usize = 4;
/// Gathering for fewer rows than this costs too little to save.
const MANY_ROWS: usize = 1024;
/// The most facts that are listed just to estimate the cost of a part.
const FEW_FACTS: usize = 256;

/// Something that is built once the work credited to it reaches its cost.
pub(super) struct Deferred<T> {
    credited: AtomicUsize,
    item: OnceLock<T>,
}

impl<T> Default for Deferred<T> {
    fn default() -> Self {
        Deferred { credited: AtomicUsize::new(0), item: OnceLock::new() }
    }
}

impl<T> Deferred<T> {
    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.item.get()
    }

    /// The item, if it is built or `credit` makes up its cost. Otherwise keeps the credit.
    fn get_or_build(
        &self,
        credit: &mut usize,
        cost: impl FnOnce() -> usize,
        build: impl FnOnce() -> T,
    ) -> Option<&T> {
        (self.get().is_some() || self.charge(credit, cost())).then(|| self.item.get_or_init(build))
    }

    fn charge(&self, credit: &mut usize, cost: usize) -> bool {
        let saved = self.credited.load(Relaxed);
        let missing = cost.saturating_sub(saved);
        if missing > *credit {
            self.credited.store(saved + std::mem::take(credit), Relaxed);
            return false;
        }
        *credit -= missing;
        true
    }
}

/// Some columns of a frame.
pub(super) struct Projection {
    pub frame: Arc<JoinFrame>,
    pub columns: ColumnIds,
    pub keys: Deferred<Arc<DistinctKeys>>,
    pub sorted: Deferred<Arc<DistinctKeys>>,
}

impl Projection {
    /// Its keys, if they are built or there is credit enough to build them.
    pub fn keys(&self, credit: &mut usize, meter: &MemoryMeter) -> Option<&Arc<DistinctKeys>> {
        let Projection { frame, columns, keys, .. } = self;
        let build = || {
            let columns: Vec<_> = columns.iter().map(|&at| frame.column(at as usize)).collect();
            let keys = DistinctKeys::new(&columns, frame.len());
            meter.charge(keys.bytes());
            Arc::new(keys)
        };
        keys.get_or_build(credit, || frame.len() * KEY_COST, build)
    }

    /// Likewise, the keys of its one column in order.
    fn sorted(&self, credit: &mut usize, meter: &MemoryMeter) -> Option<&Arc<DistinctKeys>> {
        let keys = self.keys(credit, meter)?;
        let build = || {
            let sorted = keys.sorted();
            meter.charge(if Arc::ptr_eq(keys, &sorted) { 0 } else { sorted.bytes() });
            sorted
        };
        self.sorted.get_or_build(credit, || keys.rows.len * SORT_COST, build)
    }
}

/// The frame that a step gives on a projection, or nothing if it is too large to keep.
pub(super) type DeferredJoin = Deferred<Option<Arc<JoinFrame>>>;

/// The rows of a frame for which a query holds.
#[derive(Clone)]
pub(super) struct RowCover {
    pub holds: Arc<BitSet>,
    /// Rows for which `holds` means nothing.
    pub doubts: Option<BitSet>,
}

/// A query whose free variables are a projection.
pub(super) struct Part {
    pub query: Arc<Query>,
    pub projection: Arc<Projection>,
    pub cover: Deferred<RowCover>,
    /// For one literal on the examples, the columns that it adds if it is determinate.
    pub derived: OnceLock<Option<ColumnIds>>,
    /// Most covers on joined frames are used once, so one is kept only when it is computed again.
    was_found: AtomicBool,
    join: OnceLock<Arc<DeferredJoin>>,
    branches: OnceLock<Box<[Arc<Part>]>>,
}

/// What deciding parts for all rows at once needs, and the work that it may take.
pub(super) struct BulkEvaluator<'a> {
    pub cache: &'a CoverCache,
    pub backtracker: &'a mut Backtracker,
    pub credit: usize,
    /// What backtracking costs on one example, for a part that has no cheaper way.
    pub example_cost: usize,
}

/// The keys for which a query holds, and those that are in doubt.
type KeyCover = (BitSet, Option<BitSet>);

impl Part {
    pub fn new(query: Arc<Query>, projection: Arc<Projection>) -> Part {
        Part {
            query,
            projection,
            cover: Deferred::default(),
            derived: OnceLock::new(),
            was_found: AtomicBool::new(false),
            join: OnceLock::new(),
            branches: OnceLock::new(),
        }
    }

    /// Builds as much as the credit allows towards the part's cover, and gives that if it is done.
    pub fn advance(&self, bulk: &mut BulkEvaluator<'_>) -> Option<Cow<'_, RowCover>> {
        if self.cover.get().is_some() || bulk.cache.meter.is_full() {
            return self.cover.get().map(Cow::Borrowed);
        }
        let mut keys = self.projection.keys(&mut bulk.credit, &bulk.cache.meter)?;
        let guard = self.threshold(keys);
        if guard.is_some() {
            keys = self.projection.sorted(&mut bulk.credit, &bulk.cache.meter)?;
        }
        let frame = if self.query.branches.is_empty() { None } else { self.frame(keys, bulk)? };
        let (keys, (holds, doubts)) = match frame {
            Some(frame) => self.combine(frame, bulk)?,
            None => (&**keys, self.decide_each(keys, guard, bulk)?),
        };
        let doubts = doubts.map(|doubts| keys.rows_with(doubts));
        let cover = RowCover { holds: keys.rows_with(holds).into(), doubts };
        let is_on_examples = self.projection.frame.groups.is_none();
        if !is_on_examples && frame.is_some() && !self.was_found.swap(true, Relaxed) {
            return Some(Cow::Owned(cover));
        }
        bulk.cache.meter.charge(size_of_val(cover.holds.words()));
        Some(Cow::Borrowed(self.cover.item.get_or_init(|| cover)))
    }

    /// `None` if there is not yet credit enough to build it; `Some(None)` if it is too large.
    fn frame(
        &self,
        keys: &Arc<DistinctKeys>,
        bulk: &mut BulkEvaluator<'_>,
    ) -> Option<Option<&Arc<JoinFrame>>> {
        let (step, meter) = (&self.query.step, &bulk.cache.meter);
        let join = self.join.get_or_init(|| bulk.cache.join(&self.projection, step));
        let rows = keys.links.as_ref().map_or(0, |links| links.len());
        let repeats = rows >= MANY_ROWS && rows <= keys.rows.len * MOST_REPEATS;
        let cost = || {
            let cost = keys.rows.len * step.relation.cost()
                + estimate_rows(keys, step).min(meter.most_rows()) * ROW_COST;
            if repeats { cost / keys.rows.len * rows } else { cost }
        };
        let build = || {
            let repeats =
                repeats && estimate_rows(keys, step) < meter.most_rows() / MOST_REPEATS / 2;
            let keys = if repeats { &Arc::new(keys.repeated()) } else { keys };
            let frame =
                JoinFrame::join(keys, step, meter.most_rows(), &mut bulk.backtracker.prover)?;
            meter.charge(frame.bytes() + if repeats { keys.bytes() } else { 0 });
            Some(Arc::new(frame))
        };
        join.get_or_build(&mut bulk.credit, cost, build).map(Option::as_ref)
    }

    /// The comparison that the part is, if it is of one column that has many values.
    fn threshold(&self, keys: &DistinctKeys) -> Option<&Guard> {
        let Query { free, step, branches, .. } = &*self.query;
        let is_worth_sorting = keys.rows.len * step.relation.cost() > THRESHOLD_COST;
        step.relation.guard().filter(|_| *free == 1 && branches.is_empty() && is_worth_sorting)
    }

    fn decide_each(
        &self,
        keys: &DistinctKeys,
        threshold: Option<&Guard>,
        bulk: &mut BulkEvaluator<'_>,
    ) -> Option<KeyCover> {
        let (Query { step, branches, .. }, len) = (&*self.query, keys.rows.len);
        let each = if branches.is_empty() { step.relation.cost() } else { bulk.example_cost };
        let facts = facts_with_constants(&self.query, len / 4);
        let tries = facts.as_ref().map_or(len, |facts| 2 * facts.len());
        let cost = if threshold.is_some() { THRESHOLD_COST } else { each * tries };
        if !self.cover.charge(&mut bulk.credit, cost + keys.rows_with_cost()) {
            return None;
        }
        let mut doubts = None;
        let mut decide = |key: usize| {
            let holds = bulk.backtracker.decide(&self.query, keys.rows.row(key).iter().copied());
            let doubt = |_: &_| doubts.get_or_insert_with(|| BitSet::empty(len)).insert(key);
            holds.inspect_err(doubt).unwrap_or(false)
        };
        let holds = match (threshold, facts) {
            (Some(guard), _) => thresholds::passing(&keys.rows.values, step, guard, decide),
            (None, Some(facts)) => {
                let mut holds = BitSet::empty(len);
                let found = facts.iter().filter_map(|values| keys.find(values));
                found.filter(|&key| decide(key)).for_each(|key| holds.insert(key));
                holds
            }
            (None, None) => BitSet::from_flags((0..len).map(decide)),
        };
        Some((holds, doubts))
    }

    /// A key holds if one of its rows is in every branch's cover. A doubtful row puts it in doubt.
    fn combine<'f>(
        &self,
        frame: &'f Arc<JoinFrame>,
        bulk: &mut BulkEvaluator<'_>,
    ) -> Option<(&'f DistinctKeys, KeyCover)> {
        let groups = frame.groups.as_ref().expect("a joined frame has groups");
        let parts = || self.query.branches.iter().map(|branch| bulk.cache.part(frame, branch));
        let branches = self.branches.get_or_init(|| parts().collect());
        let cost = frame.len() / 32 + groups.keys.rows_with_cost();
        // This is charged first, or a branch's cover that is not kept might be computed in vain.
        if !self.cover.charge(&mut bulk.credit, cost) {
            return None;
        }
        self.cover.credited.store(cost, Relaxed);
        let covers: Vec<Cow<'_, RowCover>> =
            branches.iter().map(|branch| branch.advance(bulk)).collect::<Option<_>>()?;
        let mut rows = Cow::Borrowed(&*covers[0].holds);
        covers[1..].iter().for_each(|cover| rows.to_mut().intersect(&cover.holds));
        let doubtful = covers.iter().filter_map(|cover| cover.doubts.as_ref());
        let doubtful = doubtful.map(|rows| groups.keys_with(rows)).chain(groups.doubts.clone());
        let doubts = doubtful.reduce(|mut all, more| {
            all.unite(&more);
            all
        });
        Some((&groups.keys, (groups.keys_with(&rows), doubts)))
    }
}

/// The only values of its free variables that a query can hold for, if they are a few: those in
/// the facts that have its first literal's constants.
fn facts_with_constants(query: &Query, most: usize) -> Option<Vec<SmallVec<[Value; 2]>>> {
    let QueryCall { relation, inputs } = &query.step;
    let facts = relation.facts()?;
    let columns = (0..query.free as u32).map(|free| facts.values_of(free, inputs));
    let columns: SmallVec<[&[Value]; 2]> = columns.collect::<Option<_>>()?;
    let rows = facts.scan(inputs, most.min(FEW_FACTS))?;
    Some(rows.iter().map(|&row| columns.iter().map(|at| at[row as usize]).collect()).collect())
}

fn estimate_rows(keys: &DistinctKeys, step: &QueryCall) -> usize {
    let Some(facts) = step.relation.facts() else { return keys.rows.len };
    let (stride, mut inputs) = (keys.rows.len.div_ceil(SAMPLE).max(1), Vec::new());
    let sampled = (0..keys.rows.len).step_by(stride).map(|key| {
        step.key(keys.rows.row(key), &mut inputs);
        facts.rows(&inputs, usize::MAX).len()
    });
    sampled.sum::<usize>() * stride
}
