//! Finds, counts or samples the models of a network.
//!
//! The variables that still have a choice fall into parts that share no constraint. Their counts
//! multiply, so a failure in one never retries another.

use std::cmp::Reverse;
use std::hash::Hash;
use std::ops::Range;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use smallvec::SmallVec;

use super::ConstraintNetwork;
use super::domains::Domains;
use crate::cover::Bits;
use crate::engine::{Interrupt, Stop};

/// Removes a member of a set at random.
fn draw(set: &mut Bits, rng: &mut ChaCha8Rng) -> Option<usize> {
    let member = set.members().nth(rng.random_range(0..set.count().max(1)))?;
    set.remove(member);
    Some(member)
}

/// A variable whose values are being tried.
struct VariableChoice {
    var: usize,
    untried: SmallVec<[u64; 2]>,
    part: Range<usize>,
    /// The trail and the number of waiting parts when it was made.
    marks: (usize, usize),
    /// The part's models under the values tried so far.
    models: u64,
    /// The product of the counts of the sibling parts that were solved before it.
    siblings: u64,
}

/// Searches one network, any number of times.
pub struct CspSolver<'n, T> {
    network: &'n ConstraintNetwork<T>,
    interrupt: &'n Interrupt,
    domains: Domains<'n>,
    is_consistent: bool,
    /// The variables, with each part's together.
    order: Vec<usize>,
    /// The parts still to be solved, as ranges of `order`.
    waiting: Vec<Range<usize>>,
    is_unplaced: Vec<bool>,
    placed: Vec<usize>,
}

