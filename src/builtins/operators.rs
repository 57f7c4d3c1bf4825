//! `op/3` and `current_op/3` (ISO 8.14.3 and 8.14.4).

use super::args::{atom, list};
use crate::engine::{Builtins, Machine, Stop, strip_module};
use crate::syntax::{Fixity, Op, OpKind, Ops};
use crate::term::{Atom, Cell, Term};

pub(super) fn register(table: &mut Builtins) {
    table
        .effect("op", 3, op)
        .help("op(+Priority, +Type, +Names): Defines operators; priority 0 removes them.");
    table
        .pure("current_op", 3, current_op)
        .help("current_op(?Priority, ?Type, ?Name): Each operator.");
}

fn priority(term: Term<'_>) -> Result<u16, Stop> {
    match term.as_int() {
        Some(priority @ 0..=1200) => Ok(priority as u16),
        _ => Err(Stop::domain_error("operator_priority", term)),
    }
}

fn kind(term: Term<'_>) -> Result<OpKind, Stop> {
    let kind = term.as_atom().and_then(|name| OpKind::named(name.as_str()));
    kind.ok_or_else(|| Stop::domain_error("operator_specifier", term))
}

fn check(ops: &Ops, priority: u16, kind: OpKind, term: Term<'_>) -> Result<Atom, Stop> {
    let name = atom(strip_module(term))?;
    let clashes = |other| priority > 0 && ops.get(name, other).is_some();
    let action = match (name, kind.fixity()) {
        (Atom::COMMA, _) => "modify",
        (Atom::BAR, Fixity::Infix) if priority == 0 || priority > 1000 => return Ok(name),
        (Atom::BAR | Atom::NIL | Atom::CURLY, _) => "create",
        (_, Fixity::Infix) if clashes(Fixity::Postfix) => "create",
        (_, Fixity::Postfix) if clashes(Fixity::Infix) => "create",
        _ => return Ok(name),
    };
    Err(Stop::permission_error(action, "operator", term))
}

fn op(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let [level, specifier, names] = [0, 1, 2].map(|index| m.term(args[index]));
    level.as_int().ok_or_else(|| Stop::expected("integer", level))?;
    let (priority, kind) = (priority(level)?, atom(specifier).and_then(|_| kind(specifier))?);
    let names = strip_module(names);
    let single = names.as_atom().is_some_and(|name| name != Atom::NIL);
    let mut ops = m.program().ops().clone();
    for name in if single { vec![names] } else { list(names)? } {
        ops.add(priority, kind, check(&ops, priority, kind, name)?);
    }
    *m.program_mut().ops_mut() = ops;
    Ok(true)
}

fn current_op(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let bound = |index: usize| Some(m.term(args[index])).filter(|term| term.as_var().is_none());
    bound(0).map(priority).transpose()?;
    bound(1).map(kind).transpose()?;
    let wanted = bound(2).map(atom).transpose()?;
    let ops = m.program().ops().iter().filter(|op| wanted.is_none_or(|wanted| wanted == op.0));
    let row = |(name, op): (Atom, Op)| {
        [Cell::word(op.priority.into()), Atom::new(op.kind.name()).into(), name.into()]
    };
    let rows: Vec<_> = ops.map(row).collect();
    m.unify_rows(args, &rows)
}
