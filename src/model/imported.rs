//! Models over imported tables: the schema that they carry, new tables, and rows by their keys.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;
use indexmap::IndexSet;
use itertools::Itertools;

use super::data::{ExampleFormat, subject};
use super::{Error, ExampleSource, Model, Predictor, SavedModel, sql};
use crate::builtins::{brief, warn};
use crate::cover::Clause;
use crate::engine::{Machine, Program, Stop};
use crate::syntax::{self, Diagnostic, Encoding};
use crate::tables::{
    self, Constants, NewTables, ReadOptions, Schema, StandIns, StatsByPredicate, Tables, cleaned,
    constant,
};
use crate::task::{Task, ace, import};
use crate::term::{Cell, Functor, Stored};

impl From<tables::Error> for Error {
    fn from(error: tables::Error) -> Error {
        Error::Task(error.0)
    }
}

/// What a machine's facts are like, if they are not those that its schema describes.
#[derive(Clone, Default)]
pub(super) struct FoundStats(pub StatsByPredicate);

impl Model {
    /// The predicates that it can call, unless it calls goals that are not yet known.
    pub(super) fn called(&self, program: &Program) -> Option<IndexSet<Functor>> {
        let goals = Stored::build(|heap| {
            let goals = Clause::put_goals(heap, self.literals().unique());
            heap.conjunction(&goals)
        });
        let mut program = program.clone();
        // The library's `aggregate/4` has its goal in another place.
        if self.aggregates() {
            ace::define_aggregate(&mut program);
        }
        let reach = program.reach(goals.term());
        (!reach.unknown_calls).then(|| reach.predicates.into_iter().collect())
    }

    /// Warns where what it reads of a task's tables is far from what it was learnt from.
    pub fn drift(&self, task: &Task) -> Vec<Diagnostic> {
        let program = task.background.program();
        let Ok(Some(schema)) = Schema::of(program) else { return Vec::new() };
        let (mut machine, called) = (task.background.fork(), self.called(program));
        let called = |predicate| called.as_ref().is_none_or(|all| all.contains(&predicate));
        let notes = schema.drift(&machine.state::<FoundStats>().0, &called);
        notes.into_iter().map(|note| Diagnostic::warning(None, note)).collect()
    }
}

impl SavedModel {
    /// Whether, given tables, it needs no more of its task than [`SavedModel::load_alone`] gives.
    pub fn stands_alone(&self) -> bool {
        let is_plain = |task: &Path| !self.is_edited && import::is_untouched(task);
        !self.schema.is_empty() && self.own_task().map_or(true, is_plain)
    }

    /// Whether a test of it should have its task's labels, which are the only ones that are known.
    pub fn reads_training_labels(&self, program: &Program) -> bool {
        let mut program = program.clone();
        self.impose_schema(&mut program);
        let schema = Schema::of(&program).ok().flatten();
        self.own_task().is_ok() && schema.is_some_and(|it| it.knows_labels())
    }

    /// Loads what stands in for its task: the comparisons, and its tables with no rows.
    pub fn load_alone(&self, m: &mut Machine) -> Result<(), Stop> {
        self.impose_schema(m.program_mut());
        // A faulty schema is reported where it is used.
        if let Ok(Some(schema)) = Schema::of(m.program()) {
            import::declare_relations(&schema, m.program_mut());
        }
        import::background(m)
    }

    /// Gives a program the model's schema. Its task may since have been imported in another way.
    pub fn impose_schema(&self, program: &mut Program) {
        if !self.schema.is_empty() {
            program.abolish(Schema::functor());
        }
        for fact in &self.schema {
            program.add_clause(fact.term(), None).expect("a fact is a clause");
        }
    }

    /// A task with its examples signed as the model's were. One that has been imported in some other
    /// way is refused, unless new tables are to replace its facts.
    pub(super) fn fitted(
        &self,
        task: &Task,
        source: ExampleSource<'_>,
        has_tables: bool,
        called: Option<&IndexSet<Functor>>,
    ) -> Result<Task, Error> {
        let (mut task, mut program) = (task.fork(), task.background.program().clone());
        self.impose_schema(&mut program);
        let (Some(own), Some(other)) =
            (Schema::of(&program)?, Schema::of(task.background.program())?)
        else {
            return Ok(task);
        };
        let is_reversed = own.is_reversed_in(&other);
        if is_reversed {
            let old = std::mem::take(&mut task.examples);
            [task.examples.positives, task.examples.negatives] = [old.negatives, old.positives];
        }
        if own == other || has_tables {
            return Ok(task);
        }
        let called = |predicate| called.is_none_or(|all| all.contains(&predicate));
        // Other files of examples do not say which import their signs follow.
        let has_others = !source.paths.is_empty() || !task.settings.test_pos.is_empty();
        let is_unsure = is_reversed && has_others && !source.is_unlabelled;
        let reversal = is_unsure.then(|| "its positive class is the other one".into());
        if let Some(conflict) = own.conflict(&other, &called).or(reversal) {
            return Err(Error::Task(format!(
                "the task was not imported as the model's was: {conflict}; name the tables after the model, import them as before, or learn again"
            )));
        }
        *task.background.state() = FoundStats(other.summaries);
        Ok(task)
    }
}

