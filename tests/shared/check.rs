//! `check` finds in the corpus what is there, and nothing else.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use itertools::Itertools;
use serde_json::Value as Json;

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/corpus");

/// The kinds of fault in a task, which is checked in a copy because it may write files.
fn kinds(folder: &Path, entry: &str) -> String {
    let copy = tempfile::tempdir().unwrap();
    for file in walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap) {
        let to = copy.path().join(file.path().strip_prefix(folder).unwrap());
        match file.path().is_dir() {
            true => fs::create_dir_all(to).unwrap(),
            false => fs::write(to, fs::read(file.path()).unwrap()).unwrap(),
        }
    }
    let mut run = Command::new(env!("CARGO_BIN_EXE_hornbeam"));
    let run = run.args(["check", entry, "--json"]).current_dir(copy.path()).stdin(Stdio::null());
    let result: Json = serde_json::from_slice(&run.output().unwrap().stdout).unwrap();
    let findings = result["findings"].as_array().unwrap().iter();
    findings.map(|it| it["kind"].as_str().unwrap()).sorted().dedup().join(" ")
}

#[test]
fn only_the_tasks_with_faults_have_findings() {
    let expected: BTreeMap<String, String> = toml::from_str(include_str!("check.toml")).unwrap();
    let table = fs::read_to_string(format!("{CORPUS}/aleph/TASKS.tsv")).unwrap();
    let rows = table.lines().skip(1).map(|line| line.split('\t').collect_vec());
    let mut tasks = rows.map(|row| (format!("aleph/{}", row[0]), row[2].to_owned())).collect_vec();
    for file in walkdir::WalkDir::new(format!("{CORPUS}/ace")).into_iter().map(Result::unwrap) {
        if file.path().extension().is_some_and(|it| it == "s") {
            let folder = file.path().parent().unwrap().strip_prefix(CORPUS).unwrap();
            tasks.push((folder.display().to_string(), file.file_name().display().to_string()));
        }
    }
    let check = |(name, entry): (String, String)| {
        let kinds = kinds(&Path::new(CORPUS).join(&name), &entry);
        (!kinds.is_empty()).then_some((name, kinds))
    };
    assert_eq!(tasks.into_iter().filter_map(check).collect::<BTreeMap<_, _>>(), expected);
}
