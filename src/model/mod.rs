//! Learned models: printing, saving and scoring them.

mod confusion;
mod dataset;
mod ensemble;
mod layout;
mod performance;
mod proving;
mod save;
mod score;
mod theory;
mod tree;

pub use confusion::Confusion;
pub use dataset::{Dataset, Labels};
pub use ensemble::{Ensemble, Family, Link};
pub use layout::Layout;
pub use performance::performance;
pub use proving::{Error, Proving};
pub use save::{replace_file, theory_file, tree_file};
pub use score::{Errors, Matrix, Score};
pub use theory::{Assessment, Rule, Theory};
pub use tree::{Leaves, Node, Split, Summary, Tree, number};
