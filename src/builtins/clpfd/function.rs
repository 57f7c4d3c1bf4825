//! The constraint that an operand is the value of a function that is not linear, such as `X * Y`.
//!
//! Once the arguments are integers, the value is that of `is/2`. Before then, bounds are narrowed.

use smallvec::SmallVec;

use super::bound::{Bound, MINUS_ONE, ONE, ZERO};
use super::domain::{Domain, Interval};
use super::linear::TRUE;
use super::propagator::{Kind, Status};
use super::store::{Event, Outcome, Store};
use crate::atom;
use crate::engine::Stop;
use crate::engine::arith::{Binary, Unary};
use crate::term::{Cell, Term};

/// A function with no rule for its bounds is tried on its arguments' values, if they are this few.
const MOST_TRIED: Bound = Bound::Small(256);

#[derive(Clone, Copy, PartialEq)]
pub enum Function {
    Unary(Unary),
    Binary(Binary),
}

impl Function {
    /// The function that a term applies, if constraints may use it.
    pub fn of(term: Term<'_>) -> Option<Function> {
        Some(match term.name_and_arity() {
            (name, 1) => Function::Unary(match name {
                "-" => Unary::Negate,
                "abs" => Unary::Abs,
                "sign" => Unary::Sign,
                "\\" => Unary::Complement,
                "msb" => Unary::Msb,
                "lsb" => Unary::Lsb,
                "popcount" => Unary::Popcount,
                _ => return None,
            }),
            (name, 2) => Function::Binary(match name {
                "+" => Binary::Add,
                "-" => Binary::Subtract,
                "*" => Binary::Multiply,
                "/" | "rdiv" => Binary::Divide,
                "//" => Binary::Quotient,
                "div" => Binary::FloorQuotient,
                "mod" => Binary::Mod,
                "rem" => Binary::Rem,
                "min" => Binary::Min,
                "max" => Binary::Max,
                "^" => Binary::Power,
                "<<" => Binary::ShiftLeft,
                ">>" => Binary::ShiftRight,
                "/\\" => Binary::And,
                "\\/" => Binary::Or,
                "xor" => Binary::Xor,
                _ => return None,
            }),
            _ => return None,
        })
    }

    /// Its value, unless it has none that is an integer. A unary function ignores `y`.
    pub fn apply(self, x: &Bound, y: &Bound) -> Result<Option<Bound>, Stop> {
        let value = match self {
            Function::Unary(function) => function.apply(x.to_number()),
            Function::Binary(function) => function.apply(x.to_number(), y.to_number()),
        };
        match value {
            Ok(value) => Ok(Bound::from_number(value)),
            Err(stop)
                if stop.formal().is_some_and(|it| it.name_and_arity().0 == "resource_error") =>
            {
                Err(stop)
            }
            Err(_) => Ok(None),
        }
    }

    /// Whether it has a value for all the values of these operands.
    pub fn is_total(self, store: &Store<'_>, [x, y]: [Cell; 2]) -> Result<bool, Stop> {
        use Binary::{Divide, FloorQuotient, Mod, Power, Quotient, Rem};
        Ok(match self {
            Function::Binary(Quotient | FloorQuotient | Mod | Rem) => !store.contains(y, &ZERO)?,
            Function::Binary(Power) => store.bounds(y)?.min >= ZERO,
            Function::Binary(Divide) => false,
            Function::Unary(Unary::Msb | Unary::Lsb | Unary::Popcount) => {
                store.bounds(x)?.min > ZERO
            }
            _ => true,
        })
    }

