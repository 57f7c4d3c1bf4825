//! Holds the catalogue's covers to plain proof, on random data under random biases.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::folder::Folder;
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
    for seed in 1..22 {
        let folder = task(seed);
        let learner = match ["boost", "forest", "weighted", "mdl"][seed as usize % 4] {
            "mdl" if seed % 3 == 2 => "weighted",
            learner => learner,
        };
        let run = |has_effects: bool, option: &str| {
            write_background(&folder, has_effects);
            let few = [
                "--set=trees=12",
                "--set=refinement_effort=0.02",
                "--set=rule_cost=0.6",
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
    assert!(tests > 150, "the models are too small to show much: {tests} tests");
}

/// Pairs of a few objects, where most tests read one of the two, or neither.
fn pairs(seed: u64) -> Folder {
    let (mut random, mut facts) = (ChaCha8Rng::seed_from_u64(seed), String::new());
    for (name, rows, range) in [("size", 12, 6), ("tag", 14, 3), ("link", 10, 8)] {
        for _ in 0..rows {
            let (object, value) = (random.random_range(0..8), random.random_range(0..range));
            writeln!(facts, "{name}({object}, {value}).").unwrap();
        }
    }
    let mut examples = [String::new(), String::new()];
    for pair in 0..64 {
        let text = &mut examples[usize::from(random.random_bool(0.2 + 0.08 * f64::from(pair / 8)))];
        writeln!(text, "t({}, {}).", pair / 8, pair % 8).unwrap();
    }
    let modes =
        ["size(+o,-n)", "tag(+o,#t)", "link(+o,-o)", "lteq(+n,#n)", "two(-n)", "effect(+o)"];
    let modes = modes.map(|mode| {
        let (name, arity) = (mode.split('(').next().unwrap(), mode.split(',').count());
        format!(":- modeb(*, {mode}). :- determination(t/2, {name}/{arity}).\n")
    });
    let bias = format!(
        ":- modeh(1, t(+o,+o)). :- [effect]. two(2). lteq(X,Y) :- X =< Y.\n{}{facts}",
        modes.concat()
    );
    Folder::new(&[("t.b", &bias), ("t.f", &examples[0]), ("t.n", &examples[1])])
}

#[test]
fn examples_that_share_an_argument_are_decided_as_by_plain_proof() {
    for (seed, learner) in (0..6).zip(["tree", "boost"].into_iter().cycle()) {
        let folder = pairs(seed);
        let [fast, plain] = ["true", "nb_setval(called, true)"].map(|effect| {
            folder.write("effect.pl", format!("effect(_) :- {effect}, fail."));
            let few = ["--set=trees=4", "--set=refinement_effort=0.02", "--set=max_lookahead=1"];
            let whole = ["--set=pruning=none", "--set=stopping_criterion=mincases"];
            let report =
                learn(&folder, &[&["t.b", "--learner", learner], &few[..], &whole].concat());
            report.get("ranking").unwrap_or(&report["clauses"]).clone()
        });
        assert!(fast.as_array().unwrap().len() > 5, "{fast}");
        assert_eq!(fast, plain, "seed {seed}");
    }
}
