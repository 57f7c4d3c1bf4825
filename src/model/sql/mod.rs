//! A model over imported tables as one SQLite query.
//!
//! `sources` reads each table as the importer does. `goals` unfolds a test into relations and
//! comparisons, which `conditions` writes as SQL, and `cases` puts the conditions together.
//! `outcomes` then gives what a rule or a leaf predicts, and `scores` what an ensemble does.

mod cases;
mod conditions;
mod floats;
mod goals;
mod outcomes;
mod scores;
mod sources;

use itertools::Itertools;

use super::{Error, Model, class_name, signs};
use crate::task::Task;
use crate::task::tables::{Schema, sql_name};
use crate::term::{Value, View};
use conditions::{EXAMPLE, Translator};

/// SQLite refuses a query that names one table more than 65,535 times.
const MOST_REFERENCES: usize = 60_000;
/// A result may have 2,000 columns and a sum 1,000 terms, so more classes get no probabilities.
const MOST_CLASSES: usize = 500;
/// The alias of the step that has each example's `prediction`, and its probabilities from `p0` on.
const OUTCOME: &str = "o";

/// Why a model with no schema has no SQL.
pub const NOT_IMPORTED: &str =
    "SQL needs a model over tables, and this one's task was not made by hornbeam import";

/// The query that gives each row of the target's table its key, its `prediction`, and `p_CLASS`
/// for each class.
///
/// The task's background holds the schema, and any rules that the model calls.
pub fn query(model: &Model, task: &Task) -> Result<String, Error> {
    let program = task.background.program();
    let schema = Schema::of(program)?.ok_or_else(|| Error::Task(NOT_IMPORTED.into()))?;
    let (translator, mut steps) = (&mut Translator::new(&schema, program), Vec::new());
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
    let query = format!(
        "-- Written by hornbeam export, for SQLite 3.35 or later.\n\
         WITH\n{}\nSELECT\n  {key},\n  {OUTCOME}.prediction AS prediction{}\n\
         FROM {from}{filter}\nORDER BY {EXAMPLE}.n;\n",
        sources.definitions().into_iter().chain(steps).format(",\n"),
        probabilities.format("")
    );
    match sources.references(&query) {
        ..=MOST_REFERENCES => Ok(query),
        places => Err(Error::Task(format!(
            "the model reads tables in {places} places, and SQLite allows {MOST_REFERENCES}; learn a smaller one"
        ))),
    }
}

/// The places of the classes whose probabilities are given.
fn with_probabilities(classes: &[Value]) -> std::ops::Range<usize> {
    0..if classes.len() <= MOST_CLASSES { classes.len() } else { 0 }
}

/// A step of the query, which is worked out once.
fn step(name: &str, columns: &str, from: &str) -> String {
    format!("{name} AS MATERIALIZED (\n  SELECT {columns}\n  FROM {from})")
}

/// A text as SQL must have it. A control character is spelt out, so no shell or editor changes it.
fn text(text: &str) -> String {
    let quoted = format!("'{}'", text.replace('\'', "''"));
    let spelt =
        |c: char| if c.is_control() { format!("' || char({}) || '", c as u32) } else { c.into() };
    if text.contains(char::is_control) {
        format!("({})", quoted.chars().map(spelt).join(""))
    } else {
        quoted
    }
}

fn float(value: f64) -> String {
    format!("{value:?}")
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
