//! The settings that can keep a clause out of a theory: how to loosen each, and by how much.

use itertools::Itertools;

use super::ClauseLabel;
use crate::cover::{Clause, DEFAULT_DEPTH, Literal};
use crate::task::Settings;

/// How many more literals are tried.
const LONGER: usize = 4;
/// How many times deeper proofs may go.
const DEEPER: f64 = 4.0;

/// A setting that rules clauses out.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SearchLimit {
    Noise,
    MinAcc,
    MinPos,
    MinPosFrac,
    MinScore,
    Length,
    NewVars,
    Language,
    Nodes,
    Depth,
    ProofDepth,
}

/// A setting, and a value for it that admits more clauses than it did.
#[derive(Clone, Copy, PartialEq, Debug, serde::Serialize)]
pub struct SettingChange {
    /// Its name.
    pub setting: &'static str,
    /// The value that it had.
    pub from: f64,
    /// The value that is needed.
    pub to: f64,
    #[serde(skip)]
    limit: SearchLimit,
}

impl SettingChange {
    pub(super) fn apply(&self, settings: &mut Settings) {
        self.limit.set(settings, self.to);
    }
}

impl SearchLimit {
    /// Those that judge a clause by what it covers.
    pub const ON_COVER: [SearchLimit; 5] = [
        SearchLimit::Noise,
        SearchLimit::MinAcc,
        SearchLimit::MinPos,
        SearchLimit::MinPosFrac,
        SearchLimit::MinScore,
    ];
    /// Those that judge it by its form.
    pub const ON_FORM: [SearchLimit; 3] =
        [SearchLimit::NewVars, SearchLimit::Language, SearchLimit::Length];

    fn read(self, settings: &Settings) -> (&'static str, f64) {
        match self {
            SearchLimit::Noise => ("noise", settings.rules.noise as f64),
            SearchLimit::MinAcc => ("minacc", settings.rules.minacc),
            SearchLimit::MinPos => ("minpos", settings.rules.minpos as f64),
            SearchLimit::MinPosFrac => ("minposfrac", settings.rules.minposfrac),
            SearchLimit::MinScore => ("minscore", settings.rules.minscore),
            SearchLimit::Length => ("clauselength", settings.rules.clauselength as f64),
            SearchLimit::NewVars => ("newvars", settings.rules.newvars as f64),
            SearchLimit::Language => ("language", settings.rules.language as f64),
            SearchLimit::Nodes => ("nodes", settings.rules.nodes as f64),
            SearchLimit::Depth => ("i", settings.rules.i as f64),
            SearchLimit::ProofDepth => {
                ("depth", settings.depth.unwrap_or(DEFAULT_DEPTH as usize) as f64)
            }
        }
    }

    fn set(self, settings: &mut Settings, value: f64) {
        match self {
            SearchLimit::Noise => settings.rules.noise = value as usize,
            SearchLimit::MinAcc => settings.rules.minacc = value,
            SearchLimit::MinPos => settings.rules.minpos = value as usize,
            SearchLimit::MinPosFrac => settings.rules.minposfrac = value,
            SearchLimit::MinScore => settings.rules.minscore = value,
            SearchLimit::Length => settings.rules.clauselength = value as usize,
            SearchLimit::NewVars => settings.rules.newvars = value as usize,
            SearchLimit::Language => settings.rules.language = value as usize,
            SearchLimit::Nodes => settings.rules.nodes = value as usize,
            SearchLimit::Depth => settings.rules.i = value as usize,
            SearchLimit::ProofDepth => settings.depth = Some(value as usize),
        }
    }

    /// The change to a value, if that is looser than the setting is.
    fn change(self, settings: &Settings, to: f64) -> Option<SettingChange> {
        let (setting, from) = self.read(settings);
        let is_least = SearchLimit::ON_COVER.contains(&self) && self != SearchLimit::Noise;
        let is_looser = if is_least { to < from } else { to > from };
        is_looser.then_some(SettingChange { setting, from, to, limit: self })
    }

    /// The change that is tried first, if the setting rules anything out.
    pub fn loosened(self, settings: &Settings, most_nodes: usize) -> Option<SettingChange> {
        let to = match self {
            SearchLimit::Noise | SearchLimit::NewVars | SearchLimit::Language => usize::MAX as f64,
            SearchLimit::MinAcc | SearchLimit::MinPosFrac => 0.0,
            // A clause must cover two positives to beat its seed.
            SearchLimit::MinPos => 2.0,
            SearchLimit::MinScore => f64::NEG_INFINITY,
            SearchLimit::Length => settings.rules.clauselength.saturating_add(LONGER) as f64,
            SearchLimit::Nodes => most_nodes as f64,
            SearchLimit::Depth => settings.rules.i.saturating_add(1) as f64,
            SearchLimit::ProofDepth => DEEPER * self.read(settings).1,
        };
        self.change(settings, to)
    }

    /// The least change that a clause needs, given the node of its search that it was.
    pub fn needed(
        self,
        settings: &Settings,
        clause: &Clause,
        label: ClauseLabel,
        node: usize,
    ) -> Option<SettingChange> {
        let ClauseLabel { positives, negatives, length, score } = label;
        let is_local = |&var: &u32| clause.head().vars().all(|other| other != var);
        let to = match self {
            SearchLimit::Noise => negatives as f64,
            SearchLimit::MinAcc => positives as f64 / (positives + negatives) as f64,
            SearchLimit::MinPos => positives as f64,
            SearchLimit::MinScore => score,
            SearchLimit::Length => length as f64,
            SearchLimit::NewVars => {
                clause.body().iter().flat_map(Literal::vars).filter(is_local).unique().count()
                    as f64
            }
            SearchLimit::Language => {
                let uses = clause.literals.iter().counts_by(|literal| literal.template.predicate);
                uses.into_values().max()? as f64
            }
            SearchLimit::Nodes => node as f64,
            SearchLimit::MinPosFrac | SearchLimit::Depth | SearchLimit::ProofDepth => {
                return self.loosened(settings, node);
            }
        };
        let change = self.change(settings, to)?;
        // Two decimals can be typed.
        Some(SettingChange { to: (to * 100.0).floor() / 100.0, ..change })
    }
}
