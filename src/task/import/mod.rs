//! Tables as a task: facts, examples, and a bias that follows from their schema.

mod bias;
mod files;
mod lock;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use smallvec::SmallVec;

pub use files::{is_untouched, outputs};

use super::{Declarations, Examples, Sign, ace, sources};
use crate::atom;
use crate::builtins::consult_text;
use crate::engine::{Machine, Program, Stop, clause_parts};
use crate::tables::{self, Database, ImportOptions, ImportReport, Schema, Tables, constant};
use crate::term::{Cell, Functor, Heap, Stored, Value};
use files::TaskFiles;

/// Writes the task for the tables in some files, in `STEM.b` and the files beside it.
pub fn write(
    files: &[PathBuf],
    stem: &Path,
    options: &ImportOptions,
    program: &Program,
) -> tables::Result<ImportReport> {
    let outputs = TaskFiles::claim(stem, files)?;
    let (database, mut report) = tables::infer(&Tables::from_files(files), options, program)?;
    outputs.write(&database, &database.rows(), options.force)?;
    report.files = outputs.0.into();
    Ok(report)
}

/// Makes a database the machine's task, in place of the last one, as if its files had been read.
pub fn load(m: &mut Machine, database: &Database) -> Result<(), Stop> {
    sources::begin(m, Path::new(""));
    let (before, bias) = (m.program().clone(), bias::text(database, &database.rows(), None));
    add_facts(database, |_| true, m.program_mut());
    m.state::<Declarations>().examples = examples(database, true);
    let ended = consult_text(m, Path::new("<tables>"), bias.as_bytes());
    let defined: Vec<Functor> = m.program().predicates().collect();
    sources::note_defined(m, defined.into_iter().filter(|&it| !before.is_user_defined(it)));
    ended
}

/// Loads the rules that every imported task has.
pub fn background(m: &mut Machine) -> Result<(), Stop> {
    consult_text(m, Path::new("import"), bias::COMPARISONS.as_bytes())
}

/// Whether `lteq/2` and `gteq/2` are as an import wrote them, if they are defined.
pub fn has_our_comparisons(program: &Program) -> bool {
    let ours = ace::our_clauses(bias::COMPARISONS);
    let names = [atom!("lteq"), atom!("gteq")];
    names
        .into_iter()
        .flat_map(|it| program.clauses(Functor::new(it, 2)))
        .all(|it| ours.contains(&it))
}

/// Defines `lteq/2` and `gteq/2` as an import writes them.
pub fn define_comparisons(program: &mut Program) {
    program.abolish_all([atom!("lteq"), atom!("gteq")].map(|it| Functor::new(it, 2)));
    ace::define(program, bias::COMPARISONS);
}

/// Gives a program a schema's relations with no rows, in place of all that it has under their names.
pub fn declare_relations(schema: &Schema, program: &mut Program) {
    let rules = ace::our_clauses(&schema.visibility_rules());
    let heads = rules.iter().filter_map(|it| clause_parts(it.term()).0.functor());
    let stored = || schema.stored_relations().map(|(predicate, _)| predicate);
    program.abolish_all(heads.chain(stored()));
    stored().for_each(|predicate| program.declare(predicate));
    for rule in &rules {
        program.add_clause(rule.term(), None).expect("no builtin has the name");
    }
}

/// Puts the facts that are `called` in a program, in place of all that it has under the schema.
pub fn add_facts(database: &Database, called: impl Fn(Functor) -> bool, program: &mut Program) {
    declare_relations(&database.schema, program);
    fill_relations(database, called, program);
}

/// Adds those facts to a program whose relations have no rows.
pub fn fill_relations(
    database: &Database,
    called: impl Fn(Functor) -> bool,
    program: &mut Program,
) {
    let mut heap = Heap::default();
    for (predicate, relation) in database.schema.stored_relations() {
        if !called(predicate) {
            continue;
        }
        for fact in database.facts(relation) {
            heap.truncate(0);
            let args = fact.map(|value| heap.value(value));
            let fact = heap.compound(predicate.name, &args);
            program.add_clause(heap.term(fact), None).expect("no builtin has the name");
        }
    }
}

/// The sign of the example for a labelled row, and its arguments.
fn example(schema: &Schema, key: Value, label: Value) -> (Sign, SmallVec<[Value; 2]>) {
    match &schema.target.signs {
        Some([positive, _]) if constant(positive) == label => (Sign::Positive, [key][..].into()),
        Some(_) => (Sign::Negative, [key][..].into()),
        None => (Sign::Positive, [key, label].into()),
    }
}

/// The target's rows as examples: those that have labels, or else all, as positives with no label.
pub fn examples(database: &Database, is_labelled: bool) -> Examples {
    let (schema, mut signed) = (&database.schema, [Vec::new(), Vec::new()]);
    for row in database.rows() {
        let (sign, args) = match row.label {
            Some(label) if is_labelled => example(schema, row.key, label),
            _ if is_labelled => continue,
            _ => (Sign::Positive, [row.key][..].into()),
        };
        signed[sign as usize].push(Stored::build(|heap| {
            let mut args: Vec<Cell> = args.iter().map(|&value| heap.value(value)).collect();
            args.resize_with(2 - usize::from(schema.target.signs.is_some()), || heap.var());
            heap.compound(schema.target.predicate, &args)
        }));
    }
    let mut examples = Examples::default();
    [examples.positives, examples.negatives] = signed.map(Arc::new);
    examples
}
