//! The bodies that do not split, by size, with their covers.
//!
//! A *part* is a set of literals that its own variables connect. It is tested only if each smaller
//! part within it was worth extending, as in Apriori (Agrawal and Srikant 1994). Its *reach* is the
//! size of the shortest body that can hold it and all the variables that the head requires.

use std::ops::Range;
use std::rc::Rc;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use itertools::Itertools;

use super::body::{self, Body, Goal, PredicateId, VarSet, canonical, is_linked, without};
use super::cost::{count, members};
use super::language::{Attachment, Head, Language};
use super::limits::Searched;
use super::pool::RuleFilter;
use super::redundancy::Redundancy;
use super::search::{HeadExamples, Search};
use crate::cover::BitSet;
use crate::cover::bits::ones;

pub struct Part {
    pub cover: BitSet,
    /// If not, an input is unbound or a call erred, and it covers at most those examples.
    pub is_exact: bool,
    /// Whether it is a rule that no further literal can improve.
    pub is_final: bool,
}

#[derive(Clone)]
pub struct Parts {
    pub head: Head,
    pub examples: Rc<HeadExamples>,
    callable: Vec<PredicateId>,
    /// The most required variables that one literal can hold.
    widest: usize,
    pub all: IndexMap<Body, Rc<Part>, RandomState>,
    /// Where the parts of each size and reach are.
    batches: HashMap<(usize, usize), Range<usize>>,
    /// For a set of the head's variables, the first example that agrees with each on them.
    representatives: HashMap<VarSet, Rc<[u32]>>,
    redundancy: Redundancy,
}

impl Parts {
    pub fn new(
        language: &Language,
        head: Head,
        callable: Vec<PredicateId>,
        examples: Rc<HeadExamples>,
    ) -> Parts {
        let types = &language.predicates[head.predicate].types;
        let wanted = ones(head.required.into()).map(|var| types[var]).counts();
        let held = |&id: &PredicateId| {
            let places =
                |kind| language.predicates[id].types.iter().filter(|&it| it == kind).count();
            wanted.iter().map(|(kind, &count)| places(kind).min(count)).sum()
        };
        let widest = callable.iter().map(held).fold(1, usize::max);
        let (all, batches, representatives, redundancy) = Default::default();
        Parts { head, examples, callable, widest, all, batches, representatives, redundancy }
    }

    /// The fewest literals that can hold the required variables that are not among these.
    #[inline]
    pub fn lacking(&self, vars: VarSet) -> usize {
        match self.head.required & !vars {
            0 => 0,
            missing => (missing.count_ones() as usize).div_ceil(self.widest),
        }
    }

    /// Whether there can be parts of a greater reach than this.
    pub fn may_pass(&self, reach: usize) -> bool {
        reach <= self.lacking(0)
            || self.batches.iter().any(|(key, it)| key.1 == reach && !it.is_empty())
    }

    /// Adds the parts of one size and reach. All of less reach, and all smaller ones of this, are there.
    pub fn grow(
        &mut self,
        size: usize,
        reach: usize,
        filter: &RuleFilter,
        search: &mut Search<'_, '_>,
    ) -> Searched<Range<usize>> {
        let (start, mut seen) = (self.all.len(), HashSet::default());
        let batches = [reach - 1, reach].map(|it| self.batches.get(&(size - 1, it)).cloned());
        let parents = batches.into_iter().flatten().flatten().map(Some);
        let held = search.meter().search_bytes;
        for parent in (size == 1).then_some(None).into_iter().chain(parents) {
            let parent = parent.and_then(|at| self.all.get_index(at));
            let (mut goals, cover) = match parent {
                Some((_, it))
                    if it.is_final || !filter.passes(search.objective.split(&it.cover).0) =>
                {
                    continue;
                }
                Some((goals, part)) => (goals.clone(), part.cover.clone()),
                None => (Body::new(), self.examples.members.clone()),
            };
            let vars = body::var_set(&goals);
            search.spend(30 + self.callable.len())?;
            for goal in self.refinements(&goals, &search.language) {
                if size + self.lacking(vars | goal.var_set()) != reach {
                    continue;
                }
                goals.push(goal);
                let child = canonical(&goals, self.head.arity);
                goals.pop();
                search.spend(5 * size)?;
                if seen.insert(child.clone()) {
                    search.meter().search_bytes += 130;
                    let part = self.test(&child, &cover, filter, search)?;
                    self.all.extend(part.map(|part| (child, Rc::new(part))));
                }
            }
        }
        let bytes = 300 + 8 * self.examples.members.words().len();
        search.meter().search_bytes = held + bytes * (self.all.len() - start);
        self.batches.insert((size, reach), start..self.all.len());
        Ok(start..self.all.len())
    }

    /// A part may wait for a literal that binds an input. That literal then comes next.
    fn refinements(&self, goals: &[Goal], language: &Language) -> Vec<Goal> {
        let (vars, head) = (body::var_set(goals), self.head.vars());
        let attachment = Attachment {
            any_of: Some(if goals.is_empty() { head } else { vars & !head }),
            output_of: vars & !language.run_from(goals, head).0,
            inputs_in: VarSet::MAX,
        };
        language.refinements(&self.head, goals, &self.callable, attachment)
    }

