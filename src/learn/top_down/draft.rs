//! A clause under construction, and the refinements that the bias allows it.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::vocabulary::{ClauseVars, LayeredVar, LiteralFamily, Var, Vocabulary};
use crate::cover::{Clause, Literal};
use crate::learn::refine::{Enumerator, Policy};
use crate::task::PlaceRole;
use crate::task::language::TypedVar;

/// A body literal.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DraftLiteral {
    pub(super) shape: usize,
    /// Its variables, old and new, in the order of its places.
    pub(super) vars: ClauseVars,
}

impl DraftLiteral {
    /// The variables that were there before it.
    pub(super) fn slots(&self, vocabulary: &Vocabulary<'_>) -> ClauseVars {
        let places = self.vars.iter().zip(&vocabulary.shapes[self.shape].news);
        places.filter(|(_, new)| new.is_none()).map(|(&var, _)| var).collect()
    }
}

/// A body that the modes allow. New variables are numbered as they appear.
#[derive(Clone)]
pub struct ClauseDraft {
    /// The literals.
    pub goals: Vec<DraftLiteral>,
    variables: SmallVec<[LayeredVar; 6]>,
    /// The literals that `clauselength` counts, other than the head.
    pub length: usize,
    /// How many more of those it may take than `clauselength` allows.
    pub spare: usize,
}

impl ClauseDraft {
    /// The empty body.
    pub fn root(vocabulary: &Vocabulary<'_>) -> Self {
        Self { goals: Vec::new(), variables: vocabulary.head[..].into(), length: 0, spare: 0 }
    }

    /// The body with a shape appended, on these old variables.
    pub fn with(&self, vocabulary: &Vocabulary<'_>, shape: usize, slots: &[Var]) -> Self {
        let (family, mut variables) = (vocabulary.family_of(shape), self.variables.clone());
        let inputs = slots.iter().zip(&family.slots).filter(|(_, slot)| slot.is_given());
        let deepest = inputs.filter_map(|(&var, _)| variables[usize::from(var)].depth).max();
        let depth = deepest.unwrap_or(0) + 1;
        slots.iter().for_each(|&var| _ = variables[usize::from(var)].depth.get_or_insert(depth));
        let mut slots = slots.iter();
        let vars = vocabulary.shapes[shape].news.iter().map(|new| match *new {
            None => *slots.next().expect("a variable for each slot"),
            Some(kind) => {
                variables.push(LayeredVar { kind, depth: Some(depth) });
                variables.len() as Var - 1
            }
        });
        let last = DraftLiteral { shape, vars: vars.collect() };
        let goals = self.goals.iter().cloned().chain([last]).collect();
        let length = self.length + usize::from(!family.is_equality);
        Self { goals, variables, length, spare: self.spare }
    }

    /// Whether the settings leave room for a literal of this family.
    fn has_room(&self, vocabulary: &Vocabulary<'_>, family: &LiteralFamily) -> bool {
        let (settings, variables) = (vocabulary.settings, self.variables.len() + family.fresh);
        self.length + usize::from(!family.is_equality)
            < settings.rules.clauselength.saturating_add(self.spare)
            && (!family.is_equality || self.goals.len() - self.length < settings.rules.clauselength)
            && self.goals.len() + 1 < Clause::MOST_LITERALS
            && variables - vocabulary.head.len() <= settings.rules.newvars
            && variables <= Var::MAX.into()
    }

    /// Whether a family's inputs, or its other slots, may take a variable that has their type.
    fn is_usable(
        &self,
        vocabulary: &Vocabulary<'_>,
        family: &LiteralFamily,
        role: PlaceRole,
        var: usize,
    ) -> bool {
        let is_bound = self.variables[var]
            .depth
            .is_some_and(|it| usize::from(it) < vocabulary.settings.rules.i);
        (is_bound || role != PlaceRole::Input)
            && (!family.joins_head || var < vocabulary.head.len())
    }