/// What a machine's new tables must be like, and how they are read.
pub(super) fn schema_and_reading(m: &mut Machine) -> tables::Result<(Schema, ReadOptions)> {
    let unfit =
        || tables::Error("only a task that hornbeam import made can be given tables".into());
    let schema = Schema::of(m.program())?.ok_or_else(unfit)?;
    let mut reading = m.state::<ReadOptions>().clone();
    reading.encoding.get_or_insert(*m.state::<Encoding>());
    Ok((schema, reading))
}

/// The machine's task on the rows of other tables, which are read as its [`ReadOptions`] say.
pub(super) fn read(
    m: &mut Machine,
    given: &Tables,
    form: &ExampleFormat,
    kept: Option<&Constants>,
) -> tables::Result<Task> {
    let (schema, reading) = schema_and_reading(m)?;
    let called = |predicate| form.called.as_ref().is_none_or(|all| all.contains(&predicate));
    let new = NewTables::read(&schema, given, &reading, called, !form.is_unlabelled, kept)?;
    warn(m, new.notes);
    let examples = import::examples(&new.database, !form.is_unlabelled);
    let mut task = Task { examples, ..Task::declared_on(m) };
    import::add_facts(&new.database, called, task.background.program_mut());
    if let Some(labels) = schema.label_facts().filter(|&it| called(it) && !form.is_unlabelled) {
        keep_training_labels(m, &schema, labels, task.background.program_mut());
    }
    tables::confine_to_examples(task.background.program_mut());
    *task.background.state() = FoundStats(new.summaries);
    *task.background.state() = Arc::new(new.stand_ins);
    Ok(task)
}

/// Leaves only the task's own labels known, since those of tables that are scored are held out.
fn keep_training_labels(m: &mut Machine, schema: &Schema, labels: Functor, program: &mut Program) {
    // The number of a row says nothing of which row it was in other tables.
    let is_keyed = schema.is_keyed(schema.target.table);
    let known = if is_keyed { m.program().clauses(labels) } else { Vec::new() };
    if known.is_empty() {
        warn(m, ["no label is known: those of these tables are held out, and the training rows are missing or have no key".to_owned()]);
    }
    program.abolish(labels);
    program.declare(labels);
    for fact in known {
        program.add_clause(fact.term(), None).expect("a fact is a clause");
    }
}

impl Predictor {
    /// The real names of the stand-ins in its facts, if it has any.
    pub(super) fn stand_ins(&mut self) -> Arc<StandIns> {
        self.task.background.state::<Arc<StandIns>>().clone()
    }

    /// The schema of the tables that the model is over, if it is.
    pub fn schema(&self) -> Result<Option<Schema>, Error> {
        Ok(Schema::of(self.task.background.program())?)
    }

    /// The query that makes the model's predictions in a database.
    pub fn sql(&mut self, dialect: sql::Dialect) -> Result<String, Error> {
        sql::query(&self.model, &self.task, dialect)
    }

    /// The term for a row's key as its table has it, such as `007`, unless the text is a whole example.
    pub fn key(&self, text: &str) -> Result<Option<Stored>, Error> {
        let is_example =
            |schema: &Schema| text.starts_with(&format!("{}(", schema.target.predicate));
        let Some(schema) = self.schema()?.filter(|schema| !is_example(schema)) else {
            return Ok(None);
        };
        let width = schema.tables[schema.target.table].key.len().max(1);
        // Reports write a composite key as a list.
        let listed = syntax::parse(text, &Default::default()).ok();
        if let Some(list) = listed.filter(|it| width > 1 && it.term().as_list().is_some()) {
            return Ok(Some(list));
        }
        Ok(Some(Stored::build(|heap| {
            let parts = text.splitn(width, ',').map(|part| heap.value(constant(cleaned(part))));
            match &parts.collect::<Vec<Cell>>()[..] {
                &[only] => only,
                parts => heap.list(parts),
            }
        })))
    }

    /// Refuses an example that is no row. Having no facts, it would get the last branch of any model.
    pub(super) fn check_rows(&self, examples: &[Stored]) -> Result<(), Error> {
        let Some(schema) = self.schema()? else { return Ok(()) };
        let program = self.task.background.program();
        let mut unseen: HashSet<Stored> = examples.iter().filter_map(subject).collect();
        self.examples().filter_map(subject).for_each(|key| _ = unseen.remove(&key));
        // A row with no label is among the facts alone.
        let own =
            schema.stored_relations().filter(|it| schema.subject(it.1) == schema.target.table);
        for (predicate, _) in own {
            if !unseen.is_empty() {
                let facts = program.clauses(predicate);
                facts.iter().filter_map(subject).for_each(|key| _ = unseen.remove(&key));
            }
        }
        let Some(key) = examples.iter().filter_map(subject).find(|key| unseen.contains(key)) else {
            return Ok(());
        };
        let table = &schema.tables[schema.target.table];
        let (key, columns) = (brief(program, key.term()), table.names(&table.key).join(","));
        let columns = if columns.is_empty() { "number" } else { &columns };
        Err(Error::Task(format!("no row of {} has the {columns} {key}", table.name)))
    }
}
