//! The refinements that Aleph's modes imply.
//!
//! An input is an old variable and an output a new one. A constant is any value that the data
//! gives it. A mode that only introduces variables looks ahead to every mode that can use one.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::language::{HeadNotation, Language, Lookahead, Rmode, Target, TypedVar};
use super::mode::{joined, literal, marked};
use super::{Mode, Place, PlaceRole, PlaceType, Task};
use crate::builtins::brief;
use crate::cover::{Arg, Literal, Template};
use crate::engine::{Definition, Program};
use crate::term::{Atom, Functor, Value};

/// Lookahead goes two deep only if that reads about this many rows for an example, or fewer.
const MOST_ROWS: f64 = 5000.0;
/// The answers that a rule is taken to have.
const RULE_ANSWERS: usize = 3;
/// What is made from these refinements, for messages.
const SUBJECT: &str = "a tree, an ensemble or a table of features";

pub fn language(task: &Task) -> Result<Language, String> {
    let (head, target) = target(task)?;
    let (predicate, program) = (target.head.template.predicate, task.background.program());
    // A tree's clauses exclude each other with cuts, so none can call the others.
    let recurs = |mode: &Mode| program.reach_of(mode.predicate()).predicates.contains(&predicate);
    let is_defined =
        |mode: &Mode| !matches!(program.definition(mode.predicate()), Definition::Undefined);
    let modes = task.bias.modes_for(predicate).filter(|mode| is_defined(mode) && !recurs(mode));
    let (mut rmodes, lookaheads) = refinements(&modes.collect_vec());
    rmodes.extend(head.kinds(PlaceRole::Constant).map(|kind| equality(kind, PlaceRole::Constant)));
    let repeated = target.variables.iter().filter_map(|var| var.kind).duplicates();
    rmodes.extend(repeated.map(|kind| equality(kind, PlaceRole::Input)));
    let mut next = LookaheadsByTemplate::default();
    lookaheads
        .iter()
        .for_each(|it| next.entry(it.pattern[0].template).or_default().push(&it.rmode));
    let mut rows = 0.0;
    let is_cheap = rmodes.iter().all(|rmode| {
        rows += rows_read(rmode, 2, &next, program);
        rows <= MOST_ROWS
    });
    let depth = if is_cheap { 2 } else { 1 };
    let (constraints, discretized) = Default::default();
    Ok(Language { target: Arc::new(target), rmodes, lookaheads, depth, constraints, discretized })
}

/// An rmode for each mode and each way to join its outputs, and the lookaheads between those.
fn refinements(modes: &[&Mode]) -> (Vec<Arc<Rmode>>, Vec<Lookahead>) {
    // A type that is compared with constants is an attribute, which no join is made on.
    let mut compared = HashSet::default();
    for mode in modes {
        compared.extend(
            mode.kinds(PlaceRole::Input).filter(|it| mode.kinds(PlaceRole::Constant).contains(it)),
        );
    }
    let is_joinable = |place: &Place| match place {
        Place::Marked(PlaceRole::Output, PlaceType::Named(kind)) => !compared.contains(kind),
        _ => false,
    };
    let variants = modes.iter().flat_map(|mode| {
        let most = if mode.has(PlaceRole::Input) { 1 } else { 2 };
        joined(&mode.places, most, is_joinable).map(|places| (mode.template, places))
    });
    let introducers = || modes.iter().filter(|mode| !mode.has(PlaceRole::Constant));
    let introducing: HashSet<_> = introducers().map(|it| (it.template, &it.places)).collect();
    let (mut rmodes, mut takers) = (Vec::new(), HashMap::<Value, Vec<_>>::default());
    // Modes of one predicate often differ only in which places are inputs.
    for (template, places) in variants.unique() {
        let looks_ahead = introducing.contains(&(template, &places));
        let rmode = rmodes.push_mut(Arc::new(Rmode { looks_ahead, ..Rmode::of(template, places) }));
        let kinds = marked(&rmode.places[0], PlaceRole::Input).map(|(_, kind)| kind).unique();
        kinds.for_each(|kind| takers.entry(kind).or_default().push(rmode.clone()));
    }
    let outputs = introducers().flat_map(|mode| {
        let literal = literal(mode.template, &mode.places);
        mode.marked(PlaceRole::Output).map(move |(place, kind)| (literal.clone(), place, kind))
    });
    let lookaheads = outputs.unique().flat_map(|(literal, place, kind)| {
        let var = TypedVar { number: place as u32, kind: Some(kind) };
        Lookahead::automatic(
            &Arc::from([literal]),
            var,
            takers.get(&kind).map_or(&[], Vec::as_slice),
        )
    });
    (rmodes, lookaheads.collect())
}

