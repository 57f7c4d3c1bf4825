//! The command line and the builtins on ACE tasks, and their messages.

use serde_json::json;

use super::{clauses, learn, loans, sign, task};
use crate::folder::Folder;

/// Twelve numbers, of which the even ones are positive.
pub fn parity(settings: &str) -> Folder {
    let settings = format!("predict(t(+,-)). rmode(even(+K)).\n{settings}");
    task(&settings, "", 12, |n| {
        let even = if n % 2 == 0 { format!("even({n}).") } else { String::new() };
        format!("t({n},{}). testid({n},{}). {even}", sign(n % 2 == 0), n % 3)
    })
}

#[test]
fn the_example_gives_its_planted_rules_and_the_manual_quotes_it() {
    let folder = loans();
    let run = folder.run(&["learn", "loans.s"]);
    assert_eq!((run.status, &run.stderr[..]), (0, ""));
    assert!(!folder.path().join("tilde").exists(), "learn ignores execute lines");
    let expected = include_str!("../../../examples/loans/expected.pl");
    assert_eq!(clauses(&learn(&folder, &["loans"])), expected.lines().collect::<Vec<_>>());
    let manual = include_str!("../../../docs/guides/trees.md");
    let outline = run.stdout.split("\n\n").find(|part| part.starts_with("loan(-A")).unwrap();
    assert!(manual.contains(&outline.replace(" \n", "\n")), "{outline}");
    assert!(manual.contains(expected) && manual.contains(&folder.read("loans.s")));
}

#[test]
fn execute_lines_run_in_order_and_write_reports() {
    let folder = parity(
        "write_predictions([testing]). execute(t). execute(nfold(tilde,4)). execute(loofl(tilde,[0,2])). execute(q). execute(write(more)).",
    );
    let run = folder.run(&["t.s"]);
    assert_eq!((run.status, &run.stderr[..]), (0, ""));
    let files = ["out", "summary.uB", "summary.uL"].map(|it| folder.read(&format!("tilde/t.{it}")));
    assert_eq!(run.stdout, files.concat());
    let tested = |name: &str| {
        let report = folder.read(&format!("tilde/t.{name}"));
        report.split_once("Testing:\n").unwrap().1.lines().next().unwrap().trim().to_owned()
    };
    assert_eq!(tested("out"), "No examples available.");
    for (name, count) in [("uB1", 3), ("uB4", 3), ("summary.uB", 12), ("uL0", 4), ("summary.uL", 8)]
    {
        assert_eq!(tested(name), format!("Number of examples: {count}"), "{name}");
    }
    assert!(
        folder.read("tilde/t.predictions.testing").starts_with("prediction(t(3,neg),[neg]).\n")
    );
}

#[test]
fn examples_are_left_out_of_induce_but_not_of_learn() {
    let folder = parity("leave_out(testid(_,0)).");
    let report = folder.output("t.s", "induce(tilde)");
    assert!(report.contains("Training:\n    Number of examples: 8"), "{report}");
    assert!(report.contains("Testing:\n    Number of examples: 4"), "{report}");
    assert_eq!(learn(&folder, &["t.s"])["train"]["examples"], 12);
}

#[test]
fn the_tree_is_a_term() {
    let folder = parity("");
    folder.write("empty.pl", "");
    assert_eq!(
        folder
            .output("empty.pl", "read_ace(t), read_ace(t), tilde(T), numbervars(T,0,_), print(T)"),
        "tree(t(A,B),inode(even(A),leaf([pos],[pos:6.0,neg:0.0]),leaf([neg],[pos:0.0,neg:6.0])))"
    );
}

#[test]
fn a_test_file_adds_its_facts_unless_it_reuses_keys() {
    let folder = parity("");
    folder.write("more.kb", "t(20,pos). even(20). t(21,neg). t(23,odd).");
    folder.write("again.kb", "t(1,pos). even(1). t(2,neg).");
    folder.write("bare.kb", "t(2,neg). t(4,neg).");
    let test = |name| learn(&folder, &["t.s", "--test", name])["test"]["matrix"].clone();
    assert_eq!(test("more"), json!([[1, 0, 0], [0, 1, 0], [0, 1, 0]]));
    assert_eq!(test("again.kb"), json!([[1, 0], [0, 1]]));
    assert_eq!(test("bare"), json!([[0, 0], [0, 2]]));
    assert_eq!(test("t"), json!([[6, 0], [0, 6]]));
    let run = folder.run(&["learn", "t.s", "--test", "missing"]);
    assert!(run.status == 2 && run.stderr.contains("cannot read missing.kb"), "{run:?}");
}

#[test]
fn rules_are_learnt_a_class_at_a_time() {
    let report = learn(&loans(), &["loans.s", "--learner=rules", "--test=loans"]);
    assert!(
        clauses(&report).contains(&"loan(A,[refuse]) :- account(A,B,card,C),missed(B), !."),
        "{report}"
    );
    assert_eq!(report["test"]["matrix"], report["train"]["matrix"]);
    assert!(report["train"]["accuracy"].as_f64().unwrap() > 0.9, "{report}");
}

