//! The search for recursive programs, by size.
//!
//! A recursive rule, or *step*, has one recursive call, so a proof is a chain of steps that ends in
//! one *base* rule. Given the steps, each base therefore has a cover of its own, and choosing among
//! them is set cover again. The calls that the steps make do not depend on the bases either. A base
//! is run with the steps only if it holds of some such call for nearly every positive.

use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;

use super::body::{Goal, PredicateId, Rule};
use super::cost::{Cost, UNCOVERED, members};
use super::language::Head;
use super::limits::Searched;
use super::pool::Pool;
use super::relations::Args;
use super::rules::{AllRules, each_set};
use super::search::{HeadExamples, Search};
use crate::cover::BitSet;

const LEAST_BASE: usize = 2;
const LEAST_STEP: usize = 3;
/// Programs that leave positives out are much slower to search, so they are this many sizes behind.
const PARTIAL_LAG: usize = 2;

pub struct RecursiveSearch {
    steps: AllRules,
    all_bases: AllRules,
    bases: Bases,
    /// The size of the next programs.
    size: usize,
    /// The size from which programs may have any number of bases, so that no other size follows.
    last_size: usize,
}

/// The bases that cover no negative by themselves, or under noise all of them.
struct Bases {
    head: Head,
    examples: Rc<HeadExamples>,
    /// In order of size.
    rules: Vec<Rule>,
    /// The size up to which they are listed.
    size: usize,
    /// For each call, the bases that have been tried on it, and those that hold.
    verdicts: HashMap<Args, [Vec<u64>; 2]>,
}

/// What a program must be like, at one size.
#[derive(Clone, Copy)]
struct Allowance {
    /// The bases before this one may be one of several.
    combined: usize,
    /// Those in this range must do alone.
    alone: (usize, usize),
    /// The least size that it can have.
    size: usize,
    /// What it must cost less than, besides being the best.
    cost: Cost,
}

impl RecursiveSearch {
    /// A search whose rules may call the background and these invented predicates.
    pub fn new(search: &Search<'_, '_>, invented: &[PredicateId]) -> RecursiveSearch {
        let (language, examples) = (&search.language, search.examples[0].clone());
        let (head, callable) = (language.heads[0].0, [&language.heads[0].1, invented].concat());
        RecursiveSearch {
            steps: AllRules::new(head, &callable, true),
            all_bases: AllRules::new(head, &callable, false),
            bases: Bases {
                head,
                examples,
                rules: Vec::new(),
                size: 0,
                verdicts: HashMap::default(),
            },
            size: LEAST_BASE + LEAST_STEP,
            last_size: ((language.max_clauses + 1) * (language.max_body + 1))
                .max(LEAST_BASE + LEAST_STEP),
        }
    }

    /// The size up to which all programs that cover every positive have been tried.
    pub fn size(&self) -> usize {
        self.size - 1
    }

    pub fn is_done(&self, search: &Search<'_, '_>) -> bool {
        self.size >= search.bound() || self.size > self.last_size
    }

    pub fn step(&mut self, search: &mut Search<'_, '_>) -> Searched {
        let is_last = self.size == self.last_size;
        self.try_size(self.size, if is_last { Cost::MAX } else { UNCOVERED }, search)?;
        if !is_last && search.bound() >= UNCOVERED {
            self.try_size(self.size - PARTIAL_LAG, Cost::MAX, search)?;
        }
        self.size += 1;
        Ok(())
    }

    fn try_size(&mut self, size: usize, cost: Cost, search: &mut Search<'_, '_>) -> Searched {
        let (most, is_last) = (search.language.max_clauses, size == self.last_size);
        for steps in LEAST_STEP..=size - LEAST_BASE {
            let left = if is_last { usize::MAX / 2 } else { size - steps };
            if !is_last && size >= search.bound() {
                break;
            }
            self.bases.list(self.all_bases.up_to(left, search)?, search)?;
            let below = |size: usize| self.bases.rules.partition_point(|it| it.size() < size);
            let Some(least) = self.bases.rules.first().map(Rule::size) else { continue };
            let allowance = Allowance {
                combined: below((left + 1).saturating_sub(least)),
                alone: (below(left), below(left + 1)),
                size: if is_last { steps + least } else { size },
                cost,
            };
            if allowance.combined > 1 || is_last || allowance.alone.0 < allowance.alone.1 {
                each_set(self.steps.up_to(steps, search)?, steps, most, &mut |steps| {
                    self.bases.complete(steps, allowance, search)?;
                    Ok(allowance.size >= search.bound())
                })?;
            }
        }
        Ok(())
    }
}

impl Bases {
    fn list(&mut self, by_size: &[Rc<[Rule]>], search: &mut Search<'_, '_>) -> Searched {
        let objective = search.objective;
        let negatives = &self.examples.args[objective.first_negative()..][..objective.negatives];
        for rule in by_size.iter().skip(self.size + 1).flat_map(|rules| rules.iter()) {
            search.spend(1)?;
            let mut negatives = negatives.iter().filter(|_| !objective.is_noisy);
            if negatives.all(|args| search.interpreter.holds(&rule.goals, args) == Some(false)) {
                self.rules.push(rule.clone());
            }
        }
        self.size = self.size.max(by_size.len() - 1);
        Ok(())
    }

