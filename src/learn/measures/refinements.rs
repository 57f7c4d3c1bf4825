//! The measures that are one step from another, with conditions chosen by a model's residuals.

use itertools::Itertools;

use super::seeds::share;
use super::space::{AttributeKind, SpaceAttribute, SpacePath, windows};
use crate::cover::node::AggregateFn::{Count, Distinct, Max, Mean, Min, Sum};
use crate::learn::flat::between;
use crate::measure::{
    Comparison, Condition, Constraint, Measure, MeasureReader, Reading, Summary, Threshold, Window,
};

/// The most conditions in a summary, and the new ones that are tried at a time.
const MOST_CONDITIONS: usize = 3;
const NEW_CONDITIONS: usize = 3;
/// The attributes that a summary's rows are described by.
const MOST_ATTRIBUTES: usize = 24;
/// The quantiles that a number in a row is compared with, and the values that they are taken from.
const QUANTILES: [f64; 9] = [0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98];
const QUANTILE_SAMPLE: usize = 256;
/// A condition must hold of this many tuples.
const FEWEST_TUPLES: f64 = 5.0;
/// The numbers of latest rows that make windows.
const LAST: [u32; 5] = [1, 3, 5, 10, 20];

/// A measure, and the logarithm of the number that it was picked from.
pub type Refinement = (Measure, f64);

/// The summaries that differ from one in their window, their function or what they sum up.
pub fn variations(
    reader: &MeasureReader<'_>,
    on: &SpacePath,
    measure: &Measure,
) -> Vec<Refinement> {
    let (summary, mut found) = (measure.summaries()[0], Vec::new());
    if on.path.0.is_empty() {
        return Vec::new();
    }
    let is_share = matches!(measure, Measure::Ratio(part, _) if !part.conditions.is_empty() && share(part.clone()) == *measure);
    let whole = |it: Summary| if is_share { share(it) } else { Measure::Of(it) };
    if let Some(clock) = on.path.clock(&reader.store.schema) {
        let all = Summary { window: Window::All, ..summary.clone() };
        let others = windows(reader, &on.path)
            .into_iter()
            .chain(LAST.map(Window::Last))
            .chain([Window::All]);
        // The total of one row is better called its value.
        let function = |window| match summary.function {
            Sum | Mean | Min if window == Window::Last(1) => Max,
            function => function,
        };
        let is_recency = summary.over.as_ref() == Some(&clock);
        found.extend(others.filter(|_| !is_recency).map(|window| {
            whole(Summary { window, function: function(window), ..summary.clone() })
        }));
        found.push(Measure::Of(Summary {
            function: Min,
            over: Some(clock.clone()),
            ..all.clone()
        }));
        if is_recency {
            // The age of the last row but a few says how often rows come.
            let nth = |count| Summary { function: Max, window: Window::Last(count), ..all.clone() };
            found.extend([2, 3, 5, 10].map(|count| Measure::Of(nth(count))));
        } else if summary.window != Window::All && !is_share {
            let trend = if matches!(summary.function, Count | Sum | Distinct) {
                Measure::Ratio
            } else {
                Measure::Difference
            };
            found.push(trend(summary.clone(), all));
        }
    }
    let numbers = on
        .attributes
        .iter()
        .filter(|it| matches!(it.kind, AttributeKind::Amount | AttributeKind::Time));
    let is_filtered = !summary.conditions.is_empty();
    for SpaceAttribute { attribute, kind, .. } in numbers.take(MOST_ATTRIBUTES) {
        let is_summed = summary.over.as_ref() == Some(attribute);
        if !is_summed && !is_filtered {
            continue;
        }
        // A threshold on the greatest or the least takes the place of one in a condition.
        let conditions = summary
            .conditions
            .iter()
            .filter(|it| it.attribute != *attribute)
            .cloned()
            .collect_vec();
        let of = |function| Summary {
            function,
            over: Some(attribute.clone()),
            conditions: conditions.clone(),
            ..summary.clone()
        };
        let functions = match kind {
            _ if summary.window == Window::Last(1) => &[Max][..],
            AttributeKind::Amount => &[Max, Min, Mean, Sum],
            _ => &[Max, Min],
        };
        found.extend(functions.iter().map(|&function| Measure::Of(of(function))));
        found.extend(is_summed.then(|| Measure::Difference(of(Max), of(Min))));
    }
    let count = Summary::count(on.path.clone(), summary.window, summary.conditions.clone());
    found.extend(is_filtered.then(|| share(count.clone())));
    found.push(Measure::Of(count));
    let choices = (found.len() as f64).ln();
    found.into_iter().map(|it| (it, choices)).collect()
}

