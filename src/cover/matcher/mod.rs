//! θ-subsumption as a constraint problem (Maloberti and Sebag 2004).
//!
//! A clause's variables take values, and each literal allows some tuples of them (`network`).
//! Domains are bit sets, kept arc consistent (`domains`). The search takes the smallest domain
//! first and solves independent parts apart (`search`). The coverage engine turns to it when
//! backtracking over a long or cyclic query drags on (`hard`), and `subsume` compares clauses.

mod domains;
mod hard;
mod network;
mod search;
mod subsume;

pub use hard::SampledMatching;
pub(super) use hard::decide;
pub use network::ConstraintNetwork;
pub use search::CspSolver;
pub use subsume::{register, subsumes};
