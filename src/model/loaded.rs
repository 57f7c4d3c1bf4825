//! Tasks and models on tables that stay loaded, for batch after batch of the target's rows.

use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use parking_lot::Mutex;

use super::imported::{FoundStats, schema_and_reading};
use super::{Model, ModelWords, Predictor, PredictorOpenError, ProofContext, SavedModel};
use crate::engine::Interrupt;
use crate::measure::{self, Hop, ParsedGoals};
use crate::syntax::Diagnostic;
use crate::tables::{self, Constants, LoadedTables, Tables};
use crate::task::{Examples, Task, import};
use crate::term::Functor;

/// A batch of fewer rows than this is not worth more threads.
const FEWEST_SHARED: usize = 256;

/// What some goals read of the tables, as far as that is known.
#[derive(Default)]
pub struct TableUse {
    /// The predicates that they can call.
    pub called: Option<IndexSet<Functor>>,
    /// The ways from the example to the rows that they read, besides the ancestors of those.
    pub routes: Option<Vec<Vec<Hop>>>,
    /// The constants that they mention, if other names may have stand-ins.
    pub kept: Option<Constants>,
}

/// An imported task with other tables. Any number of threads may use it at once.
pub struct LoadedTask {
    /// The task with no rows. A machine belongs to one thread, so each batch takes a fork.
    empty: Mutex<Task>,
    tables: LoadedTables,
    used: TableUse,
}

fn warnings(notes: Vec<String>) -> impl Iterator<Item = Diagnostic> {
    notes.into_iter().map(|note| Diagnostic::warning(None, note))
}

impl TableUse {
    fn calls(&self, predicate: Functor) -> bool {
        self.called.as_ref().is_none_or(|all| all.contains(&predicate))
    }
}

impl LoadedTask {
    /// Reads the tables that are to replace a task's facts.
    pub fn new(
        mut task: Task,
        given: &Tables,
        mut used: TableUse,
        report: &mut dyn FnMut(Diagnostic),
    ) -> tables::Result<LoadedTask> {
        let ((schema, reading), routes) =
            (schema_and_reading(&mut task.background)?, used.routes.take());
        let (tables, notes) =
            LoadedTables::read(&schema, given, &reading, &|it| used.calls(it), routes)?;
        warnings(notes).for_each(report);
        import::declare_relations(&schema, task.background.program_mut());
        tables::confine_to_examples(task.background.program_mut());
        task.background.set_interrupt(Interrupt::default());
        task.examples = Examples::default();
        // Counting the cores takes a look at the system's files, which a batch has no time for.
        task.settings.threads = Some(task.settings.thread_count());
        Ok(LoadedTask { empty: Mutex::new(task), tables, used })
    }

    /// The task whose unlabelled examples are some rows of the target's table.
    pub fn with_rows(
        &self,
        rows: &Tables,
        allows_stand_ins: bool,
        report: &mut dyn FnMut(Diagnostic),
    ) -> tables::Result<Task> {
        let (called, kept) = (|it| self.used.calls(it), self.used.kept.as_ref());
        let (new, size) =
            self.tables.with_rows(rows, &called, kept.filter(|_| allows_stand_ins))?;
        warnings(new.notes).for_each(report);
        let mut task = self.empty.lock().fork();
        task.examples = import::examples(&new.database, false);
        Arc::make_mut(&mut task.examples.positives).truncate(size);
        import::fill_relations(&new.database, called, task.background.program_mut());
        *task.background.state() = FoundStats(new.summaries);
        *task.background.state() = Arc::new(new.stand_ins);
        if size < FEWEST_SHARED {
            task.settings.threads = Some(1);
        }
        Ok(task)
    }

    /// The handle that stops the work on its batches.
    pub fn interrupt(&self) -> Interrupt {
        self.empty.lock().background.interrupt().clone()
    }
}

impl Model {
    /// The [routes](TableUse::routes) of its goals, if they are all table tests.
    fn routes(&self, words: &ModelWords) -> Option<Vec<Vec<Hop>>> {
        let rules = if let Model::Rules(it) = self { &it.theory.rules[..] } else { &[] };
        let bodies: Vec<_> =
            rules.iter().map(|it| words.body(&it.clause)).collect::<Option<_>>()?;
        let queries = self.trees().iter().flat_map(|tree| tree.queries()).chain(bodies).unique();
        let parsed =
            queries.map(|it| measure::parse(&words.schema, it.iter().map(Arc::as_ref), None));
        let mut routes = Vec::new();
        for goals in parsed.chain(self.terms().iter().map(|it| it.parsed(&words.schema))) {
            let ParsedGoals { tests, value } = goals?;
            let measures = tests.iter().map(|it| &it.measure).chain(value.iter().map(|it| &it.0));
            routes.extend(measures.flat_map(|it| it.routes()));
        }
        Some(routes)
    }
}

/// A model on tables that stay loaded.
pub struct LoadedPredictor {
    model: Model,
    /// The tables.
    pub task: LoadedTask,
}

impl LoadedPredictor {
    /// Joins a model to a task's background and to some tables, and reports their problems.
    pub fn new(
        mut saved: SavedModel,
        training: &Task,
        given: &Tables,
        report: &mut dyn FnMut(Diagnostic),
    ) -> Result<LoadedPredictor, PredictorOpenError> {
        saved.refresh(training)?.into_iter().for_each(&mut *report);
        let Predictor { model, task, .. } = Predictor::new(saved, training.fork())?;
        let program = task.background.program();
        let routes = ModelWords::of(&model, program).and_then(|words| model.routes(&words));
        let used =
            TableUse { called: model.called(program), routes, kept: model.constants(program) };
        Ok(LoadedPredictor { task: LoadedTask::new(task, given, used, report)?, model })
    }

    /// The predictor whose examples are some rows of the target's table.
    pub fn with_rows(
        &self,
        rows: &Tables,
        allows_stand_ins: bool,
        report: &mut dyn FnMut(Diagnostic),
    ) -> tables::Result<Predictor> {
        let (task, model) =
            (self.task.with_rows(rows, allows_stand_ins, report)?, self.model.clone());
        model.drift(&task).into_iter().for_each(report);
        let proving = ProofContext::calling(&task, model.literals());
        Ok(Predictor { model, task, proving, is_training: false, program: Vec::new() })
    }
}
