//! Predicates over integers, and random numbers.

use rand::seq::SliceRandom;

use super::args;
use crate::atom;
use crate::engine::arith::{Binary, Number};
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Cell, Term};

pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/random.pl"));
    table
        .pure("between", 3, between)
        .help("between(+Low, +High, ?N): N is an integer from Low to High, which may be inf.");
    table.pure("succ", 2, succ).help("succ(?N, ?Next): Next is N + 1, and N is not negative.");
    table.pure("plus", 3, plus).help("plus(?X, ?Y, ?Sum): Sum is X + Y. Two must be bound.");
    table.effect("$seed", 1, |m, args| {
        let seed = args::integer(m.term(args[0]))?;
        m.random().seed(seed as u64);
        Ok(true)
    });
    table.effect("random_permutation", 2, random_permutation).help(
        "random_permutation(?List, ?Shuffled): The lists have the same elements in random orders.",
    );
}

fn integer(term: Term<'_>) -> Result<Number, Stop> {
    let number = Number::of(term).filter(|number| !matches!(number, Number::Float(_)));
    number.ok_or_else(|| Stop::expected("integer", term))
}

fn unify_number(m: &mut Machine, target: Cell, number: Number) -> Result<bool, Stop> {
    Ok(m.unify_with(target, |heap| number.put(heap)))
}

fn between(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (low, high, item) = (m.term(args[0]), m.term(args[1]), m.term(args[2]));
    if let (Some(first), Some(last)) = (low.as_int(), high.as_int()) {
        if let Some(item) = item.as_int() {
            return Ok((first..=last).contains(&item));
        }
        if item.as_var().is_some() {
            return Ok(first <= last && count_up(m, &[low.cell(), high.cell(), item.cell()])?);
        }
    }
    let endless = [atom!("inf"), atom!("infinite")].map(Some).contains(&high.as_atom());
    let (first, last) = (integer(low)?, (!endless).then(|| integer(high)).transpose()?);
    let is_within = |number: &Number| last.as_ref().is_none_or(|last| number <= last);
    if item.as_var().is_none() {
        let item = integer(item)?;
        return Ok(first <= item && is_within(&item));
    }
    Ok(is_within(&first) && count_up(m, &[low.cell(), high.cell(), item.cell()])?)
}

/// The state is the next integer, which is not past the last, the last and the variable.
fn count_up(m: &mut Machine, state: &[Cell]) -> Result<bool, Stop> {
    let (next, last) = (state[0], state[1]);
    let small = next.as_small_int().and_then(|next| Cell::small_int(next + 1));
    if next != last && (next.is_immediate() || m.term(next) != m.term(last)) {
        let after = match small {
            Some(after) => after,
            None => Binary::Add.apply(integer(m.term(next))?, Number::Int(1))?.put(m.heap_mut()),
        };
        m.retry(count_up, &[after, last, state[2]]);
    }
    Ok(m.unify(state[2], next))
}

fn succ(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let natural = |term: Term<'_>| match term.as_var() {
        Some(_) => Ok(None),
        None if integer(term)? < Number::Int(0) => {
            Err(Stop::type_error("not_less_than_zero", term))
        }
        None => integer(term).map(Some),
    };
    match (natural(m.term(args[0]))?, natural(m.term(args[1]))?) {
        (Some(n), _) => unify_number(m, args[1], Binary::Add.apply(n, Number::Int(1))?),
        (None, Some(Number::Int(0))) => Ok(false),
        (None, Some(n)) => unify_number(m, args[0], Binary::Subtract.apply(n, Number::Int(1))?),
        (None, None) => Err(Stop::instantiation_error()),
    }
}

fn plus(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let number = |at: usize| {
        let term = m.term(args[at]);
        let known = term.as_var().is_none().then(|| Number::of(term));
        known.map(|number| number.ok_or_else(|| Stop::type_error("number", term))).transpose()
    };
    match (number(0)?, number(1)?, number(2)?) {
        (Some(x), Some(y), _) => unify_number(m, args[2], Binary::Add.apply(x, y)?),
        (Some(x), None, Some(sum)) => unify_number(m, args[1], Binary::Subtract.apply(sum, x)?),
        (None, Some(y), Some(sum)) => unify_number(m, args[0], Binary::Subtract.apply(sum, y)?),
        _ => Err(Stop::instantiation_error()),
    }
}

fn random_permutation(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let known = usize::from(m.term(args[0]).skip_list().1.as_var().is_some());
    let mut items = args::cells(m.term(args[known]))?;
    items.shuffle(m.random().generator());
    Ok(m.unify_with(args[1 - known], |heap| heap.list(&items)))
}
