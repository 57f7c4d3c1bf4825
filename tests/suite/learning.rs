//! `hornbeam learn` on Aleph tasks, as a user runs it.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::folder::{Folder, Run};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

const BIAS: &str = ":- modeh(1, t(+x)).\n:- modeb(1, p(+x)).\n:- determination(t/1, p/1).\n";

/// The task `t`, with this background after [`BIAS`].
fn task(background: &str) -> Folder {
    let background = format!("{BIAS}{background}");
    Folder::new(&[("t.b", &background), ("t.f", "t(1).\nt(2).\n"), ("t.n", "t(3).\n")])
}

fn learn(folder: &Folder, args: &[&str]) -> (Value, Run) {
    let run = folder.run(&[&["learn", "--json"], args].concat());
    assert_eq!(run.status, 0, "{run:?}");
    (serde_json::from_str(&run.stdout).unwrap(), run)
}

fn clauses(result: &Value) -> Vec<String> {
    let clauses = result["clauses"].as_array().unwrap().iter();
    clauses.map(|clause| clause["text"].as_str().unwrap().replace(' ', "")).collect()
}

#[track_caller]
fn assert_refused(folder: &Folder, args: &[&str], words: &[&str]) {
    let run = folder.run(&[&["learn"], args].concat());
    let is_named = words.iter().all(|word| run.stderr.contains(word));
    assert!(run.status == 2 && run.stdout.is_empty() && is_named, "{words:?}: {run:?}");
}

