//! Keeps the examples' own identifiers out of tests, unless `head_constants` allows them.
//!
//! Where examples share arguments, as pairs of drugs do, a test that names one scores well on
//! held-out examples and says nothing of a new drug.

use std::sync::Arc;

use super::draft::RESERVED;
use super::refine::{Operator, Refiner};
use crate::cover::node::LOCAL;
use crate::cover::{Arg, Literal};
use crate::task::language::{Rmode, Step, Type};

impl Operator<'_> {
    fn is_in_head(&self, var: u32) -> bool {
        (var as usize) < self.language.target.head.args.len()
    }

    /// Whether an rmode is forbidden because it has a constant of a head argument's type.
    pub fn takes_identifier(&self, rmode: &Rmode, types: &[Type]) -> bool {
        let of_head = || self.language.target.variables.iter().filter(|it| self.is_in_head(it.0));
        let is_identifier = |step: &Step| {
            let &Step::Reserve(place) = step else { return false };
            of_head().any(|it| it.1.map(Type::Named) == Some(types[place as usize]))
        };
        !self.settings.head_constants && rmode.steps.iter().any(is_identifier)
    }
}

impl Refiner<'_, '_> {
    /// Whether goals are forbidden because one compares a head argument with a constant.
    pub fn compares_identifier(&mut self, goals: &[Arc<Literal>]) -> bool {
        let operator = self.operator;
        let is_in_head = |arg: &Arg| arg.var().is_some_and(|var| operator.is_in_head(var));
        let is_constant = |arg: &Arg| arg.var().is_none_or(|var| (RESERVED..LOCAL).contains(&var));
        !operator.settings.head_constants
            && goals.iter().any(|goal| {
                goal.args.iter().any(is_in_head)
                    && goal.args.iter().any(is_constant)
                    && self.census.reader.only_compares(goal.template)
            })
    }
}
