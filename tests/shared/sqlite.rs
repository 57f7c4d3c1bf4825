//! Exported SQL in a real `sqlite3`, on CSV files that its `.import` loads as text.
//!
//! `HORNBEAM_OLDEST_SQLITE` names the oldest that a query is for. Without it, the installed one runs.

use std::fmt::Write;
use std::path::Path;

use hornbeam::Dialect;
use hornbeam::internals::cover::Clause;
use hornbeam::internals::model::{Model, Rule, RuleSet, Theory, model_file, sql};
use hornbeam::internals::syntax;
use hornbeam::internals::task::Task;
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::evaluation::shell;

/// Runs commands whose `sqlite3` is the oldest, and fails before it can fill the memory.
fn oldest(folder: &Path, commands: &str) -> String {
    let sqlite = r#"(ulimit -v 2000000 || true; env "${HORNBEAM_OLDEST_SQLITE:-sqlite3}" "$@")"#;
    shell(folder, &format!("sqlite3() {sqlite}\n{commands}"))
}

/// Imports a table `t` that has these columns and then `y`.
fn imported(header: &str, rows: impl Iterator<Item = String>) -> tempfile::TempDir {
    let (folder, rows) = (tempfile::tempdir().unwrap(), rows.format("\n"));
    std::fs::write(folder.path().join("t.csv"), format!("{header},y\n{rows}\n")).unwrap();
    shell(folder.path(), "hornbeam import t.csv --target y -o task");
    folder
}

/// The tables that the model and its query give.
const BOTH: &str = "
    hornbeam export model.pl --sql -o model.sql
    hornbeam predict model.pl *.csv
    echo
    for file in *.csv; do echo \".import $file ${file%.csv}\"; done | cat - model.sql |
        sqlite3 -bail -csv -header -separator \"$DELIMITER\" | tr -d '\r' | tr ';' ,";

#[track_caller]
fn check(folder: &Path, delimiter: char, options: &str) {
    shell(folder, &format!("hornbeam learn task {options} -o model.pl"));
    check_saved(folder, delimiter, options);
}

/// Checks a theory that no learner would give.
#[track_caller]
fn check_rules(folder: &Path, clauses: impl Iterator<Item = String>) {
    let mut engine = hornbeam::Engine::new();
    engine.load_task(folder.join("task")).unwrap();
    let task = Task::declared_on(engine.machine());
    std::fs::write(folder.join("model.pl"), model_file(&rules(clauses), &task, None)).unwrap();
    check_saved(folder, ',', "rules");
}

fn rules(clauses: impl Iterator<Item = String>) -> Model {
    let rule = |(number, clause): (usize, String)| {
        let term = syntax::parse(&clause, &Default::default()).unwrap();
        Rule { number, clause: Clause::of(term.term()).unwrap() }
    };
    let rules = clauses.enumerate().map(rule).collect_vec();
    let covers = vec![(1, 0); rules.len()];
    Model::Rules(RuleSet { theory: Theory { rules }, covers, uncovered: (0, 1) })
}

#[track_caller]
fn check_saved(folder: &Path, delimiter: char, options: &str) {
    let output = oldest(folder, &format!("DELIMITER='{delimiter}' {BOTH}"));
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
    for learner in
        ["scorecard", "foil", "tree", "forest", "boost", "weighted", "auto --time-limit 20"]
    {
        check(folder.path(), ',', &format!("--learner {learner}"));
    }
}

