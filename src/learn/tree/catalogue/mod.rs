//! The tests that the bias allows, each with the examples that it covers.
//!
//! Under a tree's node, a test covers those of the node's examples that it would cover after just
//! the literals that it shares variables with. So the refinements of a [`RefinementChain`] are listed
//! once, on all the examples and with no label in sight, for every node of every tree of every model.

mod group;
mod listing;

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use parking_lot::Mutex;

pub use group::{CompactCover, GroupCovers, TestGroup};

use super::RefinementChain;
use super::lanes::SearchWorkers;
use crate::cover::node::{Goals, NodeBindings, NodeCache};
use crate::cover::{BitSet, ProofResult};
use crate::engine::Stop;
use crate::task::language::Language;

/// A conjunction, and the examples that it holds of.
pub struct CoveredTest {
    pub conjunction: RefinementChain,
    pub cover: BitSet,
}

/// The tests that refine one conjunction. Of those that cover the same, the shortest is kept.
#[derive(Default)]
pub struct Refinements {
    pub groups: Vec<TestGroup>,
    /// The work of listing them, in a measure that depends on neither caches nor threads.
    pub effort: usize,
}

/// Lists, and the bytes that they take.
#[derive(Default)]
struct RefinementCache {
    lists: HashMap<Vec<RefinementChain>, Arc<Refinements>>,
    bytes: usize,
}

/// Lists of tests, cached. It may be used only in the threads of its workers.
pub struct TestCatalogue<'g> {
    workers: SearchWorkers<'g>,
    /// The number of examples.
    pub total: usize,
    /// The examples under the target's root.
    rooted: NodeBindings,
    empty: RefinementChain,
    cache: Mutex<RefinementCache>,
}

impl<'g> TestCatalogue<'g> {
    pub(super) fn new(workers: SearchWorkers<'g>, total: usize) -> ProofResult<TestCatalogue<'g>> {
        let language = workers.operator.language;
        let rooted = workers.with(|reader, _| {
            NodeBindings::new(reader, (0..total as u32).collect())
                .extend(&language.target.root, reader)
        })?;
        let (empty, cache) = (RefinementChain::empty(language), Mutex::default());
        Ok(TestCatalogue { workers, total, rooted, empty, cache })
    }

    pub fn language(&self) -> &Language {
        self.workers.operator.language
    }

    /// Whether modes imply the language.
    pub fn is_implied(&self) -> bool {
        self.workers.operator.is_implied
    }

    pub fn check_interrupt(&self) -> ProofResult<()> {
        self.workers.with(|reader, _| reader.prover().check_interrupt())
    }

    /// The tests that add to some conjunctions, and use a variable of each.
    pub fn refinements(&self, parts: &[RefinementChain]) -> ProofResult<Arc<Refinements>> {
        if let Some(known) = self.cache.lock().lists.get(parts) {
            return Ok(known.clone());
        }
        // Two threads may both make a list. Waiting for the other could deadlock the pool.
        let (mut whole, mut wanted) = (self.empty.clone(), Vec::new());
        for part in parts {
            let [both, part] = match whole.steps() {
                0 => [part.clone(), part.clone()],
                _ => whole.and(part, self.empty.query.next),
            };
            wanted.push(part.own_variables(&self.language().target));
            whole = both;
        }
        let is_closed = wanted.iter().any(Vec::is_empty);
        let list =
            Arc::new(if is_closed { Default::default() } else { self.list(whole, &wanted)? });
        let mut cache = self.cache.lock();
        if cache.bytes > self.workers.operator.settings.cache_bytes() / 2 {
            *cache = RefinementCache::default();
        }
        cache.bytes += list.groups.iter().map(TestGroup::bytes).sum::<usize>();
        cache.lists.insert(parts.to_vec(), list.clone());
        Ok(list)
    }

    /// The tests that lack one of a conjunction's steps.
    ///
    /// A step may be what satisfies a constraint, or what keeps a later goal from an error.
    pub fn generalisations(&self, conjunction: &RefinementChain) -> ProofResult<Vec<CoveredTest>> {
        let constrained = self.language().constraints.iter().filter_map(|it| it.pattern.last());
        let is_free = |conjunction: &RefinementChain| {
            let mut pairs =
                constrained.clone().cartesian_product(conjunction.goals().collect_vec());
            pairs.all(|(last, goal)| last.template != goal.template)
        };
        let (root, query, mut tests) = (&self.rooted, &self.empty.query, Vec::new());
        for conjunction in conjunction.generalisations(self.empty.query.next).filter(is_free) {
            let goals: Goals = conjunction.goals().cloned().collect();
            let counts = &mut NodeCache::default();
            match self.workers.refining(root, query, counts, |it| it.counter.cover(&goals)) {
                Ok(cover) => {
                    tests.push(CoveredTest { conjunction, cover: BitSet::of(&cover, self.total) })
                }
                Err(fault) if matches!(fault.stop, Stop::Thrown(_)) => {}
                Err(fault) => return Err(fault),
            }
        }
        Ok(tests)
    }

    fn bindings(&self, conjunction: &RefinementChain) -> ProofResult<NodeBindings> {
        let goals: Goals = conjunction.goals().cloned().collect();
        self.workers.with(|reader, _| self.rooted.extend(&goals, reader))
    }
}
