//! The features that have been worked out for some examples.

use std::hash::BuildHasher;
use std::sync::Arc;

use crate::cover::node::{Aggregate, AggregateValues};
use foldhash::HashMap;
use foldhash::fast::FixedState;
use itertools::{Itertools, izip};
use rayon::prelude::*;

use super::refinements::{Refinement, conditioned, extremes, variations};
use super::seeds::{Seed, seeds, words};
use super::source::{Feature, FeatureSource};
use super::space::{SpacePath, paths};
use crate::engine::Interrupt;
use crate::learn::flat::DenseColumn;
use crate::measure::{Measure, MeasureReader, Precision, Summary, Window};

/// The values that are in memory at a time while columns are binned.
const BATCH_VALUES: usize = 1 << 22;
/// What it costs to bin a value, in values read.
const BINNING: usize = 4;
/// A path may have this many tuples for each row of the tables, and any path this many.
const MOST_TUPLES: [usize; 2] = [4, 1_000_000];
/// About what it takes to name the bound in a condition, in nats.
const BOUND_COST: f64 = 1.0;
/// Seeds up to this level are all taken, however many there are.
const PLAIN_LEVEL: u8 = 1;
/// The paths up to this level are searched for telling words.
const WORD_LEVEL: u8 = 2;

/// What a search for features may spend. Work is counted in values read, and never in time.
#[derive(Clone, Copy)]
pub struct Budget {
    /// The most seeds beyond the plainest.
    pub seeds: usize,
    /// The work on seeds.
    pub seed_work: usize,
    /// The most seeds, besides those, that count a rare word.
    pub words: usize,
}

impl Budget {
    /// For a model that uses a few features.
    pub const READABLE: Budget = Budget::of_seeds(500);
    /// For one that uses all.
    pub const BROAD: Budget = Budget { words: 2000, ..Budget::of_seeds(1000) };

    /// That for about this many seeds.
    pub const fn of_seeds(seeds: usize) -> Budget {
        Budget { seeds, seed_work: seeds.saturating_mul(200_000), words: 0 }
    }
}

/// A feature with its column.
pub struct PooledFeature {
    /// What it is.
    pub feature: Feature,
    /// How far-fetched it is, if it is a seed.
    pub level: u8,
    /// What it takes to name it among the others, in nats.
    pub cost: f64,
    /// Its bin on each example.
    pub column: DenseColumn,
}

/// Features on some of a task's examples, which are numbered from 0. No two have the same bins.
pub struct FeaturePool<'s> {
    /// Where they come from.
    pub source: &'s FeatureSource,
    /// The seeds, and then the refinements.
    pub features: Vec<PooledFeature>,
    /// The number of seeds.
    pub seeds: usize,
    examples: Vec<u32>,
    reader: Option<MeasureReader<'s>>,
    paths: Vec<SpacePath>,
    /// That of the seeds which are being added.
    level: u8,
    /// The feature that has each measure's bins, unless they are all the same.
    tried: HashMap<Measure, Option<u32>>,
    by_bins: HashMap<u64, u32>,
    values: HashMap<u32, Arc<[f64]>>,
}

