//! What the models of a clause say of the classes, worked out for many refinements at once.

use multiversion::multiversion;

use super::counts::{AnswerCounts, NARROW, WIDE};
use super::table::{Marginal, spans};

/// What a learner needs of a tally, beyond the examples and the models of each class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExtraStats {
    /// Nothing.
    Cover,
    /// [`ClauseStats::extended`].
    Extended,
    /// [`ClauseStats::trend`] and [`ClauseStats::variance`].
    Trend,
}

/// How a clause does on the examples in play.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub struct ClauseStats {
    /// The positives that it covers.
    pub positives: usize,
    /// The negatives that it covers.
    pub negatives: usize,
    /// Its models in the positives, and in the negatives. If they were not listed, one an example.
    pub models: [f32; 2],
    /// The models in the positives, without the last literal, that this literal keeps or extends.
    pub extended: f32,
    /// The slope at 0 of the log likelihood of the labels, if their log odds were a multiple of the
    /// log of an example's models. It is positive if positives have more.
    pub trend: f32,
    /// The variance of `trend` under random labels.
    pub variance: f32,
    /// The models that an example would have if the literals were independent, where that is known.
    pub chance: Option<f32>,
    /// Whether the models were listed.
    pub is_listed: bool,
}

/// The examples of a count.
#[derive(Clone, Copy)]
pub struct ClassSizes {
    /// How many of those with models are positive. They come first.
    pub positives: usize,
    /// The positives and the negatives in play, with models or not.
    pub totals: [usize; 2],
}

/// A marginal, some counts of answers, and the row of those for each of its own rows.
#[derive(Clone, Copy)]
pub struct LaneInputs<'a> {
    pub marginal: &'a Marginal,
    pub counts: &'a AnswerCounts,
    pub rows: &'a [u32],
}

