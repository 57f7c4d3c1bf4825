//! `hornbeam test | predict | explain | verify | export`

use serde_json::{Value as Json, json};

use super::{SAMPLES, folder};
use crate::folder::Folder;

#[track_caller]
fn output(folder: &Folder, args: &[&str]) -> String {
    let run = folder.run(args);
    // A learner may warn that it left examples unexplained.
    assert!(run.status == 0 && (run.stderr.is_empty() || args[0] == "learn"), "{run:?}");
    run.stdout
}

#[track_caller]
fn json(folder: &Folder, args: &[&str]) -> Json {
    serde_json::from_str(&output(folder, &[args, &["--json"]].concat())).unwrap()
}

#[track_caller]
fn assert_refused(folder: &Folder, args: &[&str], cause: &str) {
    let run = folder.run(args);
    assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(cause), "{run:?}");
}

/// The columns of `predict` up to the prediction.
#[track_caller]
fn predicted(folder: &Folder, args: &[&str]) -> Vec<String> {
    let table = output(folder, &[&["predict"], args].concat());
    table.lines().map(|row| row.split(',').take(2).collect::<Vec<_>>().join(",")).collect()
}

fn with_held_out() -> Folder {
    let folder = folder();
    folder.write("held.f", "loyal(ada). loyal(ben). loyal(cleo). loyal(dan).");
    folder.write("held.n", "loyal(eve). loyal(finn). loyal(gus).");
    folder.write(
        "held.kb",
        "grade(n1, gold). order(n1, tea, 70). grade(n2, tin). order(n2, jam, 5).",
    );
    let model = |name, price| {
        format!("begin(model({name})). order(tea, {price}). spent({price}). end(model({name})).\n")
    };
    folder.write("models.kb", model("n1", 70) + &model("n2", 5));
    folder
}

#[test]
fn test_gives_the_figures_that_learn_does() {
    let folder = with_held_out();
    let all = ["rules", "foil", "tree", "forest", "boost", "weighted"];
    let tasks = [
        ("shop", "held", &all[..]),
        ("grades", "held", &all[1..]),
        ("spending", "models", &all[2..5]),
    ];
    for (task, held, learners) in tasks {
        for learner in learners {
            let learn = [
                "learn",
                task,
                "--learner",
                learner,
                "--set",
                "trees=5",
                "--test",
                held,
                "-o",
                "m.pl",
            ];
            let learnt = json(&folder, &learn);
            assert_eq!(json(&folder, &["test", "m.pl", held])["test"], learnt["test"], "{learn:?}");
            let saved = folder.read("m.pl").replace("\n   ", " ");
            if learnt["members"].is_u64() {
                let clauses = learnt["clauses"].as_array().unwrap();
                assert!(clauses.iter().all(|it| saved.contains(it["text"].as_str().unwrap())));
            }
            let own = json(&folder, &["test", "m.pl"]);
            assert_eq!(own["set"], "training");
            assert_eq!(own["accuracy"], learnt["train"]["accuracy"], "{learn:?}");
        }
    }
}

