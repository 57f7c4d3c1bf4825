//! Where Progol's syntax differs: a query ends with `?`, and a final dot needs no space after it.

use super::lexer::{self, Lexeme};
use super::tokens::Token;

/// Whether a name ends its clause, given the text after it.
pub(super) fn ends_clause(name: &[u8], after: &[u8]) -> bool {
    name == b"?" && lexer::ends_clause(after)
        || name == b"." && after.first().is_some_and(u8::is_ascii_lowercase)
}

/// Whether a text has a directive that ends with `?`, as Progol's do.
pub fn is_progol(text: &[u8]) -> bool {
    let Some(last) = memchr::memrchr(b'?', text) else { return false };
    let (mut rest, mut depth, mut is_directive) = (lexer::skip_layout(text), 0, None);
    while text.len() - rest.len() <= last {
        let (after, lexeme) = lexer::lexeme(rest);
        let in_directive = *is_directive.get_or_insert(matches!(lexeme, Lexeme::Name(b":-")));
        rest = lexer::skip_layout(after);
        match lexeme {
            Lexeme::Name(b"?") if in_directive && depth == 0 => {
                // On the same line, what follows may be the operand of a user's operator.
                let gap = &after[..after.len() - rest.len()];
                if rest.is_empty() || rest.starts_with(b":-") || gap.contains(&b'\n') {
                    return true;
                }
            }
            Lexeme::Punctuation(Token::Open | Token::OpenList | Token::OpenCurly) => depth += 1,
            Lexeme::Punctuation(Token::Close | Token::CloseList | Token::CloseCurly) => depth -= 1,
            Lexeme::Punctuation(Token::End) => (depth, is_directive) = (0, None),
            _ => {}
        }
    }
    false
}
