//! A machine's open streams. A forked machine shares those that were open.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;

use super::stream::{Stream, StreamDevice};
use crate::atom;
use crate::engine::{Machine, Stop};
use crate::term::{Atom, Cell, Heap, Term};

pub type SharedStream = Arc<Mutex<Stream>>;

/// The names of the standard streams, which have the first numbers.
pub const STANDARD: [&str; 3] = ["user_input", "user_output", "user_error"];
const USER_INPUT: i64 = 0;
const USER_OUTPUT: i64 = 1;
const USER_ERROR: i64 = 2;

#[derive(Clone)]
pub struct StreamTable {
    pub open: IndexMap<i64, SharedStream, foldhash::fast::RandomState>,
    pub aliases: IndexMap<Atom, i64, foldhash::fast::RandomState>,
    /// The current input and output.
    pub current: [i64; 2],
    next: i64,
}

impl Default for StreamTable {
    fn default() -> StreamTable {
        let (open, aliases) = Default::default();
        let mut streams =
            StreamTable { open, aliases, current: [USER_INPUT, USER_OUTPUT], next: 0 };
        let devices = [
            (StreamDevice::Stdin(None), "read"),
            (StreamDevice::Stdout, "append"),
            (StreamDevice::Stderr, "append"),
        ];
        for (name, (device, mode)) in STANDARD.into_iter().zip(devices) {
            let id = streams.add(Stream::new(device, mode));
            streams.aliases.insert(Atom::new(name), id);
        }
        streams
    }
}

impl StreamTable {
    pub fn add(&mut self, stream: Stream) -> i64 {
        self.open.insert(self.next, Arc::new(Mutex::new(stream)));
        self.next += 1;
        self.next - 1
    }

    /// Forgets a stream, unless it is a standard one.
    pub fn remove(&mut self, id: i64) {
        if id > USER_ERROR {
            self.open.shift_remove(&id);
            self.aliases.retain(|_, named| *named != id);
            for (standard, current) in (0..).zip(&mut self.current) {
                *current = if *current == id { standard } else { *current };
            }
        }
    }
}

/// Which way a stream goes. It indexes [`StreamTable::current`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StreamDirection {
    Input,
    Output,
}

/// An open stream and its number.
pub struct OpenStream {
    pub id: i64,
    pub stream: SharedStream,
}

pub fn stream_term(heap: &mut Heap, id: i64) -> Cell {
    let id = heap.int(id);
    heap.compound(atom!("$stream"), &[id])
}

pub fn stream_id(term: Term<'_>) -> Option<i64> {
    term.matching(atom!("$stream")).and_then(|[id]| id.as_int())
}

pub fn numbered(m: &mut Machine, id: i64) -> OpenStream {
    OpenStream { id, stream: Arc::clone(&m.state::<StreamTable>().open[&id]) }
}

/// The stream that a term or an alias names.
pub fn named(m: &mut Machine, name: Cell) -> Result<OpenStream, Stop> {
    let (streams, heap) = m.state_and_heap::<StreamTable>();
    let term = heap.term(name);
    let id = match term.as_atom() {
        Some(alias) => streams.aliases.get(&alias).copied(),
        None if term.as_var().is_some() => return Err(Stop::instantiation_error()),
        None => Some(stream_id(term).ok_or_else(|| Stop::domain_error("stream_or_alias", term))?),
    };
    let found =
        id.and_then(|id| Some(OpenStream { id, stream: Arc::clone(streams.open.get(&id)?) }));
    found.ok_or_else(|| Stop::existence_error("stream", term))
}

/// The stream named, or else the current one, checked for its direction and perhaps its type.
pub fn select(
    m: &mut Machine,
    name: Option<Cell>,
    direction: StreamDirection,
    binary: Option<bool>,
) -> Result<OpenStream, Stop> {
    let current = m.state::<StreamTable>().current[direction as usize];
    let found = match name {
        Some(name) if m.term(name).as_atom() == Some(atom!("user")) => {
            numbered(m, direction as i64)
        }
        Some(name) => named(m, name)?,
        None => numbered(m, current),
    };
    let stream = found.stream.lock();
    let kind = match binary {
        _ if stream.is_input() != (direction == StreamDirection::Input) => "stream",
        Some(false) if stream.binary => "binary_stream",
        Some(true) if !stream.binary => "text_stream",
        _ => {
            drop(stream);
            return Ok(found);
        }
    };
    let culprit = name.unwrap_or_else(|| stream_term(m.heap_mut(), found.id));
    Err(Stop::permission_error(["input", "output"][direction as usize], kind, m.term(culprit)))
}

