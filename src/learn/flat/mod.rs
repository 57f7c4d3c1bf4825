//! Additive models on a table of features: boosted trees (`boost`), `ridge` and `lasso`.
//!
//! Each is fitted in stages, and validation picks the stage to stop at.

mod bins;
mod boost;
mod dense;
mod lasso;
mod ridge;

use std::collections::BTreeMap;

use indexmap::IndexSet;
use itertools::Itertools;
use rayon::prelude::*;

pub use bins::between;
pub use boost::{BoostSettings, STAGE};
pub use dense::DenseColumn;

use super::additive::{AdditiveModel, EnsembleBuilder};
use super::loss::Loss;
use super::measures::{Feature, FeaturePool};
use crate::engine::Interrupt;
use crate::model::{Ensemble, TestImportance};
use bins::{BinThreshold, BinnedColumn, MOST_BINS};
use lasso::{LassoPath, ThresholdIndicators};
use ridge::{DesignMatrix, RidgePath};

/// The most features in [`FeatureSubset::Few`].
const FEW: usize = 100;
/// A table is sparse if under one value in this many is unusual.
const SPARSE: usize = 7;
/// About the times that a stage of a linear model reads the table.
const PASSES: usize = 30;

/// Some of a pool's features, with their values in bins. Its examples are numbered from 0.
pub struct BinnedTable {
    /// The place of each in the pool. The seeds come first, the simplest first.
    numbers: IndexSet<u32>,
    columns: Vec<BinnedColumn>,
    /// The level of each seed.
    costs: Vec<u8>,
    /// For each feature, the head's variable that it describes, if there is just one.
    subjects: Vec<Option<u32>>,
    examples: usize,
}

/// What one model is fitted to.
#[derive(Default)]
pub struct TableTraining {
    /// The examples.
    pub examples: Vec<u32>,
    /// The pool's features that a search of these examples found telling. It sees no other refinement.
    pub telling: Vec<u32>,
    /// The scores of all examples under a model that was fitted before.
    pub offsets: Vec<f64>,
}

/// A comparison of one feature with a threshold.
#[derive(Clone, Copy)]
pub struct FeatureTest {
    feature: u32,
    cut: BinThreshold,
}

pub type TableModel = AdditiveModel<FeatureTest>;

/// Which features a model sees.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FeatureSubset {
    /// All alike.
    All,
    /// All, but the simple ones most.
    Simple,
    /// Only the simplest.
    Few,
    /// Those of one argument of the head at a time, so that each argument gets a score of its own.
    Apart,
    /// Only those that were found telling.
    Telling,
}

/// A kind of model.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum TableLearner {
    /// Boosted trees. A stage adds [`STAGE`] of them.
    Boost(FeatureSubset, BoostSettings),
    /// A step function of every feature. A stage lightens the penalty.
    Ridge(FeatureSubset),
    /// A weight for a few thresholds. A stage lets in more.
    Lasso,
}

/// A model that is fitted in stages.
pub trait StagedFit: Send {
    /// Fits the next stage, or a part of it if the interrupt is raised.
    fn advance(&mut self, interrupt: &Interrupt);
    /// The scores of every example, whether it is trained on or not.
    fn scores(&self) -> &[f64];
    /// Its trees or weights so far.
    fn size(&self) -> usize;
    /// The model so far.
    fn model(&self) -> TableModel;
}

