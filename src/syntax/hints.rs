//! Guesses which common mistake caused an operator error.

use super::error::Problem;
use super::{chars, lexer};

/// The likely cause, from the clause's text before and after the place of the missing operator.
pub(super) fn missing_operator(before: &[u8], after: &[u8]) -> Problem {
    let trimmed = before.trim_ascii_end();
    let gap = &before[trimmed.len()..];
    let text = String::from_utf8_lossy(trimmed);
    let word = &text[text.trim_end_matches(chars::is_alphanumeric).len()..];
    let starts_word = !lexer::word(after).1.is_empty();
    match after {
        [b'<', b'=', b' ' | b'0'..=b'9' | b'A'..=b'Z', ..] => Problem::AtMost,
        [b'!', b'=', ..] | [b'<', b'>', ..] => Problem::Unequal,
        [b'.', ..] => Problem::InnerDot,
        _ if before.starts_with(b"//") || before.starts_with(b"# ") => Problem::ForeignComment,
        // The word on an earlier line may be a comment's.
        _ if gap.contains(&b'\n') => Problem::OperatorExpected,
        // These end a known operator, and start an operand.
        [b':' | b'=' | b'<' | b'>', b'#' | b'+' | b'-', next, ..]
            if !chars::is_symbol(*next as char) =>
        {
            Problem::TouchingSymbols
        }
        _ if word == "not" && !gap.is_empty() => Problem::BareNot,
        [b'(', ..] if gap.is_empty() && word.starts_with(chars::starts_variable) => {
            Problem::CapitalName
        }
        [b'(', ..] if word.starts_with(chars::starts_name) => Problem::SpaceBeforeBracket,
        _ if gap.is_empty() && starts_word && word.starts_with(|c: char| c.is_ascii_digit()) => {
            Problem::DigitFirst
        }
        _ => Problem::OperatorExpected,
    }
}

/// The likely cause, from the text that starts with an operator whose priority does not fit.
pub(super) fn clash(after: &[u8]) -> Problem {
    match after {
        [b':', b'-', ..] => Problem::SecondNeck,
        [b'=', b'>', ..] => Problem::AtLeast,
        _ => Problem::PriorityClash,
    }
}