#[test]
fn the_task_is_found_from_the_model_or_named() {
    let folder = with_held_out();
    folder.write("saved here/keep", "");
    output(&folder, &["learn", "shop", "-o", "saved here/m.pl"]);
    let tested = |args: &[&str]| {
        json(&folder, &[&["test", "saved here/m.pl"], args].concat())["test"].clone()
    };
    assert_eq!(
        (tested(&[])["examples"].clone(), tested(&["held"])["examples"].clone()),
        (json!(24), json!(7))
    );
    for same in [
        &["--test", "held"][..],
        &["held.f", "held.n"],
        &["shop", "held"],
        &["held", "--task", "shop.b"],
    ] {
        assert_eq!(tested(same), tested(&["held"]), "{same:?}");
    }
    folder.write("m.pl", folder.read("saved here/m.pl"));
    assert_refused(&folder, &["test", "m.pl"], "--task");
    assert_eq!(json(&folder, &["test", "m.pl", "shop"])["test"], tested(&[]));
    assert_refused(&folder, &["test", "m.pl", "grades"], "not for an ACE one");
    assert_refused(&folder, &["test", "boost.pl", "grades"], "models format");
    assert_refused(&folder, &["test", "rules.pl", "missing"], "missing.f");
    assert_refused(&folder, &["test", "shop.b"], "shop.b:3:1: this is not a model");
    folder.write("bare.b", "order(ada, tea, 60).");
    folder.write("bare.f", "loyal(ada).");
    assert_refused(&folder, &["test", "rules.pl", "bare"], "large/1");
    assert_refused(&folder, &["test", "weighted.pl", "spending"], "models format");
    folder.write("other.b", "");
    folder.write("other.f", "royal(ada).");
    assert_refused(&folder, &["test", "rules.pl", "other"], "but the task is of royal/1");
    folder.write("wrong.f", "royal(ada).");
    assert_refused(&folder, &["test", "rules.pl", "wrong.f"], "cannot judge royal(ada)");
}

#[cfg(unix)]
#[test]
fn a_model_may_be_behind_a_link_and_its_examples_in_a_pipe() {
    let folder = folder();
    folder.write("current/.keep", "");
    std::os::unix::fs::symlink("../rules.pl", folder.path().join("current/m.pl")).unwrap();
    let expected = output(&folder, &["test", "rules.pl"]);
    assert_eq!(output(&folder, &["test", "current/m.pl"]), expected);
    output(&folder, &["learn", "shop", "-o", "current/m.pl"]);
    assert_eq!(output(&folder, &["test", "rules.pl"]), expected);
    let new = "loyal(n1). order(n1, tea, 70).";
    let piped = folder.run_with_input(&["predict", "rules.pl", "/dev/stdin"], new);
    assert!(piped.stdout.contains("n1,pos"), "{piped:?}");
}

#[test]
fn explain_warns_of_a_name_that_nothing_mentions() {
    let folder = folder();
    assert!(folder.run(&["explain", "tree.pl", "zed"]).stderr.contains("no fact mentions zed"));
    folder.write("new.kb", "order(zed, tea, 70).");
    output(&folder, &["explain", "tree.pl", "zed", "new.kb"]);
}

#[test]
fn a_task_that_is_not_there_gets_one_message() {
    let folder = folder();
    folder.write("in/own.b", "");
    assert_refused(&folder, &["learn", "in"], "in is a folder; name a task in it, such as in");
    std::fs::remove_file(folder.path().join("grades.kb")).unwrap();
    for (task, file) in [("shp", "shp.b"), ("grades", "grades.kb")] {
        let messages = folder.run(&["learn", task]).stderr;
        assert!(messages.contains(file) && messages.lines().count() == 2, "{messages}");
    }
}

#[test]
fn the_models_depth_and_its_tasks_encoding_go_with_it() {
    let folder = Folder::new(&[("t.f", "t(1). t(2)."), ("t.n", "t(3)."), ("deep.f", "t(40).")]);
    let rules = "even(0). even(N) :- N > 1, M is N - 2, even(M). p(1). p(N) :- even(N).";
    let modes = ":- modeh(1, t(+n)). :- modeb(1, p(+n)). :- determination(t/1, p/1).";
    folder.write("t.b", [format!("{modes} {rules} name(caf").as_bytes(), b"\xe9)."].concat());
    output(&folder, &["learn", "t", "--encoding", "latin1", "--set", "depth=8", "-o", "m.pl"]);
    let run = folder.run(&["test", "m.pl", "deep.f"]);
    assert!(run.stdout.contains("Accuracy = 0\n") && run.stderr.contains("p(40)"), "{run:?}");
    assert_eq!(json(&folder, &["test", "m.pl", "deep.f", "--set", "depth=80"])["accuracy"], 1.0);
}

