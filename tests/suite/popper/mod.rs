//! Popper's task folders, and the learner `optimal`.

mod bias;
mod brute_force;
mod learning;

use serde_json::Value;

use crate::folder::Folder;

/// A folder that holds the task `t`.
fn task(bias: &str, background: &str, examples: &str) -> Folder {
    Folder::new(&[("t/bias.pl", bias), ("t/bk.pl", background), ("t/exs.pl", examples)])
}

#[track_caller]
fn json(folder: &Folder, args: &[&str]) -> Value {
    let run = folder.run(&[args, &["--json"]].concat());
    assert_eq!(run.status, 0, "{run:?}");
    serde_json::from_str(&run.stdout).unwrap()
}

fn clauses(result: &Value) -> Vec<String> {
    let clauses = result["clauses"].as_array().unwrap().iter();
    clauses.map(|clause| clause["text"].as_str().unwrap().replace(' ', "")).collect()
}

/// The program for the task `t`, which must be proved least.
#[track_caller]
fn program(folder: &Folder, args: &[&str]) -> Vec<String> {
    let result = json(folder, &[&["learn", "t", "--time-limit", "60"], args].concat());
    assert_eq!(result["stopped"], "finished");
    clauses(&result)
}
