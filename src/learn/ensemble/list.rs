//! A decision list over a pool, and the bits that it takes to state it and the labels.
//!
//! The examples that it predicts one class for have their labels coded together, at their entropy.
//! A theory is a list in which every rule predicts the first class, and the default is the second.

use itertools::Itertools;
use rayon::prelude::*;

use super::Lesson;
use super::pool::Pool;
use crate::cover::bits;
use crate::model::Labels;

/// Bits or weights this close are equal.
pub const TIE: f64 = 1e-9;

/// Places in the pool, each with the class that it predicts. The first that holds decides.
pub type List = Vec<(usize, usize)>;

/// The training examples of each class, and what one of them weighs.
pub struct Classes {
    pub sets: Vec<Vec<u64>>,
    pub weights: Vec<f64>,
    is_theory: bool,
}

/// The examples that have one predicted class and one actual one.
struct Cell {
    predicted: usize,
    actual: usize,
    /// The weight of them all.
    weight: f64,
    /// Those that no rule before the gap covers.
    open: Vec<u64>,
}

impl Cell {
    fn pair(&self) -> (usize, f64) {
        (self.actual, self.weight)
    }
}

/// A list, with a place for one more rule.
pub struct Gap<'g> {
    classes: &'g Classes,
    /// In order, and only those that have examples.
    cells: Vec<Cell>,
    pub default: usize,
    /// The bits of the list and the labels.
    pub bits: f64,
    /// The weight that is predicted rightly.
    pub right: f64,
}

/// What a rule would do in a gap.
#[derive(Clone, Copy)]
pub struct Trial {
    pub rule: usize,
    pub class: usize,
    /// The weight that it would decide, and the part of that which is of its class.
    pub covered: f64,
    pub hits: f64,
    /// The bits that it would save, after paying for itself.
    pub saved: f64,
}

fn x_log_x(x: f64) -> f64 {
    if x > TIE { x * x.log2() } else { 0.0 }
}

impl Classes {
    pub fn new(Lesson { loss, examples, is_theory, .. }: &Lesson<'_>) -> Option<Classes> {
        let Labels::Classes { names, of } = loss.labels else { return None };
        let mut sets = vec![bits::empty(of.len()); names.len()];
        examples.iter().for_each(|&it| bits::insert(&mut sets[of[it as usize]], it as usize));
        let weights = loss.class_weights.clone().unwrap_or_else(|| vec![1.0; names.len()]);
        Some(Classes { sets, weights, is_theory: *is_theory })
    }

    /// The classes that a rule may predict.
    pub fn of_rules(&self) -> std::ops::Range<usize> {
        0..if self.is_theory { 1 } else { self.sets.len() }
    }

    pub fn weight(&self, class: usize, examples: &[u64]) -> f64 {
        self.weights[class] * common(&self.sets[class], examples) as f64
    }

    /// The bits of the labels that one class is predicted for, given each actual class's weight.
    ///
    /// A theory's default is negative whatever is left to it, so it cannot say that most are not.
    fn bits(&self, predicted: usize, weights: impl Iterator<Item = (usize, f64)>) -> f64 {
        let (mut all, mut right, mut parts) = (0.0, 0.0, 0.0);
        for (actual, weight) in weights {
            (all, parts) = (all + weight, parts + x_log_x(weight));
            right += if actual == predicted { weight } else { 0.0 };
        }
        let entropy = x_log_x(all) - parts;
        if self.is_theory && 2.0 * right < all { 2.0 * all - entropy } else { entropy }
    }

    /// The heaviest class among some examples, or the last of those that tie.
    fn commonest(&self, examples: &[u64]) -> usize {
        let weights = (0..self.sets.len()).map(|class| self.weight(class, examples));
        weights.position_max_by(f64::total_cmp).unwrap_or(0)
    }
}

fn common(a: &[u64], b: &[u64]) -> usize {
    bits::count_common(a, b, b, usize::MAX)
}

/// The training examples that each rule decides, and then those that are left to the default.
pub fn decided(pool: &Pool<'_>, list: &[(usize, usize)]) -> Vec<Vec<u64>> {
    let mut left = pool.training.clone();
    let decide = |&(rule, _): &(usize, usize)| {
        let mut own = pool.cover(rule).to_vec();
        bits::intersect(&mut own, &left);
        bits::subtract(&mut left, &own);
        own
    };
    let mut decided: Vec<Vec<u64>> = list.iter().map(decide).collect();
    decided.push(left);
    decided
}