impl OpenStream {
    /// The stop for a failed read or write. When no one reads our output, we end quietly.
    pub fn failed(&self, action: &str, error: io::Error) -> Stop {
        if error.kind() == io::ErrorKind::Interrupted {
            return Stop::Interrupted;
        }
        if error.kind() == io::ErrorKind::BrokenPipe && self.id <= USER_ERROR {
            return Stop::Halt(0);
        }
        Stop::error(|heap| {
            let stream = stream_term(heap, self.id);
            let args = [Atom::new(action).into(), stream, heap.string(&error.to_string())];
            heap.compound(atom!("io_error"), &args)
        })
    }

    pub fn flush(&self) -> Result<(), Stop> {
        self.stream.lock().flush().map_err(|error| self.failed("write", error))
    }

    pub fn write(&self, m: &mut Machine, bytes: &[u8]) -> Result<bool, Stop> {
        // A full disk under standard output must not silence the message that says so.
        if self.id == USER_ERROR
            && let Err(stop @ Stop::Halt(_)) = flush_user_output(m)
        {
            return Err(stop);
        }
        self.stream.lock().write(bytes).map(|()| true).map_err(|error| self.failed("write", error))
    }
}

/// Keeps standard output in step with a prompt or a message.
pub fn flush_user_output(m: &mut Machine) -> Result<(), Stop> {
    numbered(m, USER_OUTPUT).flush()
}

/// Writes to the current output.
pub fn write_output(m: &mut Machine, text: &str) -> Result<(), Stop> {
    select(m, None, StreamDirection::Output, None)?.write(m, text.as_bytes()).map(drop)
}

/// Writes to standard error, after whatever was written to standard output.
pub fn write_error(m: &mut Machine, text: &str) -> Result<(), Stop> {
    numbered(m, USER_ERROR).write(m, text.as_bytes()).map(drop)
}

/// Writes to standard output, whatever the current output is.
pub fn write_user_output(m: &mut Machine, text: &str) -> Result<(), Stop> {
    numbered(m, USER_OUTPUT).write(m, text.as_bytes()).map(drop)
}

/// Ends the line on standard output, if one has been started.
pub fn fresh_line(m: &mut Machine) -> Result<(), Stop> {
    let started = numbered(m, USER_OUTPUT).stream.lock().position.column > 0;
    write_user_output(m, if started { "\n" } else { "" })
}

/// Flushes every open stream. A program that skips destructors calls this before it exits.
pub fn flush_output(m: &mut Machine) -> Result<(), Stop> {
    let ids: Vec<i64> = m.state::<StreamTable>().open.keys().rev().copied().collect();
    ids.into_iter().map(|id| numbered(m, id).flush()).fold(Ok(()), Result::and)
}

/// Whether standard output or error has been found closed, which halts the machine.
pub fn is_output_closed(m: &mut Machine) -> bool {
    [USER_OUTPUT, USER_ERROR].into_iter().any(|id| numbered(m, id).stream.lock().is_broken)
}

/// Makes `user_output` go to standard error, in large blocks unless that is a terminal.
pub fn send_output_to_stderr(m: &mut Machine) {
    let device = buffered(io::stderr()).unwrap_or(StreamDevice::Stderr);
    numbered(m, USER_OUTPUT).stream.lock().device = device;
}

/// Writes `user_output` in large blocks rather than lines, unless it is a terminal.
pub fn buffer_output(m: &mut Machine) {
    let device = buffered(io::stdout()).unwrap_or(StreamDevice::Stdout);
    numbered(m, USER_OUTPUT).stream.lock().device = device;
}

fn buffered(sink: impl Write + IsTerminal + Send + 'static) -> Option<StreamDevice> {
    let is_watched = sink.is_terminal();
    (!is_watched).then(|| StreamDevice::Buffered(BufWriter::with_capacity(1 << 16, Box::new(sink))))
}

/// Lets the machine's interrupt end a wait for standard input.
pub fn watch_input(m: &mut Machine) {
    let interrupt = Some(m.interrupt().clone());
    numbered(m, USER_INPUT).stream.lock().device = StreamDevice::Stdin(interrupt);
}

/// Runs `work`, and gives what it wrote to the current output instead of writing it.
pub fn capture_output<R>(m: &mut Machine, work: impl FnOnce(&mut Machine) -> R) -> (R, String) {
    let streams = m.state::<StreamTable>();
    let id = streams.add(Stream::new(StreamDevice::Memory, "write"));
    let outer = std::mem::replace(&mut streams.current[StreamDirection::Output as usize], id);
    let memory = numbered(m, id).stream;
    let result = work(m);
    let streams = m.state::<StreamTable>();
    streams.remove(id);
    if streams.open.contains_key(&outer) {
        streams.current[StreamDirection::Output as usize] = outer;
    }
    (result, String::from_utf8_lossy(&memory.lock().buffer).into_owned())
}
