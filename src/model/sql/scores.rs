//! Ensembles, in stages that keep within SQLite's limits on columns and on sums.
//!
//! A stage decides each distinct test once, finds each member's leaf, and adds the leaves' values
//! to the scores in the order that [`Ensemble::scores`] does, so that ties come out the same.

use indexmap::IndexSet;
use itertools::Itertools;

use super::conditions::{EXAMPLE, Translator, all};
use super::{cases, class_literal, float};
use crate::model::{Ensemble, Error, Link, Tree};
use crate::task::tables::Schema;

/// The members in a stage, and the tests in one of its steps.
const MEMBERS: usize = 400;
const TESTS: usize = 1500;
/// The alias of the last stage's scores.
const SCORES: &str = "scores";

fn step(name: &str, columns: &str, from: &str) -> String {
    format!("{name} AS MATERIALIZED (\n  SELECT {columns}\n  FROM {from})")
}

/// The steps of one stage, and the name of the last, which has `n` and the members' leaves.
fn leaves(
    members: &[Tree],
    stage: usize,
    translator: &mut Translator<'_>,
    steps: &mut Vec<String>,
) -> Result<String, Error> {
    let (mut tests, mut columns) = (IndexSet::new(), "t0.n".to_owned());
    for (at, member) in members.iter().enumerate() {
        let leaf = cases::tree(member, &|leaf| leaf.to_string(), &mut |query| {
            let before = translator.sources.references;
            let (number, is_new) = tests.insert_full(all(translator.test(&member.target, query)?));
            if !is_new {
                translator.sources.references = before;
            }
            Ok(vec![format!("t{}.test{number}", number / TESTS)])
        })?;
        columns += &format!(",\n  {leaf} AS leaf{at}");
    }
    let mut from = Vec::new();
    for chunk in 0..tests.len().div_ceil(TESTS).max(1) {
        let name = translator.sources.step(&format!("tests {stage}.{chunk}"));
        let decided = tests.iter().enumerate().skip(chunk * TESTS).take(TESTS);
        let decided =
            decided.map(|(number, test)| format!(",\n    {test} AS test{number}")).join("");
        let rows = translator.sources.table(translator.schema.target.table);
        steps.push(step(&name, &format!("{EXAMPLE}.n{decided}"), &format!("{rows} AS {EXAMPLE}")));
        from.push(format!("{name} AS t{chunk}{}", if chunk > 0 { " USING (n)" } else { "" }));
    }
    let name = translator.sources.step(&format!("leaves {stage}"));
    steps.push(step(&name, &columns, &from.join(" JOIN ")));
    Ok(name)
}

/// Adds the steps that work out the scores, and gives the clause that joins those to the example.
pub fn add_up(
    ensemble: &Ensemble,
    translator: &mut Translator<'_>,
    steps: &mut Vec<String>,
) -> Result<String, Error> {
    let (mut sums, mut join) =
        (ensemble.base.iter().map(|&it| float(it)).collect_vec(), String::new());
    for stage in 0..ensemble.members.len().div_ceil(MEMBERS).max(1) {
        let members = ensemble.members.chunks(MEMBERS).nth(stage).unwrap_or_default();
        let from = leaves(members, stage, translator, steps)? + &join;
        let sum = |(class, start): (usize, &String)| {
            let terms = members.iter().enumerate().map(|(at, member)| {
                let leaves =
                    member.nodes.iter().enumerate().filter(|(_, node)| node.split.is_none());
                let values = leaves.map(|(leaf, node)| {
                    format!("WHEN {leaf} THEN {}", float(node.summary.values[class]))
                });
                format!("\n    + CASE leaf{at} {} END", values.format(" "))
            });
            format!(",\n    {start}{} AS score{class}", terms.format(""))
        };
        let name = translator.sources.step(&format!("scores {stage}"));
        steps.push(step(
            &name,
            &format!("n{}", sums.iter().enumerate().map(sum).format("")),
            &from,
        ));
        sums = (0..sums.len()).map(score).collect();
        join = format!(" JOIN {name} AS {SCORES} USING (n)");
    }
    Ok(join)
}

fn score(class: usize) -> String {
    format!("{SCORES}.score{class}")
}

/// The number or the class that the scores give. Of classes that tie, the later one wins.
pub fn prediction(ensemble: &Ensemble, schema: &Schema) -> String {
    let class = |at: usize| class_literal(schema, ensemble.classes[at]);
    let (whens, otherwise) = match (ensemble.cutoff, ensemble.link) {
        _ if ensemble.classes.is_empty() => return score(0),
        _ if ensemble.classes.len() == 1 => return class(0),
        (Some((at, least)), Link::Identity) => {
            (vec![(format!("{} >= {}", score(at), float(least)), at)], 1 - at)
        }
        // Not every SQLite has exp(), so the cut-off becomes one on the logarithm of the odds.
        (Some((at, least)), Link::Softmax) => {
            let odds = (least / (1.0 - least)).ln().clamp(-1e300, 1e300);
            (vec![(format!("{} - {} >= {}", score(at), score(1 - at), float(odds)), at)], 1 - at)
        }
        (None, _) => {
            let beats =
                |at: usize| all((0..at).map(|other| format!("{} >= {}", score(at), score(other))));
            ((1..ensemble.classes.len()).rev().map(|at| (beats(at), at)).collect(), 0)
        }
    };
    let whens =
        whens.iter().map(|(condition, at)| format!("\n    WHEN {condition} THEN {}", class(*at)));
    format!("CASE{}\n    ELSE {}\n  END", whens.format(""), class(otherwise))
}
