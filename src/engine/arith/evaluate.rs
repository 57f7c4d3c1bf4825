//! The value of a term.

use std::time::{SystemTime, UNIX_EPOCH};

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use smallvec::SmallVec;

use super::number::undefined;
use super::{Binary, Evaluable, Number};
use crate::engine::Stop;
use crate::term::{Cell, Term, View};

/// An expression with this many operands is checked for cycles and for exponential sharing.
const CYCLE_CHECK_AT: usize = 1 << 16;

/// Deeper expressions are evaluated with a stack of their own.
const MOST_RECURSION: u32 = 16;

/// A source of random numbers. A seed, 0 by default, gives the same numbers on every platform.
#[derive(Clone, Default)]
pub struct RandomSource(Option<Box<ChaCha8Rng>>);

impl RandomSource {
    /// Starts the sequence for this seed.
    pub fn seed(&mut self, seed: u64) {
        self.0 = Some(Box::new(ChaCha8Rng::seed_from_u64(seed)));
    }

    /// The generator.
    pub fn generator(&mut self) -> &mut ChaCha8Rng {
        self.0.get_or_insert_with(|| Box::new(ChaCha8Rng::seed_from_u64(0)))
    }

    fn below(&mut self, bound: Number) -> Result<Number, Stop> {
        if let Number::Int(bound @ 1..) = bound {
            return Ok(Number::Int(self.generator().random_range(0..bound)));
        }
        let bound = Some(bound.into_big()?).filter(|b| *b > IBig::ZERO).ok_or_else(undefined)?;
        // The 128 spare bits make the bias of the remainder negligible.
        let bytes: Vec<u8> =
            (0..bound.bit_len() / 8 + 17).map(|_| self.generator().random::<u8>()).collect();
        Ok((IBig::from(UBig::from_le_bytes(&bytes)) % bound).into())
    }
}

/// The processor time that the process has used.
pub fn cpu_seconds() -> f64 {
    cpu_time::ProcessTime::try_now().map_or(0.0, |time| time.as_duration().as_secs_f64())
}

/// The time since the start of 1970.
pub fn epoch_seconds() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

/// A function that waits for the value of an operand.
enum PendingFunction<'a> {
    Only(Evaluable),
    Left(Binary, Term<'a>),
    Right(Binary, Number),
}

#[inline]
pub(in crate::engine) fn evaluate(
    term: Term<'_>,
    random: &mut RandomSource,
) -> Result<Number, Stop> {
    let plain = narrow(term).map(Number::Int).or_else(|| Number::of(term));
    plain.map_or_else(|| expression(term, random), Ok)
}

/// The value of an expression in the usual case that it stays within 64-bit integers.
#[inline(always)]
pub(in crate::engine) fn narrow(term: Term<'_>) -> Option<i64> {
    fn within(term: Term<'_>, depth: u32) -> Option<i64> {
        let Some(compound) = term.as_compound() else { return term.as_int() };
        let Evaluable::Binary(function) = Evaluable::of(compound.functor())? else { return None };
        let depth = depth.checked_sub(1)?;
        let (left, right) = (compound.arg(0), compound.arg(1));
        let left = left.cell().as_small_int().or_else(|| within(left, depth))?;
        function.of_narrow(left, right.cell().as_small_int().or_else(|| within(right, depth))?)
    }
    term.cell().as_small_int().or_else(|| within(term, MOST_RECURSION))
}

fn expression(root: Term<'_>, random: &mut RandomSource) -> Result<Number, Stop> {
    let mut waiting: SmallVec<[PendingFunction<'_>; 8]> = SmallVec::new();
    let (mut term, mut steps) = (root, 0);
    loop {
        let mut value = loop {
            steps += 1;
            if steps == CYCLE_CHECK_AT && root.is_boundless() {
                return Err(Stop::type_error("expression", root));
            }
            if let Some(number) = Number::of(term) {
                break number;
            }
            let Some(functor) = term.functor() else { break character(term)? };
            let function = Evaluable::of(functor).ok_or_else(|| Stop::not_evaluable(functor))?;
            let Some(compound) = term.as_compound() else { break constant(function, random) };
            waiting.push(match function {
                Evaluable::Binary(function) => PendingFunction::Left(function, compound.arg(1)),
                Evaluable::Character if compound.arg(1).cell() != Cell::NIL => {
                    return Err(Stop::expected("[]", compound.arg(1)));
                }
                Evaluable::Character => break character(compound.arg(0))?,
                _ => PendingFunction::Only(function),
            });
            term = compound.arg(0);
        };
        loop {
            value = match waiting.pop() {
                None => return Ok(value),
                Some(PendingFunction::Only(Evaluable::Unary(function))) => function.apply(value)?,
                Some(PendingFunction::Only(_)) => random.below(value)?,
                Some(PendingFunction::Right(function, left)) => function.apply(left, value)?,
                Some(PendingFunction::Left(function, right))
                    if let (&Number::Int(left), Some(right)) = (&value, right.as_int())
                        && let Some(value) = function.of_narrow(left, right) =>
                {
                    Number::Int(value)
                }
                Some(PendingFunction::Left(function, right)) => {
                    waiting.push(PendingFunction::Right(function, value));
                    term = right;
                    break;
                }
            };
        }
    }
}

fn constant(function: Evaluable, random: &mut RandomSource) -> Number {
    match function {
        Evaluable::Integer(value) => Number::Int(value),
        Evaluable::Float(value) => Number::Float(value),
        Evaluable::CpuTime => Number::Float(cpu_seconds()),
        Evaluable::RealTime => Number::Int(epoch_seconds() as i64),
        _ => Number::Float(random.generator().sample(rand::distr::Open01)),
    }
}

/// The code of the one character in `"a"` or `[a]`.
fn character(term: Term<'_>) -> Result<Number, Stop> {
    let mut text = match term.view() {
        View::String(text) => text.chars(),
        View::Atom(atom) => atom.as_str().chars(),
        _ => return Number::of(term).ok_or_else(|| Stop::expected("character", term)),
    };
    match (text.next(), text.next()) {
        (Some(only), None) => Ok(Number::Int(u32::from(only).into())),
        _ => Err(Stop::type_error("character", term)),
    }
}
