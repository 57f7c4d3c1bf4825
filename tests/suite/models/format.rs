//! The model file: samples that must always open, edits by hand, and damage.

use std::path::Path;

use hornbeam::Model;
use hornbeam::internals::model::SavedModel;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{SAMPLES, assert_runs_as_a_program, folder, samples};
use crate::folder::Folder;

fn sample(name: &str) -> String {
    std::fs::read_to_string(samples().join(format!("{name}.pl"))).unwrap()
}

#[track_caller]
fn edited(name: &str, old: &str, new: &str) -> String {
    assert!(sample(name).contains(old), "{name} has no {old}");
    sample(name).replacen(old, new, 1)
}

#[test]
fn samples_of_format_1_open_unchanged_and_run_as_programs() {
    for name in SAMPLES {
        let path = samples().join(format!("{name}.pl"));
        assert!(!SavedModel::open(&path).unwrap().is_edited, "{name}");
        assert_runs_as_a_program(&path);
    }
}

#[test]
fn layout_comments_and_the_tasks_place_are_no_edits() {
    let text = edited("rules", "shop.b", "elsewhere/shop.b").replace('A', "Who");
    let text = format!("\u{feff}{}", text.replace(",\n   ", ", % note\n").replace('\n', "\r\n"));
    let saved = SavedModel::parse(text.trim_end().as_bytes(), Path::new("models/m.pl")).unwrap();
    assert!(!saved.is_edited);
    assert_eq!(saved.task.unwrap(), Path::new("models/elsewhere/shop.b"));
}

#[test]
fn a_change_to_any_option_that_decides_predictions_is_an_edit() {
    let rows: String =
        (0..40).map(|it| format!("{it},{it}.5,{}\n", ["no", "yes"][it / 30])).collect();
    let folder = Folder::new(&[("t.csv", &format!("id,size,y\n{rows}"))]);
    assert_eq!(folder.run(&["import", "t.csv", "--target", "y", "-o", "t"]).status, 0);
    let learn = ["learn", "t", "--learner", "weighted", "--set", "depth=20", "-o", "m.pl"];
    assert_eq!(folder.run(&learn).status, 0);
    let text = folder.read("m.pl");
    let is_edited = |old: &str, new: &str| {
        assert!(text.contains(old), "no {old} in {text}");
        SavedModel::parse(text.replacen(old, new, 1).as_bytes(), Path::new("m.pl"))
            .unwrap()
            .is_edited
    };
    assert!(!is_edited("task('t.b')", "task('moved/t.b'), encoding(latin1)"));
    let base = text.lines().find(|line| line.contains("base([")).unwrap();
    for (old, new) in [
        (base, "base([9.0, 0.0]),"),
        ("link(softmax)", "link(identity)"),
        ("link(softmax)", "link(softmax), inferences(10)"),
        ("trees(", "trees(9"),
        ("depth(20)", "depth(2)"),
        ("depth(20),", ""),
        ("classes([pos,neg])", "cutoff(pos, 0.9), classes([pos,neg])"),
        ("[yes,no]", "[no,yes]"),
        ("number(point", "number(comma"),
    ] {
        assert!(is_edited(old, new), "{new}");
    }
}

#[cfg(unix)]
#[test]
fn a_model_saved_through_a_link_to_a_new_file_finds_its_task() {
    let folder = folder();
    folder.write("far/away/other", "");
    std::os::unix::fs::symlink("far/away/real.pl", folder.path().join("link.pl")).unwrap();
    assert_eq!(folder.run(&["learn", "shop", "-o", "link.pl"]).status, 0);
    for name in ["link.pl", "far/away/real.pl"] {
        assert_eq!(folder.run(&["test", name]).status, 0, "{name}");
    }
}

