//! The covers of a refinement for every constant in one of its places, from one pass.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;

use super::column::{number, order};
use super::comparison::{Comparison, ValueKinds};
use super::profile::{CountedValue, ValueProfile};
use super::{Goals, TestCounter};
use crate::cover::{Arg, Literal, ProofResult};
use crate::engine::Stop;
use crate::term::Value;

/// Constants, in the order that they are to be tried.
#[derive(Debug)]
pub struct ConstantList {
    pub(super) values: IndexSet<Value, RandomState>,
    /// The numbers among them, ascending.
    numbers: Vec<Threshold>,
    pub(super) kinds: ValueKinds,
}

#[derive(Clone, Copy, Debug)]
struct Threshold {
    size: f64,
    rank: usize,
}

impl ConstantList {
    /// The list of these, without repeats.
    pub fn new(values: &[Value]) -> ConstantList {
        let (kinds, values) =
            (ValueKinds::of(values), values.iter().copied().collect::<IndexSet<_, RandomState>>());
        let mut numbers: Vec<Threshold> = thresholds(values.iter().copied().enumerate()).collect();
        numbers.sort_by(|a, b| order(values[a.rank], values[b.rank]));
        ConstantList { values, numbers, kinds }
    }

    /// The constants.
    pub fn iter(&self) -> impl Iterator<Item = Value> {
        self.values.iter().copied()
    }

    /// Whether a constant is one of them.
    pub fn contains(&self, value: Value) -> bool {
        self.values.contains(&value)
    }

    /// The numbers among them, ascending, each after its size.
    pub(super) fn ascending(&self) -> Vec<(f64, Value)> {
        self.numbers.iter().map(|it| (it.size, self.values[it.rank])).collect()
    }
}

fn thresholds(
    values: impl DoubleEndedIterator<Item = (usize, Value)>,
) -> impl DoubleEndedIterator<Item = Threshold> {
    values.filter_map(|(rank, value)| Some(Threshold { size: number(value)?, rank }))
}

/// The constants for a place.
#[derive(Clone, Debug)]
pub enum ConstantSource {
    /// These.
    Listed(Arc<ConstantList>),
    /// The values that the place takes at the node, or those that it is compared with.
    Observed,
}

impl ConstantSource {
    pub(super) fn list(&self) -> Option<&ConstantList> {
        if let ConstantSource::Listed(list) = self { Some(list) } else { None }
    }
}

/// A function of a constant, its place among the others, and the sums over the examples covered.
pub trait SweepVisitor: FnMut(Value, usize, &[f64]) {}

impl<F: FnMut(Value, usize, &[f64])> SweepVisitor for F {}

