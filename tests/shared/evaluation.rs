//! Shards under GNU parallel, and the corpus's published folds.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// What a shell command prints in a folder, with `hornbeam` on the path and the corpus in `$CORPUS`.
#[track_caller]
pub fn shell(folder: &Path, line: &str) -> String {
    let binary = Path::new(env!("CARGO_BIN_EXE_hornbeam"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus/aleph");
    let mut command = Command::new("bash");
    command.args(["-eo", "pipefail", "-c", line]).current_dir(folder);
    let output = command.env("PATH", path).env("CORPUS", corpus).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn timeless(json: &str) -> Vec<&str> {
    json.lines().filter(|line| !line.contains("\"seconds")).collect()
}

#[test]
fn gnu_parallel_spreads_the_shards() {
    let folder = tempfile::tempdir().unwrap();
    let shell = |line: &str| shell(folder.path(), line);
    shell(r#"cp -r "$CORPUS"/alzheimer-amine/* ."#);
    for command in
        ["cv amine --fold-files folds/amine", "compare amine --samples 3 --sample-size 50,99"]
    {
        let sharded = format!("parallel hornbeam {command} --shard {{}}/4 ::: 1 2 3 4");
        let merged = shell(&format!("{sharded} | hornbeam cv --merge - --json"));
        assert_eq!(timeless(&merged), timeless(&shell(&format!("hornbeam {command} --json"))));
    }
    let sweep = |name: &str| format!("hornbeam phase-map {name} -m 5:8 -L 11,30 --trials 20");
    shell(&format!("parallel {} --shard {{}}/3 ::: 1 2 3", sweep("parts")));
    assert_eq!(shell(&(sweep("parts") + " --merge")), shell(&sweep("whole")));
    assert_eq!(shell("cat parts/cover.csv parts/*.svg"), shell("cat whole/cover.csv whole/*.svg"));
}

/// The accuracies are Aleph's own on these folds, to a tenth of a point.
#[test]
fn published_folds_give_the_accuracy_of_aleph() {
    for (task, stem, expected) in [
        ("alzheimer-amine", "amine", "63.0"),
        ("mutagenesis", "mutagenesis", "83.5"),
        ("mesh", "mesh", "87.7"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let line = format!(
            r#"cp -r "$CORPUS"/{task}/* . && hornbeam cv {stem} --fold-files folds/{stem} --json"#
        );
        let result: Value = serde_json::from_str(&shell(folder.path(), &line)).unwrap();
        assert_eq!(
            format!("{:.1}", 100.0 * result["accuracy"].as_f64().unwrap()),
            expected,
            "{task}"
        );
    }
}
