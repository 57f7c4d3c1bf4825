//! `cv` as a command, a builtin and a function.

use hornbeam::Learner;
use hornbeam::Protocol;
use serde_json::{Value, json as value};

use super::{assert_refused, column, engine, examples, json, lines, remainders, run, timeless};
use crate::folder::Folder;

#[track_caller]
fn assert_near(figure: &Value, expected: f64) {
    assert!(figure.as_f64().is_some_and(|it| (it - expected).abs() < 1e-12), "{figure} {expected}");
}

/// Every fold learns that the multiples of 3 are positive, which is wrong of two negatives.
#[test]
fn the_figures_of_two_classes() {
    let result = json(&remainders(), "cv t --folds 3");
    let expected = [
        ("accuracy", 58.0 / 60.0),
        ("majority", 42.0 / 60.0),
        ("precision", 18.0 / 20.0),
        ("recall", 1.0),
        ("commission", 2.0 / 42.0),
        ("omission", 0.0),
    ];
    expected.into_iter().for_each(|(key, figure)| assert_near(&result[key], figure));
    let mean = |key| column(&result, key).iter().sum::<f64>() / 3.0;
    let squares: f64 =
        column(&result, "accuracy").iter().map(|it| (it - mean("accuracy")).powi(2)).sum();
    assert_near(&result["sd"], (squares / 2.0).sqrt());
    assert_near(&result["auc"], mean("auc"));
    assert_eq!((&result["rmse"], &result["stopped"]), (&Value::Null, &value!("finished")));
}

#[test]
fn an_undefined_figure_is_null() {
    let result = json(&remainders(), "cv t --set minpos=50");
    assert_eq!((&result["precision"], &result["recall"]), (&Value::Null, &value!(0.0)));
    let left_one_out = json(&remainders(), "cv t --folds 60 --learner tree");
    assert!(left_one_out["folds"][0]["auc"].is_null() && left_one_out["auc"].is_null());
}

/// Each model predicts one value, which is the lower the higher those of its test set are.
#[test]
fn predictions_are_compared_only_within_a_fold() {
    let folder = remainders();
    folder.write("t.f", examples((1..=8).map(|it| 3 * it)));
    let one_leaf = "--learner tree --set minimal_cases=50";
    let result = json(&folder, &format!("cv t {one_leaf}"));
    assert_eq!([&result["size"], &result["auc"]], [1.0, 0.5]);
    for folds in [7, 60] {
        let result = json(&folder, &format!("cv numbers.s {one_leaf} --folds {folds}"));
        assert!(result["size"] == 1.0 && result["pearson"].is_null(), "{result}");
    }
    assert_near(&json(&folder, "cv numbers.s --folds 7")["pearson"], 1.0);
    let goal = "-g 'read_ace(numbers), set(minimal_cases, 50), nfold(tilde, 60)'";
    let text = run(&folder, goal).stdout;
    assert!(text.contains("Pearson correlation") && !text.contains("correlation: -1"), "{text}");
}

#[test]
fn a_key_that_is_a_number_is_written_as_one() {
    let keys = ["-5021122206840484872", "-007", "+4420", "-1.5e3", "-inf", "-1+2", "-1,5", "=1"];
    let rows =
        keys.iter().zip(["a", "b"].iter().cycle()).map(|(key, y)| format!("\"{key}\",k,{y}\n"));
    let folder = Folder::new(&[("t.csv", &format!("id,c,y\n{}", rows.collect::<String>()))]);
    json(&folder, "import t.csv --target y -o t");
    json(&folder, "learn t --learner tree -o m.pl");
    let table = run(&folder, "predict m.pl t.csv").stdout;
    let rows = csv::Reader::from_reader(table.as_bytes()).into_records();
    let written: Vec<String> = rows.map(|row| row.unwrap()[0].to_owned()).collect();
    assert_eq!(written, [&keys[..4], &["'-inf", "'-1+2", "'-1,5", "'=1"]].concat());
}

