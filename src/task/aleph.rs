//! Aleph's files: `.b`, `.f` and `.n`, or the one file of the SWI-Prolog pack.

use std::io::ErrorKind;
use std::path::Path;

use super::settings::{Evalfn, Negatives};
use super::sources::{self, resolve};
use super::{Declarations, Examples, Settings, Sign};
use crate::builtins::{ClauseSink, divert_clauses, loading_location, report, warn};
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::{Diagnostic, Location};
use crate::term::{Atom, Cell, Stored, Value};

pub(super) fn register(table: &mut Builtins) {
    let mut section = |name, diversion: Option<ClauseSink>, help| {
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
    table.effect("aleph", 0, start).help(
        "aleph: Starts a one-file task, and forgets the settings, modes and examples of the last.",
    );
}

/// Where the task that is being declared began.
#[derive(Clone, Copy, Default)]
struct TaskStart {
    /// Whether its main file is being read as a task, so that all that is declared is its own.
    is_reading: bool,
    directive: Option<Location>,
}

/// Forgets the last task, but not what the file at hand has declared of this one.
fn start(m: &mut Machine, _: &[Cell]) -> Result<bool, Stop> {
    let (here, before) = (loading_location(m), m.state::<Declarations>().clone());
    let TaskStart { is_reading, directive } = *m.state();
    let origins = &before.bias.origins;
    let places = origins.modes.values().chain(origins.determinations.values()).chain(&directive);
    // A place further down is from the last time that the file was loaded.
    let last = places.filter(|at| here.is_some_and(|here| here.file == at.file)).map(|at| at.line);
    let is_continued = last.max().zip(here).is_some_and(|(last, here)| last < here.line);
    sources::forget_declarations(m);
    m.state::<TaskStart>().directive = here;
    if is_reading || is_continued && before.examples.positives.is_empty() {
        *m.state() = before;
    } else if is_continued {
        let message = "this :- aleph. starts a new task, without the modes and examples above it";
        report(m, Diagnostic::warning(here, message));
    }
    Ok(true)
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

/// Reads the background, positives and negatives with these stems. Problems are reported.
pub fn read_all(
    m: &mut Machine,
    [background, positives, negatives]: [&Path; 3],
) -> Result<(), Stop> {
    let main = background.with_added_extension("b");
    consult(m, &main)?;
    // That has been reported, and would explain whatever else is missing.
    if !main.exists() && !positives.with_added_extension("f").exists() {
        return Ok(());
    }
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
            let name = Value::from(Atom::new(&paths[0].to_string_lossy()));
            let set = m.state::<Declarations>().settings.set(Atom::new(setting), name.term());
            set.expect("an atom is a file name");
        }
    }
    Ok(())
}

/// Consults a task's main file, in place of the last task.
pub(super) fn consult(m: &mut Machine, path: &Path) -> Result<(), Stop> {
    sources::begin(m, path);
    m.state::<TaskStart>().is_reading = true;
    let ended = sources::guarded(m, path, |m| sources::consult_part(m, path));
    *m.state() = TaskStart::default();
    ended
}

/// Adds the examples in a file. Its absence is reported as an error if it is `required`.
pub fn read(m: &mut Machine, examples: &mut Examples, path: &Path, sign: Sign, required: bool) {
    sources::note_examples(m, path);
    let kind = if sign == Sign::Positive { "positive" } else { "negative" };
    let settings = &m.state::<Declarations>().settings;
    let needs_none = settings.derive_negatives != Negatives::Given
        || settings.rules.evalfn == Evalfn::PosOnly
        || settings.tree_type.is_some();

    let Err(error) = examples.read(m, path, sign) else { return };
    let file = path.display();
    if required || error.kind() != ErrorKind::NotFound {
        let message = format!("cannot read the {kind} examples in {file}: {error}");
        report(m, Diagnostic::error(None, message));
    } else if !needs_none || sign == Sign::Positive {
        warn(m, [format!("there is no {file}, so no {kind} examples")]);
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
