//! Functions of one number.

use dashu_int::Sign;
use dashu_int::ops::{Abs, BitTest, UnsignedAbs};

use super::Number;
use crate::engine::Stop;

/// Declares an enum of functions, with the names that each has in Prolog.
macro_rules! functions {
    ($(#[$doc:meta])* $kind:ident { $($function:ident = $($name:literal)|+,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum $kind { $($(#[doc = concat!("`", $name, "`")])+ $function),* }

        impl $kind {
            pub(super) const NAMES: &[(&str, $kind)] = &[$($(($name, $kind::$function)),+),*];
        }
    };
}
pub(super) use functions;

functions! {
    /// A function of one number.
    Unary {
        Negate = "-",
        Identity = "+" | "eval",
        Abs = "abs",
        Sign = "sign",
        Succ = "succ",
        Complement = "\\",
        Msb = "msb",
        Lsb = "lsb",
        Popcount = "popcount",
        Round = "round" | "integer",
        Truncate = "truncate" | "trunc",
        Floor = "floor",
        Ceiling = "ceiling" | "ceil",
        Float = "float",
        IntegerPart = "float_integer_part",
        FractionalPart = "float_fractional_part",
        Sqrt = "sqrt",
        Exp = "exp",
        Log = "log",
        Log2 = "log2",
        Log10 = "log10",
        Sin = "sin",
        Cos = "cos",
        Tan = "tan",
        Cot = "cot",
        Acot = "acot",
        Erf = "erf",
        Erfc = "erfc",
        LogGamma = "lgamma",
        Asin = "asin",
        Acos = "acos",
        Atan = "atan",
        Sinh = "sinh",
        Cosh = "cosh",
        Tanh = "tanh",
        Asinh = "asinh",
        Acosh = "acosh",
        Atanh = "atanh",
    }
}

impl Unary {
    /// The function's value.
    pub fn apply(self, x: Number) -> Result<Number, Stop> {
        use Number::{Float, Int};
        Ok(match (self, x) {
            (Unary::Identity, x) => x,
            (Unary::Negate, Int(x)) if x != i64::MIN => Int(-x),
            (Unary::Negate, Float(x)) => Float(-x),
            (Unary::Negate, x) => (-x.into_big()?).into(),
            (Unary::Abs, Int(x)) if x != i64::MIN => Int(x.abs()),
            (Unary::Abs, Float(x)) => Float(x.abs()),
            (Unary::Abs, x) => x.into_big()?.abs().into(),
            (Unary::Sign, Int(x)) => Int(x.signum()),
            (Unary::Sign, Float(x)) => Float(if x == 0.0 { x } else { x.signum() }),
            (Unary::Sign, x) => x.into_big()?.signum().into(),
            (Unary::Succ, x) => (x.into_big()? + 1u8).into(),
            (Unary::Complement, Int(x)) => Int(!x),
            (Unary::Complement, x) => (!x.into_big()?).into(),
            (Unary::Msb | Unary::Lsb, x) if x <= Int(0) => {
                return Err(x.type_error("not_less_than_one"));
            }
            (Unary::Msb, x) => Int(x.into_big()?.bit_len() as i64 - 1),
            (Unary::Lsb, x) => Int(x.into_big()?.trailing_zeros().unwrap_or(0) as i64),
            (Unary::Popcount, x) if x < Int(0) => return Err(x.type_error("not_less_than_zero")),
            (Unary::Popcount, x) => Int(x.into_big()?.unsigned_abs().count_ones() as i64),
            (Unary::Round, Float(x)) => Number::whole(x.round())?,
            (Unary::Truncate, Float(x)) => Number::whole(x.trunc())?,
            (Unary::Floor, Float(x)) => Number::whole(x.floor())?,
            (Unary::Ceiling, Float(x)) => Number::whole(x.ceil())?,
            (Unary::IntegerPart, Float(x)) => Float(x.trunc()),
            (Unary::FractionalPart, Float(x)) => Float(x.fract()),
            (Unary::FractionalPart, _) => Int(0),
            (Unary::Round | Unary::Truncate | Unary::Floor | Unary::Ceiling, x) => x,
            (Unary::IntegerPart, x) => x,
            // The logarithm of an integer too wide for a float.
            (Unary::Log, Number::Big(x)) if x.sign() == Sign::Positive => {
                let shift = x.bit_len().saturating_sub(64);
                let top = (*x >> shift).to_f64().value();
                Float(top.ln() + shift as f64 * std::f64::consts::LN_2)
            }
            (_, x) => {
                let x = x.to_float()?;
                Number::checked(self.of_float(x), [x, x])?
            }
        })
    }

    fn of_float(self, x: f64) -> f64 {
        match self {
            Unary::Log | Unary::Log2 | Unary::Log10 | Unary::Cot if x == 0.0 => f64::NAN,
            Unary::Sqrt => x.sqrt(),
            Unary::Exp => x.exp(),
            Unary::Log => x.ln(),
            Unary::Log2 => x.log2(),
            Unary::Log10 => x.log10(),
            Unary::Sin => x.sin(),
            Unary::Cos => x.cos(),
            Unary::Tan => x.tan(),
            Unary::Cot => x.tan().recip(),
            Unary::Acot => x.recip().atan(),
            Unary::Erf => libm::erf(x),
            Unary::Erfc => libm::erfc(x),
            Unary::LogGamma => libm::lgamma(x),
            Unary::Asin => x.asin(),
            Unary::Acos => x.acos(),
            Unary::Atan => x.atan(),
            Unary::Sinh => x.sinh(),
            Unary::Cosh => x.cosh(),
            Unary::Tanh => x.tanh(),
            Unary::Asinh => x.asinh(),
            Unary::Acosh => x.acosh(),
            Unary::Atanh => x.atanh(),
            _ => x,
        }
    }
}
