//! What the settings and the user's hooks ask of a clause, and when it can no longer win.

use super::{CandidateClause, ClauseEvaluator};
use crate::cover::{Clause, Literal, ProofResult};
use crate::learn::{ClauseLabel, Event};
use crate::task::Sign;
use crate::task::settings::RuleSettings;
use crate::task::settings::{Evalfn, Search};

impl ClauseEvaluator<'_> {
    #[inline]
    pub(super) fn is_last(&self, candidate: &CandidateClause<'_>) -> bool {
        candidate.length >= self.settings.rules.clauselength
            || candidate.body.literals().len() >= Clause::MOST_LITERALS
    }

    #[inline]
    pub(super) fn cannot_win(&self, candidate: &CandidateClause<'_>) -> bool {
        !candidate.is_complete || self.is_hopeless(candidate.most_positives, candidate.length)
    }

    /// At least as many negatives as the candidate can cover and still win.
    #[inline]
    pub(super) fn tolerance(&self, candidate: &CandidateClause<'_>) -> usize {
        let RuleSettings { noise, minacc, evalfn, .. } = self.settings.rules;
        let mut most = noise as f64;
        if noise > 0 && self.may_postpone() {
            let positives = candidate.most_positives as f64;
            most = most.min(positives / minacc.max(0.0) - positives + 1.0);
            if matches!(evalfn, Evalfn::Coverage | Evalfn::Compression)
                && self.scorer.inflation.is_none()
            {
                most = most.min(positives - self.best.score);
            }
        }
        most as usize
    }

    /// Whether a clause with these positives can be neither acceptable nor better than the best.
    #[inline]
    pub fn is_hopeless(&self, positives: usize, length: usize) -> bool {
        !self.has_support(positives)
            || !self.settings.rules.explore
                && self.scorer.bound(positives, length) <= self.best.score
    }

    /// Whether a clause on the open list is to leave it, once there is a new best.
    #[inline]
    pub fn is_outdone(&self, positives: usize, length: usize) -> bool {
        !self.settings.rules.explore
            && self.scorer.prunes_open_list()
            && self.scorer.bound(positives, length) <= self.best.score
    }

    #[inline]
    fn has_support(&self, positives: usize) -> bool {
        let share = |(head, _): (usize, usize)| positives as f64 / head as f64;
        let too_few = self.settings.rules.minposfrac > 0.0
            && self.scorer.head.is_some_and(|head| share(head) < self.settings.rules.minposfrac);
        positives >= self.settings.rules.minpos && !too_few
    }

    #[inline]
    pub(super) fn is_discarded(&self, candidate: &CandidateClause<'_>, positives: usize) -> bool {
        let (best, length) = (self.best, candidate.length);
        if let Some(floor) = self.floor {
            return floor > f64::NEG_INFINITY
                && self.scorer.bound(positives, length) <= floor.min(best.score);
        }
        if self.is_hopeless(positives, length)
            && (positives > 0 || self.inherits_any(candidate, Sign::Positive))
        {
            return true;
        }
        match (self.settings.rules.evalfn, self.settings.rules.search) {
            (Evalfn::Compression, _) if self.scorer.inflation.is_none() => positives < length,
            (Evalfn::Coverage, Search::BreadthFirst) => {
                (best.positives, best.negatives, best.length) == (positives, 0, length + 1)
                    && self.inherits_any(candidate, Sign::Negative)
            }
            _ => false,
        }
    }

    /// Whether `prune/1`, `language` or `newvars` rules a clause out.
    pub(super) fn is_forbidden(&mut self, candidate: &CandidateClause<'_>) -> ProofResult<bool> {
        let literals = candidate.literals();
        let reason =
            if self.hooks.prunes && self.hooks.is_pruned(self.coverer.prover(), &literals)? {
                "pruned"
            } else if exceeds_language(&literals, self.settings.rules.language) {
                "outside language bound"
            } else if candidate.body.local_vars_with(candidate.next) > self.settings.rules.newvars {
                "outside newvars bound"
            } else {
                return Ok(false);
            };
        self.tell(Event::Note(reason, None));
        Ok(true)
    }

    pub(super) fn is_acceptable(
        &mut self,
        candidate: &CandidateClause<'_>,
        label: ClauseLabel,
    ) -> ProofResult<bool> {
        let ClauseLabel { positives, negatives, score, .. } = label;
        // A clause that covers nothing has an accuracy of NaN, which fails here.
        let meets_settings = negatives <= self.settings.rules.noise
            && self.has_support(positives)
            && score >= self.settings.rules.minscore
            && positives as f64 / (positives + negatives) as f64 >= self.settings.rules.minacc;
        Ok(meets_settings
            && candidate.is_complete
            && !self.hooks.breaks_constraint(self.coverer.prover(), &candidate.literals())?)
    }
}

/// Whether some predicate occurs more than `most` times.
pub fn exceeds_language(literals: &[&Literal], most: usize) -> bool {
    let predicates = || literals.iter().map(|literal| literal.template.predicate);
    let occurrences = |predicate| predicates().filter(|&other| other == predicate).count();
    literals.len() > most && predicates().any(|predicate| occurrences(predicate) > most)
}
