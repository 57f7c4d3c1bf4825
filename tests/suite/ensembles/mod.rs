//! Forests, boosted trees, and rule sets chosen from a pool.

mod linear;
mod random;
