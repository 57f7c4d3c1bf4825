//! Counts the examples that a candidate covers, from known sets where there are any.

use super::{CandidateClause, ClauseEvaluator};
use crate::cover::{PartId, ProofResult};
use crate::learn::rules::covers::{LazyCover, LiteralTest, StoredCover};
use crate::task::Sign;

/// How a candidate's cover is being found.
#[derive(Clone, Copy)]
pub enum CoverSource<'a> {
    /// From sets that are at hand.
    Known(LazyCover),
    Testing([StoredCover; 2], LiteralTest<'a>),
}

impl ClauseEvaluator<'_> {
    /// How to count a candidate. Nothing if it is already seen to cover more than `most` negatives.
    #[inline]
    pub(super) fn counting<'c>(
        &mut self,
        candidate: &CandidateClause<'c>,
        most: usize,
    ) -> Option<(CoverSource<'c>, PartId)> {
        let (body, parents) = (candidate.body, candidate.inherits);
        let Some(next) = candidate.next else {
            return Some((CoverSource::Known(LazyCover { parents, part: None }), PartId::PLAIN));
        };
        if candidate.inherits_all || self.ignores_examples {
            return Some((CoverSource::Known(LazyCover { parents, part: None }), PartId::UNSOUGHT));
        }
        let negatives = || self.covers.negatives(parents);
        let extension = match candidate.extension {
            PartId::UNSOUGHT => self.coverer.extend_unless(body, next, negatives, most)?,
            known => known,
        };
        Some(match self.coverer.known(body, next, extension) {
            None => {
                (CoverSource::Testing(parents, LiteralTest { body, next, extension }), extension)
            }
            part => (CoverSource::Known(LazyCover { parents, part }), extension),
        })
    }

    #[inline]
    pub(super) fn count(
        &mut self,
        counting: CoverSource<'_>,
        sign: Sign,
        most: usize,
    ) -> ProofResult<usize> {
        match counting {
            CoverSource::Known(cover) => Ok(self.covers.count(cover, sign, most, self.coverer)),
            CoverSource::Testing(parents, test) => {
                self.covers.test(parents, test, sign, most, self.coverer)
            }
        }
    }

    /// Negatives first: one more than `noise` is enough to reject a clause that cannot be refined.
    #[inline]
    pub(super) fn count_lazily(
        &mut self,
        candidate: &CandidateClause<'_>,
        counting: CoverSource<'_>,
        most: usize,
    ) -> ProofResult<Option<(usize, usize)>> {
        let negatives = self.count(counting, Sign::Negative, most)?;
        if negatives > most {
            return Ok(None);
        }
        let positives = self.count(counting, Sign::Positive, usize::MAX)?;
        Ok((!self.is_discarded(candidate, positives)).then_some((positives, negatives)))
    }

    #[inline]
    pub(super) fn count_exactly(
        &mut self,
        candidate: &CandidateClause<'_>,
        counting: CoverSource<'_>,
    ) -> ProofResult<Option<(usize, usize)>> {
        let positives = self.count(counting, Sign::Positive, usize::MAX)?;
        if self.is_discarded(candidate, positives) {
            return Ok(None);
        }
        Ok(Some((positives, self.count(counting, Sign::Negative, usize::MAX)?)))
    }

    pub(super) fn inherits_any(&self, candidate: &CandidateClause<'_>, sign: Sign) -> bool {
        let inherited = LazyCover { parents: candidate.inherits, part: None };
        candidate.next.is_none() && sign == Sign::Positive
            || self.covers.count(inherited, sign, 0, self.coverer) > 0
    }

    /// The cover of the candidate that has just been counted in full.
    #[inline]
    pub(super) fn cover(&mut self, counting: CoverSource<'_>) -> LazyCover {
        match counting {
            CoverSource::Known(cover) => cover,
            CoverSource::Testing(parents, test) => {
                match self.coverer.known(test.body, test.next, test.extension) {
                    None => self.covers.keep_tested().into(),
                    part => LazyCover { parents, part },
                }
            }
        }
    }
}
