//! Using a model that has been saved.

use std::path::{Path, PathBuf};

use super::{Datum, Engine, Error};
use crate::model::{self, Explanation, Predictions, Predictor, Saved, Source, Table, Verdict};
use crate::syntax::Diagnostic;
use crate::tables;
use crate::task::Task;
use crate::term::Stored;

/// A model that has been read from its file, with the background that it runs on.
///
/// `files` are always other examples and their facts, as on the command line. With none, the
/// examples are the task's own.
pub struct SavedModel {
    /// What its file holds.
    pub saved: Saved,
    /// What has been noticed so far, such as that the file has been edited.
    pub warnings: Vec<Diagnostic>,
    task: Task,
}

fn read(path: &Path) -> Result<Saved, Error> {
    Saved::open(path).map_err(|problem| Error::Source(vec![*problem]))
}

impl Engine {
    /// Reads a model, which is to run on this engine's program as it is now.
    pub fn open_model(&mut self, path: impl AsRef<Path>) -> Result<SavedModel, Error> {
        Ok(SavedModel::new(read(path.as_ref())?, self.task()?))
    }
}

impl SavedModel {
    pub(super) fn new(saved: Saved, task: Task) -> SavedModel {
        SavedModel { saved, warnings: Vec::new(), task }
    }

    /// Reads a model, and the task that it names. One over tables can do without that.
    pub fn open(path: impl AsRef<Path>) -> Result<SavedModel, Error> {
        let (saved, mut engine) = (read(path.as_ref())?, Engine::new());
        *engine.machine.state() = saved.encoding;
        let warnings = match saved.own_task() {
            Err(_) if saved.stands_alone() => engine.load(|m| saved.load_alone(m))?,
            task => engine.load_task(task?)?,
        };
        Ok(SavedModel { saved, warnings, task: engine.task()? })
    }

    fn with<T>(
        &mut self,
        files: &[&Path],
        is_unlabelled: bool,
        work: impl FnOnce(&mut Predictor) -> Result<T, model::Error>,
    ) -> Result<T, Error> {
        let paths: Vec<PathBuf> = files.iter().map(PathBuf::from).collect();
        let (source, mut problems) =
            (Source { paths: &paths, is_unlabelled, keep_going: false }, vec![]);
        let result = Predictor::using(
            self.saved.clone(),
            &self.task,
            source,
            &mut |it| problems.push(it),
            work,
        );
        if problems.iter().any(Diagnostic::is_error) {
            return Err(Error::Source(problems));
        }
        problems.retain(|problem| !self.warnings.contains(problem));
        self.warnings.extend(problems);
        Ok(result?)
    }

    /// Its predictions for labelled examples, beside their labels.
    pub fn test(&mut self, files: &[&Path]) -> Result<Predictions, Error> {
        self.with(files, false, Predictor::test)
    }

    /// Its predictions for the examples in some files, which need have no labels.
    pub fn predict(&mut self, files: &[&Path]) -> Result<Table, Error> {
        self.with(files, true, Predictor::predict)
    }

    /// Its predictions for some examples, whose facts are in the background.
    pub fn predict_each(&mut self, examples: &[Datum]) -> Result<Table, Error> {
        let examples: Vec<Stored> = examples.iter().map(|it| Stored::new(it.term())).collect();
        self.with(&[], true, |predictor| predictor.predict_each(&examples))
    }

    /// The reasons for one prediction.
    pub fn explain(&mut self, example: &Datum, files: &[&Path]) -> Result<Explanation, Error> {
        self.with(files, true, |predictor| predictor.explain(example.term()))
    }

    /// Compares its predictions with those that Scryer Prolog gets from its clauses.
    pub fn verify(&mut self, files: &[&Path]) -> Result<Verdict, Error> {
        self.with(files, true, Predictor::verify)
    }

    /// The SQLite query that makes its predictions, if it is over imported tables.
    pub fn to_sql(&mut self) -> Result<String, Error> {
        self.with(&[], true, Predictor::to_sql)
    }

    /// Says how the tables among later `files` are written, where they leave that open.
    pub fn set_reading(&mut self, reading: tables::ReadOptions) {
        *self.task.background.state() = reading;
    }

    /// A page that shows it, with its scores on labelled examples.
    pub fn to_html(&mut self, files: &[&Path]) -> Result<String, Error> {
        let title = self.saved.title();
        self.with(files, false, |predictor| predictor.to_html(&title))
    }
}
