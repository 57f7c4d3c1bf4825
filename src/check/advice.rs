//! What there is to say of a theory once it is learnt: memorised examples, rejected clauses, ties.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::depth::too_deep;
use super::{Flaw, check, counted, quick};
use crate::cover::Clause;
use crate::learn::rules::InverseEntailment;
use crate::learn::{
    ClauseLabel, Learnt, RejectedClause, ReportNote, SettingChange, TiedClauses, UncoveredPositive,
};
use crate::model::{ClauseLayout, ProofContext, Rule, RuleSet};
use crate::syntax::Diagnostic;
use crate::task::Task;
use crate::task::settings::WhyNot;

/// Single examples are much of a theory when they are this share of its rules, and the second of
/// the positives.
const SHARE_OF_RULES: f64 = 0.5;
const SHARE_OF_POSITIVES: f64 = 0.05;
/// The ties of one rule that are printed.
const MOST_TIES: usize = 10;
/// The faults that make a mode useless, and that only a whole check finds.
const DISABLING: [Flaw; 3] = [Flaw::NeverSucceeds, Flaw::UnusedOutput, Flaw::VariableInFact];

/// Says why positives got no rule. Where no [`cause`] is known, it also warns if much of a theory
/// is single examples.
pub fn advice(task: &Task, learnt: &Learnt) -> Vec<Diagnostic> {
    let Some(rules) = learnt.rules() else { return Vec::new() };
    if let Some(cause) = cause(task, rules, learnt) {
        return vec![cause];
    }
    let messages = memorised(task, rules).into_iter().chain(why_not(task, rules, learnt));
    messages.map(|message| Diagnostic::warning(None, message)).collect()
}

/// Why a theory memorises, if that shows without a search: the bound on depth, or a fault in the task.
fn cause(task: &Task, RuleSet { theory, .. }: &RuleSet, learnt: &Learnt) -> Option<Diagnostic> {
    let has_rule = theory.rules.iter().any(|rule| !is_fact(&rule.clause));
    let has_rejected = learnt.search.unexplained.iter().any(|it| !it.rejected.is_empty());
    match has_rule {
        _ if learnt.interrupted => None,
        true => Some(Diagnostic::warning(None, too_deep(task, theory)?)),
        false if has_rejected => None,
        false => fault_in_task(task),
    }
}

/// The fault to blame when no rule at all was learnt.
fn fault_in_task(task: &Task) -> Option<Diagnostic> {
    let lead = "no rule was learnt, so the theory predicts nothing";
    if let Some(error) = quick(task, &InverseEntailment, 1).errors().next() {
        let message = format!("{lead}; first mend the fault that is named above");
        return Some(Diagnostic::warning(error.location, message));
    }
    // To run the modes again would repeat the background's side effects.
    let findings =
        (!ProofContext::new(task).is_impure()).then(|| check(task, &InverseEntailment))?.ok()?;
    let finding = findings.iter().find(|it| DISABLING.contains(&it.flaw))?.as_warning();
    let message = format!("{lead}; the likely cause is that {}", finding.message);
    Some(Diagnostic::warning(finding.location, message))
}

pub(super) fn is_fact(clause: &Clause) -> bool {
    clause.body().is_empty() && clause.head().vars().next().is_none()
}

fn memorised(task: &Task, RuleSet { theory, covers, .. }: &RuleSet) -> Option<String> {
    let (rules, positives) = (&theory.rules, task.examples.positives.len());
    let covers = rules.iter().zip(covers);
    let singles = covers.filter(|&(rule, &(hits, _))| hits == 1 || is_fact(&rule.clause)).count();
    let share = singles as f64 / positives as f64;
    let is_much = singles > 1
        && singles as f64 >= SHARE_OF_RULES * rules.len() as f64
        && share >= SHARE_OF_POSITIVES;
    is_much.then(|| {
        format!(
            "{singles} of the {} rules each cover a single example. They memorise {:.0}% of the \
             positives and predict nothing, so the training accuracy is too high; `hornbeam cv` \
             estimates the real one, and --set minpos=2 keeps them out",
            rules.len(),
            100.0 * share,
        )
    })
}

fn why_not(task: &Task, rules: &RuleSet, learnt: &Learnt) -> Option<String> {
    let covers = rules.theory.rules.iter().zip(&rules.covers);
    let facts: usize = covers.filter(|(rule, _)| is_fact(&rule.clause)).map(|(_, it)| it.0).sum();
    let left = facts + rules.uncovered.0;
    let is_full = task.settings.rules.why_not == Some(WhyNot::Full);
    if left == 0
        || learnt.interrupted
        || task.settings.rules.why_not.is_none_or(|it| it == WhyNot::Off)
    {
        return None;
    }
    let all = task.examples.positives.len();
    let mut text = format!("no rule explains {left} of the {}", counted(all, "positive"));
    let looked = &learnt.search.unexplained;
    let best = looked.iter().find(|it| !it.rejected.is_empty()).or(looked.first());
    for unexplained in if is_full { looked.iter().collect() } else { Vec::from_iter(best) } {
        text += &explanation(task, unexplained, if is_full { usize::MAX } else { 1 });
    }
    let further = if is_full { "" } else { "why_not=full looks further, and " };
    Some(format!("{text}\n  {further}`hornbeam check` looks for slips in the modes"))
}

