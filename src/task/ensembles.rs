//! The kinds of value that the settings of ensembles take.

use super::kinds::{SettingResult, fraction, positive};
use crate::atom;
use crate::term::{Atom, Term, Value};

/// How many of a node's tests are drawn.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum TestSampleSize {
    /// This share of them.
    Fraction(f64),
    /// The square root of their number.
    SquareRoot,
}

impl TestSampleSize {
    /// That many of so many, rounded up.
    pub fn of(self, all: usize) -> usize {
        match self {
            TestSampleSize::Fraction(share) => (share * all as f64).ceil() as usize,
            TestSampleSize::SquareRoot => (all as f64).sqrt().ceil() as usize,
        }
    }
}

/// A fraction that is not 0.
pub fn portion(term: Term<'_>) -> SettingResult<f64> {
    let portion = fraction(term).ok().filter(|&value| value > 0.0);
    portion.ok_or_else(|| "a number above 0, up to 1".into())
}

pub fn share(term: Term<'_>) -> SettingResult<TestSampleSize> {
    match term.as_atom() == Some(atom!("sqrt")) {
        true => Ok(TestSampleSize::SquareRoot),
        false => {
            portion(term).map(TestSampleSize::Fraction).map_err(|kind| format!("sqrt, or {kind}"))
        }
    }
}

/// What an example of each class weighs.
#[derive(Clone, PartialEq, Debug)]
pub enum ClassWeights {
    /// So much that every class weighs the same in all.
    Balanced,
    /// As listed, or else 1.
    Listed(Vec<(Value, f64)>),
}

/// `Class-Number`
fn pair(term: Term<'_>, read: fn(Term<'_>) -> SettingResult<f64>) -> Option<(Value, f64)> {
    let [class, number] = term.matching(Atom::MINUS)?;
    Some((Value::of(class)?, read(number).ok()?))
}

pub fn class_weights(term: Term<'_>) -> SettingResult<ClassWeights> {
    let weight = |item| pair(item, positive).filter(|&(_, weight)| (1e-6..=1e6).contains(&weight));
    let listed = term.as_list().and_then(|list| list.into_iter().map(weight).collect());
    let balanced = (term.as_atom() == Some(atom!("balanced"))).then_some(ClassWeights::Balanced);
    balanced.or(listed.map(ClassWeights::Listed)).ok_or_else(|| {
        "balanced, or a list such as [pos-5, neg-1], with weights from 1.0e-6 to 1.0e6".into()
    })
}

/// A probability, and the class that it is of if that is named.
pub fn cutoff(term: Term<'_>) -> SettingResult<(Option<Value>, f64)> {
    let named = pair(term, fraction).map(|(class, least)| (Some(class), least));
    let cutoff = named.or(fraction(term).ok().map(|least| (None, least)));
    cutoff.ok_or_else(|| "a number from 0 to 1, or Class-Number".into())
}
