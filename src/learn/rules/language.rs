//! Modes in the form that saturation uses.

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::cover::Template;
use crate::engine::{Definition, is_control};
use crate::task::{Marker, Mode, Role, Settings, Task};
use crate::term::{Functor, Term, Value};

/// A type, by its number in the language.
pub type Type = usize;

#[derive(Clone, Copy)]
pub enum Place {
    Marked(Role, Type),
    /// A ground term that the mode spells out.
    Fixed(Value),
    /// A variable in the mode, which stays one.
    Free,
}

/// A mode as a template and its places.
#[derive(Clone)]
pub struct Form {
    pub mode: Mode,
    pub template: Template,
    pub places: Vec<Place>,
}

impl Form {
    /// The position and type of each place with this role.
    pub fn marked(&self, role: Role) -> impl Iterator<Item = (usize, Type)> {
        let matching = move |(at, place): (usize, &Place)| match *place {
            Place::Marked(its_role, kind) if its_role == role => Some((at, kind)),
            _ => None,
        };
        self.places.iter().enumerate().filter_map(matching)
    }

    /// The places of a head that hold its answer: the `dependent` one, or all but its inputs.
    pub fn answers(&self, settings: &Settings) -> Vec<usize> {
        match settings.dependent.filter(|&it| it <= self.places.len() && self.template.is_flat()) {
            Some(argument) => vec![argument - 1],
            None => self
                .marked(Role::Output)
                .chain(self.marked(Role::Constant))
                .map(|it| it.0)
                .collect(),
        }
    }

    /// Whether an atom, which may hold variables, can have this form.
    pub fn fits(&self, atom: Term<'_>) -> bool {
        let agrees = |(place, term): (&Place, Term<'_>)| match place {
            Place::Fixed(fixed) => Value::of(term).is_none_or(|value| value == *fixed),
            _ => true,
        };
        self.template
            .match_places(atom)
            .is_some_and(|terms| self.places.iter().zip(terms).all(agrees))
    }

    /// The values that a ground atom has in the places, if it has this form.
    pub fn values_in(&self, atom: Term<'_>) -> Option<Vec<Value>> {
        let values: Vec<Value> =
            self.template.match_places(atom)?.into_iter().map(Value::of).collect::<Option<_>>()?;
        let agrees = |(place, value): (&Place, &Value)| !matches!(place, Place::Fixed(fixed) if fixed != value);
        self.places.iter().zip(&values).all(agrees).then_some(values)
    }
}

#[derive(Clone)]
pub struct Language {
    /// The forms that a seed may take. Body modes serve when no head mode matches.
    pub heads: Vec<Form>,
    /// How many of those are head modes.
    pub head_modes: usize,
    /// For each target, the forms of its body literals, in the order that they are tried.
    pub bodies: HashMap<Functor, Vec<Form>>,
    /// The forms of the predicates that are evaluated lazily.
    pub lazy: Vec<Form>,
    /// The name of each type.
    pub types: IndexSet<Value>,
}

impl Language {
    /// Only the forms that a seed may take.
    pub fn heads(task: &Task) -> Vec<Form> {
        head_forms(task, &task.targets(), &mut IndexSet::new())
    }

    pub fn new(task: &Task) -> Language {
        let (bias, program, targets) = (&task.bias, task.background.program(), task.targets());
        let mut types = IndexSet::new();
        let head_modes =
            bias.head_modes.iter().filter(|mode| targets.contains(&mode.predicate())).count();
        let heads = head_forms(task, &targets, &mut types);
        let is_defined = |mode: &&Mode| {
            is_control(mode.predicate())
                || !matches!(program.definition(mode.predicate()), Definition::Undefined)
        };
        let forms = |&target: &Functor| {
            (
                target,
                bias.modes_for(target)
                    .filter(is_defined)
                    .map(|mode| form(mode, &mut types))
                    .collect(),
            )
        };
        let bodies = targets.iter().map(forms).collect();
        let lazy =
            bias.body_modes.iter().filter(|mode| bias.traits.lazy.contains(&mode.predicate()));
        Language {
            heads,
            head_modes,
            bodies,
            lazy: lazy.map(|mode| form(mode, &mut types)).collect(),
            types,
        }
    }
}

fn head_forms(task: &Task, targets: &IndexSet<Functor>, types: &mut IndexSet<Value>) -> Vec<Form> {
    let modes = task.bias.head_modes.iter().chain(&task.bias.body_modes);
    modes.filter(|mode| targets.contains(&mode.predicate())).map(|it| form(it, types)).collect()
}

fn form(mode: &Mode, types: &mut IndexSet<Value>) -> Form {
    let is_plain = |term: Term<'_>| {
        term.subterms().all(|inner| inner.as_var().is_none() && Marker::of(inner).is_none())
    };
    let split =
        Template::split(mode.pattern.term(), |term| Marker::of(term).is_some() || is_plain(term));
    let (template, places) = split.expect("a mode is checked to be callable");
    let place = |term| match Marker::of(term) {
        Some(Marker { role, kind }) => Place::Marked(role, types.insert_full(kind).0),
        None => Value::of(term).map_or(Place::Free, Place::Fixed),
    };
    Form { mode: mode.clone(), template, places: places.into_iter().map(place).collect() }
}
