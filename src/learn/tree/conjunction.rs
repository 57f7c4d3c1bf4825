//! A test that needs no tree around it: a series of refinements of the empty query.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::draft::{QueryState, TestDraft};
use crate::cover::node::{Goals, LOCAL};
use crate::cover::{Arg, Literal};
use crate::task::language::{Language, Target};

/// What one rmode added.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Refinement {
    goals: Goals,
    /// Whether it is allowed only because of the step before it.
    is_lookahead: bool,
}

/// Goals that follow the target's root, and that the bias can refine further.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RefinementChain {
    steps: Vec<Refinement>,
    pub(super) query: QueryState,
}

impl RefinementChain {
    pub(super) fn empty(language: &Language) -> RefinementChain {
        RefinementChain { steps: Vec::new(), query: QueryState::new(language) }
    }

    pub fn goals(&self) -> impl Iterator<Item = &Arc<Literal>> {
        self.steps.iter().flat_map(|step| &step.goals)
    }

    /// The number of rmodes that it took.
    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// With a draft added that has no open slot.
    pub(super) fn refined(&self, draft: &TestDraft) -> RefinementChain {
        let (goals, query) = self.query.accept(draft);
        let starts = draft.lookaheads.iter().map(|&at| usize::from(at));
        let edges = [0].into_iter().chain(starts).chain([goals.len()]).tuple_windows();
        let step =
            |(from, to)| Refinement { goals: goals[from..to].into(), is_lookahead: from > 0 };
        RefinementChain {
            steps: self.steps.iter().cloned().chain(edges.map(step)).collect(),
            query,
        }
    }

    /// The two conjunctions joined, and the other with its variables as they are numbered there.
    /// In both, the variables that the target lacks begin at `first`.
    pub(super) fn and(&self, other: &RefinementChain, first: u32) -> [RefinementChain; 2] {
        let shift = |var: u32| if var >= first { var + self.query.next - first } else { var };
        let (mut both, mut other) = (self.clone(), other.clone());
        for goal in other.steps.iter_mut().flat_map(|step| &mut step.goals) {
            *goal = Arc::new(goal.map_vars(|var| Arg::Var(shift(var))));
        }
        other.query.variables.iter_mut().for_each(|var| var.number = shift(var.number));
        let QueryState { variables, next, uses, aggregates } = &mut both.query;
        variables.extend(other.query.variables.iter().filter(|var| var.number >= first));
        uses.iter_mut().zip(&other.query.uses).for_each(|(uses, more)| *uses += more);
        aggregates.extend(other.query.aggregates.iter().cloned());
        *next = shift(other.query.next);
        both.steps.extend(other.steps.iter().cloned());
        [both, other]
    }

    /// The variables in its goals that a refinement may use, and that the head lacks.
    pub(super) fn own_variables(&self, target: &Target) -> Vec<u32> {
        let usable = self.query.variables.iter().map(|var| var.number);
        let is_own = |&var: &u32| !target.is_in_head(var) && self.mentions(.., var);
        usable.filter(is_own).collect()
    }

    fn mentions(
        &self,
        steps: impl std::slice::SliceIndex<[Refinement], Output = [Refinement]>,
        var: u32,
    ) -> bool {
        self.steps[steps].iter().flat_map(|step| &step.goals).any(|it| it.vars().contains(&var))
    }

    /// Each conjunction that lacks one step on which no other depends. Its variables are numbered
    /// from `first`.
    pub(super) fn generalisations(&self, first: u32) -> impl Iterator<Item = RefinementChain> {
        let without = move |at: usize| {
            let vars = self.steps[at].goals.iter().flat_map(|goal| goal.vars());
            let new: Vec<u32> =
                vars.filter(|&it| it >= first && !self.mentions(..at, it)).collect();
            if self.steps.get(at + 1).is_some_and(|next| next.is_lookahead)
                || new.iter().any(|&var| self.mentions(at + 1.., var))
            {
                return None;
            }
            let mut shorter = self.clone();
            shorter.steps.remove(at);
            shorter.query.variables.retain(|var| !new.contains(&var.number));
            Some(shorter)
        };
        (0..self.steps.len()).filter(|_| self.steps.len() > 1).filter_map(without)
    }

    /// The root and its goals, with every variable but the head's numbered from `next` on.
    pub fn standing_alone(&self, target: &Target, next: &mut u32) -> Goals {
        renumbered(target.root.iter().chain(self.goals()).map(AsRef::as_ref), target, next)
    }
}

/// Goals with every variable but the head's numbered from `next` on.
pub fn renumbered<'g>(
    goals: impl Iterator<Item = &'g Literal>,
    target: &Target,
    next: &mut u32,
) -> Goals {
    let mut numbers = HashMap::<u32, u32>::default();
    let mut number = |var: u32| {
        let new = || std::mem::replace(next, *next + 1) + if var >= LOCAL { LOCAL } else { 0 };
        Arg::Var(if target.is_in_head(var) { var } else { *numbers.entry(var).or_insert_with(new) })
    };
    goals.map(|goal| Arc::new(goal.map_vars(&mut number))).collect()
}
