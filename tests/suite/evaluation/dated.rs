//! Dated tasks are tested in time order, and known labels are hidden when they are held out.

use hornbeam::Learner;
use hornbeam::internals::evaluate::EvaluationSet;
use hornbeam::internals::task::{ExampleSubset, Timeline};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{assert_refused, column, engine, json, lines, run, task};
use crate::folder::Folder;

/// The date some days into 2020, if months had 28 days.
fn date(day: i32) -> String {
    format!("{}-{:02}-{:02}", 2020 + day / 336, day / 28 % 12 + 1, day % 28 + 1)
}

fn word(is_yes: bool) -> &'static str {
    if is_yes { "yes" } else { "no" }
}

#[track_caller]
fn imported(files: &[(&str, &str)], options: &str) -> Folder {
    let (folder, names) = (Folder::new(files), files.iter().map(|it| it.0).join(" "));
    let run = run(&folder, &format!("import {names} --target cases.y -o t {options}"));
    assert_eq!(run.status, 0, "{run:?}");
    folder
}

/// 300 cases of 15 customers, where a case is `yes` in every other season, and no season comes again.
fn drifting(day: fn(i32) -> i32, options: &str) -> Folder {
    let case = |at| {
        format!("k{at},c{},{},s{},{}", at % 15, date(day(at)), at / 15, word(at / 15 % 2 == 0))
    };
    let cases = format!("id,customer_id,date,season,y\n{}", lines(0..300, case));
    let customers = format!("id,region\n{}", lines(0..15, |at| format!("c{at},r{}", at % 2)));
    let files = [("cases.csv", &*cases), ("customers.csv", &customers)];
    imported(&files, &format!("--as-of cases.date {options}"))
}

fn accuracy(folder: &Folder, options: &str) -> f64 {
    json(folder, &format!("cv t {options}"))["accuracy"].as_f64().unwrap()
}

#[test]
fn splits_learn_from_all_that_was_known_and_test_whole_as_ofs() {
    let days: [fn(i32) -> i32; 4] =
        [|at| at, |at| at * at / 900, |at| at / 100 * 9, |at| at * 37 % 50];
    for (day, horizon) in days.into_iter().cartesian_product([0, 9]) {
        let folder = drifting(day, &format!("--horizon {horizon}d"));
        let task = task(&mut engine(&folder, "t"));
        let (timeline, all) = (Timeline::of(&task).unwrap(), ExampleSubset::all(&task));
        let as_of = |example: u32| timeline.as_ofs[example as usize];
        let splits =
            EvaluationSet::of(&task, Learner::Tree.into()).unwrap().folds(&all, 5, 0).unwrap();
        let tested = splits.iter().flat_map(|it| timeline.sorted(&it.test)).collect_vec();
        assert!(timeline.sorted(&all).ends_with(&tested) && (130..=200).contains(&tested.len()));
        assert_eq!(splits.len(), tested.iter().dedup().count().min(5));
        for split in splits {
            let start = timeline.sorted(&split.test)[0];
            let is_known = |it| as_of(it) < start && as_of(it) + f64::from(horizon) <= start;
            assert!(split.train.iter().eq(all.filter(is_known).iter()));
            assert!(all.iter().all(|it| as_of(it) != start || split.test.contains(it)));
        }
    }
}

#[test]
fn a_drifting_task_is_estimated_as_later_data_would_find_it() {
    let folder = drifting(|at| at, "");
    assert!(accuracy(&folder, "--learner tree --folds 5") < 0.65);
    assert!(accuracy(&folder, "--learner tree --samples 2 --sample-size 200") < 0.65);
    assert!(accuracy(&folder, "--learner tree --folds 3 --hold-out customers") < 0.65);
    assert!(accuracy(&folder, "--learner boost --folds 3 --shuffle") > 0.8);
}

