//! Loading source files.
//!
//! A problem in a file never stops its load: it is reported, and the next clause is read.

mod conditions;
mod directives;
mod loader;
mod modules;
mod paths;
mod sources;

use std::io;
use std::path::{Path, PathBuf};

pub use modules::resolve_modules;
pub(super) use paths::leave_source_folders;
pub use paths::resolve_path;
pub use sources::{load_errors, loaded_files, unload};

use super::flags::double_quotes;
use super::{args, describe, report};
use crate::atom;
use crate::engine::{Builtins, Machine, Stop};
use crate::syntax::{Diagnostic, Location, Reader};
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term};
use modules::Imports;
use paths::LoadTarget;

pub(super) fn register(table: &mut Builtins) {
    modules::register(table);
    table.library(include_str!("../../../prolog/grammar.pl"));
    table.library(include_str!("../../../prolog/expand.pl"));
    for (name, arity) in
        [("consult", 1), ("reconsult", 1), ("compile", 1), ("load_files", 1), ("load_files", 2)]
    {
        table
            .effect(name, arity, |m, args| load_all(m, args[0], true, None))
            .help("consult(+Files): Loads them, replacing the clauses of an earlier load.");
    }
    table
        .effect(".", 2, |m, args| {
            let files = m.heap_mut().compound(Atom::DOT, args);
            load_all(m, files, true, None)
                .map_err(|stop| stop.raised_by(Functor::new(atom!("consult"), 1)))
        })
        .help("[+File, ...]: The same as consult/1.");
    for (name, arity) in
        [("ensure_loaded", 1), ("use_module", 1), ("use_module", 2), ("reexport", 1)]
    {
        table
            .effect(name, arity, |m, args| {
                let imports = args.get(1).and_then(|&list| modules::imports(m.term(list)));
                load_all(m, args[0], false, imports.as_ref())
            })
            .help(
                "ensure_loaded(+Files), use_module(+Files): Loads those that are not loaded yet.",
            );
    }
    table.effect("make", 0, make).help("make: Loads again the files that have changed.");
    table
        .effect("initialization", 1, |m, args| {
            initialization(m, &[args[0], atom!("after_load").into()])
        })
        .help("initialization(:Goal): Runs it once its file is loaded.");
    table
        .effect("initialization", 2, initialization)
        .help("initialization(:Goal, +When): When is now, after_load, or main to run it and exit.");
    table
        .effect("style_check", 1, style_check)
        .help("style_check(+Check): +singleton or -singleton.");
    table
        .effect("prolog_load_context", 2, prolog_load_context)
        .help("prolog_load_context(?Key, ?Value): The source, file or directory being loaded.");
    table
        .effect("exists_source", 1, |m, args| Ok(paths::target(m, args[0]).is_ok()))
        .help("exists_source(+File): There is such a file or library to load.");
    table.effect("source_file", 1, source_file).help("source_file(?File): Each loaded file.");
}

/// A file that is being read.
#[derive(Clone, Default)]
struct LoadFrame {
    path: PathBuf,
    /// The directive that is running.
    location: Option<Location>,
    /// Whether all its clauses have been read.
    is_read: bool,
    /// Whether it has changed the working directory.
    has_left_folder: bool,
    /// The goals to run when the file has been read.
    init_goals: Vec<(Stored, Option<Location>)>,
}

/// Receives the clauses that are read, which are then not added to the program.
pub type ClauseSink = fn(&mut Machine, Cell, Location);

