//! Saving a text whole or not at all, and what a name leads to.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::confinement::{entry_for, for_task, writable_path};
use super::files::cannot_open;
use crate::builtins::text::atomic_text;
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell, Value};

/// The longest chain of symbolic links, as in Linux.
const MOST_LINKS: usize = 40;

pub(super) fn register(table: &mut Builtins) {
    table.effect("$save", 2, save);
    table.effect("$save_for_task", 2, |m, args| for_task(m, |m| save(m, args)));
}

/// `'$save'(+File, +Text)`
fn save(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (name, text) = (atomic_text(m.term(args[0]))?, atomic_text(m.term(args[1]))?);
    save_text(m, &name, &text).map(|()| true)
}

/// Writes a file for a builtin: whole or not at all, and only where the running code may write.
pub fn save_text(m: &mut Machine, name: &str, text: &str) -> Result<(), Stop> {
    let saved = writable_path(m, name).and_then(|path| match entry_for(m, &path) {
        Some(entry) => entry.replace(text.as_bytes(), || replace_file(&path, text)),
        None => replace_file(&path, text),
    });
    saved.map_err(|error| cannot_open(Value::from(Atom::new(name)).term(), &error))
}

/// Writes a file whole or not at all. A device, a pipe or an open descriptor is only written to.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    if is_stream(path) {
        return open_to_write(path, &mut File::options())?.write_all(text.as_bytes());
    }
    let mut file = replacement(path)?;
    file.write_all(text.as_bytes())?;
    file.commit()
}

/// A new file that takes the place and the permissions of another once it is committed.
///
/// A link to the file stays a link.
pub fn replacement(path: &Path) -> io::Result<AtomicWriteFile> {
    AtomicWriteFile::open(link_target(path)?)
}

/// Where a chain of symbolic links ends, whether or not a file is there yet.
pub fn link_target(path: &Path) -> io::Result<PathBuf> {
    let end = links(path).last().filter(|end| !end.is_symlink());
    end.ok_or_else(|| io::Error::other("its symbolic links form a loop"))
}

/// A path, and each that its symbolic links lead to in turn.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(1 + MOST_LINKS)
}

/// Whether a path leads to something that is written to and never replaced.
pub fn is_stream(path: &Path) -> bool {
    descriptor(path).is_some() || path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// The number of the open file that a path such as `/dev/stdout` or `/dev/fd/3` stands for.
fn descriptor(path: &Path) -> Option<u32> {
    links(path).find_map(|link| {
        let number = link.file_name()?.to_str()?.parse().ok()?;
        let folder = Path::new(".").join(link.parent()?).canonicalize().ok()?;
        let is_system = folder.starts_with("/proc") || folder.starts_with("/dev/fd");
        (is_system && folder.ends_with("fd")).then_some(number)
    })
}

/// Opens a file to write. An open descriptor keeps what it holds, whatever the options say.
pub fn open_to_write(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    #[cfg(unix)]
    use std::os::fd::AsFd;

    match descriptor(path) {
        // A copy shares the position, so that what is printed later does not overwrite it.
        #[cfg(unix)]
        Some(1) => io::stdout().as_fd().try_clone_to_owned().map(File::from),
        #[cfg(unix)]
        Some(2) => io::stderr().as_fd().try_clone_to_owned().map(File::from),
        Some(_) => File::options().append(true).open(path),
        None => options.write(true).open(path),
    }
}
