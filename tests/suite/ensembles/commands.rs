//! The builtins, ACE's commands, and the messages.

use super::LEARNERS;
use crate::folder::Folder;
use crate::trees::commands::parity;
use crate::trees::{clauses, learn, loans, task};

#[test]
fn one_boosted_tree_takes_a_newton_step() {
    let folder =
        parity("write_predictions([training,distribution]). bag_fraction(1). learning_rate(1).");
    assert!(folder.output("t.s", "boosting(tilde,1)").starts_with("1 boosted tree"));
    let predictions = folder.read("tilde/t.predictions.training");
    let line =
        predictions.lines().nth(1).unwrap().strip_prefix("prediction(t(2,pos),[pos:").unwrap();
    let probability: f64 = line.split(',').next().unwrap().parse().unwrap();
    // Six positives at a probability of a half: gradients of 1/2, hessians of 1/4, and a ridge of 3.
    let step: f64 = (6.0 * 0.5) / (6.0 * 0.25 + 3.0);
    assert!((probability - 1.0 / (1.0 + (-step).exp())).abs() < 1e-12, "{line}");
}

#[test]
fn every_algorithm_runs_alone_and_on_folds() {
    let folder = parity("write_predictions([testing]). leave_out(testid(_,0)).");
    for algorithm in ["bagging(tilde,5)", "boosting(tilde,20)"].into_iter().chain(LEARNERS) {
        let report = folder.output("t.s", &format!("induce({algorithm})"));
        assert_eq!(report, folder.read("tilde/t.out"));
        assert_eq!(report, folder.output("t.s", algorithm));
        assert!(report.contains("even(A)"), "{report}");
        assert!(report.contains("Testing:\n    Number of examples: 4"), "{report}");
        let predictions = folder.read("tilde/t.predictions.testing");
        assert!(
            predictions.starts_with("prediction(t(3,neg),[neg]).\nprediction(t(6,pos),[pos]).")
        );
        for (command, last) in [("nfold(_,4)", "uB4"), ("loofl(_,[1,2])", "uL2")] {
            let summary = folder.output("t.s", &command.replace('_', algorithm));
            assert!(summary.contains("Testing:\n    Number of examples: 8"), "{summary}");
            assert!(folder.read(&format!("tilde/t.{last}")).contains("Training:"));
        }
    }
    assert!(folder.output("t.s", "bagging(tilde,5)").starts_with("A forest of 5 trees"));
}

#[test]
fn a_theory_joins_the_session_and_may_have_a_clause_without_a_body() {
    let bias = ":- modeh(1, t(+n)). :- modeb(1, odd(+n)). :- determination(t/1, odd/1). odd(N) :- N mod 2 =:= 1.";
    let signed = |keep: fn(&i32) -> bool| {
        (0..40).filter(keep).map(|n| format!("t({n}).\n")).collect::<String>()
    };
    let folder = Folder::new(&[
        ("t.b", bias),
        ("t.f", &signed(|n| n % 2 == 1)),
        ("t.n", &signed(|n| n % 2 == 0)),
    ]);
    let run = folder.run(&["-g", "read_all(t), mdl, t(41), \\+ t(42)"]);
    assert_eq!(run.status, 0, "{run:?}");
    folder.write("t.f", signed(|n| *n >= 8));
    folder.write("t.n", signed(|n| *n < 8));
    assert_eq!(clauses(&learn(&folder, &["t.b", "--learner=mdl"])), ["t(A)."]);
}

#[test]
fn the_seed_decides_what_is_drawn() {
    let folder = loans();
    for (learner, key) in [("forest", "ranking"), ("boost", "ranking"), ("tree", "clauses")] {
        let run = |options: [&str; 2]| {
            let few = [
                "loans",
                "--learner",
                learner,
                "--set=trees=5",
                "--set=query_sample_probability=0.3",
            ];
            learn(&folder, &[&few[..], &options].concat())[key].clone()
        };
        assert_eq!(run(["--seed=1", "--threads=1"]), run(["--seed=1", "--threads=3"]), "{learner}");
        assert_ne!(run(["--seed=1", "--threads=1"]), run(["--seed=2", "--threads=1"]), "{learner}");
    }
}

#[test]
fn a_time_limit_gives_the_model_so_far() {
    let folder = loans();
    for learner in ["forest", "boost"] {
        let report = learn(
            &folder,
            &["loans", "--learner", learner, "--set=trees=100000", "--time-limit=1"],
        );
        assert_eq!(report["stopped"], "time-limit");
        assert!(
            report["members"].as_u64().unwrap() < 100_000
                && report["train"]["accuracy"].is_number()
        );
    }
    // No test is ever listed.
    let folder = parity("rmode(slow(+K)). inferences(inf).");
    folder.write("t.bg", "slow(_) :- repeat, fail.");
    for learner in LEARNERS {
        let report = learn(&folder, &["t.s", "--learner", learner, "--time-limit=1"]);
        assert_eq!(
            (report["stopped"].as_str(), report["train"]["accuracy"].as_f64()),
            (Some("time-limit"), Some(0.5))
        );
    }
}

#[test]
fn problems_are_named() {
    let numbers =
        task("predict(t(+,-)). tilde_mode(regression).", "", 4, |n| format!("t({n},{n})."));
    let run = numbers.run(&["learn", "t.s", "--learner=mdl"]);
    assert!(run.status == 2 && run.stderr.contains("mdl predicts classes"), "{run:?}");
    for (settings, goal, expected) in [
        ("", "bagging(icl,3)", "bagging(icl,3) is not an algorithm"),
        (
            "",
            "nfold(boosting(tilde,0),2)",
            "the trees in boosting(tilde,0) must be a whole number from 1",
        ),
        (
            "class_weights([yes-2]).",
            "boost",
            "class_weights names yes, but the classes are pos, neg",
        ),
        ("class_weights([pos-0]).", "boost", "class_weights cannot be [pos-0]"),
        ("cutoff(yes-0.2).", "forest", "cutoff names yes, but the classes are pos, neg"),
        ("cutoff(0.2).", "mdl", "mdl's rules hold or fail"),
        (
            "cutoff(0.2). classes([pos,neg,maybe]).",
            "boost",
            "cutoff needs two classes, and there are 3",
        ),
        ("rmode(+K < #[a]).", "forest", "t.s:2:1: a test from this rmode"),
    ] {
        let run = parity(settings).run(&["t.s", "-g", goal]);
        assert!(run.status != 0 && run.stderr.contains(expected), "{settings} {goal}: {run:?}");
    }
}
