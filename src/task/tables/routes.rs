//! The ways to go from the target's table along joins.

use super::schema::Columns;

/// A join, followed one way.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Step {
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
pub fn steps<'a>(start: usize, joins: impl Iterator<Item = [&'a Columns; 2]>) -> Vec<Step> {
    let both_ways = |(join, [child, parent]): (usize, [&Columns; 2])| {
        let up = Step {
            join,
            is_down: false,
            from: child.table,
            to: parent.table,
            after: None,
            hops: 1,
        };
        [up, Step { is_down: true, from: up.to, to: up.from, ..up }]
    };
    let (mut taken, mut left): (Vec<Step>, Vec<Step>) =
        joins.enumerate().flat_map(both_ways).partition(|step| step.from == start);
    let mut at = 0;
    while let Some(&last) = taken.get(at) {
        let next = left.extract_if(.., |step| step.from == last.to && step.join != last.join);
        taken.extend(next.map(|step| Step { after: Some(at), hops: last.hops + 1, ..step }));
        at += 1;
    }
    taken
}
