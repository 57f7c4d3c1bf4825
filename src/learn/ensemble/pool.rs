//! Many candidate rules, each with the training examples that it covers.
//!
//! They come from the paths of boosted trees, and from a greedy search that tolerates noise. Each
//! comes with its prefixes, and with the rules that lack one of its tests.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::boost::pilot_run;
use super::candidates::{CandidateTests, ScoredTest, TestPath};
use super::gain::{SplitScorer, SplitTargets};
use super::{TrainingSet, without};
use crate::cover::{BitSet, Bits, ProofResult};
use crate::learn::additive::RegressionNode;
use crate::learn::tree::catalogue::CoveredTest;
use crate::model::Labels;

/// What a constant is taken to cost, as one of sixteen would.
const CONSTANT_BITS: f64 = 4.0;
/// Many rules say the same, so their bits are discounted: by half at 2^16 examples, and by more
/// where few examples could never pay for a rule.
const PAR: f64 = 32.0;
/// A longer rule is no longer readable.
const MOST_LITERALS: usize = 16;
/// The tests that a search adds to a new rule, and to one that it revises.
const DEPTHS: [usize; 2] = [5, 2];
/// The tests that join the pool at each step of a search.
const KEPT: usize = 8;

/// A conjunction of tests that share only the head's variables.
pub struct PooledRule {
    pub tests: Vec<Arc<CoveredTest>>,
    /// The rmodes that they took.
    pub steps: usize,
    /// What it costs to state.
    pub bits: f64,
    /// The most examples of one class that it covers.
    pub most_hits: usize,
}

pub struct RulePool<'p> {
    pub train: &'p TrainingSet<'p>,
    pub candidates: CandidateTests<'p>,
    pub training: BitSet,
    /// What a bit of a rule costs, in bits of labels.
    price: f64,
    /// The shortest rule for each cover. A rule keeps its place.
    pub rules: IndexMap<BitSet, PooledRule, RandomState>,
}

impl<'p> RulePool<'p> {
    /// The rules from a short run of boosting, and how that ended.
    pub fn new(train: &'p TrainingSet<'p>) -> (RulePool<'p>, ProofResult<()>) {
        let (booster, ended) = pilot_run(train);
        let mut candidates = booster.grower.candidates;
        // The searches get as much again as the trees had.
        candidates.allow(2.0 * train.settings.ensemble.refinement_effort);
        let training = BitSet::of(train.examples, train.loss.examples());
        let price = train.settings.ensemble.rule_cost * (train.examples.len() as f64).log2() / PAR;
        let mut pool = RulePool { train, candidates, training, price, rules: IndexMap::default() };
        // A theory can make positive its default only by a clause without a body.
        pool.add(Vec::new());
        booster.model.trees.iter().for_each(|tree| pool.add_paths(tree));
        (pool, ended)
    }

    pub fn cover(&self, rule: usize) -> &Bits {
        self.rules.get_index(rule).expect("a rule keeps its place").0
    }

