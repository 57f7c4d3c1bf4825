//! Counts the examples that a candidate covers, from known sets where there are any.

use super::{Candidate, Judge};
use crate::cover::{Extension, Fault};
use crate::learn::rules::covers::{Built, Cover, Test};
use crate::task::Sign;

/// How a candidate's cover is being found.
#[derive(Clone, Copy)]
pub enum Counting<'a, 'b> {
    /// From sets that are at hand.
    Known(Cover),
    Testing([Built; 2], Test<'a, 'b>),
}

impl Judge<'_, '_> {
    /// How to count a candidate. Nothing if it is already seen to cover more than `most` negatives.
    #[inline]
    pub(super) fn counting<'c, 'b>(
        &mut self,
        candidate: &Candidate<'c, 'b>,
        most: usize,
    ) -> Option<(Counting<'c, 'b>, Extension)> {
        let (body, parents) = (candidate.body, candidate.inherits);
        let Some(next) = candidate.next else {
            return Some((Counting::Known(Cover { parents, part: None }), Extension::PLAIN));
        };
        if candidate.inherits_all || self.ignores_examples {
            return Some((Counting::Known(Cover { parents, part: None }), Extension::UNSOUGHT));
        }
        let negatives = || self.covers.negatives(parents);
        let extension = match candidate.extension {
            Extension::UNSOUGHT => self.coverer.extend_unless(body, next, negatives, most)?,
            known => known,
        };
        Some(match self.coverer.known(body, next, extension) {
            None => (Counting::Testing(parents, Test { body, next, extension }), extension),
            part => (Counting::Known(Cover { parents, part }), extension),
        })
    }

    #[inline]
    pub(super) fn count(
        &mut self,
        counting: Counting<'_, '_>,
        sign: Sign,
        most: usize,
    ) -> Result<usize, Box<Fault>> {
        match counting {
            Counting::Known(cover) => Ok(self.covers.count(cover, sign, most, self.coverer)),
            Counting::Testing(parents, test) => {
                self.covers.test(parents, test, sign, most, self.coverer)
            }
        }
    }

    /// Negatives first: one more than `noise` is enough to reject a clause that cannot be refined.
    #[inline]
    pub(super) fn count_lazily(
        &mut self,
        candidate: &Candidate<'_, '_>,
        counting: Counting<'_, '_>,
        most: usize,
    ) -> Result<Option<(usize, usize)>, Box<Fault>> {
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
        candidate: &Candidate<'_, '_>,
        counting: Counting<'_, '_>,
    ) -> Result<Option<(usize, usize)>, Box<Fault>> {
        let positives = self.count(counting, Sign::Positive, usize::MAX)?;
        if self.is_discarded(candidate, positives) {
            return Ok(None);
        }
        Ok(Some((positives, self.count(counting, Sign::Negative, usize::MAX)?)))
    }

    pub(super) fn inherits_any(&self, candidate: &Candidate<'_, '_>, sign: Sign) -> bool {
        let inherited = Cover { parents: candidate.inherits, part: None };
        candidate.next.is_none() && sign == Sign::Positive
            || self.covers.count(inherited, sign, 0, self.coverer) > 0
    }

    /// The cover of the candidate that has just been counted in full.
    #[inline]
    pub(super) fn cover(&mut self, counting: Counting<'_, '_>) -> Cover {
        match counting {
            Counting::Known(cover) => cover,
            Counting::Testing(parents, test) => {
                match self.coverer.known(test.body, test.next, test.extension) {
                    None => self.covers.keep_tested().into(),
                    part => Cover { parents, part },
                }
            }
        }
    }
}
