//! Features of new rows, on tables that stay loaded.

use std::sync::Arc;

use super::{Engine, Error, Features, error};
use crate::atom;
use crate::builtins::describe;
use crate::cover::Literal;
use crate::engine::Interrupt;
use crate::learn::matrix::{FeatureDefinitions, FeatureMatrix};
use crate::model::{LoadedTask, ProofContext, TableUse};
use crate::syntax::{Diagnostic, Ops, Reader};
use crate::tables::{Schema, Tables};
use crate::task::language::{HeadNotation, Language, Target, TypedVar};
use crate::task::{Task, import};
use crate::term::{Heap, Stored};

/// The features of an imported task, with other tables read and indexed. Threads may share one.
pub struct FeatureExtractor {
    /// What was noticed while the tables were read.
    pub warnings: Vec<Diagnostic>,
    clauses: Vec<Stored>,
    task: LoadedTask,
}

impl FeatureExtractor {
    /// Reads the text of [`Features::to_standalone`], and tables as [`Model::scorer`](super::Model::scorer) does.
    pub fn new(definitions: &str, tables: &Tables) -> Result<FeatureExtractor, Error> {
        let (mut engine, mut clauses, mut heap) = (Engine::new(), Vec::new(), Heap::default());
        let (mut reader, ops) =
            (Reader::new(definitions.as_bytes(), atom!("features")), Ops::default());
        while let Some(read) = reader.read(&mut heap, &ops) {
            let clause = heap.term(read.map_err(|error| Error::Source(vec![error.diagnostic()]))?);
            if clause.functor() == Some(Schema::functor()) {
                let added = engine.machine.program_mut().add_clause(clause, None);
                added.map_err(|stop| Error::Task(describe(&engine.machine, &stop)))?;
            } else {
                clauses.push(Stored::new(clause));
            }
        }
        engine.load(import::background)?;
        let mut task = Task::declared_on(&mut engine.machine);
        let schema = Schema::of(task.background.program()).map_err(Error::of_tables)?;
        let schema = schema.ok_or_else(|| Error::Task("the definitions have no schema".into()))?;
        Arc::make_mut(&mut task.bias).language = Some(Arc::new(language(&schema)));
        let features = read(&clauses, &task)?.named;
        let measures: Option<Vec<_>> = features.values().map(|it| it.measure()).collect();
        let routes = measures.map(|all| all.iter().flat_map(|it| it.routes()).collect());
        let (used, mut warnings) = (TableUse { routes, ..TableUse::default() }, Vec::new());
        let task = LoadedTask::new(task, tables, used, &mut |it| warnings.push(it));
        Ok(FeatureExtractor { task: task.map_err(Error::of_tables)?, warnings, clauses })
    }

    /// The features of some rows of the target's table, in order. `rows` holds just that table.
    pub fn extract(&self, rows: &Tables) -> Result<Features, Error> {
        let mut problems = Vec::new();
        let task = self.task.with_rows(rows, false, &mut |it| problems.push(it));
        let task = task.map_err(Error::of_tables)?;
        let mut proving = ProofContext::new(&task);
        let sheet = FeatureMatrix::new(read(&self.clauses, &task)?, &task, false, &mut proving);
        problems.extend(proving.into_warnings());
        Features::new(sheet.map_err(Error::of_job)?, &task, error::warnings(problems)?)
    }

    /// A handle with which another thread can stop all that this extractor is doing.
    pub fn interrupt(&self) -> Interrupt {
        self.task.interrupt()
    }
}

fn read(clauses: &[Stored], task: &Task) -> Result<FeatureDefinitions, Error> {
    let mut definitions = FeatureDefinitions::empty(task).map_err(Error::of_job)?;
    let read = clauses.iter().try_for_each(|clause| definitions.read(clause.term()).map(drop));
    read.map(|()| definitions).map_err(Error::Task)
}

/// What the examples of some tables look like, with no tests to search.
fn language(schema: &Schema) -> Language {
    let (mut heap, has_label) = (Heap::default(), schema.target.signs.is_none());
    let places: Vec<_> = (0..=usize::from(has_label)).map(|_| heap.var()).collect();
    let head = heap.compound(schema.target.predicate, &places);
    let target = Target {
        head: Literal::of(heap.term(head), |var| u32::from(var.cell() != places[0]))
            .expect("it is callable"),
        predicted: (1..places.len()).collect(),
        root: Vec::new(),
        variables: vec![TypedVar { number: 0, kind: None }],
        notation: HeadNotation::Bare,
    };
    let (rmodes, lookaheads, constraints, discretized) = Default::default();
    Language { target: Arc::new(target), rmodes, lookaheads, depth: 1, constraints, discretized }
}
