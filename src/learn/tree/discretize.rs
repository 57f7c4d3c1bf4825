//! Thresholds for a number, found once before a tree is grown.
//!
//! An example with several values shares its weight among them. Each threshold lies halfway
//! between two neighbouring values.

use std::ops::Range;

use super::BiasProver;
use crate::cover::ProofResult;
use crate::learn::entropy::label_bits;
use crate::model::Labels;
use crate::task::Settings;
use crate::task::language::DiscretizedVariable;
use crate::task::settings::Discretize;
use crate::term::{Value, View};

/// One value of one example.
struct WeightedValue {
    value: f64,
    class: usize,
    weight: f64,
}

pub fn thresholds(
    oracle: &mut BiasProver,
    declared: &DiscretizedVariable,
    settings: &Settings,
    labels: &Labels,
    examples: &[u32],
) -> ProofResult<Vec<f64>> {
    let (source, mut points) = (&declared.source, Vec::new());
    let examples: Vec<Option<u32>> =
        if source.is_keyed { examples.iter().copied().map(Some).collect() } else { vec![None] };
    for example in examples {
        let answers = oracle.solve(source, example, usize::MAX)?;
        let values: Vec<f64> = answers.into_iter().flatten().filter_map(number).collect();
        let weight = 1.0 / values.len() as f64;
        let class = match (labels, example) {
            (Labels::Classes { of, .. }, Some(example)) => of[example as usize],
            _ => 0,
        };
        points.extend(values.into_iter().map(|value| WeightedValue { value, class, weight }));
    }
    points.sort_by(|a, b| a.value.total_cmp(&b.value));
    let most = declared.bounds.unwrap_or(settings.tree.discretization).min(points.len());
    let mut cuts = match (labels, settings.tree.discretize) {
        (Labels::Classes { names, .. }, Discretize::Entropy) if source.is_keyed => {
            by_entropy(&points, names.len(), most)
        }
        _ => by_frequency(&points, most),
    };
    cuts.sort_unstable();
    Ok(cuts.into_iter().map(|cut| midpoint(points[cut - 1].value, points[cut].value)).collect())
}

/// The middle of a gap, without the rounding error that makes 6.699999999999999 of 6.7.
fn midpoint(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    format!("{middle:.14e}").parse().ok().filter(|&it| low < it && it < high).unwrap_or(middle)
}

fn number(value: Value) -> Option<f64> {
    match value.term().view() {
        View::Int(int) => Some(int as f64),
        View::Float(float) => float.is_finite().then_some(float),
        _ => None,
    }
}

/// For each share of the weight, the nearest place between two values.
fn by_frequency(points: &[WeightedValue], most: usize) -> Vec<usize> {
    let (mut below, mut places) = (0.0, Vec::new());
    for (at, point) in points.iter().enumerate() {
        places.extend((at > 0 && points[at - 1].value < point.value).then_some((at, below)));
        below += point.weight;
    }
    let nearest = |cut: usize| {
        let wanted = below * cut as f64 / (most + 1) as f64;
        let after = places.partition_point(|place| place.1 < wanted);
        let around = places.iter().skip(after.saturating_sub(1)).take(2);
        around.min_by(|a, b| (a.1 - wanted).abs().total_cmp(&(b.1 - wanted).abs())).map(|it| it.0)
    };
    let mut cuts: Vec<usize> = (1..=most).filter_map(nearest).collect();
    cuts.dedup();
    cuts
}

/// Cuts the interval where that lowers the entropy most, again and again (Fayyad and Irani 1993).
fn by_entropy(points: &[WeightedValue], classes: usize, most: usize) -> Vec<usize> {
    let best = |range: Range<usize>| best_cut(points, range.clone(), classes).map(|it| (it, range));
    let (mut cuts, mut intervals) = (Vec::new(), Vec::from_iter(best(0..points.len())));
    while cuts.len() < most {
        let gain = |at: usize| intervals[at].0.0;
        let Some(at) = (0..intervals.len()).min_by(|&a, &b| f64::total_cmp(&gain(b), &gain(a)))
        else {
            break;
        };
        let ((_, cut), range) = intervals.remove(at);
        cuts.push(cut);
        intervals.extend([range.start..cut, cut..range.end].into_iter().filter_map(best));
    }
    cuts
}

/// The greatest fall in weighted entropy within an interval, and where it is.
fn best_cut(points: &[WeightedValue], range: Range<usize>, classes: usize) -> Option<(f64, usize)> {
    let (mut below, mut above) = (vec![0.0; classes], vec![0.0; classes]);
    points[range.clone()].iter().for_each(|point| above[point.class] += point.weight);
    let (whole, mut best) = (label_bits(&above), None);
    for at in range.start + 1..range.end {
        let last = &points[at - 1];
        below[last.class] += last.weight;
        above[last.class] -= last.weight;
        let gain = whole - label_bits(&below) - label_bits(&above);
        if last.value < points[at].value && gain > best.map_or(0.0, |(best, _)| best) + 1e-9 {
            best = Some((gain, at));
        }
    }
    best
}
