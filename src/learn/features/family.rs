//! The features that one pass over a path's rows gives: one for each tuple of constants.

use std::cmp::Reverse;

use foldhash::HashMap;
use indexmap::IndexMap;
use itertools::Itertools;

use super::Column;
use super::feature::{Feature, Function, builtin};
use super::path::{Path, Variable};
use crate::cover::node::{Values, number};
use crate::cover::{Arg, Literal};

/// Of one family's tuples, only this many of the commonest give features.
const MOST_TUPLES: usize = 400;
/// Rows are counted above the thresholds that cut them into this many parts.
const PARTS: usize = 4;
const NO_GROUP: u32 = u32::MAX;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Family {
    /// The variables that are tested against constants, in order.
    keys: Vec<u32>,
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reading {
    Count,
    Distinct(u32),
    /// The greatest, the least, the mean and the sum of a variable.
    Measures(u32),
    /// The count of rows in which a variable reaches each of a few thresholds.
    Reaching(u32),
}

/// A path's families, each with how much dearer than usual it is.
pub fn families(path: &Path) -> IndexMap<Family, u8> {
    let mut families = IndexMap::<Family, u8>::new();
    let mut add = |keys: &[&Variable], reading: Reading, dearer: u8| {
        let dearer = dearer + keys.iter().filter_map(|it| it.usage.category).sum::<u8>();
        let keys = keys.iter().map(|it| it.number).sorted().dedup().collect();
        let known = families.entry(Family { keys, reading }).or_insert(dearer);
        *known = dearer.min(*known);
    };
    let is_old = |variable: &Variable| variable.layer < path.length();
    let categories = path.variables.iter().filter(|it| it.usage.category.is_some()).collect_vec();
    let among = |set: &[u32]| -> Vec<&Variable> {
        categories.iter().copied().filter(|it| set.contains(&it.number)).collect()
    };
    add(&[], Reading::Count, 0);
    for set in path.constants.last().into_iter().flatten() {
        add(&among(set), Reading::Count, 0);
    }
    let whole = path.constants.iter().filter_map(|sets| sets.first()).flatten().copied();
    add(&among(&whole.collect_vec()), Reading::Count, 0);
    for &key in &categories {
        add(&[key], Reading::Count, is_old(key).into());
    }
    if path.is_plural {
        for &key in categories.iter().filter(|it| !is_old(it)) {
            let alike = categories.iter().copied().filter(|it| it.kind == key.kind);
            add(&alike.collect_vec(), Reading::Count, 1);
            categories.iter().for_each(|&other| add(&[key, other], Reading::Count, 2));
        }
    }
    for variable in &path.variables {
        let (var, old) = (variable.number, u8::from(is_old(variable)));
        if variable.usage.is_measure {
            add(&[], Reading::Measures(var), old);
        }
        if !path.is_plural || variable.layer == 0 {
            continue;
        }
        if !variable.usage.is_measure {
            add(&[], Reading::Distinct(var), 1 + old);
            continue;
        }
        add(&[], Reading::Reaching(var), 1 + old);
        for &key in categories.iter().filter(|it| it.number != var && (old == 0 || !is_old(it))) {
            add(&[key], Reading::Measures(var), 2 + old);
        }
    }
    families
}

/// The rows that share each tuple.
struct Groups {
    /// Each row's group, or [`NO_GROUP`].
    of: Vec<u32>,
    /// A row of each group.
    firsts: Vec<usize>,
}

impl Family {
    /// Its features that have answers on at least `fewest` examples.
    pub fn features(&self, path: &Path, fewest: usize) -> Vec<(Feature, Column)> {
        let Groups { of, firsts } = self.groups(path, fewest);
        let (examples, mut found) = (path.rows.examples(), Vec::new());
        let fold = |value: &dyn Fn(usize) -> Option<f64>, merge: fn(f64, f64) -> f64| {
            let mut columns = vec![Column::default(); firsts.len()];
            for (row, &group) in of.iter().enumerate().filter(|(_, group)| **group != NO_GROUP) {
                if let Some(value) = value(row) {
                    columns[group as usize].merge(examples[row], value, merge);
                }
            }
            columns
        };
        let mut give = |function, over, more: &[Literal], columns: Vec<Column>| {
            let common = firsts.iter().zip(columns).filter(|it| it.1.examples.len() >= fewest);
            found.extend(common.map(|(&row, column)| {
                (Feature { function, goals: self.goals(path, row, more), over }, column)
            }));
        };
        let add = |a, b| a + b;
        match self.reading {
            Reading::Count => give(Function::Count, None, &[], fold(&|_| Some(1.0), add)),
            Reading::Distinct(var) => {
                let values = path.rows.values(var);
                let mut last = vec![u32::MAX; values.sorted.len()];
                let is_first = |(row, &example)| {
                    std::mem::replace(&mut last[values.rank(row) as usize], example) != example
                };
                let firsts: Vec<bool> = examples.iter().enumerate().map(is_first).collect();
                let counts = fold(&|row| firsts[row].then_some(1.0), add);
                give(Function::Distinct, Some(var), &[], counts);
            }
            Reading::Measures(var) => {
                let values = path.rows.values(var);
                let (size, guard) = (|row| number(values.at(row)), guard(var, values));
                give(Function::Max, Some(var), &guard, fold(&size, f64::max));
                if path.is_plural {
                    let (sums, counts) = (fold(&size, add), fold(&|it| size(it).map(|_| 1.0), add));
                    let means = sums.iter().zip(counts).map(|(sums, counts)| sums.over(counts));
                    give(Function::Min, Some(var), &guard, fold(&size, f64::min));
                    give(Function::Mean, Some(var), &guard, means.collect());
                    give(Function::Sum, Some(var), &guard, sums);
                }
            }
            Reading::Reaching(var) => {
                let values = path.rows.values(var);
                let ranks = (0..examples.len()).map(|row| values.rank(row));
                let ranks =
                    ranks.filter(|&rank| rank < values.numbers).sorted_unstable().collect_vec();
                for least in (1..PARTS).map(|part| ranks[part * ranks.len() / PARTS]).dedup() {
                    let threshold = Arg::Const(values.sorted[least as usize]);
                    let mut more = guard(var, values);
                    more.push(builtin(">=", [Arg::Var(var), threshold]));
                    let reaches = |row| (least..values.numbers).contains(&values.rank(row));
                    give(
                        Function::Count,
                        None,
                        &more,
                        fold(&|row| reaches(row).then_some(1.0), add),
                    );
                }
            }
        }
        found
    }

    fn groups(&self, path: &Path, fewest: usize) -> Groups {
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
        // For each group: its examples, the last of them, and its first row.
        let mut tallies = vec![(0, u32::MAX, usize::MAX); count];
        for (row, (&group, &example)) in of.iter().zip(examples).enumerate() {
            let (support, last, first) = tallies[group as usize];
            tallies[group as usize] =
                (support + usize::from(last != example), example, first.min(row));
        }
        let common = (0..count).filter(|&group| tallies[group].0 >= fewest);
        let kept =
            common.sorted_by_key(|&it| Reverse(tallies[it].0)).take(MOST_TUPLES).collect_vec();
        let mut numbers = vec![NO_GROUP; count];
        kept.iter().zip(0..).for_each(|(&group, number)| numbers[group] = number);
        of.iter_mut().for_each(|group| *group = numbers[*group as usize]);
        Groups { of, firsts: kept.into_iter().map(|group| tallies[group].2).collect() }
    }

    /// The path's goals and `more`, with the keys fixed as they are in a row.
    fn goals(&self, path: &Path, row: usize, more: &[Literal]) -> Vec<Literal> {
        let mut goals = path.goals.clone();
        for key in path.variables.iter().filter(|it| self.keys.contains(&it.number)) {
            let (var, value) =
                (Arg::Var(key.number), Arg::Const(path.rows.values(key.number).at(row)));
            if key.is_replaceable {
                let places = goals.iter_mut().flat_map(|goal| &mut goal.args);
                places.filter(|arg| **arg == var).for_each(|arg| *arg = value);
            } else {
                let given = goals.iter().position(|goal| goal.args.contains(&var));
                goals.insert(given.map_or(0, |at| at + 1), builtin("==", [var, value]));
            }
        }
        goals.extend_from_slice(more);
        goals
    }
}

/// The test that keeps arithmetic from values that are not numbers, if the column has any.
fn guard(var: u32, values: Values<'_>) -> Vec<Literal> {
    let is_mixed = (values.numbers as usize) < values.sorted.len();
    is_mixed.then(|| builtin("number", [Arg::Var(var)])).into_iter().collect()
}
