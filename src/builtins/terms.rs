//! Type tests, comparison, and taking terms apart (ISO 8.2 to 8.5).

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};

use smallvec::SmallVec;

use super::args;
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell, Compound, CycleDetector, Functor, Stored, Term, View};

pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/terms.pl"));
    register_tests(table);
    register_comparisons(table);
    table
        .pure("functor", 3, functor)
        .inline()
        .help("functor(?Term, ?Name, ?Arity): Term has this name and number of arguments.");
    table.pure("$each_arg", 3, |m, args| next_arg(m, &[args[0], args[1], args[2], Cell::word(0)]));
    table.pure("=..", 2, univ).inline().help("?Term =.. ?List: List is Term's name and arguments.");
    table
        .pure("copy_term", 2, copy_term)
        .inline()
        .help("copy_term(+Term, -Copy): Copy is Term with new variables.");
    table
        .pure("copy_term_nat", 2, copy_term_nat)
        .help("copy_term_nat(+Term, -Copy): As copy_term/2, without any constraints.");
    table
        .pure("term_variables", 2, term_variables)
        .inline()
        .help("term_variables(+Term, -Variables): The variables of Term, from left to right.");
    table.pure("numbervars", 3, numbervars).help(
        "numbervars(+Term, +Start, -End): Binds the variables of Term to '$VAR'(Start) and on.",
    );
    table
        .pure("setarg", 3, |m, args| set_arg(m, args, false))
        .help("setarg(+N, +Term, +Value): Replaces an argument until backtracking.");
    table
        .pure("nb_setarg", 3, |m, args| set_arg(m, args, true))
        .help("nb_setarg(+N, +Term, +Value): Replaces an argument with a copy of Value, for good.");
    table.pure("term_hash", 2, term_hash).help(
        "term_hash(+Term, -Hash): Hash is the same for equal ground terms, and else unbound.",
    );
}

fn register_tests(table: &mut Builtins) {
    let mut test = |name, help, holds: fn(Term<'_>) -> bool| {
        let native = table.pure(name, 1, move |m, args| Ok(holds(m.term(args[0])))).help(help);
        if name == "ground" {
            native.inline();
        }
    };
    test("ground", "ground(@Term): Term holds no variable.", |term| term.is_ground());
    test("is_list", "is_list(@Term): Term is a proper list.", |t| {
        t.skip_list().1.cell() == Cell::NIL
    });
    test("string", "string(@Term): Term is a string.", |t| matches!(t.view(), View::String(_)));
    test("cyclic_term", "cyclic_term(@Term): Term holds a cycle.", |term| term.is_cyclic());
    test("acyclic_term", "acyclic_term(@Term): Term holds no cycle.", |term| !term.is_cyclic());
}

fn register_comparisons(table: &mut Builtins) {
    let mut order = |name, help, holds: fn(Ordering) -> bool| {
        let test =
            move |m: &mut Machine, args: &[Cell]| Ok(holds(m.term(args[0]).cmp(&m.term(args[1]))));
        table.pure(name, 2, test).inline().help(help);
    };
    order("@<", "@A @< @B: A is before B in the standard order.", Ordering::is_lt);
    order("@=<", "@A @=< @B: A is not after B in the standard order.", Ordering::is_le);
    order("@>", "@A @> @B: A is after B in the standard order.", Ordering::is_gt);
    order("@>=", "@A @>= @B: A is not before B in the standard order.", Ordering::is_ge);
    table
        .pure("compare", 3, compare)
        .inline()
        .help("compare(?Order, @A, @B): Order is <, = or >, by the standard order of terms.");
    table
        .pure("\\=", 2, |m, args| Ok(!m.can_unify(args[0], args[1])?))
        .inline()
        .help("@A \\= @B: A and B do not unify.");
    table.pure("unify_with_occurs_check", 2, unify_with_occurs_check).inline().help(
        "unify_with_occurs_check(?A, ?B): A and B unify, and no variable comes to hold itself.",
    );
    table
        .pure("same_term", 2, |m, args| {
            let (left, right) = (m.term(args[0]), m.term(args[1]));
            Ok(left.cell() == right.cell() || left.as_compound().is_none() && left == right)
        })
        .help("same_term(@A, @B): A and B are one term, so setarg/3 would change both.");
    table.pure("=@=", 2, variant).help("@A =@= @B: A and B differ only in their variables' names.");
}

fn compare(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let names = [Atom::LESS, Atom::EQUALS, Atom::GREATER];
    let given = m.term(args[0]);
    if given.as_var().is_none() && !names.contains(&args::atom(given)?) {
        return Err(Stop::domain_error("order", given));
    }
    let order = m.term(args[1]).cmp(&m.term(args[2]));
    Ok(m.unify(args[0], names[(order as i8 + 1) as usize].into()))
}

fn unify_with_occurs_check(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mut waiting = SmallVec::<[(Cell, Cell); 16]>::from_slice(&[(args[0], args[1])]);
    let mut revisits = CycleDetector::new(m.heap().len());
    while let Some((left, right)) = waiting.pop() {
        let (left, right) = (m.term(left), m.term(right));
        let holds = |term: Term<'_>, var: Term<'_>| {
            var.as_var().is_some() && term.subterms().any(|part| part.cell() == var.cell())
        };
        match (left.as_compound(), right.as_compound()) {
            (Some(a), Some(b)) if a.functor() == b.functor() => {
                if !revisits.repeats((left.cell(), right.cell())) {
                    waiting.extend(a.cells().iter().copied().zip(b.cells().iter().copied()));
                }
            }
            (Some(_), None) if holds(left, right) => return Ok(false),
            (None, Some(_)) if holds(right, left) => return Ok(false),
            _ => {
                if !m.unify(left.cell(), right.cell()) {
                    return Ok(false);
                }
            }
        }
    }
    Ok(true)
}

