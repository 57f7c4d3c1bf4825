//! Examples that are held out of training: those of another file, or those that a query picks.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

use super::AceApplication;
use super::examples::{LabelSource, consult, key};
use super::models::{self, Interpretations};
use crate::atom;
use crate::engine::{Definition, Machine, Program, Stop, clause_parts};
use crate::task::language::HeadNotation;
use crate::task::{Declarations, Task, sources};
use crate::term::{Atom, Cell, Functor, Heap, Stored, Value};

/// The task on the examples of another knowledge base. Problems are reported on `m`.
///
/// If they are only to be predicted, they need no labels.
pub fn test_task(m: &mut Machine, path: &Path, is_unlabelled: bool) -> Result<Option<Task>, Stop> {
    crate::builtins::confined(m, |m| read_test_task(m, path, is_unlabelled))
}

fn read_test_task(m: &mut Machine, path: &Path, is_unlabelled: bool) -> Result<Option<Task>, Stop> {
    let Some(application) = m.state::<Declarations>().application.clone() else { return Ok(None) };
    let (AceApplication { labelling, .. }, training) = (&*application, m.program().clone());
    let found = if let LabelSource::Key(..) = labelling {
        add_keyed(m, &application, path, is_unlabelled)?
    } else {
        let skip = m.state::<Interpretations>().names.len();
        consult(m, path, true)?;
        labelling.examples(m, skip, path, is_unlabelled)?
    };
    let mut test = Task::declared_on(m);
    test.examples.positives = Arc::new(found);
    *m.program_mut() = training;
    Ok(Some(test))
}

/// Loads a test file in the key format, and gives its examples.
///
/// Its facts join those of the training set. But if it uses any of the same keys, then they mean
/// other examples: the training facts go, but for tables that it lacks and that hold no keys.
fn add_keyed(
    m: &mut Machine,
    application: &AceApplication,
    path: &Path,
    is_unlabelled: bool,
) -> Result<Vec<Stored>, Stop> {
    let AceApplication { labelling, background, .. } = application;
    let target = labelling.target(None);
    let examples = m.state::<Declarations>().examples.positives.clone();
    let training = std::mem::replace(m.program_mut(), background.clone());
    consult(m, path, false)?;
    let alone = std::mem::replace(m.program_mut(), training.clone());
    let added = |program: &Program| {
        let is_added = |&it: &Functor| program.clause_count(it) > background.clause_count(it);
        program.predicates().filter(is_added).collect::<Vec<_>>()
    };
    let keys: HashSet<Value> = examples.iter().flat_map(|it| key(it, &target)).flatten().collect();
    let keyed = added(&training).into_iter().filter(|&it| holds_keys(&training, it, &keys));
    let (keyed, own): (Vec<Functor>, _) = (keyed.collect(), added(&alone));
    keyed.iter().for_each(|&predicate| {
        m.program_mut().adopt(background, predicate);
        m.program_mut().declare(predicate);
    });
    own.iter().for_each(|&predicate| m.program_mut().adopt(&alone, predicate));
    let found = labelling.examples(m, 0, path, is_unlabelled)?;
    let known: HashSet<_> = examples.iter().map(|it| key(it, &target)).collect();
    if !found.iter().any(|example| known.contains(&key(example, &target))) {
        *m.program_mut() = training;
        for predicate in own {
            for clause in alone.clauses(predicate).iter().skip(background.clause_count(predicate)) {
                m.program_mut().add_clause(clause.term(), None)?;
            }
        }
    }
    Ok(found)
}

/// Whether most of a predicate's facts have a key in the same argument.
fn holds_keys(program: &Program, predicate: Functor, keys: &HashSet<Value>) -> bool {
    let is_mostly_keys =
        |column: &[Value]| 2 * column.iter().filter(|it| keys.contains(it)).count() > column.len();
    let mut places = 0..predicate.arity as usize;
    if let Definition::Table(table) = program.definition(predicate) {
        return places.any(|place| is_mostly_keys(table.column(place)));
    }
    let clauses = program.clauses(predicate);
    places.any(|place| {
        let arg = |clause: &Stored| Value::of(clause_parts(clause.term()).0.args().nth(place)?);
        is_mostly_keys(&clauses.iter().filter_map(arg).collect::<Vec<_>>())
    })
}

/// A query that picks out some examples.
pub enum HoldOutQuery<'a> {
    /// That of `leave_out/1`.
    LeftOut(&'a Stored),
    /// `testid/1`, or `testid/2` with the key first, for one constant.
    Fold(Value),
}

/// Whether each example is in a subset.
pub fn subset(m: &mut Machine, task: &Task, subset: HoldOutQuery<'_>) -> Result<Vec<bool>, Stop> {
    let Some(language) = task.bias.language.clone() else { return Ok(Vec::new()) };
    let target = &language.target;
    let is_member = |m: &mut Machine, example: &Stored| {
        let heap = m.heap_mut();
        let example = heap.put(example);
        let args = heap.term(example).arg_cells();
        let keys: Vec<Cell> = target.inputs().map(|place| args[place]).collect();
        let written = if target.notation == HeadNotation::Models { &[][..] } else { &keys[..] };
        let goal = match subset {
            HoldOutQuery::Fold(constant) => {
                let args = [written, &[heap.value(constant)]].concat();
                heap.compound(atom!("testid"), &args)
            }
            HoldOutQuery::LeftOut(query) => {
                let query = heap.put(query);
                about(heap, query, example, written)
            }
        };
        let goal = models::inside(heap, keys.first().copied().unwrap_or(Cell::NIL), goal);
        m.succeeds(goal, sources::DIRECTIVE_LIMITS)
    };
    task.examples.positives.iter().map(|example| m.scope(|m| is_member(m, example))).collect()
}

/// A query about one example: its own atom of the target, or else its first variables, name it.
fn about(heap: &mut Heap, query: Cell, example: Cell, keys: &[Cell]) -> Cell {
    let predicate = heap.term(example).functor();
    let own = heap.term(query).conjuncts().into_iter().find(|goal| goal.functor() == predicate);
    let variables = heap.term(query).variables();
    let pairs: Vec<[Cell; 2]> = match own {
        Some(goal) => vec![[goal.cell(), example]],
        None => variables.iter().zip(keys).map(|(var, &key)| [var.cell(), key]).collect(),
    };
    let mut goals: Vec<Cell> =
        pairs.iter().map(|pair| heap.compound(Atom::new("="), pair)).collect();
    goals.push(query);
    heap.conjunction(&goals)
}
