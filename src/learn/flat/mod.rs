//! Additive models on a table of features: boosted trees (`boost`), `ridge` and `lasso`.
//!
//! Each is fitted in stages, and validation picks the stage to stop at.

mod bins;
mod boost;
mod dense;
mod lasso;
mod ridge;

use std::collections::BTreeMap;

use rayon::prelude::*;

pub use bins::between;
pub use boost::{BoostSettings, STAGE};
pub use dense::DenseColumn;

use super::additive::{AdditiveModel, EnsembleBuilder};
use super::features::{self, FeatureTable};
use super::loss::Loss;
use crate::cover::node::Aggregate;
use crate::engine::Interrupt;
use crate::model::{Ensemble, TestImportance};
use crate::task::language::Target;
use bins::{BinThreshold, BinnedColumn};
use lasso::{LassoPath, ThresholdIndicators};
use ridge::{DesignMatrix, RidgePath};

/// The most features in [`FeatureSubset::Few`].
const FEW: usize = 100;

/// A table with its values in bins. Its examples are numbered from 0.
pub struct BinnedTable {
    features: Vec<Aggregate>,
    columns: Vec<BinnedColumn>,
    costs: Vec<u8>,
    /// For each feature, the head's variable that it describes, if there is just one.
    subjects: Vec<Option<u32>>,
    examples: usize,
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
    /// The table that was found for these examples.
    pub fn new(table: FeatureTable, target: &Target, examples: &[u32]) -> BinnedTable {
        let FeatureTable { features, columns, costs, .. } = table;
        let bins = |(column, feature): (_, &Aggregate)| {
            BinnedColumn::new(&column, feature.function.of_nothing(), examples)
        };
        let columns = columns.into_par_iter().zip(&features).map(bins).collect();
        let subject = |feature: &Aggregate| {
            let vars = feature.goals.iter().flat_map(|goal| goal.vars());
            let mut heads = vars.filter(|&var| (var as usize) < target.head.args.len());
            heads.next().filter(|&first| heads.all(|var| var == first))
        };
        let subjects = features.iter().map(subject).collect();
        BinnedTable { features, columns, costs, subjects, examples: examples.len() }
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.features.len()
    }

    /// Whether several of the head's arguments have features of their own.
    pub fn has_argument_features(&self) -> bool {
        self.groups(FeatureSubset::Apart).len() > 1
    }

    /// The sets of features that one tree may use together.
    fn groups(&self, subset: FeatureSubset) -> Vec<Vec<u32>> {
        let mut groups = BTreeMap::<u32, Vec<u32>>::new();
        // Features of one cost go together, unless even the simplest are too many.
        let whole = |&cost: &u8| self.costs.partition_point(|&other| other < cost);
        let few = self.costs.get(FEW).map(whole).filter(|&count| count >= FEW / 10).unwrap_or(FEW);
        let seen = if subset == FeatureSubset::Few { few } else { usize::MAX };
        for (feature, &subject) in (0..).zip(&self.subjects).take(seen) {
            if let Some(group) = if subset == FeatureSubset::Apart { subject } else { Some(0) } {
                groups.entry(group).or_default().push(feature);
            }
        }
        groups.into_values().collect()
    }

    /// How much a feature is expected to matter. The more are as simple, the less each does.
    fn chance(&self, feature: u32, subset: FeatureSubset) -> f64 {
        let as_simple = self.costs.partition_point(|&cost| cost <= self.costs[feature as usize]);
        if subset == FeatureSubset::Simple { 1.0 / as_simple as f64 } else { 1.0 }
    }

    /// Gives `work` a series for each set of training examples, with no stage fitted yet.
    pub fn with_fits<T>(
        &self,
        learner: TableLearner,
        loss: &Loss<'_>,
        trainings: &[Vec<u32>],
        seed: u64,
        work: impl FnOnce(&mut [Box<dyn StagedFit + '_>]) -> T,
    ) -> T {
        let trainings = trainings.iter().map(Vec::as_slice);
        match learner {
            TableLearner::Boost(subset, settings) => {
                let seeds = (0..).map(|fold| seed.wrapping_add(fold));
                let new =
                    |(training, seed)| boost::booster(self, subset, settings, loss, training, seed);
                work(&mut boxed(trainings.zip(seeds).map(new)))
            }
            TableLearner::Ridge(subset) => {
                let design = DesignMatrix::new(self, subset);
                work(&mut boxed(trainings.map(|training| RidgePath::new(&design, loss, training))))
            }
            TableLearner::Lasso => {
                let indicators = ThresholdIndicators::new(self);
                let columns = indicators.columns(self);
                work(&mut boxed(
                    trainings.map(|it| LassoPath::new(&indicators, &columns, loss, it)),
                ))
            }
        }
    }

    /// Fills an empty ensemble with a model's tests as Prolog goals, and ranks those tests.
    pub fn ensemble(
        &self,
        model: &TableModel,
        empty: Ensemble,
        loss: &Loss<'_>,
    ) -> (Ensemble, Vec<TestImportance>) {
        let target = empty.target.clone();
        let goals = |&FeatureTest { feature, cut }: &FeatureTest, next: &mut u32| {
            let threshold = self.columns[feature as usize].threshold(cut);
            features::test(&self.features[feature as usize], cut.side, threshold, &target, next)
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
    use crate::cover::node::{AggregateFn, AggregateValues};
    use crate::cover::{Arg, Literal};
    use crate::learn::additive::{RegressionNode, RegressionTree};
    use crate::model::Labels;
    use crate::task::language::HeadNotation;

    /// Each series keeps its scores apart from its trees, and faster.
    #[test]
    fn the_trees_of_a_series_add_up_to_its_scores() {
        let (mut random, all) = (ChaCha8Rng::seed_from_u64(0), Vec::from_iter(0..60));
        let (head, mut table) = (Literal::builtin("p", [Arg::Var(0)]), FeatureTable::default());
        for (at, function) in
            [AggregateFn::Count, AggregateFn::Max].into_iter().cycle().take(14).enumerate()
        {
            let examples = Vec::from_iter(all.iter().copied().filter(|_| random.random_bool(0.7)));
            let values =
                examples.iter().map(|_| random.random_range(1..2 + at / 2) as f64).collect();
            let feature = Aggregate { function, goals: vec![head.clone()], over: None };
            table.add(feature, AggregateValues { examples, values }, 2, all.len());
        }
        let (predicted, root, variables) = Default::default();
        let target = Target { head, predicted, root, variables, notation: HeadNotation::Bare };
        let table = BinnedTable::new(table, &target, &all);
        let values = (0..120).map(|_| random.random_range(0.0..9.0)).collect();
        let labels = Labels::Numbers { width: 2, values };
        let (loss, training) =
            (Loss { labels: &labels, class_weights: None }, [all[..50].to_vec()]);
        let settings = BoostSettings { depth: 3, rate: 0.3, ridge: 1.0 };
        for learner in [
            TableLearner::Boost(FeatureSubset::All, settings),
            TableLearner::Ridge(FeatureSubset::All),
            TableLearner::Lasso,
        ] {
            let (sum, scores) = table.with_fits(learner, &loss, &training, 0, |only| {
                (0..3).for_each(|_| only[0].advance(&Interrupt::default()));
                (only[0].model(), only[0].scores().to_vec())
            });
            let before = loss.base(&training[0]).repeat(all.len());
            assert!(loss.total(&training[0], &scores) < loss.total(&training[0], &before));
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
