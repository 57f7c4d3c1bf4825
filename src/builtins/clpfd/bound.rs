//! The integers with an infinity at each end.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};
use dashu_int::{IBig, UBig};

use crate::atom;
use crate::engine::arith::Number;
use crate::term::{Cell, Heap, Term, View};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(super) enum Bound {
    Inf,
    Small(i64),
    /// An integer that does not fit 64 bits.
    Big(Box<IBig>),
    Sup,
}

use Bound::{Big, Inf, Small, Sup};

pub const ZERO: Bound = Small(0);
pub const ONE: Bound = Small(1);
pub const MINUS_ONE: Bound = Small(-1);

/// A longer bound on a function's value prunes nothing that a search could reach, and squaring it
/// again and again would fill the memory.
pub const MOST_BITS: usize = 1 << 12;

impl From<IBig> for Bound {
    fn from(value: IBig) -> Bound {
        i64::try_from(&value).map_or_else(|_| Big(Box::new(value)), Small)
    }
}

impl Bound {
    /// The integer that a term is.
    #[inline]
    pub fn integer(term: Term<'_>) -> Option<Bound> {
        if let Some(value) = term.as_int() {
            return Some(Small(value));
        }
        if let View::Big(value) = term.view() { Some(value.get().into()) } else { None }
    }

    /// The integer, `inf` or `sup` that a term is.
    #[inline]
    pub fn read(term: Term<'_>) -> Option<Bound> {
        match term.as_atom() {
            None => Bound::integer(term),
            Some(name) if name == atom!("inf") => Some(Inf),
            Some(name) => (name == atom!("sup")).then_some(Sup),
        }
    }

    #[inline]
    pub fn put(&self, heap: &mut Heap) -> Cell {
        match self {
            Inf => atom!("inf").into(),
            Small(value) => heap.int(*value),
            Big(value) => heap.big(value),
            Sup => atom!("sup").into(),
        }
    }

    pub fn from_number(number: Number) -> Option<Bound> {
        match number {
            Number::Int(value) => Some(Small(value)),
            Number::Big(value) => Some(Big(value)),
            Number::Float(_) => None,
        }
    }

    /// The value of a finite bound.
    pub fn to_number(&self) -> Number {
        if let Small(value) = *self { Number::Int(value) } else { self.to_big().into() }
    }

    fn to_big(&self) -> IBig {
        match self {
            Small(value) => (*value).into(),
            Big(value) => (**value).clone(),
            Inf | Sup => unreachable!("an infinite bound has no value"),
        }
    }

    #[inline]
    pub fn is_finite(&self) -> bool {
        !matches!(self, Inf | Sup)
    }

    /// Whether it is an integer of more than [`MOST_BITS`].
    pub fn is_huge(&self) -> bool {
        matches!(self, Big(value) if value.bit_len() > MOST_BITS)
    }

    #[inline]
    pub fn signum(&self) -> i64 {
        match self {
            Inf => -1,
            Small(value) => value.signum(),
            Big(value) => (**value).cmp(&IBig::ZERO) as i64,
            Sup => 1,
        }
    }

    fn infinity(sign: i64) -> Bound {
        if sign < 0 { Inf } else { Sup }
    }

    pub fn abs(&self) -> Bound {
        if self.signum() < 0 { -self } else { self.clone() }
    }

    /// The quotient by a divisor that is not 0, rounded down. For an infinite one, it is the limit.
    pub fn div_floor(&self, divisor: &Bound) -> Bound {
        let sign = self.signum() * divisor.signum();
        let (quotient, is_exact) = match (self, divisor) {
            (&Small(a), &Small(b)) if let Some(quotient) = a.checked_div(b) => {
                (Small(quotient), a % b == 0)
            }
            (_, Inf | Sup) => (ZERO, false),
            (Inf | Sup, _) => return Bound::infinity(sign),
            _ => {
                let (quotient, rest) = self.to_big().div_rem(divisor.to_big());
                (quotient.into(), rest.is_zero())
            }
        };
        if sign < 0 && !is_exact { &quotient - &ONE } else { quotient }
    }