/// Gives what is to be loaded in place of a term that was read, if anything is.
pub type TermTranslator = fn(&mut Machine, Term<'_>, Location) -> Option<Stored>;

/// Forgets what the directives of a file have declared.
pub type DeclarationEraser = fn(&mut Machine, Atom);

/// What the loader keeps in a machine.
#[derive(Clone, Default)]
struct LoadState {
    /// Innermost last.
    frames: Vec<LoadFrame>,
    /// The inferences that each directive may take.
    budget: Option<u64>,
    diversion: Option<ClauseSink>,
    progol: Option<TermTranslator>,
    eraser: Option<DeclarationEraser>,
    warn_of_singletons: bool,
    /// Whether any module has been given private predicates.
    has_modules: bool,
    /// The goal of `initialization(Goal, main)`, and whether it is a task's.
    main: Option<(Stored, bool)>,
}

/// Loads a file, running its directives as they come, and replacing an earlier load of it.
///
/// Problems are [`report`]ed. The only errors are [`Stop::Interrupted`] and [`Stop::Halt`].
pub fn consult(m: &mut Machine, path: &Path) -> Result<(), Stop> {
    let path = paths::with_extension(path, &["", ".pl", ".yap"]).unwrap_or(path.into());
    match paths::text(m, &path) {
        Ok(text) => consult_text(m, &path, &text),
        Err(error) => {
            let message = format!("cannot read {}: {error}", path.display());
            let diagnostic = Diagnostic::error(loading_location(m), message);
            report(m, diagnostic);
            Ok(())
        }
    }
}

/// Loads `text` as [`consult`] would if it were the file at `path`.
pub fn consult_text(m: &mut Machine, path: &Path, text: &[u8]) -> Result<(), Stop> {
    loader::load(m, path, text, false)
}

/// Gives each term of a file to `each`, read with the machine's operators. Syntax errors are reported.
pub fn read_terms(
    m: &mut Machine,
    path: &Path,
    each: impl FnMut(Term<'_>, Location),
) -> io::Result<()> {
    paths::text(m, path).map(|text| read_text_terms(m, path, &text, each))
}

/// Reads `text` as [`read_terms`] would if it were the file at `path`.
pub fn read_text_terms(
    m: &mut Machine,
    path: &Path,
    text: &[u8],
    mut each: impl FnMut(Term<'_>, Location),
) {
    let (mut reader, mut heap) = (Reader::new(text, paths::file_atom(path)), Heap::default());
    reader.set_double_quotes(double_quotes(m.program()));
    while let Some(read) = reader.read(&mut heap, m.program().ops()) {
        match read {
            Ok(term) if term == Cell::atom(atom!("end_of_file")) => break,
            Ok(term) => each(heap.term(term), reader.location()),
            Err(error) => report(m, error.diagnostic()),
        }
        heap.truncate(0);
    }
    reader.warning().into_iter().for_each(|warning| report(m, warning));
}

/// Bounds the inferences of each directive, so that one which never ends is reported. Gives the
/// old bound.
pub fn set_directive_budget(m: &mut Machine, inferences: Option<u64>) -> Option<u64> {
    std::mem::replace(&mut m.state::<LoadState>().budget, inferences)
}

/// While set, the clauses read go to this function and not to the program.
pub fn divert_clauses(m: &mut Machine, diversion: Option<ClauseSink>) {
    m.state::<LoadState>().diversion = diversion;
}

/// While set, files are read in Progol's syntax, and each term goes through this function.
pub fn read_as_progol(m: &mut Machine, translator: Option<TermTranslator>) {
    m.state::<LoadState>().progol = translator;
}

/// Has `make/0` call this function for each file that it is about to load again.
pub fn before_reloading(m: &mut Machine, eraser: DeclarationEraser) {
    m.state::<LoadState>().eraser = Some(eraser);
}

/// Whether to warn of variables that appear only once in a clause.
///
/// Gives the earlier choice.
pub fn warn_of_singletons(m: &mut Machine, warn: bool) -> bool {
    std::mem::replace(&mut m.state::<LoadState>().warn_of_singletons, warn)
}

/// Where the directive that is running was read.
pub fn loading_location(m: &mut Machine) -> Option<Location> {
    m.state::<LoadState>().frames.last()?.location
}

/// The goal of the last `initialization(Goal, main)`. A task's goal confines the machine.
pub fn main_goal(m: &mut Machine) -> Option<Stored> {
    let (goal, is_confined) = m.state::<LoadState>().main.clone()?;
    if is_confined {
        super::confine(m);
    }
    Some(goal)
}

/// Loads a file or a list of them. Every file is tried before an error is raised.
fn load_all(
    m: &mut Machine,
    files: Cell,
    again: bool,
    imports: Option<&Imports>,
) -> Result<bool, Stop> {
    let term = m.term(files);
    let is_list = term.cell() == Cell::NIL || term.matching::<2>(Atom::DOT).is_some();
    let files = if is_list { args::cells(term)? } else { vec![files] };
    let mut outcome = Ok(true);
    for file in files {
        match load_one(m, file, again, imports) {
            Err(stop @ Stop::Thrown(_)) => {
                if let Err(earlier) = std::mem::replace(&mut outcome, Err(stop)) {
                    let diagnostic = Diagnostic::error(loading_location(m), describe(m, &earlier));
                    report(m, diagnostic);
                }
            }
            other => other?,
        }
    }
    outcome
}

fn load_one(
    m: &mut Machine,
    file: Cell,
    again: bool,
    imports: Option<&Imports>,
) -> Result<(), Stop> {
    match paths::target(m, file)? {
        LoadTarget::BuiltIn => Ok(()),
        LoadTarget::File(path) if !again && sources::is_loaded(m, &path) => {
            modules::import(m, &path, imports)
        }
        LoadTarget::File(path) => {
            // A module that the user loads directly is the program, so nothing in it is hidden.
            let is_imported = !again || !m.state::<LoadState>().frames.is_empty();
            modules::restrict(m, &path, imports);
            let text = paths::read(m, &path)?;
            loader::load(m, &path, &text, is_imported)?;
            modules::import(m, &path, imports)
        }
        LoadTarget::Library(name, _) if sources::is_loaded(m, Path::new(name)) => Ok(()),
        LoadTarget::Library(name, text) => loader::load(m, Path::new(name), text.as_bytes(), true),
        LoadTarget::User => {
            let mut text = String::new();
            while let Some(line) = super::read_line(m)?.filter(|line| line.trim() != "end_of_file.")
            {
                text += &(line + "\n");
            }
            loader::load(m, Path::new("user"), text.as_bytes(), false)
        }
    }
}

fn make(m: &mut Machine, _: &[Cell]) -> Result<bool, Stop> {
    for (path, source) in sources::changed(m) {
        let text = paths::read(m, &path)?;
        if let Some(erase) = m.state::<LoadState>().eraser {
            source.paths().for_each(|file| erase(m, paths::file_atom(file)));
        }
        let load = |m: &mut Machine| loader::load(m, &path, &text, source.is_imported);
        if source.is_confined { super::confined(m, load) } else { load(m) }?;
        super::write_error(m, &format!("% reloaded {}\n", path.display()))?;
    }
    Ok(true)
}

fn initialization(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let (goal, when) = (Stored::new(m.term(args[0])), m.term(args[1]).as_atom());
    let (is_confined, loading) = (super::io::is_confined(m), m.state::<LoadState>());
    match (when.map_or("", Atom::as_str), loading.frames.last_mut()) {
        ("main", _) => loading.main = Some((goal, is_confined)),
        ("after_load" | "program", Some(frame)) => frame.init_goals.push((goal, frame.location)),
        ("after_load" | "program" | "now", _) => return m.once(args[0], Default::default()),
        _ => return Err(Stop::domain_error("initialization_type", m.term(args[1]))),
    }
    Ok(true)
}

/// Only singletons are checked, so the other checks have nothing to change.
fn style_check(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let names_singletons = |check: Term<'_>| check.as_atom() == Some(atom!("singleton"));
    for (sign, warn) in [(Atom::PLUS, true), (Atom::MINUS, false)] {
        if m.term(args[0]).matching(sign).is_some_and(|[check]| names_singletons(check)) {
            warn_of_singletons(m, warn);
        }
    }
    Ok(true)
}

fn prolog_load_context(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let Some(frame) = m.state::<LoadState>().frames.last() else { return Ok(false) };
    let file = paths::identity(&frame.path);
    let context =
        [("source", &*file), ("file", &file), ("directory", file.parent().unwrap_or(&file))];
    let rows = context.map(|(key, path)| [Atom::new(key).into(), paths::file_atom(path).into()]);
    m.unify_rows(args, &rows)
}

fn source_file(m: &mut Machine, args: &[Cell]) -> Result<bool, Stop> {
    let name = |path: PathBuf| paths::file_atom(&paths::identity(&path)).into();
    let files: Vec<Cell> = loaded_files(m).into_iter().map(name).collect();
    m.unify_each(args[0], &files)
}
