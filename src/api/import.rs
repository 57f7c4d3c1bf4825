//! Tables become a task.

use std::path::{Path, PathBuf};

use crate::builtins::warn;
use crate::engine::Machine;
use crate::syntax::Encoding;
use crate::tables::{self, Database, ImportOptions, ImportReport, Tables};
use crate::task::import as importer;

/// Writes the task for some files of tables, and reports the notes.
pub fn import(
    m: &mut Machine,
    files: &[PathBuf],
    stem: &Path,
    options: &ImportOptions,
) -> tables::Result<ImportReport> {
    let report = importer::write(files, stem, &with_encoding(m, options), m.program())?;
    warn(m, report.notes.clone());
    Ok(report)
}

/// Reads tables as [`import`] would, to be loaded with no file written, and reports the notes.
pub fn read_tables(
    m: &mut Machine,
    given: &Tables,
    options: &ImportOptions,
) -> tables::Result<(Database, ImportReport)> {
    let (database, report) = tables::infer(given, &with_encoding(m, options), m.program())?;
    warn(m, report.notes.clone());
    Ok((database, report))
}

/// Files are in the machine's encoding, unless the options name one.
fn with_encoding(m: &mut Machine, options: &ImportOptions) -> ImportOptions {
    let mut options = options.clone();
    options.reading.encoding.get_or_insert(*m.state::<Encoding>());
    options
}
