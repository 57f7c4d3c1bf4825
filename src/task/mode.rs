//! Modes: literals whose places say what may fill them.
//!
//! Aleph's modes and ACE's rmodes are both compiled to [`Place`]s when they are declared, and
//! every learner and check reads those.

use itertools::Itertools;

use super::Settings;
use crate::cover::{Arg, Literal, Template};
use crate::term::{Atom, Cell, Functor, Heap, Stored, Term, Value};

/// What a place holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum PlaceRole {
    /// `+`: a variable that is already bound.
    Input,
    /// `-`: a variable that the literal binds.
    Output,
    /// `#`: a constant.
    Constant,
    /// Any other signs of an rmode, such as `+-`.
    Signed(VariableSigns),
    /// The head's first variable, which names the model in ACE's models format.
    Key,
}

/// The variables that a place may take.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct VariableSigns {
    /// `+`: one that is already there.
    pub old: bool,
    /// `-`: a new one.
    pub new: bool,
    /// `\`: a new one that differs from the others of its type.
    pub distinct: bool,
}

impl VariableSigns {
    /// `+`
    pub const OLD: VariableSigns = VariableSigns { old: true, new: false, distinct: false };
    /// `-`
    pub const NEW: VariableSigns = VariableSigns { old: false, new: true, distinct: false };
}

/// The type of a place.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum PlaceType {
    /// It fits any variable.
    Any,
    /// A name, which is only a label.
    Named(Value),
    /// The type of the variable in another place.
    Like(u32),
}

impl PlaceType {
    /// Its name, if it has one.
    pub fn name(self) -> Option<Value> {
        if let PlaceType::Named(name) = self { Some(name) } else { None }
    }
}

/// What may fill a place of a mode, or a variable of an rmode.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Place {
    /// A place with a sign, such as `+car`.
    Marked(PlaceRole, PlaceType),
    /// A ground term that the mode spells out.
    Fixed(Value),
    /// A variable that no other literal uses.
    Free,
}

impl Place {
    /// A marked place. With no type it fits any variable.
    pub fn new(role: PlaceRole, kind: Option<Value>) -> Place {
        Place::Marked(role, kind.map_or(PlaceType::Any, PlaceType::Named))
    }

    /// The place that a term such as `+car` marks.
    pub fn marked_by(term: Term<'_>) -> Option<Place> {
        let compound = term.as_compound().filter(|compound| compound.arity() == 1)?;
        let role = match compound.name().as_str() {
            "+" => PlaceRole::Input,
            "-" => PlaceRole::Output,
            "#" => PlaceRole::Constant,
            _ => return None,
        };
        Some(Place::Marked(role, PlaceType::Named(Value::of(compound.arg(0))?)))
    }

    /// Its role, unless it is fixed. A free place is an output.
    pub fn role(self) -> Option<PlaceRole> {
        match self {
            Place::Marked(role, _) => Some(role),
            Place::Free => Some(PlaceRole::Output),
            Place::Fixed(_) => None,
        }
    }

    /// The name of its type. A free place has the type `[]`, which nothing takes.
    pub fn kind(self) -> Option<Value> {
        match self {
            Place::Marked(_, kind) => kind.name(),
            Place::Free => Some(Value::NIL),
            Place::Fixed(_) => None,
        }
    }

    /// A place of the same type with another role.
    pub fn with_role(self, role: PlaceRole) -> Place {
        Place::new(role, self.kind())
    }

    /// Whether it has a value before its literal is called.
    pub fn is_given(self) -> bool {
        matches!(self, Place::Marked(PlaceRole::Input, _) | Place::Fixed(_))
    }
}

/// Whether a variable of one type may stand where the other is wanted. No type fits any.
pub fn fits(a: Option<Value>, b: Option<Value>) -> bool {
    a == b || a.and(b).is_none()
}

/// The position and type of each typed place that has a role.
pub fn marked(places: &[Place], role: PlaceRole) -> impl Iterator<Item = (usize, Value)> {
    places.iter().enumerate().filter_map(move |(at, place)| match *place {
        Place::Marked(its_role, PlaceType::Named(kind)) if its_role == role => Some((at, kind)),
        _ => None,
    })
}

/// The literal with variable `n` in place `n`, unless that is fixed.
pub fn literal(template: Template, places: &[Place]) -> Literal {
    let arg = |(var, place): (u32, &Place)| match *place {
        Place::Fixed(value) => Arg::Const(value),
        _ => Arg::Var(var),
    };
    Literal { template, args: (0..).zip(places).map(arg).collect() }
}

/// Each way to make inputs of up to `most` joinable places: first none, then one, and so on.
pub fn joined(
    places: &[Place],
    most: usize,
    is_joinable: impl Fn(&Place) -> bool,
) -> impl Iterator<Item = Vec<Place>> {
    let sets = places.iter().positions(is_joinable).powerset();
    sets.take_while(move |set| set.len() <= most).map(|set| {
        let mut places = places.to_vec();
        set.into_iter().for_each(|at| places[at] = places[at].with_role(PlaceRole::Input));
        places
    })
}

/// One literal that a clause may have. Its marked places are typed inputs, outputs and constants.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Mode {
    /// How many answers of a call to keep, if not all.
    pub recall: Option<usize>,
    /// The goal as it is written, with signs at any depth.
    pub pattern: Stored,
    /// The goal's structure.
    pub template: Template,
    /// What may fill each place of that.
    pub places: Vec<Place>,
}