    pub fn div_ceil(&self, divisor: &Bound) -> Bound {
        -&(-self).div_floor(divisor)
    }

    /// The remainder that has the sign of the divisor. Both are finite.
    pub fn modulo(&self, divisor: &Bound) -> Bound {
        self - &(&self.div_floor(divisor) * divisor)
    }

    pub fn div_exact(&self, divisor: &Bound) -> Option<Bound> {
        Some(self.div_floor(divisor)).filter(|quotient| quotient * divisor == *self)
    }

    /// A power of a bound that is not negative, as the exponent is not. A huge one is `Sup`.
    pub fn pow(&self, exponent: &Bound) -> Bound {
        match (self, exponent) {
            (_, Small(0)) => ONE,
            (Small(0 | 1), _) => self.clone(),
            (Small(_) | Big(_), &Small(exponent))
                if self.to_big().bit_len().saturating_mul(exponent as usize) <= MOST_BITS =>
            {
                self.to_big().pow(exponent as usize).into()
            }
            _ => Sup,
        }
    }

    /// The `degree`th root of a bound that is not negative, rounded down.
    pub fn root(&self, degree: usize) -> Bound {
        match self {
            Small(0 | 1) | Inf | Sup => self.clone(),
            _ if self.to_big().bit_len() <= degree => ONE,
            _ => self.to_big().nth_root(degree).into(),
        }
    }

    /// The logarithm of a positive bound, rounded down. The base is finite and at least 2.
    pub fn log(&self, base: &Bound) -> Bound {
        let natural = |bound: &Bound| -> UBig { bound.to_big().unsigned_abs() };
        if self.is_finite() { Small(natural(self).ilog(&natural(base)) as i64) } else { Sup }
    }
}

impl Ord for Bound {
    #[inline]
    fn cmp(&self, other: &Bound) -> Ordering {
        let rank = |bound: &Bound| match bound {
            Small(_) => 0,
            Big(_) => bound.signum(),
            Inf | Sup => 2 * bound.signum(),
        };
        match (self, other) {
            (Small(a), Small(b)) => a.cmp(b),
            (Big(a), Big(b)) => a.cmp(b),
            _ => rank(self).cmp(&rank(other)),
        }
    }
}

impl PartialOrd for Bound {
    #[inline]
    fn partial_cmp(&self, other: &Bound) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Neg for &Bound {
    type Output = Bound;

    #[inline]
    fn neg(self) -> Bound {
        self * &MINUS_ONE
    }
}

/// The operands are never opposite infinities.
impl Add for &Bound {
    type Output = Bound;

    #[inline]
    fn add(self, other: &Bound) -> Bound {
        match (self, other) {
            (&Small(a), &Small(b)) if let Some(sum) = a.checked_add(b) => Small(sum),
            (infinite @ (Inf | Sup), _) | (_, infinite @ (Inf | Sup)) => infinite.clone(),
            _ => (self.to_big() + other.to_big()).into(),
        }
    }
}

impl Sub for &Bound {
    type Output = Bound;

    #[inline]
    fn sub(self, other: &Bound) -> Bound {
        self + &-other
    }
}

/// An infinity times 0 is 0, as it is for every integer that the infinity stands for.
impl Mul for &Bound {
    type Output = Bound;

    #[inline]
    fn mul(self, other: &Bound) -> Bound {
        match (self, other) {
            (&Small(a), &Small(b)) if let Some(product) = a.checked_mul(b) => Small(product),
            (Small(0), _) | (_, Small(0)) => ZERO,
            (Inf | Sup, _) | (_, Inf | Sup) => Bound::infinity(self.signum() * other.signum()),
            _ => (self.to_big() * other.to_big()).into(),
        }
    }
}
