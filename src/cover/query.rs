//! A connected set of literals as a tree: one literal, then the parts that the rest splits into
//! once that literal's variables are bound.
//!
//! A query knows its free variables only by position, and equal queries are one object, so what
//! is learnt about a subtree serves every clause that contains it.

use std::sync::Arc;

use by_address::ByAddress;
use smallvec::SmallVec;

use super::{Arg, Relation};
use crate::term::Value;

/// The fewest literals in a long query.
const LONG: usize = 5;

/// Positions among a query's free variables, followed by its step's outputs.
pub(super) type ColumnIds = SmallVec<[u32; 4]>;

/// One literal. An [`Arg::Var`] input is the position of a free variable.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct QueryCall {
    pub relation: ByAddress<Arc<Relation>>,
    pub inputs: SmallVec<[Arg; 3]>,
}

impl QueryCall {
    /// The relation's inputs, given the values of the free variables.
    #[inline]
    pub fn key(&self, free: &[Value], key: &mut Vec<Value>) {
        key.clear();
        for input in &self.inputs {
            key.push(match *input {
                Arg::Var(position) => free[position as usize],
                Arg::Const(value) => value,
            });
        }
    }
}

/// A subquery, and where its free variables come from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Subquery {
    pub query: ByAddress<Arc<Query>>,
    pub columns: ColumnIds,
}

/// True of its free variables if some answer of the step satisfies every branch.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Query {
    pub free: usize,
    pub step: QueryCall,
    /// The smallest first, because they fail soonest.
    pub branches: Box<[Subquery]>,
    /// The number of literals in the tree.
    pub size: usize,
    /// Whether it is long or cyclic, so that backtracking may take exponential time.
    pub is_hard: bool,
}

impl Query {
    pub fn new(free: usize, step: QueryCall, branches: Box<[Subquery]>) -> Query {
        let size = 1 + branches.iter().map(|branch| branch.query.size).sum::<usize>();
        let mut query = Query { free, step, branches, size, is_hard: false };
        query.is_hard = size >= LONG || size >= 3 && has_cycle(&query, &|_| false);
        query
    }
}

/// Whether a variable that the query binds, or one that `is_local`, is needed beyond a literal
/// that does not have it.
fn has_cycle(query: &Query, is_local: &dyn Fn(u32) -> bool) -> bool {
    let is_free = |column: u32| (column as usize) < query.free;
    let bypasses = |&column: &u32| {
        is_free(column) && is_local(column) && !query.step.inputs.contains(&Arg::Var(column))
    };
    query.branches.iter().any(|branch| {
        let is_local = |at: u32| {
            let column = branch.columns[at as usize];
            !is_free(column) || is_local(column)
        };
        branch.columns.iter().any(bypasses) || has_cycle(&branch.query, &is_local)
    })
}
