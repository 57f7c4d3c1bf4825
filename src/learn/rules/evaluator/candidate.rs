//! What the evaluator is given, and what it gives back.

use smallvec::SmallVec;

use crate::cover::BitSet;
use crate::cover::{Clause, Literal, PartId, PreparedLiteral, SplitBody};
use crate::learn::rules::covers::{LazyCover, StoredCover};
use crate::learn::{ClauseLabel, ClauseScore};

/// A clause to be evaluated.
pub struct CandidateClause<'a> {
    pub body: &'a SplitBody<'a>,
    /// The literal that it adds to the body. The bare head has none.
    pub next: Option<&'a PreparedLiteral<'a>>,
    /// The cache's entry for the body with that literal, if it has been looked up.
    pub extension: PartId,
    pub length: usize,
    /// It is tested on the examples that these share.
    pub inherits: [StoredCover; 2],
    /// At least as many positives as they share.
    pub most_positives: usize,
    /// Whether it is taken to cover all of those, without proof.
    pub inherits_all: bool,
    /// Whether it binds every output of its head.
    pub is_complete: bool,
}

impl<'a> CandidateClause<'a> {
    /// The head, then the body.
    pub(super) fn literals(&self) -> SmallVec<[&'a Literal; 16]> {
        let mut literals = SmallVec::from_slice(self.body.literals());
        self.next.into_iter().for_each(|next| literals.push(next.literal));
        literals
    }

    pub(super) fn clause(&self) -> Clause {
        Clause { literals: self.literals().into_iter().cloned().collect() }
    }
}

/// A candidate that is worth refining.
pub struct RetainedClause {
    pub positives: usize,
    pub score: ClauseScore,
    pub cover: LazyCover,
    pub extension: PartId,
}

/// What becomes of a candidate whose counts are not needed yet.
pub enum CandidateStatus {
    Discarded,
    Retained(RetainedClause),
    /// It is not the best. Whether it is retained is decided once it is counted in full.
    Postponed(PartId),
}

/// The best clause of a search.
#[derive(Clone)]
pub struct FoundClause {
    pub clause: Clause,
    pub label: ClauseLabel,
    /// The positives in play that it covers, and under `posonly` the random examples too.
    pub covered: BitSet,
    /// Clauses that join the theory before it, because it was scored with their help.
    pub lemmas: Vec<Clause>,
}
