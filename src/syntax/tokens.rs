//! Turns the lexemes of one clause into tokens that carry terms.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::builder::TermBuilder;
use super::error::{ClauseError, ErrorCause};
use super::lexer::{self, Lexeme};
use super::{Fixity, TextKind, intern, number, progol, quoted};
use crate::term::{Cell, Heap};

/// What the grammar reads.
#[derive(Clone, Copy, Debug)]
pub enum Token {
    /// A number, a variable or a string.
    Operand(Cell),
    /// An atom, which may be an operator.
    Name(Cell),
    /// An atom and the bracket that opens its arguments.
    Functor(Cell),
    Open,
    Close,
    OpenList,
    CloseList,
    OpenCurly,
    CloseCurly,
    Comma,
    Bar,
    End,
}

/// A named variable of a clause.
#[derive(Clone, Copy, Debug)]
pub struct NamedVariable {
    /// The variable on the clause's heap.
    pub cell: Cell,
    /// Whether it appears just once.
    pub singleton: bool,
}

/// What may come next. It tells `a-1` from `-1`, and `a-(b,c)` from `-(b,c)`.
#[derive(Clone, Copy, Default)]
enum ExpectedToken {
    #[default]
    Operand,
    Operator,
    /// An operand if this name is a prefix operator. Few names need the look-up.
    AfterOperandName(Cell),
    /// An operand if this name is an infix operator.
    AfterOperatorName(Cell),
}

/// The reader's place in the text, and what it has seen of the current clause.
#[derive(Default)]
pub(super) struct Tokenizer<'t> {
    pub(super) rest: &'t [u8],
    pub(super) double_quotes: TextKind,
    /// Whether the end of the text may stand for a final dot.
    pub(super) dot_optional: bool,
    /// Whether clauses end as in Progol, and whether this one has ended with `?`.
    pub(super) is_progol: bool,
    pub(super) is_query: bool,
    pub(super) variables: IndexMap<&'t [u8], NamedVariable, RandomState>,
    /// The text from the first name such as `37_6` onwards.
    pub(super) digit_name: Option<&'t [u8]>,
    /// The text from this clause's first quote that spans lines onwards.
    pub(super) long_quote: Option<&'t [u8]>,
    /// Whether the clause's final dot has been read.
    pub(super) ended: bool,
    /// The length of `rest` where the clause starts.
    start: usize,
    expect: ExpectedToken,
}

impl<'t> Tokenizer<'t> {
    pub(super) fn begin_clause(&mut self) {
        if !self.variables.is_empty() {
            self.variables.clear();
        }
        (self.start, self.expect) = (self.rest.len(), ExpectedToken::Operand);
        (self.ended, self.is_query, self.long_quote) = (false, false, None);
    }

    /// The next token as LALRPOP takes it, with its offset in the clause as both start and end.
    #[inline]
    pub(super) fn next(
        &mut self,
        builder: &TermBuilder,
    ) -> Option<Result<(u32, Token, u32), ClauseError>> {
        if self.ended {
            return None;
        }
        self.rest = lexer::skip_layout(self.rest);
        let Ok(at) = u32::try_from(self.start - self.rest.len()) else {
            return Some(Err(ClauseError { problem: ErrorCause::TooLong, at: 0 }));
        };
        Some(match self.token(builder) {
            Ok(token) => Ok((at, token, at)),
            Err(problem @ ErrorCause::EndOfFile) => Err(ClauseError { problem, at: 0 }),
            Err(problem) => Err(ClauseError { problem, at }),
        })
    }

    #[inline]
    fn token(&mut self, builder: &TermBuilder) -> Result<Token, ErrorCause> {
        let input = self.rest;
        let operand = match self.lexeme() {
            Lexeme::Punctuation(token) => return Ok(self.punctuation(token)),
            Lexeme::Name(b"-") if self.at_digit() && self.expects_operand(builder) => {
                let number;
                (self.rest, number) = number::literal(self.rest);
                number.ok_or(ErrorCause::BadNumber)?.build(true, &mut builder.heap())
            }
            Lexeme::Name(text) => return Ok(self.name(intern(text), builder)),
            Lexeme::Number(number) => number.build(false, &mut builder.heap()),
            Lexeme::Variable(name) => self.variable(name, &mut builder.heap()),
            Lexeme::DigitName(text) => {
                self.digit_name.get_or_insert(input);
                intern(text)
            }
            Lexeme::Quoted(quote, body) => {
                if body.contains(&b'\n') {
                    self.long_quote.get_or_insert(input);
                }
                let text = quoted::unescape(body, quote)?;
                match quote {
                    b'\'' => return Ok(self.name(intern(text.as_bytes()), builder)),
                    b'"' => self.double_quotes.build(&text, &mut builder.heap()),
                    _ => TextKind::Codes.build(&text, &mut builder.heap()),
                }
            }
            Lexeme::Illegal(ErrorCause::EndOfFile) if self.dot_optional => {
                return Ok(self.punctuation(Token::End));
            }
            Lexeme::Illegal(problem) => return Err(problem),
        };
        self.expect = ExpectedToken::Operator;
        Ok(Token::Operand(operand))
    }

    #[inline]
    fn lexeme(&mut self) -> Lexeme<'t> {
        let lexeme;
        (self.rest, lexeme) = lexer::lexeme(self.rest);
        match lexeme {
            Lexeme::Name(name) if self.is_progol && progol::ends_clause(name, self.rest) => {
                self.is_query = name == b"?";
                Lexeme::Punctuation(Token::End)
            }
            lexeme => lexeme,
        }
    }

    fn at_digit(&self) -> bool {
        self.rest.first().is_some_and(u8::is_ascii_digit)
    }

    #[inline]
    fn punctuation(&mut self, token: Token) -> Token {
        let closes = matches!(token, Token::Close | Token::CloseList | Token::CloseCurly);
        self.expect = if closes { ExpectedToken::Operator } else { ExpectedToken::Operand };
        self.ended = matches!(token, Token::End);
        token
    }

    #[inline]
    fn expects_operand(&self, builder: &TermBuilder) -> bool {
        let (name, fixity) = match self.expect {
            ExpectedToken::Operand => return true,
            ExpectedToken::Operator => return false,
            ExpectedToken::AfterOperandName(name) => (name, Fixity::Prefix),
            ExpectedToken::AfterOperatorName(name) => (name, Fixity::Infix),
        };
        name.as_atom().is_some_and(|name| builder.ops.get(name, fixity).is_some())
    }

    #[inline]
    fn name(&mut self, name: Cell, builder: &TermBuilder) -> Token {
        if !self.expects_operand(builder) {
            self.expect = ExpectedToken::AfterOperatorName(name);
        } else if let [b'(', rest @ ..] = self.rest {
            (self.rest, self.expect) = (rest, ExpectedToken::Operand);
            return Token::Functor(name);
        } else {
            self.expect = ExpectedToken::AfterOperandName(name);
        }
        Token::Name(name)
    }

    fn variable(&mut self, name: &'t [u8], heap: &mut Heap) -> Cell {
        if name == b"_" {
            return heap.var();
        }
        let known = self.variables.entry(name).and_modify(|variable| variable.singleton = false);
        known.or_insert_with(|| NamedVariable { cell: heap.var(), singleton: true }).cell
    }

    /// Moves past the final dot of a clause that cannot be read.
    pub(super) fn skip_clause(&mut self) {
        while !self.ended && !self.rest.is_empty() {
            self.rest = lexer::skip_layout(self.rest);
            self.ended = matches!(self.lexeme(), Lexeme::Punctuation(Token::End));
        }
    }
}
