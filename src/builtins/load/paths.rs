//! Finding the file that a program names.

use std::io;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::LoadState;
use crate::atom;
use crate::builtins::clpfd;
use crate::builtins::io::{cannot_open, in_working_directory};
use crate::builtins::text::atomic_text;
use crate::engine::{Machine, Stop, strip_module};
use crate::syntax::Encoding;
use crate::term::{Atom, Cell, Term, Value};

/// The libraries of SWI-Prolog and YAP whose common predicates are always there.
const LIBRARIES: &str = "aggregate apply apply_macros arithmetic assoc backcomp basics between \
    charsio codesio coroutining date dcgs debug dif edinburgh error format freeze gensym heaps \
    iso_ext listing lists main maplist occurs option ordsets pairs pio prolog_stack pure_input \
    quintus random rbtrees readutil sets solution_sequences sort statistics strings system tabling \
    terms time timeout ugraphs varnumbers when yall";

/// The libraries that are loaded when they are asked for: their names, titles and texts.
const MODULES: [(&str, &str, &str); 2] = [
    ("dcg/basics", "library(dcg/basics)", include_str!("../../../prolog/dcg_basics.pl")),
    (
        "dcg/high_order",
        "library(dcg/high_order)",
        include_str!("../../../prolog/dcg_high_order.pl"),
    ),
];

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

/// `name` taken from the folder of the file that is being loaded, if one is and it has not changed
/// the working directory.
pub fn resolve_path(m: &mut Machine, name: &str) -> PathBuf {
    let has_left = m.state::<LoadState>().frames.last().is_some_and(|frame| frame.has_left_folder);
    beside_source(m, name).filter(|_| !has_left).unwrap_or_else(|| in_working_directory(m, name))
}

fn beside_source(m: &mut Machine, name: &str) -> Option<PathBuf> {
    Some(m.state::<LoadState>().frames.last()?.path.parent()?.join(name))
}

/// Notes that the files which are being loaded have changed the working directory.
pub(in crate::builtins) fn leave_source_folders(m: &mut Machine) {
    m.state::<LoadState>().frames.iter_mut().for_each(|frame| frame.has_left_folder = true);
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
    if is_aleph || in_library && (is_library(&name) || clpfd::import(m, &name)) {
        return Ok(LoadTarget::BuiltIn);
    }
    #[cfg(feature = "scryer")]
    if in_library && crate::builtins::scryer::import(m, &name) {
        return Ok(LoadTarget::BuiltIn);
    }
    if let Some((_, title, text)) = MODULES.iter().find(|it| in_library && it.0 == name) {
        return Ok(LoadTarget::Library(title, text));
    }
    if name == "user" {
        return Ok(LoadTarget::User);
    }
    let mut places = beside_source(m, &name).into_iter().chain([in_working_directory(m, &name)]);
    let found = places.find_map(|place| with_extension(&place, &[".pl", "", ".yap"]));
    let kind = if in_library { "library" } else { "source_sink" };
    let culprit = if in_library { Atom::new(&name).into() } else { file };
    found.map(LoadTarget::File).ok_or_else(|| Stop::existence_error(kind, m.term(culprit)))
}
