//! A sparse linear model over a pool of rules, after RuleFit (Friedman and Popescu 2008).
//!
//! The lasso's path proposes sets of rules. It keeps many that are nearly alike, so stepwise search
//! goes on from the best of them by description length, with weights that only a ridge shrinks.
//! Then the pool gains the rules that best fit the errors that are left, and the choice is made again.

use std::cell::Cell;
use std::f64::consts::LN_2;

use itertools::Itertools;

use super::gain::{SplitCriterion, SplitTargets};
use super::list::WeightedClasses;
use super::pool::RulePool;
use super::{TrainingSet, mdl};
use crate::cover::{Bits, ProofResult};
use crate::learn::Learnt;
use crate::learn::additive::stump;
use crate::learn::linear::{BinaryFeature, ElasticNet, Penalty};
use crate::model::{EnsembleKind, LinkFunction};

const RIDGE: f64 = 0.5;
const MOST_ROUNDS: usize = 4;
const MOST_SWEEPS: usize = 3;
/// The lasso's penalty falls by this factor, so many times.
const PATH: (f64, i32) = (0.7, 14);
/// The most promising rules that are really tried in one place.
const TRIED: usize = 3;
/// The first tests that new rules are sought from.
const STARTS: usize = 4;

/// The work after which stepwise search ends, in weights times examples. Only many classes reach it.
const MOST_WORK: usize = 600_000_000;
/// The examples that work is counted on at most, so that a large task gets as many steps.
const COUNTED_EXAMPLES: usize = 20_000;

/// Some rules with their best weights.
#[derive(Clone)]
struct FittedRules<'f> {
    rules: Vec<usize>,
    solver: ElasticNet<'f>,
    /// What it takes to state the rules and the labels.
    bits: f64,
}

struct StepwiseSearch<'c> {
    train: &'c TrainingSet<'c>,
    pool: &'c RulePool<'c>,
    work: &'c Cell<usize>,
}

pub fn learn(train: &TrainingSet<'_>) -> (Learnt, ProofResult<()>) {
    let (mut pool, mut ended) = RulePool::new(train);
    let (mut rules, mut bits, mut round) = (Vec::new(), f64::INFINITY, 1);
    if let Some(classes) = WeightedClasses::new(train) {
        let (list, listed) = mdl::best_list(&mut pool, &classes);
        ended = ended.and(listed);
        rules =
            list.into_iter().map(|(rule, _)| rule).filter(|&it| pool.rules[it].steps > 0).collect();
    }
    let (work, mut earlier) = (Cell::new(0), None);
    loop {
        let (columns, search) =
            (columns(&pool), StepwiseSearch { train, pool: &pool, work: &work });
        let mut solver = ElasticNet::new(&columns, train.loss, train.examples);
        solver.interrupt = train.interrupt.clone();
        let fit = search.choose(solver, rules, round == 1);
        (train.progress)(fit.rules.len(), train.objective.most_rules);
        ended = ended.and_then(|()| pool.candidates.catalogue.check_interrupt());
        // A fit that an interrupt left rough may be worse than the one before.
        let learnt = earlier.filter(|_| ended.is_err() && fit.bits > bits);
        let learnt = learnt.unwrap_or_else(|| search.learnt(&fit));
        if ended.is_err() || fit.bits > bits - 1.0 || round == MOST_ROUNDS || work.get() > MOST_WORK
        {
            return (learnt, ended);
        }
        let weights = fit.rules.iter().map(|&rule| fit.solver.weights(rule)).collect_vec();
        let scores = fit.solver.scores().to_vec();
        (rules, bits, round) = (fit.rules, fit.bits, round + 1);
        ended = extend(&mut pool, rules.iter().copied().zip(weights), &scores);
        if ended.is_err() {
            return (learnt, ended);
        }
        earlier = Some(learnt);
    }
}

/// Adds to the pool the rules that might improve a fit, which has these weights and scores.
fn extend(
    pool: &mut RulePool<'_>,
    weights: impl Iterator<Item = (usize, Vec<f64>)>,
    scores: &[f64],
) -> ProofResult<()> {
    let TrainingSet { loss, examples, settings, .. } = pool.train;
    let criterion =
        SplitCriterion { fewest: settings.tree.minimal_cases, ridge: RIDGE, is_upward: false };
    let errors = |scores: &[f64]| {
        SplitTargets::of_slopes(examples, loss, &loss.all_slopes(examples, scores), criterion)
    };
    for (rule, weights) in weights {
        let mut lacking = scores.to_vec();
        add_rule(&mut lacking, pool.cover(rule), &weights, -1.0);
        pool.revise(&errors(&lacking), rule)?;
    }
    pool.search(&errors(scores), STARTS).map(drop)
}

/// Adds a rule's weights, times a sign, to the scores of the examples that it covers.
fn add_rule(scores: &mut [f64], cover: &Bits, weights: &[f64], sign: f64) {
    for example in cover.members() {
        let own = scores[example * weights.len()..].iter_mut();
        own.zip(weights).for_each(|(score, weight)| *score += sign * weight);
    }
}

/// A longer rule must gain more to get a weight.
fn columns<'p>(pool: &'p RulePool<'_>) -> Vec<BinaryFeature<'p>> {
    let cost = |steps: usize| (steps.max(1) as f64).sqrt();
    pool.rules.iter().map(|(cover, rule)| BinaryFeature { cover, cost: cost(rule.steps) }).collect()
}

