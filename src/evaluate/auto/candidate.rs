//! What `auto` tries, the likeliest to win first.

use std::fmt;
use std::time::Duration;

use crate::learn::ensemble::EnsembleLearner::{Boost, Mdl, Weighted};
use crate::learn::flat::{BinnedTable, BoostSettings, FeatureSubset, STAGE, TableLearner};
use crate::learn::{Algorithm, Deadline};
use crate::learn::{rules::InverseEntailment, tree::Tilde};
use crate::model::Labels;
use crate::task::{PlaceRole, Task};
use crate::term::Value;

/// With more examples, `boost` and `mdl` take minutes to find what models on the features do.
const MOST_SEARCHED: usize = 2000;

/// A learner with its settings.
#[derive(Clone, Copy)]
pub enum AutoCandidate {
    /// A scorecard, of more terms than a person would read.
    Scorecard,
    /// A model on the table of features.
    OnTable(TableLearner),
    /// A learner on the background itself.
    Relational(&'static dyn Algorithm, Option<SettingOverride>),
}

/// A setting that differs from the task's.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum SettingOverride {
    Confidence(f64),
    RuleCost(f64),
}

/// The candidates for a task. There are none on a table that has no features.
pub fn candidates(
    task: &Task,
    labels: &Labels,
    table: Option<&BinnedTable>,
    has_tables: bool,
) -> Vec<AutoCandidate> {
    use {AutoCandidate::*, FeatureSubset::*, SettingOverride::*};
    let boost = |subset, depth, rate, ridge| {
        TableLearner::Boost(subset, BoostSettings { depth, rate, ridge, has_offsets: false })
    };
    let mut all = match task.settings.auto.readable {
        true => vec![
            Relational(&Mdl, None),
            OnTable(TableLearner::Lasso),
            Relational(&Tilde, Some(Confidence(0.01))),
            Relational(&Weighted, None),
            Relational(&Tilde, Some(Confidence(0.25))),
            Relational(&Mdl, Some(RuleCost(0.4))),
            Relational(&InverseEntailment, None),
        ],
        false if has_tables => {
            let after_scorecard =
                BoostSettings { depth: 3, rate: 0.05, ridge: 1.0, has_offsets: true };
            // A ridge on all features is slow, and pays only where most of them are words.
            let is_sparse = table.is_some_and(BinnedTable::is_sparse);
            vec![
                Scorecard,
                OnTable(boost(Simple, 4, 0.06, 1.0)),
                OnTable(boost(Telling, 4, 0.06, 1.0)),
                OnTable(TableLearner::Ridge(if is_sparse { All } else { Telling })),
                OnTable(TableLearner::Boost(Telling, after_scorecard)),
            ]
        }
        false => vec![
            OnTable(boost(Few, 4, 0.06, 1.0)),
            OnTable(boost(Apart, 4, 0.5, 0.1)),
            OnTable(TableLearner::Ridge(All)),
            OnTable(boost(Simple, 3, 0.08, 1.0)),
            Relational(&Boost, None),
            OnTable(TableLearner::Ridge(Apart)),
            OnTable(boost(All, 5, 0.06, 1.0)),
            Relational(&Mdl, None),
            Relational(&Tilde, None),
            Relational(&InverseEntailment, None),
        ],
    };
    let are_classes = matches!(labels, Labels::Classes { .. });
    let has_features = table.is_some_and(|table| table.width() > 0);
    let is_searched =
        task.settings.auto.readable || !has_features || labels.examples() <= MOST_SEARCHED;
    all.retain(|candidate| match *candidate {
        OnTable(TableLearner::Boost(Apart, _) | TableLearner::Ridge(Apart)) => {
            table.is_some_and(BinnedTable::has_argument_features)
        }
        OnTable(_) => has_features,
        Relational(learner, _) if learner.is(&Mdl) => are_classes && is_searched,
        Relational(learner, _) if learner.is(&Boost) => is_searched,
        Relational(learner, _) if learner.saturates() => are_classes && needs_rules(task, table),
        Relational(..) | Scorecard => true,
    });
    all
}

