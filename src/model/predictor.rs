//! A saved model, joined to the background and the examples that it is to run on.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::{Error, Model, Predictions, ProofContext, SavedModel, data, imported};
use crate::builtins::{self, collect_diagnostics, describe, did_you_mean};
use crate::cover::Literal;
use crate::engine::{Definition, Machine, Program, clause_parts, is_control};
use crate::syntax::Diagnostic;
use crate::tables::{self, Tables};
use crate::task::ace::models;
use crate::task::language::HeadNotation;
use crate::task::{Task, aleph, sources};
use crate::term::{Atom, Heap, Stored, Value};

/// A model that is ready to test, predict and explain.
pub struct Predictor {
    /// The model.
    pub model: Model,
    /// The examples, and a background with all that the model calls.
    pub task: Task,
    /// How goals are proved, and the warnings about those that did not end.
    pub proving: ProofContext,
    /// Whether the examples are the task's training examples.
    pub is_training: bool,
    /// The clauses of its file that are not in that background.
    pub(super) program: Vec<Stored>,
}

impl SavedModel {
    /// If it has been edited, counts the examples again where the task is its own, and says so.
    ///
    /// Another task's labels may be what it is about to be tested on.
    pub(super) fn refresh(&mut self, task: &Task) -> Result<Option<Diagnostic>, Error> {
        if !self.is_edited {
            return Ok(None);
        }
        let files = sources::main_file(&mut task.background.fork()).zip(self.task.as_ref());
        let is_own = files.is_some_and(|(a, b)| same_file::is_same_file(a, b).unwrap_or(false));
        let outcome = if is_own && !task.examples.positives.is_empty() {
            self.recount(task.fork())?;
            "its training examples have been counted again"
        } else {
            "its training counts no longer apply, and a rule or a leaf is taken to be certain"
        };
        let message = format!("{} has been edited, so {outcome}", self.path.display());
        Ok(Some(Diagnostic::warning(None, message)))
    }
}

/// The examples that a model is to run on.
#[derive(Clone, Copy, Default)]
pub struct ExampleSource<'a> {
    /// Their files, as [`data::read`] takes them. With none they are the task's own: its test
    /// examples if it names any and labels are wanted, and else its training examples.
    pub paths: &'a [PathBuf],
    /// Whether they are only to be predicted, and so need no labels.
    pub is_unlabelled: bool,
    /// Whether to go on with what can be read of faulty files.
    pub keep_going: bool,
}

impl ExampleSource<'_> {
    /// The machine's task on these examples, unless they are its training examples.
    fn read(&self, m: &mut Machine, form: &data::ExampleFormat) -> Result<Option<Task>, Error> {
        match self.paths {
            [] if self.is_unlabelled => Ok(None),
            [] => {
                Ok(aleph::test_examples(m).map(|it| Task { examples: it, ..Task::declared_on(m) }))
            }
            paths => data::read(m, paths, form).map(Some).map_err(|stop| Error::of(m, stop)),
        }
    }
}

/// Why a model could not be joined to some examples.
#[derive(Debug, thiserror::Error)]
pub enum PredictorOpenError {
    /// New tables are at fault.
    #[error(transparent)]
    Tables(#[from] tables::Error),
    /// Something else is.
    #[error(transparent)]
    Job(#[from] Error),
}

/// How a job takes new tables.
#[derive(Clone, Copy, Default)]
pub struct TableOptions<'a> {
    /// Tables in place of the source's files.
    pub given: Option<&'a Tables>,
    /// Whether their names are wanted only as text, so that they need not become atoms.
    pub allows_stand_ins: bool,
}

impl Predictor {
    /// Gives `work` a model on a task's background and a source's examples. `report` is given the
    /// problems in the files, and then the warnings about proofs.
    pub fn using<T>(
        saved: SavedModel,
        training: &Task,
        source: ExampleSource<'_>,
        report: &mut dyn FnMut(Diagnostic),
        work: impl FnOnce(&mut Predictor) -> Result<T, Error>,
    ) -> Result<T, Error> {
        match Predictor::open(saved, training, source, TableOptions::default(), report) {
            Ok(predictor) => predictor.run(report, work),
            Err(PredictorOpenError::Job(error)) => Err(error),
            Err(PredictorOpenError::Tables(error)) => Err(error.into()),
        }
    }

