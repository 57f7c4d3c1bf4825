//! The splits of a dated task, which learn from the past and test on what came later.

use itertools::Itertools;

use super::protocol::{PlannedSplits, USUAL_FOLDS, check_count, doubling};
use super::{EvaluationSet, Protocol, Resampling, TrainTestSplit};
use crate::model::Error;
use crate::task::{ExampleSubset, Timeline};

/// The share of the examples that samples are tested on.
const TESTED_BY_SAMPLES: f64 = 0.2;

/// The as-of from which about a share of some examples are left to test on.
pub(super) fn start_of_latest(
    timeline: &Timeline,
    within: &ExampleSubset,
    share: f64,
) -> Result<f64, Error> {
    timeline.start_of_latest(within, share).ok_or_else(|| {
        Error::Task(format!(
            "the as-ofs run {}, so a horizon of {} leaves no examples to learn from; \
             give a shorter --horizon",
            span(timeline, within),
            timeline.horizon_text()
        ))
    })
}

/// The first and the last as-of of some examples.
fn span(timeline: &Timeline, examples: &ExampleSubset) -> String {
    match timeline.sorted(examples)[..] {
        [first, .., last] if first < last => {
            format!("from {} to {}", timeline.text(first), timeline.text(last))
        }
        [only, ..] => format!("at {}", timeline.text(only)),
        [] => "at no time".into(),
    }
}

/// What some splits test, and the gap that they leave.
fn tested(timeline: &Timeline, splits: &[TrainTestSplit]) -> String {
    let tested = ExampleSubset::from_iter(splits.iter().flat_map(|split| split.test.iter()));
    let gap =
        (timeline.horizon > 0.0).then(|| format!(", after a gap of {}", timeline.horizon_text()));
    format!("tested on the {} {}{}", tested.len(), span(timeline, &tested), gap.unwrap_or_default())
}

/// A warning, if splits that were given learn from labels that were not known in time.
pub(super) fn learns_from_the_future(
    timeline: &Timeline,
    splits: &[TrainTestSplit],
) -> Option<String> {
    let is_late = |split: &&TrainTestSplit| {
        let (train, test) = (timeline.sorted(&split.train), timeline.sorted(&split.test));
        train
            .last()
            .zip(test.first())
            .is_some_and(|(&last, &first)| !timeline.is_known(last, first))
    };
    let count = splits.iter().filter(is_late).count();
    (count > 0).then(|| {
        format!(
            "the task is dated, and {count} of the given folds learn from labels that were not known \
             when their test examples were due. For the accuracy on later examples, leave out --fold-files"
        )
    })
}

impl Protocol {
    /// The moment from which examples are tested.
    fn start(&self, timeline: &Timeline, all: &ExampleSubset, share: f64) -> Result<f64, Error> {
        let Some(text) = &self.split_at else { return start_of_latest(timeline, all, share) };
        let fault = |what: &str| Error::Task(format!("--split-at {text}: {what}"));
        let (start, times) = (timeline.parse(text).map_err(fault)?, timeline.sorted(all));
        let lacking = match times[..] {
            [first, ..] if !timeline.is_known(first, start) => "learn from",
            [.., last] if last >= start => return Ok(start),
            _ => "test on",
        };
        let span = span(timeline, all);
        Err(fault(&format!("that leaves no examples to {lacking}, as the as-ofs run {span}")))
    }

    /// Adds the splits of a task whose examples have an order in time.
    pub(super) fn design_in_time(
        &self,
        timeline: &Timeline,
        cases: &EvaluationSet,
        all: &ExampleSubset,
        design: &mut PlannedSplits,
    ) -> Result<(), Error> {
        let examples = cases.scored();
        match &self.resampling {
            Resampling::Folds { count, repeats: 1, hold_out: None } => {
                let count = count.unwrap_or(if self.split_at.is_some() { 1 } else { USUAL_FOLDS });
                check_count(count.min(examples), examples)?;
                let splits =
                    cases.splits_from(timeline, all, self.start(timeline, all, 0.5)?, count)?;
                let (count, tested) = (splits.len(), tested(timeline, &splits));
                let noun = if count == 1 { "split" } else { "splits" };
                let text = format!("{count} {noun} in time of {examples} examples, {tested}");
                design.add(splits, count, None, text);
            }
            Resampling::Folds { hold_out: None, .. } => {
                let fault = "a dated task is split in time, which is the same every time; \
                    leave out --repeats, or add --shuffle to ignore time";
                return Err(Error::Task(fault.into()));
            }
            Resampling::Folds { count, repeats, hold_out: Some(kind) } => {
                let start = self.start(timeline, all, 0.5)?;
                let whole = cases.splits_from(timeline, all, start, 1)?.swap_remove(0);
                let count = count.unwrap_or_else(|| USUAL_FOLDS.min(cases.most_folds(&whole.test)));
                check_count(count.clamp(1, examples).saturating_mul(*repeats), examples)?;
                let folds = self.seeds(*repeats).map(|seed| cases.dealt(&whole, count, seed));
                let splits: Vec<_> = folds.flatten_ok().try_collect()?;
                let mut text = format!("{count} folds of {examples} examples, holding out {kind}");
                text.extend((*repeats > 1).then(|| format!(", {repeats} times")));
                design.add(splits, count, None, format!("{text}, {}", tested(timeline, &[whole])));
            }
            Resampling::Samples { count, sizes } => {
                let start = self.start(timeline, all, TESTED_BY_SAMPLES)?;
                let whole = cases.splits_from(timeline, all, start, 1)?;
                let (earlier, tested) = (whole[0].train.len(), tested(timeline, &whole));
                let sizes = if sizes.is_empty() { doubling(earlier) } else { sizes.clone() };
                check_count(count.saturating_mul(sizes.len()), examples)?;
                for size in sizes.into_iter().sorted().dedup() {
                    let text = format!(
                        "{count} sample(s) of {size} of the {earlier} earlier examples, each {tested}"
                    );
                    let splits = cases.samples(&whole[0], *count, size, self.seed)?;
                    design.add(splits, *count, Some(size), text);
                }
            }
            Resampling::Files(_) => unreachable!("given folds are taken as they are"),
        }
        let undated = timeline.as_ofs.iter().filter(|it| it.is_nan()).count();
        design.warnings.extend((undated > 0).then(|| {
            format!(
                "{undated} example(s) have no as-of, so they are neither learnt from nor tested"
            )
        }));
        Ok(())
    }
}

impl EvaluationSet {
    /// [`Timeline::splits_from`], if each has examples on both sides.
    pub(super) fn splits_from(
        &self,
        timeline: &Timeline,
        within: &ExampleSubset,
        start: f64,
        count: usize,
    ) -> Result<Vec<TrainTestSplit>, Error> {
        if count == 0 {
            return Err(Error::Task("there cannot be 0 folds: expected 1 or more".into()));
        }
        let scored =
            |it: TrainTestSplit| self.split(it.train, it.test.filter(|it| self.is_scored(it)));
        timeline.splits_from(within, start, count).into_iter().map(scored).collect()
    }
}
