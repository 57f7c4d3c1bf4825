//! Imported tasks are ready for every learner, and their models for new tables.

use hornbeam::Learner;

use super::{json, made_up, output, refused};
use crate::folder::Folder;

const FILES: &str = "clients.csv policies.csv claims.csv";

fn insurer(clients: usize, noise: f64, seed: u64) -> Folder {
    let folder = Folder::new(&[]);
    made_up::tables(clients, noise, seed).iter().for_each(|(name, text)| folder.write(name, text));
    folder
}

#[test]
fn a_planted_rule_is_found_through_noise_with_nothing_edited() {
    for seed in 1..=3 {
        let folder = insurer(600, 0.05, seed);
        output(&folder, &format!("import {FILES} --target clients.left -o task"));
        let result = json(&folder, "cv task --learner tree");
        assert!(
            result["accuracy"].as_f64().unwrap() >= 0.88,
            "seed {seed}: {}",
            result["accuracy"]
        );
        assert!(result["majority"].as_f64().unwrap() < 0.75);
    }
}

#[test]
fn a_very_rare_or_very_common_class_is_learnt() {
    let row = |at: usize, is_rare: bool| {
        let (size, kind) = (at * 37 % 1000, at % 7);
        let is_planted = if is_rare { kind == 3 && size < 28 } else { kind != 3 || size < 280 };
        format!("{at},{size},k{kind},{}", if is_planted { "yes" } else { "no" })
    };
    for is_rare in [true, false] {
        let text = super::table("id,size,kind,y", 3500, |at| row(at, is_rare));
        let folder = Folder::new(&[("t.csv", &text)]);
        output(&folder, "import t.csv --target y -o task");
        for learner in ["rules", "tree"] {
            let result = json(&folder, &format!("learn task --learner {learner}"));
            let errors = 3500.0 * (1.0 - result["train"]["accuracy"].as_f64().unwrap());
            let minority = text.matches(if is_rare { "yes" } else { "no" }).count() as f64;
            assert!(
                errors < minority / 4.0,
                "{learner}: {errors} errors, {minority} in the minority"
            );
        }
    }
}

#[test]
fn every_learner_takes_two_classes_or_more() {
    let folder = insurer(60, 0.0, 4);
    let (grades, quick) =
        (["low", "middle", "high"], "--set genetic_generations=20 --set beam_widest=16");
    let row = |at: usize| format!("{at},{},{}", at * 7 % 30, grades[at * 7 % 30 / 10]);
    folder.write("pupils.csv", super::table("id,mark,grade", 60, row));
    output(&folder, &format!("import {FILES} --target clients.left -o two"));
    output(&folder, "import pupils.csv --target grade -o three");
    // `aleph-tree` repeats Aleph's command, and `auto` only chooses among the others.
    let names = Learner::all().map(|it| it.to_string());
    for learner in names.filter(|it| !["aleph-tree", "auto"].contains(&it.as_str())) {
        for task in ["two", "three"] {
            let line = format!("learn {task} --learner {} {quick}", learner.as_str());
            let accuracy = json(&folder, &line)["train"]["accuracy"].as_f64().unwrap();
            assert!(accuracy >= 0.8, "{line}: {accuracy}");
        }
    }
}

#[test]
fn a_numeric_target_gets_a_regression_tree() {
    let row =
        |at: usize| format!("{at},{},{}", ["flat", "house"][at % 2], 100 * (1 + at % 2) + at % 7);
    let folder = Folder::new(&[("homes.csv", &super::table("id,kind,price", 80, row))]);
    output(&folder, "import homes.csv --target homes.price -o task");
    assert!(folder.read("task.f").starts_with("homes_price(1, 201).\nhomes_price(2, 102).\n"));
    assert!(json(&folder, "learn task")["train"]["rmse"].as_f64().unwrap() < 3.0);
    refused(&folder, "learn task --learner rules", &["rules predict classes"]);
}

#[test]
fn the_builtin_takes_the_options_of_the_command() {
    let folder = insurer(40, 0.0, 5);
    output(
        &folder,
        &format!(
            "import {FILES} --target clients.left -o a --type clients.age=category --ignore claims.filed"
        ),
    );
    let goal = "import(['clients.csv', 'policies.csv', 'claims.csv'], 'clients.left', b, \
                [type('clients.age'=category), ignore('claims.filed'), force, encoding(latin1)])";
    assert!(
        output(&folder, &format!("-g \"{goal}\""))
            .contains("Join claims.policy_id = policies.policy_id")
    );
    assert_eq!(folder.read("a.facts.pl"), folder.read("b.facts.pl"));
    refused(
        &folder,
        "-g \"import('clients.csv', left, c, [decimal(dot)])\"",
        &["dot", "--decimal"],
    );
}