/// The expected theories are those that Aleph learns on SWI-Prolog.
#[test]
fn the_examples_give_their_theories() {
    for name in ["trains", "family", "lists"] {
        let expected = std::fs::read_to_string(format!("{EXAMPLES}/{name}/expected.pl")).unwrap();
        let (result, run) = learn(&Folder::new(&[]), &[&format!("{EXAMPLES}/{name}/{name}")]);
        assert_eq!(clauses(&result), expected.replace(' ', "").lines().collect::<Vec<_>>());
        assert_eq!(result["train"]["accuracy"], 1.0);
        assert_eq!(result["stopped"], "finished");
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn a_saved_model_is_a_program_and_test_examples_are_scored() {
    let folder = task("p(1). p(2). p(4). p(6).");
    folder.write("held.f", "t(4). t(5).");
    folder.write("held.n", "t(7). t(8).");
    let (result, _) = learn(&folder, &["t", "--test", "held", "-o", "model.pl"]);
    assert_eq!(result["test"]["accuracy"], 0.75);
    folder.write("use.pl", ":- [model]. p(9).");
    assert_eq!(folder.output("use.pl", "t(X), write(X)"), "9");
    assert_refused(&folder, &["t", "-o", "t.f"], &["t.f"]);
    assert_eq!(folder.read("t.f"), "t(1).\nt(2).\n");
}

#[test]
fn the_command_line_wins_over_the_file() {
    let folder = task(":- set(noise, 0).\np(1). p(2). p(3).");
    assert_eq!(clauses(&learn(&folder, &["t"]).0), ["t(1).", "t(2)."]);
    folder.write("t.f", "t(1). t(2). t(4).");
    assert_eq!(clauses(&learn(&folder, &["t", "--set", "noise=1"]).0), ["t(A)."]);
    assert_refused(&folder, &["t", "--set", "noise=lots"], &["noise", "lots"]);
}

#[test]
fn bad_input_is_named_and_nothing_is_learnt() {
    assert_refused(&task("p(1).\np(2.\np(4)).\n"), &["t"], &["t.b:5", "t.b:6", "p(4))."]);
    assert_refused(&task(":- [absent].\np(1)."), &["t"], &["t.b:4", "absent"]);
    assert_refused(&task("p(X) :- X > limit."), &["t"], &["limit", "p(1)"]);
    assert_refused(&task("p(X) :- q(X)."), &["t"], &["q/1", "p(1)"]);
    assert_refused(&task("p(1)."), &["other"], &["other"]);
    let endless = ["t", "--set", "inferences=10000"];
    assert_refused(&task("p(_) :- repeat, fail."), &endless, &["p(1)", "t.b:4", "does not end"]);
    let folder = task("p(1). p(2).");
    folder.write("t.f", "t(1).\nt(2).\nt(");
    assert_refused(&folder, &["t"], &["t.f:3"]);
    assert_eq!(clauses(&learn(&folder, &["t", "--keep-going"]).0), ["t(A):-p(A)."]);
}

#[test]
fn the_time_limit_gives_the_theory_so_far() {
    let folder = task(":- modeb(1, q(+x)).\n:- determination(t/1, q/1).\np(1). p(2).");
    folder.write("t.f", "t(1). t(2). t(4).");
    folder.write("t.b", folder.read("t.b") + "\nq(4) :- repeat, fail.");
    let limits = ["t", "--time-limit", "2", "--set", "inferences=1000000000000"];
    let (result, _) = learn(&folder, &limits);
    assert_eq!(result["stopped"], "time-limit");
    assert_eq!(clauses(&result), ["t(A):-p(A)."]);
}

/// Boxes of weighed, coloured items, under a rule that a tenth of the labels break.
fn noisy_task(seed: u64) -> Folder {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut background = "
        :- modeh(1, t(+box)).
        :- modeb(*, item(+box, -item, -colour, -weight)).
        :- modeb(1, size(+box, -weight)).
        :- modeb(*, on(+item, -item)).
        :- modeb(1, +colour = #colour).
        :- modeb(1, at_most(+weight, #weight)).
        :- modeb(1, at_least(+weight, #weight)).
        :- determination(t/1, item/4), determination(t/1, size/2), determination(t/1, on/2).
        :- determination(t/1, (=)/2), determination(t/1, at_most/2).
        :- determination(t/1, at_least/2), set(i, 3), set(clauselength, 5), set(nodes, 300).
        at_most(X, Y) :- var(Y) -> Y = X ; X =< Y.
        at_least(X, Y) :- var(Y) -> Y = X ; X >= Y.\n"
        .to_owned();
    let mut examples = [String::new(), String::new()];
    for name in 0..90 {
        let (size, mut holds) = (rng.random_range(0..40), false);
        writeln!(background, "size({name}, {size}).").unwrap();
        for item in 10 * name..10 * name + rng.random_range(1..5) {
            let (colour, weight) = (rng.random_range(0..3), rng.random_range(0..40));
            writeln!(background, "item({name}, {item}, {colour}, {weight}).").unwrap();
            writeln!(background, "on({item}, {}).", 10 * name + rng.random_range(0..3)).unwrap();
            holds |= colour == 0 && weight < size;
        }
        writeln!(examples[usize::from(holds != rng.random_bool(0.1))], "t({name}).").unwrap();
    }
    Folder::new(&[("t.b", &background), ("t.n", &examples[0]), ("t.f", &examples[1])])
}

/// A traced search runs on one thread and counts every clause when it is made.
#[test]
fn threads_caches_and_postponed_counts_change_no_result() {
    let settings: [&[&str]; 8] = [
        &[],
        &["--set", "noise=3", "--set", "minpos=2"],
        &["--set", "noise=20", "--set", "minacc=0.7", "--set", "evalfn=compression"],
        &["--set", "noise=2", "--set", "evalfn=laplace"],
        &["--set", "search=heuristic", "--set", "noise=1"],
        &["--set", "explore=true", "--set", "noise=5"],
        &["--loop", "induce_cover"],
        &["--loop", "induce_max", "--set", "noise=2"],
    ];
    for (seed, settings) in (0..).zip(settings) {
        let folder = noisy_task(seed);
        let result = |options: &[&str]| {
            let (result, _) = learn(&folder, &[&["t"], settings, options].concat());
            (result["clauses"].clone(), result["nodes"].clone())
        };
        let expected = result(&["--set", "verbosity=1", "--cache-memory", "0"]);
        assert!(expected.0.to_string().contains(":-"), "no rule with {settings:?}");
        for threads in ["1", "2", "8"] {
            assert_eq!(result(&["--threads", threads]), expected, "{settings:?} on {threads}");
        }
    }
}

#[test]
fn side_effects_are_kept_and_seen() {
    let bias = ":- modeb(1, q(+x)).\n:- determination(t/1, q/1).\n";
    // Aleph writes the same: once in saturation, then once for each example that passes.
    let counted = "p(1). p(2). p(3).\nq(X) :- X < 3, write(X).";
    let (result, run) = learn(&task(&format!("{bias}{counted}")), &["t"]);
    assert_eq!(clauses(&result), ["t(A):-q(A)."]);
    assert!(run.stderr.starts_with("112"), "{run:?}");
    // Saturation calls `p/1` and then `q/1`, which takes from `p/1` the negative.
    let redefined = "p(1). p(2). p(3).\nq(_) :- abolish(p/1), assertz((p(X) :- X < 3)).";
    let (result, _) = learn(&task(&format!("{bias}{redefined}")), &["t"]);
    assert_eq!(clauses(&result), ["t(A):-p(A)."]);
}

/// `good` and an idle `lazy_evaluate` each send a task to the search that takes any refinement.
#[test]
fn the_general_search_tries_the_clauses_that_the_standard_one_does() {
    let settings = [
        "search=bf",
        "search=df",
        "search=heuristic",
        "evalfn=wracc",
        "openlist=3",
        "minposfrac=0.3",
    ];
    for (seed, setting) in (20..).zip(settings) {
        let folder = noisy_task(seed);
        let result = |options: &[&str]| {
            let (result, _) =
                learn(&folder, &[&["t", "--set", "noise=3", "--set", setting], options].concat());
            (result["clauses"].clone(), result["nodes"].clone())
        };
        let expected = result(&[]);
        assert!(expected.0.to_string().contains(":-"), "no rule with {setting}");
        assert_eq!(result(&["--set", "good=true"]), expected, "{setting}");
        folder.write("t.b", folder.read("t.b") + ":- lazy_evaluate(idle/1).");
        assert_eq!(result(&[]), expected, "{setting}");
    }
}

#[test]
fn random_searches_depend_on_the_seed_and_not_on_threads() {
    let folder = noisy_task(30);
    folder.write("t.b", folder.read("t.b") + "box(B) :- size(B, _).");
    let settings: [&[&str]; 9] = [
        &["search=scs"],
        &["search=scs", "scs_type=informed", "scs_sample=20"],
        &["search=rls"],
        &["search=rls", "rls_type=wsat"],
        &["search=rls", "rls_type=rrr"],
        &["search=rls", "rls_type=anneal"],
        &["samplesize=2", "permute_bottom=true"],
        &["subsample=true", "subsamplesize=40"],
        &["evalfn=posonly", "gsamplesize=50"],
    ];
    for settings in settings {
        let result = |seed: &str, threads: &str| {
            let mut args = vec!["t", "--set", "noise=2", "--seed", seed, "--threads", threads];
            args.extend(settings.iter().flat_map(|&setting| ["--set", setting]));
            let (result, _) = learn(&folder, &args);
            (result["clauses"].clone(), result["nodes"].clone())
        };
        let expected = result("1", "1");
        assert_eq!(result("1", "4"), expected, "{settings:?}");
        assert_ne!(result("2", "1"), expected, "{settings:?}");
    }
}
