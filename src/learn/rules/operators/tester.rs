//! Evaluates any clause, however it came about.
//!
//! The evaluator tests one literal on the examples that the rest of the clause covers. A tester
//! keeps that rest, with its cover, from one clause to the next.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use smallvec::SmallVec;

use super::whole::SldProofCache;
use crate::cover::{BitSet, PartId, PreparedLiteral, ProofResult, SplitBody};
use crate::learn::rules::covers::{LazyCover, LiteralTest, StoredCover};
use crate::learn::rules::evaluator::{CandidateClause, ClauseEvaluator, RetainedClause};
use crate::learn::{Event, FeatureQuota, LazyEvaluator, LiteralId, LiteralInterner};
use crate::task::Sign;
use crate::task::settings::{Evalfn, ProofStrategy};

/// The examples that a search scores clauses on.
pub struct ScoredExamples {
    pub examples: BitSet,
    /// The positives among them.
    pub positives: BitSet,
    pub proofs: SldProofCache,
}

/// A literal of the clause at hand.
#[derive(Clone, Copy)]
struct PrefixLiteral {
    id: LiteralId,
    /// The cover of the clause up to here, and its positives, if they have been needed.
    cover: Option<(StoredCover, usize)>,
}

/// What is known of a clause's cover before it is tested.
#[derive(Clone, Copy, Default)]
pub struct KnownCovers {
    /// The cover of a clause that it specialises.
    pub parent: Option<StoredCover>,
    /// The cover of another, whose last literal is the same.
    pub sibling: Option<(StoredCover, usize)>,
}

pub struct RefinementTester<'t> {
    pub evaluator: ClauseEvaluator<'t>,
    pub pool: &'t LiteralInterner,
    scope: &'t ScoredExamples,
    cancelled: &'t AtomicBool,
    started: Instant,
    quota: FeatureQuota,
    prepared: Vec<Option<PreparedLiteral<'t>>>,
    body: Option<SplitBody<'t>>,
    links: Vec<PrefixLiteral>,
    /// Every example in scope.
    everything: StoredCover,
    lazy: LazyEvaluator,
}

impl<'t> RefinementTester<'t> {
    pub fn new(
        mut evaluator: ClauseEvaluator<'t>,
        pool: &'t LiteralInterner,
        scope: &'t ScoredExamples,
        cancelled: &'t AtomicBool,
    ) -> Self {
        let everything = evaluator.covers.add(&scope.examples, &scope.positives);
        let (quota, prepared, links, lazy) = Default::default();
        let (started, body) = (Instant::now(), None);
        RefinementTester {
            evaluator,
            pool,
            scope,
            cancelled,
            started,
            quota,
            prepared,
            body,
            links,
            everything,
            lazy,
        }
    }

    /// Whether the search must end.
    #[inline]
    pub fn is_done(&mut self) -> bool {
        self.evaluator.is_done()
            || self.quota.is_reached(&self.evaluator.noted, self.evaluator.problem)
    }

    /// Like [`RefinementTester::is_done`], but also looks at the clock and at other threads.
    pub fn is_over(&mut self) -> ProofResult<bool> {
        self.evaluator.coverer.prover().check_interrupt()?;
        let limit = self.evaluator.settings.rules.searchtime;
        let is_late = limit.is_finite() && self.started.elapsed().as_secs_f64() >= limit;
        Ok(self.is_done() || is_late || self.cancelled.load(Relaxed))
    }

    /// Frees every cover that this tester has made or returned, but that of the head.
    pub fn release(&mut self) {
        self.links.truncate(1);
        let kept = self.links.first().and_then(|head| head.cover);
        self.evaluator.covers.forget_after(kept.map_or(self.everything, |(built, _)| built));
        self.body.iter_mut().for_each(|body| body.truncate(0));
    }

