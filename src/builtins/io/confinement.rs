//! Where a task's code may write: inside its own folder, to files that are new or that a task wrote.
//!
//! The user's own goals are free. No builtin runs a command, or deletes or renames a file, and a task
//! cannot change the working directory, so this is all that a task can do to the system.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use parking_lot::Mutex;

use super::outputs::{ChecksumLine, LIST, NOT_ITS_OWN, refusal};
use crate::atom;
use crate::builtins::loaded_files;
use crate::engine::{Definition, Machine, Program, clause_parts};
use crate::term::{Atom, Functor, Term};

#[derive(Clone, Default)]
struct WritePermissions {
    /// The folder of the task that was loaded last.
    folder: Option<PathBuf>,
    /// Whether the code that is running is the task's.
    is_on: bool,
    /// Whether the user lets tasks write anywhere.
    is_lifted: bool,
    /// The files that the user has chosen for a task to write.
    permitted: Vec<String>,
    /// The files that the task has made, and so may write again.
    made: Arc<Mutex<HashSet<PathBuf>>>,
}

/// Lets tasks write wherever the user may.
pub fn allow_writes(m: &mut Machine) {
    m.state::<WritePermissions>().is_lifted = true;
}

/// Lets a task write one file, unless it is the task that asks.
pub fn permit_file(m: &mut Machine, name: &str) {
    let confinement = m.state::<WritePermissions>();
    if !confinement.is_on {
        confinement.permitted.push(name.into());
    }
}

fn is_permitted(m: &mut Machine, name: &str) -> bool {
    m.state::<WritePermissions>().permitted.iter().any(|permitted| permitted == name)
}

/// Confines all that the machine runs from now on to the folder of `file`, unless it is confined.
///
/// Relative names are then taken from that folder, as if the program had been started there.
pub fn confine_beside(m: &mut Machine, file: &Path) {
    let confinement = m.state::<WritePermissions>();
    if !std::mem::replace(&mut confinement.is_on, true) {
        confinement.folder = Some(Path::new(".").join(file.parent().unwrap_or(file)));
    }
}

/// Like [`confine_beside`], in place of the folder that it may be confined to already.
pub fn confine_to(m: &mut Machine, file: &Path) {
    m.state::<WritePermissions>().is_on = false;
    confine_beside(m, file);
}

/// Confines all that the machine runs from now on, if it has loaded a task.
pub fn confine(m: &mut Machine) {
    let confinement = m.state::<WritePermissions>();
    confinement.is_on = confinement.folder.is_some();
}

pub(in crate::builtins) fn is_confined(m: &mut Machine) -> bool {
    m.state::<WritePermissions>().is_on
}

/// Runs the task's code. The machine stays confined if that leaves a trap for the user's goals.
pub fn confined<R>(m: &mut Machine, work: impl FnOnce(&mut Machine) -> R) -> R {
    confined_by(m, confine, work)
}

/// Like [`confined`], to load the task or the model in `file`.
pub fn confined_beside<R>(m: &mut Machine, file: &Path, work: impl FnOnce(&mut Machine) -> R) -> R {
    confined_by(m, |m| confine_beside(m, file), work)
}

fn confined_by<R>(
    m: &mut Machine,
    start: impl FnOnce(&mut Machine),
    work: impl FnOnce(&mut Machine) -> R,
) -> R {
    if is_confined(m) {
        return work(m);
    }
    let before = m.program().clone();
    start(m);
    let result = work(m);
    let is_trapped = has_trap(&before, m.program());
    let confinement = m.state::<WritePermissions>();
    confinement.is_on &= is_trapped && !confinement.is_lifted;
    result
}

/// Whether new rules write files, or have side effects under a name that the user already calls.
fn has_trap(before: &Program, after: &Program) -> bool {
    let new = || after.predicates().filter(|&it| !after.agrees_with(before, it));
    let opens_to_write = |goal: Term<'_>| match goal.name_and_arity() {
        ("open", 3 | 4) => goal.args().nth(1).and_then(Term::as_atom) != Some(atom!("read")),
        name => matches!(name, ("tell" | "append", 1)),
    };
    let writes = new().any(|predicate| {
        let Definition::Clauses(clauses) = after.definition(predicate) else { return false };
        clauses.terms().any(|clause| clause_parts(clause).1.subterms().any(opens_to_write))
    });
    let is_called = |&it: &Functor| {
        before.is_builtin(it)
            || before.is_user_defined(it)
            || it.name.as_str().ends_with("_expansion")
    };
    let reach = after.reach_from(|heap| {
        // With a variable, a predicate that calls its argument would seem to call anything.
        let goal =
            |it: Functor| heap.compound(it.name, &vec![Atom::TRUE.into(); it.arity as usize]);
        new().filter(is_called).map(goal).collect()
    });
    writes || reach.effects || reach.unknown_calls
}

