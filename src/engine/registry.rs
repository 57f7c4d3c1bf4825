//! The predicates that a program starts with: Rust functions and Prolog source.

use super::{Machine, Stop};
use crate::term::{Atom, Cell, Functor};

/// The body of a builtin. It gets the call's arguments, and says whether it succeeded.
///
/// To give more answers it calls [`Machine::retry`], [`Machine::unify_each`] or
/// [`Machine::unify_lazily`] before it binds anything.
pub type Builtin = fn(&mut Machine, &[Cell]) -> Result<bool, Stop>;

/// What a solver does once a variable with its attribute has been bound. It gets the attribute's
/// value and the variable's, and says whether they agree. It proves no goal and leaves no choice point.
pub type AttributeHook = fn(&mut Machine, Cell, Cell) -> Result<bool, Stop>;

/// Gives subjects for `help/1` that are not predicates: the name and the text of each.
pub type HelpTopics = fn(&mut Machine) -> Vec<(String, String)>;

type NativeFn = dyn Fn(&mut Machine, &[Cell]) -> Result<bool, Stop> + Send + Sync;

/// A predicate written in Rust.
pub struct Native {
    pub(super) functor: Functor,
    pub(super) body: Box<NativeFn>,
    pub(super) effects: bool,
    pub(super) inline: bool,
    pub(super) help: &'static str,
}

impl Native {
    /// Sets the text for `help/1`: the modes, a colon and one sentence.
    pub fn help(&mut self, text: &'static str) -> &mut Native {
        self.help = text;
        self
    }

    /// Lets clauses run the builtin without a call. It must be one that users cannot redefine,
    /// and must leave no choice point, prove no goal and not change the program.
    pub(crate) fn inline(&mut self) -> &mut Native {
        self.inline = true;
        self
    }
}

/// The builtins for a [`Program`](super::Program). A later one replaces an earlier of its name.
#[derive(Default)]
pub struct Builtins {
    pub(super) natives: Vec<Native>,
    pub(super) sources: Vec<&'static str>,
    pub(super) topics: Vec<HelpTopics>,
    pub(super) solvers: Vec<(Atom, AttributeHook)>,
    pub(super) optional: Vec<(Atom, Builtins)>,
}

impl Builtins {
    /// Adds a builtin whose answers depend only on its arguments and on what it reads.
    pub fn pure(
        &mut self,
        name: &str,
        arity: usize,
        body: impl Fn(&mut Machine, &[Cell]) -> Result<bool, Stop> + Send + Sync + 'static,
    ) -> &mut Native {
        self.add(name, arity, Box::new(body), false)
    }

    /// Adds a builtin that changes state, does I/O, reads the clock or draws random numbers.
    pub fn effect(
        &mut self,
        name: &str,
        arity: usize,
        body: impl Fn(&mut Machine, &[Cell]) -> Result<bool, Stop> + Send + Sync + 'static,
    ) -> &mut Native {
        self.add(name, arity, Box::new(body), true)
    }

    /// Not generic, so that it is compiled once and not for each of hundreds of builtins.
    #[inline(never)]
    fn add(&mut self, name: &str, arity: usize, body: Box<NativeFn>, effects: bool) -> &mut Native {
        let functor = Functor::new(Atom::new(name), arity);
        self.natives.push_mut(Native { functor, body, effects, inline: false, help: "" })
    }

    /// Adds Prolog source: clauses, and `meta_predicate` and `dynamic` directives. Each starts a
    /// line, with its head's name first, and indents the rest. The clauses of one predicate are
    /// together. A comment that starts with `%!` and a goal's modes is its text for `help/1`.
    ///
    /// A goal written in these clauses means the library's predicate even if a user defines
    /// another, but a goal passed to `findall/3` or `call/1` means the user's. Helpers have names
    /// that start with `$`.
    pub fn library(&mut self, source: &'static str) {
        self.sources.push(source);
    }

    /// Adds predicates that users' goals reach only after [`Program::import`](super::Program::import)
    /// of this name. They share no name with any others.
    pub fn optional(&mut self, library: Atom, builtins: Builtins) {
        self.optional.push((library, builtins));
    }

    /// Gives an attribute a hook in Rust, in place of `attr_unify_hook/2`.
    pub fn solver(&mut self, attribute: Atom, hook: AttributeHook) {
        self.solvers.push((attribute, hook));
    }

    /// Adds subjects for `help/1` and `apropos/1`. They are made only when help is asked for.
    pub fn topics(&mut self, topics: HelpTopics) {
        self.topics.push(topics);
    }
}
