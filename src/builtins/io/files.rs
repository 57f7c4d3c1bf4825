//! Finding the files that a program names, and what it may ask about them.

use std::io;
use std::path::{Path, PathBuf};

use super::confinement;
use crate::atom;
use crate::builtins::resolve_path;
use crate::builtins::text::{atomic_text, unify_text};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::TextKind;
use crate::term::{Atom, Cell, Stored, Term};

pub(super) fn register(table: &mut Builtins) {
    table
        .effect("exists_file", 1, |m, args| Ok(argument(m, args[0])?.is_file()))
        .help("exists_file(+File): It is an ordinary file.");
    table
        .effect("exists_directory", 1, |m, args| Ok(argument(m, args[0])?.is_dir()))
        .help("exists_directory(+Directory): It is a directory.");
    table
        .effect("absolute_file_name", 2, |m, args| {
            let path = argument(m, args[0])?;
            let path = std::path::absolute(&path).unwrap_or(path);
            Ok(unify_text(m, args[1], TextKind::Atom, &path.to_string_lossy()))
        })
        .help("absolute_file_name(+File, -Absolute): Its path from the root.");
    table
        .pure("file_base_name", 2, |m, args| {
            part(m, args, |path| path.file_name().map(Path::new), "")
        })
        .help("file_base_name(+Path, -Name): The last part of a path.");
    table
        .pure("file_directory_name", 2, |m, args| part(m, args, Path::parent, "."))
        .help("file_directory_name(+Path, -Directory): A path without its last part.");
}

fn argument(m: &mut Machine, name: Cell) -> Result<PathBuf, Stop> {
    let name = atomic_text(m.term(name))?;
    Ok(readable_path(m, &name))
}

fn part(
    m: &mut Machine,
    args: &[Cell],
    take: fn(&Path) -> Option<&Path>,
    none: &str,
) -> Result<bool, Stop> {
    let path = atomic_text(m.term(args[0]))?;
    let part = take(Path::new(&*path)).and_then(Path::to_str).filter(|part| !part.is_empty());
    Ok(unify_text(m, args[1], TextKind::Atom, part.unwrap_or(none)))
}

/// A file in a task's folder or the working directory or, failing that, beside the file being loaded.
pub(super) fn readable_path(m: &mut Machine, name: &str) -> PathBuf {
    let places = [
        confinement::resolve(m, name),
        super::in_working_directory(m, name),
        resolve_path(m, name),
    ];
    places.iter().find(|place| place.exists()).unwrap_or(&places[0]).clone()
}

/// The standard's error for a file that cannot be opened, with the reason in its context.
pub(in crate::builtins) fn cannot_open(file: Term<'_>, error: &io::Error) -> Stop {
    if error.kind() == io::ErrorKind::NotFound {
        return Stop::existence_error("source_sink", file);
    }
    Stop::throw(Stored::build(|heap| {
        let args = [atom!("open").into(), atom!("source_sink").into(), heap.copy(file)];
        let context = [heap.var(), Atom::new(&error.to_string()).into()];
        let args = [
            heap.compound(atom!("permission_error"), &args),
            heap.compound(atom!("context"), &context),
        ];
        heap.compound(atom!("error"), &args)
    }))
}
