//! What runs on different subsets of one task's examples have in common.
//!
//! Neither the examples that a clause covers nor a seed's bottom clause depends on any label. So
//! every run has the same coverers, over all the examples, and counts only its own subset.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use dashmap::DashMap;
use foldhash::fast::RandomState;

use super::bottom::BottomClause;
use super::saturate::saturate;
use super::strategy;
use crate::cover::{Coverer, ProofResult};
use crate::learn::{RuleProblem, Seed};
use crate::model::{Error, ProofContext};
use crate::task::Task;
use crate::task::settings::CoverLoop;

/// Roughly the bytes of a literal in a bottom clause, with its roles and links.
const LITERAL_BYTES: usize = 250;

/// What one run leaves for the next.
#[derive(Default)]
pub struct FoldCache {
    /// One for each thread, unless a run is under way or the last one failed.
    pub(super) coverers: Vec<Coverer>,
    pub(super) bottoms: Arc<BottomCache>,
}

impl FoldCache {
    /// Whether sharing gives each subset its own theory.
    ///
    /// Recursion reads the positives, and random choices follow from the examples' numbers.
    pub fn suits(task: &Task, proving: &ProofContext) -> Result<bool, Error> {
        Ok(!task.is_labelled()
            && task.settings.rules.cover_loop != CoverLoop::InduceFeatures
            && proving.is_parallel()
            && task.settings.match_samples.is_none()
            && strategy::is_standard(&RuleProblem::new(task, proving)?))
    }

    /// With room for bottom clauses, which a single run never needs twice.
    pub fn for_subsets(task: &Task) -> FoldCache {
        let room = AtomicUsize::new(task.settings.cache_bytes() / 4);
        FoldCache {
            coverers: Vec::new(),
            bottoms: Arc::new(BottomCache { room, ..BottomCache::default() }),
        }
    }
}

impl Drop for FoldCache {
    fn drop(&mut self) {
        // Freeing a large cache takes a while, and nothing waits for it.
        let caches = (std::mem::take(&mut self.coverers), std::mem::take(&mut self.bottoms));
        _ = std::thread::Builder::new().spawn(|| drop(caches));
    }
}

/// The bottom clauses of earlier seeds, as far as there is room.
#[derive(Default)]
pub struct BottomCache {
    of_seeds: DashMap<usize, Arc<BottomClause>, RandomState>,
    /// In bytes.
    room: AtomicUsize,
}

impl BottomCache {
    /// The bottom clause of a seed. `None` if no mode matches it.
    pub fn saturate(
        &self,
        problem: &RuleProblem<'_>,
        coverer: &mut Coverer,
        seed: Seed<'_>,
    ) -> ProofResult<Option<Arc<BottomClause>>> {
        if let Some(known) = self.of_seeds.get(&seed.number) {
            return Ok(Some(known.clone()));
        }
        let Some(bottom) = saturate(&mut (), problem, coverer, seed)? else { return Ok(None) };
        let bottom = Arc::new(bottom);
        let bytes = bottom.clause.literals.len() * LITERAL_BYTES;
        if self.room.try_update(Relaxed, Relaxed, |room| room.checked_sub(bytes)).is_ok() {
            self.of_seeds.insert(seed.number, bottom.clone());
        }
        Ok(Some(bottom))
    }
}
