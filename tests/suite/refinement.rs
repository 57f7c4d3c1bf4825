//! The learners that refine from the modes: `foil`, `beam` and `genetic`.

use std::fmt::Write;

use serde_json::Value;

use crate::folder::Folder;

const LEARNERS: [&str; 3] = ["foil", "beam", "genetic"];

/// What `hornbeam learn` prints as JSON.
#[track_caller]
pub fn learn(folder: &Folder, task: &str, learner: &str, more: &[&str]) -> Value {
    let run = folder.run(&[&["learn", task, "--json", "--learner", learner], more].concat());
    assert_eq!(run.status, 0, "{run:?}");
    serde_json::from_str(&run.stdout).unwrap()
}

fn clauses(result: &Value) -> Vec<&str> {
    result["clauses"].as_array().unwrap().iter().map(|it| it["text"].as_str().unwrap()).collect()
}

/// A task with an example for each number below 120.
fn numbered(background: &str, atom: impl Fn(u32) -> Vec<(bool, String)>) -> Folder {
    let mut texts = [String::new(), String::new()];
    for (is_positive, atom) in (0..120).flat_map(atom) {
        _ = writeln!(texts[usize::from(is_positive)], "{atom}.");
    }
    Folder::new(&[("t.b", background), ("t.n", &texts[0]), ("t.f", &texts[1])])
}

