//! Reading terms and lines, from streams and from text (ISO 8.14.1).

use std::io;

use super::OptionTerm;
use super::characters::with_stream;
use super::conversion::converted;
use super::stream::{Stream, StreamDevice};
use super::table::{self, OpenStream, StreamDirection, stream_term};
use crate::atom;
use crate::builtins::flags::{double_quotes, text_kind};
use crate::builtins::text::{any_text, optional_int, unify_text};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::{self, Location, Reader, SyntaxError, TextKind, WriteOptions};
use crate::term::{Atom, Cell, Heap, Stored};

pub(super) fn register(table: &mut Builtins) {
    let help = "read([+Stream,] -Term): Reads the next term, or end_of_file.";
    with_stream(table, "read", 1, help, |m, stream, args| {
        read_term(m, stream, &[args[0], Cell::NIL])
    });
    let help =
        "read_term([+Stream,] -Term, +Options): Takes variable_names, variables and singletons.";
    with_stream(table, "read_term", 2, help, read_term);
    table
        .pure("term_to_atom", 2, |m, args| term_to_text(m, args, TextKind::Atom))
        .help("term_to_atom(?Term, ?Atom): Reads the atom, or writes the term if it is unbound.");
    table.pure("term_string", 2, |m, args| term_to_text(m, args, TextKind::String)).help(
        "term_string(?Term, ?String): Reads the string, or writes the term if it is unbound.",
    );
    table
        .pure("read_term_from_atom", 3, |m, args| read_text(m, args[0], args[1], args[2]))
        .help("read_term_from_atom(+Text, -Term, +Options): As read_term/2, from a text.");
    table.effect("read_line_to_string", 2, |m, args| read_line_to(m, args, TextKind::String)).help(
        "read_line_to_string(+Stream, -String): The next line without its end, or end_of_file.",
    );
    table.effect("read_line_to_codes", 2, |m, args| read_line_to(m, args, TextKind::Codes)).help(
        "read_line_to_codes(+Stream, -Codes): The next line without its end, or end_of_file.",
    );
    table.effect("read_string", 3, read_string).help(
        "read_string(+Stream, ?Length, -String): That many characters, or all that are left.",
    );
}

pub(super) fn end_of_input() -> Cell {
    atom!("end_of_file").into()
}

/// A stream that is about to be read.
pub(super) fn source(
    m: &mut Machine,
    name: Option<Cell>,
    binary: bool,
) -> Result<OpenStream, Stop> {
    let found = table::select(m, name, StreamDirection::Input, Some(binary))?;
    let stream = found.stream.lock();
    if stream.past_end && stream.eof_action == "error" {
        let culprit = name.unwrap_or_else(|| stream_term(m.heap_mut(), found.id));
        return Err(Stop::permission_error("input", "past_end_of_stream", m.term(culprit)));
    }
    if matches!(stream.device, StreamDevice::Stdin(_)) {
        table::flush_user_output(m)?;
    }
    drop(stream);
    Ok(found)
}

/// What the options of `read_term/2` ask for.
struct ReadTermOptions {
    /// The name of each option that gives a result, and its argument.
    results: Vec<(&'static str, Cell)>,
    double_quotes: TextKind,
    /// Whether a syntax error raises an exception rather than failing.
    raises: bool,
}

impl ReadTermOptions {
    fn new(m: &Machine, options: Cell) -> Result<ReadTermOptions, Stop> {
        let double_quotes = double_quotes(m.program());
        let mut request = ReadTermOptions { results: Vec::new(), double_quotes, raises: true };
        for setting in OptionTerm::all(m.term(options), "read_option")? {
            match setting.name {
                "variables" | "variable_names" | "singletons" => {
                    request.results.push((setting.name, setting.value.cell()));
                }
                "double_quotes" => {
                    request.double_quotes =
                        text_kind(setting.value).ok_or_else(|| setting.invalid())?
                }
                "syntax_errors" => {
                    request.raises = setting.one_of(&["error", "fail", "quiet"])? == "error"
                }
                "module" => {}
                _ => return Err(setting.unknown()),
            }
        }
        Ok(request)
    }

