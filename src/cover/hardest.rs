//! The clauses on which a run's covering tests took most work.

use std::cmp::Reverse;

use parking_lot::Mutex;

use super::Clause;

/// Keeps so many clauses.
#[derive(Debug)]
pub struct HardestClauses {
    most: usize,
    clauses: Mutex<Vec<(usize, Clause)>>,
}

impl HardestClauses {
    /// A list with no clause yet.
    pub fn new(most: usize) -> HardestClauses {
        HardestClauses { most, clauses: Mutex::default() }
    }

    /// Notes that so many tests of a clause took this work: roughly nanoseconds, without a clock.
    pub fn note(&self, work: usize, tests: usize, clause: impl FnOnce() -> Clause) {
        let (mut clauses, each) = (self.clauses.lock(), work.checked_div(tests).unwrap_or(0));
        if each <= clauses.get(self.most.saturating_sub(1)).map_or(0, |(least, _)| *least) {
            return;
        }
        let clause = clause();
        match clauses.iter_mut().find(|(_, known)| *known == clause) {
            Some((known, _)) => *known = each.max(*known),
            None => clauses.push((each, clause)),
        }
        clauses.sort_by_key(|(work, _)| Reverse(*work));
        clauses.truncate(self.most);
    }

    /// The clauses, hardest first, each with the mean work of one test.
    pub fn clauses(&self) -> Vec<(usize, Clause)> {
        self.clauses.lock().clone()
    }
}