/// The rmodes that may follow a literal of each template.
type LookaheadsByTemplate<'l> = HashMap<Template, Vec<&'l Rmode>>;

/// Roughly the rows that an rmode and the lookaheads after it read, on one binding of its inputs.
fn rows_read(
    rmode: &Rmode,
    depth: usize,
    next: &LookaheadsByTemplate<'_>,
    program: &Program,
) -> f64 {
    let Some(literal) = rmode.literals().next().filter(|_| rmode.looks_ahead && depth > 0) else {
        return 1.0;
    };
    let inputs: Vec<usize> = rmode.inputs().collect();
    let answers = match program.definition(literal.template.predicate) {
        Definition::Table(table) if literal.template.is_flat() => table.index(&inputs).crowding(),
        _ => RULE_ANSWERS,
    };
    let followers = next.get(&literal.template).into_iter().flatten();
    1.0 + answers as f64 * followers.map(|it| rows_read(it, depth - 1, next, program)).sum::<f64>()
}

/// `+type = #type`, which stands for a constant in the head, or `+type = +type` for a repeated variable.
fn equality(kind: Value, other: PlaceRole) -> Arc<Rmode> {
    let places = [PlaceRole::Input, other].map(|role| Place::new(role, Some(kind)));
    let rmode = Rmode::of(Template::flat(Functor::new(Atom::EQUALS, 2)), places.into());
    Arc::new(Rmode { looks_ahead: false, ..rmode })
}

/// The first head mode that every example matches, and the target that it makes.
fn target(task: &Task) -> Result<(&Mode, Target), String> {
    let (examples, program) = (task.examples.all(), task.background.program());
    let first = examples.first().ok_or("there are no examples to learn from")?.term();
    if let Some(other) = examples.iter().find(|it| it.term().functor() != first.functor()) {
        let [first, other] = [first, other.term()].map(|it| it.functor().expect("an example"));
        return Err(format!(
            "{SUBJECT} has one target, but the examples are of {first} and {other}; \
             give each a task of its own, or use the learner rules"
        ));
    }
    let fits =
        |mode: &&Mode| examples.iter().all(|it| mode.template.match_places(it.term()).is_some());
    let mode = task.bias.head_modes.iter().find(fits).ok_or_else(|| {
        let first = brief(program, first);
        format!("{SUBJECT} needs one modeh declaration that fits every example, such as {first}")
    })?;
    let predicted = predicted(task, mode)?;
    let inputs = mode.typed();
    let inputs = inputs.filter(|(place, _)| !predicted.contains(place));
    let args = (0..mode.places.len() as u32).map(Arg::Var).collect();
    let target = Target {
        head: Literal { template: mode.template, args },
        variables: inputs
            .map(|(at, kind)| TypedVar { number: at as u32, kind: Some(kind) })
            .collect(),
        predicted,
        root: Vec::new(),
        notation: HeadNotation::Bare,
    };
    Ok((mode, target))
}

/// With negatives the label is the sign. Without, it is the one argument that is not an input.
fn predicted(task: &Task, head: &Mode) -> Result<Vec<usize>, String> {
    let outputs = head.answers(&task.settings);
    match task.settings.dependent {
        Some(argument) if argument <= head.places.len() && head.template.is_flat() => Ok(outputs),
        Some(argument) => Err(format!("dependent is {argument}, which is no argument of the head")),
        None if !task.examples.negatives.is_empty() => Ok(Vec::new()),
        None if outputs.len() == 1 => Ok(outputs),
        None => Err(format!(
            "{SUBJECT} needs negative examples, or an argument to predict: \
             give the modeh declaration one output, or set dependent"
        )),
    }
}
