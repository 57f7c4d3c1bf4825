//! One open stream: its device, its buffer and its position.

use std::fs::File;
use std::io::{self, BufRead, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::outputs::OutputFile;
use crate::atom;
use crate::engine::Interrupt;
use crate::syntax::Location;
use crate::term::Atom;

/// How far a stream has come.
#[derive(Clone, Copy, Default)]
pub struct StreamPosition {
    pub chars: usize,
    /// The number of lines that have ended.
    pub lines: usize,
    /// The characters since the last of them.
    pub column: usize,
    pub bytes: usize,
}

impl StreamPosition {
    pub fn advance(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len();
        let begins_char = |byte: &&u8| !matches!(byte, 0x80..0xc0);
        // Whole lines need only be counted, which is many times faster.
        let (lines, rest) = bytes.split_at(memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1));
        if !lines.is_empty() {
            self.chars += if lines.is_ascii() {
                lines.len()
            } else {
                lines.iter().filter(begins_char).count()
            };
            (self.lines, self.column) = (self.lines + memchr::memchr_iter(b'\n', lines).count(), 0);
        }
        for byte in rest.iter().filter(begins_char) {
            self.chars += 1;
            self.column = if *byte == b'\t' { self.column | 7 } else { self.column } + 1;
        }
    }
}

/// What a stream reads or writes.
pub enum StreamDevice {
    /// Standard input. Raising the interrupt ends a wait for a line.
    Stdin(Option<Interrupt>),
    Stdout,
    Stderr,
    /// One of those two, written in large blocks.
    Buffered(BufWriter<Box<dyn Write + Send>>),
    Reading(File),
    Writing(BufWriter<OutputFile>),
    /// The stream's own buffer.
    Memory,
}

/// Whether the process's buffer for standard input holds bytes, which `poll` cannot see.
static HAS_INPUT: AtomicBool = AtomicBool::new(false);

/// Appends a line of standard input, and gives its length.
fn read_line(interrupt: Option<&Interrupt>, buffer: &mut Vec<u8>) -> io::Result<usize> {
    let (mut input, start) = (io::stdin().lock(), buffer.len());
    loop {
        interrupt.filter(|_| !HAS_INPUT.load(Relaxed)).map_or(Ok(()), wait_for_input)?;
        let bytes = input.fill_buf()?;
        let end = memchr::memchr(b'\n', bytes).map(|at| at + 1);
        let count = end.unwrap_or(bytes.len());
        buffer.extend_from_slice(&bytes[..count]);
        HAS_INPUT.store(count < bytes.len(), Relaxed);
        input.consume(count);
        if end.is_some() || count == 0 || buffer.len() > Stream::MOST_PENDING {
            return Ok(buffer.len() - start);
        }
    }
}

#[cfg(not(unix))]
fn wait_for_input(_: &Interrupt) -> io::Result<()> {
    Ok(())
}

/// Waits until there is something to read. Reading would go on waiting after an interrupt.
#[cfg(unix)]
fn wait_for_input(interrupt: &Interrupt) -> io::Result<()> {
    use std::os::fd::AsFd;

    use nix::errno::Errno;
    use nix::poll::{PollFd, PollFlags, poll};

    const PATIENCE_MS: u8 = 50;
    let input = io::stdin();
    while let Ok(0) | Err(Errno::EINTR) =
        poll(&mut [PollFd::new(input.as_fd(), PollFlags::POLLIN)], PATIENCE_MS)
    {
        if interrupt.is_raised() {
            return Err(io::ErrorKind::Interrupted.into());
        }
    }
    Ok(())
}

/// A source or a sink of bytes, which are UTF-8 unless it is binary.
pub struct Stream {
    pub device: StreamDevice,
    /// `read`, `write` or `append`.
    pub mode: &'static str,
    pub file: Option<Atom>,
    pub binary: bool,
    /// `error`, `eof_code` or `reset`.
    pub eof_action: &'static str,
    pub position: StreamPosition,
    /// Whether the end of the input has been handed to a reader.
    pub past_end: bool,
    /// Whether a write has found that no one reads it any more.
    pub is_broken: bool,
    /// Input that has been fetched, or what was written to memory.
    pub buffer: Vec<u8>,
    /// How much of the buffer has been read.
    taken: usize,
}

