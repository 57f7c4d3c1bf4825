//! Cuts text into lexemes, which borrow from it.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_until, take_while};
use nom::combinator::recognize;
use nom::{IResult, Parser};

use super::error::ErrorCause;
use super::number::{self, NumberLiteral};
use super::tokens::Token;
use super::{chars, quoted};

/// What a nom parser over bytes gives.
pub(super) type NomResult<'a, T> = IResult<&'a [u8], T, ()>;

/// A token as it stands in the text.
pub(super) enum Lexeme<'a> {
    Name(&'a [u8]),
    Variable(&'a [u8]),
    Number(NumberLiteral<'a>),
    /// Digits joined by an underscore, such as `37_6`.
    DigitName(&'a [u8]),
    /// A quote character, and what stands between the two, with its escapes.
    Quoted(u8, &'a [u8]),
    Punctuation(Token),
    Illegal(ErrorCause),
}

/// The rest of `input`, and its longest prefix whose bytes pass `test`. That is nom's order.
#[inline]
pub(super) fn span(input: &[u8], test: impl Fn(u8) -> bool) -> (&[u8], &[u8]) {
    take_while::<_, _, ()>(test).parse_complete(input).unwrap_or((input, &[]))
}

fn comment(input: &[u8]) -> NomResult<'_, &[u8]> {
    let line = recognize((tag("%"), take_till(|byte| matches!(byte, b'\n' | b'\r'))));
    alt((line, recognize((tag("/*"), take_until("*/"), tag("*/"))))).parse_complete(input)
}

/// Skips white space and comments.
#[inline]
pub(super) fn skip_layout(mut input: &[u8]) -> &[u8] {
    loop {
        input = match input {
            [b' ' | b'\t'..=b'\r', rest @ ..] => rest,
            [b'%' | b'/' | 0x80..=0xff, ..] if let Some(rest) = skip_rare_layout(input) => rest,
            _ => return input,
        };
    }
}

fn skip_rare_layout(input: &[u8]) -> Option<&[u8]> {
    match chars::first(input)? {
        c if chars::is_layout(c) => Some(&input[c.len_utf8()..]),
        _ => comment(input).ok().map(|(rest, _)| rest),
    }
}

static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 0x80 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

/// Letters, digits and underscores.
#[inline]
pub(super) fn word(input: &[u8]) -> (&[u8], &[u8]) {
    let mut rest = input;
    loop {
        rest = span(rest, |byte| IN_WORD[byte as usize]).0;
        match rest {
            [0x80..=0xff, ..]
                if let Some(c) = chars::first(rest)
                    && chars::is_alphanumeric(c) =>
            {
                rest = &rest[c.len_utf8()..];
            }
            _ => return (rest, &input[..input.len() - rest.len()]),
        }
    }
}

/// The text after the first lexeme, and that lexeme. `input` must not start with layout.
#[inline]
pub(super) fn lexeme(input: &[u8]) -> (&[u8], Lexeme<'_>) {
    let Some((&first, after)) = input.split_first() else {
        return (input, Lexeme::Illegal(ErrorCause::EndOfFile));
    };
    let punctuation = |token| (after, Lexeme::Punctuation(token));
    let name = |(rest, text)| (rest, Lexeme::Name(text));
    match first {
        b'a'..=b'z' => name(word(input)),
        b',' => punctuation(Token::Comma),
        b')' => punctuation(Token::Close),
        b'0'..=b'9' => numeric(input),
        b'.' if ends_clause(after) => punctuation(Token::End),
        b'A'..=b'Z' | b'_' => variable(input),
        b'[' | b'{' if input.starts_with(b"[]") || input.starts_with(b"{}") => {
            name((&input[2..], &input[..2]))
        }
        b'(' => punctuation(Token::Open),
        b'[' => punctuation(Token::OpenList),
        b']' => punctuation(Token::CloseList),
        b'{' => punctuation(Token::OpenCurly),
        b'}' => punctuation(Token::CloseCurly),
        b'|' => punctuation(Token::Bar),
        b'!' | b';' => name((after, &input[..1])),
        b'\'' | b'"' | b'`' => match quoted::body(after, first) {
            Some((rest, body)) => (rest, Lexeme::Quoted(first, body)),
            None => (after, Lexeme::Illegal(ErrorCause::OpenQuote)),
        },
        b'/' if after.starts_with(b"*") => {
            (&input[input.len()..], Lexeme::Illegal(ErrorCause::OpenComment))
        }
        _ if chars::is_symbol(first as char) => name(span(input, |b| chars::is_symbol(b as char))),
        _ => beyond_ascii(input),
    }
}

#[inline]
pub(super) fn ends_clause(after_dot: &[u8]) -> bool {
    matches!(after_dot, [] | [b'\n' | b'%', ..])
        || chars::first(after_dot).is_some_and(chars::is_layout)
}

fn variable(input: &[u8]) -> (&[u8], Lexeme<'_>) {
    let (rest, text) = word(input);
    (rest, Lexeme::Variable(text))
}

#[inline]
fn numeric(input: &[u8]) -> (&[u8], Lexeme<'_>) {
    match number::literal(input) {
        ([b'_', ..], Some(NumberLiteral::Integer(_, 10))) => {
            let (rest, text) = word(input);
            (rest, Lexeme::DigitName(text))
        }
        (rest, Some(number)) => (rest, Lexeme::Number(number)),
        (rest, None) => (rest, Lexeme::Illegal(ErrorCause::BadNumber)),
    }
}

#[cold]
fn beyond_ascii(input: &[u8]) -> (&[u8], Lexeme<'_>) {
    let Some(c) = chars::first(input) else {
        return (&input[1..], Lexeme::Illegal(ErrorCause::NotUtf8));
    };
    let (solo, after) = input.split_at(c.len_utf8());
    match c {
        _ if chars::starts_variable(c) => variable(input),
        _ if chars::starts_name(c) => {
            let (rest, text) = word(input);
            (rest, Lexeme::Name(text))
        }
        // Word processors put these for spaces, dashes and quotes.
        '\u{200b}'..='\u{201f}' | '\u{2212}' => {
            (after, Lexeme::Illegal(ErrorCause::BadCharacter(c)))
        }
        _ if c.is_control() => (after, Lexeme::Illegal(ErrorCause::BadCharacter(c))),
        _ => (after, Lexeme::Name(solo)),
    }
}
