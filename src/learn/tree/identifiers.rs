//! Keeps the examples' own identifiers out of tests, unless `head_constants` allows them.
//!
//! Where examples share arguments, as pairs of drugs do, a test that names one scores well on
//! held-out examples and says nothing of a new drug.

use std::sync::Arc;

use super::draft::RESERVED;
use super::operator::{NodeRefiner, RefinementOperator};
use crate::cover::node::LOCAL;
use crate::cover::{Arg, Literal};
use crate::task::mode::marked;
use crate::task::{Place, PlaceRole};

impl RefinementOperator<'_> {
    /// Whether an rmode is forbidden because it has a constant of a head argument's type.
    pub fn takes_identifier(&self, places: &[Place]) -> bool {
        let target = &self.language.target;
        let is_identifier = |kind| target.head.vars().any(|var| target.kind(var) == Some(kind));
        !self.settings.head_constants
            && marked(places, PlaceRole::Constant).any(|(_, kind)| is_identifier(kind))
    }
}

impl NodeRefiner<'_, '_> {
    /// Whether goals are forbidden because one compares a head argument with a constant.
    pub fn compares_identifier(&mut self, goals: &[Arc<Literal>]) -> bool {
        let RefinementOperator { language, settings, .. } = self.operator;
        let is_in_head = |arg: &Arg| arg.var().is_some_and(|var| language.target.is_in_head(var));
        let is_constant = |arg: &Arg| arg.var().is_none_or(|var| (RESERVED..LOCAL).contains(&var));
        !settings.head_constants
            && goals.iter().any(|goal| {
                goal.args.iter().any(is_in_head)
                    && goal.args.iter().any(is_constant)
                    && self.counter.reader.only_compares(goal.template)
            })
    }
}
