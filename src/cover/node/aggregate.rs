//! Numbers that sum up the answers of a conjunction on each example.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use super::{LOCAL, NodeJoiner, number};
use crate::atom;
use crate::cover::{Arg, Literal, ProofResult};
use crate::term::{Cell, Functor, Heap, Term, Value};

/// What `aggregate/4` computes.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Aggregate {
    /// How the answers are summed up.
    pub function: AggregateFn,
    /// The goals, on the variables of the examples' head and others of their own.
    pub goals: Vec<Literal>,
    /// The variable that the function reads, unless it only counts.
    pub over: Option<u32>,
}

/// A function of `aggregate/4`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AggregateFn {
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

/// An aggregate's values on the examples on which it has answers.
#[derive(Clone, Default, PartialEq, Debug)]
pub struct AggregateValues {
    /// Those examples, in order.
    pub examples: Vec<u32>,
    /// The value on each.
    pub values: Vec<f64>,
}

impl AggregateValues {
    /// The value on each of some examples, which are in order.
    pub fn spread(&self, examples: &[u32], absent: f64) -> impl Iterator<Item = f64> {
        let mut present = self.examples.iter().zip(&self.values).peekable();
        examples.iter().map(move |at| {
            while present.next_if(|it| it.0 < at).is_some() {}
            present.next_if(|it| it.0 == at).map_or(absent, |it| *it.1)
        })
    }
}

impl AggregateFn {
    const ALL: [AggregateFn; 6] = {
        use AggregateFn::*;
        [Count, Distinct, Min, Max, Mean, Sum]
    };

    /// Its name in Prolog.
    pub fn name(self) -> &'static str {
        ["count", "count_dist", "min", "max", "avg", "sum"][self as usize]
    }

    /// The one that has a name in Prolog.
    pub fn named(name: &str) -> Option<AggregateFn> {
        AggregateFn::ALL.into_iter().find(|function| function.name() == name)
    }

    /// Its value on no answers, which is NaN if it has none.
    pub fn of_nothing(self) -> f64 {
        match self {
            AggregateFn::Count | AggregateFn::Distinct | AggregateFn::Sum => 0.0,
            AggregateFn::Min | AggregateFn::Max | AggregateFn::Mean => f64::NAN,
        }
    }

    /// Sums up answers, each an example and a value. `None` if arithmetic meets what is no number.
    pub fn column(self, answers: &[(u32, Value)]) -> Option<AggregateValues> {
        let mut column = AggregateValues::default();
        for run in answers.chunk_by(|a, b| a.0 == b.0) {
            let values = run.iter().map(|answer| answer.1);
            let fold = |first: f64, merge: fn(f64, f64) -> f64| {
                values.clone().try_fold(first, |so_far, it| Some(merge(so_far, number(it)?)))
            };
            let numbers = values.clone().map(|it| number(it).unwrap_or(f64::NAN));
            column.examples.push(run[0].0);
            column.values.push(match self {
                AggregateFn::Count => run.len() as f64,
                AggregateFn::Distinct => values.collect::<HashSet<Value>>().len() as f64,
                AggregateFn::Min => fold(f64::INFINITY, f64::min)?,
                AggregateFn::Max => fold(f64::NEG_INFINITY, f64::max)?,
                AggregateFn::Mean => exact_sum(numbers, run.len() as f64)?,
                AggregateFn::Sum => exact_sum(numbers, 1.0)?,
            });
        }
        Some(column)
    }

    /// Whether it adds values up, and so may round them.
    pub fn adds(self) -> bool {
        matches!(self, AggregateFn::Mean | AggregateFn::Sum)
    }
}

