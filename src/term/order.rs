//! The standard order of terms: variables, numbers, strings, atoms, compound terms.
//!
//! Numbers go by value, as in SWI-Prolog, and a float comes before an equal integer.

use std::cmp::Ordering;

use dashu_int::IBig;
use smallvec::SmallVec;

use super::{Cell, CycleDetector, Term, View, tag};

fn rank(view: View<'_>) -> u8 {
    match view {
        View::Var(_) => 0,
        View::Int(_) | View::Big(_) | View::Float(_) => 1,
        View::String(_) => 2,
        View::Atom(_) => 3,
        View::Compound(_) => 4,
    }
}

/// Exact, because rounding the integer would make the order intransitive.
fn float_against(float: f64, integer: &IBig) -> Ordering {
    match IBig::try_from(float.ceil()).ok() {
        Some(ceiling) if ceiling > *integer => Ordering::Greater,
        None if float == f64::INFINITY => Ordering::Greater,
        _ => Ordering::Less,
    }
}

/// Compares two terms, leaving out their arguments.
fn compare_roots(left: View<'_>, right: View<'_>) -> Ordering {
    match (left, right) {
        (View::Var(a), View::Var(b)) => a.cmp(&b),
        (View::Int(a), View::Int(b)) => a.cmp(&b),
        (View::Float(a), View::Float(b)) => b.is_nan().cmp(&a.is_nan()).then(a.total_cmp(&b)),
        (View::Big(a), View::Big(b)) => a.get().cmp(&b.get()),
        (View::Big(a), View::Int(b)) => a.get().cmp(&b.into()),
        (View::Float(a), View::Int(b)) if b.unsigned_abs() >> f64::MANTISSA_DIGITS == 0 => {
            if a > b as f64 { Ordering::Greater } else { Ordering::Less }
        }
        (View::Float(a), View::Int(b)) => float_against(a, &b.into()),
        (View::Float(a), View::Big(b)) => float_against(a, &b.get()),
        (View::Int(_) | View::Big(_), View::Big(_) | View::Float(_)) => {
            compare_roots(right, left).reverse()
        }
        (View::Atom(a), View::Atom(b)) if a == b => Ordering::Equal,
        (View::Atom(a), View::Atom(b)) => a.as_str().cmp(b.as_str()),
        (View::String(a), View::String(b)) => a.cmp(b),
        (View::Compound(a), View::Compound(b)) => a
            .arity()
            .cmp(&b.arity())
            .then_with(|| compare_roots(View::Atom(a.name()), View::Atom(b.name()))),
        _ => rank(left).cmp(&rank(right)),
    }
}

impl Ord for Term<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.cell().as_small_int(), other.cell().as_small_int()) {
            (Some(left), Some(right)) => left.cmp(&right),
            _ => compare(*self, *other),
        }
    }
}

/// `Err` with the order of two terms if their roots decide it, and otherwise their arguments.
#[inline(always)]
fn compare_shallow<'a>(
    left: Term<'a>,
    right: Term<'a>,
) -> Result<(&'a [Cell], &'a [Cell]), Ordering> {
    let (a, b) = (left.cell(), right.cell());
    let order = match (a.tag(), b.tag()) {
        _ if a == b && (a.is_immediate() || std::ptr::eq(left.cells, right.cells)) => {
            Ordering::Equal
        }
        (tag::INT, tag::INT) => a.signed_payload().cmp(&b.signed_payload()),
        _ if let (Some(a), Some(b)) = (a.as_atom(), b.as_atom()) => {
            let (a, b) = (a.as_str(), b.as_str());
            a.bytes().next().cmp(&b.bytes().next()).then_with(|| a.cmp(b))
        }
        _ if let (Some(a), Some(b)) = (left.as_compound(), right.as_compound())
            && a.functor() == b.functor() =>
        {
            return Ok((a.cells(), b.cells()));
        }
        _ => compare_others(left, right),
    };
    if order.is_eq() { Ok((&[], &[])) } else { Err(order) }
}

#[inline(never)]
fn compare_others(left: Term<'_>, right: Term<'_>) -> Ordering {
    compare_roots(left.view(), right.view())
}

/// Most comparisons are decided by the roots or their arguments' roots, and need no stack.
fn compare<'a>(left: Term<'a>, right: Term<'a>) -> Ordering {
    let (a, b) = match compare_shallow(left, right) {
        Ok(arguments) => arguments,
        Err(order) => return order,
    };
    for at in 0..a.len() {
        match compare_shallow(Term::new(left.cells, a[at]), Term::new(right.cells, b[at])) {
            Ok(([], _)) => {}
            Ok(_) => return compare_arguments(left.cells, right.cells, &a[at..], &b[at..]),
            Err(order) => return order,
        }
    }
    Ordering::Equal
}

#[inline(never)]
fn compare_arguments<'a>(
    left: &'a [Cell],
    right: &'a [Cell],
    left_args: &'a [Cell],
    right_args: &'a [Cell],
) -> Ordering {
    let mut runs = (left_args, right_args);
    let mut waiting: SmallVec<[(&[Cell], &[Cell]); 8]> = SmallVec::new();
    let mut revisits = CycleDetector::new(left.len() + right.len());
    loop {
        let ([a, more_a @ ..], [b, more_b @ ..]) = runs else {
            let Some(outer) = waiting.pop() else { return Ordering::Equal };
            runs = outer;
            continue;
        };
        let (a, b) = (Term::new(left, *a), Term::new(right, *b));
        runs = (more_a, more_b);
        match compare_shallow(a, b) {
            Err(order) => return order,
            Ok(inner) if inner.0.is_empty() || revisits.repeats((a.cell(), b.cell())) => {}
            Ok(inner) if more_a.is_empty() => runs = inner,
            Ok(inner) => waiting.push(std::mem::replace(&mut runs, inner)),
        }
    }
}

impl PartialOrd for Term<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Term<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Term<'_> {}
