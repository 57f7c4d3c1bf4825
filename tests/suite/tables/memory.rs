//! Tables in memory, and one model on many threads.

use hornbeam::{Engine, Error, ImportOptions, Learner, Model, TableValue, Tables};

use super::{label, made_up, output, table};
use crate::folder::Folder;

const FILES: &str = "clients.csv policies.csv claims.csv";

/// The cells of some CSV texts that have no quotes. A number is given as one.
fn in_memory(files: &[(&str, String)]) -> Tables {
    with_cells(files, |text| match (text.parse::<i64>(), text.parse::<f64>()) {
        _ if text.is_empty() => TableValue::Missing,
        (Ok(whole), _) => whole.into(),
        (_, Ok(real)) => real.into(),
        _ => text.into(),
    })
}

fn with_cells(files: &[(&str, String)], value: fn(&str) -> TableValue) -> Tables {
    let mut tables = Tables::new();
    for (file, text) in files {
        let rows: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
        for (at, name) in rows[0].iter().enumerate() {
            let values = rows[1..].iter().map(|row| value(row[at]));
            tables.add_column(file.trim_end_matches(".csv"), name, values);
        }
    }
    tables
}

fn write(folder: &Folder, files: &[(&str, String)]) {
    files.iter().for_each(|(name, text)| folder.write(name, text));
}

fn options(target: &str) -> ImportOptions {
    ImportOptions { target: target.into(), ..ImportOptions::default() }
}

#[test]
fn they_give_the_model_and_the_predictions_of_the_commands() {
    let (folder, mut engine) = (Folder::new(&[]), Engine::new());
    let (old, mut new) = (made_up::tables(80, 0.05, 1), made_up::tables(30, 0.05, 2));
    new.iter_mut().for_each(|it| it.1 = it.1.replace("C0", "it's new ").replace("east", "west"));
    for (target, learner) in [("left", "rules"), ("left", "tree"), ("age", "tree")] {
        write(&folder, &old);
        let printed = output(&folder, &format!("import {FILES} --target {target} -o task"));
        output(&folder, &format!("learn task --learner {learner} -o model.pl"));
        // A schema records the decimal mark of texts, and floats have none.
        let texts = with_cells(&old, |text| text.into());
        let report = engine.load_tables(&texts, &options(target)).unwrap();
        assert_eq!(report.to_string(), printed.split_once("Wrote").unwrap().0);
        assert_eq!(report.warnings, []);
        let model = engine.learn(learner.parse().unwrap()).unwrap();
        assert_eq!(model.to_string(), folder.read("model.pl").replace("   task('task.b'),\n", ""));
        assert_eq!(model.report().unwrap().to_json()["stopped"], "finished");
        engine.load_tables(&in_memory(&old), &options(target)).unwrap();
        let typed = engine.learn(learner.parse().unwrap()).unwrap();

        write(&folder, &new);
        let predict = format!("predict model.pl {FILES}");
        for model in [&model, &typed, &model.to_string().parse().unwrap()] {
            let found = model.predict(&in_memory(&new)).unwrap();
            assert_eq!(found.to_csv(), output(&folder, &predict));
            assert_eq!(
                found.to_json()["predictions"],
                super::json(&folder, &predict)["predictions"]
            );
            assert_eq!(found.key(0), ["it's new 00001"]);
        }
    }
    assert_eq!(engine.load_task(folder.path().join("task")).unwrap(), []);
}

#[test]
fn threads_predict_with_one_model_at_once() {
    fn shared<T: Send + Sync>(value: T) -> T {
        value
    }
    let mut engine = Engine::new();
    engine.load_tables(&in_memory(&made_up::tables(80, 0.0, 1)), &options("left")).unwrap();
    let model = &shared(engine.learn(Learner::Tree).unwrap());
    engine.interrupt().raise();
    let predict =
        |seed| model.predict(&in_memory(&made_up::tables(20, 0.0, seed))).unwrap().to_csv();
    let together = std::thread::scope(|scope| {
        [2, 3, 4, 5].map(|seed| scope.spawn(move || predict(seed))).map(|it| it.join().unwrap())
    });
    assert_eq!(together, [2, 3, 4, 5].map(predict));
    assert_ne!(together[0], together[1]);
}

#[test]
fn a_model_that_depends_on_names_gets_the_real_ones() {
    let mut engine = Engine::new();
    let row = |at: usize| format!("k{at},{},{}", ["red", "blue"][at % 2], label(at));
    let tables = in_memory(&[("t.csv", table("id,colour,ripe", 40, row))]);
    engine.load_tables(&tables, &options("ripe")).unwrap();
    engine.consult_text("chosen(zoe). long(Key) :- atom_length(Key, 5).").unwrap();
    let text = engine.learn(Learner::Rules).unwrap().to_string();
    let header = text.split("\n\n").next().unwrap();
    let new = in_memory(&[("t.csv", "id,colour\nadam,pink\nzoe,red\nmaria,teal\n".into())]);
    for (clause, expected) in [
        ("t_ripe(adam).", "adam"),
        ("t_ripe(A) :- chosen(A).", "zoe"),
        ("t_ripe(A) :- long(A).", "maria"),
        ("t_ripe(A) :- A @> n.", "zoe"),
        ("t_ripe(A) :- t_colour(A, teal).", "maria"),
        ("t_ripe(A) :- aggregate(mode, t_colour(_, B), B, C), t_colour(A, C).", "adam"),
    ] {
        let aggregate = include_str!("../../../prolog/ace_aggregate.pl");
        let edited = format!("{header}\n{clause}\n{aggregate}\nhornbeam_end(x).");
        let found = engine.parse_model(&edited).unwrap().predict(&new).unwrap();
        let ripe = (0..found.rows()).filter(|&row| found.class(row).unwrap() == "yes");
        assert_eq!(ripe.flat_map(|row| found.key(row)).collect::<Vec<_>>(), [expected], "{clause}");
    }
}

#[test]
fn errors_say_what_is_at_fault() {
    let refusal = |tables: &Tables| match Engine::new().load_tables(tables, &options("y")) {
        Err(Error::Tables(message)) => message,
        other => panic!("{other:?}"),
    };
    let mut tables = Tables::new();
    tables.add_column("t", "x", [1, 2]).add_column("t", "y", ["a"]);
    assert!(refusal(&tables).contains("x has 2, y has 1"));
    assert!(refusal(tables.add_column("t", "x", [3, 4])).contains("two columns named x"));
    assert!(refusal(&Tables::new()).contains("no such table"));

    let (mut engine, mut files) = (Engine::new(), made_up::tables(80, 0.0, 1));
    engine.load_tables(&in_memory(&files), &options("left")).unwrap();
    let model = engine.learn(Learner::Tree).unwrap();
    files[0].1 += "C000001,Again,north,20,2020-01-01,no\n";
    let repeated = model.predict(&in_memory(&files));
    assert!(matches!(repeated, Err(Error::Tables(it)) if it.contains("row 81 of clients")));
    assert!(matches!("p(1).".parse::<Model>(), Err(Error::ModelFile(_))));
    assert!(matches!(Model::open("no such model.pl"), Err(Error::Io { .. })));
    assert!(matches!(Engine::new().learn(Learner::Rules), Err(Error::Task(_))));
}