#[test]
fn every_learner_is_tested_on_two_classes_and_on_many() {
    let folder = remainders();
    let names = Learner::all().map(|it| it.to_string());
    // One needs another kind of task, and the other runs for as long as it may.
    let is_plain = |name: &String| !["aleph-tree", "auto"].contains(&name.as_str());
    for learner in names.filter(is_plain) {
        for task in ["t", "classes"] {
            let result = json(&folder, &format!("cv {task} --folds 2 --learner {learner}"));
            assert!(result["accuracy"].as_f64() > Some(0.8), "{learner} on {task}: {result}");
        }
    }
}

#[test]
fn one_class_of_many_can_be_scored_against_the_rest() {
    let folder = remainders();
    let all = json(&folder, "cv classes --folds 3");
    assert_near(&all["recall"], 3.0 / 4.0);
    assert_near(&json(&folder, "cv classes --folds 3 --positive r0")["precision"], 18.0 / 20.0);
    assert_eq!(json(&folder, "cv classes --folds 3 --positive r1")["accuracy"], 1.0);
    assert_refused(&folder, "cv classes --positive r3", "expected one of odd, r0, r1, r2");
}

#[test]
fn numbers_get_errors_and_no_accuracy() {
    let result = json(&remainders(), "cv numbers");
    assert_eq!((&result["rmse"], &result["accuracy"]), (&value!(0.0), &Value::Null));
    assert_near(&result["baseline_rmse"], (200.0f64 / 3.0).sqrt());
}

#[test]
fn a_theory_is_scored_by_its_first_answer_when_the_label_is_an_argument() {
    let folder = remainders();
    let modes = ":- modeh(1, t(+n, -y)), modeb(1, rest(+n, #r)), determination(t/2, rest/2).";
    folder.write("a.b", format!("{modes}\n{}", folder.read("classes.bg")));
    folder.write("a.f", folder.read("numbers.kb"));
    let tree = |kind| json(&folder, &format!("cv a --set dependent=2 --set tree_type={kind}"));
    assert_eq!(tree("classification")["accuracy"], 1.0);
    assert_eq!(tree("class_probability")["auc"], 1.0);
    assert_eq!(tree("regression")["rmse"], 0.0);
    // With no negatives, rules say that everything is of every class.
    folder.write("a.b", folder.read("a.b").replace("-y", "#y"));
    assert_near(&json(&folder, "cv a")["accuracy"], 1.0 / 3.0);
}

#[test]
fn the_three_fronts_agree() {
    let folder = remainders();
    let expected = json(&folder, "cv t --learner tree --seed 0");
    let results = engine(&folder, "t").cross_validate(Learner::Tree, &Protocol::default()).unwrap();
    assert_eq!(timeless(results.to_json()), timeless(expected));
    let sd = &json(&folder, "cv t --folds 5 --seed 7 --repeats 2")["sd"];
    let goal = "read_all(t), cv([folds(5), seed(7), repeats(2)], R), memberchk(sd=S, R), write(S)";
    assert_eq!(folder.run(&["-g", goal]).stdout, sd.to_string());
    assert!(folder.output("classes.s", "cv").contains("Accuracy    96.67%"));
    let refusal = folder.run(&["classes.s", "-g", "cv([fold(5)])"]);
    assert!(refusal.status == 2 && refusal.stderr.contains("--fold"), "{refusal:?}");
}

#[test]
fn bad_options_are_refused() {
    let folder = remainders();
    for (options, reason) in [
        ("--folds 1", "expected from 2 to 60"),
        ("--folds 61", "expected from 2 to 60"),
        ("--repeats 99999999999", "expected from 1 to 100000"),
        ("--sample-size 60", "expected from 1 to 59"),
        ("--folds 3 --fold-files t", "cannot be used with"),
        ("--samples 3 --hold-out n", "cannot be used with"),
        ("--shard 0/2", "I from 1 to N"),
    ] {
        assert_refused(&folder, &format!("cv t {options}"), reason);
    }
    folder.write("t.f", "");
    assert_refused(&folder, "cv t", "no positive examples");
}

