//! How examples are dealt out.

use hornbeam::Learner;
use hornbeam::internals::evaluate::EvaluationSet;
use hornbeam::internals::task::ExampleSubset;
use itertools::Itertools;

use super::{assert_refused, column, engine, examples, json, lines, pairs, remainders, run, task};
use crate::folder::Folder;

#[test]
fn folds_are_stratified_and_test_each_example_once() {
    let task = task(&mut engine(&remainders(), "classes"));
    let (cases, all) =
        (EvaluationSet::of(&task, Learner::Tree.into()).unwrap(), ExampleSubset::all(&task));
    for (count, seed) in (2..=13).zip(0..) {
        let within = all.filter(|example| seed % 2 == 0 || example % 7 > 0);
        let folds = cases.folds(&within, count, seed).unwrap();
        assert!(folds.iter().flat_map(|fold| fold.test.iter()).sorted().eq(within.iter()));
        assert!(folds.iter().all(|it| it.train == within.filter(|at| !it.test.contains(at))));
        let spread = |is_counted: &dyn Fn(u32) -> bool| {
            let counts = folds.iter().map(|fold| fold.test.filter(is_counted).len());
            counts.minmax().into_option().map(|(least, most)| most - least).unwrap()
        };
        assert!(spread(&|_| true) <= 1 && spread(&|at| at % 3 == 0) <= 1, "{count} folds");
        assert_eq!(folds, cases.folds(&within, count, seed).unwrap());
        assert_ne!(folds, cases.folds(&within, count, seed + 1).unwrap());
    }
}

#[test]
fn numbers_are_stratified_by_quantile() {
    let facts = |it| format!("t({it}, {}).", it * it);
    let folder = crate::trees::task("predict(t(+n, -y)). tilde_mode(regression).", "", 100, facts);
    let task = task(&mut engine(&folder, "t"));
    for fold in EvaluationSet::of(&task, Learner::Tree.into())
        .unwrap()
        .folds(&ExampleSubset::all(&task), 10, 0)
        .unwrap()
    {
        assert!(fold.test.iter().map(|example| example / 10).eq(0..10), "{fold:?}");
    }
}

#[test]
fn repeats_deal_anew() {
    let result = json(&remainders(), "cv t --folds 4 --repeats 3");
    assert_eq!(column(&result, "repeat"), [[1.0; 4], [2.0; 4], [3.0; 4]].concat());
    assert_eq!(result["examples"], 180);
    assert!(!column(&result, "accuracy").chunks(4).all_equal());
}

#[test]
fn a_pair_is_tested_when_either_entity_is_held_out() {
    let folder = pairs();
    for entity in ["drug", "1,2"] {
        let result = json(&folder, &format!("cv t --folds 4 --hold-out {entity}"));
        // Nine drugs are left, in 9 x 8 of the 12 x 11 pairs.
        assert_eq!(column(&result, "train"), [72.0; 4]);
        assert_eq!(column(&result, "test"), [60.0; 4]);
    }
    assert_eq!(json(&folder, "cv t --folds 4 --hold-out 1")["examples"], 132);
    assert_refused(&folder, "cv t --hold-out drugs", "cannot hold out drugs: expected drug, ");
    assert_refused(&folder, "cv t --hold-out 3", "argument 3");
    assert_refused(&folder, "cv t --hold-out drug --folds 13", "expected from 2 to 12");
}

#[test]
fn folds_that_share_entities_get_a_warning() {
    let folder = pairs();
    assert!(run(&folder, "cv t").stderr.contains("--hold-out drug"));
    assert_eq!(run(&folder, "cv t --hold-out drug").stderr, "");
    assert_eq!(run(&remainders(), "cv t").stderr, "");
}

/// Each of 12 customers has 5 orders with one label, which the customer's code gives away.
#[test]
fn entities_are_found_through_the_background() {
    let facts = lines(0..60, |it| format!("buyer({it}, c{}).", it / 5))
        + &lines(0..12, |it| format!("code(c{it}, k{it})."));
    let modes = "
        :- modeh(1, t(+order)), modeb(1, buyer(+order, -customer)), modeb(1, code(+customer, #k)).
        :- determination(t/1, buyer/2), determination(t/1, code/2).";
    let rmodes = "
        predict(t(+order, -label)). typed_language(yes).
        type(buyer(order, customer)). type(code(customer, k)).
        rmode(buyer(+O, -C)). rmode(code(+C, #)).";
    let folder = Folder::new(&[
        ("t.b", &format!("{modes}\n{facts}")),
        ("t.f", &examples(0..30)),
        ("t.n", &examples(30..60)),
        ("a.s", rmodes),
        ("a.bg", &facts),
        ("a.kb", &lines(0..60, |it| format!("t({it}, {}).", crate::trees::sign(it < 30)))),
    ]);
    for name in ["t", "a"] {
        let command = format!("cv {name} --learner rules --folds 3");
        assert!(run(&folder, &command).stderr.contains("--hold-out customer"), "{name}");
        assert_eq!(json(&folder, &command)["accuracy"], 1.0);
        for entity in ["customer", "buyer/2"] {
            assert_eq!(json(&folder, &format!("{command} --hold-out {entity}"))["accuracy"], 0.5);
        }
    }
    assert_refused(&folder, "cv t --hold-out seller/2", "seller/2: it is not defined");
}

#[test]
fn fold_files_take_the_place_of_the_examples() {
    let folder = remainders();
    for fold in 1..=11 {
        folder.write(&format!("folds/t{fold}.f"), examples([3 * fold + 3]));
        folder.write(&format!("folds/t{fold}.n"), examples((1..=fold).map(|it| -100 * fold - it)));
    }
    let tested: Vec<f64> = (2..=12).map(f64::from).collect();
    assert_eq!(column(&json(&folder, "cv t --fold-files folds/t"), "test"), tested);
    std::fs::remove_file(folder.path().join("t.f")).unwrap();
    assert_eq!(json(&folder, "cv t --fold-files folds/t --learner tree")["examples"], 77);
    assert_refused(&folder, "cv t --fold-files folds/x", "expected the folds folds/x1.f");
    folder.write("folds/t13.f", "t(60).");
    assert_refused(&folder, "cv t --fold-files folds/t", "folds/t13, but no folds/t12");
    folder.write("folds/t12.f", "t(57) t(54).");
    assert_refused(&folder, "cv t --fold-files folds/t", "t12.f:1:");
}

#[test]
fn fold_files_name_the_examples_of_an_ace_task() {
    let folder = remainders();
    let fold = |numbers| lines(numbers, |it| format!("t({it}, {}).", it % 3 * 10));
    folder.write("1.kb", fold(1..=12));
    folder.write("2.kb", fold(13..=30));
    let result = json(&folder, "cv numbers --fold-files ./");
    assert_eq!((column(&result, "train"), &result["rmse"]), (vec![18.0, 12.0], &0.0.into()));
    folder.write("3.kb", fold(61..=61));
    assert_refused(&folder, "cv numbers --fold-files ./", "3.kb:1:1: t(61,10) is not an example");
}
