//! What `prolog/tabling.pl` needs from the engine.

use super::args;
use super::database::declare_each;
use crate::engine::{Builtins, Program, Stop};
use crate::term::{Cell, Value};

pub fn register(table: &mut Builtins) {
    table.library(include_str!("../../prolog/tabling.pl"));
    table.effect("$table", 1, |m, args| declare_each(m, args[0], Program::declare_tabled));
    table.effect("$table", 2, |m, args| {
        declare_each(m, args[0], Program::declare_tabled)?;
        let functor = args::indicator(m.term(args[0]))?;
        let modes = Value::of(m.term(args[1])).ok_or_else(Stop::instantiation_error)?;
        m.program_mut().declare_moded(functor, modes);
        Ok(true)
    });
    table.pure("$suspended_calls", 1, |m, args| {
        Ok(m.unify(args[0], Cell::word(m.suspended_calls())))
    });
    let abolish = table.effect("abolish_all_tables", 0, |m, _| {
        m.abolish_tables();
        Ok(true)
    });
    abolish.help("abolish_all_tables: Forgets the answers of tabled predicates.");
}
