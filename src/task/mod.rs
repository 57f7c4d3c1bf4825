//! What there is to learn: a background program, examples, a bias and settings.
//!
//! Loading a task's files runs their directives, which gather [`Declarations`] on the machine.
//! A [`Task`] is a snapshot of those and of the program.

pub mod ace;
pub mod aleph;
mod bias;
mod choices;
mod declare;
mod ensembles;
mod examples;
mod finding;
pub mod identifiers;
mod implied;
pub mod import;
mod kinds;
pub mod language;
pub mod mode;
pub mod reference;
pub mod settings;
pub mod sources;
mod subset;
mod tilde;
mod traits;

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;

pub use bias::Bias;
pub use declare::{Declarations, is_refusal, override_setting, refusal, register};
pub use examples::{Examples, Sign};
pub use finding::{Finding, Flaw, Origins};
pub use mode::{Mode, Place, Role, Signs, Type};
pub use settings::Settings;
pub use subset::Subset;
pub use traits::Traits;

use crate::engine::{Definition, Machine, Stop, is_control};
use crate::tables;
use crate::term::Functor;
use language::Language;

/// Reads the Aleph or ACE task at `path`, in place of the last one. Problems are reported.
pub fn load(machine: &mut Machine, path: &Path) -> Result<(), Stop> {
    if tables::holds_tables(path) {
        return Err(refusal(format!(
            "{} holds data, and is no task; make one with hornbeam import",
            path.display()
        )));
    }
    if path.is_dir() && ["b", "s", "pl"].iter().all(|it| !path.with_added_extension(it).is_file()) {
        let files = path.read_dir().into_iter().flatten().flatten().map(|file| file.path());
        let task = files.filter(|it| it.extension().is_some_and(|it| it == "b" || it == "s")).min();
        let example = task.map(|it| format!(", such as {}", it.display())).unwrap_or_default();
        return Err(refusal(format!("{} is a folder; name a task in it{example}", path.display())));
    }
    match ace::stem(path) {
        Some(stem) => ace::load(machine, &stem),
        None => aleph::load(machine, path),
    }
}

/// A learning problem.
pub struct Task {
    /// A machine that holds the background knowledge. Learners work on forks of it.
    pub background: Machine,
    /// The clauses that may be learnt.
    pub bias: Arc<Bias>,
    /// How to search for them.
    pub settings: Settings,
    /// The training examples.
    pub examples: Examples,
}

impl Task {
    /// The task that has been declared on a machine so far.
    pub fn declared_on(machine: &mut Machine) -> Task {
        let Declarations { bias, settings, examples, .. } = machine.state::<Declarations>().clone();
        let mut task = Task { background: machine.fork(), bias, settings, examples };
        crate::builtins::confine(&mut task.background);
        // A target is the user's own, even if it is named like a library predicate.
        for target in task.targets() {
            task.background.program_mut().declare(target);
        }
        task
    }

    /// The tests that a tree may make: those that are declared, or else those that modes imply.
    pub fn language(&self) -> Result<Arc<Language>, String> {
        self.bias.language.clone().map_or_else(|| implied::language(self).map(Arc::new), Ok)
    }

    /// The modes that an example may have. Body modes serve when no head mode matches.
    pub fn example_modes(&self) -> Vec<&Mode> {
        let (modes, targets) =
            (self.bias.head_modes.iter().chain(&self.bias.body_modes), self.targets());
        modes.filter(|mode| targets.contains(&mode.predicate())).collect()
    }

    /// The body modes for a target that can be called, in the order that they are tried.
    pub fn body_modes(&self, target: Functor) -> Vec<&Mode> {
        let is_defined = |predicate| {
            let definition = self.background.program().definition(predicate);
            is_control(predicate) || !matches!(definition, Definition::Undefined)
        };
        self.bias.modes_for(target).filter(|mode| is_defined(mode.predicate())).collect()
    }

    /// Whether each example holds its label, a class or a number, in place of having a sign.
    pub fn is_labelled(&self) -> bool {
        let Settings { dependent, classes, tilde_mode, tree_type, .. } = &self.settings;
        let is_declared = !classes.is_empty() || *tilde_mode == settings::TildeMode::Regression;
        let is_placed = dependent.is_some() && tree_type.is_none();
        self.bias.language.is_some()
            || is_declared && is_placed && self.examples.negatives.is_empty()
    }

    /// A number that depends only on how the machine's random numbers were seeded.
    pub fn seed(&self) -> u64 {
        rand::RngExt::random(self.background.fork().random().generator())
    }

    /// A copy, on a fork of the background.
    pub fn fork(&self) -> Task {
        Task {
            background: self.background.fork(),
            bias: self.bias.clone(),
            settings: self.settings.clone(),
            examples: self.examples.clone(),
        }
    }

    /// The predicates of the positives.
    pub fn example_predicates(&self) -> IndexSet<Functor> {
        self.examples.positives.iter().filter_map(|atom| atom.term().functor()).dedup().collect()
    }

    /// The predicates to be learnt: those with determinations or positives, and any abducibles.
    pub fn targets(&self) -> IndexSet<Functor> {
        let of_examples = self.example_predicates();
        let abducibles = self.bias.traits.abducible.iter().filter(|_| self.settings.abduce);
        self.bias.determinations.keys().chain(&of_examples).chain(abducibles).copied().collect()
    }
}
