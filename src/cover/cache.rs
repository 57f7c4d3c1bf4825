//! What the threads of one run share: each relation, query, frame and part, made once.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use by_address::ByAddress;
use dashmap::DashMap;
use foldhash::fast::RandomState;

use super::examples::Root;
use super::frame::Frame;
use super::part::{Join, Part, Projection, Purchase};
use super::query::{Branch, Columns, Query, Step};
use super::relation::Signature;
use super::{Level, Need, Policy, Prover, Relation, Template, view};
use crate::engine::{Definition, Table};
use crate::term::{Functor, Stored, Value};

/// Roughly the bytes of one entry in any of the cache's maps, with what it points to.
pub(super) const ENTRY_BYTES: usize = 250;

/// Counts the cache's memory against its cap.
#[derive(Default)]
pub(super) struct Meter {
    used: AtomicUsize,
    pub cap: usize,
}

impl Meter {
    pub fn charge(&self, bytes: usize) {
        self.used.fetch_add(bytes, Relaxed);
    }

    pub fn refund(&self, bytes: usize) {
        self.used.fetch_sub(bytes, Relaxed);
    }

    /// Whether nothing more may be kept.
    pub fn is_full(&self) -> bool {
        self.used.load(Relaxed) >= self.cap
    }

    /// Whether too little is left to begin another search with.
    pub fn is_crowded(&self) -> bool {
        self.used.load(Relaxed) > self.cap / 4 * 3
    }

    /// The most rows in one frame: finding its keys must take only a fraction of the cap.
    pub fn most_rows(&self) -> usize {
        (self.cap / 256).min(u32::MAX as usize / 2)
    }
}

type Map<K, V> = DashMap<K, Arc<V>, RandomState>;
type Same<T> = ByAddress<Arc<T>>;

#[derive(Default)]
pub(super) struct Cache {
    pub meter: Arc<Meter>,
    roots: Map<Template, Root>,
    relations: Map<Signature, Relation>,
    views: Map<(Functor, Level), Option<Arc<Table>>>,
    queries: DashMap<Arc<Query>, (), RandomState>,
    projections: Map<(Same<Frame>, Columns), Projection>,
    joins: Map<(Same<Projection>, Step), Join>,
    parts: Map<(Same<Frame>, Branch), Part>,
}

/// The answers of background rules, kept for later runs on other examples.
///
/// It is a state of the machine, which forks share. Their rules must be pure and stay the same.
#[derive(Clone, Default)]
pub struct Lasting(Option<(usize, Arc<Map<Leniency, Cache>>)>);

/// How far a policy has changed for the sake of goals that do not end, which changes their answers.
type Leniency = (bool, Vec<Functor>, Vec<Functor>);

impl Lasting {
    /// One that takes about `cap` bytes at most.
    pub fn new(cap: usize) -> Lasting {
        Lasting(Some((cap, Arc::default())))
    }

    fn cache_for(prover: &mut Prover) -> Option<Arc<Cache>> {
        let Policy { patient, tabled, shallow, .. } = &prover.policy;
        let leniency = (*patient, tabled.clone(), shallow.clone());
        let (cap, caches) = prover.machine.state::<Lasting>().0.as_ref()?;
        let cache = caches.entry(leniency).or_insert_with(|| Arc::new(Cache::new(*cap))).clone();
        (!cache.meter.is_crowded()).then_some(cache)
    }
}

impl Cache {
    pub fn new(cap: usize) -> Cache {
        Cache { meter: Arc::new(Meter { used: AtomicUsize::new(0), cap }), ..Cache::default() }
    }

    fn once<K: Hash + Eq, V>(&self, map: &Map<K, V>, key: K, make: impl FnOnce(&K) -> V) -> Arc<V> {
        match map.entry(key) {
            dashmap::Entry::Occupied(known) => known.get().clone(),
            dashmap::Entry::Vacant(place) => {
                self.meter.charge(ENTRY_BYTES);
                let made = Arc::new(make(place.key()));
                place.insert(made).clone()
            }
        }
    }

    pub fn root(&self, examples: &[Stored], template: Template) -> Arc<Root> {
        self.once(&self.roots, template, |_| Root::new(examples, template))
    }

    pub fn relation(&self, mut signature: Signature, prover: &mut Prover) -> Arc<Relation> {
        if prover.policy.depth.is_none() {
            signature.level = Level::Alone;
        }
        if let Some(known) = self.relations.get(&signature) {
            return known.clone();
        }
        let lasting = Lasting::cache_for(prover);
        let owner = lasting.as_deref().unwrap_or(self);
        let relation = owner.once(&owner.relations, signature.clone(), |signature| {
            let Signature { template, need, level, .. } = *signature;
            let is_set = matches!(need, Need::Existence | Need::Distinct) && template.is_flat();
            let view = is_set.then(|| owner.view(template.predicate, level, prover)).flatten();
            Relation::new(signature.clone(), view, prover, &owner.meter)
        });
        self.relations.entry(signature).or_insert(relation).clone()
    }

    fn view(&self, predicate: Functor, level: Level, prover: &mut Prover) -> Option<Arc<Table>> {
        let is_table =
            matches!(prover.machine.program().definition(predicate), Definition::Table(_));
        if is_table || self.meter.is_full() {
            return None;
        }
        let view = self.once(&self.views, (predicate, level), |_| {
            let table = view::materialise(prover, predicate, level)?;
            // Its indexes take about as much again.
            self.meter.charge(2 * table.len() * table.arity() * size_of::<Value>());
            Some(Arc::new(table))
        });
        Option::clone(&view)
    }

    pub fn query(&self, query: Query) -> Arc<Query> {
        let entry = self.queries.entry(Arc::new(query));
        entry.or_insert_with(|| self.meter.charge(ENTRY_BYTES)).key().clone()
    }

    pub fn join(&self, projection: &Arc<Projection>, step: &Step) -> Arc<Join> {
        self.once(&self.joins, (ByAddress(projection.clone()), step.clone()), |_| Join::default())
    }

    pub fn part(&self, frame: &Arc<Frame>, branch: &Branch) -> Arc<Part> {
        self.once(&self.parts, (ByAddress(frame.clone()), branch.clone()), |_| {
            let key = (ByAddress(frame.clone()), branch.columns.clone());
            let make = |_: &_| Projection {
                frame: frame.clone(),
                columns: branch.columns.clone(),
                keys: Purchase::default(),
            };
            Part::new(branch.query.0.clone(), self.once(&self.projections, key, make))
        })
    }
}
