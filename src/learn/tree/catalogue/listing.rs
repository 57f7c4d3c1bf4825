//! Lists the refinements of one conjunction, on all cores.

use std::cmp::Reverse;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::group::thinned;
use super::{CompactCover, GroupCovers, Refinements, TestCatalogue, TestGroup};
use crate::cover::ProofResult;
use crate::cover::node::{ConstantCovers, NodeBindings, NodeCache, TestCounter};
use crate::learn::tree::RefinementChain;
use crate::learn::tree::draft::{ConstantSlot, TestDraft};
use crate::learn::tree::operator::NodeRefiner;
use crate::learn::tree::shortlist::{Shortlist, check_room};
use crate::term::Value;

/// Drafts that come together share joins, so a thread takes at least this many at once.
const SHORTEST_RUN: usize = 128;
/// The runs that are held before those of their tests that repeat others are dropped.
const RUNS_AT_ONCE: usize = 16;
/// What a draft costs beyond its examples, in examples.
const OVERHEAD: usize = 20;
const GOALS_A_PASS: usize = 3;

/// A test's place in the order of preference: its length, its draft, and its place in that.
type TestOrder = (usize, usize, usize);

/// The tests of one draft.
enum DraftCovers {
    Apart(Vec<(Option<Value>, CompactCover)>),
    Nested(Vec<Value>, Vec<u8>),
}

/// The best test so far for each cover.
#[derive(Default)]
struct DistinctTests {
    drafts: Vec<(Arc<RefinementChain>, TestDraft)>,
    apart: HashMap<CompactCover, (TestOrder, Option<Value>)>,
    nested: HashMap<Vec<u8>, (TestOrder, Vec<Value>)>,
    effort: usize,
}

impl TestCatalogue<'_> {
    /// The refinements that use a variable from each of some lists.
    pub(super) fn list(
        &self,
        conjunction: RefinementChain,
        wanted: &[Vec<u32>],
    ) -> ProofResult<Refinements> {
        let (mut distinct, bindings) = (DistinctTests::default(), self.bindings(&conjunction)?);
        let rounds = self.workers.operator.settings.tree.exhaustive_lookahead;
        self.add_drafts(Arc::new(conjunction), &bindings, wanted, rounds, &mut distinct)?;
        Ok(distinct.finish())
    }

    fn add_drafts(
        &self,
        after: Arc<RefinementChain>,
        bindings: &NodeBindings,
        wanted: &[Vec<u32>],
        rounds: usize,
        distinct: &mut DistinctTests,
    ) -> ProofResult<()> {
        let (query, operator) = (&after.query, self.workers.operator);
        let is_first = wanted.is_empty() && !operator.is_implied;
        let most = if is_first { usize::MAX } else { operator.settings.tree.max_tests };
        let is_wanted = |draft: &TestDraft| {
            let vars = || draft.goals.iter().flat_map(|goal| goal.vars());
            wanted.iter().all(|some| vars().any(|var| some.contains(&var)))
        };
        let shortlist = |it: &mut NodeRefiner<'_, '_>| Shortlist::new(it, most, is_wanted);
        let Shortlist { drafts, met } =
            self.workers.refining(bindings, query, &mut NodeCache::default(), shortlist)?;
        check_room(distinct.drafts.len() + drafts.len())?;
        let passes: usize = drafts.iter().map(|draft| self.passes(&after, draft)).sum();
        distinct.effort += (met + drafts.len()) * OVERHEAD + passes * bindings.examples().len();
        let run = |drafts: &[TestDraft]| {
            let found =
                self.workers.refining(bindings, query, &mut NodeCache::default(), |refiner| {
                    let found =
                        |(at, draft)| self.found(refiner.counter, draft).map_err(|it| (at, it));
                    drafts.iter().enumerate().map(found).collect::<Result<Vec<_>, _>>()
                });
            found.map_err(|(at, fault)| self.workers.blame(&drafts[at], fault))
        };
        for drafts in drafts.chunks(SHORTEST_RUN * RUNS_AT_ONCE) {
            let runs: Vec<_> = drafts.par_chunks(SHORTEST_RUN).map(run).collect();
            let runs: Vec<_> = runs.into_iter().try_collect()?;
            for (draft, found) in drafts.iter().zip(runs.into_iter().flatten()) {
                distinct.add(&after, draft, found);
            }
        }
        let mut closed = Vec::new();
        self.workers.refining(bindings, query, &mut NodeCache::default(), |refiner| {
            drafts.into_iter().filter(|_| rounds > 0).try_for_each(|draft| {
                refiner.close(draft, &mut |_, draft| {
                    closed.push(after.refined(&draft));
                    Ok(())
                })
            })
        })?;
        for longer in closed {
            let (bindings, own) =
                (self.bindings(&longer)?, longer.own_variables(&self.language().target));
            self.add_drafts(Arc::new(longer), &bindings, &[own], rounds - 1, distinct)?;
        }
        Ok(())
    }

    /// Roughly the passes over the examples that a draft takes. To join two of a conjunction's own
    /// variables, one must be carried along its goals to the other.
    fn passes(&self, after: &RefinementChain, draft: &TestDraft) -> usize {
        let own = self.empty.query.next..after.query.next;
        let vars = draft.goals.iter().flat_map(|goal| goal.vars()).filter(|var| own.contains(var));
        if vars.dedup().count() > 1 { (after.goals().count() / GOALS_A_PASS).max(1) } else { 1 }
    }

    fn found(&self, counter: &mut TestCounter<'_>, draft: &TestDraft) -> ProofResult<DraftCovers> {
        let mut each: Vec<(Option<Value>, Vec<u32>)> = match &draft.slot {
            None => vec![(None, counter.cover(&draft.goals)?)],
            Some(ConstantSlot { var, constants }) => {
                match counter.covers(&draft.goals, *var, constants)? {
                    ConstantCovers::Apart(each) => {
                        each.into_iter().map(|it| (Some(it.0), it.1)).collect()
                    }
                    ConstantCovers::Nested { constants, firsts } => {
                        let (bounds, places) = thinned(&constants, &firsts, self.total);
                        return Ok(DraftCovers::Nested(bounds, places));
                    }
                }
            }
        };
        let (settings, all) = (self.workers.operator.settings, counter.bindings.examples().len());
        each.retain(|(_, examples)| (settings.tree.minimal_cases..all).contains(&examples.len()));
        if each.len() > settings.constants {
            each.sort_by_key(|(_, examples)| Reverse(examples.len()));
            each.truncate(settings.constants);
        }
        let compact = |(constant, examples)| (constant, CompactCover::new(examples, self.total));
        Ok(DraftCovers::Apart(each.into_iter().map(compact).collect()))
    }
}

