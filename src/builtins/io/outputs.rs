//! The list, beside a task, of the files that it wrote, each with a checksum of its contents.
//!
//! A line is the checksum, room for a second one, and the file's name in quotes. Lines never move.
//! Every write holds the list's lock, and first notes in that room the checksum that it will lead
//! to. So the list is true of the file whenever a run is killed, and however runs interleave.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;

/// The name of the list, which confined code may not write in any folder.
pub const LIST: &str = "hornbeam-outputs.txt";
const HEADING: &str = "# Files that a task wrote, and may replace while they have these checksums.";
/// The digits of a checksum, and the bytes of a line before the blank before its name.
const DIGITS: usize = 16;
const WIDTH: usize = 2 * DIGITS + 1;
/// A kill can cut a write short where a page of memory ends, so no write crosses one.
const PAGE: u64 = 4096;

pub const NOT_ITS_OWN: &str = "change a file that no task wrote, or that was edited since";

/// The error for what confined code may not do.
pub fn refusal(deed: &str) -> io::Error {
    let message = format!("a task may not {deed}, except with --allow-writes");
    io::Error::new(io::ErrorKind::PermissionDenied, message)
}

/// The sum of some bytes, each times the SplitMix64 hash of its place in the file.
///
/// Being a sum, it follows a write anywhere in a file without reading the rest.
fn checksum(start: u64, bytes: &[u8]) -> u64 {
    let term = |(place, &byte): (u64, &u8)| {
        let hash = place.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (hash ^ (hash >> 31)).wrapping_mul(byte.into())
    };
    (start + 1..).zip(bytes).map(term).fold(0, u64::wrapping_add)
}

fn checksum_of_file(path: &Path) -> io::Result<u64> {
    let (mut file, mut start, mut sum) = (BufReader::new(File::open(path)?), 0, 0u64);
    while let bytes @ [_, ..] = file.fill_buf()? {
        let count = bytes.len();
        (sum, start) = (sum.wrapping_add(checksum(start, bytes)), start + count as u64);
        file.consume(count);
    }
    Ok(sum)
}

/// One file's line in the list.
pub struct ChecksumLine {
    list: File,
    start: u64,
    path: PathBuf,
}

impl ChecksumLine {
    /// The line of a file under `folder`. If it has none, one is added only if `may_add`.
    ///
    /// Where no list can be kept there is no line, and the file is only safer.
    pub fn find(folder: &Path, path: &Path, may_add: bool) -> Option<ChecksumLine> {
        let parts = path.strip_prefix(folder).ok()?.iter();
        let name = format!(" {}", serde_json::json!(parts.map(|it| it.display()).join("/")));
        let place = folder.join(LIST);
        // A link that came with the task could lead out of its folder.
        if place.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return None;
        }
        let mut list = File::options().read(true).write(true).create(may_add).open(place).ok()?;
        list.lock().ok()?;
        let mut text = io::read_to_string(&list).ok()?;
        let length = text.len();
        if !text.starts_with(HEADING) && length > 0 {
            return None;
        }
        let line_start = |at: usize| {
            at.checked_sub(WIDTH).filter(|&start| text.as_bytes()[..start].ends_with(b"\n"))
        };
        let start = match memchr::memmem::find_iter(text.as_bytes(), &name).find_map(line_start) {
            Some(start) => start,
            None if may_add => {
                text.extend(text.is_empty().then_some(HEADING));
                text.extend((!text.ends_with('\n')).then_some('\n'));
                let start = text.len();
                text += &format!("{:WIDTH$}{name}\n", "");
                list.write_all(&text.as_bytes()[length..]).ok()?;
                start
            }
            None => return None,
        };
        list.unlock().ok()?;
        Some(ChecksumLine { list, start: start as u64, path: path.into() })
    }

    /// Whether the file is as a task left it.
    pub fn is_unchanged(&self) -> bool {
        self.locked(|| self.matches()).unwrap_or(false)
    }

    /// Has `write` give the file new contents, unless someone has changed it.
    pub fn replace<R>(
        &self,
        contents: &[u8],
        write: impl FnOnce() -> io::Result<R>,
    ) -> io::Result<R> {
        self.locked(|| match self.path.exists() && !self.matches()? {
            true => Err(refusal(NOT_ITS_OWN)),
            false => self.change(|_| checksum(0, contents), write),
        })
    }

    fn locked<R>(&self, work: impl FnOnce() -> io::Result<R>) -> io::Result<R> {
        self.list.lock()?;
        let result = work();
        self.list.unlock().and(result)
    }

    fn matches(&self) -> io::Result<bool> {
        Ok(self.checksums()?.contains(&checksum_of_file(&self.path)?))
    }

    /// The checksum, and then that of a write which may not have been made.
    fn checksums(&self) -> io::Result<Vec<u64>> {
        (&self.list).seek(SeekFrom::Start(self.start))?;
        let mut line = [0; WIDTH];
        (&self.list).read_exact(&mut line)?;
        let line = String::from_utf8_lossy(&line);
        Ok(line.split_whitespace().filter_map(|it| u64::from_str_radix(it, 16).ok()).collect())
    }

    fn note(&self, checksums: &[u64]) -> io::Result<()> {
        let line = checksums.iter().map(|sum| format!("{sum:0DIGITS$x}")).join(" ");
        (&self.list).seek(SeekFrom::Start(self.start))?;
        (&self.list).write_all(format!("{line:WIDTH$}").as_bytes())
    }

    /// Makes a write, whose effect on the checksum is `update`.
    fn change<R>(
        &self,
        update: impl FnOnce(u64) -> u64,
        write: impl FnOnce() -> io::Result<R>,
    ) -> io::Result<R> {
        let before = match self.checksums()?[..] {
            [_, made] if checksum_of_file(&self.path).ok() == Some(made) => made,
            [before, ..] => before,
            [] => 0,
        };
        let after = update(before);
        self.note(&[before, after])?;
        let result = write()?;
        self.note(&[after]).map(|()| result)
    }
}

/// A file whose line, if it has one, follows each write: it may never be closed.
pub struct OutputFile {
    file: File,
    entry: Option<ChecksumLine>,
    is_appending: bool,
}

impl OutputFile {
    pub fn open(
        path: &Path,
        entry: Option<ChecksumLine>,
        is_appending: bool,
    ) -> io::Result<OutputFile> {
        let mut options = File::options();
        options.create(true).read(entry.is_some()).truncate(!is_appending).append(is_appending);
        let mut open = || super::open_to_write(path, &mut options);
        let file = match &entry {
            Some(entry) if !is_appending => entry.replace(&[], open),
            Some(entry) => entry.locked(|| {
                let exists = path.exists();
                entry.change(|sum| if exists { sum } else { 0 }, open)
            }),
            None => open(),
        };
        Ok(OutputFile { file: file?, entry, is_appending })
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut file = &self.file;
        let Some(entry) = &self.entry else { return file.write(bytes) };
        entry.locked(|| {
            let place = if self.is_appending { SeekFrom::End(0) } else { SeekFrom::Current(0) };
            let (start, mut old) = (file.seek(place)?, Vec::new());
            let new = &bytes[..bytes.len().min((PAGE - start % PAGE) as usize)];
            file.take(new.len() as u64).read_to_end(&mut old)?;
            file.seek(SeekFrom::Start(start))?;
            let difference = checksum(start, new).wrapping_sub(checksum(start, &old));
            entry.change(|sum| sum.wrapping_add(difference), || file.write_all(new))?;
            Ok(new.len())
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Seek for OutputFile {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.file.seek(place)
    }
}
