//! How good a split is, and when a node is a leaf.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::function::beta::beta_reg;

use crate::cover::node::ExampleStats;
use crate::learn::entropy::{label_bits, x_log_x};
use crate::model::{Labels, NodeStatistics};
use crate::task::settings::{Heuristic, Stopping};
use crate::task::{Settings, Task};

/// A test that explains this share of a node's entropy is never put down to chance. Among few
/// examples nothing could be told from chance, and such tasks are rarely noisy.
const CONVINCING: f64 = 0.25;
/// A test must score above this, as in ACE.
const LEAST_SCORE: f64 = 1e-6;

/// How a tree is grown and pruned: the settings, with the defaults that depend on the task.
pub struct TreeOptions<'s> {
    pub settings: &'s Settings,
    /// The score of a split of classes. That of numbers is the share of variance that it explains.
    heuristic: Heuristic,
    /// Whether a split of classes must be better than chance.
    stopping: Stopping,
    seed: u64,
}

impl TreeOptions<'_> {
    /// The options that a task's settings give.
    pub fn of(task: &Task) -> TreeOptions<'_> {
        // Modes allow every value as a constant. Among so many tests, Tilde's defaults find one that
        // peels a few noisy examples off a node, and prefer it to any real pattern.
        let (heuristic, stopping) = match task.bias.language {
            Some(_) => (Heuristic::GainRatio, Stopping::MinimalCases),
            None => (Heuristic::Gain, Stopping::Chance),
        };
        let settings = &task.settings;
        TreeOptions {
            heuristic: settings.tree.heuristic.unwrap_or(heuristic),
            stopping: settings.tree.stopping_criterion.unwrap_or(stopping),
            settings,
            seed: task.seed(),
        }
    }

    /// Which of so many drafts are tried at the node that some branches lead to, unless all are.
    pub(super) fn draw(&self, drafts: usize, path: &[bool]) -> Option<Vec<bool>> {
        let share = self.settings.tree.query_sample_probability?;
        let branch = |seed, &no: &bool| ChaCha8Rng::seed_from_u64(seed ^ u64::from(no)).random();
        let mut drawn: Vec<bool> = (0..drafts).map(|at| at < share.of(drafts)).collect();
        drawn.shuffle(&mut ChaCha8Rng::seed_from_u64(path.iter().fold(self.seed, branch)));
        Some(drawn)
    }

    /// Whether a node is a leaf whatever tests there are.
    pub(super) fn stops_at(&self, node: &NodeStatistics, depth: usize) -> bool {
        let (settings, fewest) = (self.settings, self.settings.tree.minimal_cases as f64);
        let is_pure = match node.squares[..] {
            [] => {
                node.errors() <= fewest / 2.0
                    || node.values[node.class] / node.weight >= settings.tree.accuracy
            }
            _ => node.squares.iter().all(|&squares| squares == 0.0),
        };
        is_pure || depth >= settings.tree.tilde_maxdepth || node.weight < 2.0 * fewest
    }

    /// Whether a split with this score, the best of some drafts, is unlikely to be chance.
    pub(super) fn is_significant(
        &self,
        node: &NodeStatistics,
        branches: &[NodeStatistics; 2],
        score: f64,
        drafts: usize,
    ) -> bool {
        if !node.squares.is_empty() {
            // The F-test, on the share of variance that is left.
            let (freedom, level) = (node.weight - 2.0, self.settings.tree.ftest);
            let chance = || beta_reg(freedom / 2.0, 0.5, (1.0 - score).clamp(0.0, 1.0));
            return level >= 1.0 || freedom > 0.0 && chance() < level;
        }
        let bits = |it: &NodeStatistics| label_bits(&it.values);
        let saved = bits(node) - bits(&branches[0]) - bits(&branches[1]);
        // It takes this many bits to name a draft, and one of about as many constants as examples.
        let spent = (drafts as f64 * node.weight).log2();
        // In a mixed node a weak test may open the way to a good one. In a pure one it fits noise.
        let purity = 1.0 - bits(node) / node.weight;
        self.stopping == Stopping::MinimalCases
            || saved >= (purity * spent).min(CONVINCING * bits(node))
    }
}

