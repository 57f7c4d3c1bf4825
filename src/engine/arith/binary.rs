//! Functions of two numbers.

use dashu_int::ops::{Abs, BitTest, DivRem, Gcd, UnsignedAbs};
use dashu_int::{IBig, Sign};

use super::Number;
use super::number::{MOST_BITS, undefined, zero_divisor};
use super::unary::functions;
use crate::engine::Stop;

functions! {
    /// A function of two numbers.
    Binary {
        Add = "+" | "plus",
        Subtract = "-",
        Multiply = "*",
        Divide = "/",
        Quotient = "//",
        FloorQuotient = "div",
        Mod = "mod",
        Rem = "rem",
        Min = "min",
        Max = "max",
        Power = "**" | "^",
        ShiftLeft = "<<",
        ShiftRight = ">>",
        And = "/\\",
        Or = "\\/",
        Xor = "xor",
        GetBit = "getbit",
        Gcd = "gcd",
        Lcm = "lcm",
        Atan2 = "atan2" | "atan",
        Log = "log",
        CopySign = "copysign",
    }
}

impl Binary {
    /// The function's value.
    #[inline]
    pub fn apply(self, x: Number, y: Number) -> Result<Number, Stop> {
        match (&x, &y) {
            (&Number::Int(x), &Number::Int(y)) if let Some(value) = self.of_narrow(x, y) => {
                Ok(Number::Int(value))
            }
            // As in SWI-Prolog, a float wins over an equal integer.
            (Number::Int(_), Number::Float(_))
                if matches!(self, Binary::Min | Binary::Max) && x == y =>
            {
                Ok(y)
            }
            _ if self == Binary::Min => Ok(if y < x || is_nan(&y) { y } else { x }),
            _ if self == Binary::Max => Ok(if y > x || is_nan(&y) { y } else { x }),
            (Number::Float(_), _) | (_, Number::Float(_)) => self.of_floats(&x, &y),
            (Number::Int(_), Number::Int(1..)) if self == Binary::Divide => self.of_floats(&x, &y),
            _ => self.of_integers(x.into_big()?, y.into_big()?),
        }
    }

    /// The value for two integers, in the usual case that it too is one of 64 bits.
    #[inline(always)]
    pub(in crate::engine) fn of_narrow(self, x: i64, y: i64) -> Option<i64> {
        let floors = |rest: i64| rest != 0 && (rest < 0) != (y < 0);
        match self {
            Binary::Add => x.checked_add(y),
            Binary::Subtract => x.checked_sub(y),
            Binary::Multiply => x.checked_mul(y),
            Binary::Divide => (x.checked_rem(y)? == 0).then(|| x / y),
            Binary::Quotient => x.checked_div(y),
            Binary::FloorQuotient => Some(x.checked_div(y)? - i64::from(floors(x % y))),
            Binary::Mod => x.checked_rem(y).map(|rest| if floors(rest) { rest + y } else { rest }),
            Binary::Rem => x.checked_rem(y),
            Binary::Min => Some(x.min(y)),
            Binary::Max => Some(x.max(y)),
            Binary::Power => x.checked_pow(y.try_into().ok()?),
            Binary::ShiftLeft => (0..63).contains(&y).then(|| x.checked_mul(1 << y))?,
            Binary::ShiftRight => (y >= 0).then(|| x >> y.min(63)),
            Binary::And => Some(x & y),
            Binary::Or => Some(x | y),
            Binary::Xor => Some(x ^ y),
            Binary::GetBit => (y >= 0).then(|| x >> y.min(63) & 1),
            Binary::Gcd if (x, y) == (0, 0) => Some(0),
            Binary::Gcd => x.unsigned_abs().gcd(y.unsigned_abs()).try_into().ok(),
            Binary::Lcm | Binary::Atan2 | Binary::Log | Binary::CopySign => None,
        }
    }

    /// The value of one of the four operations on floats, unchecked.
    #[inline(always)]
    pub(in crate::engine) fn of_plain_floats(self, x: f64, y: f64) -> Option<f64> {
        match self {
            Binary::Add => Some(x + y),
            Binary::Subtract => Some(x - y),
            Binary::Multiply => Some(x * y),
            Binary::Divide => Some(x / y),
            _ => None,
        }
    }

