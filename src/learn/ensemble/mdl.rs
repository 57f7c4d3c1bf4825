//! A short list of rules, chosen from a pool by description length (Rissanen 1978).
//!
//! Local search drops, swaps and adds rules while that saves bits. Then each rule is revised given
//! the others, new ones are sought for the errors that are left, and the choice is made again.

use super::gain::{SplitCriterion, SplitTargets};
use super::list::{DecisionList, RuleEffect, RuleListGap, TIE, WeightedClasses};
use super::pool::RulePool;
use super::{TrainingSet, is_interrupted, listed, without};
use crate::cover::{BitSet, ProofResult};
use crate::engine::Interrupt;
use crate::learn::Learnt;
use crate::learn::deadline::is_overdue;

const MOST_ROUNDS: usize = 8;
const MOST_SWEEPS: usize = 20;
/// The rounds in which the search also starts afresh.
const FRESH_ROUNDS: usize = 2;
/// A round or a sweep that saves less than one bit and this share of all is the last.
const LEAST_GAIN: f64 = 0.002;
/// The new rules that are sought in one round, which the classes share.
const NEW_RULES: usize = 12;
/// The most of those for one class, each for what those before it leave, and the first tests of each.
const MOST_FOR_A_CLASS: (usize, usize) = (4, 3);
/// The rules that greedy covering still picks after an interrupt.
const LAST_RULES: usize = 25;

struct ListSearch<'c> {
    pool: &'c RulePool<'c>,
    classes: &'c WeightedClasses<'c>,
    most: usize,
    interrupt: &'c Interrupt,
}

/// A theory is left without its score, which comes from running it with its background.
pub fn learn(train: &TrainingSet<'_>) -> ProofResult<Learnt> {
    let (mut pool, piloted) = RulePool::new(train);
    let was_interrupted = is_interrupted(piloted)?;
    let classes = WeightedClasses::new(train).expect("the labels have been checked");
    let (list, ended) = best_list(&mut pool, &classes);
    let learnt = match train.is_theory {
        true => Learnt::of_theory(listed::theory(&pool, list)),
        false => listed::chain(&pool, &classes, &list),
    };
    let interrupted = is_interrupted(ended)? || was_interrupted;
    Ok(Learnt { nodes: pool.candidates.scored, interrupted, ..learnt })
}

/// The best list, and how the search for it ended. The pool is left with all that was tried.
pub fn best_list(
    pool: &mut RulePool<'_>,
    classes: &WeightedClasses<'_>,
) -> (DecisionList, ProofResult<()>) {
    let (train, most) = (pool.train, pool.train.objective.most_rules);
    let (mut list, mut bits) = (DecisionList::new(), f64::INFINITY);
    for round in 0..MOST_ROUNDS {
        let extended = extend(pool, classes, &list);
        let (now, best) = ListSearch { pool, classes, most, interrupt: train.interrupt }
            .choose(list, round < FRESH_ROUNDS);
        let ended = extended.and_then(|()| pool.candidates.catalogue.check_interrupt());
        (train.progress)(best.len(), most);
        if ended.is_err() || !gains(now, bits) || round + 1 == MOST_ROUNDS {
            return (best, ended);
        }
        (list, bits) = (best, now);
    }
    unreachable!("the last round returns")
}

/// Adds to the pool the rules that might improve a list.
fn extend(
    pool: &mut RulePool<'_>,
    classes: &WeightedClasses<'_>,
    list: &DecisionList,
) -> ProofResult<()> {
    let fewest = pool.train.settings.tree.minimal_cases;
    let criterion = SplitCriterion { fewest, ridge: 0.0, is_upward: true };
    let targets = |class: usize, stakes: BitSet| {
        SplitTargets::new(stakes, 1, criterion, |example, targets| {
            let weight = classes.weights[classes.of[example]];
            targets[0] = weight * f64::from(classes.of[example] == class);
            weight
        })
    };
    for (at, &(rule, class)) in list.iter().enumerate() {
        let stakes = RuleListGap::new(pool, classes, &without(list, at), at).stakes(class);
        pool.revise(&targets(class, stakes), rule)?;
    }
    let gap = RuleListGap::new(pool, classes, list, 0);
    let share = NEW_RULES.div_ceil(classes.of_rules().len());
    for class in classes.of_rules() {
        let mut stakes = if list.is_empty() { pool.training.clone() } else { gap.stakes(class) };
        for _ in 0..share.min(MOST_FOR_A_CLASS.0) {
            let targets = targets(class, stakes.clone());
            stakes.subtract(&pool.search(&targets, share.min(MOST_FOR_A_CLASS.1))?);
        }
    }
    Ok(())
}

