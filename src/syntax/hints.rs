//! Guesses which common mistake caused an operator error.

use super::error::ErrorCause;
use super::{chars, lexer};

/// A more exact cause for an error, from the clause's text before and after its place.
pub(super) fn likely_cause(cause: ErrorCause, before: &[u8], after: &[u8]) -> ErrorCause {
    match (cause, after) {
        (ErrorCause::OperatorExpected, _) => missing_operator(before, after),
        (ErrorCause::PriorityClash, [b':', b'-', ..]) => ErrorCause::SecondNeck,
        (ErrorCause::PriorityClash, [b'=', b'>', ..]) => ErrorCause::AtLeast,
        _ => cause,
    }
}

fn missing_operator(before: &[u8], after: &[u8]) -> ErrorCause {
    let trimmed = before.trim_ascii_end();
    let gap = &before[trimmed.len()..];
    let text = String::from_utf8_lossy(trimmed);
    let word = &text[text.trim_end_matches(chars::is_alphanumeric).len()..];
    let starts_word = !lexer::word(after).1.is_empty();
    match after {
        [b'<', b'=', b' ' | b'0'..=b'9' | b'A'..=b'Z', ..] => ErrorCause::AtMost,
        [b'!', b'=', ..] | [b'<', b'>', ..] => ErrorCause::Unequal,
        [b'.', ..] => ErrorCause::InnerDot,
        _ if before.starts_with(b"//") || before.starts_with(b"# ") => ErrorCause::ForeignComment,
        // The word on an earlier line may be a comment's.
        _ if gap.contains(&b'\n') => ErrorCause::OperatorExpected,
        // These end a known operator, and start an operand.
        [b':' | b'=' | b'<' | b'>', b'#' | b'+' | b'-', next, ..]
            if !chars::is_symbol(*next as char) =>
        {
            ErrorCause::TouchingSymbols
        }
        _ if word == "not" && !gap.is_empty() => ErrorCause::BareNot,
        [b'(', ..] if gap.is_empty() && word.starts_with(chars::starts_variable) => {
            ErrorCause::CapitalName
        }
        [b'(', ..] if word.starts_with(chars::starts_name) => ErrorCause::SpaceBeforeBracket,
        _ if gap.is_empty() && starts_word && word.starts_with(|c: char| c.is_ascii_digit()) => {
            ErrorCause::DigitFirst
        }
        _ => ErrorCause::OperatorExpected,
    }
}
