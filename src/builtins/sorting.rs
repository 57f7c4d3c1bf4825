//! Sorting in the standard order of terms. Every sort is stable.

use super::args;
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell, Heap, Term};

/// Preparing the keys of so few items costs more than it saves.
const FEW: usize = 16;

pub fn register(table: &mut Builtins) {
    table
        .pure("sort", 2, |m, args| {
            sort(m, args, whole_term, SortOrder { descending: false, unique: true })
        })
        .help("sort(+List, -Sorted): Sorted is List in the standard order, without duplicates.");
    table
        .pure("msort", 2, |m, args| sort(m, args, whole_term, SortOrder::default()))
        .help("msort(+List, -Sorted): Sorted is List in the standard order, with its duplicates.");
    table.pure("keysort", 2, |m, args| sort(m, args, pair_key, SortOrder::default())).help(
        "keysort(+Pairs, -Sorted): Sorts Key-Value pairs by key; equal keys keep their order.",
    );
    table.pure("sort", 4, sort_by_argument).help(
        "sort(+Key, +Order, +List, -Sorted): Sorts on argument Key (0 for the whole term) by \
         @<, @=<, @> or @>=. The strict orders drop duplicates.",
    );
}

#[derive(Clone, Copy, Default)]
pub(super) struct SortOrder {
    descending: bool,
    unique: bool,
}

fn whole_term(item: Term<'_>) -> Result<Term<'_>, Stop> {
    Ok(item)
}

fn pair_key(pair: Term<'_>) -> Result<Term<'_>, Stop> {
    pair.matching(Atom::MINUS).map(|[key, _]| key).ok_or_else(|| Stop::expected("pair", pair))
}

fn sort_by_argument(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let index = args::natural(m.term(args[0]))?;
    let (descending, unique) = match args::atom(m.term(args[1]))?.as_str() {
        "@<" | "<" => (false, true),
        "@=<" | "=<" => (false, false),
        "@>" | ">" => (true, true),
        "@>=" | ">=" => (true, false),
        _ => return Err(Stop::domain_error("order", m.term(args[1]))),
    };
    sort(m, &args[2..], |term| argument(index, term), SortOrder { descending, unique })
}

fn argument(index: usize, term: Term<'_>) -> Result<Term<'_>, Stop> {
    match (index, term.as_compound()) {
        (0, _) => Ok(term),
        (_, Some(compound)) if index <= compound.arity() => Ok(compound.arg(index - 1)),
        (_, Some(_)) => Err(Stop::existence_error("argument", term)),
        (_, None) => Err(Stop::expected("compound", term)),
    }
}

fn sort(
    m: &mut Machine,
    args: &[Cell],
    key: impl Fn(Term<'_>) -> Result<Term<'_>, Stop>,
    order: SortOrder,
) -> Result<bool, Stop> {
    let items = args::cells(m.term(args[0]))?;
    let mut keyed = Vec::with_capacity(items.len());
    for item in items {
        keyed.push((key(m.term(item))?.cell(), item));
    }
    args::partial_list(m.term(args[1]))?;
    sort_keyed(m.heap(), &mut keyed, order);
    Ok(m.unify_with(args[1], |heap| {
        keyed.iter().rfold(Cell::NIL, |tail, &(_, item)| heap.compound(Atom::DOT, &[item, tail]))
    }))
}

/// An atom's text, after its first bytes as a number, which decides most comparisons.
fn spelling(atom: Atom) -> (u128, &'static str) {
    let (text, mut start) = (atom.as_str(), [0; 16]);
    start.iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte);
    (u128::from_be_bytes(start), text)
}

/// Sorts items by the dereferenced keys before them.
pub(super) fn sort_keyed(heap: &Heap, keyed: &mut Vec<(Cell, Cell)>, order: SortOrder) {
    // Reversing both before and after keeps equal keys in their order.
    if order.descending {
        keyed.reverse();
    }
    if keyed.iter().all(|(key, _)| key.as_small_int().is_some()) {
        keyed.sort_by_key(|(key, _)| key.signed_payload());
    } else if keyed.len() > FEW && keyed.iter().all(|(key, _)| key.as_atom().is_some()) {
        keyed.sort_by_cached_key(|(key, _)| key.as_atom().map(spelling));
    } else {
        keyed.sort_by(|a, b| heap.term(a.0).cmp(&heap.term(b.0)));
    }
    if order.descending {
        keyed.reverse();
    }
    if order.unique {
        keyed.dedup_by(|a, b| heap.term(a.0) == heap.term(b.0));
    }
}