#[test]
fn new_examples_need_no_labels_and_bring_their_facts() {
    let folder = folder();
    folder.write(
        "new.pl",
        "loyal(n1). order(n1, tea, 70). loyal(n2). order(n2, tea, 7). loyal(ada).",
    );
    let run = folder.run(&["predict", "rules.pl", "new.pl"]);
    assert!(run.stderr.contains("ada is in the task's own examples too"), "{run:?}");
    folder.write("new.pl", "loyal(n1). order(n1, tea, 70). loyal(n2). order(n2, tea, 7).");
    assert_eq!(
        predicted(&folder, &["rules.pl", "new.pl"]),
        ["customer,prediction", "n1,pos", "n2,neg"]
    );
    folder.write("new.kb", "grade(n1, _). order(n1, tea, 70). grade(n2, ?). order(n2, tea, 7).");
    assert_eq!(
        predicted(&folder, &["tree.pl", "new"]),
        ["customer,prediction", "n1,gold", "n2,plain"]
    );
    folder.write("new.kb", "begin(model(n1)). order(tea, 70). end(model(n1)).");
    let rows = json(&folder, &["predict", "regression.pl", "new.kb"])["predictions"].clone();
    assert!(
        rows[0]["example"] == "model(n1)" && rows[0]["prediction"].as_f64().unwrap() > 50.0,
        "{rows}"
    );
    assert_refused(&folder, &["test", "regression.pl", "new.kb"], "model n1 has no class");
    folder.write("facts.pl", "order(n1, tea, 70).");
    assert_refused(&folder, &["predict", "rules.pl", "facts.pl"], "no examples of loyal/1");
    assert_refused(&folder, &["predict", "rules.pl", "gone.pl"], "there is no file gone.pl");
}

#[test]
fn a_label_that_is_an_argument_may_be_left_out() {
    let folder = folder();
    let modes =
        ":- modeh(1, grade(+c, -g)). :- modeb(*, order(+c, #i, -p)). :- modeb(1, large(+p)).";
    let rest =
        ":- determination(grade/2, order/3). :- determination(grade/2, large/1). :- [orders].";
    folder.write("g.b", format!("{modes} {rest} :- set(dependent, 2)."));
    folder.write("g.f", folder.read("grades.kb"));
    folder.write("g.n", "");
    folder.write("new.pl", "grade(n1). order(n1, tea, 70).");
    for learner in ["tree", "aleph-tree"] {
        output(
            &folder,
            &["learn", "g", "--learner", learner, "--set", "lookahead=2", "-o", "m.pl"],
        );
        assert_eq!(predicted(&folder, &["m.pl", "new.pl"])[1], "n1,gold", "{learner}");
    }
}

#[test]
fn a_recursive_theory_answers_on_long_inputs() {
    let task = format!("{}/examples/lists/lists", env!("CARGO_MANIFEST_DIR"));
    let folder = Folder::new(&[("new.pl", &format!("final([{}z], _).", "a,".repeat(500)))]);
    output(&folder, &["learn", &task, "-o", "m.pl"]);
    assert!(output(&folder, &["predict", "m.pl", "new.pl"]).contains("a,z]\",z,pos,"));
    let why = output(&folder, &["explain", "m.pl", "final([a,b],X)"]);
    assert!(why.contains("       final([b],b)\n         first([b],b)\n"), "{why}");
}

#[test]
fn an_abduced_theory_is_tested_on_the_examples_that_it_explains() {
    let background = ":- modeh(1, wet(+x)). :- modeb(1, out(+x)). :- determination(slips/1, out/1).
        :- set(abduce, true). :- abducible(wet/1). :- dynamic wet/1.
        slips(X) :- wet(X). out(a). out(b).";
    let files = [("t.b", background), ("t.f", "slips(a). slips(b)."), ("t.n", "slips(c).")];
    let folder = Folder::new(&files);
    let learnt = json(&folder, &["learn", "t", "-o", "m.pl"]);
    assert!(learnt["clauses"][0]["text"].as_str().unwrap().starts_with("wet("), "{learnt}");
    assert_eq!(json(&folder, &["test", "m.pl", "t.f", "t.n"])["accuracy"], 1.0);
}