#[test]
fn no_step_is_scanned_once_for_each_row() {
    let (row, rows) = (|at: usize| format!("{at},{},{}", at % 7, ["no", "yes"][at % 7 / 4]), 500);
    let stats = oldest(
        imported("id,a", (0..rows).map(row)).path(),
        "hornbeam learn task --learner boost --set trees=1300 -o model.pl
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

#[test]
fn a_model_that_reads_all_of_a_wide_table() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let row = |at: usize| {
        let cells = (0..1900).map(|_| random.random_range(0..1000)).join(",");
        format!("r{at},{cells},{}", ["no", "yes"][at % 2])
    };
    let header = format!("id,{}", (0..1900).map(|at| format!("g{at}")).join(","));
    let folder = imported(&header, (0..150).map(row));
    check(folder.path(), ',', "--learner forest");
    check_rules(folder.path(), (0..1900).map(|at| format!("t_y(A) :- t_g{at}(A, X), X >= 999")));
    let query = std::fs::read_to_string(folder.path().join("model.sql")).unwrap();
    assert!(query.matches(" AS place").count() > 1000);
}

#[test]
fn ensembles_with_more_classes_than_a_function_has_arguments() {
    let class = |at| ["no", "yes"].get(at).map_or(format!("c{at}"), |it: &&str| it.to_string());
    let values = (0..140).cycle().take(700).chain([0, 1].repeat(100));
    let row =
        |(at, value): (usize, usize)| format!("r{at},{},{}", value * 5 + at % 9, class(value));
    let folder = imported("id,a", values.enumerate().map(row));
    check(folder.path(), ',', "--learner forest --set trees=3");
}

#[test]
fn a_decimal_on_a_threshold_is_read_exactly() {
    // SQLite's own reading of each of these has been one unit off.
    for decimal in ["0.484486", "1.2345678901234567e-30"] {
        let value: f64 = decimal.parse().unwrap();
        let cells =
            [format!("{:e}", value.next_down()), decimal.into(), format!("{:e}", value.next_up())];
        let row = |at: usize| format!("r{at},{},{}", cells[at % 3], ["no", "yes", "no"][at % 3]);
        let rule = format!("t_y(A) :- t_a(A, X), X >= {decimal}, X =< {decimal}");
        check_rules(imported("id,a", (0..60).map(row)).path(), [rule].into_iter());
    }
}

#[test]
fn a_cell_that_cannot_be_read_stops_the_query() {
    let row = |at: usize| format!("r{at},{},{}", 5 * at, ["no", "yes"][at / 30]);
    let output = oldest(
        imported("id,a", (0..60).map(row)).path(),
        "hornbeam learn task -o model.pl >/dev/null; hornbeam export model.pl -o model.sql
         echo r60,12 kg,no >>t.csv
         ! sqlite3 -csv :memory: '.import t.csv t' '.read model.sql' 2>&1",
    );
    assert!(output.contains("t.a has \"12 kg\"") && !output.contains("r0"), "{output}");
}

#[test]
fn the_deepest_test_that_is_exported_runs() {
    let folder =
        imported("id,a", (0..60).map(|at| format!("r{at},{},{}", 5 * at, ["no", "yes"][at / 30])));
    let mut engine = hornbeam::Engine::new();
    engine.load_task(folder.path().join("task")).unwrap();
    let task = Task::declared_on(engine.machine());
    let nestings: [fn(usize, String) -> String; 3] = [
        |at, inner| format!("t_a(A, X{at}), X{at} > 1, \\+ ({inner})"),
        |at, inner| format!("t_a(R{at}, X{at}), X{at} > X{}, \\+ ({inner})", at + 1),
        |at, inner| format!("aggregate(count, (t_a(_, X{at}), {inner}), 1, N{at}), N{at} > 1"),
    ];
    for nest in nestings {
        let query = |depth| {
            let body = (0..depth).fold("true".into(), |inner, at| nest(at, inner));
            let clause = format!("t_y(A) :- t_a(A, X{depth}), {body}");
            sql::query(&rules([clause].into_iter()), &task, Dialect::Sqlite)
        };
        let queries = (1..).map_while(|depth| query(depth).ok()).collect_vec();
        let refusal = query(queries.len() + 1).unwrap_err().to_string();
        assert!(queries.len() > 3 && refusal.contains("too large for SQLite"), "{refusal}");
        std::fs::write(folder.path().join("model.sql"), queries.last().unwrap()).unwrap();
        let run =
            "head -2 t.csv >one.csv; sqlite3 -csv :memory: '.import one.csv t' '.read model.sql'";
        assert!(oldest(folder.path(), run).starts_with("r0,"));
    }
}

#[test]
fn a_forest_that_reads_a_table_in_many_places() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let folder = tempfile::tempdir().unwrap();
    let person = |at: usize| format!("p{at},{}\n", ["no", "yes"][at % 2]);
    let order = |at: usize| {
        format!("p{},{}\n", at % 100, (0..5).map(|_| random.random_range(0..999)).join(".5,"))
    };
    let write = |name, text: String| std::fs::write(folder.path().join(name), text).unwrap();
    write("person.csv", format!("id,y\n{}", (0..100).map(person).join("")));
    write("orders.csv", format!("person_id,a,b,c,d,e\n{}", (0..250).map(order).join("")));
    shell(folder.path(), "hornbeam import *.csv --target y -o task");
    check(folder.path(), ',', "--learner forest");
    let query = std::fs::read_to_string(folder.path().join("model.sql")).unwrap();
    assert!(query.contains("\"columns 1\""));
}
