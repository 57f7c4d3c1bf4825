//! Columns that are the target under another name, in its own table or in one joined to it.
//!
//! Each row is given the label of the examples that reach it along a route. A column is a copy if
//! its values and those labels stand for each other.

use foldhash::HashMap;
use rayon::prelude::*;

use super::overrides::ColumnId;
use crate::cover::node::number;
use crate::tables::facts;
use crate::tables::routes::JoinStep;
use crate::tables::schema::ColumnKind;
use crate::tables::table::{Links, Table};
use crate::term::Value;

/// On fewer rows than this, columns with different values may go together by chance.
const LEAST_ROWS: usize = 10;
/// The same, for columns with equal values.
const LEAST_EQUAL_ROWS: usize = 4;
/// How far an amount in other units may be from its exact value, for having been rounded.
const ROUNDING: f64 = 0.005;

/// The labels of the examples that reach a row.
#[derive(Clone, Copy, PartialEq)]
enum ReachingLabels {
    None,
    One(Value),
    Mixed,
}

fn follow(
    labels: &[ReachingLabels],
    step: &JoinStep,
    links: &Links,
    rows: usize,
) -> Vec<ReachingLabels> {
    if step.is_down {
        return links
            .iter()
            .map(|link| link.map_or(ReachingLabels::None, |row| labels[row as usize]))
            .collect();
    }
    let mut reached = vec![ReachingLabels::None; rows];
    for (link, &label) in links.iter().zip(labels).filter(|it| *it.1 != ReachingLabels::None) {
        if let Some(known) = link.map(|row| &mut reached[row as usize]) {
            *known = if [ReachingLabels::None, label].contains(known) {
                label
            } else {
                ReachingLabels::Mixed
            };
        }
    }
    reached
}

/// Whether each label has one value, which no other has.
fn is_renaming(pairs: &[[Value; 2]]) -> bool {
    let mut known: [HashMap<Value, Value>; 2] = Default::default();
    pairs.iter().all(|it| {
        (0..2).all(|side| *known[side].entry(it[side]).or_insert(it[1 - side]) == it[1 - side])
    })
}

/// Whether the values are the labels in other units, or rounded.
fn is_multiple(pairs: &[[Value; 2]]) -> bool {
    let amounts = || pairs.iter().map(|pair| number(pair[0]).zip(number(pair[1])));
    let largest = amounts().flatten().max_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
    let range = amounts()
        .flatten()
        .map(|it| it.1)
        .fold([f64::MAX, f64::MIN], |[a, b], it| [a.min(it), b.max(it)]);
    largest.is_some_and(|(label, value)| {
        let is_near =
            |(x, y): (f64, f64)| (x * value / label - y).abs() < ROUNDING * (range[1] - range[0]);
        amounts().all(|pair| pair.is_some_and(is_near))
    })
}

fn is_copy(labels: &[ReachingLabels], values: Vec<Option<Value>>, is_amount: bool) -> bool {
    let mut pairs = Vec::new();
    for pair in labels.iter().zip(values) {
        match pair {
            (ReachingLabels::Mixed, Some(_)) => return false,
            (&ReachingLabels::One(label), Some(value)) => pairs.push([label, value]),
            _ => {}
        }
    }
    let Some(&[first, _]) = pairs.first() else { return false };
    let (is_varied, is_enough) = (pairs.iter().any(|it| it[0] != first), pairs.len() >= LEAST_ROWS);
    if pairs.iter().all(|[label, value]| label == value) {
        // A copy may be filled in for only one of the classes.
        let has_others =
            labels.iter().any(|it| matches!(it, ReachingLabels::One(it) if *it != first));
        return is_varied && pairs.len() >= LEAST_EQUAL_ROWS || has_others && is_enough;
    }
    is_varied && is_enough && if is_amount { is_multiple(&pairs) } else { is_renaming(&pairs) }
}

/// The columns that copy the target. `kinds` is empty for a table that is left out.
pub fn find(
    tables: &[Table],
    kinds: &[Vec<ColumnKind>],
    target: ColumnId,
    steps: &[JoinStep],
    links: &[Links],
) -> Vec<ColumnId> {
    let kind = &kinds[target.0][target.1];
    let own = facts::cells(&tables[target.0], target.1, kind).into_iter();
    let own: Vec<ReachingLabels> =
        own.map(|label| label.map_or(ReachingLabels::None, ReachingLabels::One)).collect();
    let mut reached = vec![(target.0, own)];
    for step in steps {
        let before = &reached[step.after.map_or(0, |at| at + 1)].1;
        reached.push((step.to, follow(before, step, &links[step.join], tables[step.to].rows())));
    }
    let classes =
        if let ColumnKind::Category(classes) = kind { Some(classes.0.len()) } else { None };
    let is_suspect = |&(table, at): &ColumnId| {
        // A column with far more values than there are classes cannot stand for them.
        let is_few = classes.map(|classes| tables[table].columns[at].texts.len() <= 4 * classes);
        let kind = &kinds[table][at];
        (table, at) != target
            && *kind != ColumnKind::Ignored
            && is_few.unwrap_or(matches!(kind, ColumnKind::Number(_) | ColumnKind::Category(_)))
    };
    let copies = |(table, labels): &(usize, Vec<ReachingLabels>)| {
        let places = (0..kinds[*table].len()).map(|at| (*table, at)).filter(is_suspect);
        let values = |at| facts::cells(&tables[*table], at, &kinds[*table][at]);
        places.filter(|&(_, at)| is_copy(labels, values(at), classes.is_none())).collect::<Vec<_>>()
    };
    reached.par_iter().flat_map_iter(copies).collect()
}
