//! Aleph's files: `.b`, `.f` and `.n`, or the one file of the SWI-Prolog pack.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::settings::{Evalfn, Negatives};
use super::{Declarations, Examples, Settings, Sign};
use crate::atom;
use crate::builtins::{self, Diversion, divert_clauses, loaded_files, report};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::{Diagnostic, Location, OpKind};
use crate::term::{Atom, Cell, Functor, Stored, Term};

/// The inferences that a directive in a task's files may take.
pub const DIRECTIVE_BUDGET: u64 = 200_000_000;

/// The files of the task that was read last.
#[derive(Clone, Default)]
struct Sources {
    /// The one that it was read from first.
    main: Option<PathBuf>,
    /// What names in settings are relative to.
    folder: PathBuf,
    consulted: Vec<PathBuf>,
    examples: Vec<PathBuf>,
    /// The predicates that were defined for it, but not by the loader.
    defined: Vec<Functor>,
}

pub(super) fn register(table: &mut Builtins) {
    let mut section = |name, diversion: Option<Diversion>, help| {
        table
            .effect(name, 0, move |m, _| {
                divert_clauses(m, diversion);
                Ok(true)
            })
            .help(help);
    };
    section("begin_bg", None, "begin_bg: Starts the background in a one-file task.");
    section("end_bg", None, "end_bg: Ends the background in a one-file task.");
    section(
        "begin_in_pos",
        Some(add_positive),
        "begin_in_pos: The clauses that follow are positive examples.",
    );
    section("end_in_pos", None, "end_in_pos: Ends the positive examples.");
    section(
        "begin_in_neg",
        Some(add_negative),
        "begin_in_neg: The clauses that follow are negative examples.",
    );
    section("end_in_neg", None, "end_in_neg: Ends the negative examples.");
    section("aleph_read_all", None, "aleph_read_all: Ends a one-file task.");
    table
        .effect("aleph", 0, |m, _| {
            start(m);
            Ok(true)
        })
        .help("aleph: Starts a one-file task, and forgets earlier settings, modes and examples.");
}

fn add_positive(m: &mut Machine, example: Cell, location: Location) {
    add_example(m, example, Sign::Positive, Some(location));
}

fn add_negative(m: &mut Machine, example: Cell, location: Location) {
    add_example(m, example, Sign::Negative, Some(location));
}

/// Adds a training example. A term that is no example is reported.
pub fn add_example(m: &mut Machine, example: Cell, sign: Sign, location: Option<Location>) {
    let example = Stored::new(m.term(example));
    with_examples(m, |m, examples| examples.add(m, example, sign, location));
}

fn with_examples(m: &mut Machine, change: impl FnOnce(&mut Machine, &mut Examples)) {
    let mut examples = std::mem::take(&mut m.state::<Declarations>().examples);
    change(m, &mut examples);
    m.state::<Declarations>().examples = examples;
}

