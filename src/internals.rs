//! What the project's own tests, benchmarks and fuzz targets reach.
//!
//! None of it is stable, and safe code can misuse it: a [`Machine`] trusts the cells that it is given.

use crate::Engine;
use crate::engine::Machine;

macro_rules! modules {
    ($($name:ident),+) => {$(
        pub mod $name {
            pub use crate::$name::*;
        }
    )+};
}

modules!(
    builtins, check, commands, cover, engine, evaluate, learn, model, phase, syntax, tables, task,
    term
);

impl Engine {
    #[doc(hidden)]
    pub fn machine(&mut self) -> &mut Machine {
        &mut self.machine
    }
}
