//! What `learn` says of the positives that get no rule, and of ties.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{customers, texts};
use crate::folder::Folder;

const RULE: &str = "churn(A) :- order(A,B), late(B), size(B,large).";

/// The options that a message says will admit a clause.
fn advised(stderr: &str) -> Vec<&str> {
    let line = stderr.lines().find_map(|line| line.strip_suffix(" admits it"));
    line.and_then(|line| line.split_once("; ")).map_or(Vec::new(), |it| it.1.split(' ').collect())
}

#[test]
fn the_setting_that_is_named_admits_the_clause() {
    // The settings, whether one negative is mislabelled, and what is to be advised.
    let cases: [(&[&str], bool, &str); 11] = [
        (&[], true, "noise=1"),
        (&["noise=5", "minacc=0.99"], true, "minacc=0.95"),
        (&["minpos=25"], false, "minpos=20"),
        (&["minscore=22"], false, "minscore=20"),
        (&["clauselength=3"], false, "clauselength=4"),
        (&["newvars=0"], false, "newvars=1"),
        (&["i=1"], false, "i=2"),
        (&["nodes=3"], false, "nodes="),
        (&["minpos=25"], true, "noise=1 --set minpos=20"),
        (&["clauselength=2", "i=1"], false, "clauselength=4 --set i=2"),
        (&["clauselength=3", "search=heuristic", "evalfn=laplace"], false, "clauselength=4"),
    ];
    for (settings, is_noisy, advice) in cases {
        let folder = customers();
        if is_noisy {
            folder.append("facts.pl", "late(b1).");
            folder.replace("t.b", ":- modeb(1, region(+customer, #region)).", "");
            folder.replace("t.b", ":- determination(churn/1, region/2).", "");
            folder.replace("facts.pl", "late(a1).", "");
        }
        let args: Vec<&str> =
            ["t"].into_iter().chain(settings.iter().flat_map(|it| ["--set", it])).collect();
        let run = folder.run(&[&["learn"], &args[..]].concat());
        let options = advised(&run.stderr);
        assert!(options.join(" ").starts_with(&format!("--set {advice}")), "{settings:?}: {run:?}");
        assert!(run.stderr.contains("no rule explains 20 of the 20 positives"), "{run:?}");
        assert!(run.stderr.contains(RULE) && !run.stdout.contains("late"), "{run:?}");
        assert_eq!(texts(&folder.learnt(&[args, options].concat())["clauses"]), [RULE]);
    }
}

/// Random attributes and labels, under random settings.
fn random_task(random: &mut ChaCha8Rng) -> Folder {
    let mut background = String::from(
        ":- modeh(1, t(+x)). :- modeb(*, link(+x, -x)). :- modeb(*, has(+x, #a)).
         :- determination(t/1, link/2). :- determination(t/1, has/2).\n",
    );
    let [length, minpos, noise, nodes] =
        [2..5, 1..6, 0..2, 2..40].map(|it| random.random_range(it));
    background += &format!(
        ":- set(clauselength, {length}), set(minpos, {minpos}), set(noise, {noise}), set(nodes, {nodes}).\n"
    );
    let mut examples = [String::new(), String::new()];
    for x in 0..30 {
        let [a, b, next, sign] = [6, 6, 30, 2].map(|most| random.random_range(0..most));
        background += &format!("has({x}, a{a}). has({x}, b{b}). link({x}, {next}).\n");
        examples[sign] += &format!("t({x}).\n");
    }
    Folder::new(&[("t.b", &background), ("t.f", &examples[0]), ("t.n", &examples[1])])
}

#[test]
fn on_random_tasks_a_search_under_the_advice_finds_the_clause() {
    let (mut random, mut checked) = (ChaCha8Rng::seed_from_u64(8), 0);
    for _ in 0..25 {
        let folder = random_task(&mut random);
        let (plain, asked) =
            (folder.learnt(&["t", "--set", "why_not=off"]), folder.learnt(&["t", "--why-not"]));
        assert_eq!((&plain["clauses"], &plain["nodes"]), (&asked["clauses"], &asked["nodes"]));
        // Only the first positive's search is the same whatever the settings make of the others.
        let first = &asked["why_not"][0];
        if !folder.read("t.f").starts_with(first["example"].as_str().unwrap_or("none")) {
            continue;
        }
        for rejected in first["rejected"].as_array().unwrap() {
            let needs = rejected["needs"].as_object().unwrap();
            let options: Vec<String> =
                needs.iter().map(|(name, to)| format!("--set={name}={to}")).collect();
            let args: Vec<&str> = options.iter().map(String::as_str).chain(["t"]).collect();
            assert_eq!(folder.learnt(&args)["clauses"][0]["text"], rejected["text"], "{options:?}");
            checked += 1;
        }
    }
    assert!(checked >= 10, "{checked}");
}

#[test]
fn other_rule_learners_say_why_not() {
    for learner in ["foil", "beam", "genetic"] {
        let run = customers().run(&["learn", "t", "--learner", learner, "--set", "minpos=25"]);
        assert_eq!(advised(&run.stderr), ["--set", "minpos=20"], "{run:?}");
    }
}

#[test]
fn a_recursive_task_says_why_not() {
    let task = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/lists/lists");
    let folder = Folder::new(&[]);
    let whole = folder.learnt(&[task]);
    let run = folder.run(&["learn", task, "--set", "minpos=2", "--set", "newvars=0", "--why-not"]);
    assert!(run.stderr.contains(texts(&whole["clauses"])[0]), "{run:?}");
    assert!(run.stderr.contains("blocked by newvars=0; --set newvars=1 admits it"), "{run:?}");
}

