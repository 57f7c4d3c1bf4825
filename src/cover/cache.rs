//! What the threads of one run share: each relation, query, frame and part, made once.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use by_address::ByAddress;
use dashmap::DashMap;
use foldhash::fast::RandomState;

use super::examples::ExampleTable;
use super::frame::JoinFrame;
use super::part::{Deferred, DeferredJoin, Part, Projection};
use super::query::{ColumnIds, Query, QueryCall, Subquery};
use super::relation::CallSignature;
use super::{AnswersNeeded, CallLevel, ProofPolicy, Prover, Relation, Template, view};
use crate::engine::{Definition, Table};
use crate::term::{Functor, Stored, Value};

/// Roughly the bytes of one entry in any of the cache's maps, with what it points to.
pub(super) const ENTRY_BYTES: usize = 250;

/// Counts the cache's memory against its cap.
#[derive(Default)]
pub(super) struct MemoryMeter {
    used: AtomicUsize,
    pub cap: usize,
}

impl MemoryMeter {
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

type SharedMap<K, V> = DashMap<K, Arc<V>, RandomState>;
type ByPointer<T> = ByAddress<Arc<T>>;

/// The shared objects, each under the key that identifies it.
#[derive(Default)]
pub(super) struct CoverCache {
    pub meter: Arc<MemoryMeter>,
    roots: SharedMap<Template, ExampleTable>,
    relations: SharedMap<CallSignature, Relation>,
    views: SharedMap<(Functor, CallLevel), Option<Arc<Table>>>,
    queries: DashMap<Arc<Query>, (), RandomState>,
    projections: SharedMap<(ByPointer<JoinFrame>, ColumnIds), Projection>,
    joins: SharedMap<(ByPointer<Projection>, QueryCall), DeferredJoin>,
    parts: SharedMap<(ByPointer<JoinFrame>, Subquery), Part>,
}

/// The answers of background rules, kept for later runs on other examples.
///
/// It is a state of the machine, which forks share. Their rules must be pure and stay the same.
#[derive(Clone, Default)]
pub struct AnswerCache(Option<(usize, Arc<SharedMap<LoopRemedies, CoverCache>>)>);

/// A policy's `patient`, `tabled` and `shallow`, which make goals end and so change their answers.
type LoopRemedies = (bool, Vec<Functor>, Vec<Functor>);

impl AnswerCache {
    /// One that takes about `cap` bytes at most.
    pub fn new(cap: usize) -> AnswerCache {
        AnswerCache(Some((cap, Arc::default())))
    }

    fn cache_for(prover: &mut Prover) -> Option<Arc<CoverCache>> {
        let ProofPolicy { patient, tabled, shallow, .. } = &prover.policy;
        let remedies = (*patient, tabled.clone(), shallow.clone());
        let (cap, caches) = prover.machine.state::<AnswerCache>().0.as_ref()?;
        let cache =
            caches.entry(remedies).or_insert_with(|| Arc::new(CoverCache::new(*cap))).clone();
        (!cache.meter.is_crowded()).then_some(cache)
    }
}

impl CoverCache {
    pub fn new(cap: usize) -> CoverCache {
        let meter = Arc::new(MemoryMeter { used: AtomicUsize::new(0), cap });
        CoverCache { meter, ..CoverCache::default() }
    }

    fn once<K: Hash + Eq, V>(
        &self,
        map: &SharedMap<K, V>,
        key: K,
        make: impl FnOnce(&K) -> V,
    ) -> Arc<V> {
        match map.entry(key) {
            dashmap::Entry::Occupied(known) => known.get().clone(),
            dashmap::Entry::Vacant(place) => {
                self.meter.charge(ENTRY_BYTES);
                let made = Arc::new(make(place.key()));
                place.insert(made).clone()
            }
        }
    }

    pub fn root(&self, examples: &[Stored], template: Template) -> Arc<ExampleTable> {
        self.once(&self.roots, template, |_| ExampleTable::new(examples, template))
    }

    pub fn relation(&self, mut signature: CallSignature, prover: &mut Prover) -> Arc<Relation> {
        if prover.policy.depth.is_none() {
            signature.level = CallLevel::Alone;
        }
        if let Some(known) = self.relations.get(&signature) {
            return known.clone();
        }
        let across_runs = AnswerCache::cache_for(prover);
        let owner = across_runs.as_deref().unwrap_or(self);
        let relation = owner.once(&owner.relations, signature.clone(), |signature| {
            let CallSignature { template, need, level, .. } = *signature;
            let is_set = matches!(need, AnswersNeeded::Existence | AnswersNeeded::Distinct)
                && template.is_flat();
            let view = is_set.then(|| owner.view(template.predicate, level, prover)).flatten();
            Relation::new(signature.clone(), view, prover, &owner.meter)
        });
        self.relations.entry(signature).or_insert(relation).clone()
    }

    fn view(
        &self,
        predicate: Functor,
        level: CallLevel,
        prover: &mut Prover,
    ) -> Option<Arc<Table>> {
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

    pub fn join(&self, projection: &Arc<Projection>, step: &QueryCall) -> Arc<DeferredJoin> {
        let key = (ByAddress(projection.clone()), step.clone());
        self.once(&self.joins, key, |_| DeferredJoin::default())
    }

    pub fn part(&self, frame: &Arc<JoinFrame>, branch: &Subquery) -> Arc<Part> {
        self.once(&self.parts, (ByAddress(frame.clone()), branch.clone()), |_| {
            let key = (ByAddress(frame.clone()), branch.columns.clone());
            let make = |_: &_| Projection {
                frame: frame.clone(),
                columns: branch.columns.clone(),
                keys: Deferred::default(),
                sorted: Deferred::default(),
            };
            Part::new(branch.query.0.clone(), self.once(&self.projections, key, make))
        })
    }
}
