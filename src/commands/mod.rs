//! The learners as builtins, under Aleph's and ACE's names.

pub mod ace;
mod ace_experiment;
mod ace_outputs;
mod aleph_state;
mod aleph_tree;
mod algorithm;
mod check;
mod discover;
mod ensembles;
mod evaluate;
mod features;
mod folds;
mod hypothesis;
mod import;
mod induce;
mod inspect;
mod models;
mod observer;
mod options;
mod session;
mod show;
mod tilde;

pub use induce::read_progol;
pub use observer::{ProgressBar, ProgressBarFactory, observed};
pub use session::declared as task;

use crate::atom;
use crate::builtins;
use crate::engine::{Builtins, Machine, Program};
use crate::syntax::OpKind;

/// Every builtin: Prolog's and the learners'.
pub fn table() -> Builtins {
    let mut table = builtins::table();
    crate::task::register(&mut table);
    crate::cover::register(&mut table);
    crate::cover::matcher::register(&mut table);
    crate::learn::rules::register(&mut table);
    induce::register(&mut table);
    hypothesis::register(&mut table);
    aleph_state::register(&mut table);
    aleph_tree::register(&mut table);
    check::register(&mut table);
    discover::register(&mut table);
    evaluate::register(&mut table);
    features::register(&mut table);
    import::register(&mut table);
    inspect::register(&mut table);
    models::register(&mut table);
    show::register(&mut table);
    tilde::register(&mut table);
    ensembles::register(&mut table);
    folds::register(&mut table);
    ace::register(&mut table);
    table.library(include_str!("../../prolog/learner.pl"));
    table.library(include_str!("../../prolog/incremental.pl"));
    table
}

/// A machine with every builtin, on which modes can be written.
pub fn machine() -> Machine {
    let mut machine = Machine::new(Program::new(table()));
    machine.program_mut().ops_mut().add(500, OpKind::Fy, atom!("#"));
    machine
}
