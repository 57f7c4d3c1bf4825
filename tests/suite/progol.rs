//! Progol's one-file tasks. Each expected theory is CProgol 4.4's, apart from the order of literals.

use itertools::Itertools;
use serde_json::Value;

use crate::folder::Folder;

const BIRDS: &str = ":- modeh(1, flies(+animal))?
:- modeb(1, bird(+animal))?
:- modeb(1, not(heavy(+animal)))?
animal(wren). animal(swift). animal(rook). animal(gull). animal(emu). animal(cow). animal(vole).
bird(wren). bird(swift). bird(rook). bird(gull). bird(emu).
heavy(emu). heavy(cow).
flies(wren). flies(swift). flies(rook). flies(gull).
:- flies(emu).
:- flies(vole).
";

const KIN: &str = ":- set(posonly)?
:- modeh(1, grandchild(+person, +person))?
:- modeb(*, child(+person, -person))?
person(P) :- element(P, [a, b, c, d, e, f, g, h, i, j]).
child(b, a). child(c, b). child(d, c). child(e, d). child(g, f). child(h, g). child(i, h). child(j, i).
grandchild(c, a). grandchild(d, b). grandchild(e, c).
grandchild(h, f). grandchild(i, g). grandchild(j, h).
";

#[track_caller]
fn theory(task: &str) -> Vec<String> {
    let run = Folder::new(&[("t.pl", task)]).run(&["learn", "t.pl", "--json"]);
    assert!(run.status == 0 && !run.stderr.contains("'$"), "{run:?}");
    let result: Value = serde_json::from_str(&run.stdout).unwrap();
    let clauses = result["clauses"].as_array().unwrap().iter();
    clauses.map(|it| it["text"].as_str().unwrap().split_whitespace().join(" ")).collect()
}

#[test]
fn facts_are_positives_and_denials_are_negatives() {
    assert_eq!(theory(BIRDS), ["flies(A) :- bird(A), not heavy(A)."]);
}

#[test]
fn a_rule_must_compress_its_positives() {
    let few = BIRDS.replace("flies(rook). flies(gull).", "");
    assert_eq!(theory(&few), ["flies(wren).", "flies(swift)."]);
}

#[test]
fn positives_alone_are_enough() {
    assert_eq!(theory(KIN), ["grandchild(A,B) :- child(A,C), child(C,B)."]);
}

#[test]
fn a_constraint_counts_as_a_negative() {
    let constrained = BIRDS.replace(":- flies(emu).", ":- flies(X), heavy(X).");
    assert_eq!(theory(&constrained), ["flies(A) :- bird(A), not heavy(A)."]);
}

#[test]
fn a_predicate_that_is_undefined_fails() {
    let task = format!(":- modeb(1, light(+animal))?\n:- modeb(1, winged(+animal))?\n{BIRDS}");
    let task = task + "winged(X) :- light(X), 1 is 0 + 1.\n";
    assert_eq!(theory(&task), ["flies(A) :- bird(A), not heavy(A)."]);
}

#[test]
fn the_file_alone_is_learnt_from_as_by_progol() {
    let run = Folder::new(&[("t.pl", BIRDS)]).run(&["t.pl"]);
    assert!(run.status == 0 && run.stdout.contains("bird(A), not heavy(A)"), "{run:?}");
}

#[test]
fn a_repeated_example_is_named_with_both_its_lines() {
    let run = Folder::new(&[("t.pl", &format!("{BIRDS}flies(rook).\n"))]).run(&["learn", "t.pl"]);
    assert!(run.stderr.contains("t.pl:10:1: flies(rook) repeats the example on line 7"), "{run:?}");
}

#[test]
fn what_is_left_out_is_refused_by_name() {
    let run =
        Folder::new(&[("t.pl", &format!("{BIRDS}:- leave(flies/1)?\n"))]).run(&["learn", "t.pl"]);
    assert!(run.status == 2 && run.stderr.contains("leave/1 is not supported"), "{run:?}");
}