impl<'s> FeaturePool<'s> {
    /// A pool with no features, for the examples with these numbers, which are in order.
    pub fn empty(source: &'s FeatureSource, examples: &[u32]) -> FeaturePool<'s> {
        FeaturePool::within(source, examples, MeasureReader::MOST_TUPLES)
    }

    fn within(source: &'s FeatureSource, examples: &[u32], most_tuples: usize) -> FeaturePool<'s> {
        let reader =
            source.store.as_ref().map(|store| MeasureReader::new(store, examples, most_tuples));
        let paths = source.store.iter().flat_map(|store| paths(store, &source.allowed));
        let paths = paths.filter(|it| it.path.0.len() <= source.most_joins).collect();
        let (features, seeds, tried, by_bins, values) = Default::default();
        FeaturePool {
            source,
            features,
            seeds,
            examples: examples.into(),
            reader,
            paths,
            level: 0,
            tried,
            by_bins,
            values,
        }
    }

    /// A pool of as many seeds as a budget allows. It reads no label.
    pub fn seeded(
        source: &'s FeatureSource,
        examples: &[u32],
        budget: Budget,
        interrupt: &Interrupt,
    ) -> FeaturePool<'s> {
        // The paths that it takes must also fit in memory for the examples that it leaves out.
        let most_tuples = source.store.as_ref().map_or(0, |store| {
            let share = examples.len() as f64 / store.examples.len().max(1) as f64;
            (MOST_TUPLES[0] * store.rows())
                .max(MOST_TUPLES[1])
                .min((share * MeasureReader::MOST_TUPLES as f64 / 2.0) as usize)
        });
        let mut pool = FeaturePool::within(source, examples, most_tuples);
        let proved = &source.proved;
        let binned = |(feature, column): (&Aggregate, &AggregateValues)| {
            let values = column.spread(examples, feature.function.of_nothing()).collect_vec();
            (!interrupt.is_raised()).then(|| DenseColumn::new(&values))?
        };
        let columns: Vec<_> = proved.features.par_iter().zip(&proved.columns).map(binned).collect();
        for (feature, &cost, column) in izip!(&proved.features, &proved.costs, columns) {
            // The user's own rules are as plain as the example's columns.
            pool.level = if source.store.is_some() { cost.saturating_sub(2) / 2 } else { cost };
            pool.admit(Feature::Proved(feature.clone()), 0.0, column);
        }
        pool.add_seeds(budget, interrupt);
        pool.add_words(budget, interrupt);
        let levels = pool.features.iter().map(|it| it.level).sorted().collect_vec();
        for feature in &mut pool.features {
            feature.cost = (levels.partition_point(|&it| it <= feature.level) as f64).ln();
        }
        pool.seeds = pool.features.len();
        pool
    }

    fn add_seeds(&mut self, budget: Budget, interrupt: &Interrupt) {
        let mut waiting = Vec::<Seed>::new();
        for level in 0..=8 {
            self.level = level;
            let is_spent = |pool: &Self| {
                let work = if level <= PLAIN_LEVEL {
                    budget.seed_work.saturating_mul(4)
                } else {
                    budget.seed_work
                };
                pool.work() > work
                    || level > PLAIN_LEVEL && pool.features.len() >= budget.seeds
                    || interrupt.is_raised()
            };
            for at in 0..self.paths.len() {
                let (Some(reader), on, false) = (&self.reader, &self.paths[at], is_spent(self))
                else {
                    return;
                };
                let attributes =
                    on.attributes.iter().filter(|it| on.level + it.level == level).map(Some);
                let attributes = (on.level == level).then_some(None).into_iter().chain(attributes);
                waiting.extend(attributes.flat_map(|it| seeds(reader, on, it)));
                let due = waiting
                    .extract_if(.., |it| it.0 <= level && it.1.summaries()[0].path == on.path);
                for batch in due.map(|it| (it.1, 0.0)).collect_vec().chunks(64) {
                    if !is_spent(self) {
                        self.add(batch.to_vec());
                    }
                }
            }
        }
    }

    /// Each of many words says little, and a linear model of them all says much.
    fn add_words(&mut self, budget: Budget, interrupt: &Interrupt) {
        let (Some(reader), 1..) = (&self.reader, budget.words) else { return };
        let near = self.paths.iter().filter(|it| it.level <= PLAIN_LEVEL);
        let counts = near
            .flat_map(|on| words(reader, on))
            .take(budget.words)
            .map(|it| (it, 0.0))
            .collect_vec();
        let most_work = self.work().saturating_add(budget.seed_work);
        self.level = WORD_LEVEL;
        for batch in counts.chunks(64) {
            if self.work() <= most_work && !interrupt.is_raised() {
                self.add(batch.to_vec());
            }
        }
    }

    /// The number of its examples.
    pub fn examples(&self) -> usize {
        self.examples.len()
    }

    /// The values that have been read for it so far.
    pub fn work(&self) -> usize {
        self.reader.as_ref().map_or(0, MeasureReader::work)
    }

    fn admit(&mut self, feature: Feature, cost: f64, column: Option<DenseColumn>) -> Option<u32> {
        let (column, next) = (column?, self.features.len() as u32);
        let number =
            *self.by_bins.entry(FixedState::default().hash_one(&column.bins)).or_insert(next);
        self.features.extend((number == next).then_some(PooledFeature {
            feature,
            level: self.level,
            cost,
            column,
        }));
        Some(number)
    }

    /// Works out the measures that are new, each with its cost, and gives the features of them all.
    pub fn add(&mut self, measures: Vec<(Measure, f64)>) -> Vec<u32> {
        let new = measures
            .iter()
            .filter(|it| !self.tried.contains_key(&it.0))
            .unique_by(|it| &it.0)
            .collect_vec();
        for batch in new.chunks((BATCH_VALUES / self.examples.len().max(1)).max(8)) {
            let Some(reader) = &self.reader else { break };
            let columns =
                reader.columns(&batch.iter().map(|it| &it.0).collect_vec(), Precision::Quick);
            reader.charge(BINNING * batch.len() * self.examples.len());
            let columns: Vec<_> = columns
                .into_par_iter()
                .with_min_len(1 + 4096 / self.examples.len().max(1))
                .map(|it| DenseColumn::new(&it?))
                .collect();
            for ((measure, cost), column) in batch.iter().zip(columns) {
                let number = self.admit(Feature::Table(measure.clone()), *cost, column);
                self.tried.insert(measure.clone(), number);
            }
        }
        measures.iter().filter_map(|it| self.tried[&it.0]).unique().collect()
    }

    /// A feature's value on each example, or NaN.
    pub fn read(&self, feature: &Feature, precision: Precision) -> Vec<f64> {
        match feature {
            Feature::Table(measure) => {
                let column =
                    self.reader.as_ref().and_then(|it| it.columns(&[measure], precision).pop()?);
                column.unwrap_or_else(|| vec![f64::NAN; self.examples.len()])
            }
            Feature::Proved(aggregate) => {
                let table = &self.source.proved;
                let column = &table.columns
                    [table.features.iter().position(|it| it == aggregate).expect("it was found")];
                column.spread(&self.examples, aggregate.function.of_nothing()).collect()
            }
        }
    }

    /// The same for one of its own features, which is kept for a while.
    pub fn values_of(&mut self, feature: u32) -> Arc<[f64]> {
        if self.values.len() * self.examples.len() > 8 * BATCH_VALUES {
            self.values.clear();
        }
        if !self.values.contains_key(&feature) {
            let values = self.read(&self.features[feature as usize].feature, Precision::Quick);
            self.values.insert(feature, values.into());
        }
        self.values[&feature].clone()
    }

    fn refined(
        &mut self,
        summary: &Summary,
        cost: f64,
        find: impl Fn(&MeasureReader<'_>, &SpacePath) -> Vec<Refinement>,
    ) -> Vec<u32> {
        let on = self.paths.iter().find(|it| it.path == summary.path);
        let found =
            self.reader.as_ref().zip(on).map(|(reader, on)| find(reader, on)).unwrap_or_default();
        // Only the few that do best are refined, so the choice of one says little.
        self.add(
            found
                .into_iter()
                .map(|(measure, choices)| (measure, cost.max(choices) + cost.min(choices) / 2.0))
                .collect(),
        )
    }

    /// The features that differ from a measure in one part. `cost` is that of the measure.
    pub fn vary(&mut self, measure: &Measure, cost: f64) -> Vec<u32> {
        self.refined(measure.summaries()[0], cost, |reader, on| variations(reader, on, measure))
    }

    /// The features in which a threshold can move where a feature's conditions have a fixed bound.
    pub fn free_bounds(&mut self, feature: u32) -> Vec<u32> {
        let PooledFeature { feature, cost, .. } = &self.features[feature as usize];
        let found = feature.measure().map(|it| extremes(it.summaries()[0])).unwrap_or_default();
        // The threshold will be paid for again.
        let cost = (cost - BOUND_COST).max(0.0);
        self.add(found.into_iter().map(|it| (it, cost)).collect())
    }

    /// The features that add to a summary the conditions that some residuals point to.
    pub fn condition(&mut self, summary: &Summary, cost: f64, residuals: &[f64]) -> Vec<u32> {
        self.refined(summary, cost, |reader, on| conditioned(reader, on, summary, residuals, false))
    }

    /// The same for the plain counts of the near paths: with any condition, or only with a word or a key.
    pub fn condition_paths(&mut self, residuals: &[f64], only_words: bool) -> Vec<u32> {
        let near = self
            .paths
            .iter()
            .filter(|it| it.level <= if only_words { WORD_LEVEL } else { PLAIN_LEVEL });
        let counts =
            near.map(|it| Summary::count(it.path.clone(), Window::All, Vec::new())).collect_vec();
        let cost = 2.0 * (counts.len() as f64).ln();
        let each = |count: &Summary| {
            self.refined(count, cost, |reader, on| {
                conditioned(reader, on, count, residuals, only_words)
            })
        };
        counts.iter().flat_map(each).collect()
    }
}
