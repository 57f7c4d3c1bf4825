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
pub mod format;
pub mod identifiers;
mod implied;
pub mod import;
mod kinds;
pub mod language;
pub mod mode;
pub mod popper;
pub mod progol;
pub mod reference;
pub mod settings;
pub mod sources;
mod subset;
mod tilde;
mod timeline;
mod traits;

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;

pub use bias::Bias;
pub use declare::{Declarations, is_refusal, override_setting, refusal, register};
pub use examples::{Examples, Sign};
pub use finding::{Finding, Flaw, SourceInfo};
pub use format::TaskFormat;
pub use mode::{Mode, Place, PlaceRole, PlaceType, VariableSigns};
pub use settings::Settings;
pub use subset::{ExampleSubset, TrainTestSplit};
pub use timeline::Timeline;
pub use traits::PredicateProperties;

use crate::engine::{Machine, Stop};
use crate::term::{Functor, Term};
use language::Language;

/// Reads the Aleph, ACE or Popper task at `path`, in place of the last one. Problems are reported.
pub fn load(machine: &mut Machine, path: &Path) -> Result<(), Stop> {
    match TaskFormat::detect(path) {
        (TaskFormat::Aleph, stem) => aleph::read_all(machine, [&stem; 3]),
        (TaskFormat::AlephOneFile, file) => aleph::consult(machine, &file),
        (TaskFormat::Progol, file) => progol::load(machine, &file),
        (TaskFormat::Ace, stem) => ace::load(machine, &stem),
        (TaskFormat::Popper, folder) => popper::load(machine, &folder),
        (TaskFormat::Tables, _) => Err(refusal(format!(
            "{} holds data, and is no task; make one with hornbeam import",
            path.display()
        ))),
        (TaskFormat::Folder, _) => {
            let files = path.read_dir().into_iter().flatten().flatten().map(|file| file.path());
            let task = files.filter(|it| TaskFormat::of_main_file(it).is_some()).min();
            let example = task.map(|it| format!(", such as {}", it.display())).unwrap_or_default();
            Err(refusal(format!("{} is a folder; name a task in it{example}", path.display())))
        }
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
        crate::tables::confine_to_examples(task.background.program_mut());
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
        let targets = self.targets();
        self.bias.modes().filter(|mode| targets.contains(&mode.predicate())).collect()
    }

    /// The body modes for a target that can be called, in the order that they are tried.
    pub fn body_modes(&self, target: Functor) -> Vec<&Mode> {
        let program = self.background.program();
        self.bias.modes_for(target).filter(|mode| !program.is_undefined(mode.predicate())).collect()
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

    /// A term for a message, written with the task's operators.
    pub fn brief(&self, term: Term<'_>) -> String {
        crate::builtins::brief(self.background.program(), term)
    }

    /// The predicates of the positives.
    pub fn example_predicates(&self) -> IndexSet<Functor> {
        self.examples.positives.iter().filter_map(|atom| atom.term().functor()).dedup().collect()
    }

    /// The predicates to be learnt: those with determinations or positives, and any abducibles.
    pub fn targets(&self) -> IndexSet<Functor> {
        let of_examples = self.example_predicates();
        let abducibles = self.bias.traits.abducible.iter().filter(|_| self.settings.rules.abduce);
        self.bias.determinations.keys().chain(&of_examples).chain(abducibles).copied().collect()
    }
}
