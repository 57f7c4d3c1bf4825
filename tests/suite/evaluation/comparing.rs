//! `compare`, its t-test and its learning curve.

use hornbeam::Learner;
use hornbeam::internals::evaluate::{PairedTest, Protocol};
use serde_json::json as value;

use super::{assert_refused, column, engine, json, remainders, run, timeless};

#[track_caller]
fn assert_near(found: [Option<f64>; 2], expected: [f64; 2]) {
    let is_near = |at: usize| found[at].is_some_and(|it| (it - expected[at]).abs() < 1e-7);
    assert!(is_near(0) && is_near(1), "{found:?} {expected:?}");
}

/// The expected values are SciPy's: `ttest_1samp`, and its t distribution on the corrected variance.
#[test]
fn the_t_test_agrees_with_scipy() {
    let plain = PairedTest::of(&[1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4], None);
    assert_near([plain.t, plain.p], [4.062127683, 0.002832890]);
    let differences = [0.04, 0.02, -0.01, 0.05, 0.03, 0.0, 0.06, 0.01, 0.02, 0.04];
    let corrected = PairedTest::of(&differences, Some(1.0 / 9.0));
    assert_near([corrected.t, corrected.p], [2.547695804, 0.031312899]);
    assert_near(corrected.interval.unwrap().map(Some), [0.002914008, 0.049085992]);
    for undefined in [&[][..], &[0.1], &[0.0, 0.0], &[0.3 - 0.2, 0.1, 0.1]] {
        assert_eq!(PairedTest::of(undefined, None).p, None, "{undefined:?}");
    }
}

#[test]
fn learners_meet_the_folds_of_cv() {
    let folder = remainders();
    let result =
        json(&folder, "compare t --learner 'tree,rules noise=0 minpos=2' --folds 5 --seed 3");
    let alone = ["--learner tree", "--set noise=0 --set minpos=2"];
    let [tree, rules] = alone.map(|it| json(&folder, &format!("cv t --folds 5 --seed 3 {it}")));
    for (at, alone) in [&tree, &rules].into_iter().enumerate() {
        assert_eq!(
            timeless(result["learners"][at]["folds"].clone()),
            timeless(alone["folds"].clone())
        );
    }
    let pairs = column(&tree, "accuracy").into_iter().zip(column(&rules, "accuracy"));
    let expected = PairedTest::of(&Vec::from_iter(pairs.map(|(a, b)| a - b)), Some(1.0 / 4.0));
    let test = &result["tests"][0];
    assert_near(
        [test["t"].as_f64(), test["p"].as_f64()],
        [expected.t, expected.p].map(Option::unwrap),
    );
    assert_eq!(test["second"], "rules noise=0 minpos=2");
}

#[test]
fn the_test_is_corrected_only_where_training_sets_overlap() {
    let folder = remainders();
    let result = |size| json(&folder, &format!("compare t --samples 5 --sample-size {size}"));
    let (apart, overlapping) = (result(12), result(13));
    assert_eq!([&apart, &overlapping].map(|it| &it["tests"][0]["corrected"]), [false, true]);
    assert_eq!(column(&apart["learners"][0], "train"), [12.0; 5]);
    assert_eq!(column(&apart["learners"][1], "test"), [48.0; 5]);
}

#[test]
fn settings_can_be_varied() {
    let folder = remainders();
    let result = json(&folder, "compare t --folds 2 --vary noise=0,2 --vary minpos=2,50");
    let learners = result["learners"].as_array().unwrap();
    assert_eq!(learners[2]["learner"], "rules noise=2 minpos=2");
    assert_eq!([2, 3].map(|at| &learners[at]["recall"]), [1.0, 0.0]);
    assert_eq!(result["tests"].as_array().unwrap().len(), 6);
    assert_refused(&folder, "compare t --vary nois=1,2", "no setting nois");
    assert_refused(&folder, "compare t --vary noise=1,many", "noise cannot be many");
    assert_refused(&folder, "compare t --learner tree --learner tree", "with itself");
}

#[test]
fn tasks_in_either_format_are_matched_by_key() {
    let folder = remainders();
    for tasks in ["t.b classes.s", "classes.s t.b"] {
        let result = json(&folder, &format!("compare {tasks} --folds 3"));
        let [first, second] = [0, 1].map(|at| &result["learners"][at]);
        assert_eq!(column(first, "commission"), column(second, "commission"));
        assert_eq!(
            (&first["matrix"], &first["matrix"]),
            (&second["matrix"], &value!([[18, 0], [2, 40]]))
        );
    }
    assert_refused(&folder, "compare t.b numbers.s", "one predicts classes and one numbers");
    folder.write("classes.kb", folder.read("classes.kb").replace("t(4, r1)", "t(4, r0)"));
    assert_refused(&folder, "compare t.b classes.s", "differ in the class of t(4)");
    folder.write("classes.kb", folder.read("classes.kb").replace("t(4, r0).", ""));
    assert_refused(&folder, "compare t.b classes.s", "only rules on t.b has t(4)");
}

#[test]
fn a_learning_curve_is_written_as_csv_and_svg() {
    let folder = remainders();
    let result = json(&folder, "compare t --sample-size 40,2,20 --samples 3 --curve c");
    let csv = folder.read("c.csv");
    let rows: Vec<Vec<&str>> = csv.lines().map(|row| row.split(',').collect()).collect();
    assert_eq!(rows[0][..4], ["learner", "examples", "samples", "accuracy"]);
    assert_eq!((rows.len(), &rows[4][..3]), (7, &["tree", "2", "3"][..]));
    let single = json(&folder, "cv t --learner tree --sample-size 20 --samples 3");
    assert_eq!(rows[5][3], single["accuracy"].to_string());
    assert_eq!(
        result["enough"][1],
        value!({"learner": "tree", "reaches_90": 20, "levels_off": result["enough"][1]["levels_off"]})
    );
    let drawing = folder.read("c.svg");
    assert!(svg::read(&drawing).unwrap().count() > 20 && drawing.contains("tree"));
    assert!(run(&folder, "compare t --curve c").stdout.contains("tree reaches 90% with"));
    folder.write("c.csv", "mine.");
    assert_refused(&folder, "compare t --curve c", "c.csv holds something else");
    folder.write("t.b", folder.read("t.b") + ":- ['c.csv'].");
    folder.write("c.csv", "");
    assert_refused(&folder, "compare t --curve c", "one of the task's own files");
}

#[test]
fn a_sample_may_have_only_one_class() {
    let result = json(
        &remainders(),
        "compare t --learner rules,tree,foil,forest --samples 9 --sample-size 1",
    );
    assert!(column(&result["learners"][3], "recall").contains(&1.0));
    assert!(column(&result["learners"][3], "recall").contains(&0.0));
}

#[test]
fn the_three_fronts_agree() {
    let folder = remainders();
    let expected = json(&folder, "compare t --learner tree --learner 'rules noise=0'");
    let mut engine = engine(&folder, "t");
    let tree = engine.contestant("tree", Learner::Tree).unwrap();
    engine.set("noise", 0).unwrap();
    let both = vec![tree, engine.contestant("rules noise=0", Learner::Rules).unwrap()];
    let results = engine.compare(both, &Protocol::default()).unwrap();
    assert_eq!(timeless(results.to_json()), timeless(expected));
    let printed = folder.run(&["-g", "read_all(t), compare_learners([tree, rules(noise=0)], [])"]);
    assert_eq!(printed.stdout.lines().last(), results.to_string().lines().last());
}
