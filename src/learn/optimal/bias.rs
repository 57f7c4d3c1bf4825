//! Makes a [`Language`] from Popper's bias, or from modes.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::background::Background;
use super::body::{Goal, MOST_ARGS, MOST_VARS, PredicateId, first};
use super::language::{Language, Predicate, VarCounts};
use super::restrictions::Restrictions;
use crate::cover::Template;
use crate::task::popper::{Declared, PopperBias};
use crate::task::{Mode, Place, PlaceRole, Task};
use crate::term::Value;

/// The most inputs that a mode's rules are called with, to find its constants and outputs.
const MOST_INPUTS: usize = 2000;

/// The language of a task, and whether the setting `constants` left some out of it.
pub fn language(task: &Task, background: &mut Background) -> Result<(Language, bool), String> {
    let settings = &task.settings.optimal;
    let mut language = Language {
        predicates: Vec::new(),
        heads: Vec::new(),
        types: Vec::new(),
        max_vars: settings.max_vars.min(MOST_VARS),
        max_body: settings.max_body.unwrap_or(task.settings.rules.clauselength - 1).min(100),
        max_clauses: settings.max_clauses.min(100),
        is_directed: true,
        is_recursive: false,
        is_popper: false,
        type_limits: Vec::new(),
        restrictions: Restrictions::default(),
    };
    let is_cut = match task
        .bias
        .popper
        .as_ref()
        .filter(|it| task.example_predicates().contains(&it.head.predicate))
    {
        Some(popper) => add_popper(&mut language, popper, settings.invent).map(|()| false)?,
        None => add_modes(&mut language, task, background)?,
    };
    Ok((language, is_cut))
}

/// Adds a predicate, whose places each have a type or a constant.
fn add(
    language: &mut Language,
    template: Template,
    places: &[Place],
) -> Result<PredicateId, String> {
    let constant =
        |place: &Place| if let Place::Fixed(value) = *place { Some(value) } else { None };
    let mut predicate = Predicate {
        template,
        constants: places.iter().map(constant).collect(),
        types: Vec::new(),
        inputs: 0,
    };
    let args = places.iter().filter_map(|&place| Some((place.kind()?, place))).collect_vec();
    if args.len() > MOST_ARGS || language.predicates.len() == Goal::MOST_PREDICATES {
        let name = template.predicate;
        return Err(format!(
            "{name} has over {MOST_ARGS} variables, which is too many for the learner optimal"
        ));
    }
    for (at, (kind, place)) in args.into_iter().enumerate() {
        let known =
            language.types.iter().position(|&it| it == kind).filter(|_| place != Place::Free);
        predicate.types.push(known.unwrap_or(language.types.len()));
        language.types.extend(known.is_none().then_some(kind));
        predicate.inputs |= u16::from(place.is_given()) << at;
    }
    language.predicates.push(predicate);
    Ok(language.predicates.len() - 1)
}

fn add_popper(language: &mut Language, popper: &PopperBias, invents: bool) -> Result<(), String> {
    let mut declare = |declared: &Declared| {
        let place = |at: usize| {
            let is_input = declared.inputs.get(at) == Some(&true);
            let role = if is_input { PlaceRole::Input } else { PlaceRole::Output };
            Place::new(role, Some(declared.types.get(at).map_or(Value::NIL, |&kind| kind.into())))
        };
        let places = (0..declared.predicate.arity as usize).map(place).collect_vec();
        add(language, Template::flat(declared.predicate), &places)
    };
    let (head, body) = (declare(&popper.head)?, popper.body.iter().map(declare).try_collect()?);
    language.is_directed = popper.body.iter().chain([&popper.head]).any(|it| !it.inputs.is_empty());
    (language.is_popper, language.is_recursive) = (true, popper.is_recursive);
    let constraints = &popper.constraints;
    for &(name, most) in &constraints.most_of_type {
        let kind = language.types.iter().position(|&it| it == name.into());
        language.type_limits.extend(kind.map(|kind| (kind, most)));
    }
    if language.type_limits.len() > VarCounts::MOST_LIMITS {
        return Err(format!("at most {} constraints may limit a type", VarCounts::MOST_LIMITS));
    }
    let all = if popper.is_datalog { first(popper.head.predicate.arity as usize) } else { 0 };
    let required = constraints.required.iter().fold(all, |set, var| set | 1 << var);
    language.heads.push((language.head(head, required), body));
    language.restrictions = Restrictions::new(constraints, language, invents)?;
    Ok(())
}

/// The terms in some of a mode's places.
type Tuple = Vec<Value>;

fn at_role(mode: &Mode, role: PlaceRole, places: &[Value]) -> Tuple {
    mode.marked(role).map(|(at, _)| places[at]).collect()
}