#[test]
fn a_theory_of_single_examples_is_called_that() {
    let folder = customers();
    folder.replace("t.b", ":- modeb(1, late(+order)).", "");
    folder.replace("t.b", ":- determination(churn/1, late/1).", "");
    let run = folder.run(&["learn", "t"]);
    assert!(run.stderr.contains("20 of the 20 rules each cover a single example"), "{run:?}");
    assert!(run.stderr.contains("the modes may lack what it needs"), "{run:?}");
    let quiet = folder.run(&["learn", "t", "--set", "why_not=off"]);
    assert!(!quiet.stderr.contains("no rule explains"), "{quiet:?}");
}

#[test]
fn the_modes_are_not_blamed_after_a_search_that_skips_clauses() {
    for skipping in [":- set(openlist, 0).", "prune((_ :- _, _))."] {
        let folder = customers();
        folder.append("t.b", skipping);
        let run = folder.run(&["learn", "t"]);
        assert!(run.stderr.contains("the looser settings that were tried give no"), "{run:?}");
    }
}

#[test]
fn under_samplesize_the_clause_is_for_the_example_that_is_named() {
    let modes = ":- modeh(1, t(+x)), modeb(1, has(+x, #a)), determination(t/1, has/2).
        :- set(minscore, 9), set(samplesize, 5).
        has(1, a). has(2, a). has(3, a). has(4, b). has(5, b).";
    let folder =
        Folder::new(&[("t.b", modes), ("t.f", "t(1). t(2). t(3). t(4). t(5)."), ("t.n", "t(6).")]);
    for seed in ["1", "2", "3", "4"] {
        let learnt = folder.learnt(&["t", "--why-not", "--seed", seed]);
        for unexplained in learnt["why_not"].as_array().unwrap() {
            let has_b = ["t(4)", "t(5)"].contains(&unexplained["example"].as_str().unwrap());
            let wanted = if has_b { "t(A) :- has(A,b)." } else { "t(A) :- has(A,a)." };
            assert!(texts(&unexplained["rejected"]).iter().all(|it| *it == wanted), "{learnt}");
        }
        assert_eq!(texts(&learnt["why_not"][0]["rejected"]).len(), 1, "{learnt}");
    }
}

#[test]
fn side_effects_are_not_repeated_unless_asked_for() {
    let folder = customers();
    folder.append("t.b", ":- modeb(1, loud(+customer)). :- determination(churn/1, loud/1).");
    folder.append("t.b", "loud(_) :- write(x). :- set(clauselength, 3).");
    let calls = |effort| folder.run(&["learn", "t", "--set", effort]).stdout.matches('x').count();
    assert_eq!(calls("why_not=brief"), calls("why_not=off"));
    assert!(calls("why_not=full") > calls("why_not=off"));
}

#[test]
fn ties_are_listed_without_mere_extensions() {
    let folder = customers();
    assert_eq!(folder.learnt(&["t", "--ties"])["ties"], serde_json::json!([]));
    folder.append("t.b", ":- modeb(1, overdue(+order)). :- determination(churn/1, overdue/1).");
    folder.append("t.b", "overdue(O) :- late(O). :- set(clauselength, 5).");
    // A second large order gives the same clauses again, on other variables.
    folder.append("facts.pl", "order(c3, d3). size(d3, large). late(d3).");
    let learnt = folder.learnt(&["t", "--ties"]);
    let (chosen, tied) = (texts(&learnt["clauses"]), texts(&learnt["ties"][0]["clauses"]));
    assert_eq!(chosen, [RULE]);
    assert_eq!(tied, ["churn(A) :- order(A,B), size(B,large), overdue(B)."]);
    let listing = format!("rule 1 tied with 1 clause:\n  {}\n", tied[0]);
    assert!(folder.run(&["learn", "t", "--ties"]).stdout.ends_with(&listing));
    assert!(folder.run(&["-g", "read_all(t), set(ties, true), induce"]).stdout.ends_with(&listing));
    assert_eq!(folder.run(&["learn", "t", "--ties", "--learner", "tree"]).status, 2);
}

#[test]
fn every_learner_learns_each_target_or_refuses_them_by_name() {
    let folder = customers();
    folder.append("t.b", ":- modeh(1, chase(+order)). :- determination(chase/1, late/1).");
    folder.append("t.b", ":- modeb(1, closed(+customer)). :- determination(churn/1, closed/1).");
    folder.append("t.f", "chase(a1). chase(a2). chase(b3). chase(b6). chase(a4). chase(a5).");
    folder.append("t.n", "chase(b1). chase(b2). chase(a3). chase(a6). chase(b4). chase(b5).");
    for learner in hornbeam::Learner::all() {
        let name = learner.to_string();
        let run = folder.run(&["learn", "t", "--learner", &name]);
        let has_both = |text: &str, end| {
            ["churn", "chase"].iter().all(|it| text.contains(&format!("{it}{end}")))
        };
        let is_learnt = run.status == 0 && has_both(&run.stdout, "(A) :-");
        assert!(is_learnt || run.status == 2 && has_both(&run.stderr, "/1"), "{name}: {run:?}");
        assert!(
            is_learnt
                || !<&dyn hornbeam::internals::learn::Algorithm>::from(learner).covers_positives(),
            "{name}: {run:?}"
        );
    }
    folder.append("a.s", "predict(region(+customer, -region)).");
    let run = folder.run(&["learn", "a.s"]);
    assert!(run.status == 2 && run.stderr.contains("names status/2 and region/2"), "{run:?}");
}