    fn cover_of<'t>(&self, tests: impl IntoIterator<Item = &'t Arc<CoveredTest>>) -> BitSet {
        let mut cover = self.training.clone();
        tests.into_iter().for_each(|test| cover.intersect(&test.cover));
        cover
    }

    fn add_paths(&mut self, tree: &[RegressionNode<ScoredTest>]) {
        let mut waiting = vec![(0, Vec::new())];
        while let Some((at, held)) = waiting.pop() {
            let RegressionNode::Split { test, branches, .. } = &tree[at] else { continue };
            let test = vec![test.test.clone()];
            self.add(test.clone());
            let longer = self.add_with_parts([&held[..], &test].concat());
            waiting.extend([(branches[0], longer), (branches[1], held)]);
        }
    }

    fn add_with_parts(&mut self, tests: Vec<Arc<CoveredTest>>) -> Vec<Arc<CoveredTest>> {
        let tests = self.add(tests);
        (0..tests.len()).for_each(|at| drop(self.add(without(&tests, at))));
        tests
    }

    /// Adds a rule without the tests that it does not need, and gives those that it does.
    fn add(&mut self, mut tests: Vec<Arc<CoveredTest>>) -> Vec<Arc<CoveredTest>> {
        let cover = self.cover_of(&tests);
        let mut at = 0;
        while at < tests.len() {
            let fewer = without(&tests, at);
            if self.cover_of(&fewer) == cover { tests = fewer } else { at += 1 }
        }
        let goals = || tests.iter().flat_map(|test| test.conjunction.goals());
        let settings = self.train.settings;
        if (usize::from(!self.train.is_theory)..=MOST_LITERALS).contains(&goals().count())
            && cover.count() >= settings.tree.minimal_cases
        {
            let steps: usize = tests.iter().map(|test| test.conjunction.steps()).sum();
            let constants = goals().flat_map(|goal| &goal.args).filter_map(|arg| arg.constant());
            let choices = (self.candidates.catalogue.language().rmodes.len() + 1) as f64;
            let bits = steps as f64 * choices.log2() + constants.count() as f64 * CONSTANT_BITS;
            let bits = self.price * bits.max(1.0);
            if self.rules.get(&cover).is_none_or(|known| bits < known.bits) {
                let most_hits = self.most_of_a_class(&cover);
                self.rules
                    .insert(cover, PooledRule { tests: tests.clone(), steps, bits, most_hits });
            }
        }
        tests
    }

    fn most_of_a_class(&self, cover: &Bits) -> usize {
        let Labels::Classes { names, of } = self.train.loss.labels else { return 0 };
        let mut counts = vec![0; names.len()];
        cover.members().for_each(|example| counts[of[example]] += 1);
        counts.into_iter().max().unwrap_or(0)
    }

    /// Searches for new rules from so many first tests. Gives the cover of the first that it ends with.
    pub fn search(&mut self, targets: &SplitTargets, starts: usize) -> ProofResult<BitSet> {
        let tests = self.specialise(targets, Vec::new(), starts, DEPTHS[0])?;
        Ok(self.cover_of(&tests))
    }

    /// Searches from a rule, and from each rule that lacks one of its steps.
    pub fn revise(&mut self, targets: &SplitTargets, rule: usize) -> ProofResult<()> {
        let tests = self.rules[rule].tests.clone();
        let mut starts = vec![tests.clone()];
        for (at, test) in tests.iter().enumerate() {
            let others = without(&tests, at);
            for shorter in self.candidates.catalogue.generalisations(&test.conjunction)? {
                starts.push([&others[..], &[Arc::new(shorter)]].concat());
            }
            starts.push(others);
        }
        for start in starts {
            self.add(start.clone());
            self.specialise(targets, start, 1, DEPTHS[1])?;
        }
        Ok(())
    }

    fn specialise(
        &mut self,
        targets: &SplitTargets,
        tests: Vec<Arc<CoveredTest>>,
        branches: usize,
        depth: usize,
    ) -> ProofResult<Vec<Arc<CoveredTest>>> {
        let scorer = (depth > 0).then(|| SplitScorer::new(targets, &self.cover_of(&tests)));
        let Some(scorer) = scorer.flatten() else { return Ok(tests) };
        let follow = |path, test| self.candidates.follow(&path, test, true);
        let path = tests.iter().try_fold(TestPath::default(), follow)?;
        let mut first = None;
        let best = self.candidates.best(&scorer, &path, KEPT, None)?;
        for (rank, choice) in best.into_iter().enumerate() {
            let longer = self.add_with_parts([&tests[..], &[choice.test]].concat());
            if rank < branches && choice.is_convincing {
                let ended = self.specialise(targets, longer, 1, depth - 1)?;
                first.get_or_insert(ended);
            }
        }
        Ok(first.unwrap_or(tests))
    }
}
