//! Finding the file that a program names.

use std::io;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::LoadState;
use crate::atom;
use crate::builtins::io::cannot_open;
use crate::builtins::text::atomic_text;
use crate::engine::{Machine, Stop, strip_module};
use crate::syntax::Encoding;
use crate::term::{Atom, Cell, Term, Value};

/// The libraries of SWI-Prolog and YAP whose common predicates are always there.
const LIBRARIES: &str = "aggregate apply apply_macros arithmetic assoc backcomp basics between \
    charsio codesio dcgs debug dif edinburgh error format gensym heaps iso_ext listing lists main \
    maplist occurs option ordsets pairs prolog_stack quintus random rbtrees readutil sets \
    solution_sequences sort statistics strings system tabling terms time timeout ugraphs \
    varnumbers yall";

pub(super) fn is_library(name: &str) -> bool {
    LIBRARIES.split(' ').any(|known| known == name)
}

/// Whether a file is a copy of Aleph: it has that name or its facts, and defines its commands.
pub(super) fn is_aleph_source(path: &Path, text: &[u8]) -> bool {
    let defines = |head: &str| {
        let mut starts = memmem::find_iter(text, head);
        starts.any(|at| matches!(text[..at].last(), None | Some(b'\n' | b'\r')))
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    (name.contains("aleph") || memmem::find(text, b"'$aleph_global'").is_some())
        && defines("read_all(")
        && ["induce:-", "induce :-", "induce("].into_iter().any(defines)
}

/// What a program asks to load.
pub(super) enum LoadTarget {
    File(PathBuf),
    /// Clauses from standard input.
    User,
    /// A library that is loaded only when it is asked for: its name and its text.
    Library(&'static str, &'static str),
    /// Any other library, or Aleph.
    BuiltIn,
}

/// `name` taken from the folder of the file that is being loaded, if one is.
pub fn resolve_path(m: &mut Machine, name: &str) -> PathBuf {
    let folder = m.state::<LoadState>().frames.last().and_then(|frame| frame.path.parent());
    folder.map_or(name.into(), |folder| folder.join(name))
}

/// The one name that every path to a file has.
pub(super) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or(path.into())
}

pub(super) fn file_atom(path: &Path) -> Atom {
    Atom::new(&path.to_string_lossy())
}

/// A source file as UTF-8, unless its clauses would be too large for memory.
pub(super) fn text(m: &mut Machine, path: &Path) -> io::Result<Vec<u8>> {
    let most = 2 * m.stack_limit() as u64;
    if path.metadata().is_ok_and(|metadata| metadata.len() > most) {
        return Err(io::Error::other(format!(
            "it is larger than {} MB, twice the flag stack_limit; raise that, or ulimit -v",
            most >> 20
        )));
    }
    m.state::<Encoding>().read(path)
}

pub(super) fn read(m: &mut Machine, path: &Path) -> Result<Vec<u8>, Stop> {
    text(m, path).map_err(|error| cannot_open(Value::from(file_atom(path)).term(), &error))
}

/// The first file that exists when one of `extensions` is appended to `path`.
pub(super) fn with_extension(path: &Path, extensions: &[&str]) -> Option<PathBuf> {
    let extended = |extension: &&str| {
        let mut name = path.as_os_str().to_owned();
        name.push(extension);
        PathBuf::from(name)
    };
    extensions.iter().map(extended).find(|path| path.is_file())
}

/// The text of a name such as `data/facts`, which may be written without quotes.
fn segments(mut term: Term<'_>) -> Result<String, Stop> {
    let mut parts = Vec::new();
    while let Some([folder, last]) = term.matching(Atom::SLASH).filter(|_| parts.len() < 256) {
        parts.push(atomic_text(last)?);
        term = folder;
    }
    parts.push(atomic_text(term)?);
    parts.reverse();
    Ok(parts.join("/"))
}

pub(super) fn target(m: &mut Machine, file: Cell) -> Result<LoadTarget, Stop> {
    let file = strip_module(m.term(file));
    // Scripts also name it by an alias of `file_search_path/2`.
    if file.args().map(Term::as_atom).eq([Some(atom!("aleph"))]) {
        return Ok(LoadTarget::BuiltIn);
    }
    let library = file.matching(atom!("library")).map(|[name]| name);
    let (name, in_library, file) =
        (segments(library.unwrap_or(file))?, library.is_some(), file.cell());
    let last = Path::new(&name).file_name().and_then(|last| last.to_str());
    let is_aleph = matches!(last, Some("aleph" | "aleph.pl" | "aleph.yap"));
    if is_aleph || in_library && is_library(&name) {
        return Ok(LoadTarget::BuiltIn);
    }
    #[cfg(feature = "scryer")]
    if in_library && crate::builtins::scryer::import(m, &name) {
        return Ok(LoadTarget::BuiltIn);
    }
    if in_library && name == "dcg/basics" {
        let text = include_str!("../../../prolog/dcg_basics.pl");
        return Ok(LoadTarget::Library("library(dcg/basics)", text));
    }
    if name == "user" {
        return Ok(LoadTarget::User);
    }
    let places = [resolve_path(m, &name), PathBuf::from(&name)];
    let found = places.iter().find_map(|path| with_extension(path, &[".pl", "", ".yap"]));
    let kind = if in_library { "library" } else { "source_sink" };
    let culprit = if in_library { Atom::new(&name).into() } else { file };
    found.map(LoadTarget::File).ok_or_else(|| Stop::existence_error(kind, m.term(culprit)))
}
