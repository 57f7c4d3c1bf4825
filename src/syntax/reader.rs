//! Reads a text clause by clause.

use std::collections::VecDeque;

use lalrpop_util::ParseError;

use super::builder::TermBuilder;
use super::diagnostic::SourceExcerpt;
use super::error::{ClauseError, ErrorCause, SyntaxError};
use super::facts::{FactRun, FactScanner};
use super::prolog::ClauseParser;
use super::resolver::RunItem;
use super::tokens::{NamedVariable, Token, Tokenizer};
use super::{Diagnostic, Location, Ops, TextKind, chars, hints, lexer};
use crate::atom;
use crate::term::{Atom, Cell, Heap, Stored};

/// Reads the clauses of a text, which need be UTF-8 only outside comments.
pub struct Reader<'t> {
    text: &'t [u8],
    scanner: Tokenizer<'t>,
    items: Vec<RunItem>,
    flat: FactScanner<'t>,
    /// Runs of facts that have been read ahead, in order.
    ahead: VecDeque<FactRun<'t>>,
    /// Where the last run that the caller did not accept ends. Its facts are read one by one.
    declined: usize,
    /// Where the last clause starts.
    start: usize,
    /// An offset and its place. Lines are counted only on demand, and onwards from here.
    counted: (usize, Location),
    /// The place of the text's first byte.
    origin: Location,
    line_end: u8,
}

impl<'t> Reader<'t> {
    /// A reader at the start of `text`, whose messages name `file`.
    pub fn new(text: &'t [u8], file: Atom) -> Reader<'t> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        // DOS editors end a file with Ctrl-Z.
        let text = text.strip_suffix(b"\x1a").unwrap_or(text);
        let mut scanner = Tokenizer::default();
        scanner.rest = text;
        let origin = Location { file, line: 1, column: 1 };
        let (items, flat, ahead) = Default::default();
        Reader {
            text,
            scanner,
            items,
            flat,
            ahead,
            declined: 0,
            start: 0,
            counted: (0, origin),
            origin,
            line_end: chars::line_end(text),
        }
    }

    /// Says where in its file the text starts.
    pub fn start_at(&mut self, line: u32, column: u32) {
        self.origin = Location { line, column, ..self.origin };
        self.counted = (0, self.origin);
    }

    /// Sets what text in double quotes reads as from now on.
    pub fn set_double_quotes(&mut self, kind: TextKind) {
        self.scanner.double_quotes = kind;
    }

    /// Chooses Progol's syntax, in which `:- Goal?` and `Goal?` are read as `?- Goal`.
    pub fn set_progol(&mut self, is_progol: bool) {
        self.scanner.is_progol = is_progol;
    }

    /// Builds the next clause on `heap`. After an error, reading goes on at the clause after it.
    pub fn read(&mut self, heap: &mut Heap, ops: &Ops) -> Option<Result<Cell, SyntaxError>> {
        self.scanner.rest = lexer::skip_layout(self.scanner.rest);
        (!self.scanner.rest.is_empty()).then(|| self.clause(heap, ops))
    }

    /// Builds the one term that is left in the text, with or without a final dot.
    pub fn read_only(&mut self, heap: &mut Heap, ops: &Ops) -> Result<Cell, SyntaxError> {
        self.scanner.dot_optional = true;
        let term = self.read(heap, ops);
        let term =
            term.unwrap_or_else(|| Err(self.error(ErrorCause::EndOfFile, self.text.len())))?;
        match lexer::skip_layout(self.scanner.rest) {
            [] => Ok(term),
            rest => Err(self.error(ErrorCause::TrailingText, self.offset(rest))),
        }
    }

    /// Lets all threads look for the runs that [`Reader::facts`] will give.
    pub fn read_ahead(&mut self) {
        self.ahead = FactRun::read_ahead(self.text).into();
    }

