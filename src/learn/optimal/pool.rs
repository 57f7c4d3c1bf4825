//! The rules that a program may be made of, and what they say about the rules still to be found.

use std::cmp::Reverse;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use itertools::Itertools;

use super::body::Rule;
use super::cost::{Cost, Objective, UNCOVERED, count, is_subset, members};
use super::limits::{Cutoff, Searched};
use super::search::Search;
use super::selection::{Column, Selection};
use crate::cover::{BitSet, Bits};

/// The rounds in which prices are fitted.
const PRICE_ROUNDS: usize = 60;
/// Allows for rounding in sums of prices.
const MARGIN: f64 = 0.001;

/// The smallest rule that is known for each cover.
#[derive(Default)]
pub struct Pool {
    rules: IndexMap<BitSet, Rule, RandomState>,
    /// The best program among them so far.
    chosen: Vec<usize>,
    /// The recursive rules that each program has besides.
    steps: Vec<Rule>,
    has_grown: bool,
    /// Whether no program among them is better than the best.
    is_solved: bool,
}

impl Pool {
    pub fn with_steps(steps: &[Rule]) -> Pool {
        Pool { steps: steps.to_vec(), ..Pool::default() }
    }

    /// Whether it has a rule with this cover and at most this size.
    pub fn has(&self, cover: &Bits, size: usize) -> bool {
        self.rules.get(cover).is_some_and(|known| known.size() <= size)
    }

    pub fn add(&mut self, rule: Rule, cover: BitSet, search: &mut Search<'_, '_>) {
        if self.has(&cover, rule.size()) {
            return;
        }
        if search.objective.cost(rule.size(), &cover) < search.bound() {
            search.offer(&[std::slice::from_ref(&rule), &self.steps].concat(), &cover);
        }
        search.meter().search_bytes += 300 + 8 * cover.words().len();
        self.rules.insert(cover, rule);
        (self.has_grown, self.is_solved) = (true, false);
    }

    /// Offers the best program that local search finds, and then branch and bound, within some work.
    ///
    /// With no limit, that is the best there is.
    pub fn select(&mut self, search: &mut Search<'_, '_>, work: Option<u64>) -> Searched {
        if self.rules.is_empty() || self.is_solved || !self.has_grown && work.is_some() {
            return Ok(());
        }
        let (objective, steps) = (search.objective, self.steps.iter().map(Rule::size).sum());
        if !objective.is_noisy {
            self.drop_dominated(&objective);
        }
        let columns: Vec<Column<'_>> =
            self.rules.iter().map(|(cover, rule)| (rule.size(), &**cover)).collect();
        let (bound, meter) = (search.bound().saturating_sub(steps), search.meter());
        let outer = meter.most_work;
        let mut selection =
            Selection::new(objective, &columns, std::mem::take(&mut self.chosen), meter);
        let mut ended = selection.improve();
        self.chosen = selection.chosen;
        meter.most_work = work.map_or(outer, |work| outer.min(meter.work + work));
        if ended.is_ok() && work != Some(0) {
            let mut selection =
                Selection::new(objective, &columns, std::mem::take(&mut self.chosen), meter);
            ended = selection.optimise(bound);
            (self.chosen, self.is_solved) = (selection.chosen, ended.is_ok());
        }
        meter.most_work = outer;
        self.has_grown = ended.is_err_and(|it| it != Cutoff::Work);
        let mut cover = objective.none();
        self.chosen.iter().for_each(|&it| cover.unite(columns[it].1));
        let widest = self
            .chosen
            .iter()
            .sorted_by_key(|&&it| Reverse(count(objective.split(columns[it].1).0)));
        let rules = widest.map(|&it| &self.rules[it]).chain(&self.steps).cloned().collect_vec();
        search.offer(&rules, &cover);
        ended.or_else(|cutoff| if cutoff == Cutoff::Work { search.spend(0) } else { Err(cutoff) })
    }

    /// Drops each rule whose positives are all covered by one that is no larger.
    fn drop_dominated(&mut self, objective: &Objective) {
        let (mut kept, mut is_kept) = (Dominators::new(objective), vec![false; self.rules.len()]);
        for (at, positives, size) in self.by_coverage(objective) {
            is_kept[at] =
                self.chosen.contains(&at) || !kept.dominate(positives, count(positives), size);
            if is_kept[at] {
                kept.add(positives, size);
            }
        }
        self.chosen.iter_mut().for_each(|at| *at = is_kept[..*at].iter().filter(|&&it| it).count());
        let mut is_kept = is_kept.into_iter();
        self.rules.retain(|_, _| is_kept.next() == Some(true));
    }

    /// The place, positives and size of each rule that covers no negative, those with most first.
    fn by_coverage(&self, objective: &Objective) -> Vec<(usize, &[u64], usize)> {
        let rules = self.rules.iter().enumerate().filter_map(|(at, (cover, rule))| {
            let (positives, negatives) = objective.split(cover);
            negatives.iter().all(|&word| word == 0).then_some((at, positives, rule.size()))
        });
        rules.sorted_by_cached_key(|it| (Reverse(count(it.1)), it.2)).collect()
    }

