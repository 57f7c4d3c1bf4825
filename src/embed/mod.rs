//! Prolog inside a Rust program.
//!
//! Everything here owns its data, so nothing can outlive the machine's heap by mistake.

mod answers;
mod datum;
mod error;
mod evaluation;
mod extractor;
mod features;
mod importing;
mod learning;
mod model;
mod predicates;
mod predicting;
mod report;
mod scorer;

use std::path::Path;

pub use answers::{Answer, Answers, Cursor};
pub use datum::Datum;
pub use error::Error;
pub use evaluation::Contestant;
pub use extractor::FeatureExtractor;
pub use features::Features;
pub use learning::{LearnOptions, Progress};
pub use model::{Model, TableTarget};
pub use predicates::{Outputs, Signature};
pub use predicting::ExampleSet;
pub use report::{Predictions, Report};
pub use scorer::Scorer;

use crate::builtins::{self, collect_diagnostics};
use crate::engine::{Interrupt, Limits, Machine, Stop};
use crate::syntax::Diagnostic;
use crate::term::Heap;

/// A Prolog program, and the machine that runs it.
///
/// A clone is cheap and independent, and may move to another thread.
///
/// ```
/// let mut engine = hornbeam::Engine::new();
/// engine.consult_text("grandparent(X, Z) :- parent(X, Y), parent(Y, Z).")?;
/// engine.add_fact("parent", ["ann", "bob"])?;
/// engine.add_fact("parent", ["bob", "cy"])?;
/// let answer = engine.query("grandparent(ann, Who)")?.next().unwrap()?;
/// assert_eq!(answer["Who"].as_text()?, "cy");
/// # Ok::<(), hornbeam::Error>(())
/// ```
pub struct Engine {
    pub(crate) machine: Machine,
    limits: Limits,
    /// The queries that may have more answers, the newest last.
    open: Vec<answers::OpenQuery>,
}

impl Default for Engine {
    fn default() -> Engine {
        Engine::new()
    }
}

impl Clone for Engine {
    fn clone(&self) -> Engine {
        Engine { limits: self.limits, ..Engine::forked(&self.machine) }
    }
}

impl Engine {
    /// An engine with the builtins, libraries and learners, and no clauses.
    pub fn new() -> Engine {
        Engine::on(crate::commands::machine())
    }

    pub(crate) fn on(machine: Machine) -> Engine {
        Engine { machine, limits: Limits::default(), open: Vec::new() }
    }

    /// An engine with a machine's program and state, and an interrupt of its own.
    fn forked(machine: &Machine) -> Engine {
        let mut machine = machine.fork();
        machine.set_interrupt(Interrupt::default());
        Engine::on(machine)
    }

    /// Loads a file, replacing an earlier load of it, and gives the warnings.
    ///
    /// After an error the rest of the file is still loaded, so that all errors are listed.
    pub fn consult(&mut self, path: impl AsRef<Path>) -> Result<Vec<Diagnostic>, Error> {
        self.load(|machine| builtins::consult(machine, path.as_ref()))
    }

    /// Loads clauses and directives from a string, after those already there.
    pub fn consult_text(&mut self, text: &str) -> Result<Vec<Diagnostic>, Error> {
        let ConsultedTexts(count) = self.machine.state();
        *count += 1;
        let name = format!("text {count}");
        self.load(|machine| builtins::consult_text(machine, Path::new(&name), text.as_bytes()))
    }

    fn load(
        &mut self,
        load: impl FnOnce(&mut Machine) -> Result<(), Stop>,
    ) -> Result<Vec<Diagnostic>, Error> {
        builtins::set_directive_budget(&mut self.machine, self.limits.inferences);
        let (outcome, diagnostics) = collect_diagnostics(&mut self.machine, load);
        outcome.map_err(|stop| Error::of(&self.machine, stop))?;
        error::warnings(diagnostics)
    }

    /// Adds the fact `name(args...)` after the predicate's other clauses.
    pub fn add_fact(
        &mut self,
        name: &str,
        args: impl IntoIterator<Item: Into<Datum>>,
    ) -> Result<(), Error> {
        let mut heap = Heap::default();
        let fact = datum::compound(&mut heap, name, args)?;
        let added = self.machine.program_mut().add_clause(heap.term(fact), None);
        added.map_err(|stop| Error::of(&self.machine, stop))
    }

    /// The answers to a goal, found as they are asked for.
    pub fn query(&mut self, goal: &str) -> Result<Answers<'_>, Error> {
        self.query_with(goal, &[])
    }

    /// Like [`Engine::query`], with values for some of the goal's variables.
    ///
    /// This is the way to pass data: it is never read as Prolog text.
    pub fn query_with(
        &mut self,
        goal: &str,
        values: &[(&str, Datum)],
    ) -> Result<Answers<'_>, Error> {
        Ok(Answers { cursor: self.open(goal, values)?, engine: self })
    }

    /// Whether a goal has an answer.
    pub fn holds(&mut self, goal: &str) -> Result<bool, Error> {
        Ok(self.query(goal)?.next().transpose()?.is_some())
    }

    /// Bounds each later query. A directive gets the same budget of inferences.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    /// Seeds its random numbers, and so its learners, as `--seed` does.
    pub fn set_seed(&mut self, seed: u64) {
        self.machine.random().seed(seed);
    }

    /// A handle with which another thread can stop this engine's queries.
    pub fn interrupt(&self) -> Interrupt {
        self.machine.interrupt().clone()
    }
}

/// The number of strings that have been consulted. Each counts as a file of its own.
#[derive(Clone, Default)]
struct ConsultedTexts(usize);