/// Two clauses: one needs a threshold on a computed value, the other a constant of a part.
fn boxes(more: &str) -> Folder {
    let background = "
        :- modeh(1, t(+box)), modeb(1, size(+box, -size)), modeb(1, +size >= #size).
        :- modeb(*, part(+box, -part)), modeb(1, colour(+part, #colour)).
        :- determination(t/1, size/2), determination(t/1, (>=)/2).
        :- determination(t/1, part/2), determination(t/1, colour/2).
        size(B, S) :- S is B * 7 mod 20.
        part(B, p(P)) :- P is B mod 7 ; P is B mod 11.
        colour(p(P), C) :- nth0(P, [red, tan, tan, sky, sky, ash, ash, ash, tan, sky, ash], C).\n";
    let is_positive = |n| n * 7 % 20 >= 15 || n % 7 == 0 || n % 11 == 0;
    numbered(&[background, more].concat(), |n| vec![(is_positive(n), format!("t({n})"))])
}

#[test]
fn they_learn_disjunctions_with_constants_and_thresholds() {
    let folder = boxes("");
    for learner in LEARNERS {
        let result = learn(&folder, "t", learner, &[]);
        let mut found = clauses(&result);
        found.sort_unstable();
        assert_eq!(
            found,
            ["t(A) :- part(A,B), colour(B,red).", "t(A) :- size(A,B), B>=15."],
            "{learner}"
        );
        assert_eq!(result["train"]["accuracy"], 1.0);
    }
}

#[test]
fn they_obey_settings_pruning_and_constraints() {
    let pruned = boxes("prune((_ :- Body)) :- sub_term(T, Body), T == red.");
    let constrained = boxes("false :- hypothesis(_, Body, _), sub_term(T, Body), T == red.");
    for learner in LEARNERS {
        for folder in [&pruned, &constrained] {
            let result = learn(folder, "t", learner, &["--set", "minpos=10"]);
            assert_eq!(clauses(&result), ["t(A) :- size(A,B), B>=15."], "{learner}");
        }
        for setting in ["clauselength=2", "newvars=0", "i=1", "minpos=40"] {
            let result = learn(&boxes(""), "t", learner, &["--set", setting]);
            assert_eq!(clauses(&result), [""; 0], "{learner} with {setting}");
        }
    }
}

#[test]
fn they_learn_heads_with_constants_and_several_variables() {
    let background = "
        :- modeh(1, t(+n, +n, #order)), modeb(1, +n < +n), determination(t/3, (<)/2).";
    let folder = numbered(background, |n| {
        let (a, b) = (n / 10, n % 10);
        let orders = [(a < b, "less"), (a == b, "same"), (a > b, "more")];
        orders.map(|(holds, order)| (holds, format!("t({a}, {b}, {order})"))).into()
    });
    for learner in LEARNERS {
        let result = learn(&folder, "t", learner, &[]);
        assert_eq!(
            (clauses(&result).len(), &result["train"]["accuracy"]),
            (3, &1.0.into()),
            "{result}"
        );
    }
}

#[test]
fn they_learn_recursion() {
    let background = "
        :- modeh(1, t(+n, +n)), modeb(1, next(+n, -n)), modeb(1, t(+n, +n)).
        :- determination(t/2, next/2), determination(t/2, t/2).
        :- set(clauselength, 3).
        next(A, B) :- B is A + 1, B < 10.";
    let folder = numbered(background, |n| {
        Vec::from_iter((n < 100).then(|| (n / 10 < n % 10, format!("t({}, {})", n / 10, n % 10))))
    });
    for learner in ["beam", "genetic"] {
        assert_eq!(learn(&folder, "t", learner, &[])["train"]["accuracy"], 1.0, "{learner}");
    }
}

#[test]
fn a_clause_whose_positives_a_later_one_covers_is_dropped() {
    let background = "
        :- modeh(1, t(+n)), modeb(1, tiny(+n)), modeb(1, a(+n)), modeb(1, b(+n)).
        :- determination(t/1, tiny/1), determination(t/1, a/1), determination(t/1, b/1).
        tiny(N) :- N < 20.
        a(N) :- N < 75.
        b(N) :- N < 40 ; N >= 75.";
    let folder = numbered(background, |n| vec![(n < 40, format!("t({n})"))]);
    let result = learn(&folder, "t", "foil", &["--set", "foil_backtracks=0"]);
    assert_eq!(clauses(&result), ["t(A) :- a(A), b(A)."]);
    assert_eq!(result["clauses"][0]["number"], 1);
}

#[test]
fn an_empty_theory_is_explained() {
    for learner in LEARNERS {
        let run = boxes("").run(&["learn", "t", "--learner", learner, "--set", "clauselength=2"]);
        assert!(run.status == 0 && run.stderr.contains("no acceptable clause"), "{run:?}");
    }
}

#[test]
fn an_error_in_the_background_is_reported() {
    let folder = boxes(":- modeb(1, odd(+box)), determination(t/1, odd/1).\nodd(B) :- B > foo.");
    for learner in LEARNERS {
        let run = folder.run(&["learn", "t", "--learner", learner]);
        assert!(run.status == 2 && run.stderr.contains("while proving odd("), "{run:?}");
    }
}

#[test]
fn results_depend_on_the_seed_alone() {
    let folder = Folder::new(&[]);
    folder.run(&["generate", "p", "-m", "7", "-L", "9", "-N", "22", "--examples", "15"]);
    let small = ["--set", "beam_widest=64", "--set", "genetic_generations=25"];
    for learner in LEARNERS {
        let with = |more: &[&str]| {
            let result = learn(&folder, "p", learner, &[&small, more].concat());
            (result["clauses"].clone(), result["nodes"].clone())
        };
        let alone = with(&["--threads", "1"]);
        assert_eq!(with(&["--threads", "3"]), alone, "{learner}");
        assert_eq!(with(&["--threads", "2", "--cache-memory", "0"]), alone, "{learner}");
        assert_eq!(with(&["--seed", "5"]) != alone, learner == "genetic", "{learner}");
    }
}

#[test]
fn the_time_limit_gives_the_theory_so_far() {
    let folder = Folder::new(&[]);
    folder.run(&["generate", "p", "-m", "20", "-L", "7", "-N", "34"]);
    let endless = [
        "--time-limit",
        "2",
        "--set",
        "genetic_generations=inf",
        "--set",
        "minpos=100",
        "--set",
        "foil_backtracks=inf",
    ];
    for learner in ["beam", "genetic"] {
        assert_eq!(
            learn(&folder, "p", learner, &[&endless[..], &["--set", "clauselength=12"]].concat())["stopped"],
            "time-limit"
        );
    }
}

#[test]
fn the_hardest_clauses_are_reported() {
    let folder = Folder::new(&[]);
    folder.run(&["generate", "p", "-m", "6", "-L", "9", "-N", "22", "--examples", "10"]);
    for learner in ["rules", "foil"] {
        let result = learn(&folder, "p", learner, &["--hardest", "3", "--set", "nodes=300"]);
        let work =
            result["hardest"].as_array().unwrap().iter().map(|it| it["work"].as_u64().unwrap());
        let work: Vec<u64> = work.collect();
        assert!(work.len() == 3 && work.is_sorted_by(|a, b| a >= b) && work[2] > 0, "{result}");
    }
}

#[test]
fn a_recursive_clause_that_meets_an_unbound_output_is_passed_over() {
    let background = "
        :- modeh(1, t(+n, -n)), modeb(1, t(+n, -n)), modeb(1, less(+n, -n)), modeb(1, low(+n)).
        :- determination(t/2, t/2), determination(t/2, less/2), determination(t/2, low/1).
        :- set(i, 3).
        less(A, B) :- A > 0, B is A - 1.
        low(A) :- A < 60.";
    let folder = numbered(background, |n| {
        vec![(n < 60 || n % 3 == 0, format!("t({n},{})", n * 7 % 50 + 200))]
    });
    for learner in LEARNERS {
        let result = learn(&folder, "t", learner, &["--set", "minpos=15"]);
        assert_eq!(clauses(&result), ["t(A,B) :- low(A)."], "{learner}");
    }
}
