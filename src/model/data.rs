//! Other examples for the task that has been read, and the facts that come with them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexSet;

use crate::builtins::{self, brief, report};
use crate::engine::{Machine, Stop};
use crate::syntax::Diagnostic;
use crate::tables::{self, Tables};
use crate::task::format::{has_extension, is_stem_of};
use crate::task::{
    Declarations, Examples, Sign, Task, ace, aleph, popper, progol, refusal, sources,
};
use crate::term::{Atom, Cell, Functor, Stored, Term};

/// What the examples in some files look like.
#[derive(Clone, Default)]
pub struct ExampleFormat {
    /// Their predicates.
    pub predicates: IndexSet<Functor>,
    /// The arguments that hold a label, if it is not the sign.
    pub labels: Vec<usize>,
    /// Whether they are only to be predicted. Then a label may be a variable or be left out, and
    /// all count as positives.
    pub is_unlabelled: bool,
    /// The predicates that the model can call, if that is known. Tables need supply no others.
    pub called: Option<IndexSet<Functor>>,
}

impl ExampleFormat {
    /// An example with a variable for each label that it leaves out.
    pub fn completed(&self, example: Term<'_>) -> Option<Stored> {
        let given = example.functor()?;
        if self.predicates.contains(&given) {
            return Some(Stored::new(example));
        }
        let whole = self.predicates.iter().find(|&&it| self.shortened(it) == Some(given))?;
        Some(Stored::build(|heap| {
            let example = heap.copy(example);
            let mut args: Vec<Cell> = heap.term(example).args().map(Term::cell).collect();
            self.labels.iter().for_each(|&at| args.insert(at, heap.var()));
            heap.compound(whole.name, &args)
        }))
    }

    fn shortened(&self, predicate: Functor) -> Option<Functor> {
        let arity = (predicate.arity as usize).checked_sub(self.labels.len())?;
        (self.is_unlabelled && !self.labels.is_empty()).then(|| Functor::new(predicate.name, arity))
    }
}

/// Whether a path names tables. For an imported task, so does any file not named as Prolog's are.
pub fn is_tables(path: &Path, is_imported: bool) -> bool {
    let is_prolog =
        ["pl", "f", "n"].iter().any(|it| has_extension(path, it)) || is_stem_of(path, "f");
    tables::holds_tables(path) || is_imported && is_there(path) && !is_prolog
}

/// Some paths as tables, if any of them names tables.
pub(super) fn named_tables(paths: &[PathBuf], is_imported: bool) -> Option<Tables> {
    paths.iter().any(|path| is_tables(path, is_imported)).then(|| Tables::from_files(paths))
}

/// Whether there is a file or a pipe to read.
fn is_there(path: &Path) -> bool {
    path.exists() && !path.is_dir()
}

/// The machine's task on the examples that some paths name. Problems are reported.
///
/// For an ACE task that is one knowledge base. For an Aleph task each is the stem of a `.f` and a
/// `.n` file, one of those, or a Prolog file whose clauses are examples or else join the background.
/// For Popper's, a file may be like `exs.pl`. For an imported task they may be CSV files or databases, whose facts replace the task's.
pub fn read(m: &mut Machine, paths: &[PathBuf], form: &ExampleFormat) -> Result<Task, Stop> {
    let is_imported = m.program().clause_count(tables::Schema::functor()) > 0;
    if let Some(given) = named_tables(paths, is_imported) {
        return super::imported::read(m, &given, form, None).map_err(|error| refusal(error.0));
    }
    if m.state::<Declarations>().application.is_some() {
        if paths.len() > 1 {
            report(m, Diagnostic::error(None, "an ACE task takes one other knowledge base"));
        }
        let (path, file) = (&paths[0], paths[0].with_added_extension("kb"));
        let is_whole = !file.is_file() && (is_there(path) || has_extension(path, "kb"));
        let task = ace::test_task(m, if is_whole { path } else { &file }, form.is_unlabelled)?;
        return Ok(task.expect("there is an application"));
    }
    let (background, mut examples) = (m.program().clone(), Examples::default());
    let read = |m: &mut Machine| paths.iter().try_for_each(|it| add(m, it, form, &mut examples));
    let ended = builtins::confined(m, read);
    let task = Task { examples, ..Task::declared_on(m) };
    *m.program_mut() = background;
    ended.map(|()| task)
}

