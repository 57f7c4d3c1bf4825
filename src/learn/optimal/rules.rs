//! All the rules for a head, by size, whatever they cover.
//!
//! A rule that is called by a program meets other inputs than the examples, so what it makes of
//! those says little of it.

use std::rc::Rc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::body::{self, Body, Goal, PredicateId, Rule, VarSet, canonical, is_linked, without};
use super::language::{Attachment, Head, Language};
use super::limits::Searched;
use super::search::Search;

pub struct AllRules {
    head: Head,
    callable: Vec<PredicateId>,
    /// Whether each has one recursive call, or none.
    is_recursive: bool,
    /// The bodies of each length whose inputs can be bound, as far as they have been listed.
    bodies: Vec<Vec<Body>>,
    /// The rules of each size, likewise.
    rules: Vec<Rc<[Rule]>>,
}

impl AllRules {
    pub fn new(head: Head, background: &[PredicateId], is_recursive: bool) -> AllRules {
        let callable =
            background.iter().copied().chain(is_recursive.then_some(head.predicate)).collect();
        AllRules {
            head,
            callable,
            is_recursive,
            bodies: vec![vec![Body::new()]],
            rules: vec![Rc::default(), Rc::default()],
        }
    }

    /// The rules of each size up to `size`, or up to the largest that a rule may have.
    pub fn up_to(&mut self, size: usize, search: &mut Search<'_, '_>) -> Searched<&[Rc<[Rule]>]> {
        let size = size.min(search.language.max_body + 1);
        while self.rules.len() <= size {
            if self.bodies.len() + 1 < self.rules.len() {
                let longer = self.extended(false, search)?;
                self.bodies.push(longer);
            }
            let mut rules = Vec::new();
            for goals in self.extended(true, search)? {
                search.spend(20)?;
                if search.language.allows(&self.head, &goals) {
                    rules.push(search.rule(&self.head, &goals));
                }
            }
            self.rules.push(rules.into());
        }
        Ok(&self.rules[..=size])
    }

    /// The longest bodies so far, each with one more literal. If they are to be `whole`, only rules.
    fn extended(&self, is_whole: bool, search: &mut Search<'_, '_>) -> Searched<Vec<Body>> {
        let (head, mut found) = (&self.head, IndexSet::<Body, RandomState>::default());
        for goals in self.bodies.last().expect("the empty body is there") {
            let (language, vars) = (&search.language, body::var_set(goals));
            let has_call = goals.iter().any(|goal| goal.predicate() == head.predicate);
            let (background, call) =
                self.callable.split_at(self.callable.len() - usize::from(self.is_recursive));
            let callable = match self.is_recursive && !has_call {
                true if is_whole => call,
                true => &self.callable,
                false => background,
            };
            // A literal that binds an input may be linked only by the literal that reads it.
            let any_of = (is_whole || !language.is_directed).then_some(vars | head.vars());
            let attachment = Attachment { any_of, output_of: 0, inputs_in: vars | head.inputs };
            let (refinements, before) =
                (language.refinements(head, goals, callable, attachment), found.len());
            let mut longer = goals.clone();
            for &goal in &refinements {
                longer.truncate(goals.len());
                longer.push(goal);
                if (goal.predicate() != head.predicate || is_useful_call(goal, head, language))
                    && (!is_whole || self.is_whole(&longer, vars | goal.var_set(), language))
                {
                    let longer = canonical(&longer, head.arity);
                    if is_whole || language.restrictions.allow(language, head, &longer, false) {
                        found.insert(longer);
                    }
                }
            }
            search.meter().search_bytes += 200 * (found.len() - before);
            search.spend(20 + 10 * refinements.len())?;
        }
        Ok(found.into_iter().collect())
    }

    fn is_whole(&self, goals: &[Goal], vars: VarSet, language: &Language) -> bool {
        self.head.required & !vars == 0
            && (!self.is_recursive || goals.len() > 1)
            && is_linked(goals, self.head.vars(), VarSet::MAX)
            && !(language.restrictions.allow_shorter() && has_subsumed_goal(goals, &self.head))
    }
}

/// Whether a recursive call passes something new, and keeps to Popper's space.
fn is_useful_call(call: Goal, head: &Head, language: &Language) -> bool {
    let keeps_inputs = (0..head.arity).all(|at| head.inputs >> at & 1 == 0 || call.var(at) == at);
    let swaps = head.arity == 2 && (call.var(0) == 1 || call.var(1) == 0);
    !keeps_inputs && !(language.is_popper && (swaps || call.var_set() & !head.vars() == 0))
}

/// Whether a goal says no more than another, since they differ only where it has a variable to itself.
fn has_subsumed_goal(goals: &[Goal], head: &Head) -> bool {
    (0..goals.len()).any(|at| {
        let goal = goals[at];
        let others = goals.iter().filter(|&&it| it != goal && it.predicate() == goal.predicate());
        others.into_iter().any(|other| {
            let shared = head.vars() | body::var_set(&without(goals, at));
            let is_single =
                |var: usize| shared >> var & 1 == 0 && goal.places_of(1 << var).count_ones() == 1;
            goal.vars().zip(other.vars()).all(|(var, its)| var == its || is_single(var))
        })
    })
}

/// Visits each set of at most `most` rules whose sizes add up to `size`, until `visit` says to stop.
pub fn each_set(
    by_size: &[Rc<[Rule]>],
    size: usize,
    most: usize,
    visit: &mut dyn FnMut(&[Rule]) -> Searched<bool>,
) -> Searched<bool> {
    extend_set(by_size, size, most, 0, &mut Vec::new(), visit)
}

/// `by_size` starts at the size of the last rule chosen, and `from` is the next rule of that size.
fn extend_set(
    by_size: &[Rc<[Rule]>],
    size: usize,
    most: usize,
    mut from: usize,
    chosen: &mut Vec<Rule>,
    visit: &mut dyn FnMut(&[Rule]) -> Searched<bool>,
) -> Searched<bool> {
    if size == 0 {
        return visit(chosen);
    }
    for (level, rules) in by_size.iter().enumerate() {
        let fits =
            |rule: &Rule| most > 0 && rule.size() == size || most > 1 && 2 * rule.size() <= size;
        for at in (std::mem::take(&mut from)..rules.len()).take_while(|&at| fits(&rules[at])) {
            chosen.push(rules[at].clone());
            let stops = extend_set(
                &by_size[level..],
                size - rules[at].size(),
                most - 1,
                at + 1,
                chosen,
                visit,
            )?;
            chosen.pop();
            if stops {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
