//! Global variables.

use super::args;
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell};

pub fn register(table: &mut Builtins) {
    table
        .effect("b_setval", 2, b_setval)
        .help("b_setval(+Name, +Value): Sets a global variable until backtracking.");
    table
        .effect("nb_setval", 2, nb_setval)
        .help("nb_setval(+Name, +Value): Sets a global variable to a copy of Value, for good.");
    table.effect("nb_delete", 1, nb_delete).help("nb_delete(+Name): Removes a global variable.");
    table.pure("b_getval", 2, getval).help("b_getval(+Name, -Value): Reads a global variable.");
    table.pure("nb_getval", 2, getval).help("nb_getval(+Name, -Value): Reads a global variable.");
    table
        .pure("nb_current", 2, nb_current)
        .help("nb_current(?Name, ?Value): There is a global variable with this value.");
}

fn b_setval(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    m.bind_global(args::atom(m.term(args[0]))?, m.term(args[1]).cell());
    Ok(true)
}

fn nb_setval(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    m.store_global(args::atom(m.term(args[0]))?, Some(m.store(args[1])));
    Ok(true)
}

fn nb_delete(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    m.store_global(args::atom(m.term(args[0]))?, None);
    Ok(true)
}

fn getval(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let value = m.global(args::atom(m.term(args[0]))?);
    let value = value.ok_or_else(|| Stop::existence_error("variable", m.term(args[0])))?;
    Ok(m.unify(args[1], value))
}

fn nb_current(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let names: Vec<Atom> = match m.term(args[0]).as_atom() {
        Some(name) => vec![name],
        None => m.global_names().collect(),
    };
    let row = |name: Atom| Some([name.into(), m.global(name)?]);
    let rows: Vec<_> = names.into_iter().filter_map(row).collect();
    m.unify_rows(args, &rows)
}
