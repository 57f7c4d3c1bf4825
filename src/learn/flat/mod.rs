//! Additive models on a table of features: boosted trees (`boost`) and `linear` models.
//!
//! Each is a series of ever closer fits, of which validation picks one.

mod bins;
mod boost;
mod grow;
mod linear;
mod sum;

use std::collections::BTreeMap;

use rayon::prelude::*;

pub use boost::STAGE;
pub use grow::Shape;
pub use sum::Sum;

use super::features::Table;
use super::loss::Loss;
use crate::cover::node::Aggregate;
use crate::task::language::Target;
use bins::Bins;
use boost::Booster;
use linear::{Indicators, Path};

/// A table with its values in bins. Its examples are numbered from 0.
pub struct Flat {
    features: Vec<Aggregate>,
    columns: Vec<Bins>,
    costs: Vec<u8>,
    /// For each feature, the head's variable that it describes, if there is just one.
    subjects: Vec<Option<u32>>,
    examples: usize,
}

/// Which features a model sees.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum View {
    /// All alike.
    All,
    /// All, but the simple ones most.
    Simple,
    /// Those of one argument of the head at a time, so that each argument gets a score of its own.
    Apart,
}

/// A kind of model.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Recipe {
    /// Boosted trees. A stage adds [`STAGE`] of them.
    Boost(View, Shape),
    /// A weight for every threshold. A stage lightens the penalty.
    Ridge(View),
    /// A weight for a few thresholds. A stage lets in more.
    Lasso,
}

/// A model that is fitted in stages.
pub trait Series: Send {
    /// Fits the next stage.
    fn advance(&mut self);
    /// The scores of every example, whether it is trained on or not.
    fn scores(&self) -> &[f64];
    /// Its trees or weights so far.
    fn size(&self) -> usize;
    /// The model so far.
    fn sum(&self) -> Sum;
}

impl Flat {
    /// The table that was found for these examples.
    pub fn new(table: Table, target: &Target, examples: &[u32]) -> Flat {
        let Table { features, columns, costs, .. } = table;
        let bins = |(column, feature): (_, &Aggregate)| {
            Bins::new(&column, feature.function.of_nothing(), examples)
        };
        let columns = columns.into_par_iter().zip(&features).map(bins).collect();
        let subject = |feature: &Aggregate| {
            let vars = feature.goals.iter().flat_map(|goal| goal.vars());
            let mut heads = vars.filter(|&var| (var as usize) < target.head.args.len());
            heads.next().filter(|&first| heads.all(|var| var == first))
        };
        let subjects = features.iter().map(subject).collect();
        Flat { features, columns, costs, subjects, examples: examples.len() }
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.features.len()
    }

    /// Whether several of the head's arguments have features of their own.
    pub fn has_sides(&self) -> bool {
        self.groups(View::Apart).len() > 1
    }

    /// The sets of features that one tree may use together.
    fn groups(&self, view: View) -> Vec<Vec<u32>> {
        let mut groups = BTreeMap::<u32, Vec<u32>>::new();
        for (feature, &subject) in (0..).zip(&self.subjects) {
            if let Some(group) = if view == View::Apart { subject } else { Some(0) } {
                groups.entry(group).or_default().push(feature);
            }
        }
        groups.into_values().collect()
    }

    /// How much a feature is expected to matter. The more are as simple, the less each does.
    fn chance(&self, feature: u32, view: View) -> f64 {
        let as_simple = self.costs.partition_point(|&cost| cost <= self.costs[feature as usize]);
        if view == View::Simple { 1.0 / as_simple as f64 } else { 1.0 }
    }

    /// Gives `work` a series for each set of training examples, with no stage fitted yet.
    pub fn with_series<T>(
        &self,
        recipe: Recipe,
        (loss, trainings): (&Loss<'_>, &[Vec<u32>]),
        seed: u64,
        work: impl FnOnce(&mut [Box<dyn Series + '_>]) -> T,
    ) -> T {
        let view = match recipe {
            Recipe::Boost(view, shape) => {
                let booster = |(training, seed): (_, u64)| -> Box<dyn Series> {
                    Box::new(Booster::new(self, (view, shape), (loss, training), seed))
                };
                let seeds = (0..).map(|fold| seed.wrapping_add(fold));
                let trainings = trainings.iter().map(Vec::as_slice);
                return work(&mut trainings.zip(seeds).map(booster).collect::<Vec<_>>());
            }
            Recipe::Ridge(view) => view,
            Recipe::Lasso => View::All,
        };
        let (indicators, is_sparse) = (Indicators::new(self, view), recipe == Recipe::Lasso);
        let columns = indicators.columns(self, view, is_sparse);
        let path = |training| -> Box<dyn Series> {
            Box::new(Path::new((&indicators, &columns), is_sparse, (loss, training)))
        };
        work(&mut trainings.iter().map(Vec::as_slice).map(path).collect::<Vec<_>>())
    }
}
