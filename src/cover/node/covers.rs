//! The examples that a refinement covers, for every constant in one of its places.

use std::sync::Arc;

use super::column::{number, order};
use super::comparison::Comparison;
use super::table::RankedValues;
use super::{ConstantSource, NodeCache, TestCounter};
use crate::cover::{Literal, ProofResult};
use crate::term::Value;

const NONE: u32 = u32::MAX;

/// What each constant covers. One may be left out if it covers nothing, or the same as an earlier one.
///
/// The form depends on the covers alone, and not on how they were found.
pub enum ConstantCovers {
    /// Each constant with its examples, all in order.
    Apart(Vec<(Value, Vec<u32>)>),
    /// Numbers, each of which covers all that those before it do. Some two differ in that.
    Nested {
        /// The bounds.
        constants: Vec<Value>,
        /// Each example that some bound covers, with the place of the first.
        firsts: Vec<(u32, u32)>,
    },
}

impl ConstantCovers {
    fn of(mut each: Vec<(Value, Vec<u32>)>) -> ConstantCovers {
        each.retain(|(_, examples)| !examples.is_empty());
        each.sort_by(|a, b| order(a.0, b.0));
        let sizes = [each.first(), each.last()].map(|end| end.map_or(0, |it| it.1.len()));
        let mut chain: Vec<&(Value, Vec<u32>)> = each.iter().collect();
        if sizes[0] > sizes[1] {
            chain.reverse();
        }
        let is_within = |few: &[u32], many: &[u32]| {
            let mut many = many.iter();
            few.iter().all(|example| many.find(|&other| other >= example) == Some(example))
        };
        if sizes[0] == sizes[1]
            || !chain.windows(2).all(|pair| is_within(&pair[0].1, &pair[1].1))
            || chain.iter().any(|it| number(it.0).is_none())
        {
            return ConstantCovers::Apart(each);
        }
        let first = |&example: &u32| {
            (example, chain.partition_point(|it| it.1.binary_search(&example).is_err()) as u32)
        };
        let firsts = chain[chain.len() - 1].1.iter().map(first).collect();
        ConstantCovers::Nested { constants: chain.iter().map(|it| it.0).collect(), firsts }
    }
}

impl TestCounter<'_> {
    /// The examples on which `goals` succeed after the query, in order.
    pub fn cover(&mut self, goals: &[Arc<Literal>]) -> ProofResult<Vec<u32>> {
        self.reader.prover().check_interrupt()?;
        self.counts.joins.cover(self.bindings, goals, self.reader)
    }

    /// The covers of `goals` with each constant in place of the variable `slot`.
    pub fn covers(
        &mut self,
        goals: &[Arc<Literal>],
        slot: u32,
        constants: &ConstantSource,
    ) -> ProofResult<ConstantCovers> {
        let (vars, total) =
            (goals.iter().flat_map(|goal| goal.vars()), self.reader.coverer.examples().len());
        let Some(groups) = self.counts.joins.groupings.of(self.bindings, vars, self.reader) else {
            return self.covers_each(goals, slot, constants);
        };
        let mut counts = NodeCache::default();
        std::mem::swap(&mut counts.joins, &mut groups.joins);
        let (bindings, reader) = (&groups.firsts, &mut *self.reader);
        let mut counter =
            TestCounter { bindings, amounts: self.amounts, counts: &mut counts, reader };
        let covers = counter.covers_each(goals, slot, constants)?;
        groups.joins = counts.joins;
        Ok(match covers {
            ConstantCovers::Apart(each) => ConstantCovers::Apart(
                each.into_iter().map(|it| (it.0, groups.spread(&it.1, total))).collect(),
            ),
            ConstantCovers::Nested { constants, firsts } => {
                let spread = |(first, at)| groups.group(first).iter().map(move |&it| (it, at));
                ConstantCovers::Nested {
                    constants,
                    firsts: firsts.into_iter().flat_map(spread).collect(),
                }
            }
        })
    }

    fn covers_each(
        &mut self,
        goals: &[Arc<Literal>],
        slot: u32,
        constants: &ConstantSource,
    ) -> ProofResult<ConstantCovers> {
        self.reader.prover().check_interrupt()?;
        if let Some(covers) = self.column_covers(goals, slot, constants) {
            return Ok(covers);
        }
        let each = self.constants(goals, slot, constants)?.into_iter();
        let each = each.map(|it| Ok((it, self.cover(&Literal::fill_all(goals, slot, it))?)));
        each.collect::<Result<_, _>>().map(ConstantCovers::of)
    }

    /// Nothing if no column tells the covers.
    fn column_covers(
        &mut self,
        goals: &[Arc<Literal>],
        slot: u32,
        constants: &ConstantSource,
    ) -> Option<ConstantCovers> {
        let (first, var) = self.deciding_column(goals, slot)?;
        let table = self.counts.joins.column(self.bindings, first, var, self.reader).ok()?;
        let (column, list) = (table.ranked(var)?, constants.list());
        let comparison =
            self.reader.comparison(goals.get(first.len()), slot, column.kinds, constants)?;
        match comparison {
            Comparison::Identical => {
                let mut each = column.each();
                each.retain(|(value, _)| list.is_none_or(|list| list.contains(*value)));
                Some(ConstantCovers::of(each))
            }
            Comparison::Equal => column.equal(list.map(|list| list.ascending())),
            _ => {
                let bounds = list.map_or_else(|| column.numbers(), |list| list.ascending());
                Some(column.nested(comparison, bounds))
            }
        }
    }
}

