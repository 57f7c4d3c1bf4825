//! Many aggregates at once, with the joins that they begin with made once.
//!
//! Constants are taken out of the literals that read tables and tested afterwards, so that
//! aggregates which differ only in their constants share a join too.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Aggregate, AggregateValues, BindingTable, LOCAL, NodeJoiner};
use crate::cover::{AnswersNeeded, Arg, Literal};
use crate::term::Value;

/// The examples whose rows are in memory together.
const CHUNK: usize = 1024;
/// The rows that a conjunction may have for an example, on average.
const MOST_ROWS: usize = 2000;
/// The predicates of Prolog that succeed at most once and bind nothing.
const TESTS: [&str; 9] = ["\\+", "==", "\\==", "number", "<", "=<", ">", ">=", "=:="];

#[derive(PartialEq, Eq, Hash)]
enum BatchStep {
    Join(Literal, AnswersNeeded),
    Keep(u32, Value),
}

/// The numbers of an aggregate's steps, and of the variable that it reads.
type JoinPlan = (Vec<usize>, Option<u32>);

/// The column of each aggregate on some examples, or `None` where only plain proof can tell.
pub fn columns(
    aggregates: &[Aggregate],
    examples: &[u32],
    reader: &mut NodeJoiner,
    threads: usize,
) -> Vec<Option<AggregateValues>> {
    let mut steps = IndexSet::<BatchStep, RandomState>::default();
    let plans = aggregates.iter().enumerate();
    let plans = plans.filter_map(|(at, it)| Some((plan(it, &mut steps, reader)?, at)));
    let plans = plans.sorted_unstable().collect_vec();
    let run = |(examples, mut reader): (&[u32], NodeJoiner)| {
        let mut columns = vec![None; aggregates.len()];
        plans.iter().for_each(|&(_, at)| columns[at] = Some(AggregateValues::default()));
        for examples in examples.chunks(CHUNK) {
            let (mut stack, mut taken) =
                (vec![BindingTable::new(&reader, examples.to_vec())], &[][..]);
            for ((plan, over), at) in &plans {
                stack.truncate(1 + plan.iter().zip(taken).take_while(|(a, b)| a == b).count());
                for &step in &plan[stack.len() - 1..] {
                    let rows = stack[stack.len() - 1].as_ref();
                    stack.push(rows.and_then(|it| take(&steps[step], it, examples, &mut reader)));
                }
                let read =
                    |rows: &BindingTable| aggregates[*at].function.column(&rows.answers(*over));
                append(&mut columns[*at], stack[plan.len()].as_ref().and_then(read));
                taken = plan;
            }
        }
        columns
    };
    // Whole chunks, so that what is too large does not depend on the threads.
    let share = examples.len().div_ceil(threads).next_multiple_of(CHUNK).max(CHUNK);
    let shares = examples.chunks(share).map(|examples| (examples, reader.fork())).collect_vec();
    let mut whole = vec![Some(AggregateValues::default()); aggregates.len()];
    for part in shares.into_par_iter().map(run).collect::<Vec<_>>() {
        whole.iter_mut().zip(part).for_each(|(whole, part)| append(whole, part));
    }
    whole
}

fn append(column: &mut Option<AggregateValues>, more: Option<AggregateValues>) {
    *column = column.take().zip(more).map(|(mut column, more)| {
        column.examples.extend(more.examples);
        column.values.extend(more.values);
        column
    });
}

fn take(
    step: &BatchStep,
    rows: &BindingTable,
    examples: &[u32],
    reader: &mut NodeJoiner,
) -> Option<BindingTable> {
    reader.prover().check_interrupt().ok()?;
    match *step {
        BatchStep::Join(ref literal, need) => {
            rows.join(literal, need, MOST_ROWS * examples.len(), reader).ok()?
        }
        BatchStep::Keep(var, value) => {
            let values = rows.values(var);
            Some(rows.filter(|row| values.at(row) == value))
        }
    }
}

/// Variables are numbered as they are bound, so that equal beginnings have equal steps.
fn plan(
    aggregate: &Aggregate,
    steps: &mut IndexSet<BatchStep, RandomState>,
    reader: &mut NodeJoiner,
) -> Option<JoinPlan> {
    let mut bound: HashMap<u32, u32> = reader.head.vars().map(|var| (var, var)).collect();
    let (mut fresh, mut plan) = (bound.keys().max().map_or(0, |last| last + 1).., Vec::new());
    for goal in &aggregate.goals {
        let predicate = goal.template.predicate;
        let is_test = TESTS.contains(&predicate.name.as_str())
            && !reader.prover().machine.program().is_user_defined(predicate);
        let (is_tabular, mut kept) = (!is_test && reader.is_tabular(goal), Vec::new());
        let (has_input, has_output) = (
            goal.vars().any(|var| bound.contains_key(&var)),
            goal.vars().any(|var| !bound.contains_key(&var)),
        );
        // An inlined comparison does not tell how often its rule succeeds.
        if !(is_test || is_tabular || has_output) || predicate.name == crate::term::Atom::CUT {
            return None;
        }
        let (mut literal, mut locals) = (goal.clone(), IndexSet::new());
        for arg in &mut literal.args {
            *arg = Arg::Var(match *arg {
                Arg::Var(var) if let Some(&number) = bound.get(&var) => number,
                Arg::Var(var) if is_test => LOCAL + locals.insert_full(var).0 as u32,
                Arg::Var(var) => *bound.entry(var).or_insert(fresh.next()?),
                Arg::Const(value) if is_tabular && has_input => {
                    let var = fresh.next()?;
                    kept.push(BatchStep::Keep(var, value));
                    var
                }
                Arg::Const(_) => continue,
            });
        }
        let step = match (predicate.name.as_str(), &literal.args[..]) {
            ("==", &[Arg::Var(var @ ..LOCAL), Arg::Const(value)]) => BatchStep::Keep(var, value),
            _ => BatchStep::Join(
                literal,
                if is_test { AnswersNeeded::Existence } else { AnswersNeeded::All },
            ),
        };
        plan.extend([step].into_iter().chain(kept).map(|step| steps.insert_full(step).0));
    }
    let over = aggregate.over.map(|var| bound.get(&var).copied());
    over.is_none_or(|var| var.is_some()).then(|| (plan, over.flatten()))
}
