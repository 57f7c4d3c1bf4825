//! Clauses and declarations (ISO 8.8 and 8.9).

use super::args;
use crate::atom;
use crate::engine::{Builtins, Definition, End, Machine, Program, Stop, strip_module};
use crate::term::{Atom, Cell, Functor, Heap, Term};

pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/database.pl"));
    let mut assert = |name, end, help| {
        table.effect(name, 1, move |m, args| m.assert(args[0], end).map(|()| true)).help(help);
    };
    assert("asserta", End::Front, "asserta(+Clause): Adds a clause before the others.");
    assert("assertz", End::Back, "assertz(+Clause): Adds a clause after the others.");
    assert("assert", End::Back, "assert(+Clause): The same as assertz/1.");
    for (name, end) in [("asserta", End::Front), ("assertz", End::Back), ("assert", End::Back)] {
        table.effect(name, 2, move |m, args| assert_referred(m, args, end)).help(
            "asserta(+Clause, -Reference), assertz(+Clause, -Reference): Also gives a reference.",
        );
    }
    // These may turn a table of facts into a list of clauses.
    table
        .effect("clause", 3, |m, args| m.clause_referred(args[0], args[1], args[2]))
        .help("clause(?Head, ?Body, ?Reference): As clause/2, with the clause's reference.");
    table.effect("$references", 2, |m, args| {
        let references = m.references(args[0])?;
        Ok(m.unify_with(args[1], |heap| heap.list(&references)))
    });
    table.effect("$erase_clause", 1, |m, args| m.erase(args[0]));
    table
        .effect("retract", 1, |m, args| m.retract(args[0]))
        .help("retract(+Clause): Removes a clause that unifies, and another on backtracking.");
    table
        .effect("retractall", 1, |m, args| m.retract_all(args[0]).map(|()| true))
        .help("retractall(+Head): Removes every clause whose head unifies.");
    table.pure("clause", 2, |m, args| m.clause(args[0], args[1])).help(
        "clause(+Head, ?Body): Head :- Body is a clause of the user's. A fact's body is true.",
    );
    let mut declaration = |name, declare: fn(&mut Program, Functor), help| {
        table.effect(name, 1, move |m, args| declare_each(m, args[0], declare)).help(help);
    };
    declaration("abolish", Program::abolish, "abolish(+Name/Arity): Removes a user's predicate.");
    declaration(
        "discontiguous",
        Program::declare,
        "discontiguous(+Indicators): Declares the predicates. Any clauses may be scattered.",
    );
    declaration(
        "multifile",
        Program::declare,
        "multifile(+Indicators): Declares the predicates. Any clauses may be in several files.",
    );
    table.effect("dynamic", 1, dynamic).help(
        "dynamic(+Indicators): The predicates may be changed by assert/1 and retract/1. Changing \
         one that is declared `as incremental` makes tabled predicates forget their answers.",
    );
    table
        .pure("current_predicate", 1, current_predicate)
        .help("current_predicate(?Name/Arity): The user has defined or declared this predicate.");
    table.pure("$properties", 2, properties);
    table.effect("$next_reference", 1, |m, args| {
        let RecordCount(count) = m.state();
        *count += 1;
        let number = Cell::word(*count);
        Ok(m.unify(args[0], number))
    });
}

/// The number of terms that have been put in the recorded database.
#[derive(Clone, Default)]
struct RecordCount(usize);

fn assert_referred(m: &mut Machine, args: &[Cell], end: End) -> Result<bool, Stop> {
    if m.term(args[1]).as_var().is_none() {
        return Err(Stop::uninstantiation_error(m.term(args[1])));
    }
    let reference = m.assert_referred(args[0], end)?;
    Ok(m.unify(args[1], reference))
}

