//! `feature_table/1,2`, and what they share with the command. The name `features/2` is Aleph's.

use std::path::{Path, PathBuf};

use super::stem::{self, Kind, Rendering};
use super::{options, session};
use crate::builtins::{self, args, report, resolve_path, save_text};
use crate::engine::{Builtins, Machine, Stop};
use crate::learn::features::{Definitions, Sheet};
use crate::model::data::{self, Form};
use crate::model::{Error, Proving};
use crate::syntax::Diagnostic;
use crate::task::{Task, sources};
use crate::term::{Cell, Stored};

pub fn register(table: &mut Builtins) {
    table.effect("feature_table", 1, builtin).help(
        "feature_table(+Stem): Writes the examples as a table in Stem.csv, and the definitions of its \
         columns in Stem.pl.",
    );
    table.effect("feature_table", 2, builtin).help(
        "feature_table(+Stem, +Options): The same, with the options of hornbeam features, \
         such as [using('train.pl'), examples(held_out)].",
    );
}

/// Which features, of which examples.
#[derive(clap::Args, Clone, Default, Debug)]
pub struct Flattening {
    /// Take the features from a file of definitions, in place of finding them
    #[arg(long, value_name = "FILE")]
    pub using: Option<PathBuf>,

    /// Add at most this many rules as features. They are fitted to the labels, so a score from
    /// cross-validating the table would flatter them
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "using")]
    pub rules: usize,

    /// Give the rows of these examples: a stem, a knowledge base, Prolog files or tables
    #[arg(long, alias = "test", value_name = "FILE", num_args = 1..)]
    pub examples: Vec<PathBuf>,

    /// Those examples have no labels
    #[arg(long, requires = "examples")]
    pub unlabelled: bool,
}

impl Flattening {
    /// The table that the options ask for. Problems in the files are reported, as are warnings.
    pub fn sheet(&self, m: &mut Machine, mut task: Task) -> Result<Sheet, Error> {
        let (mut proving, errors) = (Proving::new(&task), builtins::printed_errors(m));
        let definitions = match &self.using {
            Some(path) => read(m, path, &mut task)?,
            None => Definitions::find(&task, self.rules, &mut proving)?,
        };
        if !self.examples.is_empty() {
            let (target, is_unlabelled) = (&definitions.target, self.unlabelled);
            let predicates = [target.head.template.predicate].into();
            let form =
                Form { predicates, labels: target.predicted.clone(), is_unlabelled, called: None };
            let read = |m: &mut Machine| data::read(m, &self.examples, &form);
            let (other, problems) = builtins::collect_diagnostics(&mut task.background, read);
            problems.into_iter().for_each(|problem| report(m, problem));
            task = other.map_err(|stop| Error::of(m, stop))?;
        }
        if builtins::printed_errors(m) > errors {
            return Err(Error::Task("no table was made, because of the errors above".into()));
        }
        let sheet = Sheet::new(definitions, (&task, !self.unlabelled), &mut proving);
        proving.into_warnings().into_iter().for_each(|warning| report(m, warning));
        sheet
    }

    /// The files for a stem: the table, and the definitions unless they were given.
    pub fn files(&self, stem: &Path) -> Result<Vec<(PathBuf, Rendering<Sheet>)>, Error> {
        let kinds: [Kind<Sheet>; 2] = [
            ("csv", "example,", Sheet::to_csv),
            ("pl", Definitions::HEADER, |sheet| sheet.definitions.to_prolog()),
        ];
        stem::files(stem, &kinds[..if self.using.is_some() { 1 } else { 2 }])
    }
}

/// Reads definitions as data. The file's clauses for new predicates join the task's background.
fn read(m: &mut Machine, path: &Path, task: &mut Task) -> Result<Definitions, Error> {
    let (mut definitions, mut terms) = (Definitions::empty(task)?, Vec::new());
    builtins::read_terms(m, path, |term, location| terms.push((Stored::new(term), location)))
        .map_err(|error| Error::Task(format!("cannot read {}: {error}", path.display())))?;
    let before = task.background.program().clone();
    for (term, location) in terms {
        let predicate = crate::engine::clause_parts(term.term()).0.functor();
        let fault = match definitions.read(term.term()) {
            Ok(false) if !predicate.is_some_and(|it| before.is_user_defined(it)) => {
                let added = task.background.program_mut().add_clause(term.term(), Some(location));
                added.err().map(|stop| builtins::describe(m, &stop))
            }
            read => read.err(),
        };
        fault.into_iter().for_each(|it| report(m, Diagnostic::error(Some(location), it)));
    }
    match definitions.named.is_empty() {
        true => Err(Error::Task(format!("{} has no clause for feature/3", path.display()))),
        false => Ok(definitions),
    }
}

fn builtin(m: &mut Machine, given: &[Cell]) -> Result<bool, Stop> {
    let listed = args::list(m.term(given.get(1).copied().unwrap_or(Cell::NIL)))?;
    let mut options: Flattening = options::read(m, &listed)?;
    for path in options.using.iter_mut().chain(&mut options.examples) {
        *path = resolve_path(m, &path.to_string_lossy());
    }
    let (stem, task) = (sources::file_name(m.term(given[0]))?, session::task(m)?);
    let (files, sheet) = (options.files(&resolve_path(m, &stem))?, options.sheet(m, task)?);
    for (path, text) in files {
        save_text(m, &path.to_string_lossy(), &text(&sheet))?;
    }
    Ok(true)
}
