//! The tests that one run of a learner may choose from.
//!
//! Every node is offered the refinements of the empty query, and the tests that have gained most
//! so far. Under a test that held, it is also offered that test's refinements, if the learner has
//! opened them. Listing those takes most of the time, so only convincing tests are opened, within a
//! budget. It is charged whether or not the catalogue had the list, so no cache changes a model.

use std::sync::Arc;

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use itertools::Itertools;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::gain::SplitScorer;
use crate::cover::{Bits, ProofResult};
use crate::learn::additive::RegressionNode;
use crate::learn::tree::RefinementChain;
use crate::learn::tree::catalogue::{CoveredTest, Refinements, TestCatalogue, TestGroup};
use crate::task::settings::TestSampleSize;

/// So many of the tests that have gained most are candidates at every node.
const KEPT_TESTS: usize = 64;
/// The effort that the first list is taken to need at least: a few milliseconds' worth.
const LEAST_EFFORT: usize = 500_000;
/// The examples times the groups that make a scan worth another thread.
const WORTH_A_THREAD: usize = 100_000;

/// The tests that held on the way to a node, and those of their refinements that are open.
#[derive(Clone, Default)]
pub struct TestPath {
    pub tests: Vec<Arc<CoveredTest>>,
    lists: Vec<Arc<Refinements>>,
}

/// Tests that are drawn and scored together.
#[derive(Clone, Copy)]
enum CandidateGroup<'s> {
    Group(&'s TestGroup),
    Kept(&'s Arc<CoveredTest>),
}

/// A test that gains at a node.
#[derive(Clone)]
pub struct ScoredTest {
    pub test: Arc<CoveredTest>,
    pub gain: f64,
    pub is_convincing: bool,
}

/// The lists of tests that a run has opened, its budget for more, and the tests that did best.
#[derive(Clone)]
pub struct CandidateTests<'c> {
    pub catalogue: &'c TestCatalogue<'c>,
    root: Arc<Refinements>,
    opened: HashMap<Vec<RefinementChain>, Arc<Refinements>>,
    /// Whether some tests can be reached only by joining the variables of two others.
    joins: bool,
    /// What each test has gained, in the order that they were first chosen.
    gains: IndexMap<RefinementChain, (Arc<CoveredTest>, f64), RandomState>,
    kept: Vec<Arc<CoveredTest>>,
    generalised: HashSet<RefinementChain>,
    spent: usize,
    allowed: f64,
    /// The tests that have been scored.
    pub scored: usize,
}

