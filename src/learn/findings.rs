//! What the searches for a theory find besides its rules.

use std::sync::Arc;

use super::{ClauseLabel, GoodClauses, Hypothesis, SettingChange};
use crate::cover::BitSet;
use crate::cover::Clause;
use crate::engine::Program;
use crate::term::Stored;

/// What the searches for a theory find besides its rules.
#[derive(Default)]
pub struct SearchFindings {
    /// The training examples that the theory or the background covers.
    pub covered: BitSet,
    /// The background as its own side effects have left it.
    pub background: Option<Program>,
    /// Every acceptable clause, if the setting `good` asks for them.
    pub good: GoodClauses,
    /// Under `posonly`, the random examples and how many each rule covers.
    pub random: Option<PosOnlySample>,
    /// Some of the positives that got no rule, if the setting `why_not` asks why.
    pub unexplained: Vec<UncoveredPositive>,
    /// The clauses that scored as well as the rules, if the setting `ties` asks for them.
    pub ties: Vec<TiedClauses>,
}

impl SearchFindings {
    /// Changes each of its clauses.
    pub fn clauses_mut(&mut self, change: impl Fn(&mut Clause)) {
        let rejected = self.unexplained.iter_mut().flat_map(|it| &mut it.rejected);
        let tied = self.ties.iter_mut().flat_map(|it| &mut it.others);
        rejected.map(|it| &mut it.clause).chain(tied.map(|it| &mut it.clause)).for_each(&change);
        for good in [&mut self.good.clauses, &mut self.good.features] {
            let changed = |(mut clause, label)| {
                change(&mut clause);
                (clause, label)
            };
            *good = good.drain(..).map(changed).collect();
        }
    }
}

/// The random examples of a run.
#[derive(Clone)]
pub struct PosOnlySample {
    /// The examples.
    pub examples: Arc<Vec<Stored>>,
    /// How many of them each rule covers.
    pub covers: Vec<usize>,
}

/// A positive for which no rule was found.
#[derive(Clone, Debug)]
pub struct UncoveredPositive {
    /// The example.
    pub example: Stored,
    /// The best clause for it under each change of settings that gives one, the best first.
    pub rejected: Vec<RejectedClause>,
    /// Whether its search ran out of `nodes`.
    pub ran_out: bool,
    /// Whether every setting was tried, with no search cut short.
    pub is_settled: bool,
}

/// A clause that the settings keep out.
#[derive(Clone, Debug)]
pub struct RejectedClause {
    /// The clause.
    pub clause: Clause,
    /// Its cover, of the positives that were left and all the negatives.
    pub label: ClauseLabel,
    /// What admits it. Nothing, if only another learner's search has missed it.
    pub changes: Vec<SettingChange>,
    pub(super) covered: BitSet,
}

/// The clauses that tie with one rule.
#[derive(Clone, Debug)]
pub struct TiedClauses {
    /// The rule's position in the theory.
    pub rule: usize,
    /// The others, shortest first. Neither the rule nor an earlier one subsumes any.
    pub others: Vec<Hypothesis>,
}