    /// Whether the rules that the head now has prove an example.
    fn proves(&self, example: usize, search: &mut Search<'_, '_>) -> Searched<Option<bool>> {
        if !self.examples.members.contains(example) {
            return Ok(Some(false));
        }
        let goal = Goal::new(self.head.predicate, 0..self.head.arity);
        let holds = search.interpreter.holds(&[goal], &self.examples.args[example]);
        search.spend(1).map(|()| holds)
    }

    /// Whether the rules that the head now has end on every negative.
    fn end_on_negatives(&self, search: &mut Search<'_, '_>) -> Searched<bool> {
        for example in (search.objective.first_negative()..).take(search.objective.negatives) {
            if self.proves(example, search)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Offers the best program that has these steps.
    fn complete(
        &mut self,
        steps: &[Rule],
        allowance: Allowance,
        search: &mut Search<'_, '_>,
    ) -> Searched {
        let Some(spare) = allowance.cost.min(search.bound()).checked_sub(allowance.size + 1) else {
            return Ok(());
        };
        search.tested += 1;
        search.interpreter.define(self.head.predicate, steps.into());
        let candidates = self.candidates(allowance, spare / search.objective.miss(), search)?;
        if candidates.is_empty() || !self.end_on_negatives(search)? {
            return Ok(());
        }
        let (mut pool, held) = (Pool::with_steps(steps), search.meter().search_bytes);
        for base in candidates {
            search.tested += 1;
            let rule = self.rules[base].clone();
            search
                .interpreter
                .define(self.head.predicate, [&rule].into_iter().chain(steps).cloned().collect());
            if let Some(cover) = self.cover(spare, base >= allowance.combined, search)? {
                pool.add(rule, cover, search);
            }
        }
        if allowance.combined > 0 {
            pool.select(search, None)?;
        }
        search.meter().search_bytes = held;
        Ok(())
    }

    /// The bases that may leave out no more than so many positives, with the head's present steps.
    fn candidates(
        &mut self,
        allowance: Allowance,
        most_missed: usize,
        search: &mut Search<'_, '_>,
    ) -> Searched<Vec<usize>> {
        let Allowance { combined, alone: (start, end), .. } = allowance;
        let mut alive = BitSet::range(start..end);
        (0..combined).for_each(|base| alive.insert(base));
        let (mut missed, mut missed_by_all, mut ends) = (Vec::new(), 0, false);
        // The bases that hold of some call.
        let mut used = BitSet::empty(end);
        for example in 0..search.objective.positives {
            search.interpreter.forget_calls(self.head.predicate);
            let has_ended = self.proves(example, search)?.is_some();
            let calls = search.interpreter.calls(self.head.predicate).copied().collect_vec();
            if !has_ended
                && !std::mem::replace(&mut ends, true)
                && !self.end_on_negatives(search)?
            {
                return Ok(Vec::new());
            }
            let mut failing = alive.clone();
            for call in calls.iter().rev() {
                self.drop_holding(call, &mut failing, search)?;
            }
            let words = used.words_mut().iter_mut().zip(alive.words()).zip(failing.words());
            words.for_each(|((used, alive), failing)| *used |= alive & !failing);
            missed_by_all += usize::from((0..combined).all(|base| failing.contains(base)));
            (0..combined).for_each(|base| failing.remove(base));
            if most_missed > 0 {
                missed.resize(end, 0);
                for base in failing.list().into_iter().map(|it| it as usize) {
                    missed[base] += 1;
                    if missed[base] <= most_missed {
                        failing.remove(base);
                    }
                }
            }
            alive.subtract(&failing);
            if missed_by_all > most_missed {
                (0..combined).for_each(|base| alive.remove(base));
            }
            if alive.is_clear() {
                break;
            }
        }
        Ok(alive.members().filter(|&base| used.contains(base)).collect())
    }

    /// Takes the bases that hold of a call out of a set.
    fn drop_holding(
        &mut self,
        call: &Args,
        bases: &mut BitSet,
        search: &mut Search<'_, '_>,
    ) -> Searched {
        let words = bases.words_mut();
        let [tried, hold] = self.verdicts.entry(*call).or_default();
        if tried.len() < words.len() {
            search.meter().search_bytes += 200 + 32 * (words.len() - tried.len());
            tried.resize(words.len(), 0);
            hold.resize(words.len(), 0);
        }
        for (at, word) in words.iter_mut().enumerate() {
            for bit in members([*word & !tried[at]]) {
                let holds = search.interpreter.holds(&self.rules[at * 64 + bit].goals, call);
                hold[at] |= u64::from(holds == Some(true)) << bit;
            }
            tried[at] |= *word;
            *word &= !hold[at];
        }
        search.spend(3 + words.len() / 4)
    }

    /// What the head's present rules cover, unless their errors cost more than `spare`. The positives
    /// that they leave out count only if they are all the program.
    fn cover(
        &self,
        mut spare: Cost,
        is_whole: bool,
        search: &mut Search<'_, '_>,
    ) -> Searched<Option<BitSet>> {
        let (objective, mut cover) = (search.objective, search.objective.none());
        let negatives = (objective.first_negative()..).take(objective.negatives);
        for example in (0..objective.positives).interleave(negatives) {
            let Some(holds) = self.proves(example, search)? else { return Ok(None) };
            let cost = match (example < objective.positives, holds) {
                (true, false) if is_whole => objective.miss(),
                (false, true) if objective.is_noisy => 1,
                (false, true) => return Ok(None),
                _ => 0,
            };
            let Some(left) = spare.checked_sub(cost) else { return Ok(None) };
            spare = left;
            if holds {
                cover.insert(example);
            }
        }
        Ok(Some(cover))
    }
}
