//! The INRIA suite for ISO Prolog. Every case passes, apart from those listed with their reasons.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use hornbeam::internals::builtins;
use hornbeam::internals::engine::{Limits, Machine, Program};
use hornbeam::internals::syntax::Reader;
use hornbeam::internals::term::Atom;

const LIMITS: Limits = Limits { inferences: Some(1_000_000), depth: None };

/// Each case of a file by `name:line`, with what went wrong if it failed.
fn run_file(m: &mut Machine, path: &Path) -> Vec<(String, Option<String>)> {
    let (text, name) = (fs::read(path).unwrap(), path.file_name().unwrap().to_str().unwrap());
    let (mut reader, ops) = (Reader::new(&text, Atom::new(name)), m.program().ops().clone());
    let mut results = Vec::new();
    while let Some(case) = reader.read(m.heap_mut(), &ops) {
        let failure = case.map_or_else(
            |error| Some(error.to_string()),
            |case| {
                let goal = m.heap_mut().compound(Atom::new("run_tests"), &[case]);
                let (passed, written) = builtins::capture_output(m, |m| m.succeeds(goal, LIMITS));
                (!passed.unwrap()).then_some(written)
            },
        );
        results.push((format!("{name}:{}", reader.location().line), failure));
        reader.set_double_quotes(builtins::double_quotes(m.program()));
    }
    results
}

#[test]
fn the_suite_passes_but_for_the_listed_cases() {
    let mut machine = Machine::new(Program::new(builtins::table()));
    builtins::consult(&mut machine, Path::new("tests/shared/inria.pl")).unwrap();
    let files =
        fs::read_dir("../shared/conformance/inria").unwrap().map(|entry| entry.unwrap().path());
    let results: Vec<_> = files.flat_map(|path| run_file(&mut machine.fork(), &path)).collect();
    let total = results.len();
    let failures: BTreeMap<_, _> =
        results.into_iter().filter_map(|(case, failure)| Some((case, failure?))).collect();
    let known: BTreeMap<String, String> = toml::from_str(include_str!("inria.toml")).unwrap();
    println!("{} of {total} cases pass", total - failures.len());
    assert!(failures.keys().eq(known.keys()), "the failures are not those listed: {failures:#?}");
    assert!(failures.len() * 20 <= total, "fewer than 95% of {total} cases pass");
}
