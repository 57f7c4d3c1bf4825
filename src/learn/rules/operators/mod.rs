//! Refinement operators, and a search that takes any of them.
//!
//! Here a clause is a list of pooled literals, which a `tester` gives to the evaluator.
//! `branch_and_bound` searches what an operator gives: the `lattice` under a bottom clause, that of
//! `progol`, the modes (`auto`) or the `user`'s `refine/2`. Random searches move in a `space`.

mod auto;
mod branch_and_bound;
mod lattice;
mod progol;
mod space;
mod subsume;
mod tester;
mod user;
mod whole;

pub use auto::ModeOperator;
pub use space::{ClauseSpace, LazyExpander};
pub use tester::{KnownCovers, RefinementTester, ScoredExamples};

use super::trim::TrimmedBottom;
use crate::cover::ProofResult;
use crate::learn::Seed;
use crate::task::settings::Refine;
use branch_and_bound::BranchAndBound;
use subsume::SeedBound;

/// Searches until a stopping rule holds, and leaves the result with the tester's evaluator.
pub fn search(
    tester: &mut RefinementTester<'_>,
    seed: Seed<'_>,
    trimmed: Option<&TrimmedBottom>,
) -> ProofResult<()> {
    let (settings, bottom) = (tester.evaluator.settings, trimmed.map(|trimmed| &*trimmed.bottom));
    let search = BranchAndBound::new(tester);
    match (settings.refinement(), trimmed) {
        (Refine::Bottom, Some(trimmed)) if settings.rules.progol => {
            progol::run(search, &trimmed.bottom)
        }
        (Refine::Bottom, Some(trimmed)) => lattice::run(search, trimmed),
        (Refine::User, _) => user::run(search, &SeedBound::new(settings, seed, bottom)),
        _ => auto::run(search, &SeedBound::new(settings, seed, bottom), seed, bottom),
    }
}
