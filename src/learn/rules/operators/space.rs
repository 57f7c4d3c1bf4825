//! The legal clauses as a space to move about in, and to draw from at random.

use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::auto::Modes;
use crate::cover::{Clause, Fault, Prover};
use crate::learn::rules::bottom::Bottom;
use crate::learn::{Draft, Id, Pool, Problem, Seed, with};

/// What a step becomes at the end of a clause, once lazy evaluation has had its say.
pub type Versions<'v> =
    dyn FnMut(&[Id], Id) -> Result<smallvec::SmallVec<[Id; 2]>, Box<Fault>> + 'v;

pub struct Space<'p> {
    pool: &'p Pool,
    source: Source<'p>,
    /// The greatest length of a clause.
    pub longest: usize,
}

enum Source<'p> {
    Bottom {
        head: Id,
        /// The literals that take no inputs.
        free: Vec<Id>,
        /// For each variable, the literals whose newest input it is.
        takers: Vec<Vec<Id>>,
    },
    Modes(Modes<'p>),
}

impl<'p> Space<'p> {
    /// The subsets of a seed's bottom clause or, if there is none, what the modes allow.
    pub fn new(
        problem: &'p Problem<'p>,
        prover: &mut Prover,
        pool: &'p Pool,
        seed: Seed<'_>,
        bottom: Option<&Bottom>,
    ) -> Result<Space<'p>, Box<Fault>> {
        let source = match bottom {
            Some(bottom) => {
                let (ids, mut free) =
                    (pool.add_clause(problem, &bottom.clause, &bottom.roles), Vec::new());
                let mut takers = vec![Vec::new(); bottom.vars()];
                for &id in &ids[1..] {
                    let newest = pool[id].roles.inputs.iter().max();
                    newest.map_or(&mut free, |&var| &mut takers[var as usize]).push(id);
                }
                Source::Bottom { head: ids[0], free, takers }
            }
            None => {
                let target = seed.atom.term().functor().expect("an example is callable");
                Source::Modes(Modes::new(problem, prover, pool, target, None)?)
            }
        };
        Ok(Space {
            pool,
            source,
            longest: problem.settings.clauselength.min(Clause::MOST_LITERALS),
        })
    }

    /// The steps that can come next. The first step is a head.
    pub fn additions(&mut self, draft: &[Id]) -> Result<Vec<Id>, Box<Fault>> {
        let pool = self.pool;
        Ok(match &mut self.source {
            Source::Bottom { head, .. } if draft.is_empty() => vec![*head],
            Source::Modes(modes) if draft.is_empty() => modes.heads.clone(),
            _ if pool.length(draft) >= self.longest || draft.len() >= Clause::MOST_LITERALS => {
                Vec::new()
            }
            Source::Modes(modes) => modes.additions(pool, draft)?,
            Source::Bottom { free, takers, .. } => {
                let mut bound: Vec<u32> =
                    draft.iter().flat_map(|&id| &pool[id].roles.outputs).copied().collect();
                bound.sort();
                bound.dedup();
                let is_fed = |id: &&Id| {
                    !draft.contains(id)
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
        draft: &[Id],
        versions: &mut Versions<'_>,
    ) -> Result<Vec<Draft>, Box<Fault>> {
        let without =
            |at: usize| draft[..at].iter().chain(&draft[at + 1..]).copied().collect::<Draft>();
        let is_legal =
            |draft: &Draft| (1..draft.len()).all(|at| self.pool.feeds(&draft[..at], draft[at]));
        let mut neighbours: Vec<Draft> = (1..draft.len()).map(without).filter(is_legal).collect();
        for next in self.additions(draft)? {
            let new = versions(draft, next)?.into_iter().filter(|id| !draft.contains(id));
            neighbours.extend(new.map(|id| with(draft, id)));
        }
        Ok(neighbours)
    }

    /// A clause built by random steps up to this length, or as far as it will go.
    pub fn draw(
        &mut self,
        length: usize,
        random: &mut ChaCha8Rng,
        versions: &mut Versions<'_>,
    ) -> Result<Draft, Box<Fault>> {
        let mut draft = Draft::new();
        while draft.is_empty() || self.pool.length(&draft) < length {
            let Some(&next) = self.additions(&draft)?.choose(random) else { break };
            let Some(&version) = versions(&draft, next)?.choose(random) else { break };
            draft.push(version);
        }
        Ok(draft)
    }

    /// An estimate of the number of clauses of each length from 1, by random probes (Knuth 1975).
    pub fn census(
        &mut self,
        probes: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<f64>, Box<Fault>> {
        let mut counts = vec![0.0; self.longest];
        for _ in 0..probes {
            let (mut draft, mut paths) = (Draft::new(), 1.0_f64);
            loop {
                let additions = self.additions(&draft)?;
                let Some(&next) = additions.choose(random) else { break };
                draft.push(next);
                paths = (paths * additions.len() as f64).min(1e290);
                counts[self.pool.length(&draft) - 1] += paths / probes as f64;
            }
        }
        Ok(counts)
    }
}
