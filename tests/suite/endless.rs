//! Background goals and directives that plain Prolog would never finish.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::folder::Folder;

/// The task `t`: `p/1` holds of `a` and `b` but not of `x`. Its background starts on line 2.
fn task(background: &str) -> Folder {
    let bias = ":- modeh(1, t(+n)). :- modeb(*, p(+n)). :- determination(t/1, p/1).";
    let background = format!("{bias} :- set(inferences, 20000).\n{background}");
    Folder::new(&[("t.b", &background), ("t.f", "t(a). t(b)."), ("t.n", "t(x).")])
}

fn learn(background: &str) -> (Value, String) {
    let run = task(background).run(&["learn", "t", "--json"]);
    assert_eq!(run.status, 0, "{background}: {run:?}");
    (serde_json::from_str(&run.stdout).unwrap(), run.stderr)
}

#[test]
fn recursions_of_any_depth_give_all_their_answers() {
    let chain: String = (1..40).map(|n| format!("e({n}, {}). ", n + 1)).collect();
    let graph = format!("e(a, b). e(b, 1). e(5, 2). {chain} e(x, y). e(y, x).");
    for rules in [
        "r(X, Y) :- r(X, Z), e(Z, Y). r(X, Y) :- e(X, Y).",
        "r(X, Y) :- e(X, Y). r(X, Y) :- r(X, Z), e(Z, Y).",
        "r(X, Y) :- e(X, Z), r(Z, Y). r(X, Y) :- e(X, Y).",
        "r(X, Y) :- s(X, Y) ; e(X, Y). s(X, Y) :- r(X, Z), e(Z, Y).",
        "r(X, Y) :- r(X, Z), s(Z, Y). r(X, X). s(X, Y) :- s(Y, X). s(X, Y) :- e(X, Y).",
    ] {
        // Tabling `in/2` as well would lose one of its two answers.
        let twice = "in(X, [X|_]). in(X, [_|L]) :- in(X, L).";
        let target = "p(X) :- findall(Y, in(Y, [u, u]), [_, _]), r(X, 40).";
        let (result, stderr) = learn(&format!("{rules}\n{target} {twice} {graph}"));
        assert_eq!(result["clauses"][0]["text"], "t(A) :- p(A).", "{rules}");
        assert_eq!((&result["train"]["accuracy"], &result["cut_short"]), (&json!(1.0), &json!([])));
        assert!(stderr.contains("t.b:2:1") && stderr.contains("r/2 is tabled"), "{stderr}");
    }
}

#[test]
fn features_and_auto_follow_a_left_recursion() {
    let folder = task(
        "p(X) :- r(X, z). r(X, Y) :- r(X, Z), e(Z, Y). r(X, Y) :- e(X, Y).
         e(a, b). e(b, c). e(c, z). e(x, y). e(y, x).",
    );
    folder.write("t.n", "t(x). t(y).");
    let run = folder.run(&["features", "t", "-o", "table"]);
    assert!(run.stderr.contains("r/2 is tabled") && !run.stderr.contains("left out"), "{run:?}");
    assert!(folder.read("table.csv").ends_with("t(a),1,pos\nt(b),1,pos\nt(x),0,neg\nt(y),0,neg\n"));
    let run = folder.run(&["learn", "t", "--learner", "auto", "--json"]);
    let result: Value = serde_json::from_str(&run.stdout).unwrap();
    assert!(result["train"]["accuracy"] == 1.0 && !run.stderr.contains("left out"), "{run:?}");
}

#[test]
fn rules_that_are_only_deep_or_slow_need_no_remedy() {
    let nested: String = (1..500).map(|n| format!("r{n}(X) :- r{}(X). ", n + 1)).collect();
    for rules in [
        format!("p(X) :- r1(X). {nested} r500(a). r500(b)."),
        "p(X) :- down(60000), X \\== x. down(0) :- !. down(N) :- M is N - 1, down(M).".into(),
    ] {
        let (result, stderr) = learn(&rules);
        assert_eq!(result["clauses"][0]["text"], "t(A) :- p(A).");
        assert_eq!(stderr, "");
    }
}

