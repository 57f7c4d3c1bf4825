//! Trees, from ACE's files and from Aleph's.

mod bias;
pub mod commands;
pub mod random;
mod scores;

use serde_json::Value;

use crate::folder::Folder;

/// The result of `hornbeam learn`, which must succeed.
#[track_caller]
pub fn learn(folder: &Folder, args: &[&str]) -> Value {
    let run = folder.run(&[&["learn", "--json"], args].concat());
    assert_eq!(run.status, 0, "{run:?}");
    serde_json::from_str(&run.stdout).unwrap()
}

pub fn clauses(report: &Value) -> Vec<&str> {
    report["clauses"].as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap()).collect()
}

/// A task `t` whose knowledge base has the facts that `facts` gives for each of some numbers.
pub fn task(settings: &str, background: &str, count: i32, facts: impl Fn(i32) -> String) -> Folder {
    let examples: Vec<String> = (1..=count).map(facts).collect();
    Folder::new(&[("t.s", settings), ("t.bg", background), ("t.kb", &examples.join("\n"))])
}

pub fn sign(is_positive: bool) -> &'static str {
    if is_positive { "pos" } else { "neg" }
}

pub fn loans() -> Folder {
    Folder::new(&[
        ("loans.s", include_str!("../../../examples/loans/loans.s")),
        ("loans.bg", include_str!("../../../examples/loans/loans.bg")),
        ("loans.kb", include_str!("../../../examples/loans/loans.kb")),
    ])
}