#[test]
fn counting_again_gives_the_counts_that_were_saved() {
    let folder = folder();
    for name in ["rules", "tree", "list", "regression", "weighted"] {
        folder.write("m.pl", edited(name, "hornbeam_end('", "hornbeam_end('x"));
        let model = Model::open(folder.path().join("m.pl")).unwrap();
        let whole = Model::open(samples().join(format!("{name}.pl"))).unwrap();
        assert_ne!(model.saved().model, whole.saved().model, "{name} kept its counts");
        let [found, expected] = [model, whole].map(|it| it.predict(&[]).unwrap());
        assert!(found.warnings[0].message.contains("counted again"), "{:?}", found.warnings);
        assert_eq!(found.into_table(), expected.into_table(), "{name}");
    }
}

#[test]
fn an_edited_rule_decides_and_gets_its_own_counts() {
    let folder = folder();
    let header = sample("rules").split("\n\n").next().unwrap().to_owned();
    // The new rule follows the last fact, and calls a predicate of its own.
    let text = "loyal(A) :- likes(A, jam).\nlikes(A, Item) :- order(A, Item, _).";
    folder.write(
        "m.pl",
        format!("{header}\nhornbeam_counts([[99,0],[0,99]]).\nhornbeam_end(x).\n{text}"),
    );
    let table = assert_runs_as_a_program(&folder.path().join("m.pl"));
    let likes = |file: &str| {
        let orders = folder.read("orders.pl");
        let names = folder.read(file).replace("loyal", "order").replace(").", ", jam");
        names.lines().filter(|order| orders.contains(order)).count() as f64
    };
    let covered = table.outputs.chosen.iter().position(|&class| class == 0).unwrap();
    let (positives, negatives) = (likes("shop.f"), likes("shop.n"));
    assert_eq!(table.outputs.row(covered)[0], (positives + 1.0) / (positives + negatives + 2.0));
}

#[test]
fn another_tasks_labels_never_give_an_edited_model_its_counts() {
    let folder = folder();
    ["b", "f", "n"]
        .iter()
        .for_each(|it| folder.write(&format!("other.{it}"), folder.read(&format!("shop.{it}"))));
    folder.write("m.pl", edited("rules", "tea", "jam"));
    let run = folder.run(&["predict", "m.pl", "other"]);
    assert!(run.stderr.contains("no longer apply"), "{run:?}");
    let is_certain = |row: &str| row.ends_with("pos,1.0,0.0") || row.ends_with("neg,0.0,1.0");
    assert!(run.stdout.lines().skip(1).all(is_certain), "{run:?}");
}

#[test]
fn edited_trees_predict_as_their_clauses_do() {
    let folder = folder();
    let first = "\ngrade(A,[";
    for clause in [
        "grade(ada,[silver]) :- !.",
        "grade(A,[silver]) :- order(A,jam,P), \\+ large(P), !.",
        "grade(A,[plain]) :- (order(A,rye,_) ; order(A,jam,_)), !.",
        "grade(A,[plain]) :- findall(P, order(A,_,P), Ps), length(Ps, 2), !.",
        "grade(A,[plain]) :- cheap(A), !.\ncheap(A) :- order(A,_,5).",
    ] {
        folder.write("m.pl", edited("tree", first, &format!("\n{clause}{first}")));
        let table = assert_runs_as_a_program(&folder.path().join("m.pl"));
        assert_ne!(
            table.outputs.chosen,
            assert_runs_as_a_program(&samples().join("tree.pl")).outputs.chosen
        );
    }
}