impl StepwiseSearch<'_> {
    fn must_stop(&self) -> bool {
        self.work.get() > MOST_WORK || self.train.interrupt.is_raised()
    }

    /// Counts the work of fitting so many rules.
    fn charge(&self, rules: usize) {
        let examples = self.train.examples.len().min(COUNTED_EXAMPLES);
        self.work.update(|work| work + (rules + 10) * self.train.loss.width() * examples);
    }

    /// The bits that a fall in the loss is worth, and those of the labels under some scores.
    fn label_bits(&self, scores: &[f64]) -> (f64, f64) {
        let TrainingSet { loss, examples, .. } = self.train;
        let total = loss.total(examples, scores);
        if loss.link() == LinkFunction::Softmax {
            return (1.0 / LN_2, total / LN_2);
        }
        // Normal errors, whose variance is estimated.
        let (half, total) =
            ((examples.len() * loss.width()) as f64 / 2.0, total.max(f64::MIN_POSITIVE));
        (half / total / LN_2, half * total.log2())
    }

    fn fit<'f>(&self, from: &ElasticNet<'f>, rules: Vec<usize>) -> FittedRules<'f> {
        let mut solver = from.clone();
        self.charge(rules.len());
        solver.restrict(&rules);
        solver.solve(Penalty { l1: 0.0, l2: RIDGE });
        let stated: f64 = rules.iter().map(|&rule| self.pool.rules[rule].bits).sum();
        FittedRules { bits: stated + self.label_bits(solver.scores()).1, rules, solver }
    }

    /// The best fit that stepwise search finds from some rules, or from the lasso's if they do better.
    fn choose<'f>(
        &self,
        mut lasso: ElasticNet<'f>,
        rules: Vec<usize>,
        tries_lasso: bool,
    ) -> FittedRules<'f> {
        let (mut best, max_l1) = (self.fit(&lasso, rules), lasso.max_l1());
        for step in (1..=PATH.1).take_while(|_| tries_lasso && !self.must_stop()) {
            lasso.solve(Penalty { l1: max_l1 * PATH.0.powi(step), l2: RIDGE });
            if lasso.support().len() > self.train.objective.most_rules
                || self.train.interrupt.is_raised()
            {
                break;
            }
            best = better(best, self.fit(&lasso, lasso.support()));
        }
        for _ in 0..MOST_SWEEPS {
            let before = best.bits;
            for rule in best.rules.clone().into_iter().take_while(|_| !self.must_stop()) {
                let others = best.rules.iter().copied().filter(|&other| other != rule).collect();
                let fewer = self.fit(&best.solver, others);
                let swapped = self.longer(&fewer, Some(rule));
                best = [fewer].into_iter().chain(swapped).fold(best, better);
            }
            while best.rules.len() < self.train.objective.most_rules && !self.must_stop() {
                let Some(longer) = self.longer(&best, None).filter(|it| it.bits < best.bits) else {
                    break;
                };
                best = longer;
            }
            if best.bits > before - 1.0 {
                break;
            }
        }
        best
    }

    /// The best fit with one more rule, of the few that promise most. Those that promise less than
    /// a rule that has just been dropped are not tried.
    fn longer<'f>(&self, fit: &FittedRules<'f>, dropped: Option<usize>) -> Option<FittedRules<'f>> {
        let (worth, expected_gains) =
            (self.label_bits(fit.solver.scores()).0, fit.solver.expected_gains(RIDGE));
        // A fit goes over each of its rules some thirty times.
        self.charge(expected_gains.len() / 30);
        let saved = |rule: usize| worth * expected_gains[rule] - self.pool.rules[rule].bits;
        let others = (0..expected_gains.len())
            .filter(|&it| self.pool.rules[it].steps > 0 && !fit.rules.contains(&it));
        let best =
            others.k_smallest_by(TRIED, |&a, &b| saved(b).total_cmp(&saved(a)).then(a.cmp(&b)));
        let tried =
            best.take_while(|&rule| Some(rule) != dropped && !self.train.interrupt.is_raised());
        tried.map(|rule| self.fit(&fit.solver, [&fit.rules[..], &[rule]].concat())).reduce(better)
    }

    /// The model, with its rules in order of how far they move the scores.
    fn learnt(&self, FittedRules { rules, solver, .. }: &FittedRules<'_>) -> Learnt {
        let (StepwiseSearch { train, pool, .. }, all) = (self, self.train.examples.len() as f64);
        let spread = |rule: usize| {
            let share = pool.cover(rule).count() as f64 / all;
            let size: f64 = solver.weights(rule).iter().map(|weight| weight * weight).sum();
            (size * share * (1.0 - share)).sqrt()
        };
        let mut builder = train.builder(EnsembleKind::Weighted, solver.intercept());
        let mut scores = solver.intercept().repeat(train.loss.examples());
        for &rule in rules.iter().sorted_by(|&&a, &&b| spread(b).total_cmp(&spread(a))) {
            let (cover, weights) = (pool.cover(rule), solver.weights(rule));
            add_rule(&mut scores, cover, &weights, 1.0);
            let tree = stump(rule, 0.0, weights, cover.count() as f64, all);
            builder.add(&tree, |&rule, next| train.goals(&pool.rules[rule].tests, next));
        }
        // The order of the rules takes the place of a ranking.
        Learnt { ranking: Vec::new(), ..train.learnt(builder, &scores, pool.candidates.scored) }
    }
}

fn better<'f>(old: FittedRules<'f>, new: FittedRules<'f>) -> FittedRules<'f> {
    if new.bits < old.bits { new } else { old }
}
