//! The corpus tasks that use the rarer parts of Aleph, each with what its result must satisfy.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::Deserialize;

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/corpus/aleph");

#[derive(Deserialize)]
struct Tasks {
    /// Prolog for the checks.
    program: String,
    task: Vec<Task>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Task {
    name: String,
    /// A goal that must hold after the task's command, whose result is `Result`.
    #[serde(default)]
    check: String,
    /// Words of the error that the command must raise instead.
    error: Option<String>,
    /// Whether the rules and their covers are those of Aleph's report.
    #[serde(default)]
    same: bool,
}

fn rules(report: &str) -> String {
    let theory = report.rsplit("[theory]").next().unwrap().split("[Training").next().unwrap();
    theory.split_whitespace().collect()
}

fn check(task: &Task, program: &str, (entry, command): (&str, &str)) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    for file in fs::read_dir(Path::new(CORPUS).join(&task.name)).unwrap().map(Result::unwrap) {
        fs::write(folder.path().join(file.file_name()), fs::read(file.path()).unwrap()).unwrap();
    }
    fs::write(folder.path().join("checks.pl"), program).unwrap();
    let load = if entry.ends_with(".pl") { "consult" } else { "read_all" };
    let check = if task.check.is_empty() { "true" } else { &task.check };
    let goal = format!(
        "{load}('{entry}'), set(verbosity, 0), {command}(Result), consult(checks), ({check})"
    );
    let mut run = Command::new(env!("CARGO_BIN_EXE_hornbeam"));
    let run =
        run.args(["-g", &goal]).current_dir(folder.path()).stdin(Stdio::null()).output().unwrap();
    let [stdout, stderr] = [&run.stdout, &run.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let expected = || fs::read_to_string(format!("{CORPUS}/expected/{}.txt", task.name)).unwrap();
    let is_right = match &task.error {
        Some(words) => run.status.code() == Some(2) && stderr.contains(words),
        None => run.status.success() && (!task.same || rules(&stdout) == rules(&expected())),
    };
    if is_right { Ok(()) } else { Err(format!("{}:\n{stdout}{stderr}", task.name)) }
}

#[test]
fn every_features_task_runs_its_command() {
    let Tasks { program, task: tasks } = toml::from_str(include_str!("features.toml")).unwrap();
    let table = fs::read_to_string(format!("{CORPUS}/TASKS.tsv")).unwrap();
    let rows = table.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let rows: Vec<_> = rows.filter(|row| row[1] == "features").collect();
    assert_eq!(rows.len(), tasks.len());
    let failure = |row: &Vec<&str>| {
        let task = tasks.iter().find(|task| task.name == row[0]).expect("each task has its check");
        check(task, &program, (row[2], row[3])).err()
    };
    let failures: Vec<String> = rows.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
