//! Which files a program may open, and what it may ask about them.
//!
//! No builtin runs a command, or deletes or renames a file.

use std::io;
use std::path::{Path, PathBuf};

use crate::atom;
use crate::builtins::text::{atomic_text, unify_text};
use crate::builtins::{loaded_files, resolve_path};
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

/// The folder that writing is confined to, and the files in it that are inputs.
#[derive(Clone, Default)]
struct Confinement(Option<(PathBuf, Vec<PathBuf>)>);

/// Lets Prolog code write only inside `folder`, and over neither `inputs` nor a loaded file.
///
/// Relative names are then taken from `folder`, as if the program had been started there.
pub fn confine_writes(m: &mut Machine, folder: &Path, inputs: &[PathBuf]) {
    let folder = Path::new(".").join(folder);
    m.state::<Confinement>().0 = Some((folder, inputs.to_vec()));
}

fn start_folder(m: &mut Machine, name: &str) -> PathBuf {
    m.state::<Confinement>().0.as_ref().map_or(name.into(), |(folder, _)| folder.join(name))
}

/// A file in the working directory or, failing that, beside the file being loaded.
pub(super) fn readable_path(m: &mut Machine, name: &str) -> PathBuf {
    let (plain, beside) = (start_folder(m, name), resolve_path(m, name));
    if !plain.exists() && beside.exists() { beside } else { plain }
}

/// The path at which Prolog code may write the file `name`.
pub(super) fn writable_path(m: &mut Machine, name: &str) -> io::Result<PathBuf> {
    let path = start_folder(m, name);
    let Some((folder, inputs)) = m.state::<Confinement>().0.clone() else { return Ok(path) };
    let real = match (path.symlink_metadata(), path.parent(), path.file_name()) {
        (Err(_), Some(parent), Some(name)) => parent.canonicalize()?.join(name),
        _ => path.canonicalize()?,
    };
    let is_real = |input: PathBuf| input.canonicalize().is_ok_and(|input| input == real);
    let refusal = if !real.starts_with(folder.canonicalize()?) {
        "a task may write only inside its own folder"
    } else if inputs.into_iter().chain(loaded_files(m)).any(is_real) {
        "a task may not write over its inputs"
    } else {
        return Ok(real);
    };
    Err(io::Error::new(io::ErrorKind::PermissionDenied, refusal))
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
