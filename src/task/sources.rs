//! The files of the task that was read last, in any format: loading them in place of the one
//! before, and keeping results from replacing them.

use std::io;
use std::path::{Path, PathBuf};

use super::{Declarations, kinds};
use crate::atom;
use crate::builtins::{self, divert_clauses, loaded_files};
use crate::engine::{Limits, Machine, Program, Stop};
use crate::syntax::OpKind;
use crate::tables;
use crate::term::{Atom, Functor, Term};

/// The inferences that a directive in a task's files may take.
pub const DIRECTIVE_BUDGET: u64 = 200_000_000;
/// The same, for a goal of the task that no loader runs.
pub const DIRECTIVE_LIMITS: Limits = Limits { inferences: Some(DIRECTIVE_BUDGET), depth: None };

#[derive(Clone, Default)]
struct LoadedTaskFiles {
    /// The one that it was read from first.
    main: Option<PathBuf>,
    /// What names in settings are relative to.
    folder: PathBuf,
    consulted: Vec<PathBuf>,
    examples: Vec<PathBuf>,
    /// The predicates that were defined for it, but not by the loader.
    defined: Vec<Functor>,
}

/// Forgets the last task, to read the one whose main file this is.
pub(super) fn begin(m: &mut Machine, path: &Path) {
    let sources = LoadedTaskFiles {
        main: std::path::absolute(path).ok(),
        folder: path.parent().unwrap_or(Path::new("")).to_owned(),
        ..LoadedTaskFiles::default()
    };
    let LoadedTaskFiles { consulted, defined, .. } =
        std::mem::replace(m.state::<LoadedTaskFiles>(), sources);
    consulted.iter().for_each(|file| builtins::unload(m, file));
    m.program_mut().abolish_all(defined);
    forget_declarations(m);
}

/// Forgets the settings, the bias and the examples, and declares the operators of modes.
pub fn forget_declarations(m: &mut Machine) {
    m.state::<Declarations>().clear();
    let ops = m.program_mut().ops_mut();
    ops.add(500, OpKind::Fy, atom!("#"));
    ops.add(500, OpKind::Fy, Atom::STAR);
    ops.add(900, OpKind::Xfy, atom!("because"));
}

/// Runs `load` with the rights of a task or a model whose file is `path`: its directives have a
/// budget, and write only beside it.
pub fn guarded<R>(m: &mut Machine, path: &Path, load: impl FnOnce(&mut Machine) -> R) -> R {
    let outer = builtins::set_directive_budget(m, None);
    builtins::set_directive_budget(m, outer.or(Some(DIRECTIVE_BUDGET)));
    let result = builtins::confined_beside(m, path, load);
    builtins::set_directive_budget(m, outer);
    result
}

/// Consults one of the task's files.
pub(super) fn consult_part(m: &mut Machine, path: &Path) -> Result<(), Stop> {
    let before = loaded_files(m);
    let ended = builtins::consult(m, path);
    divert_clauses(m, None);
    let loaded = loaded_files(m).into_iter().filter(|file| !before.contains(file));
    m.state::<LoadedTaskFiles>().consulted.extend(loaded);
    ended
}

/// Notes predicates that are to go when the task does.
pub(super) fn note_defined(m: &mut Machine, predicates: impl IntoIterator<Item = Functor>) {
    m.state::<LoadedTaskFiles>().defined.extend(predicates);
}

/// Notes a file that examples are read from.
pub(super) fn note_examples(m: &mut Machine, path: &Path) {
    m.state::<LoadedTaskFiles>().examples.push(path.to_owned());
}

/// The file that an atom or a string names.
pub fn file_name(term: Term<'_>) -> Result<String, Stop> {
    kinds::file(term).map_err(|_| Stop::expected("file_name", term))
}

/// The files that a setting names.
pub fn resolve(m: &mut Machine, names: &[String]) -> Vec<PathBuf> {
    names.iter().map(|name| m.state::<LoadedTaskFiles>().folder.join(name)).collect()
}

/// Every file that the task has been read from.
pub fn input_files(m: &mut Machine) -> Vec<PathBuf> {
    [loaded_files(m), m.state::<LoadedTaskFiles>().examples.clone()].concat()
}

/// The `.b`, `.s` or `.pl` file of the task, if it was read from one.
pub fn main_file(m: &mut Machine) -> Option<PathBuf> {
    m.state::<LoadedTaskFiles>().main.clone()
}

/// Why a file must not be written over, if it is one of some inputs or holds a program's tables.
pub fn protection(path: &Path, inputs: &[PathBuf], program: &Program) -> Option<&'static str> {
    // To look into a named pipe would be to wait for a writer.
    if !path.is_file() {
        return None;
    }
    match inputs.iter().any(|input| same_file::is_same_file(input, path).unwrap_or(false)) {
        true => Some("is one of the task's own files"),
        false => tables::is_source(path, program).then_some("holds tables of data"),
    }
}

/// Refuses to have one of the task's files written over.
pub fn check_not_input(m: &mut Machine, path: &Path) -> io::Result<()> {
    let inputs = input_files(m).into_iter().chain(main_file(m)).collect::<Vec<_>>();
    let why = protection(path, &inputs, m.program());
    why.map_or(Ok(()), |why| Err(io::Error::other(format!("it {why}"))))
}
