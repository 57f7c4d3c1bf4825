//! Scoring every step and a few ramps of one feature, in one pass over its bins.

use super::shape::Cut;
use crate::learn::features::Inequality;
use crate::learn::flat::DenseColumn;
use crate::measure::Ramp;

/// A ramp may bend at about this many places.
const KNOTS: usize = 8;

/// A gradient, a hessian and a count. The fourth number only fills a vector register.
type Sums = [f32; 4];

fn add(sums: &mut Sums, more: &Sums) {
    *sums = std::array::from_fn(|at| sums[at] + more[at]);
}

/// What a model gets wrong about some examples.
#[derive(Clone)]
pub struct Residuals {
    examples: Vec<u32>,
    slopes: Vec<Sums>,
    /// Those of all the examples that a rule is set against. These may be only a part of them.
    totals: [f64; 3],
    /// The examples that a rule must cover, and leave out.
    fewest: f64,
    is_part: bool,
}

impl Residuals {
    /// From the derivatives of each example's loss.
    ///
    /// The hessian is averaged with the square of the gradient. That is the same by chance, and keeps
    /// a few outliers or a few surprises from seeming to gain much.
    pub fn new(examples: &[u32], slopes: impl Iterator<Item = [f64; 2]> + Clone) -> Residuals {
        // Gains do not depend on the unit, and single precision has a small range.
        let unit = (slopes.clone().map(|it| it[1]).sum::<f64>() / examples.len() as f64).sqrt();
        let scaled = |[gradient, hessian]: [f64; 2]| {
            [gradient / unit, (hessian + gradient * gradient) / (2.0 * unit * unit), 1.0, 0.0]
        };
        let slopes: Vec<Sums> = slopes.map(|it| scaled(it).map(|it| it as f32)).collect();
        let totals = [0, 1, 2].map(|at| slopes.iter().map(|it| f64::from(it[at])).sum());
        let fewest = (examples.len() / 2000).max((examples.len() / 10).clamp(2, 5)) as f64;
        Residuals { examples: examples.into(), slopes, totals, fewest, is_part: false }
    }

    pub fn len(&self) -> usize {
        self.examples.len()
    }

    /// Those that pass a test. Their rules are still set against all.
    pub fn part(&self, passes: impl Fn(u32) -> bool) -> Residuals {
        let (examples, slopes) =
            self.examples.iter().zip(&self.slopes).filter(|it| passes(*it.0)).unzip();
        Residuals { examples, slopes, is_part: true, ..*self }
    }

    /// The gradient of each of this many examples, which is 0 for those that it lacks.
    pub fn spread(&self, count: usize) -> Vec<f64> {
        let mut all = vec![0.0; count];
        self.examples
            .iter()
            .zip(&self.slopes)
            .for_each(|(&at, slopes)| all[at as usize] = slopes[0].into());
        all
    }

    /// The gain of a term with these sums of its values times gradients, times hessians, and squared times hessians.
    fn gain(&self, [slope, mean, squares]: [f64; 3]) -> f64 {
        let [gradient, hessian, _] = self.totals;
        let spread = squares - mean * mean / hessian;
        if spread > 1e-6 * squares {
            (slope - mean * gradient / hessian).powi(2) / (2.0 * spread)
        } else {
            0.0
        }
    }
}

/// The best shapes of a feature, each with about what it gains.
pub struct FeatureScore {
    pub feature: u32,
    /// The best cut on each side.
    pub steps: [Option<(f64, Cut)>; 2],
    pub ramp: Option<(f64, Ramp)>,
    /// Whether the first step covers fewer examples than the second.
    is_first_rarer: bool,
}

impl FeatureScore {
    pub fn gain(&self) -> f64 {
        self.steps
            .iter()
            .flatten()
            .map(|it| it.0)
            .chain(self.ramp.map(|it| it.0))
            .fold(0.0, f64::max)
    }

    /// The better step. Of two that say the same, the exception reads better than the rule.
    pub fn best_step(&self) -> Option<(f64, Cut)> {
        let [Some(first), Some(second)] = self.steps else {
            return self.steps[0].or(self.steps[1]);
        };
        let is_tie = (first.0 - second.0).abs() <= 1e-3 * first.0;
        Some(if is_tie && self.is_first_rarer || !is_tie && first.0 > second.0 {
            first
        } else {
            second
        })
    }
}

