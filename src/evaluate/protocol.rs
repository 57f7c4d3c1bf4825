//! The choices that make an experiment, and the splits that follow from them.

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

use super::{EvaluationSet, Shard, SplitGroup, TrainTestSplit, dated};
use crate::model::Error;
use crate::task::{ExampleSubset, Task};

pub(super) const USUAL_FOLDS: usize = 10;
/// The most splits in one experiment.
pub(super) const MOST_SPLITS: usize = 100_000;
/// The most splits times examples, each of which takes two bits.
const MOST_PLACES: usize = 2_000_000_000;
/// A learning curve halves its largest size this many times, unless sizes get too small first.
const HALVINGS: usize = 7;
const SMALLEST_SIZE: usize = 10;

/// How learners are tested. The default is ten stratified folds, or ten splits in time for a dated task.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Protocol {
    /// How the examples are split.
    pub resampling: Resampling,
    /// For a dated task, the time after which a label is known, such as `30d`, in place of its own.
    pub horizon: Option<String>,
    /// For a dated task, the moment from which examples are tested, such as `2024-01-31`.
    pub split_at: Option<String>,
    /// Whether a dated task is split at random, so that models learn from the future.
    pub shuffle: bool,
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
    /// Stratified folds, or splits in time.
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
        if let Resampling::Folds { hold_out: Some(kind), .. } = &self.resampling {
            *cases = cases.clone().by_entities(task, kind)?;
        }
        let timeline = cases.timeline_of(&all).cloned();
        let is_in_time = !self.shuffle && !matches!(self.resampling, Resampling::Files(_));
        if let Some(timeline) = timeline.as_ref().filter(|_| is_in_time) {
            return self.design_in_time(timeline, cases, &all, &mut design).map(|()| design);
        }
        if let Some(moment) = &self.split_at {
            let reason = match (&cases.timeline, timeline) {
                (None, _) => "the task has no as-of",
                (_, None) => "all the examples have the same as-of",
                _ => "shuffled or given folds are not in time order",
            };
            return Err(Error::Task(format!("--split-at {moment}: {reason}")));
        }
        let (any, ignoring) =
            (TrainTestSplit::within(&all), timeline.as_ref().map(|_| ", ignoring time"));
        match &self.resampling {
            Resampling::Folds { count, repeats, hold_out } => {
                let count = count.unwrap_or_else(|| USUAL_FOLDS.min(cases.most_folds(&all)));
                check_count(count.clamp(1, examples.max(1)).saturating_mul(*repeats), examples)?;
                let splits =
                    self.seeds(*repeats).map(|seed| cases.dealt(&any, count, seed)).flatten_ok();
                let kind = if hold_out.is_some() { "" } else { "stratified " };
                let mut text = format!("{count} {kind}folds of {examples} examples");
                text.extend(hold_out.iter().map(|kind| format!(", holding out {kind}")));
                text.extend((*repeats > 1).then(|| format!(", {repeats} times")));
                text.extend(ignoring);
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
                let late = timeline.and_then(|it| dated::learns_from_the_future(&it, &splits));
                design.warnings.extend(late);
                let count = splits.len();
                let text = format!("{count} given folds of {examples} examples");
                design.add(splits, count, None, text);
            }
            Resampling::Samples { count, sizes } => {
                let sizes =
                    if sizes.is_empty() { doubling(examples * 4 / 5) } else { sizes.clone() };
                check_count(count.saturating_mul(sizes.len()), examples)?;
                for size in sizes.into_iter().sorted().dedup() {
                    let text = format!(
                        "{count} sample(s) of {size} of the {examples} examples, each tested on the rest"
                    ) + ignoring.unwrap_or_default();
                    design.add(
                        cases.samples(&any, *count, size, self.seed)?,
                        *count,
                        Some(size),
                        text,
                    );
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

    /// One for each repeat. Neighbouring seeds must not share any.
    pub(super) fn seeds(&self, repeats: usize) -> impl Iterator<Item = u64> {
        (0..repeats as u64).map(|it| self.seed.wrapping_add(it << 40))
    }
}

pub(super) fn check_count(splits: usize, examples: usize) -> Result<(), Error> {
    let most = MOST_SPLITS.min(MOST_PLACES / examples.max(1));
    match (1..=most).contains(&splits) {
        true => Ok(()),
        false => Err(Error::Task(format!(
            "that makes {splits} training sets: expected from 1 to {most}"
        ))),
    }
}

pub(super) fn doubling(largest: usize) -> Vec<usize> {
    let half = |size: &usize| Some(size / 2).filter(|&half| half >= SMALLEST_SIZE);
    std::iter::successors(Some(largest), half).take(1 + HALVINGS).collect()
}

impl PlannedSplits {
    pub(super) fn add(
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
