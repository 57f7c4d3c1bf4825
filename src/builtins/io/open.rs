//! Opening, closing, choosing and inspecting streams (ISO 8.11).

use std::fs::File;
use std::io::{self, BufWriter};

use super::confinement::entry_for;
use super::outputs::OutputFile;
use super::stream::{Stream, StreamDevice, StreamPosition};
use super::table::{self, OpenStream, StreamDirection, StreamTable, stream_id, stream_term};
use super::{OptionTerm, files};
use crate::atom;
use crate::builtins::text::{atomic_text, string_text};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::Encoding;
use crate::term::{Atom, Cell, Heap, Term};

pub(super) fn register(table: &mut Builtins) {
    table
        .effect("open", 3, |m, args| open(m, &[args[0], args[1], args[2], Cell::NIL]))
        .help("open(+File, +Mode, -Stream): Opens a file to read, write or append.");
    table
        .effect("open", 4, open)
        .help("open(+File, +Mode, -Stream, +Options): Takes type, encoding, alias and eof_action.");
    table
        .effect("open_string", 2, open_string)
        .help("open_string(+Text, -Stream): Reads from a text.");
    table
        .effect("close", 1, |m, args| close(m, &[args[0], Cell::NIL]))
        .help("close(+Stream): Closes it.");
    table.effect("close", 2, close).help("close(+Stream, +Options): force(true) ignores errors.");
    for (direction, word) in
        [(StreamDirection::Input, "input"), (StreamDirection::Output, "output")]
    {
        table
            .effect(&format!("current_{word}"), 1, move |m, args| current(m, args[0], direction))
            .help("current_input(?Stream), current_output(?Stream): The stream used by default.");
        table
            .effect(&format!("set_{word}"), 1, move |m, args| set_current(m, args[0], direction))
            .help("set_input(+Stream), set_output(+Stream): Sets the stream used by default.");
    }
    table
        .effect("stream_property", 2, stream_property)
        .help("stream_property(?Stream, ?Property): Mode, alias, file_name, position and others.");
    table
        .effect("set_stream_position", 2, set_stream_position)
        .help("set_stream_position(+Stream, +Position): Goes back to a position that it had.");
    table
        .effect("is_stream", 1, |m, args| Ok(table::named(m, args[0]).is_ok()))
        .help("is_stream(@Term): It names an open stream.");
    table.effect("set_stream", 2, set_stream).help("set_stream(+Stream, +Option): As in open/4.");
}

/// What the options of `open/4` ask for.
#[derive(Default)]
struct StreamOptions {
    binary: Option<bool>,
    encoding: Option<Encoding>,
    eof_action: Option<&'static str>,
    aliases: Vec<Atom>,
}

impl StreamOptions {
    fn read(list: Term<'_>) -> Result<StreamOptions, Stop> {
        let mut options = StreamOptions::default();
        for setting in OptionTerm::all(list, "stream_option")? {
            match setting.name {
                "type" => options.binary = Some(setting.one_of(&["text", "binary"])? == "binary"),
                "eof_action" => {
                    options.eof_action = Some(setting.one_of(&["error", "eof_code", "reset"])?)
                }
                "alias" => {
                    options.aliases.push(setting.value.as_atom().ok_or_else(|| setting.invalid())?)
                }
                "encoding" => {
                    options.encoding =
                        encoding_named(setting.value).ok_or_else(|| setting.invalid())?
                }
                "buffer" => _ = setting.one_of(&["full", "line", "false"])?,
                "reposition" | "bom" => _ = setting.flag()?,
                _ => return Err(setting.unknown()),
            }
        }
        Ok(options)
    }

    fn apply(self, m: &mut Machine, found: &OpenStream) {
        let mut stream = found.stream.lock();
        stream.binary = self.binary.unwrap_or(stream.binary);
        stream.eof_action = self.eof_action.unwrap_or(stream.eof_action);
        m.state::<StreamTable>()
            .aliases
            .extend(self.aliases.into_iter().map(|alias| (alias, found.id)));
    }
}

/// An encoding by its name in SWI-Prolog or its usual one. Some names leave the choice to us.
fn encoding_named(name: Term<'_>) -> Option<Option<Encoding>> {
    match name.as_atom()?.as_str() {
        "text" | "ascii" | "octet" => Some(None),
        "iso_latin_1" => "latin1".parse().ok().map(Some),
        name => name.parse().ok().map(Some),
    }
}