/// For each bound in a count's conditions, the extreme whose threshold can take its place.
pub fn extremes(count: &Summary) -> Vec<Measure> {
    let extreme = |(at, condition): (usize, &Condition)| {
        let Constraint::Compare(comparison, _) = condition.constraint else { return None };
        let mut conditions = count.conditions.clone();
        let over = Some(conditions.remove(at).attribute);
        let function = if comparison == Comparison::Below { Min } else { Max };
        Some(Measure::Of(Summary { function, over, conditions, ..count.clone() }))
    };
    count.conditions.iter().enumerate().filter_map(extreme).collect()
}

/// The sums of the weights of some tuples, of their squares, and their number.
#[derive(Clone, Copy, Default)]
struct WeightSums([f64; 3]);

impl WeightSums {
    fn add(&mut self, WeightSums(more): WeightSums) {
        self.0.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
    }

    /// The squared z-score of the weights of these tuples against all.
    fn evidence(self, WeightSums([all, _, total]): WeightSums) -> f64 {
        let WeightSums([sum, squares, count]) = self;
        let mean = all / total;
        let spread = (squares - 2.0 * mean * sum + count * mean * mean) * (1.0 - count / total);
        let is_enough = count >= FEWEST_TUPLES && total - count >= FEWEST_TUPLES && spread > 0.0;
        if is_enough { (sum - mean * count).powi(2) / spread } else { 0.0 }
    }
}

/// A summary with each of the conditions that best sort its rows by their examples' residuals.
///
/// With `only_words`, only the categories that have too many values to be seeds are tried.
pub fn conditioned(
    reader: &MeasureReader<'_>,
    on: &SpacePath,
    summary: &Summary,
    residuals: &[f64],
    only_words: bool,
) -> Vec<Refinement> {
    let is_open = |it: &&SpaceAttribute| {
        let is_named = matches!(it.kind, AttributeKind::Category | AttributeKind::Key);
        let is_used =
            summary.conditions.iter().any(|old| old.attribute == it.attribute && is_named);
        // A number of the example's own is compared by the learner, and an age by a window.
        let is_compared = on.path.0.is_empty() || matches!(it.attribute.reading, Reading::Age(_));
        let has_words = || reader.names(&on.path, &it.attribute) > MOST_ATTRIBUTES;
        !is_used && if is_named { !only_words || has_words() } else { !only_words && !is_compared }
    };
    let attributes = on.attributes.iter().filter(is_open).take(MOST_ATTRIBUTES).collect_vec();
    if summary.conditions.len() >= MOST_CONDITIONS || attributes.is_empty() {
        return Vec::new();
    }
    // Between the weights of a count, and those of a share.
    let weights =
        reader.tuple_weights(summary, |example, rows| residuals[example] / (rows as f64).sqrt());
    let (weights, mut found) = (weights.unwrap_or_default(), Vec::new());
    reader.charge(2 * attributes.len() * weights.len());
    attributes.iter().for_each(|it| found.extend(conditions(reader, on, it, &weights)));
    let choices = (attributes.len() as f64).ln();
    let best = found.into_iter().sorted_by(|a, b| (b.0 / 2.0 - b.2).total_cmp(&(a.0 / 2.0 - a.2)));
    let refined = |(_, condition, picked): (f64, Condition, f64)| {
        let conditions = summary.conditions_and(condition);
        let count = Summary::count(on.path.clone(), summary.window, conditions.clone());
        let summed =
            summary.over.as_ref().map(|_| Measure::Of(Summary { conditions, ..summary.clone() }));
        let share = (!on.path.0.is_empty()).then(|| share(count.clone()));
        [Measure::Of(count)]
            .into_iter()
            .chain(share)
            .chain(summed)
            .map(move |it| (it, choices + picked))
    };
    best.take(NEW_CONDITIONS).flat_map(refined).collect()
}