pub fn score(feature: u32, column: &DenseColumn, residuals: &Residuals) -> FeatureScore {
    // Two histograms, so that a run of examples in one bin does not wait on each sum.
    let mut halves = [[[0.0; 4]; 64]; 2];
    for (at, (&example, slopes)) in residuals.examples.iter().zip(&residuals.slopes).enumerate() {
        add(&mut halves[at & 1][usize::from(column.bins[example as usize]) & 63], slopes);
    }
    let (count, mut below) = (column.cuts.len() + 1, [[0.0; 3]; 64]);
    let bin =
        |bin: usize| [0, 1, 2].map(|at| f64::from(halves[0][bin + 1][at] + halves[1][bin + 1][at]));
    for at in 0..count {
        let own = bin(at);
        below[at + 1] = std::array::from_fn(|it| below[at][it] + own[it]);
    }
    let (present, mut steps, mut sizes) = (below[count], [None::<(f64, Cut)>; 2], [0.0; 2]);
    let in_part = present[2] + f64::from(halves[0][0][2] + halves[1][0][2]);
    for (at, &threshold) in column.cuts.iter().enumerate() {
        let above = std::array::from_fn(|it| present[it] - below[at + 1][it]);
        for (place, (side, [gradient, hessian, size])) in
            [(Inequality::AtLeast, above), (Inequality::Below, below[at + 1])]
                .into_iter()
                .enumerate()
        {
            let gain = residuals.gain([gradient, hessian, hessian]);
            if size.min(in_part - size) >= residuals.fewest
                && gain > steps[place].map_or(0.0, |it| it.0)
            {
                (steps[place], sizes[place]) =
                    (Some((gain, Cut { feature, side, threshold })), size);
            }
        }
    }
    let ramp = (count > 2 && !residuals.is_part)
        .then(|| best_ramp(column, &below[..=count], residuals))
        .flatten();
    FeatureScore { feature, steps, ramp, is_first_rarer: sizes[0] <= sizes[1] }
}

/// `below` has the sums of the first so many bins of numbers.
fn best_ramp(
    column: &DenseColumn,
    below: &[[f64; 3]],
    residuals: &Residuals,
) -> Option<(f64, Ramp)> {
    let (count, means) = (below.len() - 1, &column.means[1..]);
    let origin = means[count / 2];
    // The sums of x times gradients, x times hessians, x squared times hessians, and x.
    let mut moments = [[0.0; 4]; 64];
    for at in 0..count {
        let ([gradient, hessian, size], x) =
            (std::array::from_fn(|it| below[at + 1][it] - below[at][it]), means[at] - origin);
        let own = [x * gradient, x * hessian, x * x * hessian, x * size];
        moments[at + 1] = std::array::from_fn(|it| moments[at][it] + own[it]);
    }
    let (present, mut best, mut knots) = (below[count], None::<(f64, [usize; 2])>, [0; KNOTS + 2]);
    let parts = (count - 1).min(KNOTS + 1);
    (0..=parts).for_each(|at| knots[at] = at * (count - 1) / parts);
    for (first, &low) in knots[..=parts].iter().enumerate() {
        for &high in knots[first + 1..=parts].iter().filter(|&&high| high > low + 1) {
            let ends = [
                (means[low] - origin, below[low]),
                (means[high] - origin, std::array::from_fn(|it| present[it] - below[high + 1][it])),
            ];
            let [slope, mean, squares, sum] = ends.iter().fold(
                std::array::from_fn(|it| moments[high + 1][it] - moments[low][it]),
                |sums: [f64; 4], (x, [gradient, hessian, size])| {
                    [
                        sums[0] + x * gradient,
                        sums[1] + x * hessian,
                        sums[2] + x * x * hessian,
                        sums[3] + x * size,
                    ]
                },
            );
            let centre = sum / present[2];
            let centred = [
                slope - centre * present[0],
                mean - centre * present[1],
                squares - 2.0 * centre * mean + centre * centre * present[1],
            ];
            let is_broad = (present[2] - below[low + 1][2]).min(below[high][2]) >= residuals.fewest;
            let bends = usize::from(low > 0) + usize::from(high < count - 1);
            let gain = residuals.gain(centred) - 0.5 * bends as f64;
            if is_broad && gain > best.map_or(0.0, |it| it.0) {
                best = Some((gain, [low, high]));
            }
        }
    }
    let (gain, [low, high]) = best?;
    Some((
        gain,
        Ramp {
            low: (low > 0).then(|| means[low]),
            high: (high < count - 1).then(|| means[high]),
            centre: 0.0,
        },
    ))
}