#[test]
fn the_report_says_which_dates_were_tested() {
    let folder = drifting(|at| at, "");
    let said = |options: &str| {
        let run = run(&folder, &format!("cv t --learner tree {options}"));
        assert!(run.status == 0 && !run.stderr.contains("share entities"), "{run:?}");
        run.stdout.lines().next().unwrap().to_owned()
    };
    assert_eq!(
        said("--folds 2"),
        "tree on 2 splits in time of 300 examples, tested on the 150 from 2020-06-11 to 2020-11-20"
    );
    let gap = "--split-at 2020-11-01 --horizon 2w";
    assert!(said(gap).ends_with("the 20 from 2020-11-01 to 2020-11-20, after a gap of 14 days"));
    assert_eq!(column(&json(&folder, &format!("cv t --learner tree {gap}")), "train"), [270.0]);
    let compared = run(&folder, &format!("compare t --learner tree,rules {gap}"));
    assert!(compared.stdout.starts_with("1 split in time of 300"), "{compared:?}");
    assert_refused(&folder, "cv t --repeats 2", "add --shuffle");
    assert_refused(&folder, "cv t --split-at soon", "expected a date");
    assert_refused(&folder, "cv t --split-at 2019-01-01", "no examples to learn from");
    assert_refused(&folder, "cv t --split-at 2031-01-01", "no examples to test on");
    assert_refused(&folder, "cv t --horizon 2y", "a shorter --horizon");
    assert_refused(&super::remainders(), "cv t --horizon 2y", "has no as-of");
    assert_refused(&super::remainders(), "cv t --split-at 2020-01-01", "has no as-of");
    let at_once = run(&drifting(|_| 0, ""), "cv t --learner tree --folds 2");
    assert!(at_once.stdout.starts_with("tree on 2 stratified folds"), "{at_once:?}");
}

#[test]
fn random_labels_with_telling_later_events_score_as_chance() {
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    let labels = (0..300).map(|_| random.random_bool(0.5)).collect_vec();
    let case = |at: i32| format!("k{at},{},{}", date(at + 40), word(labels[at as usize]));
    let events = |at: i32| {
        let later = if labels[at as usize] { "claim" } else { "visit" };
        format!("k{at},{},visit\nk{at},{},{later}", date(at), date(at + 100))
    };
    let cases = format!("id,date,y\n{}", lines(0..300, case));
    let events = format!("case_id,date,kind\n{}", lines(0..300, events));
    let folder = imported(&[("cases.csv", &cases), ("events.csv", &events)], "");
    for learner in ["tree", "boost"] {
        assert!(accuracy(&folder, &format!("--learner {learner} --folds 3")) < 0.62);
    }
}

/// Pairs of cases share a random label, so one's label gives away the other's.
#[test]
fn a_held_out_label_is_not_known() {
    let random = &mut ChaCha8Rng::seed_from_u64(2);
    let labels = (0..150).map(|_| random.random_bool(0.5)).collect_vec();
    let case =
        |at: i32| format!("k{at},p{},{},{}", at / 2, date(at), word(labels[at as usize / 2]));
    let cases = format!("id,pair_id,date,y\n{}", lines(0..300, case));
    let pairs = format!("id,sort\n{}", lines(0..150, |at| format!("p{at},s{}", at % 2)));
    let files = [("cases.csv", &*cases), ("pairs.csv", &pairs)];
    let with_twins = |options: &str| imported(&files, &format!("--known-labels {options}"));
    let undated = with_twins("--as-of none");
    assert!(accuracy(&undated, "--learner tree --folds 10") > 0.85);
    assert!(accuracy(&undated, "--learner tree --folds 3 --hold-out pairs") < 0.62);
    let dated = with_twins("--as-of cases.date --horizon 0d");
    assert!(accuracy(&dated, "--learner tree --folds 1") < 0.62);
    // The first of a pair has no twin yet, so a quarter stay wrong.
    assert!(accuracy(&dated, "--learner tree --folds 10 --shuffle") > 0.65);
    assert!(accuracy(&dated, "--learner tree --folds 10 --shuffle --horizon 9d") < 0.62);
}
