//! A model over imported tables as one query.
//!
//! `sources` and `cells` read each table as the importer does, and `checks` stops the query where
//! they cannot. `goals` unfolds a test into relations and comparisons,
//! which `conditions` writes as SQL, and `cases` puts the conditions together. Table tests need no
//! unfolding, and all the aggregates over one path share a join (`groups`).
//! `outcomes` then gives what a rule or a leaf predicts, and `scores` what an ensemble does.
//! `dialect` has the words in which databases differ, and `limits` refuses a query that one would.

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
use crate::term::Value;
use conditions::{EXAMPLE, SqlTranslator};
pub use dialect::Dialect;

/// A result may have 1,600 columns and a sum 1,000 terms, so more classes get no probabilities.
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
    let program = task.background.program();
    let schema = Schema::of(program)?.ok_or_else(|| Error::Task(NOT_IMPORTED.into()))?;
    let (translator, mut steps) = (&mut SqlTranslator::new(&schema, program, dialect), Vec::new());
    let from = match model {
        Model::Rules(rules) => outcomes::of_rules(rules, translator, &mut steps)?,
        Model::Tree(tree) | Model::List(tree) => {
            outcomes::of_tree(tree, &task.settings.m_estimate, translator, &mut steps)?
        }
        Model::Ensemble(ensemble) => scores::outcomes(ensemble, translator, &mut steps)?,
    };
    let (sources, classes) = (&mut translator.sources, model.classes());
    let name = |at: usize| format!("p_{}", class_name(schema.class(classes[at], signs())));
    let names = with_probabilities(&classes).map(name).collect_vec();
    limits::check_result(dialect, &names, classes.len())?;
    let probabilities =
        (0..).zip(&names).map(|(at, name)| format!(",\n  {OUTCOME}.p{at} AS {}", sql_name(name)));
    let (key, filter) = sources.shown_key(EXAMPLE);
    let checks = sources.step("checks");
    steps.push(format!("{checks} AS (\n  {})", checks::query(&schema, sources)));
    // A limit is worked out before any row is given, however the query is used.
    let query = format!(
        "-- Written by hornbeam export, for {}.\n\
         WITH\n{}\nSELECT\n  {key},\n  {OUTCOME}.prediction AS prediction{}\n\
         FROM {from}{filter}\nORDER BY {EXAMPLE}.n\nLIMIT (SELECT * FROM {checks});\n",
        dialect.title(),
        sources.definitions().into_iter().chain(steps).format(",\n"),
        probabilities.format("")
    );
    limits::check(&query, &schema, sources).map(|()| query)
}

/// The places of the classes whose probabilities are given.
fn with_probabilities(classes: &[Value]) -> std::ops::Range<usize> {
    0..if classes.len() <= MOST_CLASSES { classes.len() } else { 0 }
}

/// Each class as the target's column has it. Only SQLite's columns may mix numbers and texts.
fn class_literals(dialect: Dialect, schema: &Schema, classes: &[Value]) -> Vec<String> {
    let classes = classes.iter().map(|&class| schema.class(class, signs())).collect_vec();
    let is_whole = |class: &Value| class.term().as_int().is_some();
    let keeps_numbers = dialect == Dialect::Sqlite || classes.iter().all(is_whole);
    let literal = |class: &Value| match class_name(*class) {
        digits if keeps_numbers && is_whole(class) => digits,
        name => dialect.text(&name),
    };
    classes.iter().map(literal).collect()
}