/// Learning does not end if its examples include `t(1)`, as those of the second fold do.
fn slow_second_fold() -> Folder {
    let background = "
        :- modeh(1, t(+n)), modeb(1, slow(+n)), determination(t/1, slow/1), set(inferences, inf).
        slow(N) :- example(_, pos, t(1)), repeat, N < 0.";
    let folder = Folder::new(&[("t.b", background)]);
    for (fold, first) in [(1, 1), (2, 11)] {
        folder.write(&format!("t{fold}.f"), examples(first..first + 3));
        folder.write(&format!("t{fold}.n"), lines(0..2, |it| format!("t({}).", first + 5 + it)));
    }
    folder
}

#[test]
fn a_time_limit_gives_the_folds_that_are_finished() {
    let run = run(&slow_second_fold(), "cv t --fold-files t --time-limit 2 --json");
    let result: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((run.status, &result["stopped"]), (0, &value!("time-limit")), "{run:?}");
    assert_eq!((column(&result, "fold"), &result["accuracy"]), (vec![1.0], &value!(0.4)));
    assert!(run.stderr.contains("the figures are of 1 of the 2 models"), "{run:?}");
}

#[test]
fn with_no_fold_finished_the_status_is_an_error() {
    let folder = slow_second_fold();
    folder.write("t.b", folder.read("t.b").replace("example(_, pos, t(1)), ", ""));
    for line in [
        "cv t --fold-files t --time-limit 1 --json",
        "compare t --fold-files t --time-limit 1",
        "cv t --fold-files t --time-limit 1 --shard 1/1",
        "-g 'read_all(t), cv([fold_files(t), time_limit(1)])'",
    ] {
        let run = run(&folder, line);
        assert!(run.status == 2 && run.stderr.contains("before any of the"), "{line}: {run:?}");
        if line.contains("--shard") {
            assert_eq!(folder.run_with_input(&["cv", "--merge", "-"], &run.stdout).status, 2);
        }
    }
}

#[test]
fn an_interrupt_gives_the_folds_that_are_finished() {
    let folder = slow_second_fold();
    folder.write("t.b", folder.read("t.b").replace("repeat", "stop(N), repeat"));
    let mut engine = hornbeam::Engine::new();
    let interrupt = engine.interrupt();
    let stop = move |[_]: [hornbeam::Datum; 1]| {
        interrupt.raise();
        Ok(Some([]))
    };
    engine.register_impure("stop", stop).unwrap();
    engine.load_task(folder.path().join("t")).unwrap();
    let resampling = hornbeam::Resampling::Files(folder.path().join("t"));
    let protocol = Protocol { resampling, ..Protocol::default() };
    let results = engine.cross_validate(Learner::Rules, &protocol).unwrap().to_json();
    assert_eq!(results["stopped"], "interrupted");
    assert_eq!(results["folds"].as_array().unwrap().len(), 1);
    assert!(!engine.interrupt().is_raised());
}

#[test]
fn an_imported_task_keeps_the_names_of_its_classes() {
    let row = |it: i32| format!("{it},{},{}", it % 3, if it % 3 == 0 { "left" } else { "stayed" });
    let folder = Folder::new(&[("t.csv", &format!("id,plan,fate\n{}", lines(1..=30, row)))]);
    assert_eq!(run(&folder, "import t.csv --target t.fate -o t").status, 0);
    for (class, count) in [("left", 10), ("stayed", 20)] {
        let result = json(&folder, &format!("cv t --learner tree --folds 2 --positive {class}"));
        assert_eq!(
            (&result["positive"], &result["true_positives"]),
            (&value!(class), &value!(count))
        );
    }
}

#[test]
fn faults_in_the_task_are_named_once() {
    let folder = remainders();
    folder.write("t.b", folder.read("t.b").replace("determination(t/1, parity/2), ", ""));
    let run = run(&folder, "compare t --folds 2 --vary noise=1,2");
    assert_eq!(run.stderr.matches("warning").count(), 1, "{run:?}");
    assert!(run.stderr.contains("parity/2"), "{run:?}");
}
