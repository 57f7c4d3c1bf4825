//! Finds where a clause ends, without reading it, in text that arrives in pieces.

use super::lexer::{Lexeme, lexeme, skip_layout};
use super::tokens::Token;

/// Remembers how far a growing text has been searched.
#[derive(Default)]
pub struct ClauseEnd {
    searched: usize,
}

impl ClauseEnd {
    /// The length of the first clause, with its final dot, if `text` surely holds all of it.
    ///
    /// Each call must be given the text of the one before, perhaps with more after it.
    pub fn find(&mut self, text: &[u8]) -> Option<usize> {
        let mut rest = &text[self.searched..];
        while !rest.is_empty() {
            let found;
            (rest, found) = lexeme(skip_layout(rest));
            match found {
                Lexeme::Illegal(problem) if problem.is_incomplete() => break,
                Lexeme::Punctuation(Token::End) if !rest.is_empty() => {
                    return Some(text.len() - rest.len());
                }
                // More text could make this lexeme longer, unless a line ends soon after it.
                _ if rest.len() < 16 && !rest.contains(&b'\n') => {}
                _ => self.searched = text.len() - rest.len(),
            }
        }
        None
    }
}