#[test]
fn users_text_stays_text() {
    let folder = folder();
    let names = ["'=1+1'", "' @x'", "-5", "'a,\"b\"\\nc'"];
    folder.write("new.pl", names.map(|name| format!("loyal({name}).\n")).concat());
    let table = output(&folder, &["predict", "rules.pl", "new.pl"]);
    let rows = csv::Reader::from_reader(table.as_bytes()).into_records();
    let keys: Vec<String> = rows.map(|row| row.unwrap()[0].to_owned()).collect();
    assert_eq!(keys, ["'=1+1", "' @x", "-5", "a,\"b\"\nc"]);
    let hostile = "'</code></text><script>alert(1)</script>'";
    for file in ["orders.pl", "grades.kb"] {
        folder.write(file, folder.read(file).replace("tea", hostile).replace("gold", hostile));
    }
    for (task, learner) in [
        ("shop", "rules"),
        ("grades", "tree"),
        ("grades", "foil"),
        ("shop", "weighted"),
        ("shop", "forest"),
    ] {
        output(&folder, &["learn", task, "--learner", learner, "--set", "trees=5", "-o", "<i>.pl"]);
        let page = output(&folder, &["export", "<i>.pl"]);
        assert!(
            page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<i>"),
            "{page}"
        );
    }
}

#[test]
fn explain_gives_the_facts_or_the_literal_that_fails() {
    let folder = folder();
    folder.write("new.pl", "order(n1, tea, 7). order(n1, tea, 70). order(n2, tea, 7).");
    let why = |model, example| json(&folder, &["explain", model, example, "new.pl"]);
    let leaf = |goal| json!({"goal": goal, "because": [], "abridged": false});
    let proof = json!([leaf("order(n1,tea,70)"), {"goal": "large(70)", "because": [leaf("70>=50")], "abridged": false}]);
    for (model, example) in [
        ("rules.pl", "loyal(n1)"),
        ("tree.pl", "grade(n1,_)"),
        ("tree.pl", "grade(n1)"),
        ("tree.pl", "n1"),
    ] {
        assert_eq!(why(model, example)["reasons"][0]["proof"], proof, "{example}");
    }
    for model in ["rules.pl", "tree.pl"] {
        let reasons = why(model, "n2")["reasons"].as_array().unwrap().clone();
        assert!(
            reasons
                .iter()
                .any(|it| it["failed"] == "large(7)"
                    && it["proof"] == json!([leaf("order(n2,tea,7)")])),
            "{reasons:?}"
        );
    }
    folder.write("new.pl", "begin(model(n1)). order(tea, 70). end(model(n1)).");
    let text = output(&folder, &["explain", "regression.pl", "n1", "new.pl"]);
    assert!(text.contains("large_order(tea)\n         order(tea,70)\n         70>=50\n"), "{text}");
    assert_refused(&folder, &["explain", "regression.pl", "nobody"], "not the name of any model");
    assert_refused(&folder, &["explain", "rules.pl", "loyal(Ada)"], "needs quotes");
    assert_refused(&folder, &["explain", "rules.pl", "royal(ada)"], "not an example of loyal/1");
    assert_refused(&folder, &["explain", "rules.pl", "loyal(ada"], "no Prolog term");
}

#[test]
fn an_example_with_a_repeated_variable_is_explained() {
    let bias = ":- modeh(1, t(+n, +n)). :- modeb(1, e(+n, +n)). :- determination(t/2, e/2).";
    let folder = crate::folder::Folder::new(&[
        ("t.b", &format!("{bias} e(a, b). e(b, c).")),
        ("t.f", "t(a, b). t(b, c)."),
        ("t.n", "t(b, a)."),
    ]);
    output(&folder, &["learn", "t", "-o", "m.pl"]);
    assert!(output(&folder, &["explain", "m.pl", "t(A,A)"]).starts_with("t(A,A): neg"));
    assert_refused(&folder, &["explain", "m.pl", "t(Ann,Bob)"], "needs quotes");
}

