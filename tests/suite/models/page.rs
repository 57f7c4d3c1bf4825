//! The HTML report's held-out scores, plots and contributions.

use crate::folder::Folder;

/// Of 20 positives, `big` covers 15 and `red` the other 5. Neither covers any of 20 negatives.
fn folder() -> Folder {
    let facts = |name: &str, range: std::ops::Range<u32>| -> String {
        range.map(|at| format!("{name}({at}).\n")).collect()
    };
    let bias = ":- modeh(1, t(+n)), modeb(1, big(+n)), modeb(1, red(+n)).
        :- determination(t/1, big/1), determination(t/1, red/1).\n";
    Folder::new(&[
        ("t.b", &format!("{bias}{}{}", facts("big", 0..15), facts("red", 15..20))),
        ("t.f", &facts("t", 0..20)),
        ("t.n", &facts("t", 20..40)),
        ("u.f", &facts("t", 13..17)),
        ("u.n", &facts("t", 20..24)),
    ])
}

/// The figures in the last table, in order.
fn losses(page: &str) -> Vec<&str> {
    page.split("data-name=\"Loss\">").skip(1).map(|rest| &rest[..5]).collect()
}

#[test]
fn learn_scores_its_report_on_folds_or_on_the_test_set() {
    let folder = folder();
    let run = folder.run(&["learn", "t", "--html", "t.html"]);
    assert_eq!((run.status, &*run.stderr), (0, ""));
    let page = folder.read("t.html");
    assert!(page.contains("On 40 held-out examples") && page.contains("The ROC curve"), "{page}");
    // A positive that has lost its rule ties with the negatives, which costs half of its share.
    assert_eq!(losses(&page), ["0.375", "0.125"]);

    assert_eq!(folder.run(&["learn", "t", "--html", "t.html", "--test", "u"]).status, 0);
    let page = folder.read("t.html");
    assert!(page.contains("On 8 test examples"), "{page}");
    assert_eq!(losses(&page), ["0.250", "0.250"]);
}

#[test]
fn weighted_rules_have_contributions_and_a_report_replaces_no_input() {
    let folder = folder();
    assert_eq!(folder.run(&["learn", "t", "--learner", "weighted", "-o", "m.pl"]).status, 0);
    assert_eq!(losses(&folder.run(&["export", "m.pl"]).stdout), ["0.375", "0.125"]);
    for args in [["--html", "t.f", "-o", "m.pl"], ["--html", "./same", "-o", "same"]] {
        assert_eq!(folder.run(&[&["learn", "t"][..], &args].concat()).status, 2, "{args:?}");
    }
}

#[test]
fn too_few_examples_for_folds_give_the_training_scores() {
    let folder = folder();
    folder.write("t.f", "t(0). t(1).");
    folder.write("t.n", "t(30).");
    let run = folder.run(&["learn", "t", "--html", "t.html"]);
    assert!(run.status == 0 && run.stderr.contains("no held-out scores"), "{run:?}");
    assert!(folder.read("t.html").contains("On 3 training examples"));
}
