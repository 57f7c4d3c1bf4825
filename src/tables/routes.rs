//! The ways to go from the target's table along joins.

use super::schema::{ColumnSet, Schema};

/// A join, followed one way.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Hop {
    /// Its place in the schema.
    pub join: usize,
    /// Whether it leads from a row to its children, and not to its parent.
    pub is_down: bool,
}

impl Hop {
    /// The table that it leads to.
    pub fn end(self, schema: &Schema) -> usize {
        let join = &schema.joins[self.join];
        if self.is_down { join.child.table } else { join.parent.table }
    }
}

/// A hop on a shortest route.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct JoinStep {
    pub join: usize,
    /// Whether it goes from a row to its children, and not to its parent.
    pub is_down: bool,
    pub from: usize,
    pub to: usize,
    /// The step before it on a shortest route, by its place among the steps.
    pub after: Option<usize>,
    /// The length of that route.
    pub hops: usize,
}

/// The steps that routes from a table can take, nearest first. No route doubles straight back.
pub fn steps<'a>(start: usize, joins: impl Iterator<Item = [&'a ColumnSet; 2]>) -> Vec<JoinStep> {
    steps_avoiding(start, joins, |_| false)
}

/// Likewise, but a route that has gone up to a parent does not come down a crowded join to a table
/// that a shorter route reaches. Such rows are shared by many examples, and say little of each.
pub fn steps_avoiding<'a>(
    start: usize,
    joins: impl Iterator<Item = [&'a ColumnSet; 2]>,
    is_crowded: impl Fn(usize) -> bool,
) -> Vec<JoinStep> {
    let both_ways = |(join, [child, parent]): (usize, [&ColumnSet; 2])| {
        let up = JoinStep {
            join,
            is_down: false,
            from: child.table,
            to: parent.table,
            after: None,
            hops: 1,
        };
        [up, JoinStep { is_down: true, from: up.to, to: up.from, ..up }]
    };
    let (mut taken, mut left): (Vec<JoinStep>, Vec<JoinStep>) =
        joins.enumerate().flat_map(both_ways).partition(|step| step.from == start);
    let mut at = 0;
    while let Some(&last) = taken.get(at) {
        let mut route = std::iter::successors(Some(last), |step| Some(taken[step.after?]));
        let has_risen = route.any(|step| !step.is_down);
        let is_nearer =
            |table| table == start || taken.iter().any(|it| it.to == table && it.hops <= last.hops);
        let is_avoided = |step: &JoinStep| {
            has_risen && step.is_down && is_crowded(step.join) && is_nearer(step.to)
        };
        let follows = |step: &mut JoinStep| {
            step.from == last.to && step.join != last.join && !is_avoided(step)
        };
        let next: Vec<JoinStep> = left.extract_if(.., follows).collect();
        taken.extend(next.iter().map(|&it| JoinStep {
            after: Some(at),
            hops: last.hops + 1,
            ..it
        }));
        at += 1;
    }
    taken
}
