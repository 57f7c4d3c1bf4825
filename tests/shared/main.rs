//! Tests that read `../shared`: run them with `cargo test --test shared`.

mod check;
mod evaluation;
mod features;
mod inria;
mod reading;
mod sqlite;
mod trees;
