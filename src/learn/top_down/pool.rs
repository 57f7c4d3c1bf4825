//! Shares work among threads, with results that do not depend on their number.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::Builder;

use super::refiner::is_enough;
use super::vocabulary::Vocabulary;
use super::{ActiveExamples, ClauseDraft, ClauseStats, ExtraStats, Refiner};
use crate::cover::ProofResult;

/// A thread takes this many of the items left at most, since neighbours share bindings.
const MOST_AT_ONCE: usize = 16;
/// A search leaves all but one part in so many of the work to those for later clauses.
const SEARCH_SHARE: usize = 5;
/// The refinements of one draft may take one part in so many.
const DRAFT_SHARE: usize = 40;

/// A draft that has been tallied.
#[derive(Clone)]
pub struct ScoredClause {
    /// The body.
    pub draft: ClauseDraft,
    /// How it does.
    pub tally: ClauseStats,
    /// The same for its variants.
    pub key: u64,
    /// Whether it may join the theory.
    pub is_acceptable: bool,
}

impl ScoredClause {
    /// Judges a draft by its tally. `None` if the task prunes it.
    pub fn new(
        refiner: &mut Refiner<'_>,
        scope: &ActiveExamples,
        draft: ClauseDraft,
        tally: ClauseStats,
    ) -> ProofResult<Option<Self>> {
        if refiner.is_pruned(scope, &draft)? {
            return Ok(None);
        }
        let (key, is_acceptable) =
            (draft.key(refiner.vocabulary), refiner.accepts(scope, &draft, &tally)?);
        Ok(Some(Self { draft, tally, key, is_acceptable }))
    }
}

/// The acceptable clause with the most coverage so far, and the shortest of those.
#[derive(Default)]
pub struct BestClause(pub Option<ScoredClause>);

impl BestClause {
    /// Keeps a candidate if it is better.
    pub fn offer(&mut self, candidate: &ScoredClause) {
        let merit = |candidate: &ScoredClause| {
            (candidate.tally.coverage(), Reverse(candidate.draft.goals.len()))
        };
        if candidate.is_acceptable
            && self.0.as_ref().is_none_or(|best| merit(candidate) > merit(best))
        {
            self.0 = Some(candidate.clone());
        }
    }

    /// The coverage to beat. A clause that is wrong as often as right is of no use.
    pub fn coverage(&self) -> isize {
        self.0.as_ref().map_or(0, |best| best.tally.coverage())
    }

    /// Whether some specialisation of a clause could be better.
    pub fn may_lose_to(&self, tally: &ClauseStats, minpos: usize) -> bool {
        tally.negatives > 0
            && tally.positives >= minpos
            && tally.positives as isize > self.coverage()
    }
}

/// The refinements of one draft.
pub struct Expansion {
    /// The draft's own examples and models.
    pub own: ClauseStats,
    /// How many it has.
    pub offered: usize,
    /// Those that were wanted.
    pub children: Vec<ScoredClause>,
}

/// A refiner for each thread, and the work that they may do.
pub struct RefinerPool<'v> {
    pub(super) refiners: Vec<Refiner<'v>>,
    budget: usize,
    /// The work after which the search at hand makes do with the clause that it has.
    enough: usize,
    /// Whether a search has ended for lack of work.
    has_run_out: bool,
}

impl<'v> RefinerPool<'v> {
    pub(super) fn new(mut refiners: Vec<Refiner<'v>>, budget: usize) -> Self {
        refiners.iter_mut().for_each(|refiner| refiner.work_a_draft = budget / DRAFT_SHARE);
        RefinerPool { refiners, budget, enough: budget, has_run_out: false }
    }

    /// Whether a search has ended, or passed over refinements, for lack of work.
    pub(super) fn has_run_out(&self) -> bool {
        self.has_run_out || self.refiners.iter().any(|refiner| refiner.has_run_out)
    }

    /// Gives the next search its share of the work that is left.
    pub(super) fn begin_search(&mut self) {
        self.enough = self.work() + self.budget.saturating_sub(self.work()) / SEARCH_SHARE;
    }

    /// Lets the search at hand go on, whatever it finds, until twice the budget is spent.
    pub fn prolong_search(&mut self) {
        self.enough = self.budget.saturating_mul(2);
    }

