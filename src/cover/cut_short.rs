//! The count of proofs that were ended before they could succeed or fail by themselves.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use crate::engine::Machine;
use crate::term::{Cell, Functor, Stored, Term};

/// What ended a proof.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CutoffCause {
    /// It spent its budget, and was taken to fail.
    Budget,
    /// Its calls nested as deeply as they may.
    Depth,
    /// The time limit passed, or the user interrupted.
    Interrupt,
}

/// For each predicate and cause, the least such goal and the number of them.
///
/// A machine keeps it as a state, which its forks share.
#[derive(Clone, Default)]
pub struct CutoffCounts(Arc<Mutex<HashMap<(Functor, CutoffCause), GoalCount>>>);

type GoalCount = (Stored, u64);

impl CutoffCounts {
    #[cold]
    pub(super) fn note(machine: &mut Machine, goal: Cell, cause: CutoffCause) {
        let (tally, heap) = machine.state_and_heap::<CutoffCounts>();
        tally.add(heap.term(goal), cause);
    }

    /// Counts a goal whose proof was ended.
    pub fn add(&self, goal: Term<'_>, cause: CutoffCause) {
        let Some(predicate) = goal.functor() else { return };
        let mut tally = self.0.lock();
        let (least, times) =
            tally.entry((predicate, cause)).or_insert_with(|| (Stored::new(goal), 0));
        // Which goal came first would depend on the threads.
        if goal < least.term() {
            *least = Stored::new(goal);
        }
        *times += 1;
    }

    /// Each goal that stands for a predicate, with the cause and the count.
    pub fn entries(&self) -> Vec<(Stored, CutoffCause, u64)> {
        let tally = self.0.lock();
        tally.iter().map(|(&(_, cause), (goal, times))| (goal.clone(), cause, *times)).collect()
    }
}
