//! The searches that repeat under a limit that loosens: `ibs`, `ils` and `id`.

use super::{RunningJob, SeedAndBottom};
use crate::cover::{Clause, ProofResult};
use crate::learn::rules::worker::JobResult;
use crate::learn::{ClauseLabel, Event, error_rate};
use crate::task::Settings;
use crate::task::settings::Refine;

impl RunningJob<'_, '_, '_> {
    /// Doubles the beam while that lowers the error to be expected of the best of so many clauses.
    pub(super) fn iterative_beam(
        &mut self,
        subject: SeedAndBottom<'_>,
        given: Settings,
    ) -> ProofResult<JobResult> {
        let (mut outcome, mut least) = (JobResult::default(), f64::INFINITY);
        let widths = std::iter::successors(Some(1_usize), |width| width.checked_mul(2));
        for openlist in widths.take_while(|&width| width <= given.rules.openlist.max(1)) {
            self.tell(Event::Note("ibs beam width", Some(&openlist)));
            let settings = given.with(|it| (it.openlist, it.explore) = (openlist, true));
            let mut next = self.search_once(subject, &settings, self.job.to_beat)?;
            let (found, tried) = (next.found.take(), next.nodes.max(1) as f64);
            let ClauseLabel { positives, negatives, .. } =
                found.as_ref().map_or(self.worker.problem.scorer.fact(), |found| found.label);
            let error =
                error_rate(negatives, positives + negatives, 1.0 - 0.5_f64.powf(1.0 / tried));
            self.tell(Event::Note("ibs estimated error", Some(&error)));
            outcome.merge(next);
            if error >= least {
                break;
            }
            (outcome.found, least) = (found, error);
        }
        self.tell_result("ibs", subject.seed, &outcome);
        Ok(outcome)
    }

    /// Allows each predicate once more, while that gives a better clause.
    pub(super) fn iterative_language(
        &mut self,
        subject: SeedAndBottom<'_>,
        given: Settings,
    ) -> ProofResult<JobResult> {
        let mut outcome = JobResult::default();
        for language in 1..=given.rules.language {
            self.tell(Event::Note("ils language setting", Some(&language)));
            if !self.improve(subject, &given.with(|it| it.language = language), &mut outcome)? {
                break;
            }
        }
        self.tell_result("ils", subject.seed, &outcome);
        Ok(outcome)
    }

    /// Allows one literal more, up to `clauselength`.
    pub(super) fn iterative_deepening(
        &mut self,
        subject: SeedAndBottom<'_>,
        given: Settings,
    ) -> ProofResult<JobResult> {
        let trimmed = subject.trimmed.filter(|_| given.refinement() == Refine::Bottom);
        let literals =
            trimmed.map_or(Clause::MOST_LITERALS, |all| all.bottom.clause.literals.len());
        let mut outcome = JobResult::default();
        for clauselength in
            1..=given.rules.clauselength.min(literals.min(Clause::MOST_LITERALS) + 1)
        {
            self.tell(Event::Note("id clauselength setting", Some(&clauselength)));
            self.improve(subject, &given.with(|it| it.clauselength = clauselength), &mut outcome)?;
        }
        self.tell_result("id", subject.seed, &outcome);
        Ok(outcome)
    }

    /// Searches for a clause that beats the outcome's, and says whether there is one.
    fn improve(
        &mut self,
        subject: SeedAndBottom<'_>,
        settings: &Settings,
        outcome: &mut JobResult,
    ) -> ProofResult<bool> {
        let to_beat = outcome.found.as_ref().map(|found| found.label).or(self.job.to_beat);
        let next = self.search_once(subject, settings, to_beat)?;
        let is_better = next.found.is_some();
        outcome.merge(next);
        Ok(is_better)
    }
}
