//! Weighted rules from a table: a sparse linear model on thresholds of its features.

use super::{BinnedTable, FeatureTest, StagedFit, TableModel};
use crate::cover::BitSet;
use crate::engine::Interrupt;
use crate::learn::additive::stump;
use crate::learn::linear::{BinaryFeature, ElasticNet, Penalty};
use crate::learn::loss::Loss;

/// The most thresholds of one feature.
const MOST_CUTS: usize = 8;
/// The most thresholds in all, and the most bits in all their covers.
const MOST_INDICATORS: [usize; 2] = [4000, 10_000_000];
/// Each stage divides the penalty by this.
const FALL: f64 = 1.25;
/// A feature of this cost is penalised twice as much as the simplest.
const DEAR: f64 = 8.0;
/// The ridge that keeps a lasso's weights finite where a test is never wrong.
const LEAST_RIDGE: f64 = 0.1;

/// Tests on the simplest features, each with the examples that pass it.
pub struct ThresholdIndicators {
    tests: Vec<FeatureTest>,
    covers: Vec<BitSet>,
    /// The share of the examples that pass each.
    shares: Vec<f64>,
}

impl ThresholdIndicators {
    pub fn new(table: &BinnedTable) -> ThresholdIndicators {
        let cuts = |feature: u32| {
            table.columns[feature as usize]
                .some_cuts(MOST_CUTS)
                .map(move |cut| FeatureTest { feature, cut })
        };
        let most = MOST_INDICATORS[0].min(MOST_INDICATORS[1] / table.examples);
        let tests: Vec<_> = (0..table.costs.len() as u32).flat_map(cuts).take(most).collect();
        let cover = |it: &FeatureTest| table.columns[it.feature as usize].cover(it.cut);
        let covers: Vec<BitSet> = tests.iter().map(cover).collect();
        let shares = covers.iter().map(|it| it.count() as f64 / table.examples as f64).collect();
        ThresholdIndicators { tests, covers, shares }
    }

    /// The columns, of which the simple ones cost least.
    pub fn columns(&self, table: &BinnedTable) -> Vec<BinaryFeature<'_>> {
        let cost = |feature: u32| 1.0 + f64::from(table.costs[feature as usize]) / DEAR;
        let each = self.tests.iter().zip(&self.covers);
        each.map(|(test, cover)| BinaryFeature { cover, cost: cost(test.feature) }).collect()
    }
}

/// A model under ever lighter penalties.
pub struct LassoPath<'a> {
    indicators: &'a ThresholdIndicators,
    solver: ElasticNet<'a>,
    training: usize,
    penalty: Penalty,
}

impl<'a> LassoPath<'a> {
    pub fn new(
        indicators: &'a ThresholdIndicators,
        columns: &'a [BinaryFeature<'a>],
        loss: &'a Loss<'a>,
        training: &'a [u32],
    ) -> LassoPath<'a> {
        let solver = ElasticNet::new(columns, loss, training);
        let penalty = Penalty { l1: solver.max_l1() / FALL, l2: LEAST_RIDGE };
        LassoPath { indicators, solver, training: training.len(), penalty }
    }
}

impl StagedFit for LassoPath<'_> {
    fn advance(&mut self, interrupt: &Interrupt) {
        self.solver.interrupt = interrupt.clone();
        self.solver.solve(self.penalty);
        self.penalty.l1 /= FALL;
    }

    fn scores(&self) -> &[f64] {
        self.solver.scores()
    }

    fn size(&self) -> usize {
        self.solver.support().len()
    }

    fn model(&self) -> TableModel {
        let rule = |at: usize| {
            let (test, share) = (self.indicators.tests[at], self.indicators.shares[at]);
            let (weights, all) = (self.solver.weights(at), self.training as f64);
            let gain = all * share * (1.0 - share) * weights.iter().map(|it| it * it).sum::<f64>();
            stump(test, gain, weights, (all * share).round(), all)
        };
        let trees = self.solver.support().into_iter().map(rule).collect();
        TableModel { base: self.solver.intercept().to_vec(), trees }
    }
}
