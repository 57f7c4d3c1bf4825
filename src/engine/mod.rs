//! The clause store, the compiler and the abstract machine (after Warren 1983).
//!
//! A [`Program`] holds predicates and is cheap to clone and share. A [`Machine`] belongs to one
//! thread and proves goals against its own version of a program. Predicates are compiled when
//! first called, and the code is shared by every version that has the same clauses.

pub mod arith;
mod code;
mod compile;
mod error;
mod goal;
mod machine;
mod program;
mod reach;
mod registry;
mod store;

pub use error::{Stop, Thrown};
pub use goal::{clause_parts, is_control, strip_module};
pub use machine::{DebugMode, INFERENCES_PER_SECOND, Interrupt, Limits, Machine, Query};
pub(crate) use machine::{grow, grow_sparingly};
pub use program::{Definition, Program};
#[cfg(feature = "internals")]
pub use reach::Reach;
pub use registry::{AttributeHook, Builtin, Builtins, HelpTopics, Native};
pub use store::{Clauses, End, Index, Table};
