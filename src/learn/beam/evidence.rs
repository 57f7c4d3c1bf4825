//! How likely a clause is to be part of the true one, for the work of refining it, in nats.
//!
//! Such a part has more models in the positives than in the negatives. It also has more models
//! than chance would give it, if positives are rare, or fewer, if negatives are.

use crate::learn::top_down::ClauseStats;

/// A normal prior on a slope.
struct NormalPrior {
    mean: f32,
    precision: f32,
}

/// How the log odds of a positive rise with the log of its models.
const CONTRAST: NormalPrior = NormalPrior { mean: 1.4, precision: 4.0 };
/// The same for the log odds that an example is a real one, and not made of independent facts.
const EXCESS: NormalPrior = NormalPrior { mean: 0.2, precision: 40.0 };
/// The most that an excess counts for, since it does not look at the labels.
const MOST_FOR_EXCESS: f32 = 6.0;
/// With more evidence than this the literals are plainly related, whatever the concept.
const PLAIN_EXCESS: f32 = 30.0;
/// The penalty for each nat of missed positives. Part of the true clause misses none, but
/// one that misses many may be part of one clause of several.
const MISS_COST: f32 = 4.0;
/// The penalty for a predicate that it already has, or for a variable twice in one literal.
const REPEAT_COST: f32 = 3.0;
/// So many models an example double the work of refining a clause.
const DOUBLING_MODELS: f32 = 50.0;
/// A clause that is no likelier than chance takes this many times the room. The shortest clauses
/// are nearly all such, and far fewer of them will do.
const IDLE_ROOM: f32 = 8.0;

impl NormalPrior {
    /// The Bayes factor against a slope of 0 is `exp(fit) / sqrt(spread)`. Gives those two, from
    /// the first two derivatives of the log likelihood. `square` may keep the sign.
    #[inline]
    fn weigh(&self, [trend, variance]: [f32; 2], square: fn(f32) -> f32) -> [f32; 2] {
        let (pull, precision) = (self.mean * self.precision + trend, self.precision + variance);
        let fit = (square(pull) / precision - self.mean * self.mean * self.precision) / 2.0;
        [fit, precision / self.precision]
    }
}

/// The models in the mean example.
#[inline]
fn mean(tally: &ClauseStats, totals: [usize; 2]) -> f32 {
    (tally.models[0] + tally.models[1]) / (totals[0] + totals[1]) as f32
}

/// The work of refining a clause, where that for one with few models is 1.
#[inline]
fn cost(tally: &ClauseStats, totals: [usize; 2]) -> f32 {
    1.0 + mean(tally, totals) / DOUBLING_MODELS
}

/// The evidence in how far a clause's models are from chance, as [`NormalPrior::weigh`] gives it.
#[inline]
fn excess(tally: &ClauseStats, totals: [usize; 2]) -> Option<[f32; 2]> {
    let (mean, chance) = (mean(tally, totals), tally.chance?);
    let [positives, negatives] = totals.map(|total| total.max(1) as f32);
    let all = positives + negatives;
    let trend = all * 2.0 * (mean - chance) / (mean + chance);
    let variance = tally.variance * all * all / (positives * negatives);
    let [fit, spread] = EXCESS.weigh([trend, variance], |pull| pull * pull);
    (fit < PLAIN_EXCESS).then_some([fit.min(MOST_FOR_EXCESS), spread])
}

/// How much of the beam's width a clause with this score takes.
pub fn room(score: f32, tally: &ClauseStats, totals: [usize; 2]) -> f32 {
    cost(tally, totals) * if score < 0.0 { IDLE_ROOM } else { 1.0 }
}

/// The score of a clause, if it is above a floor.
#[inline]
pub fn above(
    floor: f32,
    tally: &ClauseStats,
    totals: [usize; 2],
    repeats: impl Fn() -> usize,
) -> Option<f32> {
    let [fit, spread] = CONTRAST.weigh([tally.trend, tally.variance], |pull| pull * pull.abs());
    let [more, wider] = excess(tally, totals).unwrap_or([0.0, 1.0]);
    // Most clauses fall short already, which saves the rest.
    if fit + more.max(0.0) <= floor {
        return None;
    }
    let score = fit
        - (spread.sqrt() * cost(tally, totals)).ln()
        - MISS_COST * ((totals[0] - tally.positives) as f32).ln_1p();
    if score + more.max(0.0) <= floor {
        return None;
    }
    // Literals that repeat are not independent.
    let score = match repeats() {
        0 => score + more - wider.ln() / 2.0,
        repeats => score - REPEAT_COST * repeats as f32,
    };
    (score > floor).then_some(score)
}
