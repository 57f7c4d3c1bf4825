//! `char_conversion/2` (ISO 8.14.5), which acts on the builtins that read terms.

use std::borrow::Cow;

use indexmap::IndexMap;

use crate::atom;
use crate::builtins::text::character;
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::{char_atom, convert_characters};
use crate::term::{Atom, Cell};

pub(super) fn register(table: &mut Builtins) {
    table
        .effect("char_conversion", 2, char_conversion)
        .help("char_conversion(+From, +To): Makes read/1 convert From while the flag char_conversion is on.");
    table
        .effect("current_char_conversion", 2, current_char_conversion)
        .help("current_char_conversion(?From, ?To): What a character is read as.");
}

#[derive(Clone, Default)]
struct CharConversions(IndexMap<char, char>);

/// Text as the reader should see it.
pub(super) fn converted<'t>(m: &mut Machine, text: &'t [u8]) -> Cow<'t, [u8]> {
    let flag = m.program().flag(atom!("char_conversion")).and_then(|flag| flag.term().as_atom());
    if !matches!(flag.map(Atom::as_str), Some("on" | "true")) {
        return text.into();
    }
    let CharConversions(conversions) = m.state();
    convert_characters(text, |c| conversions.get(&c).copied().unwrap_or(c)).into()
}

fn char_conversion(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (from, to) = (character(m.term(args[0]))?, character(m.term(args[1]))?);
    m.state::<CharConversions>().0.insert(from, to);
    Ok(true)
}

fn current_char_conversion(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let given = |cell| Some(m.term(cell)).filter(|term| term.as_var().is_none()).map(character);
    let (from, _) = (given(args[0]).transpose()?, given(args[1]).transpose()?);
    let CharConversions(conversions) = m.state::<CharConversions>().clone();
    // Unconverted characters beyond Latin-1 are too many to be worth listing.
    let wide = conversions.keys().copied().filter(|&c| c > '\u{ff}');
    let sources: Vec<char> =
        from.map_or_else(|| ('\0'..='\u{ff}').chain(wide).collect(), |c| vec![c]);
    let target = m.heap_mut().compound(Atom::MINUS, args);
    m.unify_lazily(target, sources.into_iter(), move |heap, c| {
        heap.compound(Atom::MINUS, &[c, *conversions.get(&c).unwrap_or(&c)].map(char_atom))
    })
}