    /// Counts a clause as a node, and evaluates it.
    pub fn evaluate(
        &mut self,
        clause: &[LiteralId],
        hints: KnownCovers,
    ) -> ProofResult<Option<RetainedClause>> {
        let (pool, split) = (self.pool, (clause.len() - 1).max(1));
        let (prefix, last) = (&clause[..split], clause.get(split).copied());
        let whole = self.whole_cover(clause, hints.parent)?;
        let (own, positives) = match whole {
            Some(cover) => self.enter(prefix, false).map(|_| self.counted(cover))?,
            None => self.cover(prefix)?,
        };
        let (other, most) = hints.sibling.filter(|_| whole.is_none()).unwrap_or((own, positives));
        if let Some(last) = last {
            self.prepare(last);
            self.know_head();
        }
        let candidate = CandidateClause {
            body: self.body.as_ref().expect("a clause has been entered"),
            next: last.and_then(|last| self.prepared[last as usize].as_ref()),
            extension: PartId::UNSOUGHT,
            length: pool.length(clause),
            inherits: [own, other],
            most_positives: positives.min(most),
            inherits_all: whole.is_some() || last.is_none(),
            is_complete: pool.feeds(clause, clause[0]),
        };
        // The evaluator keeps a clause that inherits no positives, but this one has lost them itself.
        let is_spent = whole.is_some() && positives == 0 && self.evaluator.floor.is_none();
        Ok(self.evaluator.evaluate(&candidate)?.filter(|_| !is_spent))
    }

    /// Makes a clause the one at hand, given its cover.
    pub fn resume(&mut self, clause: &[LiteralId], cover: (StoredCover, usize)) -> ProofResult<()> {
        self.enter(clause, false)?;
        self.links[clause.len() - 1].cover = Some(cover);
        Ok(())
    }

    /// What a literal becomes at the end of a clause: itself, unless it is evaluated lazily.
    #[inline]
    pub fn versions(
        &mut self,
        clause: &[LiteralId],
        next: LiteralId,
    ) -> ProofResult<SmallVec<[LiteralId; 2]>> {
        if !self.pool[next].awaits {
            return Ok(smallvec::smallvec![next]);
        }
        let name = self.pool[next].literal.template.predicate.name;
        self.evaluator.tell(Event::Note("lazy evaluation", Some(&name)));
        let (built, _) = self.cover(clause)?;
        let examples = self.evaluator.covers.examples(built);
        let (problem, coverer) = (self.evaluator.problem, &mut *self.evaluator.coverer);
        let versions = self.lazy.evaluate(problem, coverer, self.pool, clause, next, examples)?;
        self.evaluator.tell(Event::Note("completed", None));
        Ok(versions)
    }

    /// The cover of a clause, and the number of its positives.
    #[inline]
    fn cover(&mut self, clause: &[LiteralId]) -> ProofResult<(StoredCover, usize)> {
        self.enter(clause, true)?;
        Ok(self.links[clause.len() - 1].cover.expect("it has just been found"))
    }

    /// Makes the body and the links those of a clause.
    #[inline]
    fn enter(&mut self, clause: &[LiteralId], needs_cover: bool) -> ProofResult<()> {
        let same = |(link, id): &(&PrefixLiteral, &LiteralId)| link.id == **id;
        let mut common = self.links.iter().zip(clause).take_while(same).count();
        let is_same = common == clause.len() && common == self.links.len();
        while needs_cover && common > 0 && self.links[common - 1].cover.is_none() {
            common -= 1;
        }
        if is_same && common == clause.len() {
            return Ok(());
        }
        self.links.truncate(common);
        self.rebuild(clause, needs_cover)
    }

    fn rebuild(&mut self, clause: &[LiteralId], needs_cover: bool) -> ProofResult<()> {
        clause[1..].iter().for_each(|&id| self.prepare(id));
        if self.links.is_empty() {
            let body = self.evaluator.coverer.body(&self.pool[clause[0]].literal);
            let mut examples = self.scope.examples.clone();
            if !self.evaluator.ignores_examples {
                examples.intersect(&self.evaluator.coverer.head_cover(&body)?);
            }
            let built = self.evaluator.covers.add(&examples, &self.scope.positives);
            let cover = Some(self.counted(built));
            self.links.push(PrefixLiteral { id: clause[0], cover });
            self.body = Some(body);
        }
        let (body, evaluator) =
            (self.body.as_mut().expect("the head has a body"), &mut self.evaluator);
        body.truncate(self.links.len() - 1);
        for &id in &clause[self.links.len()..] {
            let next = self.prepared[id as usize].as_ref().expect("it has just been prepared");
            let extension = evaluator.coverer.extend(body, next);
            let mut cover = self.links.last().and_then(|link| link.cover).filter(|_| needs_cover);
            if let Some((before, _)) = cover.filter(|_| !evaluator.ignores_examples) {
                let mut test = |sign| {
                    let test = LiteralTest { body, next, extension };
                    evaluator.covers.test([before; 2], test, sign, usize::MAX, evaluator.coverer)
                };
                let (positives, _) = (test(Sign::Positive)?, test(Sign::Negative)?);
                cover = Some((evaluator.covers.keep_tested(), positives));
            }
            self.links.push(PrefixLiteral { id, cover });
            evaluator.coverer.push(body, next, extension);
        }
        Ok(())
    }