fn gains(bits: f64, before: f64) -> bool {
    bits + (LEAST_GAIN * bits).max(1.0) < before
}

impl ListSearch<'_> {
    fn gap(&self, list: &DecisionList, at: usize) -> RuleListGap<'_> {
        RuleListGap::new(self.pool, self.classes, list, at)
    }

    fn is_interrupted(&self) -> bool {
        self.interrupt.is_raised()
    }

    /// The best list that local search finds from this one and perhaps from fresh ones, with its bits.
    ///
    /// One broad rule often saves more than any one of the narrow rules that would together do
    /// better, so the fresh lists prefer accurate rules to different degrees.
    fn choose(&self, list: DecisionList, is_afresh: bool) -> (f64, DecisionList) {
        let examples = self.pool.training.count() as f64;
        let priors = [examples.sqrt(), 2.0, examples / 4.0].into_iter().enumerate();
        let priors = priors.take_while(|&(at, _)| is_afresh && (at == 0 || !self.is_interrupted()));
        let lists = [list].into_iter().chain(priors.map(|(_, prior)| self.cover(prior)));
        let lists =
            lists.map(|list| self.improve(list)).map(|list| (self.gap(&list, 0).bits, list));
        lists.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a list")
    }

    /// Greedy covering by the m-estimate of accuracy, with rules that pay for themselves.
    fn cover(&self, m: f64) -> DecisionList {
        let (mut list, chance) = (DecisionList::new(), 1.0 / self.classes.weights.len() as f64);
        let merit = |it: &RuleEffect| {
            let is_worthy = it.saved > 0.0 && it.hits > chance * it.covered;
            is_worthy.then(|| (it.hits + m * chance) / (it.covered + m))
        };
        while list.len()
            < if self.is_interrupted() { LAST_RULES } else { self.most.saturating_mul(2) }
        {
            let Some(best) = self.gap(&list, list.len()).best(self.pool, true, merit) else {
                break;
            };
            list.push((best.rule, best.class));
            if is_overdue(self.interrupt) {
                break;
            }
        }
        list
    }

    fn improve(&self, mut list: DecisionList) -> DecisionList {
        let merit = |it: &RuleEffect| (it.saved > TIE).then_some(it.saved);
        self.prune(&mut list);
        for _ in (0..MOST_SWEEPS).take_while(|_| !self.is_interrupted()) {
            let before = self.gap(&list, 0).bits;
            for at in (0..list.len()).take_while(|_| !self.is_interrupted()) {
                let (bits, gap) = (self.gap(&list, 0).bits, self.gap(&without(&list, at), at));
                let best = gap.best(self.pool, false, merit);
                if let Some(best) = best.filter(|best| gap.bits - best.saved < bits - TIE) {
                    list[at] = (best.rule, best.class);
                }
            }
            // Where all rules predict one class, their order changes nothing.
            let first = if self.classes.of_rules().len() == 1 { list.len() } else { 0 };
            let mut at = first;
            while at <= list.len() && list.len() < self.most && !self.is_interrupted() {
                let best = self.gap(&list, at).best(self.pool, false, merit);
                list.splice(at..at, best.map(|best| (best.rule, best.class)));
                at += 1;
            }
            self.prune(&mut list);
            if !gains(self.gap(&list, 0).bits, before) {
                break;
            }
        }
        list
    }

    /// Drops the rules that save no bits or put nothing right, and then any that are too many.
    fn prune(&self, list: &mut DecisionList) {
        loop {
            let bits_without = |at: usize| (self.gap(&without(list, at), 0).bits, list[at]);
            let places = (0..list.len()).take_while(|_| !is_overdue(self.interrupt));
            let mut weakest: Vec<_> = places.map(bits_without).collect();
            weakest.sort_by(|a, b| a.0.total_cmp(&b.0));
            // Dropping one rule changes what the others are worth, so only a few go unchecked.
            let (before, forced) = (list.len(), list.len().saturating_sub(self.most).div_ceil(4));
            let mut whole = self.gap(list, 0);
            for (rank, (_, rule)) in weakest.into_iter().enumerate() {
                if is_overdue(self.interrupt) {
                    break;
                }
                let at =
                    list.iter().rposition(|&it| it == rule).expect("each is dropped only once");
                let shorter = self.gap(&without(list, at), 0);
                if rank < forced
                    || shorter.bits < whole.bits + TIE
                    || shorter.right > whole.right - TIE
                {
                    list.remove(at);
                    whole = shorter;
                }
            }
            if list.len() == before {
                return list.truncate(self.most);
            }
        }
    }
}
