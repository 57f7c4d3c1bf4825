//! Attributed variables, with SWI-Prolog's interface. `prolog/coroutines.pl` has the rest.

use super::{args, clpfd, dif};
use crate::atom;
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell};

pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/coroutines.pl"));
    table
        .pure("attvar", 1, |m, args| Ok(m.term(args[0]).attribute_chain().is_some()))
        .help("attvar(@Term): Term is a variable that has attributes.");
    table.pure("put_attr", 3, put_attr).help(
        "put_attr(-Var, +Module, +Value): Sets an attribute until backtracking. Binding Var calls \
         Module:attr_unify_hook(Value, Other).",
    );
    table
        .pure("get_attr", 3, |m, args| {
            let value = m.term(args[0]).attribute(own_name(m, args[1])?);
            Ok(value.is_some_and(|value| m.unify(args[2], value)))
        })
        .help("get_attr(@Var, +Module, -Value): Var has this attribute.");
    table
        .pure("del_attr", 2, |m, args| {
            m.delete_attribute(args[0], args::atom(m.term(args[1]))?);
            Ok(true)
        })
        .help("del_attr(@Var, +Module): Removes an attribute until backtracking, if Var has it.");
    table
        .pure("term_attvars", 2, |m, args| {
            let variables = m.term(args[0]).attributed_variables();
            Ok(m.unify_with(args[1], |heap| heap.list(&variables)))
        })
        .help(
            "term_attvars(@Term, -Vars): The attributed variables in Term and in their attributes.",
        );
    table.pure("unifiable", 3, unifiable).help(
        "unifiable(@A, @B, -Bindings): This list of Var = Value would unify A and B. Nothing wakes.",
    );
    table.pure("$attributes", 3, attributes);
}

/// The name of an attribute that Prolog code may read and write. A solver relies on the form of its own.
fn own_name(m: &Machine, name: Cell) -> Result<Atom, Stop> {
    let atom = args::atom(m.term(name))?;
    match m.program().attribute_hook(atom) {
        Some(_) => Err(Stop::permission_error("access", "private_attribute", m.term(name))),
        None => Ok(atom),
    }
}

fn put_attr(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    if m.term(args[0]).as_var().is_none() {
        return Err(Stop::uninstantiation_error(m.term(args[0])));
    }
    m.put_attribute(args[0], own_name(m, args[1])?, args[2]);
    Ok(true)
}

fn unifiable(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let Some(bindings) = m.unifier(args[0], args[1], |bindings| Vec::from_iter(bindings)) else {
        return Ok(false);
    };
    let newest_first = bindings.into_iter().rev();
    Ok(m.unify_with(args[2], |heap| {
        heap.list_of(newest_first, |heap, sides| heap.compound(Atom::EQUALS, &sides))
    }))
}

/// `'$attributes'(@Term, -Attributes, -Goals)`: the goals that stand for the solvers' attributes on
/// the variables of a term, and `attribute(Name, Var, Value)` for each of the others.
fn attributes(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let variables = m.term(args[0]).attributed_variables();
    let mut others = Vec::new();
    for &var in &variables {
        let links = m.term(var).attribute_chain().into_iter().flat_map(|it| it.attribute_links());
        let links = links.filter(|link| m.program().attribute_hook(link.0).is_none());
        others.extend(links.map(|(name, value, _)| [name.into(), var, value]));
    }
    let goals =
        [dif::residual_goals(m, &variables), clpfd::residual_goals(m, &variables)?].concat();
    let others = m.heap_mut().list_of(others, |heap, it| heap.compound(atom!("attribute"), &it));
    Ok(m.unify(args[1], others) && m.unify_with(args[2], |heap| heap.list(&goals)))
}

/// The goals that would put back the constraints on the variables of a term.
pub fn residual_goals(m: &mut Machine, term: Cell) -> Result<Vec<Cell>, Stop> {
    if !m.has_attributes(term) {
        return Ok(Vec::new());
    }
    let goals = m.heap_mut().var();
    let goal = m.heap_mut().compound(atom!("$residual_goals"), &[term, goals]);
    m.once(goal, Default::default())?;
    args::cells(m.term(goals))
}