    /// Whether the search must end. One that has no clause yet may use all the work that is left.
    pub fn is_spent(&mut self, best: &BestClause) -> bool {
        let (work, has_clause) = (self.work(), best.0.is_some());
        let is_spent = work > self.enough && (has_clause || work > self.budget);
        self.has_run_out |= is_spent;
        is_spent
    }

    /// The literals.
    pub fn vocabulary(&self) -> &'v Vocabulary<'v> {
        self.refiners[0].vocabulary
    }

    /// Roughly the nanoseconds that refining has taken, counted without a clock.
    pub fn work(&self) -> usize {
        self.refiners.iter().map(|refiner| refiner.work).sum()
    }

    /// The refiner of the calling thread.
    pub fn refiner(&mut self) -> &mut Refiner<'v> {
        &mut self.refiners[0]
    }

    /// The result of `work` on each item, or the fault of the first that has one.
    pub fn map<T: Sync, R: Send>(
        &mut self,
        items: &[T],
        work: impl Fn(&mut Refiner<'v>, &T) -> ProofResult<R> + Sync,
    ) -> ProofResult<Vec<R>> {
        let size = (items.len() / (4 * self.refiners.len())).clamp(1, MOST_AT_ONCE);
        let (chunks, next) = (Vec::from_iter(items.chunks(size)), AtomicUsize::new(0));
        let run = |refiner: &mut Refiner<'v>| {
            let mut done = Vec::new();
            loop {
                let at = next.fetch_add(1, Relaxed);
                let Some(chunk) = chunks.get(at) else { return done };
                let results: ProofResult<Vec<R>> =
                    chunk.iter().map(|item| work(refiner, item)).collect();
                if results.is_err() {
                    next.store(chunks.len(), Relaxed);
                }
                done.push((at, results));
            }
        };
        let (first, others) = self.refiners.split_first_mut().expect("there is a thread");
        let mut done = std::thread::scope(|scope| {
            let others = others.iter_mut().take(chunks.len().saturating_sub(1));
            // If the system has no more threads to give, those that it gave do the work.
            let spawn = |refiner| Builder::new().spawn_scoped(scope, move || run(refiner)).ok();
            let threads: Vec<_> = others.map_while(spawn).collect();
            let mut done = run(first);
            done.extend(
                threads.into_iter().flat_map(|thread| thread.join().expect("no thread panics")),
            );
            done
        });
        done.sort_by_key(|(at, _)| *at);
        let results: Vec<Vec<R>> =
            done.into_iter().map(|(_, results)| results).collect::<ProofResult<_>>()?;
        Ok(results.into_iter().flatten().collect())
    }

    /// Refines drafts. Keeps the children whose tallies are wanted or could beat `best`, unless
    /// their last literal changes nothing. `is_wanted` can also ask for a child's repeats.
    pub fn expand(
        &mut self,
        scope: &ActiveExamples,
        drafts: &[ClauseDraft],
        measure: ExtraStats,
        best: &BestClause,
        is_wanted: impl Fn(&ClauseStats, &dyn Fn() -> usize) -> bool + Sync,
    ) -> ProofResult<Vec<Expansion>> {
        let (vocabulary, to_beat) = (self.vocabulary(), best.coverage());
        self.map(drafts, |refiner, draft| {
            let (mut wanted, rates) = (Vec::new(), refiner.rates.clone());
            let (own_chance, own_repeats) = (rates.chance(draft), draft.repeats(vocabulary));
            let (own, offered) = refiner.refine(scope, draft, measure, |shape, slots, tally| {
                let chance = Some(own_chance * rates.of(shape));
                let chance = chance.filter(|it| tally.is_listed && it.is_finite());
                let tally = &ClauseStats { chance, ..*tally };
                let may_win = is_enough(vocabulary, scope, tally) && tally.coverage() > to_beat;
                let repeats = || own_repeats + draft.repeats_added(vocabulary, shape, slots);
                if (may_win || is_wanted(tally, &repeats))
                    && draft.may_add(vocabulary, shape, slots)
                {
                    wanted.push((draft.with(vocabulary, shape, slots), *tally));
                }
            })?;
            let mut children = Vec::new();
            for (child, tally) in wanted {
                if !(tally.is_listed
                    && tally.models == own.models
                    && child.ends_with_nothing_new(vocabulary))
                {
                    children.extend(ScoredClause::new(refiner, scope, child, tally)?);
                }
            }
            Ok(Expansion { own, offered, children })
        })
    }
}