impl<'n, T: Copy + Eq + Hash> CspSolver<'n, T> {
    /// A search that ends with [`Stop::Interrupted`] once `interrupt` is raised.
    pub fn new(network: &'n ConstraintNetwork<T>, interrupt: &'n Interrupt) -> CspSolver<'n, T> {
        let (mut domains, count) = (Domains::new(network), network.variables.len());
        CspSolver {
            network,
            interrupt,
            is_consistent: !network.is_refuted && domains.propagate(),
            domains,
            order: (0..count).collect(),
            waiting: Vec::new(),
            is_unplaced: vec![false; count],
            placed: Vec::new(),
        }
    }

    /// Its cost so far: the times that a variable's value has been checked against a constraint.
    pub fn checks(&self) -> usize {
        self.domains.checks()
    }

    /// Whether there is a model.
    pub fn holds(&mut self) -> Result<bool, Stop> {
        Ok(self.count(1)? > 0)
    }

    /// The number of models, or `most` if there are more.
    pub fn count(&mut self, most: u64) -> Result<u64, Stop> {
        self.run(most, |untried| {
            let value = untried.members().next()?;
            untried.remove(value);
            Some(value)
        })
    }

    /// Whether one of so many random substitutions, each kept consistent as it grows, is a model.
    pub fn sample(&mut self, samples: usize, rng: &mut ChaCha8Rng) -> Result<bool, Stop> {
        for _ in 0..samples {
            let before = self.checks();
            let only_one = |untried: &mut Bits| draw(untried, rng).inspect(|_| untried.clear());
            let found = self.run(1, only_one)? > 0;
            if found || self.checks() == before {
                return Ok(found);
            }
        }
        Ok(false)
    }

    /// The value of each variable in some model, if there is one.
    pub fn random_model(&mut self, rng: &mut ChaCha8Rng) -> Result<Option<Vec<T>>, Stop> {
        if !self.holds()? {
            return Ok(None);
        }
        let (mark, mut model) = (self.domains.mark(), Vec::new());
        for (var, variable) in self.network.variables.iter().enumerate() {
            let (mut untried, before) = (self.domains.of(var).to_vec(), self.domains.mark());
            while let Some(value) = draw(Bits::of_words_mut(&mut untried), rng) {
                if self.domains.assign(var, value) && self.holds()? {
                    model.push(variable.values[value]);
                    break;
                }
                self.domains.undo(before);
            }
        }
        self.domains.undo(mark);
        Ok(Some(model))
    }

    /// Whether some model gives each variable a value that `allows` accepts.
    pub fn holds_with(&mut self, allows: impl Fn(usize, T) -> bool) -> Result<bool, Stop> {
        let mark = self.domains.mark();
        let holds = self.try_keeping(allows)?;
        self.domains.undo(mark);
        Ok(holds)
    }

    /// Like [`CspSolver::holds_with`], but if so, later searches too use only those values.
    pub fn try_keeping(&mut self, allows: impl Fn(usize, T) -> bool) -> Result<bool, Stop> {
        let mark = self.domains.mark();
        let mut allowed = Vec::new();
        let narrowed = self.network.variables.iter().enumerate().all(|(var, variable)| {
            self.domains.of(var).clone_into(&mut allowed);
            Bits::of_words(self.domains.of(var))
                .members()
                .filter(|&value| !allows(var, variable.values[value]))
                .for_each(|value| Bits::of_words_mut(&mut allowed).remove(value));
            self.domains.narrow(var, &allowed)
        });
        let holds = narrowed && self.domains.propagate() && self.holds()?;
        if !holds {
            self.domains.undo(mark);
        }
        Ok(holds)
    }

    /// Counts the models whose values `take` takes from those untried.
    fn run(
        &mut self,
        most: u64,
        mut take: impl FnMut(&mut Bits) -> Option<usize>,
    ) -> Result<u64, Stop> {
        if !self.is_consistent {
            return Ok(0);
        }
        self.waiting.clear();
        let mut choices: Vec<VariableChoice> = Vec::new();
        // The product of the counts of the parts solved since the last assignment.
        let mut product = self.split(0..self.order.len());
        loop {
            if self.interrupt.is_raised() {
                return Err(Stop::Interrupted);
            }
            let outer = choices.last().map_or(0, |choice| choice.marks.1);
            if product > 0 && self.waiting.len() > outer {
                choices.push(self.choose(std::mem::take(&mut product)));
            }
            let Some(choice) = choices.last_mut() else {
                return Ok(product.min(most));
            };
            choice.models = choice.models.saturating_add(product);
            self.domains.undo(choice.marks.0);
            self.waiting.truncate(choice.marks.1);
            let next = (choice.models < most)
                .then(|| take(Bits::of_words_mut(&mut choice.untried)))
                .flatten();
            if let Some(value) = next {
                let consistent = self.domains.assign(choice.var, value);
                product = if consistent { self.split(choice.part.clone()) } else { 0 };
            } else {
                product = choice.siblings.saturating_mul(choice.models);
                choices.pop();
            }
        }
    }

    /// Takes the last waiting part, and in it the smallest domain with the most neighbours.
    fn choose(&mut self, siblings: u64) -> VariableChoice {
        let (part, domains) = (self.waiting.pop().expect("a part is waiting"), &self.domains);
        let rank = |&var: &usize| (domains.size(var), Reverse(domains.neighbours[var].len()));
        let var = self.order[part.clone()].iter().copied().min_by_key(rank);
        let var = var.expect("a part has variables");
        let marks = (domains.mark(), self.waiting.len());
        VariableChoice { var, untried: domains.of(var).into(), part, marks, models: 0, siblings }
    }

    /// Makes the parts of a range wait, and counts the models of its unconstrained variables.
    fn split(&mut self, range: Range<usize>) -> u64 {
        let CspSolver { domains, order, waiting, is_unplaced, placed, .. } = self;
        placed.clear();
        for &var in &order[range.clone()] {
            is_unplaced[var] = domains.size(var) > 1;
            placed.extend((!is_unplaced[var]).then_some(var));
        }
        let mut models = 1u64;
        for &first in &order[range.clone()] {
            if !std::mem::take(&mut is_unplaced[first]) {
                continue;
            }
            let (start, mut next) = (placed.len(), placed.len());
            placed.push(first);
            while let Some(&var) = placed.get(next) {
                let neighbours = domains.neighbours[var].iter().copied();
                placed.extend(neighbours.filter(|&other| std::mem::take(&mut is_unplaced[other])));
                next += 1;
            }
            if next == start + 1 {
                models = models.saturating_mul(domains.size(first) as u64);
            } else {
                waiting.push(range.start + start..range.start + next);
            }
        }
        order[range].copy_from_slice(placed);
        models
    }
}
