//! How well learners do on examples that they have not seen.
//!
//! A [`Protocol`] splits a task's [`EvaluationSet`] into training and test sets. [`train_each`] learns and
//! tests a model on each split. The [`CvResults`] hold every prediction, so those of shards merge
//! into exactly those of one run, and all figures are worked out from them.

mod alignment;
mod answers;
mod auto;
mod cases;
mod dated;
mod descriptions;
mod entities;
mod estimate;
mod experiment;
mod fold_files;
mod folds;
mod hiding;
mod inner;
mod protocol;
mod repeats;
mod results;
mod scorecard;
mod serialized;
mod shard;
mod significance;
mod summary;
mod train;

pub use alignment::ComparedLearner;
pub use auto::Auto;
pub use cases::EvaluationSet;
pub use experiment::{JobNotice, Observer, compare, cross_validate};
pub use protocol::{Protocol, Resampling};
pub use results::{CvResults, ExperimentPlan, SplitGroup, SplitResult};
pub use scorecard::ScorecardLearner;
pub use shard::Shard;
pub use significance::PairedTest;
pub use summary::{LearnerSummary, Metrics};
pub use train::{TestedModel, train_each};

pub use crate::task::TrainTestSplit;
