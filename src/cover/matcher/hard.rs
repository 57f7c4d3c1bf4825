//! Long or cyclic queries, on which backtracking can take exponential time.
//!
//! Most still end at once, and a network may be too large to state. So the backtracker and the
//! matcher take turns, each with a larger allowance than the last, until one of them finishes.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use smallvec::SmallVec;

use super::{ConstraintNetwork, CspSolver};
use crate::cover::backtrack::Backtracker;
use crate::cover::query::{Query, QueryCall};
use crate::cover::relation::Undecided;
use crate::cover::{Arg, Prover};
use crate::term::Value;

/// The backtracker's first allowance of work for each literal.
const FIRST_ALLOWANCE: usize = 600;
/// The matcher may tabulate one tuple for this much of the backtracker's allowance.
const WORK_PER_TUPLE: usize = 3;
/// Roughly the nanoseconds that a tuple takes to state, and a value to check.
const TUPLE_WORK: usize = 10;
const CHECK_WORK: usize = 2;
/// No network has more tuples than this.
const MOST_TUPLES: usize = 1 << 23;

/// Stochastic matching (Sebag and Rouveirol 1997): the matcher samples, and may miss a match.
#[derive(Clone, Copy, Debug)]
pub struct SampledMatching {
    /// The substitutions that one covering test tries.
    pub samples: usize,
    /// Every test draws from this seed afresh, so none depends on those before it.
    pub seed: u64,
}

/// Decides a hard query for these values of its free variables.
pub fn decide(
    backtracker: &mut Backtracker,
    query: &Query,
    free: &[Value],
) -> Result<bool, Undecided> {
    let mut allowance = FIRST_ALLOWANCE * query.size;
    loop {
        if let Some(holds) = backtracker.decide_within(query, free, allowance)? {
            return Ok(holds);
        }
        let tuples = allowance / WORK_PER_TUPLE;
        let prover = &mut backtracker.prover;
        let mut tabulator = NetworkBuilder {
            prover,
            network: ConstraintNetwork::default(),
            vars: 0,
            tuples_left: tuples,
        };
        let scope: ColumnArgs = free.iter().copied().map(Arg::Const).collect();
        let stated = tabulator.add(query, scope);
        let NetworkBuilder { network, tuples_left, .. } = tabulator;
        backtracker.matched += (tuples - tuples_left) * TUPLE_WORK;
        match stated {
            Ok(()) => return solve(&network, backtracker),
            Err(EarlyExit::Refuted) => return Ok(false),
            Err(EarlyExit::Doubt) => return Err(Undecided),
            Err(EarlyExit::TooLarge) if tuples < MOST_TUPLES / 4 => allowance *= 4,
            Err(EarlyExit::TooLarge) => {
                return backtracker.decide_within(query, free, usize::MAX)?.ok_or(Undecided);
            }
        }
    }
}

fn solve(
    network: &ConstraintNetwork<Value>,
    backtracker: &mut Backtracker,
) -> Result<bool, Undecided> {
    let prover = &backtracker.prover;
    let mut search = CspSolver::new(network, prover.machine.interrupt());
    let holds = match prover.policy.sampling {
        Some(SampledMatching { samples, seed }) => {
            search.sample(samples, &mut ChaCha8Rng::seed_from_u64(seed))
        }
        None => search.holds(),
    };
    backtracker.matched += search.checks() * CHECK_WORK;
    holds.map_err(|_| Undecided)
}

/// Why a network was left unfinished.
enum EarlyExit {
    Refuted,
    Doubt,
    TooLarge,
}

/// For each of a query's columns, its value or its variable in the network.
type ColumnArgs = SmallVec<[Arg; 8]>;

/// States a query as a network. Literals come in an order that Prolog could call them in, and
/// each is called on every input that those before it allow.
struct NetworkBuilder<'a> {
    prover: &'a mut Prover,
    network: ConstraintNetwork<Value>,
    vars: u32,
    tuples_left: usize,
}

/// The constraint that one literal makes.
struct AllowedTuples {
    /// The literal's inputs, in terms of the network.
    inputs: ColumnArgs,
    /// The distinct variables among them.
    given: SmallVec<[usize; 4]>,
    /// The outputs that later literals use.
    outputs: SmallVec<[usize; 4]>,
    /// The values of `given`, then of `outputs`.
    tuples: Vec<Value>,
    count: usize,
}

