//! What was learnt as text and as JSON, and a learner's steps as Aleph's trace and logs.

mod candidates;
mod json;
pub mod printer;
pub mod record;
mod text;
mod trace;

pub use json::json;
pub use text::{hardest, matrices, text};
pub use trace::Tracer;
