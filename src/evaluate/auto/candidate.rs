//! What `auto` tries, the likeliest to win first.

use std::fmt;
use std::time::Duration;

use crate::learn::ensemble::Kind::{Boost, Mdl, Weighted};
use crate::learn::flat::{Flat, Recipe, STAGE, Shape, View};
use crate::learn::{Algorithm, Deadline};
use crate::learn::{rules::InverseEntailment, tree::Tilde};
use crate::model::Labels;
use crate::task::{Role, Task};
use crate::term::Value;

/// A learner with its settings.
#[derive(Clone, Copy)]
pub enum Candidate {
    /// A model on the table of features.
    Flat(Recipe),
    /// A learner on the background itself.
    Relational(&'static dyn Algorithm, Option<Variation>),
}

/// A setting that differs from the task's.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Variation {
    Confidence(f64),
    RuleCost(f64),
}

/// The candidates for a task. There are none on a table that has no features.
pub fn candidates(task: &Task, labels: &Labels, flat: Option<&Flat>) -> Vec<Candidate> {
    use {Candidate::Relational, Variation::*};
    let boost = |view, depth, rate, ridge| Recipe::Boost(view, Shape { depth, rate, ridge });
    let mut all = match task.settings.readable {
        true => vec![
            Relational(&Mdl, None),
            Candidate::Flat(Recipe::Lasso),
            Relational(&Tilde, Some(Confidence(0.01))),
            Relational(&Weighted, None),
            Relational(&Tilde, Some(Confidence(0.25))),
            Relational(&Mdl, Some(RuleCost(0.4))),
            Relational(&InverseEntailment, None),
        ],
        false => vec![
            Candidate::Flat(boost(View::Few, 4, 0.06, 1.0)),
            Candidate::Flat(boost(View::Apart, 4, 0.5, 0.1)),
            Candidate::Flat(Recipe::Ridge(View::All)),
            Candidate::Flat(boost(View::Simple, 3, 0.08, 1.0)),
            Relational(&Boost, None),
            Candidate::Flat(Recipe::Ridge(View::Apart)),
            Candidate::Flat(boost(View::All, 5, 0.06, 1.0)),
            Relational(&Mdl, None),
            Relational(&Tilde, None),
            Relational(&InverseEntailment, None),
        ],
    };
    let are_classes = matches!(labels, Labels::Classes { .. });
    all.retain(|candidate| match *candidate {
        Candidate::Flat(Recipe::Boost(View::Apart, _) | Recipe::Ridge(View::Apart)) => {
            flat.is_some_and(Flat::has_sides)
        }
        Candidate::Flat(_) => flat.is_some_and(|flat| flat.width() > 0),
        Relational(learner, _) if learner.is(&Mdl) => are_classes,
        Relational(learner, _) if learner.saturates() => are_classes && needs_rules(task, flat),
        Relational(..) => true,
    });
    all
}

/// Whether Aleph's search can find what the others cannot, without naming an example.
fn needs_rules(task: &Task, flat: Option<&Flat>) -> bool {
    let (heads, bodies) = (&task.bias.head_modes, &task.bias.body_modes);
    let inputs: Vec<Value> = heads.iter().flat_map(|it| it.kinds(Role::Input)).collect();
    let mut constants = heads.iter().chain(bodies).flat_map(|it| it.kinds(Role::Constant));
    let targets = task.targets();
    let recurs = bodies.iter().any(|mode| targets.contains(&mode.predicate()));
    let builds = heads.iter().any(|mode| mode.has(Role::Output));
    (recurs || builds || flat.is_none_or(|flat| flat.width() == 0))
        && !constants.any(|kind| inputs.contains(&kind))
}

impl Candidate {
    /// The task as it sees it, for at most this long.
    pub fn task(self, task: &Task, limit: Duration) -> (Task, Deadline) {
        let (mut task, deadline) = super::limited(task, limit);
        let settings = &mut task.settings;
        (settings.head_constants, settings.verbosity) = (false, 0);
        // A rule for one example is a test of its identifier.
        settings.minpos = settings.minpos.max(2);
        match self {
            Candidate::Relational(_, Some(Variation::Confidence(it))) => {
                settings.confidence_level = it
            }
            Candidate::Relational(_, Some(Variation::RuleCost(it))) => settings.rule_cost = it,
            _ => {}
        }
        (task, deadline)
    }

    /// Whether its scores can be averaged with those of others.
    pub fn is_additive(self) -> bool {
        !matches!(self, Candidate::Relational(learner, _) if !learner.is(&Boost))
    }

    /// Its name, with how far it was taken.
    pub fn at_stage(self, stage: usize) -> String {
        match self {
            Candidate::Flat(Recipe::Boost(..)) => format!("{self}, {} trees", STAGE * (stage + 1)),
            Candidate::Flat(_) => format!("{self}, penalty {}", stage + 1),
            Candidate::Relational(..) => self.to_string(),
        }
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let features = |view| match view {
            View::All => "all features",
            View::Simple => "all features, simple ones first",
            View::Few => "the simplest features",
            View::Apart => "each argument's features",
        };
        match *self {
            Candidate::Flat(Recipe::Boost(view, Shape { depth, .. })) => {
                write!(f, "boosting on {}, depth {depth}", features(view))
            }
            Candidate::Flat(Recipe::Ridge(view)) => write!(f, "ridge on {}", features(view)),
            Candidate::Flat(Recipe::Lasso) => write!(f, "weighted rules on features"),
            Candidate::Relational(learner, variation) => {
                write!(f, "{learner}")?;
                match variation {
                    Some(Variation::Confidence(it)) => write!(f, ", confidence_level={it}"),
                    Some(Variation::RuleCost(it)) => write!(f, ", rule_cost={it}"),
                    None => Ok(()),
                }
            }
        }
    }
}
