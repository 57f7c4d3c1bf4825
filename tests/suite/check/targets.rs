//! Targets that call each other are learnt whatever the order of their examples.

use itertools::Itertools;

use super::texts;
use crate::folder::Folder;

/// The sorted theory, which must be the same for every order of the targets' positives.
#[track_caller]
fn theory(background: &str, positives: &[String], negatives: &str, learner: &str) -> Vec<String> {
    let learn = |order: Vec<&String>| {
        let positives = order.into_iter().join("");
        let folder = Folder::new(&[("t.b", background), ("t.f", &positives), ("t.n", negatives)]);
        let learnt = folder.learnt(&["t", "--learner", learner]);
        assert_eq!(learnt["train"]["accuracy"], 1.0, "{learnt}");
        texts(&learnt["clauses"]).into_iter().map(String::from).sorted().collect_vec()
    };
    positives.iter().permutations(positives.len()).map(learn).all_equal_value().unwrap()
}

/// In a binary tree, `up1`, `up2` and `up4` lead from a node to those so many levels below it.
fn levels(determinations: &str, learner: &str) -> Vec<String> {
    let mut background = String::from(":- modeb(*, edge(+n, -n)), set(clauselength, 3).\n");
    background.extend((2..64).map(|n| format!("edge({}, {n}).\n", n / 2)));
    let (mut positives, mut negatives) = (Vec::new(), String::new());
    for level in [4, 2, 1] {
        background += &format!(":- mode(*, up{level}(+n, -n)).\n");
        let below = 1 << level..64;
        positives.push(below.map(|n| format!("up{level}({}, {n}).\n", n >> level)).collect());
        let wrong = (1..4).cartesian_product(1..64).filter(|&(a, b)| b >> level != a);
        negatives.extend(wrong.map(|(a, b)| format!("up{level}({a}, {b}).\n")));
    }
    theory(&(background + determinations), &positives, &negatives, learner)
}

const CHAIN: &str =
    ":- determination(up4/2, up2/2), determination(up2/2, up1/2), determination(up1/2, edge/2).\n";
const RULES: [&str; 3] = [
    "up1(A,B) :- edge(A,B).",
    "up2(A,B) :- up1(A,C), up1(C,B).",
    "up4(A,B) :- up2(A,C), up2(C,B).",
];

#[test]
fn a_target_is_learnt_after_those_that_it_calls() {
    assert_eq!(levels(CHAIN, "rules"), RULES);
    assert_eq!(levels(CHAIN, "beam"), RULES);
}

#[test]
fn determinations_that_are_not_needed_do_no_harm() {
    for more in ["up1/2, up4/2", "up2/2, up2/2"] {
        assert_eq!(levels(&format!("{CHAIN}:- determination({more})."), "rules"), RULES, "{more}");
    }
}

#[test]
fn targets_may_be_defined_by_each_other() {
    let mut background: String = (0..8).map(|n| format!("before({}, {n}).\n", n + 1)).collect();
    background +=
        ":- mode(1, even(+n)), mode(1, odd(+n)), modeb(1, before(+n, -n)), set(clauselength, 3).
        :- determination(even/1, before/2), determination(even/1, odd/1).
        :- determination(odd/1, before/2), determination(odd/1, even/1).";
    let all = |name: &str, from: usize| {
        (from..5).step_by(2).map(|n| format!("{name}({n}).\n")).collect::<String>()
    };
    let (positives, negatives) = ([all("even", 0), all("odd", 1)], all("even", 1) + &all("odd", 0));
    let expected =
        ["even(0).", "even(A) :- before(A,B), odd(B).", "odd(A) :- before(A,B), even(B)."];
    assert_eq!(theory(&background, &positives, &negatives, "rules"), expected);
}