/// A mode's places, with these constants.
fn fixed(mode: &Mode, constants: &[Value]) -> Vec<Place> {
    let mut places = mode.places.clone();
    mode.marked(PlaceRole::Constant)
        .zip(constants)
        .for_each(|((at, _), &it)| places[at] = Place::Fixed(it));
    places
}

fn add_modes(
    language: &mut Language,
    task: &Task,
    background: &mut Background,
) -> Result<bool, String> {
    let (targets, mut heads) = (task.example_predicates(), IndexSet::new());
    let mut values = TypedValues::default();
    let has_head =
        |mode: &&Mode| task.bias.head_modes.iter().any(|it| it.predicate() == mode.predicate());
    for mode in task
        .bias
        .head_modes
        .iter()
        .chain(task.example_modes().into_iter().filter(|it| !has_head(it)))
    {
        for example in task.examples.positives.iter() {
            let places = mode.template.match_places(example.term()).into_iter().flatten();
            let places: Tuple = places.filter_map(Value::of).collect();
            if Some(mode.predicate()) == example.term().functor()
                && places.len() == mode.places.len()
            {
                values.note(mode, &places);
                heads.insert((mode, at_role(mode, PlaceRole::Constant, &places)));
            }
        }
    }
    let modes = targets.iter().flat_map(|&target| task.body_modes(target)).unique().collect_vec();
    let (recursive, modes): (Vec<_>, Vec<_>) =
        modes.into_iter().partition(|it| targets.contains(&it.predicate()));
    if modes.iter().any(|mode| mode.marked(PlaceRole::Constant).next().is_some()) {
        for _ in 1..language.max_body.min(4) {
            for mode in &modes {
                values
                    .answers(mode, background)
                    .iter()
                    .for_each(|places| values.note(mode, places));
            }
        }
    }
    let (mut is_cut, mut body) = (false, IndexMap::<_, Vec<_>>::new());
    for mode in modes {
        let constants = values.constants(mode, background);
        is_cut |= constants.len() > task.settings.constants;
        for constants in constants.iter().take(task.settings.constants) {
            body.entry(mode).or_default().push(add(
                language,
                mode.template,
                &fixed(mode, constants),
            )?);
        }
    }
    for (mode, constants) in &heads {
        let head = add(language, mode.template, &fixed(mode, constants))?;
        let declared = &language.predicates[head];
        let outputs = first(declared.arity()) & !declared.inputs;
        language.is_recursive = heads.len() == 1
            && declared.constants.iter().all(Option::is_none)
            && recursive.iter().any(|it| it.template == mode.template);
        let callable = task.body_modes(mode.predicate()).into_iter().filter_map(|it| body.get(it));
        language.heads.push((language.head(head, outputs), callable.flatten().copied().collect()));
    }
    Ok(is_cut)
}

/// The values that each type is known to have.
#[derive(Default)]
struct TypedValues(IndexMap<Value, IndexSet<Value>>);

impl TypedValues {
    fn note(&mut self, mode: &Mode, places: &[Value]) {
        for (place, &value) in mode.places.iter().zip(places) {
            place
                .kind()
                .into_iter()
                .for_each(|kind| _ = self.0.entry(kind).or_default().insert(value));
        }
    }

    fn of(&self, kind: Value) -> Tuple {
        self.0.get(&kind).into_iter().flatten().copied().collect()
    }

    /// The places of a mode's facts, or of its answers for known inputs.
    fn answers(&self, mode: &Mode, background: &mut Background) -> Vec<Tuple> {
        let is_table = background.table(mode.template).is_some();
        let choices = mode.places.iter().map(|&place| match (place, place.kind()) {
            (Place::Fixed(value), _) => vec![Some(value)],
            (_, Some(kind)) if place.is_given() && !is_table => {
                self.of(kind).into_iter().map(Some).collect()
            }
            _ => vec![None],
        });
        let calls = choices.multi_cartesian_product().take(MOST_INPUTS);
        calls.filter_map(|places| background.answers(mode.template, &places)).flatten().collect()
    }

    /// The constants for a mode, the commonest first.
    fn constants(&self, mode: &Mode, background: &mut Background) -> Vec<Tuple> {
        if mode.marked(PlaceRole::Constant).next().is_none() {
            return vec![Vec::new()];
        }
        let mut counts = IndexMap::<Tuple, usize>::new();
        for places in self.answers(mode, background) {
            *counts.entry(at_role(mode, PlaceRole::Constant, &places)).or_default() += 1;
        }
        if !counts.is_empty() {
            return counts.sorted_by(|_, a, _, b| b.cmp(a)).map(|it| it.0).collect();
        }
        // A comparison gives no constant until it has one.
        let of_type = mode.marked(PlaceRole::Constant).map(|(_, kind)| self.of(kind));
        of_type.multi_cartesian_product().take(MOST_INPUTS).collect()
    }
}
