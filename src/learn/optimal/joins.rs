//! Rules as sets of parts. A rule's cover is the AND of its parts' covers.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use smallvec::SmallVec;

use super::body::{self, Body, VarSet, canonical};
use super::cost::{count, count_outside};
use super::language::VarCounts;
use super::limits::Searched;
use super::parts::Parts;
use super::pool::{Pool, RuleFilter};
use super::search::Search;
use crate::cover::{BitSet, Bits};

/// What decides whether parts fit together, for one or for several.
#[derive(Clone, Copy, Default)]
struct Extent {
    size: usize,
    own: VarCounts,
    /// The head's variables that it holds.
    held: VarSet,
    /// The head's outputs that it binds from the inputs alone.
    bound: VarSet,
}

impl Extent {
    #[inline]
    fn plus(self, other: &Extent) -> Extent {
        Extent {
            size: self.size + other.size,
            own: self.own.plus(other.own),
            held: self.held | other.held,
            bound: self.bound | other.bound,
        }
    }
}

/// The parts that rules are made of. Of those that do the same, only the smallest is here.
#[derive(Clone, Default)]
pub struct Joinable {
    /// Each one's place among all parts, and its extent.
    parts: Vec<(usize, Extent)>,
    /// Their covers, end to end.
    covers: Vec<u64>,
    /// Those that may gain from another part, by size.
    open: Vec<Vec<u32>>,
    by_cover: HashMap<(BitSet, VarSet, VarSet), SmallVec<[u32; 2]>>,
}

impl Joinable {
    pub fn count(&self) -> usize {
        self.parts.len()
    }

    /// Takes in some new parts.
    pub fn add(&mut self, parts: &Parts, new: Range<usize>, search: &mut Search<'_, '_>) {
        let (head, language) = (&parts.head, &search.language);
        let (outputs, before) = (head.vars() & !head.inputs, self.covers.len());
        for (at, (goals, part)) in new.clone().zip(&parts.all[new]).filter(|it| it.1.1.is_exact) {
            let (held, runs) =
                (body::var_set(goals) & head.vars(), language.run_from(goals, head.inputs).1);
            let bound = if runs { held & outputs } else { 0 };
            let extent =
                Extent { size: goals.len(), own: language.variables(head, goals).own, held, bound };
            let number = self.parts.len() as u32;
            if language.restrictions.are_local() && (runs || (held & outputs).count_ones() == 1) {
                let alike = self.by_cover.entry((part.cover.clone(), held, bound)).or_default();
                let mut others = alike.iter().map(|&it| &self.parts[it as usize].1);
                if others.any(|it| it.size <= extent.size && it.own.is_within(extent.own)) {
                    continue;
                }
                alike.push(number);
            }
            self.parts.push((at, extent));
            self.covers.extend(part.cover.words());
            self.open.resize(self.open.len().max(extent.size + 1), Vec::new());
            self.open[extent.size].extend((!part.is_final).then_some(number));
        }
        search.meter().search_bytes += 40 * (self.covers.len() - before);
    }
}

/// Lists the rules of one size, depth first, as Eclat lists item sets (Zaki 2000).
pub struct Join<'a, 's, 'w> {
    pub parts: &'a Parts,
    pub joinable: &'a Joinable,
    pub filter: &'a RuleFilter,
    pub pool: &'a mut Pool,
    pub search: &'a mut Search<'s, 'w>,
    /// Whether a larger rule of these parts may be needed.
    pub may_go_on: bool,
    /// Whether a rule was found that the filter's prices undervalue.
    pub breaks_prices: bool,
}

impl<'a> Join<'a, '_, '_> {
    fn part(&self, number: u32) -> (&'a Extent, &'a [u64]) {
        let words = self.parts.examples.members.words().len();
        (
            &self.joinable.parts[number as usize].1,
            &self.joinable.covers[number as usize * words..][..words],
        )
    }

    /// Adds to the pool the rules whose last part is one of these.
    pub fn run(&mut self, last: Range<usize>) -> Searched {
        let size = self.filter.size - 1;
        if size == 0 {
            return self.admit(&[], &self.parts.examples.members);
        }
        for number in last.start as u32..last.end as u32 {
            let (extent, cover) = self.part(number);
            self.search.spend(1)?;
            if self.filter.size >= self.search.bound() {
                break;
            } else if !self.filter.passes(self.search.objective.split(Bits::of_words(cover)).0) {
                continue;
            } else if extent.size == size {
                self.admit(&[number], Bits::of_words(cover))?;
            }
            if self.joinable.open[extent.size].binary_search(&number).is_ok() {
                let earlier = self
                    .joinable
                    .open
                    .iter()
                    .map(|all| &all[..all.partition_point(|&it| it < number)]);
                let fitting =
                    earlier.clone().take(size - extent.size + 1).flatten().copied().collect_vec();
                self.may_go_on |= earlier.map(<[u32]>::len).sum::<usize>() > fitting.len();
                self.extend(&mut vec![number], *extent, Bits::of_words(cover), &fitting)?;
            }
        }
        Ok(())
    }

