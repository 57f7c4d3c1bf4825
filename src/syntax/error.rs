//! What can be wrong with Prolog text.

use super::diagnostic::{Diagnostic, Location, SourceExcerpt};
use crate::term::Functor;

/// The cause of a syntax error.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum ErrorCause {
    #[error("expected an operator, a comma or the final dot before this")]
    OperatorExpected,
    #[error("\"at most\" is written =<")]
    AtMost,
    #[error("\"at least\" is written >=")]
    AtLeast,
    #[error("a clause may have only one `:-`; is a final dot missing before this?")]
    SecondNeck,
    #[error("symbols that touch are read as one name; put a space between them")]
    TouchingSymbols,
    #[error("a comment starts with %")]
    ForeignComment,
    #[error("\"not equal\" is written =\\= for numbers, and \\= for other terms")]
    Unequal,
    #[error("a final dot needs a space or a new line after it, and a name with a dot needs quotes")]
    InnerDot,
    #[error("`not` is no operator: write \\+ Goal, or not(Goal)")]
    BareNot,
    #[error("a word that starts with a capital or _ is a variable; as a name it needs quotes")]
    CapitalName,
    #[error("there must be no space between a name and its bracket")]
    SpaceBeforeBracket,
    #[error("a name that starts with a digit needs quotes")]
    DigitFirst,
    #[error("an operand is missing here")]
    OperandExpected,
    #[error("the operators' priorities clash; add brackets")]
    PriorityClash,
    #[error("unexpected `{0}`")]
    Unexpected(char),
    #[error("the clause ends too soon: a bracket is still open")]
    UnexpectedEnd,
    #[error("the text ends inside a clause, which is cut short or lacks its final dot")]
    EndOfFile,
    #[error("there is more text after the term")]
    TrailingText,
    #[error("this comment is never closed")]
    OpenComment,
    #[error("this quote is never closed")]
    OpenQuote,
    #[error("this quote is not closed on its line")]
    RunawayQuote,
    #[error("unknown escape sequence; write a backslash as `\\\\`")]
    BadEscape,
    #[error("illegal number, or one of over {} digits", super::number::MOST_DIGITS)]
    BadNumber,
    #[error("the character {0:?} may only stand inside quotes")]
    BadCharacter(char),
    #[error("the text is not UTF-8; name its encoding, as in --encoding latin1")]
    NotUtf8,
    #[error("a term may have at most {} arguments", Functor::MAX_ARITY)]
    TooManyArguments,
    #[error("a clause may be at most 4 GB long")]
    TooLong,
}

impl ErrorCause {
    /// Whether more text could complete the clause.
    pub fn is_incomplete(self) -> bool {
        matches!(self, ErrorCause::EndOfFile | ErrorCause::OpenComment | ErrorCause::OpenQuote)
    }
}

/// A problem, and its distance in bytes from the start of its clause.
#[derive(Clone, Copy, Debug)]
pub struct ClauseError {
    pub problem: ErrorCause,
    pub at: u32,
}

/// Text that is not a Prolog term.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{location}: syntax error: {problem}")]
pub struct SyntaxError {
    /// The cause.
    pub problem: ErrorCause,
    /// The place.
    pub location: Location,
    pub(super) excerpt: SourceExcerpt,
}

impl SyntaxError {
    /// The error as it is shown.
    pub fn diagnostic(self) -> Diagnostic {
        let message = format!("syntax error: {}", self.problem);
        let excerpt = Some(self.excerpt);
        Diagnostic { excerpt, ..Diagnostic::error(Some(self.location), message) }
    }
}
