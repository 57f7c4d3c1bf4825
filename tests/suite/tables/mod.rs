//! Tables as tasks: importing them, reading new ones, and models over them as SQL.

mod databases;
mod dated;
mod dated_models;
mod drift;
mod forms;
mod inference;
mod leaks;
mod learning;
mod made_up;
mod measures;
mod memory;
mod predicting;
mod reading;
mod real_tables;
mod reimporting;
mod released;
mod safety;
mod scorecards;
mod scorer;
mod shuffling;
mod sql;
mod times;
mod typed_columns;
mod words;

use serde_json::Value;

use crate::folder::{Folder, Run};

/// Runs a command line, given as a shell would take it.
fn run(folder: &Folder, line: &str) -> Run {
    let words = shlex::split(line).unwrap();
    folder.run(&words.iter().map(String::as_str).collect::<Vec<_>>())
}

/// What a command prints, which must succeed.
#[track_caller]
fn output(folder: &Folder, line: &str) -> String {
    let run = run(folder, line);
    assert_eq!(run.status, 0, "{line}: {}", run.stderr);
    run.stdout
}

#[track_caller]
fn json(folder: &Folder, line: &str) -> Value {
    serde_json::from_str(&output(folder, &format!("{line} --json"))).unwrap()
}

/// Checks that a command is refused, with each of these pieces in its message.
#[track_caller]
fn refused(folder: &Folder, line: &str, pieces: &[&str]) {
    let Run { status, stderr, .. } = run(folder, line);
    assert!(
        status == 2 && pieces.iter().all(|it| stderr.contains(it)),
        "{line}: {status} {stderr}"
    );
}

/// Makes a SQLite database.
fn database(folder: &Folder, name: &str, script: &str) {
    rusqlite::Connection::open(folder.path().join(name)).unwrap().execute_batch(script).unwrap();
}

/// The predictions of a model's SQL on some CSV files that have no quotes, each a table of texts.
fn by_sql(folder: &Folder, model: &str, files: &[&str]) -> Vec<String> {
    let database = rusqlite::Connection::open_in_memory().unwrap();
    for file in files {
        let (name, text) =
            (file.rsplit('/').next().unwrap().trim_end_matches(".csv"), folder.read(file));
        let (header, rows) = text.trim_end().split_once('\n').unwrap();
        let rows = rows.replace(',', "','").replace('\n', "'),('");
        let script = format!("CREATE TABLE {name}({header}); INSERT INTO {name} VALUES ('{rows}')");
        database.execute_batch(&script).unwrap();
    }
    let mut select = database.prepare(&output(folder, &format!("export {model} --sql"))).unwrap();
    select.query_map([], |row| row.get("prediction")).unwrap().map(Result::unwrap).collect()
}

/// The second column of a CSV text, which is where `predict` puts its predictions.
fn predictions(table: &str) -> Vec<String> {
    table.lines().skip(1).map(|line| line.split(',').nth(1).unwrap().into()).collect()
}

/// A CSV file with a row for each number from 1 on.
fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (1..=rows).fold(format!("{header}\n"), |text, at| text + &row(at) + "\n")
}

/// A label that goes with no simple function of a row's number.
fn label(row: usize) -> &'static str {
    if (row * row * 7 + row / 3) % 11 < 4 { "yes" } else { "no" }
}
