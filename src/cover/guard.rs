//! Background rules that only compare their arguments, such as `lteq(X, Y) :- X =< Y`.
//!
//! Called with every argument bound they bind nothing, so clauses, cuts and negation reduce to
//! nested conditions, which run without the machine.

use std::cmp::Ordering;

use foldhash::HashMap;

use super::plain::general_goal;
use super::{CallLevel, Prover, Template};
use crate::engine::{Definition, Program};
use crate::term::{Atom, Functor, Term, Value, Var, View};

/// Only small rules are worth inlining, and the bound keeps the recursion here shallow.
const MOST_GOALS: u32 = 64;

#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Operand {
    Place(usize),
    Const(Value),
}

/// Which of less, equal and greater a comparison accepts.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) struct OrderTest([bool; 3]);

impl OrderTest {
    fn named(names: [&str; 6], name: &str) -> Option<OrderTest> {
        let bits = names.iter().position(|&known| known == name)? + 1;
        Some(OrderTest([bits & 1 != 0, bits & 2 != 0, bits & 4 != 0]))
    }

    fn order(self, order: Ordering) -> bool {
        self.0[(order as i8 + 1) as usize]
    }
}

const ARITHMETIC: [&str; 6] = ["<", "=:=", "=<", ">", "=\\=", ">="];
const CONSTRAINTS: [&str; 6] = ["#<", "#=", "#=<", "#>", "#\\=", "#>="];
const STANDARD: [&str; 6] = ["@<", "==", "@=<", "@>", "\\==", "@>="];

/// A condition on the values in a goal's places.
#[derive(Clone, Debug)]
pub(super) enum Guard {
    Always(bool),
    Same(Operand, Operand),
    Is(fn(View<'_>) -> bool, Operand),
    Arithmetic(OrderTest, Operand, Operand),
    Standard(OrderTest, Operand, Operand),
    If(Box<[Guard; 3]>),
    /// Only the machine knows, since it raises an error or solves constraints.
    Undecided,
}

impl Guard {
    /// The condition under which a ground call succeeds, if it is one within the depth bound.
    pub fn inline(prover: &Prover, template: Template, level: CallLevel) -> Option<Guard> {
        let (program, goal) = (prover.machine.program(), general_goal(template));
        let levels = prover.policy.depth_at(level).unwrap_or(u32::MAX);
        let places = goal.term().variables().into_iter().enumerate();
        let scope = places.map(|(place, var)| (var, Operand::Place(place))).collect();
        Inliner { program, goals_left: MOST_GOALS }.goal(goal.term(), &scope, levels)
    }

    /// `None` where only the machine knows: arithmetic on anything but plain numbers.
    #[inline]
    pub fn test(&self, places: &[Value]) -> Option<bool> {
        let value = |operand: &Operand| match *operand {
            Operand::Place(place) => places[place],
            Operand::Const(value) => value,
        };
        let mut guard = self;
        while let Guard::If(parts) = guard {
            guard = if parts[0].test(places)? { &parts[1] } else { &parts[2] };
        }
        Some(match guard {
            Guard::Always(holds) => *holds,
            Guard::Same(a, b) => value(a) == value(b),
            Guard::Is(kind, a) => kind(value(a).term().view()),
            Guard::Arithmetic(accepts, a, b) => {
                accepts.order(number(value(a))?.partial_cmp(&number(value(b))?)?)
            }
            Guard::Standard(accepts, a, b) => accepts.order(value(a).term().cmp(&value(b).term())),
            Guard::Undecided => return None,
            Guard::If(_) => unreachable!("the loop above takes every branch"),
        })
    }

    /// Visits the constants that it compares with.
    pub fn each_constant(&self, visit: &mut impl FnMut(Value)) {
        match self {
            Guard::If(parts) => parts.iter().for_each(|part| part.each_constant(visit)),
            Guard::Same(a, b) | Guard::Arithmetic(_, a, b) | Guard::Standard(_, a, b) => {
                for operand in [a, b] {
                    if let Operand::Const(constant) = *operand {
                        visit(constant);
                    }
                }
            }
            Guard::Always(_) | Guard::Is(..) | Guard::Undecided => {}
        }
    }

    fn branch(self, then: Guard, otherwise: Guard) -> Guard {
        match (self, then, otherwise) {
            (Guard::Always(true), then, _) => then,
            (Guard::Always(false), _, otherwise) => otherwise,
            (test, Guard::Always(true), Guard::Always(false)) => test,
            parts => Guard::If(Box::new(parts.into())),
        }
    }

    fn and(self, then: Guard) -> Guard {
        self.branch(then, Guard::Always(false))
    }

    fn negated(self) -> Guard {
        self.branch(Guard::Always(false), Guard::Always(true))
    }
}

/// An integer that fits a cell is exact as a float.
#[inline]
pub(super) fn number(value: Value) -> Option<f64> {
    let cell = value.immediate()?;
    cell.as_float().or(cell.as_small_int().map(|int| int as f64))
}

fn type_test(name: &str) -> Option<fn(View<'_>) -> bool> {
    Some(match name {
        "number" => |view| matches!(view, View::Int(_) | View::Big(_) | View::Float(_)),
        "integer" => |view| matches!(view, View::Int(_) | View::Big(_)),
        "float" => |view| matches!(view, View::Float(_)),
        "atom" => |view| matches!(view, View::Atom(_)),
        "atomic" => |view| !matches!(view, View::Compound(_)),
        "compound" => |view| matches!(view, View::Compound(_)),
        _ => return None,
    })
}

type VarOperands = HashMap<Var, Operand>;

fn operand(term: Term<'_>, scope: &VarOperands) -> Option<Operand> {
    match term.as_var() {
        Some(var) => scope.get(&var).copied(),
        None => Value::of(term).map(Operand::Const),
    }
}

struct Inliner<'a> {
    program: &'a Program,
    goals_left: u32,
}

impl Inliner<'_> {
    /// Every construct is charged a level, which is never less than the machine counts.
    fn goal(&mut self, goal: Term<'_>, scope: &VarOperands, levels: u32) -> Option<Guard> {
        self.goals_left = self.goals_left.checked_sub(1)?;
        let (predicate, below) = (goal.functor()?, levels.checked_sub(1)?);
        let operands = || goal.args().map(|arg| operand(arg, scope)).collect::<Option<Vec<_>>>();
        if self.program.is_user_defined(predicate) {
            return self.clauses(predicate, &operands()?, below);
        }
        let mut inner = |goal| self.goal(goal, scope, below);
        Some(match (predicate.name.as_str(), &goal.args().collect::<Vec<_>>()[..]) {
            (",", &[a, b]) => inner(a)?.and(inner(b)?),
            ("->", &[test, then]) => inner(test)?.and(inner(then)?),
            ("\\+" | "not", &[a]) => inner(a)?.negated(),
            (";", &[a, b]) => match a.matching(Atom::ARROW) {
                Some([test, then]) => inner(test)?.branch(inner(then)?, inner(b)?),
                None => inner(a)?.branch(Guard::Always(true), inner(b)?),
            },
            (name, [_, _]) if name.starts_with('#') && self.program.is_builtin(predicate) => {
                constraint(name, &operands()?)?
            }
            (name, _) => builtin(name, &operands()?)?,
        })
    }

