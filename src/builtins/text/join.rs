//! Joining texts, and splitting them at separators.

use super::{atomic_text, elements, optional_text, string_text, unify_text};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::TextKind;
use crate::term::{Atom, Cell, Term, View};

pub(super) fn register(table: &mut Builtins) {
    table
        .pure("atom_concat", 3, |m, args| concat(m, args, TextKind::Atom))
        .help("atom_concat(?Start, ?End, ?Whole): Joins two atoms, or splits one in every way.");
    table.pure("string_concat", 3, |m, args| concat(m, args, TextKind::String)).help(
        "string_concat(?Start, ?End, ?Whole): Joins two strings, or splits one in every way.",
    );
    for name in ["atomic_list_concat", "concat_atom"] {
        table
            .pure(name, 2, |m, args| join(m, args[0], "", args[1], TextKind::Atom))
            .help("atomic_list_concat(+Parts, -Atom): Joins atoms, numbers and strings.");
        table.pure(name, 3, join_or_split).help(
            "atomic_list_concat(?Parts, +Separator, ?Atom): Joins, or splits if a part is unbound.",
        );
    }
    table
        .pure("atomics_to_string", 2, |m, args| join(m, args[0], "", args[1], TextKind::String))
        .help("atomics_to_string(+Parts, -String): Joins atoms, numbers and strings.");
    table.pure("split_string", 4, split_string).help(
        "split_string(+Text, +Separators, +Padding, -Strings): Splits, and strips each part.",
    );
}

fn concat(m: &mut Machine, args: &[Cell], kind: TextKind) -> Result<bool, Stop> {
    let (start, end, whole) = (m.term(args[0]), m.term(args[1]), m.term(args[2]));
    if start.cell().is_immediate() && end.cell().is_immediate() && whole.as_var().is_some() {
        let mut text = String::with_capacity(64);
        append(&mut text, start)?;
        append(&mut text, end)?;
        m.make_room_for_text(text.len())?;
        return Ok(unify_text(m, args[2], kind, &text));
    }
    let text = |index: usize| optional_text(m.term(args[index]));
    match (text(0)?, text(1)?, text(2)?) {
        (Some(start), Some(end), None) => {
            m.make_room_for_text(start.len() + end.len())?;
            Ok(unify_text(m, args[2], kind, &[start, end].concat()))
        }
        (Some(start), Some(end), Some(whole)) => Ok(whole.strip_prefix(&*start) == Some(&end)),
        (Some(start), None, Some(whole)) => {
            Ok(whole.strip_prefix(&*start).is_some_and(|end| unify_text(m, args[1], kind, end)))
        }
        (None, Some(end), Some(whole)) => {
            Ok(whole.strip_suffix(&*end).is_some_and(|start| unify_text(m, args[0], kind, start)))
        }
        (None, None, Some(whole)) => {
            let target = m.heap_mut().compound(Atom::MINUS, &args[..2]);
            let cuts: Vec<usize> = whole.char_indices().map(|(at, _)| at).collect();
            m.unify_lazily(target, cuts.into_iter().chain([whole.len()]), move |heap, at| {
                let parts = [&whole[..at], &whole[at..]].map(|part| kind.build(part, heap));
                heap.compound(Atom::MINUS, &parts)
            })
        }
        _ => Err(Stop::instantiation_error()),
    }
}

fn append(text: &mut String, part: Term<'_>) -> Result<(), Stop> {
    match part.view() {
        View::Atom(name) => text.push_str(name.as_str()),
        View::Int(value) => text.push_str(itoa::Buffer::new().format(value)),
        View::Compound(_) => return Err(Stop::type_error("atomic", part)),
        _ => text.push_str(&atomic_text(part)?),
    }
    Ok(())
}

fn join(
    m: &mut Machine,
    parts: Cell,
    separator: &str,
    whole: Cell,
    kind: TextKind,
) -> Result<bool, Stop> {
    let mut text = String::with_capacity(64);
    for (index, part) in elements(m.term(parts))?.enumerate() {
        if index > 0 && !separator.is_empty() {
            text.push_str(separator);
        }
        append(&mut text, part)?;
        m.make_room(text.len() / size_of::<Cell>())?;
    }
    m.make_room_for_text(text.len())?;
    Ok(match optional_text(m.term(whole))? {
        Some(given) => given == text,
        None => unify_text(m, whole, kind, &text),
    })
}

fn join_or_split(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let separator = atomic_text(m.term(args[1]))?;
    if separator.is_empty() || m.term(args[0]).is_ground() {
        return join(m, args[0], &separator, args[2], TextKind::Atom);
    }
    let whole = atomic_text(m.term(args[2]))?;
    Ok(unify_parts(m, args[0], TextKind::Atom, whole.split(&*separator)))
}

fn unify_parts<'a>(
    m: &mut Machine,
    target: Cell,
    kind: TextKind,
    parts: impl Iterator<Item = &'a str>,
) -> bool {
    m.unify_with(target, |heap| {
        let parts: Vec<Cell> = parts.map(|part| kind.build(part, heap)).collect();
        heap.list(&parts)
    })
}

fn split_string(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let text = |index: usize| string_text(m.term(args[index]));
    let (whole, separators, padding) = (text(0)?, text(1)?, text(2)?);
    let is_padding = |c| padding.contains(c);
    // Padding goes first, so separators that are also padding count once however many adjoin.
    let mut rest = Some(whole.trim_matches(is_padding));
    let parts = std::iter::from_fn(|| {
        let text = rest?.trim_start_matches(is_padding);
        let split = text.split_once(|c| separators.contains(c));
        rest = split.map(|split| split.1);
        Some(split.map_or(text, |split| split.0).trim_end_matches(is_padding))
    });
    Ok(unify_parts(m, args[3], TextKind::String, parts))
}
