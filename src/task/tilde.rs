//! The kinds of value that Tilde's settings take.

use super::kinds::{SettingResult, choice, count, fraction, not_negative};
use crate::atom;
use crate::options::choices;
use crate::term::{Atom, Term, Value};

choices! {
    /// How a split of classes is scored.
    Heuristic {
        /// The gain, over the entropy of the branches' sizes. `eucl` names regression's one score.
        GainRatio = "gainratio" | "eucl",
        /// The fall in entropy.
        Gain = "gain",
        /// The fall in the Gini index.
        Gini = "gini",
    }
}

choices! {
    /// When a node that has a test is a leaf all the same.
    Stopping {
        /// Never.
        MinimalCases = "mincases",
        /// When it is nearly pure, and the best of so many tests would do as well by chance.
        Chance = "chance",
    }
}

choices! {
    /// How a grown tree is cut back.
    Pruning {
        /// Subtrees that predict one class collapse, and then estimated errors decide.
        C45 = "c45",
        /// Estimated errors alone decide.
        ErrorBased = "c45_nosafepruning",
        /// Errors on a validation set decide.
        Validation = "vsb",
        /// Not at all.
        Off = "none",
    }
}

choices! {
    /// What kind of label a tree predicts.
    TildeMode {
        /// A class.
        Classify = "classify",
        /// One or more numbers.
        Regression = "regression",
    }
}

choices! {
    /// Where thresholds go.
    Discretize {
        /// Where they leave the least entropy of classes.
        Entropy = "entropy",
        /// So that each interval has as many examples.
        EqualFrequency = "equal_freq",
    }
}

pub fn bounds(term: Term<'_>) -> SettingResult<usize> {
    let most = term.matching(atom!("bounds")).and_then(|[most]| count::<1>(most).ok());
    most.ok_or_else(|| "bounds(N), with a whole number from 1 up".into())
}

pub fn yes_or_no(term: Term<'_>) -> SettingResult<bool> {
    choice(term, &[("yes", true), ("no", false)])
}

/// How the counts in a leaf become probabilities.
#[derive(Clone, PartialEq, Debug, Default)]
pub enum Smoothing {
    /// They are the shares.
    #[default]
    Off,
    /// Each class gets one more example.
    Laplace,
    /// This many more examples, shared as listed or else as in the training set.
    M(f64, Vec<(Value, f64)>),
}

pub fn smoothing(term: Term<'_>) -> SettingResult<Smoothing> {
    let share = |pair: Term<'_>| {
        let [class, share] = pair.matching(Atom::new(":"))?;
        Some((Value::of(class)?, fraction(share).ok()?))
    };
    let weight = |m| not_negative(m).ok().filter(|m: &f64| m.is_finite());
    let read = match (term.matching(atom!("m")), term.matching(atom!("m"))) {
        (Some([m]), _) => weight(m).map(|m| Smoothing::M(m, Vec::new())),
        (_, Some([m, prior])) => {
            let prior = prior.as_list().and_then(|list| list.into_iter().map(share).collect());
            weight(m).zip(prior).map(|(m, prior)| Smoothing::M(m, prior))
        }
        _ if term.as_atom() == Some(atom!("none")) => Some(Smoothing::Off),
        _ => (term.as_atom() == Some(atom!("laplace"))).then_some(Smoothing::Laplace),
    };
    read.ok_or_else(|| "none, laplace, m(M) or m(M,[Class:Share,...])".into())
}

pub fn names(term: Term<'_>) -> SettingResult<Vec<Atom>> {
    let names = term.as_list().and_then(|list| list.into_iter().map(Term::as_atom).collect());
    names.ok_or_else(|| "a list of names".into())
}