/// The best conditions on an attribute, each with its evidence and the logarithm of its rivals.
fn conditions(
    reader: &MeasureReader<'_>,
    on: &SpacePath,
    SpaceAttribute { attribute, kind, .. }: &SpaceAttribute,
    weights: &[(u32, f64)],
) -> Vec<(f64, Condition, f64)> {
    let Some(column) = reader.attribute(&on.path, attribute) else { return Vec::new() };
    let is_named = matches!(kind, AttributeKind::Category | AttributeKind::Key);
    let value = |&(tuple, _): &(u32, f64)| column.values[tuple as usize];
    let mut cuts = Vec::new();
    if !is_named {
        let sample = weights.iter().step_by(1 + weights.len() / QUANTILE_SAMPLE).map(value);
        let sample = sample.filter(|it| !it.is_nan()).sorted_by(f64::total_cmp).collect_vec();
        let cut = |share: f64| {
            let [low, high] =
                [-0.015, 0.015].map(|it| sample.get(((share + it) * sample.len() as f64) as usize));
            let (&low, &high) = (low?, high?);
            Some(between(
                low,
                if high > low { high } else { *sample.iter().find(|&&it| it > low)? },
            ))
        };
        cuts.extend(QUANTILES.into_iter().filter_map(cut).sorted_by(f64::total_cmp).dedup());
    }
    let size = if is_named { reader.names(&on.path, attribute) } else { cuts.len() + 1 };
    let (mut bins, mut all) = (vec![WeightSums::default(); size], WeightSums::default());
    for tuple in weights {
        let (value, sums) = (value(tuple), WeightSums([tuple.1, tuple.1 * tuple.1, 1.0]));
        all.add(sums);
        if !value.is_nan() {
            bins[if is_named {
                value as usize
            } else {
                cuts.iter().filter(|&&cut| cut <= value).count()
            }]
            .add(sums);
        }
    }
    let rivals = (bins.iter().filter(|it| it.0[2] >= FEWEST_TUPLES).count() as f64).max(1.0).ln();
    let found = |evidence, constraint| {
        (evidence, Condition { attribute: attribute.clone(), constraint }, rivals)
    };
    if is_named {
        let ranked = bins.iter().map(|it| it.evidence(all)).enumerate().filter(|it| it.1 > 0.0);
        let best =
            ranked.k_largest_by(NEW_CONDITIONS, |a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)));
        return best
            .filter_map(|(code, it)| {
                Some(found(it, Constraint::Is(reader.name(&on.path, attribute, code)?)))
            })
            .collect();
    }
    let side = |comparison: Comparison| {
        let passing = |at: usize| {
            if comparison == Comparison::Below { &bins[..=at] } else { &bins[at + 1..] }
        };
        let evidence = |at: usize| {
            let mut sums = WeightSums::default();
            passing(at).iter().for_each(|&it| sums.add(it));
            sums.evidence(all)
        };
        let (evidence, cut) = cuts
            .iter()
            .enumerate()
            .map(|(at, &cut)| (evidence(at), cut))
            .max_by(|a, b| a.0.total_cmp(&b.0))?;
        (evidence > 0.0)
            .then(|| found(evidence, Constraint::Compare(comparison, Threshold::of(cut))))
    };
    [Comparison::AtLeast, Comparison::Below].into_iter().filter_map(side).collect()
}
