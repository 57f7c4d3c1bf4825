//! Models as files: Prolog programs that are also read back as data. `docs/reference/model-file.md` has the format.
//!
//! The header and the clauses decide what is predicted. The training counts stand apart, under a
//! checksum of all three, so that counts which an edit has outdated are never used.
//!
//! Files of format 1 must always open: `tests/models` holds a sample of each kind.

mod counts;
mod header;
mod leaves;
mod read;
mod write;

use std::path::{Path, PathBuf};

use super::{Error, Model};
use crate::builtins::link_target;
use crate::syntax::{Diagnostic, Encoding, Location};
use crate::term::{Atom, Functor, Stored};
pub use write::{clause_lines, model_file};

/// The newest format that can be read. It adds linear terms, and is written only for a model with some.
const FORMAT: i64 = 2;

/// The clauses that add up an ensemble. They are part of the format, so they never change.
const DRIVER: &str = include_str!("../../../prolog/model_format_1.pl");

/// The settings that can change a prediction.
const SETTINGS: [&str; 4] = ["depth", "inferences", "m_estimate", "prooftime"];

/// What a model's file holds.
#[derive(Clone, Debug)]
pub struct SavedModel {
    /// The model. In ACE's models format, its tests do not name their model yet.
    pub model: Model,
    /// The file.
    pub path: PathBuf,
    /// The main file of the task that it was learnt from, if it names one.
    pub task: Option<PathBuf>,
    /// The encoding of that task's files.
    pub encoding: Encoding,
    /// The settings that can change a prediction, each with its value unless that is the default.
    pub settings: Vec<(Atom, Option<Stored>)>,
    /// The task's facts of `hornbeam_schema/1`, which describe the tables that it was imported from.
    pub schema: Vec<Stored>,
    /// Whether it has been changed since it was saved. Then the model has no counts.
    pub is_edited: bool,
    /// The header and the model's clauses, as Prolog would load them.
    pub(super) program: Vec<Stored>,
    /// Those of predicates that the model only calls.
    pub(super) helpers: Vec<(Stored, Location)>,
    /// The predicates that it declares.
    pub(super) declared: Vec<Functor>,
}

impl SavedModel {
    /// Reads a model's file. Nothing in it is run.
    pub fn open(path: &Path) -> Result<SavedModel, Box<Diagnostic>> {
        let text = std::fs::read(path).map_err(|error| {
            Diagnostic::error(None, format!("cannot read the model {}: {error}", path.display()))
        })?;
        SavedModel::parse(&text, path)
    }

    /// Reads a text as if it were the file at `path`.
    pub fn parse(text: &[u8], path: &Path) -> Result<SavedModel, Box<Diagnostic>> {
        read::saved(text, path)
    }

    /// The main file of its task, if that is still there.
    pub fn own_task(&self) -> Result<&Path, Error> {
        match &self.task {
            Some(task) if task.is_file() => Ok(task),
            Some(task) => {
                Err(Error::Task(format!("the model's task {} is not there", task.display())))
            }
            None => Err(Error::Task("the model does not say where its task is".into())),
        }
    }

    /// What a report calls it.
    pub fn title(&self) -> String {
        self.path.file_name().map_or("Model".into(), |name| name.to_string_lossy().into())
    }
}

/// The folder that a model's file is really in, since a link to it may be anywhere.
fn folder_of(file: &Path) -> PathBuf {
    let real = link_target(file).ok();
    real.as_deref().unwrap_or(file).parent().unwrap_or(file).to_owned()
}

/// An error at a place in the file.
fn fault<T>(at: Location, message: impl Into<String>) -> Result<T, Box<Diagnostic>> {
    Err(Diagnostic::error(Some(at), message).into())
}
