//! A task's examples as a table of features.

use std::path::{Path, PathBuf};

use super::stem::{self, OutputFileKind, RenderFn};
use crate::builtins::{self, report};
use crate::engine::Machine;
use crate::learn::matrix::{FeatureDefinitions, FeatureMatrix};
use crate::model::data::{self, ExampleFormat};
use crate::model::{Error, ProofContext};
use crate::options::options;
use crate::syntax::Diagnostic;
use crate::task::Task;
use crate::term::Stored;

options! {
    /// Which features, of which examples.
    pub struct FeatureOptions {
        /// Take the features from a file of definitions, in place of finding them
        using: Option<PathBuf> = "using"("FILE");
        /// Add at most this many rules as features. They are fitted to the labels, so a score from
        /// cross-validating the table would flatter them
        rules: Option<usize> = "rules"("N") excludes ["using"];
        /// Give the rows of these examples: a stem, a knowledge base, Prolog files or tables
        examples: Vec<PathBuf> = "examples"("FILE...");
        /// Those examples have no labels
        unlabelled: bool = "unlabelled";
    }
}

impl FeatureOptions {
    /// The table that the options ask for. Problems in the files are reported, as are warnings.
    pub(crate) fn sheet(&self, m: &mut Machine, mut task: Task) -> Result<FeatureMatrix, Error> {
        if self.unlabelled && self.examples.is_empty() {
            return Err(Error::Task(
                "unlabelled is said of other examples, and none are named".into(),
            ));
        }
        crate::check::refuse_hidden_reads(&task)?;
        let (mut proving, errors) = (ProofContext::new(&task), builtins::printed_errors(m));
        let definitions = match &self.using {
            Some(path) => read(m, path, &mut task)?,
            None => FeatureDefinitions::find(&task, self.rules.unwrap_or(0), &mut proving)?,
        };
        if !self.examples.is_empty() {
            let (target, is_unlabelled) = (&definitions.target, self.unlabelled);
            let predicates = [target.head.template.predicate].into();
            let form = ExampleFormat {
                predicates,
                labels: target.predicted.clone(),
                is_unlabelled,
                called: None,
            };
            let read = |m: &mut Machine| data::read(m, &self.examples, &form);
            let (other, problems) = builtins::collect_diagnostics(&mut task.background, read);
            problems.into_iter().for_each(|problem| report(m, problem));
            task = other.map_err(|stop| Error::of(m, stop))?;
        }
        if builtins::printed_errors(m) > errors {
            return Err(Error::Task("no table was made, because of the errors above".into()));
        }
        let sheet = FeatureMatrix::new(definitions, &task, !self.unlabelled, &mut proving);
        proving.into_warnings().into_iter().for_each(|warning| report(m, warning));
        sheet
    }

    /// The files for a stem: the table, and the definitions unless they were given.
    pub(crate) fn files(
        &self,
        stem: &Path,
    ) -> Result<Vec<(PathBuf, RenderFn<FeatureMatrix>)>, Error> {
        let kinds: [OutputFileKind<FeatureMatrix>; 2] = [
            ("csv", "example,", FeatureMatrix::to_csv),
            ("pl", FeatureDefinitions::HEADER, |sheet| sheet.definitions.to_prolog()),
        ];
        stem::files(stem, &kinds[..if self.using.is_some() { 1 } else { 2 }])
    }
}

/// Reads definitions as data. The file's clauses for new predicates join the task's background.
fn read(m: &mut Machine, path: &Path, task: &mut Task) -> Result<FeatureDefinitions, Error> {
    let (mut definitions, mut terms) = (FeatureDefinitions::empty(task)?, Vec::new());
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
