//! Ensembles, in stages that keep within the databases' limits on columns and on sums.
//!
//! A stage decides each distinct subquery once, finds each member's leaf, and adds the leaves' values
//! to the scores in the order that [`Ensemble::scores`] does, so that ties come out the same. The last
//! stages add the linear terms.

use std::f64::consts::LN_2;

use indexmap::IndexSet;
use itertools::Itertools;

use super::conditions::{EXAMPLE, SqlTranslator};
use super::{Dialect, OUTCOME, cases, class_literals, with_probabilities};
use crate::model::{Ensemble, Error, LinearTerm, LinkFunction, Tree};
use crate::tables::Schema;

/// The members or the linear terms in a stage, and the tests in one of its steps.
const MEMBERS: usize = 400;
const TESTS: usize = 1500;
/// The softmax rounds scores that are this close to one probability, so they tie.
const SAME_PROBABILITY: &str = "5.6e-17";

/// The rows of a step, fit to be joined on `n`.
///
/// SQLite expects fewer rows of each step than of the last, and would soon join them with no index.
/// A grouping that changes nothing ends that.
fn joinable(dialect: Dialect, step: &str) -> String {
    if dialect == Dialect::Sqlite {
        format!("(SELECT * FROM {step} GROUP BY n)")
    } else {
        step.into()
    }
}

/// The steps of one stage, and the name of the last, which has `n` and the members' leaves.
///
/// The stage ends early if the measures get crowded, and `members` is cut short to match.
fn leaves(
    members: &mut &[Tree],
    stage: usize,
    translator: &mut SqlTranslator<'_>,
    steps: &mut Vec<String>,
) -> Result<String, Error> {
    let dialect = translator.dialect;
    let (mut tests, mut columns) = (IndexSet::new(), format!("{EXAMPLE}.n"));
    let mut shared = |condition: String| {
        if !condition.contains("SELECT") {
            return condition;
        }
        let number = tests.insert_full(condition).0;
        format!("t{}.test{number}", number / TESTS)
    };
    for (at, member) in members.iter().enumerate() {
        let leaf = cases::tree(member, &|leaf| leaf.to_string(), &mut |query| {
            Ok(translator.test(&member.target, query)?.into_iter().map(&mut shared).collect())
        })?;
        columns += &format!(",\n  {leaf} AS leaf{at}");
        if translator.sources.is_crowded() {
            *members = &members[..=at];
            break;
        }
    }
    let (sources, mut joins) = (&mut translator.sources, String::new());
    for (chunk, tests) in tests.iter().enumerate().chunks(TESTS).into_iter().enumerate() {
        let column = |(number, test): (usize, &String)| {
            format!(",\n    {} AS test{number}", sources.narrowed(test))
        };
        let decided = format!("n{}", tests.map(column).join(""));
        let name = sources.step(&format!("tests {stage}.{chunk}"));
        steps.push(dialect.step(&name, &decided, &sources.examples(&decided)));
        joins += &format!(" JOIN {name} AS t{chunk} USING (n)");
    }
    let from = sources.examples(&columns) + &joins;
    let name = translator.sources.step(&format!("leaves {stage}"));
    steps.push(dialect.step(&name, &columns, &from));
    Ok(name)
}

/// The step of a stage that has `n` and the numbers of some linear terms, and its name.
fn values(
    ensemble: &Ensemble,
    terms: &[LinearTerm],
    stage: usize,
    translator: &mut SqlTranslator<'_>,
    steps: &mut Vec<String>,
) -> Result<String, Error> {
    let (dialect, mut columns) = (translator.dialect, "n".to_owned());
    for (at, term) in terms.iter().enumerate() {
        let value = translator.term(&ensemble.target, term)?;
        columns += &format!(",\n    {} AS value{at}", translator.sources.narrowed(&value));
    }
    let name = translator.sources.step(&format!("terms {stage}"));
    steps.push(dialect.step(&name, &columns, &translator.sources.examples(&columns)));
    Ok(name)
}

/// Adds the steps that work out the scores, and gives the name of the last.
fn add_up(
    ensemble: &Ensemble,
    translator: &mut SqlTranslator<'_>,
    steps: &mut Vec<String>,
) -> Result<String, Error> {
    let dialect = translator.dialect;
    let float = |value| dialect.float(value);
    let (mut sums, mut last) = (ensemble.base.iter().map(|&it| float(it)).collect_vec(), None);
    let (mut members_left, mut terms_left) =
        (&ensemble.members[..], ensemble.terms.chunks(MEMBERS));
    for stage in 0.. {
        if translator.sources.is_crowded() {
            translator.sources.finish_measures();
        }
        let mut members = &members_left[..members_left.len().min(MEMBERS)];
        let terms = members.is_empty().then(|| terms_left.next()).flatten();
        let own = match terms {
            Some(terms) => values(ensemble, terms, stage, translator, steps)?,
            None if members.is_empty() && stage > 0 => break,
            None => leaves(&mut members, stage, translator, steps)?,
        };
        members_left = &members_left[members.len()..];
        let from = match last.as_deref().map(|it| joinable(dialect, it)) {
            Some(earlier) => {
                format!("{} JOIN {earlier} AS earlier USING (n)", joinable(dialect, &own))
            }
            None => own,
        };
        let sum = |(class, start): (usize, &String)| {
            let routed = members.iter().enumerate().map(|(at, member)| {
                let leaves =
                    member.nodes.iter().enumerate().filter(|(_, node)| node.split.is_none());
                let values = leaves.map(|(leaf, node)| {
                    format!("WHEN {leaf} THEN {}", float(node.summary.values[class]))
                });
                format!("\n    + CASE leaf{at} {} END", values.format(" "))
            });
            let linear = terms.into_iter().flatten().enumerate().map(|(at, term)| {
                format!("\n    + coalesce({} * value{at}, 0)", float(term.weights[class]))
            });
            format!(",\n    {start}{} AS score{class}", routed.chain(linear).format(""))
        };
        let name = translator.sources.step(&format!("scores {stage}"));
        steps.push(dialect.step(
            &name,
            &format!("n{}", sums.iter().enumerate().map(sum).format("")),
            &from,
        ));
        sums = (0..sums.len()).map(|class| format!("earlier.score{class}")).collect();
        last = Some(name);
    }
    Ok(last.expect("there is a stage"))
}

