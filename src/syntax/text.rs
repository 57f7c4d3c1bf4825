//! Text as a term.

use std::sync::LazyLock;

use crate::term::{Atom, Cell, Heap};

/// A way to hold text as a term, such as the `double_quotes` flag chooses.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum TextKind {
    /// A string.
    #[default]
    String,
    /// A list of character codes.
    Codes,
    /// A list of one-character atoms.
    Chars,
    /// An atom.
    Atom,
}

impl TextKind {
    /// `text` as a term of this kind.
    pub fn build(self, text: &str, heap: &mut Heap) -> Cell {
        match self {
            TextKind::String => heap.string(text),
            TextKind::Atom if let [byte] = text.as_bytes() => char_atom(*byte as char),
            TextKind::Atom => Atom::new(text).into(),
            TextKind::Codes | TextKind::Chars => text.chars().rfold(Cell::NIL, |tail, c| {
                let item =
                    if self == TextKind::Codes { Cell::word(c as usize) } else { char_atom(c) };
                heap.compound(Atom::DOT, &[item, tail])
            }),
        }
    }
}

/// The atom of one character.
#[inline]
pub fn char_atom(c: char) -> Cell {
    fn intern(c: char) -> Cell {
        Atom::new(c.encode_utf8(&mut [0; 4])).into()
    }
    static ASCII: LazyLock<[Cell; 128]> =
        LazyLock::new(|| std::array::from_fn(|code| intern(code as u8 as char)));
    ASCII.get(c as usize).copied().unwrap_or_else(|| intern(c))
}
