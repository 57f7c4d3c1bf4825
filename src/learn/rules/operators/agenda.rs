//! Branch and bound over the clauses that a refinement operator offers.

use super::trial::{Hints, Trial};
use crate::cover::{Clause, Fault};
use crate::learn::rules::covers::{Built, Cover};
use crate::learn::rules::judge::Retained;
use crate::learn::rules::open_list::OpenList;
use crate::learn::{Draft, Event, Id, Score, hooks};
use crate::task::Sign;
use crate::task::settings::{Evalfn, ProofStrategy, Refine, Search};

/// A retained clause.
pub struct Node {
    pub draft: Draft,
    positives: usize,
    cover: Cover,
    /// Whether the cover is what proving the clause gives.
    is_proved: bool,
    /// The node after the last one of its batch.
    pub batch_end: usize,
}

/// Where a clause came from.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    /// A node that it specialises.
    pub parent: Option<usize>,
    /// Another, whose last literal is the same.
    pub sibling: Option<usize>,
    /// The literals that it still needs, at least.
    pub distance: usize,
}

pub struct Agenda<'a, 't, 'p, 'j, 'w> {
    pub trial: &'a mut Trial<'t, 'p, 'j, 'w>,
    pub nodes: Vec<Node>,
    open: OpenList,
}

impl<'a, 't, 'p, 'j, 'w> Agenda<'a, 't, 'p, 'j, 'w> {
    pub fn new(trial: &'a mut Trial<'t, 'p, 'j, 'w>) -> Self {
        Agenda { open: OpenList::new(trial.judge.settings.search), trial, nodes: Vec::new() }
    }

    /// Calls `expand` for the start, with no node, and then for each node in its turn.
    pub fn run(
        mut self,
        mut expand: impl FnMut(&mut Self, Option<usize>) -> Result<(), Box<Fault>>,
    ) -> Result<(), Box<Fault>> {
        let (settings, pool, mut node) = (self.trial.judge.settings, self.trial.pool, None);
        loop {
            let (first, best) = (self.nodes.len(), self.trial.judge.best);
            expand(&mut self, node)?;
            let Agenda { trial, nodes, open } = &mut self;
            let batch_end = nodes.len();
            nodes[first..].iter_mut().for_each(|node| node.batch_end = batch_end);
            open.truncate(settings.openlist);
            let (judge, specialises) = (&trial.judge, settings.refine != Refine::User);
            if judge.best != best && specialises {
                let is_outdone =
                    |node: &Node| judge.is_outdone(node.positives, pool.length(&node.draft));
                open.retain(|node| !is_outdone(&nodes[node as usize]));
            }
            node = open.pop().map(|node| node as usize);
            if node.is_none() || trial.is_over()? {
                return Ok(());
            }
        }
    }

    /// Makes a node's clause the one at hand, so that its cover need not be found again.
    pub fn resume(&mut self, node: usize) -> Result<(), Box<Fault>> {
        if self.nodes[node].is_proved {
            let cover = self.cover(node);
            self.trial.resume(&self.nodes[node].draft, cover)?;
        }
        Ok(())
    }

    /// Judges a clause, unless it is skipped uncounted. Says whether it became a node.
    pub fn offer(&mut self, draft: &[Id], origin: Origin) -> Result<bool, Box<Fault>> {
        let (settings, pool) = (self.trial.judge.settings, self.trial.pool);
        let length = pool.length(draft);
        if self.trial.is_done()
            || length + origin.distance > settings.clauselength
            || draft.len() > Clause::MOST_LITERALS
            || settings.check_redundant
                && hooks::is_redundant(
                    self.trial.judge.coverer.prover(),
                    &pool.literals(draft),
                    false,
                )?
        {
            return Ok(false);
        }
        if settings.refinement() != Refine::Bottom {
            self.trial.judge.tell(Event::Note("new refinement", None));
        }
        let hints = Hints {
            parent: origin.parent.map(|node| self.cover(node).0),
            sibling: origin.sibling.map(|node| self.cover(node)),
        };
        let Some(retained) = self.trial.judge(draft, hints)? else { return Ok(false) };
        let (positives, judge) = (retained.positives, &self.trial.judge);
        if origin.distance > 0
            && !settings.explore
            && judge.scorer.bound(positives, length + origin.distance) <= judge.best.score
        {
            return Ok(false);
        }
        self.open.push(self.nodes.len() as u32, self.priority(&retained, length), length);
        let is_proved = settings.proof_strategy == ProofStrategy::Restricted
            && !self.trial.is_excused(draft)?;
        let (draft, cover) = (Draft::from_slice(draft), retained.cover);
        self.nodes.push(Node { draft, positives, cover, is_proved, batch_end: 0 });
        Ok(true)
    }

    /// The score that orders the open list. Under `lazy_negs`, too many negatives are one too many.
    fn priority(&self, retained: &Retained, length: usize) -> Score {
        let (judge, positives) = (&self.trial.judge, retained.positives);
        let (settings, best) = (judge.settings, judge.best);
        if !settings.lazy_negs || settings.evalfn == Evalfn::User {
            return retained.score;
        }
        let allowed = match (settings.search, settings.evalfn) {
            (Search::BreadthFirst, Evalfn::Coverage) if positives == best.positives => {
                best.negatives
            }
            _ if settings.minacc > 0.0 => {
                let accurate = positives as f64 * (1.0 - settings.minacc) / settings.minacc;
                settings.noise.min(accurate.round() as usize)
            }
            _ => settings.noise,
        };
        let negatives = self.trial.count(retained.cover, Sign::Negative);
        judge.scorer.score(positives, negatives.min(allowed.saturating_add(1)), length)
    }

    #[inline]
    fn cover(&mut self, node: usize) -> (Built, usize) {
        let (node, judge) = (&mut self.nodes[node], &mut *self.trial.judge);
        let built = judge.covers.build(node.cover, judge.coverer);
        node.cover = built.into();
        (built, node.positives)
    }
}