#[test]
fn the_drawing_keeps_names_as_text() {
    let folder = task("predict(t(+,-)). rmode(p(+,#)).", "", 6, |n| {
        format!("t({n},{}). p({n},'<b>&{}').", sign(n > 3), n > 3)
    });
    learn(&folder, &["t.s", "--svg", "t.svg"]);
    let drawing = folder.read("t.svg");
    assert!(
        drawing.starts_with("<svg")
            && drawing.contains("&lt;b&gt;&amp;false")
            && !drawing.contains("<b>")
    );
    let run = folder.run(&["learn", "t.s", "--svg", "t.kb"]);
    assert!(run.status == 2 && run.stderr.contains("one of the task's own files"), "{run:?}");
}

#[test]
fn problems_are_named() {
    let cases = [
        (
            "use_packs(0). use_packs(1).",
            "",
            0,
            "t.s:2:1: Hornbeam does not act on the setting use_packs",
        ),
        (
            "sampling_strategy(fixed(10)).",
            "",
            0,
            "the setting sampling_strategy: it is always none",
        ),
        ("classes([pos,neg,maybe]).", "", 0, "no example has the class maybe"),
        ("classes([pos,neg]).", "t(20,poss).", 0, "the class poss, which is not listed"),
        (
            "rmode(evn(+K)).",
            "",
            0,
            "evn/1 is not defined, so no test uses it; did you mean even/1?",
        ),
        ("rmode(t(+K,#)).", "", 0, "t/2 is what is predicted, so no test uses it"),
        ("", "t(20,_).", 2, "the example t(20,_) has no class"),
        ("pruning(bic).", "", 2, "t.s:2:1: pruning cannot be bic"),
        ("tilde_mode(cluster).", "", 2, "tilde_mode cannot be cluster"),
        ("query_sampling_probability(0).", "", 2, "query_sample_probability cannot be 0"),
        ("tilde_mode(regression).", "", 2, "the example t(1,neg) has no number to predict"),
        ("rmode(even(#(a,b))).", "", 2, "cannot understand rmode(even(#(a,b))): a constant is"),
        ("predict(u(+,-)).", "", 2, "predict names u/2, which is not defined"),
        ("rmode(+K < #[a]).", "", 2, "t.s:2:1: a test from this rmode"),
        (
            "constraint(even(_), nosuch).",
            "",
            2,
            "t.s:2:1: the constraint cannot be run: unknown predicate nosuch/0",
        ),
        (
            "rmode(#(C: repeat, +K < C)).",
            "",
            2,
            "t.s:2:1: the generator cannot be run: it has over",
        ),
        ("", "t(2,neg).", 0, "t(2,neg) has the key of an earlier example"),
        ("predict(t(+,-)).", "", 0, "t.s:2:1: this predict replaces an earlier one"),
        ("", "t(N,X) :- between(20,30,N), X is N / 7.", 0, "add tilde_mode(regression)"),
        ("rmode(#(C: threshold(p(X),[X],C), +K < C)).", "", 2, "to_be_discretized"),
    ];
    for (settings, facts, status, message) in cases {
        let folder = parity(settings);
        folder.write("t.kb", folder.read("t.kb") + "\n" + facts);
        let run = folder.run(&["learn", "t.s"]);
        assert!(
            run.status == status && run.stderr.matches(message).count() == 1,
            "{settings}: {run:?}"
        );
    }
}

#[test]
fn faulty_models_and_commands_are_named() {
    let kb = "begin(model(a)). pos. end(model(a)).\nbegin(model(b)). p. end(model(b)).\nbegin(model(c)). neg.";
    let folder = Folder::new(&[("t.s", "load(models). rmode(p)."), ("t.kb", kb)]);
    let run = folder.run(&["learn", "t.s"]);
    assert!(run.status == 2 && run.stderr.contains("t.kb:2:1: model b has no class"), "{run:?}");
    assert!(run.stderr.contains("t.kb:3:1: model c has no end(model(c))"), "{run:?}");
    folder.write("t.s", "load(models). rmode(p). rmode(pos).");
    folder.write(
        "t.kb",
        "begin(model(a)). pos. p. end(model(b)).\nbegin(model(a)). neg. end(model(a)).",
    );
    let run = folder.run(&["learn", "t.s"]);
    for warning in [
        "pos/0 is what is predicted",
        "end(model(b)) has no begin",
        "t.kb:2:1: an earlier model is named a",
    ] {
        assert!(run.status == 0 && run.stderr.contains(warning), "{run:?}");
    }
    let run = parity("execute(w). execute(induce(icl)). execute(t). execute(q).").run(&["t.s"]);
    assert!(run.status == 2 && run.stdout.contains("even(A) ?"), "{run:?}");
    assert!(
        run.stderr.contains("cannot execute w") && run.stderr.contains("icl is not an algorithm"),
        "{run:?}"
    );
}
