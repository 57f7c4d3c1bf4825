//! Puts any clause before the judge, however it came about.
//!
//! The judge tests one literal on the examples that the rest of the clause covers. A trial keeps
//! that rest, with its cover, from one clause to the next.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use smallvec::SmallVec;

use super::whole::Proofs;
use crate::cover::{Body, Extension, Fault, Prepared, bits};
use crate::learn::rules::covers::{Built, Cover, Test};
use crate::learn::rules::judge::{Candidate, Judge, Retained};
use crate::learn::{Event, Id, Lazy, Pool, Quota};
use crate::task::Sign;
use crate::task::settings::{Evalfn, ProofStrategy};

/// The examples that a search scores clauses on.
pub struct Scope {
    pub examples: Vec<u64>,
    /// The positives among them.
    pub positives: Vec<u64>,
    pub proofs: Proofs,
}

/// A literal of the clause at hand.
#[derive(Clone, Copy)]
struct Link {
    id: Id,
    /// The cover of the clause up to here, and its positives, if they have been needed.
    cover: Option<(Built, usize)>,
}

/// What is known of a clause's cover before it is tested.
#[derive(Clone, Copy, Default)]
pub struct Hints {
    /// The cover of a clause that it specialises.
    pub parent: Option<Built>,
    /// The cover of another, whose last literal is the same.
    pub sibling: Option<(Built, usize)>,
}

pub struct Trial<'t, 'p, 'j, 'w> {
    pub judge: &'t mut Judge<'j, 'w>,
    pub pool: &'p Pool,
    scope: &'t Scope,
    cancelled: &'t AtomicBool,
    started: Instant,
    quota: Quota,
    prepared: Vec<Option<Prepared<'p>>>,
    body: Option<Body<'p>>,
    links: Vec<Link>,
    /// Every example in scope.
    everything: Built,
    lazy: Lazy,
}

