//! One load of a file: its clauses, its directives and the files that it includes.

use std::path::Path;

use super::conditions::ConditionalStack;
use super::modules::{as_attribute_hook, rename};
use super::paths::{self, LoadTarget};
use super::sources::{self, LoadedFile};
use super::{ClauseSink, LoadFrame, LoadState};
use crate::atom;
use crate::builtins::flags::double_quotes;
use crate::builtins::reports::counting_errors;
use crate::builtins::{args, is_quiet, report, write_error};
use crate::engine::{Limits, Machine, Stop, clause_parts, strip_module};
use crate::syntax::{Diagnostic, FactRun, Location, Reader};
use crate::term::{Atom, Functor, Heap, Stored, Term, Value};

/// The most files that may be loading at once, since each takes some of the Rust stack.
const MOST_NESTED: usize = 100;

pub(super) fn load(
    m: &mut Machine,
    path: &Path,
    text: &[u8],
    is_imported: bool,
) -> Result<(), Stop> {
    if !may_enter(m, path) {
        return Ok(());
    }
    // Clauses typed in belong to no file, so later ones do not replace them.
    let is_file = path != Path::new("user");
    if is_file {
        sources::unload(m, path);
        let mut source = LoadedFile::default();
        source.add_file(path);
        sources::record(m, path, source);
    }
    let quotes = m.program().flag(atom!("double_quotes"));
    let ((mut source, outcome), errors) = counting_errors(m, |m| {
        let (source, hooks) = Default::default();
        let mut loader = Loader { m, source, hooks, is_imported, module: atom!("user") };
        let frame = loader.file(path, text);
        restore_quotes(loader.m, quotes);
        let outcome = frame.and_then(|frame| loader.finish(frame));
        (loader.source, outcome)
    });
    if is_file {
        (source.errors, source.is_imported) = (errors, is_imported);
        source.is_confined = crate::builtins::io::is_confined(m);
        sources::record(m, path, source);
    }
    outcome
}

/// A file's `double_quotes` flag ends with the file.
fn restore_quotes(m: &mut Machine, quotes: Option<Value>) {
    if quotes != m.program().flag(atom!("double_quotes")) {
        let quotes = quotes.unwrap_or(Value::from(atom!("string")));
        m.program_mut().set_flag(atom!("double_quotes"), quotes);
    }
}

/// Whether a file can be loaded inside those that are loading now. If not, says why.
fn may_enter(m: &mut Machine, path: &Path) -> bool {
    let (location, identity) = (super::loading_location(m), paths::identity(path));
    let frames = &m.state::<LoadState>().frames;
    let reading = |frame: &LoadFrame| !frame.is_read && paths::identity(&frame.path) == identity;
    let diagnostic = if frames.iter().any(reading) {
        Diagnostic::warning(location, format!("{} is already being loaded", path.display()))
    } else if frames.len() >= MOST_NESTED {
        Diagnostic::error(location, format!("files load each other more than {MOST_NESTED} deep"))
    } else {
        return true;
    };
    report(m, diagnostic);
    false
}

/// What a directive may have changed about the treatment of clauses.
#[derive(Default)]
struct LoadHooks {
    diversion: Option<ClauseSink>,
    /// Whether every term needs expanding or renaming, and not just grammar rules.
    expands: bool,
    has_modules: bool,
    warn_of_singletons: bool,
}

pub(super) struct Loader<'m> {
    pub m: &'m mut Machine,
    source: LoadedFile,
    hooks: LoadHooks,
    pub is_imported: bool,
    pub module: Atom,
}

