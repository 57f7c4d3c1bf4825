//! Text between quotes, and its escape sequences.

use std::borrow::Cow;
use std::fmt::Write;

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while_m_n, take_while1};
use nom::character::complete::{anychar, line_ending, multispace0};
use nom::combinator::opt;
use nom::sequence::{preceded, terminated};

use super::error::ErrorCause;
use super::lexer::NomResult;

/// The letter after a backslash, and the character that the two stand for.
const ESCAPES: [(char, char); 7] = [
    ('a', '\x07'),
    ('b', '\x08'),
    ('t', '\t'),
    ('n', '\n'),
    ('v', '\x0b'),
    ('f', '\x0c'),
    ('r', '\r'),
];

fn code(digits: &[u8], radix: u32) -> Option<char> {
    char::from_u32(u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?)
}

/// What follows a backslash: a character, or nothing where the sequence only joins lines.
pub(super) fn escape(input: &[u8]) -> NomResult<'_, Option<char>> {
    let closed = |radix| {
        terminated(take_while1(move |byte| (byte as char).is_digit(radix)), opt(tag("\\")))
            .map_opt(move |digits| code(digits, radix))
    };
    let fixed = |count| {
        take_while_m_n(count, count, |byte: u8| byte.is_ascii_hexdigit())
            .map_opt(|digits| code(digits, 16))
    };
    let letter = anychar.map_opt(|letter| match letter {
        '\\' | '\'' | '"' | '`' => Some(letter),
        'e' => Some('\x1b'),
        's' => Some(' '),
        _ => ESCAPES.iter().find(|pair| pair.0 == letter).map(|pair| pair.1),
    });
    let character = alt((
        letter,
        closed(8),
        preceded(tag("x"), closed(16)),
        preceded(tag("u"), fixed(4)),
        preceded(tag("U"), fixed(8)),
    ));
    let join = alt((line_ending, preceded(tag("c"), multispace0)));
    alt((character.map(Some), join.map(|_| None))).parse_complete(input)
}

/// The text after the closing quote, and the text before it.
pub(super) fn body(input: &[u8], quote: u8) -> Option<(&[u8], &[u8])> {
    let mut rest = input;
    loop {
        rest = match &rest[memchr::memchr2(quote, b'\\', rest)?..] {
            [b'\\', after @ ..] => escape(after).map_or(after, |(rest, _)| rest),
            [_, again, rest @ ..] if *again == quote => rest,
            closing => return Some((&closing[1..], &input[..input.len() - closing.len()])),
        };
    }
}

/// The text that a [`body`] stands for.
pub(super) fn unescape(body: &[u8], quote: u8) -> Result<Cow<'_, str>, ErrorCause> {
    let mut rest = str::from_utf8(body).map_err(|_| ErrorCause::NotUtf8)?;
    let mut text = Cow::Borrowed("");
    while let Some(at) = memchr::memchr3(quote, b'\\', b'\r', rest.as_bytes()) {
        let (after, c) = match &rest.as_bytes()[at..] {
            [b'\\', after @ ..] => escape(after).map_err(|_| ErrorCause::BadEscape)?,
            [b'\r', b'\n', after @ ..] => (after, Some('\n')),
            [b'\r', after @ ..] => (after, Some('\r')),
            doubled => (&doubled[2..], Some(quote as char)),
        };
        text.to_mut().push_str(&rest[..at]);
        text.to_mut().extend(c);
        rest = &rest[rest.len() - after.len()..];
    }
    Ok(text + rest)
}

/// Appends `text` between quotes, escaped so that it reads back.
pub(super) fn quote(out: &mut String, text: &str, quote: char) {
    out.push(quote);
    for c in text.chars() {
        if c == quote || c == '\\' {
            out.extend(['\\', c]);
        } else if !c.is_control() {
            out.push(c);
        } else if let Some(&(letter, _)) = ESCAPES.iter().find(|pair| pair.1 == c) {
            out.extend(['\\', letter]);
        } else {
            let _ = write!(out, "\\x{:X}\\", c as u32);
        }
    }
    out.push(quote);
}
