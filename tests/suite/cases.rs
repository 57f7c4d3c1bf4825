//! Runs the cases in `tests/cases/*.toml`.
//!
//! A case has a `query`, and may have a `program`, which follows the file's own. `answers` lists
//! the bindings of the variables whose names do not start with `_`; unbound ones are written `_A`,
//! `_B` and so on. `error` is what is raised after them, without `error(` and its context.
//! `deterministic` says that the last answer leaves no choice point. Set `CASES` to run only the
//! files whose names contain it.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use hornbeam::internals::builtins;
use hornbeam::internals::engine::{Limits, Machine, Program, Stop};
use hornbeam::internals::syntax::{self, Reader, WriteOptions};
use hornbeam::internals::term::{Atom, Cell, Term};
use serde::Deserialize;

/// Ends a case that would never end.
const LIMITS: Limits = Limits { inferences: Some(200_000_000), depth: None };

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    program: String,
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    #[serde(default)]
    name: String,
    #[serde(default)]
    program: String,
    query: String,
    #[serde(default)]
    answers: Vec<String>,
    error: Option<String>,
    #[serde(default)]
    deterministic: bool,
}

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    answers: Vec<String>,
    error: Option<String>,
    deterministic: bool,
}

/// Adds the clauses of a text, and runs its directives.
pub fn load(machine: &mut Machine, text: &str) {
    let consult =
        |machine: &mut Machine| builtins::consult_text(machine, Path::new("user"), text.as_bytes());
    let (outcome, diagnostics) = builtins::collect_diagnostics(machine, consult);
    assert!(outcome.is_ok() && diagnostics.is_empty(), "{diagnostics:?} in {text}");
}

/// The terms as text, with their variables named alike.
fn texts(machine: &Machine, terms: &[Term<'_>]) -> Vec<String> {
    let mut options = WriteOptions { priority: 699, ..WriteOptions::quoted() };
    for var in terms.iter().flat_map(|term| term.variables()) {
        let name = format!("_{}", syntax::variable_name(options.variable_names.len()));
        options.variable_names.entry(var).or_insert(name);
    }
    terms.iter().map(|&term| syntax::write(term, machine.program().ops(), &options)).collect()
}

fn bindings(machine: &Machine, variables: &[(&str, Cell)]) -> String {
    let values: Vec<Term<'_>> = variables.iter().map(|&(_, cell)| machine.term(cell)).collect();
    let pairs = variables.iter().zip(texts(machine, &values));
    let pairs: Vec<String> = pairs.map(|((name, _), value)| format!("{name} = {value}")).collect();
    if pairs.is_empty() { "true".into() } else { pairs.join(", ") }
}

fn describe(machine: &Machine, stop: Stop) -> String {
    let Stop::Thrown(thrown) = stop else { return format!("{stop:?}") };
    let ball = thrown.ball.term();
    texts(machine, &[ball.matching(Atom::new("error")).map_or(ball, |[formal, _]| formal)])
        .remove(0)
}

fn run(mut machine: Machine, case: &Case) -> Outcome {
    load(&mut machine, &case.program);
    let (ops, mut reader) =
        (machine.program().ops().clone(), Reader::new(case.query.as_bytes(), Atom::new("query")));
    let goal = reader.read_only(machine.heap_mut(), &ops).unwrap();
    let shown = reader.variables().filter(|(name, _)| !name.starts_with('_'));
    let variables: Vec<(&str, Cell)> =
        shown.map(|(name, variable)| (name, variable.cell)).collect();
    let mut outcome = Outcome::default();
    let ending = machine.solve(goal, LIMITS, |machine| {
        outcome.answers.push(bindings(machine, &variables));
        outcome.deterministic = case.deterministic && !machine.has_alternatives();
        if outcome.answers.len() > case.answers.len() + 2 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    Outcome { error: ending.err().map(|stop| describe(&machine, stop)), ..outcome }
}

#[test]
fn cases() {
    let program = Program::new(builtins::table());
    let wanted = std::env::var("CASES").unwrap_or_default();
    let (mut count, mut failures) = (0, Vec::new());
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy();
        if !name.contains(&wanted) {
            continue;
        }
        let file: File = toml::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
        let mut machine = Machine::new(program.clone());
        load(&mut machine, &file.program);
        for case in file.case {
            let actual = run(machine.fork(), &case);
            let Case { name: title, query, answers, error, deterministic, .. } = case;
            let expected = Outcome { answers, error, deterministic };
            if actual != expected {
                failures.push(format!("{name}: {title} {query}\n  {expected:?}\n  {actual:?}"));
            }
            count += 1;
        }
    }
    assert!(count > 0, "there are no cases");
    assert!(failures.is_empty(), "expected, then actual:\n{}", failures.join("\n"));
}
