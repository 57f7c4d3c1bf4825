//! The phase transition of the covering test (Giordana, Saitta, Sebag and Botta 2000).
//!
//! Random covering tests (`random`) and learning problems (`problem`) lie on a plane of m literals
//! by L constants. What is measured at its points (`measure`) is drawn as in the paper (`figures`).

pub mod figures;
mod measure;
mod problem;
mod random;

pub use measure::{Competence, CoverStats, Difficulty, LearnerSetup};
pub use problem::{RandomProblem, Set};
pub use random::{Concept, PhasePoint, RandomExample};
