//! The literals that a search has met, each under a number.

use std::cell::RefCell;
use std::ops::Index;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Problem;
use crate::cover::{Clause, Literal, connected};
use crate::term::{Atom, Functor, Value};

/// The number of a step.
pub type Id = u32;

/// A clause: its head, then its body.
pub type Draft = SmallVec<[Id; 8]>;

/// The variables that a literal needs and those that it binds. The head binds its inputs.
#[derive(Default, Clone, PartialEq, Eq, Hash)]
pub struct Roles {
    pub inputs: SmallVec<[u32; 4]>,
    pub outputs: SmallVec<[u32; 4]>,
}

/// A literal, with what a refinement operator knows of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Step {
    pub literal: Literal,
    pub roles: Roles,
    /// The types of its variables, if it came from a mode.
    pub kinds: SmallVec<[(u32, Value); 4]>,
    /// Whether its constants are still to come from lazy evaluation.
    pub awaits: bool,
    /// Whether it is a cut, or has side effects that the modes gave no warning of.
    pub is_impure: bool,
}

impl Step {
    /// A literal of which nothing else is known.
    pub fn bare(literal: Literal) -> Step {
        Step {
            literal,
            roles: Roles::default(),
            kinds: SmallVec::new(),
            awaits: false,
            is_impure: false,
        }
    }

    pub fn is_equality(&self) -> bool {
        self.literal.template.predicate == Functor::new(Atom::EQUALS, 2)
    }
}

/// Steps never move, so they can be borrowed while more are added.
#[derive(Default)]
pub struct Pool {
    steps: boxcar::Vec<Step>,
    ids: RefCell<HashMap<Step, Id>>,
}

impl Index<Id> for Pool {
    type Output = Step;

    #[inline]
    fn index(&self, id: Id) -> &Step {
        &self.steps[id as usize]
    }
}

impl Pool {
    pub fn add(&self, step: Step) -> Id {
        let mut ids = self.ids.borrow_mut();
        *ids.entry(step).or_insert_with_key(|step| self.steps.push(step.clone()) as Id)
    }

    /// Adds the literals of a clause, which are distinct, and gives their numbers.
    pub fn add_clause(&self, problem: &Problem<'_>, clause: &Clause, roles: &[Roles]) -> Vec<Id> {
        let add = |(literal, roles): (&Literal, &Roles)| {
            let awaits = problem.bias.traits.lazy.contains(&literal.template.predicate);
            let step = Step { roles: roles.clone(), awaits, ..Step::bare(literal.clone()) };
            self.steps.push(step) as Id
        };
        clause.literals.iter().zip(roles).map(add).collect()
    }

    pub fn literals(&self, draft: &[Id]) -> SmallVec<[&Literal; 8]> {
        draft.iter().map(|&id| &self[id].literal).collect()
    }

    pub fn clause(&self, draft: &[Id]) -> Clause {
        Clause { literals: draft.iter().map(|&id| self[id].literal.clone()).collect() }
    }

    /// The head and the body literals other than `=`.
    #[inline]
    pub fn length(&self, draft: &[Id]) -> usize {
        1 + draft[1..].iter().filter(|&&id| !self[id].is_equality()).count()
    }

    /// The head, and the literals that can affect the values of the next one's variables.
    pub fn bearing_on(&self, draft: &[Id], next: Id) -> Draft {
        let of_head: SmallVec<[u32; 4]> = self[draft[0]].literal.vars().collect();
        let groups = connected(&with(draft, next)[1..], |id| self[id].literal.vars(), &of_head);
        let group = groups.into_iter().find(|group| group.contains(&next)).unwrap_or_default();
        draft[..1].iter().chain(&group[..group.len() - 1]).copied().collect()
    }

    /// Whether one of these steps binds a variable.
    #[inline]
    pub fn binds(&self, draft: &[Id], var: u32) -> bool {
        draft.iter().any(|&id| self[id].roles.outputs.contains(&var))
    }

    /// Whether these steps bind every input of another. The head's inputs are its outputs.
    #[inline]
    pub fn feeds(&self, draft: &[Id], next: Id) -> bool {
        self[next].roles.inputs.iter().all(|&var| self.binds(draft, var))
    }
}

/// A clause with one more literal.
#[inline]
pub fn with(draft: &[Id], next: Id) -> Draft {
    let mut longer = Draft::from_slice(draft);
    longer.push(next);
    longer
}
