//! The models that a clause would have if its literals had nothing to do with each other.

use std::sync::Arc;

use super::{ActiveExamples, ClauseDraft, ClauseStats, ExtraStats, Refiner, RefinerPool};
use crate::cover::ProofResult;

/// The clauses of one literal whose models stand for values drawn at random.
const CONTEXTS: usize = 32;

/// For each shape, its mean number of answers for one model of a clause. It is NaN if unknown.
#[derive(Clone, Default)]
pub struct AnswerRates(Arc<[f32]>);

impl AnswerRates {
    pub fn of(&self, shape: usize) -> f32 {
        self.0.get(shape).copied().unwrap_or(f32::NAN)
    }

    /// The models that chance would give a draft in one example.
    pub fn chance(&self, draft: &ClauseDraft) -> f32 {
        draft.goals.iter().map(|goal| self.of(goal.shape)).product()
    }
}

/// The refinements of a draft that repeat nothing, each with its models and the draft's own.
fn extensions(
    refiner: &mut Refiner<'_>,
    scope: &ActiveExamples,
    draft: &ClauseDraft,
) -> ProofResult<Vec<(ClauseDraft, [f32; 2])>> {
    let (vocabulary, mut found) = (refiner.vocabulary, Vec::new());
    let models = |tally: &ClauseStats| tally.models[0] + tally.models[1];
    let (own, _) = refiner.refine(scope, draft, ExtraStats::Cover, |shape, slots, tally| {
        if tally.is_listed
            && draft.may_add(vocabulary, shape, slots)
            && draft.repeats(vocabulary) + draft.repeats_added(vocabulary, shape, slots) == 0
        {
            found.push((draft.with(vocabulary, shape, slots), models(tally)));
        }
    })?;
    Ok(found.into_iter().map(|(child, its)| (child, [its, models(&own)])).collect())
}

impl RefinerPool<'_> {
    /// Measures each shape after a few first literals, so that later tallies have a `chance`.
    pub fn measure_rates(&mut self, scope: &ActiveExamples) -> ProofResult<()> {
        let vocabulary = self.vocabulary();
        let firsts = extensions(self.refiner(), scope, &ClauseDraft::root(vocabulary))?;
        let drafts = firsts.iter().map(|it| &it.0);
        let opening: Vec<_> = drafts.filter(|it| it.ends_with_new_variables(vocabulary)).collect();
        let contexts: Vec<_> =
            opening.iter().step_by(opening.len().div_ceil(CONTEXTS).max(1)).collect();
        let seconds = self.map(&contexts, |refiner, draft| extensions(refiner, scope, draft))?;
        let mut sums = vec![[0.0; 2]; vocabulary.shapes.len()];
        for (child, [its, parents]) in firsts.iter().chain(seconds.iter().flatten()) {
            let sum = &mut sums[child.goals.last().expect("it is a refinement").shape];
            *sum = [sum[0] + f64::from(*its), sum[1] + f64::from(*parents)];
        }
        let rates = AnswerRates(sums.iter().map(|[its, parents]| (its / parents) as f32).collect());
        self.refiners.iter_mut().for_each(|refiner| refiner.rates = rates.clone());
        Ok(())
    }
}
