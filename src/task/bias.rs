//! What may be learnt: modes and determinations, or rmodes.
//!
//! Each kind is turned into the other for the learners that need that.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::language::Language;
use crate::term::{Functor, Stored, Term, Value};

/// What a place in a mode holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Role {
    /// `+type`: a variable that is already bound.
    Input,
    /// `-type`: a variable that the literal binds.
    Output,
    /// `#type`: a constant.
    Constant,
}

/// A marked place in a mode, such as `+car`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Marker {
    /// What the place holds.
    pub role: Role,
    /// Its type, which is only a label.
    pub kind: Value,
}

impl Marker {
    /// The marker that a term is.
    pub fn of(term: Term<'_>) -> Option<Marker> {
        let compound = term.as_compound().filter(|compound| compound.arity() == 1)?;
        let role = match compound.name().as_str() {
            "+" => Role::Input,
            "-" => Role::Output,
            "#" => Role::Constant,
            _ => return None,
        };
        Some(Marker { role, kind: Value::of(compound.arg(0))? })
    }
}

/// A mode declaration.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Mode {
    /// How many answers of a call to keep, if not all.
    pub recall: Option<usize>,
    /// A goal with [`Marker`]s in it, at any depth.
    pub pattern: Stored,
}

impl Mode {
    /// The predicate that the mode calls.
    pub fn predicate(&self) -> Functor {
        self.pattern.term().functor().expect("a mode is checked to be callable")
    }

    /// Its marked places.
    pub fn markers(&self) -> impl Iterator<Item = Marker> {
        self.pattern.term().subterms().filter_map(Marker::of)
    }
}

/// Which literals may make up a clause. Everything is in the order of its first declaration.
#[derive(Clone, Default, Debug)]
pub struct Bias {
    /// The modes of heads.
    pub head_modes: IndexSet<Mode>,
    /// The modes of body literals.
    pub body_modes: IndexSet<Mode>,
    /// For each target, the predicates that its clauses may call.
    pub determinations: IndexMap<Functor, IndexSet<Functor>>,
    /// The target and the rmodes, if they are declared in place of modes.
    pub language: Option<Arc<Language>>,
    /// What else is declared of predicates.
    pub traits: super::Traits,
    /// Where all that was read.
    pub origins: super::Origins,
}

impl Bias {
    /// The body modes that a clause for `target` may use, in the order that they are tried.
    pub fn modes_for(&self, target: Functor) -> impl Iterator<Item = &Mode> {
        // An abducible with no determinations has those of the first target.
        let borrowed = self.determinations.values().next();
        let borrowed = borrowed.filter(|_| self.traits.abducible.contains(&target));
        let allowed = self.determinations.get(&target).or(borrowed).into_iter().flatten();
        let mut modes = self.body_modes.iter().into_group_map_by(|mode| mode.predicate());
        allowed.flat_map(move |predicate| modes.remove(predicate).unwrap_or_default())
    }
}
