//! `char_type/2` and `code_type/2`.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::{character, code};
use crate::atom;
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::{char_atom, chars};
use crate::term::{Atom, Cell, Functor, Heap, Term, View};

pub(super) fn register(table: &mut Builtins) {
    table.pure("char_type", 2, |m, args| classify(m, args, |_, c| char_atom(c))).help(
        "char_type(?Char, ?Type): Type is alpha, digit, digit(Weight), upper(Lower), space...",
    );
    table
        .pure("code_type", 2, |m, args| classify(m, args, |heap, c| heap.int(c as i64)))
        .help("code_type(?Code, ?Type): As char_type/2, for character codes.");
}

#[derive(Clone, Copy)]
enum CharTypeTest {
    Plain(fn(char) -> bool),
    /// A class whose argument is a weight.
    Weighted(fn(char) -> Option<u32>),
    /// A class whose argument is another character.
    Paired(fn(char) -> Option<char>),
}

fn lower(c: char) -> Option<char> {
    c.to_lowercase().next()
}

fn upper(c: char) -> Option<char> {
    c.to_uppercase().next()
}

const CLASSES: &[(&str, CharTypeTest)] = &[
    ("alnum", CharTypeTest::Plain(char::is_alphanumeric)),
    ("alpha", CharTypeTest::Plain(chars::is_alphanumeric)),
    ("csym", CharTypeTest::Plain(chars::is_alphanumeric)),
    ("csymf", CharTypeTest::Plain(|c| c.is_alphabetic() || c == '_')),
    ("ascii", CharTypeTest::Plain(|c| c.is_ascii())),
    ("white", CharTypeTest::Plain(|c| c == ' ' || c == '\t')),
    ("cntrl", CharTypeTest::Plain(char::is_control)),
    ("digit", CharTypeTest::Plain(|c| c.is_ascii_digit())),
    ("space", CharTypeTest::Plain(char::is_whitespace)),
    ("print", CharTypeTest::Plain(|c| !c.is_control())),
    ("graph", CharTypeTest::Plain(|c| !c.is_control() && !c.is_whitespace())),
    ("lower", CharTypeTest::Plain(char::is_lowercase)),
    ("upper", CharTypeTest::Plain(char::is_uppercase)),
    ("punct", CharTypeTest::Plain(|c| c.is_ascii_punctuation())),
    ("end_of_line", CharTypeTest::Plain(|c| c == '\n' || c == '\r')),
    ("newline", CharTypeTest::Plain(|c| c == '\n')),
    ("period", CharTypeTest::Plain(|c| ".!?".contains(c))),
    ("quote", CharTypeTest::Plain(|c| "'\"`".contains(c))),
    ("paren", CharTypeTest::Plain(|c| "()[]{}".contains(c))),
    ("digit", CharTypeTest::Weighted(|c| c.to_digit(10))),
    ("xdigit", CharTypeTest::Weighted(|c| c.to_digit(16))),
    ("code", CharTypeTest::Weighted(|c| Some(c as u32))),
    ("lower", CharTypeTest::Paired(|c| upper(c).filter(|_| c.is_lowercase()))),
    ("upper", CharTypeTest::Paired(|c| lower(c).filter(|_| c.is_uppercase()))),
    ("to_lower", CharTypeTest::Paired(upper)),
    ("to_upper", CharTypeTest::Paired(lower)),
];

static INDEXES: LazyLock<HashMap<Functor, usize>> = LazyLock::new(|| {
    let functor =
        |&(name, class): &(&str, CharTypeTest)| Functor::new(Atom::new(name), class.arity());
    CLASSES.iter().map(functor).zip(0..).collect()
});

impl CharTypeTest {
    /// The class's argument for `c`, or 0 if it has none, provided that `c` belongs.
    fn value(self, c: char) -> Option<u32> {
        match self {
            CharTypeTest::Plain(test) => test(c).then_some(0),
            CharTypeTest::Weighted(weight) => weight(c),
            CharTypeTest::Paired(other) => other(c).map(u32::from),
        }
    }

    fn arity(self) -> usize {
        usize::from(!matches!(self, CharTypeTest::Plain(_)))
    }
}

/// The character that an argument gives in either form, unless it is unbound.
fn given(term: Term<'_>) -> Result<Option<char>, Stop> {
    match term.view() {
        View::Var(_) => Ok(None),
        View::Int(_) => code(term).map(Some),
        View::String(text) if let Ok(c) = text.parse() => Ok(Some(c)),
        _ => character(term).map(Some),
    }
}

fn classify(
    m: &mut Machine,
    args: &[Cell],
    put: fn(&mut Heap, char) -> Cell,
) -> Result<bool, Stop> {
    let (subject, kind) = (m.term(args[0]), m.term(args[1]));
    let at_end = kind.as_atom() == Some(atom!("end_of_file"));
    if at_end || subject.as_int() == Some(-1) {
        return Ok(at_end && subject.as_int() == Some(-1));
    }
    let classes = match kind.functor().and_then(|functor| INDEXES.get(&functor)) {
        Some(&index) => &CLASSES[index..=index],
        None if kind.as_var().is_some() => CLASSES,
        None => return Err(Stop::domain_error("char_type", kind)),
    };
    let c = given(subject)?;
    let argument = kind.args().next();
    let wanted = match (classes, argument) {
        ([(_, CharTypeTest::Plain(test))], _) if let Some(c) = c => return Ok(test(c)),
        ([(_, CharTypeTest::Weighted(weigh))], Some(weight)) if let Some(c) = c => {
            let weight = weight.cell();
            return Ok(weigh(c).is_some_and(|found| m.unify(weight, Cell::word(found as usize))));
        }
        ([(name @ ("to_lower" | "to_upper"), _)], Some(other))
            if let (None, Some(other)) = (c, given(other)?) =>
        {
            let converted = if *name == "to_lower" { lower(other) } else { upper(other) };
            return Ok(m.unify_with(args[0], |heap| put(heap, converted.unwrap_or(other))));
        }
        ([(_, CharTypeTest::Paired(_))], Some(other)) => given(other)?.map(u32::from),
        (_, Some(weight)) => weight.as_int().map(|weight| weight as u32),
        _ => None,
    };
    let answers = c.map_or('\0'..=char::MAX, |c| c..=c).flat_map(move |c| {
        let answer =
            move |&(name, class): &(_, CharTypeTest)| Some((c, name, class, class.value(c)?));
        classes.iter().filter_map(answer).filter(move |answer| wanted.is_none_or(|v| v == answer.3))
    });
    // What was given has been checked, and may be in the other form, so it is not unified.
    let unchecked = |checked: bool, cell, heap: &mut Heap| if checked { heap.var() } else { cell };
    let heap = m.heap_mut();
    let target =
        [unchecked(c.is_some(), args[0], heap), unchecked(wanted.is_some(), args[1], heap)];
    let target = heap.compound(Atom::MINUS, &target);
    m.unify_lazily(target, answers, move |heap, (c, name, class, value)| {
        let argument = match char::from_u32(value) {
            Some(other) if matches!(class, CharTypeTest::Paired(_)) => put(heap, other),
            _ => heap.int(value.into()),
        };
        let answer = [put(heap, c), heap.compound(Atom::new(name), &[argument][..class.arity()])];
        heap.compound(Atom::MINUS, &answer)
    })
}
