//! The shapes that best explain some residuals, from histograms of a pool's features.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use itertools::Itertools;
use rayon::prelude::*;

use super::histogram::{FeatureScore, Residuals, score};
use super::shape::{Cut, Shape, covered};
use super::thresholds::tuned;
use crate::engine::Interrupt;
use crate::learn::features::Inequality;
use crate::learn::measures::{FeaturePool, table_test};
use crate::measure::{Measure, Ramp, Reading};

/// What any term costs besides its features, in nats. It makes a false one about as rare as 1 in 20.
const TERM_COST: f64 = 2.0;
/// What each further cut in a rule costs, and what a line saves. Both are as likely to fit by
/// chance as their names say, but a line more often holds of new examples.
const CONJUNCTION_COST: f64 = 2.0;
const LINE_DISCOUNT: f64 = 0.5;
/// A feature's cuts are so alike that more than this many give chance little more to choose from.
const FEW_CUTS: usize = 6;
/// Shapes are ranked by their gain less this share of their cost.
const RANKING: f64 = 0.7;
/// The share of its gain that a shape forfeits for each nat of cost. Many examples bear out any
/// detail, but a person must still read it.
const WORDINESS: f64 = 0.02;
/// The features that are scored again until the next thorough search.
const LIKELY: usize = 150;
/// The best features of each search, which other learners may use.
const TELLING: usize = 6;
/// The features that are refined at a time, and the times in a row that their refinements may be.
const PARENTS: usize = 3;
const GENERATIONS: usize = 3;
/// The features whose shapes are put forward, and those whose rules are made longer.
const SHORTLIST: usize = 6;
const EXTENDED: usize = 3;
/// The features that a rule may be made longer with.
const PARTNERS: usize = 120;
/// The most cuts in a rule with points.
const MOST_CUTS: usize = 3;
/// The values that one thread reads at least.
const CHUNK: usize = 1 << 17;

/// What ranks a shape with this gain and this cost.
pub fn merit(gain: f64, cost: f64) -> f64 {
    gain / (1.0 + WORDINESS * cost) - RANKING * cost
}

/// Which features a search scores.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// All, and refinements of the best.
    Thorough,
    /// Those that were best in the last thorough search, and refinements of the best.
    Likely,
    /// Only those that have been among the best.
    Known,
}

/// A search for the terms of one model, which sees no refinement that another's examples led to.
pub struct ShapeSearch<'p, 's> {
    pool: &'p mut FeaturePool<'s>,
    features: IndexSet<u32>,
    /// For each score, the features that were best in its latest searches.
    likely: HashMap<usize, IndexSet<u32>>,
    /// Those that have been among the very best.
    pub telling: IndexSet<u32>,
    /// The features that have been refined, each with the score that this was for.
    refined: HashSet<(u32, usize)>,
    most_work: usize,
    pub interrupt: &'p Interrupt,
}

impl<'p, 's> ShapeSearch<'p, 's> {
    pub fn new(
        pool: &'p mut FeaturePool<'s>,
        work: usize,
        interrupt: &'p Interrupt,
    ) -> ShapeSearch<'p, 's> {
        let (features, most_work) = ((0..pool.seeds as u32).collect(), pool.work() + work);
        let (likely, telling, refined) = Default::default();
        ShapeSearch { pool, features, likely, telling, refined, most_work, interrupt }
    }

    pub fn values(&mut self, feature: u32) -> Arc<[f64]> {
        self.pool.values_of(feature)
    }

    fn measure(&self, feature: u32) -> Option<&Measure> {
        self.pool.features[feature as usize].feature.measure()
    }

    /// What it takes to name a cut. One that says "some row is so" is the likeliest to be meant.
    pub fn cut_cost(&self, cut: Cut) -> f64 {
        let feature = &self.pool.features[cut.feature as usize];
        let test = self
            .measure(cut.feature)
            .map(|it| table_test(it, cut.side, cut.threshold).simplified());
        let form = match test.as_ref().and_then(|it| it.as_existence()) {
            Some((_, true)) => 0.0,
            Some((_, false)) => 0.1,
            None => 0.5,
        };
        feature.cost + (feature.column.cuts.len().min(FEW_CUTS) as f64).ln() + form
    }

    /// What more it takes to name a threshold that may lie between any two of so many examples.
    pub fn tuning_cost(&self, cut: Cut, examples: usize) -> f64 {
        if self.has_many_cuts(cut) { (examples as f64).ln() / 2.0 } else { 0.0 }
    }

    /// Whether a cut's feature has so many values that its threshold can be tuned.
    pub fn has_many_cuts(&self, cut: Cut) -> bool {
        self.pool.features[cut.feature as usize].column.cuts.len() > FEW_CUTS
    }

