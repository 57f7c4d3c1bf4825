//! A decision list over a pool, and the bits that it takes to state it and the labels.
//!
//! The examples that it predicts one class for have their labels coded together, at their entropy.
//! A theory is a list in which every rule predicts the first class, and the default is the second.

use itertools::Itertools;
use rayon::prelude::*;

use super::TrainingSet;
use super::pool::RulePool;
use crate::cover::{BitSet, Bits, bits};
use crate::learn::entropy::x_log_x;
use crate::model::Labels;

/// Bits or weights this close are equal.
pub const TIE: f64 = 1e-9;
/// Up to so many cells, counting a rule's examples in each is quicker than looking at each example.
const FEW_CELLS: usize = 16;

/// Places in the pool, each with the class that it predicts. The first that holds decides.
pub type DecisionList = Vec<(usize, usize)>;

/// The class of each example, and what an example of each class weighs.
pub struct WeightedClasses<'c> {
    pub of: &'c [usize],
    pub weights: Vec<f64>,
    is_theory: bool,
}

/// The examples that have one predicted class and one actual one.
struct ConfusionCell {
    predicted: usize,
    actual: usize,
    weight: f64,
}

/// The examples that have one predicted class.
#[derive(Clone, Copy, Default)]
struct ConfusionRow {
    weight: f64,
    right: f64,
    /// The sum of `x log x` over its cells.
    parts: f64,
}

/// A list, with a place for one more rule.
pub struct RuleListGap<'g> {
    classes: &'g WeightedClasses<'g>,
    /// In order, and only those that have examples.
    cells: Vec<ConfusionCell>,
    rows: Vec<ConfusionRow>,
    /// The examples that no rule before the gap covers.
    open: BitSet,
    /// The cell of each training example.
    places: Vec<u32>,
    pub default: usize,
    /// The bits of the list and the labels.
    pub bits: f64,
    /// The weight that is predicted rightly.
    pub right: f64,
}

/// What a rule would do in a gap.
#[derive(Clone, Copy)]
pub struct RuleEffect {
    pub rule: usize,
    pub class: usize,
    /// The weight that it would decide, and the part of that which is of its class.
    pub covered: f64,
    pub hits: f64,
    /// The bits that it would save, after paying for itself.
    pub saved: f64,
}

/// Buffers that are used again for each rule that is tried.
#[derive(Default)]
struct EffectBuffers {
    /// All zeros between rules.
    counts: Vec<u32>,
    /// The cells that it takes examples from, in order, with the weight of those.
    taken: Vec<(usize, f64)>,
    by_class: Vec<f64>,
}

impl ConfusionRow {
    fn change(&mut self, from: f64, by: f64, is_right: bool) {
        self.weight += by;
        self.right += if is_right { by } else { 0.0 };
        self.parts += x_log_x(from + by) - x_log_x(from);
    }
}

impl<'c> WeightedClasses<'c> {
    pub fn new(
        TrainingSet { loss, is_theory, .. }: &TrainingSet<'c>,
    ) -> Option<WeightedClasses<'c>> {
        let Labels::Classes { names, of } = loss.labels else { return None };
        let weights = loss.class_weights.clone().unwrap_or_else(|| vec![1.0; names.len()]);
        Some(WeightedClasses { of, weights, is_theory: *is_theory })
    }

    /// The classes that a rule may predict.
    pub fn of_rules(&self) -> std::ops::Range<usize> {
        0..if self.is_theory { 1 } else { self.weights.len() }
    }

    /// The weight of each class among some examples.
    fn among(&self, examples: &Bits) -> Vec<f64> {
        let mut counts = vec![0; self.weights.len()];
        examples.members().for_each(|example| counts[self.of[example]] += 1);
        counts.into_iter().zip(&self.weights).map(|(count, it)| f64::from(count) * it).collect()
    }

    /// A theory's default is negative whatever is left to it, so its code cannot favour positives.
    fn bits(&self, row: ConfusionRow) -> f64 {
        let entropy = x_log_x(row.weight) - row.parts;
        let is_wrong = self.is_theory && 2.0 * row.right < row.weight;
        if is_wrong { 2.0 * row.weight - entropy } else { entropy }
    }
}

