//! Holds the catalogue's covers to plain proof, on random data under random biases.

use serde_json::Value;

use crate::trees::learn;
use crate::trees::random::{task, write_background};

/// Figures that were summed in another order are equal only nearly.
fn agrees(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Number(a), Value::Number(b)) => {
            (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-6
        }
        (Value::Array(a), Value::Array(b)) => a.iter().zip(b).all(|(a, b)| agrees(a, b)),
        (Value::Object(a), _) => a.iter().all(|(key, it)| agrees(it, &theirs[key])),
        _ => ours == theirs,
    }
}

/// A training score comes from the catalogue's covers, and a test score from running the model.
#[test]
fn models_do_as_their_covers_say_on_any_number_of_threads() {
    let mut tests = 0;
    for seed in 1..29 {
        let folder = task(seed);
        let learner = match ["boost", "forest", "weighted", "mdl"][seed as usize % 4] {
            "mdl" if seed % 3 == 2 => "weighted",
            learner => learner,
        };
        let run = |has_effects: bool, option: &str| {
            write_background(&folder, has_effects);
            let few = [
                "--set=trees=12",
                "--set=refinement_effort=0.04",
                "--set=rule_cost=0.1",
                "--set=max_rules=6",
            ];
            let args = [&["t.s", "--learner", learner, "--test=t.kb", option], &few[..]];
            let mut report = learn(&folder, &args.concat());
            assert!(agrees(&report["train"], &report["test"]), "seed {seed}, {option}: {report:#}");
            report["seconds"].take();
            report
        };
        let expected = run(false, "--threads=1");
        for option in ["--threads=3", "--cache-memory=0"] {
            assert_eq!(run(false, option), expected, "seed {seed}, {option}");
        }
        assert_eq!(run(true, "--threads=1"), expected, "seed {seed}, by plain proof");
        let lists = ["ranking", "rules", "clauses"].map(|key| expected[key].as_array());
        tests += lists.into_iter().flatten().map(Vec::len).sum::<usize>();
    }
    assert!(tests > 200, "the models are too small to show much: {tests} tests");
}
