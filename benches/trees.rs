//! Times trees, and predictions by each kind of model, on the synthetic stand-in for the Sisyphus database.
//!
//! `cargo bench --bench trees [-- SEED...]` writes the stand-in for each seed with
//! `../shared/tools/make_sisyphus.py`, and prints a row for each size and bias.

mod stand_in;
mod timing;

use std::ffi::OsString;

use anyhow::{Context, Result};

/// The file that is learnt from, and the numbers of training and of test clients.
const CASES: [(&str, u32, u32); 3] =
    [("sisyphus.s", 360, 0), ("sisyphus.s", 17_267, 0), ("sisyphus.b", 17_267, 5_000)];

fn main() -> Result<()> {
    let seeds = stand_in::seeds(5);
    println!(
        "| Task | Clients | Seed | Seconds | Processor seconds | Peak MB | Leaves | Test accuracy |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for (file, train, test) in CASES {
        for seed in &seeds {
            let folder = tempfile::tempdir()?;
            stand_in::generate(seed, folder.path(), train, test)?;
            let mut options: Vec<OsString> = vec!["--learner=tree".into()];
            if test > 0 {
                options.extend(["--test".into(), folder.path().join("sisyphus_test").into()]);
            }
            let run = timing::quickest(&folder.path().join(file), &options)?;
            let report = run.report.context("the task was refused")?;
            let leaves = report["clauses"].as_array().map_or(0, Vec::len);
            let accuracy =
                report["test"]["accuracy"].as_f64().map(|it| format!("{:.1}%", 100.0 * it));
            let accuracy = accuracy.unwrap_or_default();
            println!("| {file} | {train} | {seed} | {} | {leaves} | {accuracy} |", run.cost);
        }
    }
    predict(&seeds[0])
}

/// Times `predict` on all the clients, with models that were learnt from a sample of others.
fn predict(seed: &str) -> Result<()> {
    let (sample, full) = (tempfile::tempdir()?, tempfile::tempdir()?);
    stand_in::generate(&format!("1{seed}"), sample.path(), 360, 0)?;
    stand_in::generate(seed, full.path(), 17_267, 0)?;
    println!("\n| Model to predict with | Clauses | Seconds | Processor seconds | Peak MB |");
    println!("|---|---|---|---|---|");
    for learner in ["rules", "tree", "weighted", "forest", "boost"] {
        let model = OsString::from(sample.path().join("model.pl"));
        let options = ["--learner".into(), learner.into(), "-o".into(), model.clone()];
        let learnt = timing::quickest(&sample.path().join("sisyphus.b"), &options)?.report;
        let clauses =
            learnt.context("the task was refused")?["clauses"].as_array().map_or(0, Vec::len);
        let task = full.path().join("sisyphus.b").into();
        let run = timing::quickest_of(&["predict".into(), model, task, "--json".into()])?;
        run.report.context("the model was refused")?;
        println!("| {learner} | {clauses} | {} |", run.cost);
    }
    Ok(())
}