impl Stream {
    const BLOCK: usize = 1 << 16;
    /// The most that is read at once, or written to memory.
    const MOST_PENDING: usize = 1 << 29;

    pub fn new(device: StreamDevice, mode: &'static str) -> Stream {
        let eof_action =
            if matches!(device, StreamDevice::Stdin(_)) { "reset" } else { "eof_code" };
        let (position, buffer) = Default::default();
        let (file, binary, past_end) = (None, false, false);
        Stream {
            device,
            mode,
            file,
            binary,
            eof_action,
            position,
            past_end,
            is_broken: false,
            buffer,
            taken: 0,
        }
    }

    pub fn is_input(&self) -> bool {
        self.mode == "read"
    }

    /// The place that reading has reached, for a message.
    pub fn location(&self) -> Location {
        let [line, column] = [self.position.lines, self.position.column].map(|n| n as u32 + 1);
        Location { file: self.file.unwrap_or(atom!("input")), line, column }
    }

    /// The input that has been fetched and not read.
    pub fn pending(&self) -> &[u8] {
        &self.buffer[self.taken..]
    }

    /// Fetches more input, and says whether there was any.
    ///
    /// Standard input gives a line, since more might never come. A file doubles what is pending,
    /// so that a reader which starts again after each fetch still takes linear time.
    pub fn fetch(&mut self) -> io::Result<bool> {
        self.buffer.drain(..std::mem::take(&mut self.taken));
        self.check_size()?;
        // A program may open a file only for its first line.
        let block = self.position.bytes.clamp(Self::BLOCK / 16, Self::BLOCK);
        let wanted = self.buffer.len().max(block);
        self.buffer.reserve(wanted);
        let count = match &mut self.device {
            StreamDevice::Stdin(interrupt) => read_line(interrupt.as_ref(), &mut self.buffer)?,
            StreamDevice::Reading(file) => {
                file.take(wanted as u64).read_to_end(&mut self.buffer)?
            }
            _ => 0,
        };
        Ok(count > 0)
    }

    fn check_size(&self) -> io::Result<()> {
        match self.buffer.len() < Self::MOST_PENDING {
            true => Ok(()),
            false => Err(io::Error::other(format!(
                "a text may be at most {} MB long",
                Self::MOST_PENDING >> 20
            ))),
        }
    }

    /// The pending input, once `enough` holds of it or there is no more.
    pub fn fetch_until(&mut self, mut enough: impl FnMut(&[u8]) -> bool) -> io::Result<&[u8]> {
        while !enough(self.pending()) && self.fetch()? {}
        Ok(self.pending())
    }

    /// Reads `count` pending bytes.
    pub fn take(&mut self, count: usize) -> &[u8] {
        let bytes = &self.buffer[self.taken..][..count];
        self.position.advance(bytes);
        self.taken += count;
        bytes
    }

    fn sink(&mut self, use_it: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let written = match &mut self.device {
            StreamDevice::Stdout => use_it(&mut io::stdout()),
            StreamDevice::Buffered(sink) => use_it(sink),
            StreamDevice::Stderr => use_it(&mut io::stderr()),
            StreamDevice::Writing(sink) => use_it(sink),
            StreamDevice::Memory => self.check_size().and_then(|()| use_it(&mut self.buffer)),
            StreamDevice::Stdin(_) | StreamDevice::Reading(_) => Ok(()),
        };
        written.inspect_err(|error| self.is_broken |= error.kind() == io::ErrorKind::BrokenPipe)
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.position.advance(bytes);
        self.sink(|sink| sink.write_all(bytes))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.sink(|sink| sink.flush())
    }

    pub fn can_reposition(&self) -> bool {
        matches!(self.device, StreamDevice::Reading(_) | StreamDevice::Writing(_))
            && self.mode != "append"
    }

    pub fn reposition(&mut self, position: StreamPosition) -> io::Result<()> {
        let place = SeekFrom::Start(position.bytes as u64);
        match &mut self.device {
            StreamDevice::Reading(file) => file.seek(place)?,
            StreamDevice::Writing(file) => file.seek(place)?,
            _ => return Err(io::ErrorKind::NotSeekable.into()),
        };
        self.buffer.clear();
        (self.position, self.taken, self.past_end) = (position, 0, false);
        Ok(())
    }
}
