//! What ends a search early.

use crate::engine::Interrupt;
use crate::learn::deadline::work_budget;
use crate::task::Task;

/// The limits are checked once in this much work.
const WORK_PER_GLANCE: u64 = 100_000;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Cutoff {
    Interrupted,
    Halt(i32),
    /// The whole search has spent its work.
    Budget,
    Memory,
    /// One attempt has spent the work that it was given.
    Work,
}

/// A result, unless the search was cut off.
pub type Searched<T = ()> = Result<T, Cutoff>;

/// Counts work and memory.
pub struct Meter {
    /// The steps so far, each of about ten nanoseconds.
    pub work: u64,
    pub most_work: u64,
    /// The bytes that are held for good.
    pub bytes: usize,
    /// The bytes of the searches under way. Whoever drops a search puts this back.
    pub search_bytes: usize,
    most_bytes: usize,
    interrupt: Interrupt,
    budget: u64,
    next_glance: u64,
}

impl Meter {
    pub fn new(task: &Task) -> Meter {
        let interrupt = task.background.interrupt().clone();
        Meter {
            work: 0,
            most_work: u64::MAX,
            bytes: 0,
            search_bytes: 0,
            most_bytes: task.settings.cache_bytes(),
            interrupt,
            budget: work_budget(task),
            next_glance: 0,
        }
    }

    /// Counts some work, and fails if the search must end.
    #[inline]
    pub fn spend(&mut self, work: usize) -> Searched {
        self.work += work as u64;
        if self.interrupt.is_raised() {
            return Err(Cutoff::Interrupted);
        }
        if self.work >= self.next_glance.min(self.most_work) { self.glance() } else { Ok(()) }
    }

    fn glance(&mut self) -> Searched {
        match self.work {
            work if work >= self.budget => Err(Cutoff::Budget),
            _ if self.bytes + self.search_bytes > self.most_bytes => Err(Cutoff::Memory),
            work if work >= self.most_work => Err(Cutoff::Work),
            _ => {
                self.next_glance = self.work + WORK_PER_GLANCE;
                Ok(())
            }
        }
    }

    /// A meter for a little more work, whatever has cut this one off.
    pub fn overtime(&self, work: u64) -> Meter {
        Meter {
            most_work: self.work + work,
            most_bytes: usize::MAX,
            interrupt: Interrupt::default(),
            budget: u64::MAX,
            ..*self
        }
    }
}
