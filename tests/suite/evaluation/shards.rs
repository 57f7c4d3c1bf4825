//! Shards merge to exactly what one run gives, or are refused.

use super::{assert_refused, json, remainders, run, timeless};
use crate::folder::Folder;

/// Runs a command's shards into the files `1`, `2`...
fn shard(folder: &Folder, command: &str, count: usize) {
    for number in 1..=count {
        let run = run(folder, &format!("{command} --shard {number}/{count}"));
        assert_eq!(run.status, 0, "{run:?}");
        folder.write(&number.to_string(), run.stdout);
    }
}

#[test]
fn shards_merge_to_the_whole() {
    let folder = remainders();
    folder.write(
        "numbers.kb",
        super::lines(1..=60, |it| format!("t({it}, {}).", f64::from(it).ln())),
    );
    for command in [
        "cv t --folds 4 --repeats 2",
        "cv classes --folds 2 --set m_estimate=laplace",
        "cv numbers --folds 4 --learner boost",
        "compare t --samples 2 --sample-size 10,30",
    ] {
        shard(&folder, command, 3);
        assert_eq!(timeless(json(&folder, "cv --merge 3 1 2")), timeless(json(&folder, command)));
    }
    let piped = ["1", "2", "3"].map(|name| folder.read(name)).concat();
    let merged = folder.run_with_input(&["compare", "--merge", "-", "--curve", "c"], &piped);
    assert_eq!(folder.run(&["-g", "merge_shards(['1', '2', '3'])"]).stdout, merged.stdout);
    assert_eq!(folder.read("c.csv").lines().count(), 5);
}

#[test]
fn missing_repeated_and_mismatched_shards_are_refused() {
    let folder = remainders();
    shard(&folder, "cv t --folds 4", 3);
    assert_refused(&folder, "cv --merge 1 3", "1 shard(s) are missing: 2/3");
    assert_refused(&folder, "cv --merge 1 2 3 2", "shard 2/3 is there twice");
    let with = |text: String, reason| {
        folder.write("other", text);
        assert_refused(&folder, "cv --merge 1 2 other", reason);
    };
    let third = |options| run(&folder, &format!("cv t {options}")).stdout;
    with(third("--folds 4 --shard 3/4"), "not parts of the same work");
    with(third("--folds 5 --shard 3/3"), "differ in: splits");
    with(third("--folds 4 --shard 3/3 --seed 1"), "differ in: seed");
    with(third("--folds 4 --shard 3/3 --set noise=1"), "differ in: settings");
    with(third("--folds 4 --shard 3/3 --learner tree"), "differ in: learners");
    with(third("--folds 4 --shard 3/3 --positive neg"), "differ in: options");
    with(third("--folds 4 --json"), "cannot merge other: expected what --shard prints");
    with(folder.read("3")[..200].into(), "cannot merge other");
    with(folder.read("3").replace("\"split\":2", "\"split\":1"), "shard 3/3 has been changed");
    with(folder.read("3").replace("\"chosen\":[", "\"chosen\":[0,"), "do not match");
    folder.write("other", third("--folds 4 --shard 3/3 --threads 1"));
    assert_eq!(json(&folder, "cv --merge 1 2 other")["examples"], 60);
    folder.write("t.b", folder.read("t.b") + "rest(61, 1).");
    with(third("--folds 4 --shard 3/3"), "differ in: task's files");
}

#[test]
fn a_map_of_the_phase_transition_is_sharded_too() {
    let folder = Folder::new(&[]);
    let sweep = "-m 4:6 -L 11,20 --trials 10";
    let whole = run(&folder, &format!("phase-map whole {sweep}"));
    shard(&folder, &format!("phase-map parts {sweep}"), 4);
    assert_refused(
        &folder,
        &format!("phase-map parts {sweep} --seed 9 --merge"),
        "had other options",
    );
    assert_eq!(run(&folder, &format!("phase-map parts {sweep} --merge")).stdout, whole.stdout);
    for name in ["cover.csv", "transition.svg"] {
        assert_eq!(folder.read(&format!("parts/{name}")), folder.read(&format!("whole/{name}")));
    }
    std::fs::remove_dir_all(folder.path().join("parts/shard-2-of-4")).unwrap();
    assert_refused(&folder, &format!("phase-map parts {sweep} --merge"), "missing: 2/4");
}
