//! Forests, boosted trees, and rule sets chosen from a pool.

mod commands;
mod linear;
mod planted;
mod random;

const LEARNERS: [&str; 4] = ["forest", "boost", "mdl", "weighted"];