    fn clauses(&mut self, predicate: Functor, args: &[Operand], levels: u32) -> Option<Guard> {
        if self.program.clause_count(predicate) > self.goals_left as usize
            || self.program.is_tabled(predicate)
            || matches!(self.program.definition(predicate), Definition::Native)
        {
            return None;
        }
        let clauses = self.program.clauses(predicate);
        clauses.iter().try_rfold(Guard::Always(false), |rest, clause| {
            self.clause(clause.term(), args, levels, rest)
        })
    }

    fn clause(
        &mut self,
        clause: Term<'_>,
        args: &[Operand],
        levels: u32,
        rest: Guard,
    ) -> Option<Guard> {
        self.goals_left = self.goals_left.checked_sub(1)?;
        let (head, body) = clause
            .matching(Atom::NECK)
            .map_or((clause, vec![]), |[head, body]| (head, body.conjuncts()));
        let (mut scope, mut test) = (VarOperands::default(), Guard::Always(true));
        for (term, &arg) in head.args().zip(args) {
            match operand(term, &scope) {
                Some(known) => test = test.and(Guard::Same(arg, known)),
                None => drop(scope.insert(term.as_var()?, arg)),
            }
        }
        let is_cut = |goal: &Term<'_>| goal.as_atom() == Some(Atom::CUT);
        let (before, after) = body.split_at(body.iter().position(is_cut).unwrap_or(body.len()));
        let mut all = |start: Guard, goals: &[Term<'_>]| {
            let mut goals = goals.iter().filter(|goal| !is_cut(goal));
            goals
                .try_fold(start, |so_far, &goal| Some(so_far.and(self.goal(goal, &scope, levels)?)))
        };
        Some(all(test, before)?.branch(all(Guard::Always(true), after)?, rest))
    }
}

/// A comparison of `library(clpfd)`, which on integers is an arithmetic one.
fn constraint(name: &str, operands: &[Operand]) -> Option<Guard> {
    let test = Guard::Arithmetic(OrderTest::named(CONSTRAINTS, name)?, operands[0], operands[1]);
    let is_integer = type_test("integer")?;
    Some(
        operands
            .iter()
            .fold(test, |test, &it| Guard::Is(is_integer, it).branch(test, Guard::Undecided)),
    )
}

fn builtin(name: &str, operands: &[Operand]) -> Option<Guard> {
    Some(match (name, operands) {
        ("true", []) | ("nonvar" | "ground", [_]) => Guard::Always(true),
        ("fail" | "false", []) | ("var", [_]) => Guard::Always(false),
        ("=" | "==", &[a, b]) => Guard::Same(a, b),
        ("\\=" | "\\==", &[a, b]) => Guard::Same(a, b).negated(),
        (_, &[a]) => Guard::Is(type_test(name)?, a),
        (_, &[a, b]) => match OrderTest::named(ARITHMETIC, name) {
            Some(accepts) => Guard::Arithmetic(accepts, a, b),
            None => Guard::Standard(OrderTest::named(STANDARD, name)?, a, b),
        },
        _ => return None,
    })
}
