//! What each test gains at one node: the fall in a weighted sum of squares.
//!
//! With gradients as the targets and hessians as the weights, that is the gain of a Newton step (Chen
//! and Guestrin 2016). With a target for each class, it is the fall in the Gini index. Amounts are
//! whole numbers, so sums are exact and tests that split alike tie exactly.

use crate::cover::bits::{self, BitSet, Bits, WORD};
use crate::learn::loss::{GradientPair, Loss};
use crate::learn::tree::catalogue::{CompactCover, GroupCovers, TestGroup};

const LANES: usize = 4;
/// An example's amounts are 1, its weight, and then its weighted targets.
const BEFORE_TARGETS: usize = 2;
/// What the sizes of one amount add up to, which leaves room for rounding up.
const SCALE: f64 = (1 << 30) as f64;
/// A gain under this share of the node's sum of squares may be nothing but rounding.
const ROUNDING: f64 = 1e-7;
/// A chi-squared that the best of thousands of useless tests seldom reaches.
const UNLIKELY: f64 = 20.0;
/// Among few examples nothing reaches that, so it is enough to explain this share of the variance.
const CONVINCING: f64 = 0.05;

type SumLanes = [i32; LANES];

/// What splits are to explain: a weight and some weighted targets for each example in a sample.
pub struct SplitTargets {
    pub sample: BitSet,
    width: usize,
    criterion: SplitCriterion,
    /// The same number for each example.
    blocks: Vec<SumLanes>,
    weight_unit: f64,
    target_unit: f64,
}

impl SplitTargets {
    /// `each` writes an example's `width` weighted targets, and gives its weight.
    pub fn new(
        sample: BitSet,
        width: usize,
        criterion: SplitCriterion,
        mut each: impl FnMut(usize, &mut [f64]) -> f64,
    ) -> Self {
        let mut targets = vec![0.0; sample.count() * width];
        let rows = sample.members().zip(targets.chunks_mut(width));
        let weights: Vec<f64> = rows.map(|(example, targets)| each(example, targets)).collect();
        let unit = |all: &[f64]| (all.iter().map(|it| it.abs()).sum::<f64>() / SCALE).max(1e-150);
        let (weight_unit, target_unit) = (unit(&weights), unit(&targets));
        let per_example = (BEFORE_TARGETS + width).div_ceil(LANES);
        let mut blocks = vec![SumLanes::default(); sample.capacity() * per_example];
        for ((example, weight), targets) in sample.members().zip(weights).zip(targets.chunks(width))
        {
            let amounts = blocks[example * per_example..].as_flattened_mut();
            (amounts[0], amounts[1]) = (1, ((weight / weight_unit) as i32).max(1));
            let places = amounts[BEFORE_TARGETS..].iter_mut();
            places
                .zip(targets)
                .for_each(|(amount, target)| *amount = (target / target_unit) as i32);
        }
        SplitTargets { sample, width, criterion, blocks, weight_unit, target_unit }
    }

    /// The negative gradients of a sample, weighted by the hessians.
    pub fn of_slopes(
        sample: &[u32],
        loss: &Loss<'_>,
        slopes: &[GradientPair],
        criterion: SplitCriterion,
    ) -> Self {
        let width = loss.width();
        SplitTargets::new(
            BitSet::of(sample, loss.examples()),
            width,
            criterion,
            |example, targets| {
                let slopes = &slopes[example * width..][..width];
                targets
                    .iter_mut()
                    .zip(slopes)
                    .for_each(|(target, slope)| *target = -slope.gradient);
                slopes.iter().map(|slope| slope.hessian).sum::<f64>() / width as f64
            },
        )
    }

    #[inline(always)]
    fn of(&self, example: usize, blocks: usize) -> &[SumLanes] {
        &self.blocks[example * blocks..][..blocks]
    }
}

#[inline(always)]
fn add(sums: &mut [SumLanes], more: &[SumLanes]) {
    for (sums, more) in sums.iter_mut().zip(more) {
        *sums = std::array::from_fn(|lane| sums[lane].wrapping_add(more[lane]));
    }
}

/// Which splits count.
#[derive(Clone, Copy)]
pub struct SplitCriterion {
    /// The fewest examples in each branch.
    pub fewest: usize,
    /// What is added to a branch's weight, which shrinks its values.
    pub ridge: f64,
    /// Whether the first target must be higher in the yes branch than in the other.
    pub is_upward: bool,
}

/// Scores splits of the sampled examples at one node.
pub struct SplitScorer<'p> {
    targets: &'p SplitTargets,
    set: BitSet,
    /// The words of the set that have members.
    words: Vec<u32>,
    pub examples: Vec<u32>,
    totals: Vec<SumLanes>,
    /// The sum of squares that the node explains as a leaf, what it leaves, and the least gain.
    explained: f64,
    impurity: f64,
    least: f64,
}

