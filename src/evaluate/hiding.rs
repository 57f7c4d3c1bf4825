//! Keeps the labels of held-out examples out of the background.
//!
//! A background can hold labels: an ACE knowledge base always does, an Aleph task may load its own
//! examples, tables may have been imported with known labels, and `example/3` gives them to any rule
//! that asks.

use foldhash::HashSet;

use super::cases::relabelled;
use crate::atom;
use crate::engine::Program;
use crate::model::{Labels, ProofContext};
use crate::tables::Schema;
use crate::task::language::HeadNotation;
use crate::task::{ExampleSubset, Task};
use crate::term::{Cell, Functor, Heap, Stored, Value};

/// Whether learning or prediction could find an example's label in the background.
pub fn can_leak(task: &Task, proving: &ProofContext) -> bool {
    let program = task.background.program();
    if known_labels(program).is_some() {
        return true;
    }
    let reaches = |wanted: Functor, goals: &dyn Fn(&mut Heap) -> Vec<Cell>| {
        program.reach_from(goals).predicates.contains(&wanted)
    };
    let example = Functor::new(atom!("example"), 3);
    let everything =
        |heap: &mut Heap| program.predicates().map(|predicate| heap.skeleton(predicate)).collect();
    if !program.is_user_defined(example) && reaches(example, &everything) {
        return true;
    }
    let Some(language) = &task.bias.language else {
        let facts: HashSet<Stored> =
            task.targets().into_iter().flat_map(|target| program.clauses(target)).collect();
        return !facts.is_empty() && task.examples.iter().any(|example| facts.contains(example));
    };
    let in_bias = |heap: &mut Heap| {
        let sources =
            language.constant_queries().chain(language.discretized.iter().map(|it| &it.source));
        let tests = language.constraints.iter().map(|constraint| &constraint.test);
        // Each of these has its goal as its last argument.
        let goals =
            sources.map(|it| &it.term).chain(tests).filter_map(|it| it.term().args().last());
        goals.map(|goal| heap.copy(goal)).collect()
    };
    language.target.notation == HeadNotation::Key
        && (proving.is_recursive() || reaches(language.target.head.template.predicate, &in_bias))
}

/// The task with all its examples, on a background that has the labels of only some.
pub fn hide(task: &Task, labels: &Labels, known: &ExampleSubset) -> Task {
    let mut background = task.narrowed(known).background;
    let (program, examples) = (background.program_mut(), (0..).zip(task.examples.iter()));
    if let Some(predicate) = known_labels(program) {
        let key = |term: &Stored| term.term().args().next().and_then(Value::of);
        let hidden = (0..).zip(task.examples.iter()).filter(|&(at, _)| !known.contains(at));
        let hidden: HashSet<_> = hidden.map(|(_, example)| key(example)).collect();
        let mut facts = program.clauses(predicate);
        facts.retain(|fact| !hidden.contains(&key(fact)));
        redefine(program, predicate, facts);
    }
    match task.bias.language.as_ref().map(|language| &language.target) {
        Some(target) if target.notation == HeadNotation::Key => {
            // Rules may still need the fact, for its key or its other arguments.
            let blank = match labels {
                Labels::Classes { .. } => atom!("$held_out").into(),
                Labels::Numbers { .. } => Cell::float(f64::NAN),
            };
            let fact = |(at, example): (u32, &Stored)| match known.contains(at) {
                true => example.clone(),
                false => relabelled(example, target, |_| blank),
            };
            redefine(program, target.head.template.predicate, examples.map(fact).collect());
        }
        Some(_) => {}
        None => {
            let hidden = examples.filter(|&(at, _)| !known.contains(at));
            let hidden: HashSet<&Stored> = hidden.map(|(_, example)| example).collect();
            for target in task.targets() {
                let mut clauses = program.clauses(target);
                clauses.retain(|clause| !hidden.contains(clause));
                redefine(program, target, clauses);
            }
        }
    }
    Task { background, ..task.fork() }
}

/// The predicate whose facts are the labels of an imported task's rows, if tests may read them.
fn known_labels(program: &Program) -> Option<Functor> {
    Schema::of(program).ok()??.label_facts()
}

fn redefine(program: &mut Program, predicate: Functor, clauses: Vec<Stored>) {
    let (location, is_dynamic) = (program.location(predicate), program.is_dynamic(predicate));
    program.abolish(predicate);
    if is_dynamic {
        program.declare_dynamic(predicate)
    } else {
        program.declare(predicate)
    }
    for clause in clauses {
        program.add_clause(clause.term(), location).expect("it had clauses like these before");
    }
}