    fn narrow(self, store: &mut Store<'_>, [x, y]: [Cell; 2], z: Cell) -> Outcome {
        use Binary::{Divide, FloorQuotient, Max, Min, Mod, Multiply, Power, Quotient, Rem};
        if matches!(self, Function::Binary(Divide | Quotient | FloorQuotient | Mod | Rem)) {
            store.remove(y, &ZERO)?;
        }
        match self {
            Function::Unary(Unary::Abs) => {
                store.restrict(z, &store.domain(x)?.magnitudes())?;
                store.restrict(x, &store.domain(z)?.with_opposites())
            }
            Function::Binary(Multiply) if x == y => fixed_power(store, x, 2, z),
            Function::Binary(Multiply) => product(store, x, y, z),
            Function::Binary(Divide) => product(store, z, y, x),
            Function::Binary(Min) => least(store, x, y, z, &ONE),
            Function::Binary(Max) => least(store, x, y, z, &MINUS_ONE),
            Function::Binary(Power) => power(store, x, y, z),
            Function::Binary(it @ (Quotient | FloorQuotient)) => {
                quotient(store, x, y, z, it == FloorQuotient)
            }
            Function::Binary(it @ (Mod | Rem)) => {
                remainder(store, x, y, z, it == Mod)?;
                self.try_values(store, [x, y], z)
            }
            _ => self.try_values(store, [x, y], z),
        }
    }

    /// Keeps only the values that take part in a solution.
    fn try_values(self, store: &mut Store<'_>, [x, y]: [Cell; 2], z: Cell) -> Outcome {
        let (xs, zs) = (store.domain(x)?, store.domain(z)?);
        let ys = if x == y { Domain::of_values([ZERO]) } else { store.domain(y)? };
        if &xs.size() * &ys.size() > MOST_TRIED {
            return Ok(());
        }
        let mut supported: [Vec<Bound>; 3] = Default::default();
        for (a, b) in itertools::iproduct!(xs.values(), ys.values()) {
            let b = if x == y { a.clone() } else { b };
            // A value that is too large to hold is an error only if the search comes to it.
            let Ok(value) = self.apply(&a, &b) else { return Ok(()) };
            if let Some(c) = value.filter(|c| zs.contains(c)) {
                supported.iter_mut().zip([a, b, c]).for_each(|(values, it)| values.push(it));
            }
        }
        let mut narrowed = [x, y, z].into_iter().zip(supported);
        narrowed.try_for_each(|(it, values)| store.restrict(it, &Domain::of_values(values)))
    }
}

/// Restricts an operand to some intervals, ignoring their huge ends.
fn limit(
    store: &mut Store<'_>,
    operand: Cell,
    parts: impl IntoIterator<Item = Interval>,
) -> Outcome {
    let relaxed = |it: Interval| match it {
        _ if it.value().is_some_and(Bound::is_finite) => it,
        Interval { min, max } => Interval {
            min: if min.is_huge() || min == Bound::Sup { Bound::Inf } else { min },
            max: if max.is_huge() || max == Bound::Inf { Bound::Sup } else { max },
        },
    };
    store.restrict(operand, &parts.into_iter().map(relaxed).collect())
}

fn product(store: &mut Store<'_>, x: Cell, y: Cell, z: Cell) -> Outcome {
    limit(store, z, [store.bounds(x)?.image(&store.bounds(y)?, |a, b| a * b)])?;
    let may_be_zero = store.contains(z, &ZERO)?;
    for (factor, other) in [(x, y), (y, x)] {
        if !may_be_zero {
            store.remove(factor, &ZERO)?;
        } else if store.contains(other, &ZERO)? {
            continue;
        }
        let (products, others) = (store.bounds(z)?, store.bounds(other)?);
        let quotients = others.signed_parts().map(|part| {
            let rounded: [fn(&Bound, &Bound) -> Bound; 2] = [Bound::div_ceil, Bound::div_floor];
            let [up, down] = rounded.map(|round| products.image(&part, round));
            Interval::new(up.min, down.max)
        });
        limit(store, factor, quotients)?;
    }
    Ok(())
}

