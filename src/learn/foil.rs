//! FOIL (Quinlan 1990): greedy specialisation by the information gain over bindings.
//!
//! A clause may not take more bits than listing the positives that it covers. When it gets stuck,
//! the search goes back to the most promising literal that it passed over. A clause may outgrow
//! `clauselength` on the way, since a literal that misled early on is pruned at the end.

use super::top_down::{
    ActiveExamples, BestClause, ClauseDraft, ClauseSearch, ClauseStats, Expansion, ExtraStats,
    Refiner, RefinerPool, ScoredClause, TopDownLearner, clause_bits, listing_bits,
};
use crate::cover::ProofResult;

/// A literal with this share of the best gain is worth coming back to, and one with this share of
/// the greatest possible gain is taken without looking past determinate literals.
const NEARLY: f32 = 0.8;
/// The most literals to come back to at one step.
const MOST_ALTERNATIVES: usize = 4;

/// The learner.
pub const LEARNER: TopDownLearner<Foil> = TopDownLearner { name: "foil", start: |_| Foil };

/// One run of it.
pub struct Foil;

/// A clause, and how it was reached.
struct Specialisation {
    candidate: ScoredClause,
    /// The bits that choosing its literals took.
    choices: f64,
    gain: f32,
}

impl Specialisation {
    fn merit(&self) -> (f32, usize) {
        (self.gain.max(0.0), self.candidate.tally.positives)
    }
}

/// The bits to say that a binding is a positive's.
fn information(tally: &ClauseStats) -> f32 {
    ((tally.models[0] + tally.models[1]) / tally.models[0]).log2()
}

/// The gain of a refinement. Unless the bindings of both are listed, examples stand for them.
///
/// They also do for a literal such as `r(X, X)`. A few facts then keep or drop many bindings at
/// once, and the gain of such accidents would drown that of every other literal.
fn gain(
    parent: &ClauseStats,
    ScoredClause { draft, tally: child, .. }: &ScoredClause,
    totals: [usize; 2],
) -> f32 {
    let by_examples =
        |tally: &ClauseStats| ClauseStats::of_cover([tally.positives, tally.negatives], totals);
    match parent.is_listed && child.is_listed && !draft.ends_with_a_loop() {
        true => child.extended * (information(parent) - information(child)),
        false => {
            child.positives as f32
                * (information(&by_examples(parent)) - information(&by_examples(child)))
        }
    }
}

impl ClauseSearch for Foil {
    const LIMITS: &str = "the description-length stop and `foil_backtracks`; `beam` looks further";

    fn search(
        &mut self,
        pool: &mut RefinerPool<'_>,
        scope: &ActiveExamples,
        best: &mut BestClause,
    ) -> ProofResult<Vec<ClauseDraft>> {
        let (vocabulary, settings) = (pool.vocabulary(), pool.vocabulary().settings);
        let (mut draft, mut choices) = (ClauseDraft::root(vocabulary), 0.0);
        // Each with its gain as a share of that of the literal that was taken.
        let mut passed_over: Vec<(f32, Specialisation)> = Vec::new();
        let mut backtracks = 0..settings.top_down.foil_backtracks;
        while best.coverage() < scope.totals[0] as isize && !pool.is_spent(best) {
            let mut steps = steps(pool, scope, &draft, choices, best)?;
            // Gain may say nothing of the first literal, so each search begins with another.
            let ties = steps.iter().take_while(|step| step.merit() == steps[0].merit()).count();
            if draft.goals.is_empty() && ties > 0 {
                steps[..ties].rotate_left(scope.totals[0] % ties);
            }
            let mut steps = steps.into_iter();
            let mut next = steps.next();
            if let Some(taken) = next.as_ref().filter(|taken| taken.gain > 0.0) {
                let (near, far): (Vec<_>, Vec<_>) =
                    steps.partition(|step| step.gain >= NEARLY * taken.gain);
                let near = near.into_iter().take(MOST_ALTERNATIVES);
                passed_over.extend(near.map(|step| (step.gain / taken.gain, step)));
                // Gain cannot tell what a literal with new variables is worth.
                let opener = far
                    .into_iter()
                    .find(|step| step.candidate.draft.ends_with_new_variables(vocabulary));
                passed_over.extend(opener.map(|step| (1.0, step)));
            }
            let is_open = |step: &Specialisation| {
                best.may_lose_to(&step.candidate.tally, settings.rules.minpos)
            };
            next = next.filter(is_open);
            if next.is_none() && best.0.is_none() && backtracks.next().is_some() {
                passed_over
                    .sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.choices.total_cmp(&a.1.choices)));
                next = passed_over.pop().map(|(_, step)| step);
            }
            let Some(next) = next else { break };
            (draft, choices) = (next.candidate.draft, next.choices);
            let is_promising =
                best.0.is_none() && 2 * next.candidate.tally.positives > scope.totals[0];
            draft.spare = if is_promising { settings.rules.clauselength } else { 0 };
        }
        Ok(Vec::new())
    }
}

