//! What was learnt as text and as JSON, and a learner's steps as Aleph's trace and logs.

mod candidates;
mod columns;
mod experiment;
pub mod findings;
mod html;
mod json;
pub mod printer;
pub mod record;
mod summary;
mod tested;
mod text;
mod trace;
mod words;

pub use html::{html_report, scored_html};
pub use json::json;
pub use summary::{learnt_summary, summary};
pub use text::{hardest, matrices, prolog, text};
pub use trace::Tracer;