    /// Each way to fill the slots of a family.
    pub(super) fn fillings(
        &self,
        vocabulary: &Vocabulary<'_>,
        family: &LiteralFamily,
    ) -> Vec<ClauseVars> {
        if !self.has_room(vocabulary, family) {
            return Vec::new();
        }
        let usable = |role| {
            let vars = (0..self.variables.len())
                .filter(move |&var| self.is_usable(vocabulary, family, role, var));
            vars.map(|var| TypedVar { number: var as u32, kind: Some(self.variables[var].kind) })
        };
        Enumerator::new(Policy::FOIL, &family.slots, 0..family.slots.len(), usable)
            .map(|way| way.iter().filter_map(|it| Some(it.var()? as Var)).collect())
            .filter(|slots: &ClauseVars| !(family.joins_head && slots[0] == slots[1]))
            .collect()
    }

    /// How many literals call the same predicate as a shape.
    pub fn uses(&self, vocabulary: &Vocabulary<'_>, shape: usize) -> usize {
        let predicate = |shape| vocabulary.stem_of(shape).template.predicate;
        self.goals.iter().filter(|goal| predicate(goal.shape) == predicate(shape)).count()
    }

    /// How many variables it has that the head has not.
    pub(super) fn body_variables(&self, vocabulary: &Vocabulary<'_>) -> usize {
        self.variables.len() - vocabulary.head.len()
    }

    /// How many literals call the same predicate as an earlier one, and how many have a variable twice.
    pub fn repeats(&self, vocabulary: &Vocabulary<'_>) -> usize {
        let predicates =
            self.goals.iter().map(|goal| vocabulary.stem_of(goal.shape).template.predicate);
        let predicates: SmallVec<[_; 32]> = predicates.collect();
        let doubles = self.goals.iter().filter(|goal| repeats(&goal.vars) > 0).count();
        repeats(&predicates) + doubles
    }

    /// How many more of those there are once a shape is appended on these slots.
    pub fn repeats_added(&self, vocabulary: &Vocabulary<'_>, shape: usize, slots: &[Var]) -> usize {
        self.uses(vocabulary, shape).min(1) + repeats(slots).min(1)
    }

    /// Whether a literal has this stem and these variables.
    fn has(&self, vocabulary: &Vocabulary<'_>, stem: usize, vars: &[Var]) -> bool {
        self.goals
            .iter()
            .any(|goal| vocabulary.shapes[goal.shape].stem == stem && goal.vars[..] == *vars)
    }

    /// Whether a shape on these slots is a new literal that the setting `language` allows.
    pub fn may_add(&self, vocabulary: &Vocabulary<'_>, shape: usize, slots: &[Var]) -> bool {
        let most = vocabulary.settings.rules.language;
        !self.has(vocabulary, vocabulary.shapes[shape].stem, slots)
            && (most > self.goals.len() || self.uses(vocabulary, shape) < most)
    }

    /// Whether the last literal has no new variable, or is the same call as an earlier one.
    pub(super) fn ends_with_nothing_new(&self, vocabulary: &Vocabulary<'_>) -> bool {
        self.goals.split_last().is_some_and(|(last, earlier)| {
            let is_same = |goal: &DraftLiteral| {
                goal.shape == last.shape && goal.slots(vocabulary) == last.slots(vocabulary)
            };
            !self.ends_with_new_variables(vocabulary) || earlier.iter().any(is_same)
        })
    }

    /// Whether the last literal has a variable twice.
    pub fn ends_with_a_loop(&self) -> bool {
        self.goals.last().is_some_and(|last| repeats(&last.vars) > 0)
    }

    /// Whether the last literal has new variables.
    pub fn ends_with_new_variables(&self, vocabulary: &Vocabulary<'_>) -> bool {
        self.goals.last().is_some_and(|last| vocabulary.family_of(last.shape).fresh > 0)
    }

