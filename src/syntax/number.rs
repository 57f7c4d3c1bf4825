//! Numbers as text.

use dashu_int::IBig;

use super::lexer::{skip_layout, span};
use super::{chars, quoted};
use crate::term::{Cell, Heap};

/// Converting more would take many seconds, and cannot be interrupted.
pub(super) const MOST_DIGITS: usize = 10_000_000;

/// A number without its sign.
#[derive(Clone, Copy)]
pub(super) enum NumberLiteral<'a> {
    /// Digits and their radix.
    Integer(&'a [u8], u32),
    Code(char),
    Float(f64),
}

impl NumberLiteral<'_> {
    /// The number, if it needs no heap.
    #[inline]
    pub(super) fn immediate(self, negative: bool) -> Option<Cell> {
        let magnitude = match self {
            NumberLiteral::Float(value) => {
                return Some(Cell::float(if negative { -value } else { value }));
            }
            NumberLiteral::Code(c) => c as i64,
            NumberLiteral::Integer(digits, radix) => narrow(digits, radix)?,
        };
        Cell::small_int(if negative { -magnitude } else { magnitude })
    }

    #[inline]
    pub(super) fn build(self, negative: bool, heap: &mut Heap) -> Cell {
        self.immediate(negative).unwrap_or_else(|| {
            let NumberLiteral::Integer(digits, radix) = self else {
                unreachable!("it is immediate")
            };
            let magnitude = IBig::from_str_radix(&String::from_utf8_lossy(digits), radix)
                .expect("the lexer checked the digits");
            heap.big(&if negative { -magnitude } else { magnitude })
        })
    }
}

#[inline]
fn narrow(digits: &[u8], radix: u32) -> Option<i64> {
    digits.iter().try_fold(0i64, |value, &digit| {
        value.checked_mul(radix.into())?.checked_add((digit as char).to_digit(radix)?.into())
    })
}

/// The text after the first number, and that number. `input` must start with a digit.
#[inline]
pub(super) fn literal(input: &[u8]) -> (&[u8], Option<NumberLiteral<'_>>) {
    let (rest, digits) = span(input, |byte| byte.is_ascii_digit());
    let longer = match (digits, rest) {
        (_, [b'.', b'0'..=b'9', ..] | [b'e' | b'E', ..]) => float(input, digits),
        (b"0", [b'\'', after @ ..]) => Some(character(after)),
        (b"0", [b'x', after @ ..]) => in_radix(after, 16),
        (b"0", [b'o', after @ ..]) => in_radix(after, 8),
        (b"0", [b'b', after @ ..]) => in_radix(after, 2),
        (_, [b'\'', after @ ..]) => match narrow(digits, 10) {
            Some(radix @ 2..=36) => in_radix(after, radix as u32),
            _ => None,
        },
        _ => None,
    };
    longer.unwrap_or((rest, integer(digits, 10)))
}

#[inline]
fn integer(digits: &[u8], radix: u32) -> Option<NumberLiteral<'_>> {
    (digits.len() <= MOST_DIGITS).then_some(NumberLiteral::Integer(digits, radix))
}

fn in_radix(input: &[u8], radix: u32) -> Option<(&[u8], Option<NumberLiteral<'_>>)> {
    let (rest, digits) = span(input, |byte| (byte as char).is_digit(radix));
    (!digits.is_empty()).then_some((rest, integer(digits, radix)))
}

/// What follows `0'`.
fn character(input: &[u8]) -> (&[u8], Option<NumberLiteral<'_>>) {
    let found = match input {
        [b'\'', b'\'', rest @ ..] => Some((rest, Some('\''))),
        [b'\\', after @ ..] => quoted::escape(after).ok(),
        _ => chars::first(input).map(|c| (&input[c.len_utf8()..], Some(c))),
    };
    found.map_or((input, None), |(rest, c)| (rest, c.map(NumberLiteral::Code)))
}

#[inline]
fn float<'a>(input: &'a [u8], digits: &[u8]) -> Option<(&'a [u8], Option<NumberLiteral<'a>>)> {
    let (value, length) = fast_float2::parse_partial::<f64, _>(input).ok()?;
    let (rest, value) = match input.split_at(length) {
        _ if length == digits.len() => return None,
        (b"1.0", [b'I', b'n', b'f', rest @ ..]) => (rest, Some(f64::INFINITY)),
        (b"1.5", [b'N', b'a', b'N', rest @ ..]) => (rest, Some(f64::NAN)),
        (_, rest) => (rest, value.is_finite().then_some(value)),
    };
    Some((rest, value.map(NumberLiteral::Float)))
}

/// The number that all of `text` spells, after any layout, as `number_codes/2` reads it.
pub fn parse_number(text: &str, heap: &mut Heap) -> Option<Cell> {
    let signed = skip_layout(text.as_bytes());
    let unsigned = signed.strip_prefix(b"-").or(signed.strip_prefix(b"+")).unwrap_or(signed);
    unsigned.first().filter(|byte| byte.is_ascii_digit())?;
    let (rest, number) = literal(unsigned);
    number.filter(|_| rest.is_empty()).map(|number| number.build(signed[0] == b'-', heap))
}

/// The shortest text that reads back as this float.
pub fn format_float(value: f64) -> String {
    if value.is_nan() {
        return "1.5NaN".into();
    }
    if value.is_infinite() {
        return if value < 0.0 { "-1.0Inf" } else { "1.0Inf" }.into();
    }
    if value == 0.0 || (1e-4..1e15).contains(&value.abs()) {
        return format!("{value:?}");
    }
    let text = format!("{value:e}");
    let (mantissa, exponent) = text.split_once('e').expect("`{:e}` writes an exponent");
    let point = if mantissa.contains('.') { "" } else { ".0" };
    let plus = if exponent.starts_with('-') { "" } else { "+" };
    format!("{mantissa}{point}e{plus}{exponent}")
}