impl<'g> Gap<'g> {
    /// The gap before one of a list's rules, or at its end.
    pub fn new(pool: &Pool<'_>, classes: &'g Classes, list: &[(usize, usize)], at: usize) -> Self {
        let decided = decided(pool, list);
        let default = match &decided[list.len()] {
            _ if classes.is_theory => 1,
            left if bits::is_empty(left) => classes.commonest(&pool.training),
            left => classes.commonest(left),
        };
        let mut open = pool.training.clone();
        decided[..at].iter().for_each(|earlier| bits::subtract(&mut open, earlier));
        let predictions = list.iter().map(|&(_, class)| class).chain([default]).zip(decided);
        let groups = predictions.into_grouping_map().reduce(|mut all, _, more| {
            bits::unite(&mut all, &more);
            all
        });
        let mut cells = Vec::new();
        for (predicted, examples) in groups.into_iter().sorted_by_key(|group| group.0) {
            for actual in 0..classes.sets.len() {
                let weight = classes.weight(actual, &examples);
                if weight > 0.0 {
                    let mut open = open.clone();
                    bits::intersect(&mut open, &examples);
                    bits::intersect(&mut open, &classes.sets[actual]);
                    cells.push(Cell { predicted, actual, weight, open });
                }
            }
        }
        let rows = cells.chunk_by(|a, b| a.predicted == b.predicted);
        let labels: f64 =
            rows.map(|row| classes.bits(row[0].predicted, row.iter().map(Cell::pair))).sum();
        let bits = labels + list.iter().map(|&(rule, _)| pool.rules[rule].bits).sum::<f64>();
        let right = cells.iter().filter(|it| it.predicted == it.actual).map(|it| it.weight).sum();
        Gap { classes, cells, default, bits, right }
    }

    /// The examples that a rule for a class could change the prediction of.
    pub fn stakes(&self, class: usize) -> Vec<u64> {
        let mut stakes = vec![0; self.classes.sets[class].len()];
        let others = self.cells.iter().filter(|cell| cell.predicted != class);
        others.for_each(|cell| bits::unite(&mut stakes, &cell.open));
        stakes
    }

    /// The first rule with the greatest merit, among those that have one.
    ///
    /// With `is_apart`, a rule's labels are coded by themselves, whatever class it predicts.
    pub fn best(
        &self,
        pool: &Pool<'_>,
        is_apart: bool,
        merit: impl Fn(&Trial) -> Option<f64> + Sync,
    ) -> Option<Trial> {
        let rules = (0..pool.rules.len()).into_par_iter().with_min_len(512);
        let trials = rules.map_init(Default::default, |scratch, rule| {
            let trial = self.trial(pool, rule, is_apart, scratch)?;
            Some((merit(&trial)?, trial))
        });
        let best =
            trials.flatten().max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.rule.cmp(&a.1.rule)));
        best.map(|(_, trial)| trial)
    }

    fn trial(
        &self,
        pool: &Pool<'_>,
        rule: usize,
        is_apart: bool,
        [taken, gathered]: &mut [Vec<f64>; 2],
    ) -> Option<Trial> {
        let (cover, weights) = (pool.cover(rule), &self.classes.weights);
        taken.clear();
        taken.extend(
            self.cells.iter().map(|it| weights[it.actual] * common(&it.open, cover) as f64),
        );
        gathered.clear();
        gathered.resize(weights.len(), 0.0);
        let cells = || self.cells.iter().zip(taken.iter().copied());
        cells().for_each(|(cell, taken)| gathered[cell.actual] += taken);
        let class =
            gathered[self.classes.of_rules()].iter().position_max_by(|a, b| a.total_cmp(b))?;
        let (covered, hits) = (gathered.iter().sum::<f64>(), gathered[class]);
        let were_right: f64 =
            cells().filter(|it| it.0.predicted == it.0.actual).map(|it| it.1).sum();
        if hits <= were_right + TIE && !is_apart {
            return None;
        }
        let (mut saved, mut at) = (-pool.rules[rule].bits, 0);
        for row in self.cells.chunk_by(|a, b| a.predicted == b.predicted) {
            let taken = &taken[at..][..row.len()];
            let left =
                row.iter().zip(taken).map(|(cell, taken)| (cell.actual, cell.weight - taken));
            saved += self.classes.bits(row[0].predicted, row.iter().map(Cell::pair));
            if row[0].predicted == class && !is_apart {
                left.for_each(|(actual, weight)| gathered[actual] += weight);
            } else {
                saved -= self.classes.bits(row[0].predicted, left);
            }
            at += row.len();
        }
        saved -= self.classes.bits(class, gathered.iter().copied().enumerate());
        Some(Trial { rule, class, covered, hits, saved })
    }
}
