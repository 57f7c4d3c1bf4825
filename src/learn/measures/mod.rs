//! The features that learners draw on: measures of an imported task's tables, and aggregates of
//! any other background.
//!
//! `space` lists the paths, attributes and windows that a schema and its modes allow. `seeds` makes
//! the simple measures of those without reading a label, and `refinements` grows others from the
//! measures that explain a model's residuals. A `pool` keeps each one's column, binned.

mod pool;
mod refinements;
mod seeds;
mod source;
mod space;

pub use pool::{Budget, FeaturePool};
pub use source::{Feature, FeatureSource, clause_of, table_test};