fn variant(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    if m.term(args[0]).cell() == m.term(args[1]).cell() {
        return Ok(true);
    }
    let [left, right] = [0, 1].map(|at| Stored::new(m.term(args[at])));
    if !left.is_oversized() {
        return Ok(left == right);
    }
    // Terms that have kept their sharing can be variants with different layouts.
    Ok(m.scope(|m| {
        let copies = [left, right].map(|term| m.heap_mut().put(&term));
        let [a, b] = copies.map(|copy| m.term(copy).variables());
        a.len() == b.len()
            && a.iter().zip(&b).all(|(a, b)| m.unify(a.cell(), b.cell()))
            && m.term(copies[0]) == m.term(copies[1])
    }))
}

fn functor(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let term = m.term(args[0]);
    if term.as_var().is_none() {
        let (name, arity) = term.functor().map_or((term.cell(), 0), |f| (f.name.into(), f.arity));
        return Ok(m.unify(args[1], name) && m.unify(args[2], Cell::word(arity as usize)));
    }
    let name = m.term(args[1]);
    if name.as_var().is_some() {
        return Err(Stop::instantiation_error());
    }
    let term = match (args::arity(m.term(args[2]))?, name.as_atom()) {
        _ if name.as_compound().is_some() => return Err(Stop::type_error("atomic", name)),
        (0, _) => name.cell(),
        (arity, Some(name)) => m.heap_mut().skeleton(Functor::new(name, arity)),
        (_, None) => return Err(Stop::type_error("atom", name)),
    };
    Ok(m.unify(args[0], term))
}

#[inline]
fn compound(term: Term<'_>) -> Result<Compound<'_>, Stop> {
    term.as_compound().ok_or_else(|| Stop::expected("compound", term))
}

fn next_arg(m: &mut Machine, state: &[Cell]) -> Result<bool, Stop> {
    let (term, at) = (compound(m.term(state[1]))?, state[3].payload());
    let (found, number) = (term.cells()[at], Cell::word(at + 1));
    if at + 1 < term.arity() {
        m.retry(next_arg, &[state[0], state[1], state[2], number]);
    }
    Ok(m.unify(state[2], found) && m.unify(state[0], number))
}

fn univ(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (term, list) = (m.term(args[0]), m.term(args[1]));
    if term.as_var().is_none() {
        args::partial_list(list)?;
        let name = term.functor().map_or(term.cell(), |functor| functor.name.into());
        let mut items = SmallVec::<[Cell; 8]>::from_slice(&[name]);
        items.extend(term.args().map(Term::cell));
        return Ok(m.unify_with(args[1], |heap| heap.list(&items)));
    }
    let items = args::cells(list)?;
    let (&name, rest) =
        items.split_first().ok_or_else(|| Stop::domain_error("non_empty_list", list))?;
    let name = m.term(name);
    let term = match rest.len() {
        0 if name.as_var().is_none() && name.as_compound().is_none() => name.cell(),
        0 => return Err(Stop::expected("atomic", name)),
        1..=Functor::MAX_ARITY => {
            let name = args::atom(name)?;
            m.heap_mut().compound(name, rest)
        }
        _ => return Err(Stop::representation_error("max_arity")),
    };
    Ok(m.unify(args[0], term))
}

fn copy_term(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let copy = m.copy_term(args[0]);
    Ok(m.unify(args[1], copy))
}

fn copy_term_nat(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let copy = m.copy_plainly(args[0]);
    Ok(m.unify(args[1], copy))
}

/// The variables of a term, as cells.
pub(super) fn variables(term: Term<'_>) -> SmallVec<[Cell; 16]> {
    term.variable_list().iter().map(|var| var.cell()).collect()
}

fn term_variables(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    args::partial_list(m.term(args[1]))?;
    let variables = variables(m.term(args[0]));
    Ok(m.unify_with(args[1], |heap| heap.list(&variables)))
}

fn numbervars(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mut next = args::integer(m.term(args[1]))?;
    for var in variables(m.term(args[0])) {
        let number = m.heap_mut().int(next);
        if !m.unify_with(var, |heap| heap.compound(Atom::NUMBERED_VAR, &[number])) {
            return Ok(false);
        }
        next = next.checked_add(1).ok_or_else(|| Stop::representation_error("max_integer"))?;
    }
    Ok(m.unify_with(args[2], |heap| heap.int(next)))
}

fn set_arg(m: &mut Machine, args: &[Cell], permanent: bool) -> Result<bool, Stop> {
    let index = args::natural(m.term(args[0]))?;
    let exists = (1..=compound(m.term(args[1]))?.arity()).contains(&index);
    if exists {
        m.set_arg(args[1], index - 1, m.term(args[2]).cell(), permanent);
    }
    Ok(exists)
}

/// It hashes the text of atoms, whose numbers differ between runs.
fn term_hash(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    for term in m.term(args[0]).subterms() {
        match term.view() {
            View::Var(_) => return Ok(true),
            _ if let Some(f) = term.functor() => (f.name.as_str(), f.arity).hash(&mut hasher),
            _ if term.cell().is_immediate() => term.cell().hash(&mut hasher),
            _ => term.blob().hash(&mut hasher),
        }
    }
    Ok(m.unify(args[1], Cell::word(hasher.finish() as usize >> 40)))
}
