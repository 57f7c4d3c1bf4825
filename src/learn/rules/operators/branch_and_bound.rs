//! Branch and bound over the clauses that a refinement operator offers.

use super::tester::{KnownCovers, RefinementTester};
use crate::cover::{Clause, ProofResult};
use crate::learn::rules::covers::{LazyCover, StoredCover};
use crate::learn::rules::evaluator::RetainedClause;
use crate::learn::rules::open_list::OpenList;
use crate::learn::{ClauseScore, Event, LiteralId, PooledClause, hooks};
use crate::task::Sign;
use crate::task::settings::{Evalfn, ProofStrategy, Refine, Search};

/// A retained clause.
pub struct RefinementNode {
    pub clause: PooledClause,
    positives: usize,
    cover: LazyCover,
    /// Whether the cover is what proving the clause gives.
    is_proved: bool,
    /// The node after the last one of its batch.
    pub batch_end: usize,
}

/// Where a clause came from.
#[derive(Clone, Copy, Default)]
pub struct ClauseOrigin {
    /// A node that it specialises.
    pub parent: Option<usize>,
    /// Another, whose last literal is the same.
    pub sibling: Option<usize>,
    /// The literals that it still needs, at least.
    pub distance: usize,
}

pub struct BranchAndBound<'a, 't> {
    pub tester: &'a mut RefinementTester<'t>,
    pub nodes: Vec<RefinementNode>,
    open: OpenList,
}

impl<'a, 't> BranchAndBound<'a, 't> {
    pub fn new(tester: &'a mut RefinementTester<'t>) -> Self {
        let open = OpenList::new(tester.evaluator.settings.rules.search);
        BranchAndBound { tester, nodes: Vec::new(), open }
    }

    /// Calls `expand` for the start, with no node, and then for each node in its turn.
    pub fn run(
        mut self,
        mut expand: impl FnMut(&mut Self, Option<usize>) -> ProofResult<()>,
    ) -> ProofResult<()> {
        let (settings, pool, mut node) = (self.tester.evaluator.settings, self.tester.pool, None);
        loop {
            let (first, best) = (self.nodes.len(), self.tester.evaluator.best);
            expand(&mut self, node)?;
            let BranchAndBound { tester, nodes, open } = &mut self;
            let batch_end = nodes.len();
            nodes[first..].iter_mut().for_each(|node| node.batch_end = batch_end);
            open.truncate(settings.rules.openlist);
            let (evaluator, specialises) =
                (&tester.evaluator, settings.rules.refine != Refine::User);
            if evaluator.best != best && specialises {
                let is_outdone = |node: &RefinementNode| {
                    evaluator.is_outdone(node.positives, pool.length(&node.clause))
                };
                open.retain(|node| !is_outdone(&nodes[node as usize]));
            }
            node = open.pop().map(|node| node as usize);
            if node.is_none() || tester.is_over()? {
                return Ok(());
            }
        }
    }

    /// Makes a node's clause the one at hand, so that its cover need not be found again.
    pub fn resume(&mut self, node: usize) -> ProofResult<()> {
        if self.nodes[node].is_proved {
            let cover = self.cover(node);
            self.tester.resume(&self.nodes[node].clause, cover)?;
        }
        Ok(())
    }

    /// Evaluates a clause, unless it is skipped uncounted. Says whether it became a node.
    pub fn offer(&mut self, clause: &[LiteralId], origin: ClauseOrigin) -> ProofResult<bool> {
        let (settings, pool) = (self.tester.evaluator.settings, self.tester.pool);
        let length = pool.length(clause);
        if self.tester.is_done()
            || length + origin.distance > settings.rules.clauselength
            || clause.len() > Clause::MOST_LITERALS
        {
            return Ok(false);
        }
        let prover = self.tester.evaluator.coverer.prover();
        if settings.rules.check_redundant
            && hooks::is_redundant(prover, &pool.literals(clause), false)?
        {
            return Ok(false);
        }
        if settings.refinement() != Refine::Bottom {
            self.tester.evaluator.tell(Event::Note("new refinement", None));
        }
        let hints = KnownCovers {
            parent: origin.parent.map(|node| self.cover(node).0),
            sibling: origin.sibling.map(|node| self.cover(node)),
        };
        let Some(retained) = self.tester.evaluate(clause, hints)? else { return Ok(false) };
        let (positives, evaluator) = (retained.positives, &self.tester.evaluator);
        if origin.distance > 0
            && !settings.rules.explore
            && evaluator.scorer.bound(positives, length + origin.distance) <= evaluator.best.score
        {
            return Ok(false);
        }
        self.open.push(
            self.nodes.len() as u32,
            self.priority(&retained, length, origin.distance),
            length,
        );
        let is_proved = settings.rules.proof_strategy == ProofStrategy::Restricted
            && !self.tester.skips_proof(clause)?;
        let (clause, cover) = (PooledClause::from_slice(clause), retained.cover);
        self.nodes.push(RefinementNode { clause, positives, cover, is_proved, batch_end: 0 });
        Ok(true)
    }

    /// The score that orders the open list. Under `lazy_negs`, counting stops one above those allowed.
    /// Progol's counts the literals that a clause still needs.
    fn priority(&self, retained: &RetainedClause, length: usize, distance: usize) -> ClauseScore {
        let (evaluator, positives) = (&self.tester.evaluator, retained.positives);
        let (settings, best) = (evaluator.settings, evaluator.best);
        if distance > 0 && evaluator.scorer.inflation.is_some() {
            let negatives = self.tester.count(retained.cover, Sign::Negative);
            return evaluator.scorer.score(positives, negatives, length + distance);
        }
        if !settings.rules.lazy_negs || settings.rules.evalfn == Evalfn::User {
            return retained.score;
        }
        let allowed = match (settings.rules.search, settings.rules.evalfn) {
            (Search::BreadthFirst, Evalfn::Coverage) if positives == best.positives => {
                best.negatives
            }
            _ if settings.rules.minacc > 0.0 => {
                let accurate =
                    positives as f64 * (1.0 - settings.rules.minacc) / settings.rules.minacc;
                settings.rules.noise.min(accurate.round() as usize)
            }
            _ => settings.rules.noise,
        };
        let negatives = self.tester.count(retained.cover, Sign::Negative);
        evaluator.scorer.score(positives, negatives.min(allowed.saturating_add(1)), length)
    }

    #[inline]
    fn cover(&mut self, node: usize) -> (StoredCover, usize) {
        let (node, evaluator) = (&mut self.nodes[node], &mut self.tester.evaluator);
        let built = evaluator.covers.build(node.cover, evaluator.coverer);
        node.cover = built.into();
        (built, node.positives)
    }
}
