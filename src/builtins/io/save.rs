//! Saving a text whole or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::confinement::{for_task, stamp_for, writable_path};
use super::files::cannot_open;
use crate::builtins::text::atomic_text;
use crate::engine::{Builtins, Machine, Stop};
use crate::term::{Atom, Cell, Value};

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
    let saved = writable_path(m, name).and_then(|path| {
        replace_file(&path, text)?;
        if let Some(stamp) = stamp_for(m, &path) {
            stamp.put_on(&File::options().write(true).open(path)?);
        }
        Ok(())
    });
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