/// The heaviest class, or the last of those that tie.
fn heaviest(weights: &[f64]) -> usize {
    weights.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(0)
}

/// The training examples that each rule decides, and then those that are left to the default.
pub fn decided(pool: &RulePool<'_>, list: &[(usize, usize)]) -> Vec<BitSet> {
    let mut left = pool.training.clone();
    let decide = |&(rule, _): &(usize, usize)| {
        let mut own = pool.cover(rule).to_owned();
        own.intersect(&left);
        left.subtract(&own);
        own
    };
    let mut decided: Vec<BitSet> = list.iter().map(decide).collect();
    decided.push(left);
    decided
}

impl<'g> RuleListGap<'g> {
    /// The gap before one of a list's rules, or at its end.
    pub fn new(
        pool: &RulePool<'_>,
        classes: &'g WeightedClasses<'g>,
        list: &[(usize, usize)],
        at: usize,
    ) -> Self {
        let decided = decided(pool, list);
        let default = match &decided[list.len()] {
            _ if classes.is_theory => 1,
            left if left.is_clear() => heaviest(&classes.among(&pool.training)),
            left => heaviest(&classes.among(left)),
        };
        let mut open = pool.training.clone();
        decided[..at].iter().for_each(|earlier| open.subtract(earlier));
        let predictions = list.iter().map(|&(_, class)| class).chain([default]).zip(decided);
        let groups = predictions.into_grouping_map().reduce(|mut all, _, more| {
            all.unite(&more);
            all
        });
        let (mut cells, mut rows) =
            (Vec::new(), vec![ConfusionRow::default(); classes.weights.len()]);
        let (mut places, mut own) = (vec![0; classes.of.len()], vec![0; rows.len()]);
        for (predicted, examples) in groups.into_iter().sorted_by_key(|group| group.0) {
            for (actual, weight) in
                classes.among(&examples).into_iter().enumerate().filter(|it| it.1 > 0.0)
            {
                own[actual] = cells.len() as u32;
                cells.push(ConfusionCell { predicted, actual, weight });
                rows[predicted].change(0.0, weight, actual == predicted);
            }
            examples.members().for_each(|example| places[example] = own[classes.of[example]]);
        }
        let labels: f64 = rows.iter().map(|&row| classes.bits(row)).sum();
        let bits = labels + list.iter().map(|&(rule, _)| pool.rules[rule].bits).sum::<f64>();
        let right = rows.iter().map(|row| row.right).sum();
        RuleListGap { classes, cells, rows, open, places, default, bits, right }
    }

    /// The open examples whose cell passes a test.
    fn select(&self, test: impl Fn(usize) -> bool) -> BitSet {
        let mut chosen = BitSet::from_flags(self.places.iter().map(|&cell| test(cell as usize)));
        chosen.intersect(&self.open);
        chosen
    }

    /// The examples that a rule for a class could change the prediction of.
    pub fn stakes(&self, class: usize) -> BitSet {
        self.select(|cell| self.cells[cell].predicted != class)
    }

