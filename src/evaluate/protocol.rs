//! The choices that make an experiment, and the splits that follow from them.

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

use super::{EvaluationSet, Shard, SplitGroup, TrainTestSplit};
use crate::model::Error;
use crate::task::{ExampleSubset, Task};

const USUAL_FOLDS: usize = 10;
/// The most splits in one experiment.
pub(super) const MOST_SPLITS: usize = 100_000;
/// The most splits times examples, each of which takes two bits.
const MOST_PLACES: usize = 2_000_000_000;
/// A learning curve halves its largest size this many times, unless sizes get too small first.
const HALVINGS: usize = 7;
const SMALLEST_SIZE: usize = 10;

/// How learners are tested. The default is ten stratified folds.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Protocol {
    /// How the examples are split.
    pub resampling: Resampling,
    /// A class to score against all the others.
    pub positive: Option<String>,
    /// What random splits follow from.
    pub seed: u64,
    /// The part of the work to do, if not all.
    pub shard: Option<Shard>,
    /// The time after which the models that are finished are reported.
    pub time_limit: Option<Duration>,
}

/// How examples are split into training and test sets.
#[derive(Clone, PartialEq, Debug)]
pub enum Resampling {
    /// Stratified folds.
    Folds {
        /// How many. Unset, there are ten, or as many as there can be.
        count: Option<usize>,
        /// How many times they are dealt.
        repeats: usize,
        /// The entities to hold out whole: a type, numbers of arguments, `Name/Arity` or `repeats`.
        hold_out: Option<String>,
    },
    /// The folds in `PREFIX1.f`, `PREFIX1.n`, `PREFIX2.f`..., in place of the task's examples.
    Files(PathBuf),
    /// Random samples to learn from, each tested on the rest.
    Samples {
        /// How many of each size.
        count: usize,
        /// Their sizes. With none, sizes double up to four fifths of the examples.
        sizes: Vec<usize>,
    },
}

impl Default for Resampling {
    fn default() -> Resampling {
        Resampling::Folds { count: None, repeats: 1, hold_out: None }
    }
}

/// The splits of an experiment.
pub(super) struct PlannedSplits {
    pub splits: Vec<TrainTestSplit>,
    pub stages: Vec<SplitGroup>,
    pub warnings: Vec<String>,
}

impl Protocol {
    /// Splits some cases, and gives them the units that it holds out.
    ///
    /// `given` has the fold of each example, if files gave them.
    pub(super) fn design(
        &self,
        task: &Task,
        cases: &mut EvaluationSet,
        given: &[u32],
    ) -> Result<PlannedSplits, Error> {
        let (all, examples) = (ExampleSubset::all(task), cases.scored());
        let mut design =
            PlannedSplits { splits: Vec::new(), stages: Vec::new(), warnings: Vec::new() };
        match &self.resampling {
            Resampling::Folds { count, repeats, hold_out } => {
                if let Some(kind) = hold_out {
                    *cases = cases.clone().by_entities(task, kind)?;
                }
                let count = count.unwrap_or_else(|| USUAL_FOLDS.min(cases.most_folds(&all)));
                check_count(count.clamp(1, examples.max(1)).saturating_mul(*repeats), examples)?;
                // Neighbouring seeds must not share repeats.
                let seeds = (0..*repeats as u64).map(|it| self.seed.wrapping_add(it << 40));
                let splits = seeds.map(|seed| cases.folds(&all, count, seed)).flatten_ok();
                let kind = if hold_out.is_some() { "" } else { "stratified " };
                let mut text = format!("{count} {kind}folds of {examples} examples");
                text.extend(hold_out.iter().map(|kind| format!(", holding out {kind}")));
                text.extend((*repeats > 1).then(|| format!(", {repeats} times")));
                design.add(splits.try_collect()?, count, None, text);
            }
            Resampling::Files(_) => {
                let (splits, repeated) = cases.by_folds(task, given)?;
                design.warnings.extend((repeated > 0).then(|| {
                    format!(
                        "{repeated} example(s) are in several folds; \
                         a fold that tests one does not learn from its copies"
                    )
                }));
                let count = splits.len();
                let text = format!("{count} given folds of {examples} examples");
                design.add(splits, count, None, text);
            }
            Resampling::Samples { count, sizes } => {
                let sizes = if sizes.is_empty() { doubling(examples) } else { sizes.clone() };
                check_count(count.saturating_mul(sizes.len()), examples)?;
                for size in sizes.into_iter().sorted().dedup() {
                    let text = format!(
                        "{count} sample(s) of {size} of the {examples} examples, each tested on the rest"
                    );
                    design.add(cases.samples(*count, size, self.seed)?, *count, Some(size), text);
                }
            }
        }
        let last = &design.stages[design.stages.len() - 1];
        let round = &design.splits[last.splits.start..][..last.round];
        let is_held_out = matches!(self.resampling, Resampling::Folds { hold_out: Some(_), .. });
        if design.warnings.is_empty() && !is_held_out {
            design.warnings.extend(cases.shared_entities(task, &round[0]));
        }
        design.warnings.extend(cases.repeats(task, round));
        Ok(design)
    }
}

fn check_count(splits: usize, examples: usize) -> Result<(), Error> {
    let most = MOST_SPLITS.min(MOST_PLACES / examples.max(1));
    match (1..=most).contains(&splits) {
        true => Ok(()),
        false => Err(Error::Task(format!(
            "that makes {splits} training sets: expected from 1 to {most}"
        ))),
    }
}

fn doubling(examples: usize) -> Vec<usize> {
    let half = |size: &usize| Some(size / 2).filter(|&half| half >= SMALLEST_SIZE);
    std::iter::successors(Some(examples * 4 / 5), half).take(1 + HALVINGS).collect()
}

impl PlannedSplits {
    fn add(
        &mut self,
        splits: Vec<TrainTestSplit>,
        round: usize,
        size: Option<usize>,
        description: String,
    ) {
        let trained: usize = splits.iter().map(|split| split.train.len()).sum();
        let tested: usize = splits.iter().map(|split| split.test.len()).sum();
        let distinct =
            ExampleSubset::from_iter(splits.iter().flat_map(|split| split.train.iter())).len();
        let overlap = (distinct < trained).then(|| tested as f64 / trained as f64);
        let numbers = self.splits.len()..self.splits.len() + splits.len();
        self.splits.extend(splits);
        self.stages.push(SplitGroup { description, size, splits: numbers, round, overlap });
    }
}
