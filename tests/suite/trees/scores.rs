//! Regression, probabilities and pruning, against figures worked out from their formulas.

use serde_json::{Value, json};

use super::{clauses, learn, sign, task};

#[track_caller]
fn assert_close(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn the_f_test_stops_a_regression_tree() {
    // Between groups 13.5 and within them 4, on 1 and 4 degrees of freedom: F = 13.5. Tables give
    // 7.71 at 0.05 and 21.2 at 0.01.
    let settings = "predict(t(+,-)). tilde_mode(regression). rmode(late(+K)).";
    let folder = task(settings, "late(K) :- K > 3.", 6, |n| format!("t({n},{n})."));
    let report = learn(&folder, &["t.s"]);
    assert_eq!(clauses(&report), ["t(A,[5.0]) :- late(A), !.", "t(A,[2.0])."]);
    assert_close(&report["train"]["relative_error"], 4.0 / 17.5);
    assert_close(&report["train"]["pearson"], (13.5f64 / 17.5).sqrt());
    assert_close(&report["train"]["mae"], 4.0 / 6.0);
    assert_close(&report["train"]["rmse"], (4.0f64 / 6.0).sqrt());
    let report = learn(&folder, &["t.s", "--set=ftest=0.01"]);
    assert_eq!(clauses(&report), ["t(A,[3.5])."]);
    assert_eq!(report["train"]["pearson"], Value::Null);
}

#[test]
fn euclid_facts_make_a_vector_target() {
    let settings = "load(models). euclid(cost(X), X). euclid(time(Y), Y). rmode(big).";
    let folder = task(settings, "", 6, |n| {
        let facts = if n > 3 { "big. cost(10). time(0.5)." } else { "cost(2). time(4)." };
        format!("begin(model({n})). {facts} end(model({n})).")
    });
    assert_eq!(
        clauses(&learn(&folder, &["t.s"])),
        ["class([10.0,0.5]) :- big, !.", "class([2.0,4.0])."]
    );
}

/// Of the first ten examples eight are positive, and of the next twenty one is.
fn noisy(settings: &str) -> crate::folder::Folder {
    let settings = format!("predict(t(+,-)). rmode(early(+K)). {settings}");
    task(&settings, "early(K) :- K =< 10.", 30, |n| format!("t({n},{}).", sign(n <= 8 || n == 30)))
}

#[test]
fn leaves_have_probabilities() {
    let first =
        |settings| learn(&noisy(settings), &["t.s"])["clauses"][0]["probabilities"][0].clone();
    assert_close(&first(""), 0.8);
    assert_close(&first("m_estimate(laplace)."), 9.0 / 12.0);
    assert_close(&first("m_estimate(m(2))."), (8.0 + 2.0 * 0.3) / 12.0);
    assert_close(&first("m_estimate(m(10,[neg:0.4,pos:0.6]))."), 0.7);
    let run = noisy("output_options([c45_probab,prolog_probab]).").run(&["learn", "t.s"]);
    assert!(run.stdout.contains("+--yes: [pos] 10.0 [[pos:0.8,neg:0.2]]"), "{run:?}");
    assert!(run.stdout.contains("t(A,[pos:0.8,neg:0.2]) :- early(A), !."), "{run:?}");
}

#[test]
fn two_classes_have_commission_and_omission_rates() {
    let folder = noisy("");
    let train = &learn(&folder, &["t.s"])["train"];
    assert_eq!(train["matrix"], json!([[8, 1], [2, 19]]));
    assert_close(&train["commission"], 2.0 / 21.0);
    assert_close(&train["omission"], 1.0 / 9.0);
    let text = folder.run(&["learn", "t.s"]).stdout;
    assert!(
        text.contains("Commission rate: 0.0952380952380952\n    Omission rate: 0.111111111111111"),
        "{text}"
    );
}

#[test]
fn each_limit_makes_a_leaf() {
    for setting in ["accuracy(0.7).", "minimal_cases(11).", "tilde_maxdepth(0)."] {
        assert_eq!(clauses(&learn(&noisy(setting), &["t.s"])), ["t(A,[neg])."], "{setting}");
    }
}

#[test]
fn a_validation_set_prunes_what_only_fits_the_training_set() {
    // Each example has a name that no other has, and every ninth has the wrong class.
    let settings = "predict(t(+,-)). rmode(name(+K,#)). rmode(early(+K)). minimal_cases(1).";
    let folder = task(settings, "early(K) :- K =< 100.", 200, |n| {
        format!("t({n},{}). name({n},{n}).", sign((n <= 100) != (n % 9 == 0)))
    });
    assert!(clauses(&learn(&folder, &["t.s", "--set=pruning=none"])).len() > 10);
    let report = learn(&folder, &["t.s", "--set=pruning=vsb", "--set=random_validation_set=0.3"]);
    assert_eq!(clauses(&report), ["t(A,[pos]) :- early(A), !.", "t(A,[neg])."]);
}
