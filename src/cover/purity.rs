//! Which literals may be cached and reordered.
//!
//! A background with side effects mostly has them in a few places. A literal that has none, and
//! reads only static predicates, is as pure there as anywhere.

use foldhash::{HashMap, HashSet};

use super::plain::general_goal;
use super::{Prover, Template};
use crate::engine::Program;
use crate::term::Functor;

pub(super) struct Purity {
    pure: HashMap<Template, bool>,
    /// In an impure background, the program as it was, and what pure literals have read of it.
    relied_on: Option<(Program, HashSet<Functor>)>,
    /// A count of the program's edits, and whether they had changed any of those predicates.
    verdict: Option<(u64, bool)>,
}

impl Purity {
    pub fn new(prover: &Prover) -> Purity {
        let program = prover.policy.impure.then(|| prover.machine.program().clone());
        Purity {
            pure: HashMap::default(),
            relied_on: program.map(|program| (program, HashSet::default())),
            verdict: None,
        }
    }

    /// Whether a call's answers depend on nothing but its inputs.
    pub fn is_pure(&mut self, template: Template, prover: &mut Prover) -> bool {
        *self.pure.entry(template).or_insert_with(|| {
            if prover.is_recursive(template) || prover.machine.is_debugged() {
                return false;
            }
            let Some((program, read)) = &mut self.relied_on else {
                return true;
            };
            let reach = program.reach(general_goal(template).term());
            let is_static = |&predicate: &Functor| {
                program.is_builtin(predicate)
                    || program.is_user_defined(predicate) && !program.is_dynamic(predicate)
            };
            let is_pure =
                !reach.effects && !reach.unknown_calls && reach.predicates.iter().all(is_static);
            self.verdict = None;
            read.extend(reach.predicates.into_iter().filter(|_| is_pure));
            is_pure
        })
    }

    /// Whether a side effect, such as `abolish/1`, has changed what was taken to be static.
    #[inline]
    pub fn is_void(&mut self, prover: &Prover) -> bool {
        let Some((before, read)) = &self.relied_on else { return false };
        let program = prover.machine.program();
        self.verdict.take_if(|(edits, _)| *edits != program.edits());
        let is_void = || !read.iter().all(|&predicate| before.agrees_with(program, predicate));
        self.verdict.get_or_insert_with(|| (program.edits(), is_void())).1
    }
}