impl TestCounter<'_> {
    /// Counts `goals` with each constant in place of the variable `slot`.
    ///
    /// A constant may be left out if it covers nothing, or the same as an earlier one.
    pub fn sweep(
        &mut self,
        goals: &[Arc<Literal>],
        slot: u32,
        constants: &ConstantSource,
        mut visit: impl SweepVisitor,
    ) -> ProofResult<()> {
        if self.sweep_column(goals, slot, constants, &mut visit)? {
            return Ok(());
        }
        for (rank, constant) in self.constants(goals, slot, constants)?.into_iter().enumerate() {
            self.count(&Literal::fill_all(goals, slot, constant), |sums| {
                visit(constant, rank, sums)
            })?;
        }
        Ok(())
    }

    /// Every constant for the variable `slot` of `goals`, in order.
    pub fn constants(
        &mut self,
        goals: &[Arc<Literal>],
        slot: u32,
        constants: &ConstantSource,
    ) -> ProofResult<Vec<Value>> {
        if let ConstantSource::Listed(list) = constants {
            return Ok(list.iter().collect());
        }
        let at = position(goals, slot);
        let values = match self.compared(&goals[..=at], slot) {
            Some(var) => self.values(&goals[..at], &[var])?,
            None => self.values(&goals[..=at], &[slot]).or_else(|fault| {
                // A test that cannot make up its own constant is given those of its input.
                let input = goals[at].vars().filter(|&var| self.is_bound(&goals[..at], var)).last();
                match (input, &fault.stop) {
                    (Some(var), Stop::Thrown(_)) => self.values(&goals[..at], &[var]),
                    _ => Err(fault),
                }
            })?,
        };
        Ok(values.concat())
    }

    fn is_bound(&self, goals: &[Arc<Literal>], var: u32) -> bool {
        self.bindings.binds(var) || goals.iter().any(|goal| goal.vars().any(|known| known == var))
    }

    /// The variable that the last goal compares with `slot`, if that is all that it does.
    fn compared(&mut self, goals: &[Arc<Literal>], slot: u32) -> Option<u32> {
        let (last, first) = goals.split_last()?;
        let &[Arg::Var(a), Arg::Var(b)] = &last.args[..] else { return None };
        let var = if a == slot { b } else { a };
        let is_test = (a == slot || b == slot) && self.is_bound(first, var);
        (is_test && self.reader.only_compares(last.template)).then_some(var)
    }

    /// Some goals and a variable whose column tells what `goals` cover with any constant in `slot`.
    pub(super) fn deciding_column<'g>(
        &mut self,
        goals: &'g [Arc<Literal>],
        slot: u32,
    ) -> Option<(&'g [Arc<Literal>], u32)> {
        goals.iter().flat_map(|goal| goal.vars()).filter(|&var| var == slot).exactly_one().ok()?;
        match self.compared(goals, slot) {
            Some(var) => Some((&goals[..goals.len() - 1], var)),
            None => self.reader.is_tabular(&goals[position(goals, slot)]).then_some((goals, slot)),
        }
    }

    /// Gives false, having shown nothing, if no column tells the covers.
    fn sweep_column(
        &mut self,
        goals: &[Arc<Literal>],
        slot: u32,
        constants: &ConstantSource,
        visit: &mut impl SweepVisitor,
    ) -> ProofResult<bool> {
        let Some((first, var)) = self.deciding_column(goals, slot) else { return Ok(false) };
        let Some(each) = self.profile(first, Some((var, CountedValue::Each)))? else {
            return Ok(false);
        };
        let comparison =
            self.reader.comparison(goals.get(first.len()), slot, each.kinds, constants);
        let Some(comparison) = comparison else { return Ok(false) };
        let reading = match comparison {
            Comparison::Identical => {
                self.identical(&each, constants, visit);
                return Ok(true);
            }
            Comparison::Equal => return Ok(self.equal(&each, constants, visit)),
            Comparison::Below | Comparison::AtMost => CountedValue::Least,
            Comparison::Above | Comparison::AtLeast => CountedValue::Greatest,
        };
        let Some(extremes) = self.profile(first, Some((var, reading)))? else {
            return Ok(false);
        };
        let (rows, width) = (extremes.rows(self.amounts.width), self.amounts.width);
        let bounds: Cow<'_, [Threshold]> = match constants {
            ConstantSource::Listed(list) => (&list.numbers).into(),
            ConstantSource::Observed => {
                thresholds(each.values.iter().copied().enumerate()).collect()
            }
        };
        let show = |rank: usize, sums: &[f64]| match constants {
            ConstantSource::Listed(list) => visit(list.values[rank], rank, sums),
            ConstantSource::Observed => visit(each.values[rank], rank, sums),
        };
        match reading {
            CountedValue::Least => accumulate(comparison, rows, bounds.iter(), width, show),
            _ => accumulate(comparison, rows.rev(), bounds.iter().rev(), width, show),
        }
        Ok(true)
    }

    fn identical(
        &self,
        each: &ValueProfile,
        constants: &ConstantSource,
        visit: &mut impl SweepVisitor,
    ) {
        for (at, (value, sums)) in each.rows(self.amounts.width).enumerate() {
            let rank = constants.list().map_or(Some(at), |list| list.values.get_index_of(&value));
            rank.into_iter().for_each(|rank| visit(value, rank, sums));
        }
    }

    /// Gives false if the column has both `1` and `1.0`, which one example may be counted under.
    fn equal(
        &self,
        each: &ValueProfile,
        constants: &ConstantSource,
        visit: &mut impl SweepVisitor,
    ) -> bool {
        let sizes = || each.values.iter().map_while(|&value| number(value));
        if sizes().zip(sizes().skip(1)).any(|(a, b)| a == b) {
            return false;
        }
        let mut from = 0;
        for (at, (size, (value, sums))) in sizes().zip(each.rows(self.amounts.width)).enumerate() {
            let ConstantSource::Listed(list) = constants else {
                visit(value, at, sums);
                continue;
            };
            from += list.numbers[from..].iter().take_while(|bound| bound.size < size).count();
            let equal = list.numbers[from..].iter().take_while(|bound| bound.size == size);
            if let Some(rank) = equal.map(|bound| bound.rank).min() {
                visit(list.values[rank], rank, sums);
            }
        }
        true
    }
}

fn position(goals: &[Arc<Literal>], slot: u32) -> usize {
    let at = goals.iter().position(|goal| goal.args.contains(&Arg::Var(slot)));
    at.expect("the slot is in a goal")
}

/// Shows each distinct cover once, under its first constant. Bounds go from tight to loose.
fn accumulate<'a>(
    comparison: Comparison,
    rows: impl Iterator<Item = (Value, &'a [f64])>,
    bounds: impl Iterator<Item = &'a Threshold>,
    width: usize,
    mut show: impl FnMut(usize, &[f64]),
) {
    let mut rows = rows.filter_map(|(value, sums)| Some((number(value)?, sums))).peekable();
    let (mut covered, mut first) = (vec![0.0; width], None::<usize>);
    for bound in bounds {
        let mut accepted = || rows.next_if(|&(size, _)| comparison.accepts(size, bound.size));
        let mut next = accepted();
        if next.is_none() {
            first = first.map(|first| first.min(bound.rank));
            continue;
        }
        first.replace(bound.rank).into_iter().for_each(|rank| show(rank, &covered));
        while let Some((_, sums)) = next {
            covered.iter_mut().zip(sums).for_each(|(sum, more)| *sum += more);
            next = accepted();
        }
    }
    first.into_iter().for_each(|rank| show(rank, &covered));
}

impl Literal {
    /// The goals with a constant in place of a variable.
    pub fn fill_all(goals: &[Arc<Literal>], var: u32, constant: Value) -> Goals {
        let fill = |goal: &Arc<Literal>| match goal.args.contains(&Arg::Var(var)) {
            true => Arc::new(
                goal.map_vars(|it| if it == var { Arg::Const(constant) } else { Arg::Var(it) }),
            ),
            false => goal.clone(),
        };
        goals.iter().map(fill).collect()
    }
}