#[test]
fn each_model_has_tables_of_its_own() {
    let model = |n: usize| {
        let (class, last) = [("pos", "c"), ("neg", "d")][n % 2];
        format!("begin(model({n})). {class}. e(a, b). e(b, {last}). end(model({n})).\n")
    };
    let folder = Folder::new(&[
        ("a.s", "load(models). rmode(r(a, c)). inferences(20000)."),
        ("a.bg", "r(X, Y) :- r(X, Z), e(Z, Y). r(X, Y) :- e(X, Y)."),
        ("a.kb", &(0..8).map(model).collect::<String>()),
    ]);
    let run = folder.run(&["learn", "a.s", "--json"]);
    let result: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!(result["train"]["accuracy"], 1.0, "{run:?}");
}

#[test]
fn the_report_counts_and_places_the_proofs_that_were_cut_short() {
    let one_thread = " :- set(threads, 1).";
    for (rules, cause) in [
        ("p(a). p(b). p(x) :- repeat, fail. :- set(prooftime, 0.001).", "budget"),
        ("p(a). p(b). p(x) :- up(0). up(N) :- up(s(N)).", "depth"),
    ] {
        let (result, stderr) = learn(&format!("{rules}{one_thread}"));
        let cut = &result["cut_short"][0];
        let expected = json!([{
            "predicate": "p/1", "location": "t.b:2:1", "cause": cause, "times": cut["times"], "goal": "p(x)"
        }]);
        assert!(result["cut_short"] == expected && cut["times"].as_u64() > Some(0), "{result}");
        assert!(stderr.contains(&format!("t.b:2:1: {} proof(s) of p/1", cut["times"])), "{stderr}");
        let report = task(&format!("{rules}{one_thread}")).run(&["learn", "t"]).stdout;
        assert!(
            report.contains(&format!("[proofs cut short] [{}] [p/1 at t.b:2:1]", cut["times"]))
        );
    }
}

#[test]
fn the_time_limit_stops_and_names_a_goal_or_a_directive() {
    let start = |(background, named): (String, &'static str)| {
        let folder = task(&background);
        let mut command =
            folder.command(&["learn", "t", "--time-limit", "3", "--set", "inferences=10000000000"]);
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        (piped.spawn().unwrap(), folder, background, named)
    };
    let goals = ["repeat,fail", "sleep(100000)", "read(a)", "repeat,7**1000000<0"];
    let cases = goals.map(|it| [(format!(":- {it}."), it), (format!("p(_) :- {it}."), "p(a)")]);
    // Side by side, since the limit must leave a busy machine time to load the task.
    let running: Vec<_> = cases.into_iter().flatten().map(start).collect();
    for (mut child, _folder, background, named) in running {
        let _kept_open = child.stdin.take();
        let stderr = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        assert!(stderr.contains("t.b:2:1") && stderr.contains(named), "{background}: {stderr}");
    }
}

#[test]
fn waiting_and_huge_arithmetic_spend_the_budget() {
    for goal in ["sleep(100000)", "repeat, sleep(0.001), fail", "repeat, 7 ** 100000 < 0"] {
        let run = task(&format!("p(_) :- {goal}.")).run(&["learn", "t"]);
        assert!(run.status == 2 && run.stderr.contains("p(a) (defined at t.b:2:1)"), "{run:?}");
    }
}

