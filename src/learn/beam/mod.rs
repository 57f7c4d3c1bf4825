//! Beam search, after SMART+ (Botta and Giordana 1993).
//!
//! Each level keeps the clauses with the best information gain, and beside them those whose
//! *numbers of models* best tell the classes apart. Cover says nothing while every example is
//! covered, but part of the true clause already has a few more models in a positive than in a
//! negative. That signal is faint, so the best clauses also try each exchange of one literal, and
//! a search that began *blind*, with most clauses covering every example, is run again, wider,
//! until it finds a clause that saves more bits than it takes to state.

mod evidence;
mod pass;
mod ranking;

use super::top_down::{
    ActiveExamples, BestClause, ClauseDraft, ClauseSearch, ClauseStats, RefinerPool, ScoredClause,
    TopDownLearner, clause_bits, saved_bits,
};
use crate::cover::ProofResult;
use pass::BeamPass;

/// How much wider each search is than the last.
const WIDENING: usize = 4;
/// No search is begun that would take more work than this for each unit of `beam_widest`.
const WORK_PER_WIDTH: usize = 1_250_000;
/// The first levels make a search cost about as much as one of this width, at least.
const NARROW: usize = 1024;
/// A search that was not blind widens only while it finds nothing. Its limits on width and on work
/// are divided by these.
const NOT_BLIND_DIVISORS: [usize; 2] = [1024, 64];

/// The learner.
pub const LEARNER: TopDownLearner<Beam> =
    TopDownLearner { name: "beam", start: |_| Beam::default() };

/// One run of it, which remembers between clauses whether widening has been in vain.
#[derive(Default)]
pub struct Beam {
    has_given_up: bool,
}

impl ClauseSearch for Beam {
    const LIMITS: &str = "`clauselength` and `beam_widest`";

    fn search(
        &mut self,
        pool: &mut RefinerPool<'_>,
        scope: &ActiveExamples,
        best: &mut BestClause,
    ) -> ProofResult<Vec<ClauseDraft>> {
        let settings = pool.vocabulary().settings;
        let (mut width, mut is_blind) = (settings.top_down.beam_width, None);
        let mut is_budgeted = true;
        pool.measure_rates(scope)?;
        loop {
            let (coverage, work) = (best.coverage(), pool.work());
            let by_gain = if is_blind == Some(true) { settings.top_down.beam_width } else { width };
            let mut pass = BeamPass::new(pool, scope, best, width);
            pass.is_budgeted = is_budgeted;
            pass.run(by_gain)?;
            // A pass that dropped no clause has nothing to gain from width.
            let (Some(began_blind), choices) = (pass.began_blind, pass.choices) else {
                return Ok(Vec::new());
            };
            let (is_blind, is_stable) =
                (*is_blind.get_or_insert(began_blind), best.coverage() == coverage);
            let is_final = |best| !is_blind || is_final(best, scope.totals, choices, is_stable);
            if is_blind && self.has_given_up || best.0.as_ref().is_some_and(is_final) {
                return Ok(Vec::new());
            }
            let shares = if is_blind { [1; 2] } else { NOT_BLIND_DIVISORS };
            let [widest, budget] = shares.map(|share| settings.top_down.beam_widest / share);
            if width >= widest
                || pool.work() - work > budget.saturating_mul(WORK_PER_WIDTH / WIDENING)
            {
                self.has_given_up |= is_blind;
                return Ok(Vec::new());
            }
            // Only a search that can get very wide has a chance in the blind spot.
            is_budgeted = !is_blind || pool.work() - work > width.max(NARROW) * WORK_PER_WIDTH;
            if is_budgeted && pool.is_spent(best) {
                return Ok(Vec::new());
            }
            width = width.saturating_mul(WIDENING).min(widest);
        }
    }
}

/// Whether a wider search is not worth making for a clause, each of whose literals was one of so
/// many choices. A clause that takes more bits to state than it saves may be an accident.
fn is_final(best: &ScoredClause, totals: [usize; 2], choices: usize, is_stable: bool) -> bool {
    let (ClauseStats { positives, negatives, .. }, length) = (best.tally, best.draft.goals.len());
    let bits = clause_bits(length as f64 * (choices as f64).log2(), length);
    let perfect = [totals[0], 0];
    [positives, negatives] == perfect
        || is_stable && saved_bits([positives, negatives], totals) > bits
        || saved_bits(perfect, totals) <= bits
}