/// Adds the steps for an ensemble, and gives the tables that the result is selected from.
pub fn outcomes(
    ensemble: &Ensemble,
    translator: &mut SqlTranslator<'_>,
    steps: &mut Vec<String>,
) -> Result<String, Error> {
    let (dialect, mut last) = (translator.dialect, add_up(ensemble, translator, steps)?);
    translator.sources.finish_measures();
    // SQLite compiles a step where it first meets it. If the step has a window function, the sums
    // around that place count towards the limit on the depth of an expression.
    if dialect == Dialect::Sqlite && ensemble.members.len() + ensemble.terms.len() > 2 * MEMBERS {
        last = format!("{} CROSS JOIN {last}", translator.sources.windowed_steps(steps));
    }
    let mut add = |name: &str, columns: String| {
        let name = translator.sources.step(name);
        steps.push(dialect.step(&name, &columns, &last));
        last = name;
    };
    let each = |column: &dyn Fn(usize) -> String| -> String {
        with_probabilities(&ensemble.classes).map(column).collect()
    };
    let scores = (0..ensemble.base.len()).map(|class| format!("score{class}")).collect_vec();
    add("greatest", format!("*, {} AS most", dialect.extreme("max", &scores)));
    let predicted =
        format!("n, {} AS prediction", prediction(dialect, ensemble, translator.schema));
    if ensemble.link == LinkFunction::Softmax {
        let weight =
            |at| format!(",\n    {} AS w{at}", decay(dialect, &format!("(most - score{at})")));
        add("weights", predicted + &each(&weight));
        add("totals", format!("*, 0{} AS total", each(&|at| format!(" + w{at}"))));
        add(
            "outcomes",
            format!("n, prediction{}", each(&|at| format!(", w{at} / total AS p{at}"))),
        );
    } else {
        add("outcomes", predicted + &each(&|at| format!(", score{at} AS p{at}")));
    }
    let rows = translator.sources.table(translator.schema.target.table);
    Ok(format!("{rows} AS {EXAMPLE} JOIN {} AS {OUTCOME} USING (n)", joinable(dialect, &last)))
}

/// `exp(-x)` of an `x` from 0 up. PostgreSQL takes an underflow for an error.
///
/// SQLite may be built without that function. There, `k` halvings leave an `f` below ln 2, on which
/// 15 terms of Taylor's series fill a float.
fn decay(dialect: Dialect, x: &str) -> String {
    if dialect != Dialect::Sqlite {
        return format!("exp(-least({x}, 700))");
    }
    let series = (1..=15).rev().fold("1".into(), |sum, term| format!("({sum} * f / {term} + 1)"));
    format!(
        "(SELECT 1 / ((1 << k) * {series})\n      \
         FROM (SELECT k, {x} - k * {LN_2} AS f FROM (SELECT min(CAST({x} / {LN_2} AS INTEGER), 62) AS k)))"
    )
}

/// The number or the class that the scores give. Of classes that tie, the later one wins.
fn prediction(dialect: Dialect, ensemble: &Ensemble, schema: &Schema) -> String {
    let literals = class_literals(dialect, schema, &ensemble.classes);
    let (class, float) = (|at: usize| &literals[at], |value| dialect.float(value));
    let (at, condition) = match (ensemble.cutoff, ensemble.link) {
        _ if ensemble.classes.is_empty() => return "score0".into(),
        (None, link) => {
            let slack = if link == LinkFunction::Softmax { SAME_PROBABILITY } else { "0" };
            let when = |at| format!("\n    WHEN most - score{at} <= {slack} THEN {}", class(at));
            let whens = (0..ensemble.classes.len()).rev().map(when);
            return format!("CASE{}\n  END", whens.format(""));
        }
        (Some((at, least)), LinkFunction::Identity) => {
            (at, format!("score{at} >= {}", float(least)))
        }
        (Some((at, least)), LinkFunction::Softmax) => {
            let odds = (least / (1.0 - least)).ln().clamp(-1e300, 1e300);
            (at, format!("score{at} - score{} >= {}", 1 - at, float(odds)))
        }
    };
    format!("CASE WHEN {condition} THEN {} ELSE {} END", class(at), class(1 - at))
}