/// The ways on from a clause, best first. Any that is acceptable is offered to `best`.
fn steps(
    pool: &mut RefinerPool<'_>,
    scope: &ActiveExamples,
    draft: &ClauseDraft,
    choices: f64,
    best: &mut BestClause,
) -> ProofResult<Vec<Specialisation>> {
    let (vocabulary, examples) = (pool.vocabulary(), scope.totals[0] + scope.totals[1]);
    let mut expand = |drafts: &[ClauseDraft]| {
        let is_wanted = |tally: &ClauseStats, _: &dyn Fn() -> usize| {
            tally.positives >= vocabulary.settings.rules.minpos
        };
        pool.expand(scope, drafts, ExtraStats::Extended, &BestClause::default(), is_wanted)
    };
    let expansion = expand(std::slice::from_ref(draft))?.remove(0);
    let own = expansion.own;
    let affordable = |expansion: Expansion, choices: f64| {
        let choices = choices + (expansion.offered as f64).log2();
        let step = move |candidate: ScoredClause| Specialisation {
            gain: gain(&own, &candidate, scope.totals),
            candidate,
            choices,
        };
        expansion.children.into_iter().map(step).filter(|step| {
            let ScoredClause { draft, tally, .. } = &step.candidate;
            clause_bits(step.choices, draft.goals.len()) <= listing_bits(tally.positives, examples)
        })
    };
    let mut steps: Vec<Specialisation> = affordable(expansion, choices).collect();
    let opens = |step: &Specialisation| step.candidate.draft.ends_with_new_variables(vocabulary);
    if steps.iter().all(|step| step.gain < NEARLY * own.models[0] * information(&own)) {
        // A determinate literal gains nothing itself, and is judged by what can follow it.
        let is_determinate = |step: &&Specialisation| {
            let ClauseStats { models, extended, .. } = step.candidate.tally;
            opens(step)
                && models[0] == own.models[0]
                && extended == models[0]
                && models[1] <= own.models[1]
        };
        let (drafts, choices): (Vec<ClauseDraft>, Vec<f64>) = steps
            .iter()
            .filter(is_determinate)
            .map(|step| (step.candidate.draft.clone(), step.choices))
            .unzip();
        for (expansion, choices) in expand(&drafts)?.into_iter().zip(choices) {
            steps.extend(affordable(expansion, choices).filter(|step| step.gain > 0.0));
        }
    }
    for step in steps.iter().filter(|step| step.candidate.tally.coverage() > 0) {
        offer(pool.refiner(), scope, &step.candidate, best)?;
    }
    // With no gain to be had, new variables may yet bring some.
    steps.retain(|step| step.gain > 0.0 || opens(step));
    steps.sort_by(|a, b| b.merit().partial_cmp(&a.merit()).expect("gains are numbers"));
    Ok(steps)
}

/// Offers a candidate to `best`. One that is too long must first lose enough literals.
fn offer(
    refiner: &mut Refiner<'_>,
    scope: &ActiveExamples,
    candidate: &ScoredClause,
    best: &mut BestClause,
) -> ProofResult<()> {
    let clauselength = refiner.vocabulary.settings.rules.clauselength;
    if candidate.draft.length < clauselength {
        best.offer(candidate);
    } else if candidate.is_acceptable && candidate.tally.coverage() > best.coverage() {
        let cover = refiner.cover(scope, &candidate.draft)?;
        let (draft, cover) = refiner.simplify(scope, candidate.draft.clone(), cover, |_| {})?;
        let shorter = ScoredClause::new(refiner, scope, draft, scope.tally(&cover))?;
        shorter.iter().filter(|it| it.draft.length < clauselength).for_each(|it| best.offer(it));
    }
    Ok(())
}
