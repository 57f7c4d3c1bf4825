//! Ensembles as text for people.

use std::fmt::Write;

use itertools::Itertools;

use super::tree::name;
use super::{
    Ensemble, EnsembleKind, LinearTerm, LinkFunction, NodeQuery, TestImportance, Tree, query_text,
};
use crate::measure::words::rounded;

/// The tests that a ranking shows.
const MOST_RANKED: usize = 20;

/// A member of weighted rules.
pub struct WeightedRule {
    /// Its place among the members.
    pub member: usize,
    /// Its conditions.
    pub query: NodeQuery,
    /// What it adds to each score where they hold.
    pub weights: Vec<f64>,
    /// The training examples that they hold of.
    pub examples: f64,
}

impl Ensemble {
    /// Its members as rules, if it is of that family.
    pub fn weighted_rules(&self) -> Vec<WeightedRule> {
        let members = self.members.iter().filter(|_| self.family == EnsembleKind::Weighted);
        let rule = |(at, member): (usize, &Tree)| {
            let split = member.nodes[0].split.as_ref()?;
            let leaf = &member.nodes[split.branches[0]].summary;
            let query = member.queries().swap_remove(0);
            Some(WeightedRule {
                member: at,
                query,
                weights: self.shown(&leaf.values),
                examples: leaf.weight,
            })
        };
        members.enumerate().filter_map(rule).collect()
    }

    /// Of two classes under the softmax, the one whose log odds sum up both scores.
    pub fn favoured(&self) -> Option<usize> {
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

    /// The number of a member's leaves that have clauses. A rule has none for where it fails.
    pub fn written_leaves(&self, member: &Tree) -> usize {
        let adds_nothing =
            member.leaves().last().is_some_and(|it| it.values.iter().all(|&it| it == 0.0));
        member.leaves().count() - usize::from(self.family == EnsembleKind::Weighted && adds_nothing)
    }

    /// What a linear term's weights are multiplied by, in Prolog.
    pub fn term_text(&self, term: &LinearTerm) -> String {
        format!("times the result of {}", query_text(&self.target, &term.goals).1)
    }

    /// A sentence on its size. `head` says what it is for.
    pub fn size_text(&self, head: &str) -> String {
        let (count, terms) = (self.members.len(), self.terms.len());
        let leaves: usize = self.members.iter().map(|member| member.leaves().count()).sum();
        let terms = if terms > 0 { format!(" and {terms} linear term(s)") } else { String::new() };
        match self.family {
            EnsembleKind::Forest => {
                format!("A forest of {count} trees{terms}{head}, with {leaves} leaves.")
            }
            EnsembleKind::Boost => {
                format!("{count} boosted trees{terms}{head}, with {leaves} leaves.")
            }
            EnsembleKind::Weighted => format!("{count} weighted rules{terms}{head}."),
        }
    }

    /// Weighted rules in full, or else a summary; then the tests that matter.
    pub fn listing(&self, ranking: &[TestImportance]) -> String {
        let head = query_text(&self.target, &[]).0.map(|head| format!(" for {head}"));
        let mut text = self.size_text(&head.unwrap_or_default());
        if self.family == EnsembleKind::Weighted {
            _ = writeln!(text, " Those that hold add up to {}:\n", self.unit());
            _ = writeln!(text, "{}  always", weights(&self.shown(&self.base)));
            for rule in self.weighted_rules() {
                _ = writeln!(
                    text,
                    "{}  {}",
                    weights(&rule.weights),
                    query_text(&self.target, &rule.query).1
                );
            }
            for term in &self.terms {
                _ = writeln!(
                    text,
                    "{}  {}",
                    weights(&self.shown(&term.weights)),
                    self.term_text(term)
                );
            }
        } else {
            text += "\n";
        }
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
    let shown = |&weight: &f64| match weight.abs() {
        0.0 | 0.001.. => format!("{weight:+8.3}"),
        _ => format!("{weight:+8.1e}"),
    };
    weights.iter().map(shown).join(" ")
}

/// Points with their sign, and with two decimals unless they are very large or very small.
pub fn signed(points: f64) -> String {
    match points.abs() {
        0.0 => "0".into(),
        0.1..100.0 => format!("{points:+.2}"),
        size => format!("{}{}", if points < 0.0 { '-' } else { '+' }, rounded(size, 2)),
    }
}
