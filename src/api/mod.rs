//! The jobs that users ask for, each written once. The fronts only translate to and from these.

mod features;
mod fit;
mod import;
mod learners;
mod page;
mod stem;
mod testing;
mod watch;

pub use features::FeatureOptions;
pub use fit::fit;
pub use import::{import, read_tables};
pub use learners::Learner;
pub use page::page;
pub use testing::{TestingOptions, merge_files};
pub use watch::watched;
