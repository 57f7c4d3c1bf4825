//! A query on the rows of a frame, decided for all of them at once.
//!
//! That needs keys, a joined frame and the results of the query's branches, which other parts
//! share but which may never repay their cost. So each is *bought*: the work that backtracking
//! does for want of one is saved up towards it, and it is built once the savings reach its price.
//! Prices are rough nanoseconds. They decide only how a result is found, never what it is.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::backtrack::Backtracker;
use super::bits;
use super::cache::{Cache, Meter};
use super::frame::Frame;
use super::keys::Keys;
use super::query::{Columns, Query, Step};

use crate::term::Value;

/// The price of finding one row's key.
const KEY_PRICE: usize = 12;
/// The price of one row in a new frame.
const ROW_PRICE: usize = 2;
/// The keys that are tried to estimate the size of a join.
const SAMPLE: usize = 16;
/// A join may have this many times the rows that it needs, if that saves gathering its results.
const MOST_REPEATS: usize = 4;
/// Gathering for fewer rows than this costs too little to save.
const MANY_ROWS: usize = 1024;
/// The most facts that are listed just to price a part.
const FEW_FACTS: usize = 256;

/// Something that is built once it has been paid for.
pub(super) struct Purchase<T> {
    savings: AtomicUsize,
    item: OnceLock<T>,
}

impl<T> Default for Purchase<T> {
    fn default() -> Self {
        Purchase { savings: AtomicUsize::new(0), item: OnceLock::new() }
    }
}

impl<T> Purchase<T> {
    #[inline]
    pub fn get(&self) -> Option<&T> {
        self.item.get()
    }

    /// The item, if it is there or the savings and `funds` pay for it. Otherwise saves the funds.
    fn buy(
        &self,
        funds: &mut usize,
        price: impl FnOnce() -> usize,
        build: impl FnOnce() -> T,
    ) -> Option<&T> {
        (self.get().is_some() || self.pay(funds, price())).then(|| self.item.get_or_init(build))
    }

    fn pay(&self, funds: &mut usize, price: usize) -> bool {
        let saved = self.savings.load(Relaxed);
        let owed = price.saturating_sub(saved);
        if owed > *funds {
            self.savings.store(saved + std::mem::take(funds), Relaxed);
            return false;
        }
        *funds -= owed;
        true
    }
}

/// Some columns of a frame.
pub(super) struct Projection {
    pub frame: Arc<Frame>,
    pub columns: Columns,
    pub keys: Purchase<Arc<Keys>>,
}

impl Projection {
    /// Its keys, if they are there or the funds pay for them.
    pub fn keys(&self, funds: &mut usize, meter: &Meter) -> Option<&Arc<Keys>> {
        let Projection { frame, columns, keys } = self;
        let build = || {
            let columns: Vec<_> = columns.iter().map(|&at| frame.column(at as usize)).collect();
            let keys = Keys::new(&columns, frame.len());
            meter.charge(keys.bytes());
            Arc::new(keys)
        };
        keys.buy(funds, || frame.len() * KEY_PRICE, build)
    }
}

/// The frame that a step gives on a projection, or nothing if it is too large to keep.
pub(super) type Join = Purchase<Option<Arc<Frame>>>;

/// The rows of a frame for which a query holds.
#[derive(Clone)]
pub(super) struct Truth {
    pub holds: Arc<[u64]>,
    /// Rows for which `holds` means nothing.
    pub doubts: Option<Box<[u64]>>,
}

/// A query whose free variables are a projection.
pub(super) struct Part {
    pub query: Arc<Query>,
    pub projection: Arc<Projection>,
    pub truth: Purchase<Truth>,
    /// For one literal on the examples, the columns that it adds if it is determinate.
    pub derived: OnceLock<Option<Columns>>,
    /// Most truths below the examples are used once, so one is kept only when it is found again.
    was_found: AtomicBool,
    join: OnceLock<Arc<Join>>,
    branches: OnceLock<Box<[Arc<Part>]>>,
}

/// Funds, and what is needed to spend them.
pub(super) struct Buyer<'a> {
    pub cache: &'a Cache,
    pub backtracker: &'a mut Backtracker,
    pub funds: usize,
    /// What backtracking costs on one example, for a part that has no cheaper way.
    pub example_cost: usize,
}

/// The keys for which a query holds, and those that are in doubt.
type Verdicts = (Vec<u64>, Option<Vec<u64>>);

impl Part {
    pub fn new(query: Arc<Query>, projection: Arc<Projection>) -> Part {
        Part {
            query,
            projection,
            truth: Purchase::default(),
            derived: OnceLock::new(),
            was_found: AtomicBool::new(false),
            join: OnceLock::new(),
            branches: OnceLock::new(),
        }
    }

