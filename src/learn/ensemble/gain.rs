//! What each test gains at one node: the fall in a weighted sum of squares.
//!
//! With gradients as the targets and hessians as the weights, that is the gain of a Newton step (Chen
//! and Guestrin 2016). With a target for each class, it is the fall in the Gini index. Amounts are
//! whole numbers, so sums are exact and tests that split alike tie exactly.

use crate::cover::bits::{self, WORD};
use crate::learn::loss::{Loss, Slope};
use crate::learn::tree::catalogue::{Cover, Group, Tests};

const LANES: usize = 4;
/// An example's amounts are 1, its weight, and then its weighted targets.
const BEFORE_PULLS: usize = 2;
/// What the sizes of one amount add up to, which leaves room for rounding up.
const SCALE: f64 = (1 << 30) as f64;
/// A gain under this share of the node's sum of squares may be nothing but rounding.
const ROUNDING: f64 = 1e-7;
/// A chi-squared that the best of thousands of useless tests seldom reaches.
const UNLIKELY: f64 = 20.0;
/// Among few examples nothing reaches that, so it is enough to explain this share of the variance.
const CONVINCING: f64 = 0.05;

type Block = [i32; LANES];

/// What splits are to explain: a weight and some weighted targets for each example in a sample.
pub struct Pulls {
    pub sample: Vec<u64>,
    width: usize,
    criterion: Criterion,
    /// The same number for each example.
    blocks: Vec<Block>,
    weight_unit: f64,
    pull_unit: f64,
}

impl Pulls {
    /// `each` writes an example's `width` weighted targets, and gives its weight.
    pub fn new(
        sample: Vec<u64>,
        width: usize,
        criterion: Criterion,
        mut each: impl FnMut(usize, &mut [f64]) -> f64,
    ) -> Self {
        let mut pulls = vec![0.0; bits::count(&sample) * width];
        let rows = bits::members(&sample).zip(pulls.chunks_mut(width));
        let weights: Vec<f64> = rows.map(|(example, pulls)| each(example, pulls)).collect();
        let unit = |all: &[f64]| (all.iter().map(|it| it.abs()).sum::<f64>() / SCALE).max(1e-150);
        let (weight_unit, pull_unit) = (unit(&weights), unit(&pulls));
        let per_example = (BEFORE_PULLS + width).div_ceil(LANES);
        let mut blocks = vec![Block::default(); sample.len() * WORD * per_example];
        for ((example, weight), pulls) in
            bits::members(&sample).zip(weights).zip(pulls.chunks(width))
        {
            let amounts = blocks[example * per_example..].as_flattened_mut();
            (amounts[0], amounts[1]) = (1, ((weight / weight_unit) as i32).max(1));
            let places = amounts[BEFORE_PULLS..].iter_mut();
            places.zip(pulls).for_each(|(amount, pull)| *amount = (pull / pull_unit) as i32);
        }
        Pulls { sample, width, criterion, blocks, weight_unit, pull_unit }
    }

    /// The negative gradients of a sample, weighted by the hessians.
    pub fn of_slopes(
        sample: &[u32],
        loss: &Loss<'_>,
        slopes: &[Slope],
        criterion: Criterion,
    ) -> Self {
        let width = loss.width();
        Pulls::new(bits::of(sample, loss.examples()), width, criterion, |example, pulls| {
            let slopes = &slopes[example * width..][..width];
            pulls.iter_mut().zip(slopes).for_each(|(pull, slope)| *pull = -slope.gradient);
            slopes.iter().map(|slope| slope.hessian).sum::<f64>() / width as f64
        })
    }

    #[inline(always)]
    fn of(&self, example: usize, blocks: usize) -> &[Block] {
        &self.blocks[example * blocks..][..blocks]
    }
}

#[inline(always)]
fn add(sums: &mut [Block], more: &[Block]) {
    for (sums, more) in sums.iter_mut().zip(more) {
        *sums = std::array::from_fn(|lane| sums[lane].wrapping_add(more[lane]));
    }
}

/// Which splits count.
#[derive(Clone, Copy)]
pub struct Criterion {
    /// The fewest examples in each branch.
    pub fewest: usize,
    /// What is added to a branch's weight, which shrinks its values.
    pub ridge: f64,
    /// Whether the first target must be higher in the yes branch than in the other.
    pub is_upward: bool,
}

/// Scores splits of the sampled examples at one node.
pub struct Site<'p> {
    pulls: &'p Pulls,
    set: Vec<u64>,
    /// The words of the set that have members.
    words: Vec<u32>,
    pub examples: Vec<u32>,
    totals: Vec<Block>,
    /// The sum of squares that the node explains as a leaf, what it leaves, and the least gain.
    explained: f64,
    impurity: f64,
    least: f64,
}