/// Whether Aleph's search can find what the others cannot, without naming an example.
fn needs_rules(task: &Task, table: Option<&BinnedTable>) -> bool {
    let (heads, bodies) = (&task.bias.head_modes, &task.bias.body_modes);
    let inputs: Vec<Value> = heads.iter().flat_map(|it| it.kinds(PlaceRole::Input)).collect();
    let mut constants = heads.iter().chain(bodies).flat_map(|it| it.kinds(PlaceRole::Constant));
    let targets = task.targets();
    let recurs = bodies.iter().any(|mode| targets.contains(&mode.predicate()));
    let builds = heads.iter().any(|mode| mode.has(PlaceRole::Output));
    (recurs || builds || table.is_none_or(|table| table.width() == 0))
        && !constants.any(|kind| inputs.contains(&kind))
}

impl AutoCandidate {
    /// The task as it sees it, for at most this long.
    pub fn task(self, task: &Task, limit: Duration) -> (Task, Deadline) {
        let (mut task, deadline) = super::limited(task, limit);
        let settings = &mut task.settings;
        (settings.head_constants, settings.verbosity) = (false, 0);
        // A rule for one example is a test of its identifier.
        settings.rules.minpos = settings.rules.minpos.max(2);
        match self {
            AutoCandidate::Relational(_, Some(SettingOverride::Confidence(it))) => {
                settings.tree.confidence_level = it
            }
            AutoCandidate::Relational(_, Some(SettingOverride::RuleCost(it))) => {
                settings.ensemble.rule_cost = it
            }
            _ => {}
        }
        (task, deadline)
    }

    /// Whether its model includes the scorecard.
    pub fn has_scorecard(self) -> bool {
        matches!(
            self,
            AutoCandidate::Scorecard
                | AutoCandidate::OnTable(TableLearner::Boost(
                    _,
                    BoostSettings { has_offsets: true, .. }
                ))
        )
    }

    /// Whether its scores can be averaged with those of others.
    pub fn is_additive(self) -> bool {
        !matches!(self, AutoCandidate::Relational(learner, _) if !learner.is(&Boost))
    }

    /// Its name, with how far it was taken.
    pub fn at_stage(self, stage: usize) -> String {
        match self {
            AutoCandidate::OnTable(TableLearner::Boost(..)) => {
                format!("{self}, {} trees", STAGE * (stage + 1))
            }
            AutoCandidate::OnTable(_) => format!("{self}, penalty {}", stage + 1),
            AutoCandidate::Relational(..) | AutoCandidate::Scorecard => self.to_string(),
        }
    }
}

impl fmt::Display for AutoCandidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let features = |subset| match subset {
            FeatureSubset::All => "all features",
            FeatureSubset::Simple => "all features, simple ones first",
            FeatureSubset::Few => "the simplest features",
            FeatureSubset::Apart => "each argument's features",
            FeatureSubset::Telling => "the most telling features",
        };
        match *self {
            AutoCandidate::Scorecard => write!(f, "a long scorecard"),
            AutoCandidate::OnTable(TableLearner::Boost(
                subset,
                BoostSettings { depth, has_offsets, .. },
            )) => {
                let before = if has_offsets { "the scorecard, then " } else { "" };
                write!(f, "{before}boosting on {}, depth {depth}", features(subset))
            }
            AutoCandidate::OnTable(TableLearner::Ridge(subset)) => {
                write!(f, "ridge on {}", features(subset))
            }
            AutoCandidate::OnTable(TableLearner::Lasso) => write!(f, "weighted rules on features"),
            AutoCandidate::Relational(learner, variation) => {
                write!(f, "{learner}")?;
                match variation {
                    Some(SettingOverride::Confidence(it)) => write!(f, ", confidence_level={it}"),
                    Some(SettingOverride::RuleCost(it)) => write!(f, ", rule_cost={it}"),
                    None => Ok(()),
                }
            }
        }
    }
}
