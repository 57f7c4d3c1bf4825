//! The classes of characters, which the reader and the writer must agree on.

/// Whether runs of this character form an atom such as `=..`.
#[inline]
pub const fn is_symbol(c: char) -> bool {
    matches!(c, '#'..='$' | '&' | '*'..='+' | '-'..='/' | ':' | '<'..='@' | '\\' | '^' | '~')
}

/// Whether this character may continue a name or a variable.
#[inline]
pub fn is_alphanumeric(c: char) -> bool {
    unicode_ident::is_xid_continue(c)
}

/// Whether a word that starts with this character is a variable.
pub fn starts_variable(c: char) -> bool {
    c == '_' || c.is_uppercase() && is_alphanumeric(c)
}

/// Whether a word that starts with this character is an atom.
pub fn starts_name(c: char) -> bool {
    unicode_ident::is_xid_start(c) && !c.is_uppercase()
}

/// Whether this character only separates tokens. A byte-order mark does.
pub fn is_layout(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

/// The character that `bytes` start with, if they start with UTF-8.
pub fn first(bytes: &[u8]) -> Option<char> {
    bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

/// Whether an atom with this text reads back without quotes.
pub(super) fn is_bare(text: &str) -> bool {
    match text.chars().next() {
        // SWI-Prolog takes no joiner or middle dot in a name.
        Some(c) if starts_name(c) => {
            text.chars().all(|c| is_alphanumeric(c) && !"·\u{387}・･\u{200c}\u{200d}".contains(c))
        }
        Some(c) if is_symbol(c) => {
            text.chars().all(is_symbol) && text != "." && !text.starts_with("/*")
        }
        _ => matches!(text, "[]" | "{}" | "!" | ";"),
    }
}

/// The byte that ends a text's lines. Classic Mac OS wrote CR alone.
pub(super) fn line_end(text: &[u8]) -> u8 {
    if memchr::memchr(b'\n', text).is_some() { b'\n' } else { b'\r' }
}
