//! Decides a query for one binding of its free variables, and stops at the first proof.
//!
//! It stores no bindings, so it also serves where they would explode. Answers are tried in
//! Prolog's order, and the first doubt ends the attempt.

use super::query::Query;
use super::relation::Undecided;
use super::{Prover, matcher};
use crate::term::Value;

/// Runs queries, and counts what they cost.
pub(super) struct Backtracker {
    pub prover: Prover,
    /// Roughly the nanoseconds spent so far, counted without a clock.
    pub work: usize,
    /// The same for the matcher. It earns no credit for joins, which would be too large.
    pub matched: usize,
    /// The work at which a proof is given up.
    limit: usize,
    stack: Vec<Value>,
    key: Vec<Value>,
}

impl Backtracker {
    pub fn new(prover: Prover) -> Backtracker {
        let (stack, key) = Default::default();
        Backtracker { prover, work: 0, matched: 0, limit: usize::MAX, stack, key }
    }

    pub fn decide(
        &mut self,
        query: &Query,
        free: impl IntoIterator<Item = Value>,
    ) -> Result<bool, Undecided> {
        if query.is_hard {
            return matcher::decide(self, query, &smallvec::SmallVec::<[_; 8]>::from_iter(free));
        }
        self.stack.clear();
        self.stack.extend(free);
        self.prove(query)
    }

    /// Decides by backtracking alone, or gives `None` if that takes more than so much work.
    pub fn decide_within(
        &mut self,
        query: &Query,
        free: &[Value],
        work: usize,
    ) -> Result<Option<bool>, Undecided> {
        free.clone_into(&mut self.stack);
        self.limit = self.work.saturating_add(work);
        let (holds, limit) = (self.prove(query), std::mem::replace(&mut self.limit, usize::MAX));
        if holds.is_err() && self.work > limit { Ok(None) } else { holds.map(Some) }
    }

    /// The free variables are on top of the stack.
    fn prove(&mut self, query: &Query) -> Result<bool, Undecided> {
        let top = self.stack.len();
        let base = top - query.free;
        query.step.key(&self.stack[base..], &mut self.key);
        self.work += query.step.relation.cost();
        let answers = query.step.relation.call(&self.key, &mut self.prover)?;
        if query.branches.is_empty() {
            return Ok(answers.count() > 0);
        }
        if self.work > self.limit || self.prover.machine.interrupt().is_raised() {
            return Err(Undecided);
        }
        'answers: for answer in 0..answers.count() {
            for branch in &query.branches {
                for &column in &branch.columns {
                    let value = match (column as usize).checked_sub(query.free) {
                        Some(output) => answers.output(answer, output),
                        None => self.stack[base + column as usize],
                    };
                    self.stack.push(value);
                }
                let holds = self.prove(&branch.query)?;
                self.stack.truncate(top);
                if !holds {
                    continue 'answers;
                }
            }
            return Ok(true);
        }
        Ok(false)
    }
}
