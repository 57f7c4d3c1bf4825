//! The refinement operator: every test that the bias allows at a node.
//!
//! A test's last constant is left open, so that one draft stands for all its values.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::draft::{ConstantSlot, QueryState, SlotConstant, TestDraft, is_new};
use super::instance::PresetArgs;
use super::oracle::BiasProver;
use crate::cover::node::{Goals, NodeCache, TestCounter};
use crate::cover::{Arg, Literal, ProofResult, Template};
use crate::task::language::{Language, Lookahead};
use crate::task::{Settings, Task};

/// A lookahead multiplies a draft's breadth by this, so that long tests are the first to be dropped.
pub const LOOKAHEAD: usize = 8;

/// The bias, ready for use at any node.
pub struct RefinementOperator<'t> {
    pub language: &'t Language,
    pub settings: &'t Settings,
    /// How many lookaheads may follow each other.
    pub depth: usize,
    /// Whether modes imply the language. Only a declared one must give the tests that ACE would.
    pub is_implied: bool,
    /// The lookaheads whose pattern ends in each template, each with what it multiplies breadth by.
    lookaheads: HashMap<Template, Vec<(usize, usize)>>,
}

impl<'t> RefinementOperator<'t> {
    pub fn new(task: &'t Task, language: &'t Language) -> RefinementOperator<'t> {
        let (settings, is_implied) = (&task.settings, task.bias.language.is_none());
        let depth = settings.tree.max_lookahead.unwrap_or(language.depth);
        let family = |it: &Lookahead| {
            (it.pattern.last().expect("a pattern has a literal").template, Arc::as_ptr(&it.rmode))
        };
        let sizes = language.lookaheads.iter().map(family).counts();
        let mut lookaheads = HashMap::<Template, Vec<_>>::default();
        for (at, family) in language.lookaheads.iter().map(family).enumerate() {
            lookaheads.entry(family.0).or_default().push((at, LOOKAHEAD * sizes[&family]));
        }
        RefinementOperator { language, settings, depth, is_implied, lookaheads }
    }
}

/// The operator at one node.
pub struct NodeRefiner<'a, 'c> {
    pub operator: &'a RefinementOperator<'a>,
    pub query: &'a QueryState,
    pub counter: &'a mut TestCounter<'c>,
    pub oracle: &'a mut BiasProver,
    /// No draft of more breadth is made.
    pub broadest: usize,
}

/// What is done with each draft.
pub type DraftVisitor<'t, 'a, 'c> =
    &'t mut dyn FnMut(&mut NodeRefiner<'a, 'c>, TestDraft) -> ProofResult<()>;

impl<'a, 'c> NodeRefiner<'a, 'c> {
    /// Gives each refinement to `then`, depth first, so that those with the same first goals are adjacent.
    pub fn each(&mut self, then: DraftVisitor<'_, 'a, 'c>) -> ProofResult<()> {
        let (&RefinementOperator { language, depth, .. }, uses) = (self.operator, &self.query.uses);
        for (at, rmode) in language.rmodes.iter().enumerate() {
            if !rmode.is_condition && uses[at] < rmode.limit {
                let rank = [at as u32][..].into();
                let start = TestDraft { rmode: at, rank, breadth: 1, ..TestDraft::default() };
                self.instances(start, rmode, PresetArgs::default(), &mut |refiner, draft| {
                    if refiner.operator.is_implied && refiner.repeats(&draft.goals[0]) {
                        return Ok(());
                    }
                    refiner.offer(draft, 0, if rmode.looks_ahead { depth } else { 0 }, then)
                })?;
            }
        }
        Ok(())
    }

    /// Whether a goal repeats a call of the query that has at most one answer, and so adds nothing.
    fn repeats(&mut self, goal: &Literal) -> bool {
        let is_same = |earlier: &Arc<Literal>| {
            let agrees =
                |(&old, &new): (&Arg, &Arg)| old == new || old.var().is_some() && is_new(new);
            earlier.template == goal.template && earlier.args.iter().zip(&goal.args).all(agrees)
        };
        let inputs = || goal.args.iter().positions(|&arg| !is_new(arg)).collect();
        self.counter.bindings.query().iter().any(is_same)
            && self.counter.reader.is_function(goal.template, inputs())
    }

