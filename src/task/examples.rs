//! Positive and negative examples, and the files that hold them.

use std::io;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use crate::builtins::{brief, describe, read_terms, report};
use crate::engine::{Machine, strip_module};
use crate::syntax::{Diagnostic, Location};
use crate::term::{Atom, Stored, Term};

/// Whether an example is to be covered or not.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Sign {
    /// To be covered.
    Positive,
    /// Not to be covered.
    Negative,
}

/// Atoms, in file order, repeats included.
#[derive(Clone, Default)]
pub struct Examples {
    /// The positives, which are ground.
    pub positives: Arc<Vec<Stored>>,
    /// The negatives. One with variables is covered if any instance is.
    pub negatives: Arc<Vec<Stored>>,
    /// Where the positives and the negatives were read, until others take their places.
    locations: [Arc<Vec<Option<Location>>>; 2],
    /// The number of variables in positives that have become constants.
    skolems: i64,
}

impl Examples {
    /// The examples of one sign.
    pub fn signed(&self, sign: Sign) -> &[Stored] {
        if sign == Sign::Positive { &self.positives } else { &self.negatives }
    }

    /// Where an example was read, given its position among those of its sign.
    pub fn location(&self, sign: Sign, at: usize) -> Option<Location> {
        *self.locations[sign as usize].get(at)?
    }

    /// The positives, then the negatives. That is the order of their numbers.
    pub fn iter(&self) -> impl Iterator<Item = &Stored> {
        self.positives.iter().chain(self.negatives.iter())
    }

    /// The same, copied.
    pub fn all(&self) -> Arc<[Stored]> {
        self.iter().cloned().collect()
    }

    /// Adds the examples in a file. Terms that are no examples are reported.
    pub fn read(&mut self, machine: &mut Machine, path: &Path, sign: Sign) -> io::Result<()> {
        let mut terms = Vec::new();
        read_terms(machine, path, |term, location| terms.push((Stored::new(term), location)))?;
        for (term, location) in terms {
            self.add(machine, term, sign, Some(location));
        }
        Ok(())
    }

    /// Adds an example. The body of a positive written as a rule joins the machine's program.
    pub fn add(
        &mut self,
        machine: &mut Machine,
        mut example: Stored,
        sign: Sign,
        location: Option<Location>,
    ) {
        if example.term().matching::<2>(Atom::COLON).is_some() {
            example = Stored::new(strip_module(example.term()));
        }
        if sign == Sign::Positive
            && example.term().as_var().is_none()
            && !example.term().is_ground()
        {
            let first = machine.state::<super::Declarations>().settings.skolemvars as i64;
            example = self.skolemise(example.term(), first);
        }
        let atom = match sign {
            Sign::Positive if let Some([head, body]) = example.term().matching(Atom::NECK) => {
                for fact in
                    body.conjuncts().into_iter().filter(|goal| goal.as_atom() != Some(Atom::TRUE))
                {
                    if let Err(stop) = machine.program_mut().add_clause(fact, location) {
                        report(machine, Diagnostic::error(location, describe(machine, &stop)));
                    }
                }
                Stored::new(head)
            }
            Sign::Negative if let Some([denied]) = example.term().matching(Atom::NECK) => {
                Stored::new(denied)
            }
            _ => example,
        };
        let is_atom = |name: Atom| ![Atom::NECK, Atom::COMMA, Atom::DOT, Atom::NIL].contains(&name);
        if !atom.term().functor().is_some_and(|functor| is_atom(functor.name)) {
            let text = brief(machine.program(), atom.term());
            let message = format!("{text} is not an example: expected one fact, such as target(a)");
            return report(machine, Diagnostic::error(location, message));
        }
        let (before, locations) = (self.signed(sign).len(), &mut self.locations[sign as usize]);
        let locations = Arc::make_mut(locations);
        locations.resize(before, None);
        locations.push(location);
        let atoms = if sign == Sign::Positive { &mut self.positives } else { &mut self.negatives };
        Arc::make_mut(atoms).push(atom);
    }

    /// Makes each variable a constant that occurs nowhere else.
    fn skolemise(&mut self, example: Term<'_>, first: i64) -> Stored {
        let mut constants = HashMap::default();
        Stored::build(|heap| {
            heap.copy_with(example, |heap, term| {
                Some(*constants.entry(term.as_var()?).or_insert_with(|| {
                    let number = heap.int(first + self.skolems);
                    self.skolems += 1;
                    heap.compound(Atom::NUMBERED_VAR, &[number])
                }))
            })
        })
    }
}
