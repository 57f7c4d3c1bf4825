//! Turns the literals of a part into a query.
//!
//! A new part is mostly made of subtrees that have been planned before. Each is named by a few
//! integers, so finding it again touches nothing that another thread can.

use std::sync::Arc;

use by_address::ByAddress;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::cache::{CoverCache, ENTRY_BYTES};
use super::literal::ShapedLiteral;
use super::query::{ColumnIds, Query, QueryCall, Subquery};
use super::relation::{CallSignature, pattern};
use super::{AnswersNeeded, Arg, CallLevel, Prover};

type PlanKey = SmallVec<[u32; 12]>;
type PlanVars = SmallVec<[u32; 8]>;

/// What one thread has planned on one cache.
#[derive(Default)]
pub(super) struct PlanCache {
    numbers: HashMap<PlanKey, u32>,
    queries: Vec<Arc<Query>>,
    steps: HashMap<PlanKey, QueryCall>,
    /// For each variable, the first and last literal of the part at hand that have it.
    spans: Vec<[u8; 2]>,
}

/// A literal, and those of its variables that matter beyond it.
struct PlanLiteral<'a> {
    shaped: ShapedLiteral<'a>,
    /// Each with its position among the literal's distinct variables.
    links: SmallVec<[(u32, u32); 4]>,
}

impl PlanLiteral<'_> {
    fn vars(&self) -> impl Iterator<Item = u32> {
        self.links.iter().map(|link| link.0)
    }
}

pub(super) struct QueryPlanner<'a> {
    pub plans: &'a mut PlanCache,
    pub cache: &'a CoverCache,
    pub prover: &'a mut Prover,
    pub level: CallLevel,
}

impl QueryPlanner<'_> {
    /// The branch for a part, given the column of each variable that is bound from outside.
    pub fn branch(
        &mut self,
        part: &[ShapedLiteral<'_>],
        column: impl Fn(u32) -> Option<u32>,
    ) -> Subquery {
        let spans = &mut self.plans.spans;
        let vars = |at: usize| part[at].literal.vars().map(move |var| (var as usize, at as u8));
        for (var, at) in (0..part.len()).rev().flat_map(vars) {
            spans.resize(spans.len().max(var + 1), [0; 2]);
            spans[var][0] = at;
        }
        (0..part.len()).flat_map(vars).for_each(|(var, at)| spans[var][1] = at);
        let mut given = PlanVars::new();
        let nodes = part.iter().map(|&shaped| {
            let mut links = SmallVec::new();
            for (position, &var) in (0..).zip(&shaped.literal.distinct_vars()) {
                let [first, last] = spans[var as usize];
                given.extend(column(var).map(|_| var));
                if first != last || given.last() == Some(&var) {
                    links.push((var, position));
                }
            }
            PlanLiteral { shaped, links }
        });
        let nodes: SmallVec<[PlanLiteral<'_>; 8]> = nodes.collect();
        let (number, free) = self.query(&nodes.iter().collect::<SmallVec<[_; 8]>>(), &given);
        Subquery {
            query: ByAddress(self.plans.queries[number as usize].clone()),
            columns: free.into_iter().filter_map(column).collect(),
        }
    }

    /// The number of the query for these literals, and its free variables, which are in `given`.
    fn query(&mut self, nodes: &[&PlanLiteral<'_>], given: &[u32]) -> (u32, PlanVars) {
        let mut free = PlanVars::new();
        for var in nodes.iter().flat_map(|node| node.vars()) {
            if given.contains(&var) && !free.contains(&var) {
                free.push(var);
            }
        }
        let (first, need) = (
            nodes[0],
            if nodes.len() == 1 { AnswersNeeded::Existence } else { AnswersNeeded::Distinct },
        );
        let mut name: PlanKey = smallvec::smallvec![first.shaped.shape, self.level as u32];
        let (mut bound, mut columns) = (free.clone(), (0..free.len() as u32).collect::<PlanVars>());
        let mut inputs = 0;
        for &(var, position) in &first.links {
            if free.contains(&var) {
                name.push(position);
                inputs += 1;
            } else {
                bound.push(var);
                columns.push(free.len() as u32 + position - inputs);
            }
        }
        let step_name = name.len();
        let mut branches = SmallVec::<[(usize, u32, ColumnIds); 4]>::new();
        for part in super::connected(&nodes[1..], PlanLiteral::vars, &bound) {
            let (number, vars) = self.query(&part, &bound);
            let columns = vars.iter().flat_map(|&var| Some(columns[position(&bound, var)?]));
            branches.push((self.plans.queries[number as usize].size, number, columns.collect()));
        }
        branches.sort_by_key(|branch| branch.0);
        branches.dedup();
        name.extend([u32::MAX, free.len() as u32]);
        for (_, number, columns) in &branches {
            name.push(*number);
            name.extend_from_slice(columns);
        }
        if let Some(&number) = self.plans.numbers.get(&name) {
            return (number, free);
        }
        let step = self.step(first.shaped, &name[2..step_name], need).clone();
        let branches = branches.into_iter().map(|(_, number, columns)| Subquery {
            query: ByAddress(self.plans.queries[number as usize].clone()),
            columns,
        });
        let query = self.cache.query(Query::new(free.len(), step, branches.collect()));
        let number = self.plans.queries.len() as u32;
        self.cache.meter.charge(ENTRY_BYTES / 2);
        self.plans.queries.push(query);
        self.plans.numbers.insert(name, number);
        (number, free)
    }

    /// The step for a literal whose distinct variables at these positions are its free ones.
    pub fn step(
        &mut self,
        shaped: ShapedLiteral<'_>,
        positions: &[u32],
        need: AnswersNeeded,
    ) -> &QueryCall {
        let kind = u32::from(need == AnswersNeeded::Existence) | (self.level as u32) << 1;
        let mut name: PlanKey = smallvec::smallvec![shaped.shape, kind];
        name.extend_from_slice(positions);
        self.plans.steps.entry(name).or_insert_with(|| {
            let mut vars = shaped.distinct_vars();
            let free: PlanVars = positions.iter().map(|&at| vars[at as usize]).collect();
            vars.retain(|var| !free.contains(var));
            let input = |&arg: &Arg| match arg {
                Arg::Var(var) => position(&free, var).map(|at| Arg::Var(at as u32)),
                Arg::Const(_) => Some(arg),
            };
            let (pattern, inputs) =
                (pattern(&shaped, &vars), shaped.args.iter().filter_map(input).collect());
            let signature =
                CallSignature { template: shaped.template, pattern, need, level: self.level };
            QueryCall { relation: ByAddress(self.cache.relation(signature, self.prover)), inputs }
        })
    }
}

fn position(vars: &[u32], var: u32) -> Option<usize> {
    vars.iter().position(|&known| known == var)
}
