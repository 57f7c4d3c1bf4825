//! The ways to fill a literal's places from the typed variables of a clause.
//!
//! Every operator that refines from the bias lists its literals here. They differ in a [`Policy`],
//! because the order of the literals decides ties, and in where their constants come from: lists
//! such as the `members` of a type, or the data, which fills the places that are left open.

mod members;

use std::cmp::Reverse;

use smallvec::SmallVec;

pub use members::{MOST_LITERALS, members_of, too_many, undefined_type};

use crate::cover::Arg;
use crate::task::language::TypedVar;
use crate::task::{Place, PlaceRole, PlaceType, VariableSigns};
use crate::term::Value;

/// The order in which an operator fills places, and what it puts in outputs.
#[derive(Clone, Copy)]
pub struct Policy {
    /// Whether the newest variable is tried first, and not the oldest.
    is_newest_first: bool,
    /// Whether constants vary slowest, then inputs, then outputs, and the leftmost of each fastest.
    /// Otherwise the rightmost place varies fastest.
    is_by_role: bool,
    /// Whether a place sees the variables and the types that earlier places have brought.
    is_sequential: bool,
    /// The variables that an output may take.
    outputs: VariableSigns,
}

impl Policy {
    /// FOIL's. It decides beforehand which outputs are new, so the others take old variables.
    pub const FOIL: Policy = Policy {
        is_newest_first: false,
        is_by_role: false,
        is_sequential: false,
        outputs: VariableSigns::OLD,
    };
    /// Aleph's, when `refine` is `auto`.
    pub const ALEPH: Policy = Policy {
        is_by_role: true,
        outputs: VariableSigns { new: true, ..VariableSigns::OLD },
        ..Policy::FOIL
    };
    /// That of the paths of joins which features aggregate over.
    pub const PATHS: Policy =
        Policy { is_newest_first: true, outputs: VariableSigns::NEW, ..Policy::FOIL };
    /// Tilde's.
    pub const TILDE: Policy = Policy { is_sequential: true, ..Policy::PATHS };
}

/// What is put in a place.
#[derive(Clone, Copy)]
pub enum Filler {
    /// A variable that is already there.
    Old(u32),
    /// One that had no type, and gets the type of the place.
    Retyped(TypedVar),
    /// A variable that the literal brings.
    New(TypedVar),
    /// A new variable that must differ from the others of its type.
    Distinct(TypedVar),
    /// A constant from the mode or from a list.
    Constant(Value),
    /// A constant that the data is to give.
    Open,
}

/// A place and its filler.
#[derive(Clone, Copy)]
pub struct Assignment {
    pub place: usize,
    pub filler: Filler,
    /// The filler's position among the alternatives, if the place's signs allow several.
    pub rank: Option<u32>,
    /// The product of the numbers of alternatives, here and in the places filled before.
    pub breadth: usize,
    /// The number of those places.
    depth: usize,
    /// The number of the next new variable.
    next: u32,
}

impl Assignment {
    /// What the place holds, unless it is open.
    pub fn arg(&self) -> Option<Arg> {
        match self.filler {
            Filler::Old(var) => Some(Arg::Var(var)),
            Filler::Retyped(var) | Filler::New(var) | Filler::Distinct(var) => {
                Some(Arg::Var(var.number))
            }
            Filler::Constant(value) => Some(Arg::Const(value)),
            Filler::Open => None,
        }
    }

    /// The variable that it holds, if it holds one.
    pub fn var(&self) -> Option<u32> {
        self.arg()?.var()
    }
}

/// A depth-first walk over the ways to fill some places.
pub struct Enumerator<'a, V> {
    policy: Policy,
    places: &'a [Place],
    /// The variables that a place with some role may take, oldest first.
    variables: V,
    /// The number of the first new variable.
    pub next: u32,
    /// The constants of each place. With no lists, constants are left open.
    pub constants: &'a [Vec<Value>],
    /// What the places that are not to be filled hold, for those whose types follow theirs.
    pub given: &'a [Option<Arg>],
    /// The breadth before any place is filled.
    pub breadth: usize,
    /// The places to fill, the slowest to vary first.
    order: SmallVec<[usize; 6]>,
    chosen: Vec<Assignment>,
    /// The alternatives that are still to be tried, the next one last.
    waiting: Vec<Assignment>,
    is_started: bool,
}

impl<'a, V: Fn(PlaceRole) -> I, I: Iterator<Item = TypedVar>> Enumerator<'a, V> {
    /// The ways to fill the `wanted` places from the variables that each role may take.
    pub fn new(
        policy: Policy,
        places: &'a [Place],
        wanted: impl IntoIterator<Item = usize>,
        variables: V,
    ) -> Self {
        let mut order: SmallVec<[usize; 6]> = wanted.into_iter().collect();
        if policy.is_by_role {
            let is_not = |at: usize, role| places[at].role() != Some(role);
            order.sort_by_key(|&at| {
                (is_not(at, PlaceRole::Constant), is_not(at, PlaceRole::Input), Reverse(at))
            });
        }
        Enumerator {
            policy,
            places,
            variables,
            next: 0,
            constants: &[],
            given: &[],
            breadth: 1,
            chosen: Vec::with_capacity(order.len()),
            waiting: Vec::with_capacity(4 * order.len()),
            order,
            is_started: false,
        }
    }