    /// Buys what the funds allow on the way to the part's truth, and gives that if they reach it.
    pub fn advance(&self, buyer: &mut Buyer<'_>) -> Option<Cow<'_, Truth>> {
        if self.truth.get().is_some() || buyer.cache.meter.is_full() {
            return self.truth.get().map(Cow::Borrowed);
        }
        let keys = self.projection.keys(&mut buyer.funds, &buyer.cache.meter)?;
        let frame = if self.query.branches.is_empty() { None } else { self.frame(keys, buyer)? };
        let (keys, (holds, doubts)) = match frame {
            Some(frame) => self.combine(frame, buyer)?,
            None => (&**keys, self.decide_each(keys, buyer)?),
        };
        let doubts = doubts.map(|doubts| keys.rows_with(doubts).into());
        let truth = Truth { holds: keys.rows_with(holds).into(), doubts };
        let is_on_examples = self.projection.frame.groups.is_none();
        if !is_on_examples && frame.is_some() && !self.was_found.swap(true, Relaxed) {
            return Some(Cow::Owned(truth));
        }
        buyer.cache.meter.charge(size_of_val(&*truth.holds));
        Some(Cow::Borrowed(self.truth.item.get_or_init(|| truth)))
    }

    /// Nothing if it is not yet paid for; `Some(None)` if it is too large.
    fn frame(&self, keys: &Arc<Keys>, buyer: &mut Buyer<'_>) -> Option<Option<&Arc<Frame>>> {
        let (step, meter) = (&self.query.step, &buyer.cache.meter);
        let join = self.join.get_or_init(|| buyer.cache.join(&self.projection, step));
        let rows = keys.links.as_ref().map_or(0, |links| links.len());
        let repeats = rows >= MANY_ROWS && rows <= keys.rows.len * MOST_REPEATS;
        let price = || {
            let price = keys.rows.len * step.relation.cost()
                + estimate_rows(keys, step).min(meter.most_rows()) * ROW_PRICE;
            if repeats { price / keys.rows.len * rows } else { price }
        };
        let build = || {
            let repeats =
                repeats && estimate_rows(keys, step) < meter.most_rows() / MOST_REPEATS / 2;
            let keys = if repeats { &Arc::new(keys.repeated()) } else { keys };
            let frame = Frame::join(keys, step, meter.most_rows(), &mut buyer.backtracker.prover)?;
            meter.charge(frame.bytes() + if repeats { keys.bytes() } else { 0 });
            Some(Arc::new(frame))
        };
        join.buy(&mut buyer.funds, price, build).map(Option::as_ref)
    }

    fn decide_each(&self, keys: &Keys, buyer: &mut Buyer<'_>) -> Option<Verdicts> {
        let (Query { step, branches, .. }, len) = (&*self.query, keys.rows.len);
        let each = if branches.is_empty() { step.relation.cost() } else { buyer.example_cost };
        let facts = facts_with_constants(&self.query, len / 4);
        let tries = facts.as_ref().map_or(len, |facts| 2 * facts.len());
        if !self.truth.pay(&mut buyer.funds, each * tries + keys.return_price()) {
            return None;
        }
        let (mut holds, mut doubts) = (bits::empty(len), None);
        let decide = |key: usize| match buyer
            .backtracker
            .decide(&self.query, keys.rows.row(key).iter().copied())
        {
            Ok(true) => bits::insert(&mut holds, key),
            Ok(false) => {}
            Err(_) => bits::insert(doubts.get_or_insert_with(|| bits::empty(len)), key),
        };
        match facts {
            Some(facts) => facts.iter().filter_map(|values| keys.find(values)).for_each(decide),
            None => (0..len).for_each(decide),
        }
        Some((holds, doubts))
    }

    /// A key holds if one of its rows is in every branch's truth. A doubtful row puts it in doubt.
    fn combine<'f>(
        &self,
        frame: &'f Arc<Frame>,
        buyer: &mut Buyer<'_>,
    ) -> Option<(&'f Keys, Verdicts)> {
        let groups = frame.groups.as_ref().expect("a joined frame has groups");
        let parts = || self.query.branches.iter().map(|branch| buyer.cache.part(frame, branch));
        let branches = self.branches.get_or_init(|| parts().collect());
        let price = frame.len() / 32 + groups.keys.return_price();
        // This is paid first, so that a truth that is not kept is not found in vain.
        if !self.truth.pay(&mut buyer.funds, price) {
            return None;
        }
        self.truth.savings.store(price, Relaxed);
        let truths: Vec<Cow<'_, Truth>> =
            branches.iter().map(|branch| branch.advance(buyer)).collect::<Option<_>>()?;
        let mut rows = Cow::Borrowed(&*truths[0].holds);
        truths[1..].iter().for_each(|truth| bits::intersect(rows.to_mut(), &truth.holds));
        let doubtful = truths.iter().filter_map(|truth| truth.doubts.as_ref());
        let doubtful = doubtful.map(|rows| groups.keys_with(rows)).chain(groups.doubts.clone());
        let doubts = doubtful.reduce(|mut all, more| {
            bits::unite(&mut all, &more);
            all
        });
        Some((&groups.keys, (groups.keys_with(&rows), doubts)))
    }
}

/// The only values of its free variables that a query can hold for, if they are a few: those in
/// the facts that have its first literal's constants.
fn facts_with_constants(query: &Query, most: usize) -> Option<Vec<SmallVec<[Value; 2]>>> {
    let Step { relation, inputs } = &query.step;
    let facts = relation.facts()?;
    let columns = (0..query.free as u32).map(|free| facts.values_of(free, inputs));
    let columns: SmallVec<[&[Value]; 2]> = columns.collect::<Option<_>>()?;
    let rows = facts.scan(inputs, most.min(FEW_FACTS))?;
    Some(rows.iter().map(|&row| columns.iter().map(|at| at[row as usize]).collect()).collect())
}

fn estimate_rows(keys: &Keys, step: &Step) -> usize {
    let Some(facts) = step.relation.facts() else { return keys.rows.len };
    let (stride, mut inputs) = (keys.rows.len.div_ceil(SAMPLE).max(1), Vec::new());
    let sampled = (0..keys.rows.len).step_by(stride).map(|key| {
        step.key(keys.rows.row(key), &mut inputs);
        facts.rows(&inputs, usize::MAX).len()
    });
    sampled.sum::<usize>() * stride
}
