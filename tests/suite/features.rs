//! `features` and `auto`, on made-up customers with orders.

use std::fmt::Write;

use hornbeam::Engine;
use hornbeam::internals::learn::features::discover;
use hornbeam::internals::learn::tree;
use hornbeam::internals::model::ProofContext;
use hornbeam::internals::task::{self, Task};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value as Json;

use crate::folder::Folder;

const BIAS: &str = "
:- modeh(1, good(+customer)).
:- modeb(*, order(+customer, -order, #kind, -amount)).
:- modeb(*, friend(+customer, -customer)).
:- modeb(1, badge(+customer, -badge)).
:- modeb(*, tag(+order, -tag)).
:- modeb(1, late(+order)).
:- modeb(1, big(+amount)).
:- modeb(1, named(+customer, #customer)).
:- modeb(1, above(+amount, #amount)).
:- determination(good/1, order/4). :- determination(good/1, friend/2).
:- determination(good/1, badge/2). :- determination(good/1, tag/2).
:- determination(good/1, late/1). :- determination(good/1, big/1).
:- determination(good/1, named/2). :- determination(good/1, above/2).
:- dynamic late/1.
named(X, X).
above(X, Y) :- number(X), number(Y), X >= Y.
% It can succeed twice.
big(X) :- number(X), X > 50.
big(X) :- number(X), X > 70.
% Binding its output changes its answers.
tag(Order, urgent) :- late(Order), !.
tag(_, plain).
friend(A, B) :- knows(A, B) ; knows(B, A).
";

/// The facts of some customers, and how many toys each has ordered.
fn customers(names: std::ops::Range<usize>, seed: u64) -> (String, Vec<usize>) {
    let (mut random, mut facts, mut toys) =
        (ChaCha8Rng::seed_from_u64(seed), String::new(), vec![]);
    for name in names.clone() {
        let friend = random.random_range(names.clone());
        _ = writeln!(facts, "badge(c{name}, b{name}). knows(c{name}, c{friend}).");
        let kinds =
            (0..random.random_range(0..7)).map(|_| ["toy", "book"][random.random_range(0..2)]);
        let kinds: Vec<&str> = kinds.collect();
        for (number, kind) in kinds.iter().enumerate() {
            let amount = match random.random_range(0..10) {
                0 => "unknown".into(),
                1..5 => random.random_range(0..100).to_string(),
                _ => format!("{:.2}", random.random_range(0.0..100.0)),
            };
            _ = writeln!(facts, "order(c{name}, o{name}x{number}, {kind}, {amount}).");
            let repeats = random.random_range(0..5usize).saturating_sub(2);
            facts += &format!("late(o{name}x{number}).\n").repeat(repeats);
        }
        toys.push(kinds.iter().filter(|&&kind| kind == "toy").count());
    }
    (facts, toys)
}

/// The task `t` of this many customers, with as many more in `new`.
fn task(count: usize, seed: u64, mut is_good: impl FnMut(usize) -> bool) -> Folder {
    let ((facts, toys), bias) = (customers(0..2 * count, seed), BIAS);
    let folder = Folder::new(&[("t.b", &format!("{bias}{facts}"))]);
    let labels: Vec<bool> = toys.into_iter().map(&mut is_good).collect();
    for (stem, names) in [("t", 0..count), ("new", count..2 * count)] {
        for (extension, sign) in [("f", true), ("n", false)] {
            let names = names.clone().filter(|&name| labels[name] == sign);
            let examples: String = names.map(|name| format!("good(c{name}).\n")).collect();
            folder.write(&format!("{stem}.{extension}"), examples);
        }
    }
    folder
}

fn json(folder: &Folder, command: &str) -> Json {
    let run = folder.run(&command.split(' ').chain(["--json"]).collect::<Vec<_>>());
    assert_eq!(run.status, 0, "{run:?}");
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn found_columns_and_shared_joins_agree_with_plain_prolog() {
    for seed in 0..2 {
        let folder = task(16, seed, |toys| toys >= 2);
        let mut machine = hornbeam::internals::commands::machine();
        task::load(&mut machine, &folder.path().join("t")).unwrap();
        let mut task = Task::declared_on(&mut machine);
        task.settings.auto.max_features = 400;
        let (language, data) = (task.language().unwrap(), tree::dataset(&task).unwrap());
        let found = discover(&task, &language, &data.all(), &mut ProofContext::new(&task)).unwrap();
        let mut engine = Engine::new();
        engine.load_task(folder.path().join("t")).unwrap();
        engine.set("max_features", 400).unwrap();
        // Examples that are named are read anew, so their columns come from the shared joins.
        let examples = vec![folder.path().join("t")];
        let options = hornbeam::FeatureOptions { examples, ..Default::default() };
        let sheet = engine.features(&options).unwrap();
        let rows: Vec<Vec<f64>> = sheet.rows().collect();
        assert!(found.features.len() > 200, "{}", found.features.len());

        folder.write("all.pl", sheet.to_prolog());
        let goal = "forall(clause(feature(N, _, _), _), forall(example(_, _, E), \
                    ((feature(N, E, V) -> X is float(V) ; X = 'NaN'), write(X), nl)))";
        let plain = folder.output("all.pl", &format!("read_all(t), {goal}"));
        let mut plain = plain.lines().map(|line| line.parse::<f64>().unwrap());
        for (at, (feature, column)) in found.features.iter().zip(&found.columns).enumerate() {
            for (row, value) in
                rows.iter().zip(column.spread(&data.all(), feature.function.of_nothing()))
            {
                let all = [value, row[at], plain.next().unwrap()];
                let agree = all.iter().all(|it| it.is_nan() && value.is_nan() || *it == value);
                assert!(agree, "{all:?}: {:?}", sheet.to_json()["features"][at]);
            }
        }
    }
}

#[test]
fn no_feature_names_a_customer_an_order_or_a_badge() {
    let table = json(&task(40, 1, |toys| toys >= 2), "features t --rules 3 --set max_features=500");
    let features = table["features"].as_array().unwrap();
    assert!(features[0]["name"].as_str().unwrap().starts_with("rule_"));
    for definition in features.iter().map(|feature| feature["definition"].as_str().unwrap()) {
        let words = definition.split(|it: char| !it.is_alphanumeric() && it != '_');
        let is_name = |word: &str| {
            word.strip_prefix(['c', 'b', 'o']).is_some_and(|it| it.starts_with(char::is_numeric))
        };
        assert!(!words.into_iter().any(is_name), "{definition}");
    }
}

#[test]
fn saved_definitions_give_the_same_columns_for_new_examples() {
    let (folder, toys) = (task(20, 2, |toys| toys >= 2), customers(0..40, 2).1);
    json(&folder, "features t -o old --set max_features=60");
    folder.write(
        "old.pl",
        folder.read("old.pl") + "feature(own, good(C), V) :- twice(C, V).\ntwice(_, 2).\n",
    );
    json(&folder, "features t --using old.pl --examples new -o table");
    let (old, new) = (folder.read("old.csv"), folder.read("table.csv"));
    let mut rows = new.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let names = rows.next().unwrap();
    assert_eq!(names.join(","), old.lines().next().unwrap().replace(",label", ",own,label"));
    let column = names.iter().position(|&name| name == "count_order_toy").unwrap();
    assert_eq!(rows.clone().count(), 20);
    for row in rows {
        let name: usize =
            row[0].trim_start_matches("good(c").trim_end_matches(')').parse().unwrap();
        let label = if toys[name] >= 2 { "pos" } else { "neg" };
        assert!(name >= 20 && row[column] == toys[name].to_string(), "{row:?}");
        assert_eq!(row[row.len() - 2..], ["2", label]);
    }
}

#[test]
fn features_replaces_no_other_file_and_names_a_faulty_definition() {
    let folder = task(10, 3, |toys| toys >= 2);
    folder.write("mine.csv", "id,name\n");
    folder.write("bad.pl", "feature(f, good(C), V) :- badge(C, V).\nfeature(g, bad(_), 1).\n");
    let run = folder.run(&["features", "t", "-o", "mine"]);
    assert!(run.status == 2 && folder.read("mine.csv") == "id,name\n", "{run:?}");
    let run = folder.run(&["features", "t", "--using", "bad.pl"]);
    assert!(run.status == 2 && run.stderr.contains("bad.pl:2"), "{run:?}");
}

#[test]
fn an_imported_row_keeps_its_key_and_its_class() {
    let rows: String =
        (1..=20).map(|id| format!("{id:03},{},{}\n", id % 7, ["left", "stayed"][id % 2])).collect();
    let folder = Folder::new(&[("people.csv", &format!("id,visits,fate\n{rows}"))]);
    json(&folder, "import people.csv --target people.fate -o t");
    let table = folder.run(&["features", "t"]).stdout;
    let row = table.lines().find(|line| line.starts_with("007,"));
    assert!(row.is_some_and(|row| row.ends_with(",stayed")), "{table}");
}

#[test]
fn dates_are_not_added_up() {
    let folder = Folder::new(&[]);
    folder.run(&["new", "--example", "shop"]);
    let tables =
        ["customers", "orders", "products"].map(|it| format!("examples/shop/{it}.csv")).join(" ");
    json(&folder, &format!("import {tables} --target customers.churned --as-of none -o t"));
    let features = json(&folder, "features t --set max_features=100")["features"].to_string();
    let has = |function| features.contains(&format!("\"{function}_orders_placed\""));
    assert_eq!(["earliest", "latest", "total"].map(has), [true, true, false], "{features}");
}

#[test]
fn what_gives_no_features_is_named() {
    let folder = task(10, 3, |toys| toys >= 2);
    let (background, negatives) = (folder.read("t.b"), folder.read("t.n"));
    let with = |body: &str| {
        let mode = ":- modeb(1, odd(+customer)), determination(good/1, odd/1).";
        folder.write("t.b", format!("{background}{mode}\nodd(C) :- {body}.\n"));
        folder.run(&["features", "t", "--set", "max_features=60"])
    };
    let run = with("C > 1");
    assert!(run.status == 0 && run.stderr.contains("call odd/1 are left out"), "{run:?}");
    let run = with("assert(seen(C))");
    assert!(run.status == 2 && run.stderr.contains("odd/1 may have some"), "{run:?}");
    folder.write("t.n", negatives + "good(_).\n");
    let run = with("atom(C)");
    assert!(run.status == 2 && run.stderr.contains("variables, unlike good("), "{run:?}");
}

#[test]
fn the_name_of_an_object_in_a_model_is_no_constant() {
    let settings = "load(models). classes([pos,neg]). typed_language(yes). type(shape(obj)). type(in(obj,obj)).
        rmode(shape(+-S)). rmode(in(+S,-T)).";
    let folder = crate::trees::task(settings, "", 30, |it| {
        let (class, [a, b]) = (crate::trees::sign(it % 2 == 0), [it % 3, it % 4]);
        format!(
            "begin(model({it})). {class}. shape(o{a}). shape(o{b}). in(o0,o1). end(model({it}))."
        )
    });
    let table = json(&folder, "features t.s")["features"].to_string();
    assert!(table.contains("count_shape_in") && !table.contains("o1"), "{table}");
}

const QUICK: &str = "--set max_features=60 --set auto_time=1000 --set trees=5";

#[test]
fn auto_learns_a_count_and_its_saved_model_agrees() {
    let folder = task(80, 4, |toys| toys >= 2);
    let learnt = json(&folder, &format!("learn t --learner auto --test new -o model.pl {QUICK}"));
    assert!(learnt["test"]["accuracy"].as_f64() > Some(0.95), "{}", learnt["auto"]);
    assert!(learnt["auto"]["estimate"]["accuracy"].as_f64() > Some(0.9), "{}", learnt["auto"]);
    assert_eq!(json(&folder, "test model.pl new")["accuracy"], learnt["test"]["accuracy"]);
    assert_eq!(folder.run(&["explain", "model.pl", "c3"]).status, 0);
}

#[test]
fn a_readable_model_is_small() {
    let folder = task(80, 5, |toys| toys >= 2);
    let learnt = json(&folder, &format!("learn t --readable --test new {QUICK}"));
    assert!(learnt["test"]["accuracy"].as_f64() > Some(0.95), "{learnt:#}");
    assert!(learnt["clauses"].as_array().unwrap().len() <= 3, "{learnt:#}");
}

#[test]
fn auto_expects_no_more_than_chance_of_random_labels() {
    let mut random = ChaCha8Rng::seed_from_u64(6);
    let folder = task(120, 6, |_| random.random_bool(0.5));
    let learnt = json(&folder, &format!("learn t --learner auto --test new {QUICK}"));
    // Three standard errors above a half.
    assert!(learnt["auto"]["estimate"]["accuracy"].as_f64().unwrap() < 0.64, "{}", learnt["auto"]);
    assert!(learnt["test"]["accuracy"].as_f64().unwrap() < 0.64);
}

#[test]
fn auto_does_not_depend_on_the_threads() {
    let folder = task(40, 7, |toys| toys % 2 == 0);
    let [one, two] = [1, 2].map(|threads| {
        json(&folder, &format!("learn t --learner auto -o model.pl --threads {threads} {QUICK}"));
        folder.read("model.pl")
    });
    assert!(one == two);
}