fn start(m: &mut Machine) {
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

/// Reads the task at `path`: a stem, a `.b` file or a one-file task. Problems are reported.
pub(super) fn load(m: &mut Machine, path: &Path) -> Result<(), Stop> {
    let stem = match path.extension().and_then(|extension| extension.to_str()) {
        _ if path.with_added_extension("b").is_file() => path.to_owned(),
        Some("b" | "f" | "n") => path.with_extension(""),
        _ if path.is_file() => return consult(m, path),
        _ if path.with_added_extension("pl").is_file() => {
            return consult(m, &path.with_added_extension("pl"));
        }
        Some("pl") => return consult(m, path),
        _ => path.to_owned(),
    };
    read_all(m, [&stem; 3])
}

/// Reads the background, positives and negatives with these stems. Problems are reported.
pub fn read_all(
    m: &mut Machine,
    [background, positives, negatives]: [&Path; 3],
) -> Result<(), Stop> {
    consult(m, &background.with_added_extension("b"))?;
    let Settings { train_pos, train_neg, .. } = m.state::<Declarations>().settings.clone();
    let files =
        [(Sign::Positive, train_pos, positives, "f"), (Sign::Negative, train_neg, negatives, "n")];
    for (sign, named, stem, extension) in files {
        let paths = named
            .as_ref()
            .map_or_else(|| vec![stem.with_added_extension(extension)], |names| resolve(m, names));
        for path in &paths {
            with_examples(m, |m, examples| read(m, examples, path, sign, named.is_some()));
        }
        if named.is_none() && paths[0].is_file() {
            let setting = if sign == Sign::Positive { "train_pos" } else { "train_neg" };
            let name = Stored::build(|_| Atom::new(&paths[0].to_string_lossy()).into());
            let set = m.state::<Declarations>().settings.set(Atom::new(setting), name.term());
            set.expect("an atom is a file name");
        }
    }
    Ok(())
}

/// Consults a task's main file, in place of the last task.
fn consult(m: &mut Machine, path: &Path) -> Result<(), Stop> {
    begin(m, path);
    guarded(m, path, |m| consult_part(m, path))
}

/// Forgets the last task, to read the one whose main file this is.
pub(super) fn begin(m: &mut Machine, path: &Path) {
    let sources = Sources {
        main: std::path::absolute(path).ok(),
        folder: path.parent().unwrap_or(Path::new("")).to_owned(),
        ..Sources::default()
    };
    let Sources { consulted, defined, .. } = std::mem::replace(m.state::<Sources>(), sources);
    consulted.iter().for_each(|file| builtins::unload(m, file));
    defined.into_iter().for_each(|predicate| m.program_mut().abolish(predicate));
    start(m);
}

/// Notes predicates that are to go when the task does.
pub(super) fn note_defined(m: &mut Machine, predicates: impl IntoIterator<Item = Functor>) {
    m.state::<Sources>().defined.extend(predicates);
}

/// Consults one of the task's files.
pub(super) fn consult_part(m: &mut Machine, path: &Path) -> Result<(), Stop> {
    let before = loaded_files(m);
    let ended = builtins::consult(m, path);
    divert_clauses(m, None);
    let loaded = loaded_files(m).into_iter().filter(|file| !before.contains(file));
    m.state::<Sources>().consulted.extend(loaded);
    ended
}

/// The file that an atom or a string names.
pub fn file_name(term: Term<'_>) -> Result<String, Stop> {
    super::kinds::file(term).map_err(|_| Stop::expected("file_name", term))
}

/// The files that a setting names.
pub fn resolve(m: &mut Machine, names: &[String]) -> Vec<PathBuf> {
    names.iter().map(|name| m.state::<Sources>().folder.join(name)).collect()
}

/// Every file that the task has been read from.
pub fn input_files(m: &mut Machine) -> Vec<PathBuf> {
    [loaded_files(m), m.state::<Sources>().examples.clone()].concat()
}

/// The `.b`, `.s` or `.pl` file of the task, if it was read from one.
pub fn main_file(m: &mut Machine) -> Option<PathBuf> {
    m.state::<Sources>().main.clone()
}

/// Refuses to have one of those files written over.
pub fn check_not_input(m: &mut Machine, path: &Path) -> std::io::Result<()> {
    let inputs = input_files(m).into_iter().chain(main_file(m)).collect::<Vec<_>>();
    match inputs.iter().any(|input| same_file::is_same_file(input, path).unwrap_or(false)) {
        true => Err(std::io::Error::other("it is one of the task's own files")),
        false if super::tables::is_source(path, m.program()) => {
            Err(std::io::Error::other("it holds tables of data"))
        }
        false => Ok(()),
    }
}

/// Adds the examples in a file. Its absence is reported as an error if it is `required`.
pub fn read(m: &mut Machine, examples: &mut Examples, path: &Path, sign: Sign, required: bool) {
    m.state::<Sources>().examples.push(path.to_owned());
    let kind = if sign == Sign::Positive { "positive" } else { "negative" };
    let settings = &m.state::<Declarations>().settings;
    let needs_none = settings.derive_negatives != Negatives::Given
        || settings.evalfn == Evalfn::PosOnly
        || settings.tree_type.is_some();
    let is_optional = needs_none && sign == Sign::Negative && !required;
    match examples.read(m, path, sign) {
        Ok(()) => {}
        Err(error) if error.kind() == ErrorKind::NotFound && is_optional => {}
        Err(error) if error.kind() == ErrorKind::NotFound && !required => {
            report(
                m,
                Diagnostic::warning(
                    None,
                    format!("there is no {}, so no {kind} examples", path.display()),
                ),
            );
        }
        Err(error) => {
            report(
                m,
                Diagnostic::error(
                    None,
                    format!("cannot read the {kind} examples in {}: {error}", path.display()),
                ),
            );
        }
    }
}

/// The examples in the files that `test_pos` and `test_neg` name, if they name any.
pub fn test_examples(m: &mut Machine) -> Option<Examples> {
    let Settings { test_pos, test_neg, .. } = m.state::<Declarations>().settings.clone();
    let mut examples = Examples::default();
    for (sign, names) in [(Sign::Positive, &test_pos), (Sign::Negative, &test_neg)] {
        resolve(m, names).iter().for_each(|path| read(m, &mut examples, path, sign, true));
    }
    (!test_pos.is_empty() || !test_neg.is_empty()).then_some(examples)
}
