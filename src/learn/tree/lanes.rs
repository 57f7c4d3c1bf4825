//! Shares the search at one node among threads.
//!
//! Drafts are dealt into lanes, each with counts of its own. A draft stays in its lane from node to
//! node, so that it can start from the counts of its parent node. Results are taken in the order of the drafts, so
//! the number of lanes changes nothing.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::draft::{QueryState, TestDraft};
use super::operator::{NodeRefiner, RefinementOperator};
use super::oracle::{BiasProver, blamed};
use super::score::NodeScorer;
use super::search::{LookaheadPrefix, TestSearch, examine};
use super::shortlist::Shortlist;
use crate::cover::node::{ExampleStats, NodeBindings, NodeCache, NodeJoiner, TestCounter};
use crate::cover::{ProofError, ProofResult};

/// Each lane repeats the joins that its drafts share with those of others.
const MOST_LANES: usize = 8;

/// A reader and an oracle for each thread of the pool.
pub struct SearchWorkers<'g> {
    pub operator: &'g RefinementOperator<'g>,
    pub amounts: ExampleStats,
    readers: &'g [Mutex<NodeJoiner>],
    oracles: Vec<Mutex<BiasProver>>,
}

impl<'g> SearchWorkers<'g> {
    pub fn new(
        operator: &'g RefinementOperator<'g>,
        amounts: ExampleStats,
        readers: &'g [Mutex<NodeJoiner>],
        oracle: &BiasProver,
    ) -> SearchWorkers<'g> {
        let oracles = readers.iter().map(|_| Mutex::new(oracle.fork())).collect();
        SearchWorkers { operator, amounts, readers, oracles }
    }

    /// Runs `work` with this thread's reader and oracle. It must not wait for other work in the pool.
    pub fn with<T>(&self, work: impl FnOnce(&mut NodeJoiner, &mut BiasProver) -> T) -> T {
        let thread = rayon::current_thread_index().expect("nodes are split in the pool");
        work(&mut self.readers[thread].lock(), &mut self.oracles[thread].lock())
    }

    /// Like [`SearchWorkers::with`], on the operator at a node.
    pub fn refining<T>(
        &self,
        bindings: &NodeBindings,
        query: &QueryState,
        counts: &mut NodeCache,
        work: impl FnOnce(&mut NodeRefiner<'_, '_>) -> T,
    ) -> T {
        self.with(|reader, oracle| {
            let counter = &mut TestCounter { bindings, amounts: &self.amounts, counts, reader };
            let (operator, broadest) = (self.operator, usize::MAX);
            work(&mut NodeRefiner { operator, query, counter, oracle, broadest })
        })
    }

    /// The best test at a node. `lanes` has the counts that it inherits, and is left with its own.
    ///
    /// `draw` says which of so many drafts are tried, unless all are.
    pub fn search(
        &self,
        bindings: &NodeBindings,
        query: &QueryState,
        scorer: &NodeScorer<'_>,
        lanes: &mut Vec<NodeCache>,
        draw: impl FnOnce(usize) -> Option<Vec<bool>>,
    ) -> ProofResult<TestSearch> {
        let (count, RefinementOperator { settings, is_implied, .. }) =
            (self.readers.len().min(MOST_LANES), self.operator);
        let most = if *is_implied { settings.tree.max_tests } else { usize::MAX };
        lanes.resize_with(count, NodeCache::default);
        let list =
            self.refining(bindings, query, &mut lanes[0], |it| Shortlist::new(it, most, |_| true))?;
        let mut drafts = Vec::from_iter(list.drafts.into_iter().map(|it| (lane(&it) % count, it)));
        if let Some(mut drawn) = draw(drafts.len()).map(Vec::into_iter) {
            drafts.retain(|_| drawn.next() == Some(true));
        }
        let prefix = LookaheadPrefix::default();
        let run = |(lane, counts): (usize, &mut NodeCache)| {
            self.refining(bindings, query, counts, |refiner| {
                let mut results = Vec::new();
                for (_, draft) in drafts.iter().filter(|it| it.0 == lane) {
                    results.push(examine(refiner, scorer, draft, &prefix));
                    if results.last().is_some_and(Result::is_err) {
                        break;
                    }
                }
                results.into_iter()
            })
        };
        let (mut results, mut search): (Vec<_>, _) =
            (lanes.par_iter_mut().enumerate().map(run).collect(), TestSearch::default());
        for (lane, draft) in &drafts {
            let examined = results[*lane].next().expect("a lane stops only at a fault");
            let examined = examined.map_err(|fault| self.blame(draft, fault))?;
            search.keep(query, draft, &prefix, examined);
        }
        Ok(search)
    }

    /// An error in a test names its rmode. A goal that does not end is left to be bounded.
    pub fn blame(&self, draft: &TestDraft, fault: Box<ProofError>) -> Box<ProofError> {
        let location =
            self.operator.language.rmodes[draft.rmode].location.filter(|_| !fault.is_endless());
        let what = "a test from this rmode or its lookaheads (types keep other variables out of a test, \
                    and number/1 in a background rule keeps out missing values)";
        self.with(|reader, _| blamed(&reader.prover().machine, what, location, fault))
    }
}

/// Comparisons of one variable go together, because they read the same column.
fn lane(draft: &TestDraft) -> usize {
    let last = draft.goals.last().expect("a draft has a goal");
    match (&draft.slot, last.args.len()) {
        (Some(_), 2) => last.vars().min().unwrap_or(0) as usize,
        _ => (FixedState::default().hash_one(last) >> 32) as usize,
    }
}
