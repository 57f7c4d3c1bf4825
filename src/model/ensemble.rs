//! Models that add up the leaves of many trees: forests, boosted trees and weighted rules.

use std::sync::Arc;

use super::Tree;
use crate::task::language::Target;
use crate::term::Value;

/// A score for each class or number: the base, plus the values of the leaf reached in each member.
#[derive(Clone, PartialEq, Debug)]
pub struct Ensemble {
    /// How it was learnt, which decides how it is shown.
    pub family: Family,
    /// What it predicts.
    pub target: Arc<Target>,
    /// The classes, unless it predicts numbers.
    pub classes: Vec<Value>,
    /// The scores before any member is added.
    pub base: Vec<f64>,
    /// Trees without classes, whose nodes each hold as many values as the base.
    pub members: Vec<Tree>,
    /// What turns scores into predictions.
    pub link: Link,
    /// Of two classes, one and the probability from which it is predicted. Else the likeliest is.
    pub cutoff: Option<(usize, f64)>,
}

/// A kind of ensemble.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Family {
    /// Trees grown apart, and averaged.
    Forest,
    /// Trees grown in turn, each on the errors that are left.
    Boost,
    /// Members of one test each, which add nothing where it fails.
    Weighted,
}

/// How scores become predictions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Link {
    /// They are the numbers, or the probabilities.
    Identity,
    /// They are the logarithms of the probabilities, up to a constant.
    Softmax,
}

impl Link {
    /// Turns one example's scores into its probabilities or numbers.
    pub fn apply(self, scores: &mut [f64]) {
        if self == Link::Softmax {
            let most = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            scores.iter_mut().for_each(|score| *score = (*score - most).exp());
            let total: f64 = scores.iter().sum();
            scores.iter_mut().for_each(|score| *score /= total);
        }
    }
}