impl<'c> CandidateTests<'c> {
    /// It has no test, and may open nothing yet.
    pub fn new(catalogue: &'c TestCatalogue<'c>) -> CandidateTests<'c> {
        // With modes, lookahead brings in the second test's variables.
        let language = catalogue.language();
        let joins =
            !catalogue.is_implied() && language.all_rmodes().any(|it| it.inputs().count() > 1);
        let (root, opened, gains, kept, generalised) = Default::default();
        CandidateTests {
            catalogue,
            root,
            opened,
            joins,
            gains,
            kept,
            generalised,
            spent: 0,
            allowed: 0.0,
            scored: 0,
        }
    }

    /// Takes in the refinements of the empty query.
    pub fn open_root(&mut self) -> ProofResult<()> {
        self.root = self.catalogue.refinements(&[])?;
        Ok(())
    }

    /// Lets it open lists until they have taken this many times the effort of the first.
    pub fn allow(&mut self, times: f64) {
        // A bias may reach most of its rmodes only through others, so that the first list is short.
        let whole = self.catalogue.language().rmodes.len() * self.catalogue.total;
        self.allowed = times * self.root.effort.max(whole).max(LEAST_EFFORT) as f64;
    }

    /// The path after one more test has held. Its refinements are opened only if it is convincing.
    pub fn follow(
        &mut self,
        path: &TestPath,
        test: &Arc<CoveredTest>,
        is_convincing: bool,
    ) -> ProofResult<TestPath> {
        let is_apart = |earlier: &&Arc<CoveredTest>| !is_within(&test.cover, &earlier.cover);
        let joins = self.joins;
        let pairs =
            path.tests.iter().rev().filter(|_| joins).filter(is_apart).map(|it| vec![it, test]);
        let mut longer = path.clone();
        for parts in [vec![test]].into_iter().chain(pairs) {
            let parts: Vec<RefinementChain> =
                parts.iter().map(|it| it.conjunction.clone()).collect();
            if let Some(list) = self.opened.get(&parts) {
                longer.lists.push(list.clone());
            } else if is_convincing && (self.spent as f64) < self.allowed {
                let list = self.catalogue.refinements(&parts)?;
                self.spent += list.effort;
                longer.lists.push(list.clone());
                self.opened.insert(parts, list);
            }
        }
        longer.tests.push(test.clone());
        Ok(longer)
    }

    /// Notes what the tests of a tree have gained.
    ///
    /// A test is reached only through shorter ones that gain, so it may have a step that it is better
    /// without. When a convincing one is first chosen, those that lack a step get half its credit.
    pub fn credit(&mut self, tree: &[RegressionNode<ScoredTest>]) -> ProofResult<()> {
        for node in tree {
            let RegressionNode::Split { test: ScoredTest { test, gain, is_convincing }, .. } = node
            else {
                continue;
            };
            let mut credit = |test: &Arc<CoveredTest>, gain: f64| {
                let known = self.gains.entry(test.conjunction.clone());
                known.or_insert_with(|| (test.clone(), 0.0)).1 += gain;
            };
            credit(test, *gain);
            if *is_convincing && self.generalised.insert(test.conjunction.clone()) {
                let shorter = self.catalogue.generalisations(&test.conjunction)?;
                shorter.into_iter().for_each(|test| credit(&Arc::new(test), gain / 2.0));
            }
        }
        let best = self.gains.values().k_smallest_by(KEPT_TESTS, |a, b| b.1.total_cmp(&a.1));
        self.kept = best.map(|(test, _)| test.clone()).collect();
        Ok(())
    }

    /// Up to so many tests that gain most at a node, each of another group; of equals, the shortest.
    ///
    /// With a share, each list is drawn from until that share of it has been found to split the node.
    pub fn best(
        &mut self,
        scorer: &SplitScorer<'_>,
        path: &TestPath,
        count: usize,
        mut draw: Option<(TestSampleSize, &mut ChaCha8Rng)>,
    ) -> ProofResult<Vec<ScoredTest>> {
        self.catalogue.check_interrupt()?;
        let lists = [&self.root].into_iter().chain(&path.lists);
        let lists = lists.map(|list| list.groups.iter().map(CandidateGroup::Group).collect_vec());
        let mut found = Vec::new();
        for mut offers in lists.chain([self.kept.iter().map(CandidateGroup::Kept).collect()]) {
            let (all, mut from) = (offers.len(), 0);
            let enough = found.len() + draw.as_ref().map_or(all, |(share, _)| share.of(all));
            while found.len() < enough && from < all {
                let to = all.min(from + enough - found.len());
                if let Some((_, random)) = &mut draw {
                    (from..to).for_each(|at| offers.swap(at, random.random_range(at..all)));
                }
                self.scored += offers[from..to].iter().map(|it| it.size()).sum::<usize>();
                scan(scorer, &offers[from..to], &mut found);
                from = to;
            }
        }
        let gaining = found.into_iter().enumerate().filter(|(_, (gain, ..))| *gain > 0.0);
        let best = gaining.k_smallest_by(count, |(first, a), (second, b)| {
            let shorter = || (a.1.length(), first).cmp(&(b.1.length(), second));
            b.0.total_cmp(&a.0).then_with(shorter)
        });
        let choice = |(_, (gain, offer, at))| {
            let test = match offer {
                CandidateGroup::Group(group) => Arc::new(group.test(at, self.catalogue.total)),
                CandidateGroup::Kept(test) => test.clone(),
            };
            ScoredTest { test, gain, is_convincing: scorer.is_convincing(gain) }
        };
        Ok(best.map(choice).collect())
    }
}

/// For each offer that splits the node, adds its gain, itself and the place of its best test.
fn scan<'s>(
    scorer: &SplitScorer<'_>,
    offers: &[CandidateGroup<'s>],
    found: &mut Vec<(f64, CandidateGroup<'s>, usize)>,
) {
    let score = |&offer: &CandidateGroup<'s>| match offer {
        CandidateGroup::Group(group) => scorer.best(group).map(|(gain, at)| (gain, offer, at)),
        CandidateGroup::Kept(test) => scorer.gain(&test.cover).map(|gain| (gain, offer, 0)),
    };
    let run = WORTH_A_THREAD.div_ceil(scorer.examples.len());
    if offers.len() < 2 * run {
        found.extend(offers.iter().filter_map(score));
    } else {
        found.par_extend(offers.par_iter().with_min_len(run).filter_map(score));
    }
}

impl CandidateGroup<'_> {
    fn size(self) -> usize {
        if let CandidateGroup::Group(group) = self { group.size() } else { 1 }
    }

    fn length(self) -> usize {
        match self {
            CandidateGroup::Group(group) => group.length,
            CandidateGroup::Kept(test) => test.conjunction.goals().count(),
        }
    }
}

/// Whether every member of a set is in another.
fn is_within(set: &Bits, other: &Bits) -> bool {
    set.count_common(other, other, usize::MAX) == set.count()
}