/// What each example adds to the sums that a split is scored by.
///
/// Those are the count of each class; or the count, and the sum of each number less its mean.
pub fn amounts(labels: &Labels, examples: &[u32]) -> ExampleStats {
    let (width, values) = match labels {
        Labels::Classes { names, of } => {
            let entries = of.iter().map(|&class| (class, 1.0)).collect();
            return ExampleStats { width: names.len(), each: 1, entries };
        }
        Labels::Numbers { width, values } => (*width, values),
    };
    let means = NodeStatistics::of(examples, labels, |_| 1.0).values;
    let entries = values.chunks(width).flat_map(|numbers| {
        let deviations = numbers.iter().zip(&means).map(|(number, mean)| number - mean);
        [1.0].into_iter().chain(deviations).enumerate()
    });
    let mut amounts =
        ExampleStats { width: width + 1, each: width + 1, entries: entries.collect() };
    (1..=width).for_each(|entry| make_exact(&mut amounts, entry, examples));
    amounts
}

/// Rounds one entry of each example to the last digit of their sum, so that no sum rounds again.
fn make_exact(amounts: &mut ExampleStats, entry: usize, examples: &[u32]) {
    let place = |&example: &u32| example as usize * amounts.each + entry;
    let size: f64 = examples.iter().map(|it| amounts.entries[place(it)].1.abs()).sum();
    let unit = (size.log2().ceil() - 52.0).exp2();
    if unit.is_normal() {
        for (_, amount) in amounts.entries.iter_mut().skip(entry).step_by(amounts.each) {
            *amount = (*amount / unit).round() * unit;
        }
    }
}

/// `x log x` for counts of examples, because logarithms are most of the work in a score.
pub struct XLogXTable(Vec<f64>);

impl XLogXTable {
    pub fn up_to(most: usize) -> XLogXTable {
        XLogXTable((0..=most).map(|x| x_log_x(x as f64)).collect())
    }

    #[inline]
    fn x_log_x(&self, x: f64) -> f64 {
        self.0[x as u32 as usize]
    }
}

/// Scores the splits of one node.
pub struct NodeScorer<'a> {
    heuristic: Heuristic,
    /// The least weight of a branch.
    fewest: f64,
    logs: &'a XLogXTable,
    total: Vec<f64>,
    weight: f64,
    /// The node's entropy or Gini index times its weight, or its sum of squares.
    impurity: f64,
    is_numeric: bool,
}

impl<'a> NodeScorer<'a> {
    pub fn new(
        options: &TreeOptions<'_>,
        logs: &'a XLogXTable,
        node: &NodeStatistics,
        total: Vec<f64>,
    ) -> Self {
        let is_numeric = !node.squares.is_empty();
        let fewest = (options.settings.tree.minimal_cases as f64).max(f64::MIN_POSITIVE);
        let heuristic = options.heuristic;
        let mut scorer =
            NodeScorer { heuristic, fewest, logs, total, weight: 0.0, impurity: 0.0, is_numeric };
        scorer.weight = scorer.weight_of(&scorer.total);
        scorer.impurity = match is_numeric {
            true => node.squares.iter().sum(),
            false => scorer.impurity(scorer.weight, scorer.total.iter().copied()),
        };
        scorer
    }

    #[inline]
    fn weight_of(&self, sums: &[f64]) -> f64 {
        if self.is_numeric { sums[0] } else { sums.iter().sum() }
    }

    /// Whether a branch with these sums is large enough.
    pub fn is_enough(&self, sums: &[f64]) -> bool {
        self.weight_of(sums) >= self.fewest
    }

    #[inline]
    fn impurity(&self, weight: f64, classes: impl Iterator<Item = f64>) -> f64 {
        match self.heuristic {
            Heuristic::Gini => weight - classes.map(|it| it * it).sum::<f64>() / weight,
            _ => self.logs.x_log_x(weight) - classes.map(|it| self.logs.x_log_x(it)).sum::<f64>(),
        }
    }

    /// The score of the split whose yes branch has these sums, if it qualifies.
    #[inline]
    pub fn score(&self, sums: &[f64]) -> Option<f64> {
        let yes = self.weight_of(sums);
        let no = self.weight - yes;
        if yes.min(no) < self.fewest {
            return None;
        }
        let rest = self.total.iter().zip(sums).map(|(total, sum)| total - sum);
        let score = if self.is_numeric {
            let gaps = sums.iter().zip(rest).skip(1).map(|(sum, rest)| sum / yes - rest / no);
            yes * no / self.weight * gaps.map(|gap| gap * gap).sum::<f64>() / self.impurity
        } else {
            let left = self.impurity(yes, sums.iter().copied()) + self.impurity(no, rest);
            let scale = match self.heuristic {
                Heuristic::GainRatio => self.impurity(self.weight, [yes, no].into_iter()),
                Heuristic::Gain | Heuristic::Gini => self.weight,
            };
            (self.impurity - left) / scale
        };
        (score > LEAST_SCORE).then_some(score)
    }
}