impl<'p> SplitScorer<'p> {
    /// The node that some examples reach, unless no test can gain there.
    pub fn new(targets: &'p SplitTargets, reach: &Bits) -> Option<SplitScorer<'p>> {
        let (mut set, criterion) = (targets.sample.clone(), targets.criterion);
        set.intersect(reach);
        let examples = set.list();
        let words =
            (0..set.words().len() as u32).filter(|&at| set.words()[at as usize] != 0).collect();
        let blocks = (BEFORE_TARGETS + targets.width).div_ceil(LANES);
        let fit = |sums: &[SumLanes], ridge: f64| {
            let (sums, size) = (sums.as_flattened(), |it: &i32| f64::from(*it).powi(2));
            let squares: f64 = sums[BEFORE_TARGETS..].iter().map(size).sum();
            squares / (f64::from(sums[1]) + ridge / targets.weight_unit)
        };
        let (mut totals, mut squares) = (vec![SumLanes::default(); blocks], 0.0);
        for amounts in examples.iter().map(|&example| targets.of(example as usize, blocks)) {
            add(&mut totals, amounts);
            squares += fit(amounts, 0.0);
        }
        let (explained, impurity) = (fit(&totals, criterion.ridge), squares - fit(&totals, 0.0));
        let least = ROUNDING * squares;
        let is_open = examples.len() / 2 >= criterion.fewest && impurity > least;
        is_open.then_some(SplitScorer {
            targets,
            set,
            words,
            examples,
            totals,
            explained,
            impurity,
            least,
        })
    }

    /// Whether a gain is more than chance would give.
    pub fn is_convincing(&self, gain: f64) -> bool {
        let share = gain / self.unit() / self.impurity;
        share >= CONVINCING.min(UNLIKELY / self.examples.len() as f64)
    }

    fn unit(&self) -> f64 {
        self.targets.target_unit * (self.targets.target_unit / self.targets.weight_unit)
    }

    /// The greatest gain of a group's tests and the first that has it, if any splits the node.
    pub fn best(&self, group: &TestGroup) -> Option<(f64, usize)> {
        // With the number of blocks fixed, the sums stay in registers.
        let best = match self.totals.len() {
            1 => self.scan(group, &mut [SumLanes::default(); 1]),
            2 => self.scan(group, &mut [SumLanes::default(); 2]),
            blocks => self.scan(group, &mut vec![SumLanes::default(); blocks]),
        };
        best.map(|(gain, at)| (gain * self.unit(), at))
    }

    /// The gain of the test with this cover, if it splits the node.
    pub fn gain(&self, cover: &Bits) -> Option<f64> {
        let mut sums = vec![SumLanes::default(); self.totals.len()];
        match &mut sums[..] {
            [one] => self.sum(cover, std::array::from_mut(one)),
            many => self.sum(cover, many),
        }
        self.score(&sums).map(|gain| gain * self.unit())
    }

    #[inline(always)]
    fn sum(&self, cover: &Bits, sums: &mut [SumLanes]) {
        for at in self.words.iter().map(|&at| at as usize) {
            for bit in bits::ones(cover.words()[at] & self.set.words()[at]) {
                add(sums, self.targets.of(at * WORD + bit, sums.len()));
            }
        }
    }

    #[inline(always)]
    fn scan(&self, group: &TestGroup, sums: &mut [SumLanes]) -> Option<(f64, usize)> {
        let (blocks, mut best) = (sums.len(), None::<(f64, usize)>);
        let mut offer = |gain: Option<f64>, at: usize| {
            best =
                gain.filter(|&gain| best.is_none_or(|it| gain > it.0)).map(|it| (it, at)).or(best);
        };
        match &group.tests {
            GroupCovers::Apart(covers) => {
                for (at, cover) in covers.iter().enumerate() {
                    sums.fill(SumLanes::default());
                    match cover {
                        CompactCover::Set(cover) => self.sum(cover, sums),
                        // At a small node the branch is well predicted, and saves reading amounts.
                        CompactCover::Few(examples)
                            if self.examples.len() < 8 * self.set.words().len() =>
                        {
                            for example in examples.iter().map(|&example| example as usize) {
                                if self.set.contains(example) {
                                    add(sums, self.targets.of(example, blocks));
                                }
                            }
                        }
                        CompactCover::Few(examples) => {
                            for example in examples.iter().map(|&example| example as usize) {
                                let mask = -i32::from(self.set.contains(example));
                                let amounts = self.targets.of(example, blocks);
                                for (sum, more) in sums.iter_mut().zip(amounts) {
                                    add(std::slice::from_mut(sum), &[more.map(|it| it & mask)]);
                                }
                            }
                        }
                    }
                    offer(self.score(sums), at);
                }
            }
            GroupCovers::Nested(places) => {
                let mut bins = vec![SumLanes::default(); (group.size() + 1) * blocks];
                for example in self.examples.iter().map(|&example| example as usize) {
                    let bin = usize::from(places[example]).min(group.size());
                    add(&mut bins[bin * blocks..][..blocks], self.targets.of(example, blocks));
                }
                for (at, bin) in bins.chunks_exact(blocks).take(group.size()).enumerate() {
                    if bin[0][0] > 0 {
                        add(sums, bin);
                        offer(self.score(sums), at);
                    }
                }
            }
        }
        best
    }

    /// The gain of the split whose yes branch has these sums. It is zero if that is negligible.
    #[inline(always)]
    fn score(&self, sums: &[SumLanes]) -> Option<f64> {
        let (yes, all) = (sums.as_flattened(), self.totals[..sums.len()].as_flattened());
        if (yes[0].min(all[0] - yes[0]) as usize) < self.targets.criterion.fewest {
            return None;
        }
        let ridge = self.targets.criterion.ridge / self.targets.weight_unit;
        let weights = [yes[1], all[1] - yes[1]].map(|weight| f64::from(weight) + ridge);
        let targets = |at: usize| [yes[at], all[at] - yes[at]].map(f64::from);
        let mut squares = [0.0; 2];
        for targets in (BEFORE_TARGETS..yes.len()).map(targets) {
            squares = [0, 1].map(|side| squares[side] + targets[side] * targets[side]);
        }
        let gain = squares[0] / weights[0] + squares[1] / weights[1] - self.explained;
        let first = targets(BEFORE_TARGETS);
        let is_wrong_way =
            self.targets.criterion.is_upward && first[0] * weights[1] <= first[1] * weights[0];
        Some(if gain > self.least && !is_wrong_way { gain } else { 0.0 })
    }
}