    fn reader<'t>(&self, text: &'t [u8], file: Atom) -> Reader<'t> {
        let mut reader = Reader::new(text, file);
        reader.set_double_quotes(self.double_quotes);
        reader
    }

    fn answer(
        &self,
        m: &mut Machine,
        reader: &Reader,
        read: Result<Cell, SyntaxError>,
        target: Cell,
    ) -> Result<bool, Stop> {
        let term = match read {
            Ok(term) => term,
            Err(error) => return if self.raises { Err(syntax_error(&error)) } else { Ok(false) },
        };
        let mut pairs = vec![(target, term)];
        for &(name, wanted) in &self.results {
            pairs.push((wanted, result(name, reader, term, m.heap_mut())));
        }
        Ok(pairs.into_iter().all(|(wanted, found)| m.unify(wanted, found)))
    }
}

fn result(option: &str, reader: &Reader, term: Cell, heap: &mut Heap) -> Cell {
    let items: Vec<Cell> = if option == "variables" {
        crate::builtins::terms::variables(heap.term(term)).to_vec()
    } else {
        let named = reader.variables().filter(|(_, var)| var.singleton || option != "singletons");
        named
            .map(|(name, var)| heap.compound(Atom::EQUALS, &[Atom::new(name).into(), var.cell]))
            .collect()
    };
    heap.list(&items)
}

/// `error(Formal(Cause), file(File, Line, Column, _))`.
fn error_at(place: Location, formal: Atom, cause: Atom) -> Stop {
    Stop::throw(Stored::build(|heap| {
        let [line, column] = [place.line, place.column].map(|count| heap.int(count.into()));
        let place = [place.file.into(), line, column, heap.var()];
        let args = [heap.compound(formal, &[cause.into()]), heap.compound(atom!("file"), &place)];
        heap.compound(atom!("error"), &args)
    }))
}

fn syntax_error(error: &SyntaxError) -> Stop {
    error_at(error.location, atom!("syntax_error"), Atom::new(&error.problem.to_string()))
}

/// The error for a stream whose next bytes are not UTF-8.
pub(super) fn not_utf8(stream: &Stream) -> Stop {
    error_at(stream.location(), atom!("representation_error"), atom!("character"))
}

/// Reads `count` pending bytes, which must be UTF-8.
fn take_text(stream: &mut Stream, count: usize) -> Result<&str, Stop> {
    if let Err(error) = str::from_utf8(&stream.pending()[..count]) {
        stream.take(error.valid_up_to());
        let stop = not_utf8(stream);
        stream.take(count - error.valid_up_to());
        return Err(stop);
    }
    Ok(str::from_utf8(stream.take(count)).expect("it was just checked"))
}

/// Fetches until a whole clause is pending, and gives the length of its text.
fn fetch_clause(stream: &mut Stream) -> io::Result<usize> {
    let mut scanner = syntax::ClauseEnd::default();
    let pending = stream.fetch_until(|bytes| scanner.find(bytes).is_some())?;
    Ok(scanner.find(pending).unwrap_or(pending.len()))
}

fn read_term(m: &mut Machine, name: Option<Cell>, args: &[Cell]) -> Result<bool, Stop> {
    let found = source(m, name, false)?;
    let request = ReadTermOptions::new(m, args[1])?;
    let mut stream = found.stream.lock();
    let length = fetch_clause(&mut stream).map_err(|error| found.failed("read", error))?;
    let start = stream.location();
    let text = converted(m, stream.take(length));
    let mut reader = request.reader(&text, start.file);
    reader.start_at(start.line, start.column);
    let ops = m.program().ops().clone();
    let read = reader.read(m.heap_mut(), &ops);
    let at_end = read.is_none();
    let outcome = request.answer(m, &reader, read.unwrap_or(Ok(end_of_input())), args[0]);
    stream.past_end = at_end;
    outcome
}

