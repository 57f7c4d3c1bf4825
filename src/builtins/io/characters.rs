//! Reading and writing characters and bytes (ISO 8.12 and 8.13).

use super::read::{end_of_input, not_utf8, source};
use super::table::{self, StreamDirection};
use crate::atom;
use crate::builtins::text::{character, code};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::{char_atom, chars};
use crate::term::{Cell, Term};

/// What one step of a stream is, as a term.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StreamUnit {
    Char,
    Code,
    Byte,
}

/// Registers `name` with and without a stream before its `arity` arguments.
pub(super) fn with_stream(
    table: &mut Builtins,
    name: &str,
    arity: usize,
    help: &'static str,
    body: impl Fn(&mut Machine, Option<Cell>, &[Cell]) -> Result<bool, Stop>
    + Copy
    + Send
    + Sync
    + 'static,
) {
    table.effect(name, arity, move |m, args| body(m, None, args)).help(help);
    table.effect(name, arity + 1, move |m, args| body(m, Some(args[0]), &args[1..])).help(help);
}

pub(super) fn register(table: &mut Builtins) {
    for (word, unit) in
        [("char", StreamUnit::Char), ("code", StreamUnit::Code), ("byte", StreamUnit::Byte)]
    {
        let help =
            "get_char([+Stream,] ?Char), get_code, get_byte: Reads one, or end_of_file or -1.";
        with_stream(table, &format!("get_{word}"), 1, help, move |m, s, args| {
            get(m, s, args[0], unit, true)
        });
        let help = "peek_char([+Stream,] ?Char), peek_code, peek_byte: The next one, left unread.";
        with_stream(table, &format!("peek_{word}"), 1, help, move |m, s, args| {
            get(m, s, args[0], unit, false)
        });
        let help = "put_char([+Stream,] +Char), put_code, put_byte: Writes one.";
        with_stream(table, &format!("put_{word}"), 1, help, move |m, s, args| {
            put(m, s, args[0], unit)
        });
    }
    with_stream(table, "nl", 0, "nl([+Stream]): Ends the line.", |m, stream, _| {
        table::select(m, stream, StreamDirection::Output, Some(false))?.write(m, b"\n")
    });
    with_stream(table, "tab", 1, "tab([+Stream,] +Count): Writes that many spaces.", tab);
    let help = "flush_output([+Stream]): Writes what is buffered.";
    with_stream(table, "flush_output", 0, help, |m, stream, _| {
        table::select(m, stream, StreamDirection::Output, None)?.flush().map(|()| true)
    });
    let help = "at_end_of_stream([+Stream]): No input is left.";
    with_stream(table, "at_end_of_stream", 0, help, |m, stream, _| {
        let found = table::select(m, stream, StreamDirection::Input, None)?;
        let at_end =
            found.stream.lock().fetch_until(|bytes| !bytes.is_empty()).map(<[u8]>::is_empty);
        at_end.map_err(|error| found.failed("read", error))
    });
}

fn byte(term: Term<'_>) -> Option<u8> {
    term.as_int().and_then(|value| value.try_into().ok())
}

fn check_target(term: Term<'_>, unit: StreamUnit) -> Result<(), Stop> {
    match unit {
        _ if term.as_var().is_some() => Ok(()),
        StreamUnit::Char
            if term.as_atom() == Some(atom!("end_of_file")) || character(term).is_ok() =>
        {
            Ok(())
        }
        StreamUnit::Char => Err(Stop::type_error("in_character", term)),
        _ if term.as_int() == Some(-1) => Ok(()),
        StreamUnit::Code if term.as_int().is_none() => Err(Stop::type_error("integer", term)),
        StreamUnit::Code => {
            code(term).map(drop).map_err(|_| Stop::representation_error("in_character_code"))
        }
        StreamUnit::Byte => byte(term).map(drop).ok_or_else(|| Stop::type_error("in_byte", term)),
    }
}

fn get(
    m: &mut Machine,
    name: Option<Cell>,
    target: Cell,
    unit: StreamUnit,
    take: bool,
) -> Result<bool, Stop> {
    check_target(m.term(target), unit)?;
    let found = source(m, name, unit == StreamUnit::Byte)?;
    let mut stream = found.stream.lock();
    let next = |bytes: &[u8]| match bytes.first() {
        Some(&byte) if unit == StreamUnit::Byte || byte.is_ascii() => Some((byte as char, 1)),
        _ => chars::first(bytes).map(|c| (c, c.len_utf8())),
    };
    let pending = stream.fetch_until(|bytes| bytes.len() >= 4 || next(bytes).is_some());
    let pending = pending.map_err(|error| found.failed("read", error))?;
    let value = match next(pending) {
        Some((c, width)) => {
            stream.take(if take { width } else { 0 });
            if unit == StreamUnit::Char { char_atom(c) } else { m.heap_mut().int(c as i64) }
        }
        None if pending.is_empty() => {
            stream.past_end = take;
            if unit == StreamUnit::Char { end_of_input() } else { m.heap_mut().int(-1) }
        }
        None => {
            let error = not_utf8(&stream);
            stream.take(take.into());
            return Err(error);
        }
    };
    Ok(m.unify(target, value))
}

fn put(m: &mut Machine, name: Option<Cell>, value: Cell, unit: StreamUnit) -> Result<bool, Stop> {
    let found = table::select(m, name, StreamDirection::Output, Some(unit == StreamUnit::Byte))?;
    let term = m.term(value);
    let c = match unit {
        StreamUnit::Char => character(term)?,
        StreamUnit::Code => code(term)?,
        StreamUnit::Byte => {
            let byte = byte(term).ok_or_else(|| Stop::expected("byte", term))?;
            return found.write(m, &[byte]);
        }
    };
    found.write(m, c.encode_utf8(&mut [0; 4]).as_bytes())
}

fn tab(m: &mut Machine, name: Option<Cell>, args: &[Cell]) -> Result<bool, Stop> {
    let found = table::select(m, name, StreamDirection::Output, Some(false))?;
    let count = m.evaluate(args[0])?.put(m.heap_mut());
    let count = m.term(count).as_int().ok_or_else(|| Stop::type_error("integer", m.term(count)))?;
    let count = count.max(0) as usize;
    m.make_room(count)?;
    found.write(m, &b" ".repeat(count))
}
