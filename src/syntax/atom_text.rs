//! Writing a name without making an atom of it.

use super::{chars, quoted};

/// A text as an atom that Prolog reads back.
pub fn atom_text(text: &str) -> String {
    if chars::is_bare(text) {
        return text.into();
    }
    let mut written = String::new();
    quoted::quote(&mut written, text, '\'');
    written
}