    /// A cut that says the same of some examples, with a threshold in place of a condition's bound,
    /// if there is one. A threshold can be tuned and rounded.
    pub fn freed(&mut self, cut: Cut, examples: &[u32]) -> Cut {
        let features = self.pool.free_bounds(cut.feature);
        let read = &mut |it| self.pool.values_of(it);
        let wanted = covered(&[cut], examples, read);
        let change = |it: u32| if wanted.binary_search(&it).is_ok() { -1e3 } else { 1e3 };
        let sides = [Inequality::AtLeast, Inequality::Below];
        let same = features.into_iter().cartesian_product(sides).find_map(|(feature, side)| {
            let cuts = tuned(&[Cut { feature, side, ..cut }], examples, &change, read);
            (covered(&cuts, examples, read) == wanted).then_some(cuts[0])
        });
        same.unwrap_or(cut)
    }

    /// What it takes to name a shape among its rivals, in nats.
    pub fn cost(&self, shape: &Shape) -> f64 {
        TERM_COST
            + match shape {
                Shape::Rule(cuts) => {
                    cuts.iter().map(|&it| self.cut_cost(it) + CONJUNCTION_COST).sum::<f64>()
                        - CONJUNCTION_COST
                }
                Shape::Line(feature, ramp) => {
                    let knots = ramp.low.iter().chain(&ramp.high).count();
                    self.pool.features[*feature as usize].cost - LINE_DISCOUNT + 0.8 * knots as f64
                }
            }
    }

    fn merit(&self, score: &FeatureScore) -> f64 {
        merit(score.gain(), self.pool.features[score.feature as usize].cost)
    }

    /// The scores of some features, the best first.
    fn scan(&self, features: &[u32], residuals: &Residuals) -> Vec<FeatureScore> {
        let each = features.par_iter().with_min_len(1 + CHUNK / (200 + residuals.len()));
        let mut scores: Vec<_> =
            each.map(|&it| score(it, &self.pool.features[it as usize].column, residuals)).collect();
        self.rank(&mut scores);
        scores
    }

    fn rank(&self, scores: &mut [FeatureScore]) {
        // The bits of a float that is not negative are in its order.
        scores.sort_by_cached_key(|it| Reverse((self.merit(it) + 1e3).to_bits()));
    }

    /// The scores of features on the residuals of one `output`, the best first.
    pub fn scores(
        &mut self,
        residuals: &Residuals,
        output: usize,
        effort: Effort,
    ) -> Vec<FeatureScore> {
        let mut likely = self.likely.remove(&output).unwrap_or_default();
        let open = if effort == Effort::Thorough { &self.features } else { &likely };
        let mut scores = self.scan(&Vec::from_iter(open.iter().copied()), residuals);
        let spread = residuals.spread(self.pool.examples());
        for generation in 0..if effort == Effort::Known { 0 } else { GENERATIONS } {
            if self.pool.work() > self.most_work || self.interrupt.is_raised() {
                break;
            }
            let mut found = Vec::new();
            if generation == 0 && effort == Effort::Thorough {
                let is_first = self.refined.insert((u32::MAX, output));
                found.extend(self.pool.condition_paths(&spread, !is_first));
                found.extend(self.ratios(&scores));
            }
            let parents = scores.iter().take(if generation == 0 { PARENTS } else { 1 });
            parents.for_each(|parent| found.extend(self.refine(parent, output, &spread)));
            found.retain(|&it| self.features.insert(it));
            scores.extend(self.scan(&found, residuals));
            self.rank(&mut scores);
        }
        if effort != Effort::Known {
            let best = scores.iter().take(PARENTS);
            let mut found = best.flat_map(|it| self.pool.free_bounds(it.feature)).collect_vec();
            found.retain(|&it| self.features.insert(it));
            scores.extend(self.scan(&found, residuals));
            self.rank(&mut scores);
        }
        let best = |count: usize| scores.iter().take(count).map(|it| it.feature);
        if effort == Effort::Thorough {
            likely.retain(|it| self.telling.contains(it));
            likely.extend(best(LIKELY));
        }
        likely.extend(best(TELLING));
        self.telling.extend(best(TELLING));
        self.likely.insert(output, likely);
        scores
    }

    fn refine(&mut self, score: &FeatureScore, output: usize, residuals: &[f64]) -> Vec<u32> {
        let (Some(measure), cost) =
            (self.measure(score.feature).cloned(), self.pool.features[score.feature as usize].cost)
        else {
            return Vec::new();
        };
        if !self.refined.insert((score.feature, output)) {
            return Vec::new();
        }
        let mut found = self.pool.vary(&measure, cost);
        let mut parents = vec![measure.summaries()[0].clone()];
        // "The greatest is over 5" is "some row is over 5", of which more may be said.
        for (_, cut) in score.steps.iter().flatten() {
            let Measure::Of(count) =
                table_test(&measure, cut.side, cut.threshold).simplified().measure
            else {
                continue;
            };
            if !parents.contains(&count)
                && count
                    .conditions
                    .last()
                    .is_some_and(|it| !matches!(it.attribute.reading, Reading::Age(_)))
            {
                found.extend(self.pool.vary(&Measure::Of(count.clone()), cost + 1.0));
                parents.push(count);
            }
        }
        let parents = parents.iter().filter(|it| !it.path.0.is_empty());
        parents.for_each(|it| found.extend(self.pool.condition(it, cost, residuals)));
        found
    }

