//! Exported SQL in the installed `sqlite3`, on CSV files that its `.import` loads as text.

use std::fmt::Write;

use super::evaluation::shell;

/// The ids and the predictions that the model and its query give.
const BOTH: &str = "
    hornbeam export model.pl --sql -o model.sql
    hornbeam predict model.pl *.csv | cut -d, -f1,2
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
    assert_eq!(ours, theirs.trim_end(), "{options}");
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
