//! The legal clauses as a space to move about in, and to draw from at random.

use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use smallvec::SmallVec;

use super::auto::ModeOperator;
use crate::cover::{Clause, ProofResult, Prover};
use crate::learn::rules::bottom::BottomClause;
use crate::learn::{LiteralId, LiteralInterner, PooledClause, RuleProblem, Seed, with};

/// Gives the literals that lazy evaluation makes of one at the end of a clause.
pub type LazyExpander<'v> =
    dyn FnMut(&[LiteralId], LiteralId) -> ProofResult<SmallVec<[LiteralId; 2]>> + 'v;

pub struct ClauseSpace<'p> {
    pool: &'p LiteralInterner,
    source: LiteralSource<'p>,
    /// The greatest length of a clause.
    pub longest: usize,
}

enum LiteralSource<'p> {
    Bottom {
        head: LiteralId,
        /// The literals that take no inputs.
        free: Vec<LiteralId>,
        /// For each variable, the literals whose newest input it is.
        takers: Vec<Vec<LiteralId>>,
    },
    Modes(ModeOperator<'p>),
}

impl<'p> ClauseSpace<'p> {
    /// The subsets of a seed's bottom clause or, if there is none, what the modes allow.
    pub fn new(
        problem: &'p RuleProblem<'p>,
        prover: &mut Prover,
        pool: &'p LiteralInterner,
        seed: Seed<'_>,
        bottom: Option<&BottomClause>,
    ) -> ProofResult<ClauseSpace<'p>> {
        let source = match bottom {
            Some(bottom) => {
                let (ids, mut free) =
                    (pool.add_clause(problem, &bottom.clause, &bottom.roles), Vec::new());
                let mut takers = vec![Vec::new(); bottom.vars()];
                for &id in &ids[1..] {
                    let newest = pool[id].roles.inputs.iter().max();
                    newest.map_or(&mut free, |&var| &mut takers[var as usize]).push(id);
                }
                LiteralSource::Bottom { head: ids[0], free, takers }
            }
            None => {
                let target = seed.atom.term().functor().expect("an example is callable");
                LiteralSource::Modes(ModeOperator::new(problem, prover, pool, target, None)?)
            }
        };
        Ok(ClauseSpace {
            pool,
            source,
            longest: problem.settings.rules.clauselength.min(Clause::MOST_LITERALS),
        })
    }

    /// The literals that can come next. The first is a head.
    pub fn additions(&mut self, clause: &[LiteralId]) -> ProofResult<Vec<LiteralId>> {
        let pool = self.pool;
        Ok(match &mut self.source {
            LiteralSource::Bottom { head, .. } if clause.is_empty() => vec![*head],
            LiteralSource::Modes(modes) if clause.is_empty() => modes.heads.clone(),
            _ if pool.length(clause) >= self.longest || clause.len() >= Clause::MOST_LITERALS => {
                Vec::new()
            }
            LiteralSource::Modes(modes) => modes.additions(pool, clause)?,
            LiteralSource::Bottom { free, takers, .. } => {
                let mut bound: Vec<u32> =
                    clause.iter().flat_map(|&id| &pool[id].roles.outputs).copied().collect();
                bound.sort();
                bound.dedup();
                let is_fed = |id: &&LiteralId| {
                    !clause.contains(id)
                        && pool[**id].roles.inputs.iter().all(|var| bound.contains(var))
                };
                let takers = bound.iter().flat_map(|&var| &takers[var as usize]);
                free.iter().chain(takers).filter(is_fed).copied().collect()
            }
        })
    }

    /// The legal clauses that have one literal less, then those that have one more.
    pub fn neighbours(
        &mut self,
        clause: &[LiteralId],
        versions: &mut LazyExpander<'_>,
    ) -> ProofResult<Vec<PooledClause>> {
        let without = |at: usize| {
            clause[..at].iter().chain(&clause[at + 1..]).copied().collect::<PooledClause>()
        };
        let is_legal = |clause: &PooledClause| {
            (1..clause.len()).all(|at| self.pool.feeds(&clause[..at], clause[at]))
        };
        let mut neighbours: Vec<PooledClause> =
            (1..clause.len()).map(without).filter(is_legal).collect();
        for next in self.additions(clause)? {
            let new = versions(clause, next)?.into_iter().filter(|id| !clause.contains(id));
            neighbours.extend(new.map(|id| with(clause, id)));
        }
        Ok(neighbours)
    }

    /// A clause built from random literals up to this length, or as far as it will go.
    pub fn draw(
        &mut self,
        length: usize,
        random: &mut ChaCha8Rng,
        versions: &mut LazyExpander<'_>,
    ) -> ProofResult<PooledClause> {
        let mut clause = PooledClause::new();
        while clause.is_empty() || self.pool.length(&clause) < length {
            let Some(&next) = self.additions(&clause)?.choose(random) else { break };
            let Some(&version) = versions(&clause, next)?.choose(random) else { break };
            clause.push(version);
        }
        Ok(clause)
    }

    /// An estimate of the number of clauses of each length from 1, by random probes (Knuth 1975).
    pub fn estimate_counts(
        &mut self,
        probes: usize,
        random: &mut ChaCha8Rng,
    ) -> ProofResult<Vec<f64>> {
        let mut counts = vec![0.0; self.longest];
        for _ in 0..probes {
            let (mut clause, mut paths) = (PooledClause::new(), 1.0_f64);
            loop {
                let additions = self.additions(&clause)?;
                let Some(&next) = additions.choose(random) else { break };
                clause.push(next);
                paths = (paths * additions.len() as f64).min(1e290);
                counts[self.pool.length(&clause) - 1] += paths / probes as f64;
            }
        }
        Ok(counts)
    }
}
