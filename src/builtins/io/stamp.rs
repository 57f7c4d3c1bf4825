//! Knowing a file that a task wrote, and that nobody has changed since.
//!
//! The stamp is the fraction of a second in the file's modification time, set to a hash of its
//! name. So it needs no file of its own, an edit or a new name removes it, and a stranger cannot
//! put it on a file of the user's. Where it cannot be set or kept, the file is only safer.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[derive(Clone, Copy)]
pub struct Stamp {
    nanoseconds: u32,
}

impl Stamp {
    pub fn for_path(path: &Path) -> Stamp {
        let hash = crc32fast::hash(path.file_name().unwrap_or_default().as_encoded_bytes());
        // Windows counts in steps of 100 ns. An odd count is one that no coarser clock gives.
        Stamp { nanoseconds: ((hash % 10_000_000) | 1) * 100 }
    }

    /// Dates a file within the last second.
    pub fn put_on(self, file: &File) {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let seconds = now.saturating_sub(Duration::new(0, self.nanoseconds)).as_secs();
        _ = file.set_modified(UNIX_EPOCH + Duration::new(seconds, self.nanoseconds));
    }
}

pub fn is_stamped(path: &Path) -> bool {
    let modified = path.metadata().and_then(|metadata| metadata.modified());
    let time = modified.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    time.is_some_and(|time| time.subsec_nanos() == Stamp::for_path(path).nanoseconds)
}

/// A file that gets its stamp, if it has one, after each write: it may never be closed.
pub struct OutputFile {
    file: File,
    stamp: Option<Stamp>,
}

impl OutputFile {
    pub fn new(file: File, stamp: Option<Stamp>) -> OutputFile {
        stamp.inspect(|stamp| stamp.put_on(&file));
        OutputFile { file, stamp }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes);
        self.stamp.inspect(|stamp| stamp.put_on(&self.file));
        written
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