/// The least of two, or with a `sign` of -1, the greatest.
fn least(store: &mut Store<'_>, x: Cell, y: Cell, z: Cell, sign: &Bound) -> Outcome {
    let range = store
        .bounds(x)?
        .scaled(sign)
        .image(&store.bounds(y)?.scaled(sign), |a, b| a.min(b).clone());
    store.restrict_bounds(z, range.scaled(sign))?;
    store.restrict(z, &store.domain(x)?.union(&store.domain(y)?))?;
    for (own, other) in [(x, y), (y, x)] {
        let (values, range) = (store.domain(z)?, store.bounds(z)?.scaled(sign));
        store.restrict_bounds(own, Interval::at_least(range.min).scaled(sign))?;
        if values.intersection(&store.domain(other)?).is_empty() {
            store.restrict(own, &values)?;
        }
    }
    Ok(())
}

/// What division may leave, when it rounds down or else towards 0.
fn remainders(dividends: &Interval, divisors: &Interval, is_floored: bool) -> Interval {
    let range = match is_floored {
        true => Interval::new(&divisors.min + &ONE, &divisors.max - &ONE),
        false => dividends.clone(),
    };
    let widest = (&divisors.magnitude() - &ONE).max(ZERO);
    Interval::new(range.min.clamp(-&widest, ZERO), range.max.clamp(ZERO, widest))
}

fn quotient(store: &mut Store<'_>, x: Cell, y: Cell, z: Cell, is_floored: bool) -> Outcome {
    let (dividends, divisors) = (store.bounds(x)?, store.bounds(y)?);
    let divide = |a: &Bound, b: &Bound| match is_floored || a.signum() == b.signum() {
        true => a.div_floor(b),
        false => a.div_ceil(b),
    };
    limit(store, z, divisors.signed_parts().map(|part| dividends.image(&part, divide)))?;
    let quotients = store.bounds(z)?;
    let multiples = |part: Interval| {
        quotients.image(&part, |a, b| a * b).plus(&remainders(&dividends, &part, is_floored))
    };
    limit(store, x, divisors.signed_parts().map(multiples))?;
    // A divisor that is wider than the dividend gives 0, or rounding down, -1.
    if !(quotients.contains(&ZERO) || is_floored && quotients.contains(&MINUS_ONE)) {
        limit(store, y, [Interval::symmetric(dividends.magnitude())])?;
    }
    Ok(())
}

fn remainder(store: &mut Store<'_>, x: Cell, y: Cell, z: Cell, is_floored: bool) -> Outcome {
    let (dividends, divisors) = (store.bounds(x)?, store.bounds(y)?);
    store.restrict_bounds(z, remainders(&dividends, &divisors, is_floored))?;
    if dividends.min >= ZERO && divisors.min > ZERO {
        store.restrict_bounds(z, Interval::at_most(dividends.max.clone()))?;
    }
    let (Some(divisor), Some(rest)) = (divisors.value(), store.value(z)?) else { return Ok(()) };
    // Each bound of the dividend moves in to a value that leaves this remainder.
    let (step, Interval { min, max }) = (divisor.abs(), dividends);
    let min = if min.is_finite() { &min + &(&rest - &min).modulo(&step) } else { min };
    let max = if max.is_finite() { &max - &(&max - &rest).modulo(&step) } else { max };
    store.restrict_bounds(x, Interval::new(min, max))
}

/// A power with an exponent of at least 1.
fn fixed_power(store: &mut Store<'_>, x: Cell, exponent: i64, z: Cell) -> Outcome {
    let signs = [(Interval::at_least(ZERO), ONE), (Interval::NEGATIVE, MINUS_ONE)];
    let (mut powers, mut roots) = (SmallVec::<[_; 2]>::new(), SmallVec::<[_; 2]>::new());
    for (half, sign) in signs {
        let power_sign = if exponent % 2 == 0 { ONE } else { sign.clone() };
        let bases = store.bounds(x)?.intersection(&half).scaled(&sign);
        let values = store.bounds(z)?.scaled(&power_sign).intersection(&Interval::at_least(ZERO));
        if bases.is_empty() || values.is_empty() {
            continue;
        }
        let [min, max] = [bases.min, bases.max].map(|base| base.pow(&Bound::Small(exponent)));
        powers.push(Interval::new(min, max).scaled(&power_sign));
        let root = |value: &Bound| value.root(exponent as usize);
        let min = if values.min == ZERO { ZERO } else { &root(&(&values.min - &ONE)) + &ONE };
        roots.push(Interval::new(min, root(&values.max)).scaled(&sign));
    }
    limit(store, z, powers)?;
    limit(store, x, roots)
}

