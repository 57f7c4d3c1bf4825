//! One regression tree on binned features, a level at a time, with Newton steps in its leaves.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::bins::{Bins, Cut, MISSING};
use super::sum::{Fork, Twig};
use crate::learn::features::Side;
use crate::learn::loss::Slope;

/// The slot of an example that is not trained on, or whose node is a leaf.
const IDLE: u32 = 0;

/// How a tree is shaped.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Shape {
    /// The most tests on the way to a leaf.
    pub depth: usize,
    /// The share of a Newton step that a leaf takes.
    pub rate: f64,
    /// What is added to the hessian of every leaf.
    pub ridge: f64,
}

/// Sums over some examples: their number, then a gradient and a hessian for each score.
type Sums = [f64];

struct Open {
    node: usize,
    sums: Vec<f64>,
    /// The best test so far, and the sums of its yes branch.
    best: Option<(Fork, Vec<f64>)>,
}

pub struct Planter<'a> {
    pub columns: &'a [Bins],
    pub shape: Shape,
    /// The scores that an example has.
    pub width: usize,
}

impl Planter<'_> {
    /// A tree for the slopes of the examples in `bag`, and the leaf of every example.
    ///
    /// Each level tries the columns that `draw` gives it, each at one threshold drawn for each node
    /// (Geurts, Ernst and Wehenkel 2006), which smooths what many trees add up to.
    pub fn grow(
        &self,
        slopes: &[Slope],
        bag: &[u32],
        mut draw: impl FnMut(&mut ChaCha8Rng) -> Vec<u32>,
        random: &mut ChaCha8Rng,
    ) -> (Vec<Twig>, Vec<u32>) {
        let (total, size) = (slopes.len() / self.width, 1 + 2 * self.width);
        let (mut leaves, mut slots) = (vec![0; total], vec![IDLE; total]);
        let mut sums = vec![0.0; size];
        bag.iter().for_each(|&example| self.add(&mut sums, slopes, example as usize));
        let (mut twigs, mut histogram) = (vec![self.leaf(&sums)], Vec::new());
        let mut open = vec![Open { node: 0, sums, best: None }];
        for _ in 0..self.shape.depth {
            let mut slot_of = vec![IDLE; twigs.len()];
            open.iter().zip(1..).for_each(|(open, slot)| slot_of[open.node] = slot);
            bag.iter().for_each(|&it| slots[it as usize] = slot_of[leaves[it as usize] as usize]);
            for feature in draw(random) {
                let column = &self.columns[feature as usize];
                let stride = column.count() * size;
                histogram.clear();
                histogram.resize((open.len() + 1) * stride, 0.0);
                self.count(column, slopes, &slots, &mut histogram);
                for (open, bins) in open.iter_mut().zip(histogram.chunks_mut(stride).skip(1)) {
                    self.try_column(open, (feature, column), bins, random);
                }
            }
            open = self.split(open, &mut twigs, &mut leaves);
            if open.is_empty() {
                break;
            }
        }
        (twigs, leaves)
    }

    #[inline]
    fn add(&self, sums: &mut Sums, slopes: &[Slope], example: usize) {
        sums[0] += 1.0;
        let pairs = sums[1..].as_chunks_mut().0.iter_mut();
        for ([gradient, hessian], slope) in pairs.zip(&slopes[example * self.width..]) {
            (*gradient, *hessian) = (*gradient + slope.gradient, *hessian + slope.hessian);
        }
    }

    /// Adds up the examples outside the usual bin, by slot and bin.
    fn count(&self, column: &Bins, slopes: &[Slope], slots: &[u32], histogram: &mut [f64]) {
        let cells = column.others.iter().zip(&column.bins).map(|(&example, &bin)| {
            let example = example as usize;
            (example, slots[example] as usize * column.count() + usize::from(bin))
        });
        if self.width == 1 {
            let histogram = histogram.as_chunks_mut().0;
            for (example, cell) in cells {
                let ([count, gradient, hessian], slope) = (histogram[cell], slopes[example]);
                histogram[cell] = [count + 1.0, gradient + slope.gradient, hessian + slope.hessian];
            }
        } else {
            let size = 1 + 2 * self.width;
            cells
                .for_each(|(it, cell)| self.add(&mut histogram[cell * size..][..size], slopes, it));
        }
    }

    fn try_column(
        &self,
        open: &mut Open,
        (feature, column): (u32, &Bins),
        bins: &mut [f64],
        random: &mut ChaCha8Rng,
    ) {
        let (size, usual) = (open.sums.len(), usize::from(column.usual));
        if bins.iter().step_by(size).all(|&count| count == 0.0) {
            return;
        }
        for (at, whole) in open.sums.iter().enumerate() {
            bins[usual * size + at] = whole - bins[at..].iter().step_by(size).sum::<f64>();
        }
        let mut filled = (1..column.count()).filter(|bin| bins[bin * size] > 0.0);
        let (Some(lowest), Some(highest)) = (filled.next(), filled.next_back()) else { return };
        let bin = random.random_range(lowest + 1..=highest);
        let has_missing = bins[usize::from(MISSING)] > 0.0;
        let sides = [(Side::AtLeast, bin..column.count()), (Side::Below, 1..bin)];
        for (side, passed) in sides.into_iter().take(1 + usize::from(has_missing)) {
            let sum = |at: usize| passed.clone().map(|bin| bins[bin * size + at]).sum::<f64>();
            let gain = |score: usize| {
                let [gradient, hessian] = [1, 2].map(|at| sum(2 * score + at));
                let [all_gradient, all_hessian] = [1, 2].map(|at| open.sums[2 * score + at]);
                let merit = |it: f64, hessian: f64| it * it / (hessian + self.shape.ridge);
                merit(gradient, hessian) + merit(all_gradient - gradient, all_hessian - hessian)
                    - merit(all_gradient, all_hessian)
            };
            let gain: f64 = (0..self.width).map(gain).sum();
            if gain > open.best.as_ref().map_or(0.0, |best| best.0.gain) {
                let cut = Cut { side, bin: bin as u8 };
                let fork = Fork { feature, cut, gain, branches: [0, 0] };
                open.best = Some((fork, (0..size).map(sum).collect()));
            }
        }
    }

    fn leaf(&self, sums: &Sums) -> Twig {
        let step = |&[gradient, hessian]: &[f64; 2]| {
            -self.shape.rate * gradient / (hessian + self.shape.ridge)
        };
        let values = sums[1..].as_chunks().0.iter().map(step).collect();
        Twig { weight: sums[0], values, fork: None }
    }

    /// Gives each node its best test, moves every example on, and gives the nodes that are left open.
    fn split(&self, open: Vec<Open>, twigs: &mut Vec<Twig>, leaves: &mut [u32]) -> Vec<Open> {
        let (before, mut next) = (leaves.to_vec(), Vec::new());
        let mut usual: Vec<u32> = (0..twigs.len() as u32).collect();
        for Open { node, sums, best } in open {
            let Some((mut fork, yes)) = best else {
                next.push(Open { node, sums, best: None });
                continue;
            };
            let no = sums.iter().zip(&yes).map(|(whole, part)| whole - part).collect();
            fork.branches = [twigs.len(), twigs.len() + 1];
            for sums in [yes, no] {
                twigs.push(self.leaf(&sums));
                next.push(Open { node: twigs.len() - 1, sums, best: None });
            }
            let column = &self.columns[fork.feature as usize];
            let branch = |bin| fork.branches[usize::from(!fork.cut.passes(bin))] as u32;
            for (&example, &bin) in column.others.iter().zip(&column.bins) {
                if before[example as usize] as usize == node {
                    leaves[example as usize] = branch(bin);
                }
            }
            (usual[node], twigs[node].fork) = (branch(column.usual), Some(fork));
        }
        leaves.iter_mut().for_each(|leaf| *leaf = *usual.get(*leaf as usize).unwrap_or(leaf));
        next.retain(|open| open.sums[0] > 1.0);
        next
    }
}
