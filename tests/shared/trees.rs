//! Holds trees to ACE's results, and their programs to SWI-Prolog.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path)
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn learn(task: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hornbeam"));
    command.arg("learn").arg(task);
    command
}

fn settings_file(task: &str) -> PathBuf {
    let files = fs::read_dir(shared("corpus/ace").join(task)).unwrap();
    files
        .map(|file| file.unwrap().path())
        .find(|path| path.extension() == Some("s".as_ref()))
        .unwrap()
}

/// A report without what differs on purpose, and with the error estimate to ten digits.
fn comparable(report: &str) -> Vec<String> {
    let is_shared =
        |line: &&str| !line.is_empty() && !line.contains("time:") && !line.contains("ssion rate");
    let line = |line: &str| match line.trim().strip_prefix("C4.5 error estimate: ") {
        Some(rest) => format!("{:.9e}", rest.split(',').next().unwrap().parse::<f64>().unwrap()),
        // ACE prints atoms without their quotes.
        None => line.replace('\'', ""),
    };
    report.lines().filter(is_shared).map(line).collect()
}

#[test]
fn the_corpus_gives_the_results_of_ace() {
    let expected: Vec<PathBuf> = fs::read_dir(shared("corpus/ace/expected"))
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    assert_eq!(expected.len(), 12);
    for path in expected {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let (task, setting) = name.split_once('.').map_or((name, None), |it| (it.0, Some(it.1)));
        let settings = setting.map(|setting| format!("--set={}", setting.replace('-', "=")));
        let ours = comparable(&output(learn(&settings_file(task)).args(settings)));
        let theirs = comparable(&fs::read_to_string(&path).unwrap());
        ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{name}"));
        assert_eq!(ours.len(), theirs.len(), "{name}");
    }
}

/// Saves a model, and checks that SWI-Prolog gets as many examples right with it as we report.
///
/// `right` has an answer for each of those. The knowledge base is read as terms, into `fact/1`.
#[track_caller]
fn check_in_swipl(
    task: &Path,
    options: &[&str],
    background: &[PathBuf],
    target: &str,
    right: &str,
) {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model.pl");
    let report = output(learn(task).args(options).args(["--json", "-o"]).arg(&model));
    let train = &serde_json::from_str::<serde_json::Value>(&report).unwrap()["train"];
    let expected = train["accuracy"].as_f64().unwrap() * train["examples"].as_f64().unwrap();
    let goal = format!(
        "forall((member(File, {background:?}), read_file_to_terms(File, Terms, []), member(Term, Terms)), \
                (Term = {target} -> assertz(fact(Term)) ; assertz(Term))), \
         consult({model:?}), aggregate_all(count, ({right}), Count), print(Count)"
    );
    let found =
        output(Command::new("swipl").args(["--on-warning=status", "-g", &goal, "-t", "halt"]));
    assert_eq!(found, expected.round().to_string(), "{task:?}");
}

#[test]
fn programs_give_the_same_predictions_in_swi_prolog() {
    let check = |task: &Path, options: &[&str], name: &str| {
        let background = ["bg", "kb"].map(|extension| task.with_extension(extension));
        let right = format!("fact({name}(Key, Class)), once({name}(Key, [Found])), Found == Class");
        check_in_swipl(task, options, &background, &format!("{name}(_, _)"), &right);
    };
    let loans = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/loans/loans.s");
    check(&loans, &[], "loan");
    for learner in ["rules", "forest", "boost", "weighted"] {
        check(&loans, &["--learner", learner], "loan");
    }
    check(&settings_file("uwcse"), &[], "uwcse");
    check(&settings_file("carcinogenesis"), &[], "canc_d");

    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    let mut generate = Command::new("python3");
    output(
        generate
            .arg(shared("tools/make_sisyphus.py"))
            .arg("7")
            .arg(folder.path())
            .arg("--train=360"),
    );
    check(&file("sisyphus.s"), &[], "taska");
    fs::write(file("tests.pl"), "eq(X,X). smeq(X,Y) :- X =< Y. greq(X,Y) :- X >= Y.\n").unwrap();
    check_in_swipl(
        &file("sisyphus.b"),
        &["--learner=tree"],
        &["tests.pl", "tables.pl", "sisyphus.kb"].map(file),
        "taska(_, _)",
        "fact(taska(Key, Class)), (taska(Key) -> Class == 1 ; Class \\== 1)",
    );
}

#[test]
fn a_dated_model_with_linear_terms_gives_the_same_numbers_in_swi_prolog() {
    let (folder, as_of) = (tempfile::tempdir().unwrap(), |case: usize| 10 + case % 9);
    let (mut cases, mut events) =
        ("id,date,size,y\n".to_owned(), "case_id,date,amount\n".to_owned());
    let mut expected = Vec::new();
    for case in 1..=200 {
        let (size, mut earlier) = (case * 37 % 41, 0);
        for day in (1..28).step_by(2 + case % 5) {
            let amount = (case * 7 + day * day) % 13;
            events += &format!("k{case},2024-01-{day:02},{amount}\n");
            earlier += if day < as_of(case) { amount } else { 0 };
        }
        expected.push((3 * size + 2 * earlier).to_string());
        cases += &format!("k{case},2024-01-{},{size},{}\n", as_of(case), expected[case - 1]);
    }
    fs::write(folder.path().join("cases.csv"), cases).unwrap();
    fs::write(folder.path().join("events.csv"), events).unwrap();
    let found = super::evaluation::shell(
        folder.path(),
        r#"hornbeam import cases.csv events.csv --target y -o t >/dev/null
           hornbeam learn t -o model.pl >/dev/null
           grep -v '^:- \(mode\|set\|determination\)' t.b > background.pl
           swipl --on-warning=status -g "consult([background, model]), forall(between(1, 200, N), \
               (atom_concat(k, N, Case), cases_y(Case, Y), format('~0f~n', [Y])))" -t halt"#,
    );
    assert_eq!(found.lines().collect::<Vec<_>>(), expected);
}
