//! `features`, `auto` and the ensembles on tasks that they were not made for.

use serde_json::Value as Json;

use crate::folder::{Folder, Run};

/// The task `t` of 24 keys, where key `n` has `n % 4` parts. `example` gives a file and a line.
fn task(head: &str, more: &str, example: impl Fn(usize) -> (char, String)) -> Folder {
    let mut background = format!(
        ":- modeh(1, {head}). :- modeb(*, part(+key, -part)).
         :- determination(t/1, part/2). :- determination(t/2, part/2).
         :- set(trees, 5). :- set(auto_time, 1000).\n{more}\n"
    );
    let (mut positives, mut negatives) = (String::new(), String::new());
    for key in 0..24 {
        (0..key % 4).for_each(|part| background += &format!("part(k{key}, p{key}x{part}).\n"));
        let (file, line) = example(key);
        *(if file == 'f' { &mut positives } else { &mut negatives }) += &format!("{line}.\n");
    }
    Folder::new(&[("t.b", &background), ("t.f", &positives), ("t.n", &negatives)])
}

fn signed(more: &str) -> Folder {
    task("t(+key)", more, |key| (if key % 4 >= 2 { 'f' } else { 'n' }, format!("t(k{key})")))
}

/// Every label differs, and is within 0.03 of 10 if the key has a part, and of 0 if not.
fn numeric(more: &str) -> Folder {
    let tens = |key: usize| usize::from(!key.is_multiple_of(4));
    task("t(+key, -y)", more, |key| ('f', format!("t(k{key}, {}.0{key:02})", 10 * tens(key))))
}

fn run(folder: &Folder, command: &str) -> Run {
    folder.run(&command.split(' ').collect::<Vec<_>>())
}

#[test]
fn alephs_regression_is_regression_for_every_learner() {
    let folder = numeric(":- set(tree_type, regression). :- set(dependent, 2).");
    for learner in ["tree", "forest", "boost", "weighted", "auto"] {
        let learnt = run(&folder, &format!("learn t --learner {learner} -o model.pl"));
        for said in [learnt, run(&folder, "test model.pl")] {
            assert!(said.stdout.contains("Root mean squared error"), "{learner}: {said:?}");
        }
    }
}

#[test]
fn measurements_that_become_classes_get_a_warning() {
    let folder = numeric("");
    for command in ["learn t --learner forest", "features t"] {
        let said = run(&folder, command).stderr;
        assert!(said.contains("24 numbers are each a class"), "{said}");
        let said = run(&folder, &format!("{command} --set tilde_mode=regression")).stderr;
        assert!(!said.contains("each a class"), "{said}");
    }
}

#[test]
fn a_tasks_own_aggregate_is_not_taken_for_ours() {
    let folder = signed("aggregate(a, b, c, d).");
    let refused = run(&folder, "features t");
    assert!(refused.status == 2 && refused.stderr.contains("t.b:4"), "{refused:?}");
    let learnt = run(&folder, "learn t --learner auto -o model.pl");
    assert!(learnt.status == 0 && learnt.stderr.contains("gives no features"), "{learnt:?}");
    assert!(!folder.read("model.pl").contains("aggregate("));
}

#[test]
fn auto_never_chooses_a_theory_that_gives_no_label() {
    let label = |key: usize| ['a', 'a', 'b'][key % 3];
    let folder = task("t(+key, -y)", "", |key| ('f', format!("t(k{key}, {})", label(key))));
    let learnt: Json =
        serde_json::from_str(&run(&folder, "learn t --readable --json").stdout).unwrap();
    let tried = learnt["auto"]["tried"].as_array().unwrap();
    let rules = tried.iter().find(|it| it["name"] == "rules").unwrap();
    assert_eq!(rules["accuracy"], 0.0);
    assert_ne!(learnt["auto"]["chosen"][0]["name"], "rules");
}

#[test]
fn auto_takes_a_tree_that_is_perfect() {
    // The positives are those without a mark, which no rule can say.
    let examples = |is_marked| (0..40).filter(move |it| (it % 3 == 0) == is_marked);
    let text = |name, is_marked| {
        String::from_iter(examples(is_marked).map(|it| format!("{name}({it}).\n")))
    };
    let bias = ":- modeh(1, t(+n)), modeb(1, mark(+n)), determination(t/1, mark/1).\n";
    let background = bias.to_owned() + &text("mark", true);
    let folder =
        Folder::new(&[("t.b", &background), ("t.f", &text("t", false)), ("t.n", &text("t", true))]);
    let learnt: Json =
        serde_json::from_str(&run(&folder, "learn t --learner auto --json").stdout).unwrap();
    assert_eq!(learnt["auto"]["chosen"][0]["name"], "tree");
}

#[test]
fn readable_is_not_ignored() {
    let folder = signed("");
    for command in ["learn", "cv"] {
        let said = run(&folder, &format!("{command} t --readable --learner boost"));
        assert!(said.status == 2 && said.stderr.contains("--readable"), "{said:?}");
    }
}

#[test]
fn a_table_that_was_cut_short_says_so() {
    let slow = ":- modeb(1, slow(+part)). :- determination(t/1, slow/1). \
                :- set(inferences, 1000000000000). slow(_) :- repeat, fail.";
    let said = run(&signed(slow), "features t --time-limit 1");
    assert!(said.stderr.contains("features so far"), "{said:?}");
}

#[test]
fn a_column_is_named_as_its_predicate_is_written() {
    let models: String = (0..6)
        .map(|n| {
            format!(
                "begin(model({n})). {}. {} end(model({n})).\n",
                ["ok", "bad"][n % 2],
                "worn(gear). ".repeat(n % 2)
            )
        })
        .collect();
    let settings = "load(models). classes([ok, bad]). rmode(worn(-X)).";
    let said = run(&Folder::new(&[("m.kb", &models), ("m.s", settings)]), "features m");
    assert!(said.stdout.starts_with("example,count_worn,"), "{said:?}");
}

#[test]
fn the_table_builtin_leaves_alephs_features_alone() {
    let folder = signed(":- feature(1, (t(K) :- part(K, _))).");
    let goal = "read_all(t), feature_table(table, []), features(N, (_ :- part(_, _))), write(N)";
    let said = folder.run(&["-g", goal]);
    assert_eq!((said.status, said.stdout.as_str()), (0, "1"), "{said:?}");
    assert!(folder.read("table.csv").starts_with("example,count_part,"));
}

#[test]
fn a_faulty_model_is_named_with_what_it_lacks() {
    let folder = Folder::new(&[("a.kb", "begin(model(m1)). fix. worn(gear). end(model(m1)).")]);
    for (settings, message) in [
        ("", "model m1 has no class: none of classes([pos,neg]) is true in it"),
        (":- classes([fix]).", "this is a fact of the .s file"),
        ("classes([fix]). tilde_mode(regression).", "the example model(m1) has no number"),
    ] {
        folder.write("a.s", format!("load(models). rmode(worn(#)). {settings}"));
        let run = folder.run(&["learn", "a"]);
        assert!(run.status == 2 && run.stderr.contains(message), "{run:?}");
    }
}