    fn of_floats(self, left: &Number, right: &Number) -> Result<Number, Stop> {
        let (x, y) = (left.to_float()?, right.to_float()?);
        let value = match self {
            Binary::Divide if y == 0.0 && x != 0.0 && !x.is_nan() => return Err(zero_divisor()),
            _ if let Some(value) = self.of_plain_floats(x, y) => value,
            Binary::Power if x == 0.0 && y < 0.0 => return Err(zero_divisor()),
            Binary::Power if y == 2.0 => x * x,
            Binary::Power => x.powf(y),
            Binary::Atan2 => x.atan2(y),
            Binary::Log if x <= 0.0 || y <= 0.0 => return Err(undefined()),
            Binary::Log => y.ln() / x.ln(),
            Binary::CopySign => x.copysign(y),
            _ if matches!(left, Number::Float(_)) => return Err(left.type_error("integer")),
            _ => return Err(right.type_error("integer")),
        };
        Number::checked(value, [x, y])
    }

    fn of_integers(self, x: IBig, y: IBig) -> Result<Number, Stop> {
        use Binary::{Divide, FloorQuotient, Mod, Quotient, Rem};
        Ok(Number::from(match self {
            Divide if x.is_zero() && y.is_zero() => return Err(undefined()),
            Divide | Quotient | FloorQuotient | Mod | Rem if y.is_zero() => {
                return Err(zero_divisor());
            }
            Binary::Add => x + y,
            Binary::Subtract => x - y,
            Binary::Multiply => check_bits(x.bit_len() + y.bit_len()).map(|()| x * y)?,
            Divide if !x.is_multiple_of(&y) => {
                // Scaled, since both may be too wide for a float when their ratio is not.
                let shift = x.bit_len().min(y.bit_len()).saturating_sub(128);
                return self.of_floats(&(x >> shift).into(), &(y >> shift).into());
            }
            Divide | Quotient => x / y,
            FloorQuotient => divide_down(x, y).0,
            Mod => divide_down(x, y).1,
            Rem => x % y,
            Binary::Power => return self.power(x, y),
            Binary::ShiftLeft => shift_left(x, y)?,
            Binary::ShiftRight => shift_left(x, -y)?,
            Binary::And => x & y,
            Binary::Or => x | y,
            Binary::Xor => x ^ y,
            Binary::GetBit => shift_left(x, -y)? & IBig::ONE,
            // These take quadratic time, and cannot be interrupted.
            Binary::Gcd | Binary::Lcm if x.bit_len().min(y.bit_len()) > MOST_BITS / 16 => {
                let limit = format!("gcd and lcm take integers of {} bits", MOST_BITS / 16);
                return Err(Stop::past_limit(&limit));
            }
            Binary::Gcd => x.gcd(y).into(),
            Binary::Lcm if x.is_zero() => x,
            Binary::Lcm => (&x / (&x).gcd(&y) * y).abs(),
            _ => return self.of_floats(&x.into(), &y.into()),
        }))
    }

    fn power(self, base: IBig, exponent: IBig) -> Result<Number, Stop> {
        if (&base).unsigned_abs().is_one() {
            return Ok(if exponent.bit(0) { base.into() } else { Number::Int(1) });
        }
        if exponent.sign() == Sign::Negative {
            return self.of_floats(&base.into(), &exponent.into());
        }
        let exponent = usize::try_from(exponent).unwrap_or(usize::MAX);
        check_bits(base.bit_len().saturating_mul(exponent))?;
        Ok(if base.is_zero() {
            Number::Int((exponent == 0).into())
        } else {
            base.pow(exponent).into()
        })
    }
}

/// The quotient rounded down, and its remainder.
fn divide_down(x: IBig, y: IBig) -> (IBig, IBig) {
    let (quotient, rest) = x.div_rem(&y);
    if rest.is_zero() || rest.sign() == y.sign() {
        (quotient, rest)
    } else {
        (quotient - 1, rest + y)
    }
}

fn is_nan(number: &Number) -> bool {
    matches!(number, Number::Float(value) if value.is_nan())
}

fn check_bits(bits: usize) -> Result<(), Stop> {
    match bits {
        ..=MOST_BITS => Ok(()),
        _ => Err(Stop::past_limit(&format!("an integer may have {MOST_BITS} bits"))),
    }
}

fn shift_left(value: IBig, places: IBig) -> Result<IBig, Stop> {
    let distance = usize::try_from((&places).unsigned_abs()).unwrap_or(usize::MAX);
    if places.sign() == Sign::Negative || value.is_zero() {
        let distance = distance.min(value.bit_len());
        return Ok(value >> distance);
    }
    check_bits(value.bit_len().saturating_add(distance))?;
    Ok(value << distance)
}
