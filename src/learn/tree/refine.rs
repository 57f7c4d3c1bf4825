//! The refinement operator: every test that the bias allows at a node.
//!
//! A test's last constant is left open, so that one draft stands for all its values.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::draft::{Draft, Query, Slot};
use super::instance::Given;
use super::oracle::Oracle;
use crate::cover::node::Census;
use crate::cover::{Arg, Fault, Literal, Template};
use crate::task::Settings;
use crate::task::language::Language;

pub type Done = Result<(), Box<Fault>>;

/// The bias, ready for use at any node.
pub struct Operator<'t> {
    pub language: &'t Language,
    pub settings: &'t Settings,
    /// How many lookaheads may follow each other.
    pub depth: usize,
    /// The lookaheads whose pattern ends in each template.
    lookaheads: HashMap<Template, Vec<usize>>,
}

impl<'t> Operator<'t> {
    pub fn new(language: &'t Language, settings: &'t Settings) -> Operator<'t> {
        let depth = settings.max_lookahead.unwrap_or(language.depth);
        let mut lookaheads = HashMap::<Template, Vec<usize>>::default();
        for (at, lookahead) in language.lookaheads.iter().enumerate() {
            let last = lookahead.pattern.last().expect("a pattern has a literal");
            lookaheads.entry(last.template).or_default().push(at);
        }
        Operator { language, settings, depth, lookaheads }
    }
}

/// The operator at one node.
pub struct Refiner<'a, 'c> {
    pub operator: &'a Operator<'a>,
    pub query: &'a Query,
    pub census: &'a mut Census<'c>,
    pub oracle: &'a mut Oracle,
}

/// What is done with each draft.
pub type Then<'t, 'a, 'c> = &'t mut dyn FnMut(&mut Refiner<'a, 'c>, Draft) -> Done;

impl<'a, 'c> Refiner<'a, 'c> {
    /// Gives each refinement to `then`. Those that begin alike come together.
    pub fn each(&mut self, then: Then<'_, 'a, 'c>) -> Done {
        self.each_within(self.operator.depth, then)
    }

    /// Likewise, with at most so many lookaheads in a row.
    pub fn each_within(&mut self, depth: usize, then: Then<'_, 'a, 'c>) -> Done {
        let (language, uses) = (self.operator.language, &self.query.uses);
        for (at, rmode) in language.rmodes.iter().enumerate() {
            if !rmode.is_condition && uses[at] < rmode.limit {
                let start = Draft { rmode: at, rank: [at as u32][..].into(), ..Draft::default() };
                self.instances(start, rmode, Given::default(), &mut |refiner, draft| {
                    refiner.offer(draft, 0, if rmode.looks_ahead { depth } else { 0 }, then)
                })?;
            }
        }
        Ok(())
    }

    /// Gives `then` the draft once for each constant of its open slot, or as it is with none.
    pub fn close(&mut self, draft: Draft, then: Then<'_, 'a, 'c>) -> Done {
        let Some(Slot { var, constants }) = &draft.slot else { return then(self, draft) };
        let constants = self.census.constants(&draft.goals, *var, constants)?;
        let mut filled =
            constants.into_iter().enumerate().map(|(at, it)| draft.filled(*var, it, at));
        filled.try_for_each(|draft| then(self, draft))
    }

    /// Passes on a draft whose goals from `added` on are new, and its lookahead extensions.
    fn offer(&mut self, draft: Draft, added: usize, depth: usize, then: Then<'_, 'a, 'c>) -> Done {
        let Operator { language, lookaheads, .. } = self.operator;
        if self.compares_identifier(&draft.goals[added..]) {
            return Ok(());
        }
        let is_new =
            |last: &Literal| draft.goals[added..].iter().any(|it| it.template == last.template);
        if language.constraints.iter().any(|it| it.pattern.last().is_some_and(is_new)) {
            if draft.slot.is_some() {
                return self.close(draft, &mut |refiner, it| refiner.offer(it, added, depth, then));
            }
            if !self.is_allowed(&draft, added)? {
                return Ok(());
            }
        }
        let looks_ahead = |goal: &Arc<Literal>| lookaheads.contains_key(&goal.template);
        if depth > 0 && draft.goals[added..].iter().any(looks_ahead) {
            self.close(draft.clone(), &mut |refiner, it| refiner.extend(it, added, depth, then))?;
        }
        then(self, draft)
    }

    fn extend(&mut self, draft: Draft, added: usize, depth: usize, then: Then<'_, 'a, 'c>) -> Done {
        let (Operator { language, lookaheads, .. }, length) = (self.operator, draft.goals.len());
        for last in added..length {
            for &at in lookaheads.get(&draft.goals[last].template).into_iter().flatten() {
                let lookahead = &language.lookaheads[at];
                let Some(found) = matched(&lookahead.pattern, &draft.goals[..=last]) else {
                    continue;
                };
                let link = |&(from, to): &(u32, u32)| Some((to, (*found.get(from as usize)?)?));
                let given = Given {
                    args: lookahead.links.iter().filter_map(link).collect(),
                    is_nested: false,
                };
                let mut start = draft.clone();
                start.rank.push(at as u32);
                start.lookaheads.push(length as u16);
                self.instances(start, &lookahead.rmode, given, &mut |refiner, draft| {
                    refiner.offer(
                        draft,
                        length,
                        if lookahead.rmode.looks_ahead { depth - 1 } else { 0 },
                        then,
                    )
                })?;
            }
        }
        Ok(())
    }

    fn is_allowed(&mut self, draft: &Draft, added: usize) -> Result<bool, Box<Fault>> {
        for constraint in &self.operator.language.constraints {
            let ends = added..draft.goals.len();
            for found in ends.filter_map(|last| matched(&constraint.pattern, &draft.goals[..=last]))
            {
                if !self.oracle.allows(constraint, &found, self.census.bindings.query())? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

/// What each variable of a pattern stands for, if the goals end in an instance of it.
fn matched(pattern: &[Literal], goals: &[Arc<Literal>]) -> Option<SmallVec<[Option<Arg>; 32]>> {
    let mut found = SmallVec::<[Option<Arg>; 32]>::new();
    for (literal, goal) in pattern.iter().zip(&goals[goals.len().checked_sub(pattern.len())?..]) {
        if literal.template != goal.template {
            return None;
        }
        for (&wanted, &arg) in literal.args.iter().zip(&goal.args) {
            let wanted = wanted.var().map_or(wanted, |var| {
                found.resize(found.len().max(var as usize + 1), None);
                *found[var as usize].get_or_insert(arg)
            });
            if wanted != arg {
                return None;
            }
        }
    }
    Some(found)
}
