//! A feature, and the Prolog goals that define and test it.

use foldhash::HashMap;

use crate::atom;
use crate::cover::node::{Goals, LOCAL};
use crate::cover::{Arg, Clause, Literal, Template};
use crate::learn::tree::enclosed;
use crate::task::language::{Step, Target};
use crate::term::{Atom, Cell, Functor, Stored, Value};

/// A number that sums up the answers of some goals on an example.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Feature {
    /// How they are summed up.
    pub function: Function,
    /// The goals, on the variables of the target's head and others of their own.
    pub goals: Vec<Literal>,
    /// The variable that the function reads, unless it only counts.
    pub over: Option<u32>,
}

/// A function of `aggregate/4`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Function {
    /// The number of answers.
    Count,
    /// The number of distinct values.
    Distinct,
    /// The least value.
    Min,
    /// The greatest.
    Max,
    /// The mean.
    Mean,
    /// The sum.
    Sum,
}

impl Function {
    /// Its name in Prolog.
    pub fn name(self) -> &'static str {
        ["count", "count_dist", "min", "max", "avg", "sum"][self as usize]
    }

    /// Its value on no answers, which is NaN if it has none.
    pub fn of_nothing(self) -> f64 {
        match self {
            Function::Count | Function::Distinct | Function::Sum => 0.0,
            Function::Min | Function::Max | Function::Mean => f64::NAN,
        }
    }
}

/// Which side of a threshold passes a test. A missing value is on neither.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Side {
    /// `>=`
    AtLeast,
    /// `<`
    Below,
}

/// A call of a built-in predicate.
pub(super) fn builtin<const N: usize>(name: &str, args: [Arg; N]) -> Literal {
    Literal { template: Template::flat(Functor::new(Atom::new(name), N)), args: args[..].into() }
}

/// The goal that succeeds once if these do.
pub(super) fn once(goals: &[Literal]) -> Literal {
    let inner = enclosed(goals, &Step::Negate, |arg| arg);
    enclosed(&[inner], &Step::Negate, |arg| arg)
}

/// A number as a term, whole if it can be.
pub(super) fn constant(number: f64) -> Arg {
    let is_whole = number.fract() == 0.0 && number.abs() < 1e15;
    let term =
        Stored::build(|it| if is_whole { it.int(number as i64) } else { Cell::float(number) });
    Arg::Const(Value::of(term.term()).expect("a number is ground"))
}

impl Feature {
    /// The feature that is 1 where some goals succeed, and 0 elsewhere.
    pub fn holds(goals: &[Literal]) -> Feature {
        Feature { function: Function::Count, goals: vec![once(goals)], over: None }
    }

    /// The goal that gives it as variable `result`. Variables from `head` up become local to it.
    fn aggregate(&self, head: u32, result: u32) -> Literal {
        let mut locals = HashMap::default();
        let mut local = |var: u32| {
            let next = LOCAL + locals.len() as u32;
            Arg::Var(if var < head { var } else { *locals.entry(var).or_insert(next) })
        };
        let goals: Vec<Literal> = self.goals.iter().map(|it| it.map_vars(&mut local)).collect();
        let step = Step::Aggregate {
            function: Atom::new(self.function.name()).into(),
            over: self.over.map_or(constant(1.0), local),
            result: Arg::Var(result),
        };
        enclosed(&goals, &step, |arg| arg)
    }

    /// `feature(Name, Example, Value) :- aggregate(...)`. The example lacks what is predicted.
    pub fn definition(&self, name: &str, target: &Target) -> Clause {
        let result = target.head.args.len() as u32;
        let clause = Stored::build(|heap| {
            let mut vars = HashMap::default();
            let example = target.head.put(heap, &mut vars);
            let body = self.aggregate(result, result).put(heap, &mut vars);
            let head =
                heap.compound(atom!("feature"), &[Atom::new(name).into(), example, vars[&result]]);
            Clause::join(heap, &[head, body])
        });
        Clause::of(clause.term()).expect("its goals are callable")
    }

    /// The test that it is on one side of a threshold, with new variables numbered from `next`.
    ///
    /// Where one answer can settle that, the test is a plain conjunction.
    pub fn test(&self, (side, threshold): (Side, f64), head: u32, next: &mut u32) -> Goals {
        let compared = |var: Arg| {
            builtin(if side == Side::AtLeast { ">=" } else { "<" }, [var, constant(threshold)])
        };
        let mut numbers = HashMap::default();
        let mut fresh = |var: u32| {
            let new = || std::mem::replace(next, *next + 1) + if var >= LOCAL { LOCAL } else { 0 };
            Arg::Var(if var < head { var } else { *numbers.entry(var).or_insert_with(new) })
        };
        let goals = match (self.function, side) {
            (Function::Count, Side::AtLeast) if 0.0 < threshold && threshold <= 1.0 => {
                self.goals.clone()
            }
            (Function::Max, Side::AtLeast) | (Function::Min, Side::Below) => {
                self.goals.iter().cloned().chain(self.over.map(Arg::Var).map(compared)).collect()
            }
            _ => vec![self.aggregate(head, head), compared(Arg::Var(head))],
        };
        goals.iter().map(|goal| goal.map_vars(&mut fresh).into()).collect()
    }
}
