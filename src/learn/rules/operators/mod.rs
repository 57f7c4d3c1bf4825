//! Refinement operators, and a search that takes any of them.
//!
//! Here a clause is a list of steps from a `pool`, and a `trial` puts it before the judge. The
//! `agenda` searches what one of three operators gives: the `lattice` under a bottom clause, the
//! modes (`auto`) or the `user`'s `refine/2`. A `space` also serves searches that move at random.

mod agenda;
mod auto;
mod lattice;
mod space;
mod subsume;
mod trial;
mod user;
mod whole;

pub use auto::Modes;
pub use space::{Space, Versions};
pub use trial::{Hints, Scope, Trial};

use super::trim::Trimmed;
use crate::cover::Fault;
use crate::learn::Seed;
use crate::task::settings::Refine;
use agenda::Agenda;
use subsume::Bound;

/// Searches until a stopping rule holds, and leaves the result with the trial's judge.
pub fn search(
    trial: &mut Trial<'_, '_, '_, '_>,
    seed: Seed<'_>,
    trimmed: Option<&Trimmed>,
) -> Result<(), Box<Fault>> {
    let (settings, bottom) = (trial.judge.settings, trimmed.map(|trimmed| &*trimmed.bottom));
    let agenda = Agenda::new(trial);
    match (settings.refinement(), trimmed) {
        (Refine::Bottom, Some(trimmed)) => lattice::search(agenda, trimmed),
        (Refine::User, _) => user::search(agenda, &Bound::new(settings, seed, bottom)),
        _ => auto::search(agenda, &Bound::new(settings, seed, bottom), seed, bottom),
    }
}
