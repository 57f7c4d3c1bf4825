//! Tables become a task.

use std::path::{Path, PathBuf};

use crate::builtins::report;
use crate::engine::Machine;
use crate::syntax::{Diagnostic, Encoding};
use crate::tables::{self, ImportOptions, ImportReport};
use crate::task;

/// Imports tables in the machine's encoding, unless the options name one, and reports the notes.
pub fn import(
    m: &mut Machine,
    files: &[PathBuf],
    stem: &Path,
    options: &ImportOptions,
) -> Result<ImportReport, tables::Error> {
    let mut options = options.clone();
    options.reading.encoding.get_or_insert(*m.state::<Encoding>());
    let imported = task::import::write(files, stem, &options, m.program())?;
    imported.notes.iter().for_each(|note| report(m, Diagnostic::warning(None, note.clone())));
    Ok(imported)
}
