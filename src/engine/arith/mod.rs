//! Arithmetic, with unbounded integers and SWI-Prolog's default flags.

mod binary;
mod evaluate;
mod number;
mod unary;

use std::cmp::Ordering;
use std::sync::LazyLock;

use foldhash::HashMap;

pub use binary::Binary;
pub use evaluate::{RandomSource, cpu_seconds, epoch_seconds};
pub(super) use evaluate::{evaluate, narrow};
pub use number::Number;
pub use unary::Unary;

use crate::term::{Atom, Functor};

/// An arithmetic comparison. The bits are the outcomes that pass: less, equal, greater, NaN.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(u8)]
pub enum Comparison {
    /// `<`
    Less = 0b0001,
    /// `=<`
    AtMost = 0b0011,
    /// `=:=`
    Equal = 0b0010,
    /// `=\=`
    Unequal = 0b1101,
    /// `>=`
    AtLeast = 0b0110,
    /// `>`
    Greater = 0b0100,
}

impl Comparison {
    /// The comparison that a predicate of this name makes.
    pub fn named(name: &str) -> Option<Comparison> {
        Some(match name {
            "<" => Comparison::Less,
            "=<" => Comparison::AtMost,
            "=:=" => Comparison::Equal,
            "=\\=" => Comparison::Unequal,
            ">=" => Comparison::AtLeast,
            ">" => Comparison::Greater,
            _ => return None,
        })
    }

    /// The comparison that a constraint of this name, such as `#=<`, makes.
    pub fn of_constraint(name: &str) -> Option<Comparison> {
        match name.strip_prefix('#')? {
            "=" => Some(Comparison::Equal),
            "\\=" => Some(Comparison::Unequal),
            "=:=" | "=\\=" => None,
            other => Comparison::named(other),
        }
    }

    /// Whether two numbers in this order pass.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        self as u8 >> order.map_or(3, |order| order as i8 + 1) & 1 == 1
    }
}

/// An evaluable functor.
#[derive(Clone, Copy)]
pub(super) enum Evaluable {
    Integer(i64),
    Float(f64),
    Unary(Unary),
    Binary(Binary),
    /// `[X]`, a character.
    Character,
    Random,
    RandomFloat,
    CpuTime,
    RealTime,
}

static FUNCTIONS: LazyLock<HashMap<Functor, Evaluable>> = LazyLock::new(|| {
    use std::f64::consts::{E, PI};
    let others = [
        ("pi", 0, Evaluable::Float(PI)),
        ("e", 0, Evaluable::Float(E)),
        ("inf", 0, Evaluable::Float(f64::INFINITY)),
        ("infinite", 0, Evaluable::Float(f64::INFINITY)),
        ("nan", 0, Evaluable::Float(f64::NAN)),
        ("epsilon", 0, Evaluable::Float(f64::EPSILON)),
        ("max_integer", 0, Evaluable::Integer(i64::MAX)),
        ("min_integer", 0, Evaluable::Integer(i64::MIN)),
        ("max_tagged_integer", 0, Evaluable::Integer((1 << 47) - 1)),
        ("min_tagged_integer", 0, Evaluable::Integer(-(1 << 47))),
        (".", 2, Evaluable::Character),
        ("random", 1, Evaluable::Random),
        ("random", 0, Evaluable::RandomFloat),
        ("random_float", 0, Evaluable::RandomFloat),
        ("cputime", 0, Evaluable::CpuTime),
        ("realtime", 0, Evaluable::RealTime),
    ];
    let unary = Unary::NAMES.iter().map(|&(name, function)| (name, 1, Evaluable::Unary(function)));
    let binary = Binary::NAMES.iter().map(|&(name, f)| (name, 2, Evaluable::Binary(f)));
    let all = others.into_iter().chain(unary).chain(binary);
    all.map(|(name, arity, function)| (Functor::new(Atom::new(name), arity), function)).collect()
});

impl Evaluable {
    #[inline]
    pub fn of(functor: Functor) -> Option<Evaluable> {
        match (functor.name, functor.arity) {
            (Atom::PLUS, 2) => Some(Evaluable::Binary(Binary::Add)),
            (Atom::MINUS, 2) => Some(Evaluable::Binary(Binary::Subtract)),
            (Atom::STAR, 2) => Some(Evaluable::Binary(Binary::Multiply)),
            _ => FUNCTIONS.get(&functor).copied(),
        }
    }

    /// Whether the function reads the clock or draws a random number.
    pub fn has_effects(self) -> bool {
        use Evaluable::{CpuTime, Random, RandomFloat, RealTime};
        matches!(self, Random | RandomFloat | CpuTime | RealTime)
    }
}
