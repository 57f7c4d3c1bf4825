//! A model over imported tables as one SQLite query.
//!
//! `sources` reads each table as the importer does. `goals` unfolds a test into relations and
//! comparisons, which `conditions` writes as SQL. `cases` and `scores` put the conditions together.

mod cases;
mod conditions;
mod goals;
mod scores;
mod sources;

use itertools::Itertools;

use super::{Error, Model, signs};
use crate::engine::Program;
use crate::task::tables::Schema;
use crate::term::{Value, View};
use conditions::{EXAMPLE, Translator};

/// SQLite refuses a query that names one table more than 65,535 times.
const MOST_REFERENCES: usize = 60_000;

/// Why a model with no schema has no SQL.
pub const NOT_IMPORTED: &str =
    "SQL needs a model over tables, and this one's task was not made by hornbeam import";

/// The query that gives each row of the target's table its key and its `prediction`.
///
/// The program holds the schema, and any rules that the model calls.
pub fn query(model: &Model, program: &Program) -> Result<String, Error> {
    let schema = Schema::of(program)?.ok_or_else(|| Error::Task(NOT_IMPORTED.into()))?;
    let mut translator = Translator::new(&schema, program);
    let (target, mut steps) = (translator.sources.table(schema.target.table), Vec::new());
    let mut from = format!("{target} AS {EXAMPLE}");
    let prediction = match model {
        Model::Rules(rules) => cases::theory(&rules.theory, &mut translator)?,
        Model::Tree(tree) | Model::List(tree) => {
            let leaf = |at: usize| match &tree.nodes[at].summary {
                leaf if let Some(&class) = tree.classes.get(leaf.class) => {
                    class_literal(&schema, class)
                }
                leaf => float(leaf.values[0]),
            };
            cases::tree(tree, &leaf, &mut |query| translator.test(&tree.target, query))?
        }
        Model::Ensemble(ensemble) => {
            from += &scores::add_up(ensemble, &mut translator, &mut steps)?;
            scores::prediction(ensemble, &schema)
        }
    };
    let sources = &mut translator.sources;
    if sources.references > MOST_REFERENCES {
        return Err(Error::Task(format!(
            "the model reads tables in {} places, and SQLite allows {MOST_REFERENCES}; learn a smaller one",
            sources.references
        )));
    }
    let (key, filter) = sources.shown_key(EXAMPLE);
    let steps = sources.definitions().into_iter().chain(steps).join(",\n");
    Ok(format!(
        "-- Written by hornbeam export, for SQLite 3.35 or later.\n\
         WITH\n{steps}\nSELECT\n  {key},\n  {prediction} AS prediction\nFROM {from}{filter}\nORDER BY {EXAMPLE}.n;\n"
    ))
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