/// Appends the tally of each shape of a family.
pub fn tally(
    lanes: LaneInputs<'_>,
    classes: ClassSizes,
    measure: ExtraStats,
    scratch: &mut Vec<f32>,
    tallies: &mut Vec<ClauseStats>,
) {
    let end = tallies.len() + lanes.counts.shapes;
    for at in 0..lanes.counts.blocks {
        match lanes.counts.width() {
            NARROW => tallies.extend(block::<NARROW>(lanes, at, classes, measure, scratch)),
            _ => tallies.extend(block::<WIDE>(lanes, at, classes, measure, scratch)),
        }
    }
    tallies.truncate(end);
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512vl", "x86_64+avx2"))]
fn block<const W: usize>(
    lanes: LaneInputs<'_>,
    at: usize,
    classes: ClassSizes,
    measure: ExtraStats,
    scratch: &mut Vec<f32>,
) -> [ClauseStats; W] {
    let (AnswerCounts { blocks, masks, numbers, .. }, ends) =
        (lanes.counts, &lanes.marginal.table.ends);
    let (blocks, masks, weights) = (*blocks, &masks[..], &lanes.marginal.weights[..]);
    let bits: [u32; W] = std::array::from_fn(|lane| 1 << lane);
    scratch.resize(scratch.len().max(ends.len() * W), 0.0);
    let models = &mut scratch.as_chunks_mut::<W>().0[..ends.len()];
    for (span, models) in spans(ends).zip(&mut *models) {
        let (mut sum, rows) = ([0.0; W], lanes.rows[span.clone()].iter().zip(&weights[span]));
        if let Some(numbers) = numbers {
            for (&row, &weight) in rows {
                let counts = &numbers.as_chunks::<W>().0[row as usize * blocks + at];
                add(&mut sum, counts, |count| weight * f32::from(count));
            }
        } else {
            for (&row, &weight) in rows {
                add_under(&mut sum, masks[row as usize * blocks + at], &bits, weight);
            }
        }
        *models = sum;
    }
    let mut extended = [0.0; W];
    if measure == ExtraStats::Extended {
        let end = classes.positives.checked_sub(1).map_or(0, |last| ends[last] as usize);
        for (&row, &weight) in lanes.rows[..end].iter().zip(weights) {
            add_under(&mut extended, masks[row as usize * blocks + at], &bits, weight);
        }
    }
    summarise(models, extended, classes, measure)
}

/// The tally of each lane, given its models in each example.
#[inline(always)]
pub fn summarise<const W: usize>(
    models: &[[f32; W]],
    extended: [f32; W],
    classes: ClassSizes,
    measure: ExtraStats,
) -> [ClauseStats; W] {
    let (mut covers, mut totals) = ([[0.0; W]; 2], [[0.0; W]; 2]);
    let by_class: [_; 2] = models.split_at(classes.positives).into();
    for class in 0..2 {
        let (mut cover, mut total) = ([0.0; W], [0.0; W]);
        for models in by_class[class] {
            add(&mut cover, models, |models| if models < 1.0 { models } else { 1.0 });
            add(&mut total, models, |models| models);
        }
        (covers[class], totals[class]) = (cover, total);
    }
    let [trend, variance] = if measure == ExtraStats::Trend {
        trends(by_class, totals, classes.totals)
    } else {
        [[0.0; W]; 2]
    };
    std::array::from_fn(|lane| ClauseStats {
        positives: covers[0][lane] as usize,
        negatives: covers[1][lane] as usize,
        models: [totals[0][lane], totals[1][lane]],
        extended: extended[lane],
        trend: trend[lane],
        variance: variance[lane],
        chance: None,
        is_listed: true,
    })
}

#[inline(always)]
pub fn add<T: Copy, const W: usize>(sums: &mut [f32; W], items: &[T; W], term: impl Fn(T) -> f32) {
    for lane in 0..W {
        sums[lane] += term(items[lane]);
    }
}

/// Adds a weight in the lanes whose bits a mask has.
#[inline(always)]
fn add_under<const W: usize>(sums: &mut [f32; W], mask: u32, bits: &[u32; W], weight: f32) {
    add(sums, bits, |bit| if mask & bit == 0 { 0.0 } else { weight });
}

/// The score test of a logistic regression on the models, for each lane.
///
/// In place of log(Z / mean) it takes 2 (Z - mean) / (Z + mean), which is close to that near the
/// mean, and is bounded, so that no one example decides.
#[inline(always)]
fn trends<const W: usize>(
    models: [&[[f32; W]]; 2],
    sums: [[f32; W]; 2],
    totals: [usize; 2],
) -> [[f32; W]; 2] {
    const NO_MODELS: f32 = -2.0;
    let [positives, negatives] = totals.map(|total| total.max(1) as f32);
    let (all, share) = (positives + negatives, positives / (positives + negatives));
    let mut mean = [f32::MIN_POSITIVE; W];
    add(&mut mean, &sums[0], |sum| sum / positives / 2.0);
    add(&mut mean, &sums[1], |sum| sum / negatives / 2.0);
    let (mut firsts, mut squares) = ([[0.0; W]; 2], [0.0; W]);
    for class in 0..2 {
        let uncovered = (totals[class] - models[class].len()) as f32;
        let (mut first, mut square) =
            ([uncovered * NO_MODELS; W], [uncovered * NO_MODELS.powi(2); W]);
        for models in models[class] {
            for lane in 0..W {
                let log = 2.0 * (models[lane] - mean[lane]) / (models[lane] + mean[lane]);
                first[lane] += log;
                square[lane] += log * log;
            }
        }
        firsts[class] = first;
        add(&mut squares, &square, |square| square);
    }
    let (mut trend, mut variance) = ([0.0; W], [0.0; W]);
    for lane in 0..W {
        let sum = firsts[0][lane] + firsts[1][lane];
        trend[lane] = firsts[0][lane] - share * sum;
        variance[lane] = share * (1.0 - share) * (squares[lane] - sum * sum / all).max(0.0);
    }
    [trend, variance]
}

impl ClauseStats {
    /// The tally of a clause of which only the cover is known.
    pub fn of_cover([positives, negatives]: [usize; 2], totals: [usize; 2]) -> Self {
        let [p, n, all_p, all_n] =
            [positives, negatives, totals[0].max(1), totals[1].max(1)].map(|count| count as f32);
        let (all, mean) = (all_p + all_n, (p / all_p + n / all_n) / 2.0);
        // The step in the regressor of `trends` from no model to one.
        let (step, share) = (4.0 / (1.0 + mean), all_p / all);
        Self {
            positives,
            negatives,
            models: [p, n],
            extended: p,
            trend: step * (p - share * (p + n)),
            variance: share * (1.0 - share) * step * step * (p + n) * (1.0 - (p + n) / all),
            chance: None,
            is_listed: false,
        }
    }

    /// The tally, with no extra statistics, of a clause whose models have been listed.
    pub(super) fn of_models([positives, negatives]: [usize; 2], models: [f32; 2]) -> Self {
        Self { positives, negatives, models, is_listed: true, ..Self::default() }
    }

    /// Positives less negatives: what the best clause has most of.
    pub fn coverage(&self) -> isize {
        self.positives as isize - self.negatives as isize
    }

    /// The bits that the clause saves in pointing out its positives, among these totals.
    pub fn gain(&self, totals: [usize; 2]) -> f32 {
        let precision = |p: usize, n: usize| (p as f32 + 1.0) / ((p + n) as f32 + 2.0);
        let ratio = precision(self.positives, self.negatives) / precision(totals[0], totals[1]);
        self.positives as f32 * ratio.log2()
    }
}
