//! The standard's conversion of characters as they are read (ISO 3.29).

use super::lexer::{Lexeme, lexeme, skip_layout};

/// `text` with each character converted, except inside quotes and comments.
pub fn convert_characters(text: &[u8], convert: impl Fn(char) -> char) -> Vec<u8> {
    let (mut converted, mut rest) = (Vec::with_capacity(text.len()), text);
    while !rest.is_empty() {
        let start = skip_layout(rest);
        converted.extend(&rest[..rest.len() - start.len()]);
        let found;
        (rest, found) = lexeme(start);
        let bytes = &start[..start.len() - rest.len()];
        match str::from_utf8(bytes) {
            Ok(token) if !matches!(found, Lexeme::Quoted(..)) && !token.starts_with("0'") => {
                converted.extend(token.chars().map(&convert).collect::<String>().bytes());
            }
            _ => converted.extend(bytes),
        }
    }
    converted
}