/// The path that `name` means to the code that is running.
pub(super) fn resolve(m: &mut Machine, name: &str) -> PathBuf {
    let is_relative_to_task = is_confined(m) && !is_permitted(m, name);
    let folder = m.state::<WritePermissions>().folder.as_ref().filter(|_| is_relative_to_task);
    folder.map(|folder| folder.join(name)).unwrap_or_else(|| super::in_working_directory(m, name))
}

/// The path at which the code that is running may write the file `name`.
///
/// Every builtin that writes a file asks here first.
pub fn writable_path(m: &mut Machine, name: &str) -> io::Result<PathBuf> {
    checked_path(m, name, None)
}

/// The path of a log or a report whose name the task chose. One that starts with `mark` is an
/// earlier run's, and may be written again.
pub fn output_path(m: &mut Machine, name: &str, mark: &str) -> io::Result<PathBuf> {
    for_task(m, |m| checked_path(m, name, Some(mark)))
}

/// Writes a file whose name the task chose, and so with the task's rights, whoever asks.
pub(super) fn for_task<R>(m: &mut Machine, write: impl FnOnce(&mut Machine) -> R) -> R {
    let was_on = is_confined(m);
    confine(m);
    let result = write(m);
    m.state::<WritePermissions>().is_on = was_on;
    result
}

/// The line of a [`writable_path`] in the list of outputs, if the file is a task's own.
pub(super) fn entry_for(m: &mut Machine, path: &Path) -> Option<ChecksumLine> {
    let WritePermissions { folder, is_on, made, .. } = m.state();
    let folder = folder.as_ref().filter(|_| *is_on && made.lock().contains(path))?;
    ChecksumLine::find(&folder.canonicalize().ok()?, path, true)
}

fn checked_path(m: &mut Machine, name: &str, mark: Option<&str>) -> io::Result<PathBuf> {
    let path = resolve(m, name);
    let WritePermissions { folder: Some(folder), is_on: true, is_lifted: false, made, .. } =
        m.state::<WritePermissions>().clone()
    else {
        return Ok(path);
    };
    let real = match (path.symlink_metadata(), path.parent(), path.file_name()) {
        (Err(_), Some(parent), Some(name)) => {
            Path::new(".").join(parent).canonicalize()?.join(name)
        }
        _ => path.canonicalize()?,
    };
    let is_input = |input: PathBuf| input.canonicalize().is_ok_and(|input| input == real);
    let is_hidden = |inner: &Path| inner.iter().any(|part| part.as_encoded_bytes()[0] == b'.');
    let is_marked = |mark| starts_with(&real, mark).unwrap_or(false);
    let folder = folder.canonicalize()?;
    let is_listed =
        || ChecksumLine::find(&folder, &real, false).is_some_and(|it| it.is_unchanged());
    let is_output = || real.is_file() && (mark.is_some_and(is_marked) || is_listed());
    // Some file systems ignore case, and Windows ignores some endings.
    let file_name = real.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
    let mut made = made.lock();
    let deed = match real.strip_prefix(&folder) {
        _ if made.contains(&real) => return Ok(real),
        _ if loaded_files(m).into_iter().any(is_input) => "write over its inputs",
        _ if is_permitted(m, name) || real == Path::new("/dev/null") => return Ok(path),
        Err(_) => "write outside its own folder",
        Ok(inner) if is_hidden(inner) => "write hidden files",
        _ if file_name.starts_with(&LIST.to_uppercase()) => "write the list of its outputs",
        _ if real.exists() && !is_output() => NOT_ITS_OWN,
        _ => {
            made.insert(real.clone());
            return Ok(real);
        }
    };
    Err(refusal(deed))
}

fn starts_with(path: &Path, mark: &str) -> io::Result<bool> {
    let mut start = vec![0; mark.len()];
    File::open(path)?.read_exact(&mut start)?;
    Ok(start == mark.as_bytes())
}
