//! Learned models: printing, saving and scoring them.

mod confusion;
mod cut_short;
mod dataset;
mod ensemble;
mod figures;
mod layout;
mod listing;
mod performance;
mod predict;
mod predictions;
mod proving;
mod router;
mod rules;
mod save;
mod score;
pub mod sql;
mod theory;
mod tree;

pub use confusion::Confusion;
pub use cut_short::CutShort;
pub use dataset::{Dataset, Labels, signs};
pub use ensemble::{Ensemble, Family, Link, Ranked};
pub use figures::class_name;
pub use layout::Layout;
pub use listing::WeightedRule;
pub use performance::performance;
pub use predict::Model;
pub use predictions::{Outputs, Predictions};
pub use proving::{Error, Proving};
pub use router::Router;
pub use rules::Rules;
pub use save::model_file;
pub use score::{Errors, Matrix, Score};
pub use theory::{Assessment, Rule, Theory};
pub use tree::{Leaves, Node, Query, Split, Summary, Tree, number, query_text};