#[test]
fn an_ensembles_contributions_add_up_to_its_prediction() {
    let folder = folder();
    for (model, example) in
        [("forest.pl", "ada"), ("boost.pl", "ben"), ("weighted.pl", "cleo"), ("weighted.pl", "dan")]
    {
        let why = json(&folder, &["explain", model, example]);
        let parts = why["reasons"].as_array().unwrap().iter().map(|it| &it["contribution"]);
        let sum: f64 =
            parts.chain([&why["start"], &why["others"]]).map(|it| it[0].as_f64().unwrap()).sum();
        let expected = match (model, why["prediction"].as_str()) {
            ("weighted.pl", _) => {
                let positive = why["probabilities"]["pos"].as_f64().unwrap();
                (positive / (1.0 - positive)).ln()
            }
            (_, Some(class)) => why["probabilities"][class].as_f64().unwrap(),
            _ => why["prediction"].as_f64().unwrap(),
        };
        assert!((sum - expected).abs() < 1e-9, "{why}");
    }
}

#[test]
fn a_report_is_one_page_and_needs_no_task() {
    let folder = folder();
    for name in SAMPLES {
        let page = output(&folder, &["export", &format!("{name}.pl")]);
        assert!(
            page.contains("training examples</h2>")
                && !page.contains("src=")
                && !page.contains("href="),
            "{page}"
        );
        assert_eq!(page.contains(r#""wide"><svg"#), ["tree", "regression"].contains(&name));
    }
    std::fs::remove_file(folder.path().join("grades.s")).unwrap();
    let run = folder.run(&["export", "tree.pl", "--html", "page.html"]);
    assert!(run.status == 0 && run.stderr.contains("no scores"), "{run:?}");
    assert!(folder.read("page.html").contains("<svg"));
}

#[test]
fn no_input_is_written_over_and_a_model_writes_only_beside_itself() {
    let folder = folder();
    folder.write("new.pl", "loyal(n1).");
    for input in ["rules.pl", "new.pl", "shop.f", "orders.pl"] {
        let before = folder.read(input);
        assert_refused(&folder, &["predict", "rules.pl", "new.pl", "-o", input], input);
        assert_refused(&folder, &["export", "rules.pl", "new.pl", "--html", input], input);
        assert_eq!(folder.read(input), before);
    }
    let made = folder.path().join("made.txt");
    let rule = format!(
        "\nloyal(_) :- tell('{}'), told.\nloyal",
        made.display().to_string().replace('\\', "/")
    );
    folder.write(
        "theirs/m.pl",
        folder.read("rules.pl").replace("shop.b", "../shop.b").replacen("\nloyal", &rule, 1),
    );
    assert_refused(&folder, &["test", "theirs/m.pl"], "outside its own folder");
    assert!(!made.exists());
}

#[test]
#[cfg(not(feature = "scryer"))]
fn verify_says_that_it_needs_scryer() {
    assert_refused(&folder(), &["verify", "rules.pl"], "built without Scryer");
}

#[test]
#[cfg(feature = "scryer")]
fn scryer_agrees_on_every_kind_and_a_difference_is_reported() {
    use rayon::prelude::*;

    let folder = folder();
    SAMPLES.par_iter().for_each(|name| {
        let verdict = json(&folder, &["verify", &format!("{name}.pl")]);
        assert!(
            verdict["differences"] == json!([]) && verdict["examples"].as_u64() >= Some(12),
            "{verdict}"
        );
    });
    // Scryer has no bound on depth.
    let run = folder.run(&["verify", "rules.pl", "--set", "depth=2"]);
    assert!(run.status == 1 && run.stdout.contains("neg here, but pos there"), "{run:?}");
    folder.write("orders.pl", format!("large(X) :- large(X).\n{}", folder.read("orders.pl")));
    assert_refused(
        &folder,
        &["verify", "rules.pl", "--set", "inferences=5000"],
        "Scryer does not end on loyal(",
    );
}