#[test]
fn a_candidate_that_calls_itself_on_each_of_many_children_ends() {
    let bias = ":- modeh(1, anc(+p, +p)). :- modeb(*, par(+p, -p)). :- modeb(*, anc(+p, +p)).
        :- determination(anc/2, par/2). :- determination(anc/2, anc/2).
        :- set(inferences, 200000).";
    // 0 has the children 1 to 5, and each of those has five more.
    let facts = |name: &str, pair: fn(usize) -> [usize; 2], from: usize| -> String {
        (from..=30).map(pair).map(|[a, b]| format!("{name}({a}, {b}). ")).collect()
    };
    let folder = Folder::new(&[
        ("t.b", &format!("{bias} {}", facts("par", |n| [(n - 1) / 5, n], 1))),
        ("t.f", &(facts("anc", |n| [(n - 1) / 5, n], 1) + &facts("anc", |n| [0, n], 6))),
        ("t.n", &facts("anc", |n| [n % 5 + 1, n / 5 % 6], 25)),
    ]);
    let run = folder.run(&["learn", "t", "--json", "--set", "nodes=1500"]);
    let result: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((&result["train"]["accuracy"], &result["cut_short"]), (&json!(1.0), &json!([])));
}

#[test]
fn a_loop_is_tabled_without_spending_the_budget() {
    let endless = ":- set(inferences, 1000000000000).";
    let (result, stderr) = learn(&format!(
        "p(X) :- r(X, z). r(X, Y) :- r(X, Z), e(Z, Y). r(X, Y) :- e(X, Y). e(a, b). e(b, z). {endless}"
    ));
    assert!(result["train"]["accuracy"] == 1.0 && stderr.contains("r/2 is tabled"), "{stderr}");
}

#[test]
fn a_slow_recursion_that_was_examined_gives_each_answer_once() {
    let folder = Folder::new(&[
        ("t.f", "t(a)."),
        (
            "t.b",
            ":- modeh(1, t(+n)), modeb(3, p(+n, #m)), determination(t/1, p/2).
          p(_, N) :- member(N, [1, 2, 3, 4]), down(40000).
          down(0). down(N) :- N > 0, M is N - 1, down(M).",
        ),
    ]);
    let run = folder.run(&["-g", "read_all(t), sat(1)"]);
    assert!(run.stdout.contains("p(A,1), p(A,2), p(A,3)."), "{run:?}");
    assert!(!run.stderr.contains("tabled"), "{run:?}");
}

#[test]
fn a_generator_that_tables_would_not_end_keeps_its_budget() {
    let folder = Folder::new(&[
        (
            "t.b",
            ":- modeh(1, t(+n)), modeb(1, triangular(+n)), determination(t/1, triangular/1).
          natural(0). natural(N) :- natural(M), N is M + 1.
          sum(0, 0). sum(N, S) :- N > 0, M is N - 1, sum(M, T), S is T + N.
          triangular(X) :- X mod 10 =:= 0, natural(N), sum(N, X).",
        ),
        ("t.f", "t(45150). t(80200). t(125250)."),
        ("t.n", "t(45151). t(80201)."),
    ]);
    let run = folder.run(&["learn", "t"]);
    assert!(run.stdout.contains("[Pos cover = 3 Neg cover = 0]"), "{run:?}");
}

#[test]
fn a_theory_whose_rules_overlap_is_scored_on_long_inputs() {
    let folder = Folder::new(&[
        (
            "t.b",
            ":- modeh(1, t(+n)), modeb(1, less(+n, -n)), modeb(1, t(+n)).
          :- determination(t/1, less/2), determination(t/1, t/1).
          less(N, M) :- N > 0, M is N - 1.",
        ),
        ("t.f", "t(-1)."),
        ("t.n", "t(60)."),
    ]);
    let rules = "t(A) :- less(A, B), t(B).\nt(A) :- less(A, B), less(B, C), t(C).\n";
    let goal = "read_all(t), rdhyp, addhyp, rdhyp, addhyp, show(theory)";
    let run = folder.run_with_input(&["-g", goal], rules);
    assert!(run.stderr.contains("t/1 is tabled") && !run.stderr.contains("depth"), "{run:?}");
}