    /// This empty body with as many of these literals as the modes allow, with tests early.
    ///
    /// Their variables may be numbered in any way, except for the head's.
    pub fn fill<'g>(
        self,
        vocabulary: &Vocabulary<'_>,
        goals: impl Iterator<Item = &'g DraftLiteral>,
    ) -> Self {
        let (mut draft, mut waiting) = (self, Vec::from_iter(goals));
        // The old number of each of the draft's variables.
        let mut names: Vec<Var> = (0..vocabulary.head.len() as Var).collect();
        loop {
            let placed = waiting.iter().enumerate().filter_map(|(at, goal)| {
                draft.place(vocabulary, goal, &names).map(|(shape, slots)| (at, shape, slots))
            });
            let fresh =
                |&(_, shape, _): &(usize, usize, ClauseVars)| vocabulary.family_of(shape).fresh;
            let Some((at, shape, slots)) = placed.min_by_key(fresh) else {
                return draft;
            };
            let places = waiting.remove(at).vars.iter().zip(&vocabulary.shapes[shape].news);
            names.extend(places.filter_map(|(&var, new)| new.map(|_| var)));
            draft = draft.with(vocabulary, shape, &slots);
        }
    }

    /// The shape and slots with which a literal can come next, if it can.
    fn place(
        &self,
        vocabulary: &Vocabulary<'_>,
        goal: &DraftLiteral,
        names: &[Var],
    ) -> Option<(usize, ClauseVars)> {
        let old = |var: &Var| names.iter().position(|name| name == var).map(|at| at as Var);
        let slots: ClauseVars = goal.vars.iter().filter_map(old).collect();
        let is_repeat = |at: usize| goal.vars[..at].contains(&goal.vars[at]);
        if (0..goal.vars.len()).any(|at| is_repeat(at) && old(&goal.vars[at]).is_none()) {
            return None;
        }
        let shapes = &vocabulary.stems[vocabulary.shapes[goal.shape].stem];
        let shape = shapes.iter().copied().find(|&shape| {
            let (news, family) = (&vocabulary.shapes[shape].news, vocabulary.family_of(shape));
            goal.vars.iter().zip(news).all(|(var, new)| old(var).is_some() == new.is_none())
                && self.has_room(vocabulary, family)
                && slots.iter().zip(&family.slots).all(|(&var, slot)| {
                    slot.kind() == Some(self.variables[usize::from(var)].kind)
                        && slot.role().is_some_and(|role| {
                            self.is_usable(vocabulary, family, role, var.into())
                        })
                })
                && self.may_add(vocabulary, shape, &slots)
        })?;
        Some((shape, slots))
    }

    /// The body without one literal, and without any that cannot do without it.
    pub fn without(&self, vocabulary: &Vocabulary<'_>, dropped: usize) -> Self {
        let root = Self { spare: self.spare, ..Self::root(vocabulary) };
        root.fill(vocabulary, self.goals[..dropped].iter().chain(&self.goals[dropped + 1..]))
    }

    /// A hash that ignores the order of the literals and the names of the body's variables.
    pub fn key(&self, vocabulary: &Vocabulary<'_>) -> u64 {
        let mix = |a: u64, b: u64| FixedState::with_seed(0).hash_one((a, b));
        // Each round colours a variable by the literals that it is in, and those by their variables.
        let named = vocabulary.head.len();
        let mut colours: SmallVec<[u64; 8]> =
            (0..self.variables.len()).map(|var| var.min(named) as u64).collect();
        let mut key = 0u64;
        for _ in 0..3 {
            let before = colours.clone();
            for goal in &self.goals {
                let stem = vocabulary.shapes[goal.shape].stem as u64;
                let colour = goal
                    .vars
                    .iter()
                    .fold(mix(stem, 0), |hash, &var| mix(hash, before[usize::from(var)]));
                key = key.wrapping_add(colour);
                for (place, &var) in (1..).zip(&goal.vars) {
                    let own = &mut colours[usize::from(var)];
                    *own = own.wrapping_add(mix(colour, place));
                }
            }
        }
        key
    }

    /// The clause with this body.
    pub fn clause(&self, vocabulary: &Vocabulary<'_>, head: &Literal) -> Clause {
        let literal =
            |goal: &DraftLiteral| vocabulary.stem_of(goal.shape).literal(goal.vars.iter().copied());
        Clause {
            literals: std::iter::once(head.clone()).chain(self.goals.iter().map(literal)).collect(),
        }
    }
}

/// How many items are the same as an earlier one.
fn repeats<T: PartialEq>(items: &[T]) -> usize {
    (0..items.len()).filter(|&at| items[..at].contains(&items[at])).count()
}
