//! The list predicates that gain from Rust, and the libraries of lists, sets and maps.

use std::cmp::Ordering;

use super::args;
use super::text::optional_int;
use crate::atom;
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell, Functor, Heap, Term};

pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/lists.pl"));
    table.library(include_str!("../../prolog/apply.pl"));
    table.library(include_str!("../../prolog/pairs.pl"));
    table.library(include_str!("../../prolog/ordsets.pl"));
    table.library(include_str!("../../prolog/assoc.pl"));
    table.library(include_str!("../../prolog/rbtrees.pl"));
    table.library(include_str!("../../prolog/heaps.pl"));
    table.library(include_str!("../../prolog/ugraphs.pl"));
    table.pure("$memberchk", 2, memberchk);
    table.pure("$get_assoc", 3, get_assoc);
    table.pure("$length", 2, length);
    table.pure("$skip_list", 3, |m, args| {
        let (length, end) = m.term(args[1]).skip_list();
        Ok(m.unify(args[2], end.cell()) && m.unify(args[0], Cell::word(length)))
    });
    table.pure("$drop", 4, drop_elements).inline();
    table.pure("numlist", 3, numlist).help("numlist(+Low, +High, -List): List is Low to High.");
}

/// Whether two terms differ at their roots, or in an argument that is an atom or a number.
#[inline(always)]
fn clash(left: Term<'_>, right: Term<'_>) -> bool {
    let differ = |a: Cell, b: Cell| a != b && a.is_immediate() && b.is_immediate();
    let (Some(a), Some(b)) = (left.as_compound(), right.as_compound()) else {
        return differ(left.cell(), right.cell());
    };
    if a.functor() != b.functor() {
        return true;
    }
    for at in 0..a.arity() {
        if differ(a.arg(at).cell(), b.arg(at).cell()) {
            return true;
        }
    }
    false
}

/// `'$memberchk'(?Element, ?List)`
fn memberchk(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (mut element, mut rest) = (m.term(args[0]), m.term(args[1]));
    // A list with more elements than the heap has cells is cyclic.
    for _ in 0..=m.heap().len() {
        let Some(pair) = rest.as_compound().filter(|pair| pair.functor() == Functor::CONS) else {
            break;
        };
        let (first, tail) = (pair.arg(0), pair.arg(1));
        rest = tail;
        if !clash(element, first) {
            let (wanted, first, tail) = (element.cell(), first.cell(), tail.cell());
            if wanted == first || m.try_unify(wanted, first)? {
                return Ok(true);
            }
            (element, rest) = (m.term(wanted), m.term(tail));
        }
    }
    let Some(end) = rest.as_var() else { return Ok(false) };
    let tail = m.heap_mut().var();
    Ok(m.unify_with(end.cell(), |heap| heap.list_with_tail(&args[..1], tail)))
}

/// `'$drop'(+Count, +List, -Left, -Rest)`: passes over as many of Count elements as List has.
fn drop_elements(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (mut rest, count) = (m.term(args[1]), m.term(args[0]).cell());
    // A cyclic list must not keep it from an interrupt.
    let (most, mut dropped) = (count.as_small_int().unwrap_or(0).min(m.heap().len() as i64), 0);
    while dropped < most
        && let Some([_, tail]) = rest.matching(Atom::DOT)
    {
        (rest, dropped) = (tail, dropped + 1);
    }
    let left = count.as_small_int().map_or(count, |it| Cell::word((it - dropped) as usize));
    Ok(m.unify(args[3], rest.cell()) && m.unify(args[2], left))
}

/// `'$get_assoc'(+Assoc, +Key, ?Value)`
fn get_assoc(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (mut tree, wanted) = (m.term(args[0]), m.term(args[1]));
    // A tree that is deeper than the heap has cells is cyclic.
    for _ in 0..=m.heap().len() {
        let Some([key, value, _, left, right]) = tree.matching(atom!("t")) else { break };
        tree = match wanted.cmp(&key) {
            Ordering::Less => left,
            Ordering::Greater => right,
            Ordering::Equal => return Ok(m.unify(args[2], value.cell())),
        };
    }
    Ok(false)
}

fn length(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (list, count) = (m.term(args[0]), m.term(args[1]));
    let (known, end) = list.skip_list();
    let wanted = optional_int(count)?;
    let (end, is_open) = (end.cell(), end.as_var().is_some());
    match wanted {
        _ if end == Cell::NIL => Ok(m.unify(args[1], Cell::word(known))),
        _ if !is_open => Err(Stop::type_error("list", list)),
        None if end == count.cell() => Ok(false),
        None => lengthen(m, &[end, args[1], Cell::word(known), Cell::word(0)]),
        Some(_) => {
            let Some(missing) = args::natural(count)?.checked_sub(known) else { return Ok(false) };
            m.make_room(missing.saturating_mul(2))?;
            Ok(m.unify_with(end, |heap| open_list(heap, missing)))
        }
    }
}

/// The state is the open end, the length, the cells before the end and the cells to add.
fn lengthen(m: &mut Machine, state: &[Cell]) -> Result<bool, Stop> {
    let added = state[3].payload();
    m.retry(lengthen, &[state[0], state[1], state[2], Cell::word(added + 1)]);
    Ok(m.unify_with(state[0], |heap| open_list(heap, added))
        && m.unify(state[1], Cell::word(state[2].payload() + added)))
}

/// A list of new variables.
fn open_list(heap: &mut Heap, length: usize) -> Cell {
    (0..length).fold(Cell::NIL, |tail, _| {
        let pair = heap.skeleton(Functor::CONS);
        heap.cells[pair.payload() + 1] = tail;
        pair
    })
}

fn numlist(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (low, high) = (args::integer(m.term(args[0]))?, args::integer(m.term(args[1]))?);
    if high < low {
        return Ok(false);
    }
    m.make_room((high.abs_diff(low) as usize).saturating_mul(2))?;
    if let Some(wide) = args[..2].iter().find(|&&bound| m.term(bound).as_int().is_none()) {
        return Err(Stop::domain_error("64_bit_integer", m.term(*wide)));
    }
    Ok(m.unify_with(args[2], |heap| {
        (low..=high).rfold(Cell::NIL, |tail, number| {
            let number = heap.int(number);
            heap.compound(Atom::DOT, &[number, tail])
        })
    }))
}