fn open(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let [source, mode, result, options] = [0, 1, 2, 3].map(|index| m.term(args[index]));
    if source.as_var().is_some() {
        return Err(Stop::instantiation_error());
    }
    let name = mode.as_atom().ok_or_else(|| Stop::expected("atom", mode))?.as_str();
    let options = StreamOptions::read(options)?;
    if result.as_var().is_none() {
        return Err(Stop::uninstantiation_error(result));
    }
    let file = atomic_text(source).map_err(|_| Stop::domain_error("source_sink", source))?;
    if name != "read" && options.encoding.is_some_and(|named| named != Encoding::default()) {
        return Err(Stop::domain_error("output_encoding", m.term(args[3])));
    }
    if !matches!(name, "read" | "write" | "append") {
        return Err(Stop::domain_error("io_mode", mode));
    }
    let (streams, heap) = m.state_and_heap::<StreamTable>();
    if let Some(&alias) = options.aliases.iter().find(|alias| streams.aliases.contains_key(*alias))
    {
        let option = heap.compound(atom!("alias"), &[alias.into()]);
        return Err(Stop::permission_error("open", "source_sink", heap.term(option)));
    }
    let mut stream = open_file(m, &file, name, &options)
        .map_err(|error| files::cannot_open(m.term(args[0]), &error))?;
    stream.file = Some(Atom::new(&file));
    Ok(adopt(m, stream, options, args[2]))
}

fn open_file(
    m: &mut Machine,
    file: &str,
    mode: &'static str,
    options: &StreamOptions,
) -> io::Result<Stream> {
    if mode != "read" {
        let path = super::writable_path(m, file)?;
        let file = OutputFile::open(&path, entry_for(m, &path), mode == "append")?;
        return Ok(Stream::new(StreamDevice::Writing(BufWriter::new(file)), mode));
    }
    let (path, binary) = (files::readable_path(m, file), options.binary == Some(true));
    let encoding = options.encoding.unwrap_or(*m.state());
    if !binary && encoding != Encoding::default() {
        let mut stream = Stream::new(StreamDevice::Memory, mode);
        stream.buffer = encoding.read(&path)?;
        return Ok(stream);
    }
    let mut stream = Stream::new(StreamDevice::Reading(File::open(path)?), mode);
    let mark = "\u{feff}".as_bytes();
    if stream.fetch()? && !binary && stream.pending().starts_with(mark) {
        stream.take(mark.len());
        stream.position = StreamPosition { bytes: mark.len(), ..StreamPosition::default() };
    }
    Ok(stream)
}

fn adopt(m: &mut Machine, stream: Stream, options: StreamOptions, result: Cell) -> bool {
    let id = m.state::<StreamTable>().add(stream);
    let found = table::numbered(m, id);
    options.apply(m, &found);
    m.unify_with(result, |heap| stream_term(heap, id))
}

fn open_string(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mut stream = Stream::new(StreamDevice::Memory, "read");
    stream.buffer = string_text(m.term(args[0]))?.into_owned().into();
    Ok(adopt(m, stream, StreamOptions::default(), args[1]))
}

fn set_stream(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (found, list) = (table::named(m, args[0])?, m.heap_mut().list(&args[1..]));
    StreamOptions::read(m.term(list))?.apply(m, &found);
    Ok(true)
}

fn close(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let mut force = false;
    for setting in OptionTerm::all(m.term(args[1]), "close_option")? {
        force =
            if setting.name == "force" { setting.flag()? } else { return Err(setting.unknown()) };
    }
    let found = table::named(m, args[0])?;
    m.state::<StreamTable>().remove(found.id);
    found.flush().or_else(|stop| if force { Ok(()) } else { Err(stop) }).map(|()| true)
}

fn current(m: &mut Machine, target: Cell, direction: StreamDirection) -> Result<bool, Stop> {
    let id = m.state::<StreamTable>().current[direction as usize];
    if m.term(target).as_var().is_some() {
        return Ok(m.unify_with(target, |heap| stream_term(heap, id)));
    }
    let found =
        table::named(m, target).map_err(|_| Stop::domain_error("stream", m.term(target)))?;
    Ok(found.id == id)
}