fn explanation(task: &Task, unexplained: &UncoveredPositive, most: usize) -> String {
    let example = task.brief(unexplained.example.term());
    let mut text = String::new();
    for (rank, rejected) in unexplained.rejected.iter().take(most).enumerate() {
        let RejectedClause {
            clause, label: ClauseLabel { positives, negatives, .. }, changes, ..
        } = rejected;
        let lead = if rank == 0 {
            format!("the best rejected clause for {example}")
        } else {
            "another".into()
        };
        let (covers, clause) =
            (counted(*negatives, "negative"), ClauseLayout::of(task).line(clause));
        _ = write!(
            text,
            "\n  {lead} covers {} and {covers}:\n    {clause}\n    ",
            counted(*positives, "positive")
        );
        text += &blockers(changes);
    }
    let mut shown = unexplained.rejected.iter().take(most).flat_map(|it| &it.changes);
    let ending = match unexplained {
        UncoveredPositive { ran_out: true, .. } if shown.all(|it| it.setting != "nodes") => {
            format!(
                "the search for {example} stopped at nodes={}, before it had tried every clause",
                task.settings.rules.nodes
            )
        }
        _ if !text.is_empty() => return text,
        UncoveredPositive { is_settled: true, .. } => format!(
            "looser settings give no clause that beats {example} as a fact, so the modes may lack what it needs"
        ),
        _ => format!("the looser settings that were tried give no clause for {example}"),
    };
    format!("{text}\n  {ending}")
}

fn blockers(changes: &[SettingChange]) -> String {
    if changes.is_empty() {
        return "no setting blocks it: this learner's search missed it, and the learner rules finds it".into();
    }
    let now = changes.iter().map(|it| format!("{}={}", it.setting, it.from)).join(" and ");
    let needed = changes.iter().map(|it| format!("--set {}={}", it.setting, it.to)).join(" ");
    format!("blocked by {now}; {needed} admits it")
}

fn scored(task: &Task, clause: &Clause, label: Option<ClauseLabel>) -> Json {
    let (positives, negatives) = label.map(|it| (it.positives, it.negatives)).unzip();
    json!({"text": ClauseLayout::of(task).line(clause), "positives": positives, "negatives": negatives})
}

/// Each positive that was looked into, with its rejected clauses and what admits them.
pub fn why_not_json(task: &Task, learnt: &Learnt) -> Json {
    let rejected = |it: &RejectedClause| {
        let mut clause = scored(task, &it.clause, Some(it.label));
        let change = |it: &SettingChange| {
            let value = if it.to.fract() == 0.0 { json!(it.to as i64) } else { json!(it.to) };
            (it.setting.to_owned(), value)
        };
        clause["needs"] = Json::Object(it.changes.iter().map(change).collect());
        clause
    };
    let each = |it: &UncoveredPositive| {
        json!({
            "example": task.brief(it.example.term()),
            "ran_out_of_nodes": it.ran_out,
            "rejected": it.rejected.iter().map(rejected).collect::<Json>(),
        })
    };
    learnt.search.unexplained.iter().map(each).collect()
}

/// The clauses that tied with each rule of a theory, if the task asks for them.
pub fn ties(task: &Task, learnt: &Learnt) -> Option<ReportNote> {
    let rules = &learnt.rules().filter(|_| task.settings.rules.ties)?.theory.rules;
    let ties = &learnt.search.ties;
    Some(ReportNote {
        text: ties_text(task, rules, ties),
        key: "ties",
        json: ties_json(task, rules, ties),
    })
}

fn ties_json(task: &Task, rules: &[Rule], ties: &[TiedClauses]) -> Json {
    let each = |tie: &TiedClauses| {
        let others = tie.others.iter().map(|it| scored(task, &it.clause, it.label));
        json!({"rule": rules[tie.rule].number, "clauses": others.collect::<Json>()})
    };
    ties.iter().map(each).collect()
}

fn ties_text(task: &Task, rules: &[Rule], ties: &[TiedClauses]) -> String {
    let mut text = String::from("[ties]\n");
    for TiedClauses { rule, others } in ties {
        let number = rules[*rule].number;
        _ = writeln!(text, "rule {number} tied with {}:", counted(others.len(), "clause"));
        others
            .iter()
            .take(MOST_TIES)
            .for_each(|it| _ = writeln!(text, "  {}", ClauseLayout::of(task).line(&it.clause)));
        if others.len() > MOST_TIES {
            _ = writeln!(text, "  and {} more, which --json lists", others.len() - MOST_TIES);
        }
    }
    if ties.is_empty() { text + "no clause tied with a rule\n" } else { text }
}
