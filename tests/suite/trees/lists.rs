//! Lists of rules for several classes.

use std::fmt::Write;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value as Json;

use crate::folder::Folder;

/// Learns from examples with six flags, of which `class` makes a label.
fn learnt(seed: u64, args: &[&str], class: impl Fn([bool; 6], &mut ChaCha8Rng) -> usize) -> Json {
    let (mut random, mut facts) = (ChaCha8Rng::seed_from_u64(seed), String::new());
    for example in 0..400 {
        let flags = [(); 6].map(|()| random.random_bool(0.35));
        _ = writeln!(facts, "kind({example}, k{}).", class(flags, &mut random));
        flags.iter().positions(|&it| it).for_each(|it| _ = writeln!(facts, "f{it}({example})."));
    }
    let rmodes = (0..6).map(|flag| format!("rmode(f{flag}(+X)).\n")).join("");
    let folder = Folder::new(&[("t.s", &(rmodes + "predict(kind(+, -)).")), ("t.kb", &facts)]);
    let run = folder.run(&[&["learn", "t.s", "--json"], args].concat());
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"))
}

const LEARNERS: [&str; 4] = ["rules", "foil", "beam", "genetic"];

#[test]
fn classes_that_are_defined_in_order_are_learnt_exactly() {
    for learner in LEARNERS {
        for classes in [[0, 1, 2, 3, 4], [4, 3, 2, 1, 0], [1, 0, 1, 2, 0]] {
            let learnt = learnt(1, &["--learner", learner], |flags, _| {
                classes[flags[..4].iter().position(|&it| it).unwrap_or(4)]
            });
            assert_eq!(learnt["train"]["accuracy"], 1.0, "{learner} {classes:?}: {learnt:#}");
            assert_eq!(learnt["clauses"].as_array().unwrap().len(), 5, "{learner}: {learnt:#}");
        }
    }
}

#[test]
fn an_exception_comes_before_a_surer_rule_and_every_rule_fires() {
    for (learner, seed) in LEARNERS.into_iter().cartesian_product(0..3) {
        let args = ["--learner", learner, "--set", "noise=100", "--set", "minacc=0.55"];
        let learnt = learnt(seed, &args, |flags, random| match flags {
            [true, true, true, ..] if random.random_bool(0.8) => 2,
            [true, ..] => 1,
            _ if random.random_bool(0.1) => random.random_range(0..2),
            [.., true] => 3,
            _ => 0,
        });
        let clauses = learnt["clauses"].as_array().unwrap();
        assert!(clauses.iter().all(|it| it["examples"].as_f64() > Some(0.0)), "{learnt:#}");
        let classes = clauses.iter().map(|it| it["class"].as_str()).unique();
        assert_eq!(classes.count(), 4, "{learner} {seed}: {learnt:#}");
    }
}