fn read_text(m: &mut Machine, text: Cell, target: Cell, options: Cell) -> Result<bool, Stop> {
    let (text, request) = (any_text(m.term(text))?, ReadTermOptions::new(m, options)?);
    let text = converted(m, text.as_bytes());
    let (mut reader, ops) = (request.reader(&text, atom!("text")), m.program().ops().clone());
    let read = reader.read_only(m.heap_mut(), &ops);
    request.answer(m, &reader, read, target)
}

fn term_to_text(m: &mut Machine, args: &[Cell], kind: TextKind) -> Result<bool, Stop> {
    if m.term(args[1]).as_var().is_none() {
        return read_text(m, args[1], args[0], Cell::NIL);
    }
    let text = super::text_of(m, args[0], &WriteOptions::quoted());
    Ok(unify_text(m, args[1], kind, &text))
}

fn next_line(found: &OpenStream) -> Result<Option<String>, Stop> {
    let mut stream = found.stream.lock();
    let pending = stream.fetch_until(|bytes| bytes.contains(&b'\n'));
    let pending = pending.map_err(|error| found.failed("read", error))?;
    let length = memchr::memchr(b'\n', pending).map_or(pending.len(), |at| at + 1);
    Ok(take_text(&mut stream, length)?.lines().next().map(String::from))
}

fn read_line_to(m: &mut Machine, args: &[Cell], kind: TextKind) -> Result<bool, Stop> {
    Ok(match next_line(&source(m, Some(args[0]), false)?)? {
        Some(line) => unify_text(m, args[1], kind, &line),
        None => m.unify(args[1], end_of_input()),
    })
}

fn read_string(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let found = source(m, Some(args[0]), false)?;
    let wanted = optional_int(m.term(args[1]))?.map(|count| count.max(0) as usize);
    let end = |bytes: &[u8]| {
        let mut starts = (0..bytes.len()).filter(|&at| !matches!(bytes[at], 0x80..0xc0));
        starts.nth(wanted?)
    };
    let mut stream = found.stream.lock();
    let pending = stream.fetch_until(|bytes| end(bytes).is_some());
    let pending = pending.map_err(|error| found.failed("read", error))?;
    let length = end(pending).unwrap_or(pending.len());
    let text = take_text(&mut stream, length)?;
    let counted =
        wanted.is_some() || m.unify_with(args[1], |heap| heap.int(text.chars().count() as i64));
    Ok(counted && unify_text(m, args[2], TextKind::String, text))
}

/// The next line of standard input, without its end.
pub fn read_line(m: &mut Machine) -> Result<Option<String>, Stop> {
    next_line(&source(m, Some(atom!("user").into()), false)?)
}

/// The text of the next clause on standard input, and the line that it starts on.
pub fn read_query_text(m: &mut Machine) -> Result<(Vec<u8>, u32), Stop> {
    let found = source(m, Some(atom!("user").into()), false)?;
    let mut stream = found.stream.lock();
    let length = fetch_clause(&mut stream).map_err(|error| found.failed("read", error))?;
    let line = stream.location().line;
    Ok((stream.take(length).to_vec(), line))
}

/// Reads `request` from standard input if it comes next, on this line or the following one.
pub fn take_request(m: &mut Machine, request: u8) -> Result<bool, Stop> {
    let found = source(m, Some(atom!("user").into()), false)?;
    let mut stream = found.stream.lock();
    let next = |bytes: &[u8]| {
        let mut lines = 0;
        bytes.iter().position(|&byte| {
            lines += usize::from(byte == b'\n');
            lines > 1 || !byte.is_ascii_whitespace()
        })
    };
    let pending = stream.fetch_until(|bytes| next(bytes).is_some());
    let pending = pending.map_err(|error| found.failed("read", error))?;
    let at = next(pending).filter(|&at| pending[at] == request);
    Ok(at.map(|at| stream.take(at + 1)).is_some())
}