    /// Gives `work` the predictor, and then `report` the warnings about proofs.
    pub fn run<T>(
        mut self,
        report: &mut dyn FnMut(Diagnostic),
        work: impl FnOnce(&mut Predictor) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (result, stand_ins) = (work(&mut self), self.stand_ins());
        for mut warning in self.proving.into_warnings() {
            warning.message = stand_ins.restore(&warning.message);
            report(warning);
        }
        result.map_err(|error| match error {
            Error::Task(reason) => Error::Task(stand_ins.restore(&reason)),
            error => error,
        })
    }

    /// Joins a model to a task's background and a source's examples, and reports their problems.
    pub fn open(
        mut saved: SavedModel,
        training: &Task,
        source: ExampleSource<'_>,
        options: TableOptions<'_>,
        report: &mut dyn FnMut(Diagnostic),
    ) -> Result<Predictor, PredictorOpenError> {
        check_format(&saved.model, training)?;
        let (is_imported, mut called, mut kept) = (!saved.schema.is_empty(), None, None);
        if is_imported {
            let mut machine = training.background.fork();
            complete(&mut machine, &saved)?;
            let (model, program) = (&saved.model, machine.program());
            called = model.called(program);
            kept = options.allows_stand_ins.then(|| model.constants(program)).flatten();
        }
        let named = data::named_tables(source.paths, is_imported);
        let given = options.given.or(named.as_ref());
        let training = &saved.fitted(training, source, given.is_some(), called.as_ref())?;
        saved.refresh(training)?.into_iter().for_each(&mut *report);
        let form =
            data::ExampleFormat { called, ..saved.model.form(training, source.is_unlabelled) };
        let mut machine = training.background.fork();
        saved.impose_schema(machine.program_mut());
        let (other, problems) = collect_diagnostics(&mut machine, |m| match given {
            Some(given) => imported::read(m, given, &form, kept.as_ref())
                .map(Some)
                .map_err(PredictorOpenError::from),
            None => source.read(m, &form).map_err(PredictorOpenError::from),
        });
        let errors = problems.iter().filter(|problem| problem.is_error()).count();
        problems.into_iter().for_each(&mut *report);
        let other = other?;
        if errors > 0 && !source.keep_going {
            return Err(Error::Task(format!("the examples' files have {errors} error(s)")).into());
        }
        saved.model.check_subject(training, other.as_ref())?;
        let is_training = other.is_none();
        let predictor = Predictor::new(saved, other.unwrap_or_else(|| training.fork()))?;
        predictor.model.drift(&predictor.task).into_iter().for_each(report);
        Ok(Predictor { is_training, ..predictor })
    }

    /// The model's settings replace the task's.
    pub(super) fn new(saved: SavedModel, mut task: Task) -> Result<Predictor, Error> {
        complete(&mut task.background, &saved)?;
        let SavedModel { mut model, settings, program, .. } = saved;
        check_defined(&model, task.background.program())?;
        let mode = Atom::new(if model.classes().is_empty() { "regression" } else { "classify" });
        let mode = (Atom::new("tilde_mode"), Some(Stored::new(Value::from(mode).term())));
        for (name, value) in settings.into_iter().chain([mode]) {
            match value {
                // Each was checked when it was read.
                Some(value) => _ = task.settings.set(name, value.term()),
                None => task.settings.reset(name),
            }
        }
        if model.target().is_some_and(|target| target.notation == HeadNotation::Models) {
            let (nodes, mut known) =
                (model.trees_mut().iter_mut().flat_map(|it| &mut it.nodes), HashMap::default());
            for literal in nodes.flat_map(|it| &mut it.split).flat_map(|it| &mut it.test) {
                let known = known.entry(literal.clone());
                *literal = known.or_insert_with(|| keyed(&mut task.background, literal)).clone();
            }
        }
        let proving = ProofContext::calling(&task, model.literals());
        Ok(Predictor { model, task, proving, is_training: true, program })
    }

