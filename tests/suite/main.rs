//! Integration tests that need nothing outside the repository.

mod aleph;
mod cases;
mod check;
mod compiler;
mod confinement;
mod constraints;
mod coverage;
mod debugging;
mod docs;
mod drivers;
mod embedding;
mod endless;
mod ensembles;
mod evaluation;
mod features;
mod files;
mod folder;
mod install;
mod interrupts;
mod learning;
mod limits;
mod loading;
mod machine;
mod matcher;
mod models;
mod odd_tasks;
mod phase;
mod popper;
mod progol;
mod refinement;
#[cfg(feature = "scryer")]
mod scryer;
mod tables;
mod toplevel;
mod trees;
