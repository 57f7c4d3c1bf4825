//! Learned models: printing, saving, scoring and explaining them.

mod ablation;
mod confusion;
mod constants;
mod covers;
mod cut_short;
pub mod data;
mod dataset;
mod ensemble;
mod examples;
mod explain;
mod file;
mod imported;
mod indexed;
mod layout;
mod listing;
mod loaded;
mod performance;
mod predict;
mod predictions;
mod predictor;
mod proving;
mod router;
mod rules;
mod score;
mod score_json;
pub mod sql;
mod table;
mod theory;
mod tree;
mod verify;
mod words;

pub use confusion::BinaryConfusion;
pub use covers::RuleCovers;
pub use cut_short::CutShortProofs;
pub use dataset::{Dataset, Labels, reader, signs};
pub use ensemble::{Ensemble, EnsembleKind, LinearTerm, LinkFunction, TestImportance};
pub use examples::namer;
pub use file::{SavedModel, clause_lines, model_file};
pub use indexed::{DecidedGoals, column_store, decide};
pub use layout::ClauseLayout;
pub use listing::signed;
pub use loaded::{LoadedPredictor, LoadedTask, TableUse};
pub use performance::{performance, pooled_performance};
pub use predict::Model;
pub use predictions::{ModelOutputs, Predictions};
pub use predictor::{ExampleSource, Predictor, PredictorOpenError, TableOptions};
pub use proving::{Error, ProofContext};
pub use rules::{RuleSet, laplace};
pub use score::{ConfusionMatrix, PredictionScore, RankingScore, RegressionErrors, positive_class};
pub use score_json::class_name;
pub use table::{OutputCell, PredictionTable};
pub use theory::{Rule, Theory, TheoryCoverage};
pub use tree::{
    LeafDisplay, NodeQuery, NodeStatistics, Tree, TreeNode, TreeSplit, number, query_text,
};
pub use words::{ModelWords, sentence};