/// The sum of some finite numbers over a divisor, to the last bit as `aggregate/4` and SQL have it.
///
/// Each is rounded to whole units of the 15th digit of the largest, which add up exactly. So their
/// order does not matter, and decimals of everyday size give the float nearest to their decimal sum.
pub fn exact_sum(values: impl Iterator<Item = f64> + Clone, divisor: f64) -> Option<f64> {
    // These are read as SQL and Prolog read them, since `powf` misses 1e23.
    static SCALES: LazyLock<Vec<f64>> = LazyLock::new(|| {
        (-300..=308).map(|digits| format!("1e{}", 14 - digits).parse().expect("a float")).collect()
    });
    let (mut largest, mut is_whole) = (1e-280, true);
    for value in values.clone() {
        let size = Some(value).filter(|it| it.is_finite())?.abs();
        (largest, is_whole) = (size.max(largest), is_whole && size as i64 as f64 == size);
    }
    // Logarithms differ between systems, so the scale changes a little below each power of ten.
    let digits = || (largest.log10() - 0.9999999999995f64.log10()).floor();
    let scale = match is_whole && largest < 0.9999999999995e15 {
        true => 1.0,
        false => SCALES[(digits() + 300.0) as usize],
    };
    let units = |it: f64| i128::from((it * scale + 0.5f64.copysign(it)) as i64);
    Some(values.map(units).sum::<i128>() as f64 / (divisor * scale))
}

impl Aggregate {
    /// What a call of `aggregate/4` computes, and its result, if it is one that is known here.
    pub fn of(literal: &Literal) -> Option<(Aggregate, Arg)> {
        if literal.template.predicate != Functor::new(atom!("aggregate"), 4) {
            return None;
        }
        let (mut heap, mut cells) = (Heap::default(), HashMap::default());
        let goal = literal.put(&mut heap, &mut cells);
        let numbers: HashMap<Cell, u32> =
            cells.into_iter().map(|(var, cell)| (cell, var)).collect();
        let [name, goals, over, result] = heap.term(goal).matching(atom!("aggregate"))?;
        let function = AggregateFn::named(name.as_atom()?.as_str())?;
        let var = |term: Term<'_>| term.as_var().map(|_| numbers[&term.cell()]);
        let goals = goals.conjuncts().into_iter();
        let goals = goals.map(|goal| Literal::of(goal, |var| numbers[&var.cell()]));
        let goals: Vec<Literal> = goals.collect::<Option<_>>()?;
        let over = if function == AggregateFn::Count { None } else { Some(var(over)?) };
        let is_bound = |over| goals.iter().any(|goal| goal.args.contains(&Arg::Var(over)));
        let result = var(result).map(Arg::Var).or_else(|| Value::of(result).map(Arg::Const))?;
        over.is_none_or(is_bound).then_some((Aggregate { function, goals, over }, result))
    }

    /// Its column on some of a reader's examples, by plain proof. `None` if a value is unfit.
    pub fn prove(
        &self,
        examples: &[u32],
        reader: &mut NodeJoiner,
    ) -> ProofResult<Option<AggregateValues>> {
        let answers = reader.answers(self.goals.iter(), self.over, examples, false)?;
        let value = |(example, value): (u32, Option<Value>)| {
            Some((example, value.or(self.over.is_none().then_some(Value::NIL))?))
        };
        let answers: Option<Vec<_>> = answers.into_iter().map(value).collect();
        Ok(answers.and_then(|it| self.function.column(&it)))
    }
}

impl NodeJoiner {
    /// Each proof of some goals on some examples, or only the first, with a variable's value if that is ground.
    pub fn answers<'g>(
        &mut self,
        goals: impl Iterator<Item = &'g Literal>,
        var: Option<u32>,
        examples: &[u32],
        only_first: bool,
    ) -> ProofResult<Vec<(u32, Option<Value>)>> {
        let (head, all) = (self.head.clone(), self.coverer.examples().clone());
        let read = Literal::builtin("=", [Arg::Var(var.unwrap_or(LOCAL - 1)); 2]);
        let (mut literals, mut answers) = (vec![&*head], Vec::new());
        goals.for_each(|goal| literals.push(goal));
        literals.push(&read);
        for &example in examples {
            self.prover().each_proof(&literals, [&all[example as usize]], |machine, goals| {
                let value = machine.term(goals[goals.len() - 1]).args().next().and_then(Value::of);
                answers.push((example, value));
                only_first
            })?;
        }
        Ok(answers)
    }
}
