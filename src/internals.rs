//! What the project's own tests, benchmarks and fuzz targets reach.
//!
//! None of it is stable, and safe code can misuse it: a [`Machine`] trusts the cells that it is given.

use crate::engine::Machine;
use crate::learn::{Algorithm, Learnt};
use crate::model::{PredictionTable, SavedModel};
use crate::{Engine, Learner, Model, Predictions};

macro_rules! modules {
    ($($name:ident),+) => {$(
        pub mod $name {
            pub use crate::$name::*;
        }
    )+};
}

modules!(
    builtins, check, commands, cover, engine, evaluate, learn, measure, model, phase, syntax,
    tables, task, term
);

#[doc(hidden)]
impl From<Machine> for Engine {
    fn from(machine: Machine) -> Engine {
        Engine::on(machine)
    }
}

#[doc(hidden)]
impl From<Learner> for &'static dyn Algorithm {
    fn from(learner: Learner) -> Self {
        learner.algorithm()
    }
}

#[doc(hidden)]
impl Engine {
    pub fn machine(&mut self) -> &mut Machine {
        &mut self.machine
    }
}

#[doc(hidden)]
impl Model {
    pub fn learnt(&self) -> &Learnt {
        self.as_learnt().expect("it was learnt")
    }

    pub fn saved(&self) -> &SavedModel {
        self.as_saved().expect("it reads back")
    }
}

#[doc(hidden)]
impl Predictions {
    pub fn into_table(self) -> PredictionTable {
        self.table
    }
}
