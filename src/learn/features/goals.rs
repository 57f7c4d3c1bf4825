//! The Prolog goals that define a feature, and that test it.

use foldhash::{HashMap, HashSet};

use crate::cover::node::{Aggregate, AggregateFn, Goals, LOCAL};
use crate::cover::{Arg, Literal};
use crate::learn::tree::{enclosed, renumbered};
use crate::task::language::{RmodeStep, Target};
use crate::term::{Atom, Cell, Functor, Stored, Value};

/// Which side of a threshold passes a test. A missing value is on neither.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Inequality {
    /// `>=`
    AtLeast,
    /// `<`
    Below,
}

/// The goal that succeeds once if these do.
pub(super) fn once(goals: &[Literal]) -> Literal {
    let inner = enclosed(goals, &RmodeStep::Negate, |arg| arg);
    enclosed(&[inner], &RmodeStep::Negate, |arg| arg)
}

/// A number as a term, whole if it can be.
fn constant(number: f64) -> Arg {
    let is_whole = number.fract() == 0.0 && number.abs() < 1e15;
    let term =
        Stored::build(|it| if is_whole { it.int(number as i64) } else { Cell::float(number) });
    Arg::Const(Value::of(term.term()).expect("a number is ground"))
}

/// The feature that is 1 where some goals succeed, and 0 elsewhere.
pub fn holds(goals: &[Literal]) -> Aggregate {
    Aggregate { function: AggregateFn::Count, goals: vec![once(goals)], over: None }
}

/// The goal that gives a feature as variable `head`. Its own, from there up, become local to it.
pub fn call(feature: &Aggregate, head: u32) -> Literal {
    let mut locals = HashMap::default();
    let mut local = |var: u32| {
        let next = LOCAL + locals.len() as u32;
        Arg::Var(if var < head { var } else { *locals.entry(var).or_insert(next) })
    };
    let goals: Vec<Literal> = feature.goals.iter().map(|it| it.map_vars(&mut local)).collect();
    let step = RmodeStep::Aggregate {
        function: Atom::new(feature.function.name()).into(),
        over: feature.over.map_or(constant(1.0), local),
        result: Arg::Var(head),
    };
    enclosed(&goals, &step, |arg| arg)
}

/// Whether a feature calls one of some predicates, at any depth.
pub fn calls(feature: &Aggregate, predicates: &HashSet<Functor>) -> bool {
    feature.goals.iter().any(|goal| {
        let goal = Stored::build(|heap| goal.put(heap, &mut HashMap::default()));
        goal.term().subterms().filter_map(|it| it.functor()).any(|it| predicates.contains(&it))
    })
}

/// The test that a feature is on one side of a threshold. Its new variables start at `next`.
///
/// Where one answer can settle that, the test is a plain conjunction.
pub fn test(
    feature: &Aggregate,
    side: Inequality,
    threshold: f64,
    target: &Target,
    next: &mut u32,
) -> Goals {
    let head = target.head.args.len() as u32;
    let symbol = if side == Inequality::AtLeast { ">=" } else { "<" };
    let compared = |var: Arg| Literal::builtin(symbol, [var, constant(threshold)]);
    let goals = match (feature.function, side) {
        (AggregateFn::Count, Inequality::AtLeast) if 0.0 < threshold && threshold <= 1.0 => {
            feature.goals.clone()
        }
        (AggregateFn::Max, Inequality::AtLeast) | (AggregateFn::Min, Inequality::Below) => {
            feature.goals.iter().cloned().chain(feature.over.map(Arg::Var).map(compared)).collect()
        }
        _ => vec![call(feature, head), compared(Arg::Var(head))],
    };
    renumbered(goals.iter(), target, next)
}