impl NetworkBuilder<'_> {
    fn add(&mut self, query: &Query, mut scope: ColumnArgs) -> Result<(), EarlyExit> {
        let resolve = |input: &Arg| input.var().map_or(*input, |column| scope[column as usize]);
        let inputs: ColumnArgs = query.step.inputs.iter().map(resolve).collect();
        let mut given: SmallVec<[usize; 4]> =
            inputs.iter().filter_map(|input| Some(input.var()? as usize)).collect();
        given.sort_unstable();
        given.dedup();
        let (mut vars, mut outputs) = (given.clone(), SmallVec::new());
        for output in 0..query.step.relation.width {
            let column = (query.free + output) as u32;
            scope.push(Arg::Var(self.vars));
            if query.branches.iter().any(|branch| branch.columns.contains(&column)) {
                outputs.push(output);
                vars.push(self.vars as usize);
                self.vars += 1;
            }
        }
        let mut listing = AllowedTuples { inputs, given, outputs, tuples: Vec::new(), count: 0 };
        self.list(&query.step, &mut listing)?;
        if !self.network.constrain(&vars, &listing.tuples, listing.count) {
            return Err(EarlyExit::Refuted);
        }
        query.branches.iter().try_for_each(|branch| {
            self.add(&branch.query, branch.columns.iter().map(|&at| scope[at as usize]).collect())
        })
    }

    fn spend(&mut self, tuples: usize) -> Result<(), EarlyExit> {
        self.tuples_left = self.tuples_left.checked_sub(tuples).ok_or(EarlyExit::TooLarge)?;
        Ok(())
    }

    fn list(&mut self, step: &QueryCall, listing: &mut AllowedTuples) -> Result<(), EarlyExit> {
        let domains: SmallVec<[Vec<Value>; 4]> =
            listing.given.iter().map(|&var| self.network.domain(var).collect()).collect();
        let calls = domains.iter().map(Vec::len).fold(1, usize::saturating_mul);
        if calls > 1 && self.scan(step, listing, calls)? {
            return Ok(());
        }
        self.spend(calls)?;
        let (mut values, mut key) = (SmallVec::<[Value; 4]>::new(), Vec::new());
        for mut call in 0..calls {
            values.clear();
            for domain in &domains {
                values.push(domain[call % domain.len()]);
                call /= domain.len();
            }
            key.clear();
            key.extend(listing.inputs.iter().map(|input| match *input {
                Arg::Var(var) => values[listing.given.partition_point(|&at| at < var as usize)],
                Arg::Const(value) => value,
            }));
            let answers = step.relation.call(&key, self.prover).map_err(|_| EarlyExit::Doubt)?;
            let count =
                answers.count().min(if listing.outputs.is_empty() { 1 } else { usize::MAX });
            self.spend(count)?;
            listing.count += count;
            for answer in 0..count {
                listing.tuples.extend_from_slice(&values);
                listing.tuples.extend(listing.outputs.iter().map(|&at| answers.output(answer, at)));
            }
        }
        Ok(())
    }

    /// Lists the facts that have the literal's constants, if that is cheaper than so many calls.
    fn scan(
        &mut self,
        step: &QueryCall,
        listing: &mut AllowedTuples,
        calls: usize,
    ) -> Result<bool, EarlyExit> {
        const ROWS_PER_CALL: usize = 16;
        let Some(facts) = step.relation.facts() else { return Ok(false) };
        let Some(rows) = facts.scan(&listing.inputs, calls.saturating_mul(ROWS_PER_CALL)) else {
            return Ok(false);
        };
        self.spend(rows.len())?;
        let inputs =
            listing.given.iter().flat_map(|&var| facts.values_of(var as u32, &listing.inputs));
        let outputs = listing.outputs.iter().map(|&at| facts.table.column(facts.columns[at]));
        let columns: SmallVec<[&[Value]; 4]> = inputs.chain(outputs).collect();
        listing.count += rows.len();
        listing.tuples.reserve(rows.len() * columns.len());
        for row in rows {
            listing.tuples.extend(columns.iter().map(|column| column[row as usize]));
        }
        Ok(true)
    }
}
