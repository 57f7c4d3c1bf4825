//! The values of expressions.

use std::cmp::Ordering;

use dashu_int::IBig;
use num_traits::ToPrimitive;

use crate::engine::Stop;
use crate::term::{Cell, Heap, Stored, Term, View};

/// An integer may have this many bits, about 20 million digits.
pub(super) const MOST_BITS: usize = 1 << 26;

/// A number. It compares by value, as `=:=` and `<` do.
#[derive(Clone, Debug)]
pub enum Number {
    /// An integer that fits 64 bits.
    Int(i64),
    /// An integer that does not.
    Big(Box<IBig>),
    /// A float.
    Float(f64),
}

impl From<IBig> for Number {
    fn from(value: IBig) -> Number {
        i64::try_from(&value).map_or_else(|_| Number::Big(Box::new(value)), Number::Int)
    }
}

impl Number {
    /// The number that a term is.
    #[inline(always)]
    pub fn of(term: Term<'_>) -> Option<Number> {
        match term.view() {
            View::Int(value) => Some(Number::Int(value)),
            View::Float(value) => Some(Number::Float(value)),
            View::Big(value) => Some(Number::Big(Box::new(value.get()))),
            _ => None,
        }
    }

    /// The number as a term.
    #[inline]
    pub fn put(&self, heap: &mut Heap) -> Cell {
        match self {
            Number::Int(value) => heap.int(*value),
            Number::Big(value) => heap.big(value),
            Number::Float(value) => Cell::float(*value),
        }
    }

    pub(super) fn type_error(&self, expected: &str) -> Stop {
        Stop::type_error(expected, Stored::build(|heap| self.put(heap)).term())
    }

    /// The nearest float.
    #[inline]
    pub fn to_float(&self) -> Result<f64, Stop> {
        match self {
            Number::Int(value) => Ok(*value as f64),
            Number::Float(value) => Ok(*value),
            Number::Big(value) => {
                Some(value.to_f64().value()).filter(|f| f.is_finite()).ok_or_else(overflow)
            }
        }
    }

    /// The integer; a float is a type error.
    pub fn into_big(self) -> Result<IBig, Stop> {
        match self {
            Number::Int(value) => Ok(value.into()),
            Number::Big(value) => Ok(*value),
            Number::Float(_) => Err(self.type_error("integer")),
        }
    }

    /// The integer that a float without a fraction equals.
    pub(super) fn whole(value: f64) -> Result<Number, Stop> {
        let wide = || IBig::try_from(value).ok().map(Number::from);
        value.to_i64().map(Number::Int).or_else(wide).ok_or_else(undefined)
    }

    /// The result of a float function, which may be infinite or NaN only if an operand is.
    #[inline]
    pub(super) fn checked(result: f64, operands: [f64; 2]) -> Result<Number, Stop> {
        match result {
            _ if result.is_finite() => Ok(Number::Float(result)),
            _ if result.is_nan() && !operands.iter().any(|x| x.is_nan()) => Err(undefined()),
            _ if operands.iter().all(|x| x.is_finite()) => Err(overflow()),
            _ => Ok(Number::Float(result)),
        }
    }
}

pub(super) fn undefined() -> Stop {
    Stop::evaluation_error("undefined")
}

pub(super) fn zero_divisor() -> Stop {
    Stop::evaluation_error("zero_divisor")
}

fn overflow() -> Stop {
    Stop::evaluation_error("float_overflow")
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        // ISO compares an integer with a float by converting the integer.
        let rounded = |number: &Number| match number {
            Number::Big(value) => Some(value.to_f64().value()),
            _ => number.to_float().ok(),
        };
        match (self, other) {
            (Number::Int(a), Number::Int(b)) => Some(a.cmp(b)),
            (Number::Float(_), _) | (_, Number::Float(_)) => {
                rounded(self)?.partial_cmp(&rounded(other)?)
            }
            (Number::Big(a), Number::Big(b)) => Some(a.cmp(b)),
            (Number::Big(a), Number::Int(_)) => Some((**a).cmp(&IBig::ZERO)),
            (Number::Int(_), Number::Big(b)) => Some(IBig::ZERO.cmp(b)),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Number) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}
