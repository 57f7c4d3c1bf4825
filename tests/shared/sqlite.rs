//! Exported SQL in the installed `sqlite3`, on CSV files that its `.import` loads as text.

use std::fmt::Write;

use itertools::Itertools;

use super::evaluation::shell;

/// The tables that the model and its query give.
const BOTH: &str = "
    hornbeam export model.pl --sql -o model.sql
    hornbeam predict model.pl *.csv
    echo
    for file in *.csv; do echo \".import $file ${file%.csv}\"; done | cat - model.sql |
        sqlite3 -bail -csv -header -separator \"$DELIMITER\" | tr -d '\r' | tr ';' ,";

#[track_caller]
fn check(folder: &std::path::Path, delimiter: char, options: &str) {
    let line = format!(
        "DELIMITER='{delimiter}'; hornbeam learn task {options} -o model.pl >/dev/null {BOTH}"
    );
    let output = shell(folder, &line);
    let (ours, theirs) = output.split_once("\n\n").unwrap();
    assert!(ours.contains(",yes") && ours.contains(",no"));
    let [ours, theirs] = [ours, theirs.trim_end()].map(|table| table.split([',', '\n']));
    for (ours, theirs) in ours.zip_eq(theirs) {
        // The shell prints 15 digits.
        let gap = ours.parse::<f64>().ok().zip(theirs.parse::<f64>().ok()).map(|(a, b)| a - b);
        assert!(ours == theirs || gap.is_some_and(|it| it.abs() < 1e-12), "{options}: {theirs}");
    }
}

#[test]
fn each_kind_of_model_of_the_tutorial() {
    let (folder, shop) =
        (tempfile::tempdir().unwrap(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shop"));
    shell(
        folder.path(),
        &format!("cp '{shop}'/*.csv .; hornbeam import *.csv --target churned -o task"),
    );
    for learner in ["foil", "tree", "forest", "boost", "weighted", "auto --time-limit 20"] {
        check(folder.path(), ',', &format!("--learner {learner}"));
    }
}

#[test]
fn no_step_is_scanned_once_for_each_row() {
    let row = |at: usize| format!("{at},{},{}\n", at % 7, ["no", "yes"][at % 7 / 4]);
    let (folder, rows) = (tempfile::tempdir().unwrap(), 500);
    std::fs::write(folder.path().join("t.csv"), format!("id,a,b\n{}", (0..rows).map(row).join("")))
        .unwrap();
    let stats = shell(
        folder.path(),
        "hornbeam import t.csv --target b -o task
         hornbeam learn task --learner boost --set trees=1300 -o model.pl
         hornbeam export model.pl -o model.sql
         sqlite3 -csv :memory: '.import t.csv t' '.stats stmt' '.read model.sql'",
    );
    let steps = stats.lines().find_map(|line| line.strip_prefix("Fullscan Steps:")).unwrap();
    assert!(steps.trim().parse::<usize>().unwrap() < rows * rows / 4, "{steps}");
}

#[test]
fn a_deep_tree_on_a_spreadsheet() {
    let (folder, mut text) =
        (tempfile::tempdir().unwrap(), "\u{feff}id;born;spend;left\r\n".to_owned());
    for at in 1..=600 {
        let ([day, month], left) =
            ([28, 12].map(|most| at * 5 % most + 1), ["yes", "no"][at * at / 7 % 2]);
        _ = write!(
            text,
            "{at:04};{day}.{month}.{};{}.{:03},5 €;{left}\r\n",
            1950 + at % 53,
            at % 9 + 1,
            at * 37 % 1000
        );
    }
    std::fs::write(folder.path().join("people.csv"), text).unwrap();
    shell(folder.path(), "hornbeam import people.csv --target left -o task");
    let noisy = "--set minimal_cases=1 --set pruning=none --set stopping_criterion=mincases";
    check(folder.path(), ';', &format!("--learner tree {noisy}"));
}
