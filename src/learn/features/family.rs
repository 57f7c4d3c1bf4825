//! The features that one pass over a path's rows gives: one for each tuple of constants.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;
use indexmap::IndexMap;
use itertools::Itertools;

use super::path::{JoinPath, PathVariable};
use crate::cover::node::{Aggregate, AggregateFn, AggregateValues, RankedValues};
use crate::cover::{Arg, Literal};
use crate::term::Value;

/// Of one family's tuples, only this many of the commonest give features.
const MOST_TUPLES: usize = 400;
/// Rows are counted above the thresholds that cut them into this many parts.
const PARTS: usize = 4;
/// A path with one row for each example uses only the first of these, and dates the first two.
const MEASURES: [AggregateFn; 4] =
    [AggregateFn::Max, AggregateFn::Min, AggregateFn::Mean, AggregateFn::Sum];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FeatureFamily {
    /// The variables that are tested against constants, in order.
    keys: Vec<u32>,
    statistic: Statistic,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Statistic {
    Count,
    Distinct(u32),
    /// The greatest, the least, the mean and the sum of a variable.
    Measures(u32),
    /// The count of rows in which a variable reaches each of a few thresholds.
    Reaching(u32),
}

/// A path's families, each with its extra cost.
pub fn families(path: &JoinPath) -> IndexMap<FeatureFamily, u8> {
    let mut families = IndexMap::<FeatureFamily, u8>::new();
    let mut add = |keys: &[&PathVariable], statistic: Statistic, extra: u8| {
        let extra = extra + keys.iter().filter_map(|it| it.usage.category).sum::<u8>();
        let keys = keys.iter().map(|it| it.number).sorted().dedup().collect();
        let known = families.entry(FeatureFamily { keys, statistic }).or_insert(extra);
        *known = extra.min(*known);
    };
    let is_old = |variable: &PathVariable| variable.layer < path.length();
    let categories = path.variables.iter().filter(|it| it.usage.category.is_some()).collect_vec();
    let among = |set: &[u32]| -> Vec<&PathVariable> {
        categories.iter().copied().filter(|it| set.contains(&it.number)).collect()
    };
    add(&[], Statistic::Count, 0);
    for set in path.constants.last().into_iter().flatten() {
        add(&among(set), Statistic::Count, 0);
    }
    let whole = path.constants.iter().filter_map(|sets| sets.first()).flatten().copied();
    add(&among(&whole.collect_vec()), Statistic::Count, 0);
    for &key in &categories {
        add(&[key], Statistic::Count, is_old(key).into());
    }
    if path.is_plural {
        for &key in categories.iter().filter(|it| !is_old(it)) {
            let alike = categories.iter().copied().filter(|it| it.kind == key.kind);
            add(&alike.collect_vec(), Statistic::Count, 1);
            categories.iter().for_each(|&other| add(&[key, other], Statistic::Count, 2));
        }
    }
    for variable in &path.variables {
        let (var, old) = (variable.number, u8::from(is_old(variable)));
        if variable.usage.is_measure {
            add(&[], Statistic::Measures(var), old);
        }
        if !path.is_plural || variable.layer == 0 {
            continue;
        }
        if !variable.usage.is_measure {
            add(&[], Statistic::Distinct(var), 1 + old);
            continue;
        }
        add(&[], Statistic::Reaching(var), 1 + old);
        for &key in categories.iter().filter(|it| it.number != var && (old == 0 || !is_old(it))) {
            add(&[key], Statistic::Measures(var), 2 + old);
        }
    }
    families
}

impl FeatureFamily {
    /// Its features that have answers on at least `fewest` examples.
    pub fn features(&self, path: &JoinPath, fewest: usize) -> Vec<(Aggregate, AggregateValues)> {
        let (examples, groups, mut found) =
            (path.rows.examples(), self.groups(path, fewest), Vec::new());
        // The functions of a variable, on the rows where its rank is in a range.
        let mut read =
            |functions: &[AggregateFn], var: Option<u32>, ranks: Range<u32>, more: &[Literal]| {
                let values = var.map(|var| path.rows.values(var));
                let answer = |&row: &u32| {
                    let (row, example) = (row as usize, examples[row as usize]);
                    let Some(values) = values else { return Some((example, Value::NIL)) };
                    ranks.contains(&values.rank(row)).then(|| (example, values.at(row)))
                };
                for rows in &groups {
                    let answers: Vec<(u32, Value)> = rows.iter().filter_map(answer).collect();
                    for &function in functions {
                        let column =
                            function.column(&answers).filter(|it| it.examples.len() >= fewest);
                        found.extend(column.map(|column| {
                            let over = var.filter(|_| function != AggregateFn::Count);
                            let goals = self.goals(path, rows[0] as usize, more);
                            (Aggregate { function, goals, over }, column)
                        }));
                    }
                }
            };
        match self.statistic {
            Statistic::Count => read(&[AggregateFn::Count], None, 0..0, &[]),
            Statistic::Distinct(var) => read(&[AggregateFn::Distinct], Some(var), 0..u32::MAX, &[]),
            Statistic::Measures(var) => {
                let values = path.rows.values(var);
                let is_amount =
                    path.variables.iter().any(|it| it.number == var && it.usage.is_amount);
                let functions = match (path.is_plural, is_amount) {
                    (false, _) => &MEASURES[..1],
                    (true, false) => &MEASURES[..2],
                    (true, true) => &MEASURES,
                };
                read(functions, Some(var), 0..values.numbers, &guard(var, values));
            }
            Statistic::Reaching(var) => {
                let values = path.rows.values(var);
                let ranks = (0..examples.len()).map(|row| values.rank(row));
                let ranks = ranks.filter(|&it| it < values.numbers).sorted_unstable().collect_vec();
                for least in (1..PARTS).map(|part| ranks[part * ranks.len() / PARTS]).dedup() {
                    let threshold = Arg::Const(values.sorted[least as usize]);
                    let mut more = guard(var, values);
                    more.push(Literal::builtin(">=", [Arg::Var(var), threshold]));
                    read(&[AggregateFn::Count], Some(var), least..values.numbers, &more);
                }
            }
        }
        found
    }

    /// The rows of each common tuple, commonest first.
    fn groups(&self, path: &JoinPath, fewest: usize) -> Vec<Vec<u32>> {
        let examples = path.rows.examples();
        let (mut of, mut count) = (vec![0; examples.len()], 1);
        for values in self.keys.iter().map(|&var| path.rows.values(var)) {
            let mut numbers = HashMap::<(u32, u32), u32>::default();
            for (row, group) in of.iter_mut().enumerate() {
                let next = numbers.len() as u32;
                *group = *numbers.entry((*group, values.rank(row))).or_insert(next);
            }
            count = numbers.len();
        }
        let mut groups = vec![Vec::new(); count];
        of.into_iter().zip(0..).for_each(|(group, row)| groups[group as usize].push(row));
        let support = |rows: &[u32]| rows.iter().map(|&it| examples[it as usize]).dedup().count();
        let common = groups.into_iter().map(|it| (support(&it), it)).filter(|it| it.0 >= fewest);
        common.sorted_by_key(|it| Reverse(it.0)).take(MOST_TUPLES).map(|it| it.1).collect()
    }

    /// The path's goals and `more`, with the keys fixed as they are in a row.
    fn goals(&self, path: &JoinPath, row: usize, more: &[Literal]) -> Vec<Literal> {
        let mut goals = path.goals.clone();
        for key in path.variables.iter().filter(|it| self.keys.contains(&it.number)) {
            let (var, value) =
                (Arg::Var(key.number), Arg::Const(path.rows.values(key.number).at(row)));
            if key.is_replaceable {
                let places = goals.iter_mut().flat_map(|goal| &mut goal.args);
                places.filter(|arg| **arg == var).for_each(|arg| *arg = value);
            } else {
                let given = goals.iter().position(|goal| goal.args.contains(&var));
                goals.insert(given.map_or(0, |at| at + 1), Literal::builtin("==", [var, value]));
            }
        }
        goals.extend_from_slice(more);
        goals
    }
}

/// The test that keeps arithmetic from values that are not numbers, if the column has any.
fn guard(var: u32, values: RankedValues<'_>) -> Vec<Literal> {
    let is_mixed = (values.numbers as usize) < values.sorted.len();
    is_mixed.then(|| Literal::builtin("number", [Arg::Var(var)])).into_iter().collect()
}
