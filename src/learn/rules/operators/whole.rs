//! Covers that must be found by proving a whole clause on one example after another.

use std::cell::RefCell;

use foldhash::HashMap;

use crate::cover::{BitSet, Bits, Clause, ProofResult, Prover};
use crate::learn::hooks;
use crate::learn::rules::evaluator::ClauseEvaluator;
use crate::task::settings::ProofStrategy;
use crate::term::Stored;

/// The examples that have been tried, and those of them that are covered.
type ProvedExamples = [BitSet; 2];

/// What one job has proved by SLD, under the theory and the clause that it was proved with.
#[derive(Default)]
pub struct SldProofCache(RefCell<HashMap<(Vec<Stored>, Clause), ProvedExamples>>);

/// Abduction meets the same few clauses again and again, so a small memory will do.
const MOST_REMEMBERED: usize = 1000;

impl SldProofCache {
    /// Adds the examples `within` that a clause covers to `cover`, and counts them.
    ///
    /// It may stop once the count is above `most`.
    pub fn add_cover(
        &self,
        evaluator: &mut ClauseEvaluator<'_>,
        clause: &Clause,
        within: &Bits,
        most: usize,
        cover: &mut Bits,
    ) -> ProofResult<usize> {
        let clause = clause.without_cuts().unwrap_or_else(|| clause.clone()).renumbered();
        let (literals, problem) = (Vec::from_iter(&clause.literals), evaluator.problem);
        let (atoms, prover) = (evaluator.coverer.examples().clone(), evaluator.coverer.prover());
        let mut each =
            |[tried, covered]: &mut ProvedExamples,
             prove: &mut dyn FnMut(&Stored) -> ProofResult<bool>| {
                let mut count = 0;
                for at in within.members() {
                    if !tried.contains(at) && prove(&atoms[at])? {
                        covered.insert(at);
                    }
                    tried.insert(at);
                    if covered.contains(at) {
                        cover.insert(at);
                        count += 1;
                    }
                    if count > most {
                        break;
                    }
                }
                Ok(count)
            };
        let mut fresh = [BitSet::empty(atoms.len()), BitSet::empty(atoms.len())];
        match evaluator.settings.rules.proof_strategy {
            ProofStrategy::Restricted => {
                each(&mut fresh, &mut |atom| prover.covers(&literals, atom))
            }
            ProofStrategy::User => {
                each(&mut fresh, &mut |atom| hooks::is_proved(prover, &literals, atom))
            }
            ProofStrategy::Sld => {
                let mut known = self.0.borrow_mut();
                if problem.impure || known.len() >= MOST_REMEMBERED {
                    known.clear();
                }
                let tried = known.entry((prover.theory(), clause.clone())).or_insert(fresh);
                prover.supposing(&clause, |prover: &mut Prover, assumed| {
                    each(tried, &mut |atom| prover.follows(atom, assumed))
                })
            }
        }
    }
}
