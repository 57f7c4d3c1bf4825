//! A model that has been learnt or read: saving it, and reading it back.

use std::path::Path;
use std::str::FromStr;
use std::sync::OnceLock;
use std::{fmt, fs};

use parking_lot::Mutex;
use serde_json::json;

use super::{Engine, Error, Report};
use crate::engine::{Interrupt, Program};
use crate::learn::Learnt;
use crate::model::{ModelWords, OutputCell, SavedModel, model_file, signs};
use crate::syntax::Diagnostic;
use crate::tables::ReadOptions;
use crate::task::{Task, sources};
use crate::{builtins, report};

/// A model, with the background that it runs on. Any number of threads may use it at once.
///
/// It prints as the Prolog program that `hornbeam learn -o` saves, which `parse` reads back.
pub struct Model {
    /// What was noticed while it was learnt, or while its task was read.
    pub warnings: Vec<Diagnostic>,
    origin: ModelOrigin,
    /// What its file would hold. A learnt model is written and parsed only when it is first used.
    saved: OnceLock<Result<SavedModel, Error>>,
    /// A machine belongs to one thread, so each use takes a fork.
    task: Mutex<Task>,
}

/// What a model over tables predicts.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct TableTarget {
    /// The table.
    pub table: String,
    /// Its column.
    pub column: String,
    /// The classes, in the order of their probabilities. A model of numbers has none.
    pub classes: Vec<String>,
}

pub(super) enum ModelOrigin {
    Learnt(Box<Learnt>),
    Text(String),
}

impl Engine {
    /// Reads a model's file. It is to run on this engine's program as that is now.
    pub fn open_model(&mut self, path: impl AsRef<Path>) -> Result<Model, Error> {
        Model::read(&read_file(path.as_ref())?, path.as_ref(), Some(self))
    }

    /// Like [`Engine::open_model`], for the text of a model.
    pub fn parse_model(&mut self, text: &str) -> Result<Model, Error> {
        Model::read(text.as_bytes(), Path::new(""), Some(self))
    }

    /// Loads the task that a model names. One over tables can do without that.
    fn load_own_task(&mut self, saved: &SavedModel) -> Result<Vec<Diagnostic>, Error> {
        *self.machine.state() = saved.encoding;
        match saved.own_task() {
            Err(_) if saved.stands_alone() => self.load(|m| saved.load_alone(m)),
            task => self.load_task(task.map_err(Error::of_job)?),
        }
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(Error::io(path))
}

fn parse(text: &[u8], path: &Path) -> Result<SavedModel, Error> {
    SavedModel::parse(text, path).map_err(Error::ModelFile)
}

impl Model {
    pub(super) fn new(origin: ModelOrigin, mut task: Task, warnings: Vec<Diagnostic>) -> Model {
        // Stopping the engine's next job must not stop this model's predictions.
        task.background.set_interrupt(Interrupt::default());
        Model { warnings, origin, saved: OnceLock::new(), task: Mutex::new(task) }
    }

    fn read(text: &[u8], path: &Path, engine: Option<&mut Engine>) -> Result<Model, Error> {
        let saved = parse(text, path)?;
        let (warnings, task) = match engine {
            Some(engine) => (Vec::new(), engine.task()?),
            None => {
                let mut engine = Engine::new();
                (engine.load_own_task(&saved)?, engine.task()?)
            }
        };
        let origin = ModelOrigin::Text(String::from_utf8_lossy(text).into());
        Ok(Model { saved: Ok(saved).into(), ..Model::new(origin, task, warnings) })
    }

    /// Reads a model's file, and the task that it names. One over tables can do without that.
    pub fn open(path: impl AsRef<Path>) -> Result<Model, Error> {
        Model::read(&read_file(path.as_ref())?, path.as_ref(), None)
    }

    pub(super) fn task(&self) -> Task {
        self.task.lock().fork()
    }

    pub(crate) fn as_saved(&self) -> Result<&SavedModel, Error> {
        let saved = self.saved.get_or_init(|| parse(self.text(None).as_bytes(), Path::new("")));
        saved.as_ref().map_err(Error::clone)
    }

    /// The text of a learnt model names its task, if it is for a file.
    fn text(&self, path: Option<&Path>) -> String {
        match &self.origin {
            ModelOrigin::Learnt(learnt) => model_file(&learnt.model, &self.task(), path),
            ModelOrigin::Text(text) => text.clone(),
        }
    }

    pub(crate) fn as_learnt(&self) -> Option<&Learnt> {
        if let ModelOrigin::Learnt(learnt) = &self.origin { Some(learnt) } else { None }
    }

    /// What `hornbeam learn` prints, unless the model was read from a file or a text.
    pub fn report(&self) -> Option<Report> {
        let (learnt, task) = (self.as_learnt()?, &self.task());
        let (text, json) = (report::text(learnt, task), report::json(learnt, task));
        Some(Report::new(text, json, self.warnings.clone()))
    }

    /// The model for people to read: its report, or just its rules if it was read. The JSON has
    /// those rules as `html`, to go inside a page.
    pub fn summary(&self) -> Result<Report, Error> {
        let (text, html) = match self.as_learnt() {
            Some(learnt) => report::learnt_summary(learnt, &self.task()),
            None => {
                let (text, html) = report::summary(&self.as_saved()?.model, &self.program()?);
                (text.unwrap_or_else(|| self.to_string()), html)
            }
        };
        Ok(Report::new(text, json!({"html": html}), Vec::new()))
    }

    /// What it predicts, if it is over tables and gives a class or a number for each row.
    pub fn target(&self) -> Result<Option<TableTarget>, Error> {
        let model = &self.as_saved()?.model;
        Ok(ModelWords::of(model, &self.program()?).map(|ModelWords { schema }| {
            let name = |class| OutputCell::of(schema.class(class, signs()).term()).text().into();
            TableTarget {
                table: schema.tables[schema.target.table].name.clone(),
                column: schema.predicted().name.clone(),
                classes: model.classes().into_iter().map(name).collect(),
            }
        }))
    }

    /// The background, under the model's own schema.
    fn program(&self) -> Result<Program, Error> {
        let mut program = self.task().background.program().clone();
        self.as_saved()?.impose_schema(&mut program);
        Ok(program)
    }

    /// The share of the training examples that it got right, if it was just learnt and has classes.
    pub fn accuracy(&self) -> Option<f64> {
        self.as_learnt().filter(|learnt| learnt.is_scored())?.training.accuracy()
    }

    /// Saves it whole or not at all, as `hornbeam learn -o` does.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        sources::check_not_input(&mut self.task().background, path)
            .and_then(|()| builtins::replace_file(path, &self.text(Some(path))))
            .map_err(Error::io(path))
    }

    /// A new engine with the background and this model, whose queries are predictions.
    pub fn engine(&self) -> Result<Engine, Error> {
        let mut engine = Engine::forked(&self.task().background);
        engine.consult_text(&self.text(None))?;
        Ok(engine)
    }

    /// Says how later tables are written, where they leave that open.
    pub fn set_reading(&mut self, reading: ReadOptions) {
        *self.task.get_mut().background.state() = reading;
    }

    /// A handle with which another thread can stop all that this model is doing.
    pub fn interrupt(&self) -> Interrupt {
        self.task.lock().background.interrupt().clone()
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(None))
    }
}

/// Reads a model over tables. Others need a background, so use [`Engine::parse_model`].
impl FromStr for Model {
    type Err = Error;

    fn from_str(text: &str) -> Result<Model, Error> {
        Model::read(text.as_bytes(), Path::new(""), None)
    }
}