impl<'p> Site<'p> {
    /// The node that some examples reach, unless no test can gain there.
    pub fn new(pulls: &'p Pulls, reach: &[u64]) -> Option<Site<'p>> {
        let (mut set, criterion) = (pulls.sample.clone(), pulls.criterion);
        bits::intersect(&mut set, reach);
        let examples = bits::list(&set);
        let words = (0..set.len() as u32).filter(|&at| set[at as usize] != 0).collect();
        let blocks = (BEFORE_PULLS + pulls.width).div_ceil(LANES);
        let fit = |sums: &[Block], ridge: f64| {
            let (sums, size) = (sums.as_flattened(), |it: &i32| f64::from(*it).powi(2));
            let squares: f64 = sums[BEFORE_PULLS..].iter().map(size).sum();
            squares / (f64::from(sums[1]) + ridge / pulls.weight_unit)
        };
        let (mut totals, mut squares) = (vec![Block::default(); blocks], 0.0);
        for amounts in examples.iter().map(|&example| pulls.of(example as usize, blocks)) {
            add(&mut totals, amounts);
            squares += fit(amounts, 0.0);
        }
        let (explained, impurity) = (fit(&totals, criterion.ridge), squares - fit(&totals, 0.0));
        let least = ROUNDING * squares;
        let is_open = examples.len() / 2 >= criterion.fewest && impurity > least;
        is_open.then_some(Site { pulls, set, words, examples, totals, explained, impurity, least })
    }

    /// Whether a gain is more than chance would give.
    pub fn is_convincing(&self, gain: f64) -> bool {
        let share = gain / self.unit() / self.impurity;
        share >= CONVINCING.min(UNLIKELY / self.examples.len() as f64)
    }

    fn unit(&self) -> f64 {
        self.pulls.pull_unit * (self.pulls.pull_unit / self.pulls.weight_unit)
    }

    /// The greatest gain of a group's tests and the first that has it, if any splits the node.
    pub fn best(&self, group: &Group) -> Option<(f64, usize)> {
        // With the number of blocks fixed, the sums stay in registers.
        let best = match self.totals.len() {
            1 => self.scan(group, &mut [Block::default(); 1]),
            2 => self.scan(group, &mut [Block::default(); 2]),
            blocks => self.scan(group, &mut vec![Block::default(); blocks]),
        };
        best.map(|(gain, at)| (gain * self.unit(), at))
    }

    /// The gain of the test with this cover, if it splits the node.
    pub fn gain(&self, cover: &[u64]) -> Option<f64> {
        let mut sums = vec![Block::default(); self.totals.len()];
        match &mut sums[..] {
            [one] => self.sum(cover, std::array::from_mut(one)),
            many => self.sum(cover, many),
        }
        self.score(&sums).map(|gain| gain * self.unit())
    }

    #[inline(always)]
    fn sum(&self, cover: &[u64], sums: &mut [Block]) {
        for at in self.words.iter().map(|&at| at as usize) {
            for bit in bits::ones(cover[at] & self.set[at]) {
                add(sums, self.pulls.of(at * WORD + bit, sums.len()));
            }
        }
    }

    #[inline(always)]
    fn scan(&self, group: &Group, sums: &mut [Block]) -> Option<(f64, usize)> {
        let (blocks, mut best) = (sums.len(), None::<(f64, usize)>);
        let mut offer = |gain: Option<f64>, at: usize| {
            best =
                gain.filter(|&gain| best.is_none_or(|it| gain > it.0)).map(|it| (it, at)).or(best);
        };
        match &group.tests {
            Tests::Apart(covers) => {
                for (at, cover) in covers.iter().enumerate() {
                    sums.fill(Block::default());
                    match cover {
                        Cover::Set(cover) => self.sum(cover, sums),
                        // At a small node the branch is well predicted, and saves reading amounts.
                        Cover::Few(examples) if self.examples.len() < 8 * self.set.len() => {
                            for example in examples.iter().map(|&example| example as usize) {
                                if bits::contains(&self.set, example) {
                                    add(sums, self.pulls.of(example, blocks));
                                }
                            }
                        }
                        Cover::Few(examples) => {
                            for example in examples.iter().map(|&example| example as usize) {
                                let mask = -i32::from(bits::contains(&self.set, example));
                                for (sum, more) in
                                    sums.iter_mut().zip(self.pulls.of(example, blocks))
                                {
                                    add(std::slice::from_mut(sum), &[more.map(|it| it & mask)]);
                                }
                            }
                        }
                    }
                    offer(self.score(sums), at);
                }
            }
            Tests::Nested(places) => {
                let mut bins = vec![Block::default(); (group.size() + 1) * blocks];
                for example in self.examples.iter().map(|&example| example as usize) {
                    let bin = usize::from(places[example]).min(group.size());
                    add(&mut bins[bin * blocks..][..blocks], self.pulls.of(example, blocks));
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
    fn score(&self, sums: &[Block]) -> Option<f64> {
        let (yes, all) = (sums.as_flattened(), self.totals[..sums.len()].as_flattened());
        if (yes[0].min(all[0] - yes[0]) as usize) < self.pulls.criterion.fewest {
            return None;
        }
        let ridge = self.pulls.criterion.ridge / self.pulls.weight_unit;
        let weights = [yes[1], all[1] - yes[1]].map(|weight| f64::from(weight) + ridge);
        let pulls = |at: usize| [yes[at], all[at] - yes[at]].map(f64::from);
        let mut squares = [0.0; 2];
        for pulls in (BEFORE_PULLS..yes.len()).map(pulls) {
            squares = [0, 1].map(|side| squares[side] + pulls[side] * pulls[side]);
        }
        let gain = squares[0] / weights[0] + squares[1] / weights[1] - self.explained;
        let first = pulls(BEFORE_PULLS);
        let is_wrong_way =
            self.pulls.criterion.is_upward && first[0] * weights[1] <= first[1] * weights[0];
        Some(if gain > self.least && !is_wrong_way { gain } else { 0.0 })
    }
}
