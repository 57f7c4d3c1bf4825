//! The tests that the bias allows, each with the examples that it covers.
//!
//! Under a tree's node, a test covers those of the node's examples that it would cover after just
//! the literals that it shares variables with. So the refinements of a [`Conjunction`] are listed
//! once, on all the examples and with no label in sight, for every node of every tree of every model.

mod group;
mod listing;

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use parking_lot::Mutex;

pub use group::{Cover, Group, Tests};

use super::Conjunction;
use super::lanes::Crew;
use crate::cover::node::{Bindings, Counts, Goals};
use crate::cover::{Fault, bits};
use crate::engine::Stop;
use crate::task::language::Language;

/// A conjunction, and the examples that it holds of.
pub struct Test {
    pub conjunction: Conjunction,
    pub cover: Vec<u64>,
}

/// The tests that refine one conjunction. Of those that cover the same, the shortest is kept.
#[derive(Default)]
pub struct Refinements {
    pub groups: Vec<Group>,
    /// The work of listing them, in a measure that depends on neither caches nor threads.
    pub effort: usize,
}

/// Lists, and the bytes that they take.
#[derive(Default)]
struct Shelf {
    lists: HashMap<Vec<Conjunction>, Arc<Refinements>>,
    bytes: usize,
}

/// It is used only in its crew's threads.
pub struct Catalogue<'g> {
    crew: Crew<'g>,
    /// The number of examples.
    pub total: usize,
    /// The examples under the target's root.
    rooted: Bindings,
    empty: Conjunction,
    shelf: Mutex<Shelf>,
}

impl<'g> Catalogue<'g> {
    pub(super) fn new(crew: Crew<'g>, total: usize) -> Result<Catalogue<'g>, Box<Fault>> {
        let language = crew.operator.language;
        let rooted = crew.with(|reader, _| {
            Bindings::new(reader, (0..total as u32).collect()).extend(&language.target.root, reader)
        })?;
        let (empty, shelf) = (Conjunction::empty(language), Mutex::default());
        Ok(Catalogue { crew, total, rooted, empty, shelf })
    }

    pub fn language(&self) -> &Language {
        self.crew.operator.language
    }

    /// Whether modes imply the language.
    pub fn is_implied(&self) -> bool {
        self.crew.operator.is_implied
    }

    pub fn check_interrupt(&self) -> Result<(), Box<Fault>> {
        self.crew.with(|reader, _| reader.prover().check_interrupt())
    }

    /// The tests that add to some conjunctions, and use a variable of each.
    pub fn refinements(&self, parts: &[Conjunction]) -> Result<Arc<Refinements>, Box<Fault>> {
        if let Some(known) = self.shelf.lock().lists.get(parts) {
            return Ok(known.clone());
        }
        // Two threads may both make a list. Waiting for the other could deadlock the pool.
        let (mut whole, mut wanted) = (self.empty.clone(), Vec::new());
        for part in parts {
            let [both, part] = match whole.steps() {
                0 => [part.clone(), part.clone()],
                _ => whole.and(part, self.empty.query.next),
            };
            wanted.push(part.own_variables(&self.language().target));
            whole = both;
        }
        let is_closed = wanted.iter().any(Vec::is_empty);
        let list =
            Arc::new(if is_closed { Default::default() } else { self.list(whole, &wanted)? });
        let mut shelf = self.shelf.lock();
        if shelf.bytes > self.crew.operator.settings.cache_bytes() / 2 {
            *shelf = Shelf::default();
        }
        shelf.bytes += list.groups.iter().map(Group::bytes).sum::<usize>();
        shelf.lists.insert(parts.to_vec(), list.clone());
        Ok(list)
    }

    /// The tests that lack one of a conjunction's steps.
    ///
    /// A step may be what satisfies a constraint, or what keeps a later goal from an error.
    pub fn generalisations(&self, conjunction: &Conjunction) -> Result<Vec<Test>, Box<Fault>> {
        let constrained = self.language().constraints.iter().filter_map(|it| it.pattern.last());
        let is_free = |conjunction: &Conjunction| {
            let mut pairs =
                constrained.clone().cartesian_product(conjunction.goals().collect_vec());
            pairs.all(|(last, goal)| last.template != goal.template)
        };
        let (node, mut tests) = ((&self.rooted, &self.empty.query), Vec::new());
        for conjunction in conjunction.generalisations(self.empty.query.next).filter(is_free) {
            let goals: Goals = conjunction.goals().cloned().collect();
            match self.crew.refining(node, &mut Counts::default(), |it| it.census.cover(&goals)) {
                Ok(cover) => tests.push(Test { conjunction, cover: bits::of(&cover, self.total) }),
                Err(fault) if matches!(fault.stop, Stop::Thrown(_)) => {}
                Err(fault) => return Err(fault),
            }
        }
        Ok(tests)
    }

    fn bindings(&self, conjunction: &Conjunction) -> Result<Bindings, Box<Fault>> {
        let goals: Goals = conjunction.goals().cloned().collect();
        self.crew.with(|reader, _| self.rooted.extend(&goals, reader))
    }
}
