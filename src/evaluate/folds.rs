//! Folds and samples. Each follows from its seed and the order of the examples alone.

use foldhash::HashSet;
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use smallvec::SmallVec;

use super::EvaluationSet;
use super::dated::start_of_latest;
use crate::model::{Error, Labels};
use crate::task::{ExampleSubset, Timeline, TrainTestSplit};

/// Numbers are stratified by this many quantiles.
const QUANTILES: usize = 10;

/// A unit, and the scored examples that belong to it.
type GroupMembers = (usize, SmallVec<[u32; 2]>);

impl EvaluationSet {
    /// The most folds that some examples can be dealt into.
    pub fn most_folds(&self, within: &ExampleSubset) -> usize {
        self.members(within).len()
    }

    /// The timeline, if it puts some examples in an order.
    pub fn timeline_of(&self, within: &ExampleSubset) -> Option<&Timeline> {
        self.timeline.as_deref().filter(|it| it.orders(within))
    }

    /// Stratified folds of some examples. If they have an order in time, there are up to `count`
    /// splits that test their later half, and the last is the latest.
    pub fn folds(
        &self,
        within: &ExampleSubset,
        count: usize,
        seed: u64,
    ) -> Result<Vec<TrainTestSplit>, Error> {
        match self.timeline_of(within) {
            Some(it) => self.splits_from(it, within, start_of_latest(it, within, 0.5)?, count),
            None => self.dealt(&TrainTestSplit::within(within), count, seed),
        }
    }

    /// Stratified folds, which learn from and test on only what `allowed` does.
    ///
    /// Each unit goes to one fold. An example is tested in the fold of each of its units, and is
    /// learnt from in the others.
    pub(super) fn dealt(
        &self,
        allowed: &TrainTestSplit,
        count: usize,
        seed: u64,
    ) -> Result<Vec<TrainTestSplit>, Error> {
        let within = &allowed.test;
        let mut units = self.members(within);
        if !(2..=units.len()).contains(&count) {
            return Err(Error::Task(match units.len() {
                ..2 => "there are too few distinct examples to hold any out".into(),
                most => format!("there cannot be {count} folds: expected from 2 to {most}"),
            }));
        }
        let mut fold_of = vec![usize::MAX; units[units.len() - 1].0 + 1];
        units.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let strata = self.strata(within);
        // Large units go first, so that small ones can even out the folds.
        units.sort_by_key(|(_, its)| (its.len().leading_zeros(), strata[its[0] as usize]));
        let totals = within.iter().filter_map(|example| strata.get(example as usize)).counts();
        let width = totals.keys().max().map_or(0, |&last| last + 1);
        let (mut held, mut sizes) = (vec![0usize; count * width], vec![0usize; count]);
        for (unit, examples) in &units {
            let its = || examples.iter().map(|&example| strata[example as usize]);
            let crowding = |fold: usize| -> f64 {
                its().map(|it| held[fold * width + it] as f64 / totals[&it] as f64).sum()
            };
            let costs = (0..count).map(|fold| (crowding(fold), sizes[fold], fold));
            let (.., fold) =
                costs.reduce(|a, b| if b < a { b } else { a }).expect("there are folds");
            its().for_each(|stratum| held[fold * width + stratum] += 1);
            (sizes[fold], fold_of[*unit]) = (sizes[fold] + examples.len(), fold);
        }
        let split = |fold: usize| {
            let is_in = |&unit: &u32| fold_of.get(unit as usize) == Some(&fold);
            let is_out = |example: u32| self.units[example as usize].iter().any(is_in);
            let test = within.filter(|example| self.is_scored(example) && is_out(example));
            self.split(allowed.train.filter(|example| !is_out(example)), test)
        };
        (0..count).map(split).collect()
    }

    /// Random samples of one size, each tested on the rest of what is `allowed`. If they fit, they do
    /// not overlap.
    pub(super) fn samples(
        &self,
        allowed: &TrainTestSplit,
        count: usize,
        size: usize,
        seed: u64,
    ) -> Result<Vec<TrainTestSplit>, Error> {
        let all = &allowed.train;
        let scored = all.iter().filter(|&it| self.is_scored(it)).count();
        let most = scored.saturating_sub(usize::from(*all == allowed.test));
        if !(1..=most).contains(&size) {
            let reason = format!("a sample cannot have {size} examples: expected from 1 to {most}");
            return Err(Error::Task(reason));
        }
        let (mut units, mut random) = (self.members(all), ChaCha8Rng::seed_from_u64(seed));
        random.set_stream(size as u64);
        let mut left: Vec<u32> = Vec::new();
        let sample = |_| {
            if left.len() < size {
                units.shuffle(&mut random);
                left = units.iter().flat_map(|(_, examples)| examples).copied().collect();
            }
            let drawn = ExampleSubset::from_iter(left.drain(left.len() - size..));
            let units_of = |example: u32| self.units[example as usize].iter();
            let seen: HashSet<&u32> = drawn.iter().flat_map(units_of).collect();
            let is_seen = |example: u32| units_of(example).any(|unit| seen.contains(unit));
            let train = all.filter(|it| drawn.contains(it) || !self.is_scored(it) && is_seen(it));
            self.split(train, allowed.test.filter(|it| self.is_scored(it) && !is_seen(it)))
        };
        (0..count).map(sample).collect()
    }

    /// A split, if both of its sides have examples.
    pub(super) fn split(
        &self,
        train: ExampleSubset,
        test: ExampleSubset,
    ) -> Result<TrainTestSplit, Error> {
        let can_learn = train.iter().next().is_some_and(|first| self.is_scored(first));
        match (can_learn, test.is_empty()) {
            (false, _) => Err(Error::Task("a fold leaves no examples to learn from".into())),
            (_, true) => Err(Error::Task("there are no other examples to test on".into())),
            _ => Ok(TrainTestSplit { train, test }),
        }
    }

    /// In order, the units of the scored examples among some.
    fn members(&self, within: &ExampleSubset) -> Vec<GroupMembers> {
        let count = self.units.iter().flatten().max().map_or(0, |&last| last as usize + 1);
        let mut members = vec![SmallVec::new(); count];
        for example in within.iter().filter(|&example| self.is_scored(example)) {
            self.units[example as usize].iter().for_each(|&it| members[it as usize].push(example));
        }
        members.into_iter().enumerate().filter(|(_, examples)| !examples.is_empty()).collect()
    }

    /// Each scored example's class, or the quantile of its first number among those `within`.
    fn strata(&self, within: &ExampleSubset) -> Vec<usize> {
        let (width, values) = match &self.labels {
            Labels::Classes { of, .. } => return of.clone(),
            Labels::Numbers { width, values } => (width, values),
        };
        let ranked = within.iter().filter(|&it| self.is_scored(it)).map(|it| it as usize);
        let ranked = ranked.sorted_by(|a, b| values[a * width].total_cmp(&values[b * width]));
        let (count, mut strata) = (ranked.len(), vec![0; self.scored()]);
        ranked.enumerate().for_each(|(rank, example)| strata[example] = rank * QUANTILES / count);
        strata
    }
}