    /// What `read` makes of each way, whose assignments are in the order that places are filled.
    pub fn map<T>(mut self, mut read: impl FnMut(&[Assignment]) -> T) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || self.next_within(usize::MAX).map(&mut read))
    }

    /// The next way. A place whose alternatives take the breadth over `broadest` gets none.
    pub fn next_within(&mut self, broadest: usize) -> Option<&[Assignment]> {
        loop {
            if std::mem::replace(&mut self.is_started, true) {
                let assignment = self.waiting.pop()?;
                self.chosen.truncate(assignment.depth);
                self.chosen.push(assignment);
            }
            match self.order.get(self.chosen.len()) {
                Some(&place) => self.expand(place, broadest),
                None => return Some(&self.chosen),
            }
        }
    }

    /// Makes the alternatives for a place the next to be tried.
    fn expand(&mut self, place: usize, broadest: usize) {
        let (depth, last) = (self.chosen.len(), self.chosen.last());
        let (breadth, next) = last.map_or((self.breadth, self.next), |it| (it.breadth, it.next));
        let mut fillers = SmallVec::new();
        let has_choice = self.alternatives(place, next, &mut fillers);
        let breadth = breadth.saturating_mul(fillers.len());
        if fillers.is_empty() && !self.policy.is_sequential {
            // No other choice in an earlier place would help.
            self.waiting.clear();
        } else if !has_choice || breadth <= broadest {
            for (rank, &filler) in fillers.iter().enumerate().rev() {
                let rank = has_choice.then_some(rank as u32);
                let next = next + u32::from(matches!(filler, Filler::New(_) | Filler::Distinct(_)));
                self.waiting.push(Assignment { place, filler, rank, breadth, depth, next });
            }
        }
    }

    /// Lists the fillers of a place in order, and says whether its signs allow several.
    fn alternatives(&self, at: usize, next: u32, fillers: &mut SmallVec<[Filler; 8]>) -> bool {
        let (role, signs) = match self.places[at] {
            Place::Marked(PlaceRole::Input, _) => (PlaceRole::Input, VariableSigns::OLD),
            Place::Marked(PlaceRole::Output, _) | Place::Free => {
                (PlaceRole::Output, self.policy.outputs)
            }
            Place::Marked(role @ PlaceRole::Signed(signs), _) => (role, signs),
            place => {
                match (place, self.constants.get(at)) {
                    (Place::Fixed(value), _) => fillers.push(Filler::Constant(value)),
                    (Place::Marked(PlaceRole::Key, _), _) => fillers.push(Filler::Old(0)),
                    (_, Some(list)) => fillers.extend(list.iter().copied().map(Filler::Constant)),
                    (_, None) => fillers.push(Filler::Open),
                }
                return false;
            }
        };
        let kind = self.wanted_type(at);
        if signs.old {
            self.each_variable(role, |old| match (old.kind, kind) {
                (Some(its), Some(wanted)) if its != wanted => {}
                (None, Some(_)) => fillers.push(Filler::Retyped(TypedVar { kind, ..old })),
                _ => fillers.push(Filler::Old(old.number)),
            });
        }
        if self.policy.is_newest_first {
            fillers.reverse();
        }
        if signs.new {
            fillers.push(Filler::New(TypedVar { number: next, kind }));
        }
        if signs.distinct {
            fillers.push(Filler::Distinct(TypedVar { number: next, kind }));
        }
        signs != VariableSigns::NEW
    }

    /// The type that a place asks for, unless any will do.
    fn wanted_type(&self, at: usize) -> Option<Value> {
        let Place::Marked(_, PlaceType::Like(other)) = self.places[at] else {
            return self.places[at].kind();
        };
        let chosen = self.chosen.iter().find(|it| it.place == other as usize);
        let var = chosen.map_or(*self.given.get(other as usize)?, Assignment::arg)?.var()?;
        let mut kind = None;
        self.each_variable(PlaceRole::Input, |it| {
            kind = if it.number == var { it.kind } else { kind }
        });
        kind
    }

    /// Visits the variables that the place being filled can see, oldest first.
    fn each_variable(&self, role: PlaceRole, visit: impl FnMut(TypedVar)) {
        let earlier = if self.policy.is_sequential { &self.chosen[..] } else { &[] };
        let new = earlier.iter().filter_map(|it| match it.filler {
            Filler::New(var) | Filler::Distinct(var) => Some(var),
            _ => None,
        });
        let retyped = earlier.iter().filter_map(|it| match it.filler {
            Filler::Retyped(var) => Some(var),
            _ => None,
        });
        (self.variables)(role).chain(new).map(|var| var.retyped(retyped.clone())).for_each(visit);
    }
}