impl BinnedTable {
    /// A pool's seeds, and some of its other features.
    pub fn new(pool: &FeaturePool<'_>, others: impl Iterator<Item = u32>) -> BinnedTable {
        let pooled = |number: &u32| &pool.features[*number as usize];
        let seeds = (0..pool.seeds as u32).sorted_by_key(|it| pooled(it).level).collect_vec();
        let costs = seeds.iter().map(|it| pooled(it).level).collect();
        let numbers: IndexSet<u32> = seeds.into_iter().chain(others).collect();
        let features = numbers.iter().map(pooled).collect_vec();
        let columns = features.par_iter().map(|it| BinnedColumn::new(&it.column)).collect();
        let subject = |feature: &Feature| {
            let Feature::Proved(feature) = feature else { return Some(0) };
            let vars = feature.goals.iter().flat_map(|goal| goal.vars());
            let mut heads = vars.filter(|&var| (var as usize) < pool.source.target.head.args.len());
            heads.next().filter(|&first| heads.all(|var| var == first))
        };
        let subjects = features.iter().map(|it| subject(&it.feature)).collect();
        BinnedTable { numbers, columns, costs, subjects, examples: pool.examples() }
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Whether few of its values are other than their features' commonest, as with words.
    pub fn is_sparse(&self) -> bool {
        let unusual: usize = self.columns.iter().map(|it| it.others.len()).sum();
        SPARSE * unusual < self.width() * self.examples
    }

    /// Whether several of the head's arguments have features of their own.
    pub fn has_argument_features(&self) -> bool {
        self.groups(FeatureSubset::Apart, &[]).len() > 1
    }

    /// The sets of features that one tree may use together.
    fn groups(&self, subset: FeatureSubset, telling: &[u32]) -> Vec<Vec<u32>> {
        let mut groups = BTreeMap::<u32, Vec<u32>>::new();
        // Features of one cost go together, unless even the simplest are too many.
        let whole = |&cost: &u8| self.costs.partition_point(|&other| other < cost);
        let few = self.costs.get(FEW).map(whole).filter(|&count| count >= FEW / 10).unwrap_or(FEW);
        let seen = match subset {
            FeatureSubset::Telling if !telling.is_empty() => 0,
            FeatureSubset::Few | FeatureSubset::Telling => few,
            _ => usize::MAX,
        };
        let telling = telling.iter().filter_map(|it| self.numbers.get_index_of(it));
        for feature in (0..self.costs.len().min(seen)).chain(telling).unique() {
            let (subject, feature) = (self.subjects[feature], feature as u32);
            if let Some(group) = if subset == FeatureSubset::Apart { subject } else { Some(0) } {
                groups.entry(group).or_default().push(feature);
            }
        }
        groups.into_values().collect()
    }

    /// How much a feature is expected to matter. The more are as simple, the less each does.
    fn chance(&self, feature: u32, subset: FeatureSubset) -> f64 {
        let as_simple = |&own: &u8| self.costs.partition_point(|&cost| cost <= own);
        let as_simple = self.costs.get(feature as usize).map_or(FEW, as_simple);
        if subset == FeatureSubset::Simple { 1.0 / as_simple as f64 } else { 1.0 }
    }

    /// About the values that a learner reads in one stage.
    pub fn stage_work(
        &self,
        learner: TableLearner,
        loss: &Loss<'_>,
        training: &TableTraining,
    ) -> usize {
        let subset = match learner {
            TableLearner::Boost(subset, _) | TableLearner::Ridge(subset) => subset,
            TableLearner::Lasso => FeatureSubset::All,
        };
        let features = self.groups(subset, &training.telling).concat();
        let cells: usize =
            features.iter().map(|&it| self.columns[it as usize].others.len() + MOST_BINS).sum();
        loss.width()
            * match learner {
                TableLearner::Boost(_, settings) => {
                    STAGE
                        * settings.depth
                        * (self.examples
                            + boost::draws(features.len()) * cells / features.len().max(1))
                }
                _ => PASSES * cells,
            }
    }

    /// Gives `work` a series for each set of training examples, with no stage fitted yet.
    pub fn with_fits<T>(
        &self,
        learner: TableLearner,
        loss: &Loss<'_>,
        trainings: &[TableTraining],
        seed: u64,
        work: impl FnOnce(&mut [Box<dyn StagedFit + '_>]) -> T,
    ) -> T {
        let trainings = trainings.iter();
        match learner {
            TableLearner::Boost(subset, settings) => {
                let seeds = (0..).map(|fold| seed.wrapping_add(fold));
                let new =
                    |(training, seed)| boost::booster(self, subset, settings, loss, training, seed);
                work(&mut boxed(trainings.zip(seeds).map(new)))
            }
            TableLearner::Ridge(subset) => {
                let designs = trainings
                    .clone()
                    .map(|it| DesignMatrix::new(self, subset, &it.telling))
                    .collect_vec();
                work(&mut boxed(
                    trainings
                        .zip(&designs)
                        .map(|(it, design)| RidgePath::new(design, loss, &it.examples)),
                ))
            }
            TableLearner::Lasso => {
                let indicators = ThresholdIndicators::new(self);
                let columns = indicators.columns(self);
                work(&mut boxed(
                    trainings.map(|it| LassoPath::new(&indicators, &columns, loss, &it.examples)),
                ))
            }
        }
    }

    /// Fills an empty ensemble with a model's tests as Prolog goals, and ranks those tests.
    pub fn ensemble(
        &self,
        model: &TableModel,
        pool: &FeaturePool<'_>,
        empty: Ensemble,
        loss: &Loss<'_>,
    ) -> (Ensemble, Vec<TestImportance>) {
        let goals = |&FeatureTest { feature, cut }: &FeatureTest, next: &mut u32| {
            let threshold = self.columns[feature as usize].threshold(cut);
            let feature = &pool.features[self.numbers[feature as usize] as usize].feature;
            pool.source.test(feature, cut.side, threshold, false, next)
        };
        let mut builder = EnsembleBuilder::new(loss, empty, &model.base);
        model.trees.iter().for_each(|tree| builder.add(tree, goals));
        builder.finish()
    }
}

fn boxed<'s>(fits: impl Iterator<Item = impl StagedFit + 's>) -> Vec<Box<dyn StagedFit + 's>> {
    fits.map(|it| Box::new(it) as Box<dyn StagedFit>).collect()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::learn::additive::{RegressionNode, RegressionTree};
    use crate::model::Labels;

    /// Each series keeps its scores apart from its trees, and faster.
    #[test]
    fn the_trees_of_a_series_add_up_to_its_scores() {
        let (mut random, all) = (ChaCha8Rng::seed_from_u64(0), Vec::from_iter(0..60));
        let column = |at: usize| {
            let mut value = || {
                if random.random_bool(0.7) {
                    random.random_range(1..3 + at / 2) as f64
                } else {
                    [0.0, f64::NAN][at % 2]
                }
            };
            BinnedColumn::new(
                &DenseColumn::new(&all.iter().map(|_| value()).collect_vec()).unwrap(),
            )
        };
        let columns = (0..14).map(column).collect();
        let table = BinnedTable {
            numbers: (0..14).collect(),
            columns,
            costs: vec![2; 14],
            subjects: vec![None; 14],
            examples: all.len(),
        };
        let values = (0..120).map(|_| random.random_range(0.0..9.0)).collect();
        let labels = Labels::Numbers { width: 2, values };
        let (loss, training) = (
            Loss::plain(&labels),
            [TableTraining { examples: all[..50].to_vec(), ..TableTraining::default() }],
        );
        let settings = BoostSettings { depth: 3, rate: 0.3, ridge: 1.0, has_offsets: false };
        for learner in [
            TableLearner::Boost(FeatureSubset::All, settings),
            TableLearner::Ridge(FeatureSubset::All),
            TableLearner::Lasso,
        ] {
            let (sum, scores) = table.with_fits(learner, &loss, &training, 0, |only| {
                (0..3).for_each(|_| only[0].advance(&Interrupt::default()));
                (only[0].model(), only[0].scores().to_vec())
            });
            let before = loss.base(&training[0].examples).repeat(all.len());
            assert!(
                loss.total(&training[0].examples, &scores)
                    < loss.total(&training[0].examples, &before)
            );
            for (example, scores) in scores.chunks(2).enumerate() {
                let leaf = |tree: &RegressionTree<FeatureTest>| {
                    let mut at = 0;
                    loop {
                        match &tree[at] {
                            RegressionNode::Leaf { values, .. } => return values[1],
                            RegressionNode::Split { test, branches, .. } => {
                                let cover = table.columns[test.feature as usize].cover(test.cut);
                                at = branches[usize::from(!cover.contains(example))];
                            }
                        }
                    }
                };
                let total = sum.base[1] + sum.trees.iter().map(leaf).sum::<f64>();
                assert!((total - scores[1]).abs() < 1e-9, "{learner:?}: {total} and {}", scores[1]);
            }
        }
    }
}
