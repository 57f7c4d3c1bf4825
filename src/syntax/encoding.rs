//! The encoding of a text file. It is UTF-8 unless the user names another; nothing is guessed.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::str::FromStr;

use encoding_rs::DecoderResult;

/// An encoding, named by a WHATWG label such as `latin1`, `windows-1250` or `utf-16`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Encoding {
        Encoding(encoding_rs::UTF_8)
    }
}

crate::options::parsed_from_str!(Encoding);

impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(label: &str) -> Result<Encoding, Self::Err> {
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
            .map(Encoding)
            .ok_or("expected an encoding such as utf-8, latin1, windows-1250, utf-16 or shift_jis")
    }
}

impl Encoding {
    /// A label that names it.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// A file's text as UTF-8. Bytes that are no text are an error.
    ///
    /// A file that is meant to be UTF-8 already is given as it is: its reader checks it, and
    /// skips a byte-order mark.
    pub fn read(self, path: &Path) -> io::Result<Vec<u8>> {
        self.decode(read_bytes(path)?)
    }

    /// The same for bytes that have been read.
    pub fn decode(self, bytes: Vec<u8>) -> io::Result<Vec<u8>> {
        if self == Encoding::default() {
            return Ok(bytes);
        }
        let mut decoder = self.0.new_decoder();
        let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        let mut text = String::with_capacity(room.ok_or(io::ErrorKind::OutOfMemory)?);
        match decoder.decode_to_string_without_replacement(&bytes, &mut text, true).0 {
            DecoderResult::InputEmpty => Ok(text.into()),
            _ => {
                let line = text.split(char::from(super::chars::line_end(text.as_bytes()))).count();
                let message = format!("line {line} is not {} text", decoder.encoding().name());
                Err(io::Error::new(io::ErrorKind::InvalidData, message))
            }
        }
    }
}

/// A file's bytes. A pipe or a device may have no end, so only so much of it is read.
fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    const MOST_STREAMED: u64 = 1 << 30;
    if path.is_file() {
        return std::fs::read(path);
    }
    let mut bytes = Vec::new();
    if File::open(path)?.take(MOST_STREAMED).read_to_end(&mut bytes)? as u64 == MOST_STREAMED {
        return Err(io::Error::other("a pipe or a device may give at most 1 GB"));
    }
    Ok(bytes)
}