fn directive(term: Term<'_>) -> Option<Term<'_>> {
    term.matching(Atom::NECK).or_else(|| term.matching(atom!("?-"))).map(|[goal]| goal)
}

/// The predicates that rewrite what is loaded, once they have clauses.
fn expansions() -> [Functor; 3] {
    [atom!("term_expansion"), atom!("goal_expansion"), atom!("$arithmetic_function")]
        .map(|name| Functor::new(name, 2))
}

/// The clauses and directives that a term of a module stands for.
fn expand(
    m: &mut Machine,
    term: Term<'_>,
    module: Atom,
    limits: Limits,
) -> Result<Vec<Stored>, Stop> {
    let [term, expansion] = [m.heap_mut().copy(term), m.heap_mut().var()];
    let goal = m.heap_mut().compound(atom!("$expand_term"), &[term, expansion]);
    m.once(goal, limits)?;
    let terms = args::cells(m.term(expansion)).unwrap_or(vec![expansion]);
    let kind = atom!("clause").into();
    terms
        .into_iter()
        .map(|term| rename(m, module, kind, term).map(|term| Stored::new(m.term(term))))
        .collect()
}

impl Loader<'_> {
    fn in_frame(
        &mut self,
        frame: LoadFrame,
        work: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<LoadFrame, Stop> {
        self.m.state::<LoadState>().frames.push(frame);
        let outcome = work(self);
        let frame = self.m.state::<LoadState>().frames.pop();
        outcome.map(|()| frame.expect("the frame was just pushed"))
    }

    /// Reads a file or an included one, and gives its frame.
    fn file(&mut self, path: &Path, text: &[u8]) -> Result<LoadFrame, Stop> {
        self.source.add_file(path);
        let frame = LoadFrame { path: path.into(), ..LoadFrame::default() };
        if paths::is_aleph_source(path, text) {
            if !is_quiet(self.m.program()) {
                let note =
                    format!("% {} is Aleph, so the built-in learner is used\n", path.display());
                write_error(self.m, &note)?;
            }
            return Ok(frame);
        }
        self.in_frame(frame, |loader| loader.clauses(path, text))
    }

    /// Runs a file's `initialization` goals.
    fn finish(&mut self, mut frame: LoadFrame) -> Result<(), Stop> {
        frame.is_read = true;
        while !frame.init_goals.is_empty() {
            let goals = std::mem::take(&mut frame.init_goals);
            frame = self.in_frame(frame, |loader| {
                goals.iter().try_for_each(|(goal, location)| loader.run(goal.term(), *location))
            })?;
        }
        Ok(())
    }

    pub(super) fn refresh_hooks(&mut self) {
        let expands = self.module != atom!("user")
            || expansions().into_iter().any(|hook| self.m.program().clause_count(hook) > 0);
        let &mut LoadState { diversion, has_modules, warn_of_singletons, .. } = self.m.state();
        self.hooks = LoadHooks { diversion, expands, has_modules, warn_of_singletons };
    }

    fn clauses(&mut self, path: &Path, text: &[u8]) -> Result<(), Stop> {
        let (mut reader, mut heap) = (Reader::new(text, paths::file_atom(path)), Heap::default());
        let mut conditions = ConditionalStack::default();
        if text.starts_with(b"#!") {
            // YAP's scripts go on with more such lines.
            let lines = text.split_inclusive(|&byte| byte == b'\n');
            reader.skip(lines.take_while(|line| line[0] == b'#').map(<[u8]>::len).sum());
        }
        self.refresh_hooks();
        reader.set_double_quotes(double_quotes(self.m.program()));
        let progol = self.m.state::<LoadState>().progol;
        reader.set_progol(progol.is_some());
        reader.read_ahead();
        loop {
            while progol.is_none() && !conditions.skipping() && self.add_facts(&mut reader) {}
            let Some(read) = reader.read(&mut heap, self.m.program().ops()) else { break };
            match read.map(|term| heap.term(term)) {
                Ok(term) if let Some(translate) = progol => {
                    if let Some(term) = translate(self.m, term, reader.location()) {
                        self.term(term.term(), reader.location())?;
                    }
                }
                Ok(term) if let Some(goal) = directive(term) => {
                    let location = reader.location();
                    if !self.conditional(goal, location, &mut conditions)? && !conditions.skipping()
                    {
                        self.term(term, location)?;
                        if let Some([name, exports]) = goal.matching(atom!("module")) {
                            self.begin_module(name, exports, path, text)?;
                        }
                    }
                    reader.set_double_quotes(double_quotes(self.m.program()));
                }
                _ if conditions.skipping() => {}
                Ok(term) if term.as_atom() == Some(atom!("end_of_file")) => break,
                Ok(term) => {
                    self.check_singletons(&mut reader);
                    self.term(term, reader.location())?;
                }
                Err(error) => report(self.m, error.diagnostic()),
            }
            if self.m.interrupt().is_raised() {
                return Err(Stop::Interrupted);
            }
            heap.truncate(0);
        }
        while let Some(location) = conditions.close() {
            report(self.m, Diagnostic::error(Some(location), "this `:- if` has no `:- endif`"));
        }
        reader.warning().into_iter().for_each(|warning| report(self.m, warning));
        Ok(())
    }

    /// Adds the run of flat facts that comes next, unless a fact of it needs more than adding.
    fn add_facts(&mut self, reader: &mut Reader<'_>) -> bool {
        if self.hooks.expands || self.hooks.diversion.is_some() {
            return false;
        }
        let accept = |facts: &FactRun| {
            !facts.predicates.keys().any(|&functor| {
                expansions().contains(&functor)
                    || self.m.program().is_protected(functor)
                    || self.hooks.has_modules && self.is_imported_name(functor)
            })
        };
        let Some(facts) = reader.facts(accept) else { return false };
        let (program, mut heap) = (self.m.program_mut(), Heap::default());
        for (functor, rows) in facts.predicates {
            self.source.add_facts(functor, &rows.cells);
            let (location, mut rest) = (reader.locate(rows.offset), &rows.cells[..]);
            while !rest.is_empty() && !program.extend_table(functor, rest) {
                let (row, after) = rest.split_at(functor.arity as usize);
                let fact = heap.compound(functor.name, row);
                program.add_clause(heap.term(fact), Some(location)).expect("a fact is a clause");
                heap.truncate(0);
                rest = after;
            }
        }
        true
    }

    fn check_singletons(&mut self, reader: &mut Reader<'_>) {
        if self.hooks.warn_of_singletons {
            let lone =
                reader.variables().filter(|(name, var)| var.singleton && !name.starts_with('_'));
            let names = lone.map(|(name, _)| name).collect::<Vec<_>>().join(", ");
            if !names.is_empty() {
                let message = format!("singleton variables: {names}");
                report(self.m, Diagnostic::warning(Some(reader.location()), message));
            }
        }
    }

    /// Handles a term as it was read.
    fn term(&mut self, term: Term<'_>, location: Location) -> Result<(), Stop> {
        let is_plain = !self.hooks.expands && !self.hooks.has_modules;
        let is = |neck| term.matching::<2>(neck).is_some();
        if is_plain && !is(atom!("-->")) && !is(atom!("=>")) {
            return self.expanded(term, location);
        }
        let (limits, module) = (self.limits(Some(location)), self.module);
        match self.m.scope(|m| expand(m, term, module, limits)) {
            Ok(terms) => terms.iter().try_for_each(|term| self.expanded(term.term(), location)),
            Err(stop) => self.report_stop(stop, "cannot expand", term, Some(location)),
        }
    }

    fn expanded(&mut self, term: Term<'_>, location: Location) -> Result<(), Stop> {
        if let Some(goal) = directive(term) {
            match strip_module(goal).matching(atom!("include")) {
                Some([file]) => self.include(file, location)?,
                None => self.run(goal, Some(location))?,
            }
            self.refresh_hooks();
        } else if let Some(divert) = self.hooks.diversion {
            self.m.scope(|m| {
                let clause = m.heap_mut().copy(term);
                divert(m, clause, location);
            });
        } else if let Err(stop) = self.add(term, location) {
            self.report_stop(stop, "cannot add the clause", term, Some(location))?;
        }
        Ok(())
    }

    fn add(&mut self, clause: Term<'_>, location: Location) -> Result<(), Stop> {
        let head = clause_parts(clause).0;
        // A list or a conjunction here is a mistake, such as a missing `:-` or a comma for a dot.
        let Some(functor) = head.functor().filter(|&functor| functor != Functor::CONS) else {
            return Err(Stop::expected("callable", head));
        };
        if let Some(renamed) = as_attribute_hook(clause, functor) {
            return self.add(renamed.term(), location);
        }
        if self.hooks.has_modules && self.is_imported_name(functor) {
            return Err(Stop::procedure_error("define", "imported_procedure", functor));
        }
        self.m.program_mut().add_clause(clause, Some(location))?;
        self.source.add_clause(functor, clause);
        self.hooks.expands |= expansions().contains(&functor);
        Ok(())
    }

    fn include(&mut self, file: Term<'_>, location: Location) -> Result<(), Stop> {
        self.limits(Some(location));
        let found = self.m.scope(|m| {
            let file = m.heap_mut().copy(file);
            let LoadTarget::File(path) = paths::target(m, file)? else { return Ok(None) };
            Ok(Some((paths::read(m, &path)?, path)))
        });
        match found {
            Ok(Some((text, path))) if may_enter(self.m, &path) => {
                let included = self.file(&path, &text)?;
                let outer = self.m.state::<LoadState>().frames.last_mut();
                outer.expect("a file is loading").init_goals.extend(included.init_goals);
                Ok(())
            }
            Ok(_) => Ok(()),
            Err(stop) => self.report_stop(stop, "cannot include", file, Some(location)),
        }
    }
}
