//! Negatives that follow from the positives and an assumption about them.

use std::sync::Arc;

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::refine::members_of;
use super::values_of;
use crate::builtins::brief;
use crate::cover::{ProofResult, Prover};
use crate::engine::Machine;
use crate::model::{Error, ProofContext};
use crate::task::settings::Negatives;
use crate::task::{Declarations, Mode, Place, PlaceRole, PlaceType, Sign, Task};
use crate::term::{Stored, Value};

/// The most negatives that are derived.
const MOST_NEGATIVES: usize = 1_000_000;

/// The positives of one head mode: the values in each one's places, and its position.
type PositiveRows = IndexMap<Vec<Value>, usize>;

/// Adds to the task on a machine the negatives that its setting `derive_negatives` asks for.
pub fn derive_negatives(m: &mut Machine) -> Result<(), Error> {
    if m.state::<Declarations>().settings.derive_negatives == Negatives::Given {
        return Ok(());
    }
    let task = Task::declared_on(m);
    let derived = derived(&task)?;
    let examples = &mut m.state::<Declarations>().examples;
    Arc::make_mut(&mut examples.negatives).extend(derived);
    Ok(())
}

fn derived(task: &Task) -> Result<Vec<Stored>, Error> {
    if task.bias.language.is_some() {
        let reason = "derive_negatives is for Aleph's tasks: each class of an ACE task has the \
                      others as its negatives";
        return Err(Error::Task(reason.into()));
    }
    let positives = &task.examples.positives;
    let mut known: HashSet<Stored> = task.examples.all().iter().cloned().collect();
    let mut negatives = Vec::new();
    for mode in &task.bias.head_modes {
        let row = |(at, atom): (usize, &Stored)| Some((mode.values_in(atom.term())?, at));
        let rows: PositiveRows = positives.iter().enumerate().filter_map(row).collect();
        if rows.is_empty() {
            continue;
        }
        let parts = match task.settings.derive_negatives {
            Negatives::OneAnswer => inputs_and_answers(task, mode, &rows)?,
            _ => ProofContext::new(task).search(&task.background, |mut prover| {
                let part = |at| {
                    let values = domain(task, mode, &rows, at, &mut prover)?;
                    Ok(PlaceDomain {
                        places: vec![at],
                        tuples: values.into_iter().map(|it| vec![it]).collect(),
                    })
                };
                (0..mode.places.len()).map(part).collect()
            })?,
        };
        let atoms: f64 = parts.iter().map(|part| part.tuples.len() as f64).product();
        let count = atoms - rows.len() as f64 + negatives.len() as f64;
        if count > MOST_NEGATIVES as f64 {
            return Err(Error::Task(format!(
                "derive_negatives would give {count} negatives of {}, and the limit is \
                 {MOST_NEGATIVES}; list some yourself, or set evalfn to posonly",
                mode.template.predicate
            )));
        }
        let atoms = parts.iter().map(|part| &part.tuples).multi_cartesian_product();
        let atoms = atoms.map(|tuples| atom(mode, &parts, &tuples));
        negatives.extend(atoms.filter(|atom| known.insert(atom.clone())));
    }
    if negatives.is_empty() && task.examples.negatives.is_empty() && !positives.is_empty() {
        let reason = "derive_negatives gives none: no modeh declaration fits the positives, or \
                      they are all the atoms that it allows; a predicate named as a type lists \
                      that type's members";
        return Err(Error::Task(reason.into()));
    }
    Ok(negatives)
}

/// Some places of a head, and the values that they may have together.
struct PlaceDomain {
    places: Vec<usize>,
    tuples: IndexSet<Vec<Value>>,
}

fn atom(mode: &Mode, parts: &[PlaceDomain], tuples: &[&Vec<Value>]) -> Stored {
    let placed = parts.iter().zip(tuples).flat_map(|(part, &tuple)| part.places.iter().zip(tuple));
    Stored::build(|heap| {
        let sorted = placed.sorted_by_key(|&(&place, _)| place);
        let places: Vec<_> = sorted.map(|(_, &value)| heap.value(value)).collect();
        mode.template.fill(heap, &places)
    })
}

/// The inputs of the positives, and their answers. An input with two answers is an error.
fn inputs_and_answers(
    task: &Task,
    mode: &Mode,
    rows: &PositiveRows,
) -> Result<Vec<PlaceDomain>, Error> {
    let (mut answers, all) = (mode.answers(&task.settings), 0..mode.places.len());
    if answers.is_empty() {
        answers.extend(all.clone().last());
    }
    let inputs: Vec<usize> = all.filter(|place| !answers.contains(place)).collect();
    if inputs.is_empty() {
        return Err(Error::Task(format!(
            "derive_negatives is one_answer, but {} has no argument besides its answer; \
             use closed_world",
            mode.template.predicate
        )));
    }
    let pick = |row: &[Value], places: &[usize]| places.iter().map(|&at| row[at]).collect_vec();
    let mut first = IndexMap::new();
    for (row, &at) in rows {
        if let Some(earlier) = first.insert(pick(row, &inputs), at) {
            let [a, b] = [earlier, at]
                .map(|at| brief(task.background.program(), task.examples.positives[at].term()));
            let place = task.examples.location(Sign::Positive, at).map(|it| format!("{it}: "));
            return Err(Error::Task(format!(
                "{}derive_negatives is one_answer, but {a} and {b} answer the same input; \
                 remove one, or use closed_world",
                place.unwrap_or_default()
            )));
        }
    }
    let part = |places: Vec<usize>| PlaceDomain {
        tuples: rows.keys().map(|row| pick(row, &places)).collect(),
        places,
    };
    Ok(vec![part(inputs), part(answers)])
}

/// The values of one place of a head: those in the positives, and the other members of its type.
fn domain(
    task: &Task,
    head: &Mode,
    rows: &PositiveRows,
    place: usize,
    prover: &mut Prover,
) -> ProofResult<IndexSet<Value>> {
    let mut domain: IndexSet<Value> = rows.keys().map(|row| row[place]).collect();
    let Place::Marked(_, PlaceType::Named(kind)) = head.places[place] else { return Ok(domain) };
    if let Some(members) = members_of(prover, kind)?.filter(|it| !it.is_empty()) {
        domain.extend(members);
        return Ok(domain);
    }
    domain.extend(rows.keys().flat_map(|row| places_of(head, kind).map(|at| row[at])));
    let is_data = |mode: &&Mode| {
        let predicate = mode.template.predicate;
        mode.template.is_flat()
            && task.background.program().is_user_defined(predicate)
            && places_of(mode, kind).next().is_some()
    };
    for mode in task.body_modes(head.predicate()).into_iter().filter(is_data) {
        let values = values_of(prover, mode.template.predicate)?;
        domain.extend(places_of(mode, kind).flat_map(|at| &values[at]));
    }
    Ok(domain)
}

fn places_of(mode: &Mode, kind: Value) -> impl Iterator<Item = usize> {
    let marked = [PlaceRole::Input, PlaceRole::Output, PlaceRole::Constant].into_iter();
    marked.flat_map(|role| mode.marked(role)).filter(move |it| it.1 == kind).map(|it| it.0)
}