impl<'t, 'p, 'j, 'w> Trial<'t, 'p, 'j, 'w> {
    pub fn new(
        judge: &'t mut Judge<'j, 'w>,
        pool: &'p Pool,
        scope: &'t Scope,
        cancelled: &'t AtomicBool,
    ) -> Self {
        let everything = judge.covers.add(&scope.examples, &scope.positives);
        let (quota, prepared, links, lazy) = Default::default();
        let (started, body) = (Instant::now(), None);
        Trial {
            judge,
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
        self.judge.is_done() || self.quota.is_reached(&self.judge.noted, self.judge.problem)
    }

    /// Like [`Trial::is_done`], but also looks at the clock and at other threads.
    pub fn is_over(&mut self) -> Result<bool, Box<Fault>> {
        self.judge.coverer.prover().check_interrupt()?;
        let limit = self.judge.settings.searchtime;
        let is_late = limit.is_finite() && self.started.elapsed().as_secs_f64() >= limit;
        Ok(self.is_done() || is_late || self.cancelled.load(Relaxed))
    }

    /// Frees every cover that this trial has made or returned, but that of the head.
    pub fn release(&mut self) {
        self.links.truncate(1);
        let kept = self.links.first().and_then(|head| head.cover);
        self.judge.covers.forget_after(kept.map_or(self.everything, |(built, _)| built));
        self.body.iter_mut().for_each(|body| body.truncate(0));
    }

    /// Counts a clause as a node, and judges it.
    pub fn judge(&mut self, draft: &[Id], hints: Hints) -> Result<Option<Retained>, Box<Fault>> {
        let (pool, split) = (self.pool, (draft.len() - 1).max(1));
        let (prefix, last) = (&draft[..split], draft.get(split).copied());
        let whole = self.whole_cover(draft, hints.parent)?;
        let (own, positives) = match whole {
            Some(cover) => self.enter(prefix, false).map(|_| self.counted(cover))?,
            None => self.cover(prefix)?,
        };
        let (other, most) = hints.sibling.filter(|_| whole.is_none()).unwrap_or((own, positives));
        if let Some(last) = last {
            self.prepare(last);
            self.know_head();
        }
        let candidate = Candidate {
            body: self.body.as_ref().expect("a clause has been entered"),
            next: last.and_then(|last| self.prepared[last as usize].as_ref()),
            extension: Extension::UNSOUGHT,
            length: pool.length(draft),
            inherits: [own, other],
            most_positives: positives.min(most),
            inherits_all: whole.is_some() || last.is_none(),
            is_complete: pool.feeds(draft, draft[0]),
        };
        // The judge keeps a clause that inherits no positives, but this one has lost them itself.
        let is_spent = whole.is_some() && positives == 0 && self.judge.floor.is_none();
        Ok(self.judge.judge(&candidate)?.filter(|_| !is_spent))
    }

    /// Makes a clause the one at hand, given its cover.
    pub fn resume(&mut self, draft: &[Id], cover: (Built, usize)) -> Result<(), Box<Fault>> {
        self.enter(draft, false)?;
        self.links[draft.len() - 1].cover = Some(cover);
        Ok(())
    }

    /// What a step becomes at the end of a clause: itself, unless it is evaluated lazily.
    #[inline]
    pub fn versions(&mut self, draft: &[Id], next: Id) -> Result<SmallVec<[Id; 2]>, Box<Fault>> {
        if !self.pool[next].awaits {
            return Ok(smallvec::smallvec![next]);
        }
        let name = self.pool[next].literal.template.predicate.name;
        self.judge.tell(Event::Note("lazy evaluation", Some(&name)));
        let (built, _) = self.cover(draft)?;
        let examples = self.judge.covers.examples(built);
        let (problem, coverer) = (self.judge.problem, &mut *self.judge.coverer);
        let versions = self.lazy.evaluate(problem, coverer, self.pool, draft, next, examples)?;
        self.judge.tell(Event::Note("completed", None));
        Ok(versions)
    }

    /// The cover of a clause, and the number of its positives.
    #[inline]
    fn cover(&mut self, draft: &[Id]) -> Result<(Built, usize), Box<Fault>> {
        self.enter(draft, true)?;
        Ok(self.links[draft.len() - 1].cover.expect("it has just been found"))
    }

    /// Makes the body and the links those of a clause.
    #[inline]
    fn enter(&mut self, draft: &[Id], needs_cover: bool) -> Result<(), Box<Fault>> {
        let same = |(link, id): &(&Link, &Id)| link.id == **id;
        let mut common = self.links.iter().zip(draft).take_while(same).count();
        let is_same = common == draft.len() && common == self.links.len();
        while needs_cover && common > 0 && self.links[common - 1].cover.is_none() {
            common -= 1;
        }
        if is_same && common == draft.len() {
            return Ok(());
        }
        self.links.truncate(common);
        self.rebuild(draft, needs_cover)
    }

    fn rebuild(&mut self, draft: &[Id], needs_cover: bool) -> Result<(), Box<Fault>> {
        draft[1..].iter().for_each(|&id| self.prepare(id));
        if self.links.is_empty() {
            let body = self.judge.coverer.body(&self.pool[draft[0]].literal);
            let mut examples = self.scope.examples.clone();
            if !self.judge.ignores_examples {
                bits::intersect(&mut examples, &self.judge.coverer.head_cover(&body)?);
            }
            let built = self.judge.covers.add(&examples, &self.scope.positives);
            let cover = Some(self.counted(built));
            self.links.push(Link { id: draft[0], cover });
            self.body = Some(body);
        }
        let (body, judge) = (self.body.as_mut().expect("the head has a body"), &mut *self.judge);
        body.truncate(self.links.len() - 1);
        for &id in &draft[self.links.len()..] {
            let next = self.prepared[id as usize].as_ref().expect("it has just been prepared");
            let extension = judge.coverer.extend(body, next);
            let mut cover = self.links.last().and_then(|link| link.cover).filter(|_| needs_cover);
            if let Some((before, _)) = cover.filter(|_| !judge.ignores_examples) {
                let mut test = |sign| {
                    let test = Test { body, next, extension };
                    judge.covers.test([before; 2], test, sign, usize::MAX, judge.coverer)
                };
                let (positives, _) = (test(Sign::Positive)?, test(Sign::Negative)?);
                cover = Some((judge.covers.keep_tested(), positives));
            }
            self.links.push(Link { id, cover });
            judge.coverer.push(body, next, extension);
        }
        Ok(())
    }

    #[inline]
    fn prepare(&mut self, id: Id) {
        if self.prepared.len() <= id as usize {
            self.prepared.resize_with(id as usize + 1, || None);
        }
        let literal = &self.pool[id].literal;
        self.prepared[id as usize].get_or_insert_with(|| self.judge.coverer.prepare(literal));
    }

    /// Tells the scorer what the head covers, for the scores that are relative to that.
    #[inline]
    fn know_head(&mut self) {
        let settings = self.judge.settings;
        if settings.minposfrac > 0.0 || settings.evalfn == Evalfn::Wracc {
            let head = self.links[0].cover.filter(|_| !self.is_indirect());
            let (built, positives) = head.unwrap_or_else(|| self.counted(self.everything));
            self.judge.scorer.head = Some((positives, self.count(built.into(), Sign::Negative)));
        }
    }

    pub fn count(&self, cover: Cover, sign: Sign) -> usize {
        self.judge.covers.count(cover, sign, usize::MAX, self.judge.coverer)
    }

    fn counted(&self, built: Built) -> (Built, usize) {
        (built, self.count(built.into(), Sign::Positive))
    }

    /// Whether a clause can cover an example that its head does not match.
    fn is_indirect(&self) -> bool {
        self.judge.settings.proof_strategy != ProofStrategy::Restricted
    }

    /// Whether a clause is taken to cover what its parent does, because it breaks a constraint.
    pub fn is_excused(&mut self, draft: &[Id]) -> Result<bool, Box<Fault>> {
        let Judge { settings, hooks, coverer, .. } = &mut *self.judge;
        Ok(settings.lazy_on_contradiction
            && hooks.breaks_constraint(coverer.prover(), &self.pool.literals(draft))?)
    }

    /// The cover of a clause that is not to be tested a literal at a time.
    #[inline]
    fn whole_cover(
        &mut self,
        draft: &[Id],
        parent: Option<Built>,
    ) -> Result<Option<Built>, Box<Fault>> {
        let parent = parent.unwrap_or(self.everything);
        if self.is_excused(draft)? {
            return Ok(Some(parent));
        }
        if !self.is_indirect() && !draft.iter().any(|&id| self.pool[id].is_impure) {
            return Ok(None);
        }
        let Judge { settings, hooks, coverer, .. } = &mut *self.judge;
        // The judge will discard it, and `prune/1` may be there to keep it from being proved.
        if hooks.prunes && hooks.is_pruned(coverer.prover(), &self.pool.literals(draft))? {
            return Ok(Some(parent));
        }
        let length = self.pool.length(draft);
        let most = if length >= settings.clauselength { settings.noise } else { usize::MAX };
        let (clause, proofs) = (self.pool.clause(draft), &self.scope.proofs);
        let (mut negatives, mut covered) =
            (self.judge.covers.examples(parent), bits::empty(self.judge.problem.examples));
        let positives = self.judge.covers.positives(parent).to_vec();
        let hits = proofs.add_cover(self.judge, &clause, &positives, usize::MAX, &mut covered)?;
        if self.judge.floor.is_some() || !self.judge.is_hopeless(hits, length) {
            bits::subtract(&mut negatives, &positives);
            proofs.add_cover(self.judge, &clause, &negatives, most, &mut covered)?;
        }
        Ok(Some(self.judge.covers.add(&covered, &self.scope.positives)))
    }
}
