//! `hornbeam._native`: the Rust API for the Python package, which `hornbeam/_native.pyi` describes.
//!
//! It only translates. Users see the classes in `hornbeam/`, and never these.

mod engine;
mod errors;
mod features;
mod job;
mod model;
mod predicates;
mod tables;
mod terms;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::engine::{Cursor, Engine};
    #[pymodule_export]
    use crate::features::FeatureExtractor;
    #[pymodule_export]
    use crate::model::{Model, Scorer};
    #[pymodule_export]
    use crate::tables::{Tables, texts};
    #[pymodule_export]
    use crate::terms::written;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn command_line(words: Vec<OsString>) {
        hornbeam::command_line(words)
    }
}