    /// The first rule with the greatest merit, among those that have one.
    ///
    /// With `is_apart`, a rule's labels are coded by themselves, whatever class it predicts.
    /// Without, it must put more right than wrong.
    pub fn best(
        &self,
        pool: &RulePool<'_>,
        is_apart: bool,
        merit: impl Fn(&RuleEffect) -> Option<f64> + Sync,
    ) -> Option<RuleEffect> {
        let few = (0..self.cells.len()).filter(|_| self.cells.len() <= FEW_CELLS);
        let sets: Vec<BitSet> = few.map(|cell| self.select(|other| other == cell)).collect();
        let right = self.select(|cell| self.cells[cell].predicted == self.cells[cell].actual);
        let weights = self.classes.weights.iter().copied().minmax_by(f64::total_cmp);
        let (lightest, heaviest) = weights.into_option().expect("there are classes");
        // Among many classes most rules are broad, and would spoil more than they could put right.
        let may_gain = |&rule: &usize| {
            let (cover, hits) = (pool.cover(rule), pool.rules[rule].most_hits as f64 * heaviest);
            let most = (hits / lightest) as usize;
            is_apart || !sets.is_empty() || right.count_common(cover, cover, most) <= most
        };
        let rules = (0..pool.rules.len()).into_par_iter().with_min_len(512).filter(may_gain);
        let trials = rules.map_init(EffectBuffers::default, |scratch, rule| {
            self.take(pool.cover(rule), &sets, scratch);
            let mut trial = self.trial(rule, is_apart, scratch)?;
            trial.saved -= pool.rules[rule].bits;
            Some((merit(&trial)?, trial))
        });
        let best =
            trials.flatten().max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.rule.cmp(&a.1.rule)));
        best.map(|(_, trial)| trial)
    }

    /// Finds what a cover takes from each cell. `sets` has the open examples of each, if they are few.
    fn take(
        &self,
        cover: &Bits,
        sets: &[BitSet],
        EffectBuffers { counts, taken, .. }: &mut EffectBuffers,
    ) {
        taken.clear();
        if sets.is_empty() {
            counts.resize(self.cells.len(), 0);
            for (at, (cover, open)) in cover.words().iter().zip(self.open.words()).enumerate() {
                for cell in bits::ones(cover & open).map(|bit| self.places[at * bits::WORD + bit]) {
                    taken.extend((counts[cell as usize] == 0).then_some((cell as usize, 0.0)));
                    counts[cell as usize] += 1;
                }
            }
            taken.sort_unstable_by_key(|it| it.0);
            taken.iter_mut().for_each(|it| it.1 = std::mem::take(&mut counts[it.0]).into());
        }
        let counted = sets.iter().map(|set| set.count_common(cover, cover, usize::MAX) as f64);
        taken.extend(counted.enumerate().filter(|it| it.1 > 0.0));
        taken.iter_mut().for_each(|it| it.1 *= self.classes.weights[self.cells[it.0].actual]);
    }

    fn trial(
        &self,
        rule: usize,
        is_apart: bool,
        scratch: &mut EffectBuffers,
    ) -> Option<RuleEffect> {
        let (EffectBuffers { taken, by_class, .. }, RuleListGap { classes, cells, rows, .. }) =
            (scratch, self);
        by_class.clear();
        by_class.resize(rows.len(), 0.0);
        taken.iter().for_each(|&(cell, weight)| by_class[cells[cell].actual] += weight);
        let class = heaviest(&by_class[classes.of_rules()]);
        let (covered, hits) = (by_class.iter().sum::<f64>(), by_class[class]);
        let were_right = taken.iter().filter(|it| cells[it.0].predicted == cells[it.0].actual);
        if !is_apart && hits <= were_right.map(|it| it.1).sum::<f64>() + TIE {
            return None;
        }
        let mut saved = 0.0;
        for taken in taken.chunk_by(|a, b| cells[a.0].predicted == cells[b.0].predicted) {
            let predicted = cells[taken[0].0].predicted;
            let mut row = rows[predicted];
            for (cell, weight) in taken.iter().map(|&(cell, weight)| (&cells[cell], weight)) {
                match predicted == class && !is_apart {
                    true => by_class[cell.actual] -= weight,
                    false => row.change(cell.weight, -weight, cell.actual == predicted),
                }
            }
            saved += classes.bits(rows[predicted]) - classes.bits(row);
        }
        let mut joined = if is_apart { ConfusionRow::default() } else { rows[class] };
        saved += classes.bits(joined);
        for (actual, &weight) in by_class.iter().enumerate().filter(|it| *it.1 > TIE) {
            let cell = cells.binary_search_by_key(&(class, actual), |it| (it.predicted, it.actual));
            let from = cell.ok().filter(|_| !is_apart).map_or(0.0, |cell| cells[cell].weight);
            joined.change(from, weight, actual == class);
        }
        Some(RuleEffect { rule, class, covered, hits, saved: saved - classes.bits(joined) })
    }
}
