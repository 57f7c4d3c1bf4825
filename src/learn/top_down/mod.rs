//! Top-down refinement from the modes, with no bottom clause: what `foil`, `beam` and `genetic`
//! share.
//!
//! The modes become literals waiting for variables (`vocabulary`, `constants`), and a clause is a
//! `draft` made of them. A `refiner` lists a draft's models (`bindings`) and counts those of all
//! its refinements together: the answers of a whole family of literals lie side by side
//! (`counts`, `lookup`), so one vector sum serves many literals (`tally`). Examples that are
//! small graphs have a quicker way to the same tallies (`grid`). The coverage engine decides
//! whatever cannot be listed. A `pool` of refiners shares drafts among threads, and `covering`
//! gathers a learner's clauses into a theory.

mod bindings;
mod constants;
mod counts;
mod covering;
mod draft;
mod grid;
mod length;
mod lookup;
mod pool;
mod rates;
mod refiner;
mod scope;
mod table;
mod tally;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use covering::{ClauseSearch, TopDownLearner};
pub use draft::ClauseDraft;
pub use length::{clause_bits, listing_bits, saved_bits};
pub use pool::{BestClause, Expansion, RefinerPool, ScoredClause};
pub use refiner::Refiner;
pub use scope::ActiveExamples;
pub use tally::{ClauseStats, ExtraStats};
