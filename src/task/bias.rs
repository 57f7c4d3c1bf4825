//! What may be learnt: modes and determinations, or rmodes.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::Mode;
use super::language::Language;
use crate::syntax::Location;
use crate::term::{Atom, Functor};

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
    /// What Popper's bias allows, if the modes stand for one.
    pub popper: Option<Arc<super::popper::PopperBias>>,
    /// What else is declared of predicates.
    pub traits: super::PredicateProperties,
    /// Where all that was read.
    pub origins: super::SourceInfo,
}

impl Bias {
    /// The head modes, and then the body modes.
    pub fn modes(&self) -> impl Iterator<Item = &Mode> {
        self.head_modes.iter().chain(&self.body_modes)
    }

    /// Where a mode was first declared.
    pub fn location(&self, mode: &Mode) -> Option<Location> {
        self.origins.modes.get(mode).copied()
    }

    /// Forgets the modes and determinations that were first declared in a file.
    pub(super) fn forget(&mut self, file: Atom) {
        let Bias { head_modes, body_modes, determinations, origins, .. } = self;
        let stays = |at: Option<&Location>| at.is_none_or(|at| at.file != file);
        head_modes.retain(|mode| stays(origins.modes.get(mode)));
        body_modes.retain(|mode| stays(origins.modes.get(mode)));
        determinations.retain(|&target, called| {
            called.retain(|&callee| stays(origins.determinations.get(&[target, callee])));
            !called.is_empty()
        });
        origins.modes.retain(|_, at| at.file != file);
        origins.determinations.retain(|_, at| at.file != file);
    }

    /// The body modes that a clause for `target` may use, in the order that they are tried.
    pub fn modes_for(&self, target: Functor) -> impl Iterator<Item = &Mode> {
        // An abducible with no determinations has those of the first target.
        let borrowed = self.determinations.values().next();
        let borrowed = borrowed.filter(|_| self.traits.abducible.contains(&target));
        let allowed = self.determinations.get(&target).or(borrowed).into_iter().flatten();
        let mut modes = self.body_modes.iter().into_group_map_by(|mode| mode.predicate());
        allowed.flat_map(move |predicate| modes.remove(predicate).unwrap_or_default())
    }

    /// The modes of the predicates that are evaluated lazily.
    pub fn lazy_modes(&self) -> impl Iterator<Item = &Mode> {
        self.body_modes.iter().filter(|mode| self.traits.lazy.contains(&mode.predicate()))
    }

    /// Every body mode, and the first literal of each rmode as a mode.
    pub fn first_literals(&self) -> Vec<Mode> {
        let rmodes = self.language.iter().flat_map(|language| &language.rmodes);
        let first =
            rmodes.filter_map(|it| Some(Mode::of(it.literals().next()?, &it.places[0], None)));
        self.body_modes.iter().cloned().chain(first).collect()
    }
}