    /// Shows `visit` the sums over the examples that a draft covers, for each of its constants.
    pub fn sums(
        &mut self,
        draft: &TestDraft,
        mut visit: impl FnMut(SlotConstant, &[f64]),
    ) -> ProofResult<()> {
        match &draft.slot {
            None => self.counter.count(&draft.goals, |sums| visit(None, sums)),
            Some(ConstantSlot { var, constants }) => {
                let visit = |constant, rank, sums: &[f64]| visit(Some((constant, rank)), sums);
                self.counter.sweep(&draft.goals, *var, constants, visit)
            }
        }
    }

    /// Runs `work` on the operator in the yes branch of a draft with no open slot, and on its test.
    pub fn under(
        &mut self,
        draft: &TestDraft,
        work: impl FnOnce(&mut NodeRefiner<'_, '_>, Goals) -> ProofResult<()>,
    ) -> ProofResult<()> {
        let (test, query) = self.query.accept(draft);
        let (amounts, reader) = (self.counter.amounts, &mut *self.counter.reader);
        let bindings = &self.counter.bindings.extend(&test, reader)?;
        let counter =
            &mut TestCounter { bindings, amounts, counts: &mut NodeCache::default(), reader };
        work(&mut NodeRefiner { query: &query, counter, oracle: self.oracle, ..*self }, test)
    }

    /// Gives `then` the draft once for each constant of its open slot, or as it is with none.
    pub fn close(&mut self, draft: TestDraft, then: DraftVisitor<'_, 'a, 'c>) -> ProofResult<()> {
        let Some(ConstantSlot { var, constants }) = &draft.slot else { return then(self, draft) };
        let constants = self.counter.constants(&draft.goals, *var, constants)?;
        let mut filled =
            constants.into_iter().enumerate().map(|(at, it)| draft.filled(*var, it, at));
        filled.try_for_each(|draft| then(self, draft))
    }

    /// Passes on a draft whose goals from `added` on are new, and its lookahead extensions.
    fn offer(
        &mut self,
        draft: TestDraft,
        added: usize,
        depth: usize,
        then: DraftVisitor<'_, 'a, 'c>,
    ) -> ProofResult<()> {
        let RefinementOperator { language, lookaheads, .. } = self.operator;
        if self.compares_identifier(&draft.goals[added..]) {
            return Ok(());
        }
        let is_added =
            |last: &Literal| draft.goals[added..].iter().any(|it| it.template == last.template);
        if language.constraints.iter().any(|it| it.pattern.last().is_some_and(is_added)) {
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

    fn extend(
        &mut self,
        draft: TestDraft,
        added: usize,
        depth: usize,
        then: DraftVisitor<'_, 'a, 'c>,
    ) -> ProofResult<()> {
        let RefinementOperator { language, lookaheads, is_implied, .. } = self.operator;
        let length = draft.goals.len();
        for last in added..length {
            for &(at, factor) in lookaheads.get(&draft.goals[last].template).into_iter().flatten() {
                let (lookahead, breadth) =
                    (&language.lookaheads[at], draft.breadth.saturating_mul(factor));
                if breadth > self.broadest {
                    continue;
                }
                let Some(found) = matched(&lookahead.pattern, &draft.goals[..=last]) else {
                    continue;
                };
                let link = |&(from, to): &(u32, u32)| Some((to, (*found.get(from as usize)?)?));
                let args = lookahead.links.iter().filter_map(link).collect();
                let given = PresetArgs { args, is_nested: false };
                // Another mode of the same predicate has an output where this one has an input.
                if *is_implied && !given.args.iter().all(|&(_, arg)| draft.ends_by_binding(arg)) {
                    continue;
                }
                let mut start = TestDraft { breadth, ..draft.clone() };
                start.rank.push(at as u32);
                start.lookaheads.push(length as u16);
                let left = if lookahead.rmode.looks_ahead { depth - 1 } else { 0 };
                self.instances(start, &lookahead.rmode, given, &mut |refiner, draft| {
                    refiner.offer(draft, length, left, then)
                })?;
            }
        }
        Ok(())
    }

    fn is_allowed(&mut self, draft: &TestDraft, added: usize) -> ProofResult<bool> {
        for constraint in &self.operator.language.constraints {
            let ends = added..draft.goals.len();
            for found in ends.filter_map(|last| matched(&constraint.pattern, &draft.goals[..=last]))
            {
                if !self.oracle.allows(constraint, &found, self.counter.bindings.query())? {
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
