//! Times `hornbeam import` on about a million made-up rows, as CSV files and as a database.
//!
//! `cargo bench --bench import [-- CLIENTS...]`

#[path = "../tests/suite/tables/made_up.rs"]
mod made_up;
#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod timing;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

/// Loads the files as text, as `sqlite3`'s `.import` does.
fn database(path: &Path, files: &[PathBuf]) -> Result<()> {
    let database = rusqlite::Connection::open(path)?;
    database.execute_batch("BEGIN")?;
    for file in files {
        let (mut reader, name) =
            (csv::Reader::from_path(file)?, file.file_stem().context("no name")?.display());
        let header = reader.headers()?.clone();
        let columns = header.iter().map(|column| format!("\"{column}\"")).join(", ");
        database.execute(&format!("CREATE TABLE {name}({columns})"), [])?;
        let places = header.iter().map(|_| "?").join(", ");
        let mut insert = database.prepare(&format!("INSERT INTO {name} VALUES ({places})"))?;
        for record in reader.records() {
            insert.execute(rusqlite::params_from_iter(&record?))?;
        }
    }
    Ok(database.execute_batch("COMMIT")?)
}

fn main() -> Result<()> {
    let sizes = std::env::args().skip(1).filter(|arg| arg != "--bench").map(|arg| arg.parse());
    let sizes: Vec<usize> = sizes.try_collect()?;
    println!("| Input | Rows | Seconds | Processor seconds | Peak MB |\n|---|---|---|---|---|");
    for clients in if sizes.is_empty() { vec![17_000, 170_000] } else { sizes } {
        let (folder, mut files) = (tempfile::tempdir()?, Vec::new());
        for (name, text) in made_up::tables(clients, 0.05, 1) {
            std::fs::write(files.push_mut(folder.path().join(name)), text)?;
        }
        let single = vec![folder.path().join("all.db")];
        database(&single[0], &files)?;
        for (input, files) in [("3 CSV files", files), ("SQLite", single)] {
            let options = ["import", "--target=clients.left", "--json", "--force", "-o"];
            let paths = [folder.path().join("task")].into_iter().chain(files).map(OsString::from);
            let run = timing::quickest_of(
                &options.map(OsString::from).into_iter().chain(paths).collect_vec(),
            )?;
            let tables = &run.report.context("the tables were refused")?["tables"];
            let rows: u64 =
                tables.as_array().into_iter().flatten().filter_map(|it| it["rows"].as_u64()).sum();
            println!("| {input} | {rows} | {} |", run.cost);
        }
    }
    Ok(())
}
