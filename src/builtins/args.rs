//! Reading a builtin's arguments, with the standard's errors.

use dashu_int::Sign;

use crate::engine::{Stop, strip_module};
use crate::term::{Atom, Cell, Functor, Term, View};

/// An atom.
#[inline]
pub fn atom(term: Term<'_>) -> Result<Atom, Stop> {
    term.as_atom().ok_or_else(|| Stop::expected("atom", term))
}

/// An integer. One too wide for 64 bits becomes the nearest that is not.
#[inline(always)]
pub fn integer(term: Term<'_>) -> Result<i64, Stop> {
    if let Some(value) = term.cell().as_small_int() {
        return Ok(value);
    }
    match term.view() {
        View::Int(value) => Ok(value),
        View::Big(value) => {
            Ok(if value.get().sign() == Sign::Negative { i64::MIN } else { i64::MAX })
        }
        _ => Err(Stop::expected("integer", term)),
    }
}

/// An integer that is not negative.
#[inline(always)]
pub fn natural(term: Term<'_>) -> Result<usize, Stop> {
    integer(term)?.try_into().map_err(|_| Stop::domain_error("not_less_than_zero", term))
}

/// The elements of a proper list.
pub fn list(term: Term<'_>) -> Result<Vec<Term<'_>>, Stop> {
    match term.chain(Atom::DOT) {
        (items, end) if end.cell() == Cell::NIL => Ok(items),
        (_, end) if end.as_var().is_some() => Err(Stop::instantiation_error()),
        _ => Err(Stop::type_error("list", term)),
    }
}

/// The cells of the elements of a proper list.
pub fn cells(term: Term<'_>) -> Result<Vec<Cell>, Stop> {
    let (length, end) = term.skip_list();
    if end.cell() != Cell::NIL {
        list(term)?;
    }
    let mut cells = Vec::with_capacity(length);
    let mut rest = term;
    while let Some([item, tail]) = rest.matching(Atom::DOT) {
        cells.push(item.cell());
        rest = tail;
    }
    Ok(cells)
}

/// Checks that a result could be unified with a list.
#[inline]
pub fn partial_list(term: Term<'_>) -> Result<(), Stop> {
    let end = term.skip_list().1;
    let fits = end.cell() == Cell::NIL || end.as_var().is_some();
    if fits { Ok(()) } else { Err(Stop::type_error("list", term)) }
}

/// The number of arguments that a term may be given.
pub fn arity(term: Term<'_>) -> Result<usize, Stop> {
    match natural(term)? {
        arity @ ..=Functor::MAX_ARITY => Ok(arity),
        _ => Err(Stop::representation_error("max_arity")),
    }
}

/// The predicate that `Name/Arity` or the nonterminal `Name//Arity` indicates.
pub fn indicator(term: Term<'_>) -> Result<Functor, Stop> {
    let term = strip_module(term);
    let nonterminal = term.matching(crate::atom!("//"));
    let parts = term.matching(Atom::SLASH).or(nonterminal);
    let [name, count] = parts.ok_or_else(|| Stop::expected("predicate_indicator", term))?;
    if count.as_var().is_some() {
        return Err(Stop::instantiation_error());
    }
    let hidden = if nonterminal.is_some() { 2 } else { 0 };
    Ok(Functor::new(atom(strip_module(name))?, arity(count)? + hidden))
}