    /// Reads the run of flat facts that comes next, if there is one and `accept` holds of it.
    pub fn facts(&mut self, accept: impl FnOnce(&FactRun) -> bool) -> Option<FactRun<'t>> {
        let at = Some(self.offset(lexer::skip_layout(self.scanner.rest)))
            .filter(|&at| at >= self.declined)?;
        while self.ahead.pop_front_if(|run| run.start < at).is_some() {}
        let run = self.ahead.pop_front_if(|run| run.start == at);
        let limit = self.ahead.front().map_or(self.text.len(), |next| next.start);
        let run = run.or_else(|| FactRun::read(self.text, at, limit))?;
        if !accept(&run) {
            self.declined = run.end;
            return None;
        }
        self.scanner.rest = &self.text[run.end..];
        self.scanner.digit_name = self.scanner.digit_name.or(run.digit_name);
        Some(run)
    }

    /// Moves on by `count` bytes.
    pub fn skip(&mut self, count: usize) {
        self.scanner.rest = &self.scanner.rest[count..];
    }

    /// The named variables of the last clause, in order of first appearance.
    pub fn variables(&self) -> impl Iterator<Item = (&'t str, NamedVariable)> {
        let text = |name| str::from_utf8(name).expect("the lexer checked the text");
        self.scanner.variables.iter().map(move |(&name, &variable)| (text(name), variable))
    }

    /// Where the last clause starts.
    pub fn location(&mut self) -> Location {
        self.locate(self.start)
    }

    /// The one warning for the text read so far, if it has names such as `37_6`.
    pub fn warning(&mut self) -> Option<Diagnostic> {
        let from = self.scanner.digit_name?;
        let name = String::from_utf8_lossy(lexer::word(from).1);
        let message = format!("{name} and names like it are read as atoms, such as '{name}'");
        Some(Diagnostic::warning(Some(self.locate(self.offset(from))), message))
    }

    fn offset(&self, rest: &[u8]) -> usize {
        self.text.len() - rest.len()
    }

    fn clause(&mut self, heap: &mut Heap, ops: &Ops) -> Result<Cell, SyntaxError> {
        self.start = self.offset(self.scanner.rest);
        self.scanner.begin_clause();
        if let Some((rest, name)) = self.flat.fact(self.scanner.rest) {
            self.scanner.rest = rest;
            self.scanner.digit_name = self.scanner.digit_name.or(self.flat.digit_name);
            return Ok(heap.compound(name, &self.flat.args));
        }
        let builder = TermBuilder::new(heap, ops, &mut self.items);
        let tokens = std::iter::from_fn(|| self.scanner.next(&builder));
        let term =
            ClauseParser::new().parse(&builder, tokens).map_err(|error| self.recover(error))?;
        if !self.scanner.is_query {
            return Ok(term);
        }
        let goal = heap.term(term).matching(Atom::NECK).map_or(term, |[goal]| goal.cell());
        Ok(heap.compound(atom!("?-"), &[goal]))
    }

    #[cold]
    fn recover(&mut self, error: ParseError<u32, Token, ClauseError>) -> SyntaxError {
        let (problem, at) = match error {
            ParseError::User { error: ClauseError { problem, at } } => {
                let (before, after) = self.text[self.start..].split_at(at as usize);
                (hints::likely_cause(problem, before, after), at)
            }
            ParseError::UnrecognizedToken { token: (at, Token::End, _), .. } => {
                (if at == 0 { ErrorCause::Unexpected('.') } else { ErrorCause::UnexpectedEnd }, at)
            }
            ParseError::UnrecognizedToken { token: (at, ..), .. } => {
                (ErrorCause::Unexpected(self.text[self.start + at as usize] as char), at)
            }
            _ => (ErrorCause::EndOfFile, 0),
        };
        // A stray quote pairs with one on a later line. Blame it, and read those lines afresh.
        if let Some(quote) = self.scanner.long_quote.filter(|_| problem != ErrorCause::EndOfFile) {
            (self.scanner.rest, self.scanner.ended) = (&quote[1..], false);
            self.scanner.skip_clause();
            return self.error(ErrorCause::RunawayQuote, self.offset(quote));
        }
        self.scanner.skip_clause();
        self.error(problem, self.start + at as usize)
    }

    fn error(&mut self, problem: ErrorCause, offset: usize) -> SyntaxError {
        let excerpt = SourceExcerpt::new(self.text, offset);
        SyntaxError { problem, location: self.locate(offset), excerpt }
    }

    /// The place of a byte of the text. Asking in order takes linear time in all.
    pub fn locate(&mut self, offset: usize) -> Location {
        let (mut from, mut place) = self.counted;
        if offset < from {
            (from, place) = (0, self.origin);
        }
        let mut gap = &self.text[from..offset];
        if let Some(last) = memchr::memrchr(self.line_end, gap) {
            place.line += memchr::memchr_iter(self.line_end, gap).count() as u32;
            (place.column, gap) = (1, &gap[last + 1..]);
        }
        let starts_character = |byte: &&u8| !matches!(byte, 0x80..0xc0);
        place.column += gap.iter().filter(starts_character).count() as u32;
        self.counted = (offset, place);
        place
    }
}

/// Reads one term, with or without a final dot.
pub fn parse(text: &str, ops: &Ops) -> Result<Stored, SyntaxError> {
    let mut heap = Heap::default();
    let term = Reader::new(text.as_bytes(), atom!("text")).read_only(&mut heap, ops)?;
    Ok(Stored::new(heap.term(term)))
}
