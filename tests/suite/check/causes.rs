//! A poor theory names its true cause, in `learn` and in `induce`.

use super::{MODES, customers, texts};
use crate::folder::Folder;

/// What `learn` and `induce` write on standard error, which must name a cause and no other.
#[track_caller]
fn assert_named(folder: &Folder, cause: &str) {
    for args in [&["learn", "t"][..], &["-g", "read_all(t), induce"]] {
        let said = folder.run(args).stderr;
        assert!(said.contains(cause), "{args:?}: {said}");
        for misleading in ["modes may lack", "minpos", "is undefined"] {
            assert!(!said.contains(misleading), "{args:?}: {said}");
        }
    }
}

#[test]
fn a_lack_of_body_modes_or_determinations_is_named() {
    let without = |words: &[&str]| {
        let lines = MODES.lines().filter(|line| !words.iter().any(|word| line.contains(word)));
        let folder = customers();
        folder.write("t.b", lines.collect::<Vec<_>>().join("\n") + "\n:- [facts].");
        folder
    };
    assert_named(&without(&["modeb", "determination"]), "there are no body modes");
    assert_named(&without(&["modeb"]), "order/2, which has no body mode");
    assert_named(&without(&["determination"]), "order/2 has a mode but no determination");
    let folder = customers();
    folder.append("t.b", ":- modeh(1, gone(+customer)).");
    folder.append("t.f", "gone(c3).");
    assert!(
        folder.run(&["learn", "t"]).stderr.contains("gone/1 can have no body, since it has no")
    );
}

#[test]
fn a_hyphen_in_a_name_is_named() {
    let slips = [
        ("facts.pl", "late(", "is-very-late(", "write is_very_late"),
        ("t.b", "late(+", "is-late(+", "write is_late"),
        ("t.b", "late/1", "was-late/1", "was-late/1 has a hyphen"),
        ("t.f", "churn(", "will-churn(", "write will_churn"),
    ];
    for (file, from, to, cause) in slips {
        let folder = customers();
        folder.write(file, folder.read(file).replace(from, to));
        assert_named(&folder, cause);
    }
}

#[test]
fn a_mode_that_is_of_no_use_is_named_when_no_rule_is_learnt() {
    let folder = customers();
    folder.replace("t.b", "#size", "-size");
    folder.replace("t.b", "#region", "-region");
    assert_named(&folder, "t.b:5:1: no rule was learnt");
    let folder = customers();
    folder.write("facts.pl", folder.read("facts.pl").replace("(c", "(customer"));
    assert_named(&folder, "the likely cause is that the mode order(+customer,-order) never");
    let folder = customers();
    folder.replace("t.b", "late(+order)", "late(+customer)");
    assert_named(&folder, "the likely cause is that the mode late(+customer) never");
}

fn less_than(positives: &str) -> Folder {
    let steps: String = (0..40).map(|n| format!("step({n}, {}).\n", n + 1)).collect();
    let modes = ":- modeh(1, lt(+n, +n)), modeb(1, step(+n, -n)), modeb(1, lt(+n, +n)).
        :- determination(lt/2, step/2), determination(lt/2, lt/2).\n";
    let negatives = "lt(1, 0). lt(4, 3). lt(5, 5). lt(9, 2). lt(7, 4).";
    Folder::new(&[("t.b", &(steps + modes)), ("t.f", positives), ("t.n", negatives)])
}

#[test]
fn the_bound_on_depth_is_named_with_a_setting_that_lifts_it() {
    let folder = less_than("lt(0, 1). lt(3, 4). lt(2, 4). lt(1, 4). lt(2, 9). lt(10, 25).");
    assert_named(&folder, "cut short at depth=10; --set depth=40 lifts");
    assert_eq!(texts(&folder.learnt(&["t", "--set", "depth=40"])["clauses"]).len(), 2);
    // No depth would prove this one.
    let folder = less_than("lt(0, 1). lt(3, 4). lt(2, 4). lt(1, 4). lt(50, 60).");
    assert!(!folder.run(&["learn", "t"]).stderr.contains("depth"));
}

#[test]
fn the_bound_on_depth_is_named_when_it_keeps_the_recursive_rule_out() {
    let folder = less_than("lt(0, 1). lt(3, 4). lt(2, 12). lt(3, 12). lt(20, 30). lt(5, 15).");
    let said = folder.run(&["learn", "t", "--why-not"]).stderr;
    assert!(said.contains("blocked by depth=10; --set depth=40"), "{said}");
    assert_eq!(texts(&folder.learnt(&["t", "--set", "depth=40"])["clauses"]).len(), 2);
}

#[test]
fn a_command_with_no_task_says_how_to_load_one() {
    let folder = customers();
    let goals = ["induce", "sat(1)", "tilde", "cv", "induce_tree", "induce_features", "forest"];
    for goal in goals {
        let run = folder.run(&["-g", goal]);
        assert!(run.status != 0 && run.stderr.contains("no task is loaded: read_all"), "{run:?}");
        let run = folder.run(&["t.b", "-g", goal]);
        assert!(run.status != 0 && run.stderr.contains("t.b reads no examples"), "{run:?}");
    }
}

#[test]
fn a_repeated_aleph_directive_keeps_what_is_above_it() {
    let folder = customers();
    let [positives, negatives] = ["t.f", "t.n"].map(|it| folder.read(it));
    let rest = format!(
        ":- [facts].\n:- begin_in_pos.\n{positives}:- end_in_pos.\n:- begin_in_neg.\n{negatives}:- end_in_neg.\n"
    );
    let expected = &folder.learnt(&["t"])["clauses"];
    let goal = "induce([(_ :- _)]), findall(N, example(N, pos, _), All), length(All, 20)";
    for start in [format!(":- aleph.\n{MODES}:- aleph.\n"), format!("{MODES}:- aleph.\n")] {
        folder.write("one.pl", start + &rest);
        assert_eq!(&folder.learnt(&["one.pl"])["clauses"], expected);
        folder.output("one.pl", goal);
    }
    // To load a file again is to start again.
    folder.write("one.pl", format!(":- aleph.\n{MODES}:- aleph.\n{rest}"));
    folder.output("one.pl", &format!("consult(one), {goal}"));
    folder.append("one.pl", ":- aleph.");
    assert_eq!(&folder.learnt(&["one.pl"])["clauses"], expected);
    assert!(folder.run(&["one.pl", "-g", "true"]).stderr.contains("starts a new task"));
}
