//! Linear models on thresholds of a table's features: ridge for accuracy, lasso for reading.

use super::bins::Cut;
use super::sum::{Fork, Sum, Twig};
use super::{Flat, Series, View};
use crate::cover::bits;
use crate::learn::linear::{Column, Penalty, Solver};
use crate::learn::loss::Loss;

/// The most thresholds of one feature.
const MOST_CUTS: usize = 8;
/// The most thresholds in all, and the most bits in all their covers.
const MOST_INDICATORS: [usize; 2] = [4000, 10_000_000];
/// Each stage divides the penalty by this: of a ridge, and of a lasso.
const FALL: [f64; 2] = [3.0, 1.25];
/// The ridge that keeps a lasso's weights finite where a test is never wrong.
const LEAST_RIDGE: f64 = 0.1;

/// Tests on the simplest features, each with the examples that pass it.
pub struct Indicators {
    tests: Vec<(u32, Cut)>,
    covers: Vec<Vec<u64>>,
    /// The share of the examples that pass each.
    shares: Vec<f64>,
}

impl Indicators {
    pub fn new(flat: &Flat, view: View) -> Indicators {
        let mut features = flat.groups(view).concat();
        features.sort_unstable();
        let cuts = |feature: u32| {
            flat.columns[feature as usize].some_cuts(MOST_CUTS).map(move |cut| (feature, cut))
        };
        let most = MOST_INDICATORS[0].min(MOST_INDICATORS[1] / flat.examples);
        let tests: Vec<_> = features.into_iter().flat_map(cuts).take(most).collect();
        let cover = |&(feature, cut): &(u32, Cut)| flat.columns[feature as usize].cover(cut);
        let covers: Vec<Vec<u64>> = tests.iter().map(cover).collect();
        let shares =
            covers.iter().map(|it| bits::count(it) as f64 / flat.examples as f64).collect();
        Indicators { tests, covers, shares }
    }

    /// The columns for a ridge, which spares rare tests, or a lasso, which spares short ones.
    pub fn columns(&self, flat: &Flat, view: View, is_sparse: bool) -> Vec<Column<'_>> {
        let column = |at: usize| {
            let (feature, share) = (self.tests[at].0, self.shares[at]);
            let cost = match is_sparse {
                true => 1.0 + f64::from(flat.costs[feature as usize]) / 8.0,
                false => (share * (1.0 - share)).sqrt() / flat.chance(feature, view),
            };
            Column { cover: &self.covers[at], cost }
        };
        (0..self.tests.len()).map(column).collect()
    }
}

/// A model under ever lighter penalties.
pub struct Path<'a> {
    indicators: &'a Indicators,
    solver: Solver<'a>,
    training: usize,
    penalty: Penalty,
}

impl<'a> Path<'a> {
    pub fn new(
        (indicators, columns): (&'a Indicators, &'a [Column<'a>]),
        is_sparse: bool,
        (loss, training): (&'a Loss<'a>, &'a [u32]),
    ) -> Path<'a> {
        let solver = Solver::new(columns, loss, training);
        // Under this ridge, the scores of the examples are expected to vary by about 1.
        let variance = |(share, column): (&f64, &Column<'_>)| share * (1.0 - share) / column.cost;
        let l2 = indicators.shares.iter().zip(columns).map(variance).sum();
        let penalty = match is_sparse {
            true => Penalty { l1: solver.steepest() / FALL[1], l2: LEAST_RIDGE },
            false => Penalty { l1: 0.0, l2 },
        };
        Path { indicators, solver, training: training.len(), penalty }
    }
}

impl Series for Path<'_> {
    fn advance(&mut self) {
        self.solver.solve(self.penalty);
        match &mut self.penalty {
            Penalty { l1: 0.0, l2 } => *l2 /= FALL[0],
            Penalty { l1, .. } => *l1 /= FALL[1],
        }
    }

    fn scores(&self) -> &[f64] {
        self.solver.scores()
    }

    fn size(&self) -> usize {
        self.solver.support().len()
    }

    fn sum(&self) -> Sum {
        let stump = |at: usize| {
            let ((feature, cut), share) = (self.indicators.tests[at], self.indicators.shares[at]);
            let (weights, all) = (self.solver.weights(at), self.training as f64);
            let gain = all * share * (1.0 - share) * weights.iter().map(|it| it * it).sum::<f64>();
            let (passed, nothing) = ((all * share).round(), vec![0.0; weights.len()]);
            let fork = Some(Fork { feature, cut, gain, branches: [1, 2] });
            vec![
                Twig { weight: all, values: nothing.clone(), fork },
                Twig { weight: passed, values: weights, fork: None },
                Twig { weight: all - passed, values: nothing, fork: None },
            ]
        };
        let trees = self.solver.support().into_iter().map(stump).collect();
        Sum { base: self.solver.intercept().to_vec(), trees }
    }
}