fn add(
    m: &mut Machine,
    path: &Path,
    form: &ExampleFormat,
    examples: &mut Examples,
) -> Result<(), Stop> {
    if m.state::<Declarations>().is_progol && !is_there(path) && is_stem_of(path, "pl") {
        return add(m, &path.with_added_extension("pl"), form, examples);
    }
    let [positives, negatives] = ["f", "n"].map(|it| path.with_added_extension(it));
    let is_stem = positives.is_file() || !is_there(path) && !has_extension(path, "f");
    if is_stem && !positives.is_file() && path.is_dir() {
        let message = format!("{} is a folder; name the files in it", path.display());
        report(m, Diagnostic::error(None, message));
    } else if is_stem && !positives.is_file() && (form.is_unlabelled || path.extension().is_some())
    {
        let message = format!("there is no file {}, nor {}", path.display(), positives.display());
        report(m, Diagnostic::error(None, message));
    } else if is_stem {
        add(m, &positives, form, examples)?;
        if negatives.exists() || form.labels.is_empty() && !form.is_unlabelled {
            aleph::read(m, examples, &negatives, Sign::Negative, false);
        }
    } else if m.state::<Declarations>().bias.popper.is_some() && popper::holds_examples(path) {
        popper::read_examples(m, path, examples)?;
    } else if has_extension(path, "n") {
        aleph::read(m, examples, path, Sign::Negative, true);
    } else if has_extension(path, "f") && !form.is_unlabelled {
        aleph::read(m, examples, path, Sign::Positive, true);
    } else {
        consult(m, path, form, examples)?;
    }
    if form.is_unlabelled {
        let negatives = std::mem::take(&mut examples.negatives);
        Arc::make_mut(&mut examples.positives).extend(negatives.iter().cloned());
    }
    Ok(())
}

/// Loads a file, and takes its clauses for the examples' predicates back out of the program.
fn consult(
    m: &mut Machine,
    path: &Path,
    form: &ExampleFormat,
    examples: &mut Examples,
) -> Result<(), Stop> {
    let before = m.program().clone();
    let shortened = form.predicates.iter().filter_map(|&it| form.shortened(it));
    let shortened = shortened.filter(|&it| !before.is_user_defined(it));
    let predicates: Vec<Functor> = form.predicates.iter().copied().chain(shortened).collect();
    predicates.iter().for_each(|&it| m.program_mut().abolish(it));
    if m.state::<Declarations>().is_progol {
        progol::consult_examples(m, path, examples)?;
    } else {
        sources::guarded(m, path, |m| builtins::consult(m, path))?;
    }
    let clauses: Vec<Stored> = predicates.iter().flat_map(|&it| m.program().clauses(it)).collect();
    predicates.iter().for_each(|&it| m.program_mut().adopt(&before, it));
    let has_grown = |it: Functor| m.program().clause_count(it) > before.clause_count(it);
    if m.program().predicates().any(has_grown) {
        warn_of_reuse(m, path, &clauses);
    }
    for clause in clauses {
        match form.completed(clause.term()).filter(|_| form.is_unlabelled) {
            Some(example) => Arc::make_mut(&mut examples.positives).push(example),
            None => examples.add(m, clause, Sign::Positive, None),
        }
    }
    Ok(())
}

/// What a fact or an example is about: its first argument.
pub(crate) fn subject(fact: &Stored) -> Option<Stored> {
    fact.term().args().next().map(Stored::new)
}

/// New facts about an old name are mixed with the old ones, which is seldom meant.
fn warn_of_reuse(m: &mut Machine, path: &Path, examples: &[Stored]) {
    let old = m.state::<Declarations>().examples.all();
    let old: HashSet<Stored> = old.iter().filter_map(subject).collect();
    let facts = examples.iter().filter(|it| it.term().matching::<2>(Atom::NECK).is_none());
    if let Some(name) = facts.filter_map(subject).find(|name| old.contains(name)) {
        let message = format!(
            "{} is in the task's own examples too, so the facts in {} join those that it has there",
            brief(m.program(), name.term()),
            path.display()
        );
        report(m, Diagnostic::warning(None, message));
    }
}
