//! Atoms, strings and lists of characters.
//!
//! As in SWI-Prolog, a builtin that wants text takes any atom, number or string.

mod classes;
mod convert;
mod join;
mod slice;

use std::borrow::Cow;

use super::args;
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::{TextKind, format_float};
use crate::term::{Cell, Functor, Term, View};

pub(super) fn register(table: &mut Builtins) {
    classes::register(table);
    convert::register(table);
    join::register(table);
    slice::register(table);
}

pub(super) type Text = Cow<'static, str>;

/// The text of an atom, a number or a string.
pub(super) fn atomic_text(term: Term<'_>) -> Result<Text, Stop> {
    Ok(match term.view() {
        View::Atom(name) => name.as_str().into(),
        View::Int(value) => itoa::Buffer::new().format(value).to_owned().into(),
        View::Big(value) => value.get().to_string().into(),
        View::Float(value) => format_float(value).into(),
        View::String(text) => text.to_owned().into(),
        View::Var(_) | View::Compound(_) => return Err(Stop::expected("atom", term)),
    })
}

/// The text of an atomic term, or of a list of characters or codes that is not empty.
#[inline]
pub(super) fn any_text(term: Term<'_>) -> Result<Text, Stop> {
    if let Some(name) = term.as_atom() {
        return Ok(name.as_str().into());
    }
    if term.functor() == Some(Functor::CONS) {
        list_text(term, TextKind::Chars)
    } else {
        atomic_text(term)
    }
}

/// Like [`any_text`], but `[]` is the empty list.
pub(super) fn string_text(term: Term<'_>) -> Result<Text, Stop> {
    if term.cell() == Cell::NIL { Ok("".into()) } else { any_text(term) }
}

/// The text of a string, or of a list of characters or codes. Errors speak of `kind`.
fn list_text(list: Term<'_>, kind: TextKind) -> Result<Text, Stop> {
    if let View::String(text) = list.view() {
        return Ok(text.to_owned().into());
    }
    let codes = match list.args().next() {
        Some(first) if first.as_int().is_some() => true,
        Some(first) if first.as_atom().is_some() => false,
        _ => kind == TextKind::Codes,
    };
    let mut text = String::with_capacity(32);
    if codes && push_ascii(list, &mut text) {
        return Ok(text.into());
    }
    text.clear();
    for item in elements(list)? {
        text.push(if codes { code(item)? } else { character(item)? });
    }
    Ok(text.into())
}

/// Appends a list of codes in one pass, and says whether it was short, proper and all ASCII.
#[inline]
fn push_ascii(mut list: Term<'_>, text: &mut String) -> bool {
    while text.len() < 1 << 10
        && let Some(pair) = list.as_compound().filter(|pair| pair.functor() == Functor::CONS)
        && let Some(code @ 0..128) = pair.arg(0).cell().as_small_int()
    {
        text.push(code as u8 as char);
        list = pair.arg(1);
    }
    list.cell() == Cell::NIL
}

/// The elements of a proper list, without gathering them.
#[inline]
fn elements(mut list: Term<'_>) -> Result<impl Iterator<Item = Term<'_>>, Stop> {
    if list.skip_list().1.cell() != Cell::NIL {
        args::list(list)?;
    }
    Ok(std::iter::from_fn(move || {
        let cons = list.as_compound()?;
        list = cons.arg(1);
        Some(cons.arg(0))
    }))
}

/// The character of a one-character atom.
#[inline]
pub(super) fn character(term: Term<'_>) -> Result<char, Stop> {
    let only = term.as_atom().and_then(|name| name.as_str().parse().ok());
    only.ok_or_else(|| Stop::expected("character", term))
}

/// The character with this code.
#[inline]
pub(super) fn code(term: Term<'_>) -> Result<char, Stop> {
    let code = term.as_int().ok_or_else(|| Stop::expected("integer", term))?;
    let c = u32::try_from(code).ok().and_then(char::from_u32);
    c.ok_or_else(|| Stop::representation_error("character_code"))
}

/// An integer argument that may be unbound.
#[inline]
pub(super) fn optional_int(term: Term<'_>) -> Result<Option<i64>, Stop> {
    term.as_var().is_none().then(|| args::integer(term)).transpose()
}

/// The text of an argument that may be unbound.
#[inline]
fn optional_text(term: Term<'_>) -> Result<Option<Text>, Stop> {
    term.as_var().is_none().then(|| any_text(term)).transpose()
}

pub(super) fn unify_text(m: &mut Machine, target: Cell, kind: TextKind, text: &str) -> bool {
    m.unify_with(target, |heap| kind.build(text, heap))
}
