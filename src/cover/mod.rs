//! Which examples a clause covers.
//!
//! Plain left-to-right proof ([`Prover`]) is the reference. A [`Coverer`] gives the same answers
//! without doing anything twice:
//!
//! - A body splits into *parts* that share only head variables, and its cover is the AND of
//!   theirs. Literals that the others imply are dropped (`core`). Given a part's first literal,
//!   the rest splits again, so a part is a tree (`query`).
//! - A part is decided for one example at a time (`backtrack`) until that has cost as much as
//!   deciding it for all. Then its bindings become a `frame`, a test a bit set over the frame's
//!   rows, and the result is kept for every later clause (`part`, `cache`).
//! - A part that need only be shown to cover a few examples is first tried unplanned (`witness`).
//! - Background rules run once for each distinct input (`relation`). Those that only compare
//!   run inline (`guard`), on sorted values a range at a time (`thresholds`), and
//!   those that only rearrange tables become tables (`view`).
//! - A long or cyclic part on which backtracking drags on is solved as a constraint problem
//!   (`matcher`).
//! - A tree's node keeps its query's answers, and scores all its refinements on them (`node`).
//!
//! These strategies call goals that plain proof never reaches, so an error, a spent budget or an
//! unbound answer is never their result. It is a *doubt*, and plain proof decides that example.

mod backtrack;
pub mod bits;
mod body;
mod cache;
mod core;
mod coverer;
mod cut_short;
mod endless;
mod examples;
mod facts;
mod frame;
mod groups;
mod guard;
mod hardest;
mod keys;
mod literal;
mod local;
pub mod matcher;
pub mod node;
mod part;
mod plain;
mod plan;
mod purity;
mod query;
mod recursion;
mod registry;
mod relation;
mod sld;
mod thresholds;
mod tuples;
mod view;
mod witness;

pub use bits::{BitSet, Bits};
pub use body::{PreparedLiteral, SplitBody};
pub use cache::AnswerCache;
pub use coverer::{Coverer, DecidedPart, ExampleSlice, PartId};
pub use cut_short::{CutoffCause, CutoffCounts};
pub use groups::connected;
pub use hardest::HardestClauses;
pub use literal::{Arg, Clause, Literal, Template};
pub use plain::{CallLevel, DEFAULT_DEPTH, ProofError, ProofPolicy, ProofResult, Prover};
pub use recursion::{CallAssumption, register};
pub use relation::{AnswersNeeded, CallAnswers, Relation, Undecided};
pub use tuples::TupleSet;
pub use witness::Intersection;
