//! `optimal` as a user runs it.

use itertools::Itertools;

use super::{clauses, json, program, task};
use crate::folder::Folder;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

#[test]
fn the_examples_give_their_programs_on_any_number_of_threads() {
    for (name, threads) in ["last", "journeys"].into_iter().cartesian_product(["1", "4"]) {
        let expected = std::fs::read_to_string(format!("{EXAMPLES}/{name}/expected.pl")).unwrap();
        let result = json(
            &Folder::new(&[]),
            &["learn", &format!("{EXAMPLES}/{name}"), "--threads", threads],
        );
        assert_eq!(clauses(&result), expected.replace(' ', "").lines().collect_vec());
        assert_eq!(result["train"]["accuracy"], 1.0);
        assert_eq!(result["stopped"], "finished");
    }
}

#[test]
fn modes_give_constants_and_the_builtin_learns() {
    let background = ":- modeh(1, t(+x, #class)).\n:- modeb(1, size(+x, -n)).\n:- modeb(1, colour(+x, #colour)).
        :- modeb(1, at_most(+n, #n)).\n:- determination(t/2, size/2).\n:- determination(t/2, colour/2).
        :- determination(t/2, at_most/2).\nat_most(X, Y) :- X =< Y.
        size(a,1). size(b,2). size(c,3). size(d,4). colour(a,red). colour(b,blue). colour(c,blue). colour(d,red).";
    let folder = Folder::new(&[
        ("t.b", background),
        ("t.f", "t(a,small). t(b,small). t(a,warm). t(d,warm)."),
        ("t.n", "t(c,small). t(d,small). t(b,warm). t(c,warm)."),
    ]);
    let expected = ["t(A,small):-size(A,B),at_most(B,2).", "t(A,warm):-colour(A,red)."];
    assert_eq!(program(&folder, &["--learner", "optimal"]).iter().sorted().collect_vec(), expected);
    let run = folder.run(&["-g", "read_all(t), optimal"]);
    assert!(run.status == 0 && run.stdout.contains("The program has size 5."), "{run:?}");
}

#[test]
fn a_rule_that_raises_an_error_or_does_not_end_is_left_out() {
    let bias = "head_pred(f,1). body_pred(even,1). body_pred(spin,1). body_pred(e,2). body_pred(q,1). max_vars(2).";
    let facts = "even(X) :- 0 is X mod 2. spin(X) :- spin(X). e(2,x). e(4,x). e(a,y). q(x).";
    let folder = task(bias, facts, "pos(f(2)). pos(f(4)). neg(f(a)).");
    assert_eq!(program(&folder, &["--set", "inferences=1000"]), ["f(A):-e(A,B),q(B)."]);
}

#[test]
fn a_test_that_fails_on_unbound_arguments_is_called_once_they_are_bound() {
    let bias = "head_pred(f,1). body_pred(above,2). body_pred(limit,1). max_vars(2).";
    let facts = "above(X,Y) :- number(X), number(Y), X > Y. limit(5).";
    let folder = task(bias, facts, "pos(f(6)). pos(f(9)). neg(f(5)).");
    assert_eq!(program(&folder, &[]), ["f(A):-limit(B),above(A,B)."]);
}

#[test]
fn a_recursive_program_must_end_on_the_negatives() {
    let bias = "head_pred(f,2). body_pred(e,2). enable_recursion. max_vars(3). max_body(2).";
    let facts = "e(a,b). e(b,c). e(c,d). e(d,e). e(e,a). e(x,y).";
    let examples = "pos(f(a,b)). pos(f(a,c)). pos(f(a,d)). pos(f(a,e)). neg(f(a,y)). neg(f(x,b)). neg(f(y,x)).";
    let looping = json(&task(bias, facts, examples), &["learn", "t"]);
    assert!(clauses(&looping).iter().all(|it| it.matches("f(").count() == 1), "{looping}");
    let tabled = task(bias, &format!(":- table f/2.\n{facts}"), examples);
    assert_eq!(program(&tabled, &[]).len(), 2);
}

#[test]
fn a_search_that_is_cut_off_says_how_far_it_got() {
    let edges =
        (0..40).flat_map(|a| [(a, (a * 7 + 3) % 40), (a, (a * 11 + 5) % 40), (a, (a * a) % 40)]);
    let facts = edges.map(|(a, b)| format!("e({a},{b}).")).join("\n");
    // No program can cover the positive that is a negative too, which no search can know.
    let examples = "pos(f(1,10)). pos(f(2,3)). neg(f(2,3)). neg(f(4,4)).";
    let folder =
        task("head_pred(f,2). body_pred(e,2). enable_recursion. max_vars(12).", &facts, examples);
    for (limit, stopped) in [("cache_memory=1", "memory-limit"), ("search_work=5", "work-limit")] {
        let result = json(&folder, &["learn", "t", "--set", limit]);
        assert_eq!(result["stopped"], stopped);
        assert_eq!(result["optimal"]["proved"], false);
        assert!(result["optimal"]["searched"]["rules"].is_u64(), "{result}");
    }
}

#[test]
fn noisy_goes_with_no_other_learner() {
    let run = Folder::new(&[]).run(&[
        "learn",
        &format!("{EXAMPLES}/last"),
        "--noisy",
        "--learner",
        "foil",
    ]);
    assert!(run.status == 2 && run.stderr.contains("--noisy"), "{run:?}");
}