    /// The test for rules of at least `size` literals, if all that are below `unseen` have been tried.
    pub fn filter(
        &self,
        search: &Search<'_, '_>,
        size: usize,
        unseen: usize,
        prices: Option<&Prices>,
    ) -> RuleFilter {
        let objective = search.objective;
        let (mut dominators, mut cheapest) =
            (Dominators::new(&objective), vec![unseen; objective.positives]);
        for (_, positives, its_size) in self.by_coverage(&objective) {
            dominators.add(positives, its_size);
            members(positives.iter().copied())
                .for_each(|it| cheapest[it] = cheapest[it].min(its_size));
        }
        let is_needed = |&other: &usize| !objective.is_noisy && size + other >= search.bound();
        let needed = BitSet::from_flags(cheapest.iter().map(is_needed));
        RuleFilter { size, miss: objective.miss(), needed, dominators, prices: prices.cloned() }
    }

    /// Prices for the positives, if the pool has a program with no errors.
    ///
    /// They start as each chosen rule's size, shared among the positives that only it covers, and
    /// are then lowered wherever another rule would be a bargain.
    pub fn prices(&self, search: &mut Search<'_, '_>) -> Searched<Option<Prices>> {
        let (objective, target) = (search.objective, search.bound() as f64 - 1.0 + 10.0 * MARGIN);
        let positives =
            |cover: &BitSet| members(objective.split(cover).0.iter().copied()).collect_vec();
        let rules = self
            .rules
            .iter()
            .map(|(cover, rule)| (rule.size() as f64, positives(cover)))
            .collect_vec();
        let mut times = vec![0; objective.positives];
        self.chosen.iter().flat_map(|&it| &rules[it].1).for_each(|&it| times[it] += 1);
        if objective.is_noisy || times.contains(&0) || search.bound() >= UNCOVERED {
            return Ok(None);
        }
        let mut prices = times.iter().map(|&it| f64::from(it == 1)).collect_vec();
        for _ in 0..PRICE_ROUNDS {
            let chosen = self.chosen.iter().map(|&it| (&rules[it], f64::INFINITY));
            for ((size, examples), most) in chosen.chain(rules.iter().map(|rule| (rule, 1.0))) {
                search.spend(1 + examples.len() / 8)?;
                let sum: f64 = examples.iter().map(|&it| prices[it]).sum();
                if sum > 0.0 && most.min(size / sum) != 1.0 {
                    examples.iter().for_each(|&it| prices[it] *= size / sum);
                }
            }
            if prices.iter().sum::<f64>() > target + 0.9 {
                break;
            }
        }
        let total: f64 = prices.iter().sum();
        prices.iter_mut().for_each(|price| *price *= (target / total).min(1.0));
        Ok(Some(Prices {
            of: prices.into(),
            gap: (search.bound() as f64 - 1.0 - total).max(0.0) + MARGIN,
        }))
    }
}

/// A feasible solution to the dual of the pool's set cover: no rule's positives are worth more than
/// its size. If that holds of the unseen rules too, a program costs at least the sum of all prices,
/// plus what each of its rules falls short by.
#[derive(Clone)]
pub struct Prices {
    of: std::rc::Rc<[f64]>,
    /// The most that a rule in a better program can fall short by.
    gap: f64,
}

impl Prices {
    #[inline]
    fn worth(&self, positives: &[u64]) -> f64 {
        members(positives.iter().copied()).map(|it| self.of[it]).sum()
    }

    /// Whether a rule shows that they are not feasible after all.
    pub fn are_broken_by(&self, positives: &[u64], size: usize) -> bool {
        self.worth(positives) > size as f64 + MARGIN / 1000.0
    }
}

/// The positives of rules that cover no negative, added in falling order of their number.
struct Dominators {
    words: Vec<u64>,
    /// For each positive, the count, size and first word of each rule that covers it.
    covering: Vec<Vec<(u32, u32, usize)>>,
}

impl Dominators {
    fn new(objective: &Objective) -> Dominators {
        Dominators { words: Vec::new(), covering: vec![Vec::new(); objective.positives] }
    }

    fn add(&mut self, positives: &[u64], size: usize) {
        let rule = (count(positives) as u32, size as u32, self.words.len());
        members(positives.iter().copied()).for_each(|it| self.covering[it].push(rule));
        self.words.extend(positives);
    }

    #[inline]
    fn dominate(&self, positives: &[u64], count: usize, size: usize) -> bool {
        let Some(example) = members(positives.iter().copied()).next() else { return true };
        let mut wider = self.covering[example].iter().take_while(|it| it.0 as usize >= count);
        wider.any(|it| it.1 as usize <= size && is_subset(positives, &self.words[it.2..]))
    }
}

/// Tells which rules of some size or more cannot be needed, by their positives.
pub struct RuleFilter {
    pub size: usize,
    miss: Cost,
    /// The positives for which there is no room for another rule.
    needed: BitSet,
    dominators: Dominators,
    pub prices: Option<Prices>,
}

impl RuleFilter {
    /// Whether a better program may need a rule with some of these positives and no others.
    #[inline]
    pub fn passes(&self, positives: &[u64]) -> bool {
        if !is_subset(self.needed.words(), positives) {
            return false;
        }
        let count = count(positives);
        count * self.miss > self.size
            && self
                .prices
                .as_ref()
                .is_none_or(|it| it.worth(positives) + it.gap >= self.size as f64)
            && !self.dominators.dominate(positives, count, self.size)
    }
}
