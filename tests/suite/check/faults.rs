//! Runs the cases in `tests/check.toml`, and the other fronts of `check`.

use std::collections::BTreeMap;

use hornbeam::internals::check::Flaw;
use serde::Deserialize;
use serde_json::Value as Json;

use super::customers;

#[derive(Deserialize)]
struct File {
    case: Vec<Case>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    ace: bool,
    replace: Vec<[String; 3]>,
    append: BTreeMap<String, String>,
    finds: Vec<[String; 2]>,
    is_cheap: bool,
}

fn run(case: &Case) -> Result<(), String> {
    let (folder, task) = (customers(), if case.ace { "a.s" } else { "t" });
    case.replace.iter().for_each(|[file, from, to]| folder.replace(file, from, to));
    case.append.iter().for_each(|(file, more)| folder.append(file, more));
    let run = folder.run(&["check", task, "--json"]);
    let result: Json = serde_json::from_str(&run.stdout).map_err(|_| format!("{run:?}"))?;
    let found = result["findings"].as_array().unwrap();
    let agrees = |(found, [heading, words]): (&Json, &[String; 2])| {
        let [severity, kind, file, message, fix] = ["severity", "kind", "file", "message", "fix"]
            .map(|key| found[key].as_str().unwrap_or(""));
        format!("{severity} {kind} {file}:{}", found["line"]) == *heading
            && format!("{message}; {fix}").contains(words)
            && (!fix.is_empty() || kind == "loading")
    };
    let has_errors = case.finds.iter().any(|[heading, _]| heading.starts_with("error"));
    if found.len() != case.finds.len()
        || !found.iter().zip(&case.finds).all(agrees)
        || run.status != i32::from(has_errors)
    {
        return Err(format!("{}: exit {} with {}", case.name, run.status, run.stdout));
    }
    let Some(run) = case.is_cheap.then(|| folder.run(&["learn", task])) else { return Ok(()) };
    let is_warned = |[_, words]: &[String; 2]| run.stderr.matches(words).count() == 1;
    match run.status == 0 && case.finds.iter().all(is_warned) {
        true => Ok(()),
        false => Err(format!("{}: learn gave {run:?}", case.name)),
    }
}

#[test]
fn each_fault_is_found_where_it_is() {
    let File { case: cases } = toml::from_str(include_str!("../../check.toml")).unwrap();
    let failures: Vec<String> = cases.iter().filter_map(|case| run(case).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_examples_are_quiet() {
    let folder = customers();
    for name in ["family/family", "lists/lists", "loans/loans", "trains/trains"] {
        let task = format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"));
        let run = folder.run(&["check", "--strict", &task]);
        assert_eq!((run.status, &run.stdout[..]), (0, "no faults found\n"), "{name}");
        assert_eq!(folder.run(&["learn", &task]).stderr, "", "{name}");
    }
}

#[test]
fn the_status_tells_errors_from_warnings_and_from_no_task() {
    let folder = customers();
    folder.append("t.f", "churn(c3).");
    let run = folder.run(&["check", "t"]);
    assert!(run.status == 0 && run.stdout.ends_with("0 errors, 1 warning\n"), "{run:?}");
    assert_eq!(folder.run(&["check", "t", "--strict"]).status, 1);
    for task in ["nowhere", "nowhere.s"] {
        let run = folder.run(&["check", task]);
        assert!(run.status == 2 && run.stderr.contains("cannot read nowhere"), "{run:?}");
    }
}

#[test]
fn many_faults_of_a_kind_are_counted() {
    let folder = customers();
    folder.append("t.n", &folder.read("t.n"));
    assert!(folder.run(&["check", "t"]).stdout.contains("(and 30 more like it)"));
    assert!(folder.run(&["learn", "t"]).stderr.contains("(and 37 more like it)"));
}

#[test]
fn the_builtins_and_the_library_find_the_same() {
    let folder = customers();
    assert_eq!(folder.run(&["-g", "read_all(t), check"]).stdout, "no faults found\n");
    folder.replace("t.b", "late(+order)", "late(+ordr)");
    let run = folder.run(&["-g", "read_all(t), check"]);
    assert_eq!((run.status, run.stdout), (1, folder.run(&["check", "t"]).stdout));
    let goal = "read_all(t), check([finding(error, unproduced_type, _:3, _, Fix)]), write(Fix)";
    assert_eq!(folder.run(&["-g", goal]).stdout, "did you mean order?");
    let mut engine = hornbeam::Engine::new();
    engine.load_task(folder.path().join("t")).unwrap();
    let findings = engine.check().unwrap();
    assert!(findings.len() == 1 && findings[0].flaw == Flaw::UnproducedType, "{findings:?}");
    let warnings = engine.learn(hornbeam::Learner::Rules).unwrap().warnings;
    assert_eq!(warnings[0], findings[0].as_warning());
}

#[test]
fn a_number_that_follows_the_target_is_a_leak() {
    let folder = customers();
    folder.write("a.kb", "status(C, Days) :- idle_days(C, Idle), Days is 2 * Idle + 1.");
    folder.append("a.s", "tilde_mode(regression). type(idle_days(customer, days)).");
    assert_eq!(folder.run(&["check", "a.s"]).stdout, "no faults found\n");
    folder.append("a.s", "rmode(idle_days(+C, -D)).");
    let said = folder.run(&["check", "a.s"]).stdout;
    assert!(said.contains("a.s:10:1: idle_days/2 gives the label away"), "{said}");
}

#[test]
fn identifiers_are_names_and_serial_numbers() {
    use hornbeam::internals::syntax::{Ops, parse};
    use hornbeam::internals::task::identifiers::is_identifier;
    let judge = |text: &dyn Fn(usize) -> String| {
        let value = |n| {
            hornbeam::internals::term::Value::of(parse(&text(n), &Ops::default()).unwrap().term())
        };
        is_identifier(&(0..200).filter_map(value).collect::<Vec<_>>())
    };
    assert!(judge(&|n| format!("c{n}")) && judge(&|n| (5000 + 2 * n).to_string()));
    assert!(!judge(&|n| format!("kind{}", n % 40)) && !judge(&|n| format!("{n}.5")));
    assert!(!judge(&|n| (n * n * 31).to_string()) && !judge(&|n| (n % 90).to_string()));
}
