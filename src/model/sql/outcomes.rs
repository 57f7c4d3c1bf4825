//! Rules and lone trees: each example's leaf, and a table of what each leaf predicts.

use itertools::Itertools;

use super::conditions::{EXAMPLE, SqlTranslator, all};
use super::goals::unwritable;
use super::{OUTCOME, cases, class_literals, with_probabilities};
use crate::model::{Error, ModelOutputs, Rule, RuleSet, Tree};
use crate::task::settings::Smoothing;

/// Adds the steps for a theory, and gives the tables that the result is selected from.
///
/// An example's leaf is the number of the surest rule that covers it, or 0.
pub fn of_rules(
    rules: &RuleSet,
    translator: &mut SqlTranslator<'_>,
    steps: &mut Vec<String>,
) -> Result<String, Error> {
    let has_class = |rule: &Rule| rule.clause.head().args.len() != 1;
    if rules.theory.rules.iter().any(has_class) || translator.schema.target.signs.is_none() {
        return Err(unwritable(
            "rules with the class in their heads; use the learner tree or rules",
        ));
    }
    let (numbers, mut whens) = (0..rules.theory.rules.len(), String::new());
    for at in
        numbers.clone().sorted_by(|&a, &b| rules.confidence(b).total_cmp(&rules.confidence(a)))
    {
        let clause = &rules.theory.rules[at].clause;
        let condition = all(translator.rule(clause.head(), clause.body().iter())?);
        whens += &format!("\n    WHEN {condition} THEN {}", at + 1);
    }
    let leaf =
        if whens.is_empty() { "0".into() } else { format!("CASE{whens}\n    ELSE 0\n  END") };
    let covered = numbers.map(|at| Some(rules.confidence(at)));
    Ok(look_up(&leaf, &rules.outputs_at([None].into_iter().chain(covered)), translator, steps))
}

/// The same for a tree, whose leaves are numbered from 0.
pub fn of_tree(
    tree: &Tree,
    smoothing: &Smoothing,
    translator: &mut SqlTranslator<'_>,
    steps: &mut Vec<String>,
) -> Result<String, Error> {
    let leaves = tree.nodes.iter().positions(|node| node.split.is_none()).collect_vec();
    let number = |node| leaves.partition_point(|&leaf| leaf < node).to_string();
    let leaf = cases::tree(tree, &number, &mut |query| translator.test(&tree.target, query))?;
    let outputs = tree.outputs_at(&(0..).zip(leaves).collect_vec(), smoothing);
    Ok(look_up(&leaf, &outputs, translator, steps))
}

/// `leaf` is an expression for the place of an example's row in `outputs`.
fn look_up(
    leaf: &str,
    outputs: &ModelOutputs,
    translator: &mut SqlTranslator<'_>,
    steps: &mut Vec<String>,
) -> String {
    let (schema, sources) = (translator.schema, &mut translator.sources);
    let (dialect, float) = (translator.dialect, |value| translator.dialect.float(value));
    let [leaves, outcomes] = ["leaves", "outcomes"].map(|name| sources.step(name));
    steps.push(dialect.step(&leaves, &format!("*, {leaf} AS leaf"), &sources.examples(leaf)));
    sources.finish_measures();
    let classes = with_probabilities(&outputs.classes);
    let literals = class_literals(dialect, schema, &outputs.classes);
    let row = |at: usize| {
        let values = outputs.row(at);
        let class = outputs.chosen.get(at).map(|&it| literals[it].clone());
        let probabilities = classes.clone().map(|class| format!(", {}", float(values[class])));
        format!("\n  ({at}, {}{})", class.unwrap_or(float(values[0])), probabilities.format(""))
    };
    steps.push(format!(
        "{outcomes}(leaf, prediction{}) AS (VALUES{})",
        classes.clone().map(|class| format!(", p{class}")).format(""),
        (0..outputs.examples()).map(row).format(",")
    ));
    format!("{leaves} AS {EXAMPLE} {} {outcomes} AS {OUTCOME} USING (leaf)", dialect.join())
}