/// Applies `declare` to each indicator in a list or a conjunction.
pub(super) fn declare_each(
    m: &mut Machine,
    indicators: Cell,
    declare: fn(&mut Program, Functor),
) -> Result<bool, Stop> {
    let indicators = strip_module(m.term(indicators));
    let items = indicators.as_list().unwrap_or_else(|| indicators.conjuncts());
    let functors = items.into_iter().map(args::indicator).collect::<Result<Vec<_>, _>>()?;
    if let Some(&functor) = functors.iter().find(|&&functor| m.program().is_protected(functor)) {
        return Err(Stop::static_procedure(functor));
    }
    functors.into_iter().for_each(|functor| declare(m.program_mut(), functor));
    Ok(true)
}

fn dynamic(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let items: Vec<Cell> =
        strip_module(m.term(args[0])).conjuncts().iter().map(|it| it.cell()).collect();
    for item in items {
        match m.term(item).matching(atom!("as")) {
            Some([indicators, option]) if option.as_atom() == Some(atom!("incremental")) => {
                declare_each(m, indicators.cell(), Program::declare_incremental)?
            }
            Some([_, option]) => return Err(Stop::domain_error("dynamic_option", option)),
            None => declare_each(m, item, Program::declare_dynamic)?,
        };
    }
    Ok(true)
}

fn current_predicate(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let is_open = |term: Term<'_>| term.as_var().is_some();
    let pattern = strip_module(m.term(args[0]));
    let in_any_module = pattern.matching(Atom::COLON).filter(|&[module, _]| is_open(module));
    let pattern = in_any_module.map_or(pattern, |[_, inner]| inner);
    let (name, arity) = match pattern.matching(Atom::SLASH).map(|[n, a]| (strip_module(n), a)) {
        None if is_open(pattern) => (pattern, pattern),
        Some((name, arity))
            if (is_open(name) || name.as_atom().is_some())
                && (is_open(arity) || arity.as_int().is_some()) =>
        {
            (name, arity)
        }
        _ => return Err(Stop::type_error("predicate_indicator", pattern)),
    };
    let program = m.program();
    if let (Some(name), Some(arity)) = (name.as_atom(), arity.as_int()) {
        let functor = u32::try_from(arity).map(|arity| Functor { name, arity });
        return Ok(functor.is_ok_and(|functor| program.is_user_defined(functor)));
    }
    let functors: Vec<Functor> = match name.as_atom() {
        Some(name) => program.predicates_named(name).collect(),
        None => program.predicates().collect(),
    };
    let target = match is_open(pattern) {
        true => pattern.cell(),
        false => {
            let parts = [name.cell(), arity.cell()];
            m.heap_mut().compound(Atom::SLASH, &parts)
        }
    };
    let found: Vec<Cell> = functors.into_iter().map(|f| m.heap_mut().indicator(f)).collect();
    m.unify_each(target, &found)
}

/// `'$properties'(+Head, -Properties)`
fn properties(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (program, Some(functor)) = (m.program(), strip_module(m.term(args[0])).functor()) else {
        return Ok(false);
    };
    let count = match program.definition(functor) {
        Definition::Undefined if !program.is_protected(functor) => return Ok(false),
        Definition::Table(table) => Some(table.len()),
        Definition::Clauses(clauses) => Some(clauses.len()),
        _ => None,
    };
    let (dynamic, location) = (program.is_dynamic(functor), program.location(functor));
    let flags = [
        (atom!("defined"), true),
        (atom!("visible"), true),
        (atom!("dynamic"), dynamic),
        (atom!("static"), !dynamic),
        (atom!("tabled"), program.is_tabled(functor)),
        (atom!("built_in"), !program.is_user_defined(functor)),
        (atom!("system"), !program.is_user_defined(functor)),
    ];
    let valued = [
        (atom!("number_of_clauses"), count.map(Cell::word)),
        (atom!("file"), location.map(|place| place.file.into())),
        (atom!("line_count"), location.map(|place| Cell::word(place.line as usize))),
    ];
    Ok(m.unify_with(args[1], |heap: &mut Heap| {
        let held = flags.iter().filter(|flag| flag.1);
        let mut found: Vec<Cell> = held.map(|flag| flag.0.into()).collect();
        found.extend(
            valued.iter().filter_map(|&(name, value)| Some(heap.compound(name, &[value?]))),
        );
        heap.list(&found)
    }))
}