    /// The best amounts of the example's own over the best others, as of a payment to a balance.
    fn ratios(&mut self, scores: &[FeatureScore]) -> Vec<u32> {
        let schema = self.pool.source.store.as_ref().map(|it| &it.schema);
        let amount = |score: &FeatureScore| {
            let (Measure::Of(summary), feature) =
                (self.measure(score.feature)?, &self.pool.features[score.feature as usize])
            else {
                return None;
            };
            let over = summary
                .over
                .as_ref()
                .filter(|it| it.is_amount(&summary.path, schema.expect("it is a measure")));
            (over.is_some() && feature.column.cuts.len() > 8 && feature.column.cuts[2] > 0.0)
                .then(|| (summary.clone(), feature.cost))
        };
        let best = scores.iter().filter_map(amount).collect_vec();
        let own = best.iter().filter(|it| it.0.as_own().is_some()).take(2);
        let pairs = own.cartesian_product(best.iter().take(3)).filter(|(a, b)| a != b);
        self.pool.add(
            pairs.map(|(a, b)| (Measure::Ratio(a.0.clone(), b.0.clone()), a.1 + b.1)).collect(),
        )
    }

    /// A few shapes for the residuals of one score, which has these rules already.
    pub fn shortlist(
        &mut self,
        residuals: &Residuals,
        (output, effort): (usize, Effort),
        rules: &[Vec<Cut>],
    ) -> Vec<Shape> {
        let (scores, mut shapes) = (self.scores(residuals, output, effort), Vec::new());
        for (at, score) in scores.iter().take(SHORTLIST).enumerate() {
            let step = score.best_step().filter(|it| at < 2 || it.0 > 0.8 * score.gain());
            shapes.extend(step.map(|it| Shape::Rule(vec![it.1])));
            for ramp in score
                .ramp
                .iter()
                .map(|it| it.1)
                .chain(score.ramp.map(|_| Ramp::UNCHANGED).filter(|_| at < 3))
            {
                shapes.push(Shape::Line(score.feature, ramp));
            }
        }
        // What held only before some date will never hold again.
        let joinable = || scores.iter().filter(|it| !self.is_as_of(it.feature));
        let partners = joinable().take(PARTNERS).map(|it| it.feature).collect_vec();
        let firsts =
            joinable().take(EXTENDED).flat_map(|it| it.steps.iter().flatten().map(|it| vec![it.1]));
        let rules = rules.iter().filter(|it| !self.is_as_of(it[0].feature));
        let mut longer = firsts.chain(rules.rev().take(2).cloned()).collect_vec();
        while !longer.is_empty() && !self.interrupt.is_raised() {
            let least = 0.7 * scores.first().map_or(0.0, |it| self.merit(it));
            let extended = longer
                .iter()
                .filter(|it| it.len() < MOST_CUTS)
                .filter_map(|it| self.extended(it, &partners, residuals));
            let best = extended
                .collect_vec()
                .into_iter()
                .filter(|it| it.0 > least)
                .sorted_by(|a, b| b.0.total_cmp(&a.0));
            longer = best.take(2).map(|it| it.1).collect();
            shapes.extend(longer.iter().cloned().map(Shape::Rule));
            longer.truncate(1);
        }
        shapes.dedup();
        shapes
    }

    fn is_as_of(&self, feature: u32) -> bool {
        let as_of = self.pool.source.store.as_ref().and_then(|it| it.schema.as_of());
        let own = self.measure(feature).and_then(|it| it.summaries()[0].as_own());
        own.zip(as_of)
            .is_some_and(|(own, at)| own.ups.is_empty() && own.reading == Reading::Value(at))
    }

    /// A rule with the best cut added, and its merit.
    fn extended(
        &mut self,
        rule: &[Cut],
        partners: &[u32],
        residuals: &Residuals,
    ) -> Option<(f64, Vec<Cut>)> {
        let mut within = residuals.clone();
        for cut in rule {
            let values = self.values(cut.feature);
            within = within.part(|example| cut.passes(values[example as usize]));
        }
        let steps =
            self.scan(partners, &within).into_iter().take(3).flat_map(|it| it.steps).flatten();
        let is_new = |(_, cut): &(f64, Cut)| {
            !rule.iter().any(|it| (it.feature, it.side) == (cut.feature, cut.side))
        };
        let longer = |(gain, cut): (f64, Cut)| {
            let cuts = [rule, &[cut]].concat();
            (merit(gain, self.cost(&Shape::Rule(cuts.clone())) - TERM_COST), cuts)
        };
        steps.filter(is_new).map(longer).max_by(|a, b| a.0.total_cmp(&b.0))
    }
}
