//! Holds bindings, sweeps and subtraction to plain proof, on random data under random biases.

use std::fmt::Write;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::folder::Folder;

const RULES: &str = "
    link(X, Y) :- edge(X, Y) ; edge(Y, X).
    first(X, Y) :- edge(X, Y), !.
    twice(X, Y) :- size(X, N), number(N), Y is N * 2.
    loose(X, _) :- mark(X).
    at_most(X, C) :- number(X), number(C), X =< C.
    above(C, X) :- number(X), number(C), X > C.
    at_least(X, C) :- float(X), float(C), X >= C.
    at_least(X, X).
    equal(X, C) :- number(X), number(C), X =:= C.
    same(X, X).
    known_below(X, C) :- X \\== unknown, C \\== unknown, X < C.
";

const TYPES: &str = "
    predict(t(+key, -label)). typed_language(yes). pruning(none). ftest(1).
    type(has(key, part)). type(edge(part, part)). type(link(part, part)). type(first(part, part)).
    type(mark(part)). type(size(part, n)). type(twice(part, n)). type(loose(part, nothing)).
    type(wide(part, colour, n, part)). type(age(key, n)). type(effect(key)). type(same(X, X)).
    type(at_most(n, n)). type(above(n, n)). type(at_least(n, n)). type(equal(n, n)).
    type(known_below(n, n)). type(aggresult > aggresult).
    rmode(has(+K, -P)). rmode(effect(+K)).
";

const BIAS: [&str; 25] = [
    "rmode(edge(+A, +-B)).",
    "rmode(edge(-A, +B)).",
    "rmode(link(+A, +\\B)).",
    "rmode(2: first(+A, +-B)).",
    "rmode(mark(+A)).",
    "rmode(loose(+A, -B)).",
    "rmode(size(+A, +-N)). lookahead(size(_, N), at_most(N, #[3, 0, 2.5, 5, 1])).",
    "rmode(size(+A, #)).",
    "rmode(twice(+A, #)).",
    "rmode(twice(+A, -N)).",
    "rmode(age(+K, -N)). auto_lookahead(age(_, N), [N]).",
    "rmode(wide(+A, #[red, blue], -N, +-B)).",
    "rmode(wide(+A, #1, #1, -B)).",
    "rmode((wide(+A, #, -N, -B), mark(B))).",
    "rmode(at_most(+N, #)).",
    "rmode(at_most(+N, +M)).",
    "rmode(above(#, +N)).",
    "rmode(at_least(+N, #)).",
    "rmode(equal(+N, #[2.0, 1, 2, 4.5])).",
    "rmode(same(+X, #)).",
    "rmode((size(+A, N), known_below(N, #N))).",
    "rmode(\\+ edge(+A, -B)).",
    "aggcondition([count, count_dist], edge(+A, -B), B, ['>'], [0, 1, 2]).",
    "auto_lookahead(has(_, P), [P]).",
    "rmode(#(5*2*C: age(_, C), (age(+K, N), at_most(N, C)))).",
];

fn facts(rng: &mut ChaCha8Rng, is_regression: bool) -> String {
    let numbers: &[&str] = match rng.random_range(0..3) {
        0 => &["0", "1", "2", "3", "4", "5"],
        1 => &["-0.0", "0.0", "1.5", "2.0", "4.5"],
        _ => &["0", "1", "2", "2.0", "4.5", "unknown"],
    };
    let mut text = String::new();
    let mut add = |name: &str, rows: usize, places: &str| {
        for row in 0..rows {
            let mut place = |kind: char| match kind {
                'i' => row.to_string(),
                'k' => rng.random_range(0..30).to_string(),
                'p' => format!("p{}", rng.random_range(0..20)),
                'c' => ["red", "green", "blue"].choose(rng).unwrap().to_string(),
                'r' => (rng.random_range(0..1000) as f64 / 7.0).to_string(),
                _ => numbers.choose(rng).unwrap().to_string(),
            };
            let args: Vec<String> = places.chars().map(&mut place).collect();
            writeln!(text, "{name}({}).", args.join(", ")).unwrap();
        }
    };
    add("t", 30, if is_regression { "ir" } else { "ic" });
    let tables = [("has", 50, "kp"), ("edge", 25, "pp"), ("mark", 7, "p"), ("size", 25, "pn")];
    tables.into_iter().for_each(|(name, rows, places)| add(name, rows, places));
    add("wide", 25, "pcnp");
    add("age", 30, "kn");
    text
}

/// A task `t` of three classes or, for every third seed, of numbers.
pub fn task(seed: u64) -> Folder {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mode =
        ["heuristic(gain).", "heuristic(gainratio).", "tilde_mode(regression)."][seed as usize % 3];
    // Exhaustive lookahead squares the number of tests.
    let (share, limits) = match seed % 10 {
        0 => (0.12, "exhaustive_lookahead(1). tilde_maxdepth(2)."),
        _ => (0.25, "tilde_maxdepth(6)."),
    };
    let bias: Vec<&str> = BIAS.into_iter().filter(|_| rng.random_bool(share)).collect();
    let settings = format!("{TYPES} {mode} {limits}\n{}", bias.join("\n"));
    Folder::new(&[("t.s", &settings), ("t.kb", &facts(rng, seed % 3 == 2))])
}

/// Gives such a task its background. One with side effects is only ever proved plainly.
pub fn write_background(folder: &Folder, has_effects: bool) {
    let effect = if has_effects { "nb_setval(called, true)" } else { "true" };
    folder.write("t.bg", format!("{RULES} effect(_) :- {effect}, fail."));
}

#[test]
fn every_strategy_grows_the_tree_of_plain_proof() {
    let mut leaves = 0;
    for seed in 0..60 {
        let folder = task(seed);
        let grow = |has_effects: bool, options: &[&str]| {
            write_background(&folder, has_effects);
            super::learn(&folder, &[&["t.s"], options].concat())["clauses"].clone()
        };
        let (expected, settings) = (grow(true, &[]), folder.read("t.s"));
        for options in ["--threads=1", "--threads=3", "--cache-memory=0"] {
            assert_eq!(grow(false, &[options]), expected, "seed {seed}, {options}:\n{settings}");
        }
        leaves += expected.as_array().unwrap().len();
    }
    assert!(leaves > 300, "the trees are too small to show much: {leaves} leaves");
}
