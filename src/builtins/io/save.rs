//! Saving a text whole or not at all.

use std::io::{self, Write};
use std::path::Path;

use super::confinement::{is_permitted, output_path, writable_path};
use super::files::cannot_open;
use crate::builtins::text::atomic_text;
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Value};

/// Starts a file that a task named, so that the next run knows that it may replace it.
const MARK: &str = "% Written by Hornbeam.\n";

pub(super) fn register(table: &mut Builtins) {
    table.effect("$save", 2, |m, args| {
        let (name, text) = (atomic_text(m.term(args[0]))?, atomic_text(m.term(args[1]))?);
        save_text(m, &name, &text).map(|()| true)
    });
    table.effect("$save_for_task", 2, |m, args| {
        let (name, text) = (atomic_text(m.term(args[0]))?, atomic_text(m.term(args[1]))?);
        let mark = if is_permitted(m, &name) { "" } else { MARK };
        let saved = output_path(m, &name, MARK)
            .and_then(|path| replace_file(&path, &format!("{mark}{text}")));
        saved.map(|()| true).map_err(|error| cannot_open(m.term(args[0]), &error))
    });
}

/// Writes a file for a builtin: whole or not at all, and only where the running code may write.
pub fn save_text(m: &mut Machine, name: &str, text: &str) -> Result<(), Stop> {
    let saved = writable_path(m, name).and_then(|path| replace_file(&path, text));
    saved.map_err(|error| cannot_open(Value::from(Atom::new(name)).term(), &error))
}

/// Writes a file whole or not at all. A link to it stays a link.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    // A device or a pipe is to be written to, not replaced.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, text);
    }
    let mut file =
        atomic_write_file::AtomicWriteFile::open(path.canonicalize().unwrap_or(path.into()))?;
    file.write_all(text.as_bytes())?;
    file.commit()
}