    fn extend(
        &mut self,
        chosen: &mut Vec<u32>,
        extent: Extent,
        cover: &Bits,
        candidates: &[u32],
    ) -> Searched {
        let (head, objective, size) =
            (&self.parts.head, self.search.objective, self.filter.size - 1);
        let (positives, negatives) = objective.split(cover);
        // A part that excludes too little is worth having only if it makes the rule legal.
        let wanted = head.required & !extent.held | head.vars() & !head.inputs & !extent.bound;
        let needs_no_reason = !self.search.language.restrictions.allow_shorter();
        let (mut joined, mut kept) = (cover.to_owned(), Vec::new());
        self.search.spend(5 + candidates.len() * (1 + cover.words().len() / 16))?;
        for &number in candidates {
            let (its_extent, its_cover) = self.part(number);
            let (both, its_negatives) = (extent.plus(its_extent), &its_cover[positives.len()..]);
            let reach = both.size + self.parts.lacking(both.held);
            let is_consistent = || negatives.iter().zip(its_negatives).all(|(a, b)| a & b == 0);
            let excludes = || match objective.is_noisy {
                true => count_outside(negatives, its_negatives) > its_extent.size,
                false => negatives.iter().zip(its_negatives).any(|(a, b)| a & !b != 0),
            };
            if !both.own.is_within(head.most_vars)
                || self.may_go_on
                    && (reach > size
                        || both.size == size && !objective.is_noisy && !is_consistent())
                || !(needs_no_reason || its_extent.held & wanted != 0 || excludes())
            {
                continue;
            }
            intersect(&mut joined, cover, its_cover);
            let (positives, negatives) = objective.split(&joined);
            if !self.filter.passes(positives) {
                continue;
            }
            chosen.push(number);
            let is_final = reach == both.size
                && count(negatives) <= objective.tolerated()
                && self.search.language.allows(head, &self.body(chosen));
            if reach == size && both.size == size {
                self.admit(chosen, &joined)?;
            }
            chosen.pop();
            if !is_final && reach <= size && both.size < size {
                kept.push(number);
            } else {
                self.may_go_on |= !is_final || reach > size;
            }
        }
        for at in 1..kept.len() {
            let (its_extent, its_cover) = self.part(kept[at]);
            intersect(&mut joined, cover, its_cover);
            chosen.push(kept[at]);
            self.extend(chosen, extent.plus(its_extent), &joined, &kept[..at])?;
            chosen.pop();
        }
        Ok(())
    }

    fn body(&self, chosen: &[u32]) -> Body {
        let (mut body, mut shift, arity) = (Body::new(), 0, self.parts.head.arity);
        for &number in chosen {
            let (at, extent) = self.joinable.parts[number as usize];
            let goals = self.parts.all.get_index(at).expect("a part is never dropped").0;
            body.extend(
                goals
                    .iter()
                    .map(|it| it.renamed(|var| if var < arity { var } else { var + shift })),
            );
            shift += extent.own.total();
        }
        body
    }

    fn admit(&mut self, chosen: &[u32], cover: &Bits) -> Searched {
        let (head, objective, size) = (&self.parts.head, self.search.objective, self.filter.size);
        let is_useful = |cover: &Bits, bound| {
            let (positives, negatives) = objective.split(cover);
            let wrong = count(negatives);
            (objective.is_noisy || wrong == 0)
                && size + wrong < bound
                && count(positives) * objective.miss() > size
        };
        if !is_useful(cover, self.search.bound()) || self.pool.has(cover, size) {
            return Ok(());
        }
        let goals = canonical(&self.body(chosen), head.arity);
        self.search.spend(100)?;
        if !self.search.language.allows(head, &goals) {
            return Ok(());
        }
        let (rule, mut cover) = (self.search.rule(head, &goals), cover.to_owned());
        // A background rule may answer differently in the final order, or raise an error.
        if goals
            .iter()
            .any(|goal| self.search.interpreter.relations.facts(goal.predicate()).is_none())
        {
            let examples = &self.parts.examples;
            cover.clear();
            for example in examples.members.members() {
                self.search.spend(0)?;
                match self.search.interpreter.holds(&rule.goals, &examples.args[example]) {
                    Some(true) => cover.insert(example),
                    Some(false) => {}
                    None => return Ok(()),
                }
            }
        }
        if is_useful(&cover, self.search.bound()) {
            let prices = self.filter.prices.as_ref();
            self.breaks_prices |=
                prices.is_some_and(|it| it.are_broken_by(objective.split(&cover).0, size));
            self.pool.add(rule, cover, self.search);
        }
        Ok(())
    }
}

#[inline]
fn intersect(joined: &mut Bits, a: &Bits, b: &[u64]) {
    joined.words_mut().iter_mut().zip(a.words()).zip(b).for_each(|((word, a), b)| *word = a & b);
}