    /// Its predictions for the examples, beside their labels.
    pub fn test(&mut self) -> Result<Predictions, Error> {
        self.check_examples()?;
        self.model.predict(&self.task, &mut self.proving)
    }

    /// The name of the set that the examples are.
    pub fn set(&self) -> &'static str {
        if self.is_training { "training" } else { "test" }
    }
}

/// Adds to a background what a model's file defines besides the model.
fn complete(m: &mut Machine, saved: &SavedModel) -> Result<(), Error> {
    if saved.path.file_name().is_some() {
        // It is the model that names its task, so it must not gain that task's folder.
        builtins::confine_to(m, &saved.path);
    }
    let before = m.program().clone();
    let predicate = |clause: &Stored| clause_parts(clause.term()).0.functor();
    // What Hornbeam defined for the task gives way to the file's own copy.
    let helpers = saved.helpers.iter().filter_map(|it| predicate(&it.0));
    helpers.filter(|&it| before.location(it).is_none()).for_each(|it| m.program_mut().abolish(it));
    saved.impose_schema(m.program_mut());
    for (clause, at) in &saved.helpers {
        let added = m.program_mut().add_clause(clause.term(), Some(*at));
        added.map_err(|stop| Error::Task(format!("{at}: {}", describe(m, &stop))))?;
    }
    let declared = saved.declared.iter().filter(|&&it| !before.is_builtin(it));
    declared.for_each(|&it| m.program_mut().declare(it));
    Ok(())
}

fn check_format(model: &Model, task: &Task) -> Result<(), Error> {
    let notations = [model.target(), task.bias.language.as_ref().map(|it| &it.target)];
    match notations.map(|target| target.is_some_and(|it| it.notation == HeadNotation::Models)) {
        [true, false] => Err(Error::Task("the model needs a task in ACE's models format".into())),
        [false, true] => Err(Error::Task("the model cannot run on ACE's models format".into())),
        _ if model.target().is_none() && task.bias.language.is_some() => {
            Err(Error::Task("the model is a theory for an Aleph task, not for an ACE one".into()))
        }
        _ => Ok(()),
    }
}

/// A wrong background is noticed at once, even if no example gets as far as the missing predicate.
fn check_defined(model: &Model, program: &Program) -> Result<(), Error> {
    let own = model.predicates();
    let called = model.literals().map(|literal| literal.template.predicate).unique();
    let mut missing = called.filter(|&it| {
        matches!(program.definition(it), Definition::Undefined)
            && !own.contains(&it)
            && !is_control(it)
    });
    let Some(missing) = missing.next() else { return Ok(()) };
    let advice = did_you_mean(program, missing).map(|it| format!("; {it}")).unwrap_or_default();
    Err(Error::Task(format!(
        "the model calls {missing}, which the background does not define{advice}"
    )))
}

/// A test in ACE's models format, with the head's first variable for the model that it is about.
fn keyed(m: &mut Machine, literal: &Literal) -> Arc<Literal> {
    m.scope(|m| {
        let (mut heap, mut cells, mut copies) = (Heap::default(), HashMap::default(), Vec::new());
        let goal = literal.put(m.heap_mut(), &mut cells);
        let goal = models::keyed(m, goal);
        let mut numbers: HashMap<_, _> = cells.into_iter().map(|(var, cell)| (cell, var)).collect();
        numbers.insert(models::key().into(), 0);
        let goal = heap.copy_with(m.term(goal), |heap, term| {
            let var = *numbers.get(&term.cell())?;
            Some(copies.push_mut((heap.var(), var)).0)
        });
        let numbers: HashMap<_, _> = copies.into_iter().collect();
        Arc::new(
            Literal::of(heap.term(goal), |var| numbers[&var.cell()]).expect("it was a literal"),
        )
    })
}