impl Mode {
    /// Compiles a callable pattern.
    pub fn new(recall: Option<usize>, pattern: Stored) -> Mode {
        let is_marked = |term: Term<'_>| Place::marked_by(term).is_some();
        let is_place =
            |term: Term<'_>| is_marked(term) || term.is_ground() && !term.subterms().any(is_marked);
        let (template, terms) =
            Template::split(pattern.term(), is_place).expect("a mode is checked to be callable");
        let place = |term| Place::marked_by(term).or_else(|| Value::of(term).map(Place::Fixed));
        let places = terms.into_iter().map(|term| place(term).unwrap_or(Place::Free)).collect();
        Mode { recall, pattern, template, places }
    }

    /// The mode of a literal whose variables index `places`.
    ///
    /// A place with no type gets the type `untyped`, or else is free.
    pub fn of(literal: &Literal, places: &[Place], untyped: Option<Value>) -> Mode {
        let typed = |place: Place| {
            let Place::Marked(role, _) = place else { return place };
            let role = match role {
                PlaceRole::Signed(_) => PlaceRole::Output,
                PlaceRole::Key => PlaceRole::Input,
                role => role,
            };
            place.kind().or(untyped).map_or(Place::Free, |kind| Place::new(role, Some(kind)))
        };
        let place = |arg: &Arg| match *arg {
            Arg::Var(var) => typed(places[var as usize]),
            Arg::Const(value) => Place::Fixed(value),
        };
        let places: Vec<Place> = literal.args.iter().map(place).collect();
        let pattern = Stored::build(|heap| {
            let terms: Vec<Cell> = places.iter().map(|&place| written(heap, place)).collect();
            literal.template.fill(heap, &terms)
        });
        Mode { recall: None, pattern, template: literal.template, places }
    }

    /// The predicate that the mode calls.
    pub fn predicate(&self) -> Functor {
        self.template.predicate
    }

    /// The position and type of each place that has a role.
    pub fn marked(&self, role: PlaceRole) -> impl Iterator<Item = (usize, Value)> {
        marked(&self.places, role)
    }

    /// The position and type of every marked place.
    pub fn typed(&self) -> impl Iterator<Item = (usize, Value)> {
        let marked = self.places.iter().enumerate().filter(|(_, place)| **place != Place::Free);
        marked.filter_map(|(at, place)| Some((at, place.kind()?)))
    }

    /// The types of the places that have a role.
    pub fn kinds(&self, role: PlaceRole) -> impl Iterator<Item = Value> {
        self.marked(role).map(|(_, kind)| kind)
    }

    /// Whether some place has a role.
    pub fn has(&self, role: PlaceRole) -> bool {
        self.marked(role).next().is_some()
    }

    /// The places of a head that hold its answer: the `dependent` one, or all but its inputs.
    pub fn answers(&self, settings: &Settings) -> Vec<usize> {
        let outputs = self.marked(PlaceRole::Output).chain(self.marked(PlaceRole::Constant));
        match settings.dependent.filter(|&it| it <= self.places.len() && self.template.is_flat()) {
            Some(argument) => vec![argument - 1],
            None => outputs.map(|(place, _)| place).collect(),
        }
    }

    /// Whether an atom, which may hold variables, can have this mode.
    pub fn fits(&self, atom: Term<'_>) -> bool {
        let agrees = |(place, term): (&Place, Term<'_>)| match place {
            Place::Fixed(fixed) => Value::of(term).is_none_or(|value| value == *fixed),
            _ => true,
        };
        let terms = self.template.match_places(atom);
        terms.is_some_and(|terms| self.places.iter().zip(terms).all(agrees))
    }

    /// The values that a ground atom has in the places, if it has this mode.
    pub fn values_in(&self, atom: Term<'_>) -> Option<Vec<Value>> {
        let value = |(place, term): (&Place, Term<'_>)| match (*place, Value::of(term)?) {
            (Place::Fixed(fixed), value) if fixed != value => None,
            (_, value) => Some(value),
        };
        self.places.iter().zip(self.template.match_places(atom)?).map(value).collect()
    }

    /// The terms in the places of a call. `input` builds each input in turn.
    pub fn arguments(
        &self,
        heap: &mut Heap,
        mut input: impl FnMut(&mut Heap) -> Cell,
    ) -> Vec<Cell> {
        let argument = |place: &Place| match *place {
            Place::Fixed(value) => heap.value(value),
            Place::Marked(PlaceRole::Input, _) => input(heap),
            _ => heap.var(),
        };
        self.places.iter().map(argument).collect()
    }
}

fn written(heap: &mut Heap, place: Place) -> Cell {
    let (sign, kind) = match place {
        Place::Marked(PlaceRole::Input, PlaceType::Named(kind)) => ("+", kind),
        Place::Marked(PlaceRole::Constant, PlaceType::Named(kind)) => ("#", kind),
        Place::Marked(_, PlaceType::Named(kind)) => ("-", kind),
        Place::Fixed(value) => return heap.value(value),
        _ => return heap.var(),
    };
    let kind = heap.value(kind);
    heap.compound(Atom::new(sign), &[kind])
}
