//! Moving a threshold from the edge of a bin to the round number where it belongs.

use itertools::Itertools;

use super::shape::{Cut, ValueReader, covered};
use crate::learn::features::Inequality;

/// What it takes to name a number one step finer, in nats. Steps go 100, 50, 10, 5 and so on.
const STEP_COST: f64 = 0.8;

/// A number to the nearest multiple of a power of ten, as its decimal digits would be read.
pub fn rounded(number: f64, power: i32) -> f64 {
    format!("{:.0}e{power}", number / 10f64.powi(power)).parse::<f64>().unwrap_or(number) + 0.0
}

/// A number with no more digits than tell it from others that are this far away.
pub fn rounded_within(number: f64, distance: f64) -> f64 {
    if distance.is_normal() { rounded(number, distance.log10().floor() as i32) } else { number }
}

/// The cuts of a rule, each moved in turn to where the loss on some examples is least.
///
/// `change` is what it adds to an example's loss to be covered.
pub fn tuned(
    cuts: &[Cut],
    examples: &[u32],
    change: &dyn Fn(u32) -> f64,
    read: ValueReader<'_>,
) -> Vec<Cut> {
    let mut cuts = cuts.to_vec();
    for at in 0..cuts.len() {
        let others = [&cuts[..at], &cuts[at + 1..]].concat();
        let (open, values) = (covered(&others, examples, read), read(cuts[at].feature));
        let changes = open
            .into_iter()
            .map(|it| (values[it as usize], change(it)))
            .filter(|it| !it.0.is_nan());
        cuts[at].threshold =
            threshold(changes.collect(), cuts[at].side).unwrap_or(cuts[at].threshold);
    }
    cuts
}

/// The best threshold between some values, each with the change that covering it makes.
fn threshold(mut changes: Vec<(f64, f64)>, side: Inequality) -> Option<f64> {
    changes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let sign = if side == Inequality::Below { 1.0 } else { -1.0 };
    // The loss if the first so many are below the threshold, up to a constant.
    let mut losses = vec![0.0];
    changes.iter().for_each(|it| losses.push(losses[losses.len() - 1] + sign * it.1));
    let is_gap = |&at: &usize| changes[at].0 - changes[at - 1].0 > 1e-9 * changes[at].0.abs();
    let best =
        (1..changes.len()).filter(is_gap).min_by(|&a, &b| losses[a].total_cmp(&losses[b]))?;
    let (low, high) = (changes[best - 1].0, changes[best].0);
    let (least, most) = (changes[0].0, changes[changes.len() - 1].0);
    let coarsest = low.abs().max(high.abs()).log10().ceil() as i32 + 1;
    let steps = (0..32)
        .map(|level| (level, coarsest - (level + 1) / 2, if level % 2 == 1 { 5.0 } else { 1.0 }));
    let mut found = Vec::new();
    for (level, power, multiple) in steps {
        let (step, middle) = (multiple * 10f64.powi(power), low / 2.0 + high / 2.0);
        let near = [f64::floor, f64::ceil].map(|round| rounded(round(middle / step) * step, power));
        for threshold in near.into_iter().filter(|&it| least < it && it <= most) {
            let below = changes.partition_point(|it| it.0 < threshold);
            found.extend(
                is_gap(&below).then(|| (losses[below] + STEP_COST * f64::from(level), threshold)),
            );
        }
        if near.iter().any(|&it| low < it && it <= high) {
            break;
        }
    }
    let best = found.into_iter().sorted_by(|a, b| a.0.total_cmp(&b.0)).next();
    best.map(|it| it.1)
}

#[test]
fn a_round_number_wins_unless_the_examples_are_clearly_against_it() {
    let changes = |limit: f64| {
        (0..400)
            .map(|it| f64::from(it) * 2.43)
            .map(|it| (it, if it >= limit { -1.0 } else { 1.0 }))
            .collect()
    };
    assert_eq!(threshold(changes(403.0), Inequality::AtLeast), Some(400.0));
    assert_eq!(threshold(changes(430.0), Inequality::AtLeast), Some(430.0));
    assert_eq!(
        threshold(vec![(0.0, 2.0), (1.0, -2.0), (3.0, -2.0)], Inequality::AtLeast),
        Some(1.0)
    );
}