fn power(store: &mut Store<'_>, x: Cell, y: Cell, z: Cell) -> Outcome {
    if !store.contains(x, &ONE)? && !store.contains(x, &MINUS_ONE)? {
        store.restrict_bounds(y, Interval::at_least(ZERO))?;
    }
    let (bases, exponents) = (store.bounds(x)?, store.bounds(y)?);
    if let Some(&Bound::Small(exponent @ 1..)) = exponents.value() {
        return fixed_power(store, x, exponent, z);
    }
    let [fewest, most] = [&exponents.min, &exponents.max].map(|it| it.max(&ZERO).clone());
    let widest = bases.magnitude().pow(&most).max(ONE);
    let min =
        if bases.min < ZERO { -&widest } else { bases.min.pow(&fewest).min(bases.min.pow(&most)) };
    limit(store, z, [Interval::new(min, widest)])?;
    let values = store.bounds(z)?;
    if fewest > ZERO {
        limit(store, x, [Interval::symmetric(values.magnitude())])?;
    }
    if bases.min > ONE && values.min > ZERO {
        let min = if bases.max.is_finite() { values.min.log(&bases.max) } else { ZERO };
        store.restrict_bounds(y, Interval::new(min, values.max.log(&bases.min)))?;
        // The logarithm is rounded down, so the least exponent may still be too small.
        if bases.max.pow(&fewest) < values.min {
            store.remove(y, &fewest)?;
        }
    }
    Ok(())
}

/// The first and the last argument of a term.
fn operands(application: Term<'_>) -> [Cell; 2] {
    [application.args().next(), application.args().next_back()]
        .map(|arg| arg.expect("a function has arguments").cell())
}

/// A new variable for the value of a function of operands. `defined` will say if there is one.
pub fn post(store: &mut Store<'_>, application: Cell, defined: Cell) -> Outcome<Cell> {
    let ([x, y], z) = (operands(store.m.term(application)), store.m.heap_mut().var());
    store.post(Kind::Function, [application, z, defined], Event::Domain, &[x, y, z, defined])?;
    Ok(z)
}

/// The arguments are the function of operands, its value, and whether it has one. If it has none,
/// the value is 0, so that labelling the arguments leaves no variable unbound.
pub fn propagate(store: &mut Store<'_>, [application, z, defined]: [Cell; 3]) -> Outcome<Status> {
    let application = store.m.term(application);
    let (function, args) =
        (Function::of(application).expect("it was posted"), operands(application));
    if let (Some(x), Some(y)) = (store.value(args[0])?, store.value(args[1])?) {
        let value = function.apply(&x, &y)?;
        store.fix_truth(defined, value.is_some())?;
        store.fix(z, &value.unwrap_or(ZERO))?;
        return Ok(Status::Entailed);
    }
    if defined != TRUE && function.is_total(store, args)? {
        store.fix_truth(defined, true)?;
    }
    if store.truth(defined)? == Some(true) {
        function.narrow(store, args, z)?;
    }
    Ok(Status::Open)
}

pub fn goal(store: &mut Store<'_>, [application, z, defined]: [Cell; 3]) -> Result<Cell, Stop> {
    let (truth, heap) = (store.truth(defined)?, store.m.heap_mut());
    let equation = heap.compound(atom!("#="), &[application, z]);
    if truth == Some(true) {
        return Ok(equation);
    }
    let has_value = heap.compound(atom!("#="), &[application, application]);
    let parts = [
        heap.compound(atom!("#<==>"), &[has_value, defined]),
        heap.compound(atom!("#==>"), &[defined, equation]),
    ];
    Ok(heap.compound(atom!("#/\\"), &parts))
}
