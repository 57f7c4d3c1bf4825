//! Runs the cases in `tests/aleph/*.toml`: Aleph's commands, as typed after `read_all/1`.
//!
//! A case's task is its file's `b`, `f` and `n`, or its own, with `more` added to the background.
//! Its `goal` (by default `induce`) reads `input`. Then `theory` lists the rules of the last report,
//! each of `shows` and none of `hides` is in the output, layout apart, and `files` begin as given.
//! With `error`, the goal raises an error with those words. Set `CASES` to choose files by name.
//!
//! Expected values are Aleph's on SWI-Prolog, unless a case says why it `differs`.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;

use crate::folder::Folder;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    b: String,
    f: String,
    n: String,
    case: Vec<Case>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    differs: String,
    b: Option<String>,
    f: Option<String>,
    n: Option<String>,
    more: String,
    goal: Option<String>,
    input: String,
    theory: Option<Vec<String>>,
    shows: Vec<String>,
    hides: Vec<String>,
    files: BTreeMap<String, String>,
    error: Option<String>,
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// The rules of the last report in some output.
fn rules(output: &str) -> Vec<String> {
    let report = output.rsplit("[theory]").next().unwrap().split("[time").next().unwrap();
    let report = report.split("[Training set").next().unwrap();
    let rule = |text: &str| squeezed(text.split_once('\n').unwrap().1);
    report.split("[Rule ").skip(1).map(rule).collect()
}

fn check(file: &File, case: &Case) -> Result<(), String> {
    let background = format!("{}\n{}", case.b.as_ref().unwrap_or(&file.b), case.more);
    let (positives, negatives) =
        (case.f.as_ref().unwrap_or(&file.f), case.n.as_ref().unwrap_or(&file.n));
    let folder = Folder::new(&[("t.b", &background), ("t.f", positives), ("t.n", negatives)]);
    let goal = format!("read_all(t), {}", case.goal.as_deref().unwrap_or("induce"));
    let run = folder.run_with_input(&["-g", &goal], &case.input);
    let output = squeezed(&(run.stdout.clone() + &run.stderr));
    let expect = |holds: bool, what: &str| match holds {
        true => Ok(()),
        false => Err(format!(
            "{} {}: expected {what} in\n{}{}",
            case.name, case.differs, run.stdout, run.stderr
        )),
    };
    match &case.error {
        Some(words) => expect(run.status == 2 && run.stderr.contains(words), words)?,
        None => expect(run.status == 0, "success")?,
    }
    if let Some(theory) = &case.theory {
        let wanted: Vec<String> = theory.iter().map(|rule| squeezed(rule)).collect();
        expect(run.stdout.contains("[theory]") && rules(&run.stdout) == wanted, &theory.join(" "))?;
    }
    case.shows.iter().try_for_each(|text| expect(output.contains(&squeezed(text)), text))?;
    case.hides
        .iter()
        .try_for_each(|text| expect(!output.contains(&squeezed(text)), &format!("no {text}")))?;
    case.files.iter().try_for_each(|(name, text)| {
        let written = folder.read(name);
        expect(squeezed(&written).starts_with(&squeezed(text)), &format!("{text}, not {written},"))
    })
}

#[test]
fn aleph_cases() {
    let (wanted, mut count, mut failures) =
        (std::env::var("CASES").unwrap_or_default(), 0, Vec::new());
    for entry in fs::read_dir(format!("{ROOT}/tests/aleph")).unwrap() {
        let path = entry.unwrap().path();
        if path.file_name().unwrap().to_string_lossy().contains(&wanted) {
            let file: File = toml::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
            failures.extend(file.case.iter().filter_map(|case| check(&file, case).err()));
            count += file.case.len();
        }
    }
    assert!(count > 0, "there are no cases");
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn settings_page_is_current() {
    let (path, page) = (
        format!("{ROOT}/docs/reference/settings.md"),
        hornbeam::internals::task::reference::page(),
    );
    if std::env::var_os("UPDATE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert_eq!(fs::read_to_string(path).unwrap(), page);
}