fn set_current(m: &mut Machine, name: Cell, direction: StreamDirection) -> Result<bool, Stop> {
    let id = table::select(m, Some(name), direction, None)?.id;
    m.state::<StreamTable>().current[direction as usize] = id;
    Ok(true)
}

fn properties(stream: &mut Stream, aliases: &[Atom], heap: &mut Heap) -> Vec<Cell> {
    let StreamPosition { chars, lines, column, bytes } = stream.position;
    let counts = [chars, lines + 1, column, bytes].map(|count| heap.int(count as i64));
    let position = heap.compound(atom!("$stream_position"), &counts);
    let word = |text: &str| Cell::from(Atom::new(text));
    let mut named = vec![
        ("mode", word(stream.mode)),
        ("position", position),
        ("eof_action", word(stream.eof_action)),
        ("reposition", word(&stream.can_reposition().to_string())),
        ("type", word(if stream.binary { "binary" } else { "text" })),
    ];
    named.extend(stream.file.map(|file| ("file_name", file.into())));
    named.extend(aliases.iter().map(|&alias| ("alias", alias.into())));
    if stream.is_input() {
        // Asking must not wait for a user to type.
        let waits = matches!(stream.device, StreamDevice::Stdin(_));
        let at_end =
            !waits && stream.fetch_until(|bytes| !bytes.is_empty()).is_ok_and(<[u8]>::is_empty);
        let end = match at_end {
            _ if stream.past_end => "past",
            true => "at",
            false => "not",
        };
        named.push(("end_of_stream", word(end)));
    }
    let direction = word(if stream.is_input() { "input" } else { "output" });
    let named = named.into_iter().map(|(name, value)| heap.compound(Atom::new(name), &[value]));
    [direction].into_iter().chain(named).collect()
}

fn stream_property(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    const KNOWN: &str =
        "input output mode position eof_action reposition type file_name alias end_of_stream";
    let (subject, property) = (m.term(args[0]), m.term(args[1]));
    let known = |name: Atom| KNOWN.split(' ').any(|known| known == name.as_str());
    if property.as_var().is_none()
        && !property.functor().is_some_and(|f| f.arity < 2 && known(f.name))
    {
        return Err(Stop::domain_error("stream_property", property));
    }
    let only = match (subject.as_var(), stream_id(subject)) {
        (Some(_), _) => None,
        (_, Some(id)) => Some(id),
        _ => Some(
            table::named(m, args[0]).map_err(|_| Stop::domain_error("stream", m.term(args[0])))?.id,
        ),
    };
    let (streams, heap) = m.state_and_heap::<StreamTable>();
    let mut answers = Vec::new();
    for (&id, stream) in streams.open.iter().filter(|(id, _)| only.is_none_or(|only| only == **id))
    {
        let aliases: Vec<Atom> =
            streams.aliases.iter().filter(|a| *a.1 == id).map(|a| *a.0).collect();
        let name = if only.is_some() { args[0] } else { stream_term(heap, id) };
        let properties = properties(&mut stream.lock(), &aliases, heap);
        answers.extend(properties.into_iter().map(|property| [name, property]));
    }
    m.unify_rows(args, &answers)
}

fn position(term: Term<'_>) -> Option<StreamPosition> {
    let count = |term: Term<'_>| usize::try_from(term.as_int()?).ok();
    let [chars, line, column, bytes] = term.matching(atom!("$stream_position"))?.map(count);
    Some(StreamPosition {
        chars: chars?,
        lines: line?.checked_sub(1)?,
        column: column?,
        bytes: bytes?,
    })
}

fn set_stream_position(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let found = table::named(m, args[0])?;
    let term = m.term(args[1]);
    if term.as_var().is_some() {
        return Err(Stop::instantiation_error());
    }
    let position = position(term).ok_or_else(|| Stop::domain_error("stream_position", term))?;
    let mut stream = found.stream.lock();
    if !stream.can_reposition() {
        return Err(Stop::permission_error("reposition", "stream", m.term(args[0])));
    }
    stream.reposition(position).map(|()| true).map_err(|error| found.failed("seek", error))
}
