//! Tests that read `../shared`: run them with `cargo test --test shared`.

mod features;
mod inria;
mod reading;
mod trees;
