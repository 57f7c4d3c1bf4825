//! Conversions between atoms, numbers, strings and lists of characters (ISO 8.16).

use super::{
    any_text, atomic_text, character, code, list_text, optional_int, string_text, unify_text,
};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::TextKind::{self, Atom, Chars, Codes};
use crate::syntax::{char_atom, parse_number};
use crate::term::{Cell, Heap, View};

const STRING: TextKind = TextKind::String;

pub(super) fn register(table: &mut Builtins) {
    for (name, left, right, help) in [
        ("atom_chars", Atom, Chars, "atom_chars(?Atom, ?Chars): An atom and its characters."),
        ("atom_codes", Atom, Codes, "atom_codes(?Atom, ?Codes): An atom and its character codes."),
        ("atom_string", Atom, STRING, "atom_string(?Atom, ?String): The two have the same text."),
        (
            "string_chars",
            STRING,
            Chars,
            "string_chars(?String, ?Chars): A string and its characters.",
        ),
        ("string_codes", STRING, Codes, "string_codes(?String, ?Codes): A string and its codes."),
        (
            "string_to_atom",
            STRING,
            Atom,
            "string_to_atom(?String, ?Atom): The two have the same text.",
        ),
    ] {
        table.pure(name, 2, move |m, args| same_text(m, args, left, right)).help(help);
    }
    table
        .pure("upcase_atom", 2, |m, args| map_text(m, args, Atom, str::to_uppercase))
        .help("upcase_atom(+Text, -Atom): The text in capitals.");
    table
        .pure("downcase_atom", 2, |m, args| map_text(m, args, Atom, str::to_lowercase))
        .help("downcase_atom(+Text, -Atom): The text in lower case.");
    table
        .pure("string_upper", 2, |m, args| map_text(m, args, STRING, str::to_uppercase))
        .help("string_upper(+Text, -String): The text in capitals.");
    table
        .pure("string_lower", 2, |m, args| map_text(m, args, STRING, str::to_lowercase))
        .help("string_lower(+Text, -String): The text in lower case.");
    table
        .pure("text_to_string", 2, |m, args| map_text(m, args, STRING, str::to_owned))
        .help("text_to_string(+Text, -String): Any text as a string.");
    table
        .pure("number_chars", 2, |m, args| number_list(m, args, Chars))
        .help("number_chars(?Number, ?Chars): A number and its characters.");
    table
        .pure("number_codes", 2, |m, args| number_list(m, args, Codes))
        .help("number_codes(?Number, ?Codes): A number and its character codes.");
    table
        .pure("atom_number", 2, |m, args| text_number(m, args[0], args[1], Atom))
        .help("atom_number(?Atom, ?Number): The atom spells the number; fails if it spells none.");
    table
        .pure("number_string", 2, |m, args| text_number(m, args[1], args[0], STRING))
        .help("number_string(?Number, ?String): The string, less white space, spells the number.");
    table.pure("name", 2, name).help("name(?Atomic, ?Codes): An atom or a number and its codes.");
    table
        .pure("char_code", 2, char_code)
        .help("char_code(?Char, ?Code): A character and its code.");
}

fn same_text(
    m: &mut Machine,
    args: &[Cell],
    left: TextKind,
    right: TextKind,
) -> Result<bool, Stop> {
    let (first, second) = (m.term(args[0]), m.term(args[1]));
    let (text, target, kind) = match (first.as_var(), left, right) {
        (None, Atom, _) => (any_text(first)?, args[1], right),
        (None, ..) => (string_text(first)?, args[1], right),
        (_, _, Chars | Codes) => (list_text(second, right)?, args[0], left),
        _ => (any_text(second)?, args[0], left),
    };
    Ok(unify_text(m, target, kind, &text))
}

fn map_text(
    m: &mut Machine,
    args: &[Cell],
    kind: TextKind,
    change: fn(&str) -> String,
) -> Result<bool, Stop> {
    let text = change(&string_text(m.term(args[0]))?);
    Ok(unify_text(m, args[1], kind, &text))
}

fn is_number(view: View<'_>) -> bool {
    matches!(view, View::Int(_) | View::Big(_) | View::Float(_))
}

fn number_list(m: &mut Machine, args: &[Cell], kind: TextKind) -> Result<bool, Stop> {
    let (number, list) = (m.term(args[0]), m.term(args[1]));
    if number.as_var().is_none() && !is_number(number.view()) {
        return Err(Stop::type_error("number", number));
    }
    if number.as_var().is_none() && (list.as_var().is_some() || !list.is_ground()) {
        let text = atomic_text(number)?;
        return Ok(unify_text(m, args[1], kind, &text));
    }
    if let Some([first, _]) = list.matching(crate::term::Atom::DOT).filter(|_| kind == Chars) {
        character(first)?;
    }
    let text = list_text(list, kind)?;
    let parsed = parse_number(&text, m.heap_mut());
    Ok(m.unify(args[0], parsed.ok_or_else(|| Stop::syntax_error("illegal_number"))?))
}

/// The number that `text` spells with no layout before it.
fn spelt_number(text: &str, heap: &mut Heap) -> Option<Cell> {
    parse_number(text, heap).filter(|_| !text.starts_with([' ', '\t', '\n', '%', '/']))
}

fn text_number(m: &mut Machine, text: Cell, number: Cell, kind: TextKind) -> Result<bool, Stop> {
    if m.term(text).as_var().is_some() {
        if !is_number(m.term(number).view()) {
            return Err(Stop::expected("number", m.term(number)));
        }
        let spelling = atomic_text(m.term(number))?;
        return Ok(unify_text(m, text, kind, &spelling));
    }
    let text = any_text(m.term(text))?;
    let parsed = spelt_number(if kind == STRING { text.trim() } else { &text }, m.heap_mut());
    Ok(parsed.is_some_and(|parsed| m.unify(number, parsed)))
}

fn name(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    if m.term(args[0]).as_var().is_none() {
        return same_text(m, args, Atom, Codes);
    }
    let text = list_text(m.term(args[1]), Codes)?;
    Ok(m.unify_with(args[0], |heap| {
        spelt_number(&text, heap).unwrap_or_else(|| Atom.build(&text, heap))
    }))
}

fn char_code(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    if m.term(args[0]).as_var().is_some() {
        let c = code(m.term(args[1]))?;
        return Ok(m.unify(args[0], char_atom(c)));
    }
    let c = character(m.term(args[0]))?;
    optional_int(m.term(args[1]))?;
    Ok(m.unify_with(args[1], |heap| heap.int(c as i64)))
}