impl RankedValues<'_> {
    /// Each value, in order, with the examples that have it.
    fn each(&self) -> Vec<(Value, Vec<u32>)> {
        let (mut places, mut met) = (vec![NONE; self.sorted.len()], Vec::new());
        for (example, rank) in self.by_row() {
            let place = &mut places[rank as usize];
            if *place == NONE {
                *place = met.len() as u32;
                met.push((rank, Vec::new()));
            }
            let examples = &mut met[*place as usize].1;
            if examples.last() != Some(&example) {
                examples.push(example);
            }
        }
        met.sort_unstable_by_key(|&(rank, _)| rank);
        met.into_iter().map(|(rank, it)| (self.sorted[rank as usize], it)).collect()
    }

    /// The numbers that occur, ascending, each after its size.
    fn numbers(&self) -> Vec<(f64, Value)> {
        let mut occurs = vec![false; self.sorted.len()];
        self.by_row().for_each(|(_, rank)| occurs[rank as usize] = true);
        let values = self.sorted.iter().zip(occurs).filter(|&(_, occurs)| occurs);
        values.map_while(|(&value, _)| Some((number(value)?, value))).collect()
    }

    /// Nothing if the column has both `1` and `1.0`, whose covers would have to be merged.
    fn equal(&self, listed: Option<Vec<(f64, Value)>>) -> Option<ConstantCovers> {
        let sized = |(value, examples)| Some((number(value)?, value, examples));
        let each: Vec<_> = self.each().into_iter().map_while(sized).collect();
        if each.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return None;
        }
        let named = |(size, value, examples)| {
            let Some(listed) = &listed else { return Some((value, examples)) };
            let next = listed.get(listed.partition_point(|it| it.0 < size));
            Some((next.filter(|it| it.0 == size)?.1, examples))
        };
        Some(ConstantCovers::of(each.into_iter().filter_map(named).collect()))
    }

    fn nested(&self, comparison: Comparison, mut bounds: Vec<(f64, Value)>) -> ConstantCovers {
        let is_upper = matches!(comparison, Comparison::Below | Comparison::AtMost);
        if !is_upper {
            bounds.reverse();
        }
        let (mut places, mut firsts) = (vec![NONE; self.numbers as usize], Vec::new());
        for (example, rank) in self.extremes(|a, b| if is_upper { a.min(b) } else { a.max(b) }) {
            let place = &mut places[rank as usize];
            if *place == NONE {
                let size = number(self.sorted[rank as usize]).expect("numbers are ranked first");
                *place = bounds.partition_point(|it| !comparison.accepts(size, it.0)) as u32;
            }
            firsts.extend(((*place as usize) < bounds.len()).then_some((example, *place)));
        }
        if firsts.iter().all(|it| it.1 == firsts[0].1) {
            let least = firsts
                .first()
                .and_then(|it| if is_upper { bounds.get(it.1 as usize) } else { bounds.last() });
            let examples = || firsts.iter().map(|it| it.0).collect();
            return ConstantCovers::Apart(Vec::from_iter(least.map(|it| (it.1, examples()))));
        }
        ConstantCovers::Nested { constants: bounds.into_iter().map(|it| it.1).collect(), firsts }
    }
}