fn keep_best<K: Eq + Hash, V>(best: &mut HashMap<K, (TestOrder, V)>, key: K, new: (TestOrder, V)) {
    if best.get(&key).is_none_or(|old| new.0 < old.0) {
        best.insert(key, new);
    }
}

impl DistinctTests {
    fn add(&mut self, after: &Arc<RefinementChain>, draft: &TestDraft, found: DraftCovers) {
        let (length, number) = (after.goals().count() + draft.goals.len(), self.drafts.len());
        self.drafts.push((after.clone(), draft.clone()));
        match found {
            DraftCovers::Nested(bounds, places) => {
                keep_best(&mut self.nested, places, ((length, number, 0), bounds));
            }
            DraftCovers::Apart(each) => {
                for (at, (constant, cover)) in each.into_iter().enumerate() {
                    keep_best(&mut self.apart, cover, ((length, number, at), constant));
                }
            }
        }
    }

    /// The groups, shortest first.
    fn finish(self) -> Refinements {
        let group = |(length, number, _): TestOrder, constants, tests| {
            let (after, draft) = self.drafts[number].clone();
            ((length, number), TestGroup { after, draft, constants, tests, length })
        };
        let nested = self.nested.into_iter();
        let mut groups: Vec<_> = nested
            .map(|(places, (rank, bounds))| group(rank, bounds, GroupCovers::Nested(places)))
            .collect();
        let apart = self.apart.into_iter().sorted_by_key(|(_, (rank, _))| *rank);
        for (rank, tests) in &apart.chunk_by(|&(_, ((length, number, _), _))| (length, number, 0)) {
            let (covers, constants): (_, Vec<_>) = tests.map(|(cover, it)| (cover, it.1)).unzip();
            let constants = constants.into_iter().flatten().collect();
            groups.push(group(rank, constants, GroupCovers::Apart(covers)));
        }
        groups.sort_by_key(|(rank, _)| *rank);
        let groups = groups.into_iter().map(|(_, group)| group).collect();
        Refinements { groups, effort: self.effort }
    }
}
