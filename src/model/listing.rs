//! Ensembles as text for people.

use std::fmt::Write;

use itertools::Itertools;

use super::tree::name;
use super::{Ensemble, EnsembleKind, LinkFunction, TestImportance, query_text};

/// The tests that a ranking shows.
const MOST_RANKED: usize = 20;

/// A member of weighted rules.
pub struct WeightedRule {
    /// Its conditions.
    pub body: String,
    /// What it adds to each score where they hold.
    pub weights: Vec<f64>,
    /// The training examples that they hold of.
    pub examples: f64,
}

impl Ensemble {
    /// Its members as rules, if it is of that family.
    pub fn weighted_rules(&self) -> Vec<WeightedRule> {
        let members = self.members.iter().filter(|_| self.family == EnsembleKind::Weighted);
        let rule = |member: &super::Tree| {
            let split = member.nodes[0].split.as_ref()?;
            let leaf = &member.nodes[split.branches[0]].summary;
            let body = query_text(&self.target, &member.queries()[0]).1;
            Some(WeightedRule { body, weights: self.shown(&leaf.values), examples: leaf.weight })
        };
        members.filter_map(rule).collect()
    }

    /// Of two classes under the softmax, the one whose log odds sum up both scores.
    pub(super) fn favoured(&self) -> Option<usize> {
        super::positive_class(&self.classes).filter(|_| self.link == LinkFunction::Softmax)
    }

    /// Scores as they are shown.
    pub fn shown(&self, scores: &[f64]) -> Vec<f64> {
        self.favoured().map_or_else(|| scores.to_vec(), |it| vec![scores[it] - scores[1 - it]])
    }

    /// What the shown scores are.
    pub fn unit(&self) -> String {
        let classes = self.classes.iter().map(|&class| name(class)).join(", ");
        match (self.favoured(), self.link) {
            (Some(class), _) => format!("the log odds of {}", name(self.classes[class])),
            _ if self.classes.is_empty() => "the prediction".into(),
            (_, LinkFunction::Softmax) => {
                format!("the log probabilities of {classes}, up to a constant")
            }
            (_, LinkFunction::Identity) => format!("the probabilities of {classes}"),
        }
    }

    /// Weighted rules in full, or else a summary; then the tests that matter.
    pub fn listing(&self, ranking: &[TestImportance]) -> String {
        let head = query_text(&self.target, &[]).0.map(|head| format!(" for {head}"));
        let (head, count) = (head.unwrap_or_default(), self.members.len());
        let leaves: usize = self.members.iter().map(|member| member.leaves().count()).sum();
        let mut text = match self.family {
            EnsembleKind::Forest => {
                format!("A forest of {count} trees{head}, with {leaves} leaves.\n")
            }
            EnsembleKind::Boost => format!("{count} boosted trees{head}, with {leaves} leaves.\n"),
            EnsembleKind::Weighted => {
                let unit = self.unit();
                let mut text =
                    format!("{count} weighted rules{head}. Those that hold add up to {unit}:\n\n");
                _ = writeln!(text, "{}  always", weights(&self.shown(&self.base)));
                for rule in self.weighted_rules() {
                    _ = writeln!(text, "{}  {}", weights(&rule.weights), rule.body);
                }
                text
            }
        };
        if let Some((class, least)) = self.cutoff {
            let class = name(self.classes[class]);
            _ = writeln!(text, "\nIt predicts {class} from a probability of {least} up.");
        }
        if !ranking.is_empty() {
            text += "\nThe tests that matter most:\n\n";
        }
        for TestImportance { test, share } in ranking.iter().take(MOST_RANKED) {
            _ = writeln!(text, "{:7.1}%  {}", 100.0 * share, query_text(&self.target, test).1);
        }
        text
    }
}

/// Signed numbers, in columns.
pub(super) fn weights(weights: &[f64]) -> String {
    weights.iter().map(|weight| format!("{weight:+8.3}")).join(" ")
}
