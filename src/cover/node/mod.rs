//! The bindings at a node of a tree, and the covers of all its refinements.
//!
//! A node keeps the answers of its query as columns (`bag`), factored so that independent
//! literals do not multiply out (`forest`). A refinement is a join or a filter on those (`joins`). One pass
//! over a column (`profile`) gives the covers of all the constants that it may be compared with
//! (`sweep`), and the larger child of a node gets its profiles by subtraction (`legacy`).
//! Examples that agree on all that a test reads are decided together (`kin`).
//! Learners that score the same tests many times get the examples themselves (`covers`).
//!
//! Whatever is in doubt on that path goes to the [`Coverer`](super::Coverer).

mod aggregate;
mod bag;
mod batch;
mod bindings;
mod census;
mod column;
mod comparison;
mod covers;
mod forest;
mod joins;
mod kin;
mod legacy;
mod profile;
mod reader;
mod recent;
mod sweep;

pub use aggregate::{Aggregate, Column, Function};
pub use bag::{Rows, Values};
pub use batch::columns;
pub use bindings::{Bindings, Goals, LOCAL};
pub use census::{Census, Counts};
pub use column::number;
pub use covers::Covers;
pub use legacy::Difference;
pub use profile::Amounts;
pub use reader::Reader;
pub use sweep::{Constants, List};
