//! Times forests, boosting and the rule sets on the synthetic stand-in for the Sisyphus database.
//!
//! `cargo bench --bench ensembles [-- SEED...]` prints a row for each seed, bias and learner.

mod stand_in;
mod timing;

use anyhow::{Context, Result};
use itertools::iproduct;

fn main() -> Result<()> {
    println!("| Task | Learner | Seed | Seconds | Processor seconds | Peak MB | Size | Accuracy |");
    println!("|---|---|---|---|---|---|---|---|");
    for seed in stand_in::seeds(1) {
        let folder = tempfile::tempdir()?;
        stand_in::generate(&seed, folder.path(), 17_267, 5_000)?;
        let test = folder.path().join("sisyphus_test");
        let learners = ["mdl", "weighted", "boost", "forest"];
        for (file, learner) in iproduct!(["sisyphus.b", "sisyphus.s"], learners) {
            let options =
                ["--learner".into(), learner.into(), "--test".into(), test.clone().into()];
            let run = timing::quickest(&folder.path().join(file), &options)?;
            let report = run.report.context("the task was refused")?;
            let clauses = || report["clauses"].as_array().map_or(0, Vec::len) as u64;
            let size = report["members"].as_u64().unwrap_or_else(clauses);
            let accuracy = 100.0 * report["test"]["accuracy"].as_f64().context("no test")?;
            println!("| {file} | {learner} | {seed} | {} | {size} | {accuracy:.1}% |", run.cost);
        }
    }
    Ok(())
}
