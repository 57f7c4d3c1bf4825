//! Building a task, and learning from it.

use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use super::evaluation::observed;
use super::model::ModelOrigin;
use super::{Datum, Engine, Error, Model, datum};
use crate::api::{self, Learner};
use crate::atom;
use crate::check::{self, Finding};
use crate::engine::{Machine, Stop};
use crate::evaluate::JobNotice;
use crate::learn::Deadline;
use crate::options::Parse;
use crate::syntax::Diagnostic;
use crate::task::{self, Sign, Task, aleph};
use crate::term::Atom;

/// How [`Engine::learn_with`] learns.
#[derive(Clone, Default, Debug)]
pub struct LearnOptions {
    /// The learner. With none, it is the one that `hornbeam learn` would choose.
    pub learner: Option<Learner>,
    /// When to stop, and give the model so far.
    pub time_limit: Option<Duration>,
}

/// How far learning has come.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The steps that are done.
    pub done: usize,
    /// The steps that there are.
    pub total: usize,
}

impl Engine {
    /// Reads an Aleph, ACE, Progol or Popper task, in place of the last one, and gives the warnings.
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
        check::check(&task, Learner::usual_for(&task).algorithm()).map_err(Error::of_job)
    }

    /// Learns from the examples, with this engine's program as the background. The engine does
    /// not change. Raising its interrupt gives the model so far.
    ///
    /// Modes are declared by consulting their directives, and may name registered predicates.
    pub fn learn(&mut self, learner: Learner) -> Result<Model, Error> {
        self.learn_with(&LearnOptions { learner: Some(learner), time_limit: None }, &mut |_| {})
    }

    /// The same with options, and with a closure that is told, on any thread, how far it has come.
    pub fn learn_with(
        &mut self,
        options: &LearnOptions,
        progress: &mut (dyn FnMut(Progress) + Send),
    ) -> Result<Model, Error> {
        let mut task = self.task()?;
        let learner = options.learner.unwrap_or_else(|| Learner::usual_for(&task));
        // A time limit that passes as learning ends must not stop the engine's next job.
        let interrupt = options.time_limit.map(|_| self.interrupt().inner());
        interrupt.iter().for_each(|it| task.background.set_interrupt(it.clone()));
        let _deadline = interrupt.zip(options.time_limit).map(|it| Deadline::start(it.0, it.1));
        // Nothing shows the trace, which would keep learning to one thread.
        task.settings.verbosity = 0;
        let (learnt, mut warnings) = observed(|observer| {
            api::fit(&task, learner.algorithm(), None, &mut |notice| match notice {
                JobNotice::Progress { done, total, .. } => progress(Progress { done, total }),
                message => observer(message),
            })
        })?;
        warnings.extend(learnt.advice.iter().cloned());
        Ok(Model::new(ModelOrigin::Learnt(learnt.into()), task, warnings))
    }
}

/// Reads a name that `hornbeam learn --learner` takes.
impl FromStr for Learner {
    type Err = Error;

    fn from_str(name: &str) -> Result<Learner, Error> {
        Learner::parse(name).map_err(|why| Error::Argument(format!("{name} is no learner: {why}")))
    }
}
