//! Building a task, and learning from it.

use std::fmt;
use std::path::Path;

use super::{Datum, Engine, Error, SavedModel, datum};
use crate::api::{self, Learner};
use crate::atom;
use crate::check::{self, Finding};
use crate::engine::{Machine, Stop};
use crate::evaluate::Notice;
use crate::learn::Learnt;
use crate::model::{self, Saved};
use crate::syntax::Diagnostic;
use crate::task::{self, Sign, Task, aleph, sources};
use crate::term::Atom;

/// What was learnt. It prints as the Prolog program that `hornbeam learn -o` would save.
pub struct Model {
    /// The rules or the tree, with their figures on the training examples.
    pub learnt: Learnt,
    /// What the learner noticed, such as a background goal that did not end.
    pub warnings: Vec<Diagnostic>,
    task: Task,
}

impl Engine {
    /// Reads an Aleph or ACE task, in place of the last one, and gives the warnings.
    pub fn load_task(&mut self, path: impl AsRef<Path>) -> Result<Vec<Diagnostic>, Error> {
        self.load(|machine| task::load(machine, path.as_ref()))
    }

    /// Lets tasks write outside their own folders, and over files that exist.
    pub fn allow_writes(&mut self) {
        crate::builtins::allow_writes(&mut self.machine);
    }

    /// Changes a setting of the learners, as `set/2` does. An unknown name is an error.
    pub fn set(&mut self, name: &str, value: impl Into<Datum>) -> Result<(), Error> {
        let value = value.into();
        let set = |machine: &mut Machine| {
            let args = [Atom::new(name).into(), value.put(machine.heap_mut())];
            let goal = machine.heap_mut().compound(atom!("set"), &args);
            machine.succeeds(goal, Default::default()).map(drop)
        };
        let warnings = self.load(|machine| machine.scope(set))?;
        if warnings.is_empty() { Ok(()) } else { Err(Error::Source(warnings)) }
    }

    /// Adds the training example `name(args...)`.
    pub fn add_example(
        &mut self,
        sign: Sign,
        name: &str,
        args: impl IntoIterator<Item: Into<Datum>>,
    ) -> Result<(), Error> {
        let add = |machine: &mut Machine| -> Result<(), Stop> {
            let example = datum::compound(machine.heap_mut(), name, args)?;
            aleph::add_example(machine, example, sign, None);
            Ok(())
        };
        self.load(|machine| machine.scope(add)).map(drop)
    }

    pub(super) fn task(&mut self) -> Result<Task, Error> {
        crate::commands::task(&mut self.machine).map_err(|stop| Error::of(&self.machine, stop))
    }

    /// Finds the faults in the task, as `hornbeam check` does.
    pub fn check(&mut self) -> Result<Vec<Finding>, Error> {
        let task = self.task()?;
        Ok(check::check(&task, Learner::usual_for(&task).into())?)
    }

    /// Learns from the examples, with this engine's program as the background. The engine does
    /// not change. Raising its interrupt gives the model so far.
    ///
    /// Modes are declared by consulting their directives, and may name registered predicates.
    pub fn learn(&mut self, learner: Learner) -> Result<Model, Error> {
        let mut task = self.task()?;
        // Nothing shows the trace, which would keep learning to one thread.
        task.settings.verbosity = 0;
        let mut warnings = Vec::new();
        let learnt = api::fit(&task, learner.into(), None, &mut |notice| {
            if let Notice::Message(message) = notice {
                warnings.push(message);
            }
        })?;
        warnings.extend(learnt.advice.iter().cloned());
        Ok(Model { learnt, warnings, task })
    }
}

impl Model {
    /// The share of the training examples that it classifies rightly, unless it predicts numbers.
    pub fn accuracy(&self) -> Option<f64> {
        self.learnt.training.accuracy()
    }

    /// Saves it whole or not at all, as `hornbeam learn -o` does.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let text = model::model_file(&self.learnt.model, &self.task, Some(path));
        let saved = sources::check_not_input(&mut self.task.background.fork(), path)
            .and_then(|()| crate::builtins::replace_file(path, &text));
        saved.map_err(|error| Error::Other(format!("cannot write {}: {error}", path.display())))
    }

    /// The model as it would be read back, to test, predict and explain with.
    pub fn saved(&self) -> Result<SavedModel, Error> {
        let saved = Saved::parse(self.to_string().as_bytes(), Path::new(""));
        Ok(SavedModel::new(saved.map_err(|it| Error::Source(vec![*it]))?, self.task.fork()))
    }

    /// A new engine with the background and this model, whose queries are predictions.
    pub fn engine(&self) -> Result<Engine, Error> {
        let mut engine = Engine::forked(&self.task.background);
        engine.consult_text(&self.to_string())?;
        Ok(engine)
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&model::model_file(&self.learnt.model, &self.task, None))
    }
}
