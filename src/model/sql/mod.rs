//! A model over imported tables as one SQLite query.
//!
//! `sources` and `cells` read each table as the importer does, and `checks` stops the query where
//! they cannot. `goals` unfolds a test into relations and comparisons,
//! which `conditions` writes as SQL, and `cases` puts the conditions together. Table tests need no
//! unfolding, and all the aggregates over one path share a join (`groups`).
//! `outcomes` then gives what a rule or a leaf predicts, and `scores` what an ensemble does.
//! `limits` refuses a query that SQLite would.

mod cases;
mod cells;
mod checks;
mod conditions;
mod dialect;
mod floats;
mod goals;
mod groups;
mod limits;
mod outcomes;
mod scores;
mod sources;
mod sums;

use itertools::Itertools;

use super::{Error, Model, class_name, signs};
use crate::tables::{Schema, sql_name};
use crate::task::Task;
use crate::term::{Value, View};
use conditions::{EXAMPLE, SqlTranslator};
pub use dialect::Dialect;
use floats::float;

/// Keeps SQLite from working a subquery out again for each use of its columns. `MATERIALIZED` does
/// not in the first releases of 3.35, where the copies of a long sum then fill the memory.
const FENCE: &str = "LIMIT -1 OFFSET 0";
/// A result may have 2,000 columns and a sum 1,000 terms, so more classes get no probabilities.
const MOST_CLASSES: usize = 500;
/// The terms that a compound query may have.
const MOST_TERMS: usize = 500;
/// The alias of the step that has each example's `prediction`, and its probabilities from `p0` on.
const OUTCOME: &str = "o";

/// Why a model with no schema has no SQL.
pub const NOT_IMPORTED: &str =
    "SQL needs a model over tables, and this one's task was not made by hornbeam import";

/// The query that gives each row of the target's table its key, its `prediction`, and `p_CLASS`
/// for each class.
///
/// The task's background holds the schema, and any rules that the model calls.
pub fn query(model: &Model, task: &Task, dialect: Dialect) -> Result<String, Error> {
    if dialect != Dialect::Sqlite {
        return Err(Error::Task("only SQLite's queries can be written".into()));
    }
    let program = task.background.program();
    let schema = Schema::of(program)?.ok_or_else(|| Error::Task(NOT_IMPORTED.into()))?;
    let (translator, mut steps) = (&mut SqlTranslator::new(&schema, program), Vec::new());
    let from = match model {
        Model::Rules(rules) => outcomes::of_rules(rules, translator, &mut steps)?,
        Model::Tree(tree) | Model::List(tree) => {
            outcomes::of_tree(tree, &task.settings.m_estimate, translator, &mut steps)?
        }
        Model::Ensemble(ensemble) => scores::outcomes(ensemble, translator, &mut steps)?,
    };
    let (sources, classes) = (&mut translator.sources, model.classes());
    let probabilities = with_probabilities(&classes).map(|at| {
        let class = class_name(schema.class(classes[at], signs()));
        format!(",\n  {OUTCOME}.p{at} AS {}", sql_name(&format!("p_{class}")))
    });
    let (key, filter) = sources.shown_key(EXAMPLE);
    let checks = sources.step("checks");
    steps.push(format!("{checks} AS (\n  {})", checks::query(&schema, sources)));
    // A limit is worked out before any row is given, however the query is used.
    let query = format!(
        "-- Written by hornbeam export, for SQLite 3.35 or later.\n\
         WITH\n{}\nSELECT\n  {key},\n  {OUTCOME}.prediction AS prediction{}\n\
         FROM {from}{filter}\nORDER BY {EXAMPLE}.n\nLIMIT (SELECT * FROM {checks});\n",
        sources.definitions().into_iter().chain(steps).format(",\n"),
        probabilities.format("")
    );
    limits::check(&query, &schema, sources).map(|()| query)
}

/// The places of the classes whose probabilities are given.
fn with_probabilities(classes: &[Value]) -> std::ops::Range<usize> {
    0..if classes.len() <= MOST_CLASSES { classes.len() } else { 0 }
}

/// A step of the query, which is worked out once.
fn step(name: &str, columns: &str, from: &str) -> String {
    format!("{name} AS MATERIALIZED (\n  SELECT {columns}\n  FROM {from} {FENCE})")
}

/// A text as SQL must have it. A control character is spelt out, so no shell or editor changes it.
/// So is a double quote, so that no text can be taken for the name of a step.
fn text(text: &str) -> String {
    let quoted = format!("'{}'", text.replace('\'', "''"));
    let is_spelt = |c: char| c.is_control() || c == '"';
    let spelt =
        |c: char| if is_spelt(c) { format!("' || char({}) || '", c as u32) } else { c.into() };
    if text.contains(is_spelt) {
        format!("({})", quoted.chars().map(spelt).join(""))
    } else {
        quoted
    }
}

/// A number or an atom as SQL.
fn literal(value: Value) -> Option<String> {
    match value.term().view() {
        View::Int(whole) => Some(whole.to_string()),
        View::Float(real) if real.is_finite() => Some(float(real)),
        View::Atom(name) => Some(text(name.as_str())),
        _ => None,
    }
}

/// A class as the target's column has it.
fn class_literal(schema: &Schema, class: Value) -> String {
    literal(schema.class(class, signs())).unwrap_or("NULL".into())
}
