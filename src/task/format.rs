//! Which format a task is in, and which files make it up.

use std::path::{Path, PathBuf};

use super::popper;
use crate::tables::holds_tables;

/// What a path holds, when it is given as a task.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TaskFormat {
    /// Aleph's three files with one stem.
    Aleph,
    /// The one file of Aleph's pack for SWI-Prolog.
    AlephOneFile,
    /// Progol's one file.
    Progol,
    /// ACE's three files with one stem.
    Ace,
    /// Popper's folder of three files.
    Popper,
    /// A CSV file or a database, which must be imported first.
    Tables,
    /// Any other folder, which is no task.
    Folder,
}

/// The extensions of the files that share a stem, the main file's first. Earlier formats win.
const EXTENSIONS: [(TaskFormat, [&str; 3]); 2] =
    [(TaskFormat::Aleph, ["b", "f", "n"]), (TaskFormat::Ace, ["s", "bg", "kb"])];

impl TaskFormat {
    /// The format of the task that a path names, and its stem, its one file or its folder.
    pub fn detect(path: &Path) -> (TaskFormat, PathBuf) {
        use TaskFormat::*;
        let one_file = |file: PathBuf| {
            (if super::progol::is_task(&file) { Progol } else { AlephOneFile }, file)
        };
        match (TaskFormat::of_stem(path), TaskFormat::of_file(path)) {
            (None, _) if let Some(folder) = popper::folder(path) => (Popper, folder.into()),
            _ if holds_tables(path) => (Tables, path.into()),
            (Some(format), _) if format == Aleph || !path.is_file() => (format, path.into()),
            _ if path.is_dir() && !is_stem_of(path, "pl") => (Folder, path.into()),
            (_, Some(format)) => (format, path.with_extension("")),
            _ if !path.is_file() && is_stem_of(path, "pl") => {
                one_file(path.with_added_extension("pl"))
            }
            _ if path.is_file() || has_extension(path, "pl") => one_file(path.into()),
            _ => (Aleph, path.into()),
        }
    }

    /// The format of the main file that has this stem, if there is one.
    pub fn of_stem(stem: &Path) -> Option<TaskFormat> {
        EXTENSIONS.iter().find(|(_, [main, ..])| is_stem_of(stem, main)).map(|it| it.0)
    }

    /// The format whose main file has this path's extension.
    pub fn of_main_file(path: &Path) -> Option<TaskFormat> {
        EXTENSIONS.iter().find(|(_, [main, ..])| has_extension(path, main)).map(|it| it.0)
    }

    /// The format that has any file with this path's extension.
    pub fn of_file(path: &Path) -> Option<TaskFormat> {
        EXTENSIONS
            .iter()
            .find(|(_, all)| all.iter().any(|it| has_extension(path, it)))
            .map(|it| it.0)
    }

    /// The stem of a path that names a task in this format. Any other path is its own stem.
    pub fn stem(self, path: PathBuf) -> PathBuf {
        Some(TaskFormat::detect(&path)).filter(|it| it.0 == self).map_or(path, |it| it.1)
    }
}

/// Whether a path names a whole task, and not just examples.
pub fn is_task(path: &Path) -> bool {
    match TaskFormat::detect(path) {
        (TaskFormat::AlephOneFile, file) => {
            let has_examples =
                |text: Vec<u8>| memchr::memmem::find(&text, b"begin_in_pos").is_some();
            let is_prolog = has_extension(&file, "pl") && file.is_file() && !is_stem_of(path, "f");
            is_prolog && std::fs::read(file).is_ok_and(has_examples)
        }
        (TaskFormat::Popper | TaskFormat::Progol, _) => true,
        (TaskFormat::Tables | TaskFormat::Folder, _) => false,
        _ => TaskFormat::of_main_file(path).or(TaskFormat::of_stem(path)).is_some(),
    }
}

/// Whether a path ends in a dot and this extension.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it == extension)
}

/// Whether there is a file with this stem and extension.
pub fn is_stem_of(stem: &Path, extension: &str) -> bool {
    stem.with_added_extension(extension).is_file()
}