#[test]
fn faults_are_refused_with_their_place_and_cause() {
    let last = "grade(_,[plain]).";
    let long = format!("grade(A,[gold]) :- {}!.\n{last}", "large(A), ".repeat(1000));
    let cases = [
        ("rules", "format(1)", "format(3), novelty(x)", "needs a newer version"),
        ("rules", "kind(rules)", "kind(net)", "expected one of rules, tree"),
        ("rules", "depth(12)", "depth(none)", "expected a whole number"),
        ("rules", "depth(12)", "dept(12)", "cannot understand dept(12)"),
        ("rules", "depth(12)", "kind(tree)", "has kind twice"),
        ("rules", "hornbeam_model", "p. hornbeam_model", "not a model"),
        ("rules", "\nloyal", "\n:- initialization(halt). loyal", "is not run"),
        ("rules", "\nloyal", "\nloyal --> a. loyal", "is not a clause"),
        ("rules", "\nloyal", "\nloyal(A) :- 3. loyal", "no goal"),
        ("rules", "\nloyal", "\n(loyal", "syntax error"),
        ("tree", last, "", "must have no tests"),
        ("tree", last, "grade(_,[plain]). grade(_,[gold]).", "never reached"),
        ("tree", last, "grade(_,[tin]).", "not one of the classes"),
        ("tree", last, "grade(_,plain).", "form of the model's target"),
        ("tree", last, &long, "at most 1000 goals"),
        ("tree", ", !.", ".", "then a cut"),
        ("tree", "label", "input", "do not fit together"),
        ("forest", "trees(3)", "trees(2)", "there is no tree 3"),
        ("forest", "base([", "base([0,", "base of 3 number(s)"),
        ("forest", "Tree > Last", "Tree >= Last", "have been changed"),
        ("forest", "trees(3)", "trees(3), cutoff(gold, 0.5)", "one of two classes"),
    ];
    for (name, old, new, cause) in cases {
        let text = edited(name, old, new);
        let problem = SavedModel::parse(text.as_bytes(), Path::new("m.pl")).expect_err(new);
        assert!(problem.message.contains(cause), "{problem}, but expected {cause}");
        assert!(problem.to_string().starts_with("error: m.pl:"), "{problem}");
    }
    let text = edited("tree", last, "grade(_,[tin]).");
    let line = text.lines().position(|line| line.contains("tin])")).unwrap() + 1;
    let problem = SavedModel::parse(text.as_bytes(), Path::new("m.pl")).unwrap_err();
    assert_eq!(problem.location.unwrap().line as usize, line);
}

#[test]
fn a_file_that_is_cut_short_anywhere_is_refused() {
    for name in ["rules", "list", "regression"] {
        let text = sample(name);
        for length in (0..text.trim_end().len()).filter(|it| text.len() < 1000 || it % 13 == 0) {
            let read = SavedModel::parse(&text.as_bytes()[..length], Path::new("m.pl"));
            assert!(read.is_err(), "{name} to {length}");
        }
    }
}

#[test]
fn damage_is_refused_or_noticed_unless_it_changes_nothing() {
    let mut random = ChaCha8Rng::seed_from_u64(8);
    for name in SAMPLES {
        let (text, path) = (sample(name), Path::new("m.pl"));
        let whole = SavedModel::parse(text.as_bytes(), path).unwrap();
        for _ in 0..100 {
            let (mut bytes, start) = (text.clone().into_bytes(), text.find("]).\n").unwrap());
            let at = random.random_range(start..bytes.len());
            match random.random_range(0..3) {
                0 => bytes[at] = bytes[random.random_range(0..text.len())],
                1 => bytes[at] = random.random(),
                _ => _ = bytes.drain(at..text.len().min(at + random.random_range(1..60))),
            }
            let read = SavedModel::parse(&bytes, path).ok().filter(|saved| !saved.is_edited);
            assert!(
                read.is_none_or(|it| it.model == whole.model),
                "{}",
                String::from_utf8_lossy(&bytes)
            );
        }
    }
}

#[test]
fn text_outside_ascii_is_written_as_other_prologs_read_it() {
    let rows =
        (0..40).map(|id| format!("{id},{},{}\n", ["col·lecció", "b", "c"][id % 3], id % 3 == 0));
    let folder = Folder::new(&[("t.csv", &format!("id,kind,y\n{}", rows.collect::<String>()))]);
    assert_eq!(folder.run(&["import", "t.csv", "--target", "y", "-o", "t"]).status, 0);
    assert_eq!(folder.run(&["learn", "t", "-o", "m.pl"]).status, 0);
    let model = folder.read("m.pl");
    assert!(model.contains(",'col·lecció')"), "{model}");
    let run = folder.run(&["test", "m.pl"]);
    assert!(run.stdout.contains("accuracy 100.0%") && run.stderr.is_empty(), "{run:?}");
}