    #[inline]
    fn prepare(&mut self, id: LiteralId) {
        if self.prepared.len() <= id as usize {
            self.prepared.resize_with(id as usize + 1, || None);
        }
        let literal = &self.pool[id].literal;
        self.prepared[id as usize].get_or_insert_with(|| self.evaluator.coverer.prepare(literal));
    }

    /// Tells the scorer what the head covers, for the scores that are relative to that.
    #[inline]
    fn know_head(&mut self) {
        let settings = self.evaluator.settings;
        if settings.rules.minposfrac > 0.0 || settings.rules.evalfn == Evalfn::Wracc {
            let head = self.links[0].cover.filter(|_| !self.is_indirect());
            let (built, positives) = head.unwrap_or_else(|| self.counted(self.everything));
            self.evaluator.scorer.head =
                Some((positives, self.count(built.into(), Sign::Negative)));
        }
    }

    pub fn count(&self, cover: LazyCover, sign: Sign) -> usize {
        self.evaluator.covers.count(cover, sign, usize::MAX, self.evaluator.coverer)
    }

    fn counted(&self, built: StoredCover) -> (StoredCover, usize) {
        (built, self.count(built.into(), Sign::Positive))
    }

    /// Whether a clause can cover an example that its head does not match.
    fn is_indirect(&self) -> bool {
        self.evaluator.settings.rules.proof_strategy != ProofStrategy::Restricted
    }

    /// Whether a clause is taken to cover what its parent does, because it breaks a constraint.
    pub fn skips_proof(&mut self, clause: &[LiteralId]) -> ProofResult<bool> {
        let ClauseEvaluator { settings, hooks, coverer, .. } = &mut self.evaluator;
        Ok(settings.rules.lazy_on_contradiction
            && hooks.breaks_constraint(coverer.prover(), &self.pool.literals(clause))?)
    }

    /// The cover of a clause that is not to be tested a literal at a time.
    #[inline]
    fn whole_cover(
        &mut self,
        clause: &[LiteralId],
        parent: Option<StoredCover>,
    ) -> ProofResult<Option<StoredCover>> {
        let parent = parent.unwrap_or(self.everything);
        if self.skips_proof(clause)? {
            return Ok(Some(parent));
        }
        if !self.is_indirect() && !clause.iter().any(|&id| self.pool[id].is_impure) {
            return Ok(None);
        }
        let ClauseEvaluator { settings, hooks, coverer, .. } = &mut self.evaluator;
        // The evaluator will discard it, and `prune/1` may be there to keep it from being proved.
        if hooks.prunes && hooks.is_pruned(coverer.prover(), &self.pool.literals(clause))? {
            return Ok(Some(parent));
        }
        let length = self.pool.length(clause);
        let most =
            if length >= settings.rules.clauselength { settings.rules.noise } else { usize::MAX };
        let (clause, proofs) = (self.pool.clause(clause), &self.scope.proofs);
        let (mut negatives, mut covered) = (
            self.evaluator.covers.examples(parent),
            BitSet::empty(self.evaluator.problem.examples),
        );
        let positives = self.evaluator.covers.positives(parent).to_owned();
        let hits =
            proofs.add_cover(&mut self.evaluator, &clause, &positives, usize::MAX, &mut covered)?;
        if self.evaluator.floor.is_some() || !self.evaluator.is_hopeless(hits, length) {
            negatives.subtract(&positives);
            proofs.add_cover(&mut self.evaluator, &clause, &negatives, most, &mut covered)?;
        }
        Ok(Some(self.evaluator.covers.add(&covered, &self.scope.positives)))
    }
}