    /// Whether some goals are a part that needs no other to bind its inputs.
    fn is_part(&self, goals: &[Goal], language: &Language) -> bool {
        let own = !self.head.vars();
        goals
            .first()
            .is_some_and(|first| goals.len() == 1 || is_linked(goals, first.var_set() & own, own))
            && body::var_set(goals) & !own != 0
            && language.run_from(goals, !own).1
    }

    /// The part with some goals, unless no rule that is needed can hold it.
    fn test(
        &mut self,
        goals: &[Goal],
        within: &BitSet,
        filter: &RuleFilter,
        search: &mut Search<'_, '_>,
    ) -> Searched<Option<Part>> {
        let (head, objective, mut shorter) = (self.head, search.objective, Vec::new());
        for at in 0..goals.len() {
            let rest = without(goals, at);
            if self.is_part(&rest, &search.language) {
                search.spend(5 * goals.len())?;
                match self.all.get(&canonical(&rest, head.arity)) {
                    Some(part) if !part.is_final => shorter.push((at, part.clone())),
                    _ => return Ok(None),
                }
            }
        }
        let mut part = Part { cover: within.clone(), is_exact: false, is_final: false };
        shorter.iter().for_each(|it| part.cover.intersect(&it.1.cover));
        if !filter.passes(objective.split(&part.cover).0)
            || !search.language.restrictions.allow(&search.language, &head, goals, false)
        {
            return Ok(None);
        }
        search.meter().search_bytes += 300 + 8 * within.words().len();
        if !search.language.run_from(goals, head.vars()).1 {
            return Ok(Some(part));
        }
        search.tested += 1;
        let (plan, bound) = (search.ordered(&head, goals, head.vars()), part.cover.clone());
        let mut test = CoverTest::new(&plan, self);
        part.is_exact = test.narrow(&mut part.cover, 0..objective.first_negative(), search)?;
        if count(objective.split(&part.cover).0) == 0 && calls_guard_unbound(&plan, &head, search) {
            return Ok(Some(Part { cover: bound, is_exact: false, is_final: false }));
        }
        if !filter.passes(objective.split(&part.cover).0)
            || part.is_exact
                && self.redundancy.has_equal_variables(
                    &plan,
                    &part.cover,
                    &head,
                    &self.examples,
                    &self.callable,
                    search,
                )
        {
            return Ok(None);
        }
        part.is_exact &=
            test.narrow(&mut part.cover, objective.first_negative()..bound.capacity(), search)?;
        let negatives = objective.split(&part.cover).1;
        let is_implied = |(at, rest): &(usize, Rc<Part>)| {
            rest.is_exact
                && objective.split(&rest.cover).1 == negatives
                && Redundancy::is_implied(goals, *at, &part.cover, &head, &self.examples, search)
        };
        if part.is_exact && shorter.iter().any(is_implied) {
            return Ok(None);
        }
        part.is_final = part.is_exact
            && count(negatives) <= objective.tolerated()
            && search.language.allows(&head, goals);
        Ok(Some(part))
    }

    fn representatives(&mut self, vars: VarSet) -> Rc<[u32]> {
        let examples = &self.examples;
        let find = || {
            let mut firsts = HashMap::default();
            let first = |(mut args, at): (super::relations::Args, u32)| {
                (0..args.len()).filter(|var| vars >> var & 1 == 0).for_each(|var| args[var] = 0);
                *firsts.entry(args).or_insert(at)
            };
            examples.args.iter().copied().zip(0..).map(first).collect()
        };
        self.representatives.entry(vars).or_insert_with(find).clone()
    }
}

/// Whether a failure may only mean that an argument was unbound, which more literals could mend.
fn calls_guard_unbound(plan: &[Goal], head: &Head, search: &Search<'_, '_>) -> bool {
    (0..plan.len()).any(|at| {
        search.is_guarded[plan[at].predicate()]
            && plan[at].var_set() & !(head.vars() | body::var_set(&plan[..at])) != 0
    })
}

/// Proves a part once for all the examples that agree on its variables.
struct CoverTest<'a> {
    plan: &'a [Goal],
    examples: Rc<HeadExamples>,
    representatives: Rc<[u32]>,
    verdicts: Vec<Option<Option<bool>>>,
}

impl<'a> CoverTest<'a> {
    fn new(plan: &'a [Goal], parts: &mut Parts) -> CoverTest<'a> {
        let representatives = parts.representatives(body::var_set(plan) & parts.head.vars());
        let verdicts = vec![None; representatives.len()];
        CoverTest { plan, examples: parts.examples.clone(), representatives, verdicts }
    }

    /// Takes out the examples in a range on which it fails, and says whether all could be decided.
    fn narrow(
        &mut self,
        cover: &mut BitSet,
        range: Range<usize>,
        search: &mut Search<'_, '_>,
    ) -> Searched<bool> {
        let mut is_exact = true;
        search.interpreter.backjumps = true;
        for word in range.start / 64..range.end / 64 {
            for example in members([cover.words()[word]]).map(|bit| word * 64 + bit) {
                let verdict = &mut self.verdicts[self.representatives[example] as usize];
                match verdict.get_or_insert_with(|| {
                    search.interpreter.holds(self.plan, &self.examples.args[example])
                }) {
                    Some(true) => {}
                    Some(false) => cover.remove(example),
                    None => is_exact = false,
                }
            }
            if search.spend(1).is_err() {
                break;
            }
        }
        search.interpreter.backjumps = false;
        search.spend(0).map(|()| is_exact)
    }
}
