//! A comparison with constants, decided for sorted keys a range at a time.

use smallvec::SmallVec;

use super::BitSet;
use super::guard::{Guard, number};
use super::query::QueryCall;
use crate::term::Value;

/// Integers, floats and other terms, in that order. A guard may tell those apart.
const OTHER: u8 = 2;

/// What keys are sorted by: the kind of a value, and then its size.
pub(super) fn rank(value: Value) -> (u8, f64) {
    match number(value) {
        Some(size) if !size.is_nan() => (u8::from(value.term().as_int().is_none()), size),
        _ => (OTHER, 0.0),
    }
}

/// Those of some distinct values, in the order of their [`rank`], for which a step's guard holds.
/// `decide` is given each that the guard cannot decide with its neighbours.
pub(super) fn passing(
    values: &[Value],
    step: &QueryCall,
    guard: &Guard,
    mut decide: impl FnMut(usize) -> bool,
) -> BitSet {
    let before = |bound: (u8, f64)| values.partition_point(|&it| rank(it) < bound);
    let others = before((OTHER, 0.0));
    // The outcome is the same between two cuts. Two zeros may lie at a constant's place.
    let mut cuts: SmallVec<[usize; 16]> =
        smallvec::smallvec![0, before((1, f64::NEG_INFINITY)), others, values.len()];
    let mut cut_at = |constant: Value| match (number(constant), constant.immediate()) {
        (Some(size), _) => {
            let firsts = [0, 1].map(|kind| before((kind, size)));
            cuts.extend(firsts.iter().flat_map(|&first| first..(first + 3).min(others)));
        }
        (None, Some(_)) => {}
        // It may be a wide integer.
        (None, None) => cuts.extend(0..others),
    };
    step.inputs.iter().filter_map(|it| it.constant()).for_each(&mut cut_at);
    guard.each_constant(&mut cut_at);
    cuts.sort_unstable();
    cuts.dedup();
    let (mut holds, mut inputs) = (BitSet::empty(values.len()), Vec::new());
    for (&start, &end) in cuts.iter().zip(&cuts[1..]) {
        step.key(&values[start..=start], &mut inputs);
        match guard.test(&inputs).filter(|_| start < others) {
            Some(true) if end == start + 1 => holds.insert(start),
            Some(true) => holds.unite(&BitSet::range(start..end)),
            Some(false) => {}
            None => (start..end).filter(|&key| decide(key)).for_each(|key| holds.insert(key)),
        }
    }
    holds
}
