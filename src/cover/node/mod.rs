//! The bindings at a node of a tree, and the covers of all its refinements.
//!
//! A node keeps the answers of its query as columns (`table`), factored so that independent
//! literals do not multiply out (`forest`). A refinement is a join or a filter on those (`joins`).
//! One pass over a column (`profile`) gives the covers of all the constants that it may be compared
//! with (`sweep`), and the larger child of a node gets its profiles by `subtraction`.
//! Examples that agree on all that a test reads are decided together (`grouping`).
//! Learners that score the same tests many times get the examples themselves (`covers`).
//!
//! Whatever is in doubt on that path goes to the [`Coverer`](super::Coverer).

mod aggregate;
mod batch;
mod bindings;
mod column;
mod comparison;
mod counter;
mod covers;
mod forest;
mod grouping;
mod joiner;
mod joins;
mod profile;
mod subtraction;
mod sweep;
mod table;
mod test_cache;

pub use aggregate::{Aggregate, AggregateFn, AggregateValues, exact_sum};
pub use batch::columns;
pub use bindings::{Goals, LOCAL, NodeBindings};
pub use column::number;
pub use counter::{NodeCache, TestCounter};
pub use covers::ConstantCovers;
pub use joiner::NodeJoiner;
pub use profile::ExampleStats;
pub use subtraction::ChildDifference;
pub use sweep::{ConstantList, ConstantSource};
pub use table::{BindingTable, RankedValues};
